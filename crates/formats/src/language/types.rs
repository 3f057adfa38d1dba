//! Types, and typed terms. Records and arrays are flattened to their leaves in both.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Sort, Term, Terms, Value};

use super::scope::Scope;
use crate::syntax::{Expr, Kind, Op};

/// Values of one enumeration.
pub const MOST_VALUES: i128 = 256;
/// Values of one range.
const MOST_NUMBERS: i128 = 1 << 20;
/// Entries of one array, counting one for each open sort, `nat` or `int`.
const MOST_ENTRIES: usize = 1 << 16;

/// One step from a record, an array or a sequence to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Selector<I> {
    Field(String),
    Index(I),
    /// Of the leaves of a sequence, its length is the first.
    Length,
    Entry(I),
}

impl<I> Selector<I> {
    pub fn index(&self) -> Option<&I> {
        if let Selector::Index(index) | Selector::Entry(index) = self { Some(index) } else { None }
    }
}

/// The way to each leaf, and its values.
pub(super) type Type = Vec<(Vec<Selector<Domain>>, Domain)>;

#[derive(Clone, Debug)]
pub(super) struct Scalar {
    pub term: Term,
    /// The values that the text allows, without the missing one. Folding may leave the term fewer, and
    /// must not change which texts are accepted.
    pub values: Domain,
    /// Whether the text allows each number of `values`, and not only some.
    pub is_dense: bool,
}

/// A leaf of a value. The binders of its path are free in its term.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub path: Vec<Selector<Binder>>,
    pub scalar: Scalar,
}

impl Scalar {
    pub fn new(term: Term, values: Domain) -> Scalar {
        Scalar { term, values, is_dense: true }
    }

    pub fn leaves(self) -> Vec<Leaf> {
        vec![Leaf { path: Vec::new(), scalar: self }]
    }
}

impl Leaf {
    pub fn indices(&self) -> Vec<Binder> {
        self.path.iter().filter_map(Selector::index).copied().collect()
    }

    pub fn shape(&self, terms: &Terms) -> Vec<Selector<Domain>> {
        let shape = |step: &Selector<Binder>| match step {
            Selector::Field(name) => Selector::Field(name.clone()),
            Selector::Index(index) => Selector::Index(terms.binder_domain(*index).clone()),
            Selector::Length => Selector::Length,
            Selector::Entry(_) => Selector::Entry(Domain::nat()),
        };
        self.path.iter().map(shape).collect()
    }
}

pub(super) fn processes() -> Domain {
    Domain::sort(Sort::PROCESS)
}

/// The extra value of `T?`. If an enumeration has a value `none`, it is that one.
pub(super) fn none(terms: &Terms) -> Value {
    terms.find_symbol("none").map_or(Value::NONE, Value::Symbol)
}

/// What a value of the domain is, for a message.
pub(super) fn kind_name(terms: &Terms, values: &Domain) -> String {
    match values.sorts.first() {
        Some(&Sort::PROCESS) => "a process".to_owned(),
        Some(sort) => format!("a value of `{}`", terms.sorts[sort.0 as usize].name),
        None if values.numbers.is_some() => "a number".to_owned(),
        None if values.is_boolean() => "a Boolean".to_owned(),
        None if values.booleans => "a Boolean or another value".to_owned(),
        None if values.contains(Value::NONE) && values.symbols.len() == 1 => "`none`".to_owned(),
        None if values.symbols.is_empty() => "`missing`".to_owned(),
        None => "a value of an enumeration".to_owned(),
    }
}

