//! Chains of pointers: which pointers may get a [closure](Case::add_closure), and the lemmas that make it one.
//!
//! Without it, a lemma such as "no node is lost" or "the parents form a tree" calls for one about each length of a chain.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Case, Checked, Obligation};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Part, RuleSystem, Term, Terms, Var};
use itertools::Itertools;

use crate::advice::Advice;
use crate::argue::is_hopeless;
use crate::config::Context;
use crate::guesses::is_input;

/// A pointer whose closure a case gets.
#[derive(Clone, Copy)]
pub(super) struct Closure {
    pub pointer: Var,
    /// The variable that stands for it in the hints, if one asks for it.
    pub declared: Option<Var>,
}

/// The pointers of a finite sort that rules change.
pub(super) fn pointers(system: &RuleSystem) -> Vec<Var> {
    let terms = &system.terms;
    let is_pointer = |variable| terms.pointer_sort(variable).is_some_and(|sort| terms.sorts[sort.0 as usize].is_finite);
    terms.state_variables().filter(|&it| is_pointer(it) && !is_input(system, it)).collect()
}

/// That a relation is the transitive closure of a pointer without cycles.
pub(super) fn axioms(terms: &mut Terms, pointer: Var, relation: Var) -> Vec<Term> {
    let declared = terms.variable(pointer).clone();
    let binders = [0, 1, 2].map(|_| terms.binder_like(declared.indices[0]));
    let [x, y, z] = binders.map(|binder| terms.bound(binder));
    let [xx, xy, xz, yz, zy] = [[x, x], [x, y], [x, z], [y, z], [z, y]].map(|pair| terms.read(relation, 0, &pair));
    let next = terms.read(pointer, 0, &[x]);
    let [to_itself, to_y, to_z] = [x, y, z].map(|it| terms.equal(next, it));
    let (is_loop, is_same) = (terms.equal(x, y), terms.equal(y, z));
    let mut clauses = vec![
        (vec![xx], vec![]),
        (vec![xy, yz], vec![xz]),
        (vec![to_y], vec![is_loop, xy]),
        (vec![xy, to_z], vec![is_same, zy]),
        (vec![xy, xz], vec![is_same, yz, zy]),
        (vec![xy, to_itself], vec![]),
    ];
    // A small instance knows that every chain ends, but the prover would need an induction for it.
    let goes_on = terms.exists(&binders[2..], yz);
    let is_last = [xy, terms.not(goes_on)];
    let is_last = terms.and(is_last);
    clauses.push((vec![terms.exists(&binders[1..2], xy)], vec![terms.exists(&binders[1..2], is_last)]));
    clauses.extend(declared.domain.constants().map(|end| (vec![xy, terms.is(next, end)], vec![])));
    let lemma = |(premises, ways): (Vec<Term>, Vec<Term>)| {
        let (premise, conclusion) = (terms.and(premises), terms.or(ways));
        let body = terms.implies(premise, conclusion);
        terms.closure(body)
    };
    clauses.into_iter().map(lemma).collect()
}

/// Gives a case its closures, and the advice their axioms. Returns the variables of the hints, each with the real one.
pub(super) fn add(case: &mut Case, advice: &mut Advice, closures: &[Closure]) -> Checked<Vec<(Var, Var)>> {
    for pointer in closures.iter().map(|it| it.pointer).unique() {
        let relation = case.add_closure(&case.system.terms.variable(pointer).name.clone())?;
        let axioms = axioms(&mut case.system.terms, pointer, relation);
        advice.pinned.extend(&axioms);
        advice.kept.extend(&axioms);
        advice.lemmas.extend(axioms);
    }
    let real = |it: &Closure| Some((it.declared?, case.closures.iter().find(|known| known.0 == it.pointer)?.1));
    let pairs = closures.iter().filter_map(real).collect_vec();
    for (declared, relation) in &pairs {
        let variables = &mut case.system.terms.variables;
        let name = Part::Name(variables[declared.0 as usize].name.clone());
        variables[relation.0 as usize].path = vec![name, Part::Index, Part::Index];
    }
    Ok(pairs)
}

/// Whether a sample shows that a closure of the case does not follow its pointer.
pub(super) fn are_refuted(case: &Case, advice: &Advice, context: &Context, budget: &Budget) -> Outcome<bool> {
    let mut case = case.clone();
    let holds = case.system.terms.and(advice.pinned.clone());
    case.goals = vec![Obligation::new(String::new(), Vec::new(), Term::TRUE, holds)];
    is_hopeless(case, context, budget)
}
