//! Finite models and their formula as guards, in the best order of variables that can be found.

use std::cmp::Reverse;

use super::Machine;
use super::atoms::{Atoms, MOST_NAMED};
use super::model::{Stuck, frozen};
use super::order::{Order, Variables};
use super::terms::{Encoder, Placed};
use crate::automata::omega::{Graph, Symbolic};
use crate::automata::{Bdd, Bdds, Var};
use crate::budget::Budget;
use crate::context::Context;
use crate::engines::finite::layout::Layout;
use crate::error::Outcome;
use crate::logic::ltl::{Ltl, LtlId};
use crate::logic::{Quantifier, tableau};
use crate::model::finite::FiniteProblem;
use crate::options::Step;

/// An order is judged by the guards of the models, of the formula, and of what this many steps reach.
const TRIAL_STEPS: usize = 8;
const TRIAL_WORK: u64 = 500_000;

pub(in crate::engines::finite) struct Translation<'a> {
    pub g: Bdds,
    pub layout: Layout,
    /// By trace, as are the machines.
    pub traces: Vec<Placed<'a>>,
    pub machines: Vec<Machine>,
    pub deadlock: Option<Stuck>,
    pub ltl: Ltl,
    pub body: LtlId,
}

pub(in crate::engines::finite) struct Translator<'a> {
    problem: &'a FiniteProblem,
    variables: Variables<'a>,
    context: &'a Context<'a>,
}

impl<'a> Translator<'a> {
    pub fn new(problem: &'a FiniteProblem, context: &'a Context<'a>) -> Translator<'a> {
        Translator { problem, variables: Variables::new(problem), context }
    }

    /// At least one, the most promising first.
    pub fn orders(&self) -> Vec<Order> {
        self.context.timed("order", || self.variables.orders())
    }

    fn place(&self, order: &Order) -> (Layout, Vec<Placed<'a>>, Atoms) {
        let ((slots, count), traces) = (self.variables.slots(order), self.problem.formula.prefix.len());
        let layout = Layout::new(count + MOST_NAMED, traces);
        let placed = (0..traces).map(|trace| {
            let vars = |slots: &Vec<usize>| slots.iter().map(|&slot| layout.var(slot, trace)).collect();
            let model = self.problem.model(trace);
            Placed { model, bits: slots[trace % slots.len()].iter().map(vars).collect(), frozen: frozen(model) }
        });
        let placed = placed.collect();
        (layout, placed, Atoms::new(count, self.problem.models.len() == 1))
    }

    fn body(
        &self,
        g: &Bdds,
        encoder: &mut Encoder,
        ltl: &mut Ltl,
        layout: &Layout,
        atoms: &mut Atoms,
    ) -> Outcome<LtlId> {
        let name =
            |guard| if self.context.options.uses(Step::Compaction) { atoms.name(g, layout, guard) } else { guard };
        encoder.formula(g, ltl, &self.problem.formula.body, 0, name)
    }

    /// The nodes of the guards in an order, and then of the reached states after each step, for as long
    /// as the table allows: first of the models alone, then of their product with the formula.
    fn sizes(&self, g: &Bdds, order: &Order, sizes: &mut Vec<usize>) -> Outcome<()> {
        let (mut layout, traces, mut atoms) = self.place(order);
        let (mut encoder, mut ltl) = (Encoder::new(g, &traces), Ltl::new());
        let body = self.body(g, &mut encoder, &mut ltl, &layout, &mut atoms)?;
        let machines: Vec<Machine> = (0..self.problem.models.len()).map(|trace| encoder.machine(g, trace).0).collect();
        let universal = self.problem.formula.prefix.last().is_some_and(|trace| trace.quantifier == Quantifier::Forall);
        let body = if universal { ltl.not(body) } else { body };
        let formula = tableau::translate(g, &ltl, body, &mut layout);
        let parts = machines.iter().flat_map(|machine| machine.assignments.iter().chain([&machine.constraints]));
        let size = parts.chain([&formula]).flat_map(|part| part.guards()).map(|guard| g.size(guard)).sum();
        sizes.push(g.check().map(|()| size)?);
        let follow = |automata: &[Symbolic], sizes: &mut Vec<usize>| -> Outcome<()> {
            let graphs: Vec<Graph> = automata.iter().map(|automaton| Graph::new(g, automaton)).collect();
            let mut reached: Vec<Bdd> = graphs.iter().map(|graph| graph.initial).collect();
            for _ in 0..TRIAL_STEPS {
                reached.iter_mut().zip(&graphs).for_each(|(set, graph)| *set = g.or(*set, graph.successors(*set)));
                let size = reached.iter().map(|&set| g.size(set)).sum();
                sizes.push(g.check().map(|()| size)?);
            }
            Ok(())
        };
        let systems: Vec<Symbolic> = machines.iter().map(|machine| machine.whole(g)).collect();
        follow(&systems, sizes)?;
        let of_trace =
            |trace: usize| systems.get(trace).cloned().unwrap_or_else(|| systems[0].shift(g, 2 * trace as Var));
        follow(&[(0..traces.len()).fold(formula, |product, trace| product.and(g, &of_trace(trace)))], sizes)
    }

    /// The order that gets farthest in a trial, and of those the one with the smallest guards.
    pub fn best<'o>(&self, orders: &'o [Order], budget: &Budget) -> Outcome<&'o Order> {
        let (mut limit, mut trials) = (TRIAL_WORK, Vec::new());
        loop {
            for order in orders {
                let (g, mut sizes) = (Bdds::new(budget.clone()), Vec::new());
                if g.within(limit, || Ok(self.sizes(&g, order, &mut sizes)))?.transpose()?.is_some() {
                    limit = limit.min(2 * g.work() + 10_000);
                }
                trials.extend((!sizes.is_empty()).then(|| (Reverse(sizes.len()), sizes.iter().sum::<usize>(), order)));
            }
            if let Some(&(.., order)) = trials.iter().min_by_key(|trial| (trial.0, trial.1)) {
                return Ok(order);
            }
            limit = limit.saturating_mul(4);
        }
    }

    pub fn translate(&self, order: &Order, budget: &Budget) -> Outcome<Translation<'a>> {
        let (g, (mut layout, traces, mut atoms)) = (Bdds::new(budget.clone()), self.place(order));
        let (mut encoder, mut ltl, context) = (Encoder::new(&g, &traces), Ltl::new(), self.context);
        let body = context.timed("atoms", || self.body(&g, &mut encoder, &mut ltl, &layout, &mut atoms))?;
        let machines = || encoder.machines(&g, self.problem, &mut layout, context.options.deadlock);
        let (mut machines, deadlock) = context.timed("systems", machines)?;
        atoms.define(&g, &layout, &mut machines);
        context.size("systems", "guard nodes", g.node_count());
        Ok(Translation { g, layout, traces, machines, deadlock, ltl, body })
    }
}
