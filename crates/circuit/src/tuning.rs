//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

/// Two numbers that both have so many values are added digit by digit. With fewer, listing all pairs is no dearer.
pub(crate) const WIDE_SUM_VALUES: usize = 24;
