//! The slots of an instance as variables of decision diagrams.
//!
//! A slot holds the number of its value in binary. The codes that are left over also stand for the
//! last value, which keeps conditions small; no run ever has one.

use hyperreg_automata::omega::Lasso;
use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_circuit::{Cases, Circuit};
use hyperreg_model::rules::{self, Domain, Instance, State, Terms, Value};
use rustc_hash::FxHashMap;

use super::order::{Bit, Order};
use crate::finite::layout::Layout;

pub(super) struct Coding<'a> {
    pub instance: &'a Instance,
    pub layout: Layout,
    /// By slot: its values, and its variables on the first trace from the most significant down.
    domains: Vec<&'a Domain>,
    bits: Vec<Vec<Var>>,
    /// The variables for the label of a step on the first trace. They come before all others.
    pub label: Vec<Var>,
}

impl<'a> Coding<'a> {
    pub fn new(terms: &'a Terms, instance: &'a Instance, order: &Order, label_bits: usize, traces: usize) -> Self {
        let layout = Layout::new(label_bits + order.iter().map(Vec::len).sum::<usize>(), traces);
        let mut bits = vec![Vec::new(); instance.all_slots];
        for (place, bit) in order.iter().flatten().enumerate() {
            bits[bit.slot].push(layout.var(label_bits + place, 0));
        }
        let mut variables: Vec<rules::Var> = (0..terms.variables.len() as u32).map(rules::Var).collect();
        variables.sort_by_key(|&variable| instance.slots(variable).start);
        let domains =
            variables.into_iter().flat_map(|it| instance.slots(it).map(move |_| &terms.variable(it).domain)).collect();
        let label = (0..label_bits).map(|place| layout.var(place, 0)).collect();
        Coding { instance, layout, domains, bits, label }
    }

    /// The variables of some slots on the first trace, in order.
    pub fn vars(&self, slots: impl IntoIterator<Item = usize>) -> Vec<Var> {
        let mut vars: Vec<Var> = slots.into_iter().flat_map(|slot| &self.bits[slot]).copied().collect();
        vars.sort_unstable();
        vars
    }

    /// The variable at which a block of the order starts.
    pub fn first_var(&self, block: &[Bit]) -> Var {
        self.bits[block[0].slot][0]
    }

    /// The variables of the state on the first trace, in order.
    pub fn state_vars(&self) -> Vec<Var> {
        self.vars(0..self.instance.state_slots)
    }

    /// The literals that give a slot a code. `offset` is 2 for each trace, and 1 for the next state.
    fn literals(&self, slot: usize, offset: Var, code: usize) -> impl Iterator<Item = (Var, bool)> {
        self.bits[slot].iter().rev().enumerate().map(move |(weight, var)| (var + offset, code >> weight & 1 == 1))
    }

    /// That the slot has this code or a greater one.
    fn at_least(&self, g: &Bdds, slot: usize, offset: Var, code: usize) -> Bdd {
        let fits = Bdd::constant(code >> self.bits[slot].len() == 0);
        let literals = self.literals(slot, offset, code);
        literals.fold(fits, |rest, (var, set)| match set {
            _ if fits.is_false() => fits,
            true => g.and(g.var(var), rest),
            false => g.or(g.var(var), rest),
        })
    }

    /// That no slot of the state has a code that is left over.
    pub fn is_legal(&self, g: &Bdds) -> Bdd {
        let count = |slot: usize| self.domains[slot].count(&self.instance.sizes);
        g.all((0..self.instance.state_slots).map(|slot| !self.at_least(g, slot, 0, count(slot))))
    }

    /// That the slot takes this value in the next state of the first trace.
    pub fn becomes(&self, g: &Bdds, slot: usize, cases: &Cases<Bdd>) -> Bdd {
        g.any(cases.iter().filter_map(|&(value, condition)| {
            let code = self.domains[slot].position(value, &self.instance.sizes)?;
            Some(g.and(condition, g.cube(self.literals(slot, 1, code))))
        }))
    }

    /// `None` if it is no state of the instance.
    pub fn encode(&self, state: &State, trace: usize) -> Option<Vec<(Var, bool)>> {
        let mut literals = Vec::new();
        for slot in 0..self.instance.state_slots {
            let code = self.domains[slot].position(*state.get(slot)?, &self.instance.sizes)?;
            literals.extend(self.literals(slot, 2 * trace as Var, code));
        }
        Some(literals)
    }

    /// The states of one trace; `None` if a code stands for no value.
    pub fn decode(&self, run: &Lasso, trace: usize) -> Option<Vec<State>> {
        let value = |step: usize, slot: usize| -> Option<Value> {
            let bits = self.bits[slot].iter().map(|var| run.value(step, var + 2 * trace as Var));
            self.domains[slot].values(&self.instance.sizes).nth(bits.fold(0, |code, bit| 2 * code + usize::from(bit)))
        };
        (0..run.steps.len())
            .map(|step| (0..self.instance.state_slots).map(|slot| value(step, slot)).collect())
            .collect()
    }
}

/// Decision diagrams as the circuits of the expression compiler.
pub(super) struct Diagrams<'a> {
    g: &'a Bdds,
    coding: &'a Coding<'a>,
    /// By trace and slot.
    slots: FxHashMap<(usize, usize), Cases<Bdd>>,
}

impl<'a> Diagrams<'a> {
    pub fn new(g: &'a Bdds, coding: &'a Coding<'a>) -> Diagrams<'a> {
        Diagrams { g, coding, slots: FxHashMap::default() }
    }
}

impl Circuit for Diagrams<'_> {
    type Bit = Bdd;

    fn constant(&mut self, value: bool) -> Bdd {
        Bdd::constant(value)
    }

    fn not(&mut self, bit: &Bdd) -> Bdd {
        !*bit
    }

    fn and(&mut self, bits: &[Bdd]) -> Bdd {
        self.g.all(bits.iter().copied())
    }

    fn or(&mut self, bits: &[Bdd]) -> Bdd {
        self.g.any(bits.iter().copied())
    }

    fn slot(&mut self, trace: usize, slot: usize) -> Cases<Bdd> {
        let Diagrams { g, coding, slots } = self;
        let cases = || {
            let (domain, sizes, offset) = (coding.domains[slot], &coding.instance.sizes, 2 * trace as Var);
            let condition = |code: usize| match code + 1 == domain.count(sizes) {
                true => coding.at_least(g, slot, offset, code),
                false => g.cube(coding.literals(slot, offset, code)),
            };
            domain.values(sizes).enumerate().map(|(code, value)| (value, condition(code))).collect()
        };
        slots.entry((trace, slot)).or_insert_with(cases).clone()
    }
}
