//! Where an input has two readings and the user has not chosen, a verdict needs both to agree.
//!
//! A run that gets stuck may be dropped or repeat its last state, and another tool may group the operators of a
//! formula in another way. The first reading drops such runs and has the grouping of the formula's own reader.
//! Its answer, with its evidence, is the one that is shown when the readings agree.

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Problem, Property, System};
use hyperreg_model::error::{ErrorKind, Failure, Outcome};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_regular::Conclusion;

use super::automata::decide_unaided;
use super::doubt;
use crate::explain::suggest::{self, Advisor};
use crate::inquiry::Inquiry;
use crate::load::input::Input;
use crate::load::question::{Question, Subject};
use crate::options::{Deadlock, Engine, Options};
use crate::report::{Answer, Cause, Doubt, Remedy, Suggestion, Verdict, WarningKind, WitnessKind};

/// A choice that the user has left open.
struct Choice {
    /// Each reading, in words that can follow a verdict.
    readings: [String; 2],
    /// How to choose, in a few words and as a suggestion for each reading.
    how: &'static str,
    suggestions: [Suggestion; 2],
}

fn cause(answer: &Answer) -> Option<Cause> {
    answer.doubt.as_ref().map(|doubt| doubt.cause)
}

/// Takes back the sizes at which an unknown verdict says that the property holds, since only one reading was tried.
fn unconfirmed(mut answer: Answer) -> Answer {
    answer.doubt.iter_mut().for_each(|doubt| doubt.holds_up_to = 0);
    answer
}

impl Choice {
    /// The unknown verdict that shows both answers.
    fn undecided(self, first: Answer, second: Answer) -> Answer {
        let shown = |answer: &Answer, reading: &str| match &answer.doubt {
            Some(doubt) => format!("{} {reading} ({})", answer.verdict, doubt.reason),
            None => format!("{} {reading}", answer.headline()),
        };
        let (one, other) = (shown(&first, &self.readings[0]), shown(&second, &self.readings[1]));
        let reason = format!("the input has two readings: {one}, but {other}; {}", self.how);
        // A second reading that met a limit keeps that cause, so that it gets more time or memory.
        let doubt = match second.doubt.filter(|doubt| doubt.cause != Cause::Vacuous) {
            Some(doubt) if first.verdict == Verdict::Holds => Doubt { reason, ..doubt },
            Some(doubt) => Doubt::new(doubt.cause, reason),
            None => Doubt::new(Cause::Ambiguous, reason),
        };
        Answer {
            doubt: Some(doubt),
            rejection: first.rejection,
            warnings: first.warnings,
            suggestions: self.suggestions.into(),
            ..Answer::new(Verdict::Unknown, first.parameterized)
        }
    }
}

