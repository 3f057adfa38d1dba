//! Refutation for a system with many sorts and many starts: bounded search, on the cheapest instance first.
//!
//! No instance is ever exhausted. One that shows no violation comes back later, with more sweeps and more work.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hyperreg_budget::Budget;
use hyperreg_instance::bounded;
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;
use hyperreg_model::rules::RuleSystem;
use hyperreg_race::portfolio::attempt;
use rustc_hash::FxHashSet;

use super::instances::{Finding, Instances, path};
use crate::runs::sizes::breadth;
use crate::runs::solve;
use crate::tuning;

/// An instance that waits for its turn. The fields are in the order in which they decide it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Trial {
    cost: u64,
    sizes: Vec<usize>,
    sweeps: u64,
}

impl Trial {
    /// It costs its breadth for each sweep, and longer runs are harder still to rule out.
    fn new(system: &RuleSystem, sizes: Vec<usize>, sweeps: u64) -> Reverse<Trial> {
        Reverse(Trial { cost: breadth(system, &sizes).saturating_mul(sweeps.saturating_pow(2)), sizes, sweeps })
    }
}

impl Instances<'_> {
    /// A violation of checks on states. The size of each sort is free, and sizes without a start are skipped.
    pub fn search_by_cost(&self, budget: &Budget) -> Outcome<Option<Finding>> {
        let Some(checks) = &self.checks() else { return Ok(None) };
        let (system, (first_sweeps, most_sweeps)) = (self.asked.system(), tuning::SWEEPS_BY_COST);
        let (sorts, most) = (&system.terms.sorts, self.context.options.max_size.unwrap_or(limits::SIZE));
        let least: Vec<usize> = sorts.iter().map(|sort| sort.fixed.unwrap_or(sort.least)).collect();
        let mut waiting = BinaryHeap::from([Trial::new(system, least.clone(), first_sweeps)]);
        let (mut seen, mut searched) = (FxHashSet::from_iter([least]), FxHashSet::default());
        while let Some(Reverse(Trial { cost, sizes, sweeps })) = waiting.pop() {
            budget.spend(tuning::WORK_BY_COST)?;
            let (own, work) = (self.sizes_of_slice(&sizes), cost.saturating_mul(tuning::WORK_BY_COST));
            if sweeps == first_sweeps {
                for sort in (0..sorts.len()).filter(|&sort| self.matters_to_whole[sort] && sorts[sort].fixed.is_none())
                {
                    let mut larger = sizes.clone();
                    larger[sort] += 1;
                    if larger[sort] <= most && seen.insert(larger.clone()) {
                        waiting.push(Trial::new(system, larger, first_sweeps));
                    }
                }
                let has_start = |budget| solve::is_possible(system, system.initial, [sizes.clone()], &budget);
                if searched.contains(&own) || attempt(budget, work, has_start)? != Some(true) {
                    continue;
                }
                searched.insert(own.clone());
            }
            let left = Cell::new(sweeps);
            let is_wanted = || left.replace(left.get().saturating_sub(1)) > 0;
            let refute =
                |budget| bounded::refute(self.slice(), checks, &own, is_wanted, &self.context.for_instance(), &budget);
            if let Some(found) = attempt(budget, work, refute)?.flatten() {
                return Ok(Some(Finding { sizes, holds: false, witness: Some(path(found)) }));
            }
            waiting.extend((sweeps < most_sweeps).then(|| Trial::new(system, sizes, 2 * sweeps)));
        }
        Ok(None)
    }
}
