//! Small questions about one instance: a start, the choices of a step, a state with some property.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Checker;
use hyperreg_circuit::{Clauses, Compiler};
use hyperreg_instance::explicit;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Instance, RuleSystem, State, Step, Term, Terms, Value};
use hyperreg_solvers::{Backend, Builder, Lit};

use super::names::{self, Sketch};

/// An initial state, and always the same.
pub(crate) fn start(system: &RuleSystem, sizes: &[usize], budget: &Budget) -> Outcome<Option<State>> {
    Ok(explicit::initial_with(system, sizes, &[], &mut fastrand::Rng::with_seed(0), budget)?)
}

/// Whether a state of one of these sizes satisfies the condition, reachable or not.
pub(crate) fn is_possible(
    system: &RuleSystem,
    condition: Term,
    all: impl IntoIterator<Item = Vec<usize>>,
    budget: &Budget,
) -> Outcome<bool> {
    for sizes in all {
        let instance = &names::instance(&system.terms, &sizes)?;
        let mut solver = Solver::new(&system.terms, instance, budget);
        let holds = solver.compiler.bit(&system.terms, condition)?;
        if let Some(state) = solver.solve(&[holds])?
            && (Checker { system, instance, budget }).confirms(&state, condition, true)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The built-in solver, on the slots of one state and the choices.
pub(crate) struct Solver {
    pub compiler: Compiler<Clauses>,
}

impl Solver {
    pub fn new(terms: &Terms, instance: &Instance, budget: &Budget) -> Solver {
        let builder = Builder::new(Backend::default().open(budget.interrupt()));
        Solver { compiler: Compiler::new(Clauses::new(builder, terms, instance), instance.clone(), budget) }
    }

    /// A value for every slot, those of the choices included, under which the conditions hold.
    pub fn solve(&mut self, conditions: &[Lit]) -> Outcome<Option<Vec<Value>>> {
        let Compiler { circuit, instance, .. } = &mut self.compiler;
        let model = if conditions.contains(&Builder::FALSE) { None } else { circuit.builder.solve(conditions)? };
        Ok(model.map(|model| (0..instance.all_slots).map(|slot| circuit.value(&model, 0, slot)).collect()))
    }
}

/// A value for each slot of the rule's choices, under which the step leads to a state that agrees with the sketch.
pub(super) fn choices(
    checker: &Checker,
    from: &State,
    step: &Step,
    wanted: &Sketch,
) -> Outcome<Option<Vec<(usize, Value)>>> {
    let Checker { system, instance, budget } = *checker;
    let (rule, mut solver) = (&system.rules[step.rule], Solver::new(&system.terms, instance, budget));
    from.iter().enumerate().for_each(|(slot, &value)| solver.compiler.circuit.fix(0, slot, value));
    let Some(firing) = solver.compiler.firing(&system.terms, rule, &step.arguments)? else { return Ok(None) };
    let mut conditions = vec![firing.guard];
    for (slot, cases) in &firing.changes {
        let has = |wanted| cases.iter().find(|(value, _)| *value == wanted).map_or(Builder::FALSE, |&(_, has)| has);
        conditions.extend(wanted[*slot].map(has));
    }
    let slots = rule.choices.iter().flat_map(|&choice| instance.slots(choice));
    Ok(solver.solve(&conditions)?.map(|values| slots.map(|slot| (slot, values[slot])).collect()))
}
