//! Checks conditions on every reachable state of one instance.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{RuleSystem, Term};

use super::machine::{Machine, Plan};
use super::orders::AnyOrder;
use super::reach::Compiled;
use super::reduce::{irrelevant, uninitialised};
use super::run::{Path, Run};
use super::schedule::Schedule;
use super::search::Search;
use super::walk::Walker;
use crate::config::Context;

const STEP: &str = "explicit search";
/// The states of the first round of breadth-first search. Progress is shown, and walks are taken, between rounds.
const FIRST_ROUND: usize = 20_000;
const LONGEST_ROUND: usize = 500_000;
/// Walks take one step for so many states of the breadth-first search.
const STATES_PER_STEP: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether states that differ only in the names of symmetric elements count as one. Those that differ only
    /// in the order of a multiset always do.
    pub symmetry: bool,
    /// Whether to look for a state that is not finished, and from which no step leads to another.
    pub deadlocks: bool,
    /// Whether to ignore variables that cannot matter, to leave uninitialised ones unset until they
    /// are read, and to look ahead by random walks. The count of states then means little, and a
    /// violation need not be a shortest one.
    pub shortcuts: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { symmetry: true, deadlocks: false, shortcuts: false }
    }
}

#[derive(Debug)]
pub struct Exploration {
    /// How many were stored; 0 if there is no initial state.
    pub states: u64,
    /// A run to a state that fails a check.
    pub violation: Option<Run>,
    /// A run to such a state. With shortcuts, its steps may still change ignored variables, and the search ends soon after it.
    pub deadlock: Option<Run>,
    rules: Compiled,
}

#[derive(Debug)]
pub enum Decision {
    Holds(Compiled),
    /// The search ended at a state in which no step changes a variable that matters to a guard or a check.
    MayDeadlock,
    Violated(Run),
}

/// Decides whether every reachable state passes the checks, by the fastest means.
pub fn decide(
    system: &RuleSystem,
    checks: &[Term],
    sizes: &[usize],
    deadlocks: bool,
    context: &Context,
    budget: &Budget,
) -> Result<Decision, Stop> {
    let settings = Settings { symmetry: true, deadlocks, shortcuts: true };
    let Exploration { violation, deadlock, rules, .. } = explore(system, checks, sizes, &settings, context, budget)?;
    Ok(violation.map_or(deadlock.map_or(Decision::Holds(rules), |_| Decision::MayDeadlock), Decision::Violated))
}

/// Whether every state that is reachable in any order passes the checks, and, if `deadlocks` count, can be left in
/// every order. Then it gives what [`Decision::Holds`] would. If not, nothing is known.
pub fn holds_in_any_order(
    any: &AnyOrder,
    deadlocks: bool,
    context: &Context,
    budget: &Budget,
) -> Result<Option<Compiled>, Stop> {
    let AnyOrder { system, checks, orders, symmetric, sizes } = any;
    let plan = Plan {
        checks,
        symmetric: symmetric.clone(),
        ignored: irrelevant(system, checks.iter().copied().chain([system.finished])),
        orders: orders.clone(),
        ..Plan::up_to_places(system)
    };
    context.timed(STEP, || {
        let (machine, mut search) = prepare(system, sizes, &plan, deadlocks, budget)?;
        search.start(&machine, usize::MAX, budget)?;
        while !search.is_over() && search.deadlock.is_none() {
            search.advance(&machine, search.store.len() + FIRST_ROUND, context.config.jobs, budget)?;
        }
        let holds = search.violation.is_none() && search.deadlock.is_none();
        // The states of a search that fails need not be reachable, so they are not told.
        if holds {
            context.size(STEP, "states", search.store.len());
        }
        Ok(holds.then(|| Compiled::of(machine)))
    })
}

/// A machine, and a search of it that has not started.
fn prepare(
    system: &RuleSystem,
    sizes: &[usize],
    plan: &Plan,
    deadlocks: bool,
    budget: &Budget,
) -> Result<(Machine, Search), Stop> {
    let mut machine = Machine::planned(system, sizes, plan, budget)?;
    let finished = deadlocks.then(|| machine.test(&system.terms, system.finished, &[], budget)).transpose()?;
    let mut search = Search::new(&machine);
    search.finished = finished;
    Ok((machine, search))
}

