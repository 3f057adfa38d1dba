//! Runs of a system at fixed sizes: what they mean, and how they are written down and read back.
//!
//! A system is given as automata, as finite-state models or as rules. `semantics/` puts the three behind one trait, so
//! that checking, shortening and explaining runs are each written once.

pub(crate) mod bounds;
pub(crate) mod decode;
pub(crate) mod describe;
pub(crate) mod lift;
pub(crate) mod names;
pub(crate) mod paths;
pub(crate) mod semantics;
pub(crate) mod shorten;
pub(crate) mod sizes;
pub(crate) mod solve;
pub(crate) mod steps;
mod tables;

use hyperreg_check::witness::Flaw;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Hyper, Quantifier};

/// Whether lassos for the outermost block show this verdict.
pub(crate) fn has_witness<A>(formula: &Hyper<A>, holds: bool) -> bool {
    holds == (formula.prefix[0].quantifier == Quantifier::Exists)
}

/// A result, or why the runs are none of the system's.
pub(crate) type Found<T> = Outcome<Result<T, String>>;

/// The result of a check on runs that hyperreg found itself, so that a flaw is a bug.
pub(crate) fn trusted<T>(found: Found<T>) -> Outcome<T> {
    found?.map_err(|flaw| Error::internal(format!("the witness fails its check: {flaw}")).into())
}

/// The same for a check that has no other result.
pub(crate) fn own_check(flaw: Flaw) -> Outcome<()> {
    trusted(Ok(flaw.map_or(Ok(()), Err)))
}
