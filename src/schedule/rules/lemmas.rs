//! The search for quantified lemmas, as one task of a race.

use std::sync::Mutex;

use hyperreg_budget::Budget;
use hyperreg_lemmas::{Attempt, Failure};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::Property;
use hyperreg_race::portfolio::{Task, lock, race};

use super::Conclusion;
use super::instances::Instances;
use crate::context::Context;
use crate::explain::proof::named_lemmas;
use crate::report::{self, Missing};
use crate::tuning;

pub(super) struct Lemmas<'a> {
    instances: &'a Instances<'a>,
    context: &'a Context<'a>,
    /// How far the search came.
    best: Mutex<Option<Failure>>,
    /// Why the property does not fit the proof rules.
    unfit: Mutex<Option<String>>,
}

impl<'a> Lemmas<'a> {
    pub fn new(instances: &'a Instances<'a>, context: &'a Context<'a>) -> Lemmas<'a> {
        Lemmas { instances, context, best: Mutex::default(), unfit: Mutex::default() }
    }

    fn prove(&self, budget: &Budget) -> Outcome<Attempt> {
        let asked = self.instances.asked;
        let known = lock(&asked.file.proved).clone();
        let prove = |property: &Property, best: &Mutex<Option<Failure>>, budget: &Budget| {
            self.context.timed("lemmas", || {
                hyperreg_lemmas::prove(asked.system(), property, &known, best, &self.context.for_lemmas(), budget)
            })
        };
        if asked.property.hints.is_empty() {
            return prove(&asked.property, &self.best, budget);
        }
        // A true hint can still lead the search astray.
        let plain = Property { hints: Vec::new(), ..asked.property.clone() };
        let (delay, cost) = tuning::WITHOUT_HINTS;
        let tasks = vec![
            Task::new(0, 1, |budget| match prove(&asked.property, &self.best, &budget)? {
                Attempt::Failed => Ok(None),
                attempt => Ok(Some(attempt)),
            }),
            Task::new(delay, cost, |budget| {
                Ok(Some(prove(&plain, &Mutex::default(), &budget)?).filter(|it| matches!(it, Attempt::Proved(_))))
            }),
        ];
        Ok(race(tasks, 1, budget)?.unwrap_or(Attempt::Failed))
    }

    pub fn proves(&self, budget: &Budget) -> Outcome<bool> {
        Ok(matches!(self.prove(budget)?, Attempt::Proved(_)))
    }

    pub fn search(&self, budget: &Budget) -> Outcome<Option<Conclusion>> {
        Ok(match self.prove(budget)? {
            Attempt::Proved(proof) => Some(Conclusion::Lemmas(proof)),
            Attempt::Violated { .. } if self.instances.is_unbounded() => None,
            Attempt::Violated { sizes } if self.context.options.max_size.is_none_or(|most| sizes[0] <= most) => {
                let finding = self.instances.at(&sizes, 1, budget)?;
                (!finding.holds).then_some(Conclusion::Violated(finding))
            }
            Attempt::Unfit(reason) => {
                *lock(&self.unfit) = Some(reason);
                None
            }
            Attempt::Violated { .. } | Attempt::Failed => None,
        })
    }

    pub fn attempt(&self) -> Option<report::Attempt> {
        let Failure { missing, proved, step, hints } = lock(&self.best).clone()?;
        let missing = match missing {
            hyperreg_lemmas::Missing::Invariant => Missing::Invariant,
            hyperreg_lemmas::Missing::Rank => Missing::Rank,
            hyperreg_lemmas::Missing::Witness => Missing::Witness,
        };
        let lemmas = named_lemmas(self.instances.asked.system(), proved);
        Some(report::Attempt { missing, lemmas, step, useless_hints: hints })
    }

    pub fn unfit(&self) -> Option<String> {
        lock(&self.unfit).clone()
    }
}
