//! The argument that the invariants and the hints spell out, without a sample or a search for lemmas.
//!
//! Samples would only be in its way. An answer such as `put(2 * n)` leaves the few numbers that they have, and a
//! helpful rule may seem needless in them.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{
    Argument, Case, Cases, Deduction, Draft, Goals, Limit, Obligation, Open, Product, Proof, Session, Stored, Strategy,
};
use hyperreg_model::error::{Error, ErrorKind, Failure, Outcome};
use hyperreg_model::rules::{Hint, Property, Term, Terms};
use hyperreg_prover::{Finding, STATED_GOAL_WORK, close_all, close_stated, is_inductive};
use hyperreg_race::portfolio::attempt;
use itertools::Itertools;

use crate::advice::{Advice, Suggestions, about_monitor, part};
use crate::describe::Writer;
use crate::{closures, guesses, limit, tuning, witnesses};

/// The lemmas and the deductions of a case. Those without a subject are assumed, and not reported.
#[derive(Default)]
pub(super) struct Parts {
    pub lemmas: Vec<(Option<String>, Term)>,
    pub deductions: Vec<(Option<String>, Deduction)>,
}

impl Parts {
    pub fn stored(&self, case: &Case) -> Stored<Argument> {
        let lemmas = self.lemmas.iter().map(|it| it.1).map(Open::closed).collect();
        let limit = case.needs_limit.then(|| self.deductions.iter().map(|it| it.1.clone()).collect());
        Stored::export(&case.system.terms, Argument { closures: case.closure_names(), lemmas, limit })
    }
}

/// What the strategies keep true of each state.
pub(super) fn kept(terms: &mut Terms, strategies: &[Strategy]) -> Vec<Term> {
    let mut parts = strategies.iter().flat_map(|strategy| terms.conjuncts(strategy.keeps.body)).collect_vec();
    parts.retain(|&part| terms.on_trace(part, 1) == part);
    parts.into_iter().map(|part| terms.on_trace(part, 0)).collect()
}

pub(super) struct Dictation<'a> {
    pub product: &'a Product,
    pub property: &'a Property,
    pub hints: &'a Suggestions,
    pub strategies: &'a [Strategy],
    pub budget: &'a Budget,
}

