//! The syntax of NuSMV modules.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Role, SpecificationKind, When};
use hyperreg_model::source::Span;

use crate::foreign::preprocessor;
use crate::syntax::{Expr, Grammar, Kind, Op, Parser, TokenKind};
use crate::terms::is_path;

pub(super) enum Type {
    Boolean,
    Range(Expr),
    Enumeration(Vec<Expr>),
    Word {
        width: Expr,
        signed: bool,
    },
    Array(Expr, Box<Type>),
    /// `call` is a module's name, perhaps with arguments.
    Instance {
        call: Expr,
        is_process: bool,
    },
}

impl Type {
    /// The type within all arrays.
    pub fn element(&self) -> &Type {
        if let Type::Array(_, element) = self { element.element() } else { self }
    }

    /// How deeply it nests, with its expressions.
    pub fn depth(&self) -> usize {
        1 + match self {
            Type::Range(expr) | Type::Word { width: expr, .. } => expr.depth,
            Type::Array(indices, element) => indices.depth.max(element.depth()),
            _ => 0,
        }
    }
}

pub(super) struct Declaration {
    pub name: Expr,
    pub kind: Type,
    pub role: Role,
}

/// A specification as it is written.
pub(super) struct Claim {
    pub kind: SpecificationKind,
    pub name: Option<String>,
    pub text: String,
    /// Of its keyword.
    pub span: Span,
    /// The formula, and the instance after `IN`.
    pub body: Result<(Expr, Option<Expr>), Error>,
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// The modules after `ISA`.
    pub includes: Vec<&'a str>,
    pub constants: Vec<Expr>,
    pub declarations: Vec<Declaration>,
    pub definitions: Vec<(Expr, Expr)>,
    /// The variable that is assigned, if any, and the expression.
    pub constraints: Vec<(When, Option<Expr>, Expr)>,
    /// The premise of a `COMPASSION`, and what must recur.
    pub fairness: Vec<(Option<Expr>, Expr)>,
    pub claims: Vec<Claim>,
}

impl Module<'_> {
    pub fn enumerations(&self) -> impl Iterator<Item = &[Expr]> {
        self.declarations.iter().filter_map(|declaration| match declaration.kind.element() {
            Type::Enumeration(items) => Some(&items[..]),
            _ => None,
        })
    }

    /// Every word that is part of a name which the module declares.
    pub fn declared_words(&self) -> impl Iterator<Item = &str> {
        let names = self.declarations.iter().map(|declaration| &declaration.name);
        let names = names.chain(self.definitions.iter().map(|definition| &definition.0));
        let names = names.chain(&self.constants).chain(self.enumerations().flatten());
        let parts = names.flat_map(|name| std::iter::successors(Some(name), |part| part.operands.first()));
        let words =
            parts.filter_map(
                |part| if let Kind::Name(word) | Kind::Field(word) = &part.kind { Some(&**word) } else { None },
            );
        words.chain(self.parameters.iter().copied()).chain([self.name])
    }
}

const SECTIONS: &[&str] = &[
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "CONSTANTS",
    "ASSIGN",
    "INIT",
    "TRANS",
    "INVAR",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "LTLSPEC",
    "SPEC",
    "CTLSPEC",
    "INVARSPEC",
    "PSLSPEC",
    "COMPUTE",
    "ISA",
    "MDEFINE",
    "PRED",
    "MIRROR",
    "",
];

fn in_section(parser: &Parser) -> bool {
    !SECTIONS.contains(&parser.peek())
}

fn path(parser: &mut Parser) -> Result<Expr, Error> {
    let expr = parser.expression(Grammar::Smv)?;
    if is_path(&expr) { Ok(expr) } else { Err(parser.source.error(expr.span, "expected the name of a variable")) }
}

fn word(parser: &mut Parser) -> Result<Type, Error> {
    let signed = !parser.eat("unsigned") && parser.eat("signed");
    if !parser.eat("Word") {
        parser.expect("word")?;
    }
    parser.expect("[")?;
    let width = parser.expression(Grammar::Smv)?;
    parser.expect("]").map(|()| Type::Word { width, signed })
}

