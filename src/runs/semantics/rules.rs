//! What runs of a rule system mean at fixed sizes, for shortening and explaining them.

use hyperreg_budget::Budget;
use hyperreg_check::witness::runs::Semantics;
use hyperreg_check::witness::{self, Checker};
use hyperreg_instance::finite::{self, Decision};
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::evaluate::Evaluator;
use hyperreg_model::logic::{Formula, Hyper, Index};
use hyperreg_model::rules::{Binder, Goal, Instance, Property, RuleSystem, Sort, State, Term};
use hyperreg_model::source::Span;

use super::some_trace;
use crate::context::Context;
use crate::options::Options;
use crate::runs::{names, steps};

pub(crate) struct RuleRuns<'a> {
    pub system: &'a RuleSystem,
    pub instance: Instance,
    pub property: &'a Property,
    formula: Hyper<Term>,
    options: &'a Options,
}

impl<'a> RuleRuns<'a> {
    pub fn new(system: &'a RuleSystem, property: &'a Property, sizes: &[usize], options: &'a Options) -> Outcome<Self> {
        let (instance, mut formula) =
            (names::instance(&system.terms, sizes)?, witness::closed_formula(&system.terms, property));
        let binders = (0..system.terms.binder_count() as u32).map(Binder);
        formula.index_names = binders.map(|binder| system.terms.binder_name(binder).to_owned()).collect();
        Ok(RuleRuns { system, instance, property, formula, options })
    }

    pub fn checker<'s>(&'s self, budget: &'s Budget) -> Checker<'s> {
        Checker { system: self.system, instance: &self.instance, budget }
    }

    pub fn must_be_fair(&self) -> bool {
        self.property.is_fair && self.formula.fair_traces() > 0
    }

    /// Decides a formula on another system with the same variables.
    pub fn check(
        &self,
        system: &RuleSystem,
        property: &Property,
        fixed: Option<&Runs<State>>,
        budget: &Budget,
    ) -> Outcome<Option<Decision<State>>> {
        let context = Context::new(self.options);
        let decision =
            finite::check_rules(system, property, self.instance.sizes.clone(), fixed, &context.for_instance(), budget)?;
        Ok(budget.status().map(|()| decision)?)
    }
}

impl Semantics for RuleRuns<'_> {
    type State = State;
    type Atom = Term;

    fn formula(&self) -> &Hyper<Term> {
        &self.formula
    }

    fn reads_trace(&self, atom: &Term) -> bool {
        !self.system.terms.reads([*atom]).is_empty()
    }

    fn value_name(&self, index: Index, flags: &[bool]) -> Option<String> {
        let (terms, budget) = (&self.system.terms, Budget::unlimited());
        let is_data = terms.binder_domain(index.into()).as_sort() != Some(Sort::PROCESS);
        is_data.then(|| names::datum(terms, witness::value_of(&self.checker(&budget), index, flags)).to_string())
    }

    fn fits(&self, _: usize, state: &State) -> bool {
        self.checker(&Budget::unlimited()).fits(state)
    }

    fn starts(&self, _: usize, state: &State, budget: &Budget) -> Outcome<bool> {
        Ok(self.checker(budget).starts(state)?)
    }

    fn steps(&self, _: usize, from: &State, to: &State, budget: &Budget) -> Outcome<bool> {
        Ok(!steps::ways(&self.checker(budget), from, to, 1)?.is_empty())
    }

    fn is_fair(&self, trace: usize, runs: &Runs<State>, budget: &Budget) -> Outcome<bool> {
        let cycle = &runs.traces[trace][runs.loop_start.unwrap_or(0)..];
        Ok(!self.must_be_fair() || steps::fair_rounds(&self.checker(budget), cycle)?.is_some())
    }

    fn evaluate<T>(&self, runs: &Runs<State>, budget: &Budget, work: impl FnOnce(&Evaluator<Term>) -> T) -> T {
        witness::evaluate(&self.checker(budget), runs, work)
    }

    fn decide(&self, body: &Formula<Term>, fixed: &Runs<State>, budget: &Budget) -> Outcome<bool> {
        let goal = Goal::Formula(Hyper { body: body.clone(), ..self.formula.clone() });
        let decision = self.check(self.system, &Property { goal, ..self.property.clone() }, Some(fixed), budget)?;
        Ok(ensured(decision, "an initial state of the witness's size")?.holds)
    }

    fn continuation(&self, _: usize, state: &State, budget: &Budget) -> Outcome<Option<Runs<State>>> {
        let (mut system, mut parts) = (self.system.clone(), Vec::new());
        let terms = &mut system.terms;
        terms.sorts.iter_mut().zip(&self.instance.sizes).for_each(|(sort, &size)| sort.fixed = Some(size));
        for variable in self.system.terms.state_variables() {
            let tuples = self.instance.tuples(terms, &terms.variable(variable).indices);
            for (slot, tuple) in self.instance.slots(variable).zip(tuples) {
                let arguments: Vec<Term> = tuple.into_iter().map(|value| terms.constant(value)).collect();
                let read = terms.read(variable, 0, &arguments);
                parts.push(terms.is(read, state[slot]));
            }
        }
        system.initial = terms.and(parts);
        // A formula that no finite run settles makes the trace a fair one.
        let body = Formula::Atom(Term::TRUE).eventually().always();
        let property = Property::new("", Span::default(), Goal::Formula(some_trace(body, Vec::new())));
        let property = Property { is_fair: self.must_be_fair(), ..property };
        Ok(self.check(&system, &property, None, budget)?.and_then(|found| found.witness))
    }
}
