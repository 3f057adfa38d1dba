//! Shows and explains a witness of finite-state models.

use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;
use hyperreg_model::text::count;

use super::grounds::{Grounded, Grounds, Occurrence};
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

pub(crate) fn broken_invariant(inquiry: &Inquiry, problem: &FiniteProblem, path: &Runs<State>) -> Outcome<Answer> {
    let (last, mut answer) = (path.traces[0].len() - 1, Answer::new(Verdict::Violated, false));
    let (models, mut condition) = (ModelRuns { problem, options: inquiry.context.options }, None);
    problem.formula.body.visit_atoms(&mut |atom| condition = Some(atom));
    let grounds = inquiry.extra("explanation", |budget| {
        let Some(atom) = condition else { return Ok(Grounds::default()) };
        Ok(models.grounds(Occurrence { atom, runs: path, step: last, bindings: &Vec::new(), text: "" }, budget)?)
    })?;
    let summary = format!("The invariant is broken after {}.", count(last, "step"));
    let explanation = grounds.unwrap_or_default().explanation(summary, inquiry.question.text.clone(), last);
    answer.explanation = Some(Explanation { read_by_property: models.read_by_formula(), ..explanation });
    answer.witness = Some(describe::states(problem, path, 0, WitnessKind::Path));
    Ok(answer)
}
