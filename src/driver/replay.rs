//! A stored witness, read back into the system's states and checked like one of our own.

use hyperreg_automata::system::{Configuration, Problem, Property, Vocabulary};
use hyperreg_budget::Budget;
use hyperreg_check::witness::Flaw;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;
use hyperreg_model::logic::Quantifier;
use hyperreg_model::{Domain, Runs, Value, limits};
use hyperreg_regular::{Conclusion, Supplied};

use super::semantics::{Instance, Models, Semantics};
use super::{Case, vacuity, validate};
use crate::context::Context;
use crate::driver::input::Subject;
use crate::options::Options;
use crate::report::{Answer, Cause, Datum, Doubt, Entry, Moment, Verdict, Witness};

fn value(moment: &Moment, name: &str, domain: &Domain, process: usize) -> Result<Value, String> {
    let datum = moment.values.get(name).and_then(|entry| entry.at(process));
    let datum = datum.ok_or_else(|| format!("`{name}` has no value"))?;
    let readings = match datum {
        Datum::Bool(value) => [Some(Value::Bool(*value)), None],
        Datum::Number(number) => {
            [Some(Value::Number((*number).into())), Some(Value::Symbol(number.to_string().into()))]
        }
        Datum::Text(text) => [Some(Value::Symbol(text.as_str().into())), text.parse().ok().map(Value::Number)],
    };
    let found = readings.iter().flatten().find_map(|value| domain.value(domain.code(value)?));
    found.ok_or_else(|| format!("`{name}` is `{datum}`, which is not in {domain}"))
}

pub(super) fn decode<S>(
    witness: &Witness,
    state: impl Fn(usize, &Moment) -> Result<S, String>,
) -> Result<Runs<S>, Error> {
    let traces = witness.traces.iter().enumerate().map(|(trace, run)| {
        let steps = run.steps.iter().enumerate().map(|(step, moment)| {
            state(trace, moment).map_err(|cause| Error::input(format!("at step {step} of the witness, {cause}")))
        });
        steps.collect()
    });
    Ok(Runs { traces: traces.collect::<Result<_, _>>()?, loop_start: witness.loop_start })
}

pub(crate) fn configurations(
    vocabulary: &Vocabulary,
    witness: &Witness,
    size: usize,
) -> Result<Runs<Configuration>, Error> {
    if !(1..=limits::SIZE).contains(&size) {
        return Err(Error::input(format!("a witness has from 1 to {} processes, not {size}", limits::SIZE)));
    }
    decode(witness, |_, moment| {
        let mut configuration = vec![Vec::new(); size];
        for variable in &vocabulary.variables {
            if matches!(moment.values.get(&variable.name), Some(Entry::Each(data)) if data.len() != size) {
                return Err(format!("`{}` does not have {size} values", variable.name));
            }
            for (process, letter) in configuration.iter_mut().enumerate() {
                let value = value(moment, &variable.name, &variable.domain, process)?;
                letter.extend(variable.domain.encode(&value).into_iter().flatten());
            }
        }
        Ok(configuration)
    })
}

pub(crate) fn states(problem: &FiniteProblem, witness: &Witness) -> Result<Runs<State>, Error> {
    let names = |trace| problem.model(trace).variables.iter().map(|variable| variable.name.as_str()).collect();
    decode(&witness.restricted(names)?, |trace, moment| {
        problem
            .model(trace)
            .variables
            .iter()
            .map(|variable| value(moment, &variable.name, &variable.domain, 0))
            .collect()
    })
}

/// Extends paths to lassos of one shape; `None` if one of them cannot go on for ever.
fn extend<M: Semantics>(semantics: &M, paths: &Runs<M::State>, budget: &Budget) -> Outcome<Option<Runs<M::State>>> {
    let (last, mut tails) = (paths.traces[0].len() - 1, Vec::new());
    let (mut stem, mut period) = (0, 1);
    for (trace, path) in paths.traces.iter().enumerate() {
        let Some(tail) = semantics.continuation(trace, &path[last], budget)? else { return Ok(None) };
        let start = tail.loop_start.unwrap_or(0);
        let own = tail.traces[0].len() - start;
        let multiple = (period..=limits::LASSO_STEPS).step_by(period).find(|length| length.is_multiple_of(own));
        period = multiple.ok_or_else(|| {
            Error::input(format!("the witness needs a loop past the limit of {} steps", limits::LASSO_STEPS))
        })?;
        stem = stem.max(start);
        tails.push(tail);
    }
    let traces = paths.traces.iter().zip(&tails).map(|(path, tail)| {
        let steps = std::iter::successors(Some(0), |&step| tail.after(step)).take(stem + period);
        path[..last].iter().chain(steps.map(|step| &tail.traces[0][step])).cloned().collect()
    });
    Ok(Some(Runs { traces: traces.collect(), loop_start: Some(last + stem) }))
}

