//! Shows and explains a witness of a rule system.

use hyperreg_budget::Stop;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::rules::{Check, Goal, Interpreter, Node, Sort, State, Term, Value};
use hyperreg_model::text::count;

use super::{fairness, formula, suggest};
use crate::inquiry::Inquiry;
use crate::load::rules::{Aim, Asked, DEADLOCK, Language};
use crate::report::{Answer, Binding, Explanation, Remedy, RunTimeError, WitnessKind};
use crate::runs::names::{self, Names};
use crate::runs::semantics::rules::RuleRuns;

/// Values of the binders of outer quantifiers for which a condition has the value that it has.
fn culprits(
    on: &mut Interpreter,
    checker: &Checker,
    (term, truth): (Term, bool),
    found: &mut Vec<(String, Value)>,
) -> Result<(), Stop> {
    let terms = &checker.system.terms;
    match (terms.node(term), truth) {
        (Node::Not(operand), _) => culprits(on, checker, (*operand, !truth), found),
        (Node::And(operands), false) | (Node::Or(operands), true) => {
            for &operand in operands {
                if on.holds(operand)? == truth {
                    return culprits(on, checker, (operand, truth), found);
                }
            }
            Ok(())
        }
        (&Node::Forall(binder, body), false) | (&Node::Exists(binder, body), true) if !terms.is_set(binder) => {
            for value in checker.instance.values(terms, binder) {
                if on.with(&[binder], &[value], |on| on.holds(body))? == truth {
                    found.push((terms.binder_name(binder).to_owned(), value));
                    return on.with(&[binder], &[value], |on| culprits(on, checker, (body, truth), found));
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Says that the path of the answer ends in a deadlock.
fn explain_deadlock(answer: &mut Answer, steps: usize) {
    let summary = format!("After {}, there is a deadlock: no rule leads to another state.", count(steps, "step"));
    let part = Some(DEADLOCK.to_owned());
    answer.explanation = Some(Explanation { summary, part, step: Some(steps), ..Explanation::default() });
    let message = "If the model is meant to stop there, pass --deadlock stutter.";
    answer.suggestions.push(suggest::plain(Remedy::HandleDeadlock { steps }, message));
}

/// Names the first check that the last state of the path fails.
fn blame(answer: &mut Answer, asked: &Asked, checker: &Checker, checks: &[Check], path: &[State]) -> Outcome<()> {
    let (last, mut found) = (path.len() - 1, Vec::new());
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
    culprits(&mut on, checker, (check.holds, false), &mut found)?;
    let values = found.iter().map(|(name, value)| format!("{name} = {}", names::datum(&checker.system.terms, *value)));
    let values = Some(values.collect::<Vec<_>>().join(" and ")).filter(|values| !values.is_empty());
    let values = values.map_or(String::new(), |values| format!(", for {values}"));
    let verb = if asked.file.language == Language::Cubicle { "is reached" } else { "fails" };
    let mut summary = format!("After {steps}, `{}` {verb}{values}.", check.name);
    if asked.aim == Aim::NoError {
        let line = asked.file.source.error(check.span, "").location.map_or(0, |location| location.line);
        let rule = checker.system.errors[at].rule.clone();
        let error = RunTimeError { size: answer.size, rule, line, message: check.name.clone() };
        summary = format!("After {steps}, {} runs into an error{values}: {}.", error.place(), error.message);
        answer.run_time_error = Some(error);
    }
    let bindings = found.into_iter().filter_map(|(index, value)| match value {
        Value::Element(Sort::PROCESS, process) => Some(Binding { index, processes: vec![process as usize] }),
        _ => None,
    });
    let (part, bindings) = (Some(check.name.clone()), bindings.collect());
    answer.explanation = Some(Explanation { summary, part, step: Some(last), bindings, difference: None });
    Ok(())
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
        blame(answer, asked, &whole.checker(inquiry.budget), checks, &execution.runs.traces[0])?;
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
    Ok(())
}
