//! Types, variables, definitions, the initial condition and fairness.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Domain, Fairness, Kind, Part, SortInfo, Term, Var, for_all};
use hyperreg_model::source::Span;

use super::parse::{Declaration, DefinitionText, FairnessText, Name, Text};
use super::scope::{Binding, Definition, Scope};
use super::types::{Leaf, Selector, Type, processes};
use crate::syntax::Expr;

fn dotted(name: &str, path: &[Selector<Domain>]) -> String {
    path.iter().fold(name.to_owned(), |name, step| match step {
        Selector::Field(field) => format!("{name}.{field}"),
        Selector::Index(_) => name,
        Selector::Length => format!("{name}.#len"),
        Selector::Entry(_) => format!("{name}.#at"),
    })
}

impl Scope<'_> {
    pub fn declare(&mut self, text: &Text, settings: &[(String, String)]) -> Result<(), Error> {
        text.values.iter().for_each(|value| _ = self.system.terms.symbol(value));
        for declaration in &text.declarations {
            match declaration {
                Declaration::Constant(name, value) => self.name_constant(name, value, settings)?,
                Declaration::OpenConstants { names, of_type } => {
                    let (of_type, before) = (self.of_type(of_type)?, self.system.terms.variables.len() as u32);
                    names.iter().try_for_each(|name| self.variable(name, true, &of_type))?;
                    self.system.constants.extend((before..self.system.terms.variables.len() as u32).map(Var));
                }
                Declaration::Type(name, of_type) => {
                    let of_type = self.of_type(of_type)?;
                    self.vocabulary.types.insert(name.clone(), of_type);
                }
                &Declaration::Sort { ref name, least, is_ordered } => {
                    let sort = self.system.terms.add_sort(SortInfo { least, is_ordered, ..SortInfo::open(name) });
                    self.vocabulary.types.insert(name.clone(), vec![(Vec::new(), Domain::sort(sort))]);
                }
                Declaration::Variables { names, shared, of_type, .. } => {
                    let of_type = self.of_type(of_type)?;
                    names.iter().try_for_each(|name| self.variable(name, *shared, &of_type))?;
                }
            }
        }
        let twos = vec![2; self.system.terms.sorts.len()];
        if self.system.terms.variables.iter().all(|variable| variable.domain.count(&twos) < 2) {
            let cause = "a protocol needs a variable with two values, such as `var on: bool`";
            return Err(self.source.error(self.source.end(), cause));
        }
        text.definitions.iter().try_for_each(|definition| self.define(definition))
    }

    fn variable(&mut self, (name, span): &Name, shared: bool, of_type: &Type) -> Result<(), Error> {
        if self.system.terms.variables.len() + of_type.len() > limits::PROPOSITIONS {
            let cause = format!("the protocol is past the limit of {} variables", limits::PROPOSITIONS);
            return Err(self.source.error(*span, cause));
        }
        for (path, domain) in of_type {
            let (mut parts, mut indices) = (vec![Part::Name(name.clone())], Vec::new());
            for step in (!shared).then(|| Selector::Index(processes())).iter().chain(path) {
                match step {
                    Selector::Field(field) => parts.push(Part::Name(field.clone())),
                    Selector::Index(_) => parts.push(Part::Index),
                    Selector::Length => parts.push(Part::Length),
                    Selector::Entry(_) => parts.push(Part::Entry),
                }
                indices.extend(step.index().cloned());
            }
            let terms = &mut self.system.terms;
            let variable = terms.add_variable(&dotted(name, path), &indices, domain.clone(), Kind::State, *span);
            let steps = parts.iter().filter(|part| matches!(part, Part::Index | Part::Entry));
            for (index, _) in
                terms.variable(variable).indices.clone().into_iter().zip(steps).filter(|it| *it.1 == Part::Entry)
            {
                terms.mark_as_place(index);
            }
            terms.variables[variable.0 as usize].path = parts;
            self.add_variable(variable);
        }
        Ok(())
    }

    /// A parameter of a definition, with a binder for each field if it is a record.
    fn parameter(&mut self, (name, span): &Name, written: Option<&Expr>) -> Result<Vec<Leaf>, Error> {
        let mut leaves = Vec::new();
        for (path, domain) in written.map_or(Ok(vec![(Vec::new(), processes())]), |written| self.of_type(written))? {
            let binder = self.system.terms.binder(&dotted(name, &path), domain);
            let fields = path.into_iter().map(|step| match step {
                Selector::Field(field) => Ok(Selector::Field(field)),
                Selector::Index(_) => Err(self.source.error(*span, "an array cannot be a parameter")),
                Selector::Length | Selector::Entry(_) => {
                    Err(self.source.error(*span, "a sequence cannot be a parameter"))
                }
            });
            leaves.push(Leaf { path: fields.collect::<Result<_, _>>()?, scalar: self.bound_value(binder) });
        }
        self.push((name, *span), Binding::Value(leaves.clone()), written.is_none()).map(|()| leaves)
    }

    /// A definition sees only those before it, so none is recursive.
    fn define(&mut self, text: &DefinitionText) -> Result<(), Error> {
        self.bindings = 0;
        let parameters = text.parameters.iter().map(|it| self.parameter(&it.name, it.of_type.as_ref()));
        let parameters = parameters.collect::<Result<_, _>>()?;
        let value = self.value(&text.body)?;
        value.iter().try_for_each(|leaf| self.checked(leaf.scalar.term, text.body.span).map(drop))?;
        self.bound.clear();
        self.vocabulary.definitions.insert(text.name.clone(), Definition { parameters, value });
        Ok(())
    }

    /// That the variable starts with one of the written values, that one of these is in its type, and
    /// that the first holds wherever the second does.
    fn initial_value(&mut self, name: &str, shared: bool, value: &Expr) -> Result<[Term; 3], Error> {
        self.bindings = 0;
        let own = if shared { None } else { Some(self.bind("i", value.span, None)?) };
        let mut target = self.read(name, 0);
        if let Some(own) = own {
            let process = self.system.terms.bound(own);
            target = self.entry(target, process);
        }
        let offer = self.offer(&target, value)?;
        self.bound.clear();
        let terms = &mut self.system.terms;
        let (mut holds, mut fits) = (Vec::new(), Vec::new());
        for values in &offer.alternatives {
            let (mut equal, mut within) = (Vec::new(), Vec::new());
            for (leaf, &value) in offer.leaves.iter().zip(values) {
                let (same, fit) = (terms.equal(leaf.scalar.term, value), terms.within(value, &leaf.scalar.values));
                equal.push(for_all(terms, &leaf.indices(), same));
                within.push(for_all(terms, &leaf.indices(), fit));
            }
            holds.push(terms.and(equal));
            fits.push(terms.and(within));
        }
        let (holds, fits) = (terms.or(holds), terms.or(fits));
        let binders: Vec<_> = own.into_iter().chain(offer.entries).collect();
        Ok([holds, fits, terms.implies(fits, holds)].map(|body| for_all(terms, &binders, body)))
    }

    /// Sets the initial condition, of which the axioms are a part, and returns [`super::Protocol::faulty_starts`].
    pub fn start(&mut self, text: &Text, axioms: Vec<Term>) -> Result<Vec<(Span, Term)>, Error> {
        let (mut strict, mut lenient, mut doubts) = (axioms.clone(), axioms, Vec::new());
        for declaration in &text.declarations {
            let Declaration::Variables { names, shared, initial: Some(value), .. } = declaration else { continue };
            for (name, _) in names {
                let [holds, fits, holds_if_it_fits] = self.initial_value(name, *shared, value)?;
                strict.push(holds);
                lenient.push(holds_if_it_fits);
                doubts.extend((fits != Term::TRUE).then_some((value.span, fits)));
            }
        }
        for condition in &text.initial {
            let condition = self.whole_condition(condition)?;
            strict.push(condition);
            lenient.push(condition);
        }
        let terms = &mut self.system.terms;
        self.system.initial = terms.and(strict);
        let lenient = if doubts.is_empty() { Term::TRUE } else { terms.and(lenient) };
        let fault = |(span, fits)| {
            let fails = terms.not(fits);
            (span, terms.and([lenient, fails]))
        };
        Ok(doubts.into_iter().map(fault).collect())
    }

    /// The places of the rules with this name.
    pub fn rules_named(&self, name: &str, span: Span) -> Result<Vec<usize>, Error> {
        let own = self.system.history.as_ref().map_or(self.system.rules.len(), |history| history.stutter);
        let rules = &self.system.rules[..own];
        let found: Vec<usize> = (0..own).filter(|&rule| rules[rule].name == name).collect();
        if found.is_empty() {
            let hint = nearest(name, rules.iter().map(|rule| rule.name.as_str()));
            return Err(self.source.error(span, format!("there is no rule `{name}`{hint}")));
        }
        Ok(found)
    }

    pub fn fairness(&self, text: &FairnessText) -> Result<Fairness, Error> {
        let mut rules = Vec::new();
        for (name, span) in text.rules.iter().flatten() {
            rules.extend(self.rules_named(name, *span)?);
        }
        if text.rules.is_none() {
            let has_process = |&rule: &usize| self.system.rules[rule].processes(&self.system.terms).next().is_some();
            rules.extend((0..self.system.rules.len()).filter(has_process));
        }
        rules.sort_unstable();
        rules.dedup();
        if rules.is_empty() {
            return Err(self.source.error(text.span, "this covers no rule"));
        }
        let names: Vec<&str> = text.rules.iter().flatten().map(|(name, _)| name.as_str()).collect();
        let name = match names[..] {
            [] => "processes".to_owned(),
            [only] => only.to_owned(),
            _ => format!("{{{}}}", names.join(", ")),
        };
        let mut group = Fairness { name, is_strong: text.strong, rules, each: Vec::new() };
        let usual: Vec<Vec<usize>> = group.rules.iter().map(|&rule| self.system.owners(&group, rule)).collect();
        for (name, span) in &text.each {
            let cause = self.bar_to_owner(&group, name);
            cause.map_or(Ok(()), |cause| Err(self.source.error(*span, cause)))?;
            group.each.push(name.clone());
        }
        if group.rules.iter().map(|&rule| self.system.owners(&group, rule)).eq(usual) {
            group.each.clear();
        } else {
            group.name += &format!("({})", group.each.join(", "));
        }
        Ok(group)
    }

    /// Why a group cannot also have a condition for each value of a parameter, if it cannot.
    fn bar_to_owner(&self, group: &Fairness, name: &str) -> Option<String> {
        let terms = &self.system.terms;
        let parameter = |&rule: &usize| {
            self.system.rules[rule].parameters.iter().copied().find(|&parameter| terms.binder_name(parameter) == name)
        };
        let Some(parameters) = group.rules.iter().map(parameter).collect::<Option<Vec<_>>>() else {
            return Some(format!("the rule `{}` has no parameter `{name}`", group.name));
        };
        if group.each.iter().any(|other| other == name) {
            Some(format!("`{name}` is listed twice"))
        } else if parameters.iter().any(|&it| terms.binder_domain(it) != terms.binder_domain(parameters[0])) {
            Some(format!("`{name}` has two types in the rules called `{}`", group.name))
        } else {
            (!terms.are_finite(&parameters))
                .then(|| format!("`{name}` has infinitely many values, so no run is fair to each"))
        }
    }
}
