//! Turns what the deciders found into an [`Answer`]: witnesses are checked, shortened and explained.

mod candidate;
pub(crate) mod check;
pub(crate) mod conform;
pub(crate) mod describe;
pub(crate) mod doubt;
mod explain;
pub(crate) mod export;
mod fairness;
pub(crate) mod input;
pub(crate) mod proof;
mod readings;
mod regex;
pub(crate) mod replay;
pub(crate) mod rules;
mod semantics;
mod shorten;
pub(crate) mod simulate;
mod specifications;
mod suggest;
pub(crate) mod vacuity;
pub(crate) mod validate;

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_budget::{Budget, Stop};
use hyperreg_check::witness::Flaw;
use hyperreg_instance::finite;
use hyperreg_model::Runs;
use hyperreg_model::error::{Error, Failure, Outcome, ensured};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;
use hyperreg_model::logic::{Hyper, Quantifier};
use hyperreg_model::text::count;
use hyperreg_race::portfolio::attempt;
use hyperreg_regular::{Conclusion, Supplied};

use crate::context::Context;
use crate::driver::input::{Input, Question, Role, Subject};
use crate::options::{Deadlock, Options};
use crate::report::{Answer, Explanation, Remedy, Verdict, Warning, WarningKind, Witness, WitnessKind};
use candidate::Candidate;
use semantics::{Instance, Models, Semantics};

pub(crate) use suggest::Advisor;

/// The most work for each search that only adds to an answer.
const EXTRA_WORK: u64 = 1_500_000;

/// One property on its way to an answer.
pub(crate) struct Case<'a> {
    pub question: &'a Question,
    pub input: &'a Input,
    pub context: &'a Context<'a>,
    pub budget: &'a Budget,
}

pub(crate) fn unknown(input: &Input, stop: Stop, budget: &Budget) -> Answer {
    Answer {
        doubt: Some(doubt::stopped_within(stop, budget)),
        ..Answer::new(Verdict::Unknown, input.get(Role::Model).is_none())
    }
}

fn own_check(flaw: Flaw) -> Outcome<()> {
    flaw.map_or(Ok(()), |flaw| Err(Error::internal(format!("the witness fails its check: {flaw}")).into()))
}

/// Whether lassos for the outermost block show this verdict.
fn has_witness<A>(formula: &Hyper<A>, holds: bool) -> bool {
    holds == (formula.prefix[0].quantifier == Quantifier::Exists)
}

fn vacuous(answer: &mut Answer, cause: &str) {
    let message = format!("the verdict is vacuous: {cause}");
    answer.warnings.push(Warning { kind: WarningKind::Vacuous, message, path: None });
}

