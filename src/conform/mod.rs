//! Runs an implementation against its protocol, and converts the runs that both can take.

mod program;
mod random;
mod recording;
mod schedule;
mod session;
mod tla_trace;
mod wire;

use std::time::Duration;

use hyperreg_budget::Budget;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_formats::templates::DEADLOCK_FREEDOM;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::limits;
use hyperreg_model::rules::{Goal, RuleSystem, Var};

use crate::load::input::{Input, Role};
use crate::load::question::Subject;
use crate::load::rules::{Reading, RuleFile};
use crate::load::with_budget;
use crate::options::Options;
use crate::replay::replay;
use crate::report::{Answer, Conformance, Conformity, Verdict, Witness, WitnessKind};
use crate::runs::names::{self, Names};
use program::Program;
use schedule::{Schedule, execution};
use session::{Session, Trial, difference};

pub use recording::Recording;

/// The rule system of the input as a check reads it, with the user's variables and rules alone.
fn any_system(input: &Input, options: &Options, budget: &Budget) -> Outcome<RuleSystem> {
    let source =
        input.get(Role::Protocol).ok_or_else(|| Error::usage("this needs the rules of a protocol: pass --protocol"))?;
    let reading = Reading {
        is_whole: input.get(Role::Formula).is_some(),
        finds_nodes: options.size.is_some(),
        ..Reading::default()
    };
    Ok(RuleFile::read(source, options, reading, budget)?.plain_system())
}

/// The same, if it has finitely many states at each size.
fn system(input: &Input, options: &Options, budget: &Budget) -> Outcome<RuleSystem> {
    let system = any_system(input, options, budget)?;
    names::ensure_finite(&system.terms)?;
    Ok(system)
}

/// `names` are those of the traces, as far as they have any.
fn witness(checker: &Checker, execution: &Execution, names: &[&str]) -> Witness {
    let traces = execution.firings.len();
    let own: Vec<String> =
        (0..traces).map(|at| names.get(at).map_or_else(|| format!("t{}", at + 1), |&name| name.to_owned())).collect();
    let is_path = traces == 1 && execution.runs.loop_start.is_none();
    let kind = if is_path { WitnessKind::Path } else { WitnessKind::Counterexample };
    Names::new(checker.system, checker.instance).witness(
        execution,
        &own.iter().map(String::as_str).collect::<Vec<_>>(),
        kind,
    )
}

/// Which program to run, and what to ask of it. Start from [`Trials::new`] and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trials {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The time that it has for each reply.
    pub patience: Duration,
    /// The runs to take it through. Without any, they are random.
    pub recording: Option<Recording>,
    /// The same seed gives the same random runs in one release.
    pub seed: u64,
    /// How many random runs to take, shared among the sizes.
    pub runs: usize,
    /// How often each of them fires an enabled rule. Before each time, it attempts any rule at all.
    pub steps: usize,
}

impl Trials {
    /// Random runs of this program.
    pub fn new(command: Vec<String>) -> Trials {
        Trials { command, patience: Duration::from_secs(10), recording: None, seed: 0, runs: 100, steps: 50 }
    }

    fn open<'a>(&self, system: &RuleSystem, budget: &'a Budget) -> Outcome<Session<'a>> {
        Session::new(system, Program::start(&self.command, self.patience, budget)?)
    }
}

fn conclude(session: Session, outcome: Conformity) -> Outcome<Conformance> {
    let Session { program, runs, coverage, .. } = session;
    program.finish()?;
    Ok(Conformance { outcome, property: None, explanation: None, departure: None, witness: None, runs, coverage })
}

fn departs(mut session: Session, checker: &Checker, trial: Trial) -> Outcome<Conformance> {
    let Trial { path, departure, .. } = session.shorten(checker, trial)?;
    let witness = Some(witness(checker, &execution(&[path], None), &[]));
    Ok(Conformance { departure, witness, ..conclude(session, Conformity::Departs)? })
}

/// A violation of the one property that the input names.
struct Violation {
    answer: Answer,
    /// The names of the variables that the property reads.
    reads: Vec<String>,
    is_deadlock: bool,
}

