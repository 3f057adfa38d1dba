//! Automata on finite and on infinite words, and formulas and systems as automata. The guard of an edge is a
//! decision diagram.

pub mod compile;
mod determinize;
pub mod inclusion;
pub mod ltl;
mod moves;
pub mod mso;
mod nfa;
mod numbering;
pub mod omega;
pub mod system;
pub mod tableau;
mod tuning;
mod unroll;

pub(crate) use determinize::split_letters;
pub(crate) use hyperreg_bdd::Roots;
pub use hyperreg_bdd::{Bdd, Bdds, Cube, Diagram, Snapshot, Var, Vars, bits_for};
pub use moves::{Move, Moves, shortest_path};
pub(crate) use nfa::Edge;
pub use nfa::{Nfa, StoredNfa, merge_edges};
pub use numbering::Numbering;
pub use unroll::Positions;
