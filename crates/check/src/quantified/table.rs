//! Terms in a form that can be stored: a table that names variables and symbols. Reading a table
//! checks its types, so whatever it holds, the result is well-formed.

use hyperreg_model::limits;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Kind, Node, Side, Sort, Symbol, Term, Terms, Value, Var};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Checked;

/// A term with its free binders. In a [`Stored`], the numbers are places in the table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub binders: Vec<Binder>,
    pub body: Term,
}

impl Open {
    pub fn closed(body: Term) -> Open {
        Open { binders: Vec::new(), body }
    }

    /// The body, which must be a condition without free binders.
    pub(crate) fn condition(&self, terms: &Terms) -> Checked<Term> {
        let is_fit = self.binders.is_empty() && terms.is_boolean(self.body);
        if is_fit { Ok(self.body) } else { Err("a closed condition is expected".to_owned()) }
    }

    /// The body for other binders, which must have the same domains as its own.
    pub fn at(&self, terms: &mut Terms, binders: &[Binder]) -> Checked<Term> {
        let domains =
            |binders: &[Binder]| binders.iter().map(|&it| terms.binder_domain(it).clone()).collect::<Vec<_>>();
        if domains(&self.binders) != domains(binders) {
            return Err("a term has the wrong parameters".to_owned());
        }
        let map: Vec<_> = self.binders.iter().zip(binders).map(|(&own, &new)| (own, terms.bound(new))).collect();
        Ok(terms.substitute(self.body, &map))
    }
}

/// A part of a proof that holds terms.
pub trait Parts: Clone {
    fn parts(&mut self) -> Vec<&mut Open>;
}

