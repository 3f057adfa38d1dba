//! AutoHyper's formats of explicit states: with propositions, and with typed variables.

use std::collections::BTreeMap;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Model, Term, TermKind, When};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::{Domain, Value, limits};
use rustc_hash::FxHashSet;

use super::syntax::{Lexicon, Parser, TokenKind};

/// A state's number, within the limit.
pub(super) fn state(parser: &mut Parser) -> Result<usize, Error> {
    if parser.peek().parse::<usize>().is_ok_and(|number| number >= limits::STATES) {
        return Err(parser.error(format!("the model is past the limit of {} states", limits::STATES)));
    }
    parser.number("the number of a state")
}

pub(super) fn propositions(parser: &mut Parser) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    while let (span, Some(name)) = (parser.span(), parser.quoted()) {
        if names.len() == limits::PROPOSITIONS {
            return Err(parser.source.error(span, format!("past the limit of {} propositions", limits::PROPOSITIONS)));
        }
        if names.contains(&name) {
            return Err(parser.source.error(span, format!("the proposition `{name}` is listed twice")));
        }
        names.push(name);
    }
    Ok(names)
}

fn states(parser: &mut Parser, used: &mut Vec<(usize, Span)>) -> Result<Vec<usize>, Error> {
    let mut found = Vec::new();
    while parser.at(TokenKind::Number) {
        let (span, number) = (parser.span(), state(parser)?);
        used.push((number, span));
        found.push(number);
    }
    Ok(found)
}

/// The variable is one of these numbers.
pub(super) fn among(variable: Term, numbers: &[usize]) -> Term {
    Term::new(TermKind::Or, numbers.iter().map(|&number| variable.clone().equals(Term::number(number))).collect())
}

/// A proposition or a variable, and the states in which it has each value. False is not listed.
struct Column {
    name: String,
    is_number: bool,
    holders: BTreeMap<Value, Vec<usize>>,
}

impl Column {
    fn new(name: String, is_number: bool) -> Column {
        Column { name, is_number, holders: BTreeMap::new() }
    }

    fn set(&mut self, state: usize, value: Value) {
        if value != Value::Bool(false) {
            self.holders.entry(value).or_default().push(state);
        }
    }

    fn term(self, now: &Term) -> Term {
        if !self.is_number {
            return among(now.clone(), &self.holders.into_values().next().unwrap_or_default());
        }
        let branches =
            self.holders.into_iter().flat_map(|(value, states)| [among(now.clone(), &states), Term::constant(value)]);
        let branches = branches.chain([Term::truth(true), Term::number(0)]);
        Term::new(TermKind::Case, branches.collect()).wrap(TermKind::ToNumber)
    }
}

/// The beginning of `("name" type)` or `("name" value)`.
fn pair_name(parser: &mut Parser) -> Result<(Span, String), Error> {
    parser.expect("(")?;
    let span = parser.span();
    parser.quoted().map(|name| (span, name)).ok_or_else(|| parser.expected("a name in quotation marks"))
}

fn variables(parser: &mut Parser) -> Result<Vec<Column>, Error> {
    let mut columns: Vec<Column> = Vec::new();
    while parser.peek() == "(" {
        let (span, name) = pair_name(parser)?;
        if columns.len() == limits::PROPOSITIONS {
            return Err(parser.source.error(span, format!("past the limit of {} variables", limits::PROPOSITIONS)));
        }
        if columns.iter().any(|column| column.name == name) {
            return Err(parser.source.error(span, format!("the variable `{name}` is listed twice")));
        }
        if !matches!(parser.peek(), "Int" | "Bool") {
            return Err(parser.expected("`Int` or `Bool`"));
        }
        columns.push(Column::new(name, parser.take() == "Int"));
        parser.expect(")")?;
    }
    Ok(columns)
}

