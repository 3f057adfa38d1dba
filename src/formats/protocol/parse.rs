//! A protocol as written.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, nearest};
use crate::formats::hyperltl_mso::{Definition, Names};
use crate::formats::syntax::{Expr, Grammar, Lexicon, Parser, TokenKind};
use crate::limits;
use crate::model::{Domain, Value, Vocabulary};
use crate::source::{Source, Span};

const DECLARATIONS: &[&str] = &[
    "version",
    "line",
    "ring",
    "type",
    "var",
    "shared",
    "define",
    "init",
    "final",
    "rule",
    "fair",
    "strongly",
    "invariant",
    "property",
    "unfair",
];

/// Words that would mean something else inside an expression or a rule.
const RESERVED: &[&str] = &[
    "forall", "Forall", "exists", "Exists", "true", "TRUE", "false", "FALSE", "in", "subseteq", "union", "mod", "xor",
    "xnor", "case", "esac", "U", "W", "R", "V", "first", "last", "left", "right", "succ", "min", "max", "any", "if",
    "else", "either", "or", "and", "not", "implies", "for", "bool", "i",
];

/// Values of one variable.
pub(crate) const MOST_VALUES: i128 = 256;

pub(super) type Name = (String, Span);

pub(super) enum Statement {
    /// Without a value, any will do.
    Assign(Expr, Option<Expr>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Either(Vec<Vec<Statement>>, Span),
    For(Name, Option<Expr>, Vec<Statement>),
}

pub(super) struct RuleText {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub guard: Option<Expr>,
    pub body: Vec<Statement>,
}

pub(super) struct FairnessText {
    pub strong: bool,
    /// `None` for all rules of a process.
    pub rules: Option<Vec<Name>>,
    pub span: Span,
}

pub(super) struct PropertyText {
    pub name: String,
    pub formula: Expr,
    pub expected: Option<bool>,
    pub fair: bool,
}

#[derive(Default)]
pub(super) struct Text {
    pub vocabulary: Vocabulary,
    pub definitions: Vec<Definition>,
    pub least_size: usize,
    /// By the number of the variable.
    pub initial_values: Vec<(usize, Expr)>,
    pub initial: Vec<Expr>,
    pub finals: Vec<Expr>,
    pub rules: Vec<RuleText>,
    pub fairness: Vec<FairnessText>,
    pub invariants: Vec<(String, Expr)>,
    pub properties: Vec<PropertyText>,
}

impl Text {
    pub fn names(&self) -> Names<'_> {
        Names { vocabulary: &self.vocabulary, definitions: &self.definitions }
    }
}

pub(super) fn parse(source: &Source) -> Result<Text, Error> {
    let parser = Parser::new(source, Lexicon::PLAIN)?;
    let mut reader = Reader { parser, text: Text::default(), types: FxHashMap::default(), taken: FxHashSet::default() };
    while !reader.parser.at(TokenKind::End) {
        reader.declaration()?;
        reader.parser.eat(";");
    }
    if reader.text.vocabulary.width() == 0 {
        return Err(source.error(source.end(), "a protocol needs a variable with two values, such as `var on: bool`"));
    }
    Ok(reader.text)
}

/// Whether a variable, a definition or a value can have this name.
pub(crate) fn is_usable_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !RESERVED.contains(&name)
        && !name.chars().all(|c| "GFX".contains(c))
}

struct Reader<'a> {
    parser: Parser<'a>,
    text: Text,
    types: FxHashMap<String, Domain>,
    /// The names in use, by their kind.
    taken: FxHashSet<(&'static str, String)>,
}

fn name(parser: &mut Parser, what: &str) -> Result<Name, Error> {
    let span = parser.span();
    Ok((parser.name(what)?.to_owned(), span))
}

fn process_name(parser: &mut Parser) -> Result<Name, Error> {
    if parser.peek().starts_with(char::is_uppercase) {
        return Err(parser.error("the name of a process starts with a small letter"));
    }
    name(parser, "a name for a process")
}

fn parameters(parser: &mut Parser) -> Result<Vec<Name>, Error> {
    let names = if parser.eat("(") { parser.list(")", process_name)? } else { Vec::new() };
    let mut seen = FxHashSet::default();
    match names.iter().find(|(name, _)| !seen.insert(name)) {
        Some((name, span)) => Err(parser.source.error(*span, format!("`{name}` is listed twice"))),
        None => Ok(names),
    }
}

fn expression(parser: &mut Parser) -> Result<Expr, Error> {
    let expr = parser.expression(Grammar::Native);
    // The habits of other languages end an expression early, or break it.
    let before = parser.source.slice(parser.tokens[parser.position.saturating_sub(1)].span);
    let hint = match (before, parser.peek()) {
        (_, "and") => "write `&` for and",
        (_, "or") => "write `|` for or",
        (_, "implies") => "write `->` for implies",
        ("not", _) => "write `!` for not",
        ("+" | "-", "=") => "write `n := n + 1`",
        _ => return expr,
    };
    Err(parser.error(hint))
}

