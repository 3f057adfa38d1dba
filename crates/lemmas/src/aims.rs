//! Aims for a witness that must reach some state, and may get there later than the run that it follows.
//!
//! It copies that run until the state is within a few steps of its own, and then takes the shortest way.

use hyperreg_check::quantified::{Open, Product, after};
use hyperreg_model::rules::Term;
use itertools::Itertools;

use crate::tuning;
use crate::wishes::Wishes;

/// That the witness has a step after which a condition holds, if the other traces stay as they are.
fn one_step_before(product: &mut Product, condition: Term) -> Term {
    let (trace, read, mut ways) = (product.universal, product.system.terms.reads([condition]), Vec::new());
    for rule in product.system.rules.iter().positions(|rule| rule.choices.is_empty()).collect_vec() {
        let terms = &mut product.system.terms;
        let parameters = product.system.rules[rule].parameters.iter().map(|&it| terms.binder_like(it)).collect_vec();
        let arguments = parameters.iter().map(|&it| terms.bound(it)).collect_vec();
        let (own, terms) = (product.rule_on(trace, rule, &arguments, &[]), &mut product.system.terms);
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
