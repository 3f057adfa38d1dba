//! Expressions to terms of a finite model: NuSMV's operators, and names with fields and indices.

use super::syntax::{Expr, Kind, Op, Unary};
use crate::error::{Error, nearest};
use crate::limits;
use crate::model::finite::{Model, Term, TermKind};
use crate::model::{Operator, Value};
use crate::source::Source;

/// Where names are looked up.
pub(crate) trait Names {
    fn source(&self) -> &Source;

    /// The model, unless this is the part of a formula that names no trace.
    fn model(&self) -> Option<&Model>;

    /// The flat name for the first part of a path.
    fn root(&self, name: &str) -> String {
        name.to_owned()
    }

    fn is_symbol(&self, name: &str) -> bool;

    /// The term for an expression that only this scope understands.
    fn special(&self, _: &Expr) -> Result<Option<Term>, Error> {
        Ok(None)
    }
}

pub(crate) fn is_path(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Name(_) | Kind::Field(_) | Kind::Index)
}

/// The value of a term that reads no variable.
pub(crate) fn constant(term: &Term, model: Option<&Model>, fuel: &mut usize) -> Option<Value> {
    *fuel = fuel.checked_sub(1)?;
    match &term.kind {
        TermKind::Constant(value) => Some(value.clone()),
        TermKind::Definition(number) => constant(&model?.definitions[*number], model, fuel),
        TermKind::Apply(op) => {
            op.apply(&constant(&term.operands[0], model, fuel)?, &constant(&term.operands[1], model, fuel)?)
        }
        _ => None,
    }
}

pub(crate) fn constant_number(names: &dyn Names, expr: &Expr) -> Result<i128, Error> {
    match constant(&term(names, expr)?, names.model(), &mut { limits::NESTING }) {
        Some(Value::Number(number)) if i64::try_from(number).is_ok() => Ok(number),
        _ => Err(names.source().error(expr.span, "expected a constant number")),
    }
}

/// The flat names that a path can mean, each with the conditions on its indices.
pub(crate) fn places(names: &dyn Names, expr: &Expr) -> Result<Vec<(String, Vec<Term>)>, Error> {
    let Some(base) = expr.operands.first() else {
        return Ok(vec![(names.root(expr.name().unwrap_or_default()), Vec::new())]);
    };
    let bases = places(names, base)?.into_iter();
    if let Kind::Field(field) = &expr.kind {
        let join = |name: String| if name.is_empty() { field.clone() } else { format!("{name}.{field}") };
        return Ok(bases.map(|(name, conditions)| (join(name), conditions)).collect());
    }
    let index = term(names, &expr.operands[1])?;
    if let Some(value) = constant(&index, names.model(), &mut { limits::NESTING }) {
        return Ok(bases.map(|(name, conditions)| (format!("{name}[{value}]"), conditions)).collect());
    }
    let (mut found, mut size) = (Vec::new(), 0);
    index.visit(&mut |_| size += 1);
    for (name, conditions) in bases {
        let indices = names.model().and_then(|model| model.arrays.get(&name));
        for &element in indices.ok_or_else(|| names.source().error(base.span, format!("`{name}` is not an array")))? {
            if found.len() * size > 100 * limits::VARIABLES {
                return Err(names.source().error(expr.span, "these indices nest past the limit of their size"));
            }
            let chosen = index.clone().equals(Term::constant(Value::Number(element.into())));
            found.push((format!("{name}[{element}]"), conditions.iter().cloned().chain([chosen]).collect()));
        }
    }
    Ok(found)
}

fn lookup(names: &dyn Names, name: &str, expr: &Expr) -> Result<Term, Error> {
    let kind = match (names.model().and_then(|model| model.names.get(name)), expr.name()) {
        (Some(kind), _) => kind.clone(),
        (None, Some(symbol)) if names.is_symbol(symbol) => TermKind::Constant(Value::Symbol(symbol.into())),
        (None, Some(truth @ ("true" | "false"))) => TermKind::Constant(Value::Bool(truth == "true")),
        _ => {
            let hint = match names.model() {
                None => format!(": a variable needs its trace, as in `{name}[A]`"),
                Some(model) if name.split_once('-').is_some_and(|parts| model.names.contains_key(parts.0)) => {
                    ": a hyphen continues a name, so put spaces round a minus".to_owned()
                }
                Some(model) => nearest(name, model.names.keys().chain(&model.symbols).map(String::as_str)),
            };
            return Err(names.source().error(expr.span, format!("unknown name `{name}`{hint}")));
        }
    };
    Ok(Term::new(kind, Vec::new()).at(expr.span))
}

