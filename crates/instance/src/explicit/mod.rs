//! Explicit-state search of a rule system at fixed sizes.
//!
//! A [`machine::Machine`] is the system compiled for those sizes, and works on states that are packed into a
//! few words. [`decide()`] searches it exhaustively, a [`Sampler`] collects states from
//! which invariants are guessed, and a [`Graph`] adds the steps that leave them.

pub mod decide;
mod elements;
mod evaluate;
mod gates;
mod graph;
mod ground;
mod guards;
mod initial;
mod layout;
mod machine;
mod meter;
mod multisets;
mod orders;
mod outcomes;
mod reach;
mod reduce;
mod run;
mod sampler;
mod schedule;
mod search;
mod store;
mod symmetry;
mod targets;
#[cfg(test)]
pub(crate) mod tests;
mod walk;

pub use decide::{Decision, decide, holds_in_any_order};
pub use decide::{Settings, explore};
pub use evaluate::Scratch;
pub use graph::{Edge, Graph};
pub use initial::initial_with;
pub use layout::Layout;
#[cfg(test)]
use machine::Machine;
pub use orders::AnyOrder;
pub use reach::{Compiled, reachable};
pub use run::Run;
pub use sampler::Sampler;
pub(crate) use schedule::Schedule;
pub use targets::trap;
