//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

// The search for quantified lemmas.

/// States found breadth-first, and steps of random walks, in each sampled instance at the start.
/// Small protocols are sampled in full by
/// so many, and larger ones get more when candidates are refuted.
pub(crate) const FIRST_SAMPLES: usize = 256;
/// The most steps of one round of sampling.
pub(crate) const MOST_SAMPLES: usize = 1 << 19;
/// A refuted candidate wastes about as much work as so many steps of sampling take.
pub(crate) const SAMPLES_WORTH_A_REFUTATION: usize = 512;
/// States that are added behind one that refutes a candidate, since they often refute its relatives.
pub(crate) const SAMPLES_PER_REFUTATION: usize = 64;
/// Those states share a batch up to this size, which is rebuilt for each addition.
pub(crate) const SAMPLES_PER_EXTRA_BATCH: usize = 2048;
/// The weights by which a cube is chosen. An element costs more than a literal, because it multiplies
/// the instances of the lemma. No literal is lighter than one of the pre-image.
pub(crate) const WEIGHT_OF_LITERAL: u32 = 100;
pub(crate) const WEIGHT_OF_STATE_LITERAL: u32 = 140;
pub(crate) const WEIGHT_OF_QUANTIFIED_LITERAL: u32 = 260;
pub(crate) const WEIGHT_OF_ELEMENT: u32 = 120;
/// What a literal of a pre-image weighs more for each rule that can make it true, and at most; and for a
/// variable that no candidate reads yet. With these, FLASH without data has 44 lemmas and not 174.
pub(crate) const WEIGHT_OF_CAUSE: (u32, u32) = (3, 40);
pub(crate) const WEIGHT_OF_NEW_VARIABLE: u32 = 24;
/// The work of one search for a lightest hitting set, in nodes. Past it, the best so far serves.
pub(crate) const HITTING_SET_WORK: usize = 100_000;
/// A test of a hitting set on the samples counts as so many nodes.
pub(crate) const WORK_OF_A_TEST: usize = 100;
/// Cubes up to this length are searched by length. A longer one is taken only from a pre-image.
pub(crate) const SHORT_CUBE: usize = 6;
/// Past this length, a cube of plain literals of the state is mostly an accident, and one with a quantifier is tried.
pub(crate) const SHORT_PLAIN_CUBE: usize = 4;
/// A candidate is given up once one of its obligations has called for so many cubes beyond its pre-images.
/// That is how a false candidate behaves while no sample refutes it.
pub(crate) const MOST_STATE_CUBES: usize = 8;
/// A goal with so many parts under its quantifiers is tried part by part. In one query, each would cost as much as all.
pub(crate) const PARTS_OF_A_WIDE_GOAL: usize = 16;
/// The most processes that are sampled. Neighbours and ends make lemmas true by accident up to about there.
pub(crate) const MOST_SAMPLED_PROCESSES: usize = 6;
/// Of a finite type, so many values get literals, features and indices of their own.
pub(crate) const MOST_SPELT_VALUES: usize = 12;
/// For each round of the search for ranks: the most processes in a graph, and the states of each graph. A rank that
/// works by accident in one round is refuted by the samples of the search for lemmas.
pub(crate) const GRAPHS: [(usize, usize); 3] = [(4, 1500), (5, 5000), (6, 30_000)];
/// Where the search for lemmas hands over its samples, so many rounds go by before the graphs grow, and so many of its
/// instances get a graph.
pub(crate) const ROUNDS_WITH_SOURCES: usize = 3;
pub(crate) const GRAPHS_OF_SOURCES: usize = 5;
/// The steps that a graph keeps for each of those states. A product of traces can have hundreds.
pub(crate) const GRAPH_STEPS_PER_STATE: usize = 12;
/// The work for one obligation with one group of inductions, and with all in turn. A group that helps does so quickly.
pub(crate) const INDUCTION_WORK: (u64, u64) = (1_500_000, 15_000_000);
/// So many inductions that fit the candidates of a goal are tried before any other.
pub(crate) const LIKELY_INDUCTIONS: usize = 10;
/// The work for checking one list of lemmas with automata. Past it, the search goes on to other lemmas.
pub(crate) const AUTOMATA_CHECK_WORK: u64 = 60_000_000;
/// The work for a second search that starts with equations between counts. Where they help, they do so at once.
pub(crate) const COUNTING_WORK: u64 = 5_000_000;
/// In the last resort of the search, the elements of a sort that a candidate may name. Three can speak of a pointer
/// and a third process.
pub(crate) const CONFINED_ELEMENTS: usize = 3;
/// The rounds of that search, each of which gives up the lemmas that the checker cannot prove.
pub(crate) const WEAKENING_ROUNDS: usize = 300;
/// The pairs of named processes that a witness tries to exchange.
pub(crate) const MOST_EXCHANGES: usize = 3;
/// A witness that is behind looks so many of its own steps ahead. Each step nests one more quantifier in its aims.
pub(crate) const STEPS_AHEAD: usize = 3;
/// The ways to flip a pad that are tried for each copied trace. A sample refutes most of them at once.
pub(crate) const MOST_PADS: usize = 12;
/// The guesses at a prophecy. Each gets a search of its own.
pub(crate) const MOST_PROPHECIES: usize = 4;
/// The roles of processes in each of which alone a witness tries to exchange two.
pub(crate) const MOST_ROLES: usize = 4;
/// The processes in the game that tells what a witness can keep: two that the formula may name, and another.
pub(crate) const PLAYERS: usize = 3;
/// The plays of that game, the steps of each, and the work for all.
pub(crate) const PLAYS: (usize, usize) = (40, 24);
pub(crate) const WORK_OF_PLAYS: u64 = 40_000_000;
/// The conditions on one process whose counts are compared. Each pair is tested on the samples.
pub(crate) const MOST_COUNTED_CONDITIONS: usize = 40;
/// A shared variable with more values is not taken for the outcome of a vote or of a loop over the processes.
pub(crate) const MOST_OUTCOMES: usize = 6;
/// The guesses about what such outcomes mean. Each is tested on the samples, for each trace.
pub(crate) const MOST_GUESSED_OUTCOMES: usize = 200;
/// The work for a case about the infinite runs of several traces, before what holds of one run is tried on each.
pub(crate) const WORK_BEFORE_ONE_RUN: u64 = 3_000_000;
/// The work for the ranks of that one run, and again for its lemmas.
pub(crate) const ONE_RUN_WORK: u64 = 20_000_000;
/// The work for finding a step that breaks what a file states: where the prover has no answer, and where it has a
/// countermodel.
pub(crate) const WORK_TO_BREAK_A_STATEMENT: (u64, u64) = (2_000_000, 20_000_000);
/// The time to prove the lemmas of a failed search, so that UNKNOWN can show them.
pub(crate) const TIME_TO_EXPLAIN: std::time::Duration = std::time::Duration::from_millis(200);

