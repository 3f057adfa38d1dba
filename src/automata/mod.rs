//! Automata on finite and on infinite words. The guard of an edge is a decision diagram.

mod determinize;
pub(crate) mod inclusion;
mod moves;
mod nfa;
mod numbering;
pub(crate) mod omega;
#[cfg(test)]
pub(crate) mod tests;
mod unroll;

pub(crate) use determinize::split_letters;
pub(crate) use hyperreg_bdd::{Bdd, Bdds, Cube, Diagram, Roots, Snapshot, Var, Vars, bits_for};
pub(crate) use moves::{Move, Moves, shortest_path};
pub(crate) use nfa::{Edge, Nfa, StoredNfa, merge_edges};
pub(crate) use numbering::Numbering;
pub(crate) use unroll::Positions;
