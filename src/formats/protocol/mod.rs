//! The protocol language, which `docs/language.md` describes. A protocol compiles to the automata of a
//! [`System`].
//!
//! Each letter holds a copy of the shared variables. The transducer is right where the copies agree
//! and every code is a value, and [`System::invariant`] says that they always do.

mod fairness;
mod invariants;
mod lint;
mod parse;
mod rules;
#[cfg(test)]
mod tests;

pub(crate) use parse::{MOST_VALUES, is_usable_name};

use super::hyperltl_mso::{self, Scope};
use super::syntax::Expr;
use super::templates;
use crate::automata::{Bdd, Bdds, Nfa, Var};
use crate::error::{Error, Outcome, nearest};
use crate::logic::mso::{Mso, once};
use crate::logic::{Atom, Formula, Hyper, Index, Quantifier};
use crate::model::{Problem, Property, Rule, System, Vocabulary};
use crate::proof::regular::Rejection;
use crate::source::{Source, Span};
use parse::Text;
use rules::Compiled;

/// The work that may go into determinizing the transducer, which is often but not always smaller.
const MINIMIZING: u64 = 2_000_000;

pub(crate) struct Protocol<'a> {
    g: &'a Bdds,
    source: &'a Source,
    text: Text,
    rules: Vec<Compiled>,
    /// The transducer of each rule.
    steps: Vec<Nfa>,
    initial: Nfa,
    /// The configurations that the types, the least size and the accepted invariants allow.
    known: Nfa,
    /// Those in which no rule can fire, and which are not declared final.
    deadlocks: Nfa,
    /// Whether any is without a step, final or not.
    can_stop: bool,
    /// The system as written, in which a run may get stuck.
    pub system: System,
    /// Why the declared invariants are not used.
    pub rejection: Option<Rejection>,
}

/// A property that a protocol declares.
pub(crate) struct Declared {
    pub name: String,
    pub text: String,
    pub expected: Option<bool>,
    /// As [`Protocol::problem`] gives it.
    pub problem: (Problem, Option<Hyper>),
}

/// The automaton of a closed formula about one configuration, or the transducer of one about two.
fn automaton(g: &Bdds, vocabulary: &Vocabulary, formula: &Formula) -> Outcome<Nfa> {
    let bit = |trace: usize, bit: usize| g.var((2 * bit + trace) as Var);
    Mso { g, bit: &bit, mark: &|index| mark(vocabulary, index) }.automaton(formula)
}

fn mark(vocabulary: &Vocabulary, index: Index) -> Var {
    (2 * vocabulary.width() + index.id) as Var
}

/// The transducer of a rule, whose letters also have these variables to mark each of its processes.
pub(crate) fn marked_transducer(g: &Bdds, vocabulary: &Vocabulary, rule: &Rule) -> Outcome<(Nfa, Vec<Var>)> {
    let marks: Vec<Var> = rule.processes.iter().map(|&process| mark(vocabulary, process)).collect();
    let steps = automaton(g, vocabulary, &rule.relation)?;
    Ok((marks.iter().try_fold(steps, |steps, &mark| steps.intersect(g, &once(g.var(mark))))?, marks))
}

fn for_some(processes: &[Index], formula: Formula) -> Formula {
    processes.iter().rev().fold(formula, |formula, &process| formula.exists(process))
}

fn transducer(g: &Bdds, vocabulary: &Vocabulary, rule: &Rule) -> Outcome<Nfa> {
    automaton(g, vocabulary, &for_some(&rule.processes, rule.relation.clone()))
}

/// The smaller of a deterministic and a nondeterministic automaton for the union.
fn union(g: &Bdds, parts: &[Nfa]) -> Outcome<Nfa> {
    let mut union = Nfa::empty();
    for chunk in parts.chunks(16) {
        union = chunk.iter().fold(union, |union, part| union.union(part)).shrink(g)?;
    }
    let (stored, attempt) = (union.store(g), Bdds::new(g.budget().share(MINIMIZING)));
    let minimal = stored.load(&attempt, |var| var).minimize(&attempt).ok();
    let minimal = minimal.filter(|minimal| minimal.len() <= union.len()).map(|minimal| minimal.store(&attempt));
    let minimal = minimal.filter(|_| attempt.check().is_ok());
    g.check()?;
    Ok(minimal.map_or(union, |minimal| minimal.load(g, |var| var)))
}

