//! What holds of any one fair run in the end, said of each universal trace.
//!
//! The graphs and samples of one run reach larger sizes than those of several, in which ranks and lemmas that
//! mix the traces work by accident.

use super::Proving;
use super::advice::Advice;
use super::guesses::{is_input, lasting_start};
use super::limit::Ranking;
use super::stages::plausible_lemmas;
use crate::budget::Budget;
use crate::config::Context;
use crate::error::{Error, Outcome, ensured};
use crate::logic::{Formula, Hyper};
use crate::model::rules::{Goal, Kind, Property, RuleSystem, Sort, Term, Var};
use crate::portfolio::attempt;
use crate::proof::quantified::{Argument, Case, Cases, Deduction, Limit, Open, Parts, Product, Stored};
use crate::tuning;

/// Guesses at where a variable ends: at a constant, at an input, at the same value for all processes, or at whether
/// some process has an input.
fn ends(system: &mut RuleSystem, variable: Var) -> Vec<Term> {
    let inputs: Vec<Var> = system.terms.state_variables().filter(|&it| is_input(system, it)).collect();
    let terms = &mut system.terms;
    let declared = terms.variable(variable).clone();
    let constants = declared.domain.constants().take(tuning::MOST_SPELT_VALUES);
    let mut values: Vec<Term> = constants.map(|value| terms.constant(value)).collect();
    let (own, indices) = (terms.unchanged(variable, 0), &declared.indices);
    let process = indices.first().copied().filter(|&it| terms.binder_domain(it).as_sort() == Some(Sort::PROCESS));
    let other = process.map(|process| (process, terms.binder_like(process)));
    let elsewhere = other.map(|(process, other)| (process, terms.bound(other)));
    values.push(terms.substitute(own, elsewhere.as_slice()));
    for input in inputs {
        let (binders, body) = (terms.variable(input).indices.to_vec(), terms.unchanged(input, 0));
        let Ok(value) = (Open { binders, body }).at(terms, indices) else { continue };
        values.push(value);
        if let Some((_, other)) = other.filter(|_| terms.is_boolean(value)) {
            let there = terms.substitute(value, elsewhere.as_slice());
            values.push(terms.exists(&[other], there));
        }
    }
    let ends_at = |value: Term| {
        let same = terms.equal(own, value);
        terms.closure(same)
    };
    values.into_iter().map(ends_at).collect()
}

/// Deductions about one run, and lemmas that support them and show where the observed variables end.
fn argument(
    alone: &mut Case,
    observed: &[Var],
    known: &[Term],
    context: &Context,
    budget: &Budget,
) -> Outcome<Stored<Argument>> {
    let guesses: Vec<Term> = observed.iter().flat_map(|&variable| ends(&mut alone.system, variable)).collect();
    let (deductions, facts) = Ranking::new(alone, tuning::GRAPHS[1], &[], budget)?.partial(&guesses)?;
    let (mut goals, facts) =
        (Limit::obligations(alone, &deductions).map_err(Error::internal)?, alone.system.terms.and(facts));
    // A step may go on for ever here, if it starts where the facts hold.
    goals
        .iter_mut()
        .flat_map(|goal| &mut goal.conclusions)
        .filter(|it| it.1 == Term::FALSE)
        .for_each(|it| it.1 = facts);
    let candidates = [known, &lasting_start(&alone.system)].concat();
    let search = |share: Budget| plausible_lemmas(alone, &goals, &candidates, context, &share);
    let found = attempt(budget, tuning::ONE_RUN_WORK, search)?.flatten();
    let (lemmas, terms) = found.unwrap_or_else(|| (Vec::new(), alone.system.terms.clone()));
    let lemmas = lemmas.into_iter().map(Open::closed).collect();
    Ok(crate::numbers::export(&terms, Argument { closures: Vec::new(), lemmas, limit: Some(deductions) }))
}

/// Adds to the advice for a case what is found about one run, for each trace that moves. Returns whether that is anything.
pub(super) fn lift(proving: &Proving, traces: &[usize], case: &mut Case, advice: &mut Advice) -> Outcome<bool> {
    let Proving { system, property, product, context, budget, .. } = proving;
    let prefix = property.formula().prefix[..1].to_vec();
    let goal = Goal::Formula(Hyper { prefix, body: Formula::Constant(false), index_names: Vec::new() });
    let any_run = Property { goal, frozen: Vec::new(), hints: Vec::new(), ..(*property).clone() };
    let no_strategies = Stored::export(&system.terms, Vec::new());
    let alone = Product::new(system, &any_run).and_then(|it| Cases::new(it, &no_strategies)?.case(0, true));
    let mut alone = alone.map_err(Error::internal)?;
    crate::numbers::cut(&mut alone, &mut Advice::default());
    let mut observed = system.terms.reads(property.atoms());
    observed.retain(|&it| system.terms.variable(it).kind == Kind::State && !is_input(system, it));
    let known: Vec<Term> = system.invariants.iter().map(|invariant| invariant.check.holds).collect();
    let search = |share: Budget| argument(&mut alone, &observed, &known, context, &share);
    let Some(stored) = attempt(budget, 2 * tuning::ONE_RUN_WORK, search)? else { return Ok(false) };
    for (place, copies) in traces.iter().map(|&trace| &product.copies[trace]).enumerate() {
        let mut own = stored.import(&mut case.system.terms, 0).map_err(Error::internal)?;
        for part in own.parts() {
            part.body = case.system.terms.map_reads(part.body, &mut |terms, variable, _, arguments| {
                terms.read(copies[variable.0 as usize], 0, arguments)
            });
        }
        advice.lemmas.extend(own.lemmas.iter().map(|lemma| lemma.body));
        for mut deduction in own.limit.into_iter().flatten() {
            if let Deduction::Neglects { condition, .. } = &mut deduction {
                let first = case.conditions.iter().position(|it| it.name == alone.conditions[0].name);
                *condition += ensured(first, "fairness condition")? + place * alone.conditions.len();
            }
            advice.deductions.push(deduction);
        }
    }
    Ok(!advice.deductions.is_empty())
}
