//! Lemmas that follow from the shape of the rules.
//!
//! An entry of a relation is true only because some rule has set it. If the relations that the guard of that rule
//! needs only grow, that part of the guard is true still: a decision has its quorum. Such a lemma has an `exists`
//! around a `forall`, which no cube can say.

use hyperreg_model::rules::{Binder, Kind, Node, Rule, RuleSystem, Term, Terms, Value, Var};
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

/// For an update that gives one entry a value: that the entry is this one, and has that value.
fn assignment(terms: &mut Terms, variable: Var, update: Term) -> Option<Term> {
    let old = terms.unchanged(variable, 0);
    let (test, value) = match *terms.node(update) {
        Node::If(test, value, otherwise) if otherwise == old => (test, value),
        _ => (Term::TRUE, update),
    };
    let has_value = terms.equal(old, value);
    (!terms.reads([test, value]).contains(&variable)).then(|| terms.and([test, has_value]))
}

/// Whether a condition speaks of all elements, or counts them.
fn is_about_all(terms: &Terms, condition: Term) -> bool {
    terms.subterms([condition]).iter().any(|&term| matches!(terms.node(term), Node::Forall(..) | Node::Count(..)))
}

/// Whether a condition that is not stable by its shape may well be so in all runs, as when a vote is never changed.
fn seems_stable(terms: &Terms, condition: Term) -> bool {
    let is_equation = matches!(*terms.node(condition), Node::Equal(left, right) if terms.value(right).is_none() && !terms.is_boolean(left));
    let has_choice = terms.reads([condition]).iter().any(|&it| terms.variable(it).kind == Kind::Choice);
    !has_choice && (is_equation || is_about_all(terms, condition))
}

/// That some parameters of a rule satisfy these conditions, in terms of the indices of the entry that it sets.
fn trace_of(terms: &mut Terms, rule: &Rule, parts: Vec<Term>) -> Term {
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

pub(super) struct Cause {
    pub variable: Var,
    /// What holds of each entry that is set, in terms of its indices.
    pub condition: Term,
    pub lemma: Term,
    /// Whether no step can break the lemma. If not, it is only a candidate.
    pub is_certain: bool,
    /// Whether no rule reads the variable, which then only records that its cause has held.
    pub is_of_output: bool,
}

/// The causes that a cube could not say.
pub(super) fn causes(system: &mut RuleSystem) -> Vec<Cause> {
    let (terms, rules) = (&mut system.terms, &system.rules);
    let change = |kind: Kind| if kind == Kind::Choice { Change::Freely } else { Change::Never };
    let mut changes: Vec<Change> = terms.variables.iter().map(|variable| change(variable.kind)).collect();
    let mut setters: Vec<Vec<(&Rule, Option<Term>)>> = vec![Vec::new(); changes.len()];
    let mut is_read = vec![false; changes.len()];
    terms.reads(rules.iter().map(|rule| rule.guard)).into_iter().for_each(|it| is_read[it.0 as usize] = true);
    for (rule, update) in rules.iter().flat_map(|rule| rule.updates.iter().map(move |update| (rule, update))) {
        let (at, is_relation) = (update.variable.0 as usize, terms.variable(update.variable).domain.is_boolean());
        let sets = if is_relation { setting } else { assignment }(terms, update.variable, update.value);
        let grows = is_relation && sets.is_some() && changes[at] != Change::Freely;
        changes[at] = if grows { Change::Grows } else { Change::Freely };
        setters[at].push((rule, sets));
        terms.reads([update.value]).into_iter().for_each(|it| is_read[it.0 as usize] |= it != update.variable);
    }
    let mut causes = Vec::new();
    for (variable, setters) in (0..).map(Var).zip(setters) {
        let (grows, is_of_output) = (changes[variable.0 as usize] == Change::Grows, !is_read[variable.0 as usize]);
        let is_optional = terms.variable(variable).domain.contains(Value::NONE);
        let setters: Option<Vec<_>> = setters.into_iter().map(|(rule, sets)| Some((rule, sets?))).collect();
        let Some(setters) = setters.filter(|_| grows || (is_of_output && is_optional)) else { continue };
        let (mut traces, mut is_certain) = (Vec::new(), grows);
        for (rule, sets) in setters {
            let mut parts = [terms.conjuncts(sets), terms.conjuncts(rule.guard)].concat();
            parts.retain(|&part| is_stable(terms, &changes, part, true) || (is_of_output && seems_stable(terms, part)));
            is_certain &= parts.iter().all(|&part| is_stable(terms, &changes, part, true));
            traces.push(trace_of(terms, rule, parts));
        }
        // A cause of the same sort as its effect starts a chain, which only a finite sort would bring to an end.
        let starts_chain = |&term: &Term| {
            let Node::Exists(binder, _) = *terms.node(term) else { return false };
            terms.free(term).iter().any(|&free| terms.binder_domain(free).meets(terms.binder_domain(binder)))
        };
        let has_chain = terms.subterms(traces.iter().copied()).iter().any(starts_chain);
        if traces.iter().any(|&trace| is_about_all(terms, trace)) && !has_chain {
            let (entry, condition) = (terms.unchanged(variable, 0), terms.or(traces));
            let is_unset = terms.is(entry, if grows { Value::Bool(false) } else { Value::NONE });
            let lemma = terms.or([is_unset, condition]);
            causes.push(Cause { variable, condition, lemma: terms.closure(lemma), is_certain, is_of_output });
        }
    }
    causes
}
