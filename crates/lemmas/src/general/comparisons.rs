//! Literals that compare numbers without a bound, and the keys of processes.
//!
//! The literals of a step compare numbers exactly, as in `ticket[j] = next + 1`. A lemma from those calls for one
//! about `next + 2`, and so on. So the pool also gets the plain order of any two numbers that have to do with each
//! other, which weighs less.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Node, Sort, Term, Terms, Value, Var};
use itertools::Itertools;

use super::implicant::Implicant;
use super::tuning;
use super::world::Problem;
use crate::entries::length;
use crate::kinds::{Kinds, Names, add_leaves};
use crate::numbers::is_cut;

/// How each entry among the numbers compares with another number plus its place, as when messages are numbered in turn.
fn numberings(terms: &mut Terms, numbers: &[Term], kinds: &Kinds, names: &Names) -> Vec<Term> {
    let place = |terms: &Terms, number: Term| {
        let Node::Read { arguments, .. } = terms.node(number) else { return None };
        arguments.last().copied().filter(|&it| is_cut(terms.domain(it)))
    };
    let mut atoms = Vec::new();
    for (&entry, &first) in numbers.iter().cartesian_product(numbers) {
        if let (Some(place), None) = (place(terms, entry), place(terms, first))
            && length(terms, first).is_none()
            && kinds.are_alike(terms, [entry, first], names)
        {
            let numbered = terms.arithmetic(Arithmetic::Add, first, place);
            atoms.extend([terms.less(entry, numbered), terms.less(numbered, entry)]);
        }
    }
    atoms
}

impl Implicant<'_> {
    /// Names the first and the last process by a key that never changes, such as an identifier, and adds that they are.
    /// They are to that order what the ends are to the line.
    pub(super) fn name_ends(&mut self, key: Var) -> Result<(), Stop> {
        let other = self.problem.terms.variable(key).indices[0];
        let theirs = self.problem.terms.unchanged(key, 0);
        for (at, is_greatest) in (0..self.world.size(Sort::PROCESS) as u32).cartesian_product([true, false]) {
            let Problem { terms, atoms, .. } = &mut *self.problem;
            let process = atoms.placeholder(terms, Sort::PROCESS, at);
            let process = terms.bound(process);
            let own = terms.read(key, 0, &[process]);
            let is_beyond = if is_greatest { terms.less(own, theirs) } else { terms.less(theirs, own) };
            let is_within = terms.not(is_beyond);
            let is_end = terms.forall(&[other], is_within);
            if self.evaluate(is_end)?.is_true() {
                self.name(Value::Element(Sort::PROCESS, at));
                let (value, terms) = (self.evaluate(own)?, &self.problem.terms);
                let name = self.name(self.problem.atoms.as_element(terms, terms.domain(own), value));
                let has_it = self.problem.terms.equal(own, name);
                [is_end, has_it].into_iter().try_for_each(|atom| self.add(atom))?;
            }
        }
        Ok(())
    }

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
            if !kinds.are_alike(terms, [below, above], &self.found.kinds) {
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
            for margin in kinds.margins_of(terms, below, &self.found.kinds) {
                for (near, far) in [(below, above), (above, below)] {
                    let end = terms.arithmetic(Arithmetic::Add, near, margin);
                    atoms.extend([terms.less(end, far), terms.less(far, end)]);
                }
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
        if self.problem.has_sequences {
            let others = lengths.iter().map(|it| it.1).collect_vec();
            atoms.extend(numberings(terms, &others, kinds, &self.found.kinds));
        }
        atoms.into_iter().try_for_each(|atom| self.add(atom))
    }

    /// Where a literal has counted one step of a number, adds how sums of two numbers compare with a third. Such a
    /// literal covers any number of those steps.
    pub(super) fn compare_sums(&mut self) -> Result<(), Stop> {
        let (terms, mut leaves, mut moved) = (&self.problem.terms, Vec::new(), Vec::new());
        for part in terms.subterms(self.found.literals.iter().copied()) {
            if terms.free(part).iter().all(|&binder| self.problem.atoms.element(binder).is_some()) {
                let is_sum = matches!(terms.node(part), Node::Arithmetic(..));
                add_leaves(terms, part, if is_sum { &mut moved } else { &mut leaves });
            }
        }
        leaves.retain(|&leaf| matches!(terms.node(leaf), Node::Read { .. }) && terms.domain(leaf).as_range().is_some());
        if leaves.len() > tuning::MOST_SUMMED_NUMBERS {
            return Ok(());
        }
        for ((&one, &other), &third) in leaves.iter().tuple_combinations().cartesian_product(&leaves) {
            if third != one && third != other && moved.contains(&one) && moved.contains(&other) {
                let terms = &mut self.problem.terms;
                let sum = terms.arithmetic(Arithmetic::Add, one, other);
                [terms.less(sum, third), terms.less(third, sum)].into_iter().try_for_each(|atom| self.add(atom))?;
            }
        }
        Ok(())
    }
}
