//! What the proof of a property of a rule system takes for granted: that there is a start, and no run-time error.
//!
//! A certificate stores the evidence for both. Where it has none, as those of earlier releases, both are derived anew.

use hyperreg_automata::Bdds;
use hyperreg_automata::inclusion::Method;
use hyperreg_budget::Budget;
use hyperreg_check::regular::check::check;
use hyperreg_model::error::Outcome;
use hyperreg_regular::files::read_all;

use super::{Certificate, refused, replay_lemmas};
use crate::explain::proof::PROOF_FILE;
use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::load::starts::START_FILE;
use crate::report::{Answer, Verdict, Witness};
use crate::schedule::rules::errors::{ERRORS_PREFIX, holds_unless};

impl Certificate {
    /// What is wrong with the stored proof that no error is reachable.
    fn flaw_about_errors(&self, goal: &Asked, budget: &Budget) -> Outcome<Option<String>> {
        let open = |name: &str| self.open(&format!("{ERRORS_PREFIX}{name}"));
        if let Ok(lemmas) = open(PROOF_FILE) {
            return Ok(replay_lemmas(&lemmas, goal, budget)?.err());
        }
        let (problem, _) = goal.automata(budget)?;
        Bdds::scope(budget, |g| {
            let advice = read_all(g, &problem, open)?;
            Ok(check(g, &Method::Antichain, &problem, advice)?.err().map(|rejection| rejection.message))
        })
    }

    /// Takes the answer of the property's own proof.
    pub(super) fn with_premises(&self, answer: Answer, asked: &Asked, case: &Inquiry) -> Outcome<Answer> {
        if answer.verdict != Verdict::Holds {
            return Ok(answer);
        }
        let (name, property) = (answer.name.clone(), answer.property.clone());
        let start = self.sources.get(START_FILE).map(Witness::from_itf).transpose()?;
        let answer = case.with_start(answer, asked, None, start.as_ref())?;
        let answer = match (answer.doubt.is_some(), asked.absence_of_errors()) {
            (true, _) | (_, None) => answer,
            (_, Some(goal)) if self.manifest.files.iter().any(|name| name.starts_with(ERRORS_PREFIX)) => {
                let refusal =
                    |flaw| refused(format!("the proof that no run-time error occurs is rejected: {flaw}"), true);
                self.flaw_about_errors(&goal, case.budget)?.map_or(answer, refusal)
            }
            (_, Some(goal)) => match case.decide_errors(&goal)? {
                error if error.verdict == Verdict::Violated => refused(format!("it is {}", error.headline()), true),
                errors => holds_unless(answer, errors),
            },
        };
        Ok(Answer { name, property, ..answer })
    }
}
