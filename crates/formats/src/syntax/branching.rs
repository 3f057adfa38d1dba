//! NuSMV's operators of CTL, and its bounded operators of both CTL and LTL.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::logic::{Binary, Formula, Index, Quantifier};
use hyperreg_model::source::Span;

use super::expression::PREFIX;
use super::{Expr, Grammar, Kind, Op, Parser, Unary};

/// The most operators and operands of a formula, with its bounded operators written out.
const WRITTEN_OUT: usize = 100 * limits::NESTING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Next,
    Previous,
    OnPaths(Quantifier),
}

/// An operator that speaks of the steps from `low` to `high` away. With two operands it is an until.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounded {
    step: Step,
    /// Whether the operand must hold at each of the steps, and not at one.
    is_always: bool,
    low: usize,
    high: usize,
}

pub(super) fn on_paths<A>(quantifier: Quantifier, formula: Formula<A>) -> Formula<A> {
    Formula::Quantified(quantifier, Index { id: 0, is_set: false }, Box::new(formula))
}

impl Bounded {
    pub(super) fn formula<A: Clone>(self, meanwhile: Option<Formula<A>>, goal: Formula<A>) -> Formula<A> {
        (0..self.high).rev().fold(goal.clone(), |farther, distance| {
            let moved = match self.step {
                Step::Next => farther.next(),
                Step::Previous if self.is_always => !(!farther).previously(),
                Step::Previous => farther.previously(),
                Step::OnPaths(quantifier) => on_paths(quantifier, farther.next()),
            };
            let moved = Formula::all(meanwhile.clone().into_iter().chain([moved]));
            match self.is_always {
                _ if distance < self.low => moved,
                true => goal.clone().and(moved),
                false => goal.clone().or(moved),
            }
        })
    }
}

/// How many steps the bounded operators of an expression reach, and its size with them written out.
fn extent(expr: &Expr) -> (usize, usize) {
    let add = |(reach, size): (usize, usize), (own, more): (usize, usize)| (reach.max(own), size.saturating_add(more));
    let (reach, size) = expr.operands.iter().map(extent).fold((0, 1), add);
    let Kind::Bounded(Bounded { low, high, .. }) = expr.kind else { return (reach, size) };
    let copies = if expr.operands.len() == 2 { high } else { high - low };
    (reach.saturating_add(high), size.saturating_mul(copies.saturating_add(1)))
}

impl Parser<'_> {
    fn bounds(&mut self, between: &str) -> Result<(usize, usize, Span), Error> {
        let (start, low) = (self.span(), self.number("a number of steps")?);
        self.expect(between)?;
        let high = self.number("a number of steps")?;
        if low > high {
            return Err(self.source.error(self.since(start), "these bounds are empty"));
        }
        Ok((low, high, self.since(start)))
    }

    fn bounded_node(&self, bounded: Bounded, bounds: Span, operands: Vec<Expr>, start: Span) -> Result<Expr, Error> {
        let expr = self.node(Kind::Bounded(bounded), operands, start)?;
        let cause = match extent(&expr) {
            (reach, _) if reach > limits::BOUNDED_STEPS => format!("{} steps", limits::BOUNDED_STEPS),
            (_, size) if size > WRITTEN_OUT => format!("{WRITTEN_OUT} operators when written out"),
            _ => return Ok(expr),
        };
        Err(self.source.error(bounds, format!("these bounds, with those inside, are past the limit of {cause}")))
    }

    /// `G [low, high] operand` and the like.
    pub(super) fn bounded(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        let (start, letter) = (self.span(), self.take());
        let (low, high, bounds) = self.expect("[").and_then(|()| self.bounds(","))?;
        self.expect("]")?;
        let step = if matches!(letter, "G" | "F") { Step::Next } else { Step::Previous };
        let operands = vec![self.binding(grammar, PREFIX)?];
        self.bounded_node(Bounded { step, is_always: matches!(letter, "G" | "H"), low, high }, bounds, operands, start)
    }

    /// The formula that an operator of CTL starts here, if one does.
    pub(super) fn branching(&mut self) -> Result<Option<Expr>, Error> {
        let (start, grammar) = (self.span(), Grammar::SmvCtl);
        let (quantifier, operator) = match (self.peek().strip_prefix('A'), self.peek().strip_prefix('E')) {
            (Some(rest), _) => (Quantifier::Forall, rest),
            (_, Some(rest)) => (Quantifier::Exists, rest),
            _ => return Ok(None),
        };
        if !matches!((operator, self.text_ahead(1)), ("X" | "F" | "G" | "BF" | "BG", _) | ("", "[")) {
            return Ok(None);
        }
        self.take();
        let mut operands = Vec::new();
        let mut is_bounded = operator.starts_with('B');
        if operator.is_empty() {
            operands.push(self.expect("[").and_then(|()| self.expression(grammar))?);
            is_bounded = self.eat("BU");
            if !is_bounded {
                self.expect("U")?;
            }
        }
        let bounds = is_bounded.then(|| self.bounds("..")).transpose()?;
        operands.push(self.binding(grammar, if operator.is_empty() { 0 } else { PREFIX })?);
        if operator.is_empty() {
            self.expect("]")?;
        }
        if let Some((low, high, bounds)) = bounds {
            let bounded = Bounded { step: Step::OnPaths(quantifier), is_always: operator == "BG", low, high };
            return self.bounded_node(bounded, bounds, operands, start).map(Some);
        }
        let kind = match operator {
            "X" => Kind::Unary(Unary::Next),
            "F" => Kind::Unary(Unary::Eventually),
            "G" => Kind::Unary(Unary::Always),
            _ => Kind::Op(Op::Temporal(Binary::Until)),
        };
        self.node(Kind::OnPaths(quantifier), vec![self.node(kind, operands, start)?], start).map(Some)
    }
}
