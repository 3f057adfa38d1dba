//! The syntax of NuSMV modules.

use crate::error::Error;
use crate::formats::syntax::{Expr, Grammar, Kind, Lexicon, Op, Parser, TokenKind};
use crate::formats::terms::is_path;
use crate::model::finite::{Role, When};
use crate::source::Source;

pub(super) enum Type {
    Boolean,
    /// A range or a set.
    Values(Expr),
    Array(Expr, Box<Type>),
    /// A module's name, or a call of it.
    Instance(Expr),
}

pub(super) struct Declaration {
    pub name: Expr,
    pub kind: Type,
    pub role: Role,
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    pub constants: Vec<&'a str>,
    pub declarations: Vec<Declaration>,
    pub definitions: Vec<(Expr, Expr)>,
    /// The variable that is assigned, if any, and the expression.
    pub constraints: Vec<(When, Option<Expr>, Expr)>,
    pub fairness: Vec<Expr>,
    pub specifications: Vec<Expr>,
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

fn kind(parser: &mut Parser) -> Result<Type, Error> {
    let refused = match parser.peek() {
        "word" | "signed" | "unsigned" => "words are not supported",
        "real" => "reals are not supported",
        "integer" => "unbounded integers are not supported: give a range",
        "process" => "`process` is not supported: model the scheduler with a variable",
        _ if parser.eat("boolean") => return Ok(Type::Boolean),
        _ if parser.eat("array") => {
            let indices = parser.expression(Grammar::Smv)?;
            parser.expect("of")?;
            return Ok(Type::Array(indices, Box::new(parser.nested(kind)?)));
        }
        _ => {
            let expr = parser.expression(Grammar::Smv)?;
            return match expr.kind {
                Kind::Set | Kind::Op(Op::Range) => Ok(Type::Values(expr)),
                Kind::Name(_) | Kind::Call(_) => Ok(Type::Instance(expr)),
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

fn section<'a>(parser: &mut Parser<'a>, module: &mut Module<'a>) -> Result<(), Error> {
    if in_section(parser) {
        return Err(parser.expected("a section such as `VAR` or `ASSIGN`"));
    }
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
        "DEFINE" => {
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
        "CONSTANTS" => module.constants.extend(parser.list(";", |parser| parser.name("a constant"))?),
        "INIT" => module.constraints.push((When::Initially, None, parser.expression(Grammar::Smv)?)),
        "TRANS" => module.constraints.push((When::EachStep, None, parser.expression(Grammar::Smv)?)),
        "INVAR" => module.constraints.push((When::Always, None, parser.expression(Grammar::Smv)?)),
        "FAIRNESS" | "JUSTICE" => module.fairness.push(parser.expression(Grammar::Smv)?),
        "LTLSPEC" => {
            if parser.eat("NAME") {
                parser.name("a name")?;
                parser.expect(":=")?;
            }
            module.specifications.push(parser.expression(Grammar::SmvLtl)?);
        }
        // Questions for NuSMV, which say nothing about the model's traces.
        "SPEC" | "CTLSPEC" | "INVARSPEC" | "PSLSPEC" | "COMPUTE" => {
            while in_section(parser) {
                parser.take();
            }
        }
        keyword => return Err(parser.source.error_at(keyword, format!("`{keyword}` is not supported"))),
    }
    parser.eat(";");
    Ok(())
}

pub(super) fn modules(source: &Source) -> Result<Vec<Module<'_>>, Error> {
    let (mut parser, mut modules) = (Parser::new(source, Lexicon::SMV)?, Vec::new());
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
