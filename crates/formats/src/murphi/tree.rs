//! A Murphi program whose names are resolved and whose types are checked.

use std::rc::Rc;

use hyperreg_model::rules::{Arithmetic, Side, Sort, Terms, Value};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::types::{TypeId, Types};

/// The place of a local name in the frame of its rule or routine. Inner names have higher ones.
pub(super) type Slot = usize;

pub(super) struct Expr {
    pub kind: Kind,
    pub of: TypeId,
    pub span: Span,
}

pub(super) enum Kind {
    /// With the place of its declaration among the constants, if it has a name.
    Constant(Value, Option<usize>),
    /// The same for one that follows the size of a sort, with its value at the declared size.
    Counted(Value, usize),
    /// The first or the last element of a range that varies.
    End(Side),
    Undefined,
    Designator(Root, Vec<Selector>),
    Call(Call),
    Not(Box<Expr>),
    /// Stops at the first operand that decides it.
    Junction {
        is_and: bool,
        operands: Vec<Expr>,
    },
    Conditional(Box<[Expr; 3]>),
    Equal(Box<[Expr; 2]>),
    Less(Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Bitwise(Bitwise, Box<[Expr; 2]>),
    /// How many elements of a multiset pass the test.
    Count(Box<(Elements, Expr)>),
    Quantified {
        is_forall: bool,
        counter: Counter,
        body: Box<Expr>,
    },
    IsUndefined(Box<Expr>),
    IsMember(Box<Expr>, TypeId),
}

/// Rumur's operators on the bits of numbers in two's complement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bitwise {
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

impl Bitwise {
    /// `None` if the result is beyond 64 bits. A shift by a negative number goes the other way.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Bitwise::And => Some(left & right),
            Bitwise::Or => Some(left | right),
            Bitwise::Xor => Some(left ^ right),
            _ if right.unsigned_abs() >= 64 => Some(0),
            _ if (self == Bitwise::ShiftLeft) == (right >= 0) => (i128::from(left) << right.abs()).try_into().ok(),
            _ => Some(left >> right.abs()),
        }
    }
}

/// `i: m`, where `i` stands for an element of the multiset `m`.
pub(super) struct Elements {
    pub name: String,
    pub slot: Slot,
    pub multiset: Expr,
}

#[derive(Clone, Copy)]
pub(super) enum Root {
    /// Its first leaf.
    Global(usize),
    Local(Slot),
}

pub(super) enum Selector {
    /// The leaves before the field.
    Field(usize),
    /// With the type of the array's indices.
    Index(Expr, TypeId),
    /// The element of a multiset that the name in this slot stands for.
    Element(Slot, Span),
}

