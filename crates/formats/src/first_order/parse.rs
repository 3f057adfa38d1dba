//! Text to formulas. The two languages differ in a few forms, and in how tightly their operators bind.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::Arithmetic;
use hyperreg_model::source::{Source, Span};

use super::{Binding, Expr, Form, Name};
use crate::syntax::{Lexicon, Parser, Token, TokenKind};

const LEXICON: Lexicon = Lexicon { line_comments: &["#"], strays: true, ..Lexicon::PLAIN };

/// The words that end or follow a formula, so that a missing operand is reported as such.
const KEYWORDS: [&str; 14] = [
    "action",
    "axiom",
    "conjecture",
    "definition",
    "else",
    "export",
    "immutable",
    "init",
    "invariant",
    "mutable",
    "relation",
    "safety",
    "then",
    "transition",
];

/// A cursor over the tokens of a file of either language.
pub(crate) fn parser(source: &Source) -> Result<Parser<'_>, Error> {
    let mut tokens: Vec<Token> = Vec::new();
    for token in Parser::new(source, LEXICON)?.tokens {
        let Span { start, end } = token.span;
        match (tokens.last_mut(), source.slice(token.span)) {
            (Some(last), "=") if last.span.end == start && source.slice(last.span) == "~" => last.span.end = end,
            _ => tokens.push(token),
        }
    }
    Ok(Parser::over(source, tokens))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Mypyvy,
    /// Up to version 1.6.
    EarlyIvy,
    Ivy,
}

/// How tightly an operator binds, from loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Iff,
    Implies,
    Or,
    And,
    Equal,
    IvyUnequal,
    IvyIf,
    Sum,
    Product,
    Operand,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    Left,
    Right,
    Neither,
}

impl Syntax {
    /// Whether a name that nothing declares or binds is a variable, which is then universal.
    pub fn is_variable(self, name: &str) -> bool {
        match self {
            Syntax::Mypyvy => name.contains(char::is_uppercase) && !name.contains(char::is_lowercase),
            Syntax::EarlyIvy | Syntax::Ivy => name.starts_with(char::is_uppercase),
        }
    }

    fn infix(self, operator: &str) -> Option<(Level, Grouping)> {
        Some(match (self, operator) {
            (_, "|") => (Level::Or, Grouping::Left),
            (_, "&") => (Level::And, Grouping::Left),
            (Syntax::Mypyvy, "<->") => (Level::Iff, Grouping::Neither),
            (Syntax::Mypyvy, "->") | (Syntax::EarlyIvy, "->" | "<->") => (Level::Implies, Grouping::Right),
            (Syntax::Mypyvy, "=" | "!=" | "~=" | "<" | "<=" | ">" | ">=") => (Level::Equal, Grouping::Neither),
            (Syntax::Mypyvy, "+" | "-") => (Level::Sum, Grouping::Left),
            (Syntax::Mypyvy, "*") => (Level::Product, Grouping::Left),
            (Syntax::Mypyvy, _) => return None,
            (_, "->" | "<->") => (Level::Implies, Grouping::Left),
            (_, "=") => (Level::Equal, Grouping::Left),
            (_, "~=") => (Level::IvyUnequal, Grouping::Left),
            (_, "if") => (Level::IvyIf, Grouping::Left),
            _ => return None,
        })
    }

    pub fn formula(self, parser: &mut Parser) -> Result<Expr, Error> {
        self.tighter_than(Level::Any, false, parser)
    }

    /// An expression whose operators bind more tightly than the level, or as tightly if that is allowed.
    fn tighter_than(self, floor: Level, or_as_tight: bool, parser: &mut Parser) -> Result<Expr, Error> {
        parser.nested(|parser| {
            let start = parser.span();
            let mut left = self.operand(parser)?;
            loop {
                if left.depth > limits::NESTING {
                    return Err(parser.too_deep());
                }
                match self.infix(parser.peek()) {
                    Some((level, grouping)) if level > floor || or_as_tight && level == floor => {
                        left = self.operation(left, start, (level, grouping), parser)?;
                    }
                    None if matches!(parser.peek(), "+" | "-" | "*" | "/" | "<" | "<=" | ">" | ">=") => {
                        let cause = match self {
                            Syntax::Mypyvy => "mypyvy has no division",
                            _ => "the sorts of these files have no arithmetic and no built-in order",
                        };
                        return Err(parser.error(format!("`{}` is not supported: {cause}", parser.peek())));
                    }
                    _ => return Ok(left),
                }
            }
        })
    }

