//! Seeded runs that between them fire every rule.

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_check::witness::Checker;
use hyperreg_instance::explicit::{self, Decision};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Domain, Firing, Instance, RuleSystem, Step, Value};
use hyperreg_model::{Runs, limits};
use hyperreg_race::portfolio::attempt;

use super::Trials;
use super::schedule::slots;
use super::session::{Session, Trial};
use crate::context::Context;
use crate::options::Options;
use crate::runs::{names, sizes, steps};
use crate::{simulate, tuning};

/// Any rule with any arguments and choices. Mostly it is not enabled, and the code must refuse it.
fn any_firing(checker: &Checker, random: &mut Rng) -> Firing {
    let Checker { system, instance, .. } = *checker;
    let number = random.usize(..system.rules.len());
    let mut any = |domain: &Domain| {
        domain.values(&instance.sizes).nth(random.usize(..domain.count(&instance.sizes))).unwrap_or(Value::MISSING)
    };
    let rule = &system.rules[number];
    let arguments = rule.parameters.iter().map(|&parameter| any(system.terms.binder_domain(parameter))).collect();
    let chosen = slots(system, instance, rule.choices.iter().copied()).map(|(slot, domain)| (slot, any(domain)));
    Firing { step: Step { rule: number, arguments }, chosen: chosen.collect() }
}

fn walk(session: &mut Session, checker: &Checker, trial: &mut Trial, steps: usize, random: &mut Rng) -> Outcome<()> {
    for _ in 0..steps {
        if trial.departure.is_some() || checker.system.rules.is_empty() {
            break;
        }
        session.attempt(checker, trial, &any_firing(checker, random))?;
        if trial.departure.is_none() {
            let Some((firing, _)) = simulate::rules::step(checker, trial.path.end(), random)? else { break };
            session.attempt(checker, trial, &firing)?;
        }
    }
    Ok(())
}

/// Searches the model for a run that ends with the rule, and takes the code through it.
fn aim(session: &mut Session, checker: &Checker, rule: usize, options: &Options) -> Outcome<Option<Trial>> {
    let (mut system, instance) = (checker.system.clone(), checker.instance);
    let enabled = checker.system.rules[rule].can_fire(&mut system.terms, &[]);
    let never = system.terms.not(enabled);
    let search = |budget: Budget| {
        Ok(explicit::decide(&system, &[never], &instance.sizes, false, &Context::new(options).for_instance(), &budget)?)
    };
    let Some(Decision::Violated(found)) = attempt(checker.budget, tuning::COVERAGE_WORK, search)? else {
        return Ok(None);
    };
    let runs = Runs { traces: vec![found.states], loop_start: None };
    let Ok(execution) = steps::execution(checker, &runs, false)? else { return Ok(None) };
    let (run, mut firings) = (&runs.traces[0], Vec::from_iter(execution.firings.into_iter().flatten().flatten()));
    let (end, parameters) = (&run[run.len() - 1], &system.rules[rule].parameters);
    for arguments in instance.tuples(&system.terms, parameters) {
        if checker.interpreter(end).with(parameters, &arguments, |it| it.holds(system.rules[rule].enabled))? {
            firings.extend(
                steps::complete(checker, end, Step { rule, arguments }, &vec![None; end.len()])?.map(|it| it.0),
            );
            break;
        }
    }
    session.follow(checker, &run[0], &firings).map(Some)
}

/// The first run in which the code leaves the model. Small sizes come first, since their runs are the
/// easiest to read.
pub(super) fn departure(
    session: &mut Session,
    system: &RuleSystem,
    trials: &Trials,
    options: &Options,
    budget: &Budget,
) -> Outcome<Option<(Instance, Trial)>> {
    let (processes, random) = (&system.terms.sorts[0], &mut Rng::with_seed(trials.seed));
    let tried: Vec<usize> = match options.size.or(processes.fixed) {
        Some(size) => vec![size],
        None => (processes.least..=limits::SIZE).take(tuning::CONFORMANCE_SIZES).collect(),
    };
    let instances = tried.into_iter().map(|size| names::instance(&system.terms, &sizes::sizes(system, size)?));
    let instances = instances.collect::<Result<Vec<_>, _>>()?;
    for instance in &instances {
        let checker = &Checker { system, instance, budget };
        for _ in 0..trials.runs.div_ceil(instances.len()) {
            let Some(start) = explicit::initial_with(system, &instance.sizes, &[], random, budget)? else { break };
            let mut trial = session.start(checker, &start)?;
            walk(session, checker, &mut trial, trials.steps, random)?;
            if trial.departure.is_some() {
                return Ok(Some((instance.clone(), trial)));
            }
        }
    }
    for (rule, instance) in
        (0..system.rules.len()).flat_map(|rule| instances.iter().map(move |instance| (rule, instance)))
    {
        if session.coverage[rule].fired == 0
            && let Some(trial) = aim(session, &Checker { system, instance, budget }, rule, options)?
            && trial.departure.is_some()
        {
            return Ok(Some((instance.clone(), trial)));
        }
    }
    if session.runs == 0 {
        return Err(Error::usage("the system has no initial configuration at the sizes that were tried").into());
    }
    Ok(None)
}
