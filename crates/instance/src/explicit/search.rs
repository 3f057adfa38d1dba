//! Breadth-first search up to symmetry, which can be paused and resumed.
//!
//! States are expanded in batches. Threads share a large batch and only read the store; what they
//! find is then added in order, so the states have the same numbers with any number of threads.

use std::ops::Range;

use hyperreg_budget::{Budget, Stop};
use hyperreg_race::portfolio::worker;

use super::evaluate::Scratch;
use super::machine::{Machine, Test};
use super::store::Store;
use super::symmetry::Sorter;

/// The states of one batch on one thread, and those for each thread where several share a batch.
const SMALL_BATCH: usize = 32;
const SHARES: Range<usize> = 1024..2048;
/// Threads start once this many states are expanded.
const SOLO_STATES: usize = 20_000;
/// The most work of a thread in one batch. It cannot consult the real budget, which may block for a turn.
const SHARE_WORK: u64 = 5_000_000;

/// What one thread needs, and what it found in a batch.
#[derive(Debug, Default)]
pub(super) struct Worker {
    pub scratch: Scratch,
    pub sorter: Sorter,
    /// Successors that were not in the store. Their parents are numbers in that store.
    found: Store,
    twins: Vec<bool>,
    stuck: Option<usize>,
    /// The first of the successors that fails a check.
    failure: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Search {
    pub store: Store,
    /// The successors of the states before this one are in the store.
    pub expanded: usize,
    /// The first state that fails a check.
    pub violation: Option<usize>,
    /// Where being stuck is no deadlock, if deadlocks are looked for.
    pub finished: Option<Test>,
    pub deadlock: Option<usize>,
    pub own: Worker,
    helpers: Vec<Worker>,
}

impl Search {
    pub fn new(machine: &Machine) -> Search {
        let (own, (violation, finished, deadlock, helpers)) = (Worker::new(machine), Default::default());
        Search { store: Store::new(machine.layout.words), expanded: 0, violation, finished, deadlock, own, helpers }
    }

    /// Whether a check has failed, or every stored state is expanded.
    pub fn is_over(&self) -> bool {
        self.violation.is_some() || self.expanded == self.store.len()
    }

    /// Stores and checks the representative of a successor of `parent`, or of an initial state, and returns its number.
    pub fn add(
        &mut self,
        machine: &Machine,
        state: &[u64],
        parent: Option<usize>,
        budget: &Budget,
    ) -> Result<usize, Stop> {
        let state = machine.symmetry.representative(&machine.layout, state, &mut self.own.sorter);
        // The check comes first, so that no state is stored unchecked when the budget stops.
        let is_checked = self.violation.is_some() || self.store.contains(state);
        let fails = !is_checked && machine.fails(state, &mut self.own.scratch, budget)?;
        let number = self.store.insert(state, parent, budget)?;
        self.violation = self.violation.or(fails.then_some(number));
        Ok(number)
    }

    /// Adds initial states until `most` have been tried. Returns whether it needs no others.
    pub fn start(&mut self, machine: &Machine, most: usize, budget: &Budget) -> Result<bool, Stop> {
        let (mut tried, mut outcome) = (0, Ok(0));
        let is_complete = machine.initial_states(budget, |state| {
            tried += 1;
            if tried <= most {
                outcome = self.add(machine, state, None, budget);
            }
            tried <= most && outcome.is_ok() && self.violation.is_none()
        })?;
        outcome.map(|_| is_complete || self.violation.is_some())
    }

    /// Goes on until the store holds `most` states or the search is over.
    pub fn advance(&mut self, machine: &Machine, most: usize, jobs: usize, budget: &Budget) -> Result<(), Stop> {
        while !self.is_over() && self.store.len() < most {
            let waiting = self.store.len() - self.expanded;
            let threads = if self.expanded < SOLO_STATES { 1 } else { jobs.min(waiting / SHARES.start) };
            if threads > 1 {
                self.share(machine, threads, (waiting / threads).min(SHARES.end), budget)?;
            } else {
                self.expand(machine, self.expanded + waiting.min(SMALL_BATCH), budget)?;
            }
        }
        Ok(())
    }

    /// Expands the states before `end` on this thread.
    fn expand(&mut self, machine: &Machine, end: usize, budget: &Budget) -> Result<(), Stop> {
        let mut own = std::mem::take(&mut self.own);
        let outcome = own.expand(machine, &self.store, self.expanded..end, self.finished, budget);
        let outcome = outcome.and_then(|()| self.merge(&own, end, budget));
        self.own = own;
        outcome
    }

