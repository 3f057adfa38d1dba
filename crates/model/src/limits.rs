//! The limits on input. `docs/limits.md` states them for users.

pub const FILE_BYTES: u64 = 64 << 20;
/// Of a result, a witness or a proof that hyperreg wrote. A place in a text must fit 32 bits.
pub const STORED_BYTES: u64 = 2 << 30;
/// Of formulas, expressions, statements, definitions and modules.
pub const NESTING: usize = 1000;
/// Of the terms of a finite model, through its definitions.
pub const DEFINITION_NESTING: usize = 4 * NESTING;
/// Of the terms of a Murphi file, with its calls expanded and its loops unrolled.
pub const UNROLLED_NESTING: usize = 20 * NESTING;
/// How far the bounded operators of a specification reach, with those inside each other added up.
pub const BOUNDED_STEPS: usize = 2 * NESTING;
/// The values of one type in a proof by lemmas, which lists them.
pub const LISTED_VALUES: usize = 1 << 13;
/// Such a proof treats a range with more numbers as integers with bounds. Stored proofs depend on this.
pub const LISTED_NUMBERS: u64 = 256;
pub const WORD_BITS: u32 = 64;
pub const PROPOSITIONS: usize = 1024;
pub const TRACES: usize = 32;
/// Index and set quantifiers of one formula.
pub const INDEX_VARIABLES: usize = 4096;
/// Of one automaton or explicit model in a file.
pub const STATES: usize = 1 << 20;
/// Processes of one instance.
pub const SIZE: usize = 1000;
/// Values in one state of a rule system.
pub const SLOTS: usize = 1 << 24;
/// Steps of a lasso that is made by extending or unrolling a witness.
pub const LASSO_STEPS: usize = 100_000;
/// Variables of one finite model, with modules and arrays flattened.
pub const VARIABLES: usize = 10_000;
/// Values of one variable of a finite model.
pub const VALUES: i128 = 1 << 32;
/// Of a transition or a formula of Cubicle, which must all differ from each other.
pub const PARAMETERS: usize = 64;
/// Of a file of Cubicle or Murphi, with its predicates and procedures expanded and its loops unrolled.
pub const TERMS: usize = 1 << 21;
/// Bits of one instance over all traces, for decision diagrams. Their operations recurse once for each bit.
pub const DIAGRAM_BITS: usize = 100_000;
/// The numbers of a twin, in a search or in a witness, are at most so far from 0.
pub const BOUND: i64 = 1 << 20;
/// The intervals into which the quantifiers over numbers are split to decide one condition in a state of a witness.
pub const SPLITS: usize = 1 << 14;
/// The firings and the values of a state, in such a twin.
pub const TWIN_BREADTH: u64 = 1 << 22;