impl Inquiry<'_> {
    pub(crate) fn ask(&self, question: &Question, input: &Input, options: &Options) -> Outcome<Answer> {
        match (Inquiry { question, input, context: &self.context.with(options), budget: self.budget }).decide() {
            Err(Failure::Stopped(stop)) => Ok(doubt::unknown(input, stop, self.budget)),
            outcome => outcome,
        }
    }

    /// Decides the second reading. Hand-written advice is meant for the first, so here it is only a first try.
    fn second(&self, first: &Answer, question: &Question, options: &Options) -> Outcome<Answer> {
        let (options, supplied) = (Options { advice_files: false, ..options.clone() }, self.input.supplied());
        if first.verdict == Verdict::Holds && supplied.invariant.or(supplied.relation).is_some() {
            match self.ask(question, self.input, &options) {
                Ok(answer) if answer.verdict == Verdict::Unknown => {}
                Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => {}
                outcome => return outcome,
            }
        }
        self.ask(question, &self.input.without_advice(), &options)
    }

    fn compare(&self, first: Answer, second: Answer, choice: Choice) -> Outcome<Answer> {
        match (first.verdict, second.verdict) {
            (Verdict::Holds, Verdict::Holds) => return Ok(first),
            (Verdict::Violated, Verdict::Violated) if first.size == second.size => {
                return Ok(Answer { smaller_undecided: first.smaller_undecided || second.smaller_undecided, ..first });
            }
            // They differ at the smaller size, but the larger one may violate both.
            (Verdict::Violated, Verdict::Violated) => {
                let options = Options { size: first.size.max(second.size), ..self.context.options.clone() };
                let both = self.ask(self.question, &self.input.without_advice(), &options)?;
                if both.verdict == Verdict::Violated {
                    return Ok(Answer { smaller_undecided: true, rejection: first.rejection, ..both });
                }
            }
            _ if [&first, &second].map(cause) == [Some(Cause::Vacuous); 2] => return Ok(first),
            _ => {}
        }
        Ok(choice.undecided(first, second))
    }

    /// Whether a short search proves that no size reaches a deadlock.
    fn never_sticks(&self, system: &System) -> Outcome<bool> {
        let proved = self.extra("deadlocks", |budget| {
            let bad = Bdds::scope(budget, |g| {
                // Most systems have a step from every start and from wherever a step leads.
                let (stuck, own) = (system.deadlocks(g)?, g.vars((0..system.width() as u32).map(|bit| 2 * bit)));
                let entered = system.step.load(g, |var| var).project(g, own).shift(g, -1);
                let is_entered = !system.initial.load(g, |var| var).union(&entered).intersect(g, &stuck)?.is_empty();
                Ok::<_, Failure>(is_entered.then(|| stuck.store(g)))
            })?;
            let Some(bad) = bad else { return Ok(true) };
            let problem = Problem { system: system.clone(), property: Property::Safety { bad } };
            let options = Options { engine: Engine::Auto, jobs: 1, ..Options::default() };
            let (found, _) = decide_unaided(&problem, &options, budget)?;
            Ok(matches!(found, Conclusion::Proved(_)))
        })?;
        Ok(proved == Some(true))
    }

    /// Compares the answer that drops stuck runs with the one that repeats their last state.
    fn with_stuck_runs(&self, first: Answer) -> Outcome<Answer> {
        let (options, question) = (self.context.options, self.question);
        let is_open = first.verdict != Verdict::Unknown || cause(&first) == Some(Cause::Vacuous);
        // Lassos that settle a formula by themselves are runs in both readings.
        let is_settled = |alternates: bool| first.witness.is_some() && !alternates;
        let subject = match &question.subject {
            Subject::Parameterized(Problem { system, property: property @ Property::Formula(formula) }) => {
                let is_seen = first.warnings.iter().any(|warning| warning.kind == WarningKind::Deadlock);
                if !is_open {
                    return Ok(unconfirmed(first));
                } else if options.size.is_some() && is_settled(formula.outer_block() < formula.prefix.len())
                    || options.size.is_none() && !is_seen && self.never_sticks(system)?
                {
                    return Ok(first);
                }
                let system = system.stuttering(&Bdds::new(self.budget.clone()))?;
                Subject::Parameterized(Problem { system, property: property.clone() })
            }
            Subject::Finite(problem @ FiniteProblem { formula, .. })
                if is_open && !is_settled(formula.outer_block() < formula.prefix.len()) =>
            {
                Subject::Finite(problem.clone())
            }
            Subject::Branching(problem)
                if is_open && first.witness.as_ref().is_none_or(|it| it.kind == WitnessKind::Path) =>
            {
                Subject::Branching(problem.clone())
            }
            _ => return Ok(first),
        };
        let other = Question::new(question.name.clone(), question.text.clone(), subject);
        let second = self.second(&first, &other, &Options { deadlock: Deadlock::Stutter, ..options.clone() })?;
        let choose = |deadlock, flag: &str, message| {
            let remedy = Remedy::ChooseReading { reading: format!("--deadlock {flag}") };
            Advisor::of(self).rerun(remedy, message, |options| options.deadlock = deadlock)
        };
        let choice = Choice {
            readings: ["with --deadlock drop", "with --deadlock stutter"].map(String::from),
            how: "choose one",
            suggestions: [
                choose(Deadlock::Drop, "drop", "Leave out the runs that get stuck."),
                choose(Deadlock::Stutter, "stutter", "Or let a run that gets stuck repeat its last state."),
            ],
        };
        self.compare(first, second, choice)
    }

    /// Takes the answer in the first reading, and gives the one that all readings allow.
    pub(super) fn confirm(&self, mut answer: Answer, may_stick: bool) -> Outcome<Answer> {
        let options = self.context.options;
        if may_stick && options.deadlock == Deadlock::Both {
            answer = self.with_stuck_runs(answer)?;
        }
        let Some(regrouped) = self.question.regrouped.as_ref().filter(|_| !self.input.has_one_grouping) else {
            return Ok(answer);
        };
        if answer.verdict == Verdict::Unknown {
            return Ok(unconfirmed(answer));
        }
        let second = self.second(&answer, &regrouped.formula, options)?;
        let choose = |part: &String| {
            suggest::plain(
                Remedy::ChooseReading { reading: part.clone() },
                format!("Write `{part}`, if that is meant."),
            )
        };
        let readings = regrouped.parts.each_ref().map(|part| format!("as `{part}`"));
        let choice = Choice { readings, how: "add parentheses", suggestions: regrouped.parts.each_ref().map(choose) };
        self.compare(answer, second, choice)
    }

    /// The same for the answer of a stored witness, which speaks of its own size alone.
    pub(crate) fn confirm_witness(&self, answer: Answer) -> Outcome<Answer> {
        let options = Options { size: answer.size, ..self.context.options.clone() };
        let input = &self.input.without_advice();
        Inquiry { input, context: &self.context.with(&options), ..*self }.confirm(answer, true)
    }
}
