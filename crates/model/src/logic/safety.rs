//! Formulas whose violations have a finite cause, and what that means for fairness.

use super::{Binary, Formula, Hyper, Quantifier};

impl<A> Formula<A> {
    /// Whether it looks no further than a fixed number of steps.
    fn is_bounded(&self) -> bool {
        !self.contains(&|part| part.is_temporal() && !matches!(part, Formula::Next(_)))
    }

    /// Whether the syntax shows that each violation of the formula, or of its negation, has a finite cause.
    pub(crate) fn is_safety(&self, positive: bool) -> bool {
        let postpones = match self {
            Formula::Not(operand) => return operand.is_safety(!positive),
            Formula::Iff(..) => return self.is_bounded(),
            Formula::Eventually(_) | Formula::Binary(Binary::Until, ..) => positive,
            Formula::Always(_) | Formula::Binary(..) => !positive,
            _ => false,
        };
        !postpones && self.operands().into_iter().all(|operand| operand.is_safety(positive))
    }
}

impl<A> Hyper<A> {
    /// Whether all its traces are universal, and the syntax shows that finite paths witness each violation.
    pub fn fails_on_paths(&self) -> bool {
        self.prefix.iter().all(|trace| trace.quantifier == Quantifier::Forall) && self.body.is_safety(true)
    }

    /// How many of the leading traces must be fair for the formula to mean what it does over fair runs.
    ///
    /// The fairness of rules only asks that enabled ones fire, so every finite run extends to a fair
    /// one. Hence a finite cause that the innermost block can produce lies on fair runs too.
    pub fn fair_traces(&self) -> usize {
        if self.body.is_bounded() {
            return 0;
        }
        let is_indifferent = |&quantifier: &Quantifier| self.body.is_safety(quantifier == Quantifier::Forall);
        let innermost = self.prefix.last().map(|trace| trace.quantifier).filter(is_indifferent);
        self.prefix.iter().rposition(|trace| Some(trace.quantifier) != innermost).map_or(0, |at| at + 1)
    }
}
