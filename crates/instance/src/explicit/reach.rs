//! Short searches for what some reachable state can do. They give no run.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{RuleSystem, Term};

use super::evaluate::Scratch;
use super::machine::{Machine, Plan};
use super::reduce::{irrelevant, uninitialised};
use super::search::Search;

/// A machine that follows the guards and the terms. Without a run to find, the starts need no symmetry.
fn machine(system: &RuleSystem, observed: &[Term], sizes: &[usize], budget: &Budget) -> Result<Machine, Stop> {
    let mut plan = Plan::up_to_places(system);
    plan.symmetric = system.terms.symmetric_sorts(system.steps().chain(observed.iter().copied()));
    (plan.ignored, plan.lazy) = (irrelevant(system, observed.iter().copied()), uninitialised(system));
    plan.lazy.retain(|_| !plan.sorts_multisets);
    Machine::planned(system, sizes, &plan, budget)
}

/// For each of so many questions, whether `mark` says yes in a reachable state; `None` if the first `most_states` do
/// not tell.
fn survey(
    machine: &Machine,
    questions: usize,
    most_states: usize,
    budget: &Budget,
    mut mark: impl FnMut(&[u64], &mut [bool]) -> Result<(), Stop>,
) -> Result<Vec<Option<bool>>, Stop> {
    let (mut search, mut met, mut seen) = (Search::new(machine), vec![false; questions], 0);
    let has_all_initial = search.start(machine, most_states, budget)?;
    while met.contains(&false) && seen < search.store.len() {
        mark(search.store.state(seen), &mut met)?;
        seen += 1;
        search.advance(machine, (seen + 1).min(most_states), 1, budget)?;
    }
    let is_complete = has_all_initial && search.is_over();
    Ok(met.into_iter().map(|is_met| (is_met || is_complete).then_some(is_met)).collect())
}

/// For each closed term, whether a reachable state satisfies it; `None` if the first `most_states` do not tell.
pub fn reachable(
    system: &RuleSystem,
    targets: &[Term],
    sizes: &[usize],
    most_states: usize,
    budget: &Budget,
) -> Result<Vec<Option<bool>>, Stop> {
    let (mut machine, mut scratch) = (machine(system, targets, sizes, budget)?, Scratch::default());
    let tests = targets.iter().map(|&target| machine.test(&system.terms, target, &[], budget));
    let tests = tests.collect::<Result<Vec<_>, Stop>>()?;
    survey(&machine, tests.len(), most_states, budget, |state, met| {
        for (&test, is_met) in tests.iter().zip(met).filter(|(_, is_met)| !**is_met) {
            *is_met = machine.can_hold(test, state, &mut scratch, budget)?;
        }
        Ok(())
    })
}

/// The rules of a system, compiled for one instance. That can cost more than a short search, so a search that has
/// found no fault hands them on.
#[derive(Debug)]
pub struct Compiled(Box<Machine>);

impl Compiled {
    pub fn new(system: &RuleSystem, sizes: &[usize], budget: &Budget) -> Result<Compiled, Stop> {
        machine(system, &[], sizes, budget).map(Compiled::of)
    }

    pub(super) fn of(machine: Machine) -> Compiled {
        Compiled(Box::new(machine.into_plain()))
    }

    pub fn sizes(&self) -> &[usize] {
        &self.0.layout.instance.sizes
    }

    /// Like [`reachable`], for whether some rule of each group fires. `groups` has the number of each rule's, counted
    /// from 0.
    pub fn fire(&self, groups: &[usize], most_states: usize, budget: &Budget) -> Result<Vec<Option<bool>>, Stop> {
        let Compiled(machine) = self;
        let (mut scratch, count) = (machine.scratch(), groups.iter().max().map_or(0, |last| last + 1));
        survey(machine, count, most_states, budget, |state, met| {
            machine.successors(state, &mut scratch, budget, |firing, _| met[groups[machine.step(firing).rule]] = true)
        })
    }
}
