//! Refutation for a system with several sorts, on the cheapest instance first.
//!
//! An instance that uses up its work comes back later with more.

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

/// How many times less work an instance gets than the least. Most violations need few of everything.
pub(super) fn weight(sizes: &[usize], least: &[usize]) -> u64 {
    let beyond = |sort: usize, usual: usize| (sizes[sort].saturating_sub(least[sort].max(usual)) + 1) as u64;
    let values = (1..sizes.len()).map(|sort| beyond(sort, tuning::FEW_VALUES).pow(3));
    values.fold(beyond(0, tuning::PROCESSES_OF_A_TWIN).pow(2), u64::saturating_mul)
}

impl Instances<'_> {
    /// The sizes with one more element of one sort.
    fn larger(&self, sizes: &[usize]) -> Vec<Vec<usize>> {
        let (sorts, most) = (&self.asked.system().terms.sorts, self.context.options.max_size.unwrap_or(limits::SIZE));
        let may_grow = |&sort: &usize| self.matters_to_whole[sort] && sorts[sort].fixed.is_none() && sizes[sort] < most;
        let grown = |sort: usize| (0..sizes.len()).map(|at| sizes[at] + usize::from(at == sort)).collect();
        (0..sizes.len()).filter(may_grow).map(grown).collect()
    }

    fn least_sizes(&self) -> Vec<usize> {
        self.asked.system().terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(sort.least)).collect()
    }

    /// Whether the size of another sort than the processes can matter.
    pub fn has_other_sorts(&self) -> bool {
        self.matters_to_whole[1..].contains(&true)
    }

    /// A violation of a formula. An instance leads on to larger ones once it is decided, so that many values of one
    /// sort cannot hide a violation that needs only more processes.
    pub fn decide_by_cost(&self, budget: &Budget) -> Outcome<Option<Finding>> {
        let (least, most) = (self.least_sizes(), self.context.options.max_size.unwrap_or(limits::SIZE));
        if least[0] > most {
            return Ok(None);
        }
        let trial = |work: u64, sizes: Vec<usize>| Reverse((work.saturating_mul(weight(&sizes, &least)), work, sizes));
        let mut waiting = BinaryHeap::from([trial(tuning::FIRST_INSTANCE_WORK, least.clone())]);
        let mut seen = FxHashSet::from_iter([least.clone()]);
        while let Some(Reverse((_, work, sizes))) = waiting.pop() {
            let before = budget.spent();
            match attempt(budget, work, |budget| self.at(&sizes, 1, &budget))? {
                None => waiting.push(trial(work.saturating_mul(tuning::MORE_TWIN_WORK), sizes)),
                Some(finding) if !finding.holds => return Ok(Some(finding)),
                Some(_) => {
                    // An instance that another task has decided costs nothing here, but its successors still wait longer.
                    let work = (budget.spent() - before).saturating_mul(2).max(work.saturating_add(work / 2));
                    let larger = self.larger(&sizes).into_iter().filter(|larger| seen.insert(larger.clone()));
                    waiting.extend(larger.map(|larger| trial(work, larger)));
                }
            }
        }
        Ok(None)
    }

    /// A violation of checks on states. The size of each sort is free, and sizes without a start are skipped.
    pub fn search_by_cost(&self, budget: &Budget) -> Outcome<Option<Finding>> {
        let Some(checks) = &self.checks() else { return Ok(None) };
        let (system, (first_sweeps, most_sweeps)) = (self.asked.system(), tuning::SWEEPS_BY_COST);
        let least = self.least_sizes();
        let mut waiting = BinaryHeap::from([Trial::new(system, least.clone(), first_sweeps)]);
        let (mut seen, mut searched) = (FxHashSet::from_iter([least]), FxHashSet::default());
        while let Some(Reverse(Trial { cost, sizes, sweeps })) = waiting.pop() {
            budget.spend(tuning::WORK_BY_COST)?;
            let (own, work) = (self.sizes_of_slice(&sizes), cost.saturating_mul(tuning::WORK_BY_COST));
            if sweeps == first_sweeps {
                let larger = self.larger(&sizes).into_iter().filter(|larger| seen.insert(larger.clone()));
                waiting.extend(larger.map(|larger| Trial::new(system, larger, first_sweeps)));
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
