//! Expressions. From the loosest: `? :`, `->`, `|`, `^`, `&`, `!`, comparisons, shifts, `+ -`, `* / %`.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::rules::{Arithmetic, Side, Value};
use hyperreg_model::source::Span;

use super::{Meaning, Reader};
use crate::murphi::tree::{Bitwise, Call, Counter, Expr, Kind, Over, Selector};
use crate::murphi::types::{Shape, TypeId};
use crate::syntax::TokenKind;

const COMPARISON: u8 = 6;
const SIGN: u8 = 10;

/// How tightly an infix operator binds.
fn precedence(word: &str) -> Option<u8> {
    Some(match word {
        "?" => 1,
        "->" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "=" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => return None,
    })
}

fn boolean(kind: Kind, span: Span) -> Expr {
    Expr { kind, of: TypeId::BOOLEAN, span }
}

fn negated(operand: Expr) -> Expr {
    let span = operand.span;
    boolean(Kind::Not(Box::new(operand)), span)
}

impl Reader<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr, Error> {
        self.binding(0)
    }

    pub(super) fn condition(&mut self) -> Result<Expr, Error> {
        let expr = self.expression()?;
        self.fitted(expr, TypeId::BOOLEAN)
    }

    /// What is assigned or passed: an expression of the type, or the word `undefined`.
    pub(super) fn value_for(&mut self, of: TypeId) -> Result<Expr, Error> {
        let span = self.parser.span();
        if self.eat("undefined") {
            return Ok(Expr { kind: Kind::Undefined, of, span });
        }
        let expr = self.expression()?;
        self.fitted(expr, of)
    }

    /// Checks the type. A constant that is a bound of a range that varies becomes that end of its sort.
    pub(super) fn fitted(&mut self, expr: Expr, of: TypeId) -> Result<Expr, Error> {
        let types = &self.program.types;
        if types.are_compatible(expr.of, of) {
            return Ok(expr);
        }
        if let Some(varied) = self.varied.iter().find(|varied| varied.of == of) {
            let is_last = expr.as_declared() == Some(Value::Number(varied.bounds.1));
            if expr.shifted_constant() == Some(varied.constant) && is_last {
                self.sizes.take_uses(expr.span);
                return Ok(Expr { kind: Kind::End(Side::Right), of, span: expr.span });
            }
            if expr.constant() == Some(Value::Number(varied.bounds.0)) {
                return Ok(Expr { kind: Kind::End(Side::Left), of, span: expr.span });
            }
        }
        let cause = match self.varied.iter().find(|varied| [of, expr.of].contains(&varied.of)) {
            Some(varied) => format!("`{}` is used for more than to index and compare", types[varied.of].name),
            None => {
                format!("expected a value of type `{}`, found one of type `{}`", types[of].name, types[expr.of].name)
            }
        };
        Err(self.error(expr.span, cause))
    }

    fn unified(&mut self, left: Expr, right: Expr) -> Result<[Expr; 2], Error> {
        let (left_type, right_type) = (left.of, right.of);
        if self.varied.iter().any(|varied| varied.of == right_type) {
            Ok([self.fitted(left, right_type)?, right])
        } else {
            Ok([left, self.fitted(right, left_type)?])
        }
    }

    /// An expression whose operators all bind more tightly than `above`.
    fn binding(&mut self, above: u8) -> Result<Expr, Error> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.operand()?;
        while let Some(level) = precedence(self.word()).filter(|&level| level > above) {
            let operator = self.word();
            self.parser.take();
            left = match operator {
                "?" => self.conditional(left)?,
                "&" | "|" if !self.program.types[left.of].is_integer() => self.junction(operator, level, left)?,
                _ => self.binding(level).and_then(|right| self.binary(operator, left, right))?,
            };
            if (operator == "->" || level == COMPARISON) && precedence(self.word()) == Some(level) {
                return Err(self.parser.error(format!("`{operator}` does not chain; add parentheses")));
            }
            self.descend()?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn junction(&mut self, operator: &str, level: u8, first: Expr) -> Result<Expr, Error> {
        let (start, mut operands) = (first.span, vec![self.fitted(first, TypeId::BOOLEAN)?]);
        while operands.len() == 1 || self.eat(operator) {
            let operand = self.binding(level)?;
            operands.push(self.fitted(operand, TypeId::BOOLEAN)?);
        }
        Ok(boolean(Kind::Junction { is_and: operator == "&", operands }, self.parser.since(start)))
    }

    fn conditional(&mut self, test: Expr) -> Result<Expr, Error> {
        let (test, then) = (self.fitted(test, TypeId::BOOLEAN)?, self.expression()?);
        let otherwise = self.expect(":").and_then(|()| self.expression())?;
        let ([then, otherwise], span) = (self.unified(then, otherwise)?, self.parser.since(test.span));
        let types = &mut self.program.types;
        let of = match (&types[then.of], &types[otherwise.of]) {
            (one, _) if !one.is_simple() => then.of,
            (one, _) if one.is_integer() => TypeId::INTEGER,
            (one, other) if other.domain.is_within(&one.domain) => then.of,
            (one, other) if one.domain.is_within(&other.domain) => otherwise.of,
            (one, other) => {
                let domain = one.domain.union(&other.domain);
                let members = [types.members(then.of), types.members(otherwise.of)].concat();
                types.add("union", Shape::Union(members), domain)
            }
        };
        Ok(Expr { kind: Kind::Conditional(Box::new([test, then, otherwise])), of, span })
    }

    fn binary(&mut self, operator: &str, left: Expr, right: Expr) -> Result<Expr, Error> {
        let span = left.span.to(right.span);
        let op = match operator {
            "+" => Arithmetic::Add,
            "-" => Arithmetic::Subtract,
            "*" => Arithmetic::Multiply,
            "/" => Arithmetic::Divide,
            "%" => Arithmetic::Remainder,
            "->" => {
                let operands = vec![negated(self.fitted(left, TypeId::BOOLEAN)?), self.fitted(right, TypeId::BOOLEAN)?];
                return Ok(boolean(Kind::Junction { is_and: false, operands }, span));
            }
            "&" => return self.bitwise(Bitwise::And, left, right),
            "|" => return self.bitwise(Bitwise::Or, left, right),
            "^" => return self.bitwise(Bitwise::Xor, left, right),
            "<<" => return self.bitwise(Bitwise::ShiftLeft, left, right),
            ">>" => return self.bitwise(Bitwise::ShiftRight, left, right),
            _ => return self.comparison(operator, left, right),
        };
        let operands = [self.fitted(left, TypeId::INTEGER)?, self.fitted(right, TypeId::INTEGER)?];
        Ok(Expr { kind: Kind::Arithmetic(op, Box::new(operands)), of: TypeId::INTEGER, span })
    }

    fn bitwise(&mut self, op: Bitwise, left: Expr, right: Expr) -> Result<Expr, Error> {
        let span = left.span.to(right.span);
        let operands = [self.fitted(left, TypeId::INTEGER)?, self.fitted(right, TypeId::INTEGER)?];
        // `x & ~y` is the same at any width, and `~x & ~y` is a complement itself.
        if op == Bitwise::And {
            let before = self.complements.len();
            self.complements.retain(|&complement| operands.iter().all(|operand| operand.span != complement));
            self.complements.extend((before - self.complements.len() == 2).then_some(span));
        }
        Ok(Expr { kind: Kind::Bitwise(op, Box::new(operands)), of: TypeId::INTEGER, span })
    }

    fn comparison(&mut self, operator: &str, left: Expr, right: Expr) -> Result<Expr, Error> {
        let span = left.span.to(right.span);
        let [left, right] = self.unified(left, right)?;
        let of = &self.program.types[left.of];
        let kind = match operator {
            _ if of.has_multiset => return Err(self.error(span, "multisets cannot be compared")),
            "=" | "!=" => Kind::Equal(Box::new([left, right])),
            _ if !of.is_integer() && self.varied.iter().all(|varied| varied.of != left.of) => {
                return Err(self.error(span, format!("the values of `{}` have no order", of.name)));
            }
            "<" | ">=" => Kind::Less(Box::new([left, right])),
            _ => Kind::Less(Box::new([right, left])),
        };
        Ok(if matches!(operator, "=" | "<" | ">") { boolean(kind, span) } else { negated(boolean(kind, span)) })
    }

    fn operand(&mut self) -> Result<Expr, Error> {
        let (start, word) = (self.parser.span(), self.any_word());
        if !matches!(word, "(" | "!" | "~" | "+" | "-" | "true" | "false")
            && !matches!(word, "forall" | "exists" | "isundefined" | "ismember" | "multisetcount")
        {
            return self.atom();
        }
        self.parser.take();
        let expr = match word {
            "(" => self.expression().and_then(|inner| self.expect(")").map(|()| inner))?,
            "!" => negated(self.binding(COMPARISON - 1).and_then(|operand| self.fitted(operand, TypeId::BOOLEAN))?),
            "+" | "-" | "~" => {
                let (from, operator) = if word == "~" { (-1, "-") } else { (0, word) };
                let from = Expr { kind: Kind::Constant(Value::Number(from), None), of: TypeId::INTEGER, span: start };
                let expr = self.binding(SIGN).and_then(|operand| self.binary(operator, from, operand))?;
                self.complements.extend((word == "~").then_some(expr.span));
                expr
            }
            "multisetcount" => {
                Expr { kind: Kind::Count(Box::new(self.tested_elements(false)?)), of: TypeId::INTEGER, span: start }
            }
            "true" | "false" => boolean(Kind::Constant(Value::Bool(word == "true"), None), start),
            "forall" | "exists" => self.scoped(|it| it.quantified(word == "forall"))?,
            _ => boolean(self.test_of_value(word == "ismember")?, start),
        };
        let span = self.parser.since(start);
        if let Some(complement) = self.complements.last_mut().filter(|it| word == "(" && **it == expr.span) {
            *complement = span;
        }
        Ok(Expr { span, ..expr })
    }

    fn quantified(&mut self, is_forall: bool) -> Result<Expr, Error> {
        let (counters, body) = (self.counters()?, self.condition()?);
        self.end(if is_forall { "endforall" } else { "endexists" })?;
        Ok(counters.into_iter().rev().fold(body, |body, counter| {
            let span = counter.span.to(body.span);
            boolean(Kind::Quantified { is_forall, counter, body: Box::new(body) }, span)
        }))
    }

    /// The arguments of `ismember` or `isundefined`.
    fn test_of_value(&mut self, is_member: bool) -> Result<Kind, Error> {
        let value = self.expect("(").and_then(|()| self.expression())?;
        if !self.program.types[value.of].is_simple() {
            return Err(self.error(value.span, "expected a value of a simple type, not an array or a record"));
        }
        let kind = if is_member {
            let of = self.expect(",").and_then(|()| self.simple_type())?;
            Kind::IsMember(Box::new(self.fitted(value, of)?), of)
        } else {
            Kind::IsUndefined(Box::new(value))
        };
        self.expect(")").map(|()| kind)
    }

    fn atom(&mut self) -> Result<Expr, Error> {
        let span = self.parser.span();
        if self.parser.at(TokenKind::Number) {
            let text = self.parser.take();
            let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
                Some(digits) => i64::from_str_radix(digits, 16).ok(),
                None => text.parse().ok(),
            };
            let number = number.ok_or_else(|| self.error(span, "this is no integer of at most 64 bits"))?;
            if text.starts_with('0') && number > 7 && !text.contains(['x', 'X']) {
                return Err(self.error(span, "CMurphi reads this as decimal and Rumur as octal; drop the leading 0"));
            }
            return Ok(Expr { kind: Kind::Constant(Value::Number(number), None), of: TypeId::INTEGER, span });
        }
        match self.meaning() {
            Some(Meaning::Constant(value, of, name)) => {
                self.parser.take();
                self.sizes.uses.extend(name.map(|name| (span, name)));
                let counted = name.filter(|&name| self.sizes.constants[name].is_counted);
                Ok(Expr {
                    kind: counted.map_or(Kind::Constant(value, name), |name| Kind::Counted(value, name)),
                    of,
                    span,
                })
            }
            Some(Meaning::Routine(routine)) => {
                let result = self.program.routines[routine].result;
                let of = result.ok_or_else(|| self.error(span, "a procedure has no value"))?;
                self.call(routine).map(|call| Expr { span: call.span, kind: Kind::Call(call), of })
            }
            Some(Meaning::Element(_)) => {
                Err(self.error(span, "this names an element, and may only index its multiset"))
            }
            _ => self.designator("an expression"),
        }
    }

    pub(super) fn is_at_writable(&self) -> bool {
        matches!(self.meaning(), Some(Meaning::Variable { is_writable: true, .. }))
    }

    /// A designator that may be changed.
    pub(super) fn target(&mut self, what: &str) -> Result<Expr, Error> {
        if matches!(self.meaning(), Some(Meaning::Constant(..) | Meaning::Variable { is_writable: false, .. })) {
            return Err(self.parser.error(format!("`{}` cannot be changed", self.parser.peek())));
        }
        self.designator(what)
    }

    pub(super) fn designator(&mut self, what: &str) -> Result<Expr, Error> {
        let Some(Meaning::Variable { root, mut of, .. }) = self.meaning() else { return Err(self.unknown(what)) };
        let (start, mut selectors) = (self.parser.span(), Vec::new());
        self.parser.take();
        while matches!(self.word(), "[" | ".") {
            let (whole, is_index) = (self.parser.since(start), self.parser.take() == "[");
            match &self.program.types[of].shape {
                &Shape::Array { index, element } if is_index => {
                    let value = self.expression()?;
                    selectors.push(Selector::Index(self.fitted(value, index)?, index));
                    self.expect("]")?;
                    of = element;
                }
                &Shape::Multiset { element, .. } if is_index => {
                    let span = self.parser.span();
                    selectors.push(Selector::Element(self.element_name()?, span));
                    self.expect("]")?;
                    of = element;
                }
                Shape::Record(fields) if !is_index => {
                    let name = self.parser.name("the name of a field")?;
                    let Some(field) = fields.iter().find(|field| field.name == name) else {
                        let hint = nearest(name, fields.iter().map(|field| field.name.as_str()));
                        return Err(self.parser.source.error_at(name, format!("unknown field `{name}`{hint}")));
                    };
                    selectors.push(Selector::Field(field.offset));
                    of = field.of;
                }
                _ => return Err(self.error(whole, if is_index { "this is no array" } else { "this is no record" })),
            }
        }
        Ok(Expr { kind: Kind::Designator(root, selectors), of, span: self.parser.since(start) })
    }

    pub(super) fn call(&mut self, routine: usize) -> Result<Call, Error> {
        let (start, name) = (self.parser.span(), self.parser.take());
        let (parameters, mut arguments) = (self.program.routines[routine].parameters.clone(), Vec::new());
        self.program.routines[routine].own_calls += u32::from(self.routine == Some(routine));
        self.expect("(")?;
        for parameter in &parameters {
            if self.word() == ")" || !arguments.is_empty() && !self.eat(",") {
                break;
            }
            let of = parameter.of;
            let argument = if parameter.is_var { self.target("a variable")? } else { self.value_for(of)? };
            if parameter.is_var && !self.program.types.are_same(argument.of, of) {
                let cause = format!("a `var` parameter takes a variable of type `{}`", self.program.types[of].name);
                return Err(self.error(argument.span, cause));
            }
            arguments.push(argument);
        }
        if arguments.len() < parameters.len() || !self.eat(")") {
            return Err(self.parser.error(format!("`{name}` takes {} arguments", parameters.len())));
        }
        Ok(Call { routine, arguments, span: self.parser.since(start) })
    }

    /// The counters of a loop, a quantifier or a ruleset, up to and with `do`. It declares them.
    pub(super) fn counters(&mut self) -> Result<Vec<Counter>, Error> {
        let mut counters = Vec::new();
        while counters.is_empty() || self.skip_semicolons() && self.word() != "do" {
            self.descend()?;
            let (start, name) = (self.parser.span(), self.parser.name("a name")?);
            let over = if self.eat(":=") {
                self.steps()?
            } else {
                Over::Type(self.expect(":").and_then(|()| self.simple_type())?)
            };
            let slot = self.declare_local(name, if let Over::Type(of) = over { of } else { TypeId::INTEGER }, false)?;
            counters.push(Counter { name: name.to_owned(), slot, over, span: self.parser.since(start) });
        }
        self.expect_do().map(|()| counters)
    }

    fn steps(&mut self) -> Result<Over, Error> {
        let (from, to) = (self.expression()?, self.expect("to").and_then(|()| self.expression())?);
        let bounds = [self.fitted(from, TypeId::INTEGER)?, self.fitted(to, TypeId::INTEGER)?];
        let mut step = 1;
        if self.eat("by") {
            let by = self.expression()?;
            step = self.number_of(&by)?;
            if step == 0 {
                return Err(self.error(by.span, "the step must not be 0"));
            }
        }
        if step == 1 && bounds[0].constant().zip(bounds[1].as_declared()).is_some_and(|(from, to)| from <= to) {
            let (start, of) = (bounds[0].span, self.range("", bounds)?);
            return self.listed(of, start).map(Over::Type);
        }
        Ok(Over::Steps { bounds: Box::new(bounds), step })
    }
}
