//! Shares the wall clock of a check among its steps, so that their times add up.
//!
//! Each moment goes in equal parts to the threads that are in a step and are not waiting, and there to the innermost step.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::context::Measure;
use crate::portfolio::lock;

/// The measures of one check.
#[derive(Default)]
pub(crate) struct Ledger {
    pub measures: Vec<Measure>,
    /// For each thread that is at work, the place of its step.
    running: Vec<usize>,
    /// When that last changed.
    since: Option<Instant>,
}

impl Ledger {
    pub fn place(&mut self, step: &'static str) -> usize {
        self.measures.iter().position(|measure| measure.step == step).unwrap_or_else(|| {
            self.measures.push(Measure { step, ..Measure::default() });
            self.measures.len() - 1
        })
    }

    fn advance(&mut self) {
        let now = Instant::now();
        let passed = now - self.since.replace(now).unwrap_or(now);
        for &step in &self.running {
            self.measures[step].time += passed / self.running.len() as u32;
        }
    }
}

/// A step of a check, to which time can be charged.
#[derive(Clone)]
pub(crate) struct Account {
    pub ledger: Arc<Mutex<Ledger>>,
    pub step: usize,
}

thread_local! {
    static CHARGED: Cell<Option<Account>> = const { Cell::new(None) };
}

/// Makes this the account of the thread, and returns the earlier one.
fn switch(account: Option<Account>) -> Option<Account> {
    if let Some(Account { ledger, step }) = &account {
        let mut ledger = lock(ledger);
        ledger.advance();
        ledger.running.push(*step);
    }
    let earlier = CHARGED.replace(account);
    if let Some(Account { ledger, step }) = &earlier {
        let mut ledger = lock(ledger);
        ledger.advance();
        if let Some(at) = ledger.running.iter().position(|running| running == step) {
            ledger.running.swap_remove(at);
        }
    }
    earlier
}

/// The account that this thread's time goes to.
pub(crate) fn current() -> Option<Account> {
    let account = CHARGED.take();
    CHARGED.set(account.clone());
    account
}

/// Charges the time of `work` to the account, or with none, as for a wait, to no step.
pub(crate) fn charge<T>(account: Option<Account>, work: impl FnOnce() -> T) -> T {
    let earlier = switch(account);
    let result = work();
    switch(earlier);
    result
}
