//! Expressions and formulas as written, before names and types mean anything.

use hyperreg_model::error::Error;
use hyperreg_model::logic::{Binary, Formula, Quantifier, Quote};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::{Operator, limits};

use super::branching::{Bounded, on_paths};
use super::{Parser, Past, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Not,
    Minus,
    Next,
    Always,
    Eventually,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Implies,
    LeadsTo,
    Iff,
    Xor,
    Or,
    And,
    Temporal(Binary),
    Value(Operator),
    In,
    Subset,
    Union,
    Range,
    Concatenate,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool(bool),
    Number(i64),
    Name(String),
    Field(String),
    /// `operand[operand]`.
    Index,
    /// `word[high : low]`.
    Bits,
    /// A constant word, such as `0ud8_255`.
    Word(String),
    /// `[operand, …]`.
    Array,
    Past(Past),
    Bounded(Bounded),
    /// `A` or `E` of CTL, whose operand is a temporal operator.
    OnPaths(Quantifier),
    /// `{operand}_trace` or `"name"_trace`.
    OnTrace(String),
    Call(String),
    Set,
    /// Conditions and values in turn.
    Case,
    Unary(Unary),
    /// `And` and `Or` take any number of operands, the others two.
    Op(Op),
    /// The body, and then the type of the name if one is given.
    Quantified(Quantifier, String),
    /// `count(name. body)`, with the operands of a quantifier.
    Count(String),
    /// `sum(name. body)`, `min(…)` or `max(…)`, by the operator that joins the values, with the same operands.
    Aggregate(Operator, String),
    /// A record or its type, with an operand for each of these fields.
    Record(Vec<String>),
    /// The type `operand?`.
    Optional,
    /// The type `seq of operand`.
    Sequence,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub span: Span,
    pub depth: usize,
}

/// Which operators there are, and how tightly they bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    /// NuSMV's expressions.
    Smv,
    /// NuSMV's `LTLSPEC`.
    SmvLtl,
    /// NuSMV's `CTLSPEC`.
    SmvCtl,
    /// Our protocols and formulas about processes.
    Native,
    /// Our formulas about finite models, HyperLasso's and those of the first HyperQB.
    Finite,
    /// The same, but `=` binds loosest.
    HyperQb,
    /// Atoms in braces or quotation marks; no chains of `->` or `U`.
    AutoHyper,
}

const CHOICE: u8 = 3;
pub(super) const PREFIX: u8 = 7;
const COMPARISON: u8 = 8;
pub(super) const SUM: u8 = 13;
const TIGHTEST: u8 = 16;
const TEMPORAL: u8 = 6;

impl Grammar {
    fn is_smv(self) -> bool {
        matches!(self, Grammar::Smv | Grammar::SmvLtl | Grammar::SmvCtl)
    }

    /// Whether it has the temporal operators of LTL.
    fn is_linear(self) -> bool {
        !matches!(self, Grammar::Smv | Grammar::SmvCtl)
    }

    /// Whether expressions speak of finite models, and so know NuSMV's words, arrays and letters.
    fn is_finite(self) -> bool {
        self != Grammar::Native
    }

    fn past(self, letter: &str, operands: usize) -> Option<Past> {
        Past::of_letter(letter, operands).filter(|_| self.is_finite() && self.is_linear())
    }

