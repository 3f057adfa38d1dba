//! Text to the declarations and statements of Ivy.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use super::tree::{Action, Declaration, Demand, Kind, Statement, Symbol, Test};
use crate::first_order::{Expr, Name, Syntax};
use crate::syntax::{Parser, TokenKind};

/// Ivy's other words that start a declaration.
const OTHER_DECLARATIONS: [&str; 33] = [
    "alias",
    "around",
    "attribute",
    "autoinstance",
    "before",
    "class",
    "common",
    "concept",
    "constructor",
    "delegate",
    "destructor",
    "explicit",
    "extract",
    "ghost",
    "global",
    "implement",
    "implementation",
    "import",
    "include",
    "interpret",
    "isolate",
    "macro",
    "method",
    "mixin",
    "parameter",
    "private",
    "process",
    "property",
    "schema",
    "specification",
    "temporal",
    "theorem",
    "variant",
];
/// Ivy's other words that start a statement.
const OTHER_STATEMENTS: [&str; 8] = ["debug", "ensures", "for", "instantiate", "let", "thunk", "unprovable", "while"];

/// The syntax of the version that the first line names.
pub(super) fn version(source: &Source) -> Result<Syntax, Error> {
    let line = source.text().lines().next().unwrap_or(source.text()).trim_end();
    match line.strip_prefix("#lang ivy").map(str::trim) {
        Some("1.5" | "1.6") => Ok(Syntax::EarlyIvy),
        Some("1.7" | "1.8") => Ok(Syntax::Ivy),
        Some(_) => Err(source.error_at(line, "this version of Ivy is not supported: the versions are 1.5 to 1.8")),
        None => Err(source.error_at(line, "expected the version of Ivy in the first line, as in `#lang ivy1.7`")),
    }
}

fn unsupported(parser: &Parser, what: &str) -> Error {
    parser.error(format!("Ivy's {what} is not supported"))
}

/// One or more items with commas between them.
fn several<T>(parser: &mut Parser, mut item: impl FnMut(&mut Parser) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    let mut items = vec![item(parser)?];
    while parser.eat(",") {
        items.push(item(parser)?);
    }
    Ok(items)
}

#[derive(Clone, Copy)]
pub(super) struct Grammar(pub Syntax);

impl Grammar {
    /// The declarations up to a closing brace or the end of the file.
    pub fn declarations(self, parser: &mut Parser) -> Result<Vec<Declaration>, Error> {
        let mut all = Vec::new();
        while !matches!(parser.peek(), "" | "}") {
            self.declaration(parser, &mut all)?;
        }
        Ok(all)
    }

    fn body(self, parser: &mut Parser) -> Result<Vec<Declaration>, Error> {
        parser.expect("=")?;
        parser.expect("{")?;
        let body = parser.nested(|parser| self.declarations(parser))?;
        parser.expect("}").map(|()| body)
    }

    fn name(self, parser: &mut Parser) -> Result<Name, Error> {
        if self.0.is_variable(parser.peek()) {
            return Err(parser.expected("a name that starts with no capital, as only variables do"));
        }
        self.0.name(parser, "a name")
    }

    fn names(self, parser: &mut Parser) -> Result<Vec<Name>, Error> {
        if parser.eat("(") { parser.list(")", |parser| self.name(parser)) } else { Ok(Vec::new()) }
    }

    fn labelled(self, parser: &mut Parser) -> Result<(Option<Name>, Expr), Error> {
        let labelled = (Syntax::label(parser)?, self.0.formula(parser)?);
        if parser.peek() == "proof" { Err(unsupported(parser, "`proof`")) } else { Ok(labelled) }
    }

