//! `sum(j. …)`, `min(j. …)` and `max(j. …)`, over a type with finitely many values. For a body with few
//! values they are written with counts and quantifiers, which every engine knows.
//!
//! They leave out the values that `<` cannot compare. The sum of nothing is 0, and its `min` and `max` are `none`.

use std::collections::BTreeSet;

use hyperreg_model::Operator;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Side, Term, Terms, Value};
use rustc_hash::FxHashSet;

use super::operators::is_ordered;
use super::scope::Scope;
use super::types::{MOST_VALUES, Scalar, kind_name};
use crate::syntax::Expr;

/// The numbers that a term can be, in order. `None` if they are too many to list.
fn listed_numbers(terms: &Terms, term: Term) -> Option<Vec<i64>> {
    let (mut numbers, mut open, mut seen) = (BTreeSet::new(), vec![term], FxHashSet::default());
    while let Some(term) = open.pop() {
        if let Node::If(_, then, otherwise) = *terms.node(term) {
            open.extend([then, otherwise].into_iter().filter(|&branch| seen.insert(branch)));
        } else if let Some((least, greatest)) = terms.domain(term).numbers {
            numbers.extend((least..=greatest).take(MOST_VALUES as usize + 1));
        }
        if numbers.len() > MOST_VALUES as usize {
            return None;
        }
    }
    Some(Vec::from_iter(numbers))
}

/// Each number times the count of the values of the binder for which the body is that number.
fn sum(terms: &mut Terms, each: Binder, body: Term, numbers: &[i64]) -> Term {
    match *numbers {
        [] => terms.number(0),
        [number] => {
            let is_it = terms.is(body, Value::Number(number));
            let (factor, count) = (terms.number(number), terms.count(each, is_it));
            if number == 1 { count } else { terms.arithmetic(Arithmetic::Multiply, factor, count) }
        }
        _ => {
            let (low, high) = numbers.split_at(numbers.len() / 2);
            let [low, high] = [low, high].map(|half| sum(terms, each, body, half));
            terms.arithmetic(Arithmetic::Add, low, high)
        }
    }
}

impl Scope<'_> {
    pub fn expect_finite(&self, binder: Binder, expr: &Expr) -> Result<(), Error> {
        match self.system.terms.binder_domain(binder).is_unbounded() {
            true => Err(self.error(expr, "`count`, `sum`, `min` and `max` cannot range over `nat` or `int`")),
            false => Ok(()),
        }
    }

    /// The sum or the extreme of a body whose values are too many to list.
    fn of_many(&mut self, op: Operator, each: Binder, body: &Scalar) -> (Term, Domain) {
        let (none, has_least) = (self.none(), self.are_optional_numbers(&body.values));
        let (terms, numbers) = (&mut self.system.terms, body.values.only_numbers());
        if op == Operator::Add {
            let sum = terms.sum(each, body.term);
            let is_exact = numbers.is_unbounded() || terms.domain(sum).is_unbounded();
            return (sum, if is_exact { Domain::int() } else { Domain::range(i64::MIN, i64::MAX) });
        }
        let extreme = terms.extreme(if op == Operator::Minimum { Side::Left } else { Side::Right }, each, body.term);
        let is_none = if has_least && op == Operator::Minimum { terms.is(body.term, none) } else { Term::FALSE };
        let is_number = is_ordered(terms, body.term);
        let [has_number, has_none] = [is_number, is_none].map(|test| terms.exists(&[each], test));
        let (is_taken, nothing) = (terms.ite(has_none, Term::FALSE, has_number), terms.constant(none));
        let is_total = is_taken == Term::TRUE && body.values.symbols.is_empty();
        (terms.ite(is_taken, extreme, nothing), if is_total { numbers } else { numbers.with(none) })
    }

    /// `op` joins the values that the body has for all values of the name.
    pub fn aggregate(&mut self, op: Operator, name: &str, expr: &Expr) -> Result<Scalar, Error> {
        let (each, known) = (self.bind(name, expr.span, expr.operands.get(1))?, self.extremes.len());
        if self.system.terms.is_set(each) {
            return Err(
                self.error(expr, "this cannot range over sets; the name of a process starts with a small letter")
            );
        }
        self.expect_finite(each, expr)?;
        let (written, body) = (&expr.operands[0], self.scalar(&expr.operands[0])?);
        self.bound.pop();
        self.refuse_extremes(known)?;
        if op != Operator::Add && self.is_of_ordered_sort(&body.values) {
            return self.extreme_element(op, each, &body, expr.span);
        }
        if body.values.numbers.is_none() || body.values.booleans || !body.values.sorts.is_empty() {
            let wanted = if op == Operator::Add { "a number" } else { "a number or a value of an `ordered type`" };
            let hint = if body.values.is_boolean() { "; `count(j. condition)` counts" } else { "" };
            let found = kind_name(&self.system.terms, &body.values.without_numbers());
            return Err(self.error(written, format!("expected {wanted}, but this can be {found}{hint}")));
        }
        let listed = listed_numbers(&self.system.terms, body.term).filter(|_| !body.values.is_unbounded());
        let Some(mut numbers) = listed else {
            let (term, values) = self.of_many(op, each, &body);
            return Ok(Scalar { term: self.checked(term, expr.span)?, values, is_dense: false });
        };
        let (term, values) = if op == Operator::Add {
            numbers.retain(|&number| number != 0);
            (sum(&mut self.system.terms, each, body.term, &numbers), Domain::range(i64::MIN, i64::MAX))
        } else {
            if op == Operator::Minimum {
                numbers.reverse();
            }
            let (term, values) = (self.last_taken(each, body.term, &numbers), body.values);
            let range = Domain { numbers: values.numbers, ..Domain::default() };
            let is_total = values.symbols.is_empty() && self.system.terms.domain(term).symbols.is_empty();
            (term, if is_total { range } else { range.with(self.none()) })
        };
        Ok(Scalar { term: self.checked(term, expr.span)?, values, is_dense: false })
    }

    /// The last of the numbers that the body is for some value of the binder, or else `none`.
    fn last_taken(&mut self, each: Binder, body: Term, numbers: &[i64]) -> Term {
        let none = self.none();
        let terms = &mut self.system.terms;
        let (otherwise, rest) = match numbers {
            [first, rest @ ..] if terms.domain(body).as_range().is_some() => (terms.number(*first), rest),
            _ => (terms.constant(none), numbers),
        };
        rest.iter().fold(otherwise, |earlier, &number| {
            let is_it = terms.is(body, Value::Number(number));
            let (is_taken, number) = (terms.exists(&[each], is_it), terms.number(number));
            terms.ite(is_taken, number, earlier)
        })
    }
}
