//! HyperLTL(MSO): gives names and types their meaning over the variables of a parameterized system.

use std::collections::BTreeMap;

use super::syntax::{Expr, Grammar, Kind, Lexicon, Op, Parser, Unary};
use super::templates;
use crate::error::{Error, nearest};
use crate::limits;
use crate::logic::{Atom, Formula, Hyper, Index, Trace};
use crate::model::{Domain, Operator, Value, Variable, Vocabulary};
use crate::source::{Source, Span};

/// Each value that an expression can have, and when it has it.
pub(crate) type Cases = BTreeMap<Value, Formula>;

/// Pairs of values that one operator may combine.
const MOST_PAIRS: usize = 1 << 16;

pub(crate) struct Scope<'a> {
    pub source: &'a Source,
    vocabulary: &'a Vocabulary,
    /// With no traces, variables have no suffix and belong to trace 0.
    traces: Vec<String>,
    pub bound: Vec<(String, Index)>,
    pub index_names: Vec<String>,
    /// The process at which the current comparison reads shared variables, and whether it is new.
    anchor: Option<(Index, bool)>,
}

pub(crate) fn read(source: &Source, vocabulary: &Vocabulary) -> Result<Hyper, Error> {
    let mut parser = Parser::new(source, Lexicon::PLAIN)?;
    let expr = parser.expression(Grammar::Native)?;
    parser.expect_end()?;
    elaborate(source, &expr, vocabulary)
}

/// A whole formula, or the use of a template.
pub(crate) fn elaborate(source: &Source, expr: &Expr, vocabulary: &Vocabulary) -> Result<Hyper, Error> {
    if let Some(expansion) = templates::expand_use(source, expr, vocabulary)? {
        return read(&expansion, vocabulary).map_err(|error| source.error(expr.span, error.message));
    }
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
            expr.name()
                .and_then(|used| used.rsplit_once('_'))
                .is_some_and(|used| used.1 == name && (vocabulary.find(used.0).is_some() || !is_index(name)))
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
    let mut scope = Scope::new(source, vocabulary);
    scope.traces = prefix.iter().map(|trace| trace.name.clone()).collect();
    let body = scope.formula(&leading[last].1.operands[0])?;
    Ok(Hyper { prefix, body, index_names: scope.index_names })
}

fn sort_name(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "a Boolean",
        Value::Number(_) => "a number",
        Value::Symbol(_) => "a value of an enumeration",
    }
}

fn add_case(cases: &mut BTreeMap<Value, Vec<Formula>>, value: Value, when: Formula) {
    cases.entry(value).or_default().push(when);
}

