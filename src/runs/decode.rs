//! A stored witness, read back into the sizes and the states of its system.

use hyperreg_automata::system::{Configuration, Vocabulary};
use hyperreg_check::witness::Checker;
use hyperreg_check::witness::runs::shape;
use hyperreg_instance::explicit;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::rules::{Bound, RuleSystem, State};
use hyperreg_model::{Domain, Runs, Value, interpret, limits};

use super::bounds::finite;
use super::names::{self, Names, Sketch};
use super::sizes::{breadth, usual_sizes};
use super::{Found, solve, steps};
use crate::options::Options;
use crate::report::{Datum, Entry, Moment, Witness};

fn within_limit(size: usize) -> Result<(), Error> {
    if (1..=limits::SIZE).contains(&size) {
        Ok(())
    } else {
        Err(Error::input(format!("a witness has from 1 to {} processes, not {size}", limits::SIZE)))
    }
}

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
    within_limit(size)?;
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

pub(crate) fn states(problem: &FiniteProblem, witness: &Witness) -> Result<Runs<interpret::State>, Error> {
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

fn least_bound(system: &RuleSystem) -> Option<Bound> {
    system.is_unbounded().then_some(Bound::with_margin(1))
}

/// If the system has numbers without a bound, that of a twin which holds the witness.
pub(crate) fn bound_of(system: &RuleSystem, witness: &Witness, sizes: &[usize]) -> Result<Option<Bound>, Error> {
    let Some(least) = least_bound(system).map(|bound| system.twin(bound)) else { return Ok(None) };
    let instance = names::instance(&least.terms, sizes)?;
    let names = Names::new(&least, &instance);
    let greatest = names.reach(&witness.restricted(|_| names.variables().map(|it| it.name.as_str()).collect())?);
    let bound = Bound::with_margin(greatest);
    if greatest > limits::BOUND || breadth(&system.twin(bound), sizes) > limits::TWIN_BREADTH {
        return Err(Error::input(format!(
            "the witness has numbers up to {greatest}, which is past the limit of a replay"
        )));
    }
    Ok(Some(bound))
}

/// An initial state that agrees with the sketch in all that the user knows, or else some state that does.
fn completed(checker: &Checker, sketch: &Sketch, rest: &State) -> Outcome<State> {
    let Checker { system, instance, budget } = *checker;
    if system.bound.is_none() {
        return Ok(steps::filled(sketch, rest));
    }
    // All traces get the same beyond the end of a constant sequence, if they can.
    let padded = steps::filled(sketch, rest);
    if checker.starts(&padded)? {
        return Ok(padded);
    }
    let given: Vec<_> = sketch.iter().enumerate().filter_map(|(slot, value)| Some((slot, (*value)?))).collect();
    let start = explicit::initial_with(system, &instance.sizes, &given, &mut fastrand::Rng::with_seed(0), budget)?;
    Ok(start.unwrap_or(padded))
}

/// The sizes that the witness tells, or else those that the options or the file give.
pub(crate) fn sizes_of(system: &RuleSystem, witness: &Witness, options: &Options) -> Result<Vec<usize>, Error> {
    let (system, mut sizes) = (&*finite(system, least_bound(system)), usual_sizes(system, 1));
    for (sort, size) in system.terms.sorts.iter().zip(&mut sizes).skip(1) {
        *size = witness.sorts.iter().find(|told| told.name == sort.name).map_or(*size, |told| told.size);
    }
    let bounded = |sizes: Vec<usize>| sizes.iter().copied().try_for_each(within_limit).map(|()| sizes);
    // The variables of one process suffice to tell the system's lists from those of other tools.
    let instance = names::instance(&system.terms, &bounded(sizes.clone())?)?;
    let names = Names::new(system, &instance);
    let own = witness.restricted(|_| names.variables().map(|variable| variable.name.as_str()).collect())?;
    let size = own.size.or(options.size).or(system.terms.sorts[0].fixed);
    sizes[0] = size.ok_or_else(|| Error::usage("the witness does not tell its size: pass --size"))?;
    bounded(sizes)
}

/// What is wrong with these sizes of a witness, by the file or the options.
pub(crate) fn misfit(system: &RuleSystem, sizes: &[usize], options: &Options) -> Option<String> {
    system.terms.sorts.iter().zip(sizes).enumerate().find_map(|(place, (sort, &size))| {
        let wanted = sort.fixed.or(options.size.filter(|_| place == 0));
        (size < sort.least || wanted.is_some_and(|own| own != size)).then(|| match place {
            0 => format!("its size is {size}"),
            _ => format!("its `{}` has size {size}", sort.name),
        })
    })
}

/// The states of a witness with so many traces. Hidden variables that it lacks are worked out from its steps.
pub(crate) fn rule_states(checker: &Checker, witness: &Witness, traces: usize) -> Found<Runs<State>> {
    let sketches = Names::new(checker.system, checker.instance).sketches(witness)?;
    if let Some(flaw) = shape(&sketches, traces, |_, _| true)? {
        return Ok(Err(flaw));
    }
    let whole = |run: &Vec<Sketch>| run.iter().map(|sketch| sketch.iter().copied().collect()).collect();
    if let Some(traces) = sketches.traces.iter().map(whole).collect() {
        return Ok(Ok(Runs { traces, loop_start: sketches.loop_start }));
    }
    let Some(rest) = solve::start(checker.system, &checker.instance.sizes, checker.budget)? else {
        return Ok(Err("the system has no initial state of its size".to_owned()));
    };
    let starts = sketches.traces.iter().map(|run| completed(checker, &run[0], &rest)).collect::<Outcome<_>>()?;
    steps::follow(checker, &sketches, starts, |trace, step| witness.traces[trace].steps[step].action.clone())
}
