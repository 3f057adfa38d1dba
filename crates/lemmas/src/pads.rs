//! Witnesses that hide another secret behind a one-time pad: they flip some random bits, so that what is seen stays.

use hyperreg_check::quantified::{Open, Product, Strategy};
use hyperreg_model::rules::{Binder, Kind, Side, Sort, Term, Terms, Var};
use itertools::Itertools;

use crate::guesses::is_input;
use crate::{replies, tuning};

/// Where bits could be flipped to make up for a secret that has two values. For a process, that is at both, or on the
/// stretch between them. For a bit that differs, it is at an end, or everywhere.
fn places(terms: &mut Terms, secrets: [Term; 2], index: Option<Binder>) -> Vec<Term> {
    let (differs, here) = (terms.differ(secrets[0], secrets[1]), index.map(|it| terms.bound(it)));
    let Some(here) = here else { return vec![differs] };
    if !terms.domain(secrets[0]).sorts.contains(&Sort::PROCESS) {
        let ends = [Side::Left, Side::Right].map(|side| terms.end(side, Sort::PROCESS));
        let ends = ends.map(|end| terms.equal(here, end));
        return ends.into_iter().chain([Term::TRUE]).map(|there| terms.and([differs, there])).collect();
    }
    let tests = [
        secrets.map(|it| terms.equal(here, it)),
        secrets.map(|it| terms.less(here, it)),
        secrets.map(|it| terms.less(it, here)),
    ];
    tests.map(|[one, other]| terms.differ(one, other)).into()
}

/// The Boolean variables that could be a pad, each with its index if it has one for a process.
fn pads(product: &Product, strategy: &Strategy) -> Vec<(Var, Option<Binder>)> {
    let terms = &product.system.terms;
    let pad = |&variable: &Var| {
        let declared = terms.variable(variable);
        let is_free = declared.kind == Kind::State && strategy.start.iter().all(|(name, _)| *name != declared.name);
        let index = declared.indices.iter().copied().at_most_one().ok()?;
        let is_of_process = index.is_none_or(|it| terms.binder_domain(it).as_sort() == Some(Sort::PROCESS));
        (is_free && is_of_process && declared.domain.is_boolean()).then_some((variable, index))
    };
    product.copies[0].iter().filter_map(pad).collect()
}

/// Variants of a strategy that starts with other secrets, and otherwise copies its trace.
pub(super) fn flipped(product: &mut Product, strategy: &Strategy) -> Vec<Strategy> {
    let (copies, mut secrets, mut variants) = (product.copies[strategy.copies].clone(), Vec::new(), Vec::new());
    for (name, value) in strategy.start.iter().filter(|(_, value)| value.binders.is_empty()) {
        let variable = product.copies[0].iter().find(|&&it| product.system.terms.variable(it).name == *name);
        let variable = variable.copied().filter(|&it| is_input(&product.system, it));
        secrets.extend(variable.map(|it| [value.body, product.system.terms.unchanged(copies[it.0 as usize], 0)]));
    }
    for (secrets, (pad, index)) in secrets.into_iter().cartesian_product(pads(product, strategy)) {
        for is_flipped in places(&mut product.system.terms, secrets, index) {
            let mut variant =
                Strategy { replies: replies::flipping(product, strategy.copies, pad, is_flipped), ..strategy.clone() };
            if is_input(&product.system, pad) {
                let terms = &mut product.system.terms;
                let copied = terms.unchanged(copies[pad.0 as usize], 0);
                let value = Open { binders: Vec::from_iter(index), body: terms.differ(copied, is_flipped) };
                variant.start.push((terms.variable(pad).name.clone(), value));
            }
            variants.extend((variant != *strategy).then_some(variant));
        }
    }
    variants.truncate(tuning::MOST_PADS);
    variants
}
