//! Candidate lemmas that no small cube would find.

use rustc_hash::FxHashSet;

use super::cube::Cube;
use super::features::Features;
use super::samples::Samples;
use crate::budget::Stop;
use crate::model::rules::{Arithmetic, Kind, Node, RuleSystem, Term, Terms, Var};
use crate::proof::quantified::{Case, Obligation};
use crate::tuning;

/// The parts of the initial condition that read only variables which never change, and that no cube could say.
pub(super) fn lasting_start(system: &RuleSystem) -> Vec<Term> {
    let (terms, mut parts) = (&system.terms, system.terms.conjuncts(system.initial));
    let never_changes = |&variable: &Var| system.rules.iter().all(|rule| rule.update(variable).is_none());
    parts.retain(|&part| !is_universal(terms, part) && terms.reads([part]).iter().all(never_changes));
    parts
}

/// The goals that no cube of plain literals could imply. Such a goal is often inductive by itself.
pub(super) fn rich_goals(terms: &Terms, goals: &[Obligation]) -> Vec<Term> {
    let about_states = goals.iter().filter(|goal| goal.premise == Term::TRUE && goal.parameters.is_empty());
    let parts =
        about_states.flat_map(|goal| &goal.conclusions).flat_map(|&(_, conclusion)| terms.conjuncts(conclusion));
    parts.filter(|&part| !is_universal(terms, part)).collect()
}

/// Whether a condition has no count, and no quantifier that amounts to an `exists`.
fn is_universal(terms: &Terms, condition: Term) -> bool {
    let (mut open, mut seen) = (vec![(condition, true)], FxHashSet::default());
    while let Some((term, sign)) = open.pop() {
        let node = terms.node(term);
        let signs: &[bool] = match node {
            _ if !seen.insert((term, sign)) => continue,
            Node::Count(..) => return false,
            Node::Forall(..) | Node::Exists(..) if matches!(node, Node::Exists(..)) == sign => return false,
            Node::Not(_) => &[!sign],
            Node::And(_) | Node::Or(_) | Node::Forall(..) | Node::Exists(..) => &[sign],
            _ => &[false, true],
        };
        open.extend(node.operands().into_iter().flat_map(|operand| signs.iter().map(move |&sign| (operand, sign))));
    }
    true
}

/// Where a rule waits for a threshold and then assigns a value: that the variable has this value only once the
/// threshold is reached, as with a decision and its quorum.
pub(super) fn quorums(system: &mut RuleSystem) -> Vec<Term> {
    let (terms, mut guesses) = (&mut system.terms, Vec::new());
    for rule in &system.rules {
        let counts = |&part: &Term| terms.subterms([part]).iter().any(|&it| matches!(terms.node(it), Node::Count(..)));
        for threshold in terms.conjuncts(rule.guard).into_iter().filter(counts).collect::<Vec<_>>() {
            for update in &rule.updates {
                let (assigned, value) = match *terms.node(update.value) {
                    Node::If(test, value, _) => (test, value),
                    Node::Or(ref ways) if ways.len() == 2 => (
                        ways.iter().copied().find(|&it| terms.reads([it]).is_empty()).unwrap_or(Term::FALSE),
                        Term::TRUE,
                    ),
                    _ => (Term::TRUE, update.value),
                };
                let read = terms.unchanged(update.variable, 0);
                let has_value = terms.equal(read, value);
                let premise = terms.and([assigned, has_value]);
                let body = terms.implies(premise, threshold);
                let body = match *terms.node(assigned) {
                    Node::Equal(index, place)
                        if let &Node::Bound(binder) = terms.node(index)
                            && terms.domain(place) == terms.domain(index) =>
                    {
                        terms.substitute(body, &[(binder, place)])
                    }
                    _ => body,
                };
                let free = terms.free(body).to_vec();
                guesses.extend(terms.reads([assigned, value]).is_empty().then(|| terms.forall(&free, body)));
            }
        }
    }
    guesses.retain(|&guess| terms.reads([guess]).iter().all(|&it| terms.variable(it).kind != Kind::Choice));
    guesses
}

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

/// Equations that hold in the samples between the number of processes with some condition and another
/// such number or a shared one. They are left out where the two conditions simply go together.
pub(super) fn balances(case: &mut Case, samples: &mut Samples) -> Result<Vec<Term>, Stop> {
    let features = Features::new(case, false);
    let (mut conditions, terms) = (features.conditions(case), &mut case.system.terms);
    conditions.truncate(tuning::MOST_COUNTED_CONDITIONS);
    let mut holds = |terms: &mut Terms, guess: Term| {
        let cubes = Cube::against(terms, guess);
        cubes.iter().try_fold(true, |holds, cube| Ok::<_, Stop>(holds && samples.hit(terms, cube)?.is_none()))
    };
    let mut numbers = Vec::new();
    for &shared in &features.shared {
        if let Some((_, greatest)) = terms.domain(shared).as_range() {
            let greatest = terms.number(greatest);
            numbers.extend([shared, terms.arithmetic(Arithmetic::Subtract, greatest, shared)]);
        }
    }
    let (mut balances, mut paired) = (Vec::new(), Vec::new());
    for (at, &condition) in conditions.iter().enumerate() {
        let count = terms.count(features.process, condition);
        for &number in &numbers {
            let balance = terms.equal(count, number);
            balances.extend(holds(terms, balance)?.then_some(balance));
        }
        for &other in &conditions[..at] {
            let (others, agree) = (terms.count(features.process, other), terms.equal(condition, other));
            let (balance, together) = (terms.equal(count, others), terms.forall(&[features.process], agree));
            // The same holds of the complements.
            let opposite = [terms.not(condition), terms.not(other)];
            if !paired.contains(&opposite) && holds(terms, balance)? && !holds(terms, together)? {
                balances.push(balance);
                paired.push([condition, other]);
            }
        }
    }
    Ok(balances)
}
