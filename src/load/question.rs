//! What is asked, once the texts are read.

use hyperreg_automata::system::{Problem, Property};
use hyperreg_budget::Budget;
use hyperreg_formats::Regrouped;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::logic::Hyper;

use super::rules::Asked;

/// One property of one system.
pub(crate) struct Question {
    pub name: Option<String>,
    /// The property as the user wrote it.
    pub text: String,
    /// Whether its author expects it to hold.
    pub expected: Option<bool>,
    pub subject: Subject,
    /// The formula that a protocol's safety problem stands for.
    pub invariant: Option<Hyper>,
    /// The same question with the operators of its formula grouped as another tool does.
    pub regrouped: Option<Box<Regrouped<Question>>>,
}

impl Question {
    pub fn new(name: Option<String>, text: String, subject: Subject) -> Question {
        Question { name, text, expected: None, subject, invariant: None, regrouped: None }
    }

    /// Adds the second reading of the formula. `subject` puts that to the same system.
    pub fn or<F>(self, other: Option<Regrouped<F>>, subject: impl FnOnce(F) -> Subject) -> Question {
        let regrouped = other.map(|Regrouped { formula, parts, warnings }| {
            let formula = Question::new(self.name.clone(), self.text.clone(), subject(formula));
            Box::new(Regrouped { formula, parts, warnings })
        });
        Question { regrouped, ..self }
    }

    /// The property of a parameterized system as a formula, if it was written as one.
    pub fn formula(&self) -> Option<&Hyper> {
        match &self.subject {
            Subject::Parameterized(Problem { property: Property::Formula(formula), .. }) => Some(formula),
            _ => self.invariant.as_ref(),
        }
    }
}

#[allow(clippy::large_enum_variant, reason = "there is one for each property, so its size costs nothing")]
pub(crate) enum Subject {
    Parameterized(Problem),
    Rules(Asked),
    Finite(FiniteProblem),
    /// The body is a formula of CTL, and the prefix one universal trace.
    Branching(FiniteProblem),
    /// A specification in the language of this name, which hyperreg does not check.
    Skipped(&'static str),
}

pub(crate) struct Loaded {
    pub questions: Vec<Question>,
    pub warnings: Vec<String>,
}

impl Loaded {
    /// Turns each property of a rule system into a problem over automata.
    pub fn use_automata(&mut self, budget: &Budget) -> Outcome<()> {
        for question in &mut self.questions {
            if let Subject::Rules(asked) = &question.subject {
                let (problem, invariant) = asked.automata(budget)?;
                (question.subject, question.invariant) = (Subject::Parameterized(problem), invariant);
            }
        }
        Ok(())
    }

    pub(crate) fn only(&self) -> Result<&Question, Error> {
        let is_checked = |question: &&Question| !matches!(question.subject, Subject::Skipped(_));
        let is_linear = |question: &&Question| !matches!(question.subject, Subject::Branching(_));
        let mut checked: Vec<&Question> = self.questions.iter().filter(is_checked).collect();
        if checked.iter().copied().filter(is_linear).count() == 1 {
            checked.retain(is_linear);
        }
        match checked[..] {
            [question] => return Ok(question),
            [] => return Err(Error::usage("this needs an LTLSPEC, an INVARSPEC, a CTLSPEC or --formula")),
            _ => {}
        }
        let names: Vec<&str> = checked.iter().filter_map(|question| question.name.as_deref()).collect();
        Err(Error::usage(format!("choose one property with --property: {}", names.join(", "))))
    }
}
