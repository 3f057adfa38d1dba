//! A condition on all pairs, such as mutual exclusion, which needs gates for each element and not for each pair.

use hyperreg_model::rules::{Binder, Instance, Node, Term, Terms};

use crate::tuning;

/// That no two different values of the binders each pass the tests of their own.
pub struct Exclusion {
    pub binders: [Binder; 2],
    /// Each test is a term with the truth value that passes.
    pub tests: [Vec<(Term, bool)>; 2],
}

/// Adds the conjuncts of the claim that the term has this truth value.
fn conjuncts(terms: &Terms, term: Term, is_true: bool, found: &mut Vec<(Term, bool)>) {
    match (terms.node(term), is_true) {
        (Node::Not(operand), _) => conjuncts(terms, *operand, !is_true, found),
        (Node::And(operands), true) | (Node::Or(operands), false) if terms.size(term) < u32::from(u16::MAX) => {
            operands.iter().for_each(|&operand| conjuncts(terms, operand, is_true, found));
        }
        _ => found.push((term, is_true)),
    }
}

impl Exclusion {
    /// The meaning of a term with two outer universal quantifiers over many values, if it is such.
    pub fn of(terms: &Terms, instance: &Instance, term: Term) -> Option<Exclusion> {
        let &Node::Forall(first, inner) = terms.node(term) else { return None };
        let &Node::Forall(second, body) = terms.node(inner) else { return None };
        if first == second
            || terms.is_set(first)
            || terms.is_set(second)
            || terms.binder_domain(first) != terms.binder_domain(second)
        {
            return None;
        }
        if terms.binder_domain(first).count(&instance.sizes) < tuning::VALUES_OF_AN_EXCLUSION {
            return None;
        }
        let (mut parts, mut tests, mut are_distinct) = (Vec::new(), [Vec::new(), Vec::new()], false);
        conjuncts(terms, body, false, &mut parts);
        let is_bound = |term: Term| matches!(terms.node(term), Node::Bound(_));
        for (part, is_true) in parts {
            match ([first, second].map(|binder| terms.free(part).contains(&binder)), terms.node(part)) {
                ([true, true], &Node::Equal(left, right)) if !is_true && is_bound(left) && is_bound(right) => {
                    are_distinct = true
                }
                ([true, true], _) => return None,
                ([_, is_second], _) => tests[usize::from(is_second)].push((part, is_true)),
            }
        }
        are_distinct.then_some(Exclusion { binders: [first, second], tests })
    }
}
