//! A stored witness of a rule system, read back into states and checked like one of our own.

use hyperreg_check::witness::Checker;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::{RuleSystem, State};
use hyperreg_model::{Runs, limits};

use super::file::Asked;
use super::names::{self, Names};
use super::semantics::RuleRuns;
use super::steps::{self, Found};
use super::{show, sizes, solve};
use crate::driver::replay::{rejected, settle};
use crate::driver::semantics::Semantics;
use crate::driver::{Case, validate};
use crate::options::Options;
use crate::report::{Answer, Verdict, Witness};

/// The sizes that the witness tells, or else those that the options or the file give.
pub(crate) fn sizes_of(system: &RuleSystem, witness: &Witness, options: &Options) -> Result<Vec<usize>, Error> {
    let mut sizes = sizes::usual_sizes(system, 1);
    for (sort, size) in system.terms.sorts.iter().zip(&mut sizes).skip(1) {
        *size = witness.sorts.iter().find(|told| told.name == sort.name).map_or(*size, |told| told.size);
    }
    let bounded = |sizes: Vec<usize>| match sizes.iter().find(|size| !(1..=limits::SIZE).contains(size)) {
        Some(size) => Err(Error::input(format!("a witness has from 1 to {} processes, not {size}", limits::SIZE))),
        None => Ok(sizes),
    };
    // The variables of one process suffice to tell the system's lists from those of other tools.
    let instance = names::instance(&system.terms, &bounded(sizes.clone())?)?;
    let names = Names::new(system, &instance);
    let own = witness.restricted(|_| names.variables().map(|variable| variable.name.as_str()).collect())?;
    let size = own.size.or(options.size).or(system.terms.sorts[0].fixed);
    sizes[0] = size.ok_or_else(|| Error::usage("the witness does not tell its size: pass --size"))?;
    bounded(sizes)
}

/// What is wrong with these sizes of a witness, by the file or the options.
pub(super) fn misfit(system: &RuleSystem, sizes: &[usize], options: &Options) -> Option<String> {
    system.terms.sorts.iter().zip(sizes).enumerate().find_map(|(place, (sort, &size))| {
        let wanted = sort.fixed.or(options.size.filter(|_| place == 0));
        (size < sort.least || wanted.is_some_and(|own| own != size)).then(|| match place {
            0 => format!("its size is {size}"),
            _ => format!("its `{}` has size {size}", sort.name),
        })
    })
}

/// The states of a witness with so many traces. Hidden variables that it lacks are worked out from its steps.
pub(crate) fn states(checker: &Checker, witness: &Witness, traces: usize) -> Found<Runs<State>> {
    let sketches = Names::new(checker.system, checker.instance).sketches(witness)?;
    if let Some(flaw) = validate::shape(&sketches, traces, |_, _| true)? {
        return Ok(Err(flaw));
    }
    let whole = |run: &Vec<names::Sketch>| run.iter().map(|sketch| sketch.iter().copied().collect()).collect();
    if let Some(traces) = sketches.traces.iter().map(whole).collect() {
        return Ok(Ok(Runs { traces, loop_start: sketches.loop_start }));
    }
    let Some(rest) = solve::start(checker.system, &checker.instance.sizes, checker.budget)? else {
        return Ok(Err("the system has no initial state of its size".to_owned()));
    };
    let starts = sketches.traces.iter().map(|run| steps::filled(&run[0], &rest)).collect();
    steps::follow(checker, &sketches, starts, |trace, step| witness.traces[trace].steps[step].action.clone())
}

impl Case<'_> {
    fn replayed(&self, asked: &Asked, witness: &Witness) -> Found<Answer> {
        let (system, options) = (asked.system(), self.context.options);
        let sizes = sizes_of(system, witness, options)?;
        if let Some(flaw) = misfit(system, &sizes, options) {
            return Ok(Err(flaw));
        }
        let whole = RuleRuns::new(system, asked.goal(), &sizes, options)?;
        let mut runs = match states(&whole.checker(self.budget), witness, whole.formula().outer_block())? {
            Ok(runs) => runs,
            Err(flaw) => return Ok(Err(flaw)),
        };
        let flaw = match asked.checks {
            Some(_) => validate::moves(&whole, &runs, self.budget)?,
            None => settle(&whole, &mut runs, self.budget)?,
        };
        if let Some(flaw) = flaw {
            return Ok(Err(flaw));
        }
        if asked.checks.is_some() {
            // A run may go on after the state that fails, or loop.
            let (checker, atoms) = (whole.checker(self.budget), asked.goal().atoms());
            let fails = |state: &State| atoms.iter().any(|&holds| checker.interpreter(state).holds(holds) == Ok(false));
            let end = runs.traces[0].iter().position(fails).unwrap_or(usize::MAX - 1);
            runs.traces[0].truncate(end + 1);
            runs.loop_start = None;
        }
        let execution = match self.checked(&whole, &runs)? {
            Ok(execution) => execution,
            Err(flaw) => return Ok(Err(flaw)),
        };
        let mut answer = show::sized_answer(asked, &sizes, whole.formula().prefix[0].quantifier == Quantifier::Exists);
        self.show_execution(&mut answer, asked, (&whole, &execution), (&whole, &runs))?;
        Ok(Ok(answer))
    }

    /// An example shows that the property holds at its sizes only if they have no run-time error.
    fn unless_errors(&self, answer: Answer, goal: &Asked) -> Outcome<Answer> {
        let (errors, sizes) = (sizes::Instances::new(goal, self.context), super::sizes_of(&answer, goal.system()));
        let finding = self.decide_one(&errors, sizes)?;
        if finding.holds { Ok(answer) } else { self.at_sizes(&errors, finding) }
    }

    /// A witness that does not refute the property itself may still be the path to an error or a deadlock.
    pub(in crate::driver) fn replay_rules(&self, asked: &Asked, witness: &Witness) -> Outcome<Answer> {
        let (own, errors) = (self.replayed(asked, witness), asked.absence_of_errors());
        let flaw = match own {
            Ok(Ok(answer)) if answer.verdict == Verdict::Violated => return Ok(answer),
            Ok(Ok(answer)) => return errors.map_or(Ok(answer.clone()), |goal| self.unless_errors(answer, &goal)),
            Ok(Err(flaw)) => Ok(flaw),
            // The path to an error has one trace, which is bad input for a property of several.
            Err(Failure::Error(error)) => Err(error),
            Err(stopped) => return Err(stopped),
        };
        let goal = errors.or_else(|| asked.counts_deadlocks(self.context.options).then(|| asked.with_deadlock_check()));
        match goal.filter(|_| witness.traces.len() == 1).map(|goal| self.replayed(&goal, witness)) {
            Some(Ok(Ok(fault))) => self.confirmed(fault, asked, |case, asked| case.replay_rules(asked, witness)),
            Some(Err(stopped @ Failure::Stopped(_))) => Err(stopped),
            _ => Ok(rejected(&flaw?, true)),
        }
    }
}
