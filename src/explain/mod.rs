//! Adds to a verdict what helps its reader: the witness or the proof in the names of the input, the part of the formula
//! that is to blame, and what to try next. No verdict depends on it.

pub(crate) mod automata;
mod candidate;
pub(crate) mod census;
mod fairness;
pub(crate) mod formula;
mod grounds;
pub(crate) mod models;
pub(crate) mod proof;
mod regex;
pub(crate) mod rules;
pub(crate) mod statement;
pub(crate) mod suggest;

use hyperreg_check::witness::runs::{Semantics, meaning, moves};
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::text::count;

use crate::inquiry::Inquiry;
use crate::load::question::Subject;
use crate::options::Deadlock;
use crate::report::{Answer, Remedy, Verdict, Warning, WarningKind, Witness, WitnessKind};
use crate::runs::own_check;
use crate::runs::shorten::shorten;
use candidate::Candidate;
use grounds::Grounded;

/// Suggests an invariant that the witness breaks just before `step`, if every start satisfies it.
fn propose(inquiry: &Inquiry, answer: &mut Answer, step: usize, blamed: &[usize], part: &str) -> Outcome<()> {
    let Some(candidate) = answer.witness.as_ref().and_then(|witness| Candidate::new(witness, step, blamed, part))
    else {
        return Ok(());
    };
    let admits_starts = inquiry.extra("suggestions", |budget| match &inquiry.question.subject {
        Subject::Parameterized(problem) => candidate.admits_configurations(&problem.system, budget),
        Subject::Rules(asked) if asked.system().is_unbounded() => Ok(false),
        Subject::Rules(asked) => candidate.admits_starts(&asked.file, budget),
        Subject::Finite(problem) | Subject::Branching(problem) => {
            candidate.admits_states(problem, inquiry.context.options, budget)
        }
        Subject::Skipped(_) => Ok(false),
    })?;
    if admits_starts == Some(true) {
        let (formula, step) = (candidate.formula, step - 1);
        let message =
            format!("A candidate invariant, which every start satisfies and step {step} breaks:\n`{formula}`");
        answer.suggestions.push(suggest::plain(Remedy::CandidateInvariant { formula, step }, message));
    }
    Ok(())
}

pub(crate) fn warn_of_deadlock(inquiry: &Inquiry, answer: &mut Answer, place: &str, path: Witness) {
    let effect = match inquiry.context.options.deadlock {
        Deadlock::Both => "",
        Deadlock::Drop => ", and runs that get stuck are not checked",
        Deadlock::Stutter => return,
    };
    let message = format!("{place} can deadlock after {}{effect}", count(path.traces[0].steps.len() - 1, "step"));
    answer.warnings.push(Warning { kind: WarningKind::Deadlock, message, path: Some(path) });
}

/// Shows and explains lassos that have passed their check. Returns whether the failure may need the loop.
fn show_lassos<M: Grounded>(
    inquiry: &Inquiry,
    answer: &mut Answer,
    semantics: &M,
    runs: &Runs<M::State>,
    describe: impl Fn(&Runs<M::State>, WitnessKind) -> Witness,
) -> Outcome<bool> {
    let holds = answer.verdict == Verdict::Holds;
    let witness = describe(runs, if holds { WitnessKind::Example } else { WitnessKind::Counterexample });
    let finding = inquiry.extra("explanation", |budget| formula::lassos(semantics, runs, holds, budget))?;
    let (mut explanation, is_finite) =
        finding.unwrap_or_else(|| (formula::plain(format!("The formula is {holds} below.")), false));
    formula::add_difference(&mut explanation, &witness);
    explanation.read_by_property = semantics.read_by_formula();
    answer.witness = Some(witness);
    if let (true, Some(step), Some(part)) = (is_finite, explanation.step, &explanation.part) {
        let blamed: Vec<usize> = explanation.bindings.iter().flat_map(|binding| binding.processes.clone()).collect();
        propose(inquiry, answer, step, &blamed, part)?;
    }
    answer.explanation = Some(explanation);
    Ok(!is_finite)
}

/// Narrows down a violation with an alternation, which takes further searches.
pub(crate) fn show_conflict<M: Semantics>(
    inquiry: &Inquiry,
    answer: &mut Answer,
    semantics: &M,
    runs: &Runs<M::State>,
) -> Outcome<()> {
    if answer.verdict == Verdict::Violated
        && semantics.alternates()
        && let Some(mut explanation) =
            inquiry.extra("explanation", |budget| formula::conflict(semantics, runs, budget))?
    {
        answer.witness.iter().for_each(|witness| formula::add_difference(&mut explanation, witness));
        explanation.read_by_property = answer.explanation.take().unwrap_or_default().read_by_property;
        answer.explanation = Some(explanation);
    }
    Ok(())
}

/// Takes lassos that have passed their check.
pub(crate) fn shortened<M: Semantics>(
    inquiry: &Inquiry,
    semantics: &M,
    runs: Runs<M::State>,
) -> Outcome<Runs<M::State>> {
    let shorter = inquiry.extra("shortening", |budget| shorten(semantics, &runs, budget))?;
    let Some(shorter) = shorter.filter(|shorter| *shorter != runs) else { return Ok(runs) };
    own_check(moves(semantics, &shorter, inquiry.budget)?)?;
    if !semantics.alternates() {
        own_check(meaning(semantics, &shorter, inquiry.budget)?)?;
    }
    Ok(shorter)
}

/// Shows and explains the lassos of a formula. Returns whether fairness could rule them out.
fn show_formula<M: Grounded>(
    inquiry: &Inquiry,
    answer: &mut Answer,
    semantics: &M,
    runs: &Runs<M::State>,
    describe: impl Fn(&Runs<M::State>, WitnessKind) -> Witness,
) -> Outcome<bool> {
    let needs_loop = show_lassos(inquiry, answer, semantics, runs, describe)?;
    show_conflict(inquiry, answer, semantics, runs)?;
    // Fairness cannot mend what has failed after finitely many steps.
    let has_failed = semantics.alternates() && answer.explanation.as_ref().is_some_and(|found| found.step.is_some());
    Ok(needs_loop && !has_failed && answer.verdict == Verdict::Violated)
}
