//! Which literals of a pre-image make good lemmas.
//!
//! Each rule that can make a cube true calls for a further lemma, and so does each further variable.
//! So among cubes of one length, the search prefers literals that few rules make true, and variables
//! that other candidates read already.

use super::cube::Cube;
use crate::model::rules::{Node, RuleSystem, Term, Terms, Value, Var};
use crate::tuning;

pub(super) struct Weights {
    /// By variable: whether a candidate reads it.
    is_read: Vec<bool>,
    /// By variable: each value that a rule gives it, or `None` for one that is no constant.
    written: Vec<Vec<Option<Value>>>,
}

/// Adds the values that an update may give to a variable, other than its old one.
fn add_values(terms: &Terms, variable: Var, update: Term, values: &mut Vec<Option<Value>>) {
    match *terms.node(update) {
        _ if terms.size(update) > 1 << 8 => values.push(None),
        Node::Read { variable: read, .. } if read == variable => {}
        Node::If(_, then, otherwise) => {
            [then, otherwise].into_iter().for_each(|branch| add_values(terms, variable, branch, values));
        }
        // These are what a conditional on Booleans folds to.
        Node::Or(_) => values.push(Some(Value::Bool(true))),
        Node::And(_) => values.push(Some(Value::Bool(false))),
        _ => values.push(terms.value(update)),
    }
}

impl Weights {
    pub fn new(system: &RuleSystem) -> Weights {
        let mut written = vec![Vec::new(); system.terms.variables.len()];
        for update in system.rules.iter().flat_map(|rule| &rule.updates) {
            add_values(&system.terms, update.variable, update.value, &mut written[update.variable.0 as usize]);
        }
        Weights { is_read: vec![false; written.len()], written }
    }

    pub fn add(&mut self, terms: &Terms, cube: &Cube) {
        terms.reads(cube.literals.iter().copied()).into_iter().for_each(|it| self.is_read[it.0 as usize] = true);
    }

    pub fn of(&self, terms: &Terms, literal: Term) -> u32 {
        let (atom, is_positive) =
            if let Node::Not(atom) = *terms.node(literal) { (atom, false) } else { (literal, true) };
        let wanted = match *terms.node(atom) {
            Node::Equal(_, right) => terms.value(right),
            Node::Read { .. } => Some(Value::Bool(true)),
            _ => None,
        };
        let can_cause =
            |value: &&Option<Value>| value.zip(wanted).is_none_or(|(it, wanted)| (it == wanted) == is_positive);
        let extra = |variable: Var| {
            let causes = self.written[variable.0 as usize].iter().filter(can_cause).count() as u32;
            (causes * tuning::WEIGHT_OF_CAUSE.0).min(tuning::WEIGHT_OF_CAUSE.1)
                + if self.is_read[variable.0 as usize] { 0 } else { tuning::WEIGHT_OF_NEW_VARIABLE }
        };
        tuning::WEIGHT_OF_LITERAL + terms.reads([literal]).into_iter().map(extra).sum::<u32>()
    }
}
