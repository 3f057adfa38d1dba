//! Seeded random walks, which reach states that lie too deep for breadth-first search.
//!
//! A walk prefers successors that are not stored yet, and rules that have seldom fired.

use fastrand::Rng;
use hyperreg_budget::{Budget, Stop};

use super::machine::Machine;
use super::search::Search;

/// A walk ends after so many steps in a row that find nothing new, or so many in all.
const PATIENCE: usize = 12;
const LENGTH: usize = 300;
/// With many rules it may be longer, so that it can reach one that needs all the others first.
const STEPS_PER_RULE: usize = 3;
/// Where more steps than this change nothing, they would crowd out the others, and are not taken.
const IDLE_STEPS: usize = 32;

#[derive(Debug)]
pub(super) struct Walker {
    pub rng: Rng,
    /// By rule: how often a walk has taken it.
    fired: Vec<u64>,
    /// By rule: the state to which it last led. Walks start again from these, so rare rules get their share.
    frontier: Vec<Option<usize>>,
    /// The stored state at which the current walk stands, its steps so far, and how many of the last found nothing.
    current: Option<(usize, usize, usize)>,
    /// The steps since a rule last fired for the first time.
    pub since_first: usize,
}

impl Walker {
    pub fn new(rules: usize, seed: u64) -> Walker {
        Walker {
            rng: Rng::with_seed(seed),
            fired: vec![0; rules],
            frontier: vec![None; rules],
            current: None,
            since_first: 0,
        }
    }

    pub fn rules(&self) -> usize {
        self.fired.len()
    }

    /// Makes the next walk start at a stored state.
    pub fn resume_at(&mut self, number: usize) {
        self.current = Some((number, 0, 0));
    }

    fn restart(&mut self, search: &Search) -> usize {
        let after_rule = self.rng.choice(&self.frontier).copied().flatten();
        let mut number = after_rule.filter(|_| self.rng.bool()).unwrap_or_else(|| self.rng.usize(..search.store.len()));
        if self.rng.u8(..4) == 0 {
            while let Some(parent) = search.store.parent(number) {
                number = parent;
            }
        }
        number
    }

    /// Takes so many steps and stores the states on the way, unless a check fails first.
    pub fn walk(&mut self, machine: &Machine, search: &mut Search, steps: usize, budget: &Budget) -> Result<(), Stop> {
        let (mut chosen, mut timed) = (Vec::new(), Vec::new());
        let (words, mut successors) = (machine.layout.words, Vec::new());
        for _ in 0..steps {
            if search.is_over() {
                break;
            }
            let (number, length, idle) = self.current.take().unwrap_or_else(|| (self.restart(search), 0, 0));
            self.since_first += 1;
            timed.clear();
            successors.clear();
            let mut idle_steps = 0;
            // The successors race with random times, each at the rate of its rule.
            machine.successors(search.store.state(number), &mut search.own.scratch, budget, |firing, after| {
                if after.iter().zip(search.store.state(number)).all(|(new, old)| new == old) {
                    idle_steps += 1;
                    if idle_steps > IDLE_STEPS {
                        return;
                    }
                }
                let rule = machine.step(firing).rule;
                timed.push((-self.rng.f32().ln() * (1 + self.fired[rule]) as f32, rule, successors.len()));
                successors.extend_from_slice(after);
            })?;
            if idle_steps > IDLE_STEPS {
                timed.retain(|&(.., at)| successors[at..][..words] != *search.store.state(number));
            }
            timed.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
            let is_new = |&&(.., at): &&(f32, usize, usize)| {
                let after = &successors[at..][..words];
                !search.store.contains(machine.symmetry.representative(&machine.layout, after, &mut search.own.sorter))
            };
            let new = timed.iter().take(4).find(is_new);
            let Some(&(_, rule, at)) = new.or(timed.first()) else { continue };
            successors[at..][..words].clone_into(&mut chosen);
            let next = search.add(machine, &chosen, Some(number), budget)?;
            if self.fired[rule] == 0 {
                self.since_first = 0;
            }
            self.fired[rule] += 1;
            self.frontier[rule] = Some(next);
            let idle = if new.is_some() { 0 } else { idle + 1 };
            self.current = (idle < PATIENCE && length < LENGTH.max(STEPS_PER_RULE * self.rules())).then_some((
                next,
                length + 1,
                idle,
            ));
        }
        Ok(())
    }
}
