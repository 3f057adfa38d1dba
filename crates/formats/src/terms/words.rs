//! NuSMV's constants, operators and functions for words, each as a few of [`WordOperator`].

use hyperreg_model::error::Error;
use hyperreg_model::finite::{Term, TermKind};
use hyperreg_model::interpret::constant;
use hyperreg_model::word::{WordOperator, WordType};
use hyperreg_model::{Operator, Value, limits};

use super::{Names, apply};
use crate::syntax::{Expr, Kind, Op, Unary};

pub(super) const FUNCTIONS: [&str; 8] =
    ["word1", "signed", "unsigned", "extend", "resize", "swconst", "uwconst", "sizeof"];

/// The number as the width of a word, or the reason why it is none.
pub(crate) fn word_width(bits: i128) -> Result<u32, String> {
    let width = u32::try_from(bits).ok().filter(|width| (1..=limits::WORD_BITS).contains(width));
    width.ok_or_else(|| format!("a word has from 1 bit up to the limit of {} bits, not {bits}", limits::WORD_BITS))
}

fn number(number: impl Into<i128>) -> Term {
    Term::constant(Value::Number(number.into()))
}

fn cast(word: WordType, operand: Term) -> Term {
    operand.wrap(TermKind::Word(WordOperator::Cast, word))
}

fn binary(op: WordOperator, word: WordType, left: Term, right: Term) -> Term {
    let span = left.span;
    Term::new(TermKind::Word(op, word), vec![left, right]).at(span)
}

fn complement(word: WordType, operand: Term) -> Term {
    binary(WordOperator::Xor, word, operand, number(-1))
}

/// So many bits of a word, from the bit `low` upward.
fn select(word: WordType, operand: Term, low: u32, width: u32) -> Term {
    cast(WordType::unsigned(width), binary(WordOperator::ShiftRight, word, operand, number(low)))
}

fn concatenate(result: WordType, high: Term, low: Term, low_width: u32) -> Term {
    let high = binary(WordOperator::ShiftLeft, result, high, number(low_width));
    binary(WordOperator::Or, result, high, cast(WordType::unsigned(low_width), low))
}

/// A constant such as `0ud8_255`, `0sb4_1000` or `0h_ff`.
fn literal(text: &str) -> Result<Term, String> {
    let malformed =
        || format!("`{text:.60}` is no word: write `0`, `u` or `s`, a base, a width, `_` and digits, as in `0ud8_255`");
    let (head, digits) = text[1..].split_once('_').ok_or_else(malformed)?;
    let (signed, mut head) = (head.starts_with('s'), head.strip_prefix(['s', 'u']).unwrap_or(head).chars());
    let radix: u32 = match head.next().map(|base| base.to_ascii_lowercase()) {
        Some('b') => 2,
        Some('o') => 8,
        Some('d') => 10,
        Some('h') => 16,
        _ => return Err(malformed()),
    };
    let digits = digits.replace('_', "");
    let width = word_width(match head.as_str() {
        "" if radix != 10 => digits.len() as i128 * i128::from(radix.ilog2()),
        width => width.parse().map_err(|_| malformed())?,
    })?;
    let (word, value) = (WordType { width, signed }, i128::from_str_radix(&digits, radix).map_err(|_| malformed())?);
    // Decimal digits give a number, which may follow a minus. Those of other bases give the bits.
    let most = if signed && radix == 10 { 1 << (width - 1) } else { (1 << width) - 1 };
    if value > most { Err(format!("this does not fit a {word}")) } else { Ok(cast(word, number(value))) }
}

/// Whether the expression makes a word or computes with one.
pub(super) fn is_operation(names: &dyn Names, expr: &Expr, operands: &[Term]) -> bool {
    let has_word = || operands.iter().any(|operand| names.word_type(operand).is_some());
    match &expr.kind {
        Kind::Word(_) | Kind::Bits | Kind::Op(Op::Concatenate | Op::ShiftLeft | Op::ShiftRight) => true,
        Kind::Call(name) if FUNCTIONS.contains(&name.as_str()) => {
            operands.len() == if matches!(name.as_str(), "word1" | "signed" | "unsigned" | "sizeof") { 1 } else { 2 }
        }
        Kind::Unary(Unary::Not | Unary::Minus) | Kind::Op(Op::And | Op::Or | Op::Xor | Op::Iff | Op::Implies) => {
            has_word()
        }
        Kind::Op(Op::Value(op)) => !op.is_comparison() && has_word(),
        _ => false,
    }
}

/// The operands of one operation, and what it may ask of them.
struct Operands<'a> {
    names: &'a mut dyn Names,
    expr: &'a Expr,
    terms: Vec<Term>,
}

