//! The constants of this crate that trade one kind of speed for another, each with its reason. Other crates have
//! a file like this for theirs.
//!
//! No value here can change a verdict, only whether and how soon one is found. Limits on the input,
//! which users can see, are in [`hyperreg_model::limits`]. *Work* is the unit of the budget: about one operation
//! on a node of a decision diagram, of which a core does some ten million in a second.

pub(crate) use hyperreg_lemmas::tuning::FEW_VALUES;
pub(crate) use hyperreg_lemmas::tuning::VALUES_AHEAD;
pub(crate) use hyperreg_regular::tuning::AFTER_REJECTION;
pub(crate) use hyperreg_regular::tuning::GLANCE_WORK;
pub(crate) use hyperreg_regular::tuning::REFUTATION;

// Which engines run, and for how long

/// Those first sizes, for a rule system.
pub(crate) const GLANCED_SIZES: usize = 2;
/// A protocol with at most so many bits in a letter goes first to the regular engines. Its automata can be
/// exponential in them.
pub(crate) const NARROW_LETTER_BITS: usize = 16;
/// And if it computes with numbers, no variable of it has more values than this.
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
/// The delays beside the search for lemmas suit a system with up to so many rules times variables, as FLASH has.
pub(crate) const USUAL_OBLIGATIONS: usize = 6000;
/// Nearly every violation of a protocol shows with so many processes. Past them, refutation costs so many times more.
pub(crate) const LIKELY_SIZES: (usize, u64) = (5, 2);
/// Its delay and its cost beside the search for the lemmas of a safety property, which meets most violations by itself.
pub(crate) const REFUTATION_BESIDE_LEMMAS: (u64, u64) = (4_000_000, 3);
/// With so many properties, the clones of a file's terms share them. That makes each look at a term a little slower.
pub(crate) const PROPERTIES_THAT_SHARE: usize = 16;
/// They also do if there are so many terms, since even one property takes several clones.
pub(crate) const TERMS_THAT_SHARE: usize = 10_000;
/// The proofs of so many earlier properties give candidates for lemmas. All of them would cost quadratic time.
pub(crate) const EARLIER_PROOFS: usize = 32;
/// Lemmas are looked for in a slice that leaves out so many variables, and most of them. Below that, the others cost
/// little, and may suggest a lemma.
pub(crate) const VARIABLES_LEFT_OUT: usize = 32;
/// The work for a lasso that shows a violation of CTL: at least the first, and else so many times that of the verdict.
pub(crate) const LASSO_FOR_CTL: (u64, u64) = (20_000_000, 8);
/// The delay and the cost of what a Murphi file can do at open sizes, beside the search at one size, which mostly ends
/// soon.
pub(crate) const OPEN_SIZES_OF_MURPHI: (u64, u64) = (8_000_000, 4);
/// The head start of the search of a Murphi file in any order of its loops, on that in their true order. Where the order
/// matters, the first mostly meets a fault well within it.
pub(crate) const TRUE_ORDER_AFTER_ANY: u64 = 50_000_000;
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
/// The delay and the cost of bounded search on a file of mypyvy or Ivy, whose starts are too many to list.
pub(crate) const BOUNDED_SEARCH_BY_COST: (u64, u64) = (200_000, 2);
/// The same for exhausting one size after another beside it, which only tells up to which size the property holds.
pub(crate) const REFUTATION_BESIDE_SEARCH_BY_COST: (u64, u64) = (20_000_000, 12);
/// The sweeps of that search when it first tries an instance, and when it last does.
pub(crate) const SWEEPS_BY_COST: (u64, u64) = (2, 64);
/// The work that it grants for each unit of an instance's cost.
pub(crate) const WORK_BY_COST: u64 = 5_000;
/// The delay and the cost of deciding the instances of a formula in the order of their cost, and the work for the first.
pub(crate) const INSTANCES_BY_COST: (u64, u64) = (10_000_000, 2);
pub(crate) const FIRST_INSTANCE_WORK: u64 = 200_000;
/// The sizes ahead, counted from the least, each with its delay. Processes can mostly stay idle, so a size also has the
/// violations of the smaller ones, at a higher price.
pub(crate) const SIZES_AHEAD: [(usize, u64); 3] = [(3, 0), (6, 1_000_000), (11, 4_000_000)];
/// The work for deciding the sizes below a violation that was found out of order.
pub(crate) const SMALLER_SIZES_WORK: u64 = 30_000_000;
/// The size up to which the other sorts are tried with each smaller number of processes, and the work for that.
pub(crate) const MORE_VALUES: (usize, u64) = (6, 300_000);
/// Up to so many ways to make a rule's choices are tried one by one. With more, a solver is quicker.
pub(crate) const LISTED_CHOICES: usize = 64;
/// The sizes that a verdict names if they have no initial state.
pub(crate) const SIZES_WITH_A_START: usize = 4;
/// At each, a start is looked for with up to so many values of all other sorts alike, and up to so many of each apart.
pub(crate) const VALUES_OF_A_START: (usize, usize) = (8, 4);
/// The work for each further question about the initial states, such as for one at a larger size.
pub(crate) const START_WORK: u64 = 5_000_000;
/// The work for showing that the guards, and what is already proved, exclude every run-time error. They mostly do.
pub(crate) const PLAIN_ERRORS_WORK: u64 = 300_000;
/// The delay and the cost of the search for an error or a deadlock, beside that for the property.
pub(crate) const FAULTS_BESIDE_PROPERTY: (u64, u64) = (2_000_000, 16);
/// After a proof, deadlocks get about as much time as it took. A unit of their work takes so many times as long.
pub(crate) const COST_OF_DEADLOCKS: u64 = 2;
/// They get at least so much work with two processes, and so much in all.
pub(crate) const LEAST_DEADLOCK_WORK: (u64, u64) = (5_000_000, 50_000);
/// The work for the sizes beyond those that a Murphi file declares, and how many of them are tried.
pub(crate) const BEYOND_DECLARED: (u64, usize) = (30_000_000, 16);
/// The work that reading such a file anew counts as, for each of its terms.
pub(crate) const WORK_TO_READ_A_TERM: u64 = 20;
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
/// The work for counting the states of one instance, which every check of one size pays.
pub(crate) const CENSUS_WORK: u64 = 100_000;
/// If the verdict took more states than this, so little work cannot count them all.
pub(crate) const CENSUS_STATES: u64 = 2000;
/// After a long check, the search for rules that never fire gets one part in so many of its work.
pub(crate) const COST_OF_CENSUS: u64 = 8;

