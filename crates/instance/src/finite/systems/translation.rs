//! Finite models and their formula as diagrams, in the best order of variables that can be found.

use std::cmp::Reverse;

use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_automata::omega::{Graph, Symbolic};
use hyperreg_automata::{Bdd, Bdds, Var, tableau};
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::logic::Quantifier;

use super::TraceSystem;
use super::atoms::Atoms;
use super::model::{Stuck, frozen};
use super::order::Variables;
use super::terms::{Encoder, Placed};
use crate::config::{Context, Step};
use crate::finite::layout::Layout;
use crate::tuning;

pub(in crate::finite) use super::order::Order;

pub(in crate::finite) struct Translation<'a> {
    pub layout: Layout,
    /// By trace, as are the machines.
    pub traces: Vec<Placed<'a>>,
    pub machines: Vec<TraceSystem>,
    pub deadlock: Stuck,
    pub ltl: Ltl,
    pub body: LtlId,
}

/// How far a trial of an order got, and the nodes that it saw. Less is better.
type Score = (Reverse<usize>, usize);

/// The models and the formula in one order, without the checks for faults and deadlocks.
struct Sketch {
    layout: Layout,
    /// By model.
    machines: Vec<TraceSystem>,
    formula: Symbolic,
    traces: usize,
}

impl Sketch {
    fn diagrams(&self) -> Vec<Bdd> {
        let parts = self.machines.iter().flat_map(|machine| machine.assignments.iter().chain([&machine.constraints]));
        parts.chain([&self.formula]).flat_map(Symbolic::guards).collect()
    }

    /// Shows `visit` the reached states after each of a few steps, for as long as it returns true: first those
    /// of the models alone, then those of their product with the formula.
    fn explore(&self, g: &Bdds, mut visit: impl FnMut(&[Bdd]) -> Result<bool, Stop>) -> Result<(), Stop> {
        let mut follow = |automata: &[Symbolic]| {
            let graphs: Vec<Graph> = automata.iter().map(|automaton| Graph::new(g, automaton)).collect();
            let mut reached: Vec<Bdd> = graphs.iter().map(|graph| graph.initial).collect();
            for _ in 0..tuning::MODEL_TRIAL_STEPS {
                reached.iter_mut().zip(&graphs).for_each(|(set, graph)| *set = g.or(*set, graph.successors(*set)));
                if !visit(&reached)? {
                    return Ok(false);
                }
            }
            Ok::<_, Stop>(true)
        };
        let systems: Vec<Symbolic> = self.machines.iter().map(|machine| machine.whole(g)).collect();
        let of_trace =
            |trace: usize| systems.get(trace).cloned().unwrap_or_else(|| systems[0].shift(g, 2 * trace as Var));
        if follow(&systems)? {
            follow(&[(0..self.traces).fold(self.formula.clone(), |product, trace| product.and(g, &of_trace(trace)))])?;
        }
        Ok(())
    }
}

pub(in crate::finite) struct Translator<'a> {
    problem: &'a FiniteProblem,
    variables: Variables<'a>,
    context: &'a Context,
}

