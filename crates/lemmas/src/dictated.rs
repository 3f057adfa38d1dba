//! The proof that hints spell out for a witness, without a sample or a search for lemmas.
//!
//! Samples would only be in its way: an answer such as `put(2 * n)` leaves the few numbers that they have.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Argument, Case, Draft, Open, Product, Proof, Stored, Strategy};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Hint, Term, Terms};
use hyperreg_prover::{STATED_GOAL_WORK, close_all};
use hyperreg_race::portfolio::attempt;
use itertools::Itertools;

use crate::advice::{Advice, Suggestions};
use crate::{guesses, tuning, witnesses};

/// What the strategies keep true of each state.
pub(super) fn kept(terms: &mut Terms, strategies: &[Strategy]) -> Vec<Term> {
    let parts = strategies.iter().flat_map(|strategy| terms.conjuncts(strategy.keeps.body)).collect_vec();
    parts.into_iter().filter_map(|part| (terms.on_trace(part, 1) == part).then(|| terms.on_trace(part, 0))).collect()
}

/// A case about infinite runs is argued only if it has no start.
fn argument(case: &mut Case, product: &Product, strategies: &[Strategy], hints: &Suggestions) -> Argument {
    if case.needs_limit {
        return Argument { lemmas: vec![Open::closed(Term::FALSE)], limit: Some(Vec::new()) };
    }
    let advice = Advice::new(case, product, strategies, hints);
    let stated = hints.lemmas.iter().filter_map(|&written| advice.narrowest(written));
    let lemmas = guesses::axioms(&case.system).into_iter().chain(kept(&mut case.system.terms, strategies));
    Argument { lemmas: lemmas.chain(stated).unique().map(Open::closed).collect(), limit: None }
}

fn proof(product: &Product, strategies: &[Strategy], hints: &Suggestions, budget: &Budget) -> Outcome<Option<Proof>> {
    let Ok(mut draft) = Draft::new(product.clone(), Stored::export(&product.system.terms, strategies.to_vec())) else {
        return Ok(None);
    };
    let cases = draft.cases();
    for at in 0..cases.len() {
        let Ok(mut case) = cases.case(at, !cases.ways(at)[0]) else { return Ok(None) };
        let argument = argument(&mut case, product, strategies, hints);
        let stored = Stored::export(&case.system.terms, argument);
        if draft.argue(at, stored, budget, |session: &mut _| close_all(session, budget).map(drop))?.is_err() {
            return Ok(None);
        }
    }
    Ok(draft.finish())
}

/// If a hint says how a witness answers: the first strategies that follow the hints and need no further lemma.
pub(super) fn search(
    product: &mut Product,
    written: &[Hint],
    hints: &Suggestions,
    budget: &Budget,
) -> Outcome<Option<(Vec<Strategy>, Proof)>> {
    if !written.iter().any(|hint| matches!(hint, Hint::Answer { .. })) {
        return Ok(None);
    }
    let mut candidates = witnesses::candidates(product, written);
    candidates.retain(|strategies| strategies.iter().any(|strategy| !strategy.replies.is_empty()));
    for strategies in candidates.into_iter().take(tuning::DICTATED_STRATEGIES) {
        if let Some(Some(proof)) = attempt(budget, STATED_GOAL_WORK, |it| proof(product, &strategies, hints, &it))? {
            return Ok(Some((strategies, proof)));
        }
    }
    Ok(None)
}
