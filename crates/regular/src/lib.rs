//! Decides a property for every number of processes: searches for advice beside refutation.

mod arena;
pub mod config;
mod counting;
pub mod files;
mod oracle;
mod plans;
mod play;
mod ranking;
mod refute;
mod restriction;
mod sat;
mod schedule;
mod searches;
mod shared;
mod strategies;
mod supplied;
pub mod tuning;

use std::sync::{Arc, Mutex};

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_automata::{Bdds, Nfa};
use hyperreg_budget::{Budget, Stop};
use hyperreg_check::regular::check::Accepted;
use hyperreg_check::regular::describe;
use hyperreg_check::regular::formula::Movers;
use hyperreg_check::regular::rules::{Plan, Rules, Strategy};
use hyperreg_check::regular::tracks::Tracks;
use hyperreg_instance::finite;
use hyperreg_model::advice::{RegularProof, Rejection, Track};
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::source::Source;
use hyperreg_model::{Runs, limits};
use hyperreg_race::portfolio::{Task, attempt, lock, race};

use crate::config::Context;
use plans::Plans;
use refute::Refutation;
use supplied::Review;

pub use sat::query::synthesis_query;

/// Hand-written advice.
#[derive(Clone, Copy, Default)]
pub struct Supplied<'a> {
    pub invariant: Option<&'a Source>,
    pub relation: Option<&'a Source>,
}

/// Advice that the checker has accepted. [`files::write_all`] makes its files.
#[derive(Clone, Debug)]
pub struct Proof {
    /// The advice in the user's names.
    pub shown: RegularProof,
    accepted: Accepted,
    /// The tracks that each strategy of the advice reads.
    strategy_tracks: Vec<Tracks>,
}

impl Proof {
    fn new(g: &Bdds, accepted: Accepted, problem: &Problem) -> Outcome<Box<Proof>> {
        let has_strategies = !accepted.advice().plan.strategies.is_empty();
        let strategy_tracks = if has_strategies { files::strategy_tracks(problem) } else { Vec::new() };
        Ok(Box::new(Proof { shown: describe::proof(g, &accepted, problem)?, accepted, strategy_tracks }))
    }
}

/// Why there is no verdict.
#[derive(Clone, Debug)]
pub enum Doubt {
    Stopped(Stop),
    /// The supplied advice is wrong.
    Rejected,
    /// Every search ended within its bounds.
    Exhausted,
    /// The formula does not fit the proof rule, for this reason.
    Unfit(String),
}

#[derive(Clone, Debug)]
pub enum Conclusion {
    Proved(Box<Proof>),
    /// The verdict at the size that was asked for, or a violation at the smallest size that has one.
    ///
    /// The witness of a formula is that of [`hyperreg_instance::finite::Decision`]. That of a safety problem is a
    /// shortest path. That of a game is a play: it alternates the configurations before the
    /// opponent's and the player's moves, and loops or ends where the player cannot move.
    AtSize {
        size: usize,
        holds: bool,
        witness: Option<Runs<Configuration>>,
    },
    Unknown(Doubt),
}

/// What was learnt on the way, whatever the conclusion.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// No size up to this one is violated.
    pub holds_up_to: usize,
    /// The SAT search has ruled out invariants of up to so many states.
    pub exhausted_states: usize,
    pub rejection: Option<Rejection>,
    /// Whether a run can get stuck, at the sizes at which a formula was decided.
    pub deadlock: finite::Stuck<Vec<Configuration>>,
    /// The system has no initial configuration, or none of the size that was asked for.
    pub sizeless: bool,
    /// Some size at which a formula was decided has an infinite trace.
    pub has_trace: bool,
}

/// Refutation beside the completion of hand-written advice.
fn with_advice(refutation: &Refutation, supplied: Supplied, budget: &Budget) -> Outcome<Conclusion> {
    let (problem, context) = (refutation.problem, refutation.context);
    let rejection = match supplied::review(problem, supplied, context, budget)? {
        Review::Proved(proof) => {
            attempt(budget, tuning::GLANCE_WORK, |budget| refutation.glance(&budget))?;
            return Ok(Conclusion::Proved(proof));
        }
        Review::Rejected(rejection) => Some(rejection),
        Review::Open(completion) => {
            let rejection = Mutex::new(None);
            match completion.search(problem, &rejection, context, budget)? {
                Some(Conclusion::Unknown(_)) => lock(&rejection).take(),
                Some(proved) => {
                    return attempt(budget, tuning::GLANCE_WORK, |budget| refutation.glance(&budget)).map(|_| proved);
                }
                None => return Ok(Conclusion::Unknown(Doubt::Exhausted)),
            }
        }
    };
    lock(&refutation.findings).rejection = rejection;
    let (work, most) = context.config.max_size.map_or(tuning::AFTER_REJECTION, |most| (u64::MAX, most));
    let violation = attempt(budget, work, |budget| refutation.search(&budget, |size| size <= most))?;
    Ok(violation.flatten().unwrap_or(Conclusion::Unknown(Doubt::Rejected)))
}

