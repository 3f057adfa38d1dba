//! The quotient of a system under what the formula reads from it.

use hyperreg_automata::omega::{Symbolic, support};
use hyperreg_automata::{Bdds, Var};
use rustc_hash::FxHashMap;

use super::TraceSystem;

impl TraceSystem {
    /// The system without the variables that neither these nor a constraint depend on. Each of its runs
    /// is part of a run of the whole system.
    pub(crate) fn cone(&self, g: &Bdds, read: &[Var]) -> Symbolic {
        let owned = self.assignments.iter().enumerate();
        let owners: FxHashMap<Var, usize> =
            owned.flat_map(|(index, part)| part.state().into_iter().map(move |var| (var, index))).collect();
        let mut needed = vec![false; self.assignments.len()];
        let mut pending = if needed.is_empty() { Vec::new() } else { support(g, self.constraints.guards()) };
        pending.extend(read);
        while let Some(var) = pending.pop() {
            if let Some(&owner) = owners.get(&(var & !1))
                && !std::mem::replace(&mut needed[owner], true)
            {
                pending.extend(support(g, self.assignments[owner].guards()));
            }
        }
        self.product(g, |index| needed[index])
    }
}
