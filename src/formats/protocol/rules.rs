//! Rules to formulas over two configurations: trace 0 before the step, and trace 1 after it.
//!
//! Every expression reads the configuration before the step, and of two assignments to one place
//! the later wins. The formulas are right where shared variables agree among the letters.

use super::equal;
use super::parse::{RuleText, Statement};
use crate::error::Error;
use crate::formats::hyperltl_mso::{Cases, Names, Scope, some_case, sort_name};
use crate::formats::syntax::{Expr, Kind};
use crate::logic::{Formula, Index};
use crate::model::{Domain, Rule, Value, Variable};
use crate::source::{Source, Span};

/// The ways through one rule's `either` statements, times the assignments on them.
const MOST_WRITES: usize = 1 << 12;

pub(super) struct Compiled {
    pub rule: Rule,
    pub span: Span,
    /// The guard holds, and the processes differ and exist.
    pub guard: Formula,
    /// The rule has a step.
    pub enabled: Formula,
    /// Some assignment may have no value of its variable's type.
    pub may_block: bool,
    pub index_names: Vec<String>,
}

#[derive(Clone)]
struct Write<'a> {
    variable: &'a Variable,
    /// Whether it is made: at the process [`Compiler::each`], unless the variable is shared.
    when: Formula,
    /// The variable's next value is right.
    result: Formula,
    /// There is such a value.
    possible: Formula,
}

/// One way through the `either` statements.
#[derive(Clone, Default)]
struct Way<'a> {
    /// The writes in order, for each way through those inside `for`, where every process chooses.
    writes: Vec<Vec<Write<'a>>>,
    /// The processes that are written to exist.
    needs: Vec<Formula>,
}

/// The variable has a value that the expression offers: on the trace at the process, or else, if
/// it is shared, at all processes. Also returns when some value is on offer.
pub(super) fn assignment(
    scope: &mut Scope,
    variable: &Variable,
    value: Option<&Expr>,
    (trace, at): (usize, Index),
) -> Result<(Formula, Formula), Error> {
    let holds = |value: &Value| {
        let here = variable.holds(value, trace, at);
        if variable.shared { here.forall(at) } else { here }
    };
    let Some(value) = value else {
        return Ok((Formula::any(variable.domain.values().map(|value| holds(&value))), Formula::Constant(true)));
    };
    let (mut results, mut possible) = (Vec::new(), Vec::new());
    for item in if matches!(value.kind, Kind::Set) { &value.operands[..] } else { std::slice::from_ref(value) } {
        results.push(scope.anchored(item, |scope| {
            Ok(Formula::any(offered(scope, variable, item)?.into_iter().map(|(value, when)| when.and(holds(&value)))))
        })?);
        possible.push(match variable.domain {
            Domain::Bool => Formula::Constant(true),
            _ => {
                scope.anchored(item, |scope| Ok(some_case(offered(scope, variable, item)?.into_values().collect())))?
            }
        });
    }
    let is_certain = possible.contains(&Formula::Constant(true));
    Ok((Formula::any(results), if is_certain { Formula::Constant(true) } else { Formula::any(possible) }))
}

/// The cases of the expression that fit the variable.
fn offered(scope: &mut Scope, variable: &Variable, item: &Expr) -> Result<Cases, Error> {
    if variable.domain == Domain::Bool {
        let holds = scope.condition(item)?;
        return Ok([(Value::Bool(false), !holds.clone()), (Value::Bool(true), holds)].into());
    }
    let mut cases = scope.cases(item)?;
    let sort = variable.domain.value(0).as_ref().map(sort_name);
    cases.retain(|value, _| Some(sort_name(value)) == sort && variable.domain.code(value).is_some());
    if cases.is_empty() {
        let cause = format!("this is no value of `{}`, whose type is {}", variable.name, variable.domain);
        return Err(scope.source.error(item.span, cause));
    }
    Ok(cases)
}

struct Compiler<'a> {
    scope: Scope<'a>,
    /// The process whose next letter is being described. A `for` binds its name to it.
    each: Index,
    in_loop: bool,
    may_block: bool,
    span: Span,
}

fn skip<'a>() -> Vec<Way<'a>> {
    vec![Way { writes: vec![Vec::new()], needs: Vec::new() }]
}

impl<'a> Compiler<'a> {
    fn within_limit(&self, size: usize, span: Span) -> Result<(), Error> {
        let cause = || format!("the rule's choices times its assignments are past the limit of {MOST_WRITES}");
        if size <= MOST_WRITES { Ok(()) } else { Err(self.scope.source.error(span, cause())) }
    }

