//! Candidate lemmas that the text of the rules suggests, and that no small cube would find.

use crate::model::rules::{Node, RuleSystem, Term};
use crate::tuning;

/// Where a rule computes `x[i]` from variables that never change: that each value of `x[i]` is that result.
pub(super) fn remembered(system: &mut RuleSystem) -> Vec<Term> {
    let (terms, rules, mut guesses) = (&mut system.terms, &system.rules, Vec::new());
    for (rule, update) in rules.iter().flat_map(|rule| rule.updates.iter().map(move |update| (rule, update))) {
        let &Node::If(test, result, _) = terms.node(update.value) else { continue };
        let (&[index], &[parameter]) = (&terms.variable(update.variable).indices[..], terms.free(result)) else {
            continue;
        };
        let reads = terms.reads([result]);
        let never_changes = |read| rules.iter().all(|it| it.update(read).is_none()) && !rule.choices.contains(&read);
        let (here, there) = (terms.bound(index), terms.bound(parameter));
        if reads.len() < 2 || !reads.into_iter().all(never_changes) || test != terms.equal(here, there) {
            continue;
        }
        let read = terms.read(update.variable, 0, &[there]);
        for value in terms.domain(result).clone().constants().take(tuning::MOST_SPELT_VALUES) {
            let (has, is_result) = (terms.is(read, value), terms.is(result, value));
            let body = terms.implies(has, is_result);
            guesses.push(terms.forall(&[parameter], body));
        }
    }
    guesses
}
