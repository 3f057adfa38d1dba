//! The statements of a rule, as one update for each variable.
//!
//! Every expression reads the state before the step, and of two assignments to one place the later
//! counts. So each assignment is a write under the conditions that lead to it, and an update is the
//! chain of the writes to its variable.

use std::collections::BTreeMap;

use hyperreg_model::error::Error;
use hyperreg_model::rules::{
    Binder, Demand, Domain, Kind, Node, Rule, Specification, Term, Terms, Update, Value, Var, for_all,
    reads_indexed_choice, satisfiable,
};
use hyperreg_model::source::Span;

use super::errors::{Risk, Role, errors};
use super::operators::is_present;
use super::parse::{Name, RuleText, Statement};
use super::scope::{Binding, Scope};
use super::show::show_domain;
use super::types::{Leaf, Scalar, Selector, processes};
use crate::syntax::{self, Expr};

/// Up to so many writes to one variable, each gets its own condition that its value fits.
const FEW_WRITES: usize = 16;

/// The values among which the leaves of a target choose together.
pub(super) struct Offer {
    pub leaves: Vec<Leaf>,
    /// The indices for each of whose values the choice is made anew.
    pub entries: Vec<Binder>,
    /// Each has a term for each leaf.
    pub alternatives: Vec<Vec<Term>>,
}

struct Write {
    arguments: Vec<Term>,
    /// Those of the enclosing loops. Each is one of the arguments.
    loops: Vec<Binder>,
    /// The variable's own indices that stand among the arguments, where a whole array is assigned.
    entries: Vec<Binder>,
    when: Term,
    value: Term,
    span: Span,
}

impl Write {
    fn risk(&self, binders: Vec<Binder>, applies: Term, operand: Term, fits: Term) -> Risk {
        Risk { binders, applies, operand, fits, role: Role::Value, span: self.span }
    }

    /// In terms of the variable's indices: whether this writes there, and the value.
    fn at_indices(&self, terms: &mut Terms, variable: Var) -> (Term, Term) {
        let indices = terms.variable(variable).indices.clone();
        let (mut map, mut hits) = (Vec::new(), vec![self.when]);
        let mut ranges = Vec::new();
        for (&index, &argument) in indices.iter().zip(&self.arguments) {
            let index = terms.bound(index);
            match *terms.node(argument) {
                Node::Bound(each) if self.loops.contains(&each) && map.iter().all(|&(known, _)| known != each) => {
                    map.push((each, index));
                    ranges.push(terms.within(index, &terms.binder_domain(each).clone()));
                }
                _ => hits.push(terms.equal(index, argument)),
            }
        }
        hits.rotate_left(1);
        ranges.extend(hits.into_iter().map(|hit| terms.substitute(hit, &map)));
        (terms.and(ranges), terms.substitute(self.value, &map))
    }
}

#[derive(Default)]
struct Body {
    span: Span,
    writes: BTreeMap<Var, Vec<Write>>,
    choices: Vec<Var>,
    loops: Vec<Binder>,
    /// That the neighbours that are written to exist.
    neighbours: Vec<Demand>,
    /// That the other targets exist, and that values fit.
    demands: Vec<Demand>,
    risks: Vec<Risk>,
}

/// The update of a variable, and that the value of each write fits unless a later one replaces it.
fn update(terms: &mut Terms, variable: Var, writes: &[Write], body: &mut Body) -> Term {
    let (domain, indices) = (terms.variable(variable).domain.clone(), terms.variable(variable).indices.to_vec());
    let placed: Vec<(Term, Term)> = writes.iter().map(|write| write.at_indices(terms, variable)).collect();
    let fits: Vec<Term> = writes.iter().map(|write| terms.within(write.value, &domain)).collect();
    if fits.iter().any(|&fit| fit != Term::TRUE) {
        if writes.len() > FEW_WRITES || reads_indexed_choice(terms, writes.iter().map(|write| write.when)) {
            let all_fit = placed.iter().fold(Term::TRUE, |earlier, &(hit, value)| {
                let fit = terms.within(value, &domain);
                terms.ite(hit, fit, earlier)
            });
            let mut stands = Term::TRUE;
            for (write, &(hit, value)) in writes.iter().zip(&placed).rev() {
                let (applies, fit, misses) = (terms.and([hit, stands]), terms.within(value, &domain), terms.not(hit));
                body.risks.extend((fit != Term::TRUE).then(|| write.risk(indices.clone(), applies, value, fit)));
                stands = terms.and([misses, stands]);
            }
            body.demands.push(Demand { binders: indices, body: all_fit });
        } else {
            for (at, write) in writes.iter().enumerate().filter(|&(at, _)| fits[at] != Term::TRUE) {
                let map: Vec<_> = indices.iter().copied().zip(write.arguments.iter().copied()).collect();
                let (binders, is_skipped) = ([&write.loops[..], &write.entries].concat(), terms.not(write.when));
                let later: Vec<Term> = placed[at + 1..].iter().map(|&(hit, _)| terms.substitute(hit, &map)).collect();
                let is_harmless = terms.or([is_skipped, fits[at]].into_iter().chain(later.iter().copied()));
                let is_replaced = terms.or(later);
                let stands = terms.not(is_replaced);
                body.risks.push(write.risk(binders.clone(), terms.and([write.when, stands]), write.value, fits[at]));
                body.demands.push(Demand { binders, body: is_harmless });
            }
        }
    }
    let before = terms.unchanged(variable, 0);
    placed.into_iter().fold(before, |earlier, (hit, value)| terms.ite(hit, value, earlier))
}