    /// The ways through the first statements and then through the second.
    fn sequence(&self, first: &[Way<'a>], second: &[Way<'a>]) -> Result<Vec<Way<'a>>, Error> {
        let (mut ways, mut size) = (Vec::new(), 0);
        for (early, late) in first.iter().flat_map(|early| second.iter().map(move |late| (early, late))) {
            let mut way = Way { writes: Vec::new(), needs: [&early.needs[..], &late.needs].concat() };
            for (a, b) in early.writes.iter().flat_map(|a| late.writes.iter().map(move |b| (a, b))) {
                size += (a.len() + b.len()).max(1);
                self.within_limit(size, self.span)?;
                way.writes.push([&a[..], b].concat());
            }
            ways.push(way);
        }
        Ok(ways)
    }

    fn block(&mut self, statements: &[Statement], when: &Formula) -> Result<Vec<Way<'a>>, Error> {
        statements.iter().try_fold(skip(), |ways, statement| {
            let next = self.statement(statement, when)?;
            self.sequence(&ways, &next)
        })
    }

    fn statement(&mut self, statement: &Statement, when: &Formula) -> Result<Vec<Way<'a>>, Error> {
        match statement {
            Statement::Assign(target, value) => self.assign(target, value.as_ref(), when),
            Statement::If(condition, then, otherwise) => {
                let holds = self.scope.condition(condition)?;
                let then = self.block(then, &when.clone().and(holds.clone()))?;
                let otherwise = self.block(otherwise, &when.clone().and(!holds))?;
                self.sequence(&then, &otherwise)
            }
            Statement::Either(branches, span) => {
                let mut ways = Vec::new();
                for branch in branches {
                    ways.extend(self.block(branch, when)?);
                    self.within_limit(ways.len(), *span)?;
                }
                if self.in_loop {
                    let writes = ways.into_iter().flat_map(|way| way.writes).collect();
                    ways = vec![Way { writes, needs: Vec::new() }];
                }
                Ok(ways)
            }
            Statement::For((name, span), filter, body) => {
                if std::mem::replace(&mut self.in_loop, true) {
                    return Err(self.scope.source.error(*span, "a `for` cannot stand inside another"));
                }
                self.scope.bind(name, *span)?;
                self.scope.bound.pop();
                self.scope.bound.push((name.clone(), self.each));
                let filter = filter.as_ref().map(|filter| self.scope.condition(filter)).transpose()?;
                let ways = self.block(body, &Formula::all(filter.into_iter().chain([when.clone()])));
                self.scope.bound.pop();
                self.in_loop = false;
                ways
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: Option<&Expr>, when: &Formula) -> Result<Vec<Way<'a>>, Error> {
        let (variable, _, process) = self.scope.place(target)?;
        let (mut when, mut needs) = (when.clone(), Vec::new());
        match process {
            Some(process) if !self.in_loop => {
                needs.push(when.clone().implies(process.satisfies(Formula::Constant(true))));
                when = when.and(process.satisfies(equal(process.index, self.each)));
            }
            _ if self.in_loop && process.is_none_or(|process| process.index != self.each) => {
                let name = self.scope.bound.last().map_or("j", |(name, _)| name);
                let cause = format!("inside `for {name}`, only the variables of `{name}` can be assigned");
                return Err(self.scope.source.error(target.span, cause));
            }
            _ => {}
        }
        let (result, possible) = assignment(&mut self.scope, variable, value, (1, self.each))?;
        self.may_block |= possible != Formula::Constant(true);
        Ok(vec![Way { writes: vec![vec![Write { variable, when, result, possible }]], needs }])
    }

    /// Some way gives each variable what `written` says of its last write, or else what `kept` says.
    fn outcome(
        &self,
        ways: &[Way],
        variables: &[Variable],
        written: impl Fn(&Write) -> Formula,
        kept: impl Fn(&Variable) -> Formula,
    ) -> Formula {
        let values = |writes: &[Write], shared: bool| {
            Formula::all(variables.iter().filter(|variable| variable.shared == shared).map(|variable| {
                let own = writes.iter().filter(|write| write.variable.name == variable.name);
                // Going backward, `open` says that no later write is made.
                let (mut open, mut parts) = (Formula::Constant(true), Vec::new());
                for write in own.rev() {
                    parts.push(implies(open.clone().and(write.when.clone()), written(write)));
                    open = open.and(!write.when.clone());
                }
                Formula::all(parts).and(implies(open, kept(variable)))
            }))
        };
        Formula::any(ways.iter().map(|way| {
            let local = Formula::any(way.writes.iter().map(|writes| values(writes, false))).forall(self.each);
            // No `for` writes a shared variable, so all its ways agree on them.
            Formula::all(way.needs.iter().cloned().chain([values(&way.writes[0], true), local]))
        }))
    }
}

fn implies(premise: Formula, conclusion: Formula) -> Formula {
    if conclusion == Formula::Constant(true) { conclusion } else { premise.implies(conclusion) }
}

pub(super) fn compile(source: &Source, names: Names, text: &RuleText) -> Result<Compiled, Error> {
    let mut scope = Scope::new(source, names);
    let processes =
        text.parameters.iter().map(|(name, span)| scope.bind(name, *span)).collect::<Result<Vec<_>, _>>()?;
    let pairs = processes.iter().enumerate().flat_map(|(n, &i)| processes[..n].iter().map(move |&j| !equal(i, j)));
    let guard = text.guard.as_ref().map(|guard| scope.condition(guard)).transpose()?;
    let guard = Formula::all(pairs.chain(guard));
    let (each, span) = (scope.fresh("k"), text.name.1);
    let mut compiler = Compiler { scope, each, in_loop: false, may_block: false, span };
    let ways = compiler.block(&text.body, &Formula::Constant(true))?;
    let unchanged = |variable: &Variable| {
        let same = variable.bits.clone().map(|bit| Formula::bit(0, bit, each).iff(Formula::bit(1, bit, each)));
        if variable.shared { Formula::all(same).forall(each) } else { Formula::all(same) }
    };
    let (variables, anything) = (&names.vocabulary.variables, |_: &Variable| Formula::Constant(true));
    let relation = guard.clone().and(compiler.outcome(&ways, variables, |write| write.result.clone(), unchanged));
    let enabled = guard.clone().and(compiler.outcome(&ways, variables, |write| write.possible.clone(), anything));
    let guard = guard.and(compiler.outcome(&ways, &[], |_| Formula::Constant(true), anything));
    let Compiler { may_block, scope, .. } = compiler;
    let rule = Rule { name: text.name.0.clone(), processes, relation };
    Ok(Compiled { rule, span, guard, enabled, may_block, index_names: scope.index_names })
}
