//! Gives a product the prophecies that the hints declare.

use hyperreg_check::quantified::{Checked, Open, Product, Prophecy, Stored, step_term};
use hyperreg_model::logic::Formula;
use hyperreg_model::rules::{Hint, Term, Var};

use crate::advice::with_variables;

fn flattened(product: &mut Product, formula: &Formula<Term>) -> Formula<Term> {
    match formula {
        Formula::Atom(atom) => Formula::Atom(product.flatten(*atom)),
        _ => formula.map_operands(|operand| flattened(product, operand)),
    }
}

/// The variables that stand for the prophecies in the other hints.
fn declared(hints: &[Hint]) -> impl Iterator<Item = Var> {
    hints.iter().filter_map(|hint| match *hint {
        Hint::Prophecy { variable, .. } | Hint::Pick { variable, .. } => Some(variable),
        _ => None,
    })
}

pub(super) fn add(product: &mut Product, hints: &[Hint]) -> Checked<()> {
    let mut prophecies = Vec::new();
    for hint in hints {
        let (Hint::Prophecy { variable, value: state, when: step }
        | Hint::Pick { variable, once: state, fits: step, .. }) = hint
        else {
            continue;
        };
        let (state, step) = (product.flatten(*state), flattened(product, step).normal(true));
        let (declared, terms) = (product.system.terms.variable(*variable).clone(), &mut product.system.terms);
        let (name, step) = (declared.name, step_term(terms, &step).ok_or("a prophecy needs a condition on one step")?);
        prophecies.push(if let Hint::Pick { binder, .. } = *hint {
            Prophecy {
                name,
                of_type: Open { binders: vec![binder], body: step },
                value: None,
                when: Open::closed(state),
            }
        } else {
            let [value, when] =
                [terms.on_trace(state, 1), step].map(|body| Open { binders: declared.indices.to_vec(), body });
            let of_type = Open { binders: vec![terms.binder("v", declared.domain)], body: Term::TRUE };
            Prophecy { name, of_type, value: Some(value), when }
        });
    }
    if prophecies.is_empty() {
        Ok(())
    } else {
        product.add_prophecies(Stored::export(&product.system.terms, prophecies))
    }
}

/// A term of a hint in the variables of the product.
pub(super) fn flatten(product: &mut Product, hints: &[Hint], term: Term) -> Term {
    let term = product.flatten(term);
    let real =
        |(declared, foretold): (Var, Var)| product.copies.iter().map(move |it| (it[declared.0 as usize], foretold));
    let real: Vec<(Var, Var)> =
        declared(hints).zip(product.foretold.iter().map(|it| it.variable)).flat_map(real).collect();
    with_variables(&mut product.system.terms, term, &real)
}
