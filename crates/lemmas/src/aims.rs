//! Aims for a witness that must reach some state, and may get there later than the run that it follows.
//!
//! It copies that run until the state is within a few steps of its own, and then takes the shortest way.

use hyperreg_check::quantified::{Open, Product, after};
use hyperreg_model::rules::{Rule, Term, Update};
use itertools::Itertools;

use crate::tuning;
use crate::wishes::Wishes;

/// That the witness has a step after which a condition holds, if the other traces stay as they are.
fn one_step_before(product: &mut Product, condition: Term) -> Term {
    let (trace, read, mut ways) = (product.universal, product.system.terms.reads([condition]), Vec::new());
    for rule in product.system.rules.clone().into_iter().filter(|rule| rule.choices.is_empty()) {
        let terms = &mut product.system.terms;
        let parameters = rule.parameters.iter().map(|&it| terms.binder_like(it)).collect_vec();
        let map = rule.parameters.iter().zip(&parameters).map(|(&old, &new)| (old, terms.bound(new))).collect_vec();
        let copies = product.copies[trace].clone();
        let mut place = |term: Term| {
            let moved = product.on(trace, term);
            product.system.terms.substitute(moved, &map)
        };
        let update = |it: &Update| Update { variable: copies[it.variable.0 as usize], value: place(it.value) };
        let updates = rule.updates.iter().map(update).collect_vec();
        let (own, terms) = (Rule::new("", Vec::new(), place(rule.guard), updates), &mut product.system.terms);
        if read.iter().any(|&variable| own.update(variable).is_some()) {
            let reaches = [own.guard, after(terms, &own, condition, &mut Default::default())];
            let reaches = terms.and(reaches);
            ways.push(terms.exists(&parameters, reaches));
        }
    }
    product.system.terms.or(ways)
}

/// Lists of aims for a single witness: what the formula awaits of it, and then the states ever further before that.
pub(super) fn guessed(product: &mut Product, wishes: &Wishes) -> Vec<Vec<Open>> {
    let awaited = wishes.once.iter().copied().filter(|&it| !product.reads_before(it, product.universal)).collect_vec();
    let (mut aim, mut lists) = (product.system.terms.or(awaited), Vec::<Vec<Open>>::new());
    while lists.len() < tuning::STEPS_AHEAD && aim != Term::FALSE {
        lists.push(lists.last().into_iter().flatten().cloned().chain([Open::closed(aim)]).collect());
        aim = one_step_before(product, aim);
    }
    lists
}
