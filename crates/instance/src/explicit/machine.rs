//! A rule system compiled for one size: its initial states, the successors of a state, and checks.

use std::sync::Arc;

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Binder, Kind, Rule, RuleSystem, Step, Term, Terms, Value, Var};

use super::elements::{Conditions, Focuser, Group, joined};
use super::evaluate::{Assigned, Evaluator, Scratch};
use super::gates::{Gate, Gates};
use super::ground::Grounder;
use super::guards::by_rarest_slot;
use super::initial::Initial;
use super::layout::Layout;
use super::meter::charge;
use super::multisets::{Places, slots_of};
use super::outcomes::{Effect, Outcomes};
use super::symmetry::Symmetry;
use crate::tuning;

/// A compiled condition on a state.
#[derive(Clone, Copy, Debug)]
pub struct Test(Gate);

/// What a machine checks, and which reductions it makes.
#[derive(Clone, Default)]
pub(super) struct Plan<'a> {
    pub checks: &'a [Term],
    /// By sort. A sort that is not listed is not symmetric.
    pub symmetric: Vec<bool>,
    /// Whether states that differ only in the order of a multiset count as one. Then no variable may be lazy.
    pub sorts_multisets: bool,
    /// Whether the elements of such a multiset [share their firings](super::elements). Then no run can be found.
    pub shares_firings: bool,
    /// Variables that start unset, sorted. The initial condition reads none of them.
    pub lazy: Vec<Var>,
    /// Variables whose updates are left out, sorted. Nothing that is left in reads them.
    pub ignored: Vec<Var>,
    /// See [`super::AnyOrder`]. With these, no variable may be lazy, and there may be no other choice.
    pub orders: Vec<Var>,
    /// Whether each firing gives a few random successors, and not all.
    pub is_thinned: bool,
}

impl Plan<'_> {
    /// Makes no reduction but those for the multisets of the system.
    pub fn up_to_places(system: &RuleSystem) -> Self {
        let has_multisets = !system.multisets.is_empty();
        Plan { sorts_multisets: has_multisets, shares_firings: has_multisets, ..Plan::default() }
    }
}

/// In a thinned machine: the successors of one firing, and the attempts to find them.
const DRAWN_SUCCESSORS: usize = 2;
const DRAWS: usize = 200;

/// A rule with values for its parameters.
#[derive(Debug)]
struct Firing {
    step: Step,
    /// The constants that it writes.
    constants: Effect,
    /// Its other writes: a slot, the gate that reads the slot, and the new value.
    assignments: Vec<(u32, Gate, Gate)>,
    /// The assignments in runs: where each run ends, and a condition without which it changes nothing.
    runs: Vec<(usize, Gate)>,
    /// Whether the new value of one of those [is open](is_open).
    is_open: bool,
}

/// Whether a gate reads a lazy slot other than that of an order. Its paths are then too many to remember.
fn is_open(gates: &Gates, gate: Gate) -> bool {
    gates.entry(gate).reads_lazy && gates.layout.orders.is_empty()
}

#[derive(Debug)]
pub struct Machine {
    pub layout: Arc<Layout>,
    pub(super) symmetry: Symmetry,
    pub(super) initial: Initial,
    gates: Gates,
    firings: Vec<Firing>,
    /// By firing.
    guards: Conditions,
    /// The ways in which a check can fail.
    failures: Conditions,
    pub(super) is_thinned: bool,
}

impl Machine {
    /// A machine without reductions.
    #[cfg(test)]
    pub fn new(system: &RuleSystem, sizes: &[usize], budget: &Budget) -> Result<Machine, Stop> {
        Machine::planned(system, sizes, &Plan::default(), budget)
    }

