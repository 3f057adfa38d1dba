//! Advice that was accepted or rejected, in the user's names. The checker makes these values, and a report holds them
//! as they are. No verdict depends on them.

use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{align, count};

/// The most edges of an automaton that its text shows.
const EDGES: usize = 12;
/// The same for the characters of the label of an edge, and for those of a formula.
const LABEL: usize = 240;
const FORMULA: usize = 1000;

/// An automaton for people to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

impl Automaton {
    #[doc(hidden)]
    pub fn new(
        name: String,
        initial: Vec<usize>,
        accepting: Vec<bool>,
        edges: Vec<(usize, String, usize)>,
    ) -> Automaton {
        Automaton { name, initial, accepting, edges }
    }

    #[doc(hidden)]
    pub fn heading(&self) -> String {
        format!("{} ({})", self.name, count(self.accepting.len(), "state"))
    }
}

impl Display for Automaton {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.edges.len() > EDGES || self.edges.iter().any(|edge| edge.1.len() > LABEL) {
            return writeln!(out, "{}: too large to print; --out DIR writes it.", self.heading());
        }
        let list = |states: Vec<usize>| states.iter().map(|state| format!(" q{state}")).collect::<String>();
        let accepting = (0..self.accepting.len()).filter(|&state| self.accepting[state]).collect();
        writeln!(out, "{}: from{} to{}", self.heading(), list(self.initial.clone()), list(accepting))?;
        let edges = self.edges.iter().map(|(from, letters, to)| vec![format!("q{from} -> q{to}"), letters.clone()]);
        out.write_str(&align(&edges.collect::<Vec<_>>()))
    }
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

impl Track {
    #[doc(hidden)]
    pub fn new(name: String, meaning: String) -> Track {
        Track { name, meaning }
    }
}

/// Advice that the checker has accepted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RegularProof {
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
}

impl Display for RegularProof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut shown = match (self.formula.as_ref().filter(|text| text.len() <= FORMULA), &self.expression) {
            (Some(formula), _) => format!("Invariant:\n  {}\n", formula.trim_end().replace('\n', "\n  ")),
            (None, Some(expression)) if expression == "[true]*" => "Invariant: true\n".to_owned(),
            (None, Some(expression)) => format!("Invariant, one [letter] for each process:\n  {expression}\n"),
            (None, None) => self.invariant.to_string(),
        };
        shown.extend(self.conserved.iter().map(|count| format!("Conserved: {count}\n")));
        match (&self.ranking, &self.relation) {
            (Some(ranking), _) => shown += &format!("The relation ranks by: {ranking}\n"),
            (None, relation) => shown.extend(relation.iter().map(Automaton::to_string)),
        }
        shown.extend(self.strategies.iter().map(Automaton::to_string));
        let words: Vec<&str> = shown.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).collect();
        let used = self.tracks.iter().filter(|track| words.contains(&track.name.as_str()));
        let legend: Vec<_> = used.map(|track| vec![track.name.clone(), track.meaning.clone()]).collect();
        write!(out, "{shown}{}{}", if legend.is_empty() { "" } else { "where\n" }, align(&legend))
    }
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

impl Display for Condition {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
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

impl Rejection {
    #[doc(hidden)]
    pub fn new(condition: Condition, message: String, words: Vec<Word>) -> Rejection {
        Rejection { condition, message, words }
    }

    #[doc(hidden)]
    pub fn sentence(&self) -> String {
        let message = self.message.trim_end_matches('.');
        format!("The advice is rejected by the {} condition: {message}.", self.condition)
    }

    /// A heading and a row for each word.
    #[doc(hidden)]
    pub fn rows(&self) -> Vec<Vec<String>> {
        let size = self.words.iter().map(|word| word.letters.len()).max().unwrap_or(0);
        let heading = [String::new()].into_iter().chain((0..size).map(|process| format!("p{process}"))).collect();
        let rows = self.words.iter().map(|word| [&word.caption].into_iter().chain(&word.letters).cloned().collect());
        (size > 0).then_some(heading).into_iter().chain(rows).collect()
    }
}

impl Display for Rejection {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.sentence(), align(&self.rows()))
    }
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

impl Word {
    #[doc(hidden)]
    pub fn new(caption: String, letters: Vec<String>) -> Word {
        Word { caption, letters }
    }
}
