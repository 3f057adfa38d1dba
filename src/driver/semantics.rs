//! What runs mean, for an instance of a parameterized system and for finite-state models alike.
//!
//! All but [`Semantics::decide`] and [`Semantics::continuation`] read the input directly, with no search.

use hyperreg_automata::system::{Configuration, System};
use hyperreg_automata::{Bdds, Nfa, StoredNfa, Var};
use hyperreg_budget::Budget;
use hyperreg_instance::finite;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::finite::{FiniteProblem, Model, Term, TermKind, When};
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::logic::evaluate::{Bindings, Evaluator, atom_holds};
use hyperreg_model::logic::{Atom, Formula, Hyper, Index, Quantifier, Trace};
use hyperreg_model::{Domain, Runs};

use crate::context::Context;
use crate::options::{Deadlock, Options};

pub(crate) trait Semantics {
    type State: Clone + Eq;
    type Atom: Clone;

    fn formula(&self) -> &Hyper<Self::Atom>;

    /// Whether the atom reads a trace, and does not only compare processes.
    fn reads_trace(&self, atom: &Self::Atom) -> bool;

    /// What an index stands for, unless it ranges over processes.
    fn value_name(&self, _index: Index, _flags: &[bool]) -> Option<String> {
        None
    }

    /// Whether the state has the right shape. No other method takes one that has not.
    fn fits(&self, trace: usize, state: &Self::State) -> bool;

    fn starts(&self, trace: usize, state: &Self::State, budget: &Budget) -> Outcome<bool>;

    fn steps(&self, trace: usize, from: &Self::State, to: &Self::State, budget: &Budget) -> Outcome<bool>;

    /// Whether a lasso keeps what its model assumes of every trace.
    fn is_fair(&self, trace: usize, runs: &Runs<Self::State>, budget: &Budget) -> Outcome<bool>;

    /// Lends an evaluator for formulas that read these lassos alone.
    fn evaluate<T>(
        &self,
        runs: &Runs<Self::State>,
        budget: &Budget,
        work: impl FnOnce(&Evaluator<Self::Atom>) -> T,
    ) -> T;

    /// Whether the prefix with this body holds when the outermost block is fixed.
    fn decide(&self, body: &Formula<Self::Atom>, fixed: &Runs<Self::State>, budget: &Budget) -> Outcome<bool>;

    /// Some lasso that starts in the state.
    fn continuation(&self, trace: usize, state: &Self::State, budget: &Budget) -> Outcome<Option<Runs<Self::State>>>;

    fn alternates(&self) -> bool {
        self.formula().outer_block() < self.formula().prefix.len()
    }
}

pub(super) fn some_trace<A>(body: Formula<A>, index_names: Vec<String>) -> Hyper<A> {
    Hyper { prefix: vec![Trace { quantifier: Quantifier::Exists, name: "t".to_owned() }], body, index_names }
}

fn evaluator<'a, S, A>(
    runs: &Runs<S>,
    size: &'a dyn Fn(Index) -> usize,
    atom: &'a dyn Fn(&A, usize, &Bindings) -> bool,
    budget: &'a Budget,
) -> Evaluator<'a, A> {
    Evaluator { steps: runs.traces[0].len(), loop_start: runs.loop_start.unwrap_or(0), size, atom, budget }
}

/// The automaton of one configuration.
fn word(g: &Bdds, configuration: &Configuration) -> Nfa {
    let mut nfa = Nfa { initial: vec![0], ..Nfa::empty() };
    for letter in configuration {
        let state = nfa.add_state(false);
        nfa.edges[state].push((g.cube((0..).step_by(2).zip(letter.iter().copied())), state + 1));
    }
    nfa.add_state(true);
    nfa
}

pub(super) fn can_move(moves: &StoredNfa, from: &Configuration, budget: &Budget) -> Outcome<bool> {
    let g = Bdds::new(budget.clone());
    let stuck = moves.load(&g, |var: Var| var).intersect(&g, &word(&g, from))?.is_empty();
    Ok(g.check().map(|()| !stuck)?)
}

pub(crate) struct Instance<'a> {
    pub system: &'a System,
    pub formula: &'a Hyper,
    pub size: usize,
    pub options: &'a Options,
}

impl Semantics for Instance<'_> {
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

pub(crate) struct Models<'a> {
    pub problem: &'a FiniteProblem,
    pub options: &'a Options,
}

/// The model with this one initial state.
fn started(model: &Model, state: &State) -> Model {
    let mut model = model.clone();
    model.constraints.retain(|constraint| constraint.when != When::Initially);
    for (variable, value) in state.iter().enumerate() {
        model.require(When::Initially, Term::variable(variable).equals(Term::constant(value.clone())));
    }
    model
}

