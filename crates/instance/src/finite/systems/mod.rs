//! The systems of the traces, as closed automata.

mod atoms;
pub(super) mod instance;
mod model;
mod order;
mod quotient;
mod terms;
pub(super) mod translation;
mod word;

use hyperreg_automata::omega::{Graph, Lasso, Symbolic, cluster};
use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_budget::Stop;

use crate::finite::Stuck;
use crate::tuning;
pub(super) use terms::Placed;

/// The system of one trace: the product of its parts.
#[derive(Clone)]
pub(super) struct TraceSystem {
    /// A part for each variable, which gives it a value whatever the other variables hold.
    pub assignments: Vec<Symbolic>,
    /// All that can rule a run out.
    pub constraints: Symbolic,
    /// The variables that label a step, and are no part of the state that it leaves.
    pub inputs: Vec<Var>,
}

impl TraceSystem {
    fn shift(&self, g: &Bdds, by: Var) -> TraceSystem {
        let assignments = self.assignments.iter().map(|part| part.shift(g, by)).collect();
        let inputs = self.inputs.iter().map(|var| var + by).collect();
        TraceSystem { assignments, constraints: self.constraints.shift(g, by), inputs }
    }

    fn product(&self, g: &Bdds, wanted: impl Fn(usize) -> bool) -> Symbolic {
        let parts = self.assignments.iter().enumerate().filter(|(index, _)| wanted(*index));
        let product = parts.fold(Symbolic::universal(), |all, (_, part)| all.and(g, part)).and(g, &self.constraints);
        let initial = product.initial.iter().rev().copied().collect::<Vec<_>>();
        Symbolic {
            initial: cluster(g, &initial),
            always: cluster(g, &product.always),
            steps: cluster(g, &product.steps),
            ..product
        }
    }

    pub(crate) fn whole(&self, g: &Bdds) -> Symbolic {
        self.product(g, |_| true)
    }

    /// The states without a successor.
    fn stuck(&self, g: &Bdds) -> Bdd {
        let graph = Graph::new(g, &self.cone(g, &[]));
        graph.legal(!g.exists(g.vars(self.inputs.iter().copied()), graph.enabling(Bdd::TRUE)))
    }

    /// A short search for a path to a state without a successor.
    pub fn deadlock(&self, g: &Bdds) -> Result<Stuck<Lasso>, Stop> {
        let search = || match self.stuck(g) {
            Bdd::FALSE => Ok(None),
            stuck => Graph::new(g, &self.whole(g)).path(stuck),
        };
        Ok(g.within(tuning::DEADLOCK_WORK, search)?
            .map_or(Stuck::Perhaps, |path| path.map_or(Stuck::Never, Stuck::After)))
    }

    /// A shortest path to the goal, whether or not it can go on.
    pub(crate) fn path_to(&self, g: &Bdds, goal: Bdd) -> Result<Option<Lasso>, Stop> {
        match Graph::new(g, &self.cone(g, &g.support(goal))).path(goal)? {
            Some(_) => Graph::new(g, &self.whole(g)).path(goal),
            None => Ok(None),
        }
    }

    pub(crate) fn has_trace(&self, g: &Bdds) -> Result<bool, Stop> {
        Ok(Graph::new(g, &self.cone(g, &[])).accepting_run()?.is_some())
    }

    /// Lets each state without a successor repeat.
    fn stutter(&mut self, g: &Bdds) {
        let stuck = self.stuck(g);
        for part in self.assignments.iter_mut().chain([&mut self.constraints]).filter(|_| !stuck.is_false()) {
            part.steps.iter_mut().for_each(|step| *step = g.or(stuck, *step));
            part.steps.push(g.implies(stuck, g.equal(part.vars.iter().map(|&var| (var, var + 1)))));
        }
    }
}
