//! The values of variables, and arithmetic on them.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Number(i128),
    Symbol(Arc<str>),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(value) => write!(out, "{value}"),
            Value::Number(number) => write!(out, "{number}"),
            Value::Symbol(name) => write!(out, "{name}"),
        }
    }
}

impl Value {
    /// A Boolean counts as 0 or 1.
    pub fn number(&self) -> Option<i128> {
        match self {
            Value::Bool(value) => Some(i128::from(*value)),
            Value::Number(number) => Some(*number),
            Value::Symbol(_) => None,
        }
    }

    pub fn same(&self, other: &Value) -> bool {
        self == other || self.number().is_some() && self.number() == other.number()
    }
}

/// The values of a variable, each with a code from 0 up. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    Bool,
    /// Both ends belong to it.
    Range(i128, i128),
    Values(Vec<Value>),
}

impl Domain {
    /// The highest code.
    pub fn last(&self) -> u64 {
        match self {
            Domain::Bool => 1,
            Domain::Range(low, high) => (high - low) as u64,
            Domain::Values(values) => values.len().saturating_sub(1) as u64,
        }
    }

    /// The number of values, but one too few for a word of 64 bits.
    #[allow(clippy::len_without_is_empty, reason = "a type has a value")]
    pub fn len(&self) -> u64 {
        self.last().saturating_add(1)
    }

    pub fn bits(&self) -> usize {
        (u64::BITS - self.last().leading_zeros()) as usize
    }

    pub fn value(&self, code: u64) -> Option<Value> {
        match self {
            _ if code > self.last() => None,
            Domain::Bool => Some(Value::Bool(code == 1)),
            Domain::Range(low, _) => Some(Value::Number(low + i128::from(code))),
            Domain::Values(values) => values.get(code as usize).cloned(),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).filter_map(|code| self.value(code))
    }

    pub fn code(&self, value: &Value) -> Option<u64> {
        let low = match self {
            Domain::Bool => 0,
            Domain::Range(low, _) => *low,
            Domain::Values(values) => return values.iter().position(|other| other.same(value)).map(|code| code as u64),
        };
        u64::try_from(value.number()?.checked_sub(low)?).ok().filter(|&code| code <= self.last())
    }

    /// The value with this code, most significant bit first.
    pub fn decode(&self, bits: &[bool]) -> Option<Value> {
        self.value(bits.iter().fold(0, |code, &bit| code << 1 | u64::from(bit)))
    }

    pub fn encode(&self, value: &Value) -> Option<Vec<bool>> {
        let code = self.code(value)?;
        Some((0..self.bits()).rev().map(|bit| code >> bit & 1 == 1).collect())
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Domain::Bool => write!(out, "boolean"),
            Domain::Range(low, high) => write!(out, "{low}..{high}"),
            Domain::Values(values) => {
                write!(out, "{{{}}}", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    /// Rounds toward zero, as NuSMV 2.6 does.
    Divide,
    /// Takes the sign of the dividend.
    Modulo,
    Minimum,
    Maximum,
}

impl Operator {
    pub fn is_equality(self) -> bool {
        matches!(self, Operator::Equal | Operator::Unequal)
    }

    pub fn is_comparison(self) -> bool {
        self.is_equality() || matches!(self, Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast)
    }

    /// `None` for a division by zero, an overflow, or arithmetic on a symbol.
    pub fn apply(self, left: &Value, right: &Value) -> Option<Value> {
        if self.is_equality() {
            return Some(Value::Bool(left.same(right) == (self == Operator::Equal)));
        }
        let (left, right) = (left.number()?, right.number()?);
        Some(match self {
            Operator::Less => Value::Bool(left < right),
            Operator::AtMost => Value::Bool(left <= right),
            Operator::Greater => Value::Bool(left > right),
            Operator::AtLeast => Value::Bool(left >= right),
            Operator::Add => Value::Number(left.checked_add(right)?),
            Operator::Subtract => Value::Number(left.checked_sub(right)?),
            Operator::Multiply => Value::Number(left.checked_mul(right)?),
            Operator::Divide => Value::Number(left.checked_div(right)?),
            Operator::Modulo => Value::Number(left.checked_rem(right)?),
            Operator::Minimum => Value::Number(left.min(right)),
            Operator::Maximum => Value::Number(left.max(right)),
            Operator::Equal | Operator::Unequal => return None,
        })
    }
}
