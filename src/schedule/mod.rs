//! Decides the properties of an input: which engines run, how they share the time, and what a verdict needs beside
//! their result.

pub(crate) mod automata;
pub(crate) mod branching;
pub(crate) mod doubt;
mod models;
mod readings;
pub(crate) mod rules;
pub(crate) mod vacuity;

use std::time::{Duration, Instant};

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_race::portfolio::with_stack;

use crate::context::Context;
use crate::explain::census::census;
use crate::explain::statement::statement;
use crate::explain::suggest::Advisor;
use crate::inquiry::Inquiry;
use crate::load::input::{Input, Role};
use crate::load::question::{Loaded, Question, Subject};
use crate::load::validate;
use crate::options::Options;
use crate::report::{Answer, Cause, Measure, Report, Statistics, Verdict, Warning, WarningKind};
use crate::watchdog::Overrun;
use doubt::unknown;

/// Decides every property of the input. Running out of time or memory, or being cancelled, is an
/// unknown verdict and not an error.
pub fn check(input: &Input, options: &Options) -> Result<Report, Error> {
    let deadline = options.deadline();
    report(input, options, |loaded, budget| {
        if let Some(Question { subject: Subject::Rules(asked), .. }) = loaded.questions.first() {
            let least = asked.system().terms.sorts[0].least;
            if let Some(size) = options.size.filter(|&size| size < least) {
                return Err(vacuity::below_least_size(size, least).into());
            }
            loaded.warnings.extend(asked.lint(options, budget));
        }
        answer_all(&loaded.questions, input, options, deadline)
    })
}

pub(crate) fn report(
    input: &Input,
    options: &Options,
    answers: impl FnOnce(&mut Loaded, &Budget) -> Outcome<Vec<Answer>> + Send,
) -> Result<Report, Error> {
    validate(input, options)?;
    let budget = options.budget();
    let outcome = with_stack(|| {
        options.solver.probe(budget.interrupt())?;
        let loaded = input.load(options, &budget);
        let mut loaded = budget.status().map_err(Failure::from).and(loaded)?;
        let properties = answers(&mut loaded, &budget)?;
        let warning = |message: &String| Warning { kind: WarningKind::Input, message: message.clone(), path: None };
        let warnings = loaded.warnings.iter().map(warning).collect();
        Ok(Report { properties, warnings, ..Report::about(input) })
    });
    match outcome {
        Ok(report) => Ok(report),
        Err(Failure::Error(error)) => Err(error),
        Err(Failure::Stopped(stop)) => {
            let mut answer = doubt::unknown(input, stop, &budget);
            Advisor { input, property: None, options }.suggest(&mut answer);
            Ok(Report { properties: vec![answer], ..Report::about(input) })
        }
    }
}

impl Report {
    fn about(input: &Input) -> Report {
        Report { inputs: input.sources().map(|(_, source)| source.name().to_owned()).collect(), ..Report::default() }
    }
}

impl Overrun {
    /// The answers that a check had found before it overran. The other properties are unknown.
    pub fn report(self, input: &Input, options: &Options) -> Report {
        let mut properties = self.answers;
        if properties.is_empty() {
            properties.push(Answer::new(Verdict::Unknown, input.get(Role::Model).is_none()));
        }
        for answer in
            properties.iter_mut().filter(|answer| answer.verdict == Verdict::Unknown && answer.doubt.is_none())
        {
            answer.doubt = Some(doubt::stopped(self.stop));
            Advisor { input, property: answer.name.clone().as_deref(), options }.suggest(answer);
        }
        Report { properties, ..Report::about(input) }
    }
}

/// Each open property gets an equal share of the time that is left. Those that run out of it start
/// again for as long as the others leave them a clearly larger share.
fn answer_all(
    questions: &[Question],
    input: &Input,
    options: &Options,
    deadline: Option<Instant>,
) -> Outcome<Vec<Answer>> {
    let share = |open: usize| deadline.map(|end| end.saturating_duration_since(Instant::now()) / open as u32);
    for (number, question) in questions.iter().enumerate() {
        let open = Answer::new(Verdict::Unknown, input.get(Role::Model).is_none());
        options.watch.keep(number, &Answer { name: question.name.clone(), property: question.text.clone(), ..open });
    }
    let decide = |number: usize, time| {
        let keep = |answer: &Answer| options.watch.keep(number, answer);
        answer(&questions[number], input, options, time, keep).inspect(keep)
    };
    let mut tries = Vec::new();
    for number in 0..questions.len() {
        let time = share(questions.len() - number);
        tries.push((time, decide(number, time)?));
    }
    let late = |answer: &Answer| answer.doubt.as_ref().is_some_and(|doubt| doubt.cause == Cause::Timeout);
    let mut open: Vec<usize> = (0..tries.len()).filter(|&number| late(&tries[number].1)).collect();
    while let Some(number) = open.pop() {
        let useful = tries[number].0.map(|had| had + had / 4);
        let time = share(open.len() + 1).max(useful.map(|time| time + time / 2)).min(share(1));
        if time > useful && !options.cancel.is_cancelled() {
            tries[number].1 = decide(number, time)?;
        }
    }
    Ok(tries.into_iter().map(|(_, answer)| answer).collect())
}

/// `keep` gets the answer before any further work, which a watchdog might end.
fn answer(
    question: &Question,
    input: &Input,
    options: &Options,
    time: Option<Duration>,
    keep: impl Fn(&Answer),
) -> Outcome<Answer> {
    let (start, context) = (Instant::now(), Context::new(options));
    let budget = Budget::new(time, options.memory_limit, options.cancel.clone());
    context.progress(|| format!("checking {}", question.name.as_deref().unwrap_or("the property")));
    let inquiry = Inquiry { question, input, context: &context, budget: &budget };
    let mut answer = inquiry.finish(budget.check().map_err(Failure::from).and_then(|()| inquiry.decide()))?;
    if let Subject::Rules(asked) = &question.subject {
        keep(&answer);
        answer.census = census(&inquiry, asked, &answer)?;
    }
    let steps = context.measures().into_iter().map(|measure| Measure {
        step: measure.step.to_owned(),
        runs: measure.runs,
        seconds: measure.time.as_secs_f64(),
        sizes: measure.sizes.iter().map(|&(what, size)| (what.to_owned(), size)).collect(),
    });
    let (mut steps, seconds): (Vec<Measure>, _) = (steps.collect(), start.elapsed().as_secs_f64());
    let rest = seconds - steps.iter().map(|step| step.seconds).sum::<f64>();
    steps.push(Measure { step: "other".to_owned(), runs: 1, seconds: rest.max(0.0), sizes: Default::default() });
    Ok(Answer { statistics: Some(Statistics { seconds, steps }), ..answer })
}

impl Inquiry<'_> {
    pub fn decide(&self) -> Outcome<Answer> {
        let (answer, may_stick) = match &self.question.subject {
            Subject::Parameterized(problem) => self.parameterized(problem)?,
            Subject::Rules(asked) => return self.rules(asked),
            Subject::Finite(problem) if problem.model(0).counts_every_path => return self.invariant_of_model(problem),
            Subject::Finite(problem) => self.finite(problem)?,
            Subject::Branching(problem) => self.branching(problem)?,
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
        if let Subject::Rules(asked) = &self.question.subject {
            answer = rules::as_the_file_was_read(answer, asked);
        }
        answer.name.clone_from(&self.question.name);
        answer.property.clone_from(&self.question.text);
        answer.expected = self.question.expected.map(Verdict::of);
        answer.statement = statement(self, &answer);
        Advisor::of(self).suggest(&mut answer);
        Ok(answer)
    }
}
