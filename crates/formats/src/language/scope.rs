//! What names mean: variables by their paths, definitions, constants, values and bound names.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::logic::Formula;
use hyperreg_model::rules::{Binder, Domain, Part, Pauses, RuleSystem, Side, Sort, Symbol, Term, Value, Var};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::extremes::Extreme;
use super::sequences::Target;
use super::types::{Leaf, Scalar, Selector, Type, kind_name, processes};
use crate::syntax::Expr;

/// Of the terms of one file, once definitions are expanded.
const MOST_TERMS: usize = 1 << 21;
const MOST_DEPTH: usize = 5 * limits::NESTING;

/// A named expression on trace 0. It has been read once, and a use substitutes its arguments.
#[derive(Clone)]
pub(super) struct Definition {
    /// The term of each leaf is a binder.
    pub parameters: Vec<Vec<Leaf>>,
    pub value: Vec<Leaf>,
}

/// The names that a protocol declares besides those that its rule system keeps.
#[derive(Clone, Default)]
pub struct Vocabulary {
    pub(super) types: FxHashMap<String, Type>,
    pub(super) constants: FxHashMap<String, Scalar>,
    pub(super) definitions: FxHashMap<String, Definition>,
}

#[derive(Clone)]
pub(super) enum Binding {
    Value(Vec<Leaf>),
    Set(Binder),
}

pub(super) struct Scope<'a> {
    pub source: Source,
    pub system: &'a mut RuleSystem,
    pub vocabulary: Vocabulary,
    /// By the first name of their paths, in the order of their declaration.
    variables: FxHashMap<String, Vec<Var>>,
    /// The names that may be suffixes.
    pub traces: Vec<String>,
    /// The trace of a variable without a suffix.
    pub unsuffixed: Option<usize>,
    /// The process that a variable belongs to if it names none.
    pub implicit: Option<Scalar>,
    pub bound: Vec<(String, Binding)>,
    /// How many names the current declaration has bound.
    pub bindings: usize,
    pub knows_rules: bool,
    /// How many expressions enclose the one that is being read.
    pub depth: usize,
    /// Those that no condition has bound yet.
    pub extremes: Vec<Extreme>,
    pub target: Target,
    /// What the current property needs for its comparisons up to stuttering, and those comparisons.
    pub pauses: Pauses,
    pub comparisons: Vec<Formula<Term>>,
    pub warnings: Vec<String>,
}

impl<'a> Scope<'a> {
    pub fn new(source: &Source, system: &'a mut RuleSystem, vocabulary: Vocabulary) -> Scope<'a> {
        let shown: Vec<Var> = system.shown_variables().collect();
        let (variables, traces, bound, pauses, comparisons, warnings) = Default::default();
        let (source, unsuffixed, implicit, bindings, knows_rules) = (source.clone(), Some(0), None, 0, true);
        let mut scope = Scope {
            source,
            system,
            vocabulary,
            variables,
            traces,
            unsuffixed,
            implicit,
            bound,
            bindings,
            knows_rules,
            depth: 0,
            extremes: Vec::new(),
            target: Target::default(),
            pauses,
            comparisons,
            warnings,
        };
        shown.into_iter().for_each(|variable| scope.add_variable(variable));
        scope.name_specifications();
        scope
    }

    /// Lets properties read the flags of the specifications, like variables.
    pub fn name_specifications(&mut self) {
        self.system
            .specifications
            .iter()
            .map(|it| it.flag)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|it| self.add_variable(it));
    }

    pub fn add_variable(&mut self, variable: Var) {
        if let Some(Part::Name(name)) = self.system.terms.variable(variable).path.first() {
            self.variables.entry(name.clone()).or_default().push(variable);
        }
    }

    pub fn error(&self, expr: &Expr, cause: impl ToString) -> Error {
        self.source.error(expr.span, cause)
    }

