//! Charges a budget in batches, since each charge reads the clock.

use hyperreg_budget::{Budget, Stop};

const BATCH: u64 = 2048;

/// Adds work to what is `owed`, and pays once that makes a batch. A unit is about 20 ns.
#[inline]
pub(super) fn charge(owed: &mut u64, work: u64, budget: &Budget) -> Result<(), Stop> {
    *owed += work;
    if *owed < BATCH { Ok(()) } else { budget.spend(std::mem::take(owed)) }
}

pub(super) struct Meter<'a> {
    budget: &'a Budget,
    owed: u64,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget) -> Meter<'a> {
        Meter { budget, owed: 0 }
    }

    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<(), Stop> {
        charge(&mut self.owed, work, self.budget)
    }
}
