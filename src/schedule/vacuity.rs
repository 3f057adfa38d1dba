//! No HOLDS for automata and finite-state models that have no run to speak of.

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Problem, Property, System};
use hyperreg_budget::Budget;
use hyperreg_instance::finite;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_model::logic::Formula;
use hyperreg_regular::Findings;

use crate::inquiry::Inquiry;
use crate::options::Deadlock;
use crate::report::{Answer, Cause, Doubt, Verdict};
use crate::runs::semantics::some_trace;

pub(crate) const NO_RUN_OF_MODEL: &str = "a model has no start, or no fair or infinite run";
/// An infinite run is looked for at so many sizes that have a start.
const SIZES_TRIED: usize = 32;
/// A proof's first line names the sizes up to this one that have no start.
const FIRST_SIZES: usize = 4;

/// The unknown verdict that takes the place of a HOLDS with this cause.
pub(crate) fn withdrawn(answer: Answer, cause: &str) -> Answer {
    let doubt = Doubt::new(Cause::Vacuous, format!("the property holds only vacuously: {cause}"));
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, answer.parameterized) }
}

pub(super) fn below_least_size(size: usize, least: usize) -> Error {
    Error::usage(format!("--size {size} is below the least size of the system, which is {least}"))
}

/// What the one size that was decided lacks, if anything.
pub(super) fn at_size(problem: &Problem, findings: &Findings) -> Option<&'static str> {
    let needs_trace = matches!(problem.property, Property::Formula(_));
    match findings {
        Findings { sizeless: true, .. } => Some("initial configuration"),
        Findings { has_trace: false, .. } if needs_trace => Some("infinite run"),
        _ => None,
    }
}

/// The first `count` sizes, up to `last`, that have an initial configuration.
fn sizes(system: &System, count: usize, last: usize, budget: &Budget) -> Outcome<Vec<usize>> {
    Bdds::scope(budget, |g| {
        let initial = system.initial.load(g, |var| var).trim();
        let (mut states, mut found) = (initial.initial.clone(), Vec::new());
        for size in 1..=last {
            if found.len() == count {
                break;
            }
            budget.check()?;
            states = states.iter().flat_map(|&state| &initial.edges[state]).map(|edge| edge.1).collect();
            states.sort_unstable();
            states.dedup();
            found.extend(states.iter().any(|&state| initial.accepting[state]).then_some(size));
        }
        Ok::<_, Failure>(found)
    })
}

impl Inquiry<'_> {
    /// Why a proof for every size says nothing, unless some size is shown to have an infinite run.
    fn lack_of_runs(&self, system: &System) -> Outcome<Option<String>> {
        let formula = some_trace(Formula::Constant(true), Vec::new());
        let mut last = limits::SIZE;
        for (tried, size) in sizes(system, SIZES_TRIED, limits::SIZE, self.budget)?.into_iter().enumerate() {
            let look = |budget: &Budget| {
                let decision = finite::check_size(system, &formula, size, None, &self.context.for_instance(), budget)?;
                Ok(decision.is_some_and(|decision| !decision.traceless))
            };
            // The least size gets all the time that it needs, since most systems have a run there.
            match if tried == 0 { Some(look(self.budget)?) } else { self.extra("vacuity", look)? } {
                Some(true) => return Ok(None),
                Some(false) => last = size,
                None => break,
            }
        }
        self.budget.status()?;
        Ok(Some(format!("no size up to {last} has an infinite run")))
    }

    /// Takes a HOLDS. `findings` says what is known about the system already.
    pub(crate) fn unless_vacuous(&self, answer: Answer, problem: &Problem, findings: &Findings) -> Outcome<Answer> {
        let (system, budget) = (&problem.system, self.budget);
        let cause = match (answer.size, at_size(problem, findings)) {
            (_, None) => None,
            (Some(size), Some(lacking)) => match sizes(system, 1, limits::SIZE, budget)?[..] {
                [least] if size < least => return Err(below_least_size(size, least).into()),
                _ => Some(format!("there is no {lacking} of size {size}")),
            },
            _ if findings.sizeless => Some("there is no initial configuration".to_owned()),
            _ if self.context.options.deadlock == Deadlock::Stutter => None,
            _ => self.lack_of_runs(system)?,
        };
        Ok(match cause {
            Some(cause) => withdrawn(answer, &cause),
            None if answer.size.is_some() => answer,
            None => {
                let started = sizes(system, FIRST_SIZES, FIRST_SIZES, budget)?;
                Answer {
                    sizes_without_start: (1..=FIRST_SIZES).filter(|size| !started.contains(size)).collect(),
                    ..answer
                }
            }
        })
    }

    /// Takes the HOLDS of a stored proof, which says nothing about starts and runs.
    pub(crate) fn confirm_proof(&self, answer: Answer, problem: &Problem) -> Outcome<Answer> {
        let sizeless =
            Bdds::scope(self.budget, |g| Ok::<_, Failure>(problem.system.initial.load(g, |var| var).is_empty()))?;
        let answer = self.unless_vacuous(answer, problem, &Findings { sizeless, ..Findings::default() })?;
        self.confirm(answer, !sizeless)
    }
}