/// For the method that comes second: the work before it starts, and what its work counts as. It starts soon where the
/// first often fails, and otherwise only once that has taken longer than on FLASH.
pub(crate) const SECOND_METHOD_SOON: (u64, u64) = (6_000_000, 1);
pub(crate) const SECOND_METHOD_LATE: (u64, u64) = (60_000_000, 16);
/// Plain cubes get that short head start once more for each so many variables, which mostly need a lemma each.
pub(crate) const VARIABLES_PER_HEAD_START: usize = 100;

/// The same for a search with the closure of a pointer, and the pointers that get one.
pub(crate) const WITH_CLOSURE: (u64, u64) = (4_000_000, 1);
pub(crate) const MOST_CLOSURES: usize = 3;

/// With more rules, the gates of the general search cost too much for it to start soon.
pub(crate) const MOST_RICH_RULES: usize = 40;
/// With so few, it starts soon in any case: plain cubes would have been found by then.
pub(crate) const MOST_SIMPLE_RULES: usize = 12;

// Shared with the driver

/// The size of the other open sorts there.
pub const VALUES_AHEAD: usize = 3;
/// The size of an open sort other than the processes, when nothing gives one: the least that tells values apart.
pub const FEW_VALUES: usize = 2;

/// The greatest number in the first instance of a system with unbounded ones, without and with numbers as indices.
pub(crate) const FIRST_REACH: i64 = 4;
pub(crate) const FIRST_REACH_IF_COSTLY: i64 = 3;
/// No instance has a greater one.
pub(crate) const GREATEST_REACH: i64 = 12;
/// A constant stands in for any greater literal.
pub(crate) const GREATEST_SMALL_LITERAL: i64 = 5;
/// The sums of such constants are kept only if none has to be greater than this, and the instance has so many numbers
/// above them.
pub(crate) const GREATEST_STAND_IN: i64 = 10;
pub(crate) const ROOM_ABOVE_STAND_INS: i64 = 2;
/// Of so many settled sets of processes, a rank may single out the first member and the last.
pub(crate) const SETS_WITH_ENDS: usize = 2;
/// A quantified part of a region with at most so many nodes stays, even if the samples could do without it.
pub(crate) const SMALL_PART_OF_A_REGION: u32 = 10;
/// The numbers whose distances from each other are tried as ranks.
pub(crate) const MOST_RANKED_NUMBERS: usize = 12;
/// So many strategies are tried on the hints alone, each with so much work. Each degree of freedom comes up twice.
pub(crate) const DICTATED: (usize, u64) = (12, 60_000_000);