    pub fn warn(&mut self, expr: &Expr, text: &str) {
        const MOST_WARNINGS: usize = 20;
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(self.error(expr, text).to_string());
        }
    }

    pub fn is_variable(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// The first names of the variables, in the order of their declaration.
    pub fn variable_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.variables.iter().map(|(name, leaves)| (leaves[0], name.clone())).collect();
        names.retain(|(first, _)| self.system.specifications.iter().all(|it| it.flag != *first));
        names.sort();
        names.into_iter().map(|(_, name)| name).collect()
    }

    /// Whether this is a variable or a definition, and so belongs to a trace.
    pub fn has(&self, name: &str) -> bool {
        self.is_variable(name) || self.vocabulary.definitions.contains_key(name)
    }

    /// Whether this is a value of an enumeration or a constant, and so belongs to no trace.
    pub fn is_constant(&self, name: &str) -> bool {
        self.system.terms.find_symbol(name).is_some() || self.vocabulary.constants.contains_key(name)
    }

    /// Whether this is a constant without a value, which the system keeps as a variable.
    pub fn is_open_constant(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|leaves| self.system.constants.contains(&leaves[0]))
    }

    /// Whether this is a constant without a value, or a definition that reads those alone. All traces agree on it.
    fn is_shared_by_traces(&self, name: &str) -> bool {
        let Some(definition) = self.vocabulary.definitions.get(name) else { return self.is_open_constant(name) };
        let read = self.system.terms.reads(definition.value.iter().map(|leaf| leaf.scalar.term));
        !read.is_empty() && read.iter().all(|variable| self.system.constants.contains(variable))
    }

    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bound.iter().rfind(|(other, _)| other == name).map(|(_, binding)| binding)
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.has(name) || self.is_constant(name) || self.binding(name).is_some()
    }

    /// Whether the variable or definition wants a process, and nothing else, right after its name.
    pub fn is_of_process(&self, name: &str) -> bool {
        let terms = &self.system.terms;
        if let Some(leaves) = self.variables.get(name) {
            let variable = terms.variable(leaves[0]);
            return variable.path.get(1) == Some(&Part::Index)
                && *terms.binder_domain(variable.indices[0]) == processes();
        }
        self.vocabulary.definitions.get(name).is_some_and(|definition| match &definition.parameters[..] {
            [only] => only[0].path.is_empty() && only[0].scalar.values == processes(),
            _ => false,
        })
    }

    /// Refuses a term that later passes could not walk.
    pub fn checked(&self, term: Term, span: Span) -> Result<Term, Error> {
        if self.system.terms.depth(term) as usize > MOST_DEPTH || self.system.terms.term_count() > MOST_TERMS {
            let cause = format!("this expands past the limit of {MOST_DEPTH} levels or {MOST_TERMS} terms");
            return Err(self.source.error(span, cause));
        }
        Ok(term)
    }

    /// Gives a name a meaning, until it is popped from `bound`. Only a process may have the name of a value.
    pub fn push(&mut self, (name, span): (&str, Span), binding: Binding, is_process: bool) -> Result<(), Error> {
        self.bindings += 1;
        let cause = match () {
            _ if self.bindings > limits::INDEX_VARIABLES => {
                format!("past the limit of {} quantifiers", limits::INDEX_VARIABLES)
            }
            _ if self.unsuffixed.is_some() && self.has(name) => {
                format!("`{name}` is already the name of a variable or definition")
            }
            _ if !is_process && self.is_constant(name) || self.vocabulary.constants.contains_key(name) => {
                format!("`{name}` is already the name of a value")
            }
            _ => {
                self.bound.push((name.to_owned(), binding));
                return Ok(());
            }
        };
        Err(self.source.error(span, cause))
    }

    pub fn bound_value(&mut self, binder: Binder) -> Scalar {
        Scalar::new(self.system.terms.bound(binder), self.system.terms.binder_domain(binder).clone())
    }

    /// Binds a name to a new binder. Without a type it is a process, or a set if it starts with a capital.
    pub fn bind(&mut self, name: &str, span: Span, of_type: Option<&Expr>) -> Result<Binder, Error> {
        if of_type.is_none() && name.starts_with(char::is_uppercase) {
            let set = self.system.terms.set_binder(name);
            return self.push((name, span), Binding::Set(set), true).map(|()| set);
        }
        let domain = of_type.map_or(Ok(processes()), |of_type| self.domain(of_type))?;
        let binder = self.system.terms.binder(name, domain);
        let value = Binding::Value(self.bound_value(binder).leaves());
        self.push((name, span), value, of_type.is_none()).map(|()| binder)
    }

    /// The name proper and the trace that a name such as `pc_a` stands for, if `known` has the former.
    pub fn on_trace<'n>(
        &self,
        name: &'n str,
        expr: &Expr,
        known: impl Fn(&str) -> bool,
    ) -> Result<Option<(&'n str, usize)>, Error> {
        let split = name.rsplit_once('_').filter(|(own, _)| known(own) && !self.traces.is_empty());
        let suffixed = split.and_then(|(own, trace)| Some((own, self.traces.iter().position(|other| other == trace)?)));
        match (self.unsuffixed, suffixed, split) {
            (Some(trace), ..) if known(name) => Ok(Some((name, trace))),
            (_, Some(found), _) => Ok(Some(found)),
            _ if known(name) && self.is_shared_by_traces(name) => Ok(Some((name, 0))),
            _ if known(name) => Err(self.error(expr, format!("say on which trace: `{name}_{}`", self.traces[0]))),
            (.., Some((_, trace))) => {
                let hint = nearest(trace, self.traces.iter().map(String::as_str));
                Err(self.error(expr, format!("the trace `{trace}` is not bound by a leading quantifier{hint}")))
            }
            _ => Ok(None),
        }
    }

    /// All of a variable, with its own indices free.
    pub fn read(&mut self, name: &str, trace: usize) -> Vec<Leaf> {
        let terms = &mut self.system.terms;
        let leaf = |&variable: &Var| {
            let (term, declared) = (terms.unchanged(variable, trace), terms.variable(variable));
            let mut indices = declared.indices.iter().copied();
            let path = declared.path[1..].iter().filter_map(|part| match part {
                Part::Name(field) => Some(Selector::Field(field.clone())),
                Part::Index => indices.next().map(Selector::Index),
                Part::Length => Some(Selector::Length),
                Part::Entry => indices.next().map(Selector::Entry),
            });
            Leaf { path: path.collect(), scalar: Scalar::new(term, declared.domain.clone()) }
        };
        self.variables.get(name).into_iter().flatten().map(leaf).collect()
    }

    pub fn constant(&mut self, value: Value) -> Scalar {
        Scalar::new(self.system.terms.constant(value), Domain::around(value))
    }

    /// What a name means. `is_indexed` says that an index follows it.
    pub fn named(&mut self, name: &str, expr: &Expr, is_indexed: bool) -> Result<Vec<Leaf>, Error> {
        if let Some(symbol) = self.system.terms.find_symbol(name).filter(|_| !is_indexed) {
            if let Ok(Some((own, trace))) = self.on_trace(name, expr, |own| own != name && self.has(own)) {
                let trace = &self.traces[trace];
                return Err(self
                    .error(expr, format!("`{name}` is both a value and `{own}` on the trace `{trace}`: rename one")));
            }
            return Ok(self.constant(Value::Symbol(symbol)).leaves());
        }
        match (self.binding(name), self.vocabulary.constants.get(name)) {
            (Some(Binding::Value(value)), _) => return Ok(value.clone()),
            (Some(Binding::Set(_)), _) => {
                let cause = format!("`{name}` is not a process: sets, and only they, start with a capital letter");
                return Err(self.error(expr, cause));
            }
            (None, Some(constant)) => return Ok(constant.clone().leaves()),
            _ => {}
        }
        let Some((own, trace)) = self.on_trace(name, expr, |own| self.has(own))? else {
            return self.built_in(name, expr).map(Scalar::leaves);
        };
        let process = match (self.is_of_process(own) && !is_indexed, self.implicit.clone()) {
            (true, None) if self.is_variable(own) => {
                return Err(self.error(expr, format!("say of which process: `{name}[i]`")));
            }
            (wants_one, implicit) => implicit.filter(|_| wants_one),
        };
        if !self.is_variable(own) {
            return self.expand(own, trace, process.map(Scalar::leaves).as_slice(), expr);
        }
        let whole = self.read(own, trace);
        Ok(match process {
            Some(process) => self.entry(whole, process.term),
            None => whole,
        })
    }

    /// The names that mean something unless the user has declared them.
    fn built_in(&mut self, name: &str, expr: &Expr) -> Result<Scalar, Error> {
        let terms = &mut self.system.terms;
        match name {
            "first" => return Ok(Scalar::new(terms.end(Side::Left, Sort::PROCESS), processes())),
            "last" => return Ok(Scalar::new(terms.end(Side::Right, Sort::PROCESS), processes())),
            "missing" => return Ok(Scalar::new(terms.constant(Value::MISSING), Domain::default())),
            "none" => return Ok(self.constant(Value::NONE)),
            _ => {}
        }
        let terms = &self.system.terms;
        let own = name.rsplit_once('_').filter(|(_, trace)| self.traces.iter().any(|other| other == trace));
        let own = own.map_or(name, |(own, _)| own);
        let symbols = terms.variables.iter().flat_map(|variable| &variable.domain.symbols);
        let declared = self.variables.keys().chain(self.vocabulary.definitions.keys());
        let known = declared.chain(self.vocabulary.constants.keys()).map(String::as_str);
        let hint = nearest(own, known.chain(symbols.map(|&symbol: &Symbol| terms.symbol_name(symbol))));
        let only_bools = self.system.shown_variables().all(|variable| terms.variable(variable).domain.is_boolean());
        Err(self.error(expr, format!("unknown {} `{own}`{hint}", if only_bools { "proposition" } else { "name" })))
    }

    /// The entry of an array. Its terms are made of reads, which know what an index outside the array gives.
    pub fn entry(&mut self, mut array: Vec<Leaf>, at: Term) -> Vec<Leaf> {
        for leaf in &mut array {
            if let Some(&index) = leaf.path.remove(0).index() {
                leaf.scalar.term = self.system.terms.substitute(leaf.scalar.term, &[(index, at)]);
            }
        }
        array
    }

    /// The leaves of `value` in the order of those of `like`, and in terms of its indices.
    pub fn aligned(&mut self, value: &[Leaf], like: &[Leaf], expr: &Expr) -> Result<Vec<Scalar>, Error> {
        let (value, mut aligned) = (&self.completed(value, like), Vec::new());
        let shapes: Vec<_> = value.iter().map(|leaf| leaf.shape(&self.system.terms)).collect();
        for wanted in like {
            let shape = wanted.shape(&self.system.terms);
            let Some(at) = shapes.iter().position(|other| *other == shape).filter(|_| value.len() == like.len()) else {
                let (found, wanted) = (self.described(value), self.described(like));
                let cause = match found == wanted {
                    true => format!("this is {found} with other fields or indices than it should have"),
                    false => format!("expected {wanted}, but this is {found}"),
                };
                return Err(self.error(expr, cause));
            };
            let terms = &mut self.system.terms;
            let pairs = value[at].indices().into_iter().zip(wanted.indices());
            let map: Vec<_> = pairs.map(|(old, new)| (old, terms.bound(new))).collect();
            aligned.push(Scalar { term: terms.substitute(value[at].scalar.term, &map), ..value[at].scalar.clone() });
        }
        Ok(aligned)
    }

    pub fn described(&self, value: &[Leaf]) -> String {
        match value[0].path.first() {
            Some(Selector::Field(_)) => "a record".to_owned(),
            Some(Selector::Index(_)) => "an array".to_owned(),
            Some(Selector::Length | Selector::Entry(_)) => "a sequence".to_owned(),
            None => kind_name(&self.system.terms, &value[0].scalar.values),
        }
    }

    /// The use of a definition. With an argument outside its parameter's type, such as a missing process,
    /// a condition is false and any other value is missing.
    pub fn expand(
        &mut self,
        name: &str,
        trace: usize,
        arguments: &[Vec<Leaf>],
        expr: &Expr,
    ) -> Result<Vec<Leaf>, Error> {
        let Definition { parameters, mut value } = self.vocabulary.definitions[name].clone();
        if arguments.len() != parameters.len() {
            let noun = if parameters.iter().flatten().all(|leaf| leaf.scalar.values == processes()) {
                "process(es)"
            } else {
                "argument(s)"
            };
            return Err(
                self.error(expr, format!("`{name}` takes {} {noun}, not {}", parameters.len(), arguments.len()))
            );
        }
        let (mut map, mut fits) = (Vec::new(), Vec::new());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            for (leaf, given) in parameter.iter().zip(self.aligned(argument, parameter, expr)?) {
                self.expect_some(&given, &leaf.scalar.values, expr)?;
                let terms = &mut self.system.terms;
                fits.push(terms.within(given.term, &leaf.scalar.values));
                let is_cast = leaf.scalar.values.is_boolean() && !terms.is_boolean(given.term);
                let term = if is_cast { terms.is(given.term, Value::Bool(true)) } else { given.term };
                map.push((terms.free(leaf.scalar.term)[0], term));
            }
        }
        let fits = self.system.terms.and(fits);
        for Leaf { scalar, .. } in &mut value {
            let terms = &mut self.system.terms;
            let moved = if trace == 0 { scalar.term } else { terms.on_trace(scalar.term, trace) };
            let inside = terms.substitute(moved, &map);
            let outside = if scalar.values.is_boolean() { Term::FALSE } else { terms.constant(Value::MISSING) };
            let term = terms.ite(fits, inside, outside);
            scalar.term = self.checked(term, expr.span)?;
        }
        Ok(value)
    }

    /// Refuses a value that is never among the wanted ones.
    pub fn expect_some(&self, given: &Scalar, wanted: &Domain, expr: &Expr) -> Result<(), Error> {
        let terms = &self.system.terms;
        let cause = match () {
            _ if self.are_compatible(&given.values, wanted) => return Ok(()),
            _ if *wanted == processes() => {
                "expected a process, such as `i`, `right(i)` or `first`; processes have no numbers".to_owned()
            }
            _ => format!("expected a value of the type {}", super::show::show_domain(terms, wanted)),
        };
        Err(self.error(expr, cause))
    }
}