    /// An instance that is too large is refused with [`Stop::Memory`].
    pub(super) fn planned(system: &RuleSystem, sizes: &[usize], plan: &Plan, budget: &Budget) -> Result<Machine, Stop> {
        let terms = &system.terms;
        let is_followed = |it: Var| terms.variable(it).kind != Kind::Choice && plan.ignored.binary_search(&it).is_err();
        let mut multisets = Vec::new();
        let elements = |instance: &_| {
            multisets = slots_of(instance, if plan.sorts_multisets { &system.multisets } else { &[] }, is_followed);
            multisets.iter().flatten().map(|place| place[1..].to_vec()).collect()
        };
        let mut layout = Layout::new(terms, sizes, |it| plan.lazy.binary_search(&it).is_ok(), elements, budget)?;
        layout.orders = plan.orders.iter().map(|&order| layout.instance.slots(order)).collect();
        let layout = Arc::new(layout);
        let multisets: Vec<Places> = multisets.iter().map(|places| Places::new(&layout, places)).collect();
        let focuser = Focuser::new(terms, if plan.shares_firings { &system.multisets } else { &[] }, &multisets);
        let mut gates = Gates::new(layout.clone());
        let mut grounder = Grounder::new(&mut gates, terms, budget);
        let (mut firings, mut failures) = (Vec::new(), Vec::new());
        for (at, rule) in system.rules.iter().enumerate() {
            focuser.firings(&mut grounder, &rule.parameters, rule.guard, |grounder, focus| {
                let guard = grounder.gate(rule.guard)?;
                if guard != Gate::FALSE {
                    firings.push(((focus, guard), Firing::new(grounder, terms, at, rule, plan)?));
                }
                Ok(())
            })?;
        }
        for &check in plan.checks {
            failures.extend(focuser.failures(&mut grounder, check)?);
        }
        let mut failures = joined(&mut gates, failures);
        if plan.sorts_multisets {
            by_rarest_slot(&gates, &mut failures);
        }
        firings.sort_by_key(|&((focus, _), _)| focus);
        failures.sort_by_key(|&(focus, _)| focus);
        let (guards, firings): (Vec<_>, _) = firings.into_iter().unzip();
        Ok(Machine {
            guards: Conditions::new(&mut gates, &guards),
            failures: Conditions::new(&mut gates, &failures),
            symmetry: Symmetry::new(terms, &layout, &plan.symmetric, multisets),
            initial: Initial::new(system, layout.clone(), budget)?,
            layout,
            gates,
            firings,
            is_thinned: plan.is_thinned,
        })
    }

    /// The same machine without its checks. If it takes elements in any order, it now takes them in the true one.
    pub(super) fn into_plain(mut self) -> Machine {
        if !self.layout.orders.is_empty() {
            let mut layout = Layout::clone(&self.layout);
            for (slot, code) in self.layout.orders.iter().flat_map(|order| order.clone().zip(0..)) {
                layout.fields[slot].set(&mut layout.blank, code);
            }
            self.gates.layout = Arc::new(layout);
            self.symmetry = Symmetry::of_places(self.symmetry.multisets);
        }
        Machine { failures: Conditions::new(&mut self.gates, &[]), ..self }
    }

    /// Room for this machine alone, which gets faster as it is used.
    pub(super) fn scratch(&self) -> Scratch {
        Scratch { outcomes: Outcomes::new(self.firings.len() + self.failures.rests.len()), ..Scratch::default() }
    }

    /// Compiles a Boolean term, with a value for each of its free binders.
    pub fn test(
        &mut self,
        terms: &Terms,
        term: Term,
        bindings: &[(Binder, Value)],
        budget: &Budget,
    ) -> Result<Test, Stop> {
        let mut grounder = Grounder::new(&mut self.gates, terms, budget);
        bindings.iter().for_each(|&(binder, value)| grounder.bind(binder, value));
        grounder.gate(term).map(Test)
    }

    /// No slot that the test reads may be unset.
    pub fn holds(&self, test: Test, state: &[u64], scratch: &mut Scratch) -> bool {
        match self.gates.as_among(test.0) {
            Some((slot, codes)) => codes >> self.layout.code(state, slot) & 1 == 1,
            None => Evaluator::new(&self.gates, state, &mut scratch.memory).holds(test.0),
        }
    }

    /// Whether the test holds for some values of the unset slots.
    pub(super) fn can_hold(
        &self,
        test: Test,
        state: &[u64],
        scratch: &mut Scratch,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        Evaluator::new(&self.gates, state, &mut scratch.memory).can_hold(test.0, budget)
    }

    /// Visits each initial state once, while `visit` returns true. Returns whether it always did.
    pub(crate) fn initial_states(&self, budget: &Budget, visit: impl FnMut(&[u64]) -> bool) -> Result<bool, Stop> {
        self.initial.for_each(budget, visit)
    }

    pub fn step(&self, firing: usize) -> &Step {
        &self.firings[firing].step
    }

    /// Visits each successor with the number of its firing. Different choices may give the same one twice.
    pub fn successors(
        &self,
        state: &[u64],
        scratch: &mut Scratch,
        budget: &Budget,
        mut visit: impl FnMut(usize, &[u64]),
    ) -> Result<(), Stop> {
        if self.is_thinned {
            return self.draw_successors(state, scratch, budget, &mut visit);
        }
        self.transitions(state, &[], scratch, budget, |firing, _, after| visit(firing, after))
    }

