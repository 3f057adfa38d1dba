//! A protocol as written.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::Side;
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashSet;

use super::Outline;
use crate::syntax::{Expr, Grammar, Kind, Lexicon, Parser, TokenKind};

const DECLARATIONS: &[&str] = &[
    "version",
    "line",
    "ring",
    "const",
    "axiom",
    "type",
    "ordered",
    "var",
    "shared",
    "define",
    "init",
    "final",
    "rule",
    "specification",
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

pub(super) type Name = (String, Span);

/// A name that is bound, with its type unless it is a process.
pub(super) struct Parameter {
    pub name: Name,
    pub of_type: Option<Expr>,
}

pub(super) enum Statement {
    /// Without a value, any will do.
    Assign(Expr, Option<Expr>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Either(Vec<Vec<Statement>>),
    Let(Name, Expr),
    For(Parameter, Option<Expr>, Vec<Statement>),
}

pub(super) struct RuleText {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// The names of the processes that may equal any other.
    pub may_equal: Vec<String>,
    pub guard: Option<Expr>,
    pub body: Vec<Statement>,
}

pub(super) struct FairnessText {
    pub strong: bool,
    /// `None` for all rules of a process.
    pub rules: Option<Vec<Name>>,
    /// The parameters of a single rule, to each value of which it is fair.
    pub each: Vec<Name>,
    pub span: Span,
}

/// The name of a rule, with some of its first arguments.
pub(super) struct Call<T> {
    pub rule: Name,
    pub arguments: Vec<T>,
}

pub(super) enum HintText {
    Invariant(Expr),
    Rank(Vec<Expr>),
    Witness { trace: Name, copies: Name, exchanged: Option<[Name; 2]> },
    RankOfEach { each: Vec<Parameter>, from: Option<Side>, rank: Expr },
    Helpful { rule: Option<Call<Name>>, when: Expr },
    Start { trace: Name, condition: Expr },
    Answer { trace: Name, asked: Call<Name>, answer: Call<Expr>, when: Option<Expr> },
    Keep { trace: Name, condition: Expr },
    Aim { trace: Name, condition: Expr },
    Pick { name: Name, of_type: Expr, fits: Expr, once: Expr },
    Prophecy { name: Name, indices: Vec<Parameter>, of_type: Expr, value: Expr, when: Expr },
    Closure { name: Name, index: Parameter, pointer: Expr },
}

pub(super) struct PropertyText {
    pub name: String,
    pub formula: Expr,
    pub expected: Option<bool>,
    pub fair: bool,
    pub hints: Vec<HintText>,
}

/// A declaration that later ones may use in their types.
pub(super) enum Declaration {
    Constant(String, Expr),
    Type(String, Expr),
    /// Constants without a value.
    OpenConstants {
        names: Vec<Name>,
        of_type: Expr,
    },
    Sort {
        name: String,
        least: usize,
        is_ordered: bool,
    },
    Variables {
        names: Vec<Name>,
        shared: bool,
        of_type: Expr,
        initial: Option<Expr>,
    },
}

pub(super) struct DefinitionText {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub body: Expr,
}

#[derive(Default)]
pub(super) struct Text {
    pub is_ring: bool,
    pub least_size: Option<usize>,
    /// The values of all enumerations.
    pub values: Vec<String>,
    pub declarations: Vec<Declaration>,
    pub definitions: Vec<DefinitionText>,
    pub axioms: Vec<Expr>,
    pub initial: Vec<Expr>,
    pub finals: Vec<Expr>,
    pub rules: Vec<RuleText>,
    pub specifications: Vec<(Name, Vec<RuleText>)>,
    pub fairness: Vec<FairnessText>,
    pub invariants: Vec<(String, Expr)>,
    pub properties: Vec<PropertyText>,
    pub outline: Outline,
}

pub(super) fn protocol(source: &Source) -> Result<Text, Error> {
    let parser = Parser::new(source, Lexicon::PLAIN)?;
    let mut reader = Reader { parser, text: Text::default(), taken: FxHashSet::default() };
    while !reader.parser.at(TokenKind::End) {
        reader.declaration()?;
        reader.parser.eat(";");
    }
    Ok(reader.text)
}

/// A file that is one expression.
pub(super) fn lone_expression(source: &Source) -> Result<Expr, Error> {
    let mut parser = Parser::new(source, Lexicon::PLAIN)?;
    let expr = expression(&mut parser)?;
    parser.expect_end().map(|()| expr)
}

/// A file that is one formula, and perhaps its hints.
pub(super) fn formula_file(source: &Source) -> Result<PropertyText, Error> {
    let mut parser = Parser::new(source, Lexicon::PLAIN)?;
    let (formula, hints) = (expression(&mut parser)?, hints(&mut parser)?);
    parser.expect_end()?;
    Ok(PropertyText { name: "formula".to_owned(), formula, expected: None, fair: true, hints })
}

/// Whether a variable, a definition or a value can have this name.
pub fn is_usable_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !RESERVED.contains(&name)
        && !name.chars().all(|c| "GFX".contains(c))
}

struct Reader<'a> {
    parser: Parser<'a>,
    text: Text,
    /// The names in use, by their kind.
    taken: FxHashSet<(&'static str, String)>,
}

fn name(parser: &mut Parser, what: &str) -> Result<Name, Error> {
    let span = parser.span();
    Ok((parser.name(what)?.to_owned(), span))
}

fn parameter(parser: &mut Parser) -> Result<Parameter, Error> {
    if parser.peek().starts_with(char::is_uppercase) && parser.text_ahead(1) != ":" {
        return Err(parser.error("the name of a process starts with a small letter"));
    }
    let name = name(parser, "a name for a process")?;
    Ok(Parameter { name, of_type: parser.eat(":").then(|| parser.type_expression()).transpose()? })
}

/// A parameter of a rule. If `any` precedes it, its name joins `may_equal`.
fn rule_parameter(parser: &mut Parser, may_equal: &mut Vec<String>) -> Result<Parameter, Error> {
    let is_marked = parser.ahead(1).kind == TokenKind::Name && parser.eat("any");
    let parameter = parameter(parser)?;
    if let Some(of_type) = parameter.of_type.as_ref().filter(|_| is_marked) {
        return Err(parser
            .source
            .error(of_type.span, "`any` stands before a process, which is written without a type"));
    }
    may_equal.extend(is_marked.then(|| parameter.name.0.clone()));
    Ok(parameter)
}

fn parameters(
    parser: &mut Parser,
    parameter: impl FnMut(&mut Parser) -> Result<Parameter, Error>,
) -> Result<Vec<Parameter>, Error> {
    let all = if parser.eat("(") { parser.list(")", parameter)? } else { Vec::new() };
    let mut seen = FxHashSet::default();
    match all.iter().map(|parameter| &parameter.name).find(|(name, _)| !seen.insert(name)) {
        Some((name, span)) => Err(parser.source.error(*span, format!("`{name}` is listed twice"))),
        None => Ok(all),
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

fn call<T>(parser: &mut Parser, argument: impl FnMut(&mut Parser) -> Result<T, Error>) -> Result<Call<T>, Error> {
    let rule = name(parser, "the name of a rule")?;
    Ok(Call { rule, arguments: if parser.eat("(") { parser.list(")", argument)? } else { Vec::new() } })
}

fn parameter_name(parser: &mut Parser) -> Result<Name, Error> {
    name(parser, "a name for a parameter")
}

fn rank_hint(parser: &mut Parser) -> Result<HintText, Error> {
    let is_each = parser.ahead(1).kind == TokenKind::Name && matches!(parser.text_ahead(2), "." | "," | ":" | "from");
    if !(is_each && parser.eat("each")) {
        let mut parts = vec![expression(parser)?];
        while parser.eat(",") {
            parts.push(expression(parser)?);
        }
        return Ok(HintText::Rank(parts));
    }
    let mut each = vec![parameter(parser)?];
    while parser.eat(",") {
        each.push(parameter(parser)?);
    }
    let from = match parser.eat("from") {
        false => None,
        true if parser.eat("left") => Some(Side::Left),
        true if parser.eat("right") => Some(Side::Right),
        true => return Err(parser.expected("`left` or `right`")),
    };
    parser.expect(".")?;
    Ok(HintText::RankOfEach { each, from, rank: expression(parser)? })
}

fn witness_hint(parser: &mut Parser) -> Result<HintText, Error> {
    let trace = name(parser, "a trace")?;
    if parser.eat("starts") {
        parser.expect("with")?;
        return Ok(HintText::Start { trace, condition: expression(parser)? });
    } else if parser.eat("answers") {
        let (asked, (), answer) = (call(parser, parameter_name)?, parser.expect("with")?, call(parser, expression)?);
        return Ok(HintText::Answer { trace, asked, answer, when: expression_after(parser, "when")? });
    } else if parser.eat("keeps") {
        return Ok(HintText::Keep { trace, condition: expression(parser)? });
    } else if parser.eat("aims") {
        parser.expect("at")?;
        return Ok(HintText::Aim { trace, condition: expression(parser)? });
    } else if !parser.eat("=") {
        return Err(parser.expected("`=`, `starts`, `keeps`, `answers` or `aims`"));
    }
    let (copies, mut exchanged) = (name(parser, "a trace")?, None);
    if parser.eat("with") {
        let (one, (), other) = (name(parser, "a process")?, parser.expect(",")?, name(parser, "a process")?);
        parser.expect("exchanged")?;
        exchanged = Some([one, other]);
    }
    Ok(HintText::Witness { trace, copies, exchanged })
}

fn prophecy_hint(parser: &mut Parser) -> Result<HintText, Error> {
    let (name, mut indices) = (name(parser, "a name for the prophecy")?, Vec::new());
    while parser.eat("[") {
        indices.push(parameter(parser)?);
        parser.expect("]")?;
    }
    let ((), of_type) = (parser.expect(":")?, parser.type_expression()?);
    if indices.is_empty() && parser.eat("where") {
        let (fits, (), once) = (expression(parser)?, parser.expect("once")?, expression(parser)?);
        return Ok(HintText::Pick { name, of_type, fits, once });
    }
    parser.expect("=")?;
    let (value, (), when) = (expression(parser)?, parser.expect("when")?, expression(parser)?);
    Ok(HintText::Prophecy { name, indices, of_type, value, when })
}

fn closure_hint(parser: &mut Parser) -> Result<HintText, Error> {
    let (name, ()) = (name(parser, "a name for the closure")?, parser.expect("[")?);
    let (index, (), ()) = (parameter(parser)?, parser.expect("]")?, parser.expect("of")?);
    Ok(HintText::Closure { name, index, pointer: expression(parser)? })
}

fn hints(parser: &mut Parser) -> Result<Vec<HintText>, Error> {
    let mut hints = Vec::new();
    while parser.eat("hint") {
        hints.push(match () {
            _ if parser.eat("invariant") => HintText::Invariant(expression(parser)?),
            _ if parser.eat("rank") => rank_hint(parser)?,
            _ if parser.eat("witness") => witness_hint(parser)?,
            _ if parser.eat("prophecy") => prophecy_hint(parser)?,
            _ if parser.eat("closure") => closure_hint(parser)?,
            _ if parser.eat("helpful") => {
                let rule = (parser.peek() != "when").then(|| call(parser, parameter_name)).transpose()?;
                parser.expect("when")?;
                HintText::Helpful { rule, when: expression(parser)? }
            }
            _ => return Err(parser.expected("`invariant`, `rank`, `helpful`, `witness`, `prophecy` or `closure`")),
        });
    }
    Ok(hints)
}

fn rule(parser: &mut Parser) -> Result<RuleText, Error> {
    let (name, mut may_equal) = (name(parser, "a name for the rule")?, Vec::new());
    let parameters = parameters(parser, |parser| rule_parameter(parser, &mut may_equal))?;
    if !matches!(parser.peek(), "when" | "{") {
        return Err(parser.expected("`when` or `{`"));
    }
    let (guard, body) = (expression_after(parser, "when")?, block(parser)?);
    Ok(RuleText { name, parameters, may_equal, guard, body })
}

/// The size in `of at least 2`, or 1 without these words.
fn least_size(parser: &mut Parser, nouns: [&str; 2]) -> Result<usize, Error> {
    if !parser.eat("of") {
        return Ok(1);
    }
    ["at", "least"].into_iter().try_for_each(|word| parser.expect(word))?;
    let (span, size) = (parser.span(), parser.number("a number")?);
    if !(1..=limits::SIZE).contains(&size) {
        return Err(parser
            .source
            .error(span, format!("the least size is between 1 and the limit of {}", limits::SIZE)));
    }
    _ = nouns.into_iter().any(|noun| parser.eat(noun));
    Ok(size)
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
    if parser.peek() == "let" && parser.ahead(1).kind == TokenKind::Name {
        parser.take();
        let (name, ()) = (name(parser, "a name")?, parser.expect("=")?);
        return Ok(Statement::Let(name, expression(parser)?));
    }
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
        return if branches.len() == 1 { Err(parser.expected("`or`")) } else { Ok(Statement::Either(branches)) };
    }
    if parser.eat("for") {
        return Ok(Statement::For(parameter(parser)?, expression_after(parser, "where")?, block(parser)?));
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

    /// Takes a name that no other of its kind has.
    fn new_name(&mut self, kind: &'static str) -> Result<String, Error> {
        let (name, span) = name(&mut self.parser, &format!("a name for the {kind}"))?;
        if matches!(kind, "invariant" | "property") && self.parser.peek() != ":" {
            return Err(self.error(span, format!("expected a name and a colon: `{kind} NAME: …`")));
        }
        self.claim(kind, &name, span).map(|()| name)
    }

    /// Variables, definitions, constants and values share their names. Two enumerations may share a value.
    fn claim(&mut self, kind: &'static str, name: &str, span: Span) -> Result<(), Error> {
        let rivals = ["variable", "definition", "constant", "value"];
        let is_term = rivals.contains(&kind);
        if (is_term || kind == "type") && !is_usable_name(name) {
            let why = if name.starts_with(char::is_alphabetic) { "is reserved" } else { "starts with no letter" };
            return Err(self.error(span, format!("`{name}` {why}, so no {kind} can have this name")));
        }
        let is_taken = |other| (kind, other) != ("value", "value") && self.taken.contains(&(other, name.to_owned()));
        let kinds = if is_term { &rivals[..] } else { std::slice::from_ref(&kind) };
        if let Some(other) = kinds.iter().find(|&&other| is_taken(other)) {
            return Err(self.error(span, format!("`{name}` is already the name of another {other}")));
        }
        self.taken.insert((kind, name.to_owned()));
        Ok(())
    }

    /// A type, whose enumerations declare their values.
    fn declared_type(&mut self) -> Result<Expr, Error> {
        let of_type = self.parser.type_expression()?;
        let mut open = vec![&of_type];
        while let Some(part) = open.pop() {
            if part.kind != Kind::Set {
                open.extend(part.operands.iter().rev());
                continue;
            }
            for value in &part.operands {
                let name = value.name().unwrap_or_default();
                self.claim("value", name, value.span)?;
                self.text.values.push(name.to_owned());
            }
        }
        Ok(of_type)
    }

    fn new_names(&mut self, kind: &'static str) -> Result<Vec<Name>, Error> {
        let mut names = Vec::new();
        while names.is_empty() || self.parser.eat(",") {
            let span = self.parser.span();
            names.push((self.new_name(kind)?, span));
        }
        Ok(names)
    }

    fn constants(&mut self) -> Result<(), Error> {
        let names = self.new_names("constant")?;
        let declaration = match &names[..] {
            [(name, _)] if self.parser.eat("=") => Declaration::Constant(name.clone(), expression(&mut self.parser)?),
            _ if self.parser.eat(":") => Declaration::OpenConstants { names, of_type: self.declared_type()? },
            [_] => return Err(self.parser.expected("`=` and a value, or `:` and a type")),
            _ => return Err(self.parser.expected("`:` and a type")),
        };
        if matches!(self.parser.peek(), "=" | ":=") {
            return Err(self
                .parser
                .error("a constant has a type or a value, and not both; an `axiom` can restrict it"));
        }
        self.text.declarations.push(declaration);
        Ok(())
    }

    fn named_type(&mut self, is_ordered: bool) -> Result<(), Error> {
        let name = self.new_name("type")?;
        if is_ordered && self.parser.peek() == "=" {
            return Err(self.parser.error("only an open sort can be `ordered`; a range such as `0..3` has an order"));
        }
        let declaration = match self.parser.eat("=") {
            true => Declaration::Type(name, self.declared_type()?),
            false => Declaration::Sort { name, least: least_size(&mut self.parser, ["values", "value"])?, is_ordered },
        };
        self.text.declarations.push(declaration);
        Ok(())
    }

    fn variables(&mut self, shared: bool) -> Result<(), Error> {
        let names = self.new_names("variable")?;
        self.parser.expect(":")?;
        let of_type = self.declared_type()?;
        let initial = if self.parser.eat("=") || self.parser.eat(":=") { value(&mut self.parser)? } else { None };
        self.text.declarations.push(Declaration::Variables { names, shared, of_type, initial });
        Ok(())
    }

    fn specification(&mut self) -> Result<(), Error> {
        let (span, mut rules) = (self.parser.span(), Vec::new());
        let (name, parser) = (self.new_name("variable")?, &mut self.parser);
        parser.expect("{")?;
        while !parser.eat("}") {
            if !parser.eat("rule") {
                return Err(parser.expected("`rule` or `}`"));
            }
            rules.push(rule(parser)?);
            parser.eat(";");
        }
        self.text.specifications.push(((name, span), rules));
        Ok(())
    }

    fn fairness(&mut self, strong: bool) -> Result<(), Error> {
        loop {
            let (parser, rule) = (&mut self.parser, |parser: &mut Parser| name(parser, "the name of a rule"));
            let (start, mut each) = (parser.span(), Vec::new());
            let rules = match () {
                _ if parser.eat("processes") => None,
                _ if parser.eat("{") => Some(parser.list("}", rule)?),
                _ => {
                    let Call { rule, arguments } = call(parser, parameter_name)?;
                    each = arguments;
                    Some(vec![rule])
                }
            };
            self.text.fairness.push(FairnessText { strong, rules, each, span: parser.since(start) });
            if !parser.eat(",") {
                return Ok(());
            }
        }
    }

    fn property(&mut self, fair: bool) -> Result<(), Error> {
        let name = self.new_name("property")?;
        let parser = &mut self.parser;
        let ((), formula, mut hints) = (parser.expect(":")?, expression(parser)?, hints(parser)?);
        let expected = match parser.eat("expect") {
            true if matches!(parser.peek(), "holds" | "violated") => Some(parser.take() == "holds"),
            true => return Err(parser.expected("`holds` or `violated`")),
            false => None,
        };
        hints.extend(self::hints(parser)?);
        self.text.properties.push(PropertyText { name, formula, expected, fair, hints });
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
            "line" | "ring" if self.text.least_size.is_some() => {
                return Err(self.error(start, "`line` or `ring` is declared twice".into()));
            }
            "line" | "ring" => {
                self.text.least_size = Some(least_size(parser, ["processes", "process"])?);
                self.text.is_ring = keyword == "ring";
            }
            "const" => self.constants()?,
            "axiom" => {
                self.text.axioms.push(expression(parser)?);
                self.text.outline.axioms.push(parser.since(start));
            }
            "type" => self.named_type(false)?,
            "ordered" => parser.expect("type").and_then(|()| self.named_type(true))?,
            "var" | "shared" => self.variables(keyword == "shared")?,
            "define" => {
                let (name, parser) = (self.new_name("definition")?, &mut self.parser);
                let (parameters, (), body) = (parameters(parser, parameter)?, parser.expect("=")?, expression(parser)?);
                self.text.outline.definitions.push((name.clone(), parser.since(start)));
                self.text.definitions.push(DefinitionText { name, parameters, body });
            }
            "init" => self.text.initial.push(expression(parser)?),
            "final" => self.text.finals.push(expression(parser)?),
            "rule" => self.text.rules.push(rule(parser)?),
            "specification" => self.specification()?,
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
