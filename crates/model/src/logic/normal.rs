//! Negation normal form.

use super::{Binary, Formula};

impl<A: Clone> Formula<A> {
    /// The size of the normal form, which copies both sides of a temporal `<->`.
    pub fn normal_size(&self) -> usize {
        let operands =
            self.operands().into_iter().fold(1usize, |sum, operand| sum.saturating_add(operand.normal_size()));
        match self {
            Formula::Iff(..) | Formula::Binary(Binary::WeakUntil | Binary::Release, ..) if self.doubles() => {
                operands.saturating_mul(2)
            }
            _ => operands,
        }
    }

    fn doubles(&self) -> bool {
        self.operands().into_iter().any(Formula::has_temporal)
    }

    /// This formula or its negation, with no temporal operator under `!` or `<->`, and no quotes.
    /// Past operators have no duals here, so a negation stays in front of them.
    pub fn normal(&self, positive: bool) -> Self {
        let binary = |op, left: Self, right: Self| Formula::Binary(op, Box::new(left), Box::new(right));
        let same = |operand: &Self| operand.normal(positive);
        match self {
            Formula::Constant(_) | Formula::Atom(_) => self.clone().signed(positive),
            Formula::Written(_, operand) => same(operand),
            Formula::Not(operand) => operand.normal(!positive),
            Formula::Iff(left, right) if !self.has_temporal() => left.normal(true).iff(same(right)),
            Formula::Iff(left, right) => {
                left.normal(false).or(same(right)).and(left.normal(true).or(right.normal(!positive)))
            }
            _ if positive => self.map_operands(same),
            Formula::Previously(_) | Formula::Since(..) => !self.normal(true),
            Formula::And(operands) => Formula::any(operands.iter().map(same)),
            Formula::Or(operands) => Formula::all(operands.iter().map(same)),
            Formula::Next(operand) => same(operand).next(),
            Formula::Always(operand) => same(operand).eventually(),
            Formula::Eventually(operand) => same(operand).always(),
            Formula::Binary(Binary::Until, left, right) => binary(Binary::Release, same(left), same(right)),
            Formula::Binary(Binary::Release, left, right) => binary(Binary::Until, same(left), same(right)),
            Formula::Binary(Binary::WeakUntil, left, right) => {
                binary(Binary::Until, same(right), same(left).and(same(right)))
            }
            Formula::Quantified(quantifier, index, body) => {
                Formula::Quantified(quantifier.dual(), *index, Box::new(same(body)))
            }
        }
    }

    /// Whether some temporal operator stands under a negation or in a `<->`.
    pub fn negates_temporal(&self, positive: bool) -> bool {
        match self {
            Formula::Not(operand) => operand.negates_temporal(!positive),
            Formula::Iff(..) => self.has_temporal(),
            _ if self.is_temporal() && !positive => true,
            _ => self.operands().into_iter().any(|operand| operand.negates_temporal(positive)),
        }
    }
}
