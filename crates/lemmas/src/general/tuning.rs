//! The constants of the general search, each with its reason. None can change a verdict.

use std::ops::RangeInclusive;

pub(super) use crate::tuning::{AUTOMATA_CHECK_WORK, GREATEST_REACH, MOST_SPELT_VALUES};

// The instance

/// The elements of a sort at first: two for a lemma, and a further one.
pub(super) const FIRST_SIZE: usize = 3;
/// Neighbours and ends make lemmas true by accident in anything smaller.
pub(super) const FIRST_SIZE_WITH_NEIGHBOURS: usize = 5;
/// The fewest processes of a hasty query, and those of any query while a lemma has a sum.
pub(super) const LEAST_INVOLVED: usize = 2;
pub(super) const SIZE_WITH_SUMS: usize = 3;
/// An instance grows no further than to so many elements of a sort, and so many slots.
pub(super) const LARGEST_SIZE: usize = 6;
pub(super) const MOST_SLOTS: usize = 4000;
/// Where the prover leaves a goal open, a counterexample is sought with up to so many further elements of each sort.
pub(super) const TRIAL_GROWTH: usize = 2;
/// A sort grows once more cubes than this have named all its elements. A few such cubes are usually true.
pub(super) const CROWDED_CUBES: usize = 4;
/// A comparison gets clauses for its values if each side has so many. Their size is quadratic.
pub(super) const SUPPORTED_VALUES: RangeInclusive<usize> = 3..=32;

// Sampling

/// Sampling gets one part in so many of the work, in so many more after each round that refutes no cube, and at most in
/// so many. A unit of its work takes several times as long as one of the solver's.
pub(super) const SAMPLING_SHARE: (u64, u64, u64) = (6, 4, 36);
/// How far a walk may move a number that is no index, whatever the cut.
pub(super) const GREATEST_OF_A_CLOCK: i64 = 15;
/// How often a walk from a start tries each rule. Paxos needs about half of that for a decision.
pub(super) const SWEEPS: usize = 16;
/// A search that has done so much work is mostly held up by false cubes that only long runs reach. Each of these marks
/// doubles the length of its walks.
pub(super) const WORK_BEFORE_LONGER_WALKS: [u64; 2] = [300_000, 4_000_000];
/// How often a rule is tried in a walk from a state that has refuted a cube, and from one that nearly does.
pub(super) const SWEEPS_AROUND: usize = 3;
pub(super) const SWEEPS_NEAR: usize = 6;
/// How long one process of a walk is left out.
pub(super) const SWEEPS_ASLEEP: usize = 8;
/// The searches for states that lack one literal of a cube. Each gives up to eight.
pub(super) const NEAR_HITS: usize = 4;
/// Walks try to reach a needed cube that is heavier than this. The lighter ones are seldom false.
pub(super) const PROBED_WEIGHT: u32 = 450;
/// A rule that fires in a smaller share of its tries is tried more often.
pub(super) const RARE_RULE: f32 = 0.25;
/// One that fires in a greater share is left out of a quarter of the walks.
pub(super) const COMMON_RULE: f32 = 0.8;
/// A start that is bred from a promising state draws one in so many constants anew, as a power of 2.
pub(super) const MUTATION_BITS: usize = 3;
/// With fewer drawn starts in the largest instance, the solver finds so many.
pub(super) const SOLVED_STARTS: usize = 8;
/// The states that are kept, on all of which each new cube is tested. Three quarters of the room is for the first of
/// each cell. Any other state only tests the cubes that there are when it is found.
/// There is more room after each of the first restarts.
pub(super) const MOST_SAMPLES: [usize; 4] = [1 << 13, 1 << 15, 1 << 17, 1 << 18];
pub(super) const MOST_CELLS: usize = 1 << 16;
/// A walk starts from the most promising of so many cells.
pub(super) const CELLS_COMPARED: usize = 16;

/// Where a sample breaks a rank, so many samples join the graphs from which the next is read.
pub(super) const SOURCES_OF_GRAPHS: usize = 2000;

// Unrolling

