//! The declarations and statements of a file of Ivy, as they are written.

use hyperreg_model::source::Span;

use crate::first_order::{Binding, Expr, Name};

pub(super) enum Declaration {
    /// An enumeration has members, and an open sort has none.
    Type(Name, Vec<Name>),
    Symbol(Symbol),
    /// The meaning of a symbol that is declared apart.
    Definition(Symbol),
    Axiom(Expr),
    /// A constraint on the initial state.
    Init(Expr),
    AfterInit(Statement),
    Invariant {
        label: Option<Name>,
        formula: Expr,
        span: Span,
    },
    Action(Action),
    Export(Name),
    Module {
        name: Name,
        parameters: Vec<Name>,
        body: Vec<Declaration>,
    },
    Instance {
        prefix: Option<Name>,
        module: Name,
        arguments: Vec<Name>,
    },
    /// An object, or a trusted isolate.
    Object {
        name: Name,
        is_trusted: bool,
        body: Vec<Declaration>,
    },
}

pub(super) struct Symbol {
    pub name: Name,
    pub parameters: Vec<Binding>,
    /// `None` where it is left to inference.
    pub result: Option<Name>,
    pub body: Option<Expr>,
}

pub(super) struct Action {
    pub name: Name,
    pub parameters: Vec<Binding>,
    pub results: Vec<Binding>,
    pub body: Statement,
}

pub(super) struct Statement {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Assume,
    Require,
    Assert,
    Ensure,
}

pub(super) enum Test {
    Formula(Expr),
    /// `if *`
    Any,
    Some(Vec<Binding>, Expr),
}

pub(super) enum Kind {
    Block(Vec<Statement>),
    Demand(Demand, Expr),
    /// Without a value, it assigns any.
    Assign(Expr, Option<Expr>),
    /// The targets of the results, and the action with its arguments.
    Call(Vec<Expr>, Expr),
    If(Test, Box<Statement>, Option<Box<Statement>>),
    /// A variable for the rest of the block, perhaps with its first value.
    Local(Binding, Option<Expr>),
}
