//! Rumur's bitwise operators, as arithmetic on the bits that the operands can have.

use hyperreg_model::rules::{Arithmetic, Term, Value};
use hyperreg_model::source::Span;

use super::{Executor, Run};
use crate::murphi::tree::Bitwise;

/// The most bits of an operand beside its sign, so that no sum on the way overflows.
const BITS: u32 = 61;

impl Executor<'_> {
    fn with_number(&mut self, op: Arithmetic, left: Term, right: i64) -> Term {
        let right = self.terms.number(right);
        self.terms.arithmetic(op, left, right)
    }

    fn is_negative(&mut self, number: Term) -> Term {
        let zero = self.terms.number(0);
        self.less(number, zero)
    }

    /// The lowest bits of a number in two's complement, and then its sign.
    fn bits(&mut self, number: Term, width: u32) -> Vec<Term> {
        let sign = self.is_negative(number);
        let raised = if sign == Term::FALSE { number } else { self.with_number(Arithmetic::Add, number, 1 << width) };
        let bit = |at: u32| {
            let higher = if at == 0 { raised } else { self.with_number(Arithmetic::Divide, raised, 1 << at) };
            let bit = self.with_number(Arithmetic::Remainder, higher, 2);
            self.terms.is(bit, Value::Number(1))
        };
        (0..width).map(bit).chain([sign]).collect()
    }

    pub(super) fn bitwise(&mut self, op: Bitwise, left: Term, right: Term, span: Span) -> Run<Term> {
        let ranges = [left, right].map(|operand| self.terms.domain(operand).numbers.unwrap_or_default());
        if matches!(op, Bitwise::ShiftLeft | Bitwise::ShiftRight) {
            let mut result = self.terms.number(0);
            for by in ranges[1].0.max(-63)..=ranges[1].1.min(63) {
                let (is_it, excluded) = (self.has(right, Value::Number(by)), self.excluded.len());
                let to_left = (op == Bitwise::ShiftLeft) == (by >= 0);
                let shifted = self.under(is_it, |it| Ok(it.shifted(left, to_left, by.unsigned_abs(), span)))?;
                self.excluded.truncate(excluded);
                result = shifted.map_or(result, |shifted| self.terms.ite(is_it, shifted, result));
            }
            return Ok(result);
        }
        let widest = ranges.iter().map(|&(least, greatest)| greatest.max(!least)).max().unwrap_or(0);
        let width = i64::BITS - widest.leading_zeros();
        if width > BITS {
            return Err(self.source.error(span, format!("an operand may be past the limit of {BITS} bits")).into());
        }
        let (zero, mut sum) = (self.terms.number(0), None);
        for (at, (one, other)) in self.bits(left, width).into_iter().zip(self.bits(right, width)).enumerate() {
            let is_set = match op {
                Bitwise::And => self.terms.and([one, other]),
                Bitwise::Or => self.terms.or([one, other]),
                _ => self.terms.differ(one, other),
            };
            let weight = self.terms.number(if at as u32 == width { -1 << at } else { 1 << at });
            let part = self.terms.ite(is_set, weight, zero);
            if part != zero {
                sum = Some(sum.map_or(part, |sum| self.terms.arithmetic(Arithmetic::Add, sum, part)));
            }
        }
        Ok(sum.unwrap_or(zero))
    }

    fn shifted(&mut self, number: Term, to_left: bool, by: u64, span: Span) -> Term {
        // 2^63 is no number of 64 bits, so that shift takes two steps.
        [by.min(62), by.saturating_sub(62)].into_iter().filter(|&by| by > 0).fold(number, |number, by| {
            if to_left {
                let factor = self.terms.number(1 << by);
                return self.arithmetic(Arithmetic::Multiply, number, factor, span);
            }
            // A shift rounds down, and a division toward zero.
            let (is_negative, quotient) =
                (self.is_negative(number), self.with_number(Arithmetic::Divide, number, 1 << by));
            let raised = self.with_number(Arithmetic::Add, number, 1);
            let rounded = self.with_number(Arithmetic::Divide, raised, 1 << by);
            let rounded = self.with_number(Arithmetic::Subtract, rounded, 1);
            self.terms.ite(is_negative, rounded, quotient)
        })
    }
}
