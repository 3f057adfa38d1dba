//! Large conditions on one trace become variables of that trace, so that the formula's guards stay small.

use hyperreg_automata::omega::Symbolic;
use hyperreg_automata::{Bdd, Bdds, Numbering};

use super::TraceSystem;
use crate::finite::layout::Layout;
use crate::tuning;

pub(super) struct Atoms {
    first_slot: usize,
    /// Whether all traces have one model, and so share their atoms.
    alike: bool,
    /// The model, and the condition on the first trace that has it.
    named: Numbering<(usize, Bdd)>,
}

impl Atoms {
    pub fn new(first_slot: usize, alike: bool) -> Atoms {
        Atoms { first_slot, alike, named: Numbering::default() }
    }

    /// The guard, or a variable that stands for it.
    pub fn name(&mut self, g: &Bdds, layout: &Layout, guard: Bdd) -> Bdd {
        if self.named.len() == tuning::MOST_NAMED_ATOMS || g.size(guard) < tuning::NAMED_ATOM_NODES {
            return guard;
        }
        let traces = layout.traces_in(g, guard);
        if traces.count_ones() != 1 {
            return guard;
        }
        let trace = traces.trailing_zeros() as usize;
        let key = if self.alike { (0, g.shift(guard, -2 * trace as i32)) } else { (trace, guard) };
        g.var(layout.var(self.first_slot + self.named.number(key), trace))
    }

    /// Gives the variables their values.
    pub fn define(&self, g: &Bdds, layout: &Layout, machines: &mut [TraceSystem]) {
        for (number, &(model, guard)) in self.named.iter().enumerate() {
            let var = layout.var(self.first_slot + number, model);
            let part = Symbolic { vars: vec![var], always: vec![g.iff(g.var(var), guard)], ..Symbolic::universal() };
            for (trace, machine) in machines.iter_mut().enumerate().filter(|(trace, _)| self.alike || *trace == model) {
                machine.assignments.push(part.shift(g, 2 * (trace - model) as u32));
            }
        }
    }
}
