//! The deciders' own types as those of a report, which must stay as they are.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::regular::{self as checker, Sketch};
use hyperreg_regular::Findings;

use crate::report::{Automaton, Cause, Condition, Doubt, File, Proof, Rejection, Track, Word};

pub(crate) const REJECTED: &str = "the supplied advice is rejected";
pub(super) const EXHAUSTED: &str = "no proof and no violation within the bounds";

/// A solver only says that it was interrupted. The budget knows why.
pub(super) fn stopped_within(stop: Stop, budget: &Budget) -> Doubt {
    stopped(if stop == Stop::Yielded { budget.check().err().unwrap_or(stop) } else { stop })
}

pub(crate) fn stopped(stop: Stop) -> Doubt {
    let cause = match stop {
        Stop::Timeout => Cause::Timeout,
        Stop::Memory => Cause::Memory,
        Stop::Interrupted | Stop::Yielded => Cause::Interrupted,
    };
    Doubt::new(cause, stop.reason())
}

pub(super) fn doubt(doubt: hyperreg_regular::Doubt, findings: &Findings) -> Doubt {
    let (cause, reason) = match doubt {
        hyperreg_regular::Doubt::Stopped(stop) => (stopped(stop).cause, stop.reason().to_owned()),
        hyperreg_regular::Doubt::Rejected => (Cause::Rejected, REJECTED.to_owned()),
        hyperreg_regular::Doubt::Exhausted => (Cause::Exhausted, EXHAUSTED.to_owned()),
        hyperreg_regular::Doubt::Unfit(reason) => (Cause::Unfit, reason),
    };
    Doubt {
        holds_up_to: findings.holds_up_to,
        exhausted_states: findings.exhausted_states,
        ..Doubt::new(cause, reason)
    }
}

pub(crate) fn tracks(tracks: Vec<(String, String)>) -> Vec<Track> {
    tracks.into_iter().map(|(name, meaning)| Track { name, meaning }).collect()
}

pub(super) fn proof(proof: checker::Proof) -> Proof {
    let automaton =
        |name: &str, Sketch { initial, accepting, edges }| Automaton { name: name.into(), initial, accepting, edges };
    let strategy = |(name, sketch): (String, Sketch)| automaton(&format!("Strategy {name}"), sketch);
    let invariant = automaton("Invariant", proof.invariant);
    Proof {
        tracks: tracks(proof.tracks),
        relation: proof.relation.map(|sketch| automaton("Relation", sketch)),
        strategies: proof.strategies.into_iter().map(strategy).collect(),
        formula: proof.formula,
        expression: super::regex::expression(&invariant),
        invariant,
        ranking: proof.ranking,
        conserved: proof.conserved,
        lemmas: Vec::new(),
        hints: Vec::new(),
        files: proof.files.into_iter().map(|(name, text)| File::new(&name, text)).collect(),
    }
}

pub(crate) fn rejection(rejection: checker::Rejection) -> Rejection {
    let condition = match rejection.condition {
        checker::Condition::Start => Condition::Start,
        checker::Condition::Step => Condition::Step,
        checker::Condition::Descent => Condition::Descent,
        checker::Condition::Order => Condition::Order,
        checker::Condition::Strategy => Condition::Strategy,
        checker::Condition::Balance => Condition::Balance,
    };
    let words = rejection.words.into_iter().map(|(caption, letters)| Word { caption, letters }).collect();
    Rejection { condition, message: rejection.message, words }
}
