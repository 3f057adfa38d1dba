//! The order of an `ordered type`, of `nat?` and of `int?`, in which `none` is below every element or number.
//!
//! The comparison of terms knows elements alone, so the cases of `none` are spelt out. A missing value, or any
//! other that is named, has no place in the order.

use hyperreg_model::Operator;
use hyperreg_model::rules::{Domain, Term, Value};

use super::operators::is_ordered;
use super::scope::Scope;
use super::types::Scalar;

fn has_order(values: &Domain) -> bool {
    !values.sorts.is_empty() || values.numbers.is_some()
}

impl Scope<'_> {
    /// Whether these are the values of one ordered sort, perhaps with some named ones.
    pub fn is_of_ordered_sort(&self, values: &Domain) -> bool {
        let is_ordered = matches!(values.sorts[..], [sort] if self.system.terms.sorts[sort.0 as usize].is_ordered);
        is_ordered && !values.booleans && values.numbers.is_none()
    }

    /// Whether these are numbers without a bound and `none`, perhaps with some named values.
    pub fn are_optional_numbers(&self, values: &Domain) -> bool {
        values.is_unbounded() && values.contains(self.none()) && !values.booleans && values.sorts.is_empty()
    }

    /// Whether both sides are in one of these orders. One of them may be `none` itself.
    pub fn are_of_ordered_sort(&self, left: &Scalar, right: &Scalar) -> bool {
        let fits = |side: &Scalar| has_order(&side.values) || side.values.is_within(&Domain::around(self.none()));
        let both = left.values.union(&right.values);
        (self.is_of_ordered_sort(&both) || self.are_optional_numbers(&both)) && fits(left) && fits(right)
    }

    pub fn is_element(&mut self, term: Term) -> Term {
        let terms = &mut self.system.terms;
        if has_order(terms.domain(term)) { is_ordered(terms, term) } else { Term::FALSE }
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
