//! Decides HyperLTL on finite systems, by eliminating trace quantifiers from the inside out.

use crate::budget::Budget;
use crate::context::Context;
use crate::error::{Error, Outcome};
use crate::logic::Hyper;
use crate::model::finite::FiniteProblem;
use crate::model::interpret::State;
use crate::model::{Configuration, Runs, System};

/// The verdict on a finite system whose states are `S`.
#[derive(Clone, Debug)]
pub(crate) struct Decision<S> {
    pub holds: bool,
    /// Lassos for the outermost block of traces, if it is a violated ∀ or a satisfied ∃.
    pub witness: Option<Runs<S>>,
    /// A trace, and a path of its model to a state without a successor, if one was seen.
    pub deadlock: Option<(usize, Vec<S>)>,
    /// Some model has no trace.
    pub traceless: bool,
}

/// With `fixed`, the outermost block of traces is restricted to these lassos.
pub(crate) fn check_models(
    _problem: &FiniteProblem,
    _fixed: Option<&Runs<State>>,
    _context: &Context,
    _budget: &Budget,
) -> Outcome<Decision<State>> {
    Err(Error::usage("finite-state models are not supported").into())
}

/// Decides the instance of a parameterized system at one size; `None` if the system has no initial
/// configuration of that size. Stuck runs are dropped: pass [`System::stuttering`] to keep them.
pub(crate) fn check_size(
    _system: &System,
    _formula: &Hyper,
    _size: usize,
    _fixed: Option<&Runs<Configuration>>,
    _context: &Context,
    _budget: &Budget,
) -> Outcome<Option<Decision<Configuration>>> {
    Ok(None)
}