// Numbers without a bound

/// The delay and the cost of the search for lemmas beside that of twins, which finds the plainest violations at once.
pub(crate) const LEMMAS_BESIDE_TWINS: (u64, u64) = (100_000, 1);
/// For a safety property it is the twins that wait, for the work of an easy proof.
pub(crate) const TWINS_BESIDE_SAMPLES: u64 = 300_000;
/// After the first figure of work, they then pause for the second.
pub(crate) const PAUSE_OF_TWINS: (u64, u64) = (150_000, 4_000_000);
/// After so much work, the search of twins costs so many times more.
pub(crate) const LATE_TWINS: (u64, u64) = (5_000_000, 2);
/// The work for the smallest twin, and the least for each firing and each value of a state.
pub(crate) const FIRST_TWIN_WORK: u64 = 30_000;
pub(crate) const TWIN_WORK_BY_BREADTH: u64 = 1_000;
/// The work that making a twin and its engines counts as, beside that for its terms.
pub(crate) const WORK_TO_MAKE_A_TWIN: u64 = 10_000;
/// With more processes than this, or with larger numbers than this, a twin gets less work.
pub(crate) const PROCESSES_OF_A_TWIN: usize = 3;
pub(crate) const NUMBERS_OF_A_TWIN: i64 = 4;
/// The work for deciding the sizes below a violation. Where numbers rise for ever, all of it is lost.
pub(crate) const UNCUT_WORK: u64 = 1_000_000;
/// A twin that is not decided comes back with so many times more work.
pub(crate) const MORE_TWIN_WORK: u64 = 4;
/// The delay and the cost of decision diagrams and of bounded search, beside the explicit search of a twin.
pub(crate) const DIAGRAMS_ON_TWINS: (u64, u64) = (3_000_000, 6);
pub(crate) const BOUNDED_SEARCH_ON_TWINS: (u64, u64) = (200_000, 1);
/// The same for decision diagrams beside those two on the composed traces of a formula.
pub(crate) const DIAGRAMS_BESIDE_COMPOSITION: (u64, u64) = (100_000, 4);
/// The values of a state up to which a simulation widens its tables.
pub(crate) const SIMULATED_SLOTS: usize = 1 << 14;
/// The first bounds under which a start, or a step out of the claimed invariants, is looked for.
pub(crate) const BOUNDS_OF_A_STATE: [i64; 3] = [1, 4, 12];

// Conformance of an implementation

/// Random runs use so many of the smallest sizes. Four make a line with two ends and two inner processes.
pub(crate) const CONFORMANCE_SIZES: usize = 4;
/// The search of one size for a run that enables a rule which no random run has fired.
pub(crate) const COVERAGE_WORK: u64 = 5_000_000;