    fn operation(self, left: Expr, start: Span, how: (Level, Grouping), parser: &mut Parser) -> Result<Expr, Error> {
        let ((level, grouping), operator, mut operands) = (how, parser.take(), vec![left]);
        if operator == "if" {
            operands.insert(0, self.formula(parser)?);
            parser.expect("else")?;
        }
        operands.push(self.tighter_than(level, grouping == Grouping::Right, parser)?);
        while matches!(operator, "&" | "|") && parser.eat(operator) {
            operands.push(self.tighter_than(level, false, parser)?);
        }
        if grouping == Grouping::Neither && self.infix(parser.peek()) == Some(how) {
            return Err(parser.error(format!("`{}` after `{operator}` needs parentheses", parser.peek())));
        }
        let span = parser.since(start);
        if matches!(operator, ">" | "<=") {
            operands.reverse();
        }
        let form = match operator {
            "&" => Form::And,
            "|" => Form::Or,
            "->" => Form::Implies,
            "<->" => Form::Iff,
            "if" => Form::If,
            "=" => Form::Equal,
            "+" => Form::Arithmetic(Arithmetic::Add),
            "-" => Form::Arithmetic(Arithmetic::Subtract),
            "*" => Form::Arithmetic(Arithmetic::Multiply),
            "<" | ">" => Form::Less,
            "<=" | ">=" => return Ok(Expr::new(Form::Not, vec![Expr::new(Form::Less, operands, span)], span)),
            _ => return Ok(Expr::new(Form::Not, vec![Expr::new(Form::Equal, operands, span)], span)),
        };
        Ok(Expr::new(form, operands, span))
    }

    fn operand(self, parser: &mut Parser) -> Result<Expr, Error> {
        let (start, is_mypyvy) = (parser.span(), self == Syntax::Mypyvy);
        let (form, operands) = match parser.peek() {
            "(" => {
                parser.take();
                let inner = self.formula(parser)?;
                parser.expect(")")?;
                return self.with_sort(inner, parser);
            }
            "true" | "false" => (Form::Truth(parser.take() == "true"), Vec::new()),
            "forall" | "exists" => {
                let form = if parser.take() == "forall" { Form::Forall } else { Form::Exists };
                (form(self.quantified(parser)?), vec![self.formula(parser)?])
            }
            "~" if !is_mypyvy => {
                parser.take();
                (Form::Not, vec![self.tighter_than(Level::And, false, parser)?])
            }
            "&" | "|" if is_mypyvy => {
                let level = if parser.take() == "&" { Level::And } else { Level::Or };
                return self.tighter_than(level, false, parser);
            }
            "!" | "~" | "if" | "let" | "distinct" | "new" | "old" if is_mypyvy => match self.mypyvy_form(parser)? {
                Some(found) => found,
                None => return self.application(parser),
            },
            word @ ("old" | "globally" | "eventually" | "some") if !is_mypyvy => {
                return Err(parser.error(format!("Ivy's `{word}` is not supported in a formula")));
            }
            _ if parser.at(TokenKind::Number) && is_mypyvy => (Form::Number(parser.number("a number")?), Vec::new()),
            _ if parser.at(TokenKind::Number) => {
                return Err(parser.error("numbers are not supported: the sorts of these files have no arithmetic"));
            }
            _ => return self.application(parser),
        };
        Ok(Expr::new(form, operands, parser.since(start)))
    }

