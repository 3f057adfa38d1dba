//! Random runs of a rule system, on its interpreter.

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_instance::explicit;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Binder, Firing, Instance, RuleSystem, State, Step, Value};
use hyperreg_model::{Runs, limits};

use super::within_limit;
use crate::report::{Witness, WitnessKind};
use crate::runs::names::{self, Names};
use crate::runs::sizes::{self, usual_sizes};
use crate::runs::steps;
use crate::tuning;

/// Random choices for an enabled step. Where the guard lets few of them pass, a solver finds some.
fn fire(checker: &Checker, from: &State, step: Step, random: &mut Rng) -> Outcome<Option<(Firing, State)>> {
    let (rule, mut interpreter) = (&checker.system.rules[step.rule], checker.interpreter(from));
    let choices = interpreter.choices_of(rule);
    for _ in 0..tuning::LISTED_CHOICES {
        let chosen: Vec<_> =
            choices.iter().map(|(slot, values)| (*slot, values[random.usize(..values.len())])).collect();
        if let Some(to) = interpreter.fire(rule, &step.arguments, &chosen)? {
            return Ok(Some((Firing { step, chosen }, to)));
        }
    }
    steps::complete(checker, from, step, &vec![None; from.len()])
}

/// One of the enabled rules, all equally likely, with random arguments among those that enable it.
pub(crate) fn step(checker: &Checker, from: &State, random: &mut Rng) -> Outcome<Option<(Firing, State)>> {
    let (system, mut interpreter) = (checker.system, checker.interpreter(from));
    let values = |parameter| checker.instance.values(&system.terms, parameter).collect();
    let fire_if_enabled = |step: Step, random: &mut Rng| {
        let rule = &system.rules[step.rule];
        let is_enabled = interpreter.with(&rule.parameters, &step.arguments, |it| it.holds(rule.enabled))?;
        if is_enabled { fire(checker, from, step, random) } else { Ok(None) }
    };
    step_among(system, values, fire_if_enabled, random, checker.budget)
}

/// The same among these values of the parameters, with this way to try a step.
pub(super) fn step_among(
    system: &RuleSystem,
    values: impl Fn(Binder) -> Vec<Value>,
    mut fire: impl FnMut(Step, &mut Rng) -> Outcome<Option<(Firing, State)>>,
    random: &mut Rng,
    budget: &Budget,
) -> Outcome<Option<(Firing, State)>> {
    let mut rules: Vec<usize> = (0..system.rules.len()).collect();
    random.shuffle(&mut rules);
    for number in rules {
        let values: Vec<Vec<_>> = system.rules[number].parameters.iter().map(|&parameter| values(parameter)).collect();
        let tuples = values.iter().fold(1usize, |tuples, values| tuples.saturating_mul(values.len()));
        // A shuffle of the tuples' numbers that stores only the places it has touched, as there may be millions.
        let mut moved = rustc_hash::FxHashMap::default();
        for tried in 0..tuples {
            budget.spend(4)?;
            let first = moved.remove(&tried).unwrap_or(tried);
            let place = random.usize(tried..tuples);
            let mut tuple = if place == tried { first } else { moved.insert(place, first).unwrap_or(place) };
            let digit = |values: &Vec<_>| {
                let value = values[tuple % values.len()];
                tuple /= values.len();
                value
            };
            let arguments: Vec<_> = values.iter().map(digit).collect();
            if let Some(fired) = fire(Step { rule: number, arguments }, random)? {
                return Ok(Some(fired));
            }
        }
    }
    Ok(None)
}

/// A random initial state with so many processes, or else with the least number from 3 on that has one.
pub(super) fn random_start(
    system: &RuleSystem,
    size: Option<usize>,
    random: &mut Rng,
    budget: &Budget,
) -> Outcome<Option<(Instance, State)>> {
    let processes = &system.terms.sorts[0];
    let tried = match size.or(processes.fixed) {
        Some(size) => vec![size],
        None => (processes.least.max(3)..=limits::SIZE).take(tuning::SIZES_WITH_A_START).chain([2, 1]).collect(),
    };
    // Axioms may leave the usual sizes of the other sorts without a start.
    let tried = tried.into_iter().filter(|&size| size >= processes.least);
    let others = tried.clone().flat_map(|size| sizes::candidates(system, size));
    for sizes in tried.map(|size| usual_sizes(system, size)).chain(others) {
        let instance = names::instance(&system.terms, &sizes)?;
        if let Some(state) = explicit::initial_with(system, &sizes, &[], random, budget)? {
            return Ok(Some((instance, state)));
        }
    }
    Ok(None)
}

/// A run of so many steps, or fewer if it gets stuck.
pub(super) fn run(
    system: &RuleSystem,
    size: Option<usize>,
    steps: usize,
    seed: u64,
    budget: &Budget,
) -> Outcome<Witness> {
    let mut random = Rng::with_seed(seed);
    let (instance, start) = random_start(system, size, &mut random, budget)?.ok_or_else(|| super::no_start(size))?;
    within_limit(steps, instance.sizes[0])?;
    let (checker, mut states, mut firings) = (Checker { system, instance: &instance, budget }, vec![start], Vec::new());
    while firings.len() < steps
        && let Some((firing, next)) = step(&checker, &states[firings.len()], &mut random)?
    {
        budget.spend(next.len() as u64)?;
        firings.push(Some(firing));
        states.push(next);
    }
    firings.push(None);
    let execution = Execution { runs: Runs { traces: vec![states], loop_start: None }, firings: vec![firings] };
    Ok(Names::new(system, &instance).witness(&execution, &["run"], WitnessKind::Path))
}