impl Operands<'_> {
    fn error(&self, cause: impl ToString) -> Error {
        self.names.source().error(self.expr.span, cause)
    }

    fn word(&self, operand: usize) -> Result<WordType, Error> {
        let no_word = || self.names.source().error(self.terms[operand].span, "expected a word, such as `0ud8_1`");
        self.names.word_type(&self.terms[operand]).ok_or_else(no_word)
    }

    fn constant(&self, operand: usize) -> Result<i128, Error> {
        match constant(&self.terms[operand], self.names.model()) {
            Some(Value::Number(number)) => Ok(number),
            _ => Err(self.names.source().error(self.terms[operand].span, "expected a constant number")),
        }
    }

    fn width(&self, bits: i128) -> Result<u32, Error> {
        word_width(bits).map_err(|cause| self.error(cause))
    }

    /// The type that all operands have.
    fn common(&self) -> Result<WordType, Error> {
        let first = self.word(0)?;
        for operand in 1..self.terms.len() {
            let own = self.word(operand)?;
            if own != first {
                return Err(self.error(format!("the operands differ in type: {first} and {own}")));
            }
        }
        Ok(first)
    }

    fn take(&mut self, operand: usize) -> Term {
        std::mem::replace(&mut self.terms[operand], number(0))
    }

    /// The operator on all operands, as a balanced tree.
    fn fold(mut self, op: WordOperator) -> Result<Term, Error> {
        let word = self.common()?;
        while self.terms.len() > 1 {
            let mut rest = self.terms.into_iter();
            let pair = || rest.by_ref().take(2).reduce(|left, right| binary(op, word, left, right));
            self.terms = std::iter::from_fn(pair).collect();
        }
        Ok(self.take(0))
    }

    fn resize(mut self, bits: i128) -> Result<Term, Error> {
        let (old, operand) = (self.word(0)?, self.take(0));
        let new = WordType { width: self.width(bits)?, ..old };
        if !old.signed || new.width >= old.width {
            return Ok(cast(new, operand));
        }
        // A signed word that is narrowed keeps its sign.
        let operand = self.names.share(operand)?;
        let sign = select(old, operand.clone(), old.width - 1, 1);
        Ok(if new.width == 1 { cast(new, sign) } else { concatenate(new, sign, operand, new.width - 1) })
    }

    fn call(mut self, name: &str) -> Result<Term, Error> {
        Ok(match name {
            "word1" => {
                let truth = self.take(0).wrap(TermKind::Not).wrap(TermKind::Not);
                cast(WordType::unsigned(1), truth.wrap(TermKind::ToNumber))
            }
            "signed" | "unsigned" => cast(WordType { signed: name == "signed", ..self.word(0)? }, self.take(0)),
            "sizeof" => number(self.word(0)?.width),
            "resize" => {
                let bits = self.constant(1)?;
                self.resize(bits)?
            }
            "extend" => match (self.word(0)?, self.constant(1)?) {
                (word, more @ 0..) => self.resize(more.saturating_add(word.width.into()))?,
                _ => return Err(self.error("a word cannot be extended by less than 0 bits")),
            },
            _ => {
                let (word, value) =
                    (WordType { width: self.width(self.constant(1)?)?, signed: name == "swconst" }, self.constant(0)?);
                if word.wrap(value) != value {
                    return Err(self.error(format!("{value} does not fit a {word}")));
                }
                cast(word, number(value))
            }
        })
    }
}

/// Takes an expression that [`is_operation`] accepts.
pub(super) fn operation(names: &mut dyn Names, expr: &Expr, terms: Vec<Term>) -> Result<Term, Error> {
    let mut of = Operands { names, expr, terms };
    Ok(match &expr.kind {
        Kind::Word(text) => literal(text).map_err(|cause| of.error(cause))?,
        Kind::Call(name) => of.call(name)?,
        Kind::Bits => {
            let (word, high, low) = (of.word(0)?, of.constant(1)?, of.constant(2)?);
            if low < 0 || low > high || high >= word.width.into() {
                return Err(of.error(format!("a {word} has no bits from {high} down to {low}")));
            }
            select(word, of.take(0), low as u32, (high - low + 1) as u32)
        }
        Kind::Op(Op::Concatenate) => {
            let (high, low) = (of.word(0)?, of.word(1)?);
            let result = WordType::unsigned(of.width((high.width + low.width).into())?);
            concatenate(result, of.take(0), of.take(1), low.width)
        }
        Kind::Op(Op::ShiftLeft) => binary(WordOperator::ShiftLeft, of.word(0)?, of.take(0), of.take(1)),
        Kind::Op(Op::ShiftRight) => binary(WordOperator::ShiftRight, of.word(0)?, of.take(0), of.take(1)),
        Kind::Unary(Unary::Not) => complement(of.word(0)?, of.take(0)),
        Kind::Unary(Unary::Minus) => binary(WordOperator::Subtract, of.word(0)?, number(0), of.take(0)),
        Kind::Op(Op::And) => of.fold(WordOperator::And)?,
        Kind::Op(Op::Or) => of.fold(WordOperator::Or)?,
        Kind::Op(Op::Xor) => of.fold(WordOperator::Xor)?,
        Kind::Op(Op::Iff) => complement(of.common()?, of.fold(WordOperator::Xor)?),
        Kind::Op(Op::Implies) => {
            let word = of.common()?;
            binary(WordOperator::Or, word, complement(word, of.take(0)), of.take(1))
        }
        Kind::Op(Op::Value(Operator::Add)) => of.fold(WordOperator::Add)?,
        Kind::Op(Op::Value(Operator::Subtract)) => of.fold(WordOperator::Subtract)?,
        Kind::Op(Op::Value(Operator::Multiply)) => of.fold(WordOperator::Multiply)?,
        Kind::Op(Op::Value(op)) => {
            let (word, [left, right]) = (of.common()?, [0, 1].map(|side| of.take(side).wrap(TermKind::ToNumber)));
            cast(word, apply(*op, left, right))
        }
        _ => return Err(of.error("this operator does not work on words")),
    })
}
