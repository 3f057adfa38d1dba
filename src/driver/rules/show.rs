//! From what an engine found at one size to an answer: the witness is checked, shortened, lifted from
//! the slice to the whole system, checked again and explained.

use hyperreg_budget::Stop;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_model::Runs;
use hyperreg_model::error::{Error, Outcome, ensured};
use hyperreg_model::rules::{Check, Fairness, Goal, Interpreter, Node, Sort, State, Term, Value};
use hyperreg_model::text::count;

use super::file::{Aim, Asked, Language};
use super::names::{self, Names, Sketch};
use super::semantics::RuleRuns;
use super::sizes::{Finding, Instances};
use super::steps::{self, Found};
use super::{deadlocks, solve};
use crate::driver::semantics::Semantics;
use crate::driver::{Case, explain, has_witness, own_check, suggest, validate};
use crate::report::{Answer, Binding, Explanation, Remedy, RunTimeError, Verdict, WitnessKind};

fn trusted<T>(found: Found<T>) -> Outcome<T> {
    found?.map_err(|flaw| Error::internal(format!("the witness fails its check: {flaw}")).into())
}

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
        deadlocks::explain(answer, last);
        return Ok(());
    } else if asked.aim == Aim::Property && asked.file.language == Language::Protocol {
        let summary = format!("A bad configuration is reached after {steps}. No step leads on from it.");
        answer.explanation = Some(Explanation { step: Some(last), ..explain::plain(summary) });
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

impl Case<'_> {
    /// Runs of the whole system that the slice sees as these.
    fn lift(&self, slice: &RuleRuns, whole: &RuleRuns, runs: &Runs<State>) -> Outcome<Runs<State>> {
        let sketch = |state: &State| {
            let mut sketch: Sketch = vec![None; whole.instance.state_slots];
            for variable in slice.system.terms.state_variables() {
                sketch[whole.instance.slots(variable)]
                    .copy_from_slice(&steps::sketch(&state[slice.instance.slots(variable)]));
            }
            sketch
        };
        let traces = runs.traces.iter().map(|run| run.iter().map(sketch).collect::<Vec<_>>());
        let sketches = Runs { traces: traces.collect(), loop_start: runs.loop_start };
        let rest = ensured(solve::start(whole.system, &whole.instance.sizes, self.budget)?, "initial state")?;
        let starts = sketches.traces.iter().map(|run| steps::filled(&run[0], &rest)).collect();
        // The same rules must fire, or the runs might no longer be fair.
        let fair = slice.must_be_fair().then(|| trusted(steps::execution(&slice.checker(self.budget), runs, true)));
        let Some(Execution { runs, firings }) = fair.transpose()? else {
            return trusted(steps::follow(&whole.checker(self.budget), &sketches, starts, |_, _| None));
        };
        let traces = runs.traces.iter().map(|run| run.iter().map(sketch).collect());
        let named =
            |trace: usize, step: usize| Some(names::action(slice.system, Some(&firings[trace][step].as_ref()?.step)));
        trusted(steps::follow(
            &whole.checker(self.budget),
            &Runs { traces: traces.collect(), ..sketches },
            starts,
            named,
        ))
    }

    /// Finds the firings of the runs, and passes them through the trusted check.
    pub(super) fn checked(&self, whole: &RuleRuns, runs: &Runs<State>) -> Found<Execution> {
        let checker = whole.checker(self.budget);
        Ok(match steps::execution(&checker, runs, whole.must_be_fair())? {
            Ok(execution) => checker.check(whole.property, &execution)?.map_or(Ok(execution), Err),
            flaw => flaw,
        })
    }

    pub(super) fn at_sizes(
        &self,
        instances: &Instances,
        Finding { sizes, holds, witness }: Finding,
    ) -> Outcome<Answer> {
        let (asked, options) = (instances.asked, self.context.options);
        let mut answer = sized_answer(asked, &sizes, holds);
        let formula = asked.goal().formula();
        if !has_witness(&formula, holds) || holds && witness.is_none() {
            answer.explanation = (!holds).then(|| explain::no_trace(&formula));
            return Ok(answer);
        }
        let mut runs = ensured(witness, "witness")?;
        let slice = RuleRuns::new(instances.slice(), asked.goal(), &sizes, options)?;
        let whole = RuleRuns::new(asked.system(), asked.goal(), &sizes, options)?;
        if asked.checks.is_none() {
            own_check(self.context.timed("witness check", || validate::lassos(&slice, &runs, self.budget))?)?;
            runs = self.shortened(&slice, runs)?;
        }
        let lifted = if instances.is_sliced() { self.lift(&slice, &whole, &runs)? } else { runs.clone() };
        let execution = trusted(self.context.timed("witness check", || self.checked(&whole, &lifted)))?;
        self.show_execution(&mut answer, asked, (&whole, &execution), (&slice, &runs))?;
        Ok(answer)
    }

    /// Takes an execution that has passed its check, and the same runs of a slice, on which searches are cheaper.
    pub(super) fn show_execution(
        &self,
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
            blame(answer, asked, &whole.checker(self.budget), checks, &execution.runs.traces[0])?;
        } else if asked.checks.is_some() {
            // The formula asks the same of every step, so a loop on the last one changes nothing.
            // As it is written, it may read a variable that the slice lacks.
            let written = RuleRuns::new(whole.system, &asked.property, &whole.instance.sizes, self.context.options)?;
            let lasso = Runs { loop_start: Some(execution.runs.traces[0].len() - 1), ..execution.runs.clone() };
            self.show_lassos(answer, &written, &lasso, |_, _| describe(WitnessKind::Path))?;
        } else {
            let needs_loop = self.show_lassos(answer, slice, runs, |_, kind| describe(kind))?;
            self.show_conflict(answer, slice, runs)?;
            // Fairness cannot mend what has failed after finitely many steps.
            let has_failed =
                slice.alternates() && answer.explanation.as_ref().is_some_and(|found| found.step.is_some());
            if needs_loop && !has_failed && answer.verdict == Verdict::Violated && slice.must_be_fair() {
                self.suggest_fairness(answer, slice)?;
            }
        }
        Ok(())
    }

    /// Suggests the weakest of some kinds of fairness under which the instance has the property.
    fn suggest_fairness(&self, answer: &mut Answer, runs: &RuleRuns) -> Outcome<()> {
        let (system, size) = (runs.system, runs.instance.size(Sort::PROCESS));
        let own = 0..system.history.as_ref().map_or(system.rules.len(), |history| history.stutter);
        let named = |first: usize| own.clone().filter(|&rule| system.first_alternative(rule) == first).collect();
        let each: Vec<Vec<usize>> = own.clone().map(named).filter(|rules: &Vec<usize>| !rules.is_empty()).collect();
        let kinds = [
            ("a rule that stays enabled for a process fires eventually (weak fairness)", false),
            ("a rule that is enabled for a process again and again fires eventually (strong fairness)", true),
        ];
        let helps = self.extra("suggestions", |budget| {
            for (words, is_strong) in kinds {
                let mut fairer = system.clone();
                fairer.fairness.extend(each.iter().map(|rules| Fairness {
                    name: String::new(),
                    is_strong,
                    rules: rules.clone(),
                }));
                if runs.check(&fairer, runs.property, None, budget)?.is_some_and(|decision| decision.holds) {
                    return Ok(Some(words));
                }
            }
            Ok(None)
        })?;
        if let Some(Some(assumption)) = helps {
            let message = format!("Assume fairness. The property holds at size {size} if {assumption}.");
            let remedy = Remedy::AssumeFairness { assumption: assumption.to_owned(), size };
            answer.suggestions.push(suggest::plain(remedy, message));
        }
        Ok(())
    }

    /// Only a protocol can require a least size.
    pub(super) fn suggest_least_size(&self, answer: &mut Answer, instances: &Instances) -> Outcome<()> {
        let system = instances.asked.system();
        let (language, aim) = (instances.asked.file.language, instances.asked.aim);
        let Some(size) = answer.size.filter(|_| language == Language::Protocol && aim == Aim::Property) else {
            return Ok(());
        };
        let holds_at = |size, budget: &_| {
            let sizes: Vec<usize> = std::iter::once(size).chain(answer.sorts.iter().map(|sort| sort.size)).collect();
            let has_start = solve::start(system, &sizes, budget)?.is_some();
            has_start.then(|| Ok(instances.at(&sizes, 1, budget)?.holds)).transpose()
        };
        let least = self.extra("suggestions", |budget| self.advisor().least_size(size, holds_at, budget))?;
        answer.suggestions.splice(0..0, least.flatten());
        Ok(())
    }
}

/// A verdict for these sizes alone.
pub(super) fn sized_answer(asked: &Asked, sizes: &[usize], holds: bool) -> Answer {
    let system = asked.system();
    let size = (asked.file.is_varied || names::has_processes(system)).then_some(sizes[0]);
    Answer { size, sorts: names::other_sorts(system, sizes), ..Answer::new(Verdict::of(holds), size.is_some()) }
}
