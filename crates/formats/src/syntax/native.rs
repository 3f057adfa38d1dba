//! The syntax that only protocols and their formulas have: types, records, `count`, `sum`, `min`, `max` and quoted names.

use hyperreg_model::Operator;
use hyperreg_model::error::Error;

use super::expression::SUM;
use super::{Expr, Grammar, Kind, Op, Parser, TokenKind};

impl Parser<'_> {
    /// Whether no space follows the next token. That tells the dot of a field from that of a quantifier.
    pub(super) fn touches_next(&self) -> bool {
        self.span().end == self.ahead(1).span.start
    }

    /// A type, as an expression: `->` makes an array, `|` a union, and `..` a range.
    pub fn type_expression(&mut self) -> Result<Expr, Error> {
        let start = self.span();
        let mut left = self.simple_type()?;
        loop {
            left = match () {
                _ if self.eat("?") => self.node(Kind::Optional, vec![left], start)?,
                _ if self.eat("|") => {
                    let right = self.simple_type()?;
                    self.node(Kind::Op(Op::Or), vec![left, right], start)?
                }
                _ if self.eat("->") => {
                    let entry = self.nested(Parser::type_expression)?;
                    return self.node(Kind::Op(Op::Implies), vec![left, entry], start);
                }
                _ => return Ok(left),
            };
        }
    }

    fn simple_type(&mut self) -> Result<Expr, Error> {
        let start = self.span();
        if self.peek() == "record" && self.text_ahead(1) == "{" {
            self.take();
            return self.record(|parser| parser.nested(Parser::type_expression));
        }
        if self.peek() == "seq" && self.text_ahead(1) == "of" {
            self.position += 2;
            let entry = self.nested(Parser::type_expression)?;
            return self.node(Kind::Sequence, vec![entry], start);
        }
        if self.eat("{") {
            let values = self.list("}", |parser| parser.plain_name("a name for the value"))?;
            if values.is_empty() {
                return Err(self.source.error(self.since(start), "an enumeration needs a value"));
            }
            return self.node(Kind::Set, values, start);
        }
        let is_name = self.at(TokenKind::Name) || self.at(TokenKind::Quoted);
        if is_name && !matches!(self.text_ahead(1), ".." | "+" | "-" | "*" | "/") {
            return self.plain_name("a type");
        }
        if !is_name && !self.at(TokenKind::Number) && !matches!(self.peek(), "-" | "(") {
            return Err(self.expected("a type: `bool`, `{a, b}` or `0..3`"));
        }
        let least = self.binding(Grammar::Native, SUM)?;
        self.expect("..")?;
        let greatest = self.binding(Grammar::Native, SUM)?;
        self.node(Kind::Op(Op::Range), vec![least, greatest], start)
    }

    fn plain_name(&mut self, what: &str) -> Result<Expr, Error> {
        let start = self.span();
        let name = self.quoted().map_or_else(|| self.name(what).map(str::to_owned), Ok)?;
        self.node(Kind::Name(name), Vec::new(), start)
    }

    /// `{field: item, …}`.
    fn record(&mut self, item: impl Fn(&mut Self) -> Result<Expr, Error>) -> Result<Expr, Error> {
        let (start, mut fields, mut seen) = (self.span(), Vec::new(), rustc_hash::FxHashSet::default());
        self.expect("{")?;
        let operands = self.list("}", |parser| {
            if !seen.insert(parser.peek()) {
                return Err(parser.error(format!("`{}` is listed twice", parser.peek())));
            }
            fields.push(parser.name("the name of a field")?.to_owned());
            parser.expect(":").and_then(|()| item(parser))
        })?;
        if operands.is_empty() {
            return Err(self.source.error(self.since(start), "a record needs a field"));
        }
        self.node(Kind::Record(fields), operands, start)
    }

    /// A record, a sequence, a count, an aggregate or a quoted name, if one is next.
    pub(super) fn native_primary(&mut self) -> Result<Option<Expr>, Error> {
        let (start, has_suffix) = (self.span(), self.touches_next() && self.text_ahead(1).starts_with('_'));
        if let Some(mut name) = self.quoted() {
            name += if has_suffix { self.take() } else { "" };
            return self.node(Kind::Name(name), Vec::new(), start).map(Some);
        }
        if self.eat("[") {
            let entries = self.list("]", |parser| parser.expression(Grammar::Native))?;
            return self.node(Kind::Array, entries, start).map(Some);
        }
        if self.peek() == "{" && self.ahead(1).kind == TokenKind::Name && self.text_ahead(2) == ":" {
            return self.record(|parser| parser.expression(Grammar::Native)).map(Some);
        }
        if self.text_ahead(1) != "(" || !matches!(self.text_ahead(3), "." | ":") {
            return Ok(None);
        }
        let is_field = || self.text_ahead(3) == "." && self.ahead(3).span.end == self.ahead(4).span.start;
        let operator = match self.peek() {
            "count" => None,
            // `max(m.low, m.high)` and `sum(m.parts)` are calls.
            _ if is_field() => return Ok(None),
            "sum" => Some(Operator::Add),
            "min" => Some(Operator::Minimum),
            "max" => Some(Operator::Maximum),
            _ => return Ok(None),
        };
        self.position += 2;
        let name = self.name("a variable")?;
        let of_type = self.eat(":").then(|| self.type_expression()).transpose()?;
        self.expect(".")?;
        let body = self.expression(Grammar::Native)?;
        self.expect(")")?;
        let kind = operator.map_or_else(|| Kind::Count(name.into()), |operator| Kind::Aggregate(operator, name.into()));
        self.node(kind, [body].into_iter().chain(of_type).collect(), start).map(Some)
    }
}
