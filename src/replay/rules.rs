//! The replay of a witness of a rule system, which may also be the path to an error or a deadlock.

use hyperreg_check::witness::runs::{Semantics, moves};
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::State;

use super::lassos::settle;
use super::rejected;
use crate::explain::rules::show_execution;
use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::report::{Answer, Verdict, Witness};
use crate::runs::Found;
use crate::runs::decode::{bound_of, misfit, rule_states, sizes_of};
use crate::runs::lift::checked;
use crate::runs::semantics::rules::RuleRuns;
use crate::runs::sizes::sizes_of_answer;
use crate::schedule::rules::finding::sized_answer;
use crate::schedule::rules::instances::Instances;

fn replayed(inquiry: &Inquiry, asked: &Asked, witness: &Witness) -> Found<Answer> {
    let (system, options) = (asked.system(), inquiry.context.options);
    let sizes = sizes_of(system, witness, options)?;
    if let Some(flaw) = misfit(system, &sizes, options) {
        return Ok(Err(flaw));
    }
    let twin = bound_of(system, witness, &sizes)?.map(|bound| asked.twin(bound, bound.greatest));
    let asked = twin.as_ref().unwrap_or(asked);
    let whole = RuleRuns::new(asked.system(), asked.goal(), &sizes, options)?;
    let mut runs = match rule_states(&whole.checker(inquiry.budget), witness, whole.formula().outer_block())? {
        Ok(runs) => runs,
        Err(flaw) => return Ok(Err(flaw)),
    };
    let flaw = match asked.checks {
        Some(_) => moves(&whole, &runs, inquiry.budget)?,
        // Where numbers rise for ever, paths cannot be made into lassos.
        None if twin.is_some() && runs.loop_start.is_none() => moves(&whole, &runs, inquiry.budget)?,
        None => settle(&whole, &mut runs, inquiry.budget)?,
    };
    if let Some(flaw) = flaw {
        return Ok(Err(flaw));
    }
    if asked.checks.is_some() {
        // A run may go on after the state that fails, or loop.
        let (checker, atoms) = (whole.checker(inquiry.budget), asked.goal().atoms());
        let fails = |state: &State| atoms.iter().any(|&holds| checker.interpreter(state).holds(holds) == Ok(false));
        if let Some(end) = runs.traces[0].iter().position(fails) {
            runs.traces[0].truncate(end + 1);
        }
        runs.loop_start = None;
    }
    let execution = match checked(&whole, &runs, inquiry.budget)? {
        Ok(execution) => execution,
        Err(flaw) => return Ok(Err(flaw)),
    };
    let mut answer = sized_answer(asked, &sizes, whole.formula().prefix[0].quantifier == Quantifier::Exists);
    show_execution(inquiry, &mut answer, asked, (&whole, &execution), (&whole, &runs))?;
    Ok(Ok(answer))
}

/// An example shows that the property holds at its sizes only if they have no run-time error.
fn unless_errors(inquiry: &Inquiry, answer: Answer, goal: &Asked) -> Outcome<Answer> {
    let (errors, sizes) = (Instances::new(goal, inquiry.context), sizes_of_answer(&answer, goal.system()));
    let finding = inquiry.decide_one(&errors, sizes)?;
    if finding.holds { Ok(answer) } else { inquiry.at_sizes(&errors, finding) }
}

/// A witness that does not refute the property itself may still be the path to an error or a deadlock.
pub(super) fn replay_rules(inquiry: &Inquiry, asked: &Asked, witness: &Witness) -> Outcome<Answer> {
    let (own, errors) = (replayed(inquiry, asked, witness), asked.absence_of_errors());
    let flaw = match own {
        Ok(Ok(answer)) if answer.verdict == Verdict::Violated => return Ok(answer),
        Ok(Ok(answer)) => return errors.map_or(Ok(answer.clone()), |goal| unless_errors(inquiry, answer, &goal)),
        Ok(Err(flaw)) => Ok(flaw),
        // The path to an error has one trace, which is bad input for a property of several.
        Err(Failure::Error(error)) => Err(error),
        Err(stopped) => return Err(stopped),
    };
    let goal = errors.or_else(|| asked.counts_deadlocks(inquiry.context.options).then(|| asked.with_deadlock_check()));
    match goal.filter(|_| witness.traces.len() == 1).map(|goal| replayed(inquiry, &goal, witness)) {
        Some(Ok(Ok(fault))) => inquiry.confirmed(fault, asked, |inquiry, asked| replay_rules(inquiry, asked, witness)),
        Some(Err(stopped @ Failure::Stopped(_))) => Err(stopped),
        _ => Ok(rejected(&flaw?, true)),
    }
}
