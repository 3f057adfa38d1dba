//! CTL under fairness, by the fixpoints of Clarke, Emerson and Sistla on sets of states.
//!
//! As in NuSMV, a path is a fair infinite run, and a formula must hold in each initial state that starts one. An input
//! labels a step, so it is quantified out of every set of states.

use hyperreg_automata::omega::{Graph, support};
use hyperreg_automata::{Bdd, Bdds, Vars};
use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::error::{Error, Outcome, ensured};
use hyperreg_model::finite::{FiniteProblem, Term};
use hyperreg_model::interpret::State;
use hyperreg_model::logic::{Binary, Formula, Quantifier};

use super::systems::translation::Translator;
use super::{Decision, in_a_good_order};
use crate::config::Context;

struct Sets<'a> {
    g: &'a Bdds,
    graph: Graph<'a>,
    inputs: Vars,
    /// The reachable states that start a path, each with every input. All sets lie within it.
    fair: Bdd,
    /// The sets of the atoms that are still to come, the next one last.
    atoms: Vec<Bdd>,
}

impl Sets<'_> {
    fn not(&self, set: Bdd) -> Bdd {
        self.g.and(self.fair, !set)
    }

    fn some_next(&self, set: Bdd, within: Bdd) -> Bdd {
        self.g.and(within, self.g.exists(self.inputs, self.graph.predecessors(set, within)))
    }

    fn some_until(&self, meanwhile: Bdd, goal: Bdd) -> Outcome<Bdd> {
        Ok(self.g.closure(goal, |set| self.some_next(set, meanwhile))?)
    }

    fn some_always(&self, set: Bdd) -> Outcome<Bdd> {
        Ok(self.g.and(set, self.g.exists(self.inputs, self.graph.live(set)?)))
    }

    fn on_paths(&mut self, quantifier: Quantifier, formula: &Formula<Term>) -> Outcome<Bdd> {
        let (g, formula) = (self.g, formula.unquoted());
        let sets = formula.operands().into_iter().map(|operand| self.states(operand)).collect::<Outcome<Vec<_>>>()?;
        Ok(match (quantifier, formula) {
            (Quantifier::Exists, Formula::Next(_)) => self.some_next(sets[0], self.fair),
            (Quantifier::Exists, Formula::Eventually(_)) => self.some_until(self.fair, sets[0])?,
            (Quantifier::Exists, Formula::Always(_)) => self.some_always(sets[0])?,
            (Quantifier::Exists, Formula::Binary(Binary::Until, ..)) => self.some_until(sets[0], sets[1])?,
            (_, Formula::Next(_)) => self.not(self.some_next(self.not(sets[0]), self.fair)),
            (_, Formula::Eventually(_)) => self.not(self.some_always(self.not(sets[0]))?),
            (_, Formula::Always(_)) => self.not(self.some_until(self.fair, self.not(sets[0]))?),
            (_, Formula::Binary(Binary::Until, ..)) => {
                let waits = self.not(sets[1]);
                self.not(g.or(self.some_until(waits, g.and(waits, !sets[0]))?, self.some_always(waits)?))
            }
            _ => return Err(Error::internal("a quantifier over paths has no temporal operator").into()),
        })
    }

    /// The states that satisfy the formula.
    fn states(&mut self, formula: &Formula<Term>) -> Outcome<Bdd> {
        let g = self.g;
        g.check()?;
        if let Formula::Quantified(quantifier, _, inner) = formula {
            return self.on_paths(*quantifier, inner);
        }
        let sets = formula.operands().into_iter().map(|operand| self.states(operand)).collect::<Outcome<Vec<_>>>()?;
        let set = match formula {
            Formula::Constant(value) => Bdd::constant(*value),
            Formula::Atom(_) => ensured(self.atoms.pop(), "set of an atom")?,
            Formula::Not(_) => !sets[0],
            Formula::And(_) | Formula::Written(..) => g.all(sets),
            Formula::Or(_) => g.any(sets),
            Formula::Iff(..) => g.iff(sets[0], sets[1]),
            _ => return Err(Error::internal("a temporal operator has no quantifier over paths").into()),
        };
        Ok(g.and(self.fair, set))
    }
}

/// The operand of a formula `AG operand`.
pub fn everywhere(formula: &Formula<Term>) -> Option<&Formula<Term>> {
    let Formula::Quantified(Quantifier::Forall, _, inner) = formula.unquoted() else { return None };
    if let Formula::Always(operand) = inner.unquoted() { Some(operand) } else { None }
}

/// Decides a problem whose body is a formula of CTL. The witness is a shortest path to a state that fails the operand
/// of an outermost `AG`, or else an initial state that fails the formula.
pub fn check_branching(problem: &FiniteProblem, context: &Context, budget: &Budget) -> Outcome<Decision<State>> {
    let (translator, body) = (Translator::new(problem, context), &problem.formula.body);
    in_a_good_order(&translator, context, budget, |g, order| {
        let (placed, machine, deadlock, mut atoms) = translator.translate_states(g, order)?;
        context.timed("fixpoints", || {
            let graph = Graph::new(g, &machine.cone(g, &support(g, atoms.iter().copied())));
            let inputs = g.vars(machine.inputs.iter().copied());
            atoms.reverse();
            let initial = graph.legal(g.exists(inputs, graph.initial));
            let mut sets = Sets { g, fair: graph.reachable(initial)?, graph, inputs, atoms };
            sets.fair = sets.some_always(sets.fair)?;
            let (starts, operand) = (g.and(initial, sets.fair), everywhere(body));
            let holding = sets.states(operand.unwrap_or(body))?;
            let failing = g.and(if operand.is_some() { sets.fair } else { starts }, !holding);
            let path = machine.path_to(g, failing)?.map(|path| placed.states(&path)).transpose()?;
            let witness = path.map(|path| Runs { traces: vec![path], loop_start: None });
            Ok(Decision { holds: witness.is_none(), witness, deadlock, traceless: starts.is_false() })
        })
    })
}