fn joined(cases: BTreeMap<Value, Vec<Formula>>) -> Cases {
    cases.into_iter().map(|(value, when)| (value, Formula::any(when))).collect()
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a Source, vocabulary: &'a Vocabulary) -> Scope<'a> {
        Scope { source, vocabulary, traces: Vec::new(), bound: Vec::new(), index_names: Vec::new(), anchor: None }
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
        if self.traces.is_empty() && self.vocabulary.find(name).is_some() {
            return Err(self.source.error(span, format!("`{name}` is already the name of a variable")));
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
            _ => format!("expected a variable for {wanted}"),
        };
        Err(self.source.error(expr.span, cause))
    }

    /// `right` is the right neighbour of `left`.
    pub fn neighbours(&self, left: Index, right: Index) -> Formula {
        let wraps = Formula::Atom(Atom::Last(left)).and(Formula::Atom(Atom::First(right)));
        let follows = Formula::Atom(Atom::Successor(right, left));
        if self.vocabulary.ring { follows.or(wraps) } else { follows }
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
                let index = self.index(&operands[0], false)?;
                Formula::Atom(if name == "first" { Atom::First(index) } else { Atom::Last(index) })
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
        expr.name()
            .is_some_and(|name| !name.contains('_') && self.vocabulary.find(name).is_none() && !self.is_symbol(name))
    }

    fn is_symbol(&self, name: &str) -> bool {
        self.vocabulary.visible().any(|variable| variable.domain.code(&Value::Symbol(name.into())).is_some())
    }

    fn is_process(&self, expr: &Expr) -> bool {
        self.bound(expr).is_some()
            || matches!(&expr.kind, Kind::Call(name) if matches!(name.as_str(), "succ" | "left" | "right"))
    }

    fn compare_processes(&mut self, op: Operator, left: &Expr, right: &Expr) -> Result<Formula, Error> {
        for (plain, call) in [(left, right), (right, left)] {
            let (Kind::Call(name), [argument]) = (&call.kind, &call.operands[..]) else { continue };
            let (i, j) = (self.index(plain, false)?, self.index(argument, false)?);
            let holds = match name.as_str() {
                "succ" if op.is_equality() => Formula::Atom(Atom::Successor(i, j)),
                "right" if op.is_equality() => self.neighbours(j, i),
                "left" if op.is_equality() => self.neighbours(i, j),
                _ => {
                    return Err(self
                        .source
                        .error(call.span, "expected `i = succ(j)`, `i = left(j)` or `i = right(j)`"));
                }
            };
            return Ok(holds.signed(op == Operator::Equal));
        }
        let is_set = op.is_equality() && self.bound(left).is_some_and(|index| index.is_set);
        let (i, j) = (self.index(left, is_set)?, self.index(right, is_set)?);
        Ok(match op {
            Operator::Less | Operator::AtLeast => Formula::Atom(Atom::Less(i, j)).signed(op == Operator::Less),
            Operator::Greater | Operator::AtMost => Formula::Atom(Atom::Less(j, i)).signed(op == Operator::Greater),
            _ => Formula::Atom(Atom::Equal(i, j)).signed(op == Operator::Equal),
        })
    }

    /// Shared variables are the same at every process, so they are read at one that the expression
    /// reads anyway, or else at some process.
    pub fn anchored(
        &mut self,
        expr: &Expr,
        build: impl FnOnce(&mut Self) -> Result<Formula, Error>,
    ) -> Result<Formula, Error> {
        let reads = |name: &str| {
            expr.contains(&|part| matches!(part.kind, Kind::Index) && part.operands[1].name() == Some(name))
        };
        let used = self.bound.iter().rfind(|(name, index)| !index.is_set && reads(name));
        let outer = std::mem::replace(&mut self.anchor, used.map(|&(_, index)| (index, false)));
        let formula = build(self)?;
        Ok(match std::mem::replace(&mut self.anchor, outer) {
            Some((index, true)) => formula.exists(index),
            _ => formula,
        })
    }

    fn test(&mut self, expr: &Expr) -> Result<Formula, Error> {
        let mut cases = match &expr.kind {
            Kind::Op(Op::Value(op)) => self.combine(*op, &expr.operands[0], &expr.operands[1], expr.span)?,
            Kind::Op(Op::In) if matches!(expr.operands[1].kind, Kind::Set) => {
                let mut ways = Vec::new();
                for item in &expr.operands[1].operands {
                    ways.extend(
                        self.combine(Operator::Equal, &expr.operands[0], item, expr.span)?.remove(&Value::Bool(true)),
                    );
                }
                return Ok(Formula::any(ways));
            }
            Kind::Name(_) | Kind::Index | Kind::Number(_) | Kind::Case | Kind::Unary(Unary::Minus) => {
                self.cases(expr)?
            }
            Kind::Call(name) => {
                let hint = nearest(name, ["first", "last"].into_iter().chain(templates::names()));
                return Err(self.source.error(expr.span, format!("`{name}(…)` is not a condition{hint}")));
            }
            _ => return Err(self.source.error(expr.span, "expected a condition")),
        };
        if let Some(value) = cases.keys().find(|value| !matches!(value, Value::Bool(_))) {
            return Err(self
                .source
                .error(expr.span, format!("expected a condition, but this is {}", sort_name(value))));
        }
        Ok(cases.remove(&Value::Bool(true)).unwrap_or(Formula::Constant(false)))
    }

    /// The variable and the trace that a name such as `pc_a` stands for.
    pub fn variable(&self, name: &str, span: Span) -> Result<(&'a Variable, usize), Error> {
        let (own, trace) = match name.rsplit_once('_') {
            _ if self.traces.is_empty() => (name, 0),
            Some((own, trace)) if self.vocabulary.find(name).is_none() || self.vocabulary.find(own).is_some() => {
                let unbound = || {
                    let hint = nearest(trace, self.traces.iter().map(String::as_str));
                    self.source.error(span, format!("the trace `{trace}` is not bound by a leading quantifier{hint}"))
                };
                (own, self.traces.iter().position(|other| other == trace).ok_or_else(unbound)?)
            }
            _ if self.vocabulary.find(name).is_some() => {
                return Err(self.source.error(span, format!("say on which trace: `{name}_{}`", self.traces[0])));
            }
            _ => (name, 0),
        };
        let found = self.vocabulary.find(own).filter(|variable| !variable.hidden);
        found.map(|variable| (variable, trace)).ok_or_else(|| {
            let only_bools = self.vocabulary.visible().all(|variable| variable.domain == Domain::Bool);
            let values = self.vocabulary.visible().filter(|variable| matches!(variable.domain, Domain::Values(_)));
            let mut known: Vec<String> =
                values.flat_map(|variable| variable.domain.values()).map(|value| value.to_string()).collect();
            known.extend(self.vocabulary.visible().map(|variable| variable.name.clone()));
            let (kind, hint) =
                (if only_bools { "proposition" } else { "name" }, nearest(own, known.iter().map(String::as_str)));
            self.source.error(span, format!("unknown {kind} `{own}`{hint}"))
        })
    }

    /// A variable, and the process that it belongs to unless it is shared.
    pub fn place(&self, expr: &Expr) -> Result<(&'a Variable, usize, Option<Index>), Error> {
        let indexed = matches!(expr.kind, Kind::Index);
        let base = if indexed { &expr.operands[0] } else { expr };
        let name = base.name().ok_or_else(|| self.source.error(base.span, "expected the name of a variable"))?;
        let (variable, trace) = self.variable(name, base.span)?;
        match (variable.shared, indexed) {
            (false, true) => Ok((variable, trace, Some(self.index(&expr.operands[1], false)?))),
            (true, false) => Ok((variable, trace, None)),
            (true, true) => {
                Err(self.source.error(expr.span, format!("`{}` is shared, so it takes no process", variable.name)))
            }
            (false, false) => Err(self.source.error(expr.span, format!("say of which process: `{name}[i]`"))),
        }
    }

    fn combine(&mut self, op: Operator, left: &Expr, right: &Expr, span: Span) -> Result<Cases, Error> {
        let (lefts, rights) = (self.cases(left)?, self.cases(right)?);
        let error = |cause: String| self.source.error(span, cause);
        if let (Some(a), Some(b)) = (lefts.keys().next(), rights.keys().next()) {
            if sort_name(a) != sort_name(b) {
                return Err(error(format!(
                    "the left side is {}, but the right side is {}",
                    sort_name(a),
                    sort_name(b)
                )));
            }
            if !op.is_equality() && !matches!(a, Value::Number(_)) {
                return Err(error(format!("this operator needs numbers, but each side is {}", sort_name(a))));
            }
            if matches!(a, Value::Symbol(_)) && !lefts.keys().any(|value| rights.contains_key(value)) {
                return Err(error("the two sides have no value in common".into()));
            }
            if matches!(a, Value::Bool(_)) {
                let holds = |cases: &Cases| cases.get(&Value::Bool(true)).cloned().unwrap_or(Formula::Constant(false));
                let result = holds(&lefts).iff(holds(&rights)).signed(op == Operator::Equal);
                return Ok([(Value::Bool(true), result)].into());
            }
        }
        let size = |cases: &Cases| cases.values().map(Formula::normal_size).sum::<usize>();
        if lefts.len() * rights.len() > MOST_PAIRS
            || size(&lefts) * rights.len() + size(&rights) * lefts.len() > 64 * MOST_PAIRS
        {
            return Err(error(format!("this combines more values than the limit of {MOST_PAIRS} pairs")));
        }
        let (mut cases, positive) = (BTreeMap::new(), if op == Operator::Unequal { Operator::Equal } else { op });
        for ((a, when_a), (b, when_b)) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
            let value = positive.apply(a, b).ok_or_else(|| error("this can divide by zero or overflow".into()))?;
            if value != Value::Bool(false) {
                add_case(&mut cases, value, when_a.clone().and(when_b.clone()));
            }
        }
        let mut cases = joined(cases);
        if op == Operator::Unequal {
            let equal = cases.remove(&Value::Bool(true)).unwrap_or(Formula::Constant(false));
            cases.insert(Value::Bool(true), !equal);
        }
        Ok(cases)
    }

    pub fn cases(&mut self, expr: &Expr) -> Result<Cases, Error> {
        let only = |value| Ok([(value, Formula::Constant(true))].into());
        match &expr.kind {
            Kind::Number(number) => only(Value::Number((*number).into())),
            Kind::Name(name) if self.is_symbol(name) => only(Value::Symbol(name.as_str().into())),
            Kind::Name(name) if self.bound(expr).is_some() => {
                Err(self.source.error(expr.span, format!("`{name}` is a process, which has no value")))
            }
            Kind::Name(_) | Kind::Index => {
                let (variable, trace, process) = self.place(expr)?;
                let at = match process.or(self.anchor.map(|anchor| anchor.0)) {
                    Some(at) => at,
                    None => {
                        let anchor = (self.fresh(""), true);
                        self.anchor.insert(anchor).0
                    }
                };
                Ok(variable.domain.values().map(|value| (value.clone(), variable.holds(&value, trace, at))).collect())
            }
            Kind::Unary(Unary::Minus) => {
                let negated = self.cases(&expr.operands[0])?.into_iter().map(|(value, when)| match value {
                    Value::Number(number) => Ok((Value::Number(number.saturating_neg()), when)),
                    _ => Err(self.source.error(expr.span, "`-` needs a number")),
                });
                negated.collect()
            }
            Kind::Op(Op::Value(op)) if !op.is_comparison() => {
                self.combine(*op, &expr.operands[0], &expr.operands[1], expr.span)
            }
            Kind::Case => {
                let (mut cases, mut none_yet) = (BTreeMap::new(), Formula::Constant(true));
                if !matches!(expr.operands[expr.operands.len() - 2].kind, Kind::Bool(true)) {
                    return Err(self.source.error(expr.span, "the last condition of a `case` must be `true`"));
                }
                for branch in expr.operands.chunks(2) {
                    let test = self.condition(&branch[0])?;
                    for (value, when) in self.cases(&branch[1])? {
                        if cases.keys().any(|other| sort_name(other) != sort_name(&value)) {
                            return Err(self.source.error(branch[1].span, "the branches have different types"));
                        }
                        add_case(&mut cases, value, Formula::all([none_yet.clone(), test.clone(), when]));
                    }
                    none_yet = none_yet.and(!test);
                    if cases.values().flatten().map(Formula::normal_size).sum::<usize>() > 16 * MOST_PAIRS {
                        return Err(self.source.error(expr.span, "these choices nest past the limit of their size"));
                    }
                }
                Ok(joined(cases))
            }
            _ => {
                let holds = self.condition(expr)?;
                Ok([(Value::Bool(false), !holds.clone()), (Value::Bool(true), holds)].into())
            }
        }
    }
}
