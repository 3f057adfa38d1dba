//! The initial states of a rule system: whether it has one, and at which sizes.

use hyperreg_budget::Budget;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Bound, RuleSystem, State, Term};
use hyperreg_model::{Runs, limits};
use hyperreg_prover::entails;
use hyperreg_race::portfolio::attempt;

use super::rules::RuleFile;
use crate::options::Options;
use crate::report::{Cause, Doubt, File, Witness, WitnessKind};
use crate::runs::bounds::{finite, finite_forms};
use crate::runs::names::{self, Names};
use crate::runs::sizes::{candidates, first_sizes, usual_sizes};
use crate::runs::{decode, solve};
use crate::tuning;

/// The file of a certificate that holds an initial state.
pub(crate) const START_FILE: &str = "start.itf.json";

/// An initial state.
#[derive(Clone)]
pub(crate) struct Start {
    sizes: Vec<usize>,
    /// That of the twin whose state it is, if the system has unbounded numbers.
    bound: Option<Bound>,
    state: State,
}

/// What is known of the initial states at the sizes that are asked for.
#[derive(Clone)]
pub(crate) struct Starts {
    /// Or else why no property can be said to hold.
    pub first: Result<Start, Doubt>,
    /// Those of the first numbers of processes that have none.
    pub lacking: Vec<usize>,
}

