//! Runs the statements of an action on terms, which gives one step for the whole call.

use std::collections::BTreeMap;
use std::rc::Rc;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Term, Terms, Update, Var, for_all};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::modules::Namespace;
use super::tree::{Action, Demand, Kind, Statement, Test};
use crate::first_order::{Binding, Expr, Form, Meaning, Name, Reading, Signature, States, Step, Typed};

/// The most statements of one step, with its calls expanded.
const STATEMENTS: usize = 100_000;

/// By their full names.
pub(super) type Actions<'t> = FxHashMap<String, (Rc<Namespace>, &'t Action)>;

/// All that statements change.
#[derive(Clone, Default)]
struct Store {
    assigned: BTreeMap<Var, Term>,
    /// Those of the action that is running. The innermost is the last.
    locals: Vec<(String, Typed)>,
}

pub(super) struct Execution<'x, 'a> {
    signature: &'x mut Signature<'a>,
    actions: &'x Actions<'x>,
    pub namespace: Rc<Namespace>,
    store: Store,
    /// That the run gets to the present statement.
    path: Term,
    /// So far, and without its updates.
    step: Step,
    /// For each assertion, the step that ends in its failure.
    failures: Vec<Step>,
    /// The actions that have been called and have not returned, but for the one that the environment calls.
    calls: Vec<String>,
    /// The last trace that stands for an unknown function.
    unknowns: usize,
    statements: usize,
    depth: usize,
}

impl<'x, 'a> Execution<'x, 'a> {
    pub fn new(signature: &'x mut Signature<'a>, actions: &'x Actions<'x>, name: &Name) -> Self {
        let (declared, chosen, guard, updates, namespace, store, failures, calls) = Default::default();
        let step = Step { name: name.text.clone(), span: name.span, declared, chosen, guard, updates };
        let (path, unknowns, statements, depth) = (Term::TRUE, 0, 0, 0);
        Execution { signature, actions, namespace, store, path, step, failures, calls, unknowns, statements, depth }
    }

    /// Runs an action as the environment calls it.
    pub fn exported(&mut self, namespace: &Rc<Namespace>, action: &Action) -> Result<(), Error> {
        self.namespace = namespace.clone();
        if action.parameters.len() > limits::PARAMETERS {
            return Err(self.error(action.name.span, format!("past the limit of {} parameters", limits::PARAMETERS)));
        }
        for parameter in &action.parameters {
            let value = self.any(&parameter.name.text, self.sort_of(parameter)?);
            self.store.locals.push((parameter.name.text.clone(), value));
        }
        self.step.declared = std::mem::take(&mut self.step.chosen);
        self.body(action).map(drop)
    }

    /// The step, and those that end in the failure of an assertion.
    pub fn finish(self) -> (Step, Vec<Step>) {
        let updates = self.store.assigned.into_iter().map(|(variable, value)| Update { variable, value }).collect();
        (Step { updates, ..self.step }, self.failures)
    }

    /// The greatest trace that the terms read.
    pub fn unknowns(&self) -> usize {
        self.unknowns
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.signature.system.terms
    }

    fn error(&self, span: Span, cause: impl ToString) -> Error {
        self.signature.source.error(span, cause)
    }

    fn sort_of(&self, binding: &Binding) -> Result<Domain, Error> {
        let missing = || self.error(binding.name.span, format!("`{}` needs its sort", binding.name.text));
        self.signature.sort(&self.namespace.full(binding.sort.as_ref().ok_or_else(missing)?))
    }

    fn any(&mut self, name: &str, sort: Domain) -> Typed {
        let binder = self.terms().binder(name, sort.clone());
        self.step.chosen.push(binder);
        Typed { term: self.terms().bound(binder), sort }
    }

    /// Reads formulas in the present state.
    fn read<T>(&mut self, work: impl FnOnce(Reading) -> Result<T, Error>) -> Result<T, Error> {
        let resolve = |name: &str| self.namespace.resolve(name);
        let mut reading = Reading::new(self.signature, States::One);
        (reading.resolve, reading.assigned) = (&resolve, Some(&self.store.assigned));
        reading.locals.clone_from(&self.store.locals);
        work(reading)
    }

