//! The portfolio: which searches run side by side, and when each starts.

use std::sync::atomic::Ordering::Relaxed;

use hyperreg_automata::Bdds;
use hyperreg_automata::system::Problem;
use hyperreg_budget::{Budget, Stop};
use hyperreg_check::regular::check::{Advice, check};
use hyperreg_check::regular::rules::Plan;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_race::portfolio::Task;

use super::oracle::{Found, Oracle, Search};
use super::plans::Plans;
use super::restriction::Frame;
use super::searches::{abstraction, fixpoint, learn, views};
use super::shared::Shared;
use super::{counting, sat};
use crate::config::{Context, Engine};
use crate::{Proof, tuning};

/// Each search with its engine, the work that the others do before it, and its cost.
const SEARCHES: [(Engine, Search, u64, u64); 6] = [
    (Engine::Learn, learn::forward, 0, 1),
    (Engine::Fixpoint, fixpoint::search, 20_000, 2),
    (Engine::Learn, learn::backward, 60_000, 2),
    (Engine::Sat, sat::search, 100_000, 1),
    (Engine::Views, views::search, 150_000, 2),
    (Engine::Fixpoint, abstraction::search, 400_000, 1),
];

/// The searches that the options ask for, the first of them without delay.
pub(super) fn searches(context: &Context) -> Vec<(Search, u64, u64)> {
    let chosen = || SEARCHES.into_iter().filter(|search| context.config.engines.contains(&search.0));
    let first = chosen().next().map_or(0, |search| search.2);
    chosen().map(|(_, search, delay, cost)| (search, delay - first, cost)).collect()
}

/// Runs a search until it ends or any task finds its game lost.
pub(super) fn run(search: Search, oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let lost = oracle.lost.clone();
    let own = budget.child(move |_| !lost.load(Relaxed));
    let outcome = search(oracle, context, &own);
    match own.status().map_err(Failure::from).and(outcome) {
        Err(Failure::Stopped(Stop::Yielded)) => Ok(budget.check().map(|()| None)?),
        outcome => outcome,
    }
}

/// Hands what a search found to the checker.
pub(super) fn conclude(
    problem: &Problem,
    plan: &Plan,
    oracle: &Oracle,
    frame: &Frame,
    found: Found,
    context: &Context,
    budget: &Budget,
) -> Outcome<Box<Proof>> {
    oracle.open(budget, |g| {
        let relation = frame.relation(g, &found.relation.load(g, |var| var))?.store(g);
        let advice = Advice { plan: plan.clone(), invariant: found.invariant, relation };
        let checked = context.timed("checker", || check(g, &context.config.inclusion, problem, advice))?;
        let accepted = checked.map_err(|rejection| {
            Error::internal(format!("the checker refused advice that a search found: {}", rejection.message))
        })?;
        let mut proof = Proof::new(g, accepted, problem)?;
        (proof.shown.formula, proof.shown.ranking) = (found.formula, frame.describe(found.ranking));
        Ok(proof)
    })
}

/// Runs a search on the plan of this rank, and on the next whenever that turns out to be lost.
pub(super) fn prove(
    search: Search,
    plans: &Plans,
    rank: usize,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Box<Proof>>> {
    while let Some(candidate) = plans.viable(rank, context, budget)? {
        match run(search, &candidate.oracle, context, budget)? {
            Some(found) => {
                return conclude(
                    plans.problem,
                    &candidate.plan,
                    &candidate.oracle,
                    &candidate.frame,
                    found,
                    context,
                    budget,
                )
                .map(Some);
            }
            None if candidate.oracle.is_lost() => {}
            None => break,
        }
    }
    Ok(None)
}

pub(super) fn tasks<'a, 'p>(
    plans: &'a Plans<'p>,
    counted: &'a Shared<Option<Plans<'p>>>,
    context: &'a Context,
) -> Vec<Task<'a, Box<Proof>>> {
    let mut tasks = Vec::new();
    for (search, delay, cost) in searches(context) {
        for (rank, later) in [0].into_iter().chain(tuning::LATER_PLANS).enumerate().take(plans.count()) {
            tasks.push(Task::new(later + delay, cost * (1 + 3 * rank as u64), move |budget| {
                prove(search, plans, rank, context, &budget)
            }));
        }
        tasks.push(Task::new(tuning::COUNTING_DELAY + delay, 2 * cost, move |budget| {
            let counted = counted.get(context, &budget, || {
                let balances =
                    context.timed("counting", || Bdds::scope(&budget, |g| counting::balances(g, plans.problem)))?;
                Ok(if balances.is_empty() { None } else { Plans::new(plans.problem, balances).ok() })
            })?;
            counted.as_ref().map_or(Ok(None), |plans| prove(search, plans, 0, context, &budget))
        }));
    }
    tasks
}
