//! Shows and explains a witness of a rule system.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Execution;
use hyperreg_check::witness::runs::Semantics;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::{Formula, Hyper};
use hyperreg_model::rules::{Check, Goal, Property, Sort, State, Term};
use hyperreg_model::text::count;
use itertools::Itertools;

use super::grounds::{self, Grounds};
use super::{fairness, formula, statement, suggest};
use crate::inquiry::Inquiry;
use crate::load::rules::{Aim, Asked, DEADLOCK, Language};
use crate::report::{Answer, Explanation, Remedy, RunTimeError, Verdict, WitnessKind};
use crate::runs::names::Names;
use crate::runs::semantics::rules::RuleRuns;

/// Says that the path of the answer ends in a deadlock.
fn explain_deadlock(answer: &mut Answer, steps: usize) {
    let summary = format!("After {}, there is a deadlock: no rule leads to another state.", count(steps, "step"));
    let part = Some(DEADLOCK.to_owned());
    answer.explanation = Some(Explanation { summary, part, step: Some(steps), ..Explanation::default() });
    let message = "If the model is meant to stop there, pass --deadlock stutter.";
    answer.suggestions.push(suggest::plain(Remedy::HandleDeadlock { steps }, message));
}

/// Names the first check that the last state of the path fails.
fn blame(
    inquiry: &Inquiry,
    answer: &mut Answer,
    asked: &Asked,
    whole: &RuleRuns,
    checks: &[Check],
    path: &[State],
) -> Outcome<()> {
    let (last, checker) = (path.len() - 1, whole.checker(inquiry.budget));
    let (mut on, mut failed) = (checker.interpreter(&path[last]), None);
    for (at, check) in checks.iter().enumerate() {
        if failed.is_none() && !on.holds(check.holds)? {
            failed = Some((at, check));
        }
    }
    let ((at, check), steps) = (ensured(failed, "check that fails")?, count(last, "step"));
    if asked.aim == Aim::WholeFileAndDeadlocks && at + 1 == checks.len() {
        explain_deadlock(answer, last);
        return Ok(());
    } else if asked.aim == Aim::Property && asked.file.language == Language::Protocol {
        let summary = format!("A bad configuration is reached after {steps}. No step leads on from it.");
        answer.explanation = Some(Explanation { step: Some(last), ..formula::plain(summary) });
        return Ok(());
    }
    let grounds = |budget: &Budget| Ok(whole.grounds_of_term(check.holds, &[&path[last]], Vec::new(), budget)?);
    let grounds = inquiry.extra("explanation", grounds)?.unwrap_or_default();
    let values = grounds.chosen();
    let verb = if asked.file.language == Language::Cubicle { "is reached" } else { "fails" };
    let mut summary = format!("After {steps}, `{}` {verb}{values}.", check.name);
    if asked.aim == Aim::NoError {
        let line = asked.file.source.error(check.span, "").location.map_or(0, |location| location.line);
        let rule = checker.system.errors[at].rule.clone();
        let error = RunTimeError { size: answer.size, rule, line, message: check.name.clone() };
        summary = format!("After {steps}, {} runs into an error{values}: {}.", error.place(), error.message);
        answer.run_time_error = Some(error);
    }
    let is_declared = asked.aim != Aim::NoError && statement::is_declared(check, asked.file.language);
    let declaration = is_declared.then(|| statement::declaration(&asked.file.source, check.span));
    answer.explanation = Some(Explanation {
        declaration: declaration.filter(|text| !text.is_empty()),
        read_by_property: whole.names_read([check.holds]),
        ..grounds.explanation(summary, check.name.clone(), last)
    });
    Ok(())
}

