//! Counts, sums and extremes. The constants of their binder are taken one by one, and an open sort gives a term.

use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Side, Sort, Term, Terms, Value};

use super::numbers::NOT_LINEAR;
use super::{Cases, Lowering, Plain, constant};
use crate::quantified::Halt;
use crate::quantified::logic::{Expr, Linear, Op};

/// The cases in which a value is a number.
type Numbers = Vec<(Linear, Expr)>;

impl Lowering {
    /// The sum, with one more number added where the condition holds.
    fn add(&mut self, sum: Cases, more: &Linear, when: Expr) -> Result<Cases, Halt> {
        if sum.len() > 64 * limits::LISTED_VALUES {
            return Err("an operation has too many cases".into());
        }
        self.charge(sum.len())?;
        let mut raised = sum.clone();
        for (plain, _) in &mut raised {
            *plain = plain.as_linear().ok_or(NOT_LINEAR)?.plus(1, more)?.into();
        }
        Ok(self.merge(vec![(when, raised), (!when, sum)]))
    }

    pub(super) fn count(&mut self, terms: &Terms, binder: Binder, body: Term) -> Result<Cases, Halt> {
        let (mut count, values) = (constant(Value::Number(0)), self.listed(terms.binder_domain(binder))?);
        for (sort, body) in self.bodies(binder, values, |it| it.formula(terms, body))? {
            let (more, when) = match sort {
                Some(sort) => (Linear::term(self.logic.make(Op::Count(sort), &[body])?), Expr::TRUE),
                None => (Linear::number(1), body),
            };
            count = self.add(count, &more, when)?;
        }
        Ok(count)
    }

    fn numbers(&mut self, terms: &Terms, binder: Binder, body: Term) -> Result<Vec<(Option<Sort>, Numbers)>, Halt> {
        self.bodies(binder, self.listed(terms.binder_domain(binder))?, |it| {
            Ok(it
                .value(terms, body)?
                .into_iter()
                .filter_map(|(plain, when)| Some((plain.as_linear()?, when)))
                .collect())
        })
    }

    pub(super) fn sum(&mut self, terms: &Terms, binder: Binder, body: Term) -> Result<Cases, Halt> {
        let mut sum = constant(Value::Number(0));
        for (sort, numbers) in self.numbers(terms, binder, body)? {
            for (number, when) in numbers {
                let Some(sort) = sort else {
                    sum = self.add(sum, &number, when)?;
                    continue;
                };
                let mut more = Linear::term(self.logic.make(Op::Count(sort), &[when])?).times(number.constant())?;
                for (term, factor) in number.factors() {
                    more = more.plus(factor, &Linear::term(self.logic.make(Op::Total(sort), &[when, term])?))?;
                }
                sum = self.add(sum, &more, Expr::TRUE)?;
            }
        }
        Ok(sum)
    }

    /// The least number is the negative of the greatest of the negatives.
    pub(super) fn extreme(&mut self, terms: &Terms, side: Side, binder: Binder, body: Term) -> Result<Cases, Halt> {
        let (sign, mut best) = (if side == Side::Left { -1 } else { 1 }, constant(Value::MISSING));
        for (sort, numbers) in self.numbers(terms, binder, body)? {
            for (mut number, mut when) in numbers {
                if let Some(sort) = sort {
                    let each = self.logic.integer(&number.times(sign)?);
                    if !self.logic.is_closed(each) {
                        number = Linear::term(self.logic.make(Op::Greatest(sort), &[when, each])?).times(sign)?;
                    }
                    when = !self.logic.forall(sort, !when);
                }
                self.charge(best.len())?;
                let mut ways = Vec::new();
                for (old, was_best) in best {
                    let is_better = match old.as_linear() {
                        Some(old) => !self.logic.at_most(&number.times(sign)?, &old.times(sign)?)?,
                        None => Expr::TRUE,
                    };
                    let wins = self.logic.and([when, is_better]);
                    ways.push((was_best, [(Plain::from(number.clone()), wins), (old, !wins)].into()));
                }
                best = self.merge(ways);
            }
        }
        Ok(best)
    }
}