impl<'a> Translator<'a> {
    pub fn new(problem: &'a FiniteProblem, context: &'a Context) -> Translator<'a> {
        Translator { problem, variables: Variables::new(problem), context }
    }

    /// At least one, the most promising first.
    pub fn orders(&self) -> Vec<Order> {
        self.context.timed("order", || self.variables.orders())
    }

    fn place(&self, order: &Order) -> (Layout, Vec<Placed<'a>>, Atoms) {
        let ((slots, count), traces) = (self.variables.slots(order), self.problem.formula.prefix.len());
        let layout = Layout::new(count + tuning::MOST_NAMED_ATOMS, traces);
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
            |guard| if self.context.config.uses(Step::Compaction) { atoms.name(g, layout, guard) } else { guard };
        encoder.formula(g, ltl, &self.problem.formula.body, 0, name)
    }

    fn sketch(&self, g: &Bdds, order: &Order) -> Outcome<Sketch> {
        let (mut layout, traces, mut atoms) = self.place(order);
        let (mut encoder, mut ltl) = (Encoder::new(g, &traces), Ltl::new());
        let body = self.body(g, &mut encoder, &mut ltl, &layout, &mut atoms)?;
        let machines: Vec<TraceSystem> =
            (0..self.problem.models.len()).map(|trace| encoder.machine(g, trace).0).collect();
        let universal = self.problem.formula.prefix.last().is_some_and(|trace| trace.quantifier == Quantifier::Forall);
        let body = if universal { ltl.not(body) } else { body };
        let formula = tableau::translate(g, &ltl, body, &mut layout);
        Ok(Sketch { layout, machines, formula, traces: traces.len() })
    }

    /// The nodes of the diagrams in an order, and then of the reached states after each step, for as long
    /// as the table allows.
    fn sizes(&self, g: &Bdds, order: &Order, sizes: &mut Vec<usize>) -> Outcome<()> {
        let sketch = self.sketch(g, order)?;
        let mut note = |functions: &[Bdd]| {
            let size = functions.iter().map(|&function| g.size(function)).sum();
            g.check().map(|()| sizes.push(size))
        };
        note(&sketch.diagrams())?;
        Ok(sketch.explore(g, |reached| note(reached).map(|()| true))?)
    }

    /// How an order fares with so much work; `None` if that does not even build its diagrams. If the order needs
    /// less, the limit is lowered, since a better one will not need much more.
    fn trial(&self, order: &Order, limit: &mut u64, budget: &Budget) -> Outcome<Option<Score>> {
        Bdds::scope(budget, |g| {
            let mut sizes = Vec::new();
            if g.within(*limit, || Ok(self.sizes(g, order, &mut sizes)))?.transpose()?.is_some() {
                *limit = (*limit).min(2 * g.work() + 10_000);
            }
            Ok((!sizes.is_empty()).then(|| (Reverse(sizes.len()), sizes.iter().sum())))
        })
    }

    /// The order after sifting the diagrams and the states that so many of the trial's steps reach, if that
    /// makes them much smaller.
    fn sifted(&self, order: &Order, mut steps: usize, work: u64, budget: &Budget) -> Outcome<Option<Order>> {
        Bdds::scope(budget, |g| {
            let sketch = self.sketch(g, order)?;
            let mut functions = sketch.diagrams();
            if steps > 0 {
                sketch.explore(g, |reached| {
                    steps -= 1;
                    functions.extend(reached.iter().filter(|_| steps == 0));
                    Ok(steps > 0)
                })?;
            }
            let ends = self.variables.ends(order);
            let block_of = |var| ends.partition_point(|&end| end <= sketch.layout.slot_of(var));
            // The last block holds the variables that name conditions, which keep their place.
            let sifted = g.sift(functions, order.len() + 1, block_of, work)?;
            let better = sifted.order.iter().filter_map(|&block| order.get(block).cloned());
            Ok((tuning::ORDER_GAIN * sifted.after <= sifted.before).then(|| better.collect()))
        })
    }

    /// The order that gets farthest in a trial, and of those the one with the smallest diagrams. The best of
    /// the given ones is sifted for as long as that improves it.
    pub fn best(&self, orders: &[Order], budget: &Budget) -> Outcome<Order> {
        let (mut limit, mut trials) = (tuning::MODEL_TRIAL_WORK, Vec::new());
        let (mut score, mut best) = loop {
            for order in orders {
                trials.extend(self.trial(order, &mut limit, budget)?.map(|score| (score, order)));
            }
            if let Some(&(score, order)) = trials.iter().min_by_key(|trial| trial.0) {
                break (score, order.clone());
            }
            limit = limit.saturating_mul(4);
        };
        let work = limit.max(tuning::MODEL_TRIAL_WORK);
        while let Some(order) = self.sifted(&best, score.0.0 - 1, work, budget)?
            && let Some(better) = self.trial(&order, &mut limit, budget)?.filter(|other| *other < score)
        {
            (score, best) = (better, order);
        }
        Ok(best)
    }

    /// The one model without an automaton for the formula, and the condition of each atom in turn.
    pub fn translate_states(&self, g: &Bdds, order: &Order) -> Outcome<(Placed<'a>, TraceSystem, Stuck, Vec<Bdd>)> {
        let (mut layout, mut traces, _) = self.place(order);
        let (mut encoder, mut atoms) = (Encoder::new(g, &traces), Vec::new());
        self.problem.formula.body.visit_atoms(&mut |atom| atoms.push(encoder.holds(atom, 0)));
        let machines = || encoder.machines(g, self.problem, &mut layout, self.context.config.deadlock);
        let (mut machines, deadlock) = self.context.timed("systems", machines)?;
        Ok((traces.swap_remove(0), machines.swap_remove(0), deadlock, atoms))
    }

    pub fn translate(&self, g: &Bdds, order: &Order) -> Outcome<Translation<'a>> {
        let (mut layout, traces, mut atoms) = self.place(order);
        let (mut encoder, mut ltl, context) = (Encoder::new(g, &traces), Ltl::new(), self.context);
        let body = context.timed("atoms", || self.body(g, &mut encoder, &mut ltl, &layout, &mut atoms))?;
        let machines = || encoder.machines(g, self.problem, &mut layout, context.config.deadlock);
        let (mut machines, deadlock) = context.timed("systems", machines)?;
        atoms.define(g, &layout, &mut machines);
        context.size("systems", "guard nodes", g.node_count());
        Ok(Translation { layout, traces, machines, deadlock, ltl, body })
    }
}
