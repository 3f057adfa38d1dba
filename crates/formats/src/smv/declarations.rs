//! The first pass over a NuSMV model: it instantiates the modules, and gives each declaration its flat name.
//!
//! No type and no body is read here. [`super::resolve`] reads each when it is first needed, so the order of
//! the declarations never matters.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Model, Role, Term, TermKind};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::{Domain, Value, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::{Declaration, Module, Type};
use crate::syntax::{Expr, Kind};
use crate::terms::{constant_number, dotted, joined, places};

/// NuSMV's name for the input that says which process takes the step.
const SELECTOR: &str = "_process_selector_";

pub(super) struct ModuleInstance<'a> {
    /// Its module, and those that this includes with `ISA`.
    pub parts: Vec<&'a Module<'a>>,
    /// The flat name; empty for `main`.
    pub name: String,
    parent: Option<usize>,
    /// The instance whose steps this one takes part in: the nearest `process` around it, or `main`.
    pub process: usize,
    /// The places of the declarations that lead to it, which order the variables.
    route: Vec<usize>,
}

/// A flat name whose meaning has not been read yet, with the instance in which its text stands.
#[derive(Clone, Copy)]
pub(super) enum Pending<'a> {
    Variable(usize, &'a Declaration),
    Definition(usize, &'a Expr),
    Argument(usize, &'a Expr),
    /// It is being read, so a use of it is circular.
    Started,
}

/// A declaration of an instance. Its name or its bounds may need other declarations first.
#[derive(Clone, Copy)]
enum Task<'a> {
    Declare(usize, &'a Declaration, usize),
    Define(usize, &'a (Expr, Expr)),
}

pub(super) struct Flattener<'a> {
    modules: FxHashMap<&'a str, &'a Module<'a>>,
    pub model: Model,
    pub instances: Vec<ModuleInstance<'a>>,
    pub instance_names: FxHashSet<String>,
    pub pending: FxHashMap<String, Pending<'a>>,
    /// The flat names of the variables and arrays of variables, each after its route.
    pub variables: Vec<(Vec<usize>, String)>,
    /// The flat names of the definitions and parameters, in the order of their declaration.
    pub definitions: Vec<String>,
    /// Declarations that had to wait. While there are any, an array may still gain elements.
    waiting: Vec<Task<'a>>,
    pub is_complete: bool,
    /// The variable that selects a process, if there is any besides `main`.
    selector: Option<usize>,
    /// How deeply each definition nests, and how deeply those that are being read do.
    pub depths: Vec<usize>,
    pub depth: usize,
}

/// The values of all enumerations. `{true, false}` is a Boolean, unless these are symbols somewhere else.
fn symbols(modules: &[Module]) -> FxHashSet<String> {
    let is_truth = |item: &Expr| matches!(item.name(), Some("true" | "false")) || matches!(item.kind, Kind::Bool(_));
    let sets = modules.iter().flat_map(Module::enumerations).filter(|items| !items.iter().all(is_truth));
    sets.flatten().chain(modules.iter().flat_map(|module| &module.constants)).filter_map(dotted).collect()
}

impl<'a> Flattener<'a> {
    pub fn new(source: &Source, modules: &'a [Module<'a>]) -> Result<Flattener<'a>, Error> {
        let mut by_name = FxHashMap::default();
        if let Some(twice) = modules.iter().find(|module| by_name.insert(module.name, *module).is_some()) {
            return Err(source.error_at(twice.name, format!("the module `{}` is declared twice", twice.name)));
        }
        let main = *by_name.get("main").ok_or_else(|| source.error(source.end(), "the model has no `MODULE main`"))?;
        let mut flattener = Flattener {
            modules: by_name,
            model: Model { symbols: symbols(modules), ..Model::new(source) },
            instances: Vec::new(),
            instance_names: FxHashSet::default(),
            pending: FxHashMap::default(),
            variables: Vec::new(),
            definitions: Vec::new(),
            waiting: Vec::new(),
            is_complete: false,
            selector: None,
            depths: Vec::new(),
            depth: 0,
        };
        let parts = flattener.parts(main)?;
        flattener.instantiate(ModuleInstance {
            parts,
            name: String::new(),
            parent: None,
            process: 0,
            route: Vec::new(),
        })?;
        flattener.finish_declarations().map(|()| flattener)
    }

    pub fn error(&self, span: Span, cause: impl ToString) -> Error {
        self.model.source.error(span, cause)
    }

    fn module(&self, name: &str, span: Span) -> Result<&'a Module<'a>, Error> {
        let hint = || nearest(name, self.modules.keys().copied().chain(["boolean"]));
        self.modules.get(name).copied().ok_or_else(|| self.error(span, format!("unknown type `{name}`{}", hint())))
    }

    fn parts(&self, module: &'a Module<'a>) -> Result<Vec<&'a Module<'a>>, Error> {
        let (mut parts, mut seen, mut done) = (vec![module], FxHashSet::from_iter([module.name]), 0);
        while let Some(&part) = parts.get(done) {
            for &name in &part.includes {
                let span = self.model.source.span_of(name);
                let included = self.module(name, span)?;
                if !seen.insert(name) {
                    return Err(self.error(span, format!("`{}` includes `{name}` twice, or in itself", module.name)));
                }
                if !included.parameters.is_empty() {
                    return Err(self.error(span, format!("`ISA` cannot include `{name}`, which has parameters")));
                }
                parts.push(included);
            }
            done += 1;
        }
        Ok(parts)
    }

    /// Checks that a name is new, and records it as an element of every array that it lies in.
    pub fn introduce(&mut self, name: &str, span: Span) -> Result<(), Error> {
        let model = &mut self.model;
        let is_read = model.names.contains_key(name) || model.aliases.contains_key(name);
        if is_read || self.pending.contains_key(name) || self.instance_names.contains(name) {
            return Err(self.error(span, format!("`{name}` is declared twice")));
        }
        for (at, _) in name.match_indices('[') {
            if let Some(index) = name[at + 1..].split(']').next().and_then(|digits| digits.parse().ok()) {
                let indices = model.arrays.entry(name[..at].to_owned()).or_default();
                if let Err(position) = indices.binary_search(&index) {
                    indices.insert(position, index);
                }
            }
        }
        Ok(())
    }

    /// Checks that the name of something with a value cannot be taken for a symbol.
    pub fn ensure_no_symbol(&self, name: &str, span: Span) -> Result<(), Error> {
        if self.model.symbols.contains(name.rsplit('.').next().unwrap_or(name)) {
            return Err(self.error(span, format!("`{name}` is ambiguous: it is also a value of an enumeration")));
        }
        Ok(())
    }

    pub fn ensure_room(&self, span: Span) -> Result<(), Error> {
        if self.model.variables.len().max(self.instances.len()) >= limits::VARIABLES {
            return Err(self.error(span, format!("the model is past the limit of {} variables", limits::VARIABLES)));
        }
        Ok(())
    }

    pub fn postpone(&mut self, name: String, span: Span, pending: Pending<'a>) -> Result<(), Error> {
        self.introduce(&name, span)?;
        if !matches!(pending, Pending::Variable(..)) {
            self.definitions.push(name.clone());
        }
        self.pending.insert(name, pending);
        Ok(())
    }

    /// The flat name that a declaration gives. Its beginning may be a parameter, as in `left.ack`.
    fn flat_name(&mut self, instance: usize, name: &Expr) -> Result<String, Error> {
        let Some(base) = name.operands.first() else {
            return Ok(joined(&self.instances[instance].name, name.name().unwrap_or_default()));
        };
        let scope = &mut self.scope(instance);
        let base = places(scope, base)?.pop().filter(|place| place.conditions.is_empty());
        match (base, &name.kind) {
            (Some(base), Kind::Field(field)) => Ok(joined(&base.name, field)),
            (Some(base), _) => Ok(format!("{}[{}]", base.name, constant_number(scope, &name.operands[1])?)),
            (None, _) => Err(self.error(name.span, "the index must be constant here")),
        }
    }

    /// The flat names that a task declares: one, or those of an array of instances.
    fn names(&mut self, task: Task<'a>) -> Result<Vec<String>, Error> {
        let (instance, declaration) = match task {
            Task::Define(instance, (name, _)) => return Ok(vec![self.flat_name(instance, name)?]),
            Task::Declare(instance, declaration, _) => (instance, declaration),
        };
        let (mut names, mut kind) = (vec![self.flat_name(instance, &declaration.name)?], &declaration.kind);
        while let (Type::Array(indices, element), Type::Instance { .. }) = (kind, kind.element()) {
            let (low, high) = self.bounds(instance, indices)?;
            if names.len() as i128 * (high - low + 1) > limits::VARIABLES as i128 {
                return Err(self.error(indices.span, format!("past the limit of {} instances", limits::VARIABLES)));
            }
            names = names.iter().flat_map(|name| (low..=high).map(move |index| format!("{name}[{index}]"))).collect();
            kind = element;
        }
        Ok(names)
    }

    fn perform(&mut self, task: Task<'a>, names: Vec<String>) -> Result<(), Error> {
        for (number, name) in names.into_iter().enumerate() {
            match task {
                Task::Define(instance, (written, body)) => {
                    self.postpone(name, written.span, Pending::Definition(instance, body))?
                }
                Task::Declare(instance, declaration, position) => {
                    let route = [&self.instances[instance].route[..], &[position, number]].concat();
                    if let Type::Instance { call, is_process } = declaration.kind.element() {
                        self.introduce(&name, declaration.name.span)?;
                        self.call(instance, name, call, *is_process, route)?;
                    } else {
                        self.variables.push((route, name.clone()));
                        self.postpone(name, declaration.name.span, Pending::Variable(instance, declaration))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn instantiate(&mut self, instance: ModuleInstance<'a>) -> Result<(), Error> {
        let (parts, number) = (instance.parts.clone(), self.instances.len());
        self.instance_names.insert(instance.name.clone());
        self.instances.push(instance);
        let definitions = parts.iter().flat_map(|part| &part.definitions);
        let declarations = parts.iter().flat_map(|part| &part.declarations).enumerate();
        let tasks = (definitions.map(|definition| (&definition.0, Task::Define(number, definition))))
            .chain(declarations.map(|(position, each)| (&each.name, Task::Declare(number, each, position))));
        for (name, task) in tasks {
            let has_bounds = matches!(task, Task::Declare(_, Declaration { kind: kind @ Type::Array(..), .. }, _)
                if matches!(kind.element(), Type::Instance { .. }));
            if name.name().is_none() || has_bounds {
                self.waiting.push(task);
            } else {
                let names = self.names(task)?;
                self.perform(task, names)?;
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        caller: usize,
        name: String,
        call: &'a Expr,
        is_process: bool,
        route: Vec<usize>,
    ) -> Result<(), Error> {
        let called = if let Kind::Call(called) | Kind::Name(called) = &call.kind { called.as_str() } else { "" };
        let module = self.module(called, call.span)?;
        let around: Vec<usize> = std::iter::successors(Some(caller), |&inner| self.instances[inner].parent).collect();
        let cause = match () {
            _ if around.iter().any(|&outer| self.instances[outer].parts[0].name == called) => "contains itself".into(),
            _ if around.len() > limits::NESTING => format!("nests past the limit of {} levels", limits::NESTING),
            _ if module.parameters.len() != call.operands.len() => {
                format!("takes {} parameters", module.parameters.len())
            }
            _ => String::new(),
        };
        if !cause.is_empty() {
            return Err(self.error(call.span, format!("the module `{called}` {cause}")));
        }
        self.ensure_room(call.span)?;
        for (&parameter, argument) in module.parameters.iter().zip(&call.operands) {
            let span = self.model.source.span_of(parameter);
            self.postpone(joined(&name, parameter), span, Pending::Argument(caller, argument))?;
        }
        let process = if is_process { self.instances.len() } else { self.instances[caller].process };
        if is_process {
            self.add_process(&name, call.span)?;
        }
        self.instantiate(ModuleInstance { parts: self.parts(module)?, name, parent: Some(caller), process, route })
    }

    /// Gives the selector a value for the process, and defines its `running`.
    fn add_process(&mut self, name: &str, span: Span) -> Result<(), Error> {
        let Some(selector) = self.selector else {
            self.introduce(SELECTOR, span)?;
            let selector = self.model.declare(SELECTOR, Domain::Values(Vec::new()));
            self.model.variables[selector].role = Role::Input;
            self.selector = Some(selector);
            return self.add_process("", span).and_then(|()| self.add_process(name, span));
        };
        let value = Value::Symbol(if name.is_empty() { "main" } else { name }.into());
        if let Domain::Values(values) = &mut self.model.variables[selector].domain {
            values.push(value.clone());
        }
        let running = joined(name, "running");
        self.introduce(&running, span)?;
        self.ensure_no_symbol(&running, span)?;
        let definition = self.define(Term::variable(selector).equals(Term::constant(value)).at(span))?;
        self.model.names.insert(running, definition.kind);
        Ok(())
    }

    /// Whether the process takes the step; `None` in a model without processes.
    pub fn running(&self, process: usize) -> Option<Term> {
        let kind: &TermKind =
            self.selector.and(self.model.names.get(&joined(&self.instances[process].name, "running")))?;
        Some(Term::new(kind.clone(), Vec::new()))
    }

    /// Tries the declarations that had to wait, for as long as that makes one of them succeed.
    fn finish_declarations(&mut self) -> Result<(), Error> {
        while !self.waiting.is_empty() {
            let (mut first_error, mut progress) = (None, false);
            for task in std::mem::take(&mut self.waiting) {
                match self.names(task) {
                    Ok(names) => progress = self.perform(task, names).map(|()| true)?,
                    Err(error) => {
                        first_error.get_or_insert(error);
                        self.waiting.push(task);
                    }
                }
            }
            first_error.filter(|_| !progress).map_or(Ok(()), Err)?;
        }
        self.is_complete = true;
        Ok(())
    }
}
