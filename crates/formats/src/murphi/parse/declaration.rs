//! Constants, types, variables, procedures and functions.

use std::rc::Rc;

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Domain, SortInfo, Value};
use hyperreg_model::source::Span;
use rustc_hash::FxHashSet;

use super::{Meaning, Reader, Varied, unsupported};
use crate::murphi::sizes::{Constant, Size};
use crate::murphi::tree::{Body, Counted, Expr, Global, Parameter, Root, Routine, Slot};
use crate::murphi::types::{Field, Shape, TypeId};
use crate::syntax::TokenKind;

impl<'a> Reader<'a> {
    /// `a, b, c :`
    fn names_and_colon(&mut self) -> Result<Vec<&'a str>, Error> {
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") {
            names.push(self.parser.name("a name")?);
        }
        self.expect(":").map(|()| names)
    }

    /// Any sections of constants, types and variables. Returns the local variables.
    pub(super) fn declarations(&mut self) -> Result<Vec<(Slot, TypeId)>, Error> {
        let mut locals = Vec::new();
        while matches!(self.word(), "const" | "type" | "var") {
            let section = self.word();
            self.parser.take();
            while self.parser.at(TokenKind::Name) {
                if !matches!(self.parser.text_ahead(1), ":" | ",") {
                    if unsupported(self.parser.peek()).is_some() {
                        return Err(self.expected("a declaration"));
                    } else if !self.any_word().is_empty() {
                        break;
                    }
                }
                let names = self.names_and_colon()?;
                match section {
                    "const" => self.constant_declaration(&names)?,
                    "type" => {
                        let of = self.named_type(names[0])?;
                        names.into_iter().try_for_each(|name| self.declare(name, Meaning::Type(of)))?;
                    }
                    _ => self.variable_declaration(&names, &mut locals)?,
                }
                self.skip_semicolons();
            }
        }
        Ok(locals)
    }

    fn constant_of(&self, expr: &Expr) -> Result<Value, Error> {
        expr.as_declared().ok_or_else(|| self.error(expr.span, "this has no constant value"))
    }

    /// The value of an expression that is the same at every size.
    pub(super) fn number_of(&self, expr: &Expr) -> Result<i64, Error> {
        let number = self.declared_number(expr)?;
        expr.constant().map(|_| number).ok_or_else(|| self.error(expr.span, "this must not depend on a size"))
    }

    fn declared_number(&self, expr: &Expr) -> Result<i64, Error> {
        match self.constant_of(expr)? {
            Value::Number(number) => Ok(number),
            _ => Err(self.error(expr.span, "expected an integer")),
        }
    }

    fn constant_declaration(&mut self, names: &[&'a str]) -> Result<(), Error> {
        let expr = Rc::new(self.expression()?);
        let (written, needs, is_global) = (self.constant_of(&expr)?, self.sizes.take_uses(expr.span), self.scope == 0);
        for &name in names {
            let changed = self.constants.changed.iter().find(|changed| is_global && changed.name == name);
            let value = changed.map_or(written, |changed| Value::Number(changed.value));
            self.declare(name, Meaning::Constant(value, expr.of, Some(self.sizes.constants.len())))?;
            let (name, is_derived) = (name.to_owned(), expr.constant().is_none());
            let is_counted = is_derived || is_global && self.constants.counted.contains(&name);
            self.program
                .counted
                .extend(is_derived.then(|| (self.sizes.constants.len(), Counted::Defined(expr.clone()))));
            self.sizes.constants.push(Constant { name, value, is_global, is_counted, needs: needs.clone() });
        }
        Ok(())
    }

    fn variable_declaration(&mut self, names: &[&'a str], locals: &mut Vec<(Slot, TypeId)>) -> Result<(), Error> {
        let of = self.type_expression()?;
        for &name in names {
            if self.scope > 0 {
                locals.push((self.declare_local(name, of, true)?, of));
                continue;
            }
            let span = self.parser.source.span_of(name);
            self.declare(name, Meaning::Variable { root: Root::Global(self.global_leaves), of, is_writable: true })?;
            self.global_leaves += self.program.types[of].leaves;
            self.within_limit(span, self.global_leaves)?;
            self.program.globals.push(Global { name: name.to_owned(), of, span });
        }
        Ok(())
    }

    fn within_limit(&self, span: Span, leaves: usize) -> Result<(), Error> {
        if leaves > limits::VARIABLES {
            return Err(self.error(span, format!("past the limit of {} variables and fields", limits::VARIABLES)));
        }
        Ok(())
    }

    pub(super) fn type_expression(&mut self) -> Result<TypeId, Error> {
        self.named_type("")
    }

    pub(super) fn simple_type(&mut self) -> Result<TypeId, Error> {
        let (start, of) = (self.parser.span(), self.type_expression()?);
        if !self.program.types[of].is_simple() {
            return Err(self.error(self.parser.since(start), "expected a simple type, not an array or a record"));
        }
        self.listed(of, start)
    }

    /// A type, which takes the name if it is new.
    fn named_type(&mut self, name: &str) -> Result<TypeId, Error> {
        let (start, word) = (self.parser.span(), self.any_word());
        if let Some(Meaning::Type(of)) = self.meaning() {
            self.parser.take();
            return Ok(of);
        }
        if self.eat("boolean") {
            return Ok(TypeId::BOOLEAN);
        }
        if !matches!(word, "enum" | "scalarset" | "union" | "array" | "record" | "multiset") {
            let bounds = [self.expression()?, self.expect("..").and_then(|()| self.expression())?];
            return self.range(name, bounds);
        }
        self.parser.take();
        let name = if name.is_empty() { word } else { name };
        let (shape, domain) = self.nested(|it| match word {
            "enum" => it.enumeration(name).map(|domain| (Shape::Plain, domain)),
            "scalarset" => it.scalarset(name).map(|domain| (Shape::Scalarset, domain)),
            "union" => it.union(),
            "array" => it.array().map(|shape| (shape, Domain::default())),
            "multiset" => it.multiset_type().map(|shape| (shape, Domain::default())),
            _ => it.record().map(|shape| (shape, Domain::default())),
        })?;
        let of = self.program.types.add(name, shape, domain);
        if self.program.types[of].depth > limits::NESTING {
            return Err(self.parser.too_deep());
        }
        self.within_limit(start, self.program.types[of].leaves).map(|()| of)
    }

    fn enumeration(&mut self, type_name: &str) -> Result<Domain, Error> {
        self.expect("{")?;
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") && self.word() != "}" {
            names.push(self.parser.name("a name")?);
        }
        self.expect("}")?;
        let domain = Domain::enumeration(names.iter().map(|name| self.program.terms.symbol(name)));
        // The members have a type of their own, which has the same values as the one being declared.
        let of = self.program.types.add(type_name, Shape::Plain, domain.clone());
        for (name, &symbol) in names.into_iter().zip(&domain.symbols) {
            self.declare(name, Meaning::Constant(Value::Symbol(symbol), of, None))?;
        }
        Ok(domain)
    }

    fn add_sort(&mut self, name: &str, size: &Expr, count: i128) -> Result<Domain, Error> {
        if !(1..=limits::SIZE as i128).contains(&count) {
            return Err(self.error(size.span, format!("the size must be 1 to {}, but it is {count}", limits::SIZE)));
        }
        let terms = &mut self.program.terms;
        let is_taken = name == "scalarset" || terms.sorts.iter().any(|sort| sort.name == name);
        let name = if is_taken { format!("{name}_{}", terms.sorts.len() + 1) } else { name.to_owned() };
        let sort = terms.add_sort(SortInfo { declared: Some(count as usize), ..SortInfo::open(&name) });
        let needs = self.sizes.take_uses(size.span);
        self.sizes.sorts.push(Size { span: size.span, needs, follows: size.shifted_constant() });
        self.within_limit(size.span, self.sizes.sorts.len()).map(|()| Domain::sort(sort))
    }

    fn scalarset(&mut self, name: &str) -> Result<Domain, Error> {
        self.expect("(")?;
        let size = self.expression()?;
        self.expect(")")?;
        self.add_sort(name, &size, self.declared_number(&size)?.into())
    }

    pub(super) fn varied_constant(&self, bound: &Expr) -> Option<usize> {
        bound.shifted_constant().filter(|&constant| {
            let constant = &self.sizes.constants[constant];
            constant.is_global && self.constants.varied.contains(&constant.name)
        })
    }

    pub(super) fn range(&mut self, name: &str, [low, high]: [Expr; 2]) -> Result<TypeId, Error> {
        let (span, bounds) = (low.span.to(high.span), (self.number_of(&low)?, self.declared_number(&high)?));
        let count = i128::from(bounds.1) - i128::from(bounds.0) + 1;
        if count < 1 {
            return Err(self.error(span, format!("the range from {} to {} is empty", bounds.0, bounds.1)));
        }
        if count > limits::VALUES {
            return Err(self.error(span, format!("the range is past the limit of {} values", limits::VALUES)));
        }
        let is_of_nodes = self.constants.counted.is_empty() || self.constants.nodes.contains(&bounds);
        let Some(constant) = self.varied_constant(&high).filter(|_| is_of_nodes) else {
            let name = if name.is_empty() { format!("{}..{}", bounds.0, bounds.1) } else { name.to_owned() };
            if high.constant().is_none() {
                return Ok(self.counter_type(&name, bounds.0, high));
            }
            let of = self.program.types.add(&name, Shape::Plain, Domain::range(bounds.0, bounds.1));
            let constant = high.shifted_constant().filter(|&constant| self.sizes.constants[constant].is_global);
            self.sizes.ranges.extend(constant.map(|constant| (of, constant)));
            return Ok(of);
        };
        if let Some(known) = self.varied.iter().find(|known| (known.constant, known.bounds) == (constant, bounds)) {
            self.sizes.take_uses(high.span);
            return Ok(known.of);
        }
        let name = if name.is_empty() { self.sizes.constants[constant].name.clone() } else { name.to_owned() };
        let domain = self.add_sort(&name, &high, count)?;
        let of = self.program.types.add(&name, Shape::Plain, domain);
        self.varied.push(Varied { constant, bounds, of });
        Ok(of)
    }

    /// A range up to a number that follows a size. Two whose bounds are one constant, give or take a number, may be the
    /// same.
    fn counter_type(&mut self, name: &str, least: i64, high: Expr) -> TypeId {
        let (bounds, form) = (&mut self.program.bounds, |it: &Expr| it.shifted_constant().zip(it.as_declared()));
        let bound = bounds.iter().position(|known| form(known).is_some() && form(known) == form(&high));
        let bound = bound.unwrap_or_else(|| {
            bounds.push(high);
            bounds.len() - 1
        });
        self.program.types.add_counter(name, least, bound)
    }

    /// Refuses a type whose values would have to be listed.
    pub(super) fn listed(&self, of: TypeId, start: Span) -> Result<TypeId, Error> {
        let cause = "this range follows a size, so it may only be the type of a value";
        if self.program.types[of].bound.is_some() { Err(self.error(self.parser.since(start), cause)) } else { Ok(of) }
    }

    fn union(&mut self) -> Result<(Shape, Domain), Error> {
        self.expect("{")?;
        let (mut members, mut domain) = (Vec::new(), Domain::default());
        while members.is_empty() || self.eat(",") {
            let (start, of) = (self.parser.span(), self.type_expression()?);
            let member = &self.program.types[of];
            match member.shape {
                _ if member.domain.meets(&domain) => {
                    return Err(self.error(start, "the union has these values already"));
                }
                Shape::Scalarset => {}
                Shape::Plain if !member.domain.symbols.is_empty() => {}
                _ => return Err(self.error(start, "a member of a union is a scalarset or an enumeration")),
            }
            domain = domain.union(&member.domain);
            members.push(of);
        }
        members.sort_unstable();
        self.expect("}").map(|()| (Shape::Union(members), domain))
    }

    fn array(&mut self) -> Result<Shape, Error> {
        self.expect("[")?;
        let index = self.simple_type()?;
        self.expect("]")?;
        self.expect("of")?;
        Ok(Shape::Array { index, element: self.type_expression()? })
    }

    fn record(&mut self) -> Result<Shape, Error> {
        let (mut fields, mut seen, mut offset) = (Vec::new(), FxHashSet::default(), 0);
        while fields.is_empty() || self.parser.at(TokenKind::Name) {
            let (names, of) = (self.names_and_colon()?, self.type_expression()?);
            for name in names {
                if !seen.insert(name) {
                    return Err(self.parser.source.error_at(name, format!("the field `{name}` is declared twice")));
                }
                fields.push(Field { name: name.to_owned(), of, offset });
                offset += self.program.types[of].leaves;
            }
            self.skip_semicolons();
        }
        self.end("endrecord").map(|()| Shape::Record(fields))
    }

    pub(super) fn routine(&mut self) -> Result<(), Error> {
        let is_function = self.word() == "function";
        self.parser.take();
        let (span, name) = (self.parser.span(), self.parser.name("a name")?);
        let number = self.program.routines.len();
        self.declare(name, Meaning::Routine(number))?;
        self.scoped(|it| {
            it.program.routines.push(Routine {
                span,
                parameters: Vec::new(),
                result: None,
                own_calls: 0,
                body: Body::default(),
            });
            it.routine = Some(number);
            it.expect("(")?;
            while !it.eat(")") {
                let (is_var, names, of) = (it.eat("var"), it.names_and_colon()?, it.type_expression()?);
                for name in names {
                    it.declare_local(name, of, is_var)?;
                    it.program.routines[number].parameters.push(Parameter { of, is_var });
                }
                it.skip_semicolons();
            }
            it.result = if is_function { Some(it.expect(":").and_then(|()| it.type_expression())?) } else { None };
            it.program.routines[number].result = it.result;
            it.skip_semicolons();
            it.program.routines[number].body = it.body(if is_function { "endfunction" } else { "endprocedure" })?;
            (it.result, it.routine) = (None, None);
            Ok(())
        })
    }

    pub(super) fn body(&mut self, end: &str) -> Result<Body, Error> {
        self.scoped(|it| {
            let locals = it.declarations()?;
            it.eat("begin");
            let statements = it.statements()?;
            it.end(end).map(|()| Body { locals, statements })
        })
    }
}
