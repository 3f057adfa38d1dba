//! Cubicle's transitions. All the assignments of one happen at once.

use hyperreg_model::error::Error;
use hyperreg_model::rules::{Binder, Domain, Kind, Rule, Term, Update};
use hyperreg_model::source::Span;

use super::{Global, Reader, Type, Typed};
use crate::syntax::{Parser, TokenKind};

/// A condition, and the value where it is the first that holds.
type Case = (Term, Term);

impl<'a> Reader<'a, '_> {
    pub(super) fn transition(&mut self, parser: &mut Parser<'a>) -> Result<(), Error> {
        parser.take();
        let (span, name) = (parser.span(), parser.name("the name of a transition")?);
        let parameters = self.parameter_list(parser)?;
        self.parameters = Some(parameters.clone());
        let written = if parser.eat("requires") { self.braced(parser)? } else { Term::TRUE };
        let distinct = self.system.terms.distinct(&parameters);
        let guard = self.system.terms.and([distinct, written]);
        let mut rule = Rule { span, ..Rule::new(name, parameters, guard, Vec::new()) };
        parser.expect("{")?;
        while parser.eat("let") {
            if !parser.peek().starts_with(|first: char| first.is_ascii_lowercase()) {
                return Err(parser.expected("a name that starts with a small letter"));
            }
            let name = parser.take();
            parser.expect("=")?;
            let value = self.term(parser)?;
            parser.expect("in")?;
            self.locals.push((name, value));
        }
        while !parser.eat("}") {
            self.assignment(parser, &mut rule)?;
            if parser.peek() != "}" && !parser.eat(";") {
                return Err(parser.expected("`;` or `}`"));
            }
        }
        self.system.rules.push(rule);
        Ok(())
    }

    fn assignment(&mut self, parser: &mut Parser<'a>, rule: &mut Rule) -> Result<(), Error> {
        let (span, name) = (parser.span(), parser.name("a variable to assign")?);
        let (variable, of) = match self.globals.get(name) {
            Some(&Global::Variable { variable, of, is_const: false }) => (variable, of),
            Some(_) => return Err(parser.source.error(span, format!("`{name}` is a constant"))),
            None => return Err(self.unknown(parser, name)),
        };
        if rule.update(variable).is_some() {
            let cause = format!("this transition assigns `{name}` twice; give all its new values in one `case`");
            return Err(parser.source.error(span, cause));
        }
        // A new name among the indices stands for every process, and needs a `case`.
        let own = self.system.terms.variable(variable).indices.clone();
        let (outer, mut next) = (self.locals.len(), own.iter());
        let mut index = |parser: &mut Parser<'a>| {
            let name = parser.peek();
            let is_new = parser.at(TokenKind::Name) && self.local(name).is_none() && !self.globals.contains_key(name);
            let Some(&binder) = next.next().filter(|_| is_new) else { return self.index(parser) };
            let term = self.system.terms.bound(binder);
            self.locals.push((parser.take(), Typed { term, of: Type::PROC }));
            Ok(term)
        };
        let indices = if parser.eat("[") { parser.list("]", &mut index)? } else { Vec::new() };
        self.expect_arity(parser, name, variable, indices.len())?;
        parser.expect(":=")?;
        let value = if parser.eat("case") {
            let (cases, last) = self.cases(parser, of)?;
            // As in Cubicle's proofs, an entry for which no case holds takes any value.
            let last = last.unwrap_or_else(|| self.choice(rule, (name, span), &own, of));
            cases.into_iter().rev().fold(last, |rest, (test, then)| self.system.terms.ite(test, then, rest))
        } else if let Some(&(new, _)) = self.locals.get(outer) {
            return Err(parser.source.error_at(new, format!("`{new}` is no parameter, so the value must be a `case`")));
        } else if parser.eat(".") || parser.eat("?") {
            self.choice(rule, (name, span), &[], of)
        } else {
            self.term_of(parser, of)?
        };
        self.locals.truncate(outer);
        let unchanged = self.system.terms.unchanged(variable, 0);
        let value = self.system.terms.assign(variable, unchanged, &indices, value);
        rule.updates.push(Update { variable, value: self.within_limit(parser.source, span, value)? });
        Ok(())
    }

    /// A value that the rule picks freely for each entry with these indices.
    fn choice(&mut self, rule: &mut Rule, (name, span): (&str, Span), indices: &[Binder], of: Type) -> Term {
        let (terms, unique) = (&mut self.system.terms, format!("{name}?{}", self.system.rules.len()));
        let domains: Vec<Domain> = indices.iter().map(|&index| terms.binder_domain(index).clone()).collect();
        let choice = terms.add_variable(&unique, &domains, self.types[of.0].1.clone(), Kind::Choice, span);
        rule.choices.push(choice);
        let arguments: Vec<Term> = indices.iter().map(|&index| terms.bound(index)).collect();
        terms.read(choice, 0, &arguments)
    }

    /// The conditions with their values, and the value after `_` if there is one.
    fn cases(&mut self, parser: &mut Parser<'a>, of: Type) -> Result<(Vec<Case>, Option<Term>), Error> {
        let mut cases = Vec::new();
        parser.expect("|")?;
        while cases.is_empty() || parser.eat("|") {
            let test = if parser.eat("_") { None } else { Some(self.formula(parser)?) };
            parser.expect(":")?;
            let value = self.term_of(parser, of)?;
            let Some(test) = test else { return Ok((cases, Some(value))) };
            cases.push((test, value));
        }
        Ok((cases, None))
    }
}