    /// Expands `length` states on each of several threads.
    fn share(&mut self, machine: &Machine, threads: usize, length: usize, budget: &Budget) -> Result<(), Stop> {
        let mut helpers = std::mem::take(&mut self.helpers);
        helpers.resize_with(threads.max(helpers.len()), || Worker::new(machine));
        let (store, first, finished) = (&self.store, self.expanded, self.finished);
        let run = |at: usize, helper: &mut Worker| {
            let spent = std::sync::Arc::new(std::sync::atomic::AtomicU64::new(0));
            let counter = spent.clone();
            let allowance = Budget::unlimited().child(move |work| {
                counter.store(work, std::sync::atomic::Ordering::Relaxed);
                work <= SHARE_WORK
            });
            let states = first + at * length..first + (at + 1) * length;
            let outcome = helper.expand(machine, store, states, finished, &allowance);
            outcome.ok().map(|()| spent.load(std::sync::atomic::Ordering::Relaxed))
        };
        let work: Vec<Option<u64>> = std::thread::scope(|scope| {
            let (own, others) = helpers[..threads].split_at_mut(1);
            let spawn = |(at, helper)| worker().spawn_scoped(scope, move || run(at + 1, helper));
            let spawned: Vec<_> = others.iter_mut().enumerate().map(spawn).collect();
            let own = run(0, &mut own[0]);
            [own].into_iter().chain(spawned.into_iter().map(|thread| thread.ok()?.join().ok()?)).collect()
        });
        for (helper, work) in helpers.iter().zip(work) {
            let end = self.expanded + length;
            match work {
                _ if self.violation.is_some() => break,
                Some(work) => budget.spend(work).and_then(|()| self.merge(helper, end, budget))?,
                None => self.expand(machine, end, budget)?,
            }
        }
        self.helpers = helpers;
        Ok(())
    }

    /// Adds what a worker found from the states before `end`.
    fn merge(&mut self, worker: &Worker, end: usize, budget: &Budget) -> Result<(), Stop> {
        for at in 0..worker.found.len() {
            let number = self.store.insert(worker.found.state(at), worker.found.parent(at), budget)?;
            if worker.failure == Some(at) {
                self.violation = Some(number);
                return Ok(());
            }
        }
        self.deadlock = self.deadlock.or(worker.stuck);
        self.expanded = end;
        Ok(())
    }
}

impl Worker {
    fn new(machine: &Machine) -> Worker {
        Worker { scratch: machine.scratch(), found: Store::new(machine.layout.words), ..Worker::default() }
    }

    fn expand(
        &mut self,
        machine: &Machine,
        store: &Store,
        numbers: Range<usize>,
        finished: Option<Test>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let Worker { scratch, sorter, found, twins, stuck, failure } = self;
        (*stuck, *failure) = (None, None);
        found.clear();
        for number in numbers {
            let (state, before, mut moves, mut outcome) = (store.state(number), found.len(), false, Ok(0));
            // Whether it is known to move in every order, or nobody asks.
            let mut surely_moves = finished.is_none();
            let mut visit = |is_sure: bool, after: &[u64]| {
                if after.iter().zip(state).any(|(new, old)| new != old) {
                    if !surely_moves && (is_sure || !moves) && machine.symmetry.sorted(after, sorter) != state {
                        (moves, surely_moves) = (true, is_sure);
                    }
                    let after = machine.symmetry.representative(&machine.layout, after, sorter);
                    if !store.contains(after) {
                        outcome = outcome.and_then(|_| found.insert(after, Some(number), budget));
                    }
                }
            };
            if machine.is_thinned {
                machine.successors(state, scratch, budget, |_, after| visit(true, after))?;
            } else {
                machine.symmetry.find_twins(state, twins);
                machine.transitions(state, twins, scratch, budget, |_, before, after| {
                    visit(!machine.layout.has_order(before), after);
                })?;
            }
            outcome?;
            if moves && !surely_moves {
                // A move in some other order than the true one is no way out.
                let is_other = |after: &[u64]| machine.symmetry.sorted(after, sorter) != state;
                moves = machine.always_leads(state, scratch, budget, is_other)?;
            }
            if !moves && stuck.is_none() && finished.is_some_and(|finished| !machine.holds(finished, state, scratch)) {
                *stuck = Some(number);
            }
            for at in before..found.len() {
                if machine.fails(found.state(at), scratch, budget)? {
                    *failure = Some(at);
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
