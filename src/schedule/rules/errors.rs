//! The goal that no run-time error is reachable, which every property of a file needs.
//!
//! A firing with an error is no step. So a property that holds of the steps holds of the file only together with
//! this goal, and a reachable error violates every property.

use std::sync::atomic::Ordering::Relaxed;

use hyperreg_model::error::Outcome;
use hyperreg_prover::entails;
use hyperreg_race::portfolio::{attempt, lock};

use super::First;
use super::instances::Instances;
use crate::context::Context;
use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::options::{Engine, Options};
use crate::report::{Answer, Cause, Doubt, File, Verdict};
use crate::runs::sizes::sizes_of_answer;
use crate::tuning;

/// What the names of the files of this goal's proof start with, in a certificate.
pub(crate) const ERRORS_PREFIX: &str = "errors.";

impl Inquiry<'_> {
    /// Gives `work` the goal, with every engine: the options that choose among them are meant for the property.
    fn with_error_goal<T>(&self, goal: &Asked, work: impl FnOnce(&Context, &Instances) -> T) -> T {
        let options =
            Options { engine: Engine::Auto, max_states: None, relation_bound: None, ..self.context.options.clone() };
        let context = self.context.with(&options);
        let errors = Instances::new(goal, &context);
        let outcome = work(&context, &errors);
        goal.file.rounds_without_error.fetch_max(*lock(&errors.rounds), Relaxed);
        outcome
    }

    /// Whether the guards exclude every error, with what is already proved. That leaves no proof to store.
    fn are_errors_excluded(&self, goal: &Asked) -> Outcome<bool> {
        let shown = attempt(self.budget, tuning::PLAIN_ERRORS_WORK, |budget| {
            let mut premises = goal.file.accepted_invariants(&budget)?;
            premises.extend(lock(&goal.file.proved).invariants.iter().copied());
            for check in goal.property.atoms() {
                if !entails(goal.system(), &premises, check, &budget)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        Ok(shown == Some(true))
    }

    /// The verdict on the goal. Once there is one, the other properties of the file share it.
    pub(crate) fn decide_errors(&self, goal: &Asked) -> Outcome<Answer> {
        if let Some(known) = goal.file.on_errors.get() {
            return Ok(known.clone());
        }
        let answer = match !self.context.options.advice_files && self.are_errors_excluded(goal)? {
            true => Answer::new(Verdict::Holds, true),
            false => self.with_error_goal(goal, |context, errors| Inquiry { context, ..*self }.decide_goal(errors))?,
        };
        let was_cut_short = |doubt: &Doubt| matches!(doubt.cause, Cause::Timeout | Cause::Memory | Cause::Interrupted);
        if self.budget.status().is_ok() && !answer.doubt.as_ref().is_some_and(was_cut_short) {
            goal.file.on_errors.get_or_init(|| answer.clone());
        }
        Ok(answer)
    }

    /// The answer for a property, in which the errors of the file count.
    pub(super) fn with_errors(&self, instances: &Instances) -> Outcome<Answer> {
        let Some(goal) = &instances.asked.absence_of_errors() else { return self.decide_property(instances) };
        let error =
            |inquiry: &Inquiry| Ok(Some(inquiry.decide_errors(goal)?).filter(|it| it.verdict == Verdict::Violated));
        let first = match goal.file.on_errors.get() {
            Some(known) if known.verdict == Verdict::Violated => First::Fault(known.clone()),
            Some(_) => First::Property(self.decide_property(instances)?),
            None => self.beside(instances, error)?,
        };
        match first {
            First::Fault(error) => self.or_smaller(error, instances),
            First::Property(answer) => match answer.verdict {
                Verdict::Holds => Ok(holds_unless(answer, self.decide_errors(goal)?)),
                Verdict::Violated => self.blame_errors(answer, instances.asked, goal),
                Verdict::Unknown => match self.extra("run-time errors", |budget| error(&self.on(budget)))?.flatten() {
                    Some(error) => self.or_smaller(error, instances),
                    None => Ok(limit_doubt(answer, goal)),
                },
            },
        }
    }

    /// An error with no more processes takes the place of a violation, which it may well have caused.
    fn blame_errors(&self, violation: Answer, asked: &Asked, goal: &Asked) -> Outcome<Answer> {
        let is_unbounded = asked.system().is_unbounded();
        if asked.property.expected == Some(false) || is_unbounded {
            self.extra("run-time errors", |budget| self.on(budget).decide_errors(goal))?;
        }
        let known = goal.file.on_errors.get();
        match known {
            Some(known) if known.verdict == Verdict::Holds => return Ok(violation),
            Some(known) if known.verdict == Verdict::Violated && known.size <= violation.size => {
                let is_open = is_unbounded && violation.smaller_undecided;
                let error = Answer { rejection: violation.rejection, ..known.clone() };
                return Ok(if is_open { self.with_smaller_undecided(error, asked) } else { error });
            }
            _ if is_unbounded => {
                let run_time_error = known.and_then(|it| it.run_time_error.clone());
                return Ok(self.with_smaller_undecided(Answer { run_time_error, ..violation }, asked));
            }
            _ => {}
        }
        let sizes = sizes_of_answer(&violation, asked.system());
        self.with_error_goal(goal, |context, errors| {
            let found = self.within(tuning::SMALLER_SIZES_WORK, |budget| {
                let smaller = if errors.only().is_some() { None } else { errors.smaller(&sizes, budget)? };
                smaller.map_or_else(|| errors.at(&sizes, 1, budget), Ok)
            })?;
            let (is_undecided, own_size) = (found.is_none() && errors.only().is_none(), violation.size);
            let mut answer = match found.filter(|finding| !finding.holds) {
                Some(finding) => {
                    Answer { rejection: violation.rejection, ..Inquiry { context, ..*self }.at_sizes(errors, finding)? }
                }
                None => Answer { run_time_error: known.and_then(|it| it.run_time_error.clone()), ..violation },
            };
            answer.smaller_undecided = is_undecided || violation.smaller_undecided && answer.size == own_size;
            Ok(answer)
        })
    }
}

/// A size at which the property was found to hold counts only if it has no error.
fn limit_doubt(mut answer: Answer, goal: &Asked) -> Answer {
    let is_clear = goal.file.on_errors.get().is_some_and(|known| known.verdict == Verdict::Holds);
    let cleared = goal.file.rounds_without_error.load(Relaxed);
    if let Some(doubt) = answer.doubt.as_mut().filter(|doubt| !is_clear && cleared < doubt.holds_up_to) {
        doubt.holds_up_to = cleared;
        doubt.sorts_up_to.iter_mut().for_each(|sort| sort.size = sort.size.min(cleared.max(tuning::FEW_VALUES)));
    }
    answer
}

/// The answer for a property that holds of the steps, given that for the errors.
pub(crate) fn holds_unless(mut answer: Answer, errors: Answer) -> Answer {
    match (errors.verdict, errors.doubt.clone()) {
        (Verdict::Violated, _) => Answer { rejection: answer.rejection, ..errors },
        (_, Some(doubt)) => {
            let reason = format!("it holds unless a run-time error occurs, which is not ruled out: {}", doubt.reason);
            Answer { doubt: Some(Doubt { reason, ..doubt }), rejection: answer.rejection, ..errors }
        }
        (_, None) => {
            if let (Some(proof), Some(own)) = (&mut answer.proof, errors.proof) {
                let renamed = |file: File| File::new(&format!("{ERRORS_PREFIX}{}", file.name), file.text);
                proof.files.extend(own.files.into_iter().map(renamed));
            }
            answer
        }
    }
}