impl Scope<'_> {
    /// The term of a value for a leaf, which is Boolean if the leaf is.
    fn fitted(&mut self, leaf: &Leaf, value: &Scalar, item: &Expr) -> Result<Term, Error> {
        let (terms, wanted) = (&self.system.terms, &leaf.scalar.values);
        let cause = match terms.node(leaf.scalar.term) {
            _ if wanted.is_boolean() && !value.values.is_boolean() => {
                format!("expected a condition, but this is {}", self.described(&value.clone().leaves()))
            }
            Node::Read { variable, .. } if !self.are_compatible(&value.values, wanted) => {
                let name = &terms.variable(*variable).name;
                format!("this is no value of `{name}`, whose type is {}", show_domain(terms, wanted))
            }
            _ => return Ok(value.term),
        };
        Err(self.error(item, cause))
    }

    /// What the right side of an assignment offers. A single value serves each entry of an array.
    pub fn offer(&mut self, target: &[Leaf], value: &Expr) -> Result<Offer, Error> {
        let items = if value.kind == syntax::Kind::Set { &value.operands[..] } else { std::slice::from_ref(value) };
        let values = items.iter().map(|item| self.value_for(item, &target[0].scalar.values));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        // The outer indices that the value lacks are those over which it is repeated.
        let is_field = |step: &Selector<Binder>| !matches!(step, Selector::Index(_));
        let outer = |leaf: &Leaf| leaf.path.iter().position(is_field).unwrap_or(leaf.path.len());
        let repeated = outer(&target[0]).saturating_sub(outer(&values[0][0]));
        let entries = target[0].indices()[..repeated].to_vec();
        let mut leaves = target.to_vec();
        for leaf in &mut leaves {
            let terms = &mut self.system.terms;
            let map: Vec<_> =
                leaf.indices().into_iter().zip(&entries).map(|(old, &new)| (old, terms.bound(new))).collect();
            leaf.scalar.term = terms.substitute(leaf.scalar.term, &map);
            leaf.path.drain(..repeated);
        }
        let mut alternatives = Vec::new();
        for (value, item) in values.iter().zip(items) {
            let aligned = self.aligned(value, &leaves, item)?;
            let aligned = self.padded(aligned, &leaves, item);
            let fitted = leaves.iter().zip(&aligned).map(|(leaf, value)| self.fitted(leaf, value, item));
            alternatives.push(fitted.collect::<Result<_, _>>()?);
        }
        Ok(Offer { leaves, entries, alternatives })
    }

    /// A new free choice, made anew for each value of the loops' variables and of `entries`.
    fn choice(&mut self, body: &mut Body, entries: &[Binder], domain: Domain) -> Term {
        let (terms, binders) = (&mut self.system.terms, [&body.loops[..], entries].concat());
        let indices: Vec<Domain> = binders.iter().map(|&binder| terms.binder_domain(binder).clone()).collect();
        let name = format!("#choice{}", terms.variables.len());
        let choice = terms.add_variable(&name, &indices, domain, Kind::Choice, body.span);
        for (index, binder) in terms.variable(choice).indices.clone().into_iter().zip(&binders) {
            if terms.is_place(*binder) {
                terms.mark_as_place(index);
            }
        }
        body.choices.push(choice);
        let arguments: Vec<Term> = binders.iter().map(|&binder| terms.bound(binder)).collect();
        terms.read(choice, 0, &arguments)
    }

    /// For each of so many alternatives, that it is the chosen one.
    fn alternatives(&mut self, body: &mut Body, entries: &[Binder], count: usize) -> Vec<Term> {
        if count == 1 {
            return vec![Term::TRUE];
        }
        let chosen = self.choice(body, entries, Domain::range(0, count as i64 - 1));
        (0..count as i64).map(|at| self.system.terms.is(chosen, Value::Number(at))).collect()
    }

    fn target(&mut self, target: &Expr) -> Result<Vec<Leaf>, Error> {
        let mut root = target;
        while matches!(root.kind, syntax::Kind::Index | syntax::Kind::Field(_)) {
            self.target.way.push(root.span);
            root = &root.operands[0];
        }
        match root.name() {
            Some(name) if self.is_open_constant(name) => {
                Err(self.error(root, format!("`{name}` is a constant, so it cannot be assigned")))
            }
            Some(name)
                if self.is_variable(name)
                    || !self.is_taken(name) && !matches!(name, "first" | "last" | "none" | "missing") =>
            {
                self.value(target)
            }
            _ => Err(self.error(root, "expected the name of a variable")),
        }
    }

    fn assign(&mut self, body: &mut Body, target: &Expr, value: Option<&Expr>, when: Term) -> Result<(), Error> {
        let leaves = self.target(target)?;
        for (operand, fits) in std::mem::take(&mut self.target).places {
            let binders = body.loops.clone();
            body.demands.push(Demand { binders: binders.clone(), body: self.system.terms.implies(when, fits) });
            body.risks.push(Risk { binders, applies: when, operand, fits, role: Role::Index, span: target.span });
        }
        let mut assigned = Vec::new();
        match value {
            None => {
                for leaf in leaves {
                    let chosen = self.choice(body, &leaf.indices(), leaf.scalar.values.clone());
                    assigned.push((leaf.scalar.term, leaf.indices(), chosen));
                }
            }
            Some(value) => {
                let Offer { leaves, entries, alternatives } = self.offer(&leaves, value)?;
                let tests = self.alternatives(body, &entries, alternatives.len());
                for (at, leaf) in leaves.iter().enumerate() {
                    let ways = tests.iter().zip(&alternatives).rev().map(|(&test, values)| (test, values[at]));
                    let chosen =
                        ways.reduce(|(_, later), (test, value)| (test, self.system.terms.ite(test, value, later)));
                    assigned.extend(
                        chosen.map(|(_, value)| (leaf.scalar.term, [entries.clone(), leaf.indices()].concat(), value)),
                    );
                }
            }
        }
        assigned
            .into_iter()
            .try_for_each(|(place, entries, value)| self.write(body, (place, &entries), value, when, target))
    }

    /// Writes to the places that a read has for all values of `entries`.
    fn write(
        &mut self,
        body: &mut Body,
        (place, entries): (Term, &[Binder]),
        value: Term,
        when: Term,
        target: &Expr,
    ) -> Result<(), Error> {
        let terms = &mut self.system.terms;
        let Node::Read { variable, mut arguments, .. } = terms.node(place).clone() else {
            return Err(self.error(target, "expected the name of a variable"));
        };
        if let Some(&each) = body.loops.iter().find(|&&each| !arguments.contains(&terms.bound(each))) {
            let name = terms.binder_name(each);
            let cause = format!("inside `for {name}`, only the variables of `{name}` can be assigned");
            return Err(self.error(target, cause));
        }
        let (mut map, mut own) = (Vec::new(), Vec::new());
        for (argument, index) in arguments.iter_mut().zip(terms.variable(variable).indices.clone()) {
            if let Node::Bound(entry) = *terms.node(*argument)
                && entries.contains(&entry)
            {
                *argument = terms.bound(index);
                map.push((entry, *argument));
                own.push(index);
                continue;
            }
            let domain = terms.binder_domain(index).clone();
            let (demands, fits) = match terms.node(*argument) {
                Node::Neighbour { .. } if domain == processes() => (&mut body.neighbours, is_present(terms, *argument)),
                _ => (&mut body.demands, terms.within(*argument, &domain)),
            };
            demands.push(Demand { binders: body.loops.clone(), body: terms.implies(when, fits) });
            if fits != Term::TRUE {
                let (binders, operand, span) = (body.loops.clone(), *argument, target.span);
                body.risks.push(Risk { binders, applies: when, operand, fits, role: Role::Index, span });
            }
        }
        let (arguments, value) = (arguments.to_vec(), terms.substitute(value, &map));
        let write = Write { arguments, loops: body.loops.clone(), entries: own, when, value, span: target.span };
        body.writes.entry(variable).or_default().push(write);
        self.checked(value, target.span).map(drop)
    }

    fn block(&mut self, body: &mut Body, statements: &[Statement], when: [Term; 2]) -> Result<(), Error> {
        let (when, outer) = (self.system.terms.and(when), self.bound.len());
        statements.iter().try_for_each(|statement| self.statement(body, statement, when))?;
        self.bound.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, body: &mut Body, statement: &Statement, when: Term) -> Result<(), Error> {
        match statement {
            Statement::Assign(target, value) => self.assign(body, target, value.as_ref(), when),
            Statement::Let((name, span), value) => {
                let value = self.value(value)?;
                value.iter().try_for_each(|leaf| self.checked(leaf.scalar.term, *span).map(drop))?;
                self.push((name, *span), Binding::Value(value), false)
            }
            Statement::If(condition, then, otherwise) => {
                let holds = self.condition(condition)?;
                let fails = self.system.terms.not(holds);
                self.block(body, then, [when, holds])?;
                self.block(body, otherwise, [when, fails])
            }
            Statement::Either(branches) => {
                let tests = self.alternatives(body, &[], branches.len());
                branches.iter().zip(tests).try_for_each(|(branch, test)| self.block(body, branch, [when, test]))
            }
            Statement::For(each, filter, inner) => {
                body.loops.push(self.bind(&each.name.0, each.name.1, each.of_type.as_ref())?);
                let filter = filter.as_ref().map_or(Ok(Term::TRUE), |filter| self.condition(filter))?;
                self.block(body, inner, [when, filter])?;
                body.loops.pop();
                self.bound.pop();
                Ok(())
            }
        }
    }

    /// Adds the rule and its run-time errors to the system.
    /// A firing that would be a run-time error is no step of a specification.
    pub fn add_specification(&mut self, (name, span): &Name, texts: &[RuleText]) -> Result<(), Error> {
        let (own, errors) = (self.system.rules.len(), self.system.errors.len());
        texts.iter().try_for_each(|text| self.add_rule(text))?;
        self.system.errors.truncate(errors);
        let flag = self.system.terms.add_variable(name, &[], Domain::boolean(), Kind::Choice, *span);
        let mut rules = self.system.rules.split_off(own);
        rules.iter_mut().for_each(|rule| rule.condition = rule.enabled);
        self.system.specifications.push(Specification { flag, rules });
        Ok(())
    }

    pub fn add_rule(&mut self, text: &RuleText) -> Result<(), Error> {
        let ((name, span), mut parameters) = (&text.name, Vec::new());
        self.bindings = 0;
        for parameter in &text.parameters {
            parameters.push(self.bind(&parameter.name.0, parameter.name.1, parameter.of_type.as_ref())?);
        }
        let written = text.guard.as_ref().map_or(Ok(Term::TRUE), |guard| self.condition(guard))?;
        let mut body = Body { span: *span, ..Body::default() };
        self.block(&mut body, &text.body, [Term::TRUE; 2])?;
        self.bound.clear();
        let mut updates = Vec::new();
        for (variable, writes) in std::mem::take(&mut body.writes) {
            let value = update(&mut self.system.terms, variable, &writes, &mut body);
            updates.push(Update { variable, value: self.checked(value, *span)? });
        }
        let Body { choices, neighbours, mut demands, risks, .. } = body;
        demands.extend(neighbours.iter().cloned());
        demands.iter().try_for_each(|demand| self.checked(demand.body, *span).map(drop))?;

        let terms = &mut self.system.terms;
        let rule = Rule::new(name, parameters, Term::TRUE, updates);
        let must_differ = |&process: &Binder| text.may_equal.iter().all(|name| name != terms.binder_name(process));
        let own: Vec<Binder> = rule.processes(terms).filter(must_differ).collect();
        let distinct = terms.distinct(&own);
        let needed: Vec<Term> = demands.iter().map(|demand| for_all(terms, &demand.binders, demand.body)).collect();
        let guard = terms.and([distinct, written].into_iter().chain(needed));
        let (placed, possible) = (satisfiable(terms, &neighbours), satisfiable(terms, &demands));
        let may_fire = terms.and([distinct, written]);
        let errors = errors(terms, &self.source, &rule, may_fire, &risks);
        let (Some(placed), Some(possible), Some(errors)) = (placed, possible, errors) else {
            let cause =
                "free choices in loops that index one array in different ways must not be able to block the rule";
            return Err(self.source.error(*span, cause));
        };
        let (condition, enabled) = (terms.and([distinct, written, placed]), terms.and([distinct, written, possible]));
        let read = terms.reads(rule.updates.iter().map(|update| update.value).chain([guard]));
        let choices = choices.into_iter().filter(|choice| read.binary_search(choice).is_ok()).collect();
        let (guard, enabled) = (self.checked(guard, *span)?, self.checked(enabled, *span)?);
        errors.iter().try_for_each(|error| self.checked(error.occurs, *span).map(drop))?;
        self.system.errors.extend(errors);
        self.system.rules.push(Rule { span: *span, choices, guard, enabled, condition, ..rule });
        Ok(())
    }
}
