//! The result of a check as data. Its text, JSON and HTML are all made from these types alone.

mod census;
mod conformance;
mod faults;
mod focus;
mod html;
pub(crate) mod itf;
mod json;
mod proof;
mod stated;
mod statement;
mod suggestion;
mod table;
mod text;
mod witness;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use census::Census;
pub use conformance::{Conformance, Conformity, Coverage, Departure};
pub use faults::{DeadlockSearch, RunTimeError};
pub use hyperreg_export::File;
pub use hyperreg_model::advice::{Automaton, Condition, RegularProof, Rejection, Track, Word};
pub use json::FORMAT_VERSION;
pub(crate) use json::{from_stored, parse_json, to_stored};
pub use proof::{Attempt, Lemma, Missing, Proof, ProofCase, ProofKind, QuantifiedProof, Tracks};
pub use stated::{Breach, Stated, StatedItem};
pub use statement::Statement;
pub use suggestion::{Remedy, Suggestion};
pub use witness::{Action, Argument, Datum, Entry, Moment, Run, SortSize, Variable, Witness, WitnessKind};

/// The answer to a question. Later ones are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The property holds.
    Holds,
    /// It was neither proved nor refuted.
    Unknown,
    /// The property does not hold.
    Violated,
}

/// All that one check found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// One for each property, in the order of the input.
    pub properties: Vec<Answer>,
    /// What is doubtful about the input, whatever the property.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// The automata of a parameterized system, where they are small enough to draw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub system: Vec<Automaton>,
    /// The names of the files that were checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
}

/// The result for one property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The name that a protocol gives the property.
    pub name: Option<String>,
    /// The property as it was written.
    pub property: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// The verdict that its author expects.
    pub expected: Option<Verdict>,
    /// What the property says in words, for which sizes, and assuming what.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<Statement>,
    /// Whether the system has any number of processes, and is not a finite-state model.
    pub parameterized: bool,
    /// The size that was asked for, or the smallest that is violated.
    pub size: Option<usize>,
    /// The sizes of other open sorts that the verdict is for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sorts: Vec<SortSize>,
    /// The constant of a Murphi file that was taken as the size although no option named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub varied: Option<String>,
    /// Whether `size` is violated while some smaller size was not decided.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub smaller_undecided: bool,
    /// Those of the first sizes that have no initial state, so that the verdict says nothing about them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sizes_without_start: Vec<usize>,
    /// How far deadlocks are ruled out, where they count and the proof for every size does not cover them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_deadlock: Option<DeadlockSearch>,
    /// A reachable run-time error, which violates every property of the file. The witness leads to it if it has its size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_time_error: Option<RunTimeError>,
    /// Why the verdict is unknown.
    pub doubt: Option<Doubt>,
    /// The runs that show the verdict. They were checked against the system and the property.
    pub witness: Option<Witness>,
    /// Why the verdict is what it is.
    pub explanation: Option<Explanation>,
    /// The advice that proves the property for every size.
    pub proof: Option<Proof>,
    /// Why hand-written advice is wrong.
    pub rejection: Option<Rejection>,
    /// For one size of a system with rules: how many states were seen, and which rules never fire.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub census: Option<Census>,
    /// What may make the verdict mean less than it seems to.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// What to do next.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
    /// Where the time went. It is the only part that differs between runs with one job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
}

/// Why there is no verdict, and what was established all the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Doubt {
    /// The kind of reason.
    pub cause: Cause,
    /// The reason in words.
    pub reason: String,
    /// No size up to this one is violated.
    pub holds_up_to: usize,
    /// If this is more than 1, the sizes below it were not tried.
    #[serde(default)]
    pub holds_from: usize,
    /// The sizes of other open sorts up to which that was checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sorts_up_to: Vec<SortSize>,
    /// The SAT search has ruled out invariants of up to so many states.
    pub exhausted_states: usize,
    /// How far the search for a quantified proof came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
}

impl Doubt {
    pub(crate) fn new(cause: Cause, reason: impl ToString) -> Doubt {
        let reason = reason.to_string();
        Doubt {
            cause,
            reason,
            holds_up_to: 0,
            holds_from: 0,
            sorts_up_to: Vec::new(),
            exhausted_states: 0,
            attempt: None,
        }
    }
}

/// The kind of reason for an unknown verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The time limit was reached.
    Timeout,
    /// The memory limit was reached.
    Memory,
    /// The check was cancelled.
    Interrupted,
    /// Hand-written advice is wrong.
    Rejected,
    /// A stored result has no certificate for this property.
    Uncertified,
    /// Every search ended within its bounds.
    Exhausted,
    /// The formula does not fit the proof rule.
    Unfit,
    /// The input has two readings, none was chosen, and their verdicts differ.
    Ambiguous,
    /// The property holds only because the system has no start, or no fair or infinite run.
    Vacuous,
    /// The specification is in a language that hyperreg does not check.
    Unsupported,
}

