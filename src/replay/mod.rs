//! A stored witness, checked and explained like one of our own.

mod lassos;
mod rules;

use hyperreg_automata::system::{Problem, Property};
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::logic::Quantifier;
use hyperreg_regular::Conclusion;

use crate::context::Context;
use crate::explain;
use crate::explain::automata::show_configurations;
use crate::explain::models::{broken_invariant, show_states};
use crate::inquiry::Inquiry;
use crate::load::input::Input;
use crate::load::question::{Question, Subject};
use crate::options::Options;
use crate::report::{Answer, Cause, Doubt, Report, Verdict, Witness, WitnessKind};
use crate::runs::decode::{configurations, states};
use crate::runs::semantics::automata::{AutomataRuns, flaw_of_configurations};
use crate::runs::semantics::models::{ModelRuns, flaw_of_branching, flaw_of_path};
use crate::schedule::automata::decide_unaided;
use crate::schedule::branching::{failing_state, linear};
use crate::schedule::report;
use crate::schedule::vacuity::{self, NO_RUN_OF_MODEL};
use lassos::settle;
use rules::replay_rules;

/// Checks a witness against the system and its one property, and explains it. A witness that does not
/// stand gives an unknown verdict. A path is extended to a lasso where the property needs one.
pub fn replay(input: &Input, options: &Options, witness: &Witness) -> Result<Report, Error> {
    // A witness without a size is one of a file in which nothing varied.
    let mut input = input.clone();
    input.keeps_ranges |= witness.size.is_none();
    let input = &input;
    report(input, options, |loaded, budget| {
        let inquiry = Inquiry { question: loaded.only()?, input, context: &Context::new(options), budget };
        Ok(vec![inquiry.finish(answer(&inquiry, witness).and_then(|answer| inquiry.confirm_witness(answer)))?])
    })
}

fn rejected(flaw: &str, parameterized: bool) -> Answer {
    let reason = format!("the witness is rejected: {flaw}");
    let doubt = Doubt::new(Cause::Rejected, reason);
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, parameterized) }
}

/// One play cannot show that the player loses, so the game is solved at its size.
fn is_lost(inquiry: &Inquiry, problem: &Problem, size: usize) -> Outcome<bool> {
    let options = Options { size: Some(size), ..inquiry.context.options.clone() };
    match decide_unaided(problem, &options, inquiry.budget)?.0 {
        Conclusion::AtSize { holds, .. } => Ok(!holds),
        Conclusion::Unknown(hyperreg_regular::Doubt::Stopped(stop)) => Err(Failure::Stopped(stop)),
        _ => Ok(false),
    }
}

fn answer(inquiry: &Inquiry, witness: &Witness) -> Outcome<Answer> {
    let (options, budget) = (inquiry.context.options, inquiry.budget);
    match &inquiry.question.subject {
        Subject::Rules(asked) => replay_rules(inquiry, asked, witness),
        Subject::Skipped(language) => Ok(inquiry.skipped(language)),
        Subject::Finite(problem) if problem.model(0).counts_every_path => {
            let path = states(problem, witness)?;
            let flaw = flaw_of_path(problem, &path, options, budget)?;
            flaw.map_or_else(|| broken_invariant(inquiry, problem, &path), |flaw| Ok(rejected(&flaw, false)))
        }
        Subject::Branching(problem) if witness.kind == WitnessKind::Path => {
            let path = states(problem, witness)?;
            let flaw = flaw_of_branching(problem, &path, options, budget)?;
            Ok(flaw.map_or_else(|| failing_state(problem, &path), |flaw| rejected(&flaw, false)))
        }
        Subject::Branching(problem) => {
            let question = Question::new(None, String::new(), Subject::Finite(linear(problem)));
            answer(&Inquiry { question: &question, ..*inquiry }, witness)
        }
        Subject::Finite(problem) => {
            let (models, mut runs) = (ModelRuns { problem, options }, states(problem, witness)?);
            if let Some(flaw) = settle(&models, &mut runs, budget)? {
                return Ok(rejected(&flaw, false));
            }
            let mut answer =
                Answer::new(Verdict::of(problem.formula.prefix[0].quantifier == Quantifier::Exists), false);
            if answer.verdict == Verdict::Holds && !models.have_traces(budget)? {
                return Ok(vacuity::withdrawn(answer, NO_RUN_OF_MODEL));
            }
            show_states(inquiry, &mut answer, &models, &runs)?;
            explain::show_conflict(inquiry, &mut answer, &models, &runs).map(|()| answer)
        }
        Subject::Parameterized(problem @ Problem { system, property }) => {
            let names = system.vocabulary.variables.iter().map(|variable| variable.name.as_str());
            let witness = &witness.restricted(|_| names.clone().collect())?;
            let size = witness.size.or(options.size);
            let size = size.ok_or_else(|| Error::usage("the witness does not tell its size: pass --size"))?;
            let mut runs = configurations(&system.vocabulary, witness, size)?;
            let (holds, mut flaw) = match property {
                Property::Formula(formula) => (
                    formula.prefix[0].quantifier == Quantifier::Exists,
                    settle(&AutomataRuns { system, formula, size, options }, &mut runs, budget)?,
                ),
                _ => (false, flaw_of_configurations(problem, size, &runs, options, budget)?),
            };
            if flaw.is_none() && matches!(property, Property::Game { .. }) && !is_lost(inquiry, problem, size)? {
                flaw = Some("P2 wins at this size with other moves".to_owned());
            }
            if options.size.is_some_and(|asked| asked != size) {
                flaw = Some(format!("its size is {size}"));
            }
            let mut answer = Answer { size: Some(size), ..Answer::new(Verdict::of(holds), true) };
            match flaw {
                Some(flaw) => Ok(rejected(&flaw, true)),
                None => show_configurations(inquiry, &mut answer, problem, &runs).map(|()| answer),
            }
        }
    }
}
