//! Which variables a search need not follow.

use hyperreg_model::rules::{Node, RuleSystem, Term, Var};

/// The state variables that the initial condition does not read, sorted.
pub(super) fn uninitialised(system: &RuleSystem) -> Vec<Var> {
    let constrained = system.terms.reads([system.initial]);
    system.terms.state_variables().filter(|variable| constrained.binary_search(variable).is_err()).collect()
}

/// The number of ways to give values to the variables. It saturates.
pub(super) fn valuations(system: &RuleSystem, variables: &[Var], sizes: &[usize]) -> usize {
    variables.iter().map(|&variable| system.terms.variable(variable)).fold(1, |ways: usize, variable| {
        let counts = variable.indices.iter().map(|&index| system.terms.binder_domain(index).count(sizes));
        let slots = counts.fold(1, usize::saturating_mul).min(64) as u32;
        ways.saturating_mul(variable.domain.count(sizes).saturating_pow(slots))
    })
}

/// The state variables whose values never reach a guard or one of the terms, sorted.
pub(super) fn irrelevant(system: &RuleSystem, observed: impl IntoIterator<Item = Term>) -> Vec<Var> {
    let terms = &system.terms;
    let mut updates = vec![Vec::new(); terms.variables.len()];
    for update in system.rules.iter().flat_map(|rule| &rule.updates) {
        updates[update.variable.0 as usize].push(update.value);
    }
    let (mut is_relevant, mut is_seen) = (vec![false; terms.variables.len()], vec![false; terms.term_count()]);
    let mut open: Vec<Term> = system.rules.iter().map(|rule| rule.guard).chain(observed).collect();
    while let Some(term) = open.pop() {
        if !std::mem::replace(&mut is_seen[term.0 as usize], true) {
            open.extend(terms.node(term).operands());
            if let Node::Read { variable, .. } = *terms.node(term) {
                is_relevant[variable.0 as usize] = true;
                open.append(&mut updates[variable.0 as usize]);
            }
        }
    }
    terms.state_variables().filter(|variable| !is_relevant[variable.0 as usize]).collect()
}