/// The searches for advice on one problem, and what they share.
pub struct Prover<'p> {
    /// Or why the formula does not fit the proof rule.
    plans: Result<Plans<'p>, String>,
    /// The plans that assume the system's conserved counts, once a task has inferred them.
    counted: shared::Shared<Option<Plans<'p>>>,
}

impl<'p> Prover<'p> {
    pub fn new(problem: &'p Problem) -> Prover<'p> {
        Prover { plans: Plans::new(problem, Vec::new()), counted: shared::Shared::default() }
    }

    /// Each ends with a proof that the checker has accepted, if at all.
    pub fn tasks<'a>(&'a self, context: &'a Context) -> Vec<Task<'a, Box<Proof>>> {
        self.plans.as_ref().map_or(Vec::new(), |plans| schedule::tasks(plans, &self.counted, context))
    }

    pub fn unfit(&self) -> Option<&String> {
        self.plans.as_ref().err()
    }

    /// The SAT search has ruled out invariants of up to so many states.
    pub fn exhausted(&self) -> usize {
        self.plans.as_ref().map_or(0, Plans::exhausted)
    }
}

fn conclude(refutation: &Refutation, prover: &Prover, supplied: Supplied, budget: &Budget) -> Outcome<Conclusion> {
    let (context, initial) = (refutation.context, &refutation.problem.system.initial);
    let has_advice = supplied.invariant.or(supplied.relation).is_some();
    let sizeless = Bdds::scope(budget, |g| Ok::<_, Stop>(initial.load(g, |var| var).is_empty()))?;
    lock(&refutation.findings).sizeless = sizeless;
    if let Some(size) = context.config.size {
        if has_advice || !(1..=limits::SIZE).contains(&size) {
            return Err(Error::usage(format!(
                "--size takes a size from 1 to the limit of {}, and no advice",
                limits::SIZE
            ))
            .into());
        }
        let decided = refutation.at(size, budget)?;
        lock(&refutation.findings).sizeless = decided.is_none();
        return Ok(decided.unwrap_or(Conclusion::AtSize { size, holds: true, witness: None }));
    }
    if has_advice {
        return with_advice(refutation, supplied, budget);
    }
    if let Some(Some(violation)) = attempt(budget, tuning::GLANCE_WORK, |budget| refutation.glance(&budget))? {
        return Ok(violation);
    }
    let mut tasks: Vec<_> = prover.tasks(context).into_iter().map(|task| task.map(Conclusion::Proved)).collect();
    let ((delay, cost), unfit) = (tuning::REFUTATION, prover.unfit());
    tasks.push(Task::new(delay, cost, |budget| refutation.search(&budget, |_| true)));
    let doubt = unfit.map_or(Doubt::Exhausted, |cause| Doubt::Unfit(cause.clone()));
    match race(tasks, context.config.jobs, budget) {
        Err(Failure::Stopped(Stop::Timeout)) if unfit.is_some() => Ok(Conclusion::Unknown(doubt)),
        outcome => Ok(outcome?.unwrap_or(Conclusion::Unknown(doubt))),
    }
}

/// A budget that stops gives [`Doubt::Stopped`], not an error.
pub fn decide(
    problem: &Problem,
    supplied: Supplied,
    context: &Context,
    budget: &Budget,
) -> Outcome<(Conclusion, Findings)> {
    let prover = Prover::new(problem);
    let refutation = Refutation {
        problem,
        plans: prover.plans.as_ref().ok(),
        context,
        findings: Mutex::default(),
        seen: Mutex::default(),
    };
    let outcome = conclude(&refutation, &prover, supplied, budget);
    let conclusion = match outcome {
        Err(Failure::Stopped(stop)) => Conclusion::Unknown(Doubt::Stopped(budget.status().err().unwrap_or(stop))),
        outcome => outcome?,
    };
    let findings = lock(&refutation.findings).clone();
    Ok((conclusion, Findings { exhausted_states: prover.exhausted(), ..findings }))
}

/// The name and meaning of each bit of hand-written advice, and a skeleton file for the invariant.
pub fn tracks(problem: &Problem, budget: &Budget) -> Outcome<(Vec<Track>, String)> {
    Bdds::scope(budget, |g| {
        let mut plan = Plan::default();
        if let Property::Formula(formula) = &problem.property
            && let Ok(movers) = Movers::new(&problem.system, formula)
        {
            let anything = Arc::new(Nfa::universal().store(g));
            let strategy = Strategy { start: anything.clone(), step: anything.clone(), domain: anything };
            plan.strategies = vec![strategy; movers.miniscoped.early_blocks().len()];
        }
        let tracks = Rules::new(problem, &plan)?.tracks;
        Ok((tracks.legend(), files::write(g, &tracks, &plan, &Nfa::universal(), false)?))
    })
}
