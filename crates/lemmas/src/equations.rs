//! What a formula says is equal on two traces, and where.

use itertools::Itertools;

use super::advice::with_variables;
use super::guesses::is_input;
use crate::model::rules::{Binder, Node, Sort, Term, Terms, Var};
use crate::proof::quantified::Product;

/// That under a condition, a variable of one trace has a value at some arguments.
pub(super) struct Assignment {
    pub variable: Var,
    pub arguments: Vec<Term>,
    pub when: Term,
    pub value: Term,
}

fn reads_only_inputs(product: &Product, term: Term) -> bool {
    let origins = product.system.terms.reads([term]).into_iter().map(|it| product.origin(it).map_or(it, |it| it.0));
    origins.into_iter().all(|variable| is_input(&product.system, variable))
}

fn on_first_trace(product: &mut Product, term: Term) -> Term {
    let reads = product.system.terms.reads([term]).into_iter();
    let originals: Vec<(Var, Var)> = reads.filter_map(|it| Some((it, product.origin(it)?.0))).collect();
    with_variables(&mut product.system.terms, term, &originals)
}

/// Whether a condition says that two variables differ somewhere, as opacity does of the secrets.
fn is_difference(terms: &Terms, condition: Term) -> bool {
    fn is_equality(terms: &Terms, condition: Term) -> bool {
        match *terms.node(condition) {
            Node::Equal(left, right) => [left, right].iter().all(|&it| matches!(terms.node(it), Node::Read { .. })),
            Node::Forall(_, body) => is_equality(terms, body),
            Node::And(ref parts) => parts.iter().all(|&part| is_equality(terms, part)),
            _ => false,
        }
    }
    match *terms.node(condition) {
        Node::Not(same) => is_equality(terms, same),
        Node::Exists(_, body) => is_difference(terms, body),
        _ => false,
    }
}

/// A value of the same type that is not this one, if the type has two constants.
fn another(terms: &mut Terms, value: Term) -> Option<Term> {
    let (first, second) = terms.domain(value).constants().next_tuple()?;
    let (is_first, first, second) = (terms.is(value, first), terms.constant(first), terms.constant(second));
    Some(terms.ite(is_first, second, first))
}

/// Two terms of one shape in which a test of the inputs hides a part, as in `low[i] & key[i]` or
/// `low[i] ? key[i] : 0`: the parts that must be equal, each with the test on the other trace that shows it.
fn unmasked(product: &mut Product, own: Term, other: Term) -> Vec<(Term, Term, Term)> {
    let system = &product.system;
    match (system.terms.node(own).clone(), system.terms.node(other).clone()) {
        (Node::If(_, then, otherwise), Node::If(test, other_then, other_otherwise)) => {
            vec![(test, then, other_then), (product.system.terms.not(test), otherwise, other_otherwise)]
        }
        (Node::Not(own), Node::Not(other)) => vec![(Term::TRUE, own, other)],
        (Node::And(own), Node::And(others)) if own.len() == others.len() => {
            // Where all of them are inputs, the last is taken for the one that is hidden.
            let hidden = others.iter().position(|&it| !reads_only_inputs(product, it)).unwrap_or(others.len() - 1);
            let masks = others.iter().copied().filter(|&it| it != others[hidden]);
            vec![(product.system.terms.and(masks), own[hidden], others[hidden])]
        }
        _ => Vec::new(),
    }
}

