//! Proofs of both kinds, and what is needed to find one by hand.

use hyperreg_export::File;
use hyperreg_model::advice::{RegularProof, Track};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is needed to write advice by hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tracks {
    /// The bits of a letter, in order.
    pub tracks: Vec<Track>,
    /// A file for `--invariant` to fill in.
    pub skeleton: String,
}

/// A proof for every size, which a checker has accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// What it is made of.
    pub kind: ProofKind,
    /// The files from which a certificate is made, if [`Options::advice_files`](crate::Options::advice_files) is set.
    pub files: Vec<File>,
}

/// What a proof is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProofKind {
    /// Automata.
    Regular(Box<RegularProof>),
    /// Formulas with quantifiers.
    Quantified(QuantifiedProof),
}

/// The lemmas and hints from which a property follows. One that is inductive by itself needs none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QuantifiedProof {
    /// The conditions that every reachable state satisfies.
    pub lemmas: Vec<Lemma>,
    /// What else the proof rests on, each as a line for the property.
    pub hints: Vec<String>,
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