/// `None` if the input names no single property, or the recording does not violate it.
fn violation(input: &Input, options: &Options, recording: &Recording) -> Result<Option<Violation>, Error> {
    let shape = with_budget(input, options, |budget| {
        if input.get(Role::Formula).is_none() && input.rules(options, budget)?.properties.is_empty() {
            return Ok(None);
        }
        let loaded = input.load(options, budget)?;
        let Ok(Subject::Rules(asked)) = loaded.only().map(|question| &question.subject) else { return Ok(None) };
        let terms = &asked.system().terms;
        let reads = terms.reads(asked.property.atoms()).into_iter().map(|it| terms.variable(it).name.clone());
        let is_deadlock =
            matches!(&asked.property.goal, Goal::Safety(checks) if checks.iter().any(|it| it.name == DEADLOCK_FREEDOM));
        Ok(Some((reads.collect(), is_deadlock)))
    })?;
    let Some((reads, is_deadlock)) = shape else { return Ok(None) };
    let answer = replay(input, options, &recording.to_witness(input, options)?)?.properties.swap_remove(0);
    match &answer.doubt {
        Some(doubt) if doubt.cause != crate::report::Cause::Rejected => Err(Error::input(&doubt.reason)),
        // The path to a run-time error stops before the firing that fails, so following it shows nothing of the code.
        _ if answer.run_time_error.is_some() => Ok(None),
        _ => Ok((answer.verdict == Verdict::Violated).then_some(Violation { answer, reads, is_deadlock })),
    }
}

/// The code has the violation if it takes every step of the witness, and agrees with it on all that
/// the property reads. In other variables it may leave the model. Where the violation needs a run to
/// stay stuck, the code must be stuck too.
fn reproduce(
    mut session: Session,
    schedule: &Schedule,
    checker: &Checker,
    Violation { answer, reads, is_deadlock }: Violation,
) -> Outcome<Conformance> {
    let is_read = |variable: &Var| reads.contains(&checker.system.terms.variable(*variable).name);
    let names: Vec<&str> =
        answer.witness.iter().flat_map(|witness| &witness.traces).map(|run| run.name.as_str()).collect();
    let (mut paths, mut departure, mut deviation) = (Vec::new(), None, None);
    for (model, trace) in schedule.paths(checker)?.iter().zip(&names) {
        let mut trial = session.start(checker, &model.states[0])?;
        for (step, state) in model.states.iter().enumerate() {
            let has_moved = step == 0 || session.attempt(checker, &mut trial, &model.firings[step - 1])?;
            let found = match has_moved {
                true => difference(
                    checker,
                    checker.system.shown_variables().filter(is_read),
                    trial.path.end(),
                    ("witness", state),
                ),
                false => Some("the code does not follow the witness".to_owned()),
            };
            if let Some(found) = found {
                deviation.get_or_insert(format!("At step {step} of trace {trace}, {found}."));
                break;
            }
        }
        let stays = is_deadlock || schedule.lasso.is_some_and(|(length, _)| model.firings.len() < length);
        if stays
            && deviation.is_none()
            && let Some(name) = session.way_on(checker, &mut trial)?
        {
            let step = model.firings.len();
            deviation =
                Some(format!("At step {step} of trace {trace}, the witness is stuck and the code fires {name}."));
        }
        departure = departure.or(trial.departure);
        paths.push(trial.path);
    }
    let outcome = if deviation.is_none() { Conformity::Reproduced } else { Conformity::NotReproduced };
    let witness = deviation.is_none().then(|| witness(checker, &execution(&paths, schedule.lasso), &names));
    let explanation = deviation.or(answer.explanation.map(|explanation| explanation.summary));
    Ok(Conformance { property: answer.name, explanation, departure, witness, ..conclude(session, outcome)? })
}

/// Drives an implementation of the input's protocol over lines of JSON on its standard streams.
///
/// A recording that violates the input's one property is looked for in the code. Any other run, stored
/// or random, must be taken as the model takes it. A program that crashes, hangs or prints anything
/// but replies is an error.
pub fn conform(input: &Input, options: &Options, trials: &Trials) -> Result<Conformance, Error> {
    let Some(recording) = &trials.recording else {
        if trials.steps > limits::LASSO_STEPS {
            return Err(Error::usage(format!("--steps is past the limit of {}", limits::LASSO_STEPS)));
        }
        return with_budget(input, options, |budget| {
            let system = &system(input, options, budget)?;
            let mut session = trials.open(system, budget)?;
            match random::departure(&mut session, system, trials, options, budget)? {
                Some((instance, trial)) => departs(session, &Checker { system, instance: &instance, budget }, trial),
                None => conclude(session, Conformity::Conforms),
            }
        });
    };
    let violation = violation(input, options, recording)?;
    recording.with_schedule(input, options, |schedule, checker| {
        let mut session = trials.open(checker.system, checker.budget)?;
        if let Some(violation) = violation {
            return reproduce(session, schedule, checker, violation);
        }
        for plan in &schedule.plans {
            let trial = session.follow(checker, &plan.start, &plan.firings)?;
            if trial.departure.is_some() {
                return departs(session, checker, trial);
            }
        }
        conclude(session, Conformity::Conforms)
    })
}