/// The assignments that a condition spells out for one trace, in terms of the earlier ones.
pub(super) fn assignments(product: &mut Product, trace: usize, wish: Term, when: Term, found: &mut Vec<Assignment>) {
    let own_read = |product: &Product, term: Term| match product.system.terms.node(term) {
        Node::Read { variable, arguments, .. } => {
            product.origin(*variable).filter(|it| it.1 == trace).map(|it| (it.0, arguments.to_vec()))
        }
        _ => None,
    };
    let (target, value) = match product.system.terms.node(wish).clone() {
        Node::And(parts) => return parts.into_iter().for_each(|part| assignments(product, trace, part, when, found)),
        Node::Not(same) if is_difference(&product.system.terms, wish) => {
            let mut equal = Vec::new();
            assignments(product, trace, same, when, &mut equal);
            let terms = &mut product.system.terms;
            return found.extend(
                equal.into_iter().filter_map(|it| Some(Assignment { value: another(terms, it.value)?, ..it })),
            );
        }
        Node::Exists(_, body) if is_difference(&product.system.terms, wish) => {
            return assignments(product, trace, body, when, found);
        }
        Node::Forall(_, body) => return assignments(product, trace, body, when, found),
        Node::Or(parts) => {
            let (mut others, mut own): (Vec<Term>, Vec<Term>) =
                parts.into_iter().partition(|&it| product.reads_before(it, trace));
            if own.iter().all(|&part| is_difference(&product.system.terms, part)) {
                return own.into_iter().for_each(|part| assignments(product, trace, part, when, found));
            }
            // A test of the inputs says where the rest applies. The witness will copy them.
            while let Some(at) = own.iter().position(|&it| reads_only_inputs(product, it)).filter(|_| own.len() > 1) {
                others.push(on_first_trace(product, own.remove(at)));
            }
            let terms = &mut product.system.terms;
            let excused = terms.or(others);
            let needed = terms.not(excused);
            let when = terms.and([when, needed]);
            return own
                .first()
                .filter(|_| own.len() == 1)
                .into_iter()
                .for_each(|&part| assignments(product, trace, part, when, found));
        }
        Node::Equal(left, right) if own_read(product, left).is_some() => (left, right),
        Node::Equal(left, right) if own_read(product, right).is_none() => {
            let (own, other) = if product.reads_before(left, trace) { (right, left) } else { (left, right) };
            for (condition, own, other) in unmasked(product, own, other) {
                let terms = &mut product.system.terms;
                let (wish, when) = (terms.equal(own, other), terms.and([when, condition]));
                assignments(product, trace, wish, when, found);
            }
            return;
        }
        Node::Equal(left, right) => (right, left),
        Node::Not(operand) => (operand, Term::FALSE),
        _ => (wish, Term::TRUE),
    };
    if let Some((variable, arguments)) =
        own_read(product, target).filter(|(_, it)| it.iter().chain([&value]).all(|&it| product.reads_before(it, trace)))
    {
        found.push(Assignment { variable, arguments, when, value });
    }
}

/// A condition on a process under which the formula equates something of it on two traces, such as that it is low.
#[derive(PartialEq)]
struct Mask {
    traces: [usize; 2],
    condition: Term,
}

fn masks(product: &mut Product, process: Binder) -> Vec<Mask> {
    let (mut atoms, mut masks) = (Vec::new(), Vec::new());
    let mut open = vec![&product.body];
    while let Some(formula) = open.pop() {
        match product.system.terms.of_formula(formula) {
            Some(condition) => atoms.push(condition),
            None => open.extend(formula.operands()),
        }
    }
    for trace in 1..product.copies.len() {
        let mut found = Vec::new();
        atoms.iter().for_each(|&atom| assignments(product, trace, atom, Term::TRUE, &mut found));
        for Assignment { arguments, when, value, .. } in found {
            let source = product.system.terms.reads([value]).into_iter().find_map(|read| product.origin(read));
            let terms = &mut product.system.terms;
            if let (Some(&Node::Bound(own)), Some((_, source))) = (arguments.first().map(|&it| terms.node(it)), source)
                && terms.free(when).contains(&own)
                && terms.binder_domain(own) == terms.binder_domain(process)
            {
                let map = [(own, terms.bound(process))];
                let mask = Mask { traces: [source, trace], condition: terms.substitute(when, &map) };
                masks.extend((!masks.contains(&mask)).then_some(mask));
            }
        }
    }
    masks
}

/// Guesses that under each such condition all variables of the process are equal, and the shared ones while a
/// pointer names such a process.
pub(super) fn masked_equalities(product: &mut Product) -> Vec<Term> {
    if product.copies.len() == 1 {
        return Vec::new();
    }
    let process = product.system.terms.binder("i", crate::model::rules::Domain::sort(Sort::PROCESS));
    let (masks, mut guesses) = (masks(product, process), Vec::new());
    let (terms, copies) = (&mut product.system.terms, &product.copies);
    let variables: Vec<Var> = terms.state_variables().take_while(|it| (it.0 as usize) < copies[0].len()).collect();
    let mut pointers = variables.clone();
    pointers.retain(|&it| {
        terms.variable(it).indices.is_empty() && terms.variable(it).domain == *terms.binder_domain(process)
    });
    for (mask, &variable) in masks.iter().flat_map(|mask| variables.iter().map(move |it| (mask, it))) {
        let indices = terms.variable(variable).indices.clone();
        let [left, right] = mask.traces.map(|trace| terms.unchanged(copies[trace][variable.0 as usize], 0));
        let named: Vec<Term> = match indices.first() {
            Some(&index) if terms.binder_domain(index) == terms.binder_domain(process) => vec![terms.bound(index)],
            _ => {
                let each = pointers.iter().flat_map(|it| mask.traces.map(|trace| copies[trace][it.0 as usize]));
                each.map(|pointer| terms.read(pointer, 0, &[])).collect()
            }
        };
        for name in named {
            let (condition, same) = (terms.substitute(mask.condition, &[(process, name)]), terms.equal(left, right));
            let body = terms.implies(condition, same);
            guesses.push(terms.forall(&indices, body));
        }
    }
    guesses
}
