//! What a verdict is about, in words: the property, the sizes and the assumptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, Verdict};

/// The claim that a verdict confirms, refutes or leaves open. Backquotes in its sentences mark the input's own text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Statement {
    /// The sizes, the runs that count, and what the property says of them.
    pub sentence: String,
    /// More sentences: what the templates within a formula say, and what becomes of runs that get stuck.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// The declarations that the sentence refers to, as they were written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<String>,
    /// Whether only fair runs count. It is left out if the system declares no fairness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumes_fairness: Option<bool>,
    /// A sentence for each condition of fairness that is assumed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fairness: Vec<String>,
    /// The axioms as they were written, and the constants that the options set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub axioms: Vec<String>,
}

impl Statement {
    /// Which runs count, where the system has both fair and unfair ones.
    pub(crate) fn runs(&self) -> Option<&'static str> {
        self.assumes_fairness.map(|is_fair| if is_fair { "assuming fairness" } else { "without assuming fairness" })
    }
}

impl Answer {
    pub(super) fn heading_of_statement(&self) -> &'static str {
        match self.verdict {
            Verdict::Holds => "What was proved",
            Verdict::Unknown => "What is still open",
            Verdict::Violated => "What was refuted",
        }
    }

    /// Whether the verdict goes against the one that the author of the property expects.
    pub(super) fn is_surprise(&self) -> bool {
        match (self.expected, self.verdict) {
            (Some(Verdict::Violated), Verdict::Violated) => self.run_time_error.is_some(),
            (Some(Verdict::Holds), Verdict::Violated) => true,
            _ => self.holds_unexpectedly(),
        }
    }

    /// What the author of the property expects, and whether that came true.
    pub(super) fn expected_in_words(&self) -> Option<&'static str> {
        Some(match (self.expected?, self.verdict, self.is_surprise()) {
            (Verdict::Violated, Verdict::Holds, true) => "A violation was expected, but there is none.",
            (Verdict::Violated, Verdict::Holds, false) => "A violation is expected, and these sizes have none.",
            (Verdict::Violated, Verdict::Unknown, _) => "A violation is expected.",
            (Verdict::Violated, _, true) => "A violation was expected, but not a run-time error.",
            (Verdict::Violated, _, false) => "This violation was expected.",
            (_, Verdict::Holds, _) => "It was expected to hold.",
            (_, Verdict::Unknown, _) => "It is expected to hold.",
            (_, Verdict::Violated, _) => "It was expected to hold, but does not.",
        })
    }
}
