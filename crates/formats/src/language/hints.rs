//! The hints that follow a property.

use hyperreg_model::error::Error;
use hyperreg_model::logic::{Formula, Hyper, Quantifier};
use hyperreg_model::rules::{Binder, Domain, Hint, Kind, MONITOR_WORDS, Node, Property, Rule, Term, Terms};
use hyperreg_model::source::Span;
use itertools::Itertools;

use super::parse::{Call, HintText, Name, Parameter};
use super::scope::{Binding, Scope};
use super::types::{Leaf, Scalar, Selector, processes};
use crate::syntax::Expr;

/// Whether a formula speaks of more than one step.
fn looks_further(formula: &Formula<Term>) -> bool {
    formula.contains(&|part| match part {
        Formula::Next(state) => state.has_temporal(),
        _ => part.is_temporal(),
    })
}

/// Whether the terms read only variables of the state, and only on universal traces.
fn are_of_universal_runs(terms: &Terms, roots: Vec<Term>, formula: &Hyper<Term>) -> bool {
    terms.subterms(roots).into_iter().all(|term| match *terms.node(term) {
        Node::Read { variable, trace, .. } => {
            formula.prefix[trace].quantifier == Quantifier::Forall && terms.variable(variable).kind != Kind::Choice
        }
        _ => true,
    })
}

