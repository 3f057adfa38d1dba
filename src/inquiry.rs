//! What every step of the check of one property is given.

use hyperreg_budget::Budget;
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_race::portfolio::attempt;

use crate::context::Context;
use crate::load::input::Input;
use crate::load::question::Question;

/// The most work for each search that only adds to an answer.
const EXTRA_WORK: u64 = 1_500_000;

/// One property on its way to an answer.
pub(crate) struct Inquiry<'a> {
    pub question: &'a Question,
    pub input: &'a Input,
    pub context: &'a Context<'a>,
    pub budget: &'a Budget,
}

impl<'a> Inquiry<'a> {
    /// Work that the verdict does not need, so that running out of budget costs only its result.
    pub(crate) fn extra<T>(&self, step: &'static str, work: impl FnOnce(&Budget) -> Outcome<T>) -> Outcome<Option<T>> {
        self.context.timed(step, || self.within(EXTRA_WORK, work))
    }

    /// `None` if the work, or the time, was not enough.
    pub(crate) fn within<T>(&self, work: u64, search: impl FnOnce(&Budget) -> Outcome<T>) -> Outcome<Option<T>> {
        match attempt(self.budget, work, |budget| search(&budget)) {
            Err(Failure::Stopped(_)) => Ok(None),
            outcome => outcome,
        }
    }

    /// The same inquiry on another budget.
    pub(crate) fn on<'b>(&self, budget: &'b Budget) -> Inquiry<'b>
    where
        'a: 'b,
    {
        Inquiry { budget, ..*self }
    }
}
