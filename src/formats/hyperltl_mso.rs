//! HyperLTL(MSO): gives names and types their meaning over the variables of a parameterized system.

mod definitions;
mod values;

pub(crate) use definitions::Definition;
pub(crate) use values::{Cases, some_case, sort_name};

use super::syntax::{Expr, Grammar, Kind, Lexicon, Op, Parser};
use super::templates;
use crate::error::Error;
use crate::limits;
use crate::logic::{Atom, Formula, Hyper, Index, Trace};
use crate::model::{Operator, Value, Vocabulary};
use crate::source::{Source, Span};

/// What a formula may name.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub vocabulary: &'a Vocabulary,
    pub definitions: &'a [Definition],
}

impl Names<'_> {
    /// Whether this is a variable or a definition, and so belongs to a trace.
    pub fn has(&self, name: &str) -> bool {
        self.vocabulary.find(name).is_some() || self.definitions.iter().any(|definition| definition.name == name)
    }

    pub fn is_symbol(&self, name: &str) -> bool {
        self.vocabulary.visible().any(|variable| variable.domain.code(&Value::Symbol(name.into())).is_some())
    }
}

pub(crate) struct Scope<'a> {
    pub source: &'a Source,
    names: Names<'a>,
    /// With no traces, variables have no suffix and belong to `trace`.
    traces: Vec<String>,
    trace: usize,
    /// The process that a variable belongs to if it names none.
    pub implicit: Option<Index>,
    /// The nesting of the definitions that are being expanded, and how many have been.
    depth: usize,
    expansions: usize,
    pub bound: Vec<(String, Index)>,
    pub index_names: Vec<String>,
    /// The process at which the current comparison reads shared variables, and whether it is new.
    anchor: Option<(Index, bool)>,
}

/// A formula file for a system without definitions.
pub(crate) fn read(source: &Source, vocabulary: &Vocabulary) -> Result<Hyper, Error> {
    elaborate(source, &parse(source)?, Names { vocabulary, definitions: &[] })
}

/// The expression that is all of a formula file.
pub(crate) fn parse(source: &Source) -> Result<Expr, Error> {
    let mut parser = Parser::new(source, Lexicon::PLAIN)?;
    let expr = parser.expression(Grammar::Native)?;
    parser.expect_end().map(|()| expr)
}

/// A whole formula, or the use of a template.
pub(crate) fn elaborate(source: &Source, expr: &Expr, names: Names) -> Result<Hyper, Error> {
    if let Some(expansion) = templates::expand_use(source, expr, names)? {
        let expanded = parse(&expansion).and_then(|expr| elaborate(&expansion, &expr, names));
        return expanded.map_err(|error| source.error(expr.span, error.message));
    }
    let expr = &expr.clone().with_past_operators(&|name| names.has(name));
    let mut leading = Vec::new();
    let mut body = expr;
    while let Kind::Quantified(quantifier, name) = &body.kind {
        leading.push((Trace { quantifier: *quantifier, name: name.clone() }, body));
        body = &body.operands[0];
    }
    let is_index = |name: &str| body.contains(&|expr| expr.name() == Some(name));
    let is_trace = |name: &str| {
        let conventional = name.strip_prefix('t').is_some_and(|digits| digits.parse::<u32>().is_ok());
        body.contains(&|expr| {
            let (Kind::Name(used) | Kind::Call(used)) = &expr.kind else { return false };
            let used = used.rsplit_once('_').filter(|_| !names.is_symbol(used));
            used.is_some_and(|used| used.1 == name && (names.has(used.0) || !is_index(name)))
        }) || conventional && !is_index(name)
    };
    let unused_first = leading.first().filter(|(trace, _)| !is_index(&trace.name)).map(|_| 0);
    let Some(last) = leading.iter().rposition(|(trace, _)| is_trace(&trace.name)).or(unused_first) else {
        return Err(
            source.error(expr.span, "a formula starts with the quantifiers of its traces, such as `forall t1.`")
        );
    };
    let mut prefix: Vec<Trace> = Vec::new();
    for (trace, at) in &leading[..=last] {
        let name = &trace.name;
        let cause = match () {
            _ if name.contains('_') => format!("the name of a trace has no underscore, unlike `{name}`"),
            _ if is_index(name) && !is_trace(name) => format!("the index `{name}` must be bound after every trace"),
            _ if prefix.iter().any(|other| other.name == *name) => format!("the trace `{name}` is bound twice"),
            _ if prefix.len() == limits::TRACES => {
                format!("the formula is past the limit of {} traces", limits::TRACES)
            }
            _ => {
                prefix.push(trace.clone());
                continue;
            }
        };
        return Err(source.error(at.span, cause));
    }
    let mut scope = Scope::new(source, names);
    scope.traces = prefix.iter().map(|trace| trace.name.clone()).collect();
    let body = scope.formula(&leading[last].1.operands[0])?;
    Ok(Hyper { prefix, body, index_names: scope.index_names })
}