fn expression_after(parser: &mut Parser, keyword: &str) -> Result<Option<Expr>, Error> {
    parser.eat(keyword).then(|| expression(parser)).transpose()
}

fn value(parser: &mut Parser) -> Result<Option<Expr>, Error> {
    (!parser.eat("any")).then(|| expression(parser)).transpose()
}

fn integer(parser: &mut Parser) -> Result<i128, Error> {
    let sign = if parser.eat("-") { -1 } else { 1 };
    Ok(sign * i128::from(parser.number::<i64>("a type: `bool`, `{a, b}` or `0..3`")?))
}

fn block(parser: &mut Parser) -> Result<Vec<Statement>, Error> {
    parser.expect("{")?;
    let mut statements = Vec::new();
    while !parser.eat("}") {
        statements.push(parser.nested(statement)?);
        parser.eat(";");
    }
    Ok(statements)
}

fn statement(parser: &mut Parser) -> Result<Statement, Error> {
    let start = parser.span();
    if parser.eat("if") {
        let (condition, then) = (expression(parser)?, block(parser)?);
        let otherwise = match parser.eat("else") {
            true if parser.peek() == "if" => vec![parser.nested(statement)?],
            true => block(parser)?,
            false => Vec::new(),
        };
        return Ok(Statement::If(condition, then, otherwise));
    }
    if parser.eat("either") {
        let mut branches = vec![block(parser)?];
        while parser.eat("or") {
            branches.push(block(parser)?);
        }
        return if branches.len() == 1 { Err(parser.expected("`or`")) } else { Ok(Statement::Either(branches, start)) };
    }
    if parser.eat("for") {
        return Ok(Statement::For(process_name(parser)?, expression_after(parser, "where")?, block(parser)?));
    }
    if !parser.at(TokenKind::Name) {
        return Err(parser.expected("an assignment, `if`, `either`, `for` or `}`"));
    }
    let target = expression(parser)?;
    if !parser.eat(":=") {
        return Err(parser.source.error(target.span, "expected an assignment, `variable := value`, or `}`"));
    }
    Ok(Statement::Assign(target, value(parser)?))
}