impl Models<'_> {
    fn some_lasso(&self, model: Model, options: &Options, budget: &Budget) -> Outcome<Option<Runs<State>>> {
        let formula = some_trace(Formula::Constant(true), Vec::new());
        let problem = FiniteProblem { models: vec![model], formula, source: self.problem.source.clone() };
        let decision = finite::check_models(&problem, None, &Context::new(options).for_instance(), budget)?;
        Ok(budget.status().map(|()| decision.witness)?)
    }

    /// Whether each model of the inner quantifiers has a trace, given that the outermost ones have.
    pub fn have_traces(&self, budget: &Budget) -> Outcome<bool> {
        for model in self.problem.models.iter().skip(self.problem.formula.outer_block()) {
            if self.some_lasso(model.clone(), self.options, budget)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Asks for a trace of the model that is bound in its first step alone, and rests after it.
    fn is_stuck(&self, model: &Model, state: &State, budget: &Budget) -> Outcome<bool> {
        let mut model = Model { assumptions: Vec::new(), ..started(model, state) };
        let names: Vec<String> = model.names.keys().cloned().collect();
        let moved = model.declare(&Model::unused_name("moved", &names), Domain::Bool);
        let next = |variable| Term::variable(variable).wrap(TermKind::Next);
        for constraint in model.constraints.iter_mut().filter(|constraint| constraint.when == When::EachStep) {
            let condition = match constraint.assigns.take() {
                Some(variable) => Term::new(TermKind::In, vec![next(variable), constraint.term.clone()]),
                None => constraint.term.clone(),
            };
            constraint.term = Term::new(TermKind::Or, vec![Term::variable(moved), condition]);
        }
        for variable in 0..moved {
            let rests =
                vec![Term::variable(moved).wrap(TermKind::Not), next(variable).equals(Term::variable(variable))];
            model.require(When::EachStep, Term::new(TermKind::Or, rests));
        }
        model.assign(When::Initially, moved, Term::truth(false));
        model.assign(When::EachStep, moved, Term::truth(true));
        Ok(self.some_lasso(model, &Options { deadlock: Deadlock::Drop, ..self.options.clone() }, budget)?.is_none())
    }

    /// For each step, an interpreter whose traces are these.
    fn interpreters<'a>(&'a self, runs: &'a Runs<State>, traces: std::ops::Range<usize>) -> Vec<Interpreter<'a>> {
        let at = |step: usize| {
            let next = runs.after(step).unwrap_or(step);
            let pair =
                |trace: usize| (self.problem.model(trace), [&runs.traces[trace][step], &runs.traces[trace][next]]);
            Interpreter::new(traces.clone().map(pair).collect())
        };
        (0..runs.traces[0].len()).map(at).collect()
    }
}

impl Semantics for Models<'_> {
    type State = State;
    type Atom = Term;

    fn formula(&self) -> &Hyper<Term> {
        &self.problem.formula
    }

    fn reads_trace(&self, _: &Term) -> bool {
        true
    }

    fn fits(&self, trace: usize, state: &State) -> bool {
        state.len() == self.problem.model(trace).variables.len()
    }

    fn starts(&self, trace: usize, state: &State, _: &Budget) -> Outcome<bool> {
        let interpreter = Interpreter::new(vec![(self.problem.model(trace), [state, state])]);
        Ok(interpreter.keeps(When::Initially) && interpreter.keeps(When::Always))
    }

    fn steps(&self, trace: usize, from: &State, to: &State, budget: &Budget) -> Outcome<bool> {
        let model = self.problem.model(trace);
        budget.spend(4 * model.constraints.len() as u64)?;
        let keeps = |states, when| Interpreter::new(vec![(model, states)]).keeps(when);
        let may_stutter = self.options.deadlock == Deadlock::Stutter && !model.is_automaton && from == to;
        Ok(keeps([from, to], When::EachStep) && keeps([to, to], When::Always)
            || may_stutter && self.is_stuck(model, from, budget)?)
    }

    fn is_fair(&self, trace: usize, runs: &Runs<State>, budget: &Budget) -> Outcome<bool> {
        let interpreters = self.interpreters(runs, trace..trace + 1);
        let atom = |term: &Term, step: usize, _: &Bindings| interpreters[step].holds(term);
        for assumption in &self.problem.model(trace).assumptions {
            if !evaluator(runs, &|_| 0, &atom, budget).values(assumption, &mut Bindings::new())?[0] {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn evaluate<T>(&self, runs: &Runs<State>, budget: &Budget, work: impl FnOnce(&Evaluator<Term>) -> T) -> T {
        let interpreters = self.interpreters(runs, 0..runs.traces.len());
        let atom = |term: &Term, step: usize, _: &Bindings| interpreters[step].holds(term);
        work(&evaluator(runs, &|_| 0, &atom, budget))
    }

    fn decide(&self, body: &Formula<Term>, fixed: &Runs<State>, budget: &Budget) -> Outcome<bool> {
        let mut problem = self.problem.clone();
        problem.formula.body = body.clone();
        let decision = finite::check_models(&problem, Some(fixed), &Context::new(self.options).for_instance(), budget)?;
        Ok(budget.status().map(|()| decision.holds)?)
    }

    fn continuation(&self, trace: usize, state: &State, budget: &Budget) -> Outcome<Option<Runs<State>>> {
        self.some_lasso(started(self.problem.model(trace), state), self.options, budget)
    }
}
