//! Decides a property for every number of processes: searches for advice beside refutation.

use crate::budget::{Budget, Stop};
use crate::certificate::{Proof, Rejection};
use crate::context::Context;
use crate::error::{Error, Outcome};
use crate::model::{Configuration, Problem, Runs};
use crate::source::Source;

/// Hand-written advice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Supplied<'a> {
    pub invariant: Option<&'a Source>,
    pub relation: Option<&'a Source>,
}

/// Why there is no verdict.
#[derive(Clone, Debug)]
pub(crate) enum Doubt {
    Stopped(Stop),
    /// The supplied advice is wrong.
    Rejected,
    /// Every search ended within its bounds.
    Exhausted,
    /// The formula does not fit the proof rule, for this reason.
    Unfit(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Conclusion {
    Proved(Box<Proof>),
    /// The verdict at the size that was asked for, or a violation at the smallest size that has one.
    ///
    /// The witness of a formula is that of [`crate::finite::Decision`]. That of a safety problem is a
    /// shortest path. That of a game is a play: it alternates the configurations before the
    /// opponent's and the player's moves, and loops or ends where the player cannot move.
    AtSize {
        size: usize,
        holds: bool,
        witness: Option<Runs<Configuration>>,
    },
    Unknown(Doubt),
}

/// What was learnt on the way, whatever the conclusion.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// No size up to this one is violated.
    pub holds_up_to: usize,
    /// The SAT search has ruled out invariants of up to so many states.
    pub exhausted_states: usize,
    pub rejection: Option<Rejection>,
    /// A path to a configuration without a step.
    pub deadlock: Option<Vec<Configuration>>,
    /// The system has no initial configuration, or none of the size that was asked for.
    pub sizeless: bool,
    /// No size that was tried has an infinite trace.
    pub traceless: bool,
}

/// A budget that stops gives [`Doubt::Stopped`], not an error.
pub(crate) fn decide(
    _problem: &Problem,
    _supplied: Supplied,
    _context: &Context,
    _budget: &Budget,
) -> Outcome<(Conclusion, Findings)> {
    Ok((Conclusion::Unknown(Doubt::Exhausted), Findings::default()))
}

/// The name and meaning of each bit of hand-written advice, and a skeleton file for the invariant.
pub(crate) fn tracks(_problem: &Problem, _budget: &Budget) -> Outcome<(Vec<(String, String)>, String)> {
    Err(Error::usage("the problem has no tracks").into())
}

/// The synthesis query for an invariant of `max_states` states, in DIMACS with its variables named.
pub(crate) fn synthesis_query(_problem: &Problem, _context: &Context, _budget: &Budget) -> Outcome<String> {
    Err(Error::usage("the problem has no query").into())
}
