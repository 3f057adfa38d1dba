//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

use std::time::Duration;

// Taking turns

/// The work that waiting for another task's result counts as, and about the time that this work takes. The waiting
/// task must spend work, or the other would never get its turn.
pub(crate) const SHARED_WAIT: (u64, Duration) = (10_000, Duration::from_micros(200));

// Regular proofs

/// An automaton needs a state for each value of the uniform tracks, so more than these are made sparse.
pub(crate) const MOST_UNIFORM_TRACKS: usize = 3;
/// The strategies that are tried for the early blocks of traces. Their number is a product over the blocks.
pub(crate) const MOST_PREFERENCES: usize = 200;
/// The largest size at which a plan is played before any search, and the work for each size. Most bad plans lose with
/// very few processes.
pub(crate) const PLAN_SCREENING: (usize, u64) = (3, 400_000);
/// The work for computing exactly where a strategy is safe. That fixpoint need not end.
pub(crate) const STRATEGY_DOMAIN_WORK: u64 = 5_000_000;
/// Past this much work on one size, the diagrams outgrow the processor's caches, and work takes so many times as
/// long. It is charged accordingly, to keep the turns fair.
pub(crate) const LARGE_GAME: (u64, u64) = (1_000_000, 5);
/// The work before the second and the third plan that small sizes allow are searched too. The first is nearly always
/// the right one.
pub(crate) const LATER_PLANS: [u64; 2] = [5_000_000, 20_000_000];
/// The work before the searches start again with conserved counts assumed, which few proofs need.
pub(crate) const COUNTING_DELAY: u64 = 1_000_000;
/// The work before supplied advice is also completed in the whole game, which is larger than the restricted one.
pub(crate) const UNRESTRICTED_DELAY: u64 = 100_000;
/// Conserved counts are looked for only among so many letters, each of which is an unknown of a linear system.
pub(crate) const COUNTING_LETTERS: usize = 128;
/// The same bound on the states of the system's automata, which are unknowns too.
pub(crate) const COUNTING_STATES: usize = 1000;
/// The conserved counts that a proof assumes. Each makes the game larger.
pub(crate) const MOST_BALANCES: usize = 4;
/// Solutions with larger weights are dropped, so that elimination cannot overflow.
pub(crate) const LARGEST_WEIGHT: i64 = 1 << 20;
/// The largest size, and the work, for showing that an invariant has no ranking before a long search for one starts.
pub(crate) const RANKING_SCREENING: (usize, u64) = (5, 300_000);
/// The rounds of an exact fixpoint over all sizes. One that needs more usually gains one size in each, and never
/// ends.
pub(crate) const FIXPOINT_ROUNDS: usize = 24;
/// The states of its automaton, past which it is taken to diverge.
pub(crate) const FIXPOINT_STATES: usize = 500;
/// The most processes in a view. The number of views is exponential in it.
pub(crate) const WIDEST_VIEW: usize = 3;
/// Sizes past the width of a view that are tried: the processes that one step can involve besides.
pub(crate) const VIEW_WITNESSES: usize = 3;
/// The layers of a ranking by distance alone. If more are needed, the distance usually grows with the size.
pub(crate) const MOST_LAYERS: usize = 12;
/// The pieces of a piecewise ranking, which may otherwise go on covering one size at a time.
pub(crate) const MOST_PIECES: usize = 50;
/// The words of each of the longest lengths in the sample on which pieces are scored.
pub(crate) const PIECE_SAMPLE: usize = 12;
/// The length that the sample reaches at least, so that a piece does not score by listing short words.
pub(crate) const PIECE_SAMPLE_LENGTH: usize = 7;
/// A piece stops growing when so many words did not fit. Each costs an unsatisfiable SAT query.
pub(crate) const PIECE_FAILURES: usize = 3;
/// The ranks that one process can have within a piece. They are encoded in unary.
pub(crate) const PIECE_LEVELS: usize = 5;
/// From this many states on, the best piece so far will do: another small piece is cheaper than a larger one.
pub(crate) const PIECE_STATES: usize = 4;
/// Up to so many answers of the prover are spelt out, so that they share their runs with other words.
pub(crate) const SPELT_OUT_ANSWERS: usize = 6;
/// The prefixes of sample words that break the symmetry between the states of an unknown automaton. Later ones add
/// clauses and rarely reach a new state.
pub(crate) const ORDERED_PREFIXES: usize = 200;
/// The work for solving one small size to seed the SAT search, for each state of the invariant. Larger invariants are
/// worth larger seeds.
pub(crate) const SEED_WORK: u64 = 300_000;
/// The work of the search for the invariant alone before the dearer search for both halves starts.
pub(crate) const INVARIANT_HEAD_START: u64 = 300_000;
/// The work of the first search for a relation that goes with a found invariant, which may have none.
pub(crate) const FIRST_RANKING_WORK: u64 = 4_000_000;

// Shared with the schedule of rule systems

/// The work that the first sizes may take before any search for a proof starts. Most violations are found there.
pub const GLANCE_WORK: u64 = 300_000;
/// The work and the size up to which refutation goes on once advice is rejected.
pub const AFTER_REJECTION: (u64, usize) = (5_000_000, 8);
/// The delay and the cost of refutation beside the searches for a proof.
pub const REFUTATION: (u64, u64) = (30_000, 1);
