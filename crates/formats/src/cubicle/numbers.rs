//! Cubicle's `int` and `real`, and linear arithmetic on them.
//!
//! A real is read as an integer, which counts in a unit that may be as fine as the run needs: each real literal becomes
//! a multiple of one positive variable that never changes. This keeps exactly the finite runs. Divided by that variable,
//! a run over integers is one over reals. A finite run over reals meets finitely many linear conditions with rational
//! factors, so some rationals meet them too, and those become integers when multiplied by their common denominator.
//! An infinite run may have none, so the system answers no question but the file's own.

use std::str::FromStr;

use hyperreg_model::error::Error;
use hyperreg_model::rules::{Arithmetic, Domain, Kind, Term, Terms};
use hyperreg_model::source::Span;
use num_integer::gcd;

use super::{Reader, Type, Typed};
use crate::syntax::{Parser, TokenKind};

pub(super) const ONLY_SAFETY: &str =
    "a file with `real` can be checked only against its own `unsafe` states, and not against a formula";

/// The name of the variable of a [`Scale`]. Those of the file start with a capital.
const UNIT: &str = "unit";

/// How the real literals of a file become integers.
pub(super) struct Scale {
    /// The most decimals that a literal needs.
    decimals: usize,
    /// The greatest common divisor of the literals, once their point is moved by so many places.
    step: i64,
    /// The integer that stands for that divisor.
    unit: Term,
}

/// The digits of a real literal before its point, and those after it that matter.
fn digits(literal: &str) -> Option<(&str, &str)> {
    literal.split_once('.').map(|(whole, fraction)| (whole, fraction.trim_end_matches('0')))
}

/// A real literal with its point moved to the right.
fn shifted(parser: &Parser, literal: &str, decimals: usize) -> Result<i64, Error> {
    let number = digits(literal).and_then(|(whole, fraction)| {
        format!("{whole}{fraction}")
            .parse::<i64>()
            .ok()?
            .checked_mul(10i64.checked_pow((decimals - fraction.len()) as u32)?)
    });
    let cause = "with as many decimals as the file needs, this number is past the limit of 18 digits";
    number.ok_or_else(|| parser.source.error_at(literal, cause))
}

/// A literal without a point.
pub(super) fn whole<T: FromStr>(parser: &mut Parser, what: &str) -> Result<T, Error> {
    if parser.peek().contains('.') { Err(parser.expected(what)) } else { parser.number(what) }
}

impl Scale {
    /// Adds the variable, unless every real literal of the file is 0.
    pub fn of(parser: &Parser, terms: &mut Terms) -> Result<Option<Scale>, Error> {
        let numbers = parser.tokens.iter().filter(|token| token.kind == TokenKind::Number);
        let mut reals = numbers.map(|token| parser.source.slice(token.span)).filter(|text| text.contains('.'));
        let decimals = reals.clone().filter_map(digits).map(|(_, fraction)| fraction.len()).max().unwrap_or(0);
        let step = reals.try_fold(0, |step, literal| shifted(parser, literal, decimals).map(|it| gcd(step, it)))?;
        Ok((step != 0).then(|| {
            let variable = terms.add_variable(UNIT, &[], Domain::nat(), Kind::State, Span::default());
            Scale { decimals, step, unit: terms.read(variable, 0, &[]) }
        }))
    }

    pub fn is_positive(&self, terms: &mut Terms) -> Term {
        let zero = terms.number(0);
        terms.less(zero, self.unit)
    }

    pub fn note(&self) -> String {
        let text = format!("{:0>width$}", self.step, width = self.decimals + 1);
        let (whole, fraction) = text.split_at(text.len() - self.decimals);
        format!("each `real` is shown as an integer, on a scale where `{UNIT}` stands for {whole}.{fraction:0<1}")
    }
}

fn times(terms: &mut Terms, factor: i64, term: Term) -> Term {
    let number = terms.number(factor);
    match factor {
        0 => number,
        1 => term,
        _ => terms.exact_arithmetic(Arithmetic::Multiply, number, term),
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn literal(&mut self, parser: &mut Parser<'a>) -> Result<Typed, Error> {
        let terms = &mut self.system.terms;
        if !parser.peek().contains('.') {
            return Ok(Typed { term: terms.number(parser.number("a number")?), of: Type::INT });
        }
        let literal = parser.take();
        let term = match self.scale {
            Some(Scale { decimals, step, unit }) => times(terms, shifted(parser, literal, decimals)? / step, unit),
            None => terms.number(0),
        };
        Ok(Typed { term, of: Type::REAL })
    }

    pub(super) fn term(&mut self, parser: &mut Parser<'a>) -> Result<Typed, Error> {
        let (start, mut sum) = (parser.span(), self.multiple(parser)?);
        while matches!(parser.peek(), "+" | "-") {
            self.expect_number(parser, start, sum)?;
            let op = if parser.take() == "+" { Arithmetic::Add } else { Arithmetic::Subtract };
            let (next, more) = (parser.span(), self.multiple(parser)?);
            let more = self.expect_type(parser, next, more, sum.of)?;
            sum.term = self.system.terms.exact_arithmetic(op, sum.term, more);
        }
        Ok(sum)
    }

    /// An operand, perhaps with a sign, and with a factor before or after it.
    fn multiple(&mut self, parser: &mut Parser<'a>) -> Result<Typed, Error> {
        const FACTOR: &str = "an integer literal as a factor";
        let (is_negative, mut factor) = (parser.eat("-"), None);
        if parser.at(TokenKind::Number) && parser.text_ahead(1) == "*" {
            factor = Some(whole(parser, FACTOR)?);
            parser.take();
        }
        let (start, operand) = (parser.span(), self.operand(parser)?);
        if !is_negative && factor.is_none() && parser.peek() != "*" {
            return Ok(operand);
        }
        self.expect_number(parser, start, operand)?;
        if factor.is_none() && parser.eat("*") {
            factor = Some(whole(parser, FACTOR)?);
        }
        let factor = factor.unwrap_or(1i64) * if is_negative { -1 } else { 1 };
        Ok(Typed { term: times(&mut self.system.terms, factor, operand.term), ..operand })
    }

    fn expect_number(&self, parser: &Parser, start: Span, found: Typed) -> Result<(), Error> {
        if found.of.is_number() {
            return Ok(());
        }
        let cause = format!("the values of `{}` have no arithmetic", self.types[found.of.0].0);
        Err(parser.source.error(parser.since(start), cause))
    }
}
