//! NuSMV's words: integers of a fixed width, whose arithmetic wraps round.
//!
//! The value of a word is the number that it stands for, so comparisons need nothing of their own.

use std::fmt;

use super::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordType {
    /// From 1 to [`crate::limits::WORD_BITS`].
    pub width: u32,
    pub signed: bool,
}

impl WordType {
    pub fn unsigned(width: u32) -> WordType {
        WordType { width, signed: false }
    }

    pub fn domain(self) -> Domain {
        let low = if self.signed { -(1 << (self.width - 1)) } else { 0 };
        Domain::Range(low, low + (1 << self.width) - 1)
    }

    /// The word that has the lowest bits of the number.
    pub fn wrap(self, number: i128) -> i128 {
        let spare = i128::BITS - self.width;
        if self.signed { number << spare >> spare } else { number & ((1 << self.width) - 1) }
    }
}

impl fmt::Display for WordType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} word[{}]", if self.signed { "signed" } else { "unsigned" }, self.width)
    }
}

/// An operation on numbers in two's complement, whose result is then cut to a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOperator {
    /// The only one with a single operand, which it leaves as it is.
    Cast,
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

impl WordOperator {
    /// `None` for a shift by less than 0 or by more than the width. A cast ignores `right`.
    pub fn apply(self, word: WordType, left: i128, right: i128) -> Option<i128> {
        let places = u32::try_from(right).ok().filter(|&places| places <= word.width);
        Some(word.wrap(match self {
            WordOperator::Cast => left,
            WordOperator::Add => left.wrapping_add(right),
            WordOperator::Subtract => left.wrapping_sub(right),
            WordOperator::Multiply => left.wrapping_mul(right),
            WordOperator::And => left & right,
            WordOperator::Or => left | right,
            WordOperator::Xor => left ^ right,
            WordOperator::ShiftLeft => left << places?,
            WordOperator::ShiftRight => left >> places?,
        }))
    }
}
