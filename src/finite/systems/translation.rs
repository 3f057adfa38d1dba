//! Finite models and their formula as guards, in the best order of variables that can be found.

use super::Machine;
use super::atoms::{Atoms, MOST_NAMED};
use super::model::{Stuck, frozen};
use super::order::Variables;
use super::terms::{Encoder, Placed};
use crate::automata::Guards;
use crate::budget::Budget;
use crate::context::Context;
use crate::error::{Outcome, ensured};
use crate::finite::layout::Layout;
use crate::logic::ltl::{Ltl, LtlId};
use crate::logic::tableau;
use crate::model::finite::FiniteProblem;
use crate::options::Step;

/// An order is good enough if the translation takes no more work than this.
const QUICK_WORK: u64 = 400_000;

pub(in crate::finite) struct Translation<'a> {
    pub g: Guards,
    pub layout: Layout,
    /// By trace, as are the machines.
    pub traces: Vec<Placed<'a>>,
    pub machines: Vec<Machine>,
    pub deadlock: Option<Stuck>,
    pub ltl: Ltl,
    pub body: LtlId,
}

struct Translator<'a> {
    problem: &'a FiniteProblem,
    variables: Variables<'a>,
    names_atoms: bool,
    budget: Budget,
}

impl<'a> Translator<'a> {
    fn place(&self, order: &[usize]) -> (Layout, Vec<Placed<'a>>, Atoms) {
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
        g: &Guards,
        encoder: &mut Encoder,
        ltl: &mut Ltl,
        layout: &Layout,
        atoms: &mut Atoms,
    ) -> Outcome<LtlId> {
        let name = |guard| if self.names_atoms { atoms.name(g, layout, guard) } else { guard };
        encoder.formula(g, ltl, &self.problem.formula.body, 0, name)
    }

    /// The size of the guards in an order and the work to build them; `None` if that is over the limit.
    fn try_order(&self, order: &[usize], limit: u64) -> Outcome<Option<(usize, u64)>> {
        let (g, (mut layout, traces, mut atoms)) = (&Guards::new(self.budget.clone()), self.place(order));
        let (mut encoder, mut ltl) = (Encoder::new(g, &traces), Ltl::new());
        let mut measure = || -> Outcome<usize> {
            let body = self.body(g, &mut encoder, &mut ltl, &layout, &mut atoms)?;
            let mut parts = vec![tableau::translate(g, &ltl, body, &mut layout)];
            for trace in 0..self.problem.models.len() {
                let Machine { assignments, constraints } = encoder.machine(g, trace).0;
                parts.extend(assignments.into_iter().chain([constraints]));
            }
            Ok(parts.iter().flat_map(|part| part.guards()).map(|guard| g.size(guard)).sum())
        };
        Ok(g.within(limit, || Ok(measure()))?.transpose()?.map(|size| (size, g.work())))
    }

    fn best<'o>(&self, orders: &'o [Vec<usize>]) -> Outcome<&'o [usize]> {
        let (mut limit, mut best) = (QUICK_WORK, None);
        loop {
            for order in orders {
                let found = self.try_order(order, limit)?;
                if let Some((size, work)) = found {
                    limit = limit.min(2 * work);
                    best = best.filter(|&(least, _)| least <= size).or(Some((size, order)));
                }
            }
            if let Some((_, order)) = best {
                return Ok(order);
            }
            limit = limit.saturating_mul(4);
        }
    }

    fn translate(&self, order: &[usize], context: &Context, limit: u64) -> Outcome<Option<Translation<'a>>> {
        let (g, (mut layout, traces, mut atoms)) = (Guards::new(self.budget.clone()), self.place(order));
        let (mut encoder, mut ltl, problem) = (Encoder::new(&g, &traces), Ltl::new(), self.problem);
        let mut encode = || -> Outcome<_> {
            let body = context.timed("atoms", || self.body(&g, &mut encoder, &mut ltl, &layout, &mut atoms))?;
            if limit != u64::MAX {
                // A bad order may first show in the formula's automaton.
                tableau::translate(&g, &ltl, body, &mut layout.clone());
            }
            let machines = || encoder.machines(&g, problem, &mut layout, context.options.deadlock);
            let (mut machines, deadlock) = context.timed("systems", machines)?;
            atoms.define(&g, &layout, &mut machines);
            Ok((body, machines, deadlock))
        };
        let encoded = g.within(limit, || Ok(encode()))?.transpose()?;
        context.size("systems", "guard nodes", g.node_count());
        Ok(encoded.map(|(body, machines, deadlock)| Translation { g, layout, traces, machines, deadlock, ltl, body }))
    }
}

pub(in crate::finite) fn translate<'a>(
    problem: &'a FiniteProblem,
    context: &Context,
    budget: &Budget,
) -> Outcome<Translation<'a>> {
    let names_atoms = context.options.uses(Step::Compaction);
    let translator = Translator { problem, names_atoms, variables: Variables::new(problem), budget: budget.clone() };
    let orders = context.timed("order", || translator.variables.orders());
    let mut order = &orders[0][..];
    if orders.len() > 1 {
        if let Some(translation) = translator.translate(order, context, QUICK_WORK)? {
            return Ok(translation);
        }
        order = context.timed("order", || translator.best(&orders))?;
    }
    ensured(translator.translate(order, context, u64::MAX)?, "translation")
}
