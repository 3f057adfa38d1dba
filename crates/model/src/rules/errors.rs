//! Run-time errors and deadlocks, as conditions on one state.
//!
//! A firing that would run into an error is no step, since the guard of its rule excludes it. So a property
//! that holds of the steps says something about the file only if no state with an error is reachable.

use super::{Check, Goal, Property, Rule, RuleSystem, Term};
use crate::source::Span;

/// One way in which one place of the file can fail.
#[derive(Clone, Debug)]
pub struct RunTimeError {
    /// The name of the rule; `None` for the code that makes an initial state.
    pub rule: Option<String>,
    /// The part of the file that fails.
    pub span: Span,
    pub message: String,
    /// That some firing from this state runs into the error. It has no free binder and reads no choice.
    pub occurs: Term,
}

impl RuleSystem {
    /// The property that no error is reachable, with one check for each error, in their order. `None` if the
    /// types exclude every error.
    pub fn absence_of_errors(&mut self) -> Option<Property> {
        let span = self.errors.first()?.span;
        let check = |error: &RunTimeError| Check {
            name: error.message.clone(),
            holds: self.terms.not(error.occurs),
            span: error.span,
        };
        Some(Property::new("no run-time error", span, Goal::Safety(self.errors.iter().map(check).collect())))
    }

    /// That some rule leads to another state. Where none does, Murphi reports a deadlock. No rule may make a choice.
    pub fn can_leave(&mut self) -> Term {
        let (terms, mut ways) = (&mut self.terms, Vec::new());
        for rule in &self.rules {
            let mut kept: Vec<Term> = self.multisets.iter().map(|it| it.is_kept_by(terms, rule)).collect();
            let is_ordered = |variable| self.multisets.iter().all(|it| it.variables().all(|own| own != variable));
            for update in rule.updates.iter().filter(|update| is_ordered(update.variable)) {
                let (before, indices) = (terms.unchanged(update.variable, 0), &terms.variable(update.variable).indices);
                let (indices, same) = (indices.clone(), terms.equal(update.value, before));
                kept.push(super::for_all(terms, &indices, same));
            }
            let stays = terms.and(kept);
            let changes = terms.not(stays);
            let leaves = terms.and([rule.guard, changes]);
            ways.push(Rule::new(&rule.name, rule.parameters.clone(), leaves, Vec::new()).can_fire(terms, &[]));
        }
        terms.or(ways)
    }
}
