//! The constants of the prover. None can change a verdict or void a stored proof.

/// How far an attempt goes before it leaves a goal open.
#[derive(Clone, Copy)]
pub struct Effort {
    /// See [`crate::facts::Facts::generation`].
    pub(crate) last_generation: u32,
    /// The elements of one sort in a candidate. The clauses for equality grow with their third power.
    pub(crate) most_elements: usize,
    pub(crate) most_rounds: usize,
}

impl Effort {
    /// In the solver that many goals share: the parameters, the ends and the shared pointers. Any other name would
    /// burden all later goals.
    pub(crate) const SHARED: Effort = Effort { last_generation: 1, most_elements: 12, most_rounds: 30 };
    /// For one of many inductions, most of which are of no use. The right one leaves little to do.
    pub const BRIEF: Effort = Effort { last_generation: 7, most_elements: 9, most_rounds: 60 };
    /// For a goal that may well be false. One that needs an induction goes on to these limits, so they bound the time
    /// that it takes to fail.
    pub const USUAL: Effort = Effort { last_generation: 9, most_elements: 20, most_rounds: 200 };
    /// For a goal that is believed to hold.
    pub const UTMOST: Effort = Effort { last_generation: 21, most_elements: 60, most_rounds: 3000 };
}

/// A lemma is seeded only while the parameters give it at most so many instances.
pub(crate) const MOST_SEEDS: usize = 27;
/// The instances of one formula that are added between two calls of the solver. Later ones are often settled by then.
pub(crate) const INSTANCES_PER_ROUND: usize = 16;
/// The same for the witnesses of all formulas, each of which is a new name.
pub(crate) const WITNESSES_PER_ROUND: usize = 4;
/// Counts are looked at once no flaw of a quantifier is younger than this, for each way to copy elements in turn.
pub(crate) const COUNTING_GENERATIONS: [u32; 3] = [2, 4, 6];
/// The multipliers that a linear program proposes are scaled by at most this to make them whole.
pub(crate) const LARGEST_SCALE: i64 = 720;
/// The case distinctions on integers for one goal. They need not end.
pub(crate) const MOST_BRANCHES: usize = 24;
/// The work that one linear program counts as.
pub(crate) const WORK_OF_A_PROGRAM: u64 = 2_000;
/// A candidate may have this many times as many integers as elements of another sort, since each value is one.
pub(crate) const INTEGERS_PER_ELEMENT: usize = 2;
/// So many rounds that end in a conflict between integers count as one. They make no instance and name no element.
pub(crate) const CONFLICTS_PER_ROUND: usize = 8;
/// How much older than an integer its two neighbours are, where no term names them.
pub(crate) const AGE_OF_A_NEIGHBOUR: u32 = 2;
/// The same for one that a formula reaches from it by a constant.
pub(crate) const AGE_OF_A_SHIFT: u32 = 1;
/// The age of a small number that only a bound suggests, and how many there may be.
pub(crate) const AGE_OF_A_NUMERAL: u32 = 5;
pub(crate) const MOST_NUMERALS: i64 = 6;
/// How much older an instance is if one of its integers has no anchor.
pub(crate) const AGE_WITHOUT_AN_ANCHOR: u32 = 5;
/// The inductions for one goal. Each adds a name, and costs another attempt.
pub(crate) const MOST_INDUCTIONS: usize = 12;
/// So many of the oldest elements of a candidate are tried as the end of a chain.
pub(crate) const CHAINS: usize = 4;
/// Fewer elements are in some order by chance.
pub(crate) const SHORTEST_CHAIN: usize = 3;
/// The elements before the end that tell what the members of a chain have in common. Its start is often unlike them.
pub(crate) const MEMBERS_OF_A_CHAIN: usize = 2;
/// A choice among at most so many alternatives can be the key of an order, whose formula is quadratic in them.
pub(crate) const MOST_KEYS: u32 = 32;
/// The further work for a goal about what the user has stated. It is likely to hold.
pub const STATED_GOAL_WORK: u64 = 3_000_000;
/// The work of starting a session, for each variable of its system.
pub(crate) const WORK_PER_VARIABLE: u64 = 8;
