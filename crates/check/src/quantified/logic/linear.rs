//! Linear combinations of integer terms. Their arithmetic is exact: what would overflow is refused.

use std::collections::BTreeMap;

use num_integer::gcd;

use super::{Expr, Logic, Op, Operands, Type};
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

    /// From the numbers and the operands of a node.
    pub fn of(numbers: &[i64], operands: &[Expr]) -> Checked<Linear> {
        let summands = operands.iter().map(|&operand| Linear::term(operand)).chain([Linear::number(1)]);
        summands.zip(numbers).try_fold(Linear::default(), |sum, (summand, &times)| sum.plus(times, &summand))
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

    /// The numbers and the operands of a node.
    pub fn parts(&self) -> (Box<[i64]>, Operands) {
        (self.factors.values().copied().chain([self.constant]).collect(), self.factors.keys().copied().collect())
    }
}

impl Logic {
    /// That a combination is at least 0.
    ///
    /// All terms are integers, so the factors lose their common divisor and the constant is rounded down. A formula
    /// and its opposite share one node, whose first factor is positive.
    pub(in crate::quantified) fn non_negative(&mut self, linear: &Linear) -> Checked<Expr> {
        let mut linear = linear.clone();
        linear.factors.retain(|&term, _| !matches!(self.node(term), (Op::Count(_), [Expr::FALSE])));
        let Some((_, first)) = linear.factors().next() else { return Ok(Expr::TRUE.negated_if(linear.constant < 0)) };
        if first < 0 {
            return Ok(!self.non_negative(&linear.opposite()?)?);
        }
        let divisor = linear.factors.values().fold(0, |divisor, &factor| gcd(divisor, factor));
        linear.factors.values_mut().for_each(|factor| *factor /= divisor);
        linear.constant = linear.constant.div_euclid(divisor);
        let (numbers, operands) = linear.parts();
        Ok(self.store(Op::NonNegative(numbers), operands, Type::Formula))
    }

    /// For a linear inequality or its negation, the combination that it says is at least 0.
    pub fn inequality(&self, formula: Expr) -> Checked<Linear> {
        let (Op::NonNegative(numbers), operands) = self.node(formula) else {
            return Err("a linear inequality is expected".to_owned());
        };
        let linear = Linear::of(numbers, operands)?;
        if formula.is_negated() { linear.opposite() } else { Ok(linear) }
    }
}
