//! Keeps readers within a cap on the address space, where an allocation that fails would abort the process.
//!
//! The watchdog sees memory that grows little by little. A long list grows by doubling, which it cannot foresee.

use hyperreg_budget::Budget;
use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, Span};

/// Shorter lists fit the part of the address space that is kept free.
const SMALL_BYTES: usize = 1 << 20;
/// Later passes turn a list into others of its length, so there must be room for so many times its size.
const COPIES: usize = 8;

/// Refuses the text at this place unless so many more bytes fit.
pub(super) fn ensure(bytes: usize, source: &Source, span: Span) -> Result<(), Error> {
    let cause = "the file is too long for the memory limit that `ulimit -v` sets";
    Budget::unlimited().reserve(bytes).map_err(|_| source.error(span, cause))
}

/// Adds an item to a list whose length the text decides.
pub(super) fn push<T>(list: &mut Vec<T>, item: T, source: &Source, span: Span) -> Result<(), Error> {
    let bytes = size_of_val(&list[..]);
    if list.len() == list.capacity() && bytes > SMALL_BYTES {
        ensure(bytes.saturating_mul(COPIES), source, span)?;
    }
    list.push(item);
    Ok(())
}