/// With an alternation: values of the quantifiers before an inner trace for which no choice of that trace will do.
fn stubborn_values(slice: &RuleRuns, runs: &Runs<State>, budget: &Budget) -> Outcome<Grounds> {
    let (frozen, formula) = (&slice.property.frozen, slice.formula());
    for tuple in slice.instance.tuples(&slice.system.terms, frozen) {
        let mut system = slice.system.clone();
        let terms = &mut system.terms;
        budget.spend(terms.term_count() as u64)?;
        terms.sorts.iter_mut().zip(&slice.instance.sizes).for_each(|(sort, &size)| sort.fixed = Some(size));
        let is_chosen = frozen.iter().zip(&tuple).map(|(&binder, &value)| (terms.bound(binder), value)).collect_vec();
        let is_chosen = is_chosen.into_iter().map(|(bound, value)| Formula::Atom(terms.is(bound, value))).collect_vec();
        let goal =
            Goal::Formula(Hyper { body: Formula::all(is_chosen).implies(formula.body.clone()), ..formula.clone() });
        let decision = slice.check(&system, &Property { goal, ..slice.property.clone() }, Some(runs), budget)?;
        if decision.is_some_and(|decision| !decision.holds) {
            let choices =
                frozen.iter().zip(tuple).map(|(&binder, value)| grounds::choice(&system.terms, binder, value));
            return Ok(Grounds { choices: choices.collect(), ..Grounds::default() });
        }
    }
    Ok(Grounds::default())
}

/// The guards and the new values of the rules that fire.
fn fired_terms(whole: &RuleRuns, execution: &Execution) -> Vec<Term> {
    let fired = execution.firings.iter().flatten().flatten().map(|firing| firing.step.rule).unique();
    let own = fired.filter(|&rule| whole.system.history.as_ref().is_none_or(|history| history.stutter != rule));
    let rules = own.map(|rule| &whole.system.rules[rule]);
    rules.flat_map(|rule| rule.updates.iter().map(|update| update.value).chain([rule.guard])).collect()
}

/// Takes an execution that has passed its check, and the same runs of a slice, on which searches are cheaper.
pub(crate) fn show_execution(
    inquiry: &Inquiry,
    answer: &mut Answer,
    asked: &Asked,
    (whole, execution): (&RuleRuns, &Execution),
    (slice, runs): (&RuleRuns, &Runs<State>),
) -> Outcome<()> {
    let formula = asked.property.formula();
    let traces: Vec<&str> = formula.prefix.iter().map(|trace| trace.name.as_str()).collect();
    let describe = |kind| Names::new(whole.system, &whole.instance).witness(execution, &traces, kind);
    if let Goal::Safety(checks) = &asked.property.goal {
        answer.witness = Some(describe(WitnessKind::Path));
        blame(inquiry, answer, asked, whole, checks, &execution.runs.traces[0])?;
    } else if asked.checks.is_some() || execution.runs.loop_start.is_none() {
        // The formula fails however the paths go on, so a loop on the last step changes nothing.
        // As it is written, it may read a variable that the slice lacks.
        let written = RuleRuns::new(whole.system, &asked.property, &whole.instance.sizes, inquiry.context.options)?;
        let lasso = Runs { loop_start: Some(execution.runs.traces[0].len() - 1), ..execution.runs.clone() };
        let kind = if traces.len() == 1 { WitnessKind::Path } else { WitnessKind::Counterexample };
        super::show_lassos(inquiry, answer, &written, &lasso, |_, _| describe(kind))?;
    } else if super::show_formula(inquiry, answer, slice, runs, |_, kind| describe(kind))?
        && slice.must_be_fair()
        && slice.system.bound.is_none()
    {
        let size = slice.instance.size(Sort::PROCESS);
        fairness::suggest(inquiry, answer, size, |budget| fairness::for_rules(slice, budget))?;
    }
    let Some(explanation) = &mut answer.explanation else { return Ok(()) };
    explanation.read_by_rules = whole.names_read(fired_terms(whole, execution));
    if answer.verdict == Verdict::Violated && slice.alternates() && !slice.property.frozen.is_empty() {
        let found = inquiry.extra("explanation", |budget| stubborn_values(slice, runs, budget))?.unwrap_or_default();
        // The first line is the sentence that no choice of the inner traces will do.
        let first = explanation.summary.lines().next().unwrap_or_default();
        explanation.summary.insert_str(first.trim_end_matches('.').len(), &found.chosen());
        explanation.bindings = found.bindings();
    }
    Ok(())
}
