//! Answers for a system that is given as automata.

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::Runs;
use hyperreg_model::error::{Failure, Outcome, ensured};
use hyperreg_regular::{Conclusion, Findings, Supplied};

use super::{doubt, vacuity};
use crate::context::Context;
use crate::explain::automata::show_configurations;
use crate::explain::proof::regular_proof;
use crate::explain::suggest::Advisor;
use crate::explain::{self, formula};
use crate::inquiry::Inquiry;
use crate::options::Options;
use crate::report::{Answer, Verdict, WitnessKind};
use crate::runs::semantics::automata::{AutomataRuns, flaw_of_configurations};
use crate::runs::{describe, has_witness, own_check};

/// Decides a side question, without the advice of the input and apart from the statistics of the check.
pub(crate) fn decide_unaided(problem: &Problem, options: &Options, budget: &Budget) -> Outcome<(Conclusion, Findings)> {
    hyperreg_regular::decide(problem, Supplied::default(), &Context::new(options).for_regular(), budget)
}

impl Inquiry<'_> {
    fn at_size(
        &self,
        problem: &Problem,
        size: usize,
        holds: bool,
        witness: Option<Runs<Configuration>>,
    ) -> Outcome<Answer> {
        let (options, budget) = (self.context.options, self.budget);
        let mut answer = Answer { size: Some(size), ..Answer::new(Verdict::of(holds), true) };
        match (&problem.property, witness) {
            (Property::Formula(formula), _) if !has_witness(formula, holds) => {
                answer.explanation = (!holds).then(|| formula::no_trace(formula));
            }
            (_, None) if holds => {}
            (property, witness) => {
                let mut runs = ensured(witness, "witness")?;
                let check = || flaw_of_configurations(problem, size, &runs, options, budget);
                own_check(self.context.timed("witness check", check)?)?;
                if let Property::Formula(formula) = property {
                    runs = explain::shortened(
                        self,
                        &AutomataRuns { system: &problem.system, formula, size, options },
                        runs,
                    )?;
                }
                show_configurations(self, &mut answer, problem, &runs)?;
            }
        }
        if !holds && options.size.is_none() {
            let holds_at = |size, budget: &Budget| {
                let options = Options { size: Some(size), max_size: None, progress: None, ..options.clone() };
                Ok(match decide_unaided(problem, &options, budget)? {
                    (Conclusion::AtSize { holds, .. }, findings) => {
                        vacuity::at_size(problem, &findings).is_none().then_some(holds)
                    }
                    _ => return Err(budget.stop(Stop::Yielded).into()),
                })
            };
            let least = self.extra("suggestions", |budget| Advisor::of(self).least_size(size, holds_at, budget))?;
            answer.suggestions.splice(0..0, least.flatten());
        }
        Ok(answer)
    }

    /// The answer in the first reading, and whether a run that it speaks of may get stuck.
    pub(super) fn parameterized(&self, problem: &Problem) -> Outcome<(Answer, bool)> {
        let (conclusion, findings) =
            hyperreg_regular::decide(problem, self.input.supplied(), &self.context.for_regular(), self.budget)?;
        let unknown =
            |doubt| Answer { doubt: Some(doubt::of_regular(doubt, &findings)), ..Answer::new(Verdict::Unknown, true) };
        let mut answer = match conclusion {
            Conclusion::Proved(proof) => match regular_proof(self, *proof) {
                Err(Failure::Stopped(stop)) => unknown(hyperreg_regular::Doubt::Stopped(stop)),
                proof => Answer { proof: Some(proof?), ..Answer::new(Verdict::Holds, true) },
            },
            Conclusion::Unknown(doubt) => unknown(doubt),
            Conclusion::AtSize { size, holds, witness } => match self.at_size(problem, size, holds, witness) {
                Err(Failure::Stopped(stop)) => unknown(hyperreg_regular::Doubt::Stopped(stop)),
                outcome => outcome?,
            },
        };
        // A proof is for more sizes than refutation has looked at.
        let may_stick = answer.proof.is_some() || findings.deadlock.is_possible();
        if answer.verdict == Verdict::Holds {
            answer = self.unless_vacuous(answer, problem, &findings)?;
        }
        answer.rejection = findings.rejection;
        if let Some(path) = findings.deadlock.path().filter(|path| !path.is_empty()) {
            let runs = Runs { traces: vec![path], loop_start: None };
            let path = describe::configurations(&problem.system, &runs, &["t"], WitnessKind::Path);
            explain::warn_of_deadlock(
                self,
                &mut answer,
                &format!("at size {}, the system", runs.traces[0][0].len()),
                path,
            );
        }
        Ok((answer, may_stick && !findings.sizeless))
    }
}