impl Case<'_> {
    pub fn decide(&self) -> Outcome<Answer> {
        let (answer, may_stick) = match &self.question.subject {
            Subject::Parameterized(problem) => self.parameterized(problem)?,
            Subject::Rules(asked) => return self.rules(asked),
            Subject::Finite(problem) if problem.model(0).counts_every_path => return self.invariant_of_model(problem),
            Subject::Finite(problem) => self.finite(problem)?,
            Subject::Skipped(language) => return Ok(self.skipped(language)),
        };
        self.confirm(answer, may_stick)
    }

    /// Adds what the question says and what to do next. A stopped budget becomes an unknown verdict.
    pub fn finish(&self, outcome: Outcome<Answer>) -> Outcome<Answer> {
        let mut answer = match outcome {
            Err(Failure::Stopped(stop)) => unknown(self.input, stop, self.budget),
            outcome => outcome?,
        };
        answer.name.clone_from(&self.question.name);
        answer.property.clone_from(&self.question.text);
        answer.expected = self.question.expected.map(Verdict::of);
        self.advisor().suggest(&mut answer);
        Ok(answer)
    }

    fn advisor(&self) -> Advisor<'_> {
        Advisor { input: self.input, property: self.question.name.as_deref(), options: self.context.options }
    }

    /// Work that the verdict does not need, so that running out of budget costs only its result.
    fn extra<T>(&self, step: &'static str, work: impl FnOnce(&Budget) -> Outcome<T>) -> Outcome<Option<T>> {
        match self.context.timed(step, || attempt(self.budget, EXTRA_WORK, |budget| work(&budget))) {
            Err(Failure::Stopped(_)) => Ok(None),
            outcome => outcome,
        }
    }

    /// Suggests an invariant that the witness breaks just before `step`, if every start satisfies it.
    fn propose(&self, answer: &mut Answer, step: usize, blamed: &[usize], part: &str) -> Outcome<()> {
        let Some(candidate) = answer.witness.as_ref().and_then(|witness| Candidate::new(witness, step, blamed, part))
        else {
            return Ok(());
        };
        let admits_starts = self.extra("suggestions", |budget| match &self.question.subject {
            Subject::Parameterized(problem) => candidate.admits_configurations(&problem.system, budget),
            Subject::Rules(asked) => candidate.admits_starts(&asked.file, budget),
            Subject::Finite(problem) => candidate.admits_states(problem, self.context.options, budget),
            Subject::Skipped(_) => Ok(false),
        })?;
        if admits_starts == Some(true) {
            let (formula, step) = (candidate.formula, step - 1);
            let message =
                format!("A candidate invariant, which every start satisfies and step {step} breaks:\n`{formula}`");
            answer.suggestions.push(suggest::plain(Remedy::CandidateInvariant { formula, step }, message));
        }
        Ok(())
    }

    fn deadlock(&self, answer: &mut Answer, place: &str, path: Witness) {
        let effect = match self.context.options.deadlock {
            Deadlock::Both => "",
            Deadlock::Drop => ", and runs that get stuck are not checked",
            Deadlock::Stutter => return,
        };
        let message = format!("{place} can deadlock after {}{effect}", count(path.traces[0].steps.len() - 1, "step"));
        answer.warnings.push(Warning { kind: WarningKind::Deadlock, message, path: Some(path) });
    }

    /// Shows and explains lassos that have passed their check. Returns whether the failure may need the loop.
    fn show_lassos<M: Semantics>(
        &self,
        answer: &mut Answer,
        semantics: &M,
        runs: &Runs<M::State>,
        describe: impl Fn(&Runs<M::State>, WitnessKind) -> Witness,
    ) -> Outcome<bool> {
        let holds = answer.verdict == Verdict::Holds;
        let witness = describe(runs, if holds { WitnessKind::Example } else { WitnessKind::Counterexample });
        let finding = self.extra("explanation", |budget| explain::lassos(semantics, runs, holds, budget))?;
        let (mut explanation, is_finite) =
            finding.unwrap_or_else(|| (explain::plain(format!("The formula is {holds} below.")), false));
        explain::add_difference(&mut explanation, &witness);
        answer.witness = Some(witness);
        if let (true, Some(step), Some(part)) = (is_finite, explanation.step, &explanation.part) {
            let blamed: Vec<usize> =
                explanation.bindings.iter().flat_map(|binding| binding.processes.clone()).collect();
            self.propose(answer, step, &blamed, part)?;
        }
        answer.explanation = Some(explanation);
        Ok(!is_finite)
    }

    /// Narrows down a violation with an alternation, which takes further searches.
    fn show_conflict<M: Semantics>(&self, answer: &mut Answer, semantics: &M, runs: &Runs<M::State>) -> Outcome<()> {
        if answer.verdict == Verdict::Violated
            && semantics.alternates()
            && let Some(mut explanation) =
                self.extra("explanation", |budget| explain::conflict(semantics, runs, budget))?
        {
            answer.witness.iter().for_each(|witness| explain::add_difference(&mut explanation, witness));
            answer.explanation = Some(explanation);
        }
        Ok(())
    }

    /// Takes lassos that have passed their check.
    fn shortened<M: Semantics>(&self, semantics: &M, runs: Runs<M::State>) -> Outcome<Runs<M::State>> {
        let shorter = self.extra("shortening", |budget| shorten::shorten(semantics, &runs, budget))?;
        let Some(shorter) = shorter.filter(|shorter| *shorter != runs) else { return Ok(runs) };
        own_check(validate::moves(semantics, &shorter, self.budget)?)?;
        if !semantics.alternates() {
            own_check(validate::meaning(semantics, &shorter, self.budget)?)?;
        }
        Ok(shorter)
    }

    /// Takes a witness that has passed its check.
    fn show_configurations(&self, answer: &mut Answer, problem: &Problem, runs: &Runs<Configuration>) -> Outcome<()> {
        let (system, options, run) = (&problem.system, self.context.options, &runs.traces[0]);
        let (size, last) = (run[0].len(), run.len() - 1);
        let describe = |runs: &_, names: &[&str], kind| describe::configurations(system, runs, names, kind);
        match &problem.property {
            Property::Formula(formula) => {
                let instance = Instance { system, formula, size, options };
                let names: Vec<&str> = formula.prefix.iter().map(|trace| trace.name.as_str()).collect();
                let needs_loop =
                    self.show_lassos(answer, &instance, runs, |runs, kind| describe(runs, &names, kind))?;
                self.show_conflict(answer, &instance, runs)?;
                // Fairness cannot mend what has failed after finitely many steps.
                let has_failed =
                    instance.alternates() && answer.explanation.as_ref().is_some_and(|found| found.step.is_some());
                if needs_loop
                    && !has_failed
                    && answer.verdict == Verdict::Violated
                    && let Some(Some(assumption)) =
                        self.extra("suggestions", |budget| fairness::that_helps(&instance, budget))?
                {
                    let message = format!("Assume fairness. The property holds at size {size} if {assumption}.");
                    let remedy = Remedy::AssumeFairness { assumption: assumption.to_owned(), size };
                    answer.suggestions.push(suggest::plain(remedy, message));
                }
            }
            Property::Safety { bad } => {
                answer.witness = Some(describe(runs, &["t"], WitnessKind::Path));
                let summary = format!("A bad configuration is reached after {}.", count(last, "step"));
                let is_stuck = self
                    .extra("explanation", |budget| semantics::can_move(&system.step, &run[last], budget))?
                    == Some(false);
                let summary = if is_stuck { summary + " No step leads on from it." } else { summary };
                answer.explanation = Some(Explanation { step: Some(last), ..explain::plain(summary) });
                let matters = |&process: &usize| {
                    let mut undone = run[last].clone();
                    undone[process].clone_from(&run[0][process]);
                    !bad.has(&undone)
                };
                self.propose(answer, last, &(0..size).filter(matters).collect::<Vec<_>>(), "")?;
            }
            Property::Game { .. } => {
                answer.witness = Some(describe(runs, &["t"], WitnessKind::Play));
                let end = if runs.loop_start.is_some() { "goes on for ever" } else { "ends where P2 cannot move" };
                answer.explanation = Some(explain::plain(format!("P1 can keep the game out of F. This play {end}.")));
            }
        }
        Ok(())
    }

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
                answer.explanation = (!holds).then(|| explain::no_trace(formula));
            }
            (_, None) if holds => {}
            (property, witness) => {
                let mut runs = ensured(witness, "witness")?;
                let check = || validate::configurations(problem, size, &runs, options, budget);
                own_check(self.context.timed("witness check", check)?)?;
                if let Property::Formula(formula) = property {
                    runs = self.shortened(&Instance { system: &problem.system, formula, size, options }, runs)?;
                }
                self.show_configurations(&mut answer, problem, &runs)?;
            }
        }
        if !holds && options.size.is_none() {
            let holds_at = |size, budget: &Budget| {
                let options = Options { size: Some(size), max_size: None, progress: None, ..options.clone() };
                Ok(
                    match hyperreg_regular::decide(
                        problem,
                        Supplied::default(),
                        &Context::new(&options).for_regular(),
                        budget,
                    )? {
                        (Conclusion::AtSize { holds, .. }, findings) => {
                            vacuity::at_size(problem, &findings).is_none().then_some(holds)
                        }
                        _ => return Err(budget.stop(Stop::Yielded).into()),
                    },
                )
            };
            let least = self.extra("suggestions", |budget| self.advisor().least_size(size, holds_at, budget))?;
            answer.suggestions.splice(0..0, least.flatten());
        }
        Ok(answer)
    }

    /// The answer in the first reading, and whether a run that it speaks of may get stuck.
    fn parameterized(&self, problem: &Problem) -> Outcome<(Answer, bool)> {
        let (conclusion, findings) =
            hyperreg_regular::decide(problem, self.input.supplied(), &self.context.for_regular(), self.budget)?;
        let unknown =
            |doubt| Answer { doubt: Some(doubt::of_regular(doubt, &findings)), ..Answer::new(Verdict::Unknown, true) };
        let mut answer = match conclusion {
            Conclusion::Proved(proof) => match self.regular_proof(*proof) {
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
            self.deadlock(&mut answer, &format!("at size {}, the system", runs.traces[0][0].len()), path);
        }
        Ok((answer, may_stick && !findings.sizeless))
    }

    /// Takes a witness that has passed its check.
    fn show_states(&self, answer: &mut Answer, models: &Models, runs: &Runs<State>) -> Outcome<()> {
        self.show_lassos(answer, models, runs, |runs, kind| describe::states(models.problem, runs, 0, kind)).map(drop)
    }

    /// The answer in the first reading, and whether a run may get stuck.
    fn finite(&self, problem: &FiniteProblem) -> Outcome<(Answer, bool)> {
        let decision = finite::check_models(problem, None, &self.context.for_instance(), self.budget)?;
        self.budget.status()?;
        let mut answer = Answer::new(Verdict::of(decision.holds), false);
        if decision.traceless && decision.holds {
            answer = vacuity::withdrawn(answer, vacuity::NO_RUN_OF_MODEL);
        } else if has_witness(&problem.formula, decision.holds) {
            let (runs, options) = (ensured(decision.witness, "witness")?, self.context.options);
            own_check(self.context.timed("witness check", || validate::states(problem, &runs, options, self.budget))?)?;
            let models = Models { problem, options };
            self.show_states(&mut answer, &models, &self.shortened(&models, runs)?)?;
        } else if !decision.holds {
            answer.explanation = Some(explain::no_trace(&problem.formula));
        }
        let may_stick = decision.deadlock.is_possible();
        if let Some((trace, path)) = decision.deadlock.path().filter(|(_, path)| !path.is_empty()) {
            let path =
                describe::states(problem, &Runs { traces: vec![path], loop_start: None }, trace, WitnessKind::Path);
            self.deadlock(&mut answer, problem.model(trace).source.name(), path);
        }
        Ok((answer, may_stick))
    }
}