/// Checks lassos as other tools write them: a safety violation may come without a loop, and a loop
/// may end with its first state once more.
pub(super) fn settle<M: Semantics>(semantics: &M, runs: &mut Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    if let Some(flaw) =
        validate::shape(runs, semantics.formula().outer_block(), |trace, state| semantics.fits(trace, state))?
    {
        return Ok(Some(flaw));
    }
    let Some(start) = runs.loop_start else {
        if let Some(flaw) = validate::moves(semantics, runs, budget)? {
            return Ok(Some(flaw));
        }
        let Some(lassos) = extend(semantics, runs, budget)? else {
            return Ok(Some("it cannot go on for ever; --deadlock stutter keeps runs that get stuck".to_owned()));
        };
        *runs = lassos;
        return Ok(validate::lassos(semantics, runs, budget)?
            .map(|flaw| format!("it has no loop, and with one added, {flaw}")));
    };
    let (flaw, last) = (validate::lassos(semantics, runs, budget)?, runs.traces[0].len() - 1);
    if flaw.is_some() && start < last && runs.traces.iter().all(|run| run[start] == run[last]) {
        runs.traces.iter_mut().for_each(|run| run.truncate(last));
        return Ok(validate::lassos(semantics, runs, budget)?.and(flaw));
    }
    Ok(flaw)
}

pub(super) fn rejected(flaw: &str, parameterized: bool) -> Answer {
    let reason = format!("the witness is rejected: {flaw}");
    let doubt = Doubt::new(Cause::Rejected, reason);
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, parameterized) }
}

impl Case<'_> {
    /// One play cannot show that the player loses, so the game is solved at its size.
    fn is_lost(&self, problem: &Problem, size: usize) -> Outcome<bool> {
        let options = Options { size: Some(size), ..self.context.options.clone() };
        match hyperreg_regular::decide(
            problem,
            Supplied::default(),
            &Context::new(&options).for_regular(),
            self.budget,
        )?
        .0
        {
            Conclusion::AtSize { holds, .. } => Ok(!holds),
            Conclusion::Unknown(hyperreg_regular::Doubt::Stopped(stop)) => Err(Failure::Stopped(stop)),
            _ => Ok(false),
        }
    }

    pub fn replay(&self, witness: &Witness) -> Outcome<Answer> {
        let (options, budget) = (self.context.options, self.budget);
        match &self.question.subject {
            Subject::Rules(asked) => self.replay_rules(asked, witness),
            Subject::Skipped(language) => Ok(self.skipped(language)),
            Subject::Finite(problem) if problem.model(0).counts_every_path => {
                let path = states(problem, witness)?;
                let flaw = self.flaw_of_path(problem, &path)?;
                Ok(flaw.map_or_else(|| self.broken_invariant(problem, &path), |flaw| rejected(&flaw, false)))
            }
            Subject::Finite(problem) => {
                let (models, mut runs) = (Models { problem, options }, states(problem, witness)?);
                if let Some(flaw) = settle(&models, &mut runs, budget)? {
                    return Ok(rejected(&flaw, false));
                }
                let mut answer =
                    Answer::new(Verdict::of(problem.formula.prefix[0].quantifier == Quantifier::Exists), false);
                if answer.verdict == Verdict::Holds && !models.have_traces(budget)? {
                    return Ok(vacuity::withdrawn(answer, vacuity::NO_RUN_OF_MODEL));
                }
                self.show_states(&mut answer, &models, &runs)?;
                self.show_conflict(&mut answer, &models, &runs).map(|()| answer)
            }
            Subject::Parameterized(problem @ Problem { system, property }) => {
                let names = system.vocabulary.variables.iter().map(|variable| variable.name.as_str());
                let witness = &witness.restricted(|_| names.clone().collect())?;
                let size = witness.size.or(options.size);
                let size = size.ok_or_else(|| Error::usage("the witness does not tell its size: pass --size"))?;
                let mut runs = configurations(&system.vocabulary, witness, size)?;
                let (holds, mut flaw) = match property {
                    Property::Formula(formula) => (
                        formula.prefix[0].quantifier == Quantifier::Exists,
                        settle(&Instance { system, formula, size, options }, &mut runs, budget)?,
                    ),
                    _ => (false, validate::configurations(problem, size, &runs, options, budget)?),
                };
                if flaw.is_none() && matches!(property, Property::Game { .. }) && !self.is_lost(problem, size)? {
                    flaw = Some("P2 wins at this size with other moves".to_owned());
                }
                if options.size.is_some_and(|asked| asked != size) {
                    flaw = Some(format!("its size is {size}"));
                }
                let mut answer = Answer { size: Some(size), ..Answer::new(Verdict::of(holds), true) };
                match flaw {
                    Some(flaw) => Ok(rejected(&flaw, true)),
                    None => self.show_configurations(&mut answer, problem, &runs).map(|()| answer),
                }
            }
        }
    }
}
