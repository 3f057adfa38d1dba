//! Collects reachable states of a small instance, for searches that guess invariants from them.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::RuleSystem;

use super::machine::{Machine, Plan};
use super::reduce::{uninitialised, valuations};
use super::search::Search;
use super::walk::Walker;

/// With more ways than this to fill the uninitialised variables, they stay unset until they are read.
const EAGER_VALUATIONS: usize = 16;
/// With more ways than this to make the choices of a rule, as for fresh inputs at every process, a few are drawn.
const LISTED_CHOICES: usize = 32;
/// The most initial states that are enumerated, and how many random ones are added if there are more.
const INITIAL_STATES: usize = 512;
const RANDOM_STATES: usize = 64;
/// The work for those. One takes time quadratic in the number of slots that the initial condition relates.
const RANDOM_STATES_WORK: u64 = 500_000;

/// The work that one more state may take on average, and the steps of a walk between two looks at it.
const WORK_PER_STATE: u64 = 1000;
const STRIDE: usize = 16;
/// Walks that keep meeting new rules get the work for one effort for so many rules of the system.
const RULES_PER_EFFORT: u64 = 8;

/// Each collected state is reachable.
#[derive(Debug)]
pub struct Sampler {
    pub machine: Machine,
    search: Search,
    walker: Walker,
    has_all_initial: bool,
    /// Where stored states have unset slots: each of them with random values in those.
    completed: Option<Vec<u64>>,
}

impl Sampler {
    /// Starts with the initial states.
    pub fn new(system: &RuleSystem, sizes: &[usize], seed: u64, budget: &Budget) -> Result<Sampler, Stop> {
        let lazy = Some(uninitialised(system)).filter(|lazy| valuations(system, lazy, sizes) > EAGER_VALUATIONS);
        let (symmetric, completed) = (system.symmetric_sorts([]), lazy.as_ref().map(|_| vec![]));
        let is_thinned = system.rules.iter().any(|rule| valuations(system, &rule.choices, sizes) > LISTED_CHOICES);
        let plan = Plan { symmetric, lazy: lazy.unwrap_or_default(), is_thinned, ..Plan::default() };
        let machine = Machine::planned(system, sizes, &plan, budget)?;
        let (mut search, mut walker) = (Search::new(&machine), Walker::new(system.rules.len(), seed));
        let has_all_initial = search.start(&machine, INITIAL_STATES, budget)?;
        let share = budget.share(RANDOM_STATES_WORK);
        for _ in 0..if has_all_initial { 0 } else { RANDOM_STATES } {
            let Ok(Some(state)) = machine.initial.random(&mut walker.rng, &share) else { break };
            search.add(&machine, &state, None, budget)?;
        }
        budget.status()?;
        let mut sampler = Sampler { machine, search, walker, has_all_initial, completed };
        sampler.complete();
        Ok(sampler)
    }

    /// Gives values to the unset slots of the new states.
    fn complete(&mut self) {
        let (Some(completed), layout) = (&mut self.completed, &self.machine.layout) else { return };
        for number in completed.len() / layout.words..self.search.store.len() {
            completed.extend_from_slice(self.search.store.state(number));
            layout.complete(&mut completed[number * layout.words..], |field| self.walker.rng.u64(..field.count));
        }
    }

    /// Collects about so many more states, nearest first, and then those on as many steps of random walks. It collects
    /// fewer where states have very many successors.
    pub fn grow(&mut self, effort: usize, budget: &Budget) -> Result<(), Stop> {
        let (own, most) = (budget.share(u64::MAX), self.len().saturating_add(effort));
        let work = effort as u64 * WORK_PER_STATE;
        while !self.search.is_over() && self.search.store.len() < most && own.spent() < work {
            self.search.advance(&self.machine, self.search.store.len() + 1, 1, &own)?;
        }
        for _ in (0..effort).step_by(STRIDE).take_while(|_| own.spent() < 2 * work) {
            self.walker.walk(&self.machine, &mut self.search, STRIDE, &own)?;
        }
        // While walks keep meeting new rules, they have not seen the whole system.
        let longest = work.saturating_mul(self.walker.rules() as u64 / RULES_PER_EFFORT);
        while !self.search.is_over() && self.walker.since_first < STRIDE && own.spent() < longest {
            self.walker.walk(&self.machine, &mut self.search, STRIDE, &own)?;
        }
        self.complete();
        Ok(())
    }

    /// Collects one more initial state. The next walk starts there.
    pub fn add_initial(&mut self, state: &[u64], budget: &Budget) -> Result<(), Stop> {
        let number = self.search.add(&self.machine, state, None, budget)?;
        self.walker.resume_at(number);
        self.complete();
        Ok(())
    }

    #[allow(clippy::len_without_is_empty, reason = "callers only number the states")]
    pub fn len(&self) -> usize {
        self.completed.as_ref().map_or(self.search.store.len(), |states| states.len() / self.machine.layout.words)
    }

    pub fn state(&self, number: usize) -> &[u64] {
        let words = self.machine.layout.words;
        self.completed.as_ref().map_or(self.search.store.state(number), |states| &states[number * words..][..words])
    }

    /// Whether every reachable state is collected, up to symmetry and the values of free slots.
    pub fn is_complete(&self) -> bool {
        self.has_all_initial && !self.machine.is_thinned && self.search.expanded == self.len()
    }
}