/// Every code is a value, and the copies of each shared variable agree.
fn well_formed(vocabulary: &Vocabulary) -> Formula {
    let at = Index { id: 0, is_set: false };
    Formula::all(vocabulary.variables.iter().map(|variable| {
        let values = variable.domain.values().map(|value| variable.holds(&value, 0, at));
        match variable.shared {
            true => Formula::any(values.map(|holds| holds.forall(at))),
            false => Formula::any(values).forall(at),
        }
    }))
}

fn at_least(size: usize) -> Nfa {
    let edges = (0..=size).map(|state| vec![(Bdd::TRUE, size.min(state + 1))]).collect();
    Nfa { initial: vec![0], accepting: (0..=size).map(|state| state == size).collect(), edges }
}

/// The condition that a formula asks of every reachable configuration, if it asks nothing else.
fn state_invariant(formula: &Hyper) -> Option<Formula> {
    fn inside(formula: &Formula) -> Option<Formula> {
        match formula.unquoted() {
            Formula::Always(condition) if !condition.has_temporal() => Some((**condition).clone()),
            Formula::Quantified(Quantifier::Forall, index, body) => Some(inside(body)?.forall(*index)),
            Formula::And(parts) => parts.iter().map(inside).collect::<Option<Vec<_>>>().map(Formula::all),
            _ => None,
        }
    }
    matches!(&formula.prefix[..], [trace] if trace.quantifier == Quantifier::Forall).then(|| inside(&formula.body))?
}

impl Text {
    fn condition(&self, source: &Source, expr: &Expr) -> Result<Formula, Error> {
        Scope::new(source, self.names()).condition(expr)
    }

    /// Finds the mistakes of definitions where they stand, also in those that nothing uses.
    fn check_definitions(&self, source: &Source) -> Result<(), Error> {
        for (number, definition) in self.definitions.iter().enumerate() {
            let mut names = self.names();
            names.definitions = &self.definitions[..number];
            let mut scope = Scope::new(source, names);
            definition.parameters.iter().try_for_each(|(name, span)| scope.bind(name, *span).map(drop))?;
            scope.cases(&definition.body)?;
        }
        Ok(())
    }

    /// The condition on initial configurations, and where each initial value is missing or outside its type.
    fn start(&self, source: &Source) -> Result<(Formula, Vec<(Span, Formula)>), Error> {
        let (mut parts, mut faults) = (Vec::new(), Vec::new());
        for (number, value) in &self.initial_values {
            let (variable, mut scope) = (&self.vocabulary.variables[*number], Scope::new(source, self.names()));
            let at = if variable.shared { scope.fresh("i") } else { scope.bind("i", value.span)? };
            let (holds, possible) = rules::assignment(&mut scope, variable, Some(value), (0, at))?;
            let part = possible.clone().implies(holds);
            parts.push(if variable.shared { part } else { part.forall(at) });
            faults.push((value.span, (!possible).exists(at)));
        }
        self.initial.iter().try_for_each(|condition| self.condition(source, condition).map(|part| parts.push(part)))?;
        Ok((Formula::all(parts), faults))
    }
}

impl<'a> Protocol<'a> {
    pub fn read(g: &'a Bdds, source: &'a Source) -> Outcome<Protocol<'a>> {
        let text = parse::parse(source)?;
        let vocabulary = &text.vocabulary;
        let language = |formula: &Formula| automaton(g, vocabulary, formula);
        text.check_definitions(source)?;
        let (start, faults) = text.start(source)?;
        let mut rules = Vec::new();
        for rule in &text.rules {
            g.check()?;
            rules.push(rules::compile(source, text.names(), rule)?);
        }
        fairness::check(source, &text)?;
        let finals = text.finals.iter().map(|condition| text.condition(source, condition));
        let finals = Formula::any(finals.collect::<Result<Vec<_>, _>>()?);