    /// Where the guard fails, the choices that it read last are to blame, and only those are drawn again.
    fn draw_successors(
        &self,
        state: &[u64],
        scratch: &mut Scratch,
        budget: &Budget,
        visit: &mut dyn FnMut(usize, &[u64]),
    ) -> Result<(), Stop> {
        let (Scratch { memory, next, moved, .. }, mut effect) = (scratch, Effect::default());
        next.resize(state.len(), 0);
        let draw = |group: &Group, state: &[u64]| {
            let mut evaluator = Evaluator::new(&self.gates, state, memory);
            for at in group.candidates(state) {
                let (firing, mut found, mut is_afresh) = (&self.firings[at], 0, true);
                for _ in 0..DRAWS {
                    evaluator.redraw(is_afresh);
                    charge(&mut evaluator.memory.owed, 8 + firing.assignments.len() as u64, budget)?;
                    is_afresh = evaluator.holds(self.guards.rests[at])
                        && firing.evaluate(&self.layout, &mut evaluator, &mut effect);
                    if is_afresh {
                        effect.apply(&self.layout, &evaluator.memory.state, next);
                        visit(at, next);
                        found += 1;
                    }
                    if found == DRAWN_SUCCESSORS || !evaluator.has_chosen() {
                        break;
                    }
                }
            }
            Ok(false)
        };
        self.guards.any(&self.symmetry.multisets, (state, moved), draw).map(drop)
    }

    /// Like [`Machine::successors`], but `visit` also gets the state before the step and the choices,
    /// with a value in each unset slot that the step reads. It leaves out the firings that the `twins` make needless:
    /// see [`Symmetry::find_twins`].
    #[inline]
    pub(super) fn transitions(
        &self,
        state: &[u64],
        twins: &[bool],
        scratch: &mut Scratch,
        budget: &Budget,
        mut visit: impl FnMut(usize, &[u64], &[u64]),
    ) -> Result<(), Stop> {
        let Scratch { memory, next, moved, outcomes } = scratch;
        next.resize(state.len(), 0);
        let fire = |group: &Group, state: &[u64]| {
            let mut evaluator = Evaluator::new(&self.gates, state, memory);
            charge(&mut evaluator.memory.owed, group.guards.work, budget)?;
            for at in group.candidates(state) {
                let firing = &self.firings[at];
                if !twins.is_empty() && self.symmetry.has_earlier_twin(&firing.step.arguments, twins) {
                    continue;
                }
                loop {
                    if let Some(effect) = self.effect(at, &mut evaluator, outcomes) {
                        effect.apply(&self.layout, &evaluator.memory.state, next);
                        visit(at, &evaluator.memory.state, next);
                        // A step that changes nothing needs no representative.
                        let renaming =
                            if next.iter().zip(state).any(|(new, old)| new != old) { self.symmetry.work } else { 0 };
                        evaluator.memory.owed += 2 + renaming + firing.assignments.len().min(64) as u64 / 2;
                    }
                    charge(&mut evaluator.memory.owed, 1, budget)?;
                    if !evaluator.retry() {
                        break;
                    }
                }
            }
            Ok(false)
        };
        self.guards.any(&self.symmetry.multisets, (state, moved), fire).map(drop)
    }

    /// Whether some firing leads to a state that is `other`, whatever the choices are.
    pub(super) fn always_leads(
        &self,
        state: &[u64],
        scratch: &mut Scratch,
        budget: &Budget,
        mut is_other: impl FnMut(&[u64]) -> bool,
    ) -> Result<bool, Stop> {
        let Scratch { memory, next, moved, outcomes } = scratch;
        next.resize(state.len(), 0);
        let leads = |group: &Group, state: &[u64]| {
            for at in group.candidates(state) {
                let mut evaluator = Evaluator::new(&self.gates, state, memory);
                while let Some(effect) = self.effect(at, &mut evaluator, outcomes) {
                    effect.apply(&self.layout, &evaluator.memory.state, next);
                    charge(&mut evaluator.memory.owed, 2, budget)?;
                    if !is_other(next) {
                        break;
                    } else if !evaluator.retry() {
                        return Ok(true);
                    }
                }
            }
            Ok(false)
        };
        self.guards.any(&self.symmetry.multisets, (state, moved), leads)
    }

    /// What a firing that the tables let pass writes in this attempt; `None` if it is not enabled.
    #[inline]
    fn effect<'a>(&'a self, at: usize, evaluator: &mut Evaluator, outcomes: &'a mut Outcomes) -> Option<&'a Effect> {
        let (firing, rest) = (&self.firings[at], self.guards.rests[at]);
        if rest == Gate::TRUE && firing.assignments.is_empty() {
            return Some(&firing.constants);
        }
        let tree = (!firing.is_open && !is_open(&self.gates, rest)).then_some(at);
        outcomes.get(tree, evaluator, |evaluator, effect| {
            evaluator.holds(rest) && firing.evaluate(&self.layout, evaluator, effect)
        })
    }