/// A start at the first of these sizes that has one.
fn find(system: &RuleSystem, all: Vec<Vec<usize>>, budget: &Budget) -> Outcome<Option<Start>> {
    for finite in finite_forms(system, &[system.initial]) {
        let look = |budget: Budget| {
            for sizes in all.iter().filter(|sizes| sizes[0] >= system.terms.sorts[0].least) {
                let Some(state) = solve::start(&finite, sizes, &budget)? else { continue };
                let start = Start { sizes: sizes.clone(), bound: finite.bound, state };
                if start.bound.is_none() || start.is_initial(system, &budget)? {
                    return Ok(Some(start));
                }
            }
            Ok(None)
        };
        let found = match finite.bound {
            Some(_) => attempt(budget, tuning::START_WORK, look)?.flatten(),
            None => look(budget.clone())?,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

impl Start {
    pub(crate) fn is_initial(&self, system: &RuleSystem, budget: &Budget) -> Outcome<bool> {
        let (initial, system, state) = (system.initial, &*finite(system, self.bound), &self.state);
        let checker = Checker { system, instance: &names::instance(&system.terms, &self.sizes)?, budget };
        Ok(checker.fits(state) && checker.starts(state)? && checker.confirms(state, initial, true)?)
    }

    pub(crate) fn file(&self, system: &RuleSystem) -> Outcome<File> {
        let system = &*finite(system, self.bound);
        let runs = Runs { traces: vec![vec![self.state.clone()]], loop_start: None };
        let (instance, path) =
            (names::instance(&system.terms, &self.sizes)?, Execution { runs, firings: vec![vec![None]] });
        Ok(File::new(START_FILE, Names::new(system, &instance).witness(&path, &["t"], WitnessKind::Path).to_itf()))
    }

    /// The stored state, if it is an initial one at sizes that the system allows.
    pub(crate) fn stored(
        system: &RuleSystem,
        witness: &Witness,
        options: &Options,
        budget: &Budget,
    ) -> Outcome<Option<Start>> {
        let sizes = decode::sizes_of(system, witness, options)?;
        if decode::misfit(system, &sizes, options).is_some() {
            return Ok(None);
        }
        let bound = decode::bound_of(system, witness, &sizes)?;
        let twin = &*finite(system, bound);
        let checker = Checker { system: twin, instance: &names::instance(&twin.terms, &sizes)?, budget };
        let Ok(runs) = decode::rule_states(&checker, witness, 1)? else { return Ok(None) };
        let start = Start { sizes, bound, state: runs.traces[0][0].clone() };
        Ok(start.is_initial(system, budget)?.then_some(start))
    }
}

fn vacuous(place: &str) -> Doubt {
    Doubt::new(Cause::Vacuous, format!("there is no initial configuration {place}, so every property would hold"))
}

/// A search under a bound on the numbers does not show that there is no start.
fn none_found(system: &RuleSystem, place: &str) -> Doubt {
    let reason = format!("no initial configuration {place} was found, and without one every property would hold");
    if system.is_unbounded() { Doubt::new(Cause::Vacuous, reason) } else { vacuous(place) }
}

impl RuleFile {
    /// An initial value that does not fit would silently take away a start. Reading has looked for one at the first
    /// sizes, and here it is ruled out at all that are claimed.
    fn doubt_initial_values(&self, only: Option<&[usize]>, budget: &Budget) -> Outcome<Option<Doubt>> {
        let system = &self.system;
        for &(span, fault) in &self.faulty_starts {
            let is_excluded = |budget| entails(system, &[fault], Term::FALSE, &budget);
            if let Some(sizes) = only.filter(|_| !system.is_unbounded()) {
                self.refuse_faulty_start((span, fault), [sizes.to_vec()], budget)?;
            } else if attempt(budget, tuning::START_WORK, is_excluded)? != Some(true) {
                let sizes = first_sizes(system, limits::SIZE).map(|processes| usual_sizes(system, processes));
                attempt(budget, tuning::START_WORK, |budget| self.refuse_faulty_start((span, fault), sizes, &budget))?;
                let cause = "this initial value may be missing or outside its variable's type at some size";
                return Ok(Some(Doubt::new(Cause::Unfit, self.source.error(span, cause))));
            }
        }
        Ok(None)
    }

    /// A start with more processes than the first sizes have.
    fn later_start(&self, budget: &Budget) -> Outcome<Result<Start, Doubt>> {
        let system = &self.system;
        let is_void =
            attempt(budget, tuning::START_WORK, |budget| entails(system, &[system.initial], Term::FALSE, &budget))?;
        if is_void == Some(true) {
            return Ok(Err(vacuous("at any size")));
        }
        let mut largest = first_sizes(system, tuning::SIZES_WITH_A_START).end - 1;
        let found = attempt(budget, tuning::START_WORK, |budget| {
            for processes in first_sizes(system, limits::SIZE).skip(tuning::SIZES_WITH_A_START) {
                if let Some(start) = find(system, candidates(system, processes), &budget)? {
                    return Ok(Some(start));
                }
                largest = processes;
            }
            Ok(None)
        })?;
        Ok(found.flatten().ok_or_else(|| none_found(system, &format!("with up to {largest} processes"))))
    }

    /// `only` has the sizes if the verdict is for one instance, and `given` is a start that is already known.
    pub(crate) fn survey(&self, only: Option<&[usize]>, given: Option<Start>, budget: &Budget) -> Outcome<Starts> {
        let (system, mut lacking) = (&self.system, Vec::new());
        if let Some(doubt) = self.doubt_initial_values(only, budget)? {
            return Ok(Starts { first: Err(doubt), lacking });
        } else if let Some(sizes) = only {
            let first = find(system, vec![sizes.to_vec()], budget)?.ok_or_else(|| none_found(system, "of this size"));
            return Ok(Starts { first, lacking });
        }
        let mut first = given;
        for processes in first_sizes(system, tuning::SIZES_WITH_A_START) {
            if first.is_some() && system.is_unbounded() {
                break;
            }
            let look = |budget: Budget| find(system, candidates(system, processes), &budget);
            let found =
                if first.is_none() { Some(look(budget.clone())?) } else { attempt(budget, tuning::START_WORK, look)? };
            lacking.extend((matches!(found, Some(None)) && !system.is_unbounded()).then_some(processes));
            first = first.or(found.flatten());
        }
        Ok(Starts { first: first.map_or_else(|| self.later_start(budget), |start| Ok(Ok(start)))?, lacking })
    }
}
