//! Cubes: sets of states that a lemma or a goal forbids.

use smallvec::SmallVec;

use crate::model::rules::{Binder, Instance, Node, Sort, Term, Terms, Value};
use crate::tuning;

pub(super) type Tuple = SmallVec<[Value; 6]>;

/// The states in which, for some values of the binders, all the literals hold. A literal is any condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cube {
    pub binders: Vec<Binder>,
    /// Whether the binders must have different values.
    pub is_distinct: bool,
    pub literals: Vec<Term>,
}

/// Adds conditions that together say that the term has this truth value.
pub(super) fn add_literals(terms: &mut Terms, term: Term, truth: bool, literals: &mut Vec<Term>) {
    match terms.node(term).clone() {
        Node::Not(operand) => add_literals(terms, operand, !truth, literals),
        Node::And(operands) | Node::Or(operands)
            if matches!(terms.node(term), Node::And(_)) == truth && terms.size(term) < 1 << 10 =>
        {
            operands.into_iter().for_each(|operand| add_literals(terms, operand, truth, literals));
        }
        _ => literals.extend(Some(terms.signed(term, truth)).filter(|it| *it != Term::TRUE && !literals.contains(it))),
    }
}

/// If a condition can fail in very many ways: the binders of its leading quantifiers, and its parts under those.
pub(super) fn wide_parts(terms: &mut Terms, condition: Term) -> Option<(Vec<Binder>, Vec<Term>)> {
    let (mut binders, mut body, mut truth) = (Vec::new(), condition, true);
    loop {
        match (terms.node(body), truth) {
            (&Node::Not(operand), _) => (body, truth) = (operand, !truth),
            (&Node::Forall(binder, inner), true) | (&Node::Exists(binder, inner), false) if !terms.is_set(binder) => {
                binders.push(binder);
                body = inner;
            }
            _ => break,
        }
    }
    let parts = match (terms.node(body), truth) {
        (Node::And(parts), true) | (Node::Or(parts), false) if parts.len() >= tuning::PARTS_OF_A_WIDE_GOAL => {
            parts.clone()
        }
        _ => return None,
    };
    // Binders of their own, so that they are no parameters of an obligation.
    let fresh: Vec<Binder> = binders.iter().map(|&binder| terms.binder_like(binder)).collect();
    let map: Vec<_> = binders.iter().zip(&fresh).map(|(&old, &new)| (old, terms.bound(new))).collect();
    let own = |part: Term| {
        let part = terms.substitute(part, &map);
        terms.signed(part, truth)
    };
    Some((fresh, parts.into_iter().map(own).collect()))
}

impl Cube {
    /// The cubes whose union is the set of states in which a closed condition fails.
    pub fn against(terms: &mut Terms, condition: Term) -> Vec<Cube> {
        let mut cubes = Vec::new();
        let mut open = vec![(Vec::new(), condition)];
        while let Some((mut binders, condition)) = open.pop() {
            match terms.node(condition).clone() {
                Node::And(operands) => {
                    open.extend(operands.into_iter().rev().map(|operand| (binders.clone(), operand)))
                }
                Node::Forall(binder, body) if !terms.is_set(binder) => {
                    // A binder of its own, so that it is no parameter of a rule.
                    let fresh = terms.binder_like(binder);
                    let map = [(binder, terms.bound(fresh))];
                    binders.push(fresh);
                    open.push((binders, terms.substitute(body, &map)));
                }
                _ if condition == Term::TRUE => {}
                _ => {
                    let mut literals = Vec::new();
                    add_literals(terms, condition, false, &mut literals);
                    binders.retain(|binder| terms.free(condition).contains(binder));
                    cubes.push(Cube { binders, is_distinct: false, literals });
                }
            }
        }
        cubes
    }

    /// The condition that the state is outside the cube.
    pub fn lemma(&self, terms: &mut Terms) -> Term {
        let distinct = if self.is_distinct { terms.distinct(&self.binders) } else { Term::TRUE };
        let mut premises = terms.conjuncts(distinct);
        premises.retain(|&differ| !self.implies_difference(terms, differ));
        premises.extend(&self.literals);
        // A negative literal comes last, where it reads as the conclusion.
        let first = premises.len() - self.literals.len();
        premises[first..].sort_by_key(|&literal| matches!(terms.node(literal), Node::Not(_) | Node::Forall(..)));
        let ways: Vec<Term> = premises.into_iter().map(|literal| terms.not(literal)).collect();
        let body = terms.or(ways);
        terms.forall(&self.binders, body)
    }

    /// Whether the literals plainly say that the two binders of a term differ.
    fn implies_difference(&self, terms: &mut Terms, term: Term) -> bool {
        let &[one, other] = terms.free(term) else { return false };
        let map = [(one, terms.bound(other))];
        let merged: Vec<Term> = self.literals.iter().map(|&literal| terms.substitute(literal, &map)).collect();
        let is_own_neighbour = |&literal: &Term| match *terms.node(literal) {
            Node::Equal(left, right) => {
                matches!(*terms.node(left), Node::Neighbour { wraps: false, of, .. } if of == right)
            }
            _ => false,
        };
        merged.iter().any(is_own_neighbour) || terms.and(merged) == Term::FALSE
    }

    /// The values of its binders in an instance, up to the renamings of the sorts that are symmetric.
    pub fn tuples(&self, terms: &Terms, instance: &Instance, symmetric: &[bool]) -> Vec<Tuple> {
        extensions(terms, instance, &Tuple::new(), &self.binders, self.is_distinct, symmetric)
    }
}

/// The tuples that continue `start` with values for the binders. In a symmetric sort, an element
/// that the tuple does not have yet is the least such. With `is_distinct`, no element repeats.
pub(super) fn extensions(
    terms: &Terms,
    instance: &Instance,
    start: &Tuple,
    binders: &[Binder],
    is_distinct: bool,
    symmetric: &[bool],
) -> Vec<Tuple> {
    let mut tuples = vec![Tuple::from_slice(start)];
    for &binder in binders {
        let values: Tuple = instance.values(terms, binder).collect();
        for tuple in std::mem::take(&mut tuples) {
            let is_wanted = |value: &Value| match *value {
                Value::Element(..) if tuple.contains(value) => !is_distinct,
                Value::Element(sort, at) if symmetric.get(sort.0 as usize) == Some(&true) => {
                    at == 0 || tuple.contains(&Value::Element(sort, at - 1))
                }
                _ => true,
            };
            for value in values.iter().copied().filter(is_wanted) {
                let mut longer = Tuple::from_slice(&tuple);
                longer.push(value);
                tuples.push(longer);
            }
        }
    }
    tuples
}

/// Whether the processes among the values are the first few, in any order.
pub(super) fn is_packed(values: &[Value]) -> bool {
    values.iter().all(|value| match *value {
        Value::Element(Sort::PROCESS, at) => at == 0 || values.contains(&Value::Element(Sort::PROCESS, at - 1)),
        _ => true,
    })
}
