//! Every constant that trades one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. Limits on the input,
//! which users can see, are in [`crate::limits`]. *Work* is the unit of the budget: about one operation
//! on a node of a decision diagram, of which a core does some ten million in a second.

use std::time::Duration;

// Taking turns

/// The work in the first turn of a task. Later turns grow with the work done, so that switching stays cheap.
pub(crate) const FIRST_TURN: u64 = 10_000;
/// Until this much work is done, one task runs at a time: an easy case should not pay for two. A task with a
/// long delay waits longer for a second core, up to the second figure.
pub(crate) const SOLO_WORK: (u64, u64) = (1_000_000, 4_000_000);
/// The work that waiting for another task's result counts as, and about the time that this work takes. The waiting
/// task must spend work, or the other would never get its turn.
pub(crate) const SHARED_WAIT: (u64, Duration) = (10_000, Duration::from_micros(200));

// Automata on infinite words

/// The conditions in a formula are joined into one diagram until it has this many nodes. Fewer conditions make a
/// smaller tableau, but the conjunction of many can be exponential.
pub(crate) const JOINED_ATOM_NODES: usize = 1000;
/// The conjuncts of a step relation are joined up to this many nodes. An image takes a pass for each cluster, but
/// larger clusters keep variables from being quantified early.
pub(crate) const CLUSTER_NODES: usize = 1500;
/// With more conjuncts than this, an image applies them as given: choosing their order takes quadratic time.
pub(crate) const MOST_SCHEDULED: usize = 200;
/// The least work for a look for a cycle before all states are reached. Most counterexamples are shallow.
pub(crate) const EARLY_CYCLE_WORK: u64 = 20_000;
/// A quotient with more states is given up: its blocks are listed one by one, and it would save little.
pub(crate) const MOST_BISIMULATION_BLOCKS: usize = 64;
/// The most work for quantifying inputs out of a step relation. A relation that needs more is better kept in parts.
pub(crate) const HIDING_WORK: u64 = 1_000_000;
/// The classes of letters that a state of a complement gets in one visit, so that a wide state does not hold up the
/// rest.
pub(crate) const CLASSES_PER_VISIT: usize = 16;
/// The lassos of one length that the SAT search proposes before it tries longer ones, since there may be
/// exponentially many. Proposals whose refutation covers every length do not count.
pub(crate) const PROPOSALS_PER_LENGTH: usize = 6;
/// Automata with more listed states are not reduced by simulation, which compares all pairs of states repeatedly.
pub(crate) const MOST_SIMULATED: usize = 200;

// Finite systems

/// The work that the first order of variables gets before a better one is looked for. Most models are decided sooner
/// than orders can be compared.
pub(crate) const FIRST_ORDER_WORK: u64 = 2_000_000;
/// The work for finding a deadlock, which only adds a warning.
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
/// Two numbers that both have so many values are added digit by digit. With fewer, listing all pairs is no dearer.
pub(crate) const WIDE_SUM_VALUES: usize = 24;
/// The work for exploring an instance of a rule system in the first trial of an order, and again for sifting.
pub(crate) const FIRST_ORDER_TRIAL: u64 = 200_000;
/// The search for a better order gets one part in so many of the work of the check, for which it is overhead
/// whenever the first order is good.
pub(crate) const ORDER_TRIAL_COST: u64 = 5;
/// A check starts again only in an order that is so many times better, since it loses all that it has done.
pub(crate) const ORDER_GAIN: usize = 2;
/// The parts of a step relation that a search applies in one direction before it looks at the other.
pub(crate) const CHAINED_PARTS: usize = 4;
/// A simulation is played on all states if the reachable ones take more steps than this to list, as a counter's do.
pub(crate) const SIMULATION_DEPTH: usize = 500;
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

