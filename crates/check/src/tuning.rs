//! The bounds of the checker of quantified proofs. Lowering one of these could make it reject a stored proof.

/// How deep a name may be to have universal formulas instantiated on it. Five reaches the pointer
/// of a witness's neighbour, and deeper names have only cost time.
pub(crate) const CHECKER_GENERATIONS: u32 = 5;
/// The most names on which universal formulas are instantiated. A lemma over three processes then
/// has some thousand instances.
pub(crate) const CHECKER_INSTANCES: usize = 14;
/// The same with a group of inductions, whose sets have witnesses of their own. A proof asks for so many with an
/// empty group. They make a failing query too slow to be tried on every candidate.
pub(crate) const CHECKER_INDUCTION_INSTANCES: usize = 24;
/// The same for innermost quantifiers where there are thresholds, each pair of which has a witness of its own.
pub(crate) const CHECKER_THRESHOLD_INSTANCES: usize = 48;
/// Witnesses that are named between two calls of the solver. A few at a time, since most of those
/// that one model lacks are not needed.
pub(crate) const CHECKER_WITNESSES: usize = 3;
/// Of the elements that the least size of a sort promises, so many are named.
pub const CHECKER_LEAST_SIZE: usize = 6;