impl Scope<'_> {
    pub fn none(&self) -> Value {
        none(&self.system.terms)
    }

    /// Whether a value of one type can be one of the other. `A?` and `B?` share only `none`, which is not enough.
    pub fn are_compatible(&self, left: &Domain, right: &Domain) -> bool {
        let is_enumeration = |values: &Domain| !values.booleans && values.numbers.is_none() && values.sorts.is_empty();
        if self.none() != Value::NONE && is_enumeration(left) && is_enumeration(right) {
            return left.meets(right);
        }
        let [own, other] = [left, right].map(|values| {
            let mut proper = values.clone();
            proper.symbols.retain(|symbol| Value::Symbol(*symbol) != self.none());
            proper
        });
        let has_kinds_alike = own.meets(&other) || own.numbers.is_some() && other.numbers.is_some();
        let has_other_sorts = [left, right].iter().all(|values| !values.sorts.is_empty())
            && !left.sorts.iter().any(|sort| right.sorts.contains(sort));
        left.meets(right) && !has_other_sorts && (has_kinds_alike || [own, other].contains(&Domain::default()))
    }

    pub fn integer(&mut self, expr: &Expr) -> Result<i64, Error> {
        let term = self.scalar(expr)?.term;
        match self.system.terms.value(term) {
            Some(Value::Number(number)) => Ok(number),
            _ => Err(self.error(expr, "expected a constant number")),
        }
    }

    /// A type that is no record and no array.
    pub fn domain(&mut self, expr: &Expr) -> Result<Domain, Error> {
        match &self.of_type(expr)?[..] {
            [(path, domain)] if path.is_empty() => Ok(domain.clone()),
            [(path, _), ..] if path[..] == [Selector::Length] => Err(self.error(expr, "a sequence cannot stand here")),
            _ => Err(self.error(expr, "a record or an array cannot stand here")),
        }
    }

    fn named_type(&self, name: &str, expr: &Expr) -> Result<Type, Error> {
        let sorts = &self.system.terms.sorts;
        let domain = match (self.vocabulary.types.get(name), sorts.iter().rposition(|sort| sort.name == name)) {
            (Some(declared), _) => return Ok(declared.clone()),
            (_, Some(sort)) => Domain::sort(Sort(sort as u32)),
            _ if name == "bool" => Domain::boolean(),
            _ if name == "process" => processes(),
            _ if name == "nat" => Domain::nat(),
            _ if name == "int" => Domain::int(),
            _ => {
                let known = self.vocabulary.types.keys().chain(sorts.iter().map(|sort| &sort.name));
                let hint = match name {
                    "integer" => "; write `int`, `nat` or a range, such as `0..3`".to_owned(),
                    "seq" => "; write `seq of` and the type of the entries".to_owned(),
                    "pid" => "; write `process`".to_owned(),
                    _ => nearest(name, known.map(String::as_str).chain(["bool"])),
                };
                return Err(self.error(expr, format!("unknown type `{name}`{hint}")));
            }
        };
        Ok(vec![(Vec::new(), domain)])
    }

    fn enumeration(&self, values: &[Expr]) -> Result<Domain, Error> {
        let mut domain = Domain::default();
        for value in values {
            let name = value.name().unwrap_or_default();
            let symbol = self.system.terms.find_symbol(name);
            let symbol = symbol.ok_or_else(|| self.error(value, format!("no enumeration has the value `{name}`")))?;
            if domain.symbols.contains(&symbol) {
                return Err(self.error(value, format!("`{name}` is listed twice")));
            }
            if domain.symbols.len() as i128 == MOST_VALUES {
                return Err(self.error(value, format!("the type is past the limit of {MOST_VALUES} values")));
            }
            domain.symbols.push(symbol);
        }
        Ok(domain)
    }

    pub fn of_type(&mut self, expr: &Expr) -> Result<Type, Error> {
        let operands = &expr.operands;
        let behind = |step: Selector<Domain>, inner: Type| -> Type {
            inner.into_iter().map(|(path, leaf)| ([vec![step.clone()], path].concat(), leaf)).collect()
        };
        let domain = match &expr.kind {
            Kind::Name(name) => return self.named_type(name, expr),
            Kind::Set => self.enumeration(operands)?,
            Kind::Optional => self.domain(&operands[0])?.with(self.none()),
            Kind::Op(Op::Or) => {
                let (left, right) = (self.domain(&operands[0])?, self.domain(&operands[1])?);
                if left.numbers.is_some() && right.numbers.is_some() {
                    return Err(self.error(expr, "a type has one range of numbers at most"));
                }
                left.union(&right)
            }
            Kind::Op(Op::Implies) => {
                let array = behind(Selector::Index(self.domain(&operands[0])?), self.of_type(&operands[1])?);
                return self.within_limits(array, expr);
            }
            Kind::Sequence => {
                let entries = behind(Selector::Entry(Domain::nat()), self.of_type(&operands[0])?);
                return self.within_limits([vec![(vec![Selector::Length], Domain::nat())], entries].concat(), expr);
            }
            Kind::Record(fields) => {
                let mut record = Type::new();
                for (field, operand) in fields.iter().zip(operands) {
                    record.extend(behind(Selector::Field(field.clone()), self.of_type(operand)?));
                    if record.len() > limits::PROPOSITIONS {
                        let cause = format!("the record is past the limit of {} fields", limits::PROPOSITIONS);
                        return Err(self.error(expr, cause));
                    }
                }
                return self.within_limits(record, expr);
            }
            _ => {
                let (least, greatest) = (self.integer(&operands[0])?, self.integer(&operands[1])?);
                match i128::from(greatest) - i128::from(least) {
                    ..0 => return Err(self.error(expr, "this range is empty")),
                    MOST_NUMBERS.. => {
                        let cause =
                            format!("the type is past the limit of {MOST_NUMBERS} values; `nat` and `int` have none");
                        return Err(self.error(expr, cause));
                    }
                    _ => Domain::range(least, greatest),
                }
            }
        };
        Ok(vec![(Vec::new(), domain)])
    }

    fn within_limits(&self, of_type: Type, expr: &Expr) -> Result<Type, Error> {
        const MOST_LEVELS: usize = 16;
        let ones = vec![1; self.system.terms.sorts.len()];
        let width = |step: &Selector<Domain>| step.index().map_or(1, |index| index.cut_at(0).count(&ones));
        let entries = of_type.iter().map(|(path, _)| path.iter().map(width).fold(1, usize::saturating_mul));
        if entries.fold(0, usize::saturating_add) > MOST_ENTRIES
            || of_type.iter().any(|leaf| leaf.0.len() > MOST_LEVELS)
        {
            let cause = format!("the type is past the limit of {MOST_ENTRIES} entries or {MOST_LEVELS} levels");
            return Err(self.error(expr, cause));
        }
        Ok(of_type)
    }
}
