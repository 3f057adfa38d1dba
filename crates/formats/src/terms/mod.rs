//! Expressions to terms of a finite model, for NuSMV files and for formulas alike.

mod paths;
mod words;

pub(crate) use paths::{dotted, first_path, is_path, joined, places};
pub(crate) use words::word_width;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Model, Term, TermKind};
use hyperreg_model::interpret::constant;
use hyperreg_model::source::{Source, Span};
use hyperreg_model::word::WordType;
use hyperreg_model::{Operator, Value, limits};

use super::syntax::{Expr, Kind, Op, Unary};

/// Where names are looked up.
pub(crate) trait Names {
    fn source(&self) -> &Source;

    /// The model, unless this is the part of a formula that names no trace.
    fn model(&self) -> Option<&Model>;

    /// The flat name of the module instance in which the expression stands; empty for `main`.
    fn instance(&self) -> &str {
        ""
    }

    fn is_symbol(&self, name: &str) -> bool {
        self.model().is_some_and(|model| model.symbols.contains(name))
    }

    /// The type of a term of this scope, if it is a word.
    fn word_type(&self, term: &Term) -> Option<WordType> {
        self.model()?.word_type(term)
    }

    /// Enters a flat name into the model, if it is declared and has not been read yet.
    fn settle(&mut self, _name: &str, _used: Span) -> Result<(), Error> {
        Ok(())
    }

    /// All indices of an array.
    fn indices(&self, array: &str) -> Option<&Vec<i64>> {
        self.model()?.arrays.get(array)
    }

    /// A term of the same meaning that is cheap to copy.
    fn share(&mut self, term: Term) -> Result<Term, Error> {
        if term.size() > limits::VARIABLES {
            return Err(self.source().error(term.span, "this is past the limit of its size: give it a name in DEFINE"));
        }
        Ok(term)
    }

    /// The term for an expression that only this scope understands.
    fn special(&mut self, _: &Expr) -> Result<Option<Term>, Error> {
        Ok(None)
    }
}

pub(crate) fn constant_number(names: &mut dyn Names, expr: &Expr) -> Result<i128, Error> {
    let term = term(names, expr)?;
    match constant(&term, names.model()) {
        Some(Value::Number(number)) if i64::try_from(number).is_ok() => Ok(number),
        _ => Err(names.source().error(expr.span, "expected a constant number")),
    }
}

fn apply(op: Operator, left: Term, right: Term) -> Term {
    let span = left.span;
    Term::new(TermKind::Apply(op), vec![left, right]).at(span)
}

/// A balanced sum, so that its depth stays small.
fn count(conditions: Vec<Term>) -> Term {
    let mut sums: Vec<Term> = conditions.into_iter().map(|condition| condition.wrap(TermKind::ToNumber)).collect();
    while sums.len() > 1 {
        let mut rest = sums.into_iter();
        let pair = || rest.by_ref().take(2).reduce(|left, right| apply(Operator::Add, left, right));
        sums = std::iter::from_fn(pair).collect();
    }
    sums.swap_remove(0)
}

const FUNCTIONS: [&str; 9] = ["next", "toint", "toInt", "bool", "toBool", "min", "max", "abs", "count"];

fn call(names: &mut dyn Names, name: &str, mut operands: Vec<Term>, span: Span) -> Result<Term, Error> {
    Ok(match (name, operands.len()) {
        ("next", 1) => Term::new(TermKind::Next, operands),
        ("toint" | "toInt", 1) => Term::new(TermKind::ToNumber, operands),
        ("bool" | "toBool", 1) => Term::new(TermKind::ToBool, operands),
        ("min", 2) => Term::new(TermKind::Apply(Operator::Minimum), operands),
        ("max", 2) => Term::new(TermKind::Apply(Operator::Maximum), operands),
        ("abs", 1) => {
            let number = names.share(operands.remove(0))?;
            apply(Operator::Maximum, number.clone(), apply(Operator::Subtract, Term::number(0).at(span), number))
        }
        ("count", 1..) => count(operands),
        _ if FUNCTIONS.contains(&name) || words::FUNCTIONS.contains(&name) => {
            return Err(names.source().error(span, format!("`{name}` has the wrong number of arguments")));
        }
        _ => {
            let hint = nearest(name, FUNCTIONS.into_iter().chain(words::FUNCTIONS));
            return Err(names.source().error(span, format!("the function `{name}` is not supported{hint}")));
        }
    })
}

pub(crate) fn term(names: &mut dyn Names, expr: &Expr) -> Result<Term, Error> {
    if let Some(term) = names.special(expr)? {
        return Ok(term);
    }
    if is_path(expr) {
        return paths::path(names, expr);
    }
    if let (Kind::Op(Op::Range), [low, high]) = (&expr.kind, &expr.operands[..]) {
        let (low, high) = (constant_number(names, low)?, constant_number(names, high)?);
        if low > high {
            return Err(names.source().error(expr.span, "this range is empty"));
        }
        return Ok(Term::new(TermKind::Range(low, high), Vec::new()).at(expr.span));
    }
    let operands = expr.operands.iter().map(|operand| term(names, operand)).collect::<Result<Vec<_>, _>>()?;
    let term = match words::is_operation(names, expr, &operands) {
        true => words::operation(names, expr, operands),
        false => operation(names, expr, operands),
    };
    term.map(|term| term.at(expr.span))
}

fn operation(names: &mut dyn Names, expr: &Expr, mut operands: Vec<Term>) -> Result<Term, Error> {
    let error = |cause: &str| names.source().error(expr.span, cause);
    let kind = match &expr.kind {
        Kind::Bool(value) => match names.source().slice(expr.span) {
            word @ ("true" | "false") if names.is_symbol(word) => TermKind::Constant(Value::Symbol(word.into())),
            _ => TermKind::Constant(Value::Bool(*value)),
        },
        Kind::Number(number) => TermKind::Constant(Value::Number((*number).into())),
        Kind::Call(name) => return call(names, name, operands, expr.span),
        Kind::Set | Kind::Op(Op::Union) => TermKind::Choice,
        Kind::Case => TermKind::Case,
        Kind::Unary(Unary::Not) => TermKind::Not,
        Kind::Unary(Unary::Minus) => {
            operands.insert(0, Term::number(0));
            TermKind::Apply(Operator::Subtract)
        }
        Kind::Op(Op::And) => TermKind::And,
        Kind::Op(Op::Or) => TermKind::Or,
        Kind::Op(Op::Implies) => {
            let premise = operands.remove(0).wrap(TermKind::Not);
            operands.insert(0, premise);
            TermKind::Or
        }
        // Negating both sides keeps the meaning, and makes the type check ask for Booleans.
        Kind::Op(op @ (Op::Iff | Op::Xor)) => {
            operands = operands.into_iter().map(|operand| operand.wrap(TermKind::Not)).collect();
            TermKind::Apply(if *op == Op::Iff { Operator::Equal } else { Operator::Unequal })
        }
        Kind::Op(Op::Value(op)) => TermKind::Apply(*op),
        Kind::Op(Op::In) => TermKind::In,
        Kind::Array => return Err(error("a list in brackets may only be the whole of a DEFINE")),
        Kind::Quantified(..) => return Err(error("every quantifier must stand at the start of the formula")),
        _ if expr.is_temporal() => return Err(error("a temporal operator is not allowed inside a value")),
        _ => return Err(error("this operator is not allowed here")),
    };
    Ok(Term::new(kind, operands))
}
