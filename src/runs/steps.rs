//! Finds the rule, the parameters and the choices behind each step of a run. The witness check
//! fires them again, so nothing here is trusted.

use hyperreg_check::witness::{Checker, Execution};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Duty, duties};
use hyperreg_model::rules::{Firing, State, Step, Value};
use hyperreg_model::{Runs, limits};

use super::names::{Sketch, action};
use super::{Found, solve};
use crate::report::Action;
use crate::tuning;

pub(super) fn sketch(state: &[Value]) -> Sketch {
    state.iter().copied().map(Some).collect()
}

fn agrees(state: &[Value], wanted: &[Option<Value>]) -> bool {
    state.iter().zip(wanted).all(|(value, wanted)| wanted.is_none_or(|wanted| wanted == *value))
}

/// Choices under which an enabled step leads to a state that agrees with the sketch, and that state.
pub(crate) fn complete(
    checker: &Checker,
    from: &State,
    step: Step,
    wanted: &Sketch,
) -> Outcome<Option<(Firing, State)>> {
    let (rule, mut interpreter) = (&checker.system.rules[step.rule], checker.interpreter(from));
    let choices = interpreter.choices_of(rule);
    let ways = choices.iter().fold(1usize, |ways, (_, values)| ways.saturating_mul(values.len()));
    let nth = |mut way: usize| {
        let digit = |(slot, values): &(usize, Vec<Value>)| {
            let value = values[way % values.len()];
            way /= values.len();
            (*slot, value)
        };
        choices.iter().map(digit).collect::<Vec<_>>()
    };
    let candidates = match ways <= tuning::LISTED_CHOICES {
        true => (0..ways).map(nth).collect(),
        false => Vec::from_iter(solve::choices(checker, from, &step, wanted)?),
    };
    for chosen in candidates {
        checker.budget.spend(from.len() as u64)?;
        if let Some(to) = interpreter.fire(rule, &step.arguments, &chosen)?.filter(|to| agrees(to, wanted)) {
            return Ok(Some((Firing { step, chosen }, to)));
        }
    }
    Ok(None)
}

/// Up to `most` steps that pass the test and lead to a state that agrees with the sketch, each with that state.
fn firings(
    checker: &Checker,
    (from, wanted): (&State, &Sketch),
    most: usize,
    test: impl Fn(&Step) -> bool,
) -> Outcome<Vec<(Firing, State)>> {
    let Checker { system, instance, budget } = *checker;
    let changes = |&variable: &_| !agrees(&from[instance.slots(variable)], &wanted[instance.slots(variable)]);
    let changed: Vec<_> = system.terms.state_variables().filter(changes).collect();
    let (mut found, mut interpreter) = (Vec::new(), checker.interpreter(from));
    budget.spend((from.len() + system.rules.len()) as u64)?;
    for (number, rule) in system.rules.iter().enumerate() {
        if changed.iter().any(|&variable| rule.update(variable).is_none()) {
            continue;
        }
        for arguments in instance.tuples(&system.terms, &rule.parameters) {
            budget.spend(4)?;
            let step = Step { rule: number, arguments };
            if test(&step) && interpreter.with(&rule.parameters, &step.arguments, |it| it.holds(rule.enabled))? {
                found.extend(complete(checker, from, step, wanted)?);
                if found.len() == most {
                    return Ok(found);
                }
            }
        }
    }
    Ok(found)
}

/// Up to `most` ways from one state to the other. `None` is the way of a run that is stuck.
pub(super) fn ways(checker: &Checker, from: &State, to: &State, most: usize) -> Outcome<Vec<Option<Firing>>> {
    let found = firings(checker, (from, &sketch(to)), most, |_| true)?;
    if found.is_empty() && from == to && checker.is_stuck(from)? {
        return Ok(vec![None]);
    }
    Ok(found.into_iter().map(|(firing, _)| Some(firing)).collect())
}

/// Firings for one or more rounds through the cycle that make it fair; `None` if there are none.
/// Several rules can lead from one state to the next, and each may have to take its turn.
pub(super) fn fair_rounds(checker: &Checker, cycle: &[State]) -> Outcome<Option<Vec<Option<Firing>>>> {
    let mut open = Vec::new();
    for duty in duties(checker.system, checker.instance) {
        open.extend(checker.is_due(&duty, cycle)?.then_some(duty));
    }
    let most = if open.is_empty() { 1 } else { usize::MAX };
    let edges = cycle.iter().zip(cycle.iter().cycle().skip(1)).map(|(from, to)| ways(checker, from, to, most));
    let (edges, mut chosen) = (edges.collect::<Outcome<Vec<_>>>()?, Vec::new());
    loop {
        let before = open.len();
        for ways in &edges {
            let meets = |way: &Option<Firing>, duty: &Duty| {
                way.as_ref().is_some_and(|firing| duty.is_met_by(checker.system, &firing.step))
            };
            let Some(best) = ways.iter().rev().max_by_key(|way| open.iter().filter(|duty| meets(way, duty)).count())
            else {
                return Ok(None);
            };
            open.retain(|duty| !meets(best, duty));
            chosen.push(best.clone());
        }
        if open.is_empty() || open.len() == before {
            return Ok(open.is_empty().then_some(chosen));
        }
    }
}

