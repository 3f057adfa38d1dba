//! Linear combinations of integer terms. Their arithmetic is exact: what would overflow is refused.

use std::collections::BTreeMap;

use num_integer::gcd;

use super::{Expr, Logic, Op, Operands, Range, Type};
use crate::quantified::Checked;

/// Terms, each times a factor, plus a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    /// No factor is 0.
    factors: BTreeMap<Expr, i64>,
    constant: i64,
}

/// `base + times * more`. The result can be negated.
fn exact(base: i64, times: i64, more: i64) -> Checked<i64> {
    let result = times.checked_mul(more).and_then(|product| product.checked_add(base));
    result.filter(|&it| it != i64::MIN).ok_or_else(|| "a number is too large".to_owned())
}

impl Linear {
    pub fn number(constant: i64) -> Linear {
        Linear { factors: BTreeMap::new(), constant }
    }

    pub fn term(term: Expr) -> Linear {
        Linear { factors: BTreeMap::from([(term, 1)]), constant: 0 }
    }

    pub fn factors(&self) -> impl Iterator<Item = (Expr, i64)> + '_ {
        self.factors.iter().map(|(&term, &factor)| (term, factor))
    }

    pub fn constant(&self) -> i64 {
        self.constant
    }

    /// Its value, if it has no term.
    pub fn as_number(&self) -> Option<i64> {
        self.factors.is_empty().then_some(self.constant)
    }

    /// This plus a multiple of another.
    pub fn plus(mut self, times: i64, other: &Linear) -> Checked<Linear> {
        for (term, factor) in other.factors() {
            let sum = exact(self.factors.remove(&term).unwrap_or(0), times, factor)?;
            self.factors.extend((sum != 0).then_some((term, sum)));
        }
        self.constant = exact(self.constant, times, other.constant)?;
        Ok(self)
    }

    pub fn times(&self, factor: i64) -> Checked<Linear> {
        Linear::default().plus(factor, self)
    }

    /// The one that is at least 0 exactly where this one is negative.
    pub fn opposite(&self) -> Checked<Linear> {
        Linear::number(-1).plus(-1, self)
    }

    /// Its terms alone, with their factors.
    pub fn base(&self) -> Linear {
        Linear { factors: self.factors.clone(), constant: 0 }
    }

    /// The simplest combination that is at least 0 exactly where this one is, or with `true` exactly where it is not.
    ///
    /// All terms are integers, so the factors lose their common divisor and the constant is rounded down. The first
    /// factor of the result is positive, so an inequality and its opposite have the same form.
    pub fn normal(&self) -> Checked<(Linear, bool)> {
        let is_opposite = self.factors().next().is_some_and(|(_, first)| first < 0);
        let mut linear = if is_opposite { self.opposite()? } else { self.clone() };
        let divisor = linear.divisor();
        linear.factors.values_mut().for_each(|factor| *factor /= divisor);
        linear.constant = linear.constant.div_euclid(divisor);
        Ok((linear, is_opposite))
    }

    /// The greatest common divisor of the factors, or 1 if there are none.
    pub fn divisor(&self) -> i64 {
        self.factors.values().fold(0, |divisor, &factor| gcd(divisor, factor)).max(1)
    }

    /// The numbers and the operands of a node.
    pub fn parts(&self) -> (Box<[i64]>, Operands) {
        (self.factors.values().copied().chain([self.constant]).collect(), self.factors.keys().copied().collect())
    }
}

impl Logic {
    /// A term that is a number, as a combination of terms that are no combinations themselves.
    pub fn linear(&self, term: Expr) -> Checked<Linear> {
        match self.node(term) {
            (Op::Linear(numbers), operands) => self.combination(numbers, operands),
            _ => Ok(Linear::term(term)),
        }
    }

    /// The same from the numbers and the operands of a node.
    pub fn combination(&self, numbers: &[i64], operands: &[Expr]) -> Checked<Linear> {
        let summands = operands.iter().map(|&operand| self.linear(operand)).chain([Ok(Linear::number(1))]);
        summands.zip(numbers).try_fold(Linear::default(), |sum, (summand, &times)| sum.plus(times, &summand?))
    }

    /// The same without counts and sums over no element.
    fn trimmed(&self, linear: &Linear) -> Linear {
        let mut linear = linear.clone();
        linear.factors.retain(|&term, _| !matches!(self.node(term), (Op::Count(_) | Op::Total(_), [Expr::FALSE, ..])));
        linear
    }

    /// A combination as an element of [`Logic::integers`].
    pub(in crate::quantified) fn integer(&mut self, linear: &Linear) -> Expr {
        let (numbers, operands) = self.trimmed(linear).parts();
        match (&numbers[..], &operands[..]) {
            ([1, 0], &[only]) if self.is_integer(only) => only,
            _ => self.store(Op::Linear(numbers), operands, Type::Element(self.integers())),
        }
    }

    /// That a combination is at least 0. A formula and its opposite share one node.
    pub(in crate::quantified) fn non_negative(&mut self, linear: &Linear) -> Checked<Expr> {
        let (linear, is_opposite) = self.trimmed(linear).normal()?;
        if let Some(number) = linear.as_number() {
            return Ok(Expr::TRUE.negated_if(number < 0));
        }
        let (numbers, operands) = linear.parts();
        Ok(self.store(Op::NonNegative(numbers), operands, Type::Formula).negated_if(is_opposite))
    }

    pub(in crate::quantified) fn at_most(&mut self, lower: &Linear, upper: &Linear) -> Checked<Expr> {
        self.non_negative(&upper.clone().plus(-1, lower)?)
    }

    pub(in crate::quantified) fn in_range(&mut self, number: &Linear, range: Range) -> Checked<Expr> {
        let bounds: Operands = range.margins(number)?.iter().map(|it| self.non_negative(it)).collect::<Checked<_>>()?;
        Ok(self.and(bounds))
    }

    /// For a linear inequality or its negation, the combination that it says is at least 0.
    pub fn inequality(&self, formula: Expr) -> Checked<Linear> {
        let (Op::NonNegative(numbers), operands) = self.node(formula) else {
            return Err("a linear inequality is expected".to_owned());
        };
        let linear = self.combination(numbers, operands)?;
        if formula.is_negated() { linear.opposite() } else { Ok(linear) }
    }
}