impl Reader<'_> {
    fn error(&self, span: Span, cause: String) -> Error {
        self.parser.source.error(span, cause)
    }

    /// Takes a name that no other of its kind has. Variables, definitions and values share theirs.
    fn new_name(&mut self, kind: &'static str) -> Result<String, Error> {
        let (name, span) = name(&mut self.parser, &format!("a name for the {kind}"))?;
        if matches!(kind, "invariant" | "property") && self.parser.peek() != ":" {
            return Err(self.error(span, format!("expected a name and a colon: `{kind} NAME: …`")));
        }
        let rivals = ["variable", "definition", "value"];
        let is_term = rivals.contains(&kind);
        if (is_term || kind == "type") && !is_usable_name(&name) {
            let why = if name.starts_with(char::is_alphabetic) { "is reserved" } else { "starts with no letter" };
            return Err(self.error(span, format!("`{name}` {why}, so no {kind} can have this name")));
        }
        let mut clashes = if is_term { &rivals[..] } else { std::slice::from_ref(&kind) }.iter();
        match clashes.find(|&&other| (kind, other) != ("value", "value") && self.taken.contains(&(other, name.clone())))
        {
            Some(other) => Err(self.error(span, format!("`{name}` is already the name of another {other}"))),
            None => {
                self.taken.insert((kind, name.clone()));
                Ok(name)
            }
        }
    }

    fn domain(&mut self) -> Result<Domain, Error> {
        let start = self.parser.span();
        let too_many = format!("the type is past the limit of {MOST_VALUES} values");
        if self.parser.eat("bool") {
            return Ok(Domain::Bool);
        }
        if self.parser.at(TokenKind::Name) {
            let name = self.parser.take();
            let hint = match name {
                "int" | "nat" | "integer" => "; give a range, such as `0..3`".to_owned(),
                "proc" | "process" | "pid" => "; to point at a process, set a `bool` of that process".to_owned(),
                _ => nearest(name, self.types.keys().map(String::as_str).chain(["bool"])),
            };
            return self
                .types
                .get(name)
                .cloned()
                .ok_or_else(|| self.error(start, format!("unknown type `{name}`{hint}")));
        }
        if self.parser.eat("{") {
            let mut values = Vec::new();
            while values.is_empty() || self.parser.eat(",") && self.parser.peek() != "}" {
                let (span, value) = (self.parser.span(), Value::Symbol(self.new_name("value")?.into()));
                if values.contains(&value) {
                    return Err(self.error(span, format!("`{value}` is listed twice")));
                }
                if values.len() as i128 == MOST_VALUES {
                    return Err(self.error(span, too_many));
                }
                values.push(value);
            }
            return self.parser.expect("}").map(|()| Domain::Values(values));
        }
        let (low, (), high) = (integer(&mut self.parser)?, self.parser.expect("..")?, integer(&mut self.parser)?);
        match high - low {
            ..0 => Err(self.error(self.parser.since(start), "this range is empty".into())),
            MOST_VALUES.. => Err(self.error(self.parser.since(start), too_many)),
            _ => Ok(Domain::Range(low, high)),
        }
    }

    fn variables(&mut self, shared: bool) -> Result<(), Error> {
        let (start, mut names) = (self.parser.span(), Vec::new());
        while names.is_empty() || self.parser.eat(",") {
            names.push(self.new_name("variable")?);
        }
        self.parser.expect(":")?;
        let domain = self.domain()?;
        let initial = if self.parser.eat("=") || self.parser.eat(":=") { value(&mut self.parser)? } else { None };
        for name in names {
            let vocabulary = &mut self.text.vocabulary;
            self.text.initial_values.extend(initial.clone().map(|value| (vocabulary.variables.len(), value)));
            vocabulary.declare(&name, domain.clone()).shared = shared;
            if vocabulary.width().max(vocabulary.variables.len()) > limits::PROPOSITIONS {
                return Err(
                    self.error(start, format!("the variables are past the limit of {} bits", limits::PROPOSITIONS))
                );
            }
        }
        Ok(())
    }

    fn topology(&mut self, ring: bool, start: Span) -> Result<(), Error> {
        if self.text.least_size > 0 {
            return Err(self.error(start, "`line` or `ring` is declared twice".into()));
        }
        (self.text.vocabulary.ring, self.text.least_size) = (ring, 1);
        if self.parser.eat("of") {
            ["at", "least"].into_iter().try_for_each(|word| self.parser.expect(word))?;
            let (span, size) = (self.parser.span(), self.parser.number("a number")?);
            if !(1..=limits::SIZE).contains(&size) {
                return Err(self.error(span, format!("the least size is between 1 and the limit of {}", limits::SIZE)));
            }
            self.text.least_size = size;
            _ = self.parser.eat("processes") || self.parser.eat("process");
        }
        Ok(())
    }

    fn fairness(&mut self, strong: bool) -> Result<(), Error> {
        loop {
            let (parser, rule) = (&mut self.parser, |parser: &mut Parser| name(parser, "the name of a rule"));
            let start = parser.span();
            let rules = match () {
                _ if parser.eat("processes") => None,
                _ if parser.eat("{") => Some(parser.list("}", rule)?),
                _ => Some(vec![rule(parser)?]),
            };
            self.text.fairness.push(FairnessText { strong, rules, span: parser.since(start) });
            if !parser.eat(",") {
                return Ok(());
            }
        }
    }

    fn property(&mut self, fair: bool) -> Result<(), Error> {
        let name = self.new_name("property")?;
        let parser = &mut self.parser;
        let ((), formula) = (parser.expect(":")?, expression(parser)?);
        let expected = match parser.eat("expect") {
            true if matches!(parser.peek(), "holds" | "violated") => Some(parser.take() == "holds"),
            true => return Err(parser.expected("`holds` or `violated`")),
            false => None,
        };
        self.text.properties.push(PropertyText { name, formula, expected, fair });
        Ok(())
    }

    fn declaration(&mut self) -> Result<(), Error> {
        let (start, keyword) = (self.parser.span(), self.parser.peek());
        if !DECLARATIONS.contains(&keyword) {
            let hint = self.parser.at(TokenKind::Name).then(|| nearest(keyword, DECLARATIONS.iter().copied()));
            let found = self.parser.expected("a declaration such as `var`, `rule` or `property`").message;
            return Err(self.parser.error(found + &hint.unwrap_or_default()));
        }
        let parser = &mut self.parser;
        match parser.take() {
            "version" if parser.eat("1") => {}
            "version" => return Err(parser.error("this hyperreg reads version 1 of the protocol language")),
            "line" | "ring" => self.topology(keyword == "ring", start)?,
            "type" => {
                let (name, (), domain) = (self.new_name("type")?, self.parser.expect("=")?, self.domain()?);
                self.types.insert(name, domain);
            }
            "var" | "shared" => self.variables(keyword == "shared")?,
            "define" => {
                let (name, parser) = (self.new_name("definition")?, &mut self.parser);
                let (parameters, (), body) = (parameters(parser)?, parser.expect("=")?, expression(parser)?);
                self.text.definitions.push(Definition { name, parameters, body, source: parser.source.clone() });
            }
            "init" => self.text.initial.push(expression(parser)?),
            "final" => self.text.finals.push(expression(parser)?),
            "rule" => {
                let (name, parameters) = (name(parser, "a name for the rule")?, parameters(parser)?);
                if !matches!(parser.peek(), "when" | "{") {
                    return Err(parser.expected("`when` or `{`"));
                }
                let (guard, body) = (expression_after(parser, "when")?, block(parser)?);
                self.text.rules.push(RuleText { name, parameters, guard, body });
            }
            "fair" => self.fairness(false)?,
            "strongly" => parser.expect("fair").and_then(|()| self.fairness(true))?,
            "invariant" => {
                let (name, ()) = (self.new_name("invariant")?, self.parser.expect(":")?);
                self.text.invariants.push((name, expression(&mut self.parser)?));
            }
            "unfair" => parser.expect("property").and_then(|()| self.property(false))?,
            _ => self.property(true)?,
        }
        Ok(())
    }
}
