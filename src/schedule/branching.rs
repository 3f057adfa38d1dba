//! Answers for specifications in CTL.
//!
//! Fixpoints give the verdict. A violation that one run shows is also a violation of a formula of LTL, and gets the
//! lasso and the explanation of that formula. Any other gets a path to a state of which the formula claims too much.

use hyperreg_instance::finite;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::finite::{FiniteProblem, Term};
use hyperreg_model::interpret::State;
use hyperreg_model::logic::{Formula, Hyper, Quantifier};
use hyperreg_model::text::count;

use super::vacuity::{self, NO_RUN_OF_MODEL};
use crate::explain::formula;
use crate::inquiry::Inquiry;
use crate::report::{Answer, Explanation, Verdict, WitnessKind};
use crate::runs::semantics::models::flaw_of_branching;
use crate::runs::{describe, own_check};
use crate::tuning;

/// A formula of LTL. Where the one of CTL is `is_true`, this has the same value on every path.
fn on_one_run(formula: &Formula<Term>, is_true: bool) -> Formula<Term> {
    let is_branching = |part: &Formula<Term>| matches!(part, Formula::Quantified(..));
    match formula {
        Formula::Quantified(quantifier, _, inner) if (*quantifier == Quantifier::Forall) == is_true => {
            on_one_run(inner, is_true)
        }
        Formula::Quantified(..) => Formula::Constant(is_true),
        Formula::Iff(..) if formula.contains(&is_branching) => Formula::Constant(is_true),
        Formula::Not(operand) => !on_one_run(operand, !is_true),
        _ => formula.map_operands(|operand| on_one_run(operand, is_true)),
    }
}

/// The problem of LTL whose violations are violations of this one.
pub(crate) fn linear(problem: &FiniteProblem) -> FiniteProblem {
    let formula = Hyper { body: on_one_run(&problem.formula.body, true), ..problem.formula.clone() };
    FiniteProblem { formula, ..problem.clone() }
}

/// Takes a path that has passed its check.
pub(crate) fn failing_state(problem: &FiniteProblem, path: &Runs<State>) -> Answer {
    let (body, last) = (&problem.formula.body, path.traces[0].len() - 1);
    let part = if let Formula::Written(quote, _) = finite::everywhere(body).unwrap_or(body) {
        Some(quote.text())
    } else {
        None
    };
    let subject = part.as_ref().map_or("The formula".to_owned(), |part| format!("`{part}`"));
    let state =
        if last == 0 { "this initial state".to_owned() } else { format!("the state after {}", count(last, "step")) };
    let summary = format!("{subject} is false in {state}. That rests on the runs from there, which are not shown.");
    Answer {
        explanation: Some(Explanation { step: Some(last), part, ..formula::plain(summary) }),
        witness: Some(describe::states(problem, path, 0, WitnessKind::Path)),
        ..Answer::new(Verdict::Violated, false)
    }
}

impl Inquiry<'_> {
    /// The answer in the first reading, and whether a run may get stuck.
    pub(super) fn branching(&self, problem: &FiniteProblem) -> Outcome<(Answer, bool)> {
        let before = self.budget.spent();
        let decision = finite::check_branching(problem, &self.context.for_instance(), self.budget)?;
        self.budget.status()?;
        let mut answer = Answer::new(Verdict::Holds, false);
        if decision.traceless {
            answer = vacuity::withdrawn(answer, NO_RUN_OF_MODEL);
        } else if !decision.holds {
            let path = ensured(decision.witness, "witness")?;
            let check = || flaw_of_branching(problem, &path, self.context.options, self.budget);
            own_check(self.context.timed("witness check", check)?)?;
            let (least, factor) = tuning::LASSO_FOR_CTL;
            let work = least.max((self.budget.spent() - before).saturating_mul(factor));
            match self.within(work, |budget| self.on(budget).finite(&linear(problem)))? {
                Some((shown, _)) if shown.verdict == Verdict::Violated => {
                    return Ok((shown, decision.deadlock.is_possible()));
                }
                _ => answer = failing_state(problem, &path),
            }
        }
        Ok(self.with_stuck_path(answer, problem, decision.deadlock))
    }
}