    fn infix(self, text: &str) -> Option<(Op, u8)> {
        let temporal = |op| self.is_linear().then_some((Op::Temporal(op), TEMPORAL));
        let equality = if self == Grammar::HyperQb { 0 } else { COMPARISON };
        Some(match text {
            "<->" => (Op::Iff, if self.is_smv() { 2 } else { 1 }),
            "->" => (Op::Implies, if self.is_smv() { 1 } else { 2 }),
            "~>" if self == Grammar::Native => (Op::LeadsTo, 2),
            "xor" => (Op::Xor, if self == Grammar::AutoHyper { 1 } else { 4 }),
            "xnor" => (Op::Iff, 4),
            "|" | "||" | "\\/" => (Op::Or, 4),
            "&" | "&&" | "/\\" => (Op::And, 5),
            "U" => return temporal(Binary::Until),
            "W" => return temporal(Binary::WeakUntil),
            "R" | "V" => return temporal(Binary::Release),
            "=" | "==" => (Op::Value(Operator::Equal), equality),
            "!=" => (Op::Value(Operator::Unequal), equality),
            "<" => (Op::Value(Operator::Less), COMPARISON),
            "<=" => (Op::Value(Operator::AtMost), COMPARISON),
            ">" => (Op::Value(Operator::Greater), COMPARISON),
            ">=" => (Op::Value(Operator::AtLeast), COMPARISON),
            "in" => (Op::In, 9),
            "subseteq" => (Op::Subset, 9),
            "union" => (Op::Union, 10),
            ".." => (Op::Range, 11),
            "<<" if self.is_finite() => (Op::ShiftLeft, 12),
            ">>" if self.is_finite() => (Op::ShiftRight, 12),
            "+" => (Op::Value(Operator::Add), 13),
            "-" => (Op::Value(Operator::Subtract), 13),
            "*" => (Op::Value(Operator::Multiply), 14),
            "/" => (Op::Value(Operator::Divide), 14),
            "mod" | "%" => (Op::Value(Operator::Modulo), 14),
            "::" if self.is_finite() => (Op::Concatenate, 15),
            _ => return None,
        })
    }
}

impl Expr {
    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.contains(test))
    }

    pub fn is_temporal(&self) -> bool {
        matches!(
            self.kind,
            Kind::Unary(Unary::Next | Unary::Always | Unary::Eventually)
                | Kind::Op(Op::Temporal(_) | Op::LeadsTo)
                | Kind::Past(_)
                | Kind::Bounded(_)
                | Kind::OnPaths(_)
        )
    }

    /// The formula that this expression is, with `leaf` for all but the Boolean and temporal operators.
    pub fn formula<A: Clone>(
        &self,
        source: &Source,
        leaf: &mut impl FnMut(&Expr) -> Result<Formula<A>, Error>,
    ) -> Result<Formula<A>, Error> {
        self.formula_with(source, &|_| false, leaf)
    }

    /// The same, but the parts that `is_whole` picks go to `leaf` in one piece.
    pub fn formula_with<A: Clone>(
        &self,
        source: &Source,
        is_whole: &impl Fn(&Expr) -> bool,
        leaf: &mut impl FnMut(&Expr) -> Result<Formula<A>, Error>,
    ) -> Result<Formula<A>, Error> {
        let mut operand = |index: usize| self.operands[index].formula_with(source, is_whole, leaf);
        let formula = match self.kind {
            _ if is_whole(self) => leaf(self)?,
            Kind::Bool(value) => Formula::Constant(value),
            Kind::Unary(Unary::Not) => !operand(0)?,
            Kind::Unary(Unary::Next) => operand(0)?.next(),
            Kind::Unary(Unary::Always) => operand(0)?.always(),
            Kind::Unary(Unary::Eventually) => operand(0)?.eventually(),
            Kind::Op(Op::And) => Formula::all((0..self.operands.len()).map(operand).collect::<Result<Vec<_>, _>>()?),
            Kind::Op(Op::Or) => Formula::any((0..self.operands.len()).map(operand).collect::<Result<Vec<_>, _>>()?),
            Kind::Op(Op::Implies) => operand(0)?.implies(operand(1)?),
            Kind::Op(Op::LeadsTo) => operand(0)?.implies(operand(1)?.eventually()).always(),
            Kind::Op(Op::Iff) => operand(0)?.iff(operand(1)?),
            Kind::Op(Op::Xor) => !operand(0)?.iff(operand(1)?),
            Kind::Op(Op::Temporal(op)) => Formula::Binary(op, Box::new(operand(0)?), Box::new(operand(1)?)),
            Kind::OnPaths(quantifier) => on_paths(quantifier, operand(0)?),
            Kind::Bounded(bounded) if self.operands.len() == 2 => bounded.formula(Some(operand(0)?), operand(1)?),
            Kind::Bounded(bounded) => bounded.formula(None, operand(0)?),
            Kind::Past(past) => past.formula(operand)?,
            Kind::Op(Op::Value(op @ (Operator::Equal | Operator::Unequal))) if self.contains(&Expr::is_temporal) => {
                operand(0)?.iff(operand(1)?).signed(op == Operator::Equal)
            }
            _ => leaf(self)?,
        };
        Ok(Formula::Written(Quote { source: source.clone(), span: self.span }, Box::new(formula)))
    }
}

