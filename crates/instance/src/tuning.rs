//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

// Finite systems

/// The work that the first order of variables gets before a better one is looked for. Most models are decided sooner
/// than orders can be compared.
pub(crate) const FIRST_ORDER_WORK: u64 = 2_000_000;
/// The work for finding a deadlock or ruling one out. Where it does not suffice, a run counts as able to get stuck.
pub(crate) const DEADLOCK_WORK: u64 = 200_000;
/// A quantified subformula whose expansion would have more atoms goes through an automaton, whose cost is linear in
/// the size.
pub(crate) const MOST_EXPANDED_ATOMS: usize = 2000;
/// The work for a bisimulation quotient. It pays only if it has few states, and then it is found quickly.
pub(crate) const QUOTIENT_WORK: u64 = 10_000;
/// A formula is not split into more cases than this: each is an inclusion of its own, and they multiply with each
/// alternation.
pub(crate) const MOST_CASES: usize = 16;
/// More disjuncts than this are complemented in groups, since the product of the complements has a counter for each.
pub(crate) const MOST_DISJUNCTS: usize = 64;
/// The work for an inclusion before several methods take turns. An easy one then needs no threads.
pub(crate) const QUICK_INCLUSION_WORK: u64 = 60_000;
/// The work on a complement before the first look at what it accepts. It doubles in each round.
pub(crate) const FIRST_COMPLEMENT_WORK: u64 = 20_000;
/// Variables with more bits than this are interleaved with those that they are compared with or added to. Apart,
/// each such operation takes a node for each value.
pub(crate) const NARROW_BITS: usize = 6;
/// The work for exploring an instance of a rule system in the first trial of an order, and again for sifting.
pub(crate) const FIRST_ORDER_TRIAL: u64 = 200_000;
/// The search for a better order gets one part in so many of the work of the check, for which it is overhead
/// whenever the first order is good.
pub(crate) const ORDER_TRIAL_COST: u64 = 5;
/// A check starts again only in an order that is so many times better, since it loses all that it has done.
pub(crate) const ORDER_GAIN: usize = 2;
/// The steps whose states show how good an order of a model's variables is. A bad order shows early.
pub(crate) const MODEL_TRIAL_STEPS: usize = 8;
/// The work for the first trial of each order of a model's variables, and again for sifting the best.
pub(crate) const MODEL_TRIAL_WORK: u64 = 500_000;
/// The variables of a model with more names are not arranged by what they share, which takes cubic time.
pub(crate) const MOST_ARRANGED: usize = 400;
/// A term that reads more names than this says nothing about which belong together.
pub(crate) const MOST_RELATED: usize = 8;
/// A condition on one trace with so many nodes gets a variable of its own. In the formula, its size would multiply
/// with that of the conditions on other traces.
pub(crate) const NAMED_ATOM_NODES: usize = 300;
/// The slots that are set aside for those variables. They must be placed before any diagram is built.
pub(crate) const MOST_NAMED_ATOMS: usize = 256;

// Explicit and bounded search

/// A firing with so many assignments groups them by their tests. With fewer, the groups would only add to the work.
pub(crate) const ASSIGNMENTS_IN_RUNS: usize = 16;
/// A firing is evaluated so many times before it gets a decision tree, which a small search would not use.
pub(crate) const USES_BEFORE_A_TREE: i64 = 4;
/// A tree gets one node for so many reads of slots by the evaluations that it has met. That bounds the time and
/// the memory that go into a tree whose paths never recur.
pub(crate) const READS_PER_TREE_NODE: i64 = 32;
/// The nodes of all the trees of one thread, of 24 bytes each.
pub(crate) const MOST_TREE_NODES: usize = 1 << 21;
/// The work for leaving needless steps out of a run that a walk or the SAT solver has found.
pub(crate) const SCHEDULE_SHORTENING_WORK: u64 = 3_000_000;
/// The gates of the slots of one unrolling, which then takes about 100 MiB.
pub(crate) const LARGEST_UNROLLING: usize = 200_000;
/// The sweeps of one unrolling. A violation that needs more lies behind a long count, where listing states does better.
pub(crate) const MOST_SWEEPS: usize = 64;
/// From so many symmetric elements on, those that are alike in a state fire only once. Among fewer, most differ.
pub(crate) const ELEMENTS_WITH_TWINS: usize = 10;
/// A sort of at most so many elements is tried in any order. A step that names them all is taken once for each order.
pub(crate) const MOST_REORDERED: usize = 6;
/// An initial condition with so many open conjuncts is solved in groups of so many. A shorter one is cheap as a whole.
pub(crate) const CONJUNCTS_IN_GROUPS: (usize, usize) = (48, 4);
