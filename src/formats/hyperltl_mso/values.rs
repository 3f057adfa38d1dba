//! Expressions over variables, as the condition under which they have each value.

use std::collections::BTreeMap;

use super::{Process, Scope};
use crate::error::{Error, nearest};
use crate::formats::syntax::{Expr, Kind, Op, Unary};
use crate::formats::templates;
use crate::logic::{Atom, Formula, Index, Quantifier};
use crate::model::{Domain, Operator, Value, Variable};
use crate::source::Span;

/// Each value that an expression can have, and when it has it. A variable of a missing process has
/// none. Of a Boolean, only the case `true` counts.
pub(crate) type Cases = BTreeMap<Value, Formula>;

/// Pairs of values that one operator may combine.
const MOST_PAIRS: usize = 1 << 16;

pub(crate) fn sort_name(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "a Boolean",
        Value::Number(_) => "a number",
        Value::Symbol(_) => "a value of an enumeration",
    }
}

fn add_case(cases: &mut BTreeMap<Value, Vec<Formula>>, value: Value, when: Formula) {
    cases.entry(value).or_default().push(when);
}

/// The disjunction. Tests of one neighbour share the way to it, so that they need one automaton.
pub(crate) fn some_case(cases: Vec<Formula>) -> Formula {
    fn route(case: &Formula) -> Option<(Index, &Formula, &[Formula])> {
        let Formula::Quantified(Quantifier::Exists, index, body) = case else { return None };
        let Formula::And(parts) = &**body else { return None };
        parts.split_first().map(|(place, rest)| (*index, place, rest))
    }
    match &cases.iter().map(route).collect::<Option<Vec<_>>>().unwrap_or_default()[..] {
        routes @ [(index, place, _), ..] if routes.iter().all(|other| (other.0, other.1) == (*index, place)) => {
            let tests = routes.iter().map(|route| Formula::all(route.2.to_vec())).collect();
            (*place).clone().and(some_case(tests)).exists(*index)
        }
        _ => Formula::any(cases),
    }
}

fn joined(cases: BTreeMap<Value, Vec<Formula>>) -> Cases {
    cases.into_iter().map(|(value, when)| (value, some_case(when))).collect()
}

