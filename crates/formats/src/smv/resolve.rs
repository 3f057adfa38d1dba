//! Reads the type or the body of a flat name when an expression first uses it.

use hyperreg_model::error::Error;
use hyperreg_model::finite::{Model, Role, Term, TermKind};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::word::WordType;
use hyperreg_model::{Domain, Value, limits};

use super::declarations::{Flattener, Pending};
use super::parse::Type;
use crate::syntax::{Expr, Kind, Op};
use crate::terms::{Names, constant_number, dotted, first_path, is_path, places, term, word_width};

/// The names of one instance, while the model is being read.
pub(super) struct Scope<'f, 'a> {
    flattener: &'f mut Flattener<'a>,
    instance: usize,
}

impl Names for Scope<'_, '_> {
    fn source(&self) -> &Source {
        &self.flattener.model.source
    }

    fn model(&self) -> Option<&Model> {
        Some(&self.flattener.model)
    }

    fn instance(&self) -> &str {
        &self.flattener.instances[self.instance].name
    }

    fn settle(&mut self, name: &str, used: Span) -> Result<(), Error> {
        self.flattener.settle(name, used)
    }

    fn indices(&self, array: &str) -> Option<&Vec<i64>> {
        self.flattener.model.arrays.get(array).filter(|_| self.flattener.is_complete)
    }

    fn share(&mut self, term: Term) -> Result<Term, Error> {
        if term.operands.is_empty() { Ok(term) } else { self.flattener.define(term) }
    }
}

impl<'a> Flattener<'a> {
    pub fn scope(&mut self, instance: usize) -> Scope<'_, 'a> {
        Scope { flattener: self, instance }
    }

    fn too_deep(&self, span: Span) -> Error {
        self.error(span, format!("definitions nest past the limit of {} levels", limits::DEFINITION_NESTING))
    }

    fn depth_of(&self, term: &Term) -> usize {
        1 + match term.kind {
            TermKind::Definition(number) => self.depths[number],
            _ => term.operands.iter().map(|operand| self.depth_of(operand)).max().unwrap_or(0),
        }
    }

    /// Adds a definition without a name, and returns its use.
    pub fn define(&mut self, body: Term) -> Result<Term, Error> {
        let (depth, span) = (self.depth_of(&body), body.span);
        if depth > limits::DEFINITION_NESTING {
            return Err(self.too_deep(span));
        }
        self.depths.push(depth);
        self.model.definitions.push(body);
        Ok(Term::new(TermKind::Definition(self.depths.len() - 1), Vec::new()).at(span))
    }

    /// After an error the name is pending again, since a later declaration may cure that.
    fn settle(&mut self, name: &str, used: Span) -> Result<(), Error> {
        let Some(entry) = self.pending.get_mut(name) else { return Ok(()) };
        let pending = std::mem::replace(entry, Pending::Started);
        let levels = match pending {
            Pending::Definition(_, body) | Pending::Argument(_, body) => body.depth + 1,
            Pending::Variable(_, declaration) => declaration.kind.depth(),
            Pending::Started => return Err(self.error(used, format!("the definition of `{name}` depends on itself"))),
        };
        self.depth += levels;
        let outcome = match pending {
            _ if self.depth > limits::DEFINITION_NESTING => Err(self.too_deep(used)),
            Pending::Variable(instance, it) => self.read_variable(instance, name, it.name.span, &it.kind, it.role),
            Pending::Definition(instance, body) => self.read_definition(instance, name, body),
            Pending::Argument(caller, argument) => self.read_argument(caller, name, argument),
            Pending::Started => Ok(()),
        };
        self.depth -= levels;
        match outcome {
            Ok(()) => self.pending.remove(name),
            Err(_) => self.pending.insert(name.to_owned(), pending),
        };
        outcome
    }

    /// Reads what no expression has asked for yet. The variables keep the order of their declarations.
    pub fn settle_all(&mut self) -> Result<(), Error> {
        self.variables.sort();
        for (_, name) in std::mem::take(&mut self.variables) {
            self.settle(&name, Span::default())?;
        }
        while !self.definitions.is_empty() {
            for name in std::mem::take(&mut self.definitions) {
                self.settle(&name, Span::default())?;
            }
        }
        Ok(())
    }

    /// A path is passed by name, so that the module can assign to it or look into it.
    fn read_argument(&mut self, caller: usize, name: &str, argument: &'a Expr) -> Result<(), Error> {
        let is_value = |word: String| matches!(word.as_str(), "true" | "false") || self.model.symbols.contains(&word);
        if is_path(argument) && !dotted(argument).is_some_and(is_value) {
            return self.read_alias(caller, name, argument);
        }
        self.read_definition(caller, name, argument)
    }

