//! A rule system as an automaton for its initial states and a transducer for its steps.
//!
//! Each letter holds a copy of the shared variables. The transducer is right where the copies agree
//! and every code is a value, and [`System::invariant`] says that they always do. Certificates and
//! advice name the bits of this encoding, so their order is fixed.
//!
//! What automata cannot express gives an error whose message is the reason.

mod conditions;
mod fairness;
mod invariants;
mod letters;
mod steps;
#[cfg(test)]
mod tests;
mod translate;

pub use conditions::Conditions;
pub use invariants::Escape;

use std::cell::RefCell;

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::logic::{Formula, Hyper, Index, Quantifier};
use hyperreg_model::rules::{self, Binder, Goal, RuleSystem, State, Term, Terms};
use hyperreg_model::source::Source;

use crate::mso::Mso;
use crate::system::{Configuration, Problem, Property, Rule, System, Vocabulary};
use crate::{Bdd, Bdds, Nfa, Var, tuning};
use letters::{Letters, unfit_binder, unfit_terms};
use translate::Translator;

fn unfit(reason: impl std::fmt::Display) -> Failure {
    Error::usage(format!("automata cannot express this: {reason}")).into()
}

pub struct Encoding<'a> {
    g: &'a Bdds,
    rules: &'a RuleSystem,
    /// Those of the system, and those that the translation adds.
    terms: RefCell<Terms>,
    letters: Letters,
    /// For each rule, how many indices its relation uses.
    indices: Vec<usize>,
    initial: Nfa,
    /// The words that the types, the least size and the accepted invariants allow.
    known: Nfa,
    /// The system as written, in which a run may get stuck.
    pub system: System,
    /// Why the declared invariants are not used.
    pub escape: Option<Escape>,
}

/// The automaton of a closed formula about one configuration, or the transducer of one about two.
fn automaton(g: &Bdds, vocabulary: &Vocabulary, formula: &Formula) -> Outcome<Nfa> {
    let bit = |trace: usize, bit: usize| g.var((2 * bit + trace) as Var);
    Mso { g, bit: &bit, mark: &|index| mark(vocabulary, index) }.automaton(formula)
}

fn mark(vocabulary: &Vocabulary, index: Index) -> Var {
    (2 * vocabulary.width() + index.id) as Var
}

fn for_some(processes: &[Index], formula: Formula) -> Formula {
    processes.iter().rev().fold(formula, |formula, &process| formula.exists(process))
}

fn transducers(g: &Bdds, vocabulary: &Vocabulary, rules: &[Rule]) -> Outcome<Vec<Nfa>> {
    rules.iter().map(|rule| automaton(g, vocabulary, &for_some(&rule.processes, rule.relation.clone()))).collect()
}

/// The smaller of a deterministic and a nondeterministic automaton for the union.
fn union(g: &Bdds, parts: &[Nfa]) -> Outcome<Nfa> {
    let mut union = Nfa::empty();
    for chunk in parts.chunks(16) {
        union = chunk.iter().fold(union, |union, part| union.union(part)).shrink(g)?;
    }
    let (stored, attempt) = (union.store(g), Bdds::new(g.budget().share(tuning::MINIMIZING_WORK)));
    let minimal = stored.load(&attempt, |var| var).minimize(&attempt).ok();
    let minimal = minimal.filter(|minimal| minimal.len() <= union.len()).map(|minimal| minimal.store(&attempt));
    let minimal = minimal.filter(|_| attempt.check().is_ok());
    g.check()?;
    Ok(minimal.map_or(union, |minimal| minimal.load(g, |var| var)))
}