impl<'a> Scope<'a> {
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
        // Under a temporal operator, a free index would cost a claim for each process.
        let used = used.or(self.bound.iter().rfind(|(_, index)| !index.is_set && self.traces.is_empty()));
        let outer = std::mem::replace(&mut self.anchor, used.map(|&(_, index)| (index, false)));
        let formula = build(self)?;
        Ok(match std::mem::replace(&mut self.anchor, outer) {
            // Read at just any process, the many tests of a rule would multiply its states.
            Some((index, true)) if self.traces.is_empty() => {
                Formula::Atom(Atom::First(index)).and(formula).exists(index)
            }
            Some((index, true)) => formula.exists(index),
            _ => formula,
        })
    }

    pub(super) fn test(&mut self, expr: &Expr) -> Result<Formula, Error> {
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
            Kind::Op(Op::In) if matches!(expr.operands[1].kind, Kind::Op(Op::Range)) => {
                let (value, ends) = (&expr.operands[0], &expr.operands[1].operands);
                let mut within = |op, end| {
                    let holds = self.combine(op, value, end, expr.span)?.remove(&Value::Bool(true));
                    Ok::<_, Error>(holds.unwrap_or(Formula::Constant(false)))
                };
                return Ok(within(Operator::AtLeast, &ends[0])?.and(within(Operator::AtMost, &ends[1])?));
            }
            Kind::Name(_) | Kind::Index | Kind::Number(_) | Kind::Case | Kind::Unary(Unary::Minus) => {
                self.cases(expr)?
            }
            Kind::Call(_) if self.definition(expr)?.is_some() => self.cases(expr)?,
            Kind::Call(name) if templates::names().any(|template| template == name) => {
                return Err(self.source.error(expr.span, "a template is a whole property, and no part of one"));
            }
            Kind::Call(name) => {
                let defined = self.names.definitions.iter().map(|definition| definition.name.as_str());
                let hint = nearest(name, defined.chain(["first", "last"]));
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

    /// The name proper and the trace that a name such as `pc_a` stands for.
    pub(super) fn on_trace<'n>(&self, name: &'n str, span: Span) -> Result<(&'n str, usize), Error> {
        match name.rsplit_once('_') {
            _ if self.traces.is_empty() => Ok((name, self.trace)),
            Some((own, trace))
                if !self.names.has(name) || self.names.has(own) && self.traces.iter().any(|other| other == trace) =>
            {
                let unbound = || {
                    let hint = nearest(trace, self.traces.iter().map(String::as_str));
                    self.source.error(span, format!("the trace `{trace}` is not bound by a leading quantifier{hint}"))
                };
                Ok((own, self.traces.iter().position(|other| other == trace).ok_or_else(unbound)?))
            }
            _ if self.names.has(name) => {
                Err(self.source.error(span, format!("say on which trace: `{name}_{}`", self.traces[0])))
            }
            _ => Ok((name, 0)),
        }
    }

    fn variable(&self, name: &str, span: Span) -> Result<(&'a Variable, usize), Error> {
        let (own, trace) = self.on_trace(name, span)?;
        let found = self.names.vocabulary.find(own).filter(|variable| !variable.hidden);
        found.map(|variable| (variable, trace)).ok_or_else(|| {
            let only_bools = self.names.vocabulary.visible().all(|variable| variable.domain == Domain::Bool);
            let values =
                self.names.vocabulary.visible().filter(|variable| matches!(variable.domain, Domain::Values(_)));
            let mut known: Vec<String> =
                values.flat_map(|variable| variable.domain.values()).map(|value| value.to_string()).collect();
            known.extend(self.names.vocabulary.visible().map(|variable| variable.name.clone()));
            known.extend(self.names.definitions.iter().map(|definition| definition.name.clone()));
            let (kind, hint) =
                (if only_bools { "proposition" } else { "name" }, nearest(own, known.iter().map(String::as_str)));
            self.source.error(span, format!("unknown {kind} `{own}`{hint}"))
        })
    }

    /// A variable, and the process that it belongs to unless it is shared.
    pub fn place(&mut self, expr: &Expr) -> Result<(&'a Variable, usize, Option<Process>), Error> {
        let indexed = matches!(expr.kind, Kind::Index);
        let base = if indexed { &expr.operands[0] } else { expr };
        let name = base.name().ok_or_else(|| self.source.error(base.span, "expected the name of a variable"))?;
        let (variable, trace) = self.variable(name, base.span)?;
        match (variable.shared, indexed) {
            (false, true) => Ok((variable, trace, Some(self.process(&expr.operands[1])?))),
            (false, false) if self.implicit.is_some() => Ok((variable, trace, self.implicit.map(Process::from))),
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
        for (a, when_a) in &lefts {
            let mut results = BTreeMap::new();
            for (b, when_b) in &rights {
                let value = positive.apply(a, b).ok_or_else(|| error("this can divide by zero or overflow".into()))?;
                if value != Value::Bool(false) {
                    add_case(&mut results, value, when_b.clone());
                }
            }
            joined(results).into_iter().for_each(|(value, when)| add_case(&mut cases, value, when_a.clone().and(when)));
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
        if let Some(name) = expr.name().filter(|name| self.names.is_symbol(name)) {
            let suffixed = name.rsplit_once('_').filter(|(_, trace)| self.traces.iter().any(|other| other == trace));
            if let Some((own, trace)) = suffixed.filter(|(own, _)| self.names.has(own)) {
                let cause = format!("`{name}` is both a value and `{own}` on the trace `{trace}`: rename one");
                return Err(self.source.error(expr.span, cause));
            }
            return only(Value::Symbol(name.into()));
        }
        if let Some((number, trace)) = self.definition(expr)? {
            return self.expand(number, trace, expr);
        }
        match &expr.kind {
            Kind::Number(number) => only(Value::Number((*number).into())),
            Kind::Name(name) if self.bound(expr).is_some() => {
                Err(self.source.error(expr.span, format!("`{name}` is a process, which has no value")))
            }
            Kind::Name(_) | Kind::Index => {
                let (variable, trace, process) = self.place(expr)?;
                let at = match process.or(self.anchor.map(|anchor| anchor.0.into())) {
                    Some(at) => at,
                    None => {
                        let anchor = (self.fresh(""), true);
                        self.anchor.insert(anchor).0.into()
                    }
                };
                let holds = |value: &Value| at.satisfies(variable.holds(value, trace, at.index));
                Ok(variable.domain.values().map(|value| (value.clone(), holds(&value))).collect())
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
            Kind::Call(name) if expr.operands.len() == 2 && matches!(name.as_str(), "min" | "max") => {
                let op = if name == "min" { Operator::Minimum } else { Operator::Maximum };
                self.combine(op, &expr.operands[0], &expr.operands[1], expr.span)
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