impl Scope<'_> {
    pub fn hints(&mut self, texts: &[HintText], property: &Property) -> Result<Vec<Hint>, Error> {
        let formula = property.formula();
        self.bound.clear();
        let words: Vec<&str> = MONITOR_WORDS.into_iter().filter(|word| !self.is_taken(word)).collect();
        let words: Vec<Binder> = words.iter().map(|word| self.system.terms.binder(word, Domain::boolean())).collect();
        for binder in words.into_iter().chain(property.outermost()) {
            let value = Binding::Value(self.bound_value(binder).leaves());
            self.bound.push((self.system.terms.binder_name(binder).to_owned(), value));
        }
        self.traces = formula.prefix.iter().map(|trace| trace.name.clone()).collect();
        self.unsuffixed = (self.traces.len() == 1).then_some(0);
        let mut hints = Vec::new();
        for text in texts {
            let outer = self.bound.len();
            self.bindings = 0;
            hints.extend(self.hint(text, &formula, property)?);
            self.bound.truncate(outer);
            if let HintText::Prophecy { name, .. } | HintText::Pick { name, .. } | HintText::Closure { name, .. } = text
                && let Some(
                    &(Hint::Prophecy { variable, .. } | Hint::Pick { variable, .. } | Hint::Closure { variable, .. }),
                ) = hints.last()
            {
                let (term, declared) = (self.system.terms.unchanged(variable, 0), self.system.terms.variable(variable));
                let path = declared.indices.iter().copied().map(Selector::Index).collect();
                let leaf = Leaf { path, scalar: Scalar::new(term, declared.domain.clone()) };
                self.push((&name.0, name.1), Binding::Value(vec![leaf]), false)?;
            }
        }
        Ok(hints)
    }

    fn rank(&mut self, expr: &Expr) -> Result<Term, Error> {
        match self.scalar(expr)? {
            it if it.values.is_boolean() || it.values.as_range().is_some() => self.checked(it.term, expr.span),
            _ => Err(self.error(expr, "a part of a rank is a number, a condition or a `count`")),
        }
    }

    fn bind_all(&mut self, parameters: &[Parameter]) -> Result<Vec<Binder>, Error> {
        parameters.iter().map(|it| self.bind(&it.name.0, it.name.1, it.of_type.as_ref())).collect()
    }

    /// A binder for each domain, of which the first get these names.
    fn bind_as(&mut self, names: &[Name], domains: Vec<Domain>) -> Result<Vec<Binder>, Error> {
        let mut binders = Vec::new();
        for (at, domain) in domains.into_iter().enumerate() {
            let is_process = domain == processes();
            binders.push(self.system.terms.binder(names.get(at).map_or("v", |name| &name.0), domain));
            if let Some((name, span)) = names.get(at) {
                let value = Binding::Value(self.bound_value(binders[at]).leaves());
                self.push((name, *span), value, is_process)?;
            }
        }
        Ok(binders)
    }

    /// The rules of a call, each with its place and the types of its parameters.
    fn called<T>(&self, rules: &[Rule], call: &Call<T>) -> Result<Vec<(usize, Vec<Domain>)>, Error> {
        let (Call { rule: (name, span), arguments }, terms) = (call, &self.system.terms);
        let domains =
            |rule: &Rule| rule.parameters.iter().map(|&it| terms.binder_domain(it).clone()).collect::<Vec<_>>();
        let mut found: Vec<_> =
            rules.iter().enumerate().filter(|it| it.1.name == *name).map(|it| (it.0, domains(it.1))).collect();
        if found.is_empty() {
            self.rules_named(name, *span)?;
        }
        found.retain(|(_, domains)| domains.len() >= arguments.len());
        if found.is_empty() {
            return Err(self.source.error(*span, format!("the rule `{name}` has fewer parameters")));
        }
        Ok(found)
    }

    fn witness(&self, formula: &Hyper<Term>, (name, span): &Name) -> Result<usize, Error> {
        let trace = self.trace_named((name, *span))?;
        match formula.prefix[trace].quantifier {
            Quantifier::Exists => Ok(trace),
            Quantifier::Forall => Err(self.source.error(*span, "a witness is an existential trace")),
        }
    }

    fn helpful(&mut self, rule: Option<&Call<Name>>, when: &Expr) -> Result<Hint, Error> {
        let (mut groups, mut binders) = (Vec::new(), Vec::new());
        if let Some(Call { rule: (name, span), arguments }) = rule {
            let (rules, fairness) = (self.rules_named(name, *span)?, &self.system.fairness);
            groups.extend((0..fairness.len()).filter(|&at| rules.iter().any(|it| fairness[at].rules.contains(it))));
            let Some(&first) = groups.first() else {
                return Err(self.source.error(*span, format!("no fairness is declared for `{name}`")));
            };
            let mut domains = self.system.owner_domains(&fairness[first]);
            domains.resize(domains.len().max(arguments.len()), processes());
            binders = self.bind_as(arguments, domains)?;
        }
        Ok(Hint::Helpful { groups, binders, when: self.whole_condition(when)? })
    }

    /// One hint for each pair of rules with these names.
    fn answers(
        &mut self,
        (trace, property): (usize, &Property),
        (question, answer): (&Call<Name>, &Call<Expr>),
        when: Option<&Expr>,
    ) -> Result<Vec<Hint>, Error> {
        let rules = self.system.for_property(property).map_or_else(|| self.system.rules.clone(), |system| system.rules);
        let (questions, answers) = (self.called(&rules, question)?, self.called(&rules, answer)?);
        let (outer, mut hints) = (self.bound.len(), Vec::new());
        for ((asked, theirs), (rule, domains)) in questions.into_iter().cartesian_product(answers) {
            let (theirs, own) = (self.bind_as(&question.arguments, theirs)?, self.bind_as(&[], domains.clone())?);
            let mut parts = vec![when.map_or(Ok(Term::TRUE), |when| self.whole_condition(when))?];
            for ((argument, &parameter), domain) in answer.arguments.iter().zip(&own).zip(&domains) {
                let (value, terms) = (self.argument(argument, domain)?, &mut self.system.terms);
                let parameter = terms.bound(parameter);
                parts.push(terms.equal(parameter, value));
            }
            self.bound.truncate(outer);
            let (binders, when) = ([theirs, own].concat(), self.system.terms.and(parts));
            hints.push(Hint::Answer { trace, asked, rule, binders, when });
        }
        Ok(hints)
    }

    /// The condition on one step in a prophecy. `other` is the rest of what the prophecy reads, and `span` covers both.
    /// It binds `own` itself.
    fn foreseen(
        &mut self,
        step: &Expr,
        (other, span): (Term, Span),
        own: &[Binder],
        property: &Property,
    ) -> Result<Formula<Term>, Error> {
        let (condition, mut atoms) = (self.formula(step)?, vec![other]);
        if looks_further(&condition) {
            return Err(self.error(step, "expected a condition on one step, with no temporal operator but `X`"));
        }
        condition.visit_atoms(&mut |&atom| atoms.push(atom));
        let terms = &self.system.terms;
        let is_later = |it: &Binder| !own.contains(it) && !property.frozen.contains(it);
        let cause = if !are_of_universal_runs(terms, atoms.clone(), &property.formula()) {
            "a prophecy speaks of the universal traces alone, and of no name from a hint"
        } else if atoms.iter().any(|&atom| terms.free(atom).iter().any(is_later)) {
            "a prophecy comes before the existential traces, and can name nothing that is bound after them"
        } else if terms.has_sets(atoms.iter().copied()) {
            "a prophecy cannot speak of sets of processes"
        } else if let Some(cause) = self.misplaced_steps(property, &atoms) {
            cause
        } else {
            return Ok(condition);
        };
        Err(self.source.error(span, cause))
    }

    fn pick(
        &mut self,
        (name, of_type): (&Name, &Expr),
        (fits, once): (&Expr, &Expr),
        property: &Property,
    ) -> Result<Hint, Error> {
        let (domain, span, once) = (self.domain(of_type)?, fits.span.to(once.span), self.whole_condition(once)?);
        let binder = self.bind_as(std::slice::from_ref(name), vec![domain.clone()])?[0];
        let fits = self.foreseen(fits, (once, span), &[binder], property)?;
        let variable = self.system.terms.add_variable(&name.0, &[], domain, Kind::Choice, name.1);
        Ok(Hint::Pick { variable, binder, fits, once })
    }

    fn prophecy(
        &mut self,
        (name, indices, of_type): (&Name, &[Parameter], &Expr),
        (value, when): (&Expr, &Expr),
        property: &Property,
    ) -> Result<Hint, Error> {
        let (binders, domain) = (self.bind_all(indices)?, self.domain(of_type)?);
        let foretold = self.argument(value, &domain)?;
        let step = self.foreseen(when, (foretold, value.span.to(when.span)), &binders, property)?;
        let terms = &mut self.system.terms;
        let domains: Vec<Domain> = binders.iter().map(|&binder| terms.binder_domain(binder).clone()).collect();
        let variable = terms.add_variable(&name.0, &domains, domain, Kind::Choice, name.1);
        terms.variables[variable.0 as usize].indices = binders.into_iter().collect();
        Ok(Hint::Prophecy { variable, value: foretold, when: step })
    }

    fn closure(&mut self, name: &Name, index: &Parameter, expr: &Expr, formula: &Hyper<Term>) -> Result<Hint, Error> {
        let binder = self.bind(&index.name.0, index.name.1, index.of_type.as_ref())?;
        let (pointer, terms) = (self.scalar(expr)?.term, &mut self.system.terms);
        let (own, domain) = (terms.bound(binder), terms.binder_domain(binder).clone());
        let is_pointer = matches!(terms.node(pointer), Node::Read { variable, arguments, .. }
            if arguments[..] == [own] && terms.pointer_sort(*variable).is_some_and(|it| domain.as_sort() == Some(it)));
        if !is_pointer {
            let cause =
                format!("expected a variable that gives `{}` another of its type, such as `next[{0}]`", index.name.0);
            return Err(self.error(expr, cause));
        }
        if !are_of_universal_runs(terms, vec![pointer], formula) {
            return Err(self.error(expr, "a closure follows a variable of a universal trace"));
        }
        let variable = terms.add_variable(&name.0, &[domain.clone(), domain], Domain::boolean(), Kind::Choice, name.1);
        Ok(Hint::Closure { variable, pointer })
    }

    fn hint(&mut self, text: &HintText, formula: &Hyper<Term>, property: &Property) -> Result<Vec<Hint>, Error> {
        Ok(vec![match text {
            HintText::Invariant(condition) => Hint::Invariant(self.whole_condition(condition)?),
            HintText::Rank(parts) => Hint::Rank(parts.iter().map(|part| self.rank(part)).collect::<Result<_, _>>()?),
            HintText::RankOfEach { each, from, rank } => {
                let binders = self.bind_all(each)?;
                let is_element = |&binder: &Binder| self.system.terms.binder_domain(binder).as_sort().is_some();
                if from.is_some() && !matches!(&binders[..], [only] if is_element(only)) {
                    return Err(self
                        .source
                        .error(each[0].name.1, "`from` follows one process, or one value of a sort"));
                }
                Hint::RankOfEach { binders, rank: self.rank(rank)?, from: *from }
            }
            HintText::Helpful { rule, when } => self.helpful(rule.as_ref(), when)?,
            HintText::Start { trace, condition } => {
                self.witness(formula, trace)?;
                Hint::Start(self.whole_condition(condition)?)
            }
            HintText::Answer { trace, asked, answer, when } => {
                return self.answers((self.witness(formula, trace)?, property), (asked, answer), when.as_ref());
            }
            HintText::Keep { trace, condition } => {
                self.witness(formula, trace)?;
                Hint::Keep(self.whole_condition(condition)?)
            }
            HintText::Aim { trace, condition } => {
                Hint::Aim { trace: self.witness(formula, trace)?, condition: self.whole_condition(condition)? }
            }
            HintText::Pick { name, of_type, fits, once } => self.pick((name, of_type), (fits, once), property)?,
            HintText::Prophecy { name, indices, of_type, value, when } => {
                self.prophecy((name, indices, of_type), (value, when), property)?
            }
            HintText::Closure { name, index, pointer } => self.closure(name, index, pointer, formula)?,
            HintText::Witness { trace: witness, copies: original, exchanged } => {
                let [trace, copies] = [witness, original].map(|(name, span)| self.trace_named((name, *span)));
                let (trace, copies) = (trace?, copies?);
                let [own, other] = [trace, copies].map(|at| formula.prefix[at].quantifier);
                if own != Quantifier::Exists || other != Quantifier::Forall || copies >= trace {
                    let cause = "a witness is an existential trace, and copies a universal one that is bound before it";
                    return Err(self.source.error(witness.1.to(original.1), cause));
                }
                let terms = &self.system.terms;
                let process = |(name, span): &Name| {
                    let is_it =
                        |&&it: &&Binder| terms.binder_name(it) == name && *terms.binder_domain(it) == processes();
                    let cause =
                        || format!("`{name}` is no process that is bound before `{}` and named in the body", witness.0);
                    property.frozen.iter().rfind(is_it).copied().ok_or_else(|| self.source.error(*span, cause()))
                };
                let exchanged = exchanged.as_ref().map(|[one, other]| Ok::<_, Error>((process(one)?, process(other)?)));
                Hint::Witness { trace, copies, exchanged: exchanged.transpose()? }
            }
        }])
    }
}
