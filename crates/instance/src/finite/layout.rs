//! Which variable of the guards holds what.
//!
//! Each bit of a system has a *slot*, in which the copies of all traces stand side by side. Before them
//! each slot has room for the states of automata that read it, and before all slots for the rest.

use hyperreg_automata::omega::{Supply, support};
use hyperreg_automata::{Bdd, Bdds, Var};
use rustc_hash::FxHashMap;

const FIRST_SLOT: Var = 1 << 26;

/// A set of traces, a bit for each.
pub(super) type Traces = u64;

pub(super) fn members(traces: Traces) -> impl Iterator<Item = usize> {
    (0..Traces::BITS as usize).filter(move |trace| traces >> trace & 1 == 1)
}

#[derive(Clone)]
pub(super) struct Layout {
    /// The variables of one slot, and how many of them come before the traces'.
    stride: Var,
    room: Var,
    taken_first: Var,
    taken: FxHashMap<Var, Var>,
}

impl Layout {
    pub fn new(slots: usize, traces: usize) -> Layout {
        let stride = ((1 << 30) / (slots as Var + 1)) & !1;
        Layout { stride, room: stride - 2 * traces as Var, taken_first: 0, taken: FxHashMap::default() }
    }

    pub fn var(&self, slot: usize, trace: usize) -> Var {
        FIRST_SLOT + slot as Var * self.stride + self.room + 2 * trace as Var
    }

    /// The slot that a variable lies in or before.
    pub(crate) fn slot_of(&self, var: Var) -> usize {
        (var.saturating_sub(FIRST_SLOT) / self.stride) as usize
    }

    pub(crate) fn trace_of(&self, var: Var) -> Option<usize> {
        Some((var.checked_sub(FIRST_SLOT)? % self.stride).checked_sub(self.room)? as usize / 2)
    }

    pub(crate) fn traces_in(&self, g: &Bdds, guard: Bdd) -> Traces {
        support(g, [guard]).into_iter().filter_map(|var| self.trace_of(var)).fold(0, |set, trace| set | 1 << trace)
    }
}

impl Supply for Layout {
    fn near(&mut self, reader: Option<Var>) -> Var {
        let slot = reader.and_then(|var| var.checked_sub(FIRST_SLOT)).map(|offset| offset / self.stride);
        let (start, taken) = match slot.map(|slot| (slot, self.taken.entry(slot).or_default())) {
            Some((slot, taken)) if *taken < self.room => (FIRST_SLOT + slot * self.stride, taken),
            _ => (0, &mut self.taken_first),
        };
        *taken += 2;
        start + *taken - 2
    }
}