pub fn at_least(size: usize) -> Nfa {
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

fn letters(system: &RuleSystem) -> Outcome<Letters> {
    let terms = &system.terms;
    if terms.sorts[0].fixed.is_some() {
        return Err(unfit("the number of processes is fixed"));
    }
    let letters = Letters::new(system).map_err(unfit)?;
    let mut parameters = system.rules.iter().flat_map(|rule| &rule.parameters);
    let reason = parameters.find_map(|&parameter| unfit_binder(terms, parameter));
    reason.or_else(|| unfit_terms(terms, system.roots())).map_or(Ok(letters), |reason| Err(unfit(reason)))
}

/// The bits of a letter, or why automata cannot express the system or the property. It builds none.
pub fn width(system: &RuleSystem, property: &rules::Property) -> Result<usize, String> {
    let reason = |failure: Failure| failure.to_string();
    let letters = letters(system).map_err(reason)?;
    expressible(&system.terms, property).map_err(reason).map(|()| letters.vocabulary.width())
}

fn expressible(terms: &Terms, property: &rules::Property) -> Outcome<()> {
    let frozen = (!property.frozen.is_empty()).then(|| "a process is chosen before a trace".to_owned());
    frozen.or_else(|| unfit_terms(terms, property.atoms())).map_or(Ok(()), |reason| Err(unfit(reason)))
}

fn over_bits(terms: &mut Terms, letters: &Letters, property: &rules::Property, budget: &Budget) -> Outcome<Hyper> {
    expressible(terms, property)?;
    let (formula, mut translator) = (property.formula(), Translator::new(terms, letters, budget));
    let body = translator.temporal(&formula.body, &[])?;
    Ok(Hyper { prefix: formula.prefix, body, index_names: translator.index_names })
}

/// The formula of a property over the bits of a letter, for a system whose steps are given apart.
pub fn formula_over_bits(
    system: &mut RuleSystem,
    property: &rules::Property,
    source: &Source,
    budget: &Budget,
) -> Outcome<Hyper> {
    let letters = Letters::new(system).map_err(unfit)?;
    over_bits(&mut system.terms, &letters, property, budget).map_err(|failure| match failure {
        Failure::Error(error) => source.error(property.span, error.message).into(),
        stopped => stopped,
    })
}

impl<'a> Encoding<'a> {
    /// The system must record no steps: see [`RuleSystem::for_property`].
    pub fn new(g: &'a Bdds, rules: &'a RuleSystem) -> Outcome<Encoding<'a>> {
        let (mut letters, mut terms) = (letters(rules)?, rules.terms.clone());
        let mut with_copies = |variable| match letters.fields[&variable].process {
            Some(_) => (variable, variable),
            None => (variable, letters.copies(&mut terms, variable)),
        };
        let copies: Vec<_> = rules.terms.state_variables().map(&mut with_copies).collect();
        let (mut relations, mut indices) = (Vec::new(), Vec::new());
        for rule in &rules.rules {
            let tangled = || unfit(format!("the rule `{}` makes free choices for pairs of processes", rule.name));
            let relation = steps::relation(&mut terms, &letters, &copies, rule).ok_or_else(tangled)?;
            let mut translator = Translator::new(&mut terms, &letters, g.budget());
            let processes = rule.processes(&rules.terms).map(|process| translator.bind(process)).collect();
            relations.push(Rule { processes, relation: translator.formula(relation)? });
            indices.push(translator.index_names.len());
        }
        let vocabulary = &letters.vocabulary;
        let start = Translator::new(&mut terms, &letters, g.budget()).formula(rules.initial)?;
        let formed = automaton(g, vocabulary, &Formula::all(letters.well_formed()))?;
        let known = formed.intersect(g, &at_least(terms.sorts[0].least))?.minimize(g)?;
        let initial = automaton(g, vocabulary, &start)?.intersect(g, &known)?.minimize(g)?;
        let steps = transducers(g, vocabulary, &relations)?;
        let system = System {
            rules: relations,
            invariant: (formed.minimize(g)? != Nfa::universal()).then(|| formed.store(g)),
            ..System::new(vocabulary.clone(), initial.store(g), union(g, &steps)?.store(g))
        };
        let mut encoding =
            Encoding { g, rules, terms: terms.into(), letters, indices, initial, known, system, escape: None };
        encoding.assume_invariants(&steps)?;
        g.check()?;
        Ok(encoding)
    }

    fn translate<T>(&self, work: impl FnOnce(&mut Translator) -> Outcome<T>) -> Outcome<T> {
        work(&mut Translator::new(&mut self.terms.borrow_mut(), &self.letters, self.g.budget()))
    }

    fn language(&self, formula: &Formula) -> Outcome<Nfa> {
        automaton(self.g, &self.letters.vocabulary, formula)
    }

    /// The words in which a condition holds for some values of its free binders.
    fn words(&self, condition: impl FnOnce(&mut Terms) -> Term) -> Outcome<Nfa> {
        self.language(&self.translate(|translator| {
            let condition = condition(translator.terms);
            let free: Vec<Binder> = translator.terms.free(condition).to_vec();
            let closed = translator.terms.exists(&free, condition);
            translator.formula(closed)
        })?)
    }

    /// Whether one of these configurations, or the source of one of these steps, is not known to be unreachable.
    fn meets_known(&self, words: &Nfa) -> Outcome<bool> {
        let possible = !self.known.intersect(self.g, words)?.is_empty();
        Ok(self.g.check().map(|()| possible)?)
    }

    /// The state that a word stands for. Bits beyond those of the variables are ignored.
    fn decode(&self, word: &Configuration) -> Option<State> {
        self.letters.decode(&self.rules.terms, word)
    }

    /// The problem of a property. A run that is stuck repeats its last configuration, so that no violation
    /// hides behind a later deadlock. A formula that becomes a safety problem comes with it, to explain a violation.
    pub fn problem(&self, property: &rules::Property) -> Outcome<(Problem, Option<Hyper>)> {
        let g = self.g;
        let safety = |bad: Nfa| -> Outcome<Problem> {
            let problem = Problem { system: self.system.clone(), property: Property::Safety { bad: bad.store(g) } };
            Ok(g.check().map(|()| problem)?)
        };
        if let Goal::Safety(checks) = &property.goal {
            let bad = self.words(|terms| {
                let good = terms.and(checks.iter().map(|check| check.holds));
                terms.not(good)
            });
            return Ok((safety(bad?)?, None));
        }
        let formula = over_bits(&mut self.terms.borrow_mut(), &self.letters, property, g.budget())?;
        if let Some(condition) = state_invariant(&formula) {
            return Ok((safety(self.language(&!condition)?)?, Some(formula)));
        }
        let (system, formula) =
            if property.is_fair { self.with_fairness(formula)? } else { (self.system.clone(), formula) };
        let system = if self.meets_known(&self.system.deadlocks(g)?)? { system.stuttering(g)? } else { system };
        g.check()?;
        Ok((Problem { system, property: Property::Formula(formula) }, None))
    }
}
