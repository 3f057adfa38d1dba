//! The language of Ivy, without isolates. `docs/mypyvy-ivy.md` says what is read and what it means.

mod execute;
mod modules;
mod parse;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeSet;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::rules::{Domain, Invariant, Kind, RunTimeError, Term, Terms, Update, Var, for_all};
use hyperreg_model::source::{Source, Span};

use crate::first_order::{
    self, Binding, Claim, Expr, Meaning, Name, Reading, Signature, Specification, States, Syntax, in_order_of_use,
};
use crate::language::Outline;
use execute::{Actions, Execution};
use modules::{Item, Namespace};
use tree::{Declaration, Symbol};

/// The system of a file of Ivy, and what the file claims of it.
pub fn read(source: &Source) -> Result<Specification, Error> {
    let (syntax, mut parser) = (parse::version(source)?, first_order::parser(source)?);
    let file = parse::Grammar(syntax).declarations(&mut parser)?;
    parser.expect_end()?;
    let items = modules::expand(source, &file)?;
    let open = items.iter().filter_map(|(namespace, declaration)| match declaration {
        Declaration::Type(name, members) if members.is_empty() => Some(namespace.full(name)),
        _ => None,
    });
    let signature = Signature::new(source, syntax, &Vec::from_iter(open))?;
    let mut reader = Reader { signature, items: &items, actions: Actions::default(), assigned: BTreeSet::new() };
    reader.declare()?;
    reader.steps()?;
    let start = reader.start()?;
    let Reader { mut signature, assigned, .. } = reader;
    let system = &mut signature.system;
    system.constants = system.shown_variables().filter(|variable| !assigned.contains(variable)).collect();
    let (mut axioms, mut claims, mut outline) = (Vec::new(), Vec::new(), Outline::default());
    for (namespace, declaration) in &items {
        match declaration {
            Declaration::Axiom(formula) => {
                let axiom = closed(&mut signature, namespace, formula)?;
                signature.check_axiom(formula.span, axiom).map(|()| axioms.push(axiom))?;
                outline.axioms.extend((!outline.axioms.contains(&formula.span)).then_some(formula.span));
            }
            Declaration::Invariant { span, .. } if namespace.is_trusted => {
                return Err(source.error(*span, "an invariant of a trusted isolate is not supported"));
            }
            Declaration::Invariant { label, formula, span } => {
                // A number as a label says nothing to a reader, and is often the same for several.
                let label =
                    label.as_ref().map(|it| &*it.text).filter(|it| !it.starts_with(|c: char| c.is_ascii_digit()));
                claims.push(Claim::new(source, "invariant", label, *span, closed(&mut signature, namespace, formula)?));
            }
            _ => {}
        }
    }
    let mut system = signature.system;
    system.invariants =
        claims.iter().map(|claim| Invariant { check: claim.check.clone(), is_claimed: false }).collect();
    // Every property needs that no assertion fails, so a file with assertions alone asks for one that adds nothing.
    if let (Some(error), true) = (system.errors.first(), claims.is_empty()) {
        claims.push(Claim::new(source, "assertion", None, error.span, Term::TRUE));
    }
    system.initial = system.terms.and(axioms.into_iter().chain([start]));
    Ok(Specification::new(system, claims, Vec::new(), outline))
}

fn closed(signature: &mut Signature, namespace: &Namespace, formula: &Expr) -> Result<Term, Error> {
    let (resolve, mut reading) = (|name: &str| namespace.resolve(name), Reading::new(signature, States::One));
    reading.resolve = &resolve;
    Ok(reading.closed(&[], formula)?.body)
}

struct Reader<'a, 't> {
    signature: Signature<'a>,
    items: &'t [Item<'t>],
    actions: Actions<'t>,
    /// The symbols that some statement assigns. The others are the constants.
    assigned: BTreeSet<Var>,
}

