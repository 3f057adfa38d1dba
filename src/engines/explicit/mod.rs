//! Explicit-state search of a rule system at fixed sizes.
//!
//! A [`machine::Machine`] is the system compiled for those sizes, and works on states that are packed into a
//! few words. [`decide()`] searches it exhaustively, a [`Sampler`] collects states from
//! which invariants are guessed, and a [`Graph`] adds the steps that leave them.

mod decide;
mod evaluate;
mod gates;
mod graph;
mod ground;
mod guards;
mod initial;
mod layout;
mod machine;
mod meter;
mod outcomes;
mod reduce;
mod run;
mod sampler;
mod schedule;
mod search;
mod store;
mod symmetry;
#[cfg(test)]
pub(crate) mod tests;
mod walk;

pub(crate) use decide::{Decision, decide, reachable};
#[cfg(test)]
pub(crate) use decide::{Exploration, Settings, explore};
pub(crate) use evaluate::Scratch;
pub(crate) use graph::{Edge, Graph};
pub(crate) use initial::initial_with;
pub(crate) use layout::Layout;
#[cfg(test)]
use machine::Machine;
pub(crate) use run::Run;
pub(crate) use sampler::Sampler;
pub(crate) use schedule::Schedule;
