//! Literals about numbers without a bound.
//!
//! The literals of a step compare numbers exactly, as in `ticket[j] = next + 1`. A lemma from those calls for one
//! about `next + 2`, and so on. So the pool also gets the plain order of any two numbers that have to do with each
//! other, which weighs less.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Binder, Node, Term, Terms, Value, Var};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::implicant::Implicant;
use super::tuning;
use super::world::Problem;
use crate::numbers::is_cut;

/// The reads and the names that a number is computed from.
fn add_leaves(terms: &Terms, term: Term, leaves: &mut Vec<Term>) {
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

/// Which variables hold numbers of one kind, such as ballots: those that the system compares or assigns to each other.
pub(super) struct Kinds(UnionFind<usize>);

impl Kinds {
    pub fn new(problem: &Problem) -> Kinds {
        let terms = &problem.terms;
        let mut kinds = UnionFind::new(terms.variables.len() + terms.binder_count());
        if problem.atoms.numbers.is_none() {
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
        let updates = problem.actions.iter().flat_map(|action| &action.rule.updates);
        updates.clone().for_each(|update| join(Some(update.variable.0 as usize), &[update.value]));
        let guards = problem.actions.iter().map(|action| action.rule.guard);
        for term in terms.subterms(guards.chain(updates.map(|update| update.value)).chain([problem.initial])) {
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
    fn are_alike(&self, terms: &Terms, one: Term, other: Term) -> bool {
        let variable = |term| if let Node::Read { variable, .. } = *terms.node(term) { Some(variable) } else { None };
        let are_joined = |(one, other): (Var, Var)| self.0.equiv(one.0 as usize, other.0 as usize);
        variable(one).zip(variable(other)).is_none_or(are_joined)
    }
}

impl Implicant<'_> {
    /// Adds how the numbers of its literals, and these further ones, compare with each other.
    pub(super) fn compare_numbers(&mut self, mut leaves: Vec<Term>, kinds: &Kinds) -> Result<(), Stop> {
        let (terms, mut own) = (&self.problem.terms, Vec::new());
        for atom in terms.subterms(self.found.literals.iter().copied()) {
            let is_named = terms.free(atom).iter().all(|&binder| self.problem.atoms.element(binder).is_some());
            if is_named && matches!(terms.node(atom), Node::Read { .. } | Node::Bound(_)) {
                add_leaves(terms, atom, &mut own);
            }
        }
        leaves.splice(0..0, own);
        let mut numbers = Vec::new();
        for leaf in leaves.into_iter().unique().take(tuning::MOST_NUMBERS) {
            numbers.extend(if let Value::Number(number) = self.evaluate(leaf)? { Some((number, leaf)) } else { None });
        }
        numbers.sort_unstable();
        let is_name = |terms: &Terms, term: Term| matches!(terms.node(term), Node::Bound(_));
        let (terms, mut atoms) = (&mut self.problem.terms, Vec::new());
        let [zero, one] = [0, 1].map(|number| terms.number(number));
        for &(number, leaf) in &numbers {
            atoms.push(terms.less(zero, leaf));
            atoms
                .extend((number < 0 || terms.domain(leaf).contains(Value::Number(-1))).then(|| terms.less(leaf, zero)));
        }
        for (&(lower, below), &(upper, above)) in numbers.iter().tuple_combinations() {
            if !kinds.are_alike(terms, below, above) {
                continue;
            }
            // Each becomes a literal with the truth value that it has.
            atoms.push(terms.less(above, below));
            if !is_name(terms, below) || !is_name(terms, above) {
                let [left, right] = if is_name(terms, below) || (!is_name(terms, above) && above < below) {
                    [above, below]
                } else {
                    [below, above]
                };
                atoms.extend([terms.less(below, above), terms.equal(left, right)]);
            }
            if lower < upper {
                let next = terms.arithmetic(Arithmetic::Add, below, one);
                atoms.push(terms.less(next, above));
            }
        }
        // A place in one sequence is often one in another, moved by a length.
        let (places, lengths): (Vec<(i64, Term)>, Vec<_>) = numbers.iter().partition(|it| is_name(terms, it.1));
        for ((near, far), length) in places.iter().tuple_combinations().cartesian_product(&lengths) {
            if self.problem.has_sequences && near.0 + length.0 == far.0 {
                let moved = terms.arithmetic(Arithmetic::Add, length.1, near.1);
                atoms.push(terms.equal(moved, far.1));
            }
        }
        atoms.into_iter().try_for_each(|atom| self.add(atom))
    }
}