pub(super) struct Call {
    pub routine: usize,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// The variable of a loop, a quantifier or a ruleset.
pub(super) struct Counter {
    pub name: String,
    pub slot: Slot,
    pub over: Over,
    pub span: Span,
}

pub(super) enum Over {
    Type(TypeId),
    Steps { bounds: Box<[Expr; 2]>, step: i64 },
}

pub(super) struct Alias {
    pub slot: Slot,
    pub expr: Expr,
    /// Whether it names a place that may be changed, and not a value.
    pub is_writable: bool,
}

pub(super) enum Statement {
    Assign(Expr, Expr),
    Clear(Expr),
    /// The arms, and what is done otherwise.
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Switch(Expr, Vec<(Vec<Expr>, Vec<Statement>)>, Vec<Statement>),
    For(Counter, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Alias(Vec<Alias>, Vec<Statement>),
    Call(Call),
    Return(Option<Expr>),
    /// `error` has no condition.
    Assert {
        condition: Option<Expr>,
        message: Option<String>,
        span: Span,
    },
    Put(Expr),
    Assume(Expr),
    Cover(Expr, Span),
    /// An element, and the multiset.
    Add(Expr, Expr),
    Remove(Slot, Expr),
    RemoveAll(Elements, Expr),
}

#[derive(Default)]
pub(super) struct Body {
    pub locals: Vec<(Slot, TypeId)>,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub of: TypeId,
    pub is_var: bool,
}

/// A procedure or a function. Its parameters take the first slots.
pub(super) struct Routine {
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeId>,
    /// How many calls of itself its body has.
    pub own_calls: u32,
    pub body: Body,
}

/// What encloses a rule.
pub(super) enum Header {
    Ruleset(Counter),
    Alias(Alias),
    Choose(Elements),
}

/// A rule, a start state, or a property such as an invariant, which has a condition alone.
pub(super) struct Item {
    pub name: String,
    pub span: Span,
    pub headers: Vec<Rc<Header>>,
    pub condition: Option<Expr>,
    pub body: Body,
}

pub(super) struct Global {
    pub name: String,
    pub of: TypeId,
    pub span: Span,
}

pub(super) enum Counted {
    /// The number of the sort's elements, plus this.
    Size(Sort, i64),
    Defined(Rc<Expr>),
}

pub(super) struct Program {
    /// The symbols and the sorts.
    pub terms: Terms,
    pub types: Types,
    /// The value of each constant that follows the size of a sort, by its place among the constants.
    pub counted: FxHashMap<usize, Counted>,
    /// The upper bounds of the ranges that follow one.
    pub bounds: Vec<Expr>,
    pub globals: Vec<Global>,
    pub routines: Vec<Routine>,
    pub rules: Vec<Item>,
    pub starts: Vec<Item>,
    pub invariants: Vec<Item>,
    pub assumptions: Vec<Item>,
    pub covers: Vec<Item>,
    pub liveness: Vec<Item>,
    /// The message and the place of each `cover` that is a statement.
    pub cover_statements: Vec<(Option<String>, Span)>,
}

impl Program {
    /// Whether it has a `cover` or a `liveness`.
    pub fn has_targets(&self) -> bool {
        !(self.covers.is_empty() && self.liveness.is_empty() && self.cover_statements.is_empty())
    }
}

impl Expr {
    /// Its value, if it is made of constants alone and has one.
    pub fn constant(&self) -> Option<Value> {
        self.folded(false)
    }

    /// The same at the declared sizes.
    pub fn as_declared(&self) -> Option<Value> {
        self.folded(true)
    }

    fn folded(&self, is_declared: bool) -> Option<Value> {
        let fold = |expr: &Expr| expr.folded(is_declared);
        let both = |operands: &[Expr; 2]| fold(&operands[0]).zip(fold(&operands[1]));
        match &self.kind {
            Kind::Constant(value, _) => Some(*value),
            Kind::Counted(value, _) => is_declared.then_some(*value),
            Kind::Not(operand) => Some(Value::Bool(!fold(operand)?.is_true())),
            Kind::Junction { is_and, operands } => {
                let values: Vec<Value> = operands.iter().map(fold).collect::<Option<_>>()?;
                Some(Value::Bool(values.contains(&Value::Bool(!is_and)) != *is_and))
            }
            Kind::Conditional(parts) => fold(&parts[if fold(&parts[0])?.is_true() { 1 } else { 2 }]),
            Kind::Equal(operands) => both(operands).map(|(left, right)| Value::Bool(left == right)),
            Kind::Less(operands) => both(operands).map(|(left, right)| Value::Bool(left < right)),
            Kind::Arithmetic(op, operands) => {
                both(operands).map(|(left, right)| op.apply(left, right)).filter(|&value| value != Value::MISSING)
            }
            Kind::Bitwise(op, operands) => match both(operands)? {
                (Value::Number(left), Value::Number(right)) => op.apply(left, right).map(Value::Number),
                _ => None,
            },
            _ => None,
        }
    }

    /// The constant `N`, if it has the form `N`, `N + 1` or `N - 1`, with any number for the 1.
    pub fn shifted_constant(&self) -> Option<usize> {
        match &self.kind {
            Kind::Constant(Value::Number(_), name) => *name,
            Kind::Counted(Value::Number(_), name) => Some(*name),
            Kind::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, operands) => {
                operands[0].shifted_constant().filter(|_| matches!(operands[1].kind, Kind::Constant(_, None)))
            }
            _ => None,
        }
    }
}
