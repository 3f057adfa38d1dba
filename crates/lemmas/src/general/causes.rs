//! Lemmas that follow from the shape of the rules.
//!
//! An entry of a relation is true only because some rule has set it. If the relations that the guard of that rule
//! needs only grow, that part of the guard is true still: a decision has its quorum. Such a lemma has an `exists`
//! around a `forall`, which no cube can say.

use hyperreg_model::rules::{Binder, Kind, Node, Rule, RuleSystem, Term, Terms, Var};
use rustc_hash::FxHashMap;

/// The condition under which an update sets an entry, if it never clears one.
fn setting(terms: &mut Terms, variable: Var, update: Term) -> Option<Term> {
    let old = terms.unchanged(variable, 0);
    let mut with =
        |value: Term| terms.rewrite(update, &mut FxHashMap::from_iter([(old, value)]), &mut Terms::with_operands);
    (with(Term::TRUE) == Term::TRUE).then(|| with(Term::FALSE))
}

/// How a variable changes.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Never,
    Grows,
    Freely,
}

/// Whether a condition keeps this truth value for ever once it has it.
fn is_stable(terms: &Terms, changes: &[Change], condition: Term, truth: bool) -> bool {
    let is_fixed = |term: Term| terms.reads([term]).iter().all(|it| changes[it.0 as usize] == Change::Never);
    match terms.node(condition) {
        Node::Not(operand) => is_stable(terms, changes, *operand, !truth),
        node @ (Node::And(_) | Node::Or(_) | Node::Forall(..) | Node::Exists(..)) if terms.size(condition) < 1 << 8 => {
            node.operands().into_iter().all(|operand| is_stable(terms, changes, operand, truth))
        }
        Node::Read { variable, arguments, .. } if truth && changes[variable.0 as usize] == Change::Grows => {
            arguments.iter().all(|&argument| is_fixed(argument))
        }
        _ => is_fixed(condition),
    }
}

/// What is true for ever after a rule has set an entry, in terms of the entry's indices.
fn trace_of(terms: &mut Terms, changes: &[Change], rule: &Rule, sets: Term) -> Term {
    let mut parts = [terms.conjuncts(sets), terms.conjuncts(rule.guard)].concat();
    parts.retain(|&part| is_stable(terms, changes, part, true));
    // A parameter that only names an index gives way to that index.
    let names_index = |part: &Term| {
        let &Node::Equal(left, right) = terms.node(*part) else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(own, index)| match (terms.node(own), terms.node(index)) {
            (Node::Bound(it), Node::Bound(other))
                if rule.parameters.contains(it) && !rule.parameters.contains(other) =>
            {
                (terms.domain(own) == terms.domain(index)).then_some((*it, index))
            }
            _ => None,
        })
    };
    let mut map: Vec<(Binder, Term)> = parts.iter().filter_map(names_index).collect();
    let fresh: Vec<Binder> = rule.parameters.iter().map(|&parameter| terms.binder_like(parameter)).collect();
    map.extend(rule.parameters.iter().zip(&fresh).map(|(&old, &new)| (old, terms.bound(new))));
    let body = terms.and(parts);
    let body = terms.substitute(body, &map);
    terms.exists(&fresh, body)
}

/// The conditions that are invariants if the relations start empty, as far as a cube could not say them.
pub(super) fn causes(system: &mut RuleSystem) -> Vec<Term> {
    let (terms, rules) = (&mut system.terms, &system.rules);
    let change = |kind: Kind| if kind == Kind::Choice { Change::Freely } else { Change::Never };
    let mut changes: Vec<Change> = terms.variables.iter().map(|variable| change(variable.kind)).collect();
    let mut setters: Vec<Vec<(&Rule, Term)>> = vec![Vec::new(); changes.len()];
    for (rule, update) in rules.iter().flat_map(|rule| rule.updates.iter().map(move |update| (rule, update))) {
        let at = update.variable.0 as usize;
        let is_relation = changes[at] != Change::Freely && terms.variable(update.variable).domain.is_boolean();
        let sets = is_relation.then(|| setting(terms, update.variable, update.value)).flatten();
        changes[at] = if sets.is_some() { Change::Grows } else { Change::Freely };
        setters[at].extend(sets.map(|sets| (rule, sets)));
    }
    let mut lemmas = Vec::new();
    for (variable, setters) in (0..).map(Var).zip(setters).filter(|(it, _)| changes[it.0 as usize] == Change::Grows) {
        let traces: Vec<Term> = setters.into_iter().map(|(rule, sets)| trace_of(terms, &changes, rule, sets)).collect();
        let is_universal = |&term: &Term| matches!(terms.node(term), Node::Forall(..));
        // A cause of the same sort as its effect starts a chain, which only a finite sort would bring to an end.
        let starts_chain = |&term: &Term| {
            let Node::Exists(binder, _) = *terms.node(term) else { return false };
            terms.free(term).iter().any(|&free| terms.binder_domain(free).meets(terms.binder_domain(binder)))
        };
        let parts = terms.subterms(traces.iter().copied());
        if parts.iter().any(is_universal) && !parts.iter().any(starts_chain) {
            let (is_set, has_cause) = (terms.unchanged(variable, 0), terms.or(traces));
            let lemma = terms.implies(is_set, has_cause);
            lemmas.push(terms.closure(lemma));
        }
    }
    lemmas
}
