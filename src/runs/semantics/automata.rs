//! What runs mean for one size of a system that is given as automata.

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Configuration, Problem, Property, System};
use hyperreg_budget::Budget;
use hyperreg_check::witness::Flaw;
use hyperreg_check::witness::configurations::{path_or_play, word};
use hyperreg_check::witness::runs::{Semantics, lassos};
use hyperreg_instance::finite;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::evaluate::{Bindings, Evaluator, atom_holds};
use hyperreg_model::logic::{Atom, Formula, Hyper};

use super::{evaluator, some_trace};
use crate::context::Context;
use crate::options::Options;

pub(crate) struct AutomataRuns<'a> {
    pub system: &'a System,
    pub formula: &'a Hyper,
    pub size: usize,
    pub options: &'a Options,
}

impl Semantics for AutomataRuns<'_> {
    type State = Configuration;
    type Atom = Atom;

    fn formula(&self) -> &Hyper {
        self.formula
    }

    fn reads_trace(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Bit { .. })
    }

    fn fits(&self, _: usize, state: &Configuration) -> bool {
        state.len() == self.size && state.iter().all(|letter| letter.len() == self.system.width())
    }

    fn starts(&self, _: usize, state: &Configuration, _: &Budget) -> Outcome<bool> {
        Ok(self.system.initial.has(state))
    }

    fn steps(&self, _: usize, from: &Configuration, to: &Configuration, budget: &Budget) -> Outcome<bool> {
        Ok(budget.check().map(|()| self.system.step.relates(from, to))?)
    }

    fn is_fair(&self, _: usize, _: &Runs<Configuration>, _: &Budget) -> Outcome<bool> {
        Ok(true)
    }

    fn evaluate<T>(&self, runs: &Runs<Configuration>, budget: &Budget, work: impl FnOnce(&Evaluator<Atom>) -> T) -> T {
        let atom = |atom: &Atom, step: usize, bindings: &Bindings| {
            atom_holds(atom, bindings, |trace, process, bit| runs.traces[trace][step][process][bit])
        };
        work(&evaluator(runs, &|_| self.size, &atom, budget))
    }

    fn decide(&self, body: &Formula, fixed: &Runs<Configuration>, budget: &Budget) -> Outcome<bool> {
        let (formula, context) = (Hyper { body: body.clone(), ..self.formula.clone() }, Context::new(self.options));
        let decision =
            finite::check_size(self.system, &formula, self.size, Some(fixed), &context.for_instance(), budget)?;
        budget.status()?;
        Ok(ensured(decision, "an initial configuration of the witness's size")?.holds)
    }

    fn continuation(&self, _: usize, state: &Configuration, budget: &Budget) -> Outcome<Option<Runs<Configuration>>> {
        let g = Bdds::new(budget.clone());
        let system = System { initial: word(&g, state).store(&g), ..self.system.clone() };
        let (formula, context) = (some_trace(Formula::Constant(true), Vec::new()), Context::new(self.options));
        Ok(finite::check_size(&system, &formula, self.size, None, &context.for_instance(), budget)?
            .and_then(|found| found.witness))
    }
}

/// What keeps the runs from being a witness of the problem at this size.
pub(crate) fn flaw_of_configurations(
    problem: &Problem,
    size: usize,
    runs: &Runs<Configuration>,
    options: &Options,
    budget: &Budget,
) -> Outcome<Flaw> {
    match &problem.property {
        Property::Formula(formula) => {
            lassos(&AutomataRuns { system: &problem.system, formula, size, options }, runs, budget)
        }
        _ => path_or_play(problem, size, runs, budget),
    }
}
