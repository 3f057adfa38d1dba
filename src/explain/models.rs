//! Shows and explains a witness of finite-state models.

use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;
use hyperreg_model::text::count;

use super::formula;
use crate::inquiry::Inquiry;
use crate::report::{Answer, Explanation, Verdict, WitnessKind};
use crate::runs::describe;
use crate::runs::semantics::models::ModelRuns;

/// Takes a witness that has passed its check.
pub(crate) fn show_states(
    inquiry: &Inquiry,
    answer: &mut Answer,
    models: &ModelRuns,
    runs: &Runs<State>,
) -> Outcome<()> {
    super::show_lassos(inquiry, answer, models, runs, |runs, kind| describe::states(models.problem, runs, 0, kind))
        .map(drop)
}

pub(crate) fn broken_invariant(inquiry: &Inquiry, problem: &FiniteProblem, path: &Runs<State>) -> Answer {
    let (last, mut answer) = (path.traces[0].len() - 1, Answer::new(Verdict::Violated, false));
    let summary = format!("The invariant is broken after {}.", count(last, "step"));
    answer.explanation =
        Some(Explanation { step: Some(last), part: Some(inquiry.question.text.clone()), ..formula::plain(summary) });
    answer.witness = Some(describe::states(problem, path, 0, WitnessKind::Path));
    answer
}
