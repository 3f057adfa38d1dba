//! Work on functions that is worth only so much.

use hyperreg_budget::Stop;

use super::Bdds;

impl Bdds {
    /// The work done in this table so far, in the units of the budget.
    pub fn work(&self) -> u64 {
        self.store.borrow().reported
    }

    /// Runs `attempt` for about this much work; `None` if that was not enough. The table stays
    /// usable, but then nothing that the attempt computed may be kept.
    pub fn within<T>(&self, work: u64, attempt: impl FnOnce() -> Result<T, Stop>) -> Result<Option<T>, Stop> {
        let outer = self.store.borrow().limit;
        self.store.borrow_mut().limit = outer.min(self.work().saturating_add(work));
        let result = attempt();
        let cut = self.store.borrow_mut().restore_limit(outer);
        self.check()?;
        if cut { Ok(None) } else { result.map(Some) }
    }
}