/// Most searches are over before they have done so much work.
pub(super) const WORK_BEFORE_UNROLLING: u64 = 3_000_000;
/// After that, short runs get one part of the work for so many others, and for one more after so many misses in a row.
pub(super) const UNROLLING_SHARE: (u64, u64) = (5, 2);
/// The further work that each run into a cube earns.
pub(super) const REWARD_FOR_A_RUN: u64 = 1_000_000;
/// The steps of the first run that is tried into a cube, and of the last.
pub(super) const UNROLLED_STEPS: (usize, usize) = (3, 12);
/// Before a restart, so many of the cubes nearest to the goals are tried in a larger instance.
pub(super) const CUBES_TRIED_BEYOND: usize = 8;

// Pools

/// The most nodes of a formula of the system that becomes one literal.
pub(super) const LARGEST_ATOM: u32 = 64;
/// An operand of at most so many nodes is offered beside the smallest one that decides a disjunction.
pub(super) const SMALL_OPERAND: u32 = 6;
/// An atom may read a variable at a pointer, but not at the pointer of a pointer.
pub(super) const DEEPEST_ATOM: u32 = 3;
/// The connectives under which an atom of a quantified formula is still found.
pub(super) const DEEPEST_LEAF: usize = 8;
/// The numbers of a state that are compared with each other.
pub(super) const MOST_NUMBERS: usize = 14;
/// The numbers of a step whose sums are compared. The comparisons are cubic in them.
pub(super) const MOST_SUMMED_NUMBERS: usize = 5;
/// The atoms from which the clauses about a sort are made. Their number is cubic in it.
pub(super) const MOST_MATERIAL: usize = 48;
/// Lamport's "choosable" has three atoms.
pub(super) const LONGEST_CLAUSE: usize = 3;
/// The clauses that are tried in one threshold, each of which costs a count in every sample.
pub(super) const CLAUSES_PER_THRESHOLD: usize = 16;
/// The variables of a cube that is not learnt, or that is split.
pub(super) const MOST_VARIABLES: usize = 12;
/// A variable with more occurrences is not split, since each subset of them is tried.
pub(super) const MOST_SPLIT_OCCURRENCES: usize = 5;

// Equations

/// The numbers, sums and counts of one equation, and the conditions under which one is looked for.
pub(super) const MOST_QUANTITIES: usize = 48;
pub(super) const MOST_CONDITIONS: usize = 16;
/// An equation with a greater coefficient or constant is taken for an accident.
pub(super) const GREATEST_COEFFICIENT: i64 = 8;
/// So is one between so many quantities, unless the samples have this many different points on it.
pub(super) fn points_for(quantities: usize) -> usize {
    quantities.saturating_sub(1).pow(2)
}
/// A bound on a number counts if the samples meet it with so many different totals.
pub(super) const TOTALS_ON_A_BOUND: usize = 3;
/// Equations are read off so many batches of samples, and then tested on all.
pub(super) const BATCHES_FOR_EQUATIONS: usize = 6;

// Weights