/// The runs with their firings. If they must be fair, their loop may be gone through several times.
pub(crate) fn execution(checker: &Checker, runs: &Runs<State>, must_be_fair: bool) -> Found<Execution> {
    let length = runs.traces[0].len();
    let stem = runs.loop_start.filter(|_| must_be_fair).unwrap_or(length);
    let mut firings = Vec::new();
    for (trace, run) in runs.traces.iter().enumerate() {
        let mut own = Vec::new();
        for step in 0..stem {
            let way = runs.after(step).map_or(Ok(vec![None]), |next| ways(checker, &run[step], &run[next], 1))?.pop();
            let Some(way) = way else { return Ok(Err(format!("on trace {trace}, no rule leads on from step {step}"))) };
            own.push(way);
        }
        if stem < length {
            let Some(rounds) = fair_rounds(checker, &run[stem..])? else {
                return Ok(Err(format!("no fair choice of rules leads round the loop of trace {trace}")));
            };
            own.extend(rounds);
        }
        firings.push(own);
    }
    let unrolled = firings.iter().map(Vec::len).max().unwrap_or(length);
    let traces = runs.traces.iter().map(|run| repeated(run, stem, unrolled)).collect();
    let firings = firings.iter().map(|own| repeated(own, stem, unrolled)).collect();
    Ok(Ok(Execution { runs: Runs { traces, loop_start: runs.loop_start }, firings }))
}

/// The items, with those from `start` on repeated until there are so many.
fn repeated<T: Clone>(items: &[T], start: usize, length: usize) -> Vec<T> {
    items.iter().chain(items[start..].iter().cycle()).take(length).cloned().collect()
}

/// Fills in what the sketches leave open, by firing rules from the given starts. `named` gives the
/// rule and the arguments to prefer for a trace and a step. What is filled in need not repeat with
/// the loop, so the loop is gone through until it does.
pub(super) fn follow(
    checker: &Checker,
    sketches: &Runs<Sketch>,
    starts: Vec<State>,
    named: impl Fn(usize, usize) -> Option<Action>,
) -> Found<Runs<State>> {
    let mut traces: Vec<Vec<State>> = starts.into_iter().map(|start| vec![start]).collect();
    let (mut step, mut rounds) = (0, rustc_hash::FxHashMap::default());
    for length in 1..limits::LASSO_STEPS {
        if Some(step) == sketches.loop_start {
            let now: Vec<State> = traces.iter().map(|run| run[length - 1].clone()).collect();
            if let Some(earlier) = rounds.insert(now, length - 1) {
                traces.iter_mut().for_each(|run| run.truncate(length - 1));
                return Ok(Ok(Runs { traces, loop_start: Some(earlier) }));
            }
        }
        let Some(next) = sketches.after(step) else { return Ok(Ok(Runs { traces, loop_start: None })) };
        for (trace, run) in traces.iter_mut().enumerate() {
            let (edge, named) = ((&run[length - 1], &sketches.traces[trace][next]), named(trace, step));
            let is_named = |step: &Step, with_arguments: bool| {
                let own = action(checker.system, Some(step));
                named.as_ref().is_some_and(|named| {
                    (&named.rule, &named.processes) == (&own.rule, &own.processes)
                        && (!with_arguments || named.arguments.iter().all(|it| own.arguments.contains(it)))
                })
            };
            // Fairness may ask for just these arguments.
            let mut found = firings(checker, edge, 1, |step| is_named(step, true))?;
            if found.is_empty() {
                found = firings(checker, edge, 1, |step| is_named(step, false))?;
            }
            if found.is_empty() {
                found = firings(checker, edge, 1, |_| true)?;
            }
            run.push(match found.pop() {
                Some((_, to)) => to,
                None if agrees(edge.0, edge.1) && checker.is_stuck(edge.0)? => edge.0.clone(),
                None => return Ok(Err(format!("on trace {trace}, no rule leads from step {step} to step {next}"))),
            });
        }
        step = next;
    }
    Err(Error::input(format!("the witness is past the limit of {} steps", limits::LASSO_STEPS)).into())
}

/// The sketch, with the values of `rest` where it has none.
pub(super) fn filled(sketch: &Sketch, rest: &[Value]) -> State {
    sketch.iter().zip(rest).map(|(own, &other)| own.unwrap_or(other)).collect()
}
