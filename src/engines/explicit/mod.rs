//! Explicit-state search of a rule system at fixed sizes.
//!
//! A [`Machine`] is the system compiled for those sizes, and works on states that are packed into a
//! few words. [`decide()`] and [`explore`] search it exhaustively, a [`Sampler`] collects states from
//! which invariants are guessed, and a [`Graph`] holds all of a small instance.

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
mod reduce;
mod run;
mod sampler;
mod search;
mod store;
mod symmetry;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use decide::{Decision, Exploration, Settings, decide, explore, reachable};
pub(crate) use evaluate::Scratch;
pub(crate) use graph::Graph;
pub(crate) use initial::initial_with;
pub(crate) use layout::Layout;
pub(crate) use machine::{Machine, Test};
pub(crate) use run::{Run, Violation};
pub(crate) use sampler::Sampler;
