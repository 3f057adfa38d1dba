//! The order of an `ordered type`, in which `none` is below every element.
//!
//! The comparison of terms knows elements alone, so the cases of `none` are spelt out. A missing value, or any
//! other that is named, has no place in the order.

use hyperreg_model::Operator;
use hyperreg_model::rules::{Domain, Term, Value};

use super::operators::is_ordered;
use super::scope::Scope;
use super::types::Scalar;

impl Scope<'_> {
    /// Whether these are the values of one ordered sort, perhaps with some named ones.
    pub fn is_of_ordered_sort(&self, values: &Domain) -> bool {
        let is_ordered = matches!(values.sorts[..], [sort] if self.system.terms.sorts[sort.0 as usize].is_ordered);
        is_ordered && !values.booleans && values.numbers.is_none()
    }

    /// Whether both sides are of one ordered sort. One of them may be `none` itself.
    pub fn are_of_ordered_sort(&self, left: &Scalar, right: &Scalar) -> bool {
        let fits = |side: &Scalar| !side.values.sorts.is_empty() || side.values.is_within(&Domain::around(self.none()));
        self.is_of_ordered_sort(&left.values.union(&right.values)) && fits(left) && fits(right)
    }

    pub fn is_element(&mut self, term: Term) -> Term {
        let terms = &mut self.system.terms;
        if terms.domain(term).sorts.is_empty() { Term::FALSE } else { is_ordered(terms, term) }
    }

    /// That the term is an element or `none`.
    pub fn has_place(&mut self, term: Term) -> Term {
        let none = self.none();
        let terms = &mut self.system.terms;
        let others = terms.domain(term).symbols.clone().into_iter().map(Value::Symbol).filter(|&it| it != none);
        let cases: Vec<Term> = others.map(|other| terms.is(term, other)).collect();
        let is_other = terms.or(cases);
        terms.not(is_other)
    }

    fn is_below(&mut self, low: Term, high: Term) -> Term {
        let (none, are_elements) = (self.none(), [low, high].map(|side| self.is_element(side)));
        let terms = &mut self.system.terms;
        let less = if are_elements.contains(&Term::FALSE) { Term::FALSE } else { terms.less(low, high) };
        let is_none = terms.is(low, none);
        let from_none = terms.and([is_none, are_elements[1]]);
        terms.or([less, from_none])
    }

    /// One of `<`, `<=`, `>` and `>=`.
    pub fn in_order(&mut self, op: Operator, left: Term, right: Term) -> Term {
        let below = match op {
            Operator::Less | Operator::AtLeast => self.is_below(left, right),
            _ => self.is_below(right, left),
        };
        if matches!(op, Operator::Less | Operator::Greater) {
            return below;
        }
        let parts = [self.system.terms.not(below), self.has_place(left), self.has_place(right)];
        self.system.terms.and(parts)
    }

    /// `min(x, y)` or `max(x, y)`. It is missing if one of them has no place in the order.
    pub fn extreme_of_two(&mut self, op: Operator, left: &Scalar, right: &Scalar) -> Scalar {
        let (a, b) = (left.term, right.term);
        let is_first = if op == Operator::Minimum { self.is_below(a, b) } else { self.is_below(b, a) };
        let (both, terms) = ([a, b].map(|side| self.has_place(side)), &mut self.system.terms);
        let (both, chosen, missing) = (terms.and(both), terms.ite(is_first, a, b), terms.constant(Value::MISSING));
        Scalar::new(terms.ite(both, chosen, missing), left.values.union(&right.values))
    }
}
