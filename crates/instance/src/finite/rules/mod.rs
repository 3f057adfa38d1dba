//! Decides a property of a rule system at one size.

mod coding;
mod formula;
mod order;
mod reorder;
mod steps;

use hyperreg_automata::ltl::{Ltl, LtlId, Node};
use hyperreg_automata::omega::Lasso;
use hyperreg_automata::{Bdd, Bdds, bits_for, shortest_path};
use hyperreg_budget::{Budget, Stop};
use hyperreg_circuit::Compiler;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::{Hyper, Quantifier};
use hyperreg_model::rules::{Goal, Instance, Property, RuleSystem, State, Term, Value};
use hyperreg_model::{Runs, limits};
use hyperreg_race::portfolio::{Task, race};

use super::pipeline::Pipeline;
use super::{Decision, word};
use crate::config::{Context, Step};
use crate::tuning;
use coding::{Coding, Diagrams};
use formula::{Expansion, Symmetry};
use order::Order;
use steps::{Firings, Labelled, Steps};

/// One property of one instance.
struct Question<'a> {
    system: &'a RuleSystem,
    property: &'a Property,
    formula: Hyper<Term>,
    /// How many of the leading traces must be fair.
    fair_traces: usize,
    instance: Instance,
    firings: Firings,
    fixed: Option<&'a Runs<State>>,
    context: &'a Context,
}

/// Fails if the instance has too many bits or firings even to be listed.
fn ensure_room(system: &RuleSystem, instance: &Instance, traces: usize, budget: &Budget) -> Result<(), Stop> {
    let (terms, sizes) = (&system.terms, &instance.sizes);
    let tuples = |binders: &[_]| {
        binders.iter().fold(1usize, |count, &binder| count.saturating_mul(terms.binder_domain(binder).count(sizes)))
    };
    let (mut bits, mut listed) = (0usize, 0usize);
    for variable in &terms.variables {
        let (slots, values) = (tuples(&variable.indices), variable.domain.count(sizes).min(1 << 31));
        bits = bits.saturating_add(slots.saturating_mul(bits_for(values)));
        listed = listed.saturating_add(slots.saturating_mul(values));
    }
    listed = system.rules.iter().fold(listed, |sum, rule| sum.saturating_add(tuples(&rule.parameters)));
    if bits.saturating_mul(traces) > limits::DIAGRAM_BITS || listed >= 1 << 27 {
        return Err(Stop::Memory);
    }
    if listed > 1 << 16 { budget.reserve(128 * listed) } else { Ok(()) }
}