impl<T: Parts> Parts for Vec<T> {
    fn parts(&mut self) -> Vec<&mut Open> {
        self.iter_mut().flat_map(T::parts).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Constant {
    Bool(bool),
    Number(i64),
    Missing,
    None,
    Symbol(String),
    Element(u32, u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Set {
    booleans: bool,
    numbers: Option<(i64, i64)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_open_ended: bool,
    symbols: Vec<Constant>,
    sorts: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Constant(Constant),
    Bound(Binder),
    Read(String),
    ReadNext(String),
    Not,
    And,
    Or,
    If,
    Equal,
    Less,
    Arithmetic(Arithmetic),
    In(Set),
    Forall(Binder),
    Exists(Binder),
    Count(Binder),
    Sum(Binder),
    Extreme(Side, Binder),
    End(Side, u32),
    Neighbour(Side, bool),
    /// Sets of processes have no place in these proofs. Reading refuses them.
    Member,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored<T> {
    pub content: T,
    binders: Vec<(String, Set)>,
    /// Each operand is an earlier row.
    rows: Vec<(Operation, Vec<Term>)>,
}

fn write_value(terms: &Terms, value: Value) -> Constant {
    match value {
        Value::MISSING => Constant::Missing,
        Value::NONE => Constant::None,
        Value::Bool(truth) => Constant::Bool(truth),
        Value::Number(number) => Constant::Number(number),
        Value::Symbol(symbol) => Constant::Symbol(terms.symbol_name(symbol).to_owned()),
        Value::Element(sort, at) => Constant::Element(sort.0, at),
    }
}

fn write_domain(terms: &Terms, domain: &Domain) -> Set {
    let symbols = domain.symbols.iter().map(|&symbol| write_value(terms, Value::Symbol(symbol))).collect();
    Set {
        booleans: domain.booleans,
        numbers: domain.numbers,
        is_open_ended: domain.is_open_ended,
        symbols,
        sorts: domain.sorts.iter().map(|it| it.0).collect(),
    }
}

fn read_sort(terms: &Terms, sort: u32) -> Checked<Sort> {
    if (sort as usize) < terms.sorts.len() { Ok(Sort(sort)) } else { Err(format!("there is no sort {sort}")) }
}

fn read_value(terms: &Terms, constant: &Constant) -> Checked<Value> {
    Ok(match constant {
        Constant::Bool(truth) => Value::Bool(*truth),
        Constant::Number(number) => Value::Number(*number),
        Constant::Missing => Value::MISSING,
        Constant::None => Value::NONE,
        Constant::Symbol(name) => Value::Symbol(terms.find_symbol(name).ok_or(format!("there is no value `{name}`"))?),
        Constant::Element(sort, at) => match terms.sorts[read_sort(terms, *sort)?.0 as usize].fixed {
            Some(size) if (*at as usize) < size => Value::Element(Sort(*sort), *at),
            _ => return Err("an element is named that need not exist".to_owned()),
        },
    })
}

fn read_domain(terms: &Terms, set: &Set) -> Checked<Domain> {
    let mut domain = Domain { booleans: set.booleans, numbers: set.numbers, ..Domain::default() };
    domain.is_open_ended = set.is_open_ended;
    if domain.is_open_ended && !domain.is_unbounded() {
        return Err("a type without a bound has both bounds".to_owned());
    }
    for constant in &set.symbols {
        let value @ Value::Symbol(Symbol(_)) = read_value(terms, constant)? else {
            return Err("a symbol is expected".to_owned());
        };
        domain = domain.with(value);
    }
    for &sort in &set.sorts {
        domain = domain.union(&Domain::sort(read_sort(terms, sort)?));
    }
    let is_empty = domain == Domain::default() || set.numbers.is_some_and(|(least, greatest)| least > greatest);
    if is_empty { Err("a type is empty".to_owned()) } else { Ok(domain) }
}

impl<T> Stored<T> {
    /// Other content over the same table.
    pub fn with<U>(&self, content: U) -> Stored<U> {
        Stored { content, binders: self.binders.clone(), rows: self.rows.clone() }
    }
}

impl<T: Parts> Stored<T> {
    pub fn export(terms: &Terms, mut content: T) -> Stored<T> {
        let (mut binders, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |binder: Binder| {
            *numbers.entry(binder).or_insert_with(|| {
                binders.push((terms.binder_name(binder).to_owned(), write_domain(terms, terms.binder_domain(binder))));
                Binder(binders.len() as u32 - 1)
            })
        };
        let all = terms.subterms(content.parts().iter().map(|part| part.body));
        let place = |term: Term| Term(all.partition_point(|&other| other < term) as u32);
        let mut rows = Vec::new();
        for &term in &all {
            let operation = match terms.node(term) {
                Node::Constant(value) => Operation::Constant(write_value(terms, *value)),
                Node::Bound(binder) => Operation::Bound(number(*binder)),
                Node::Read { variable, trace: 0, .. } => Operation::Read(terms.variable(*variable).name.clone()),
                Node::Read { variable, .. } => Operation::ReadNext(terms.variable(*variable).name.clone()),
                Node::Not(_) => Operation::Not,
                Node::And(_) => Operation::And,
                Node::Or(_) => Operation::Or,
                Node::If(..) => Operation::If,
                Node::Equal(..) => Operation::Equal,
                Node::Less(..) => Operation::Less,
                Node::Arithmetic(op, ..) => Operation::Arithmetic(*op),
                Node::In(_, domain) => Operation::In(write_domain(terms, domain)),
                Node::Forall(binder, _) => Operation::Forall(number(*binder)),
                Node::Exists(binder, _) => Operation::Exists(number(*binder)),
                Node::Count(binder, _) => Operation::Count(number(*binder)),
                Node::Sum(binder, _) => Operation::Sum(number(*binder)),
                Node::Extreme(side, binder, _) => Operation::Extreme(*side, number(*binder)),
                Node::End(side, sort) => Operation::End(*side, sort.0),
                Node::Neighbour { side, wraps, .. } => Operation::Neighbour(*side, *wraps),
                Node::Member(..) => Operation::Member,
            };
            rows.push((operation, terms.node(term).operands().into_iter().map(place).collect()));
        }
        for part in content.parts() {
            *part = Open { binders: part.binders.iter().map(|&it| number(it)).collect(), body: place(part.body) };
        }
        Stored { content, binders, rows }
    }

    /// The content in these terms, with fresh binders. It reads no choice, and no trace beyond the last.
    pub fn import(&self, terms: &mut Terms, last_trace: usize) -> Checked<T> {
        let mut binders = Vec::new();
        for (name, set) in &self.binders {
            let domain = read_domain(terms, set)?;
            binders.push(terms.binder(name, domain));
        }
        let binder = |number: &Binder| binders.get(number.0 as usize).copied().ok_or("a binder is not declared");
        let variables: FxHashMap<String, Var> =
            terms.state_variables().map(|variable| (terms.variable(variable).name.clone(), variable)).collect();
        let mut made: Vec<Term> = Vec::new();
        for (row, (operation, operands)) in self.rows.iter().enumerate() {
            let operands: Option<Vec<Term>> = operands.iter().map(|at| made.get(at.0 as usize).copied()).collect();
            let operands = operands.ok_or(format!("row {row} has an operand that is no earlier row"))?;
            let are_boolean = operands.iter().all(|&operand| terms.is_boolean(operand));
            let term = match (operation, &operands[..]) {
                (Operation::Constant(constant), []) => terms.constant(read_value(terms, constant)?),
                (Operation::Bound(number), []) => terms.bound(binder(number)?),
                (Operation::Read(name) | Operation::ReadNext(name), arguments) => {
                    let trace = usize::from(matches!(operation, Operation::ReadNext(_)));
                    let variable = *variables.get(name).ok_or(format!("there is no variable `{name}`"))?;
                    debug_assert_ne!(terms.variable(variable).kind, Kind::Choice);
                    if trace > last_trace || arguments.len() != terms.variable(variable).indices.len() {
                        return Err(format!("row {row} cannot read `{name}` in this way"));
                    }
                    terms.read(variable, trace, arguments)
                }
                (Operation::Not, &[operand]) if are_boolean => terms.not(operand),
                (Operation::And, _) if are_boolean => terms.and(operands),
                (Operation::Or, _) if are_boolean => terms.or(operands),
                (Operation::If, &[test, then, other]) if terms.is_boolean(test) => terms.ite(test, then, other),
                (Operation::Equal, &[left, right]) => terms.equal(left, right),
                (Operation::Less, &[left, right]) => terms.less(left, right),
                (Operation::Arithmetic(op), &[left, right]) => terms.arithmetic(*op, left, right),
                (Operation::In(set), &[operand]) => terms.within(operand, &read_domain(terms, set)?),
                (Operation::Forall(number), &[body]) if are_boolean => terms.forall(&[binder(number)?], body),
                (Operation::Exists(number), &[body]) if are_boolean => terms.exists(&[binder(number)?], body),
                (Operation::Count(number), &[body]) if are_boolean => terms.count(binder(number)?, body),
                (Operation::Sum(number), &[body]) if terms.are_finite(&[binder(number)?]) => {
                    terms.sum(binder(number)?, body)
                }
                (Operation::Extreme(side, number), &[body]) if terms.are_finite(&[binder(number)?]) => {
                    terms.extreme(*side, binder(number)?, body)
                }
                (Operation::End(side, sort), []) => terms.end(*side, read_sort(terms, *sort)?),
                (Operation::Neighbour(side, wraps), &[of]) => terms.neighbour(*side, *wraps, of),
                _ => return Err(format!("row {row} has the wrong operands")),
            };
            if terms.depth(term) as usize > 4 * limits::NESTING {
                return Err(format!("row {row} is nested too deeply"));
            }
            made.push(term);
        }
        let mut content = self.content.clone();
        for part in content.parts() {
            let own: Vec<Binder> = part.binders.iter().map(binder).collect::<Result<_, _>>()?;
            let body = *made.get(part.body.0 as usize).ok_or("a term is not in the table")?;
            let repeats = (0..own.len()).any(|at| own[..at].contains(&own[at]));
            if repeats || terms.free(body).iter().any(|free| !own.contains(free)) {
                return Err("the parameters of a term are not its free binders".to_owned());
            }
            *part = Open { binders: own, body };
        }
        Ok(content)
    }
}
