//! Formulas, their normal forms, and their translations to automata.

pub(crate) mod evaluate;
mod formula;
pub(crate) mod ltl;
pub(crate) mod mso;
mod normal;
mod safety;
mod show;
pub(crate) mod tableau;

pub(crate) use formula::{Atom, Binary, Formula, Hyper, Index, Quantifier, Quote, Trace};
