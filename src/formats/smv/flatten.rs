//! Instantiates modules and arrays: first every name is declared, then every expression is read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::{Module, Type};
use crate::error::{Error, nearest};
use crate::formats::syntax::{Expr, Kind, Op};
use crate::formats::terms::{Names, constant_number, is_path, places, term};
use crate::limits;
use crate::logic::Formula;
use crate::model::finite::{Model, Role, Term, TermKind, When};
use crate::model::{Domain, Value};
use crate::source::{Source, Span};

struct Instance<'a> {
    module: &'a Module<'a>,
    /// The flat name; empty for `main`.
    name: String,
    /// The flat name that each parameter stands for.
    aliases: FxHashMap<&'a str, String>,
}

struct Scope<'a> {
    model: &'a Model,
    instance: &'a Instance<'a>,
}

impl Names for Scope<'_> {
    fn source(&self) -> &Source {
        &self.model.source
    }

    fn model(&self) -> Option<&Model> {
        Some(self.model)
    }

    fn root(&self, name: &str) -> String {
        match (self.instance.aliases.get(name), self.instance.name.as_str()) {
            (Some(alias), _) => alias.clone(),
            (None, own) if name == "self" => own.to_owned(),
            (None, "") => name.to_owned(),
            (None, own) => format!("{own}.{name}"),
        }
    }

    fn is_symbol(&self, name: &str) -> bool {
        self.model.symbols.contains(name)
    }
}

struct Flattener<'a> {
    modules: FxHashMap<&'a str, &'a Module<'a>>,
    model: Model,
    instances: Vec<Instance<'a>>,
    /// Each definition, the instance in which its body is read, and that body.
    bodies: Vec<(usize, usize, &'a Expr)>,
    open: Vec<&'a str>,
}

pub(super) fn flatten<'a>(source: &Source, modules: &'a [Module<'a>]) -> Result<Model, Error> {
    let mut by_name = FxHashMap::default();
    if let Some(twice) = modules.iter().find(|module| by_name.insert(module.name, *module).is_some()) {
        return Err(source.error_at(twice.name, format!("the module `{}` is declared twice", twice.name)));
    }
    let main = *by_name.get("main").ok_or_else(|| source.error(source.end(), "the model has no `MODULE main`"))?;
    let mut model = Model::new(source);
    for module in modules {
        model.symbols.extend(module.constants.iter().map(|&name| name.to_owned()));
        for mut kind in module.declarations.iter().map(|declaration| &declaration.kind) {
            while let Type::Array(_, element) = kind {
                kind = element;
            }
            if let Type::Values(Expr { kind: Kind::Set, operands, .. }) = kind {
                model.symbols.extend(operands.iter().filter_map(Expr::name).map(str::to_owned));
            }
        }
    }
    let mut flattener =
        Flattener { modules: by_name, model, instances: Vec::new(), bodies: Vec::new(), open: Vec::new() };
    flattener.instantiate(Instance { module: main, name: String::new(), aliases: FxHashMap::default() })?;
    flattener.read_expressions()?;
    Ok(flattener.model)
}

