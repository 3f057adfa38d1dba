//! How an implementation compares with its protocol.

use std::fmt::{self, Display, Formatter};

use hyperreg_model::text::count;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Witness;

/// What running the code has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Conformity {
    /// The code did what the model allows in every step that was tried.
    Conforms,
    /// The code left the model.
    Departs,
    /// The code has the violation that a witness shows.
    Reproduced,
    /// The code does not have it on the witness's runs.
    NotReproduced,
}

/// The first step at which the code leaves the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Departure {
    /// The number of the state that the step leads to; 0 if the code starts wrongly.
    pub step: usize,
    /// The rule of that step.
    pub rule: Option<String>,
    /// What the code did, and what the model does.
    pub reason: String,
}

/// How often the code was asked to fire a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// The rule's name. Later rules of one name are `name#2` and so on.
    pub rule: String,
    /// How often it fired.
    pub fired: u64,
    /// How often it refused.
    pub refused: u64,
}

/// The result of [`conform`](crate::conform).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conformance {
    /// What was shown.
    pub outcome: Conformity,
    /// The property whose violation was looked for in the code.
    pub property: Option<String>,
    /// How the code violates it, or where the code differs from the witness.
    pub explanation: Option<String>,
    /// Where the code first leaves the model, if it does.
    pub departure: Option<Departure>,
    /// The states of the code on the runs that show the outcome.
    pub witness: Option<Witness>,
    /// How many runs were started, without those for shortening.
    pub runs: usize,
    /// For each rule.
    pub coverage: Vec<Coverage>,
}

impl Conformance {
    /// Whether the code is at fault.
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Conformity::Departs | Conformity::Reproduced)
    }

    /// The outcome in one line.
    pub fn headline(&self) -> String {
        let property = self.property.as_ref().map_or("the property".to_owned(), |name| format!("`{name}`"));
        match (self.outcome, &self.departure) {
            (Conformity::Reproduced, _) => format!("REPRODUCED: the code violates {property}"),
            (Conformity::NotReproduced, _) => {
                format!("NOT REPRODUCED: the code does not have this violation of {property}")
            }
            (_, Some(departure)) => format!("DEPARTS at step {}: {}", departure.step, departure.reason),
            _ => {
                let steps = self.coverage.iter().map(|rule| rule.fired as usize).sum();
                let covered = self.coverage.iter().filter(|rule| rule.fired > 0).count();
                let (runs, steps, rules) =
                    (count(self.runs, "run"), count(steps, "step"), count(self.coverage.len(), "rule"));
                format!("CONFORMS: {runs}, {steps}, {covered} of {rules} fired")
            }
        }
    }
}

impl Display for Conformance {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.headline())?;
        self.explanation.iter().try_for_each(|explanation| writeln!(out, "\n{explanation}"))?;
        if let Some(Departure { step, reason, .. }) =
            self.departure.as_ref().filter(|_| self.outcome != Conformity::Departs)
        {
            writeln!(out, "\nThe code leaves the model at step {step}: {reason}.")?;
        }
        self.witness.iter().try_for_each(|witness| write!(out, "\nThe states of the code:\n\n{witness}"))?;
        let idle: Vec<&str> =
            self.coverage.iter().filter(|rule| rule.fired == 0).map(|rule| rule.rule.as_str()).collect();
        if self.outcome == Conformity::Conforms && !idle.is_empty() {
            writeln!(out, "\nNever fired: {}.", idle.join(", "))?;
        }
        Ok(())
    }
}
