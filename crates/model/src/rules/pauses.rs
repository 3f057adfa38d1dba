//! Comparison of runs up to stuttering, by letting each run pause.
//!
//! Two runs show the same sequence of observations, with repeats removed, exactly if every way to insert
//! finite pauses into them passes this test: the observations are equal as long as both change in the same
//! steps, and when only one changes, the other does so later. If the sequences first differ in a value, some
//! pauses line up all changes up to that one. If one sequence ends early, some pauses line up all its
//! changes. Pauses keep a fair run fair, and an unfair one unfair.
//!
//! This needs all traces to be universal, and the rest of the formula to ignore repeats on each trace.

use super::{Binder, Domain, Kind, Property, Rule, RuleSystem, Term, Terms, Update, Var, for_all};
use crate::logic::{Binary, Formula};
use crate::source::Span;

/// What an observer sees: each term on trace 0, for all values of its binders.
pub(crate) type Observation = Vec<(Vec<Binder>, Term)>;

/// The hidden variables of a property that compares runs up to stuttering. They are no part of the state
/// until [`RuleSystem::for_property`] makes them so.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    /// That the last step was a pause, although a rule could have fired.
    paused: Option<Var>,
    /// For each observation, that the last step changed it.
    changed: Vec<(Var, Observation)>,
}

fn flag(terms: &mut Terms, name: &str) -> Var {
    let name = format!("_{name}{}", terms.variables.len());
    terms.add_variable(&name, &[], Domain::boolean(), Kind::Choice, Span::default())
}

/// That an observation is the same under two readings of its terms.
fn agrees(terms: &mut Terms, observation: &Observation, mut both: impl FnMut(&mut Terms, Term) -> [Term; 2]) -> Term {
    let mut parts = Vec::new();
    for (binders, term) in observation {
        let [left, right] = both(terms, *term);
        let same = terms.equal(left, right);
        parts.push(for_all(terms, binders, same));
    }
    terms.and(parts)
}

impl Pauses {
    /// That two traces show the same sequence of observations, or with `is_whole` false, that one
    /// sequence begins the other.
    pub fn compare(
        &mut self,
        terms: &mut Terms,
        observation: Observation,
        traces: [usize; 2],
        is_whole: bool,
    ) -> Formula<Term> {
        let same = agrees(terms, &observation, |terms, term| traces.map(|trace| terms.on_trace(term, trace)));
        let changed = flag(terms, "changed");
        self.changed.push((changed, observation));
        let [left, right] = traces.map(|trace| terms.read(changed, trace, &[]));
        let (in_step, parted) = (Formula::Atom(terms.equal(left, right)), Formula::Atom(terms.differ(left, right)));
        let binary = |operator, left, right| Formula::Binary(operator, Box::new(left), Box::new(right));
        let mut parts = vec![binary(Binary::WeakUntil, Formula::Atom(same), parted.clone())];
        for (trace, changes) in traces.into_iter().zip([left, right]).filter(|_| is_whole) {
            let rests = Formula::Atom(terms.not(changes)).always();
            let stays_behind = binary(Binary::Until, in_step.clone(), parted.clone().and(rests));
            parts.push((!stays_behind).or(self.never_end(terms, trace)));
        }
        Formula::all(parts)
    }

    /// That the trace pauses for ever although a rule could fire, and so stands for no run.
    pub fn never_end(&mut self, terms: &mut Terms, trace: usize) -> Formula<Term> {
        let paused = *self.paused.get_or_insert_with(|| flag(terms, "paused"));
        Formula::Atom(terms.read(paused, trace, &[])).always().eventually()
    }

    pub(crate) fn are_needed(&self) -> bool {
        !self.changed.is_empty()
    }
}

impl RuleSystem {
    /// The system on which a property is decided, if that is not this one: without the record of steps that
    /// only other properties read, and with the specifications and the pauses that this one needs.
    pub fn for_property(&self, property: &Property) -> Option<RuleSystem> {
        let (atoms, pauses) = (property.atoms(), &property.pauses);
        let (is_compared, mut read) = (self.is_compared(&atoms), atoms.clone());
        for hint in property.hints.iter().filter(|_| !is_compared) {
            if let super::Hint::Prophecy { when, .. } | super::Hint::Pick { fits: when, .. } = hint {
                when.visit_atoms(&mut |&atom| read.push(atom));
            }
        }
        let mut plain = self.without_history(&read);
        if is_compared {
            plain.get_or_insert_with(|| self.clone()).add_specifications(&atoms);
        }
        if !pauses.are_needed() {
            return plain;
        }
        let mut system = plain.unwrap_or_else(|| self.clone());
        let stuck = system.stuck();
        let (terms, own) = (&mut system.terms, system.rules.len());
        system.rules.push(Rule::new("(pause)", Vec::new(), Term::TRUE, Vec::new()));
        for (place, rule) in system.rules.iter_mut().enumerate() {
            for (variable, observation) in &pauses.changed {
                let stays = agrees(terms, observation, |terms, before| {
                    let after =
                        terms.map_reads(before, &mut |terms, variable, _, arguments| match rule.update(variable) {
                            Some(value) => terms.select(variable, value, arguments),
                            None => terms.read(variable, 0, arguments),
                        });
                    [before, after]
                });
                rule.updates.push(Update { variable: *variable, value: terms.not(stays) });
            }
            let value = if place == own { terms.not(stuck) } else { Term::FALSE };
            rule.updates.extend(pauses.paused.map(|variable| Update { variable, value }));
        }
        for flag in pauses.changed.iter().map(|(flag, _)| *flag).chain(pauses.paused) {
            terms.variables[flag.0 as usize].kind = Kind::Hidden;
            let is_set = terms.read(flag, 0, &[]);
            let is_clear = terms.not(is_set);
            system.initial = terms.and([system.initial, is_clear]);
        }
        Some(system)
    }
}
