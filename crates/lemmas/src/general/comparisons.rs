//! Literals about numbers without a bound.
//!
//! The literals of a step compare numbers exactly, as in `ticket[j] = next + 1`. A lemma from those calls for one
//! about `next + 2`, and so on. So the pool also gets the plain order of any two numbers that have to do with each
//! other, which weighs less.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Node, Term, Terms, Value};
use itertools::Itertools;

use super::implicant::Implicant;
use super::tuning;
use crate::kinds::{Kinds, add_leaves};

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
