//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

/// The work in the first turn of a task. Later turns grow with the work done, so that switching stays cheap.
pub(crate) const FIRST_TURN: u64 = 10_000;
/// Until this much work is done, one task runs at a time: an easy case should not pay for two. A task with a
/// long delay waits longer for a second core, up to the second figure.
pub(crate) const SOLO_WORK: (u64, u64) = (1_000_000, 4_000_000);
/// But it waits for one part in so many of its delay at least. A very long delay says that it is seldom needed.
pub(crate) const SOLO_PART_OF_A_DELAY: u64 = 5;
