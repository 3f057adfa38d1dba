//! The declarations of a file of mypyvy, as they are written.

use hyperreg_model::error::Error;
use hyperreg_model::source::Span;

use crate::first_order::{Binding, Expr, Name, Syntax};
use crate::syntax::{Parser, TokenKind};

const SYNTAX: Syntax = Syntax::Mypyvy;

/// A relation, a constant or a function.
pub(super) struct Symbol {
    pub name: Name,
    pub arguments: Vec<Name>,
    /// `None` for a relation.
    pub result: Option<Name>,
    pub is_mutable: bool,
    /// What holds of a derived relation in every state.
    pub derivation: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Axiom,
    Init,
    Safety,
    Invariant,
    Definition { is_two_state: bool },
    Transition,
}

/// A declaration with a formula.
pub(super) struct Statement {
    pub role: Role,
    pub name: Option<Name>,
    pub parameters: Vec<Binding>,
    pub modifies: Vec<Name>,
    pub formula: Expr,
    pub span: Span,
}

#[derive(Default)]
pub(super) struct File {
    pub sorts: Vec<Name>,
    pub symbols: Vec<Symbol>,
    pub statements: Vec<Statement>,
    /// The keyword of each declaration that is no part of the system.
    pub skipped: Vec<&'static str>,
}

impl File {
    pub fn parse(parser: &mut Parser) -> Result<File, Error> {
        let mut file = File::default();
        while !parser.at(TokenKind::End) {
            file.declaration(parser)?;
            annotations(parser)?;
        }
        Ok(file)
    }

    fn declaration(&mut self, parser: &mut Parser) -> Result<(), Error> {
        let start = parser.span();
        let is_two_state = parser.peek() == "twostate";
        let has_states = parser.eat("zerostate") || parser.eat("onestate") || parser.eat("twostate");
        if has_states && !matches!(parser.peek(), "definition" | "theorem") {
            return Err(parser.expected("`definition` or `theorem`"));
        }
        if parser.eat("sketch") && parser.peek() != "invariant" {
            return Err(parser.expected("`invariant`"));
        }
        let role = match parser.peek() {
            "axiom" => Role::Axiom,
            "init" => Role::Init,
            "safety" => Role::Safety,
            "invariant" => Role::Invariant,
            "definition" => Role::Definition { is_two_state },
            "transition" => Role::Transition,
            "sort" => {
                parser.take();
                self.sorts.push(Syntax::word(parser, "the name of a sort")?);
                return Ok(());
            }
            "mutable" | "immutable" | "derived" => return symbol(parser).map(|symbol| self.symbols.push(symbol)),
            "theorem" | "sat" | "unsat" | "fbii" => return skip(parser).map(|kind| self.skipped.push(kind)),
            "automaton" => return Err(parser.error("mypyvy's `automaton` is not supported")),
            _ => return Err(parser.expected("a declaration of mypyvy, such as `sort`, `mutable` or `transition`")),
        };
        parser.take();
        let (name, mut parameters, mut modifies);
        (parameters, modifies) = (Vec::new(), Vec::new());
        if matches!(role, Role::Definition { .. } | Role::Transition) {
            name = Some(Syntax::word(parser, "a name")?);
            parameters = SYNTAX.parameters(parser)?;
            annotations(parser)?;
            if parser.eat("modifies") {
                while modifies.is_empty() || parser.eat(",") {
                    modifies.push(Syntax::word(parser, "a mutable symbol")?);
                }
            }
            if parser.peek() == "{" {
                return Err(parser.error("a body of statements is not supported: write it as a formula"));
            }
            parser.eat("=");
        } else {
            name = Syntax::label(parser)?;
        }
        let formula = SYNTAX.formula(parser)?;
        self.statements.push(Statement { role, name, parameters, modifies, formula, span: parser.since(start) });
        Ok(())
    }
}

fn symbol(parser: &mut Parser) -> Result<Symbol, Error> {
    let (mode, kind) = (parser.take(), parser.peek());
    if kind != "relation" && (mode == "derived" || !matches!(kind, "constant" | "function")) {
        return Err(parser.expected(if mode == "derived" {
            "`relation`"
        } else {
            "`relation`, `constant` or `function`"
        }));
    }
    parser.take();
    let (name, sort) = (Syntax::word(parser, "a name")?, |parser: &mut Parser| Syntax::word(parser, "a sort"));
    let arguments = if kind != "constant" && parser.eat("(") { parser.list(")", sort)? } else { Vec::new() };
    let result = (kind != "relation").then(|| parser.expect(":").and_then(|()| sort(parser))).transpose()?;
    annotations(parser)?;
    let derivation =
        (mode == "derived").then(|| parser.expect(":").and_then(|()| SYNTAX.formula(parser))).transpose()?;
    Ok(Symbol { name, arguments, result, is_mutable: mode != "immutable", derivation })
}

/// Annotations only say how mypyvy should print or search.
fn annotations(parser: &mut Parser) -> Result<(), Error> {
    while parser.eat("@") {
        parser.name("the name of an annotation")?;
        while parser.eat("-") {
            parser.name("the name of an annotation")?;
        }
        if parser.eat("(") {
            parser.list(")", |parser| parser.name("an argument of the annotation"))?;
        }
    }
    Ok(())
}

/// Passes over a declaration that is no part of the system, and tells its kind.
fn skip(parser: &mut Parser) -> Result<&'static str, Error> {
    let keyword = parser.take();
    if keyword == "theorem" {
        Syntax::label(parser)?;
        return SYNTAX.formula(parser).map(|_| "theorem");
    }
    if keyword != "fbii" {
        parser.expect("trace")?;
    }
    if Syntax::label(parser)?.is_none() && parser.at(TokenKind::Name) {
        parser.take();
    }
    let (open, mut depth) = (parser.span(), 1);
    parser.expect("{")?;
    while depth > 0 {
        match parser.take() {
            "{" => depth += 1,
            "}" => depth -= 1,
            "" => return Err(parser.source.error(open, "this brace is never closed")),
            _ => {}
        }
    }
    Ok(if keyword == "fbii" { "fbii" } else { "trace" })
}
