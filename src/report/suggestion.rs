//! What to do next, as data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Missing, Word};

/// A next step for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its kind, with the evidence for it.
    #[serde(flatten)]
    pub remedy: Remedy,
    /// The same in words.
    pub message: String,
    /// The program and the arguments to run next.
    pub command: Option<Vec<String>>,
}

/// The kinds of suggestion, each with its evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// Nothing needs mending: the property holds, and not vacuously, or it is violated as expected.
    NoAction,
    /// The property holds although a violation is expected.
    ReviewExpectation,
    /// A violation is expected, and may need other sizes than those that were checked.
    CheckEverySize,
    /// The check was interrupted, or a stored witness or result does not settle the property.
    CheckAgain,
    /// The specification must be put into a language that hyperreg checks.
    Rewrite,
    /// Fix the system or weaken the property.
    #[non_exhaustive]
    FixOrWeaken {
        /// The part of the property that fails.
        part: Option<String>,
    },
    /// The violation needs an unfair run.
    #[non_exhaustive]
    AssumeFairness {
        /// The assumption in words.
        assumption: String,
        /// The size at which the property was checked to hold under it.
        size: usize,
    },
    /// The violation needs a small size.
    #[non_exhaustive]
    RequireSize {
        /// The size to require.
        least: usize,
        /// The property was checked to hold from there up to this size.
        checked_up_to: usize,
    },
    /// A step escapes from the invariant.
    #[non_exhaustive]
    StrengthenInvariant {
        /// The configurations before and after it.
        step: Vec<Word>,
    },
    /// The invariant misses an initial configuration.
    #[non_exhaustive]
    WeakenInvariant {
        /// That configuration.
        missed: Vec<Word>,
    },
    /// The relation has a cycle, or lacks a step.
    #[non_exhaustive]
    FixRelation {
        /// The cycle or the step.
        words: Vec<Word>,
    },
    /// Runs that get stuck were dropped.
    #[non_exhaustive]
    HandleDeadlock {
        /// The length of the path in the warning.
        steps: usize,
    },
    /// The readings of the input disagree, so one must be chosen.
    #[non_exhaustive]
    ChooseReading {
        /// The flag or the parentheses that choose this one.
        reading: String,
    },
    /// There is no size or no trace for the property to speak of.
    Vacuous,
    /// No advice fits into the bound on states.
    #[non_exhaustive]
    RaiseMaxStates {
        /// The bound that was exhausted.
        exhausted: usize,
    },
    /// Refutation ended at its bound.
    #[non_exhaustive]
    RaiseMaxSize {
        /// The bound that was exhausted.
        exhausted: usize,
    },
    /// The time ran out.
    #[non_exhaustive]
    RaiseTimeout {
        /// The limit that was reached.
        milliseconds: u64,
    },
    /// The memory ran out.
    #[non_exhaustive]
    RaiseMemoryLimit {
        /// The limit that was reached.
        bytes: u64,
    },
    /// Only one engine ran.
    #[non_exhaustive]
    TryOtherEngines {
        /// Its name.
        tried: String,
    },
    /// One size can be decided where all sizes cannot.
    #[non_exhaustive]
    CheckOneSize {
        /// The least size that is still open.
        size: usize,
    },
    /// A condition that every initial state satisfies, and that the counterexample breaks before it fails.
    #[non_exhaustive]
    CandidateInvariant {
        /// The condition.
        formula: String,
        /// The step whose configuration breaks it.
        step: usize,
    },
    /// A hint could supply what the search for a proof did not find.
    #[non_exhaustive]
    GiveHint {
        /// What the hint should be.
        missing: Missing,
    },
    /// A kind that a later release wrote.
    #[serde(other)]
    Other,
}
