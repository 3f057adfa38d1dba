//! Answers for a rule system: which engines run, and what their results still need to become a verdict.

mod cheapest;
mod closed;
mod composed;
mod counters;
mod deadlocks;
pub(crate) mod errors;
pub(crate) mod finding;
pub(crate) mod instances;
mod larger;
mod lemmas;
mod portfolio;
mod premises;
mod starts;
mod targets;
mod twins;
mod unbounded;

use std::sync::Mutex;

use hyperreg_budget::Budget;
use hyperreg_check::quantified;
use hyperreg_formats::murphi;
use hyperreg_model::error::{Error, Failure, Outcome, ensured};
use hyperreg_model::rules::{Property, RuleSystem, SortInfo};
use hyperreg_race::portfolio::{Task, attempt, lock, race};

use super::doubt::{self, REJECTED};
use crate::explain::proof::{quantified_proof, regular_proof};
use crate::inquiry::Inquiry;
use crate::load::rules::{Aim, Asked};
use crate::report::{Answer, Cause, Doubt, Proof, SortSize, Verdict};
use crate::runs::sizes::{other_sorts, sizes_of_answer, usual_sizes};
use crate::tuning;
use instances::{Finding, Instances};

/// How a search for every size ends.
enum Conclusion {
    Advice(Box<hyperreg_regular::Proof>),
    Lemmas(Box<quantified::Proof>),
    /// At these sizes, which need not be the smallest.
    Violated(Finding),
    /// At some sizes of a system with unbounded numbers, with a witness that has passed its check if it has one.
    AtSizes(Box<Answer>),
    Unknown(Doubt),
}

/// What ends first, of the search for a property and that for an error or a deadlock.
enum First {
    Property(Answer),
    Fault(Answer),
}

impl<'a> Inquiry<'a> {
    pub(crate) fn rules(&self, asked: &Asked) -> Outcome<Answer> {
        match asked.file.obstacle.as_ref().filter(|_| self.context.options.size.is_none()) {
            Some(obstacle) => self.at_any_size(asked, obstacle),
            None => self.as_read(asked),
        }
    }

    /// The answer at the sizes for which the file was read.
    fn as_read(&self, asked: &Asked) -> Outcome<Answer> {
        let instances = Instances::new(asked, self.context);
        let counts_deadlocks = asked.counts_deadlocks(self.context.options);
        let answer = if counts_deadlocks { self.with_deadlocks(&instances) } else { self.with_errors(&instances) }?;
        self.with_targets(answer, &instances)
    }

    /// Decides the property. If that takes long, `fault` gets a small share of the work, so that a property that is
    /// too hard does not hide a plain error or deadlock.
    fn beside(
        &self,
        instances: &Instances,
        fault: impl FnOnce(&Inquiry) -> Outcome<Option<Answer>> + Send,
    ) -> Outcome<First> {
        // A race drops the result of a task that ran out of time, but an unknown verdict has something to tell.
        let (own, (delay, cost)) = (Mutex::new(None), tuning::FAULTS_BESIDE_PROPERTY);
        let tasks = vec![
            Task::new(0, 1, |budget| {
                *lock(&own) = Some(self.on(&budget).decide_property(instances)?);
                Ok(Some(None))
            }),
            Task::new(delay, cost, |budget| Ok(fault(&self.on(&budget))?.map(Some))),
        ];
        let outcome = race(tasks, 1, self.budget);
        match (outcome, lock(&own).take()) {
            (Ok(Some(Some(fault))), _) => Ok(First::Fault(fault)),
            (Err(failure @ Failure::Error(_)), _) | (Err(failure), None) => Err(failure),
            (_, own) => Ok(First::Property(ensured(own, "answer")?)),
        }
    }

    /// An error or a deadlock, unless fewer processes violate the property itself.
    fn or_smaller(&self, fault: Answer, instances: &Instances) -> Outcome<Answer> {
        if instances.only().is_some() {
            return Ok(fault);
        } else if instances.is_unbounded() {
            return Ok(self.with_smaller_undecided(fault, instances.asked));
        }
        let sizes = sizes_of_answer(&fault, instances.asked.system());
        let smaller = self.within(tuning::SMALLER_SIZES_WORK, |budget| {
            instances.smaller(&sizes, budget)?.map(|finding| self.at_sizes(instances, finding)).transpose()
        })?;
        Ok(match smaller {
            Some(Some(own)) => Answer { run_time_error: fault.run_time_error, rejection: fault.rejection, ..own },
            Some(None) => fault,
            None => Answer { smaller_undecided: true, ..fault },
        })
    }

    /// The answer for the property as a statement about the steps, of a system that has a start.
    fn decide_property(&self, instances: &Instances) -> Outcome<Answer> {
        let mut answer = self.decide_goal(instances)?;
        if answer.verdict == Verdict::Holds {
            answer = self.with_start(answer, instances.asked, instances.only().as_deref(), None)?;
        }
        if answer.verdict == Verdict::Holds && !instances.is_unbounded() {
            self.warn_of_idle_premise(&mut answer, instances)?;
        }
        Ok(answer)
    }