    fn declaration(self, parser: &mut Parser, all: &mut Vec<Declaration>) -> Result<(), Error> {
        let (start, keyword) = (parser.span(), parser.peek());
        if OTHER_DECLARATIONS.contains(&keyword) {
            return Err(unsupported(parser, &format!("`{keyword}`")));
        }
        if keyword == "after" && parser.text_ahead(1) != "init" {
            return Err(unsupported(parser, "`after`, but for `after init`,"));
        }
        if keyword == "init" && self.0 == Syntax::Ivy {
            return Err(parser.error("from Ivy 1.7 on, the start is written as `after init {…}`"));
        }
        let unknown = parser.expected("a declaration of Ivy, such as `type`, `relation` or `action`");
        match parser.take() {
            "type" => all.push(self.sort(parser)?),
            "relation" | "function" | "individual" | "var" => {
                all.extend(
                    several(parser, |parser| self.symbol(parser, keyword))?.into_iter().map(Declaration::Symbol),
                );
            }
            "definition" => {
                Syntax::label(parser)?;
                all.push(Declaration::Definition(self.symbol(parser, keyword)?));
            }
            "axiom" => all.push(Declaration::Axiom(self.labelled(parser)?.1)),
            "init" => all.push(Declaration::Init(self.labelled(parser)?.1)),
            "after" => {
                parser.take();
                all.push(Declaration::AfterInit(self.block(parser)?));
            }
            "invariant" | "conjecture" => {
                let (label, formula) = self.labelled(parser)?;
                all.push(Declaration::Invariant { label, formula, span: parser.since(start) });
            }
            "action" => all.push(Declaration::Action(self.action(parser)?)),
            "export" if parser.eat("action") => {
                let action = self.action(parser)?;
                all.extend([Declaration::Export(action.name.clone()), Declaration::Action(action)]);
            }
            "export" => all.push(Declaration::Export(self.name(parser)?)),
            "module" => {
                let (name, parameters) = (self.name(parser)?, self.names(parser)?);
                all.push(Declaration::Module { name, parameters, body: self.body(parser)? });
            }
            "instantiate" | "instance" => all.extend(several(parser, |parser| self.instance(parser))?),
            "object" | "trusted" => all.push(self.object(parser, keyword == "trusted")?),
            _ => return Err(unknown),
        }
        Ok(())
    }

    fn sort(self, parser: &mut Parser) -> Result<Declaration, Error> {
        if parser.peek() == "this" {
            return Err(unsupported(parser, "`type this`"));
        }
        let (name, mut members) = (self.name(parser)?, Vec::new());
        if parser.eat("=") {
            if parser.peek() == "struct" || parser.ahead(1).kind == TokenKind::Number {
                return Err(unsupported(
                    parser,
                    if parser.peek() == "struct" { "`struct`" } else { "range of numbers" },
                ));
            }
            parser.expect("{")?;
            members = several(parser, |parser| self.name(parser))?;
            parser.expect("}")?;
        }
        Ok(Declaration::Type(name, members))
    }

    fn symbol(self, parser: &mut Parser, keyword: &str) -> Result<Symbol, Error> {
        if parser.peek() == "(" {
            return Err(unsupported(parser, "infix symbol"));
        }
        let (name, parameters) = (self.name(parser)?, self.0.parameters(parser)?);
        let result = match keyword {
            "relation" => Some(Name { text: "bool".to_owned(), span: name.span }),
            _ => parser.eat(":").then(|| self.name(parser)).transpose()?,
        };
        let has_body = keyword == "definition" || matches!(keyword, "relation" | "function") && parser.peek() == "=";
        let body = has_body.then(|| parser.expect("=").and_then(|()| self.0.formula(parser))).transpose()?;
        Ok(Symbol { name, parameters, result, body })
    }

    fn action(self, parser: &mut Parser) -> Result<Action, Error> {
        let (name, parameters) = (self.name(parser)?, self.0.parameters(parser)?);
        let results = if parser.eat("returns") { self.0.parameters(parser)? } else { Vec::new() };
        if !parser.eat("=") {
            return Err(parser.source.error(name.span, "an action without a body is not supported"));
        }
        Ok(Action { name, parameters, results, body: self.block(parser)? })
    }

    fn instance(self, parser: &mut Parser) -> Result<Declaration, Error> {
        if parser.text_ahead(1) == "(" && parser.text_ahead(3) == ":" {
            return Err(unsupported(parser, "instance with parameters"));
        }
        let first = self.name(parser)?;
        let (prefix, module) = if parser.eat(":") { (Some(first), self.name(parser)?) } else { (None, first) };
        Ok(Declaration::Instance { prefix, module, arguments: self.names(parser)? })
    }

