//! The constants that a system uses as distances between its numbers, such as the step of a clock or a time limit.

use hyperreg_model::rules::{Arithmetic, Node, Rule, Term, Terms, Value};
use itertools::Itertools;

use crate::numbers::is_cut;

#[derive(Default)]
pub(crate) struct Distances {
    /// Those that rules only add to other numbers, or compare with literals. The order of such a constant with one of
    /// those numbers means nothing.
    pub strides: Vec<Term>,
    /// Those that guards add to a variable or subtract from it, each with that variable. The literal 1 is none.
    pub margins: Vec<(Term, Term)>,
}

impl Distances {
    pub fn new<'a>(terms: &Terms, rules: impl Iterator<Item = &'a Rule> + Clone) -> Distances {
        let (guards, updates) = (rules.clone().map(|rule| rule.guard), rules.flat_map(|rule| &rule.updates));
        let is_constant = |term: Term| match *terms.node(term) {
            Node::Constant(value) => matches!(value, Value::Number(2..)),
            Node::Read { variable, .. } => updates.clone().all(|update| update.variable != variable),
            _ => false,
        };
        let margin = |term: Term| {
            let Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, own, by) = *terms.node(term) else {
                return None;
            };
            let is_variable = matches!(terms.node(own), Node::Read { .. }) && is_cut(terms.domain(own));
            (is_variable && !is_constant(own) && is_constant(by) && terms.free(by).is_empty()).then_some((by, own))
        };
        let margins = terms.subterms(guards.clone()).into_iter().filter_map(margin).collect();

        let (mut strides, mut others) = (Vec::new(), updates.clone().map(|update| update.value).collect_vec());
        for term in terms.subterms(guards.chain(others.clone())) {
            match *terms.node(term) {
                Node::Arithmetic(Arithmetic::Add, one, other) => strides.extend([one, other]),
                Node::Less(one, other) | Node::Equal(one, other)
                    if terms.value(one).or(terms.value(other)).is_some() => {}
                ref node => others.extend(node.operands()),
            }
        }
        strides.retain(|it| is_constant(*it) && !others.contains(it));
        Distances { strides, margins }
    }
}