/// Where a property fails, or why there is no witness to show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// All of it in words.
    pub summary: String,
    /// The smallest part of the formula that is to blame, as it was written.
    pub part: Option<String>,
    /// The step at which that part has the wrong value.
    pub step: Option<usize>,
    /// The processes that its index variables stand for there.
    #[serde(default)]
    pub bindings: Vec<Binding>,
    /// Where two traces first differ.
    pub difference: Option<Difference>,
    /// The declaration that fails as it was written, where `part` is only its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
    /// The values that give that part its wrong value at that step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// The variables of the witness that the property reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_by_property: Vec<String>,
    /// Those that the rules read which fire in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_by_rules: Vec<String>,
}

/// One value of the states of a witness.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    /// The name of the trace.
    pub trace: String,
    /// The name of the variable.
    pub variable: String,
    /// The process that holds it, if one does.
    pub process: Option<usize>,
}

/// The value of an index variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's name in the formula.
    pub index: String,
    /// One process, or the members of a set. Processes count from 0.
    pub processes: Vec<usize>,
}

/// A place where two traces differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// The names of the traces.
    pub traces: [String; 2],
    /// The step, from 0.
    pub step: usize,
    /// The variable that differs.
    pub variable: String,
    /// The process that holds it, if one does.
    pub process: Option<usize>,
}

/// The kind of a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Something in the input is likely a slip.
    Input,
    /// A state without a successor is reachable.
    Deadlock,
    /// The verdict rests on there being no size or no trace.
    Vacuous,
}

/// Something that the user should know beside the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// Its kind.
    pub kind: WarningKind,
    /// One sentence.
    pub message: String,
    /// For a deadlock, a path to it.
    pub path: Option<Witness>,
}

/// Where the time went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Statistics {
    /// Wall clock for this property.
    pub seconds: f64,
    /// The steps that ran, and last `other`. Their seconds add up to the whole.
    pub steps: Vec<Measure>,
}

/// The sum over all runs of one step of a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Measure {
    /// The step's name.
    pub step: String,
    /// How often it ran.
    pub runs: u64,
    /// Its part of the wall clock, without the steps inside it. Steps that run at one time share that time.
    pub seconds: f64,
    /// The largest value seen of each named size.
    pub sizes: std::collections::BTreeMap<String, u64>,
}

impl Report {
    /// The worst verdict of any property.
    pub fn verdict(&self) -> Verdict {
        self.properties.iter().map(|answer| answer.verdict).max().unwrap_or(Verdict::Unknown)
    }

    fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Answer> {
        self.properties.iter().filter(move |answer| answer.verdict == verdict)
    }

    /// The properties that hold.
    pub fn valid(&self) -> impl Iterator<Item = &Answer> {
        self.with_verdict(Verdict::Holds)
    }

    /// The properties that are violated.
    pub fn falsified(&self) -> impl Iterator<Item = &Answer> {
        self.with_verdict(Verdict::Violated)
    }

    /// The properties without a verdict.
    pub fn unknown(&self) -> impl Iterator<Item = &Answer> {
        self.with_verdict(Verdict::Unknown)
    }

    /// The warnings about the input and about each property, each once.
    pub fn all_warnings(&self) -> Vec<&Warning> {
        let mut found: Vec<&Warning> = Vec::new();
        for warning in self.warnings.iter().chain(self.properties.iter().flat_map(|answer| &answer.warnings)) {
            if !found.iter().any(|other| other.message == warning.message) {
                found.push(warning);
            }
        }
        found
    }
}

impl Answer {
    /// Whether its author expects a violation, and it holds with no size left at which one could be found.
    pub fn holds_unexpectedly(&self) -> bool {
        let is_whole = self.size.is_none() && self.sorts.is_empty();
        self.expected == Some(Verdict::Violated) && self.verdict == Verdict::Holds && is_whole
    }

    /// The answer for this property where no certificate shows its verdict.
    pub fn uncertified(&self) -> Answer {
        let reason = format!("there is no certificate; the result says {}", self.headline());
        Answer {
            name: self.name.clone(),
            property: self.property.clone(),
            doubt: Some(Doubt::new(Cause::Uncertified, reason)),
            ..Answer::new(Verdict::Unknown, self.parameterized)
        }
    }

    pub(crate) fn new(verdict: Verdict, parameterized: bool) -> Answer {
        Answer {
            name: None,
            property: String::new(),
            statement: None,
            verdict,
            expected: None,
            parameterized,
            size: None,
            sorts: Vec::new(),
            varied: None,
            smaller_undecided: false,
            sizes_without_start: Vec::new(),
            no_deadlock: None,
            run_time_error: None,
            doubt: None,
            witness: None,
            explanation: None,
            proof: None,
            rejection: None,
            census: None,
            warnings: Vec::new(),
            suggestions: Vec::new(),
            statistics: None,
        }
    }
}

impl Verdict {
    pub(crate) fn of(holds: bool) -> Verdict {
        if holds { Verdict::Holds } else { Verdict::Violated }
    }
}