/// Visits the reachable states, nearest first, until one fails a check.
pub fn explore(
    system: &RuleSystem,
    checks: &[Term],
    sizes: &[usize],
    settings: &Settings,
    context: &Context,
    budget: &Budget,
) -> Result<Exploration, Stop> {
    let observed = || checks.iter().copied().chain(settings.deadlocks.then_some(system.finished));
    let mut plan = Plan { checks, ..Plan::up_to_places(system) };
    if settings.symmetry {
        // A run through sorted states is found again from a true start, so the starts need not be symmetric then.
        let initial = (!plan.sorts_multisets).then_some(system.initial);
        plan.symmetric = system.terms.symmetric_sorts(system.steps().chain(initial).chain(observed()));
    }
    if settings.shortcuts {
        (plan.ignored, plan.lazy) = (irrelevant(system, observed()), uninitialised(system));
        // Whether a state is stuck can depend on any slot that a guard reads.
        plan.lazy.retain(|variable| !settings.deadlocks || plan.ignored.contains(variable));
        plan.lazy.retain(|_| !plan.sorts_multisets);
    }
    context.timed(STEP, || {
        let (machine, mut search) = prepare(system, sizes, &plan, settings.deadlocks, budget)?;
        let walker = settings.shortcuts.then(|| Walker::new(system.rules.len(), 0));
        let outcome = run_rounds(&machine, &mut search, walker, context, budget);
        context.size(STEP, "states", search.store.len());
        let walked = outcome?;
        let finder = walked.as_ref().unwrap_or(&search);
        // A run needs the firings of each place.
        let machine = match plan.shares_firings && (finder.violation.is_some() || search.deadlock.is_some()) {
            true => Machine::planned(system, sizes, &Plan { shares_firings: false, ..plan.clone() }, budget)?,
            false => machine,
        };
        let whole = |path: Path| match plan.ignored.is_empty() {
            true => Ok(path.run),
            false => path.replay(system, &machine, budget).map(Schedule::into_run),
        };
        let (mut violation, mut deadlock) = (None, None);
        if let Some(number) = finder.violation {
            let path = Path::to_failure(&machine, &finder.store, number, budget)?;
            violation = Some(if walked.is_some() {
                let shortened = path.replay(system, &machine, budget)?.into_violation(checks, budget)?;
                shortened.expect("no guard and no check reads an ignored variable")
            } else {
                whole(path)?
            });
        }
        if let Some(number) = search.deadlock {
            let path = Path::new(&machine, &search.store, number, search.store.state(number), budget)?;
            deadlock = Some(whole(path)?);
        }
        Ok(Exploration { states: search.store.len() as u64, violation, deadlock, rules: Compiled::of(machine) })
    })
}

/// Runs the search to its end, unless walks find a violation first. Then it returns their states.
fn run_rounds(
    machine: &Machine,
    search: &mut Search,
    mut walker: Option<Walker>,
    context: &Context,
    budget: &Budget,
) -> Result<Option<Search>, Stop> {
    search.start(machine, usize::MAX, budget)?;
    let (initial, mut walked) = (search.store.len(), Search::new(machine));
    loop {
        let round = (search.store.len() / 2).clamp(FIRST_ROUND, LONGEST_ROUND);
        search.advance(machine, search.store.len() + round, context.config.jobs, budget)?;
        if search.is_over() || walker.is_some() && search.deadlock.is_some() {
            return Ok(None);
        }
        context.progress(|| {
            let (size, states) = (machine.layout.instance.sizes[0], search.store.len());
            format!("size {size}: {states} states, {} of them waiting", states - search.expanded)
        });
        if let Some(walker) = &mut walker {
            for _ in 0..initial.min(16) {
                walked.add(machine, search.store.state(walker.rng.usize(..initial)), None, budget)?;
            }
            walker.walk(machine, &mut walked, round / STATES_PER_STEP, budget)?;
            if walked.violation.is_some() {
                return Ok(Some(walked));
            }
        }
    }
}
