//! The library's entry points: an input goes in, a report comes out.

use std::time::{Duration, Instant};

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_race::portfolio::with_stack;

use crate::context::Context;
use crate::driver::input::{Input, Loaded, Question, Role, Subject};
use crate::driver::{Advisor, Case, doubt};
use crate::options::Options;
use crate::report::{Answer, Cause, Measure, Report, Statistics, Tracks, Verdict, Warning, WarningKind, Witness};
use crate::watchdog::Overrun;

/// Decides every property of the input. Running out of time or memory, or being cancelled, is an
/// unknown verdict and not an error.
pub fn check(input: &Input, options: &Options) -> Result<Report, Error> {
    let deadline = options.deadline();
    report(input, options, |loaded, budget| {
        if let Some(Question { subject: Subject::Rules(asked), .. }) = loaded.questions.first() {
            let least = asked.system().terms.sorts[0].least;
            if let Some(size) = options.size.filter(|&size| size < least) {
                return Err(super::vacuity::below_least_size(size, least).into());
            }
            loaded.warnings.extend(asked.lint(options, budget));
        }
        answer_all(&loaded.questions, input, options, deadline)
    })
}

/// Checks a witness against the system and its one property, and explains it. A witness that does not
/// stand gives an unknown verdict. A path is extended to a lasso where the property needs one.
pub fn replay(input: &Input, options: &Options, witness: &Witness) -> Result<Report, Error> {
    report(input, options, |loaded, budget| {
        let case = Case { question: loaded.only()?, input, context: &Context::new(options), budget };
        Ok(vec![case.finish(case.replay(witness).and_then(|answer| case.confirm_witness(answer)))?])
    })
}

/// The name of each property that a protocol declares, and the verdict that its author expects.
pub fn properties(input: &Input, options: &Options) -> Result<Vec<(String, Option<Verdict>)>, Error> {
    let declared = |question: &Question| Some((question.name.clone()?, question.expected.map(Verdict::of)));
    with_budget(input, options, |budget| {
        Ok(input.load(options, budget)?.questions.iter().filter_map(declared).collect())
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
            let mut answer = super::unknown(input, stop, &budget);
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

/// What each bit of a letter of hand-written advice means, and a file to fill in.
pub fn tracks(input: &Input, options: &Options) -> Result<Tracks, Error> {
    with_question(input, options, |question, budget| {
        let Subject::Parameterized(problem) = &question.subject else {
            return Err(Error::usage("finite-state models need no advice, so they have no tracks").into());
        };
        let (tracks, skeleton) = hyperreg_regular::tracks(problem, budget)?;
        Ok(Tracks { tracks, skeleton })
    })
}

/// Runs work that has no unknown verdict to give, so that a stopped budget is an error.
pub(crate) fn with_budget<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    validate(input, options)?;
    let budget = options.budget();
    let outcome = with_stack(|| work(&budget));
    Ok(budget.status().map_err(Failure::from).and(outcome)?)
}

/// The same for work on the input's properties, with a rule system as automata.
pub(crate) fn with_loaded<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Loaded, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    with_budget(input, options, |budget| {
        let mut loaded = input.load(options, budget)?;
        loaded.use_automata(budget)?;
        work(&loaded, budget)
    })
}

/// The same for work on exactly one property.
pub(crate) fn with_question<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Question, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    with_loaded(input, options, |loaded, budget| work(loaded.only()?, budget))
}

impl Loaded {
    pub(crate) fn only(&self) -> Result<&Question, Error> {
        let is_checked = |question: &&Question| !matches!(question.subject, Subject::Skipped(_));
        let checked: Vec<&Question> = self.questions.iter().filter(is_checked).collect();
        match checked[..] {
            [question] => return Ok(question),
            [] => return Err(Error::usage("this needs an LTLSPEC, an INVARSPEC or --formula")),
            _ => {}
        }
        let names: Vec<&str> = checked.iter().filter_map(|question| question.name.as_deref()).collect();
        Err(Error::usage(format!("choose one property with --property: {}", names.join(", "))))
    }
}

fn validate(input: &Input, options: &Options) -> Result<(), Error> {
    input.fits(options)?;
    for (flag, size) in [("--size", options.size), ("--max-size", options.max_size)] {
        if flag == "--size" && size.is_some() && input.get(Role::Model).is_some() {
            return Err(Error::usage(format!("{flag} does not go with --model: a finite-state model has no sizes")));
        }
        if size.is_some_and(|size| size > limits::SIZE) {
            return Err(Error::usage(format!("{flag} is past the limit of {} processes", limits::SIZE)));
        }
    }
    let counts =
        [("--size", options.size), ("--max-states", options.max_states), ("--relation-bound", options.relation_bound)];
    match counts.into_iter().chain([("--jobs", Some(options.jobs))]).find(|(_, count)| *count == Some(0)) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} must be at least 1"))),
        None => Ok(()),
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
        answer(&questions[number], input, options, time).inspect(|answer| options.watch.keep(number, answer))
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

fn answer(question: &Question, input: &Input, options: &Options, time: Option<Duration>) -> Outcome<Answer> {
    let (start, context) = (Instant::now(), Context::new(options));
    let budget = Budget::new(time, options.memory_limit, options.cancel.clone());
    context.progress(|| format!("checking {}", question.name.as_deref().unwrap_or("the property")));
    let case = Case { question, input, context: &context, budget: &budget };
    let answer = case.finish(budget.check().map_err(Failure::from).and_then(|()| case.decide()))?;
    let steps = context.measures().into_iter().map(|measure| Measure {
        step: measure.step.to_owned(),
        runs: measure.runs,
        seconds: measure.time.as_secs_f64(),
        sizes: measure.sizes.iter().map(|&(what, size)| (what.to_owned(), size)).collect(),
    });
    Ok(Answer {
        statistics: Some(Statistics { seconds: start.elapsed().as_secs_f64(), steps: steps.collect() }),
        ..answer
    })
}
