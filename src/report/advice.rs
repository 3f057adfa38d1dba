//! Advice that was accepted or rejected, in the user's names.

pub use hyperreg_export::File;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An automaton for people to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Automaton {
    /// What it stands for.
    pub name: String,
    /// The initial states.
    pub initial: Vec<usize>,
    /// For each state, whether it accepts.
    pub accepting: Vec<bool>,
    /// Source, letters in the user's names, and target.
    pub edges: Vec<(usize, String, usize)>,
}

/// What one bit of a letter of advice means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Track {
    /// Its name in advice.
    pub name: String,
    /// Its meaning in words.
    pub meaning: String,
}

/// What is needed to write advice by hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tracks {
    /// The bits of a letter, in order.
    pub tracks: Vec<Track>,
    /// A file for `--invariant` to fill in.
    pub skeleton: String,
}

/// Advice that the checker has accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    /// The bits of a letter, in order.
    pub tracks: Vec<Track>,
    /// The set that no step leaves.
    pub invariant: Automaton,
    /// The order in which steps descend until they accept.
    pub relation: Option<Automaton>,
    /// The choices of existential traces that stand before universal ones.
    #[serde(default)]
    pub strategies: Vec<Automaton>,
    /// The invariant as a quantified formula, where it has that form.
    pub formula: Option<String>,
    /// The invariant as a regular expression, where that is short.
    pub expression: Option<String>,
    /// What the relation ranks by, in words.
    pub ranking: Option<String>,
    /// Counts that no step changes, in words.
    #[serde(default)]
    pub conserved: Vec<String>,
    /// The lemmas of a quantified proof. Such a proof has no tracks, and its automaton has no states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lemmas: Vec<Lemma>,
    /// What else a quantified proof rests on, each as a line for the property.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// The advice as files that can be handed back.
    #[serde(default)]
    pub files: Vec<File>,
}

impl Proof {
    /// Whether it is made of lemmas, and not of automata.
    pub(crate) fn is_quantified(&self) -> bool {
        self.tracks.is_empty() && self.invariant.accepting.is_empty()
    }
}

/// A condition that every reachable state satisfies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lemma {
    /// A name under which the protocol can declare it as an `invariant`.
    pub name: String,
    /// The condition, in the language of protocols, or in that of a file of mypyvy or Ivy.
    pub condition: String,
    /// For a file of mypyvy or Ivy, the line that declares the lemma there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
}

/// What a proof lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Missing {
    /// A condition that stays true.
    Invariant,
    /// Something that falls while a goal is awaited.
    Rank,
    /// A way to build an existential trace.
    Witness,
}

/// How far the search for a quantified proof came.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    /// What it did not find.
    pub missing: Missing,
    /// The lemmas that it proved.
    pub lemmas: Vec<Lemma>,
    /// The step that breaks its best attempt, in words.
    pub step: Option<String>,
    /// The hints that it had to give up, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub useless_hints: Vec<String>,
}

/// A condition that advice must meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// The invariant holds at the start.
    Start,
    /// No step leaves the invariant or breaks a claim.
    Step,
    /// Each step accepts or descends in the relation.
    Descent,
    /// The relation is transitive and has no cycle.
    Order,
    /// Each strategy can start and move.
    Strategy,
    /// No step changes a count that is said to be conserved.
    Balance,
}

/// Why hand-written advice is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    /// The condition that it breaks.
    pub condition: Condition,
    /// One sentence.
    pub message: String,
    /// The shortest configurations that show it.
    pub words: Vec<Word>,
}

/// A configuration with a caption.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Word {
    /// The part that it plays.
    pub caption: String,
    /// For each process, its letter in the user's names.
    pub letters: Vec<String>,
}
