//! Rule systems and finite models, and systems that are given as transducers.

pub(crate) use hyperreg_automata::system::*;
pub(crate) use hyperreg_model::*;