    fn read_alias(&mut self, instance: usize, name: &str, body: &Expr) -> Result<(), Error> {
        let targets = places(&mut self.scope(instance), body)?;
        self.model.aliases.insert(name.to_owned(), targets);
        Ok(())
    }

    fn read_definition(&mut self, instance: usize, name: &str, body: &'a Expr) -> Result<(), Error> {
        self.ensure_no_symbol(name, body.span)?;
        if body.kind == Kind::Array && !body.operands.is_empty() {
            return body.operands.iter().enumerate().try_for_each(|(index, element)| {
                self.postpone(format!("{name}[{index}]"), element.span, Pending::Definition(instance, element))
            });
        }
        if let Some(path) =
            first_path(body).filter(|path| !dotted(path).is_some_and(|word| self.model.symbols.contains(&word)))
            && let Some(first) = places(&mut self.scope(instance), path)?.first()
            && !self.model.names.contains_key(&first.name)
            && (self.model.arrays.contains_key(&first.name) || self.instance_names.contains(&first.name))
        {
            return self.read_alias(instance, name, body);
        }
        let body = term(&mut self.scope(instance), body)?;
        let definition = self.define(body)?;
        self.model.names.insert(name.to_owned(), definition.kind);
        Ok(())
    }

    /// The two ends of a range that is not empty.
    pub fn bounds(&mut self, instance: usize, range: &Expr) -> Result<(i128, i128), Error> {
        let (Kind::Op(Op::Range), [low, high]) = (&range.kind, &range.operands[..]) else {
            return Err(self.error(range.span, "expected a range of indices"));
        };
        let scope = &mut self.scope(instance);
        let (low, high) = (constant_number(scope, low)?, constant_number(scope, high)?);
        match high - low + 1 {
            ..=0 => Err(self.error(range.span, "this range is empty")),
            1..=limits::VALUES => Ok((low, high)),
            _ => Err(self.error(range.span, "this range is past the limit of 2^32 values")),
        }
    }

    fn enumeration(&self, items: &[Expr]) -> Result<Domain, Error> {
        let value = |item: &Expr| match (&item.kind, dotted(item)) {
            (_, Some(symbol)) if self.model.symbols.contains(&symbol) => Ok(Value::Symbol(symbol.into())),
            (_, Some(truth)) => Ok(Value::Bool(truth == "true")),
            (Kind::Bool(truth), _) => Ok(Value::Bool(*truth)),
            (Kind::Number(number), _) => Ok(Value::Number((*number).into())),
            _ => Err(self.error(item.span, "expected a symbol or a number")),
        };
        let mut values = items.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        let is_truth = |value: &Value| matches!(value, Value::Bool(_));
        if let Some(at) = values.iter().position(is_truth).filter(|_| !values.iter().all(is_truth)) {
            return Err(self.error(items[at].span, "expected a symbol or a number"));
        }
        values.sort();
        values.dedup();
        Ok(Domain::Values(values))
    }

    fn read_variable(&mut self, instance: usize, name: &str, span: Span, kind: &Type, role: Role) -> Result<(), Error> {
        self.ensure_room(span)?;
        self.ensure_no_symbol(name, span)?;
        let mut word = None;
        let domain = match kind {
            Type::Boolean => Domain::Bool,
            Type::Range(range) => self.bounds(instance, range).map(|(low, high)| Domain::Range(low, high))?,
            Type::Enumeration(items) => self.enumeration(items)?,
            Type::Word { width, signed } => {
                let bits = constant_number(&mut self.scope(instance), width)?;
                let width = word_width(bits).map_err(|cause| self.error(width.span, cause))?;
                word.insert(WordType { width, signed: *signed }).domain()
            }
            Type::Array(indices, element) => {
                let (low, high) = self.bounds(instance, indices)?;
                return (low..=high).try_for_each(|index| {
                    let name = format!("{name}[{index}]");
                    self.introduce(&name, span)?;
                    self.read_variable(instance, &name, span, element, role)
                });
            }
            Type::Instance { call, .. } => return Err(self.error(call.span, "an instance has no value")),
        };
        let number = self.model.declare(name, domain);
        let variable = &mut self.model.variables[number];
        (variable.role, variable.word) = (role, word);
        Ok(())
    }
}
