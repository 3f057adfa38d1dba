//! The result of a check as data. Its text, JSON and HTML are all made from these types alone.

mod html;
mod itf;
mod table;
mod text;
mod witness;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::source::Source;
use crate::source::Span;

pub(crate) use text::count;
pub use witness::{Action, Datum, Entry, Moment, Run, Variable, Witness, WitnessKind};

/// The version of every JSON document. New fields and new kinds do not change it.
pub const FORMAT_VERSION: u32 = 1;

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
    /// Whether the system has any number of processes, and is not a finite-state model.
    pub parameterized: bool,
    /// The size that was asked for, or the smallest that is violated.
    pub size: Option<usize>,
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
    /// The SAT search has ruled out invariants of up to so many states.
    pub exhausted_states: usize,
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
    /// Every search ended within its bounds.
    Exhausted,
    /// The formula does not fit the proof rule.
    Unfit,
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

/// An automaton for people to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Automaton {
    /// What it stands for.
    pub name: String,
    /// The initial states.
    pub initial: Vec<usize>,
    /// For each state, whether it accepts.
    pub accepting: Vec<bool>,
    /// Source, letters in the user's names, and target.
    pub edges: Vec<(usize, String, usize)>,
}

/// What one bit of a letter of advice means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Track {
    /// Its name in advice.
    pub name: String,
    /// Its meaning in words.
    pub meaning: String,
}

/// What is needed to write advice by hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tracks {
    /// The bits of a letter, in order.
    pub tracks: Vec<Track>,
    /// A file for `--invariant` to fill in.
    pub skeleton: String,
}

/// Advice that the checker has accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    /// The bits of a letter, in order.
    pub tracks: Vec<Track>,
    /// The set that no step leaves.
    pub invariant: Automaton,
    /// The order in which steps descend until they accept.
    pub relation: Option<Automaton>,
    /// The choices of existential traces that stand before universal ones.
    #[serde(default)]
    pub strategies: Vec<Automaton>,
    /// The invariant as a quantified formula, where it has that form.
    pub formula: Option<String>,
    /// The invariant as a regular expression, where that is short.
    pub expression: Option<String>,
    /// What the relation ranks by, in words.
    pub ranking: Option<String>,
    /// Counts that no step changes, in words.
    #[serde(default)]
    pub conserved: Vec<String>,
    /// The advice as files that can be handed back.
    #[serde(default)]
    pub files: Vec<File>,
}

/// A text with the name to save it under.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct File {
    /// A name without a folder.
    pub name: String,
    /// The content.
    pub text: String,
}

/// A condition that advice must meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// The invariant holds at the start.
    Start,
    /// No step leaves the invariant or breaks a claim.
    Step,
    /// Each step accepts or descends in the relation.
    Descent,
    /// The relation is transitive and has no cycle.
    Order,
    /// Each strategy can start and move.
    Strategy,
    /// No step changes a count that is said to be conserved.
    Balance,
}

/// Why hand-written advice is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    /// The condition that it breaks.
    pub condition: Condition,
    /// One sentence.
    pub message: String,
    /// The shortest configurations that show it.
    pub words: Vec<Word>,
}

/// A configuration with a caption.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Word {
    /// The part that it plays.
    pub caption: String,
    /// For each process, its letter in the user's names.
    pub letters: Vec<String>,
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
    /// The property holds, and not vacuously.
    NoAction,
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
    /// One size can be decided where all sizes cannot.
    #[non_exhaustive]
    CheckOneSize {
        /// The least size that is still open.
        size: usize,
    },
    /// A condition that the system would have to keep for the last step of a counterexample to be impossible.
    #[non_exhaustive]
    CandidateInvariant {
        /// The condition.
        formula: String,
        /// The step whose configuration breaks it.
        step: usize,
    },
    /// A kind that a later release wrote.
    #[serde(other)]
    Other,
}

/// Where the time went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Statistics {
    /// Wall clock for this property.
    pub seconds: f64,
    /// The steps that ran.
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
    /// Its wall clock, with any wait for a turn.
    pub seconds: f64,
    /// The largest value seen of each named size.
    pub sizes: std::collections::BTreeMap<String, u64>,
}

const FORMAT: &str = "hyperreg-report";

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Reads JSON, with an error that points into the text.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(source: &Source) -> Result<T, Error> {
    serde_json::from_str(source.text()).map_err(|cause| {
        let lines = source.text().split_inclusive('\n').take(cause.line().saturating_sub(1));
        let at = (lines.map(str::len).sum::<usize>() + cause.column().saturating_sub(1)) as u32;
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        source.error(Span { start: at, end: at + 1 }, message)
    })
}

/// A JSON document that states its format and version.
pub(crate) fn to_stored(content: &impl Serialize, format: &str) -> String {
    let stored = Stored { format: format.to_owned(), version: FORMAT_VERSION, content };
    serde_json::to_string_pretty(&stored).expect("every map in a document has text for keys") + "\n"
}

pub(crate) fn from_stored<T: serde::de::DeserializeOwned>(source: &Source, wanted: &str) -> Result<T, Error> {
    let Stored::<serde::de::IgnoredAny> { format, version, .. } = parse_json(source)?;
    if (format.as_str(), version) != (wanted, FORMAT_VERSION) {
        let cause = format!("this is version {version} of `{format}`, not version {FORMAT_VERSION} of `{wanted}`");
        return Err(source.error(Span::default(), cause));
    }
    parse_json(source)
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

    /// The document that `hyperreg check --json` prints.
    pub fn to_json(&self) -> String {
        to_stored(self, FORMAT)
    }

    /// Reads back what [`Report::to_json`] or `hyperreg check --json` wrote.
    pub fn from_json(source: &Source) -> Result<Report, Error> {
        from_stored(source, FORMAT)
    }
}

impl Answer {
    pub(crate) fn new(verdict: Verdict, parameterized: bool) -> Answer {
        Answer {
            name: None,
            property: String::new(),
            verdict,
            expected: None,
            parameterized,
            size: None,
            doubt: None,
            witness: None,
            explanation: None,
            proof: None,
            rejection: None,
            warnings: Vec::new(),
            suggestions: Vec::new(),
            statistics: None,
        }
    }
}

impl File {
    /// A file of this name and content.
    pub fn new(name: &str, text: String) -> File {
        File { name: name.to_owned(), text }
    }
}

impl Verdict {
    pub(crate) fn of(holds: bool) -> Verdict {
        if holds { Verdict::Holds } else { Verdict::Violated }
    }
}