// The checker of quantified proofs. Lowering one of these could make it reject a stored proof.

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
pub(crate) const CHECKER_LEAST_SIZE: usize = 6;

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
/// The most processes that are sampled. Neighbours and ends make lemmas true by accident up to about there.
pub(crate) const MOST_SAMPLED_PROCESSES: usize = 6;
/// Of a finite type, so many values get literals, features and indices of their own.
pub(crate) const MOST_SPELT_VALUES: usize = 12;
/// For each round of the search for ranks: the most processes in a graph, and the states of each graph. A rank that
/// works by accident in one round is refuted by the samples of the search for lemmas.
pub(crate) const GRAPHS: [(usize, usize); 3] = [(4, 1500), (5, 5000), (6, 30_000)];
/// The steps that a graph keeps for each of those states. A product of traces can have hundreds.
pub(crate) const GRAPH_STEPS_PER_STATE: usize = 12;
/// The work for one obligation with one group of inductions, and with all in turn. A group that helps does so quickly.
pub(crate) const INDUCTION_WORK: (u64, u64) = (1_500_000, 15_000_000);
/// The work for checking one list of lemmas with automata. Past it, the search goes on to other lemmas.
pub(crate) const AUTOMATA_CHECK_WORK: u64 = 60_000_000;
/// The work for a second search that starts with equations between counts. Where they help, they do so at once.
pub(crate) const COUNTING_WORK: u64 = 5_000_000;
/// In the last resort of the search, the elements of a sort that a candidate may name. Three can speak of a pointer
/// and a third process.
pub(crate) const CONFINED_ELEMENTS: usize = 3;
/// The rounds of that search, each of which gives up the lemmas that the checker cannot prove.
pub(crate) const WEAKENING_ROUNDS: usize = 300;
/// The roles of processes in each of which alone a witness tries to exchange two.
pub(crate) const MOST_ROLES: usize = 4;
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
/// The time to prove the lemmas of a failed search, so that UNKNOWN can show them.
pub(crate) const TIME_TO_EXPLAIN: std::time::Duration = std::time::Duration::from_millis(200);

// Explicit and bounded search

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

// Rule systems as automata

/// The work that may go into determinizing the transducer, which is often but not always smaller.
pub(crate) const MINIMIZING_WORK: u64 = 2_000_000;

// The driver