fn kind(parser: &mut Parser) -> Result<Type, Error> {
    let refused = match (parser.peek(), parser.text_ahead(1)) {
        ("word" | "Word", "[") | ("signed" | "unsigned", _) => return word(parser),
        ("array", "word" | "Word") => "arrays that words index are not supported: give a range of indices",
        ("real", _) => "reals are not supported",
        ("integer", _) => "unbounded integers are not supported: give a range",
        _ if parser.eat("boolean") => return Ok(Type::Boolean),
        _ if parser.eat("array") => {
            let indices = parser.expression(Grammar::Smv)?;
            parser.expect("of")?;
            return Ok(Type::Array(indices, Box::new(parser.nested(kind)?)));
        }
        _ => {
            let (is_process, expr) = (parser.eat("process"), parser.expression(Grammar::Smv)?);
            return match expr.kind {
                Kind::Name(_) | Kind::Call(_) => Ok(Type::Instance { call: expr, is_process }),
                _ if is_process => Err(parser.source.error(expr.span, "expected the name of a module")),
                Kind::Set => Ok(Type::Enumeration(expr.operands)),
                Kind::Op(Op::Range) => Ok(Type::Range(expr)),
                _ => Err(parser.source.error(expr.span, "expected a type")),
            };
        }
    };
    Err(parser.error(refused))
}

fn assignment(parser: &mut Parser) -> Result<(When, Option<Expr>, Expr), Error> {
    let when = match (parser.peek(), parser.text_ahead(1)) {
        ("init", "(") => When::Initially,
        ("next", "(") => When::EachStep,
        _ => When::Always,
    };
    let target = if when == When::Always {
        path(parser)?
    } else {
        parser.position += 2;
        let target = path(parser)?;
        parser.expect(")").map(|()| target)?
    };
    parser.expect(":=")?;
    let value = parser.expression(Grammar::Smv)?;
    parser.expect(";").map(|()| (when, Some(target), value))
}

fn expected_section(parser: &Parser) -> Error {
    let mut error = parser.expected("a section such as `VAR` or `ASSIGN`");
    error.message += &nearest(parser.peek(), SECTIONS.iter().copied());
    error
}

/// Whether the next token, though it stands in a specification, looks like a misspelt section or a macro.
/// Skipping it would silently drop a part of the model.
fn ends_claim(parser: &Parser, braces: usize) -> bool {
    let (word, previous, text) = (parser.peek(), parser.tokens[parser.position - 1], parser.source.text());
    let (before, start) = (parser.source.slice(previous.span), parser.span().start as usize);
    if before == ";" && braces == 0 {
        return true;
    }
    if !text[previous.span.end as usize..start].contains(['\n', '\r']) {
        return false;
    }
    // The temporal operators of CTL and LTL are short words in capitals.
    let is_operator = before.len() <= 3 && before.chars().all(|c| c.is_ascii_uppercase())
        || matches!(
            before,
            "in" | "mod" | "union" | "xor" | "xnor" | "case" | "always" | "never" | "until" | "before" | "next"
        )
        || SECTIONS.contains(&before);
    let follows_operand = matches!(before, ")" | "]" | "}") || previous.kind != TokenKind::Symbol && !is_operator;
    let is_close = |section: &&str| {
        word.len() >= 3 && word.len() <= 12 && strsim::osa_distance(&word.to_uppercase(), section) <= section.len() / 4
    };
    preprocessor(&text[start..]).is_some() || follows_operand && SECTIONS.iter().any(is_close)
}

/// Moves to the next section, and returns the text on the way as one line.
fn skip_claim(parser: &mut Parser) -> Result<String, Error> {
    let (mut text, mut end, mut braces) = (String::new(), parser.span().start, 0usize);
    while in_section(parser) {
        if ends_claim(parser, braces) || parser.peek() == ":=" {
            return Err(expected_section(parser));
        }
        let (span, token) = (parser.span(), parser.take());
        braces += usize::from(matches!(token, "{" | "case"));
        braces = braces.saturating_sub(usize::from(matches!(token, "}" | "esac")));
        text.extend([if span.start > end { " " } else { "" }, token]);
        end = span.end;
    }
    Ok(text.trim_end_matches([';', ' ']).to_owned())
}

