//! Runs of a system in the user's names.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a witness shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WitnessKind {
    /// A lasso for each leading universal trace, which together violate the formula.
    Counterexample,
    /// A lasso for each leading existential trace, which together satisfy it.
    Example,
    /// A path: to a bad configuration, to a deadlock, or of a simulation.
    Path,
    /// A play of a game, in which the players alternate.
    Play,
}

/// Runs of one length and one loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Witness {
    /// What it shows.
    pub kind: WitnessKind,
    /// The number of processes, in a parameterized system.
    pub size: Option<usize>,
    /// The sizes of the other open sorts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sorts: Vec<SortSize>,
    /// With `nat`, `int` or sequences: how far from 0 a replay must look for the parameters and choices of the steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<i64>,
    /// The step that follows the last. A path has none.
    pub loop_start: Option<usize>,
    /// The runs, in the order of their quantifiers.
    pub traces: Vec<Run>,
}

/// How many values an open sort has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SortSize {
    /// The sort's name in the input.
    pub name: String,
    /// The number of its values.
    pub size: usize,
}

/// One run of a system.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// The name of its trace variable.
    pub name: String,
    /// The variables, in the order of the input.
    pub variables: Vec<Variable>,
    /// The steps, from 0.
    pub steps: Vec<Moment>,
}

/// A variable of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Variable {
    /// Its name in the input. It spells out each field, and each index but the first that is a process.
    pub name: String,
    /// Bookkeeping that tables leave out, but that a replay needs.
    #[serde(default)]
    pub hidden: bool,
    /// The name with `[]` where the process stands, as in `Cache[].State`, unless that is at its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
}

impl Variable {
    pub(crate) fn new(name: &str, hidden: bool) -> Variable {
        Variable { name: name.to_owned(), hidden, pattern: None }
    }

    /// The part of it that a process holds, or else all of it, as the input would write that.
    pub(crate) fn of(&self, process: Option<usize>) -> String {
        match (process, &self.pattern) {
            (None, _) => self.name.clone(),
            (Some(process), Some(pattern)) => pattern.replacen("[]", &format!("[p{process}]"), 1),
            (Some(process), None) => format!("{}[p{process}]", self.name),
        }
    }
}

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Moment {
    /// The value of each variable.
    pub values: BTreeMap<String, Entry>,
    /// What leads from here to the next step.
    pub action: Option<Action>,
}

/// The rule that fires in a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    /// The name of a rule, or of a player.
    pub rule: String,
    /// The processes that it fires for, from 0.
    pub processes: Vec<usize>,
    /// Its other parameters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
}

impl Action {
    pub(crate) fn new(rule: &str, processes: Vec<usize>) -> Action {
        Action { rule: rule.to_owned(), processes, arguments: Vec::new() }
    }
}

/// The value of a rule's parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Argument {
    /// The parameter's name.
    pub name: String,
    /// Its value.
    pub value: Datum,
}

/// What a variable holds at one step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Entry {
    /// The value of a shared variable, or of a variable of a finite-state model.
    One(Datum),
    /// A value for each process.
    Each(Vec<Datum>),
}

/// A value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Datum {
    /// A Boolean.
    Bool(bool),
    /// An integer.
    Number(i64),
    /// A member of an enumeration, a process such as `p0`, a value of an open sort such as `Value_0`,
    /// the digits of an integer past 64 bits, a sequence such as `[1, 2]`, or an array over numbers such as
    /// `{0: true, 1..: false}`.
    Text(String),
}

impl Entry {
    pub(crate) fn data(&self) -> &[Datum] {
        match self {
            Entry::One(datum) => std::slice::from_ref(datum),
            Entry::Each(data) => data,
        }
    }

    /// The value that a process sees.
    pub fn at(&self, process: usize) -> Option<&Datum> {
        match self {
            Entry::One(datum) => Some(datum),
            Entry::Each(data) => data.get(process),
        }
    }
}

impl Run {
    pub(crate) fn visible(&self) -> impl Iterator<Item = &str> + Clone {
        self.variables.iter().filter(|variable| !variable.hidden).map(|variable| variable.name.as_str())
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Bool(value) => write!(out, "{value}"),
            Datum::Number(number) => write!(out, "{number}"),
            Datum::Text(text) => write!(out, "{text}"),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let others = self.arguments.iter().map(|Argument { name, value }| format!("{name}={value}"));
        let arguments: Vec<String> = self.processes.iter().map(|process| format!("p{process}")).chain(others).collect();
        match arguments.is_empty() {
            true => write!(out, "{}", self.rule),
            false => write!(out, "{}({})", self.rule, arguments.join(", ")),
        }
    }
}
