//! Parameterized and finite systems.

pub(crate) mod finite;
pub(crate) mod interpret;
pub(crate) mod rules;
mod runs;
mod system;
pub(crate) mod typing;
mod value;
pub(crate) mod word;

pub(crate) use runs::Runs;
pub(crate) use system::{Configuration, Problem, Property, Rule, System, Variable, Vocabulary};
pub(crate) use value::{Domain, Operator, Value};