/// The work that the first sizes may take before any search for a proof starts. Most violations are found there.
pub(crate) const GLANCE_WORK: u64 = 300_000;
/// Those first sizes, for a rule system.
pub(crate) const GLANCED_SIZES: usize = 2;
/// The work and the size up to which refutation goes on once advice is rejected.
pub(crate) const AFTER_REJECTION: (u64, usize) = (5_000_000, 8);
/// A protocol with at most so many bits in a letter goes first to the regular engines. Its automata can be
/// exponential in them.
pub(crate) const NARROW_LETTER_BITS: usize = 16;
/// And no variable of it has more values than this.
pub(crate) const NARROW_VALUES: usize = 64;
/// With at most so many rules, any other system gets a first search for lemmas before the race starts.
pub(crate) const FEW_RULES: usize = 16;
/// The work for building its automata before the race starts.
pub(crate) const EARLY_AUTOMATA_WORK: u64 = 1_000_000;
/// The delay and the cost of a search for lemmas that ignores the hints, beside the one that follows them.
pub(crate) const WITHOUT_HINTS: (u64, u64) = (5_000_000, 1);
/// The head start of the regular engines on such a protocol. They settle the smallest within it.
pub(crate) const LEMMAS_AFTER_AUTOMATA: u64 = 70_000;
/// The search for lemmas then gets as much work as so many of them, up to so much work, and then as much as so many.
/// Few regular proofs of protocols are found late, and a long search for lemmas does much work in little time.
pub(crate) const SHARES_OF_LEMMAS: (u64, u64, u64) = (5, 5_000_000, 25);
/// With more traces than this it gets one share, since their product has a rule for each combination of theirs.
pub(crate) const FEW_TRACES: usize = 3;
/// The delay and the cost of the regular engines on any other system, where they seldom win.
pub(crate) const LATE_AUTOMATA: (u64, u64) = (5_000_000, 3);
/// The delay and the cost of refutation beside the searches for a proof.
pub(crate) const REFUTATION: (u64, u64) = (30_000, 1);
/// Nearly every violation of a protocol shows with so many processes. Past them, refutation costs so many times more.
pub(crate) const LIKELY_SIZES: (usize, u64) = (5, 2);
/// Its delay and its cost beside the search for the lemmas of a safety property, which meets most violations by itself.
pub(crate) const REFUTATION_BESIDE_LEMMAS: (u64, u64) = (4_000_000, 3);
/// The delay and the cost of a proof for every size, when only one size is asked for.
pub(crate) const LEMMAS_AT_ONE_SIZE: (u64, u64) = (500_000, 1);
/// The delay and the cost of decision diagrams beside the explicit search of one size. They win on protocols with
/// many independent processes.
pub(crate) const DIAGRAMS_ON_PROTOCOLS: (u64, u64) = (50_000, 1);
/// The same for Cubicle's files, whose pointers and shared variables make the diagrams large.
pub(crate) const DIAGRAMS_ON_CUBICLE: (u64, u64) = (3_000_000, 6);
/// The delay and the cost of bounded search beside the explicit search of one size. Random walks find most deep
/// violations sooner.
pub(crate) const BOUNDED_SEARCH: (u64, u64) = (10_000_000, 4);
/// The same for Murphi's files, whose sequential code makes many clauses. An instance of a million states ends first.
pub(crate) const BOUNDED_SEARCH_ON_MURPHI: (u64, u64) = (500_000_000, 8);
/// The same for bounded search at larger sizes, beside the searches for a proof.
pub(crate) const BOUNDED_SEARCH_AHEAD: (u64, u64) = (10_000_000, 6);
/// Those sizes, counted from the least, each with its delay. Processes can mostly stay idle, so a size also has the
/// violations of the smaller ones, at a higher price.
pub(crate) const SIZES_AHEAD: [(usize, u64); 3] = [(3, 0), (6, 1_000_000), (11, 4_000_000)];
/// The size of the other open sorts there.
pub(crate) const VALUES_AHEAD: usize = 3;
/// The size of an open sort other than the processes, when nothing gives one: the least that tells values apart.
pub(crate) const FEW_VALUES: usize = 2;
/// The work for deciding the sizes below a violation that was found out of order.
pub(crate) const SMALLER_SIZES_WORK: u64 = 30_000_000;
/// The size up to which the other sorts are tried with each smaller number of processes, and the work for that.
pub(crate) const MORE_VALUES: (usize, u64) = (6, 300_000);
/// Up to so many ways to make a rule's choices are tried one by one. With more, a solver is quicker.
pub(crate) const LISTED_CHOICES: usize = 64;
/// The sizes at which an initial state is looked for.
pub(crate) const SIZES_WITH_A_START: usize = 16;
/// The sizes at which a premise must be false before that is worth a warning.
pub(crate) const SIZES_WITH_A_PREMISE: usize = 3;
/// The work for that warning. It is spent on every property that holds.
pub(crate) const PREMISE_WORK: u64 = 200_000;
/// The sizes at which a faulty initial value, or a step out of the claimed invariants, is looked for.
pub(crate) const SIZES_WITH_A_FAULT: usize = 6;
/// The work for finding such a step.
pub(crate) const ESCAPE_WORK: u64 = 20_000_000;
/// The sizes of the other sorts that these searches try with each number of processes.
pub(crate) const MOST_COMBINATIONS: usize = 9;
/// The sizes that are explored for warnings. A rule that needs more processes to fire is rare.
pub(crate) const LINT_SIZES: usize = 4;
/// The states of each, up to symmetry.
pub(crate) const LINT_STATES: usize = 5000;
/// The work for all of them. Every check pays it.
pub(crate) const LINT_WORK: u64 = 200_000;

// Conformance of an implementation

/// Random runs use so many of the smallest sizes. Four make a line with two ends and two inner processes.
pub(crate) const CONFORMANCE_SIZES: usize = 4;
/// The search of one size for a run that enables a rule which no random run has fired.
pub(crate) const COVERAGE_WORK: u64 = 5_000_000;
