//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

/// Two numbers that both have so many values are added digit by digit. With fewer, listing all pairs is no dearer.
pub(crate) const WIDE_SUM_VALUES: usize = 24;
/// A chain of so many tests is compiled as one table. The tails of a shorter one are often shared, and so worth
/// keeping.
pub(crate) const TABLE_ROWS: usize = 16;
/// From so many values on, an exclusion gets gates for each value. Below that, those for each pair are no worse.
pub(crate) const VALUES_OF_AN_EXCLUSION: usize = 24;
/// A conjunction with more inputs becomes a tree of gates. As its inputs get values, a SAT solver goes over its clause
/// again and again, in quadratic time.
pub(crate) const WIDEST_GATE: usize = 128;
