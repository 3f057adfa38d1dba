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
    /// The step that follows the last. A path has none.
    pub loop_start: Option<usize>,
    /// The runs, in the order of their quantifiers.
    pub traces: Vec<Run>,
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
    /// Its name in the input.
    pub name: String,
    /// Bookkeeping that tables leave out, but that a replay needs.
    #[serde(default)]
    pub hidden: bool,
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
    /// A member of an enumeration, or the digits of an integer past 64 bits.
    Text(String),
}

impl Entry {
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
        let processes: Vec<String> = self.processes.iter().map(|process| format!("p{process}")).collect();
        match processes.is_empty() {
            true => write!(out, "{}", self.rule),
            false => write!(out, "{}({})", self.rule, processes.join(", ")),
        }
    }
}
