//! Answers for a rule system: which engines run, and how their results are checked and shown.

pub(crate) mod file;
mod invariants;
pub(crate) mod lemmas;
mod lint;
pub(crate) mod names;
mod portfolio;
pub(crate) mod replay;
mod semantics;
mod show;
pub(crate) mod simulate;
pub(crate) mod sizes;
mod solve;
pub(crate) mod steps;
mod vacuity;

use super::{Case, convert};
use crate::error::{Error, Failure, Outcome};
use crate::model::rules::{Property, RuleSystem};
use crate::portfolio::{attempt, lock};
use crate::report::{Answer, Cause, Doubt, Proof, SortSize, Verdict, Warning, WarningKind};
use crate::tuning;
use file::Asked;
use sizes::{Finding, Instances};

/// How a search for every size ends.
enum Conclusion {
    Proved(Box<Proof>),
    /// At these sizes, which need not be the smallest.
    Violated(Finding),
    Unknown(Doubt),
}

impl Case<'_> {
    pub(super) fn rules(&self, asked: &Asked) -> Outcome<Answer> {
        let (instances, supplied) = (Instances::new(asked, self.context), self.input.supplied());
        let has_advice = supplied.invariant.or(supplied.relation).is_some();
        let mut rejection = self.context.timed("declared invariants", || asked.file.rejection(self.budget))?;
        let mut answer = if let Some(sizes) = instances.only() {
            if has_advice {
                return Err(Error::usage("one size needs no advice: leave out --invariant and --relation").into());
            }
            self.at_sizes(&instances, self.decide_one(&instances, sizes)?)?
        } else {
            let outcome = match (&rejection, has_advice) {
                (Some(_), _) => self.after_rejection(&instances),
                (None, true) => self.with_advice(&instances, &mut rejection),
                (None, false) => self.decide_every(&instances),
            };
            match outcome {
                Ok(Conclusion::Proved(proof)) => proved(asked, *proof),
                Ok(Conclusion::Violated(finding)) => self.least_violation(&instances, finding)?,
                Ok(Conclusion::Unknown(doubt)) => unknown(&instances, doubt),
                Err(Failure::Stopped(stop)) => unknown(&instances, convert::stopped_within(stop, self.budget)),
                Err(error) => return Err(error),
            }
        };
        let deadlock = instances.deadlock.get().and_then(|&size| asked.file.warn_of_deadlock(size));
        answer.warnings.extend(deadlock.map(|message| Warning { kind: WarningKind::Deadlock, message, path: None }));
        if answer.verdict == Verdict::Holds {
            self.warn_if_vacuous(&mut answer, &instances)?;
        }
        Ok(Answer { rejection, ..answer })
    }

    /// Wrong advice is never replaced, so then only a violation is a verdict.
    fn after_rejection(&self, instances: &Instances) -> Outcome<Conclusion> {
        let (work, most) = self.context.options.max_size.map_or(tuning::AFTER_REJECTION, |most| (u64::MAX, most));
        let violation = attempt(self.budget, work, |budget| instances.search(most, &budget))?.flatten();
        let doubt = || Conclusion::Unknown(Doubt::new(Cause::Rejected, convert::REJECTED));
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
    let bound = |(sort, bound): (&crate::model::rules::SortInfo, usize)| sort.fixed.unwrap_or(bound);
    let bounds: Vec<usize> = system.terms.sorts.iter().zip(instances.bounds(rounds)).map(bound).collect();
    let doubt = match rounds > doubt.holds_up_to && system.terms.sorts[0].fixed.is_none() {
        true => Doubt { holds_up_to: rounds, sorts_up_to: names::other_sorts(system, &bounds), ..doubt },
        false => doubt,
    };
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, true) }
}
