//! What Cubicle's meaning takes from the sign under which a part of a formula stands.

use hyperreg_model::rules::{Binder, Node, Sort, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// A condition, and whether it stands under an even number of negations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Signed {
    term: Term,
    is_positive: bool,
}

impl Signed {
    fn positive(term: Term) -> Signed {
        Signed { term, is_positive: true }
    }

    fn negated(self) -> Signed {
        Signed { is_positive: !self.is_positive, ..self }
    }
}

/// The pointers that the initial condition may keep apart from a process: those that it can ask to differ from one,
/// or to be before or after one.
///
/// Cubicle's `proc` has more values than any run has processes, and `init` binds only the processes. Any other
/// pointer that is outside them can just as well name one more process, which stays idle.
pub(super) fn pointers_kept_apart(terms: &Terms, initial: Term) -> Vec<Var> {
    let (mut open, mut seen, mut found) = (vec![Signed::positive(initial)], FxHashSet::default(), Vec::new());
    while let Some(Signed { term, is_positive }) = open.pop() {
        if !seen.insert(Signed { term, is_positive }) {
            continue;
        }
        let (node, same) = (terms.node(term), |term| Signed { term, is_positive });
        match *node {
            Node::Not(operand) => open.push(same(operand).negated()),
            Node::Equal(left, right) if terms.is_boolean(left) => {
                open.extend([same(left), same(left).negated(), same(right), same(right).negated()]);
            }
            Node::If(test, then, otherwise) => {
                open.extend([same(test), same(test).negated(), same(then), same(otherwise)]);
            }
            Node::Equal(left, right) | Node::Less(left, right) if is_positive == matches!(node, Node::Less(..)) => {
                let pointer = |read: Term, process: Term| match (terms.node(read), terms.node(process)) {
                    (Node::Read { variable, .. }, Node::Bound(_)) => Some(*variable),
                    _ => None,
                };
                found.extend(pointer(left, right).or(pointer(right, left)));
            }
            Node::And(_) | Node::Or(_) | Node::Forall(..) | Node::Exists(..) => {
                open.extend(node.operands().into_iter().map(same));
            }
            _ => {}
        }
    }
    found.retain(|&variable| terms.variable(variable).domain.sorts.contains(&Sort::PROCESS));
    found.sort_unstable();
    found.dedup();
    found
}

/// The body of an `unsafe`, in which each process that is said to exist differs from the parameters. Cubicle adds it
/// to them, and they are distinct. A quantifier under `<=>` or in the test of an `if` has no sign, and stays as it is.
pub(super) fn with_witnesses_apart(terms: &mut Terms, body: Term, parameters: &[Binder]) -> Term {
    apart(terms, Signed::positive(body), parameters, &mut FxHashMap::default())
}

fn apart(terms: &mut Terms, part: Signed, parameters: &[Binder], done: &mut FxHashMap<Signed, Term>) -> Term {
    if let Some(&known) = done.get(&part) {
        return known;
    }
    let (node, same) = (terms.node(part.term).clone(), |term| Signed { term, ..part });
    let mut operands = node.operands();
    match node {
        Node::Not(operand) => operands[0] = apart(terms, same(operand).negated(), parameters, done),
        Node::And(_) | Node::Or(_) | Node::If(..) | Node::Forall(..) | Node::Exists(..) => {
            for operand in operands.iter_mut().skip(usize::from(matches!(node, Node::If(..)))) {
                *operand = apart(terms, same(*operand), parameters, done);
            }
        }
        _ => {}
    }
    if let (Node::Exists(binder, _), true) | (Node::Forall(binder, _), false) = (node, part.is_positive) {
        let differences: Vec<Term> = parameters.iter().map(|&parameter| terms.distinct(&[binder, parameter])).collect();
        let is_new = terms.and(differences);
        operands[0] =
            if part.is_positive { terms.and([is_new, operands[0]]) } else { terms.implies(is_new, operands[0]) };
    }
    let result = terms.with_operands(part.term, &operands);
    done.insert(part, result);
    result
}