    fn value(&mut self, expr: &Expr, expected: Option<Domain>) -> Result<Typed, Error> {
        let expr = self.after_calls(expr)?;
        let value = self.read(|reading| reading.value(&[], &expr, expected))?;
        Ok(Typed { term: value.body, sort: value.result })
    }

    fn is_action(&self, name: &Name) -> bool {
        self.store.locals.iter().all(|local| local.0 != name.text)
            && self.actions.contains_key(&self.namespace.resolve(&name.text))
    }

    /// Runs the actions that an expression calls, and leaves a local variable in place of each.
    fn after_calls(&mut self, expr: &Expr) -> Result<Expr, Error> {
        if let Form::Forall(bindings) | Form::Exists(bindings) = &expr.form
            && let Some(name) = expr.free_names(bindings).into_iter().find(|name| self.is_action(name))
        {
            return Err(self.error(name.span, "a call of an action under a quantifier is not supported"));
        }
        if matches!(expr.form, Form::Forall(_) | Form::Exists(_)) {
            return Ok(expr.clone());
        }
        if !expr.head().is_some_and(|name| self.is_action(name)) {
            let operands =
                self.deeper(expr.span, |inner| expr.operands.iter().map(|it| inner.after_calls(it)).collect())?;
            return Ok(Expr::new(expr.form.clone(), operands, expr.span));
        }
        let results = self.call(expr, 1)?;
        Ok(self.temporaries(results, expr.span).remove(0))
    }

    /// Expressions that stand for these values.
    fn temporaries(&mut self, values: Vec<Typed>, span: Span) -> Vec<Expr> {
        let temporary = |value| {
            let text = format!("#{}", self.store.locals.len());
            self.store.locals.push((text.clone(), value));
            Expr::apply(Name { text, span }, Vec::new(), span)
        };
        values.into_iter().map(temporary).collect()
    }

