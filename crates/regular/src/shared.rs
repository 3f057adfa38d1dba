//! A value that one task of the portfolio computes and the others wait for.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;

use crate::config::Context;
use crate::tuning;

pub(super) struct Shared<T> {
    value: OnceLock<T>,
    taken: AtomicBool,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Shared { value: OnceLock::new(), taken: AtomicBool::new(false) }
    }
}

impl<T> Shared<T> {
    pub fn known(&self) -> Option<&T> {
        self.value.get()
    }

    /// Waiting spends the budget and never blocks, because the other task may need the turn to go on.
    /// If that task stops, the next one starts again.
    pub fn get(&self, context: &Context, budget: &Budget, compute: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
        loop {
            if let Some(value) = self.value.get() {
                return Ok(value);
            }
            if !self.taken.swap(true, SeqCst) {
                let computed = compute().and_then(|value| Ok(budget.status().map(|()| value)?));
                return computed
                    .map(|value| self.value.get_or_init(|| value))
                    .inspect_err(|_| self.taken.store(false, SeqCst));
            }
            budget.spend(tuning::SHARED_WAIT.0)?;
            if context.config.jobs > 1 {
                std::thread::sleep(tuning::SHARED_WAIT.1);
            }
        }
    }
}
