//! AutoHyper's format of explicit states.

use rustc_hash::FxHashSet;

use super::syntax::{Lexicon, Parser, TokenKind};
use crate::error::Error;
use crate::limits;
use crate::model::Domain;
use crate::model::finite::{Model, Term, TermKind, When};
use crate::source::{Source, Span};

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

pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    let mut parser = Parser::new(source, Lexicon::HOA)?;
    let (mut names, mut initial, mut used) = (Vec::new(), None, Vec::new());
    while !parser.eat("--BODY--") {
        if !matches!(parser.peek(), "AP" | "Init") {
            return Err(parser.expected("`AP:`, `Init:` or `--BODY--`"));
        }
        let key = parser.take();
        parser.expect(":")?;
        match key {
            "AP" if names.is_empty() => names = propositions(&mut parser)?,
            "AP" => return Err(source.error_at(key, "the propositions are listed twice")),
            _ => initial.get_or_insert(Vec::new()).extend(states(&mut parser, &mut used)?),
        }
    }
    let initial = initial.ok_or_else(|| parser.error("the model has no `Init:` line"))?;
    let (mut declared, mut steps, mut holders) = (FxHashSet::default(), Vec::new(), vec![Vec::new(); names.len()]);
    let now = Term::variable(0);
    while !parser.eat("--END--") {
        parser.expect("State")?;
        parser.expect(":")?;
        let (span, number) = (parser.span(), state(&mut parser)?);
        if !declared.insert(number) {
            return Err(source.error(span, format!("state {number} is declared twice")));
        }
        parser.expect("{")?;
        while !parser.eat("}") {
            let (span, proposition) = (parser.span(), parser.number::<usize>("the number of a proposition, or `}`")?);
            let unknown =
                || source.error(span, format!("there are only {} propositions, numbered from 0", names.len()));
            holders.get_mut(proposition).ok_or_else(unknown)?.push(number);
            parser.eat(",");
        }
        let targets = among(now.clone().wrap(TermKind::Next), &states(&mut parser, &mut used)?);
        steps.push(Term::new(TermKind::And, vec![among(now.clone(), &[number]), targets]));
    }
    parser.expect_end()?;
    if let Some((number, span)) = used.iter().find(|(number, _)| !declared.contains(number)) {
        return Err(source.error(*span, format!("state {number} is not declared")));
    }
    let mut model = Model::new(source);
    let last = declared.iter().max().map_or(0, |&last| last as i128);
    model.declare(&Model::unused_name("state", &names), Domain::Range(0, last));
    model.require(When::Initially, among(now.clone(), &initial));
    model.require(When::EachStep, Term::new(TermKind::Or, steps));
    for (name, holders) in names.into_iter().zip(holders) {
        let definition = model.define(&name, among(now.clone(), &holders));
        model.shown.push((name, definition));
    }
    Ok(model)
}
