//! What an answer tells beside its property: run-time errors, deadlocks and sizes without a start.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;

/// A firing, or a start state, that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunTimeError {
    /// The number of processes with which it is reached.
    pub size: Option<usize>,
    /// The name of the rule. The code that makes an initial state has none.
    pub rule: Option<String>,
    /// The line of the file, from 1.
    pub line: usize,
    /// What goes wrong there.
    pub message: String,
}

/// A search for deadlocks that found none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DeadlockSearch {
    /// It covered the sizes from 2 up to this one, with the other sorts as the file declares them.
    pub up_to: usize,
}

impl RunTimeError {
    pub(crate) fn place(&self) -> String {
        let owner = self.rule.as_ref().map_or("a start state".to_owned(), |rule| format!("the rule `{rule}`"));
        format!("{owner} (line {})", self.line)
    }
}

impl Answer {
    /// What follows the verdict and its sizes on the first line.
    pub(super) fn additions(&self) -> String {
        let error = self.run_time_error.as_ref().map(|error| match error.size.filter(|_| error.size != self.size) {
            Some(size) => format!("with {size} processes, {} has a run-time error", error.place()),
            None => format!("{} has a run-time error", error.place()),
        });
        let sizes: Vec<String> = self.sizes_without_start.iter().map(usize::to_string).collect();
        let starts = sizes.split_last().map(|(last, others)| match others {
            [] => format!("size {last} has no initial configuration"),
            _ => format!("sizes {} and {last} have no initial configuration", others.join(", ")),
        });
        let deadlocks = self.no_deadlock.as_ref().map(|search| match search.up_to {
            ..2 => "deadlocks are not ruled out".to_owned(),
            2 => "no deadlock with 2 processes".to_owned(),
            most => format!("no deadlock with 2 to {most} processes"),
        });
        let varied = self.varied.as_ref().map(|constant| format!("the range up to `{constant}` varied"));
        [varied, error, starts, deadlocks].into_iter().flatten().map(|addition| format!("; {addition}")).collect()
    }
}
