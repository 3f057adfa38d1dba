//! Turns what the deciders found into an [`Answer`].

pub(crate) mod describe;

use crate::budget::{Budget, Stop};
use crate::certificate::{self, Sketch};
use crate::context::Context;
use crate::error::Outcome;
use crate::finite;
use crate::input::Input;
use crate::model::finite::FiniteProblem;
use crate::model::{Problem, Property, Runs};
use crate::parameterized::{self, Conclusion, Findings};
use crate::report::{
    Answer, Automaton, Cause, Condition, Doubt, File, Proof, Rejection, Track, Verdict, Warning, WarningKind,
    WitnessKind, Word,
};

pub(crate) fn stopped(stop: Stop) -> Doubt {
    let cause = match stop {
        Stop::Timeout => Cause::Timeout,
        Stop::Memory => Cause::Memory,
        Stop::Interrupted | Stop::Yielded => Cause::Interrupted,
    };
    Doubt { cause, reason: stop.reason().to_owned(), holds_up_to: 0, exhausted_states: 0 }
}

fn doubt(doubt: parameterized::Doubt, findings: &Findings) -> Doubt {
    let (cause, reason) = match doubt {
        parameterized::Doubt::Stopped(stop) => (stopped(stop).cause, stop.reason().to_owned()),
        parameterized::Doubt::Rejected => (Cause::Rejected, "the supplied advice is rejected".to_owned()),
        parameterized::Doubt::Exhausted => (Cause::Exhausted, "no proof and no violation within the bounds".to_owned()),
        parameterized::Doubt::Unfit(reason) => (Cause::Unfit, reason),
    };
    Doubt { cause, reason, holds_up_to: findings.holds_up_to, exhausted_states: findings.exhausted_states }
}

pub(crate) fn tracks(tracks: Vec<(String, String)>) -> Vec<Track> {
    tracks.into_iter().map(|(name, meaning)| Track { name, meaning }).collect()
}

fn proof(proof: certificate::Proof) -> Proof {
    let automaton =
        |name: &str, Sketch { initial, accepting, edges }| Automaton { name: name.into(), initial, accepting, edges };
    let strategy = |(name, sketch): (String, Sketch)| automaton(&format!("Strategy {name}"), sketch);
    Proof {
        tracks: tracks(proof.tracks),
        invariant: automaton("Invariant", proof.invariant),
        relation: proof.relation.map(|sketch| automaton("Relation", sketch)),
        strategies: proof.strategies.into_iter().map(strategy).collect(),
        formula: proof.formula,
        expression: None,
        ranking: proof.ranking,
        conserved: proof.conserved,
        files: proof.files.into_iter().map(|(name, text)| File { name, text }).collect(),
    }
}

fn rejection(rejection: certificate::Rejection) -> Rejection {
    let condition = match rejection.condition {
        certificate::Condition::Start => Condition::Start,
        certificate::Condition::Step => Condition::Step,
        certificate::Condition::Descent => Condition::Descent,
        certificate::Condition::Order => Condition::Order,
        certificate::Condition::Strategy => Condition::Strategy,
        certificate::Condition::Balance => Condition::Balance,
    };
    let words = rejection.words.into_iter().map(|(caption, letters)| Word { caption, letters }).collect();
    Rejection { condition, message: rejection.message, words }
}

fn lassos(holds: bool) -> WitnessKind {
    if holds { WitnessKind::Example } else { WitnessKind::Counterexample }
}

pub(crate) fn parameterized(problem: &Problem, input: &Input, context: &Context, budget: &Budget) -> Outcome<Answer> {
    let (conclusion, findings) = parameterized::decide(problem, input.supplied(), context, budget)?;
    let mut answer = Answer::new(Verdict::Holds, true);
    match conclusion {
        Conclusion::Proved(found) => answer.proof = Some(proof(*found)),
        Conclusion::Unknown(found) => {
            (answer.verdict, answer.doubt) = (Verdict::Unknown, Some(doubt(found, &findings)))
        }
        Conclusion::AtSize { size, holds, witness } => {
            (answer.verdict, answer.size) = (Verdict::of(holds), Some(size));
            let (kind, names) = match &problem.property {
                Property::Formula(formula) => {
                    (lassos(holds), formula.prefix.iter().map(|trace| trace.name.as_str()).collect())
                }
                Property::Safety { .. } => (WitnessKind::Path, vec!["path"]),
                Property::Game { .. } => (WitnessKind::Play, vec!["play"]),
            };
            answer.witness = witness.map(|runs| describe::configurations(&problem.system, &runs, &names, kind, budget));
        }
    }
    answer.rejection = findings.rejection.map(rejection);
    if let Some(path) = findings.deadlock {
        let runs = Runs { traces: vec![path], loop_start: None };
        let path = Some(describe::configurations(&problem.system, &runs, &["path"], WitnessKind::Path, budget));
        answer.warnings.push(Warning { kind: WarningKind::Deadlock, message: "a deadlock is reachable".into(), path });
    }
    Ok(answer)
}

pub(crate) fn finite(problem: &FiniteProblem, context: &Context, budget: &Budget) -> Outcome<Answer> {
    let decision = finite::check_models(problem, None, context, budget)?;
    budget.status()?;
    let mut answer = Answer::new(Verdict::of(decision.holds), false);
    answer.witness = decision.witness.map(|runs| describe::states(problem, &runs, 0, lassos(decision.holds)));
    Ok(answer)
}