impl Parser<'_> {
    pub fn expression(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        self.binding(grammar, 0)
    }

    pub(super) fn node(&self, kind: Kind, operands: Vec<Expr>, start: Span) -> Result<Expr, Error> {
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        if depth > limits::NESTING {
            return Err(self.too_deep());
        }
        Ok(Expr { kind, operands, span: self.since(start), depth })
    }

    /// An expression whose operators bind at least this tightly.
    pub(super) fn binding(&mut self, grammar: Grammar, least: u8) -> Result<Expr, Error> {
        self.nested(|parser| parser.chain(grammar, least))
    }

    fn chain(&mut self, grammar: Grammar, least: u8) -> Result<Expr, Error> {
        let start = self.span();
        let mut left = self.prefixed(grammar)?;
        loop {
            if least <= CHOICE && self.peek() == "?" {
                let otherwise = self.node(Kind::Bool(true), Vec::new(), start)?;
                self.take();
                let then = self.expression(grammar)?;
                self.expect(":")?;
                let operands = vec![left, then, otherwise, self.binding(grammar, CHOICE)?];
                left = self.node(Kind::Case, operands, start)?;
                continue;
            }
            if let Some(past) = grammar.past(self.peek(), 2).filter(|_| least <= TEMPORAL) {
                self.take();
                let operands = vec![left, self.binding(grammar, TEMPORAL + u8::from(grammar.is_smv()))?];
                left = self.node(Kind::Past(past), operands, start)?;
                continue;
            }
            let Some((op, level)) = grammar.infix(self.peek()).filter(|&(_, level)| level >= least) else {
                return Ok(left);
            };
            self.take();
            let is_temporal = matches!(op, Op::Temporal(_));
            let groups_right = matches!(op, Op::Implies | Op::LeadsTo) || is_temporal && !grammar.is_smv();
            let ambiguous = groups_right && grammar == Grammar::AutoHyper;
            let mut operands = vec![left, self.binding(grammar, level + u8::from(!groups_right || ambiguous))?];
            while matches!(op, Op::And | Op::Or) && grammar.infix(self.peek()) == Some((op, level)) {
                self.take();
                let operand = self.binding(grammar, level + 1)?;
                self.push(&mut operands, operand)?;
            }
            if ambiguous && grammar.infix(self.peek()).is_some_and(|next| next.1 == level) {
                return Err(self.error(format!(
                    "add parentheses: AutoHyper groups a chain of `{}` to the left, and hyperreg to the right",
                    self.peek()
                )));
            }
            left = self.node(Kind::Op(op), operands, start)?;
        }
    }

    /// Whether the token at this distance can begin an operand. A letter such as `R` is an operator if an
    /// operand follows it in turn, and else a name.
    fn begins_operand(&self, grammar: Grammar, distance: usize) -> bool {
        let text = self.text_ahead(distance);
        match self.ahead(distance).kind {
            TokenKind::Symbol => {
                matches!(text, "(" | "!" | "~" | "{")
                    || text == "*" && self.text_ahead(distance + 2) == "[" && grammar == Grammar::Finite
            }
            TokenKind::Name if grammar.infix(text).is_some() || grammar.past(text, 2).is_some() => {
                self.text_ahead(distance + 1) == "["
                    || text.len() == 1 && distance < 4 && !self.begins_operand(grammar, distance + 1)
            }
            kind => kind != TokenKind::End,
        }
    }

    fn prefixed(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        let (start, text) = (self.span(), self.peek());
        if grammar == Grammar::SmvCtl
            && let Some(expr) = self.branching()?
        {
            return Ok(expr);
        }
        let temporal = grammar.is_linear() && !text.is_empty() && text.chars().all(|c| "GFX".contains(c));
        if grammar == Grammar::SmvLtl
            && matches!(text, "G" | "F" | "H" | "O")
            && [1, 3].map(|at| self.text_ahead(at)) == ["[", ","]
        {
            return self.bounded(grammar);
        }
        if let Some(past) = grammar.past(text, 1).filter(|_| self.begins_operand(grammar, 1)) {
            self.take();
            let operand = self.binding(grammar, PREFIX)?;
            return self.node(Kind::Past(past), vec![operand], start);
        }
        if temporal && (self.begins_operand(grammar, 1) || text.len() == 1 && self.text_ahead(1) == "-") {
            self.take();
            let operand = self.binding(grammar, PREFIX)?;
            return text.chars().rev().try_fold(operand, |operand, letter| {
                let op = match letter {
                    'G' => Unary::Always,
                    'F' => Unary::Eventually,
                    _ => Unary::Next,
                };
                self.node(Kind::Unary(op), vec![operand], start)
            });
        }
        let (op, level) = match text {
            "!" | "~" => (Unary::Not, if grammar.is_smv() { TIGHTEST } else { PREFIX }),
            "-" => (Unary::Minus, TIGHTEST),
            "+" if grammar.is_finite() && self.ahead(1).kind == TokenKind::Number => {
                self.take();
                return self.postfixed(grammar);
            }
            "*" if matches!(grammar, Grammar::Finite | Grammar::HyperQb) => return self.starred(grammar),
            "forall" | "Forall" if !grammar.is_smv() => return self.quantified(grammar, Quantifier::Forall),
            "exists" | "Exists" if !grammar.is_smv() => return self.quantified(grammar, Quantifier::Exists),
            _ => return self.postfixed(grammar),
        };
        self.take();
        let operand = self.binding(grammar, level)?;
        match (op, &operand.kind) {
            (Unary::Minus, Kind::Number(number)) => self.node(Kind::Number(-number), Vec::new(), start),
            _ => self.node(Kind::Unary(op), vec![operand], start),
        }
    }

    /// The first HyperQB's comparison of numbers, `*a = b*`.
    fn starred(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        let start = self.span();
        self.take();
        let left = self.binding(grammar, TIGHTEST)?;
        let Some((op @ Op::Value(_), ..=COMPARISON)) = grammar.infix(self.peek()) else {
            return Err(self.expected("a comparison, as in `*a[A] = a[B]*`"));
        };
        self.take();
        let operands = vec![left, self.binding(grammar, TIGHTEST)?];
        self.expect("*")?;
        self.node(Kind::Op(op), operands, start)
    }

    fn quantified(&mut self, grammar: Grammar, quantifier: Quantifier) -> Result<Expr, Error> {
        let start = self.span();
        self.take();
        let names = self.list(".", |parser| {
            let name = parser.name("a variable")?;
            if grammar == Grammar::Native && parser.eat(":") {
                return Ok((name, Some(parser.type_expression()?)));
            }
            if matches!(parser.peek(), ":" | "!=" | "<" | ">") {
                return Err(parser.expected(&format!("`.`, as in `forall {name:.60}. condition -> body`")));
            }
            Ok((name, None))
        })?;
        if names.is_empty() {
            return Err(self.source.error(start, "this quantifier names no variable"));
        }
        let body = self.expression(grammar)?;
        names.into_iter().rev().try_fold(body, |body, (name, of_type)| {
            self.node(Kind::Quantified(quantifier, name.into()), [body].into_iter().chain(of_type).collect(), start)
        })
    }

    fn postfixed(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        let start = self.span();
        let mut expr = self.primary(grammar)?;
        while matches!(expr.kind, Kind::Name(_) | Kind::Field(_) | Kind::Index)
            || grammar.is_finite() && self.peek() == "["
            || grammar == Grammar::Native && matches!(expr.kind, Kind::Call(_))
        {
            expr = if self.eat("[") {
                let index = self.expression(grammar)?;
                let mut operands = vec![expr, index];
                if grammar.is_finite() && self.eat(":") {
                    operands.push(self.expression(grammar)?);
                }
                self.expect("]")?;
                self.node(if operands.len() == 2 { Kind::Index } else { Kind::Bits }, operands, start)?
            } else if (grammar.is_finite() || self.touches_next()) && self.eat(".") {
                let is_nusmvs = grammar.is_finite() && (self.at(TokenKind::Number) || self.at(TokenKind::Quoted));
                let field = if is_nusmvs { self.take() } else { self.name("a name after `.`")? };
                self.node(Kind::Field(field.into()), vec![expr], start)?
            } else if let Some(name) = expr.name().filter(|_| grammar.is_finite() && self.eat("@")) {
                let bit: usize = self.number("the number of a bit")?;
                self.node(Kind::Name(format!("{name}@{bit}")), Vec::new(), start)?
            } else {
                break;
            };
        }
        Ok(expr)
    }

    /// Takes `_trace` after an atom of AutoHyper.
    fn on_trace(&mut self, atom: Expr, start: Span) -> Result<Expr, Error> {
        let trace = self.peek().strip_prefix('_').ok_or_else(|| self.expected("`_` and the name of a trace"))?;
        self.take();
        self.node(Kind::OnTrace(trace.into()), vec![atom], start)
    }

    fn primary(&mut self, grammar: Grammar) -> Result<Expr, Error> {
        let start = self.span();
        if grammar == Grammar::Native
            && let Some(expr) = self.native_primary()?
        {
            return Ok(expr);
        }
        // The quotation marks are part of a name in NuSMV.
        if grammar.is_smv() && self.at(TokenKind::Quoted) && !self.text_ahead(1).starts_with('_') {
            let name = self.take();
            return self.node(Kind::Name(name.into()), Vec::new(), start);
        }
        if grammar.is_smv() && self.eat("[") {
            let elements = self.list("]", |parser| parser.expression(grammar))?;
            return self.node(Kind::Array, elements, start);
        }
        if let Some(name) = self.quoted() {
            let atom = self.node(Kind::Name(name), Vec::new(), start)?;
            return self.on_trace(atom, start);
        }
        if self.at(TokenKind::Number) {
            if self.text_ahead(1) == "." && self.ahead(2).kind == TokenKind::Number {
                return Err(self.error("reals are not supported"));
            }
            let number = self.number("a number")?;
            return self.node(Kind::Number(number), Vec::new(), start);
        }
        if !self.at(TokenKind::Name) && !matches!(self.peek(), "(" | "{") {
            return Err(self.expected("an expression"));
        }
        let (kind, operands) = match self.take() {
            "(" => {
                let inner = self.expression(grammar)?;
                return self.expect(")").map(|()| inner);
            }
            "{" => {
                let inner = if grammar == Grammar::AutoHyper { Grammar::Smv } else { grammar };
                let mut items = self.list("}", |parser| parser.expression(inner))?;
                match items.len() {
                    0 => return Err(self.source.error(self.since(start), "a set needs an element")),
                    1 if grammar == Grammar::AutoHyper && !self.peek().starts_with('_') => {
                        return Ok(items.swap_remove(0));
                    }
                    1 if grammar == Grammar::AutoHyper => return self.on_trace(items.swap_remove(0), start),
                    _ => (Kind::Set, items),
                }
            }
            "case" => {
                let mut branches = Vec::new();
                while branches.is_empty() || !self.eat("esac") {
                    for end in [":", ";"] {
                        let branch = self.expression(grammar)?;
                        self.push(&mut branches, branch)?;
                        self.expect(end)?;
                    }
                }
                (Kind::Case, branches)
            }
            // NuSMV lets a model declare these names.
            name @ ("true" | "false") if grammar.is_smv() => (Kind::Name(name.into()), Vec::new()),
            "true" | "TRUE" => (Kind::Bool(true), Vec::new()),
            "false" | "FALSE" => (Kind::Bool(false), Vec::new()),
            name if name.starts_with('0') && name.contains('_') && grammar.is_finite() => {
                (Kind::Word(name.into()), Vec::new())
            }
            name if self.eat("(") => (Kind::Call(name.into()), self.list(")", |parser| parser.expression(grammar))?),
            name => (Kind::Name(name.into()), Vec::new()),
        };
        self.node(kind, operands, start)
    }
}