impl<'a> Flattener<'a> {
    fn scope(&self, instance: usize) -> Scope<'_> {
        Scope { model: &self.model, instance: &self.instances[instance] }
    }

    fn error(&self, span: Span, cause: impl ToString) -> Error {
        self.model.source.error(span, cause)
    }

    fn flat_name(&self, instance: usize, expr: &Expr) -> Result<String, Error> {
        match places(&self.scope(instance), expr)?.pop() {
            Some((name, conditions)) if conditions.is_empty() => Ok(name),
            _ => Err(self.error(expr.span, "the index must be constant here")),
        }
    }

    /// Checks that a name is new, and records it as an element of every array that it lies in.
    fn introduce(&mut self, name: &str, span: Span) -> Result<(), Error> {
        if self.model.names.contains_key(name) {
            return Err(self.error(span, format!("`{name}` is declared twice")));
        }
        if self.model.symbols.contains(name.rsplit('.').next().unwrap_or(name)) {
            return Err(self.error(span, format!("`{name}` is ambiguous: it is also a value of an enumeration")));
        }
        for (at, _) in name.match_indices('[') {
            if let Some(index) = name[at + 1..].split(']').next().and_then(|digits| digits.parse().ok()) {
                let indices = self.model.arrays.entry(name[..at].to_owned()).or_default();
                if let Err(position) = indices.binary_search(&index) {
                    indices.insert(position, index);
                }
            }
        }
        Ok(())
    }

    /// Declares a definition. Its body is read at once if it can be, for use in ranges.
    fn define(&mut self, name: &str, span: Span, instance: usize, body: &'a Expr) -> Result<(), Error> {
        self.introduce(name, span)?;
        let number = self.model.define(name, Term::truth(false));
        self.bodies.push((number, instance, body));
        let known = |expr: &Expr| {
            expr.name().is_none_or(|name| self.model.names.contains_key(&self.scope(instance).root(name)))
        };
        let is_arithmetic = |expr: &Expr| {
            matches!(expr.kind, Kind::Number(_) | Kind::Name(_) | Kind::Unary(_) | Kind::Op(Op::Value(_)))
        };
        if !body.contains(&|expr| !is_arithmetic(expr) || !known(expr)) {
            self.model.definitions[number] = term(&self.scope(instance), body)?;
        }
        Ok(())
    }

    fn instantiate(&mut self, instance: Instance<'a>) -> Result<(), Error> {
        let (module, number) = (instance.module, self.instances.len());
        self.instances.push(instance);
        self.open.push(module.name);
        for (name, body) in &module.definitions {
            self.define(&self.flat_name(number, name)?, name.span, number, body)?;
        }
        for declaration in &module.declarations {
            let name = self.flat_name(number, &declaration.name)?;
            self.declare(number, name, declaration.name.span, &declaration.kind, declaration.role)?;
        }
        self.open.pop();
        Ok(())
    }

    fn domain(&self, instance: usize, expr: &Expr) -> Result<Domain, Error> {
        if let (Kind::Op(Op::Range), [low, high]) = (&expr.kind, &expr.operands[..]) {
            let (low, high) =
                (constant_number(&self.scope(instance), low)?, constant_number(&self.scope(instance), high)?);
            return match high - low + 1 {
                ..=0 => Err(self.error(expr.span, "this range is empty")),
                1..=limits::VALUES => Ok(Domain::Range(low, high)),
                _ => Err(self.error(expr.span, "this range is past the limit of 2^32 values")),
            };
        }
        let values = expr.operands.iter().map(|item| match &item.kind {
            Kind::Name(name) => Ok(Value::Symbol(name.as_str().into())),
            Kind::Number(number) => Ok(Value::Number((*number).into())),
            Kind::Bool(value) if expr.operands.iter().all(|item| matches!(item.kind, Kind::Bool(_))) => {
                Ok(Value::Bool(*value))
            }
            _ => Err(self.error(item.span, "expected a symbol or a number")),
        });
        let mut values = values.collect::<Result<Vec<_>, _>>()?;
        values.sort();
        values.dedup();
        Ok(Domain::Values(values))
    }

    fn declare(&mut self, instance: usize, name: String, span: Span, kind: &'a Type, role: Role) -> Result<(), Error> {
        if self.model.variables.len().max(self.instances.len()) >= limits::VARIABLES
            || self.open.len() > limits::NESTING
        {
            return Err(self.error(span, format!("the model is past the limit of {} variables", limits::VARIABLES)));
        }
        let domain = match kind {
            Type::Boolean => Domain::Bool,
            Type::Values(expr) => self.domain(instance, expr)?,
            Type::Instance(call) => return self.call(instance, name, call),
            Type::Array(indices, element) => {
                let is_range = matches!(indices.kind, Kind::Op(Op::Range));
                let (true, Domain::Range(low, high)) = (is_range, self.domain(instance, indices)?) else {
                    return Err(self.error(indices.span, "expected a range of indices"));
                };
                return (low..=high)
                    .try_for_each(|index| self.declare(instance, format!("{name}[{index}]"), span, element, role));
            }
        };
        self.introduce(&name, span)?;
        let variable = self.model.declare(&name, domain);
        self.model.variables[variable].role = role;
        Ok(())
    }

    fn call(&mut self, caller: usize, name: String, call: &'a Expr) -> Result<(), Error> {
        let called = if let Kind::Call(called) | Kind::Name(called) = &call.kind { called.as_str() } else { "" };
        let hint = || nearest(called, self.modules.keys().copied().chain(["boolean"]));
        let module = *self
            .modules
            .get(called)
            .ok_or_else(|| self.error(call.span, format!("unknown type `{called}`{}", hint())))?;
        if self.open.contains(&called) {
            return Err(self.error(call.span, format!("the module `{called}` contains itself")));
        }
        if module.parameters.len() != call.operands.len() {
            return Err(
                self.error(call.span, format!("the module `{called}` takes {} parameters", module.parameters.len()))
            );
        }
        let mut aliases = FxHashMap::default();
        for (&parameter, argument) in module.parameters.iter().zip(&call.operands) {
            let is_symbol = argument.name().is_some_and(|name| self.model.symbols.contains(name));
            match (is_path(argument) && !is_symbol).then(|| self.flat_name(caller, argument)) {
                Some(Ok(alias)) => _ = aliases.insert(parameter, alias),
                _ => self.define(&format!("{name}.{parameter}"), argument.span, caller, argument)?,
            }
        }
        self.instantiate(Instance { module, name, aliases })
    }

    fn read_expressions(&mut self) -> Result<(), Error> {
        for (number, instance, body) in std::mem::take(&mut self.bodies) {
            self.model.definitions[number] = term(&self.scope(instance), body)?;
        }
        let mut assigned = FxHashSet::default();
        for instance in 0..self.instances.len() {
            let module = self.instances[instance].module;
            for (when, target, expr) in &module.constraints {
                let value = term(&self.scope(instance), expr)?;
                let Some(target) = target else {
                    self.model.require(*when, value);
                    continue;
                };
                let TermKind::Variable(variable) = term(&self.scope(instance), target)?.kind else {
                    return Err(self.error(target.span, "only a variable can be assigned"));
                };
                let covers = |moment: When| *when == moment || *when == When::Always;
                if [When::Initially, When::EachStep]
                    .into_iter()
                    .any(|moment| covers(moment) && !assigned.insert((variable, moment)))
                {
                    return Err(self.error(target.span, "this variable is assigned twice"));
                }
                if *when == When::EachStep && self.model.variables[variable].role == Role::Frozen {
                    return Err(self.error(target.span, "a frozen variable has no next value to assign"));
                }
                if self.model.variables[variable].role == Role::Input {
                    return Err(self.error(target.span, "an input variable cannot be assigned"));
                }
                self.model.assign(*when, variable, value);
            }
            let scope = self.scope(instance);
            let formulas = |exprs: &[Expr]| -> Result<Vec<Formula<Term>>, Error> {
                exprs
                    .iter()
                    .map(|expr| expr.formula(scope.source(), &mut |leaf| term(&scope, leaf).map(Formula::Atom)))
                    .collect()
            };
            let (fairness, specifications) = (formulas(&module.fairness)?, formulas(&module.specifications)?);
            self.model.assumptions.extend(fairness.into_iter().map(|condition| condition.eventually().always()));
            self.model.specifications.extend(specifications);
        }
        Ok(())
    }
}
