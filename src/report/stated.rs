//! What became of each statement of a file, rule by rule.

use std::fmt::{self, Display, Formatter};

use hyperreg_model::text::align;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Rejection, Word};

/// The result of [`crate::stated`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Stated {
    /// The invariants of the file, and then what each property states and needs.
    pub statements: Vec<StatedItem>,
}

/// An invariant, a hint, or what they must imply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StatedItem {
    /// The property that it belongs to. An invariant of the file has none.
    pub property: Option<String>,
    /// What is stated.
    pub subject: String,
    /// The steps at which it is proved, for every size: the start, and rules by their names.
    pub passed: Vec<String>,
    /// Those at which it is neither proved nor refuted.
    pub open: Vec<String>,
    /// For each step that breaks it, the smallest example that was found.
    pub failed: Vec<Breach>,
}

/// A step that breaks a statement although all statements hold before it. It need not be reachable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Breach {
    /// The start, a rule by its name, or what else is asked.
    pub step: String,
    /// The arguments of the rule, and what the formula has chosen, each as `name = value`.
    pub values: Vec<String>,
    /// The states of each trace around the step.
    pub words: Vec<Word>,
}

impl Stated {
    /// `Some(true)` if everything passes, and `Some(false)` if something fails.
    pub fn passes(&self) -> Option<bool> {
        match self.statements.iter().any(|it| !it.failed.is_empty()) {
            true => Some(false),
            false => self.statements.iter().all(|it| it.open.is_empty()).then_some(true),
        }
    }

    /// The first line of its text.
    pub fn summary(&self) -> String {
        let count = |each: fn(&StatedItem) -> usize| self.statements.iter().map(each).sum::<usize>();
        let word = self.passes().map_or("OPEN", |passes| if passes { "PASSED" } else { "FAILED" });
        let counts = [count(|it| it.passed.len()), count(|it| it.failed.len()), count(|it| it.open.len())];
        format!("{word}: {} pass, {} fail, {} open\n", counts[0], counts[1], counts[2])
    }
}

impl Display for Stated {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary())?;
        for group in self.statements.chunk_by(|one, other| one.property == other.property) {
            writeln!(out)?;
            group[0].property.iter().try_for_each(|property| writeln!(out, "== {property} =="))?;
            for StatedItem { subject, passed, open, failed, .. } in group {
                writeln!(out, "{subject}")?;
                for (word, steps) in [("pass", passed), ("OPEN", open)].into_iter().filter(|it| !it.1.is_empty()) {
                    writeln!(out, "  {word}  {}", steps.join(", "))?;
                }
                for Breach { step, values, words } in failed {
                    let values =
                        if values.is_empty() { String::new() } else { format!(", with {}", values.join(", ")) };
                    writeln!(out, "  FAIL  {step}{values}")?;
                    let rows = Rejection::new(Condition::Step, String::new(), words.clone()).rows();
                    align(&rows).lines().try_for_each(|line| writeln!(out, "      {line}"))?;
                }
            }
        }
        Ok(())
    }
}