    fn deeper<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth > limits::NESTING {
            return Err(self.error(span, format!("the nesting is past the limit of {} levels", limits::NESTING)));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs an action whose parameters are the local variables, and gives its results.
    fn body(&mut self, action: &Action) -> Result<Vec<Typed>, Error> {
        let mut places = Vec::new();
        for result in &action.results {
            // A result with the name of a parameter starts with its value.
            let (name, sort) = (&result.name.text, self.sort_of(result)?);
            let place = self.store.locals.iter().position(|local| local.0 == *name && local.1.sort == sort);
            places.push(place.unwrap_or_else(|| {
                let value = self.any(name, sort);
                self.store.locals.push((name.clone(), value));
                self.store.locals.len() - 1
            }));
        }
        self.run(&action.body)?;
        Ok(places.into_iter().map(|place| self.store.locals[place].1.clone()).collect())
    }

    fn call(&mut self, call: &Expr, results: usize) -> Result<Vec<Typed>, Error> {
        let name = self.namespace.resolve(call.head().map_or("", |name| &name.text));
        let Some((namespace, action)) = self.actions.get(&name) else {
            let hint = nearest(&name, self.actions.keys().map(String::as_str));
            return Err(self.error(call.span, format!("unknown action `{name}`{hint}")));
        };
        if self.calls.contains(&name) {
            return Err(self.error(call.span, format!("the action `{name}` is recursive")));
        }
        let (own, given) = ((action.parameters.len(), action.results.len()), (call.operands.len(), results));
        if own != given {
            let cause =
                format!("`{name}` has {} parameters and {} results, not {} and {}", own.0, own.1, given.0, given.1);
            return Err(self.error(call.span, cause));
        }
        // The calls within the arguments come before any argument is read.
        let arguments: Vec<Expr> =
            self.deeper(call.span, |inner| call.operands.iter().map(|it| inner.after_calls(it)).collect())?;
        let mut locals = Vec::new();
        for (parameter, argument) in action.parameters.iter().zip(&arguments) {
            let caller = std::mem::replace(&mut self.namespace, namespace.clone());
            let sort = self.sort_of(parameter)?;
            self.namespace = caller;
            locals.push((parameter.name.text.clone(), self.value(argument, Some(sort))?));
        }
        let caller = (
            std::mem::replace(&mut self.namespace, namespace.clone()),
            std::mem::replace(&mut self.store.locals, locals),
        );
        self.calls.push(name);
        let results = self.body(action)?;
        self.calls.pop();
        (self.namespace, self.store.locals) = caller;
        Ok(results)
    }

    pub fn run(&mut self, statement: &Statement) -> Result<(), Error> {
        self.statements += 1;
        if self.statements > STATEMENTS {
            let cause = format!("with its calls expanded, the action is past the limit of {STATEMENTS} statements");
            return Err(self.error(self.step.span, cause));
        }
        let outer = self.store.locals.len();
        let declared = self.deeper(statement.span, |inner| inner.effect(statement))?;
        self.store.locals.truncate(outer);
        self.store.locals.extend(declared);
        Ok(())
    }

    /// Runs a statement, and gives the variable that it declares.
    fn effect(&mut self, statement: &Statement) -> Result<Option<(String, Typed)>, Error> {
        match &statement.kind {
            Kind::Block(statements) => statements.iter().try_for_each(|statement| self.run(statement))?,
            Kind::Demand(demand, formula) => self.demand(*demand, formula, statement.span)?,
            Kind::Assign(target, value) => self.assign(target, value.as_ref())?,
            Kind::Call(targets, call) => {
                let results = self.call(call, targets.len())?;
                for (target, result) in targets.iter().zip(self.temporaries(results, call.span)) {
                    self.assign(target, Some(&result))?;
                }
            }
            Kind::If(test, then, otherwise) => self.branch(test, then, otherwise.as_deref())?,
            Kind::Local(binding, value) => {
                let value = match value {
                    Some(value) => {
                        self.value(value, binding.sort.is_some().then(|| self.sort_of(binding)).transpose()?)?
                    }
                    None => self.any(&binding.name.text, self.sort_of(binding)?),
                };
                return Ok(Some((binding.name.text.clone(), value)));
            }
        }
        Ok(None)
    }

    fn assume(&mut self, condition: Term) {
        let guard = self.signature.system.terms.implies(self.path, condition);
        self.step.guard.push(guard);
    }

    fn demand(&mut self, demand: Demand, formula: &Expr, span: Span) -> Result<(), Error> {
        let formula = self.after_calls(formula)?;
        let condition = self.read(|reading| reading.closed(&[], &formula))?.body;
        let is_assertion = match demand {
            Demand::Assume => false,
            Demand::Require => !self.calls.is_empty(),
            Demand::Ensure => !self.namespace.is_trusted,
            Demand::Assert if self.namespace.is_trusted => {
                return Err(self.error(span, "`assert` in a trusted isolate is not supported: write `ensure`"));
            }
            Demand::Assert => true,
        };
        if is_assertion {
            let mut failure = Step { span, ..self.step.clone() };
            failure.guard.extend([self.path, self.signature.system.terms.not(condition)]);
            self.failures.push(failure);
        }
        self.assume(condition);
        Ok(())
    }

    fn assign(&mut self, target: &Expr, value: Option<&Expr>) -> Result<(), Error> {
        let Some(name) = target.head().filter(|name| !self.is_action(name)) else {
            return Err(self.error(target.span, "expected a symbol or a local variable to assign to"));
        };
        if let Some(place) = self.store.locals.iter().rposition(|local| local.0 == name.text) {
            let sort = self.value(target, None)?.sort;
            self.store.locals[place].1 = match value {
                Some(value) => self.value(value, Some(sort))?,
                None => self.any(&name.text, sort),
            };
            return Ok(());
        }
        let variable = match self.signature.symbols.get(&self.namespace.resolve(&name.text)) {
            Some(Meaning::Variable(variable)) => *variable,
            Some(_) => {
                return Err(self.error(name.span, format!("`{}` is defined, so it cannot be assigned", name.text)));
            }
            None => return Err(self.signature.unknown(name)),
        };
        let sides = [target].into_iter().chain(value).map(|side| self.after_calls(side)).collect::<Result<_, _>>()?;
        let both = Expr::new(Form::Equal, sides, target.span);
        let (free, arguments, value) = self.read(|mut reading| {
            let free = reading.open(&[], &both, None)?.free;
            Ok((
                free,
                reading.operands(&both.operands[0])?,
                both.operands.get(1).map(|it| reading.term(it)).transpose()?,
            ))
        })?;
        let binders: Vec<Binder> = free.iter().map(|pair| pair.0).collect();
        let (hit, map) = self.terms().matching(variable, &arguments, &binders);
        if let Some((_, name)) = free.iter().find(|(binder, _)| map.iter().all(|pair| pair.0 != *binder)) {
            return Err(
                self.error(name.span, format!("the variable `{}` must be an argument of the left side", name.text))
            );
        }
        let value = match value {
            Some(value) => self.terms().substitute(value, &map),
            None if free.is_empty() => {
                let sort = self.terms().variable(variable).domain.clone();
                self.any(&format!("new_{}", name.text), sort).term
            }
            None => {
                self.unknowns += 1;
                self.signature.system.terms.unchanged(variable, self.unknowns)
            }
        };
        let terms = &mut self.signature.system.terms;
        let before = value_in(terms, &self.store, variable);
        let after = terms.ite(hit, value, before);
        self.store.assigned.insert(variable, self.signature.within_limits(target.span, after)?);
        Ok(())
    }

    /// The condition of an `if`. The variables of `some` become local ones, which meet its formula if any values do.
    fn test(&mut self, test: &Test) -> Result<Term, Error> {
        let (bindings, formula) = match test {
            Test::Formula(formula) => return Ok(self.value(formula, Some(Domain::boolean()))?.term),
            Test::Any => return Ok(self.any("branch", Domain::boolean()).term),
            Test::Some(bindings, formula) => (bindings, formula),
        };
        let found = self.read(|reading| reading.value(bindings, formula, Some(Domain::boolean())))?;
        let terms = &mut self.signature.system.terms;
        for (binding, &binder) in bindings.iter().zip(&found.parameters) {
            let value = Typed { term: terms.bound(binder), sort: terms.binder_domain(binder).clone() };
            self.store.locals.push((binding.name.text.clone(), value));
        }
        let fails = terms.not(found.body);
        let none = for_all(terms, &found.parameters, fails);
        let (some, is_chosen_well) = (terms.not(none), terms.or([none, found.body]));
        self.step.chosen.extend(found.parameters);
        self.assume(is_chosen_well);
        Ok(some)
    }

    fn branch(&mut self, test: &Test, then: &Statement, otherwise: Option<&Statement>) -> Result<(), Error> {
        let (outer, path) = (self.store.locals.len(), self.path);
        let holds = self.test(test)?;
        let mut before = self.store.clone();
        before.locals.truncate(outer);
        self.path = self.terms().and([path, holds]);
        self.run(then)?;
        let taken = std::mem::replace(&mut self.store, before);
        let fails = self.terms().not(holds);
        self.path = self.terms().and([path, fails]);
        otherwise.into_iter().try_for_each(|otherwise| self.run(otherwise))?;
        self.path = path;
        self.store.locals.truncate(outer);
        for (local, other) in self.store.locals.iter_mut().zip(&taken.locals) {
            let merged = self.signature.system.terms.ite(holds, other.1.term, local.1.term);
            local.1.term = self.signature.within_limits(then.span, merged)?;
        }
        let mut merged = BTreeMap::new();
        for &variable in taken.assigned.keys().chain(self.store.assigned.keys()) {
            let terms = &mut self.signature.system.terms;
            let [first, second] = [&taken, &self.store].map(|store| value_in(terms, store, variable));
            let value = terms.ite(holds, first, second);
            merged.insert(variable, self.signature.within_limits(then.span, value)?);
        }
        self.store.assigned = merged;
        Ok(())
    }
}

fn value_in(terms: &mut Terms, store: &Store, variable: Var) -> Term {
    store.assigned.get(&variable).copied().unwrap_or_else(|| terms.unchanged(variable, 0))
}