        let formed = language(&well_formed(vocabulary))?;
        let known = formed.intersect(g, &at_least(text.least_size))?.minimize(g)?;
        let initial = language(&start)?.intersect(g, &known)?.minimize(g)?;
        for (span, fault) in faults {
            let is_faulty = !initial.intersect(g, &language(&fault)?)?.is_empty();
            if g.check().map(|()| is_faulty)? {
                let cause = "this initial value can be outside its variable's type, or be read from a missing process";
                return Err(source.error(span, cause).into());
            }
        }
        let steps = rules.iter().map(|rule| transducer(g, vocabulary, &rule.rule)).collect::<Outcome<Vec<_>>>()?;
        let system = System {
            rules: rules.iter().map(|rule| rule.rule.clone()).collect(),
            invariant: (formed.minimize(g)? != Nfa::universal()).then(|| formed.store(g)),
            ..System::new(vocabulary.clone(), initial.store(g), union(g, &steps)?.store(g))
        };
        let finals = language(&finals)?;
        let (deadlocks, can_stop, rejection) = (Nfa::empty(), false, None);
        let mut protocol =
            Protocol { g, source, text, rules, steps, initial, known, deadlocks, can_stop, system, rejection };
        protocol.assume_invariants()?;
        let stuck = protocol.system.deadlocks(g)?;
        protocol.can_stop = protocol.is_possible(&stuck)?;
        protocol.deadlocks = stuck.difference(g, &finals)?.reduce(g)?;
        g.check()?;
        Ok(protocol)
    }

    fn language(&self, formula: &Formula) -> Outcome<Nfa> {
        automaton(self.g, &self.text.vocabulary, formula)
    }

    /// Whether one of these configurations, or the source of one of these steps, is not known to be unreachable.
    fn is_possible(&self, words: &Nfa) -> Outcome<bool> {
        let possible = !self.known.intersect(self.g, words)?.is_empty();
        Ok(self.g.check().map(|()| possible)?)
    }

    /// Whether the rule's guard can hold while one of its assignments has no value.
    fn can_block(&self, rule: &Compiled) -> Outcome<bool> {
        let blocked = || for_some(&rule.rule.processes, rule.guard.clone().and(!rule.enabled.clone()));
        Ok(rule.may_block && self.is_possible(&self.language(&blocked())?)?)
    }

    /// The problem of a formula or a template. A run that is stuck repeats its last configuration, so
    /// that no violation hides behind a later deadlock.
    /// A formula that becomes a safety problem comes with it, to explain a violation.
    pub fn problem(&self, source: &Source, expr: &Expr, fair: bool) -> Outcome<(Problem, Option<Hyper>)> {
        let safety =
            |bad: &Nfa| Problem { system: self.system.clone(), property: Property::Safety { bad: bad.store(self.g) } };
        if templates::is_deadlock_freedom(source, expr)? {
            return Ok((safety(&self.deadlocks), None));
        }
        let formula = hyperltl_mso::elaborate(source, expr, self.text.names())?;
        if let Some(condition) = state_invariant(&formula) {
            return Ok((safety(&self.language(&!condition)?), Some(formula)));
        }
        let (system, formula) = if fair { self.with_fairness(formula)? } else { (self.system.clone(), formula) };
        let system = if self.can_stop { system.stuttering(self.g)? } else { system };
        Ok((Problem { system, property: Property::Formula(formula) }, None))
    }

    /// The declared properties, or the one of this name.
    pub fn properties(&self, only: Option<&str>) -> Outcome<Vec<Declared>> {
        let (all, mut chosen) = (&self.text.properties, Vec::new());
        for property in all.iter().filter(|property| only.is_none_or(|name| name == property.name)) {
            chosen.push(Declared {
                name: property.name.clone(),
                text: self.source.slice(property.formula.span).to_owned(),
                expected: property.expected,
                problem: self.problem(self.source, &property.formula, property.fair)?,
            });
        }
        match only {
            _ if !chosen.is_empty() => Ok(chosen),
            Some(name) if !all.is_empty() => {
                let hint = nearest(name, all.iter().map(|property| property.name.as_str()));
                Err(Error::usage(format!("{} has no property `{name}`{hint}", self.source.name())).into())
            }
            _ => Err(self.source.error(self.source.end(), "declare a `property`, or pass --formula").into()),
        }
    }
}

fn equal(i: Index, j: Index) -> Formula {
    Formula::Atom(Atom::Equal(i, j))
}