pub(super) const WEIGHT_OF_LITERAL: u32 = 100;
/// Of each atom in a literal about all elements, beside the above.
pub(super) const WEIGHT_IN_CLAUSE: u32 = 50;
pub(super) const WEIGHT_OF_ELEMENT: u32 = 50;
/// What it adds that a cube names every element of a sort, so that it may be unreachable for want of another.
pub(super) const WEIGHT_OF_LAST_ELEMENT: u32 = 150;
/// What each part of a cube adds that shares no variable with the rest. It often only uses up an element.
pub(super) const WEIGHT_OF_FURTHER_PART: u32 = 100;
/// What a literal weighs of its usual weight if the cube that the step enters has it too. It has mattered before.
pub(super) const PERCENT_OF_INHERITED: u32 = 70;
/// What each quantified literal adds after the first. Cubes with two come in whole families.
pub(super) const WEIGHT_OF_FURTHER_QUANTIFIER: u32 = 100;
/// What a quantified literal adds if its witness closes a cycle of functions, on which the prover may never end.
pub(super) const WEIGHT_OF_CYCLE: u32 = 100;
/// No step makes these true, so they call for no further lemma: that two elements differ, their order, and any
/// other relation that never changes.
pub(super) const WEIGHT_OF_DIFFERENCE: u32 = 20;
pub(super) const WEIGHT_OF_ORDER: u32 = 70;
pub(super) const WEIGHT_OF_CONSTANT: u32 = 60;
/// That a process has the least key of all, or the greatest. It weighs more than to compare two keys.
pub(super) const WEIGHT_OF_END_OF_KEY: u32 = 150;
/// That one number is less than another, that it is at least as large, and that they differ.
pub(super) const WEIGHT_OF_COMPARISON: [u32; 3] = [94, 88, 84];
/// What it adds that those numbers are no lengths. Such a comparison often only stands in for a plainer fact.
pub(super) const WEIGHT_OF_NUMBER: u32 = 15;
/// An atom about a scan, and its negation, which is the weaker for all but a flag.
pub(super) const WEIGHT_OF_SCAN: [u32; 2] = [50, 40];
/// What each addition adds. A cube with `x + 1` often calls for one with `x + 2`.
pub(super) const WEIGHT_OF_ARITHMETIC: u32 = 40;
/// What it adds that a place in a table over numbers is the first, and that it is another that is spelt out.
pub(super) const WEIGHT_OF_SPELT_PLACE: [u32; 2] = [70, 300];
/// That a pointer names an element. The element has its weight too.
pub(super) const WEIGHT_OF_POINTER: u32 = 85;
/// What each further variable or operation in an atom adds, and each neighbour.
pub(super) const WEIGHT_OF_NESTING: u32 = 40;
pub(super) const WEIGHT_OF_LINK: u32 = 40;
/// What a literal weighs more for each rule that can make it true, and at most; and for a variable that no cube reads.
pub(super) const WEIGHT_OF_CAUSE: (u32, u32) = (2, 25);
pub(super) const WEIGHT_OF_NEW_VARIABLE: u32 = 12;
/// What a literal weighs more if it is one instance of a universal condition, if the step does not depend on it, and
/// if it is said of all elements only because it happens to be true of each.
pub(super) const SURCHARGE_OF_INSTANCE: u32 = 20;
pub(super) const SURCHARGE_OF_STATE: u32 = 40;
pub(super) const SURCHARGE_OF_CHANCE: u32 = 100;
/// A cube of at most the first weight is taken without a look at the rest of the state, and one of at most the second
/// without what is true of all elements by chance.
pub(super) const GOOD_ENOUGH: [u32; 2] = [500, 1100];
/// A cube about two processes that the step does not ask for has at most about four literals.
pub(super) const HEAVIEST_PAIR: u32 = 600;
/// A try that keeps to one trace takes a cube about several rather than one that is heavier than this.
pub(super) const HEAVIEST_OF_ONE_TRACE: u32 = 700;
/// A new cube is *heavy* if it weighs so much more than the one that calls for it.
pub(super) const HEAVIER: u32 = 170;
/// A cube is given up when it has called for more heavy ones than this, or for one past the weight below. That is how
/// a false cube behaves while no sample refutes it. What the user suggests gets four times the patience.
pub(super) const PATIENCE: usize = 4;
pub(super) const HEAVIEST_CUBE: u32 = 2200;

// Effort

/// The work of one search for a lightest hitting set, in nodes, and the work before a greedy one gives it a bound.
pub(super) const HITTING_SET_WORK: usize = 40_000;
pub(super) const WORK_BEFORE_A_GUESS: usize = 5_000;
/// A test on the samples counts as so many nodes.
pub(super) const WORK_OF_A_TEST: usize = 100;
/// The greedy hitting sets that are tested.
pub(super) const GUESSES: usize = 200;
/// The cubes of one core that are left out on trial, each at the cost of a query.
pub(super) const MOST_CORE_TRIALS: usize = 8;
/// When a cube calls for a heavy one, so many cubes on the way from a goal to it are left out on trial.
pub(super) const LINKS_TO_SPARE: usize = 8;
/// Until so much work is done, queries may be hasty, no cube about a pair is looked for, and no end of a key is named.
/// Paxos needs heavy cubes, and is done by then.
pub(super) const EARLY_WORK: u64 = 6_000_000;
/// The work before the first restart. Each later try gets half as much again.
pub(super) const FIRST_TRY: u64 = 8_000_000;
/// A restart is put off at most so often, each time for longer.
pub(super) const EXTENSIONS: u64 = 6;
/// The restarts for a case that has other strategies or ranks to fall back on, and for a goal that no cube implies.
pub(super) const FEW_RESTARTS: u32 = 3;
/// The lists of lemmas that the prover is offered.
pub(super) const MOST_OFFERS: usize = 100;
/// Of those, so many are tried with inductions.
pub(super) const OFFERS_WITH_INDUCTIONS: usize = 4;
/// The least work for a goal that the prover is asked to try harder.
pub(super) const HARD_GOAL_WORK: u64 = 1_500_000;
