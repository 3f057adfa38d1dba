//! The game that advice must win, and the checker of advice. Nothing here imports a search.

pub mod balance;
pub mod check;
pub mod claims;
pub mod describe;
pub mod formula;
pub mod game;
pub mod language;
pub(crate) mod miniscope;
pub mod rules;
pub mod tracks;

/// An automaton of the advice, for people and for files.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    pub initial: Vec<usize>,
    pub accepting: Vec<bool>,
    /// Source, letters in the user's names, and target.
    pub edges: Vec<(usize, String, usize)>,
}

/// Advice that the checker has accepted.
#[derive(Clone, Debug)]
pub struct Proof {
    /// The name and the meaning of each bit of a letter.
    pub tracks: Vec<(String, String)>,
    pub invariant: Sketch,
    pub relation: Option<Sketch>,
    /// A name and an automaton for each strategy of an early existential block.
    pub strategies: Vec<(String, Sketch)>,
    /// The invariant as a quantified formula, where it has that form.
    pub formula: Option<String>,
    /// What the relation ranks by, in words.
    pub ranking: Option<String>,
    /// Counts that no step changes, in words.
    pub conserved: Vec<String>,
    /// The name and text of each file that holds the advice, if the options ask for them.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// The invariant misses an initial state.
    Start,
    /// A step leaves the invariant, or breaks a claim.
    Step,
    /// A step stays in the invariant, but neither accepts nor descends in the relation.
    Descent,
    /// The relation has a cycle, or is not transitive.
    Order,
    /// A strategy cannot start or move.
    Strategy,
    /// A step changes a count that is said to be conserved.
    Balance,
}

/// Why advice is rejected.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub condition: Condition,
    /// One sentence.
    pub message: String,
    /// The shortest words that show it: a caption, and for each process its letter in the user's names.
    pub words: Vec<(String, Vec<String>)>,
}