    fn object(self, parser: &mut Parser, is_trusted: bool) -> Result<Declaration, Error> {
        if is_trusted {
            parser.expect("isolate")?;
        }
        let name = self.name(parser)?;
        if parser.peek() == "(" {
            return Err(unsupported(parser, "object with parameters"));
        }
        let body = self.body(parser)?;
        if parser.peek() == "with" {
            return Err(unsupported(parser, "`with` of an isolate"));
        }
        Ok(Declaration::Object { name, is_trusted, body })
    }

    fn block(self, parser: &mut Parser) -> Result<Statement, Error> {
        let (start, mut statements) = (parser.span(), Vec::new());
        parser.expect("{")?;
        while !parser.eat("}") {
            statements.push(self.statement(parser)?);
            let is_closed = parser.source.slice(parser.tokens[parser.position - 1].span) == "}";
            if !parser.eat(";") && !is_closed && parser.peek() != "}" {
                return Err(parser.expected("`;` or `}`"));
            }
        }
        Ok(Statement { kind: Kind::Block(statements), span: parser.since(start) })
    }

    fn statement(self, parser: &mut Parser) -> Result<Statement, Error> {
        let start = parser.span();
        let kind = parser.nested(|parser| self.kind(parser))?;
        Ok(Statement { kind, span: parser.since(start) })
    }

    fn kind(self, parser: &mut Parser) -> Result<Kind, Error> {
        let demands = [
            ("assume", Demand::Assume),
            ("require", Demand::Require),
            ("assert", Demand::Assert),
            ("ensure", Demand::Ensure),
        ];
        if let Some((_, demand)) = demands.into_iter().find(|(keyword, _)| parser.eat(keyword)) {
            return Ok(Kind::Demand(demand, self.labelled(parser)?.1));
        }
        if OTHER_STATEMENTS.contains(&parser.peek()) {
            Err(unsupported(parser, &format!("`{}`", parser.peek())))
        } else if parser.peek() == "{" {
            Ok(self.block(parser)?.kind)
        } else if parser.eat("if") {
            let (test, then) = (self.test(parser)?, Box::new(self.block(parser)?));
            Ok(Kind::If(test, then, parser.eat("else").then(|| self.statement(parser).map(Box::new)).transpose()?))
        } else if parser.eat("local") {
            let mut statements = several(parser, |parser| {
                let binding = self.0.binding(parser)?;
                Ok(Statement { span: binding.name.span, kind: Kind::Local(binding, None) })
            })?;
            statements.push(self.block(parser)?);
            Ok(Kind::Block(statements))
        } else if parser.eat("var") {
            if parser.text_ahead(1) == "(" {
                return Err(unsupported(parser, "local variable with arguments"));
            }
            Ok(Kind::Local(self.0.binding(parser)?, parser.eat(":=").then(|| self.0.formula(parser)).transpose()?))
        } else {
            self.assignment_or_call(parser)
        }
    }

    fn assignment_or_call(self, parser: &mut Parser) -> Result<Kind, Error> {
        let (is_call, application) = (parser.eat("call"), |parser: &mut Parser| self.0.application(parser));
        let is_tuple = parser.eat("(");
        let mut targets = if is_tuple { parser.list(")", application)? } else { several(parser, application)? };
        if !is_tuple && targets.len() == 1 && parser.peek() != ":=" {
            return Ok(Kind::Call(Vec::new(), targets.remove(0)));
        }
        parser.expect(":=")?;
        if is_call || targets.len() != 1 {
            return Ok(Kind::Call(targets, application(parser)?));
        }
        Ok(Kind::Assign(targets.remove(0), (!parser.eat("*")).then(|| self.0.formula(parser)).transpose()?))
    }

    fn test(self, parser: &mut Parser) -> Result<Test, Error> {
        if parser.eat("*") {
            return Ok(Test::Any);
        }
        if !parser.eat("some") {
            return Ok(Test::Formula(self.0.formula(parser)?));
        }
        let test = Test::Some(self.0.quantified(parser)?, self.0.formula(parser)?);
        match parser.peek() {
            word @ ("minimizing" | "maximizing") => Err(unsupported(parser, &format!("`{word}`"))),
            _ => Ok(test),
        }
    }
}