    /// `None`, with nothing taken, where `new` or `old` is an ordinary name: each is one in the other dialect.
    fn mypyvy_form(self, parser: &mut Parser) -> Result<Option<(Form, Vec<Expr>)>, Error> {
        if matches!(parser.peek(), "new" | "old") && parser.text_ahead(1) != "(" {
            return Ok(None);
        }
        let before = |parser: &mut Parser, end: &str| {
            let formula = self.formula(parser)?;
            parser.expect(end).map(|()| formula)
        };
        Ok(Some(match parser.take() {
            "if" => (Form::If, vec![before(parser, "then")?, before(parser, "else")?, self.formula(parser)?]),
            "let" => {
                let binding = self.binding(parser)?;
                parser.expect("=")?;
                (Form::Let(binding), vec![before(parser, "in")?, self.formula(parser)?])
            }
            "distinct" => {
                parser.expect("(")?;
                (Form::Distinct, parser.list(")", |parser| self.formula(parser))?)
            }
            word @ ("new" | "old") => {
                parser.take();
                (if word == "new" { Form::New } else { Form::Old }, vec![before(parser, ")")?])
            }
            _ => (Form::Not, vec![self.tighter_than(Level::Operand, false, parser)?]),
        }))
    }

    /// A name, with its arguments if it has any.
    pub fn application(self, parser: &mut Parser) -> Result<Expr, Error> {
        let is_own = |word: &str| match self {
            Syntax::Mypyvy => !matches!(word, "action" | "conjecture" | "export"),
            _ => !matches!(word, "immutable" | "mutable" | "safety" | "then" | "transition"),
        };
        if KEYWORDS.contains(&parser.peek()) && is_own(parser.peek()) {
            return Err(parser.expected("a formula or a term"));
        }
        let name = self.name(parser, "a formula or a term")?;
        let (start, is_primed) = (name.span, self == Syntax::Mypyvy && parser.eat("'"));
        let arguments = if parser.eat("(") { parser.list(")", |parser| self.formula(parser))? } else { Vec::new() };
        self.with_sort(Expr::new(Form::Apply { name, is_primed }, arguments, parser.since(start)), parser)
    }

    fn with_sort(self, expr: Expr, parser: &mut Parser) -> Result<Expr, Error> {
        if self == Syntax::Mypyvy || !parser.eat(":") {
            return Ok(expr);
        }
        let sort = self.name(parser, "a sort")?;
        let span = expr.span.to(sort.span);
        Ok(Expr::new(Form::Sorted(sort), vec![expr], span))
    }

    /// In Ivy, a name may have several parts with dots between them.
    pub fn name(self, parser: &mut Parser, what: &str) -> Result<Name, Error> {
        let mut name = Syntax::word(parser, what)?;
        while self != Syntax::Mypyvy && !self.is_variable(&name.text) && parser.eat(".") {
            name.text.push('.');
            name.text.push_str(parser.name("a name")?);
            name.span = parser.since(name.span);
        }
        Ok(name)
    }

    /// A name without dots.
    pub fn word(parser: &mut Parser, what: &str) -> Result<Name, Error> {
        Ok(Name { span: parser.span(), text: parser.name(what)?.to_owned() })
    }

    /// A parameter, with or without its sort.
    pub fn binding(self, parser: &mut Parser) -> Result<Binding, Error> {
        let name = Syntax::word(parser, "a variable")?;
        Ok(Binding { name, sort: parser.eat(":").then(|| self.name(parser, "a sort")).transpose()? })
    }

    /// The parameters in parentheses, if there are any.
    pub fn parameters(self, parser: &mut Parser) -> Result<Vec<Binding>, Error> {
        if parser.eat("(") { parser.list(")", |parser| self.binding(parser)) } else { Ok(Vec::new()) }
    }

    /// The variables of a quantifier, up to and with the dot. Only Ivy's form in parentheses allows dots in a sort.
    pub fn quantified(self, parser: &mut Parser) -> Result<Vec<Binding>, Error> {
        if self != Syntax::Mypyvy && parser.peek() == "(" {
            return self.parameters(parser);
        }
        let mut bindings = vec![Syntax::Mypyvy.binding(parser)?];
        while parser.eat(",") {
            bindings.push(Syntax::Mypyvy.binding(parser)?);
        }
        parser.expect(".").map(|()| bindings)
    }

    /// A label in square brackets, if there is one.
    pub fn label(parser: &mut Parser) -> Result<Option<Name>, Error> {
        if !parser.eat("[") {
            return Ok(None);
        }
        let span = parser.span();
        let text = if parser.at(TokenKind::Number) { parser.take() } else { parser.name("a label")? }.to_owned();
        parser.expect("]").map(|()| Some(Name { text, span }))
    }
}