/// A process that may be given by its place, and that may then be missing.
#[derive(Clone)]
pub(crate) struct Process {
    pub index: Index,
    /// The new indices that lead to it, each with what singles it out.
    route: Vec<(Index, Formula)>,
}

impl From<Index> for Process {
    fn from(index: Index) -> Process {
        Process { index, route: Vec::new() }
    }
}

impl Process {
    /// The process exists, and the formula holds with [`Process::index`] standing for it.
    pub fn satisfies(&self, formula: Formula) -> Formula {
        self.route.iter().rev().fold(formula, |inner, (index, place)| place.clone().and(inner).exists(*index))
    }
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a Source, names: Names<'a>) -> Scope<'a> {
        Scope {
            source,
            names,
            traces: Vec::new(),
            trace: 0,
            implicit: None,
            depth: 0,
            expansions: 0,
            bound: Vec::new(),
            index_names: Vec::new(),
            anchor: None,
        }
    }

    /// A new process variable that no name refers to.
    pub fn fresh(&mut self, name: &str) -> Index {
        self.index_names.push(name.to_owned());
        Index { id: self.index_names.len() - 1, is_set: false }
    }

    pub fn bind(&mut self, name: &str, span: Span) -> Result<Index, Error> {
        if self.index_names.len() >= limits::INDEX_VARIABLES {
            return Err(self.source.error(span, format!("past the limit of {} quantifiers", limits::INDEX_VARIABLES)));
        }
        if self.traces.is_empty() && self.names.has(name) {
            return Err(self.source.error(span, format!("`{name}` is already the name of a variable or definition")));
        }
        let index = Index { is_set: name.starts_with(char::is_uppercase), ..self.fresh(name) };
        self.bound.push((name.to_owned(), index));
        Ok(index)
    }

    fn bound(&self, expr: &Expr) -> Option<Index> {
        self.bound.iter().rfind(|(name, _)| Some(name.as_str()) == expr.name()).map(|&(_, index)| index)
    }

    pub fn index(&self, expr: &Expr, is_set: bool) -> Result<Index, Error> {
        let wanted = if is_set { "a set of processes" } else { "a process" };
        let cause = match (self.bound(expr), expr.name()) {
            (Some(index), _) if index.is_set == is_set => return Ok(index),
            (Some(_), Some(name)) => {
                format!("`{name}` is not {wanted}: sets, and only they, start with a capital letter")
            }
            (_, Some(name)) => format!("the variable `{name}` is not bound by a quantifier"),
            _ if is_set => format!("expected a variable for {wanted}"),
            _ => "expected a process, such as `i`, `right(i)` or `first`; processes have no numbers".to_owned(),
        };
        Err(self.source.error(expr.span, cause))
    }

    /// `right` is the right neighbour of `left`.
    pub fn neighbours(&self, left: Index, right: Index) -> Formula {
        let wraps = Formula::Atom(Atom::Last(left)).and(Formula::Atom(Atom::First(right)));
        let follows = Formula::Atom(Atom::Successor(right, left));
        if self.names.vocabulary.ring { follows.or(wraps) } else { follows }
    }

