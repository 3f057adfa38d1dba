//! Accepted proofs as a report shows them. The searches return data, from which the files are made on demand.

use hyperreg_automata::Bdds;
use hyperreg_check::quantified;
use hyperreg_formats::first_order;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::RuleSystem;
use hyperreg_regular::files::write_all;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::regex;
use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::report::{File, Lemma, Proof, ProofCase, ProofKind, QuantifiedProof, to_stored};

/// The file of a certificate that holds a quantified proof.
pub(crate) const PROOF_FILE: &str = "lemmas.json";
pub(crate) const PROOF_FORMAT: &str = "hyperreg-lemmas";

#[derive(Serialize, Deserialize)]
pub(crate) struct ProofFile<P> {
    pub proof: P,
}

/// Gives each condition a name that no invariant of the file has.
pub(crate) fn named_lemmas(system: &RuleSystem, conditions: Vec<String>) -> Vec<Lemma> {
    let names = (1..).map(|number| format!("lemma{number}"));
    let names = names.filter(|name| system.invariants.iter().all(|invariant| invariant.check.name != *name));
    let lemma = |(condition, name): (String, String)| Lemma {
        declaration: first_order::declaration(system.notation, &name, &condition),
        name,
        condition,
    };
    conditions.into_iter().zip(names).map(lemma).collect()
}

pub(crate) fn regular_proof(inquiry: &Inquiry, proof: hyperreg_regular::Proof) -> Outcome<Proof> {
    let mut files = Vec::new();
    if inquiry.context.options.advice_files {
        let written = Bdds::scope(inquiry.budget, |g| write_all(g, &proof))?;
        files.extend(written.into_iter().map(|(name, text)| File::new(&name, text)));
    }
    let mut shown = Box::new(proof.shown);
    shown.expression = regex::expression(&shown.invariant);
    Ok(Proof { kind: ProofKind::Regular(shown), files })
}

pub(crate) fn quantified_proof(inquiry: &Inquiry, asked: &Asked, proof: &quantified::Proof) -> Outcome<Proof> {
    let described = hyperreg_lemmas::describe(asked.system(), &asked.property, proof)?;
    let lines = || described.cases.iter().flat_map(|case| &case.lines);
    let condition = |line: &String| Some(line.strip_prefix("invariant ")?.split_once(": ")?.1.to_owned());
    let lemmas = named_lemmas(asked.system(), lines().filter_map(condition).collect());
    let hints =
        described.strategies.iter().chain(lines().filter(|line| condition(line).is_none())).unique().cloned().collect();
    let mut declared = lemmas.iter().map(Lemma::to_string);
    let cases = described.cases.into_iter().map(|case| {
        let lines = case.lines.into_iter().map(|line| condition(&line).and_then(|_| declared.next()).unwrap_or(line));
        ProofCase { failure: case.failure, reason: case.reason, lines: lines.collect() }
    });
    let cases = cases.collect();
    let shown = QuantifiedProof { lemmas, hints, witness_hints: described.strategies, cases };
    let file = || File::new(PROOF_FILE, to_stored(&ProofFile { proof }, PROOF_FORMAT));
    let files = Vec::from_iter(inquiry.context.options.advice_files.then(file));
    Ok(Proof { kind: ProofKind::Quantified(shown), files })
}
