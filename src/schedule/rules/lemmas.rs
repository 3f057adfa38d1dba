//! The search for quantified lemmas, as one task of a race.

use std::sync::Mutex;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Draft, Product, Proof};
use hyperreg_lemmas::{Attempt, Failure, Known};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Property, RuleSystem};
use hyperreg_prover::close_all;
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

fn latest<T: Clone>(all: &[T]) -> Vec<T> {
    all[all.len().saturating_sub(tuning::EARLIER_PROOFS)..].to_vec()
}

impl<'a> Lemmas<'a> {
    pub fn new(instances: &'a Instances<'a>, context: &'a Context<'a>) -> Lemmas<'a> {
        Lemmas { instances, context, best: Mutex::default(), unfit: Mutex::default() }
    }

    /// The slice of a property of states, if it is much smaller than the system and loses none of the user's help.
    fn small_slice(&self) -> Option<&RuleSystem> {
        let (asked, slice) = (self.instances.asked, self.instances.slice());
        let [kept, all] = [slice, asked.system()].map(|system| system.terms.state_variables().count());
        let keeps_help = asked.property.hints.is_empty() && slice.invariants.len() == asked.system().invariants.len();
        (asked.checks.is_some() && keeps_help && all - kept >= kept.max(tuning::VARIABLES_LEFT_OUT)).then_some(slice)
    }

    /// The proof of the whole system with the same arguments, if the checker takes them.
    fn for_the_whole(&self, proof: &Proof, budget: &Budget) -> Outcome<Option<Proof>> {
        let asked = self.instances.asked;
        let draft =
            Product::new(asked.system(), &asked.property).and_then(|it| Draft::new(it, proof.strategies.clone()));
        let Some(mut draft) = draft.ok().filter(|draft| draft.cases().len() == proof.arguments.len()) else {
            return Ok(None);
        };
        for (at, argument) in proof.arguments.iter().cloned().enumerate() {
            if draft.argue(at, argument, budget, |session| close_all(session, budget).map(drop))?.is_err() {
                return Ok(None);
            }
        }
        Ok(draft.finish())
    }

    fn prove(&self, budget: &Budget) -> Outcome<Attempt> {
        let asked = self.instances.asked;
        let known = {
            let Known { invariants, arguments } = &*lock(&asked.file.proved);
            Known { invariants: latest(invariants), arguments: latest(arguments) }
        };
        let on = |system: &RuleSystem,
                  known: &Known,
                  property: &Property,
                  best: &Mutex<Option<Failure>>,
                  budget: &Budget| {
            let context = self.context.for_lemmas();
            self.context.timed("lemmas", || hyperreg_lemmas::prove(system, property, known, best, &context, budget))
        };
        if let Some(slice) = self.small_slice() {
            match on(slice, &Known::default(), &asked.property, &self.best, budget)? {
                Attempt::Proved(proof) if let Some(proof) = self.for_the_whole(&proof, budget)? => {
                    return Ok(Attempt::Proved(Box::new(proof)));
                }
                violated @ Attempt::Violated { .. } => return Ok(violated),
                _ => {}
            }
        }
        let prove = |property: &Property, best: &Mutex<Option<Failure>>, budget: &Budget| {
            on(asked.system(), &known, property, best, budget)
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
