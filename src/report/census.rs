//! How much of one instance was seen.

use hyperreg_model::text::count;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most rules that are named where nothing is known of them.
const NAMED: usize = 8;

/// The states and the rules of the one instance that was checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Census {
    /// How many states were seen.
    pub states: u64,
    /// Whether those are all reachable states, each counted once. If not, a search has merged states that are alike,
    /// or the verdict did not need them all.
    pub is_exact: bool,
    /// The rules that no reachable state enables.
    pub never_fired: Vec<String>,
    /// The rules that were not seen to fire before the work for this count ran out.
    pub undecided: Vec<String>,
}

impl Census {
    pub(super) fn sentences(&self) -> Vec<String> {
        let names = |rules: &[String]| rules.iter().map(|rule| format!("`{rule}`")).collect::<Vec<_>>().join(", ");
        let mut sentences = vec![match (self.is_exact, self.states) {
            (true, _) => format!("States seen: {}, which is all that are reachable.", self.states),
            (false, 0) => "States seen: none, since the verdict was reached without listing them.".to_owned(),
            (false, _) => format!(
                "States seen: {}. The search merges states that are alike, and may not need them all.",
                self.states
            ),
        }];
        if !self.never_fired.is_empty() {
            sentences.push(format!("Rules that never fire at this size: {}.", names(&self.never_fired)));
        } else if self.undecided.is_empty() {
            sentences.push("Every rule fires.".to_owned());
        }
        if !self.undecided.is_empty() {
            let rules = match self.undecided.len() {
                ..=NAMED => names(&self.undecided),
                many => count(many, "rule"),
            };
            sentences.push(format!("Not seen to fire in a short search: {rules}. `--coverage` searches to the end."));
        }
        sentences
    }
}