impl Dictation<'_> {
    /// Whether the prover shows these obligations at once.
    fn shows(&self, case: &Case, parts: &Parts, obligations: Vec<Obligation>) -> Outcome<bool> {
        let goals = Goals::new(case.system.terms.clone(), parts.lemmas.iter().map(|it| it.1).collect(), obligations);
        let mut session = Session::new(goals.map_err(Error::usage)?, self.budget);
        Ok(attempt(self.budget, STATED_GOAL_WORK, |share| close_all(&mut session, &share))? == Some(Finding::Proved))
    }

    /// Adds each of the deductions about the monitor alone that is right by now.
    fn add_plain(&self, case: &mut Case, parts: &mut Parts, waiting: &mut Vec<Deduction>) -> Outcome<()> {
        for deduction in std::mem::take(waiting) {
            let all = parts.deductions.iter().map(|it| it.1.clone()).chain([deduction.clone()]).collect_vec();
            let mut obligations = Limit::obligations(case, &all).map_err(Error::usage)?;
            obligations.retain(|it| it.deduction == Some(parts.deductions.len()));
            match self.shows(case, parts, obligations)? {
                true => parts.deductions.push((None, deduction)),
                false => waiting.push(deduction),
            }
        }
        Ok(())
    }

    /// The hints for a case, each in its narrowest reading. A goal that they do not imply must be inductive with them.
    fn parts(&self, case: &mut Case) -> Outcome<Parts> {
        let &Dictation { property, hints, strategies, .. } = self;
        let advice = Advice::new(case, self.product, strategies, hints).map_err(Error::usage)?;
        let mut writer = Writer::new(self.product, property, case.system.terms.clone());
        let mut parts = Parts::default();
        let given = guesses::axioms(&case.system).into_iter().chain(self.product.mirror.map(|it| it.1));
        parts.lemmas.extend(given.map(|lemma| (None, lemma)));
        for (pointer, relation) in case.closures.clone() {
            let subject =
                format!("the closure of `{}` follows chains without a cycle", case.system.terms.variable(pointer).name);
            let axioms = closures::axioms(&mut case.system.terms, pointer, relation);
            parts.lemmas.extend(axioms.into_iter().map(|lemma| (Some(subject.clone()), lemma)));
        }
        for lemma in about_monitor(&mut case.system.terms) {
            parts.lemmas.extend(is_inductive(&case.system, &[lemma], self.budget)?.then_some((None, lemma)));
        }
        let kept = kept(&mut case.system.terms, strategies);
        parts.lemmas.extend(kept.into_iter().map(|lemma| (Some("what the witness keeps".to_owned()), lemma)));
        for written in &hints.lemmas {
            let Some(lemma) = advice.narrowest(*written) else { continue };
            let subject = hints.hinted.contains(written).then(|| format!("hint invariant {}", writer.show(lemma)));
            parts.lemmas.push((subject, lemma));
        }
        for goal in case.goals.clone().into_iter().filter(|it| it.premise == Term::TRUE && it.parameters.is_empty()) {
            if !self.shows(case, &parts, vec![goal.clone()])? {
                parts.lemmas.extend(goal.conclusions.iter().map(|it| (Some("the property".to_owned()), it.1)));
            }
        }
        let mut plain = limit::of_monitor(case);
        for hint in hints.ranks.iter().filter(|_| case.needs_limit).collect_vec() {
            self.add_plain(case, &mut parts, &mut plain)?;
            for deduction in advice.ranks.iter().filter(|it| Some(part(it).body) == advice.narrowest(hint.body)) {
                let subject = writer.deduction(&case.conditions, deduction);
                let subject =
                    subject.unwrap_or_else(|| format!("the hint about `{}`", writer.show(part(deduction).body)));
                parts.deductions.push((Some(subject), deduction.clone()));
            }
        }
        self.add_plain(case, &mut parts, &mut plain)?;
        Ok(parts)
    }

    /// One of the cases, with what is stated about it.
    pub fn argument(&self, cases: &Cases, at: usize) -> Outcome<(Case, Parts)> {
        let needs_limit = !cases.ways(at)[0] || (cases.ways(at)[1] && !self.hints.ranks.is_empty());
        let mut case = cases.case(at, needs_limit).map_err(Error::usage)?;
        let parts = self.parts(&mut case)?;
        Ok((case, parts))
    }

    fn proof(&self) -> Outcome<Option<Proof>> {
        let strategies = Stored::export(&self.product.system.terms, self.strategies.to_vec());
        let Ok(mut draft) = Draft::new(self.product.clone(), strategies) else { return Ok(None) };
        let cases = draft.cases();
        for at in 0..cases.len() {
            let (case, parts) = match self.argument(&cases, at) {
                Err(Failure::Error(error)) if error.kind == ErrorKind::Usage => return Ok(None),
                found => found?,
            };
            let closer = |session: &mut _| close_stated(session, STATED_GOAL_WORK, self.budget);
            if draft.argue(at, parts.stored(&case), self.budget, closer)?.is_err() {
                return Ok(None);
            }
        }
        Ok(draft.finish())
    }
}

/// The proof, with its strategies, if the hints are all of it. It is tried where they name a helpful rule, or say how
/// a witness moves.
pub(super) fn search(
    product: &mut Product,
    property: &Property,
    hints: &Suggestions,
    budget: &Budget,
) -> Outcome<Option<(Vec<Strategy>, Proof)>> {
    if !property
        .hints
        .iter()
        .any(|hint| matches!(hint, Hint::Answer { .. } | Hint::Aim { .. } | Hint::Keep(_) | Hint::Helpful { .. }))
    {
        return Ok(None);
    }
    for strategies in witnesses::candidates(product, &property.hints).into_iter().take(tuning::DICTATED.0) {
        let proof =
            |share: Budget| Dictation { product, property, hints, strategies: &strategies, budget: &share }.proof();
        if let Some(Some(proof)) = attempt(budget, tuning::DICTATED.1, proof)? {
            return Ok(Some((strategies, proof)));
        }
    }
    Ok(None)
}
