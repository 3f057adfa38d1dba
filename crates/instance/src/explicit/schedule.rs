//! Turns the firings that a search has found into a short run to a violation.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Firing, Instance, Interpreter, Path, RuleSystem, State, Term};

use super::run::Run;
use crate::tuning;

pub(crate) struct Schedule<'a> {
    system: &'a RuleSystem,
    instance: &'a Instance,
    path: Path,
}

impl<'a> Schedule<'a> {
    /// See [`Path::follow`].
    pub fn new(
        system: &'a RuleSystem,
        instance: &'a Instance,
        start: State,
        firings: &[Firing],
        budget: &Budget,
    ) -> Result<Schedule<'a>, Stop> {
        Ok(Schedule { system, instance, path: Path::follow(system, instance, start, firings, budget)? })
    }

    pub fn into_run(self) -> Run {
        Run { states: self.path.states, steps: self.path.firings.into_iter().map(|firing| firing.step).collect() }
    }

    fn fails(&self, check: Term, budget: &Budget) -> Result<bool, Stop> {
        Interpreter::new(&self.system.terms, self.instance, &[self.path.end()], budget).holds(check).map(|holds| !holds)
    }

    /// If the last state fails a check: a run that does so too, with as few of the firings as a bounded search finds.
    pub fn into_violation(mut self, checks: &[Term], budget: &Budget) -> Result<Option<Run>, Stop> {
        for &check in checks {
            if self.fails(check, budget)? {
                if self.shorten(check, &budget.share(tuning::SCHEDULE_SHORTENING_WORK)).is_err() {
                    budget.check()?;
                }
                return Ok(Some(self.into_run()));
            }
        }
        Ok(None)
    }

    /// Leaves out long stretches first, and at last single firings, until none can go.
    fn shorten(&mut self, check: Term, budget: &Budget) -> Result<(), Stop> {
        let mut length = self.path.firings.len().div_ceil(2);
        while length > 0 {
            let (before, mut end) = (self.path.firings.len(), self.path.firings.len());
            while let Some(start) = end.checked_sub(length) {
                let (from, later) = (self.path.states[start].clone(), &self.path.firings[end..]);
                let rest = Schedule::new(self.system, self.instance, from, later, budget)?;
                if rest.fails(check, budget)? {
                    self.path.states.splice(start.., rest.path.states);
                    self.path.firings.splice(start.., rest.path.firings);
                }
                end = start;
            }
            if length > 1 || self.path.firings.len() == before {
                length /= 2;
            }
        }
        Ok(())
    }
}
