//! Random automata on finite words, and the words to try on them.

use fastrand::Rng;
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};

/// The guard over these variables with this truth table.
fn guard(g: &Bdds, vars: &[Var], table: u64) -> Bdd {
    g.any((0..1 << vars.len()).filter(|row| table >> row & 1 == 1).map(|row| g.number(vars, row)))
}

/// Its letters are the values of variables 0 and 4.
pub fn random_nfa(g: &Bdds, random: &mut Rng) -> Nfa {
    let states = random.usize(1..5);
    let edges = |_| (0..states).map(|to| (guard(g, &[0, 4], random.u64(..) & random.u64(..)), to)).collect();
    let edges = (0..states).map(edges).collect();
    let initial = (0..states).filter(|&state| state == 0 || random.u8(..4) == 0).collect();
    Nfa { initial, accepting: (0..states).map(|_| random.bool()).collect(), edges }
}

/// Every word of one to `longest` letters, the shortest first.
pub fn words(longest: u32) -> impl Iterator<Item = Vec<u32>> {
    (1..=longest)
        .flat_map(|length| (0..4u32.pow(length)).map(move |code| (0..length).map(|at| code >> (2 * at) & 3).collect()))
}

pub fn has(g: &Bdds, nfa: &Nfa, word: &[u32]) -> bool {
    nfa.accepts(word.len(), |at, guard| g.holds(guard, |var| word[at] >> u32::from(var == 0) & 1 == 1))
}