fn path(names: &dyn Names, expr: &Expr) -> Result<Term, Error> {
    let mut branches = Vec::new();
    for (name, conditions) in places(names, expr)? {
        if conditions.is_empty() {
            return lookup(names, &name, expr);
        }
        branches.extend([Term::new(TermKind::And, conditions).at(expr.span), lookup(names, &name, expr)?]);
    }
    Ok(Term::new(TermKind::Case, branches).at(expr.span))
}

fn call(name: &str, mut operands: Vec<Term>) -> Result<Term, String> {
    let apply = |op, operands| Term::new(TermKind::Apply(op), operands);
    Ok(match (name, operands.len()) {
        ("next", 1) => Term::new(TermKind::Next, operands),
        ("toint", 1) => Term::new(TermKind::ToNumber, operands),
        ("bool", 1) => Term::new(TermKind::ToBool, operands),
        ("min", 2) => apply(Operator::Minimum, operands),
        ("max", 2) => apply(Operator::Maximum, operands),
        ("abs", 1) => {
            let mut size = 0;
            operands[0].visit(&mut |_| size += 1);
            if size > limits::VARIABLES {
                return Err("the operand of `abs` is past the limit of its size: give it a name in DEFINE".into());
            }
            operands.push(apply(Operator::Subtract, vec![Term::number(0), operands[0].clone()]));
            apply(Operator::Maximum, operands)
        }
        ("count", 1..) => {
            let ones = operands.into_iter().map(|operand| operand.wrap(TermKind::ToNumber));
            let mut sums: Vec<Term> = ones.collect();
            while sums.len() > 1 {
                let pair =
                    |pair: &[Term]| if let [only] = pair { only.clone() } else { apply(Operator::Add, pair.to_vec()) };
                sums = sums.chunks(2).map(pair).collect();
            }
            sums.swap_remove(0)
        }
        ("next" | "toint" | "bool" | "min" | "max" | "abs" | "count", _) => {
            return Err(format!("`{name}` has the wrong number of arguments"));
        }
        ("word1" | "signed" | "unsigned" | "extend" | "resize" | "swconst" | "uwconst" | "sizeof", _) => {
            return Err(format!("words are not supported, and `{name}` works on words"));
        }
        _ => return Err(format!("the function `{name}` is not supported")),
    })
}

pub(crate) fn term(names: &dyn Names, expr: &Expr) -> Result<Term, Error> {
    if let Some(term) = names.special(expr)? {
        return Ok(term);
    }
    if is_path(expr) {
        return path(names, expr);
    }
    let error = |cause: &str| names.source().error(expr.span, cause);
    let mut operands = expr.operands.iter().map(|operand| term(names, operand)).collect::<Result<Vec<_>, _>>()?;
    let kind = match &expr.kind {
        Kind::Bool(value) => TermKind::Constant(Value::Bool(*value)),
        Kind::Number(number) => TermKind::Constant(Value::Number((*number).into())),
        Kind::Call(name) => return call(name, operands).map(|term| term.at(expr.span)).map_err(|cause| error(&cause)),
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
        Kind::Op(Op::Range) => {
            operands.clear();
            let (low, high) = (constant_number(names, &expr.operands[0])?, constant_number(names, &expr.operands[1])?);
            if low > high {
                return Err(error("this range is empty"));
            }
            TermKind::Range(low, high)
        }
        Kind::Quantified(..) => return Err(error("every quantifier must stand at the start of the formula")),
        _ if expr.is_temporal() => return Err(error("a temporal operator is not allowed inside a value")),
        _ => return Err(error("this operator is not allowed here")),
    };
    Ok(Term::new(kind, operands).at(expr.span))
}