fn claim_body(parser: &mut Parser, grammar: Grammar) -> Result<(Expr, Option<Expr>), Error> {
    let body = parser.expression(grammar)?;
    let context = parser.eat("IN").then(|| path(parser)).transpose()?;
    parser.eat(";");
    if in_section(parser) { Err(parser.expected("an operator or the next section")) } else { Ok((body, context)) }
}

fn claim(parser: &mut Parser, span: Span, kind: SpecificationKind) -> Result<Claim, Error> {
    let mut name = None;
    if parser.eat("NAME") {
        name = Some(parser.source.slice(path(parser)?.span).to_owned());
        parser.expect(":=")?;
    }
    let start = parser.position;
    let body = match kind {
        SpecificationKind::Ltl => claim_body(parser, Grammar::SmvLtl),
        SpecificationKind::Ctl => claim_body(parser, Grammar::SmvCtl),
        SpecificationKind::Invariant => claim_body(parser, Grammar::Smv),
        SpecificationKind::Skipped(language) => Err(parser.source.error(span, format!("{language} is not supported"))),
    };
    parser.position = start;
    Ok(Claim { kind, name, span, body, text: skip_claim(parser)? })
}

fn section<'a>(parser: &mut Parser<'a>, module: &mut Module<'a>) -> Result<(), Error> {
    if in_section(parser) {
        return Err(expected_section(parser));
    }
    let span = parser.span();
    match parser.take() {
        keyword @ ("VAR" | "IVAR" | "FROZENVAR") => {
            let role = match keyword {
                "VAR" => Role::State,
                "IVAR" => Role::Input,
                _ => Role::Frozen,
            };
            while in_section(parser) {
                let name = path(parser)?;
                parser.expect(":")?;
                module.declarations.push(Declaration { name, kind: kind(parser)?, role });
                parser.expect(";")?;
            }
        }
        "DEFINE" | "MDEFINE" => {
            while in_section(parser) {
                let name = path(parser)?;
                parser.expect(":=")?;
                module.definitions.push((name, parser.expression(Grammar::Smv)?));
                parser.expect(";")?;
            }
        }
        "ASSIGN" => {
            while in_section(parser) {
                module.constraints.push(assignment(parser)?);
            }
        }
        "CONSTANTS" => module.constants.extend(parser.list(";", path)?),
        "ISA" => module.includes.push(parser.name("the name of a module")?),
        "INIT" => module.constraints.push((When::Initially, None, parser.expression(Grammar::Smv)?)),
        "TRANS" => module.constraints.push((When::EachStep, None, parser.expression(Grammar::Smv)?)),
        "INVAR" => module.constraints.push((When::Always, None, parser.expression(Grammar::Smv)?)),
        "FAIRNESS" | "JUSTICE" => module.fairness.push((None, parser.expression(Grammar::Smv)?)),
        "COMPASSION" => {
            parser.expect("(")?;
            let premise = parser.expression(Grammar::Smv)?;
            parser.expect(",")?;
            module.fairness.push((Some(premise), parser.expression(Grammar::Smv)?));
            parser.expect(")")?;
        }
        "LTLSPEC" => module.claims.push(claim(parser, span, SpecificationKind::Ltl)?),
        "INVARSPEC" => module.claims.push(claim(parser, span, SpecificationKind::Invariant)?),
        "SPEC" | "CTLSPEC" => module.claims.push(claim(parser, span, SpecificationKind::Ctl)?),
        "PSLSPEC" => module.claims.push(claim(parser, span, SpecificationKind::Skipped("PSL"))?),
        "COMPUTE" => module.claims.push(claim(parser, span, SpecificationKind::Skipped("COMPUTE"))?),
        keyword => return Err(parser.source.error_at(keyword, format!("`{keyword}` is not supported"))),
    }
    parser.eat(";");
    Ok(())
}

pub(super) fn modules(mut parser: Parser<'_>) -> Result<Vec<Module<'_>>, Error> {
    let mut modules = Vec::new();
    while !parser.at(TokenKind::End) {
        parser.expect("MODULE")?;
        let mut module = Module { name: parser.name("the name of the module")?, ..Module::default() };
        if parser.eat("(") {
            module.parameters = parser.list(")", |parser| parser.name("a parameter"))?;
        }
        while !matches!(parser.peek(), "MODULE" | "") {
            section(&mut parser, &mut module)?;
        }
        modules.push(module);
    }
    Ok(modules)
}
