//! Names with fields and indices, and the flat names that they stand for.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Place, Term, TermKind};
use hyperreg_model::interpret::constant;
use hyperreg_model::source::Span;
use hyperreg_model::{Value, limits};

use super::{Names, term};
use crate::syntax::{Expr, Kind};

/// The most nodes in the conditions of the places of one path.
const MOST_NODES: usize = 100 * limits::VARIABLES;

pub(crate) fn is_path(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Name(_) | Kind::Field(_) | Kind::Index)
}

/// The text of a path that has fields at most. A value of an enumeration may be such a path.
pub(crate) fn dotted(expr: &Expr) -> Option<String> {
    match &expr.kind {
        Kind::Name(name) => Some(name.clone()),
        Kind::Field(field) => Some(joined(&dotted(&expr.operands[0])?, field)),
        _ => None,
    }
}

/// The flat name of a member of an instance.
pub(crate) fn joined(instance: &str, member: &str) -> String {
    if instance.is_empty() { member.to_owned() } else { format!("{instance}.{member}") }
}

/// The path that an expression is, or that its first branch is. It tells whether the whole is an array.
pub(crate) fn first_path(expr: &Expr) -> Option<&Expr> {
    match (&expr.kind, &expr.operands[..]) {
        (Kind::Case, [_, value, ..]) => first_path(value),
        (Kind::Call(name), [value]) if name == "next" => first_path(value),
        _ => is_path(expr).then_some(expr),
    }
}

fn in_next_state(mut place: Place) -> Place {
    place.conditions = place.conditions.into_iter().map(|condition| condition.wrap(TermKind::Next)).collect();
    Place { next: true, ..place }
}

/// Collects places, each replaced by what it stands for if it is a parameter or names an array.
#[derive(Default)]
struct Found {
    places: Vec<Place>,
    nodes: usize,
}

impl Found {
    fn add(&mut self, names: &mut dyn Names, place: Place, used: Span) -> Result<(), Error> {
        names.settle(&place.name, used)?;
        let Some(targets) = names.model().and_then(|model| model.aliases.get(&place.name)).cloned() else {
            self.nodes += place.conditions.iter().map(Term::size).sum::<usize>();
            self.places.push(place);
            let too_large = || names.source().error(used, "these indices nest past the limit of their size");
            return if self.nodes > MOST_NODES { Err(too_large()) } else { Ok(()) };
        };
        for target in targets {
            let mut target = if place.next { in_next_state(target) } else { target };
            target.conditions.extend(place.conditions.iter().cloned());
            self.add(names, target, used)?;
        }
        Ok(())
    }

    fn add_elements(&mut self, names: &mut dyn Names, base: &Expr, index: &Expr) -> Result<(), Error> {
        let (arrays, used, index) = (places(names, base)?, base.span.to(index.span), term(names, index)?);
        if let Some(value) = constant(&index, names.model()) {
            let element = |array: Place| Place { name: format!("{}[{value}]", array.name), ..array };
            return arrays.into_iter().try_for_each(|array| self.add(names, element(array), used));
        }
        let index = names.share(index)?;
        for array in arrays {
            let not_array = || names.source().error(base.span, format!("`{}` is not an array", array.name));
            for number in names.indices(&array.name).ok_or_else(not_array)?.clone() {
                let mut element = Place { name: format!("{}[{number}]", array.name), ..array.clone() };
                element.conditions.push(index.clone().equals(Term::constant(Value::Number(number.into()))));
                self.add(names, element, used)?;
            }
        }
        Ok(())
    }

    fn add_branches(&mut self, names: &mut dyn Names, case: &Expr) -> Result<(), Error> {
        let mut passed = Vec::new();
        for branch in case.operands.chunks(2) {
            let condition = term(names, &branch[0])?;
            let condition = names.share(condition)?;
            for mut place in places(names, &branch[1])? {
                place.conditions.extend(passed.iter().chain([&condition]).cloned());
                self.add(names, place, case.span)?;
            }
            passed.push(condition.wrap(TermKind::Not));
        }
        Ok(())
    }
}

/// The flat names that a path can mean, each with the conditions under which it does.
pub(crate) fn places(names: &mut dyn Names, expr: &Expr) -> Result<Vec<Place>, Error> {
    let mut found = Found::default();
    match (&expr.kind, &expr.operands[..]) {
        (Kind::Name(name), _) => {
            let name = if name == "self" { names.instance().to_owned() } else { joined(names.instance(), name) };
            found.add(names, Place { name, conditions: Vec::new(), next: false }, expr.span)?;
        }
        (Kind::Field(field), [base]) => {
            for place in places(names, base)? {
                found.add(names, Place { name: joined(&place.name, field), ..place }, expr.span)?;
            }
        }
        (Kind::Index, [base, index]) => found.add_elements(names, base, index)?,
        (Kind::Case, _) => found.add_branches(names, expr)?,
        (Kind::Call(name), [array]) if name == "next" => {
            found.places = places(names, array)?.into_iter().map(in_next_state).collect();
        }
        _ => return Err(names.source().error(expr.span, "expected the name of an array or of an instance")),
    }
    Ok(found.places)
}

fn unknown(names: &dyn Names, name: &str, span: Span) -> Error {
    let hint = match names.model() {
        None => format!(": a variable needs its trace, as in `{name}[A]`"),
        Some(model) if model.arrays.contains_key(name) => {
            return names.source().error(span, format!("`{name}` is an array, so it needs an index"));
        }
        Some(model)
            if let Some(indices) =
                name.strip_suffix(']').and_then(|name| model.arrays.get(name.rsplit_once('[')?.0)) =>
        {
            format!(": the indices go from {} to {}", indices[0], indices[indices.len() - 1])
        }
        Some(model) if name.split_once('-').is_some_and(|parts| model.names.contains_key(parts.0)) => {
            ": a hyphen continues a name, so put spaces round a minus".to_owned()
        }
        Some(model) => nearest(name, model.names.keys().chain(&model.symbols).map(String::as_str)),
    };
    names.source().error(span, format!("unknown name `{name}`{hint}"))
}

fn lookup(names: &dyn Names, place: &Place, expr: &Expr) -> Result<Term, Error> {
    let declared = |name: &str| names.model()?.names.get(name).cloned();
    let kind = declared(&place.name).or_else(|| match dotted(expr)?.as_str() {
        symbol if names.is_symbol(symbol) => Some(TermKind::Constant(Value::Symbol(symbol.into()))),
        truth @ ("true" | "false") => Some(TermKind::Constant(Value::Bool(truth == "true"))),
        // AutoHyper's `"x"_A` has lost the quotation marks, which are part of such a name in NuSMV.
        name => declared(&format!("\"{name}\"")).filter(|_| names.source().slice(expr.span).starts_with('"')),
    });
    let term = Term::new(kind.ok_or_else(|| unknown(names, &place.name, expr.span))?, Vec::new()).at(expr.span);
    Ok(if place.next { term.wrap(TermKind::Next) } else { term })
}

/// The value of a path. It is undefined where an index lies outside its array.
pub(super) fn path(names: &mut dyn Names, expr: &Expr) -> Result<Term, Error> {
    let mut branches = Vec::new();
    for place in places(names, expr)? {
        let value = lookup(names, &place, expr)?;
        if place.conditions.is_empty() {
            return Ok(value);
        }
        branches.extend([Term::new(TermKind::And, place.conditions).at(expr.span), value]);
    }
    Ok(Term::new(TermKind::Case, branches).at(expr.span))
}
