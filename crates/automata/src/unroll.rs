//! The words of one length as one decision diagram: the one encoding of a size of a transducer system.

use std::ops::Range;

use super::{Bdd, Bdds, Nfa, Var};

/// Where the letters of a word lie among the variables. The variable `v` of a guard becomes
/// `first + v` at the first position, and each later position is `stride` farther on.
#[derive(Clone, Copy)]
pub struct Positions {
    pub size: usize,
    pub first: Var,
    pub stride: Var,
}

impl Positions {
    pub fn letter(&self, position: usize) -> Range<Var> {
        let start = self.first + position as Var * self.stride;
        start..start + self.stride
    }

    pub fn place(&self, g: &Bdds, position: usize, guard: Bdd) -> Bdd {
        g.shift(guard, self.letter(position).start as i32)
    }

    /// These variables of a letter, at every position.
    pub fn spread(&self, vars: &[Var]) -> Vec<Var> {
        (0..self.size).flat_map(|position| vars.iter().map(move |var| self.letter(position).start + var)).collect()
    }

    /// The words of this size that the automaton accepts.
    pub fn unroll(&self, g: &Bdds, nfa: &Nfa) -> Bdd {
        nfa.unroll(g, self.size, |position, guard| self.place(g, position, guard))
    }

    /// The values of `vars` at each position of the least word of a set.
    pub fn least(&self, g: &Bdds, set: Bdd, vars: &[Var]) -> Vec<Vec<bool>> {
        let mut values = g.pick(set, &self.spread(vars)).into_iter();
        (0..self.size).map(|_| values.by_ref().take(vars.len()).collect()).collect()
    }

    /// The same word, as a cube over `vars` for each position.
    pub fn sample(&self, g: &Bdds, set: Bdd, vars: &[Var]) -> Vec<Bdd> {
        self.least(g, set, vars).into_iter().map(|letter| g.cube(vars.iter().copied().zip(letter))).collect()
    }
}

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
