//! Where swapping two outermost traces changes nothing, only one order of their first states is searched.

use hyperreg_automata::ltl::LtlId;
use hyperreg_automata::{Bdd, Var};

use super::layout::{Traces, members};
use super::pipeline::Pipeline;

impl Pipeline<'_> {
    fn is_symmetric(&mut self, body: LtlId, trace: usize) -> bool {
        let (g, layout) = (self.g, &self.layout);
        let swap = |var: Var| match layout.trace_of(var) {
            Some(own) if own == trace => var + 2,
            Some(own) if own == trace + 1 => var - 2,
            _ => var,
        };
        self.ltl.map_guards(g, body, |guard| g.rename(guard, swap)) == body
    }

    /// A condition on the first states of the outermost traces, which all have one system.
    pub(super) fn ordered_starts(&mut self, body: LtlId, outermost: Traces) -> Bdd {
        let (g, mut ordered) = (self.g, Bdd::TRUE);
        for trace in members(outermost & outermost >> 1) {
            let own = self.systems[trace].state().into_iter().filter(|&var| self.layout.trace_of(var).is_some());
            let own: Vec<Var> = own.collect();
            let start = g.all(self.systems[trace].initial.iter().copied());
            if start != g.pick_cube(start, &own) && self.is_symmetric(body, trace) {
                self.context.size("symmetry", "ordered bits", own.len());
                let at_most = |rest, &var: &Var| g.ite(g.equal([(var, var + 2)]), rest, g.var(var + 2));
                ordered = g.and(ordered, own.iter().rev().fold(Bdd::TRUE, at_most));
            }
        }
        ordered
    }
}
