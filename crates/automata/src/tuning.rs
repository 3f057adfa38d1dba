//! The constants of this crate that trade one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. *Work* is the unit of the budget.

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

// Simulation

/// The parts of a step relation that a search applies in one direction before it looks at the other.
pub(crate) const CHAINED_PARTS: usize = 4;
/// A simulation is played on all states if the reachable ones take more steps than this to list, as a counter's do.
pub(crate) const SIMULATION_DEPTH: usize = 500;

// Rule systems as automata

/// The work that may go into determinizing the transducer, which is often but not always smaller.
pub(crate) const MINIMIZING_WORK: u64 = 2_000_000;
/// A bounded operator over so many steps gets a counter. Below that, a claim for each step makes smaller automata.
pub(crate) const COUNTED_STEPS: usize = 6;
/// Up to so many steps, a step of the search for lassos costs the same, and it asks the solver after each.
pub(crate) const SHORT_UNROLLING: usize = 64;
/// That search gives up after so many steps. Each costs as much as all before it, while a step on sets of states does
/// not.
pub(crate) const LONGEST_UNROLLING: usize = 128;
