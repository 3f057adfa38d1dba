//! Properties: the prefix of a formula, its temporal body, the atoms about steps, and hints.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::logic::{Formula, Hyper, Quantifier, Trace};
use hyperreg_model::rules::{Binder, Check, Goal, Property, Term};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashSet;

use super::parse::{self, PropertyText};
use super::scope::Scope;
use super::stuttering::COMPARISONS;
use super::types::processes;
use crate::syntax::{Expr, Kind};
use crate::templates::{self, Template};

/// The calls that take a rule, and a trace as their suffix.
pub(super) const ABOUT_A_RULE: [&str; 2] = ["fires", "enabled"];

/// How the body of a formula uses names, which tells its traces from its processes.
#[derive(Default)]
struct Uses<'e> {
    alone: FxHashSet<&'e str>,
    as_trace: FxHashSet<&'e str>,
    /// The suffixes of names that are not declared.
    as_suffix: FxHashSet<&'e str>,
}

impl Scope<'_> {
    /// How many of a call's operands precede its traces, if it takes traces.
    fn before_traces(&self, name: &str) -> Option<usize> {
        match name {
            _ if self.vocabulary.definitions.contains_key(name) => None,
            _ if name.rsplit_once('_').is_some_and(|(own, _)| self.vocabulary.definitions.contains_key(own)) => None,
            "same" => Some(1),
            _ if COMPARISONS.contains(&name) => Some(1),
            "same_step" | "same_action" | "same_enabled" => Some(0),
            _ => Template::named(name).ok().map(|template| template.parameters.len()),
        }
    }

    fn uses<'e>(&self, expr: &'e Expr, has_suffixes: bool, uses: &mut Uses<'e>) {
        if let Kind::Call(name) = &expr.kind
            && let Some(count) = self.before_traces(name)
        {
            uses.as_trace.extend(expr.operands.iter().skip(count).filter_map(Expr::name));
            return expr.operands.iter().take(count).for_each(|operand| self.uses(operand, false, uses));
        }
        uses.alone.extend(expr.name());
        if let Kind::Name(name) | Kind::Call(name) = &expr.kind
            && let Some((own, suffix)) = name.rsplit_once('_').filter(|_| has_suffixes && !self.is_constant(name))
        {
            if self.has(own) || ABOUT_A_RULE.contains(&own) {
                uses.as_trace.insert(suffix);
            } else if !self.has(name) {
                uses.as_suffix.insert(suffix);
            }
        }
        expr.operands.iter().for_each(|operand| self.uses(operand, has_suffixes, uses));
    }

    pub fn property(&mut self, text: &PropertyText) -> Result<Property, Error> {
        self.bindings = 0;
        let (expr, mut frozen) = (&text.formula, Vec::new());
        let goal = if templates::is_deadlock_freedom(expr) {
            let stuck = self.system.stuck();
            let holds = self.system.terms.implies(stuck, self.system.finished);
            Goal::Safety(vec![Check { name: "deadlock_freedom".to_owned(), holds, span: expr.span }])
        } else {
            let mut formula = self.hyper(&expr.clone().with_past_operators(&|name| self.has(name)), &mut frozen)?;
            self.check_pauses(&mut formula, expr)?;
            Goal::Formula(formula)
        };
        let mut property = Property::new(&text.name, expr.span, goal);
        (property.frozen, property.is_fair, property.expected) = (frozen, text.fair, text.expected);
        property.pauses = std::mem::take(&mut self.pauses);
        if !text.hints.is_empty() {
            property.hints = self.hints(&text.hints, &property)?;
        }
        self.check_meaning(&property)?;
        self.system.share_constants(&mut property);
        self.bound.clear();
        (self.traces, self.unsuffixed) = (Vec::new(), Some(0));
        Ok(property)
    }

    pub(super) fn speaks_of_steps(&self, atoms: &[Term]) -> bool {
        self.system.without_history(atoms).as_ref().unwrap_or(self.system).history.is_some()
    }

    /// Why these atoms of a property, or of its hints, may not say which rule fires, if they do.
    pub(super) fn misplaced_steps(&self, property: &Property, atoms: &[Term]) -> Option<&'static str> {
        (self.system.is_compared(&property.atoms()) && self.speaks_of_steps(atoms))
            .then_some("a property that names a specification cannot speak of the rules that fire")
    }

    /// Refuses a property that has no meaning, or no known one.
    fn check_meaning(&self, property: &Property) -> Result<(), Error> {
        let cause = if let Some(rule) = &self.system.loosely_enabled {
            format!("a formula needs to know when `{rule}` can fire, and no first-order condition for that was found")
        } else if let Some(cause) = self.misplaced_steps(property, &property.atoms()) {
            cause.to_owned()
        } else if let Some(sort) = self.system.infinite_sort_in(property.atoms()) {
            format!("the sort `{sort}` may be infinite, so it has no count, no built-in order and no sets")
        } else {
            return Ok(());
        };
        Err(self.source.error(property.span, cause))
    }

    /// Reads a text that stands for `expr`, whose arguments have been checked where they stand.
    pub fn expansion<T>(
        &mut self,
        text: &str,
        expr: &Expr,
        read: impl FnOnce(&mut Self, &Expr) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let inner = Source::new(self.source.name(), text);
        let (outer, warned) = (std::mem::replace(&mut self.source, inner.clone()), self.warnings.len());
        let parsed = parse::lone_expression(&inner).map(|it| it.with_past_operators(&|name| self.has(name)));
        let result = parsed.and_then(|expanded| read(self, &expanded));
        self.source = outer;
        self.warnings.truncate(warned);
        result.map_err(|error| self.error(expr, error.message))
    }

    fn hyper(&mut self, expr: &Expr, frozen: &mut Vec<Binder>) -> Result<Hyper<Term>, Error> {
        if let Some(text) = self.expand_templates(expr)? {
            return self.expansion(&text, expr, |scope, expanded| scope.hyper(expanded, frozen));
        }
        let (mut leading, mut body, mut uses) = (Vec::new(), expr, Uses::default());
        while let Kind::Quantified(quantifier, name) = &body.kind {
            leading.push((*quantifier, name.as_str(), body));
            body = &body.operands[0];
        }
        self.uses(body, true, &mut uses);
        let is_index =
            |name: &str, at: &Expr| at.operands.len() > 1 || uses.alone.contains(name) && !uses.as_trace.contains(name);
        let is_trace = |name: &str, at: &Expr| {
            let conventional = name.strip_prefix('t').is_some_and(|digits| digits.parse::<u32>().is_ok());
            !is_index(name, at) && (uses.as_trace.contains(name) || uses.as_suffix.contains(name) || conventional)
        };
        let unused_first = leading.first().filter(|(_, name, at)| !is_index(name, at)).map(|_| 0);
        let Some(last) = leading.iter().rposition(|(_, name, at)| is_trace(name, at)).or(unused_first) else {
            return self.about_one_run(expr);
        };
        let (mut prefix, mut inner) = (Vec::<Trace>::new(), Vec::new());
        self.unsuffixed = None;
        for (place, &(quantifier, name, at)) in leading[..=last].iter().enumerate() {
            let all_are = |some: &[(Quantifier, &str, &Expr)], kind| some.iter().all(|other| other.0 == kind);
            let cause = match () {
                _ if is_index(name, at) && all_are(&leading[place..=last], quantifier) => {
                    inner.push((quantifier, self.bind(name, at.span, at.operands.get(1))?));
                    continue;
                }
                _ if is_index(name, at)
                    && all_are(&leading[..=place], Quantifier::Forall)
                    && !name.starts_with(char::is_uppercase) =>
                {
                    frozen.push(self.bind(name, at.span, at.operands.get(1))?);
                    continue;
                }
                _ if is_index(name, at) => {
                    format!("the index `{name}` must be bound after every trace, or be a process under `forall` alone")
                }
                _ if name.contains('_') => format!("the name of a trace has no underscore, unlike `{name}`"),
                _ if prefix.iter().any(|other| other.name == name) => format!("the trace `{name}` is bound twice"),
                _ if prefix.len() == limits::TRACES => {
                    format!("the formula is past the limit of {} traces", limits::TRACES)
                }
                _ => {
                    prefix.push(Trace { quantifier, name: name.to_owned() });
                    continue;
                }
            };
            return Err(self.error(at, cause));
        }
        self.traces = prefix.iter().map(|trace| trace.name.clone()).collect();
        let body =
            inner.into_iter().rev().fold(self.formula(&leading[last].2.operands[0])?, |body, (quantifier, binder)| {
                Formula::Quantified(quantifier, self.system.terms.index(binder), Box::new(body))
            });
        Ok(Hyper { prefix, body, index_names: Vec::new() })
    }

    /// A temporal formula that names no trace speaks of every run.
    fn about_one_run(&mut self, expr: &Expr) -> Result<Hyper<Term>, Error> {
        let has_suffix = |part: &Expr| match &part.kind {
            Kind::Name(name) | Kind::Call(name) => {
                !self.is_taken(name) && name.rsplit_once('_').is_some_and(|(own, _)| self.has(own))
            }
            _ => false,
        };
        let advice = "a formula starts with the quantifiers of its traces, such as `forall t1.`";
        if expr.contains(&has_suffix) {
            return Err(self.error(expr, advice));
        }
        if !expr.contains(&Expr::is_temporal) {
            return Err(self.error(expr, format!("{advice} For a condition on every state, put `G` before it")));
        }
        let prefix = vec![Trace { quantifier: Quantifier::Forall, name: "a".to_owned() }];
        Ok(Hyper { prefix, body: self.formula(expr)?, index_names: Vec::new() })
    }

    pub fn formula(&mut self, expr: &Expr) -> Result<Formula<Term>, Error> {
        expr.formula(&self.source.clone(), &mut |leaf| self.leaf(leaf))
    }

    fn leaf(&mut self, expr: &Expr) -> Result<Formula<Term>, Error> {
        if let Kind::Quantified(quantifier, name) = &expr.kind {
            let (binder, body) = (self.bind(name, expr.span, expr.operands.get(1))?, self.formula(&expr.operands[0])?);
            self.bound.pop();
            return Ok(Formula::Quantified(*quantifier, self.system.terms.index(binder), Box::new(body)));
        }
        if let Kind::Call(name) = &expr.kind
            && let Some(formula) = self.relation(name, expr)?
        {
            return Ok(formula);
        }
        let term = self.condition(expr)?;
        Ok(match self.system.terms.value(term) {
            Some(value) => Formula::Constant(value.is_true()),
            None => Formula::Atom(self.checked(term, expr.span)?),
        })
    }

    pub fn trace_named(&self, (name, span): (&str, Span)) -> Result<usize, Error> {
        let unbound = || self.source.error(span, format!("the trace `{name}` is not bound by a leading quantifier"));
        self.traces.iter().position(|other| other == name).ok_or_else(unbound)
    }

    /// The traces that end a call, which must have the given form.
    pub fn trace_arguments(&self, expr: &Expr, [from, count]: [usize; 2], form: &str) -> Result<Vec<usize>, Error> {
        if expr.operands.len() != from + count || expr.operands[from..].iter().any(|it| it.name().is_none()) {
            return Err(self.error(expr, format!("expected `{form}`; braces make several items one argument")));
        }
        expr.operands[from..].iter().map(|it| self.trace_named((it.name().unwrap_or_default(), it.span))).collect()
    }

    /// The meaning of a call that speaks of traces or rules, or `None` for any other.
    pub fn relation(&mut self, name: &str, expr: &Expr) -> Result<Option<Formula<Term>>, Error> {
        let is_about_rule = |own: &str| ABOUT_A_RULE.contains(&own) && !self.vocabulary.definitions.contains_key(own);
        if let Some((own, trace)) = self.on_trace(name, expr, is_about_rule)? {
            return self.about_rule(own, trace, expr).map(Some);
        }
        Ok(Some(match (name, self.before_traces(name)) {
            (_, None) => return Ok(None),
            ("same_step" | "same_action" | "same_enabled" | "same_sequence" | "same_prefix", _)
                if self.system.rules.is_empty() =>
            {
                return Err(self.error(expr, format!("`{name}` needs a system with rules")));
            }
            ("same_step" | "same_action" | "same_enabled", _) => {
                let pair = self.trace_arguments(expr, [0, 2], &format!("{name}(a, b)"))?;
                match name {
                    "same_step" => self.system.same_step(pair[0], pair[1]),
                    "same_action" => self.system.same_action(pair[0], pair[1]),
                    _ => Formula::Atom(self.system.same_enabled(pair[0], pair[1])),
                }
            }
            _ if COMPARISONS.contains(&name) => self.compare_sequences(name, expr)?,
            _ if name != "same" && self.traces.is_empty() => return Ok(None),
            _ => {
                let text = self.expand_on_traces(name, expr)?;
                self.expansion(&text, expr, Self::formula)?.unquoted().clone()
            }
        }))
    }

    /// `fires(rule(i))` or `enabled(rule(i))`. The processes that are left out may be any.
    fn about_rule(&mut self, atom: &str, trace: usize, expr: &Expr) -> Result<Formula<Term>, Error> {
        let [rule @ Expr { kind: Kind::Name(name) | Kind::Call(name), .. }] = &expr.operands[..] else {
            return Err(self.error(expr, format!("expected `{atom}(RULE)` or `{atom}(RULE(i))`")));
        };
        if !self.knows_rules {
            return Err(self.error(expr, format!("`{atom}` stands only in properties, invariants and `final`")));
        }
        let mut rules = self.rules_named(name, rule.span)?;
        rules.retain(|&at| self.system.rules[at].processes(&self.system.terms).count() >= rule.operands.len());
        if rules.is_empty() {
            return Err(
                self.error(rule, format!("the rule `{name}` has fewer processes; give no other parameters here"))
            );
        }
        let given = rule.operands.iter().map(|process| self.argument(process, &processes()));
        let given = given.collect::<Result<Vec<Term>, _>>()?;
        let exist: Vec<Term> = given.iter().map(|&process| self.system.terms.within(process, &processes())).collect();
        let exist = self.system.terms.and(exist);
        if atom == "fires" {
            // The step is recorded in the next state, where a pointer may have moved.
            if !self.system.terms.reads(given.iter().copied()).is_empty() {
                return Err(self.error(rule, "bind the process first: `exists j. j = owner & fires(RULE(j))`"));
            }
            let fired = self.system.fired(trace, rules[0], &given);
            return Ok(Formula::Atom(self.system.terms.and([exist, fired])).next());
        }
        let system = &mut *self.system;
        let binders: Vec<Binder> = given.iter().map(|_| system.terms.binder("p", processes())).collect();
        let bound: Vec<Term> = binders.iter().map(|&binder| system.terms.bound(binder)).collect();
        let ways: Vec<Term> = rules.iter().map(|&at| system.rules[at].can_fire(&mut system.terms, &bound)).collect();
        let terms = &mut system.terms;
        let enabled = terms.or(ways);
        let enabled = terms.on_trace(enabled, trace);
        let enabled = terms.substitute(enabled, &binders.into_iter().zip(given).collect::<Vec<_>>());
        Ok(Formula::Atom(terms.and([exist, enabled])))
    }
}