    /// Whether the state fails a check for some values of its unset slots. Those that matter are
    /// then left in the scratch.
    pub(super) fn fails(&self, state: &[u64], scratch: &mut Scratch, budget: &Budget) -> Result<bool, Stop> {
        let Scratch { memory, moved, outcomes, .. } = scratch;
        let fails = |group: &Group, state: &[u64]| {
            let mut evaluator = Evaluator::new(&self.gates, state, memory);
            charge(&mut evaluator.memory.owed, group.guards.work, budget)?;
            for at in group.candidates(state) {
                let rest = self.failures.rests[at];
                let tree = (!is_open(&self.gates, rest)).then_some(self.firings.len() + at);
                loop {
                    if outcomes.get(tree, &mut evaluator, |evaluator, _| evaluator.holds(rest)).is_some() {
                        return Ok(true);
                    }
                    charge(&mut evaluator.memory.owed, 1, budget)?;
                    if !evaluator.retry() {
                        break;
                    }
                }
            }
            Ok(false)
        };
        self.failures.any(&self.symmetry.multisets, (state, moved), fails)
    }
}

impl Firing {
    /// The firing of a rule with its parameters as the grounder binds them.
    fn new(grounder: &mut Grounder, terms: &Terms, at: usize, rule: &Rule, plan: &Plan) -> Result<Firing, Stop> {
        let arguments = rule.parameters.iter().map(|&parameter| grounder.binding(parameter)).collect();
        let (layout, step) = (grounder.gates.layout.clone(), Step { rule: at, arguments });
        let mut firing =
            Firing { step, constants: Effect::default(), assignments: Vec::new(), runs: Vec::new(), is_open: false };
        for update in rule.updates.iter().filter(|update| plan.ignored.binary_search(&update.variable).is_err()) {
            let indices = &terms.variable(update.variable).indices;
            match layout.instance.changed_rows(terms, (rule, &firing.step.arguments), update) {
                None => firing.assign(grounder, indices, layout.instance.slots(update.variable).start, update.value)?,
                Some(rows) => rows.into_iter().try_for_each(|(first, slots)| {
                    grounder.bind(indices[0], first);
                    firing.assign(grounder, &indices[1..], slots.start, update.value)
                })?,
            }
        }
        firing.is_open = firing.assignments.iter().any(|&(.., value)| is_open(grounder.gates, value));
        firing.form_runs(grounder.gates);
        Ok(firing)
    }

    /// Adds the writes of a value at each tuple of the indices, to the slots from this one on.
    fn assign(
        &mut self,
        grounder: &mut Grounder,
        indices: &[Binder],
        mut slot: usize,
        value: Term,
    ) -> Result<(), Stop> {
        let layout = grounder.gates.layout.clone();
        grounder.for_each(indices, &mut |grounder| {
            let value = grounder.gate(value)?;
            match grounder.gates.known(value).and_then(|value| layout.code_of(slot, value)) {
                Some(code) => self.constants.write(&layout, slot, code),
                None => match grounder.slot(slot) {
                    own if own == value => {}
                    own => self.assignments.push((slot as u32, own, value)),
                },
            }
            slot += 1;
            Ok(true)
        })?;
        Ok(())
    }

    /// A write at a computed index assigns every entry of each field, under tests that the fields share.
    fn form_runs(&mut self, gates: &mut Gates) {
        if self.assignments.len() < tuning::ASSIGNMENTS_IN_RUNS || self.is_open {
            return self.runs.push((self.assignments.len(), Gate::TRUE));
        }
        let mut keyed: Vec<_> = self.assignments.drain(..).map(|it| (gates.leaves(it.2, it.1), it)).collect();
        keyed.sort_unstable();
        for run in keyed.chunk_by(|left, right| left.0 == right.0) {
            self.assignments.extend(run.iter().map(|it| it.1));
            self.runs.push((self.assignments.len(), run[0].0));
        }
    }

    /// Computes its effect. False if a value does not fit, which the guard should exclude.
    #[inline]
    fn evaluate(&self, layout: &Layout, evaluator: &mut Evaluator, effect: &mut Effect) -> bool {
        effect.reset_to(&self.constants);
        let mut start = 0;
        for &(end, changes) in &self.runs {
            let run = &self.assignments[std::mem::replace(&mut start, end)..end];
            for &(slot, own, value) in if evaluator.holds(changes) { run } else { &[] } {
                match evaluator.assigned(slot, own, value) {
                    Assigned::Same => {}
                    Assigned::Code(code) => effect.write(layout, slot as usize, code),
                    Assigned::Copy(source) => effect.copies.push((slot, source)),
                    Assigned::Outside => return false,
                }
            }
        }
        true
    }
}
