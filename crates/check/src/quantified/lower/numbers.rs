//! Comparisons of numbers, and arithmetic.

use hyperreg_model::rules::{Arithmetic, Node, Term, Terms, Value};
use smallvec::smallvec;

use super::{Cases, Lowering, Plain, constant};
use crate::quantified::Halt;
use crate::quantified::logic::{Expr, Linear, Op, Range};

pub(super) const NOT_LINEAR: &str =
    "quantified lemmas cover only linear arithmetic on counts and on numbers without a narrow range";

impl Plain {
    pub(super) fn as_linear(&self) -> Option<Linear> {
        match self {
            &Plain::Constant(Value::Number(number)) => Some(Linear::number(number)),
            Plain::Number(linear) => Some(Linear::clone(linear)),
            _ => None,
        }
    }
}

impl From<Linear> for Plain {
    fn from(linear: Linear) -> Plain {
        linear.as_number().map_or_else(|| Plain::Number(linear.into()), |it| Plain::Constant(Value::Number(it)))
    }
}

impl Lowering {
    /// A comparison, which is false unless its operands are numbers.
    pub(super) fn compare_numbers(&mut self, node: &Node, operands: &[Plain]) -> Result<Expr, Halt> {
        let numbers: Option<Vec<Linear>> = operands.iter().map(Plain::as_linear).collect();
        let bounds = match (node, numbers.as_deref()) {
            (Node::Less(..), Some([left, right])) => return Ok(!self.logic.at_most(right, left)?),
            (Node::Equal(..), Some([left, right])) => {
                [self.logic.at_most(left, right)?, self.logic.at_most(right, left)?]
            }
            (Node::In(_, domain), Some([number])) if let Some((least, greatest)) = domain.bounds() => {
                return Ok(self.logic.in_range(number, Range(least, greatest))?);
            }
            _ => return Ok(Expr::FALSE),
        };
        Ok(self.logic.and(bounds))
    }

    pub(super) fn calculate(
        &mut self,
        terms: &Terms,
        term: Term,
        op: Arithmetic,
        operands: [&Plain; 2],
    ) -> Result<Cases, Halt> {
        let is_exact = terms.domain(term).is_unbounded();
        if let [&Plain::Constant(left), &Plain::Constant(right)] = operands
            && let result = op.apply(left, right)
            && (result != Value::MISSING || !is_exact)
        {
            return Ok(constant(result));
        }
        let [Some(left), Some(right)] = operands.map(Plain::as_linear) else { return Ok(constant(Value::MISSING)) };
        // The logic's integers have no bound, whereas a term of a finite type is missing once it leaves 64 bits.
        let can_overflow = |(least, greatest)| least == i64::MIN || greatest == i64::MAX;
        if !is_exact && terms.domain(term).numbers.is_none_or(can_overflow) {
            return Err("a count is multiplied by too large a number".into());
        }
        let result = match (op, left.as_number(), right.as_number()) {
            (Arithmetic::Add, ..) => left.plus(1, &right)?,
            (Arithmetic::Subtract, ..) => left.plus(-1, &right)?,
            (Arithmetic::Multiply, Some(factor), _) => right.times(factor)?,
            (Arithmetic::Multiply, _, Some(factor)) => left.times(factor)?,
            (Arithmetic::Divide | Arithmetic::Remainder, _, Some(0)) => return Ok(constant(Value::MISSING)),
            (Arithmetic::Divide | Arithmetic::Remainder, _, Some(divisor)) => return self.divide(op, &left, divisor),
            _ => return Err(NOT_LINEAR.into()),
        };
        Ok(smallvec![(result.into(), Expr::TRUE)])
    }

    /// A rule system rounds toward zero, and the logic rounds down. They agree on the magnitudes.
    fn divide(&mut self, op: Arithmetic, dividend: &Linear, divisor: i64) -> Result<Cases, Halt> {
        let is_unsigned = |term: Expr| match *self.logic.node(term).0 {
            Op::Apply(function) => self.logic.function(function).range.0.is_some_and(|least| least >= 0),
            ref op => matches!(op, Op::Count(_)),
        };
        let is_natural = dividend.constant() >= 0 && dividend.factors().all(|(term, it)| it > 0 && is_unsigned(term));
        let is_positive = if is_natural { Expr::TRUE } else { self.logic.non_negative(dividend)? };
        let mut cases = Cases::new();
        for (sign, when) in [(1, is_positive), (-1, !is_positive)].into_iter().filter(|it| it.1 != Expr::FALSE) {
            let (numbers, operands) = dividend.times(sign)?.parts();
            let magnitude =
                self.logic.make(Op::Quotient(numbers, divisor.checked_abs().ok_or(NOT_LINEAR)?), &operands)?;
            let quotient = Linear::term(magnitude).times(sign * divisor.signum())?;
            let result =
                if op == Arithmetic::Divide { quotient } else { dividend.clone().plus(-divisor, &quotient)? };
            cases.push((result.into(), when));
        }
        Ok(cases)
    }
}