    /// What the engines find about one goal.
    fn decide_goal(&self, instances: &Instances) -> Outcome<Answer> {
        let (asked, supplied) = (instances.asked, self.input.supplied());
        let has_advice = asked.aim != Aim::NoError && supplied.invariant.or(supplied.relation).is_some();
        let mut rejection = self.context.timed("declared invariants", || asked.file.rejection(self.budget))?;
        let answer = if let Some(sizes) = instances.only().filter(|_| !instances.is_unbounded()) {
            if has_advice {
                return Err(Error::usage("one size needs no advice: leave out --invariant and --relation").into());
            }
            let finding = self.decide_one(instances, sizes)?;
            let wider = |budget: &Budget| instances.with_more_values(&finding.sizes, budget);
            let wider = if finding.holds { self.within(tuning::MORE_VALUES.1, wider)?.flatten() } else { None };
            self.at_sizes(instances, wider.unwrap_or(finding))?
        } else {
            let outcome = match (&rejection, has_advice) {
                (_, false) if instances.is_unbounded() => self.decide_unbounded(instances, rejection.is_some()),
                (_, true) if instances.is_unbounded() => Err(Error::usage(
                    "automata cannot hold numbers without a bound: leave out --invariant and --relation",
                )
                .into()),
                (Some(_), _) => self.after_rejection(instances),
                (None, true) => self.with_advice(instances, &mut rejection),
                (None, false) => self.decide_every(instances),
            };
            match outcome {
                Ok(Conclusion::Advice(proof)) => proved(asked, regular_proof(self, *proof)?),
                Ok(Conclusion::Lemmas(_)) if let Some(size) = self.context.options.size => {
                    finding::sized_answer(asked, &usual_sizes(asked.system(), size), true)
                }
                Ok(Conclusion::Lemmas(proof)) => {
                    let shown = quantified_proof(self, asked, &proof)?;
                    lock(&asked.file.proved).arguments.extend(proof.arguments);
                    proved(asked, shown)
                }
                Ok(Conclusion::Violated(finding)) => self.least_violation(instances, finding)?,
                Ok(Conclusion::AtSizes(answer)) => *answer,
                Ok(Conclusion::Unknown(doubt)) => unknown(instances, doubt),
                Err(Failure::Stopped(stop)) => unknown(instances, doubt::stopped_within(stop, self.budget)),
                Err(error) => return Err(error),
            }
        };
        Ok(Answer { rejection, ..answer })
    }

    /// Wrong advice is never replaced, so then only a violation is a verdict.
    fn after_rejection(&self, instances: &Instances) -> Outcome<Conclusion> {
        let (work, most) = self.context.options.max_size.map_or(tuning::AFTER_REJECTION, |most| (u64::MAX, most));
        let violation = attempt(self.budget, work, |budget| instances.search(most, &budget))?.flatten();
        let doubt = || Conclusion::Unknown(Doubt::new(Cause::Rejected, REJECTED));
        Ok(violation.map_or_else(doubt, Conclusion::Violated))
    }

    /// The witness is checked first, so that the verdict stands even if the smaller sizes use up the time.
    fn least_violation(&self, instances: &Instances, finding: Finding) -> Outcome<Answer> {
        let sizes = finding.sizes.clone();
        let answer = self.at_sizes(instances, finding)?;
        let smaller = attempt(self.budget, tuning::SMALLER_SIZES_WORK, |budget| instances.smaller(&sizes, &budget));
        let least = smaller.and_then(|smaller| match smaller {
            Some(Some(smaller)) => self.at_sizes(instances, smaller).map(Some),
            decided => Ok(decided.map(|_| answer.clone())),
        });
        let mut answer = match least {
            Ok(Some(least)) => least,
            Ok(None) | Err(Failure::Stopped(_)) => return Ok(Answer { smaller_undecided: true, ..answer }),
            Err(error) => return Err(error),
        };
        self.suggest_least_size(&mut answer, instances)?;
        Ok(answer)
    }
}

/// Says what the reader has varied, and takes back a violation that only shows where it stopped expanding a recursion.
pub(super) fn as_the_file_was_read(answer: Answer, asked: &Asked) -> Answer {
    let part = answer.explanation.as_ref().and_then(|explanation| explanation.part.as_ref());
    let mut faults = part.into_iter().chain(answer.run_time_error.as_ref().map(|error| &error.message));
    let answer = match faults.find(|fault| fault.ends_with(murphi::TOO_DEEP)) {
        Some(fault) => Answer {
            doubt: Some(Doubt::new(Cause::Unfit, fault)),
            ..Answer::new(Verdict::Unknown, answer.parameterized)
        },
        None => answer,
    };
    Answer { varied: asked.file.varied.clone(), ..answer }
}

fn proved(asked: &Asked, proof: Proof) -> Answer {
    lock(&asked.file.proved).invariants.extend(asked.checks.iter().flat_map(Property::atoms));
    Answer { proof: Some(proof), ..holds_for_all(asked.system()) }
}

/// The verdict of a proof, which is for every size of each sort that is not fixed.
pub(crate) fn holds_for_all(system: &RuleSystem) -> Answer {
    let sorts = &system.terms.sorts;
    let fixed = sorts[1..].iter().filter_map(|sort| Some(SortSize { name: sort.name.clone(), size: sort.fixed? }));
    Answer { size: sorts[0].fixed, sorts: fixed.collect(), ..Answer::new(Verdict::Holds, true) }
}

/// Adds the sizes that were found to hold.
fn unknown(instances: &Instances, doubt: Doubt) -> Answer {
    let (system, rounds) = (instances.asked.system(), *lock(&instances.rounds));
    let bound = |(sort, bound): (&SortInfo, usize)| sort.fixed.unwrap_or(bound);
    let bounds: Vec<usize> = system.terms.sorts.iter().zip(instances.bounds(rounds)).map(bound).collect();
    let doubt = match rounds > doubt.holds_up_to && system.terms.sorts[0].fixed.is_none() {
        true => Doubt { holds_up_to: rounds, sorts_up_to: other_sorts(system, &bounds), ..doubt },
        false => doubt,
    };
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, true) }
}
