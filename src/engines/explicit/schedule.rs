//! A run as its first state and the firings that follow. The interpreter computes the other states.

use super::run::Run;
use crate::budget::{Budget, Stop};
use crate::model::rules::{Instance, Interpreter, RuleSystem, State, Step, Term, Value};
use crate::tuning;

/// A step, with values for the slots of its rule's choices.
pub(crate) type Chosen = (Step, Vec<(usize, Value)>);

pub(crate) struct Schedule<'a> {
    system: &'a RuleSystem,
    instance: &'a Instance,
    /// One more than there are firings.
    states: Vec<State>,
    firings: Vec<Chosen>,
}

impl<'a> Schedule<'a> {
    /// Takes the firings in turn, and leaves out each that is not enabled.
    pub fn new(
        system: &'a RuleSystem,
        instance: &'a Instance,
        start: State,
        firings: &[Chosen],
        budget: &Budget,
    ) -> Result<Schedule<'a>, Stop> {
        let mut schedule = Schedule { system, instance, states: vec![start], firings: Vec::new() };
        for firing @ (step, chosen) in firings {
            budget.spend(10 + instance.state_slots as u64 / 4)?;
            let mut interpreter = Interpreter::new(&system.terms, instance, &[schedule.last()], budget);
            let after = interpreter.fire(&system.rules[step.rule], &step.arguments, chosen)?;
            drop(interpreter);
            if let Some(after) = after {
                schedule.states.push(after);
                schedule.firings.push(firing.clone());
            }
        }
        Ok(schedule)
    }

    fn last(&self) -> &State {
        &self.states[self.firings.len()]
    }

    pub fn into_run(self) -> Run {
        Run { states: self.states, steps: self.firings.into_iter().map(|(step, _)| step).collect() }
    }

    fn fails(&self, check: Term, budget: &Budget) -> Result<bool, Stop> {
        Interpreter::new(&self.system.terms, self.instance, &[self.last()], budget).holds(check).map(|holds| !holds)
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
        let mut length = self.firings.len().div_ceil(2);
        while length > 0 {
            let (before, mut end) = (self.firings.len(), self.firings.len());
            while let Some(start) = end.checked_sub(length) {
                let (from, later) = (self.states[start].clone(), &self.firings[end..]);
                let rest = Schedule::new(self.system, self.instance, from, later, budget)?;
                if rest.fails(check, budget)? {
                    self.states.splice(start.., rest.states);
                    self.firings.splice(start.., rest.firings);
                }
                end = start;
            }
            if length > 1 || self.firings.len() == before {
                length /= 2;
            }
        }
        Ok(())
    }
}
