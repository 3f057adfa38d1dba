//! Collects reachable states of a small instance, for searches that guess invariants from them.

use super::machine::{Machine, Plan};
use super::reduce::{uninitialised, valuations};
use super::run::{Path, Run};
use super::search::Search;
use super::walk::Walker;
use crate::budget::{Budget, Stop};
use crate::model::rules::{RuleSystem, Term};

/// With more ways than this to fill the uninitialised variables, they stay unset until they are read.
const EAGER_VALUATIONS: usize = 16;
/// The most initial states that are enumerated, and how many random ones are added if there are more.
const INITIAL_STATES: usize = 512;
const RANDOM_STATES: usize = 64;

/// Each collected state is reachable. Collecting ends with the first that fails a check.
#[derive(Debug)]
pub(crate) struct Sampler {
    pub machine: Machine,
    search: Search,
    walker: Walker,
    symmetric: Vec<bool>,
    has_all_initial: bool,
    /// Where stored states have unset slots: each of them with random values in those.
    completed: Option<Vec<u64>>,
}

impl Sampler {
    /// Starts with the initial states.
    pub fn new(
        system: &RuleSystem,
        checks: &[Term],
        sizes: &[usize],
        seed: u64,
        budget: &Budget,
    ) -> Result<Sampler, Stop> {
        let lazy = Some(uninitialised(system)).filter(|lazy| valuations(system, lazy, sizes) > EAGER_VALUATIONS);
        let (symmetric, completed) = (system.symmetric_sorts(checks.iter().copied()), lazy.as_ref().map(|_| vec![]));
        let plan = Plan { checks, symmetric, lazy: lazy.unwrap_or_default(), ignored: Vec::new() };
        let machine = Machine::planned(system, sizes, &plan, budget)?;
        let (mut search, mut walker) = (Search::new(&machine), Walker::new(system.rules.len(), seed));
        let has_all_initial = search.start(&machine, INITIAL_STATES, budget)?;
        for _ in 0..if has_all_initial { 0 } else { RANDOM_STATES } {
            if let Some(state) = machine.initial.random(&mut walker.rng, budget)? {
                search.add(&machine, &state, None, budget)?;
            }
        }
        let mut sampler = Sampler { machine, search, walker, symmetric: plan.symmetric, has_all_initial, completed };
        sampler.complete(budget)?;
        Ok(sampler)
    }

    /// Gives values to the unset slots of the new states.
    fn complete(&mut self, budget: &Budget) -> Result<(), Stop> {
        let (Some(completed), layout) = (&mut self.completed, &self.machine.layout) else { return Ok(()) };
        for number in completed.len() / layout.words..self.search.store.len() {
            let mut state = self.search.store.state(number);
            if self.search.violation.is_some_and(|(_, failing)| failing == number) {
                self.machine.failure(state, &mut self.search.own.scratch, budget)?;
                state = &self.search.own.scratch.memory.state[..layout.words];
            }
            completed.extend_from_slice(state);
            layout.complete(&mut completed[number * layout.words..], |field| self.walker.rng.u64(..field.count));
        }
        Ok(())
    }

    /// Collects about so many more states, nearest first.
    pub fn breadth_first(&mut self, more_states: usize, budget: &Budget) -> Result<(), Stop> {
        self.search.advance(&self.machine, self.len().saturating_add(more_states), 1, budget)?;
        self.complete(budget)
    }

    /// Collects the states on so many steps of random walks.
    pub fn walk(&mut self, steps: usize, budget: &Budget) -> Result<(), Stop> {
        self.walker.walk(&self.machine, &mut self.search, steps, budget)?;
        self.complete(budget)
    }

    /// Collects the states of a run of this instance. The next walk starts at its end.
    pub fn add_run(&mut self, run: &Run, budget: &Budget) -> Result<(), Stop> {
        let (layout, symmetry) = (&self.machine.layout, &self.machine.symmetry);
        let (mut parent, mut renaming, mut renamed) = (None, symmetry.identity(), Vec::new());
        for state in &run.states {
            // Under the names of the stored parent, the state is one of its successors.
            symmetry.rename(layout, &renaming, &layout.encode(state), &mut renamed);
            parent = Some(self.search.add(&self.machine, &renamed, parent, budget)?);
            renaming.iter_mut().for_each(|element| *element = self.search.own.sorter.renaming[*element as usize]);
        }
        parent.into_iter().for_each(|last| self.walker.resume_at(last));
        self.complete(budget)
    }

    pub fn len(&self) -> usize {
        self.completed.as_ref().map_or(self.search.store.len(), |states| states.len() / self.machine.layout.words)
    }

    pub fn state(&self, number: usize) -> &[u64] {
        let words = self.machine.layout.words;
        self.completed.as_ref().map_or(self.search.store.state(number), |states| &states[number * words..][..words])
    }

    /// Whether the state is reachable with any value in this slot, and so for all such slots at once.
    pub fn is_free(&self, number: usize, slot: usize) -> bool {
        let field = &self.machine.layout.fields[slot];
        field.get(self.search.store.state(number)) == field.count
    }

    /// Whether every reachable state is collected, up to symmetry and the values of free slots.
    pub fn is_complete(&self) -> bool {
        self.has_all_initial && self.search.violation.is_none() && self.search.expanded == self.len()
    }

    /// By sort: whether each state stands for all its renamings.
    pub fn symmetric(&self) -> &[bool] {
        &self.symmetric
    }

    /// A check, and the state that fails it.
    pub fn violation(&self) -> Option<(usize, usize)> {
        self.search.violation.filter(|&(_, number)| number < self.len())
    }

    /// A run that ends in exactly this state.
    pub fn run_to(&self, number: usize, budget: &Budget) -> Result<Run, Stop> {
        Ok(Path::new(&self.machine, &self.search.store, number, self.state(number), budget)?.run)
    }
}