/// Decides a property at these sizes of the sorts; `None` if no state is initial. With `fixed`, the
/// outermost block of traces is restricted to these lassos.
///
/// The witness against a [`Goal::Safety`] is a shortest path, and any other is a lasso, whose loop is
/// fair if the formula needs that. The check keeps one thread busy at a time, so it may be a task of a race.
///
/// A run of a twin has no sequel where all its steps are cut off. If the formula [fails on paths](Hyper::fails_on_paths)
/// it stays there instead, so that the path is not lost, and only that path is a run of the twin.
pub fn check_rules(
    system: &RuleSystem,
    property: &Property,
    sizes: Vec<usize>,
    fixed: Option<&Runs<State>>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Decision<State>>> {
    let (instance, formula) = (Instance::new(&system.terms, sizes), property.formula());
    ensure_room(system, &instance, formula.prefix.len().max(1), budget)?;
    let fair_traces = if property.is_fair { formula.fair_traces() } else { 0 };
    let (firings, mut orders) = (Firings::new(system, &instance, fair_traces > 0), order::orders(system, &instance));
    let question = &Question { system, property, formula, fair_traces, instance, firings, fixed, context };
    // The check goes on while a better order is looked for, and starts again if a much better one is found.
    let mut work = tuning::FIRST_ORDER_TRIAL;
    loop {
        let decide = Task::new(0, 1, |budget| Ok(Some(Ok(question.decide(&orders[0], &budget)?))));
        let improve = Task::new(tuning::FIRST_ORDER_WORK, tuning::ORDER_TRIAL_COST, |budget| {
            Ok(context.timed("order", || question.better_order(&orders, &mut work, &budget))?.map(Err))
        });
        match ensured(race(vec![decide, improve], 1, budget)?, "verdict at one size")? {
            Ok(decision) => return Ok(decision),
            Err(better) => orders = vec![better],
        }
    }
}

impl Question<'_> {
    fn coding(&self, order: &Order) -> Coding<'_> {
        let traces = self.formula.prefix.len().max(1);
        Coding::new(&self.system.terms, &self.instance, order, self.firings.label_bits(), traces)
    }

    fn compiler<'a>(&self, g: &'a Bdds, coding: &'a Coding) -> Compiler<Diagrams<'a>> {
        Compiler::new(Diagrams::new(g, coding), self.instance.clone(), g.budget())
    }

    /// The body of the formula for each tuple of values of the frozen binders, up to symmetry.
    fn bodies(&self, g: &Bdds, compiler: &mut Compiler<Diagrams>, ltl: &mut Ltl) -> Result<Vec<LtlId>, Stop> {
        let (Hyper { prefix, body, .. }, frozen) = (&self.formula, &self.property.frozen);
        let mut atoms = Vec::new();
        body.visit_atoms(&mut |&atom| atoms.push(atom));
        let mut symmetric = self.system.symmetric_sorts(atoms);
        if self.fixed.is_some() || !self.context.config.uses(Step::Symmetry) {
            symmetric.fill(false);
        }
        let mut tuples = vec![(Vec::<Value>::new(), Symmetry::new(&symmetric))];
        for &binder in frozen {
            for (tuple, symmetry) in std::mem::take(&mut tuples) {
                for (value, left) in symmetry.values(&self.system.terms, &self.instance, binder) {
                    g.budget().spend(20)?;
                    tuples.push(([&tuple[..], &[value]].concat(), left));
                }
            }
        }
        let only_kind = prefix.first().filter(|_| self.formula.outer_block() == prefix.len()).map(|it| it.quantifier);
        let mut expansion = Expansion { g, terms: &mut self.system.terms.clone(), instance: &self.instance, ltl };
        let expand = |(tuple, symmetry): &(Vec<Value>, Symmetry)| {
            let outermost = only_kind.filter(|_| symmetric.contains(&true)).map(|kind| (kind, symmetry));
            compiler.with(frozen, tuple, |compiler| expansion.expand(compiler, body, outermost))
        };
        let mut bodies: Vec<LtlId> = tuples.iter().map(expand).collect::<Result<_, _>>()?;
        bodies.sort_unstable();
        bodies.dedup();
        Ok(bodies)
    }

    /// The condition on one state that the body says always holds on the only trace, if that is all it says.
    fn invariant(&self, g: &Bdds, ltl: &Ltl, body: LtlId) -> Option<Bdd> {
        fn required(g: &Bdds, ltl: &Ltl, id: LtlId, always: bool) -> Option<Bdd> {
            match *ltl.node(id) {
                Node::Bdd(guard) if always || guard.is_constant() => Some(guard),
                Node::Release(Ltl::FALSE, operand) => required(g, ltl, operand, true),
                Node::And(ref operands) => {
                    let parts = operands.iter().map(|&operand| required(g, ltl, operand, always));
                    Some(g.all(parts.collect::<Option<Vec<_>>>()?))
                }
                _ => None,
            }
        }
        let is_universal = matches!(&self.formula.prefix[..], [only] if only.quantifier == Quantifier::Forall);
        required(g, ltl, body, false).filter(|_| is_universal && self.fixed.is_none())
    }

    fn decide(&self, order: &Order, budget: &Budget) -> Outcome<Option<Decision<State>>> {
        Bdds::scope(budget, |g| {
            let (coding, context, mut ltl) = (self.coding(order), self.context, Ltl::new());
            let mut compiler = self.compiler(g, &coding);
            let has_dead_ends = self.system.bound.is_some() && !self.formula.fails_on_paths();
            let steps = || Steps::new(g, self.system, &coding, &self.firings, has_dead_ends, &mut compiler);
            let steps = context.timed("systems", steps)?;
            if steps.initial.is_false() {
                return Ok(None);
            }
            let bodies = context.timed("atoms", || self.bodies(g, &mut compiler, &mut ltl))?;
            drop(compiler);
            context.size("systems", "guard nodes", g.node_count());
            let mut decision = Decision { holds: true, witness: None, deadlock: super::Stuck::Never, traceless: false };
            for body in bodies {
                decision = self.decide_body(g, &coding, &steps, &ltl, body)?;
                if !decision.holds {
                    break;
                }
            }
            // Runs that satisfy the formula for one value of the frozen binders say nothing of the others.
            decision.witness.take_if(|_| decision.holds && !self.property.frozen.is_empty());
            Ok(Some(decision))
        })
    }

    fn decide_body(
        &self,
        g: &Bdds,
        coding: &Coding,
        steps: &Steps,
        ltl: &Ltl,
        body: LtlId,
    ) -> Outcome<Decision<State>> {
        let (context, prefix, outer) = (self.context, &self.formula.prefix, self.formula.outer_block());
        let states = |run: &Lasso, trace| ensured(coding.decode(run, trace), "value of a variable");
        if let Some(invariant) = self.invariant(g, ltl, body) {
            let (moves, vars) = (context.timed("systems", || steps.moves()), coding.state_vars());
            let mut decision = Decision { holds: true, witness: None, deadlock: super::Stuck::Never, traceless: false };
            if !context.timed("reachability", || moves.connects(steps.initial, !invariant))? {
                return Ok(decision);
            }
            if matches!(self.property.goal, Goal::Safety(_)) {
                let path =
                    context.timed("witness", || shortest_path(g, &vars, steps.initial, &[&moves], !invariant))?;
                let steps = ensured(path, "path to a reachable state")?.iter().map(|&it| g.pick(it, &vars)).collect();
                let traces = vec![states(&Lasso { vars, steps, loop_start: 0 }, 0)?];
                (decision.holds, decision.witness) = (false, Some(Runs { traces, loop_start: None }));
                return Ok(decision);
            }
        }
        let literals = |state: &State, trace| ensured(coding.encode(state, trace), "code of a value");
        let fixed = self.fixed.map(|runs| word(runs, literals)).transpose()?;
        let labelled = (0..prefix.len()).map(|trace| {
            (trace < self.fair_traces).then_some(if trace < outer { Labelled::Leaving } else { Labelled::Entering })
        });
        let machines = context.timed("systems", || steps.machines(labelled));
        let (layout, ltl) = (coding.layout.clone(), ltl.clone());
        let pipeline =
            Pipeline { g, context, jobs: 1, layout, ltl, machines, alike: true, systems: Vec::new(), confirms: false };
        // Every run of a twin may come to a dead end.
        let decide = if self.system.bound.is_some() { Pipeline::decide } else { Pipeline::decide_with_traces };
        decide(pipeline, prefix, body, fixed.as_ref())?.decision(outer, super::Stuck::Never, states)
    }
}
