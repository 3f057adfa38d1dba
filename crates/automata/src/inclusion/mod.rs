//! Inclusion between automata on finite words, for words of one letter or more.
//!
//! Both methods search breadth-first through pairs of a left state and a set of right states, and
//! drop a pair when one with the same left state and a smaller set is known. The pairs that remain
//! are an inductive proof of inclusion; a pair that accepts on the left only ends a shortest
//! counterexample.

mod antichain;
mod sat;

use hyperreg_model::error::Outcome;
use hyperreg_solvers::Backend;

use super::{Bdd, Bdds, Nfa};

#[derive(Clone, Debug, Default)]
pub enum Method {
    #[default]
    Antichain,
    Sat(Backend),
}

/// A word as one guard per position. Every choice of letters from the guards will do.
pub type Counterexample = Vec<Bdd>;

impl Method {
    /// A shortest word that `left` accepts and `right` does not.
    pub fn counterexample(&self, g: &Bdds, left: &Nfa, right: &Nfa) -> Outcome<Option<Counterexample>> {
        let found = match self {
            Method::Antichain => antichain::search(g, left, right)?,
            Method::Sat(backend) => sat::search(g, left, right, backend)?,
        };
        g.check()?;
        Ok(found)
    }
}

struct Pair {
    left: usize,
    /// Sorted.
    right: Vec<usize>,
    /// The letters that led here, and the pair that they left.
    from: Option<(Bdd, usize)>,
}

impl Pair {
    /// The pairs for the empty word. They subsume nothing, because that word does not count.
    fn initial(left: &Nfa, right: &Nfa) -> Vec<Pair> {
        left.initial.iter().map(|&state| Pair { left: state, right: right.initial_set(), from: None }).collect()
    }

    fn refutes(&self, left: &Nfa, right: &Nfa) -> bool {
        left.accepting[self.left] && !self.right.iter().any(|&state| right.accepting[state])
    }
}

/// The word that leads to the last pair.
fn word(pairs: &[Pair]) -> Counterexample {
    let steps = std::iter::successors(pairs.last().and_then(|pair| pair.from), |&(_, before)| pairs[before].from);
    let mut word: Counterexample = steps.map(|(letters, _)| letters).collect();
    word.reverse();
    word
}
