//! Guards, automata on finite words, and automata on infinite words.

mod determinize;
mod guard;
pub(crate) mod inclusion;
mod nfa;
mod numbering;
pub(crate) mod omega;
#[cfg(test)]
pub(crate) mod tests;
mod unroll;

pub(crate) use determinize::split_letters;
pub(crate) use guard::{Cube, Diagram, Guard, Guards, Snapshot, Var, Vars, bits_for};
pub(crate) use nfa::{Edge, Nfa, StoredNfa, merge_edges};
pub(crate) use numbering::Numbering;