    /// The process that `i`, `left(p)`, `right(p)`, `first` or `last` stands for.
    pub fn process(&mut self, expr: &Expr) -> Result<Process, Error> {
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Name(name), _) if matches!(name.as_str(), "first" | "last") && self.bound(expr).is_none() => {
                let index = self.fresh(name);
                let end = if name == "first" { Atom::First(index) } else { Atom::Last(index) };
                Ok(Process { index, route: vec![(index, Formula::Atom(end))] })
            }
            (Kind::Call(name), [argument]) if matches!(name.as_str(), "left" | "right") => {
                let (Process { index: from, mut route }, index) = (self.process(argument)?, self.fresh(name));
                let (left, right) = if name == "left" { (index, from) } else { (from, index) };
                route.push((index, self.neighbours(left, right)));
                Ok(Process { index, route })
            }
            (Kind::Call(name), _) if name == "succ" => {
                Err(self.source.error(expr.span, "`succ` stands only in `i = succ(j)`; `right(j)` stands anywhere"))
            }
            _ => self.index(expr, false).map(Process::from),
        }
    }

    pub fn formula(&mut self, expr: &Expr) -> Result<Formula, Error> {
        expr.formula(self.source, &mut |leaf| self.leaf(leaf))
    }

    /// A formula about one configuration.
    pub fn condition(&mut self, expr: &Expr) -> Result<Formula, Error> {
        if expr.contains(&Expr::is_temporal) {
            return Err(self.source.error(expr.span, "temporal operators are not allowed here"));
        }
        self.formula(expr)
    }

    fn leaf(&mut self, expr: &Expr) -> Result<Formula, Error> {
        let operands = &expr.operands;
        Ok(match &expr.kind {
            Kind::Quantified(quantifier, name) => {
                let index = self.bind(name, expr.span)?;
                let body = self.formula(&operands[0])?;
                self.bound.pop();
                Formula::Quantified(*quantifier, index, Box::new(body))
            }
            Kind::Call(name) if operands.len() == 1 && matches!(name.as_str(), "first" | "last") => {
                let at = self.process(&operands[0])?;
                at.satisfies(Formula::Atom(if name == "first" { Atom::First(at.index) } else { Atom::Last(at.index) }))
            }
            Kind::Op(Op::In) if self.bound(&operands[0]).is_some() || self.is_unknown(&operands[0]) => {
                Formula::Atom(Atom::Within(self.index(&operands[0], false)?, self.index(&operands[1], true)?))
            }
            Kind::Op(Op::Subset) => {
                Formula::Atom(Atom::Within(self.index(&operands[0], true)?, self.index(&operands[1], true)?))
            }
            Kind::Op(Op::Value(op)) if op.is_comparison() && operands.iter().any(|side| self.is_process(side)) => {
                self.compare_processes(*op, &operands[0], &operands[1])?
            }
            _ => self.anchored(expr, |scope| scope.test(expr))?,
        })
    }

    fn is_unknown(&self, expr: &Expr) -> bool {
        expr.name().is_some_and(|name| !name.contains('_') && !self.names.has(name) && !self.names.is_symbol(name))
    }

    fn is_process(&self, expr: &Expr) -> bool {
        self.bound(expr).is_some()
            || expr.name().is_some_and(|name| matches!(name, "first" | "last") && !self.names.has(name))
            || matches!(&expr.kind, Kind::Call(name) if matches!(name.as_str(), "succ" | "left" | "right"))
    }

    /// A comparison with a missing process is false, and `!=` is the negation of `=`.
    fn compare_processes(&mut self, op: Operator, left: &Expr, right: &Expr) -> Result<Formula, Error> {
        let positive = op != Operator::Unequal;
        for (other, call) in [(left, right), (right, left)] {
            let (Kind::Call(name), [argument], true) = (&call.kind, &call.operands[..], op.is_equality()) else {
                continue;
            };
            let (i, j) = (self.process(other)?, self.process(argument)?);
            let holds = match name.as_str() {
                "succ" => Formula::Atom(Atom::Successor(i.index, j.index)),
                "right" => self.neighbours(j.index, i.index),
                "left" => self.neighbours(i.index, j.index),
                _ => return Err(self.source.error(call.span, "expected `succ(j)`, `left(j)` or `right(j)`")),
            };
            return Ok(i.satisfies(j.satisfies(holds)).signed(positive));
        }
        if op.is_equality() && self.bound(left).is_some_and(|index| index.is_set) {
            return Ok(Formula::Atom(Atom::Equal(self.index(left, true)?, self.index(right, true)?)).signed(positive));
        }
        let (left, right) = (self.process(left)?, self.process(right)?);
        let (i, j) = (left.index, right.index);
        let holds = match op {
            Operator::Less | Operator::AtLeast => Formula::Atom(Atom::Less(i, j)).signed(op == Operator::Less),
            Operator::Greater | Operator::AtMost => Formula::Atom(Atom::Less(j, i)).signed(op == Operator::Greater),
            _ => Formula::Atom(Atom::Equal(i, j)),
        };
        Ok(left.satisfies(right.satisfies(holds)).signed(positive))
    }
}