impl<'t> Reader<'_, 't> {
    fn declare(&mut self) -> Result<(), Error> {
        let (mut declared, mut definitions) = (Vec::new(), Vec::new());
        for (namespace, declaration) in self.items {
            match declaration {
                Declaration::Type(name, members) if !members.is_empty() => {
                    let members = Vec::from_iter(members.iter().map(|member| namespace.full(member)));
                    self.signature.add_enumeration(&namespace.full(name), &members)?;
                }
                Declaration::Symbol(symbol @ Symbol { body: None, .. }) => declared.push((namespace, symbol)),
                Declaration::Symbol(symbol) | Declaration::Definition(symbol) => {
                    definitions.extend(symbol.body.as_ref().map(|body| (namespace, symbol, body)));
                }
                Declaration::Action(action) => {
                    let name = namespace.full(&action.name);
                    self.signature
                        .declare(&name, Meaning::Unusable("is an action, which only a statement can call"))?;
                    self.actions.insert(name.text, (namespace.clone(), action));
                }
                _ => {}
            }
        }
        let uses = Vec::from_iter(definitions.iter().map(|(namespace, symbol, body)| {
            let used = body.free_names(&symbol.parameters).into_iter().map(|name| namespace.resolve(&name.text));
            (namespace.full(&symbol.name), used.collect())
        }));
        // A symbol that is declared and then defined is a macro, whose declaration gives its sorts.
        let mut profiles = vec![None; definitions.len()];
        for (namespace, symbol) in declared {
            let (name, (indices, result)) = (namespace.full(&symbol.name), self.profile(namespace, symbol)?);
            match uses.iter().position(|(defined, _)| defined.text == name.text) {
                Some(place) if profiles[place].is_none() => profiles[place] = Some((indices, result)),
                _ => self.signature.add_variable(&name, &indices, result).map(drop)?,
            }
        }
        for place in in_order_of_use(self.signature.source, &uses)? {
            let (namespace, symbol, body) = definitions[place];
            self.define(namespace, symbol, body, profiles[place].take())?;
        }
        Ok(())
    }

    /// The sorts of the arguments and of the value of a symbol.
    fn profile(&self, namespace: &Namespace, symbol: &Symbol) -> Result<(Vec<Domain>, Domain), Error> {
        let sort = |name: &Name, sort: &Option<Name>| match sort {
            Some(sort) => self.signature.sort(&namespace.full(sort)),
            None => Err(self.signature.source.error(name.span, format!("`{}` needs its sort", name.text))),
        };
        let indices = symbol.parameters.iter().map(|it| sort(&it.name, &it.sort)).collect::<Result<_, _>>()?;
        Ok((indices, sort(&symbol.name, &symbol.result)?))
    }

    fn define(
        &mut self,
        namespace: &Namespace,
        symbol: &Symbol,
        body: &Expr,
        profile: Option<(Vec<Domain>, Domain)>,
    ) -> Result<(), Error> {
        let (signature, name) = (&mut self.signature, namespace.full(&symbol.name));
        let mut parameters = symbol.parameters.clone();
        for (place, Binding { name, sort }) in parameters.iter_mut().enumerate() {
            if sort.is_none() && !signature.syntax.is_variable(&name.text) {
                return Err(signature.source.error(name.span, format!("`{}` needs its sort", name.text)));
            }
            // A leading dot keeps the namespace from renaming what is a full name already.
            let declared = profile.as_ref().and_then(|profile| profile.0.get(place));
            *sort = sort
                .take()
                .or(declared.map(|it| Name { text: format!(".{}", signature.sort_name(it)), span: name.span }));
        }
        let written = symbol.result.as_ref().map(|sort| signature.sort(&namespace.full(sort))).transpose()?;
        let resolve = |name: &str| name.strip_prefix('.').map_or_else(|| namespace.resolve(name), str::to_owned);
        let mut reading = Reading::new(signature, States::One);
        reading.resolve = &resolve;
        let definition = reading.value(&parameters, body, written)?;
        let own = definition.parameters.iter().map(|&it| signature.system.terms.binder_domain(it).clone()).collect();
        if profile.is_some_and(|profile| profile != (own, definition.result.clone())) {
            return Err(signature.source.error(name.span, format!("`{}` is declared with other sorts", name.text)));
        }
        signature.declare(&name, Meaning::Macro(definition))
    }

    /// The full names of the actions that the environment can call.
    fn exports(&self) -> Result<BTreeSet<String>, Error> {
        let mut exports = BTreeSet::new();
        for (namespace, declaration) in self.items {
            let Declaration::Export(name) = declaration else { continue };
            let Name { text, span } = namespace.full(name);
            if !self.actions.contains_key(&text) {
                let hint = nearest(&text, self.actions.keys().map(String::as_str));
                return Err(self.signature.source.error(span, format!("unknown action `{text}`{hint}")));
            }
            exports.insert(text);
        }
        if exports.is_empty() && self.signature.syntax == Syntax::EarlyIvy {
            exports.extend(self.actions.keys().cloned());
        }
        Ok(exports)
    }

    /// Adds the rules, and a run-time error for each assertion that a call can make fail.
    fn steps(&mut self) -> Result<(), Error> {
        let (exports, source) = (self.exports()?, self.signature.source);
        for (namespace, declaration) in self.items {
            let Declaration::Action(action) = declaration else { continue };
            let name = namespace.full(&action.name);
            let mut execution = Execution::new(&mut self.signature, &self.actions, &name);
            execution.exported(namespace, action)?;
            let (step, failures) = execution.finish();
            self.assigned.extend(step.updates.iter().map(|update| update.variable));
            if !exports.contains(&name.text) {
                continue;
            }
            step.add_rules(&mut self.signature)?;
            for failure in failures {
                let span = failure.span;
                let cause = "an assertion that depends on `*` for a whole symbol in this way is not supported";
                let occurs = failure.into_condition(&mut self.signature)?.map_err(|_| source.error(span, cause))?;
                let (rule, message) = (Some(name.text.clone()), "an assertion fails".to_owned());
                self.signature.system.errors.push(RunTimeError { rule, span, message, occurs });
            }
        }
        Ok(())
    }

    /// The condition on the initial state: that the initial statements lead to it from some state.
    fn start(&mut self) -> Result<Term, Error> {
        let (source, mut constraints) = (self.signature.source, Vec::new());
        for (namespace, declaration) in self.items {
            if let Declaration::Init(formula) = declaration {
                constraints.push(closed(&mut self.signature, namespace, formula)?);
            }
        }
        let mut execution = Execution::new(
            &mut self.signature,
            &self.actions,
            &Name { text: "init".to_owned(), span: Span::default() },
        );
        for (namespace, declaration) in self.items {
            if let Declaration::AfterInit(statement) = declaration {
                execution.namespace = namespace.clone();
                execution.run(statement)?;
            }
        }
        let earlier = execution.unknowns() + 1;
        let (mut step, failures) = execution.finish();
        if let Some(failure) = failures.first() {
            return Err(source.error(failure.span, "an assertion in `after init` is not supported"));
        }
        // The constraints of `init` are about the state before the statements. What those assign had unknown values.
        let (terms, updates) = (&mut self.signature.system.terms, std::mem::take(&mut step.updates));
        let before = |terms: &mut Terms, term: Term| {
            terms.map_reads(term, &mut |terms, variable, trace, arguments| {
                let is_overwritten = trace == 0 && updates.iter().any(|update| update.variable == variable);
                terms.read(variable, if is_overwritten { earlier } else { trace }, arguments)
            })
        };
        step.guard = constraints.into_iter().chain(step.guard).map(|conjunct| before(terms, conjunct)).collect();
        for &Update { variable, value } in &updates {
            let (own, value) = (terms.unchanged(variable, 0), before(terms, value));
            let (indices, equation) = (terms.variable(variable).indices.clone(), terms.equal(own, value));
            step.guard.push(for_all(terms, &indices, equation));
            self.assigned.insert(variable);
        }
        Ok(step.into_condition(&mut self.signature)?.unwrap_or_else(|with_choices| {
            // The choices that the condition needs stay in the state, where nothing else reads them.
            let terms = &mut self.signature.system.terms;
            for variable in terms.reads([with_choices]) {
                let kind = &mut terms.variables[variable.0 as usize].kind;
                *kind = if *kind == Kind::Choice { Kind::Hidden } else { *kind };
            }
            with_choices
        }))
    }
}