/// `{("x" 3) ("y" true) "z"}`. A bare name is true, and a Boolean that is left out is false.
fn typed_values(parser: &mut Parser, state: usize, columns: &mut [Column]) -> Result<(), Error> {
    let mut given = vec![false; columns.len()];
    parser.expect("{")?;
    while parser.peek() != "}" {
        let (start, bare) = (parser.span(), parser.quoted());
        let is_bare = bare.is_some();
        let (span, name) = bare.map_or_else(|| pair_name(parser), |name| Ok((start, name)))?;
        let hint = || nearest(&name, columns.iter().map(|column| column.name.as_str()));
        let unknown = || parser.source.error(span, format!("unknown variable `{name}`{}", hint()));
        let at = columns.iter().position(|column| column.name == name).ok_or_else(unknown)?;
        if std::mem::replace(&mut given[at], true) {
            return Err(parser.source.error(span, format!("`{name}` has two values in this state")));
        }
        if is_bare && columns[at].is_number {
            return Err(parser.source.error(span, format!("`{name}` is a number, so it needs a value")));
        } else if is_bare {
            columns[at].set(state, Value::Bool(true));
            continue;
        }
        let value = match parser.peek() {
            _ if columns[at].is_number => {
                let sign = if parser.eat("-") { -1 } else { 1 };
                Value::Number(sign * i128::from(parser.number::<i64>("a number")?))
            }
            "true" | "false" => Value::Bool(parser.take() == "true"),
            _ => return Err(parser.expected("`true` or `false`")),
        };
        columns[at].set(state, value);
        parser.expect(")")?;
    }
    match (0..given.len()).find(|&at| !given[at] && columns[at].is_number) {
        Some(at) => Err(parser.error(format!("this state gives `{}` no value", columns[at].name))),
        None => parser.expect("}"),
    }
}

/// `{0 2}`, the true propositions, or `[t f t]`, the value of each.
fn truth_values(parser: &mut Parser, state: usize, columns: &mut [Column]) -> Result<(), Error> {
    if parser.eat("[") {
        for column in columns {
            if !matches!(parser.peek(), "t" | "f") {
                return Err(parser.expected(&format!("`t` or `f` for `{}`", column.name)));
            }
            column.set(state, Value::Bool(parser.take() == "t"));
        }
        return parser.expect("]");
    }
    parser.expect("{")?;
    while !parser.eat("}") {
        let (span, proposition) = (parser.span(), parser.number::<usize>("the number of a proposition, or `}`")?);
        let count = columns.len();
        let unknown = || parser.source.error(span, format!("there are only {count} propositions, numbered from 0"));
        columns.get_mut(proposition).ok_or_else(unknown)?.set(state, Value::Bool(true));
        parser.eat(",");
    }
    Ok(())
}

pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    let mut parser = Parser::new(source, Lexicon::EXPLICIT)?;
    let (mut columns, mut initial, mut used, mut is_typed) = (Vec::new(), None, Vec::new(), false);
    // AutoHyper's first release has no colons and no `--END--`.
    let is_first_release = parser.peek() == "aps";
    while !parser.eat("--BODY--") {
        if !matches!(parser.peek(), "AP" | "Variables" | "Init" | "aps" | "init") {
            return Err(parser.expected("`AP:`, `Variables:`, `Init:` or `--BODY--`"));
        }
        let key = parser.take();
        if key.starts_with(char::is_uppercase) {
            parser.expect(":")?;
        }
        match key {
            "Init" | "init" => initial.get_or_insert(Vec::new()).extend(states(&mut parser, &mut used)?),
            _ if !columns.is_empty() => return Err(source.error_at(key, "the propositions are listed twice")),
            "Variables" => (columns, is_typed) = (variables(&mut parser)?, true),
            _ => columns = propositions(&mut parser)?.into_iter().map(|name| Column::new(name, false)).collect(),
        }
    }
    let initial = initial.ok_or_else(|| parser.error("the model has no `Init:` line"))?;
    let (mut declared, mut steps, now) = (FxHashSet::default(), Vec::new(), Term::variable(0));
    while !(parser.eat("--END--") || is_first_release && parser.at(TokenKind::End)) {
        parser.expect("State")?;
        parser.expect(":")?;
        let (span, number) = (parser.span(), state(&mut parser)?);
        if !declared.insert(number) {
            return Err(source.error(span, format!("state {number} is declared twice")));
        }
        (if is_typed { typed_values } else { truth_values })(&mut parser, number, &mut columns)?;
        let targets = among(now.clone().wrap(TermKind::Next), &states(&mut parser, &mut used)?);
        steps.push(Term::new(TermKind::And, vec![among(now.clone(), &[number]), targets]));
    }
    parser.expect_end()?;
    if let Some((number, span)) = used.iter().find(|(number, _)| !declared.contains(number)) {
        return Err(source.error(*span, format!("state {number} is not declared")));
    }
    let (mut model, last) = (Model::new(source), declared.iter().max().map_or(0, |&last| last as i128));
    let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    model.declare(&Model::unused_name("state", &names), Domain::Range(0, last));
    model.require(When::Initially, among(now.clone(), &initial));
    model.require(When::EachStep, Term::new(TermKind::Or, steps));
    for (name, column) in names.into_iter().zip(columns) {
        let definition = model.define(&name, column.term(&now));
        model.shown.push((name, definition));
    }
    Ok(model)
}
