//! The verdict for a system with numbers that have no bound. It has no finite instance, even at one size. So a property
//! holds by a quantified proof, or by a twin that cuts nothing off, and only a run that stands over all numbers refutes it.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_race::portfolio::{Task, attempt, race};

use super::Conclusion;
use super::finding::sized_answer;
use super::instances::Instances;
use super::lemmas::Lemmas;
use super::twins::Twins;
use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::options::Engine;
use crate::report::{Answer, Cause, Doubt};
use crate::runs::sizes::{combinations, first_sizes, sizes_of_answer};
use crate::schedule::doubt::{self, EXHAUSTED, REJECTED};
use crate::tuning;

impl Inquiry<'_> {
    /// Whether the property is shown to hold with fewer processes than a violation has. The other sorts are tried as
    /// [`Instances::smaller`] tries them.
    fn holds_with_fewer(&self, instances: &Instances, violation: &Answer) -> Outcome<bool> {
        let system = instances.asked.system();
        let sizes = sizes_of_answer(violation, system);
        let first_failure = |round: usize, budget: &Budget| {
            let (fewer, bounds) = (first_sizes(system, 1).start..sizes[0], instances.bounds_around(&sizes, round));
            let smaller = fewer.flat_map(|processes| combinations(system, processes, &bounds));
            let mut verdicts = smaller.map(|sizes| instances.decide_size(&sizes, budget));
            verdicts.find(|verdict| !matches!(verdict, Ok(Some(true)))).transpose()
        };
        if self.within(tuning::UNCUT_WORK, |budget| first_failure(1, budget))? != Some(None) {
            return Ok(false);
        }
        let (most, work) = tuning::MORE_VALUES;
        Ok(sizes.len() == 1 || self.within(work, |budget| first_failure(most, budget))?.flatten().is_none())
    }

    /// The violation, without the claim that fewer processes have none.
    pub(super) fn with_smaller_undecided(&self, violation: Answer, asked: &Asked) -> Answer {
        let least = self.context.options.size.unwrap_or(first_sizes(asked.system(), 1).start);
        Answer { smaller_undecided: violation.size > Some(least), ..violation }
    }

    /// Wrong advice is never replaced, so if the invariants of the file `are_rejected`, only a violation is a verdict.
    pub(super) fn decide_unbounded(&self, instances: &Instances, are_rejected: bool) -> Outcome<Conclusion> {
        let (options, twins) = (self.context.options, Twins::new(instances));
        let refute = |budget| Ok(twins.refute(self, &budget)?.map(|answer| Conclusion::AtSizes(Box::new(answer))));
        if are_rejected {
            let work = options.max_size.map_or(tuning::AFTER_REJECTION.0, |_| u64::MAX);
            let violation = attempt(self.budget, work, refute)?.flatten();
            return Ok(violation.unwrap_or(Conclusion::Unknown(Doubt::new(Cause::Rejected, REJECTED))));
        }
        let (lemmas, (delay, cost)) = (Lemmas::new(instances, self.context), tuning::LEMMAS_BESIDE_TWINS);
        let uses_lemmas = matches!(options.engine, Engine::Auto | Engine::Lemmas);
        let (pace, [twins_wait, lemmas_wait]): (fn(u64) -> u64, _) = match instances.asked.checks {
            Some(_) => (pace_beside_samples, [tuning::TWINS_BESIDE_SAMPLES, 0]),
            None => (pace_of_twins, [0, delay]),
        };
        let mut tasks = vec![Task::new(twins_wait, 1, refute).at_pace(pace)];
        tasks.extend(uses_lemmas.then(|| Task::new(lemmas_wait, cost, |budget| lemmas.search(&budget))));
        if let Some(sizes) = instances.only() {
            tasks.push(Task::new(delay, cost, move |budget| {
                let holds = instances.decide_size(&sizes, &budget)? == Some(true);
                Ok(holds.then(|| Conclusion::AtSizes(Box::new(sized_answer(instances.asked, &sizes, true)))))
            }));
        }
        let outcome = race(tasks, options.jobs, self.budget);
        let unfit =
            if uses_lemmas { lemmas.unfit() } else { Some("automata cannot hold numbers without a bound".into()) };
        let mut doubt = match (outcome, unfit) {
            (Ok(Some(Conclusion::AtSizes(mut answer))), _) if answer.smaller_undecided => {
                answer.smaller_undecided = !self.holds_with_fewer(instances, &answer)?;
                return Ok(Conclusion::AtSizes(answer));
            }
            (Ok(Some(conclusion)), _) => return Ok(conclusion),
            (Ok(None) | Err(Failure::Stopped(Stop::Timeout)), Some(reason)) => Doubt::new(Cause::Unfit, reason),
            (Ok(None), None) => Doubt::new(Cause::Exhausted, EXHAUSTED),
            (Err(Failure::Stopped(stop)), _) => doubt::stopped_within(stop, self.budget),
            (Err(error), _) => return Err(error),
        };
        doubt.reason.extend(twins.remark().map(|remark| format!("; {remark}")));
        Ok(Conclusion::Unknown(Doubt { attempt: lemmas.attempt(), ..doubt }))
    }
}

/// Most violations are found early. After that, the search for a proof gets the larger share.
fn pace_of_twins(work: u64) -> u64 {
    let (until, cost) = tuning::LATE_TWINS;
    work.min(until).saturating_add(work.saturating_sub(until).saturating_mul(cost))
}

/// The samples of the search for lemmas meet most violations of a safety property, and it then ends. So the twins start
/// late, and pause after the plainest violations.
fn pace_beside_samples(work: u64) -> u64 {
    let (glance, pause) = tuning::PAUSE_OF_TWINS;
    pace_of_twins(work).saturating_add(if work > glance { pause } else { 0 })
}
