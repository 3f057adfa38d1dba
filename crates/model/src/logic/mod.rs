//! Formulas, their normal forms, and their direct evaluation.

pub mod evaluate;
mod formula;
mod normal;
mod safety;
mod show;

pub use formula::{Atom, Binary, Formula, Hyper, Index, Quantifier, Quote, Trace};
