//! Candidate lemmas that no small cube would find.

use rustc_hash::FxHashSet;

use super::cube::Cube;
use super::features::Features;
use super::samples::Samples;
use crate::budget::Stop;
use crate::model::rules::{Arithmetic, Domain, Kind, Node, Rule, RuleSystem, Side, Sort, Term, Terms, Var, Variable};
use crate::proof::quantified::{Case, Obligation};
use crate::tuning;

/// The parts of the initial condition that read only variables which never change, and that no cube could say.
pub(super) fn lasting_start(system: &RuleSystem) -> Vec<Term> {
    axioms(system).into_iter().filter(|&part| !is_universal(&system.terms, part)).collect()
}

/// All that the start says of the variables that never change.
pub(super) fn axioms(system: &RuleSystem) -> Vec<Term> {
    let mut parts = system.terms.conjuncts(system.initial);
    parts.retain(|&part| system.terms.reads([part]).iter().all(|&it| is_input(system, it)));
    parts
}

/// Whether a variable keeps the value with which it starts.
pub(super) fn is_input(system: &RuleSystem, variable: Var) -> bool {
    system.terms.variable(variable).kind != Kind::Choice && system.rules.iter().all(|it| it.update(variable).is_none())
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
            Node::Count(..) | Node::Sum(..) | Node::Extreme(..) => return false,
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
                guesses.extend(terms.reads([assigned, value]).is_empty().then(|| terms.closure(body)));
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

/// The largest conditions in a rule that test the inputs of one process and nothing else, each said of `anyone`.
fn tests_of_inputs(system: &mut RuleSystem, rule: &Rule, anyone: Term) -> Vec<Term> {
    let mut open: Vec<Term> = rule.updates.iter().map(|update| update.value).chain([rule.guard]).collect();
    let (mut tests, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(term) = open.pop() {
        let terms = &system.terms;
        if !seen.insert(term) {
            continue;
        }
        let is_atom = terms.is_boolean(term) && terms.size(term) < 1 << 5 && !matches!(terms.node(term), Node::Not(_));
        let is_place = |it: &Term| matches!(terms.node(*it), Node::End(..) | Node::Neighbour { .. });
        let reads =
            if is_atom && !terms.subterms([term]).iter().any(is_place) { terms.reads([term]) } else { Vec::new() };
        match *terms.free(term) {
            [process]
                if terms.binder_domain(process) == terms.domain(anyone)
                    && !reads.is_empty()
                    && reads.into_iter().all(|it| is_input(system, it)) =>
            {
                tests.push(system.terms.substitute(term, &[(process, anyone)]))
            }
            _ => open.extend(terms.node(term).operands()),
        }
    }
    tests
}

/// That a shared variable with few values has one of them.
fn flags(terms: &mut Terms, variables: impl IntoIterator<Item = Var>) -> Vec<Term> {
    let mut conditions = Vec::new();
    for variable in variables {
        let Variable { domain, indices, kind, .. } = terms.variable(variable).clone();
        let is_small = domain.sorts.is_empty() && domain.count(&[]) <= tuning::MOST_OUTCOMES;
        if is_small && indices.is_empty() && kind == Kind::State {
            let read = terms.read(variable, 0, &[]);
            conditions.extend(domain.constants().map(|value| terms.is(read, value)));
        }
    }
    conditions
}

/// Where rules test the inputs of each process, as a vote or a loop over an array does: that a value of a shared
/// variable tells that all processes pass the test, or that some process does. Where the turn goes to the next
/// process, the same of those that have had theirs.
pub(super) fn outcomes(system: &mut RuleSystem) -> Vec<Term> {
    let (inputs, changing): (Vec<Var>, Vec<Var>) = system.terms.state_variables().partition(|&it| is_input(system, it));
    if inputs.iter().all(|&it| system.terms.variable(it).indices.is_empty()) {
        return Vec::new();
    }
    let other = system.terms.binder("j", Domain::sort(Sort::PROCESS));
    let (there, mut tests, mut guesses) = (system.terms.bound(other), Vec::new(), Vec::new());
    let mut guess = |terms: &mut Terms, premise: Term, range: Term, tests: &[Term]| {
        // Where the premise is never true, this says it better than the rest.
        let never = terms.not(premise);
        guesses.extend(tests.first().map(|_| terms.closure(never)));
        for (&test, is_passed) in tests.iter().flat_map(|test| [(test, true), (test, false)]) {
            let test = terms.signed(test, is_passed);
            let (all, some) = (terms.implies(range, test), terms.and([range, test]));
            for conclusion in [terms.forall(&[other], all), terms.exists(&[other], some)] {
                let body = terms.implies(premise, conclusion);
                guesses.push(terms.closure(body));
            }
        }
    };
    for rule in system.rules.clone() {
        let (own, terms) = (tests_of_inputs(system, &rule, there), &mut system.terms);
        tests.extend(own.iter().filter(|it| !tests.contains(*it)).collect::<Vec<_>>());
        let passed_on = terms.subterms(rule.updates.iter().map(|update| update.value)).into_iter();
        let mut passed_on = passed_on.filter_map(|term| match *terms.node(term) {
            Node::Neighbour { side, of, .. } if let Node::Bound(process) = *terms.node(of) => Some((side, of, process)),
            _ => None,
        });
        let Some((side, here, process)) = passed_on.find(|it| rule.parameters.contains(&it.2)) else { continue };
        let range = if side == Side::Right { terms.less(there, here) } else { terms.less(here, there) };
        let mut turn = terms.conjuncts(rule.guard);
        turn.retain(|&part| {
            let is_plain = terms.free(part) == [process] && terms.size(part) < 8;
            is_plain && terms.reads([part]).iter().any(|read| changing.contains(read))
        });
        let turn = terms.and(turn);
        for flag in [Term::TRUE].into_iter().chain(flags(terms, rule.updates.iter().map(|update| update.variable))) {
            let premise = terms.and([turn, flag]);
            guess(terms, premise, range, if turn == Term::TRUE { &[] } else { &own });
        }
    }
    for flag in flags(&mut system.terms, changing) {
        guess(&mut system.terms, flag, Term::TRUE, &tests);
    }
    guesses.truncate(tuning::MOST_GUESSED_OUTCOMES);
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
