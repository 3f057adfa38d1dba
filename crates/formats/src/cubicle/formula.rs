//! Cubicle's formulas and terms. A quantifier reaches as far to the right as it can.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Sort, Term, Value, Var};
use hyperreg_model::source::Span;
use smallvec::SmallVec;

use super::{Global, Reader, Type, Typed, numbers};
use crate::syntax::{Parser, TokenKind};

impl<'a> Reader<'a, '_> {
    pub(super) fn formula(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let mut alternatives: SmallVec<[Term; 4]> = SmallVec::new();
        while alternatives.is_empty() || parser.eat("||") {
            let mut parts: SmallVec<[Term; 8]> = SmallVec::new();
            while parts.is_empty() || parser.eat("&&") {
                parts.push(parser.nested(|parser| self.unary(parser))?);
            }
            alternatives.push(self.system.terms.and(parts));
        }
        let left = self.system.terms.or(alternatives);
        if !matches!(parser.peek(), "=>" | "<=>") {
            return Ok(left);
        }
        let (operator, right) = (parser.take(), parser.nested(|parser| self.formula(parser))?);
        let terms = &mut self.system.terms;
        Ok(if operator == "=>" { terms.implies(left, right) } else { terms.equal(left, right) })
    }

    fn unary(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        match parser.peek() {
            "true" | "false" => Ok(if parser.take() == "true" { Term::TRUE } else { Term::FALSE }),
            "not" => {
                parser.take();
                let operand = parser.nested(|parser| self.unary(parser))?;
                Ok(self.system.terms.not(operand))
            }
            "(" => {
                parser.take();
                let inner = self.formula(parser)?;
                parser.expect(")").map(|()| inner)
            }
            "if" => {
                parser.take();
                let test = self.formula(parser)?;
                parser.expect("then")?;
                let then = self.formula(parser)?;
                parser.expect("else")?;
                let otherwise = parser.nested(|parser| self.unary(parser))?;
                Ok(self.system.terms.ite(test, then, otherwise))
            }
            "forall" | "exists" | "forall_other" | "exists_other" => self.quantified(parser),
            _ if parser.at(TokenKind::Name) && parser.text_ahead(1) == "(" => self.call(parser),
            _ => self.comparison(parser),
        }
    }

    fn quantified(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let (keyword, outer) = (parser.take(), self.locals.len());
        let mut binders = Vec::new();
        while binders.is_empty() || parser.eat("<>") {
            binders.push(self.bind(parser, &binders)?);
        }
        parser.expect(".")?;
        let mut range = vec![self.system.terms.distinct(&binders)];
        if keyword.ends_with("_other") {
            let Some(parameters) = &self.parameters else {
                return Err(parser.source.error_at(keyword, format!("`{keyword}` has no meaning in `init`")));
            };
            for &binder in &binders {
                range.extend(parameters.iter().map(|&parameter| self.system.terms.distinct(&[binder, parameter])));
            }
        }
        let body = self.formula(parser)?;
        self.locals.truncate(outer);
        let terms = &mut self.system.terms;
        Ok(if keyword.starts_with("forall") {
            let left_out: Vec<Term> = range.into_iter().map(|part| terms.not(part)).collect();
            let body = terms.or(left_out.into_iter().chain([body]));
            terms.forall(&binders, body)
        } else {
            let body = terms.and(range.into_iter().chain([body]));
            terms.exists(&binders, body)
        })
    }

    fn call(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let (place, name) = (parser.position, parser.take());
        // Inside its own body a predicate is not yet declared.
        let is_earlier = |body: usize| {
            let text = |at: usize| parser.source.slice(parser.tokens[at].span);
            (body..place).any(|at| text(at) == "}")
        };
        let Some(predicate) = self.predicates.get(name).filter(|predicate| is_earlier(predicate.body)).cloned() else {
            return Err(parser.source.error_at(name, format!("no predicate `{name}` is declared before this place")));
        };
        parser.take();
        let arguments = parser.list(")", |parser| self.term(parser))?;
        if arguments.len() != predicate.parameters.len() {
            let cause = format!("`{name}` takes {} arguments, not {}", predicate.parameters.len(), arguments.len());
            return Err(parser.source.error_at(name, cause));
        }
        let key = (predicate.body, arguments);
        if let Some(&known) = self.expansions.get(&key) {
            return Ok(known);
        }
        if self.system.terms.term_count() + self.expansions.len() > limits::TERMS {
            let cause = format!("with its predicates expanded, the file is past {} terms", limits::TERMS);
            return Err(parser.source.error_at(name, cause));
        }
        let own = predicate.parameters.into_iter().zip(key.1.iter().copied()).collect();
        let locals = std::mem::replace(&mut self.locals, own);
        let after = std::mem::replace(&mut parser.position, predicate.body);
        let expansion = self.braced(parser)?;
        (self.locals, parser.position) = (locals, after);
        self.expansions.insert(key, expansion);
        Ok(expansion)
    }

    fn comparison(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let (start, left) = (parser.span(), self.term(parser)?);
        if !matches!(parser.peek(), "=" | "<>" | "<" | "<=" | ">" | ">=") {
            return Err(parser.expected("a comparison"));
        }
        let (operator, right) = (parser.take(), self.term_of(parser, left.of)?);
        if matches!(operator, "=" | "<>") {
            let equal = self.system.terms.equal(left.term, right);
            return Ok(self.system.terms.signed(equal, operator == "="));
        }
        if left.of == Type::PROC {
            [left.term, right].into_iter().try_for_each(|it| self.expect_process(parser, start, it, "ordered"))?;
        } else if !left.of.is_number() {
            let cause = format!("the values of `{}` have no order", self.types[left.of.0].0);
            return Err(parser.source.error_at(operator, cause));
        }
        let (low, high) = if matches!(operator, "<" | ">=") { (left.term, right) } else { (right, left.term) };
        let less = self.system.terms.less(low, high);
        Ok(self.system.terms.signed(less, matches!(operator, "<" | ">")))
    }

    fn expect_process(&self, parser: &Parser, start: Span, term: Term, used: &str) -> Result<(), Error> {
        if self.system.terms.domain(term).as_sort() == Some(Sort::PROCESS) {
            return Ok(());
        }
        let names: Vec<&str> = self.outsiders.iter().map(|outsider| outsider.name.as_str()).collect();
        let cause = format!("this may be `{}`, which is no process and cannot be {used}", names.join("` or `"));
        Err(parser.source.error(parser.since(start), cause))
    }

    pub(super) fn term_of(&mut self, parser: &mut Parser<'a>, expected: Type) -> Result<Term, Error> {
        let (start, found) = (parser.span(), self.term(parser)?);
        self.expect_type(parser, start, found, expected)
    }

    pub(super) fn expect_type(
        &self,
        parser: &Parser,
        start: Span,
        found: Typed,
        expected: Type,
    ) -> Result<Term, Error> {
        if found.of != expected {
            let [expected, found] = [expected, found.of].map(|of| self.types[of.0].0);
            let cause = format!("expected a value of type `{expected}`, found one of type `{found}`");
            return Err(parser.source.error(parser.since(start), cause));
        }
        Ok(found.term)
    }

    pub(super) fn index(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let (start, index) = (parser.span(), parser.nested(|parser| self.term_of(parser, Type::PROC))?);
        self.expect_process(parser, start, index, "an index").map(|()| index)
    }

    pub(super) fn expect_arity(&self, parser: &Parser, name: &str, variable: Var, count: usize) -> Result<(), Error> {
        let cause = match self.system.terms.variable(variable).indices.len() {
            arity if arity == count => return Ok(()),
            0 => format!("`{name}` is no array"),
            1 => format!("`{name}` takes one index"),
            arity => format!("`{name}` takes {arity} indices"),
        };
        Err(parser.source.error_at(name, cause))
    }

    pub(super) fn local(&self, name: &str) -> Option<Typed> {
        self.locals.iter().rev().find(|(known, _)| *known == name).map(|&(_, typed)| typed)
    }

    pub(super) fn unknown(&self, parser: &Parser, name: &str) -> Error {
        let known = self.globals.keys().copied().chain(self.locals.iter().map(|&(name, _)| name));
        parser.source.error_at(name, format!("unknown name `{name}`{}", nearest(name, known)))
    }

    /// A term without arithmetic.
    pub(super) fn operand(&mut self, parser: &mut Parser<'a>) -> Result<Typed, Error> {
        let start = parser.span();
        Ok(if parser.eat("#") {
            let number: usize = numbers::whole(parser, "the number of a process")?;
            if !(1..=self.system.terms.sorts[0].fixed.unwrap_or(0)).contains(&number) {
                let cause = format!("`#{number}` is not among the processes that `number_procs` declares");
                return Err(parser.source.error(parser.since(start), cause));
            }
            Typed { term: self.system.terms.constant(Value::process(number - 1)), of: Type::PROC }
        } else if parser.at(TokenKind::Number) {
            self.literal(parser)?
        } else {
            let name = parser.name("a variable, a constructor, a number or a process")?;
            match self.globals.get(name) {
                Some(&Global::Constructor(typed)) => typed,
                Some(&Global::Variable { variable, of, .. }) => {
                    let indices = if parser.eat("[") { parser.list("]", |it| self.index(it))? } else { Vec::new() };
                    self.expect_arity(parser, name, variable, indices.len())?;
                    let term = match self.outside_value(name) {
                        Some(value) => self.system.terms.constant(value),
                        None => self.system.terms.read(variable, 0, &indices),
                    };
                    Typed { term, of }
                }
                None => self.local(name).ok_or_else(|| self.unknown(parser, name))?,
            }
        })
    }
}
