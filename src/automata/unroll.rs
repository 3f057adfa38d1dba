//! The words of one length as one guard.

use super::{Bdd, Bdds, Nfa};

impl Nfa {
    /// The accepted words of this length. `place(position, guard)` moves a guard to the variables of
    /// a position; it is cheapest if earlier positions have earlier variables.
    pub fn unroll(&self, g: &Bdds, length: usize, place: impl Fn(usize, Bdd) -> Bdd) -> Bdd {
        let mut suffixes: Vec<Bdd> = self.accepting.iter().map(|&accepting| Bdd::constant(accepting)).collect();
        for position in (0..length).rev() {
            let longer = self.edges.iter().map(|edges| {
                let live = edges.iter().filter(|&&(_, to)| !suffixes[to].is_false());
                g.any(live.map(|&(guard, to)| g.and(place(position, guard), suffixes[to])))
            });
            suffixes = longer.collect();
        }
        g.any(self.initial.iter().map(|&state| suffixes[state]))
    }
}
