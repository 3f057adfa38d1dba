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
    /// Those of the hints that say how the existential traces are built.
    pub witness_hints: Vec<String>,
    /// The other hints and the lemmas, by the case that needs them.
    pub cases: Vec<ProofCase>,
}

/// One way in which a property could fail, and why it does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProofCase {
    /// What would go wrong, in words.
    pub failure: String,
    /// Why the lines rule that out, in words.
    pub reason: String,
    /// Its lemmas and hints, as they can be pasted.
    pub lines: Vec<String>,
}

/// A part of a quantified proof, as the text and the page show it.
pub(super) struct Section<'a> {
    pub heading: String,
    pub reason: Option<&'a str>,
    pub lines: Vec<String>,
}

impl QuantifiedProof {
    fn is_split(&self) -> bool {
        self.cases.len() > 1 || !self.witness_hints.is_empty()
    }

    pub(super) fn sections(&self) -> Vec<Section<'_>> {
        let list = |heading: &str, lines: Vec<String>| {
            (!lines.is_empty()).then(|| Section { heading: heading.to_owned(), reason: None, lines })
        };
        if !self.is_split() {
            let lemmas = list("Lemmas", self.lemmas.iter().map(Lemma::to_string).collect());
            return lemmas.into_iter().chain(list("Hints", self.hints.clone())).collect();
        }
        let cases = self.cases.iter().enumerate().map(|(at, case)| {
            let twin = self.cases[..at].iter().position(|earlier| case.lines.len() > 1 && earlier.lines == case.lines);
            Section {
                heading: format!("Case {}, in which {}", at + 1, case.failure),
                reason: Some(&case.reason),
                lines: twin.map_or_else(|| case.lines.clone(), |twin| vec![format!("// as in case {}", twin + 1)]),
            }
        });
        list("Strategy", self.witness_hints.clone()).into_iter().chain(cases).collect()
    }
}

impl Proof {
    /// Why its parts suffice.
    pub(super) fn reason(&self) -> String {
        let sentences = match &self.kind {
            ProofKind::Regular(proof) => vec![
                Some("The invariant holds at the start, and no step leaves it or breaks the property."),
                proof.relation.as_ref().map(
                    |_| "While something is awaited, each step descends in the relation. That cannot go on for ever.",
                ),
            ],
            ProofKind::Quantified(proof) if proof.is_split() => vec![
                (!proof.witness_hints.is_empty()).then_some("The strategy builds the run that each `exists` asks for."),
                Some("The property could only fail in one of the cases below, and each is ruled out."),
            ],
            ProofKind::Quantified(proof) => match proof.cases.first() {
                Some(only) => vec![Some(only.reason.as_str())],
                None if proof.lemmas.is_empty() && proof.hints.is_empty() => vec![Some("The proof needs no lemma.")],
                None => vec![Some("The property follows from these lines.")],
            },
        };
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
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

impl Attempt {
    pub(super) fn lack(&self) -> &'static str {
        match self.missing {
            Missing::Invariant => "The proof lacks an invariant.",
            Missing::Rank => "The proof lacks a rank.",
            Missing::Witness => "The proof lacks a witness for an existential trace.",
        }
    }
}
