//! Answers for finite-state models.

use hyperreg_check::witness::runs::decided_lassos;
use hyperreg_instance::finite;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;

use super::vacuity::{self, NO_RUN_OF_MODEL};
use crate::explain::models::{broken_invariant, show_states};
use crate::explain::{self, formula};
use crate::inquiry::Inquiry;
use crate::report::{Answer, Cause, Doubt, Verdict, WitnessKind};
use crate::runs::semantics::models::{ModelRuns, flaw_of_path};
use crate::runs::{describe, has_witness, own_check};

impl Inquiry<'_> {
    /// The answer in the first reading, and whether a run may get stuck.
    pub(super) fn finite(&self, problem: &FiniteProblem) -> Outcome<(Answer, bool)> {
        let decision = finite::check_models(problem, None, &self.context.for_instance(), self.budget)?;
        self.budget.status()?;
        let mut answer = Answer::new(Verdict::of(decision.holds), false);
        if decision.traceless && decision.holds {
            answer = vacuity::withdrawn(answer, NO_RUN_OF_MODEL);
        } else if has_witness(&problem.formula, decision.holds) {
            let (runs, options) = (ensured(decision.witness, "witness")?, self.context.options);
            let models = ModelRuns { problem, options };
            own_check(self.context.timed("witness check", || decided_lassos(&models, &runs, self.budget))?)?;
            show_states(self, &mut answer, &models, &explain::shortened(self, &models, runs)?)?;
        } else if !decision.holds {
            answer.explanation = Some(formula::no_trace(&problem.formula));
        }
        Ok(self.with_stuck_path(answer, problem, decision.deadlock))
    }

    /// Warns of a deadlock that was found, and tells whether there may be one.
    pub(super) fn with_stuck_path(
        &self,
        mut answer: Answer,
        problem: &FiniteProblem,
        deadlock: finite::Stuck<(usize, Vec<State>)>,
    ) -> (Answer, bool) {
        let may_stick = deadlock.is_possible();
        if let Some((trace, path)) = deadlock.path().filter(|(_, path)| !path.is_empty()) {
            let path =
                describe::states(problem, &Runs { traces: vec![path], loop_start: None }, trace, WitnessKind::Path);
            explain::warn_of_deadlock(self, &mut answer, problem.model(trace).source.name(), path);
        }
        (answer, may_stick)
    }

    /// Decides an `INVARSPEC`.
    pub(super) fn invariant_of_model(&self, problem: &FiniteProblem) -> Outcome<Answer> {
        let decision = finite::check_models(problem, None, &self.context.for_instance(), self.budget)?;
        self.budget.status()?;
        let Some(path) = decision.witness else {
            let answer = Answer::new(Verdict::Holds, false);
            return Ok(if decision.traceless {
                vacuity::withdrawn(answer, "the model has no initial state")
            } else {
                answer
            });
        };
        own_check(
            self.context.timed("witness check", || flaw_of_path(problem, &path, self.context.options, self.budget))?,
        )?;
        broken_invariant(self, problem, &path)
    }

    pub(crate) fn skipped(&self, language: &str) -> Answer {
        let reason = format!("{language} is not supported, so `{:.100}` was not checked", self.question.text);
        Answer { doubt: Some(Doubt::new(Cause::Unsupported, reason)), ..Answer::new(Verdict::Unknown, false) }
    }
}
