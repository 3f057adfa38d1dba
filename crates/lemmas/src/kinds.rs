//! Which variables hold numbers of one kind, such as ballots: those that the system compares or assigns to each other.

use hyperreg_model::rules::{Binder, Node, Rule, Term, Terms, Var};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::numbers::{is_cut, reach};

/// The reads and the names that a number is computed from.
pub(crate) fn add_leaves(terms: &Terms, term: Term, leaves: &mut Vec<Term>) {
    match terms.node(term) {
        Node::Read { .. } | Node::Bound(_) if is_cut(terms.domain(term)) && !leaves.contains(&term) => {
            leaves.push(term)
        }
        Node::Arithmetic(_, left, right) | Node::If(_, left, right) if terms.size(term) < 1 << 10 => {
            [left, right].into_iter().for_each(|&operand| add_leaves(terms, operand, leaves));
        }
        Node::Extreme(_, _, body) | Node::Sum(_, body) => add_leaves(terms, *body, leaves),
        _ => {}
    }
}

/// The classes of the variables, and then of the binders.
pub(crate) struct Kinds(UnionFind<usize>);

impl Kinds {
    pub fn new<'a>(terms: &Terms, rules: impl Iterator<Item = &'a Rule> + Clone, initial: Term) -> Kinds {
        let mut kinds = UnionFind::new(terms.variables.len() + terms.binder_count());
        if reach(terms).is_none() {
            return Kinds(kinds);
        }
        let of_binder = |binder: Binder| terms.variables.len() + binder.0 as usize;
        let mut join = |own: Option<usize>, sides: &[Term]| {
            let mut leaves = Vec::new();
            sides.iter().for_each(|&side| add_leaves(terms, side, &mut leaves));
            let places = leaves.into_iter().filter_map(|leaf| match *terms.node(leaf) {
                Node::Read { variable, .. } => Some(variable.0 as usize),
                Node::Bound(binder) => Some(of_binder(binder)),
                _ => None,
            });
            places.chain(own).tuple_windows().for_each(|(one, other)| _ = kinds.union(one, other));
        };
        let updates = rules.clone().flat_map(|rule| &rule.updates);
        updates.clone().for_each(|update| join(Some(update.variable.0 as usize), &[update.value]));
        let guards = rules.map(|rule| rule.guard);
        for term in terms.subterms(guards.chain(updates.map(|update| update.value)).chain([initial])) {
            match *terms.node(term) {
                Node::Equal(left, right) | Node::Less(left, right) => join(None, &[left, right]),
                Node::Read { variable, ref arguments, .. } => {
                    let indices = terms.variable(variable).indices.iter();
                    indices.zip(arguments).for_each(|(&index, &argument)| join(Some(of_binder(index)), &[argument]));
                }
                _ => {}
            }
        }
        Kinds(kinds)
    }

    /// The name of a number may be of any kind.
    pub fn are_alike(&self, terms: &Terms, one: Term, other: Term) -> bool {
        let variable = |term| if let Node::Read { variable, .. } = *terms.node(term) { Some(variable) } else { None };
        let are_joined = |(one, other): (Var, Var)| self.0.equiv(one.0 as usize, other.0 as usize);
        variable(one).zip(variable(other)).is_none_or(are_joined)
    }
}
