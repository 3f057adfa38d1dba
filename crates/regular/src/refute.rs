//! Decides one size after another, so that the first violation is at the smallest size.

use std::sync::Mutex;

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Problem, Property};
use hyperreg_budget::Budget;
use hyperreg_instance::finite;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::limits;
use hyperreg_race::portfolio::lock;

use super::oracle::Region;
use super::plans::Plans;
use super::{Conclusion, Findings, play};
use crate::config::Context;

pub(super) struct Refutation<'a> {
    pub problem: &'a Problem,
    /// For a game, whose one plan decides each size and keeps what it learns.
    pub plans: Option<&'a Plans<'a>>,
    pub context: &'a Context,
    pub findings: Mutex<Findings>,
    /// How many sizes had an infinite trace, and how many had initial configurations but none.
    pub seen: Mutex<(usize, usize)>,
}

impl Refutation<'_> {
    /// `None` if the system has no initial configuration of this size.
    pub fn at(&self, size: usize, budget: &Budget) -> Outcome<Option<Conclusion>> {
        let Property::Formula(formula) = &self.problem.property else {
            return Bdds::scope(budget, |g| self.solve_game(g, size));
        };
        let context = self.context.with(self.context.config.instance.clone());
        let Some(decision) = finite::check_size(&self.problem.system, formula, size, None, &context, budget)? else {
            return Ok(None);
        };
        budget.status()?;
        let (mut findings, mut seen) = (lock(&self.findings), lock(&self.seen));
        *seen = (seen.0 + usize::from(!decision.traceless), seen.1 + usize::from(decision.traceless));
        findings.has_trace = seen.0 > 0;
        findings.deadlock.add(decision.deadlock.try_map(|(_, path)| Ok(path))?);
        Ok(Some(Conclusion::AtSize { size, holds: decision.holds, witness: decision.witness }))
    }

    fn solve_game(&self, g: &Bdds, size: usize) -> Outcome<Option<Conclusion>> {
        let budget = g.budget();
        if !self.problem.system.initial.load(g, |var| var).accepts(size, |_, _| true) {
            return Ok(None);
        }
        let witness = match self.problem.property {
            Property::Game { .. } => {
                let candidate = ensured(ensured(self.plans, "plan")?.get(0, self.context, budget)?, "game")?;
                let lost = candidate.oracle.region(Region::Kept, size, self.context, budget)?.is_none();
                lost.then(|| ensured(play::witness(g, self.problem, size)?, "play for a lost game")).transpose()?
            }
            _ => self.context.timed("paths at one size", || play::witness(g, self.problem, size))?,
        };
        Ok(Some(Conclusion::AtSize { size, holds: witness.is_none(), witness }))
    }

    /// Goes on from the last size that is known to hold, while `more` says so of the next.
    pub fn search(&self, budget: &Budget, more: impl Fn(usize) -> bool) -> Outcome<Option<Conclusion>> {
        let last = self.context.config.max_size.unwrap_or(limits::SIZE).min(limits::SIZE);
        let first = lock(&self.findings).holds_up_to + 1;
        for size in (first..=last).take_while(|&size| more(size)) {
            self.context.progress(|| format!("refutation: size {size}"));
            if let Some(violation @ Conclusion::AtSize { holds: false, .. }) = self.at(size, budget)? {
                return Ok(Some(violation));
            }
            budget.check()?;
            lock(&self.findings).holds_up_to = size;
        }
        Ok(None)
    }

    /// The first sizes of a formula, which are also where deadlocks and vacuity are seen.
    pub fn glance(&self, budget: &Budget) -> Outcome<Option<Conclusion>> {
        self.search(budget, |size| {
            let (traces, none) = *lock(&self.seen);
            matches!(self.problem.property, Property::Formula(_)) && traces < 2 && none < 5 && size < 20
        })
    }
}
