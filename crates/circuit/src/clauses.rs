//! Clauses as a [`Circuit`]: one size of a rule system for a SAT solver.

use std::sync::OnceLock;

use hyperreg_model::rules::{Domain, Instance, Terms, Value, Var};
use hyperreg_solvers::{Builder, Lit, Model};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Cases, Circuit};
use crate::tuning;

/// Gives each slot of each trace its variables when it is first read, and builds equal gates once.
pub struct Clauses {
    pub builder: Builder,
    /// By variable: where its slots end, and its values. Sorted by slot.
    /// They are listed when a slot is first read, so a wide variable costs nothing until then.
    variables: Vec<(usize, Domain, OnceLock<Vec<Value>>)>,
    sizes: Vec<usize>,
    slots: FxHashMap<(usize, usize), Cases<Lit>>,
    gates: FxHashMap<SmallVec<[Lit; 4]>, Lit>,
}

impl Clauses {
    pub fn new(builder: Builder, terms: &Terms, instance: &Instance) -> Clauses {
        let numbered = terms
            .variables
            .iter()
            .zip(0..)
            .map(|(variable, at)| (instance.slots(Var(at)).end, variable.domain.clone(), OnceLock::new()));
        let mut variables: Vec<_> = numbered.collect();
        variables.sort_by_key(|(end, ..)| *end);
        Clauses {
            builder,
            variables,
            sizes: instance.sizes.clone(),
            slots: FxHashMap::default(),
            gates: FxHashMap::default(),
        }
    }

    /// The domain of a slot.
    pub fn values(&self, slot: usize) -> &[Value] {
        let (_, domain, values) = &self.variables[self.variables.partition_point(|(end, ..)| *end <= slot)];
        values.get_or_init(|| domain.values(&self.sizes).collect())
    }

    /// Makes a slot a constant. Nothing may have read it yet.
    pub fn fix(&mut self, trace: usize, slot: usize, value: Value) {
        self.set(trace, slot, smallvec::smallvec![(value, Builder::TRUE)]);
    }

    /// Gives a slot other values from now on.
    pub fn set(&mut self, trace: usize, slot: usize, cases: Cases<Lit>) {
        self.slots.insert((trace, slot), cases);
    }

    /// The values of a slot, which gets new variables when it is next read.
    pub fn take(&mut self, trace: usize, slot: usize) -> Cases<Lit> {
        let cases = self.slot(trace, slot);
        self.slots.remove(&(trace, slot));
        cases
    }

    /// The value of a slot in a model. One that nothing has read has the first value of its domain.
    pub fn value(&self, model: &Model, trace: usize, slot: usize) -> Value {
        let chosen = self.slots.get(&(trace, slot)).and_then(|cases| cases.iter().find(|(_, lit)| model.value(*lit)));
        chosen.map_or_else(|| self.values(slot)[0], |(value, _)| *value)
    }
}

impl Circuit for Clauses {
    type Bit = Lit;

    fn constant(&mut self, value: bool) -> Lit {
        Builder::constant(value)
    }

    fn not(&mut self, bit: &Lit) -> Lit {
        !*bit
    }

    fn and(&mut self, bits: &[Lit]) -> Lit {
        let mut inputs: SmallVec<[Lit; 4]> = bits.iter().copied().filter(|&bit| bit != Builder::TRUE).collect();
        inputs.sort_unstable_by_key(|lit| (lit.index(), lit.is_positive()));
        inputs.dedup();
        match inputs[..] {
            [] => Builder::TRUE,
            [only] => only,
            _ if inputs[0] == Builder::FALSE || inputs.windows(2).any(|pair| pair[0] == !pair[1]) => Builder::FALSE,
            _ if inputs.len() > tuning::WIDEST_GATE => {
                let parts: Vec<Lit> = inputs.chunks(tuning::WIDEST_GATE / 4).map(|part| self.and(part)).collect();
                self.and(&parts)
            }
            _ => *self.gates.entry(inputs).or_insert_with_key(|inputs| self.builder.and(inputs.iter().copied())),
        }
    }

    fn or(&mut self, bits: &[Lit]) -> Lit {
        !self.and(&bits.iter().map(|&bit| !bit).collect::<SmallVec<[Lit; 8]>>())
    }

    fn slot(&mut self, trace: usize, slot: usize) -> Cases<Lit> {
        if let Some(cases) = self.slots.get(&(trace, slot)) {
            return cases.clone();
        }
        let bits = self.builder.one_hot(self.values(slot).len());
        let cases: Cases<Lit> = self.values(slot).iter().copied().zip(bits).collect();
        self.slots.insert((trace, slot), cases.clone());
        cases
    }
}
