//! What runs of finite-state models mean.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Flaw;
use hyperreg_check::witness::runs::{Semantics, moves, shape};
use hyperreg_instance::finite;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::{FiniteProblem, Model, Term, TermKind, When};
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Formula, Hyper};
use hyperreg_model::{Domain, Runs};

use super::{evaluator, some_trace};
use crate::context::Context;
use crate::options::{Deadlock, Options};

pub(crate) struct ModelRuns<'a> {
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

impl ModelRuns<'_> {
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

impl Semantics for ModelRuns<'_> {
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

/// Why the runs are not one path of the model to a state that breaks its `INVARSPEC`.
pub(crate) fn flaw_of_path(
    problem: &FiniteProblem,
    path: &Runs<State>,
    options: &Options,
    budget: &Budget,
) -> Outcome<Flaw> {
    let models = ModelRuns { problem, options };
    if let Some(flaw) = shape(path, 1, |trace, state| models.fits(trace, state))? {
        return Ok(Some(flaw));
    }
    let (last, mut holds) = (&path.traces[0][path.traces[0].len() - 1], true);
    let interpreter = Interpreter::new(vec![(problem.model(0), [last; 2])]);
    problem.formula.body.visit_atoms(&mut |condition| holds &= interpreter.holds(condition));
    Ok(moves(&models, path, budget)?.or(holds.then(|| "its last state keeps the invariant".to_owned())))
}

/// Why the runs are not one path of the model to a state that fails its formula of CTL, or the operand of an outermost
/// `AG`. Only for `AG` may the path have steps.
pub(crate) fn flaw_of_branching(
    problem: &FiniteProblem,
    path: &Runs<State>,
    options: &Options,
    budget: &Budget,
) -> Outcome<Flaw> {
    let models = ModelRuns { problem, options };
    if let Some(flaw) = shape(path, 1, |trace, state| models.fits(trace, state))? {
        return Ok(Some(flaw));
    } else if let Some(flaw) = moves(&models, path, budget)? {
        return Ok(Some(flaw));
    }
    let (states, mut from_there) = (&path.traces[0], problem.clone());
    match finite::everywhere(&problem.formula.body) {
        Some(operand) => from_there.formula.body = operand.clone(),
        None if states.len() > 1 => return Ok(Some("it is more than one initial state".to_owned())),
        None => {}
    }
    from_there.models = vec![started(problem.model(0), &states[states.len() - 1])];
    let decision = finite::check_branching(&from_there, &Context::new(options).for_instance(), budget)?;
    Ok(budget.status().map(|()| decision.holds.then(|| "the formula holds in its last state".to_owned()))?)
}
