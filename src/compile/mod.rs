//! From a model to what the engines work on: circuits for one size, and automata.

pub(crate) mod automata;
mod circuit;
mod clauses;
mod expression;

pub(crate) use circuit::{Cases, Circuit};
pub(crate) use clauses::Clauses;
pub(crate) use expression::Compiler;
