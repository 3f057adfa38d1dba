//! Sorts whose elements stand for whole tables, such as the `votemap` of Multi-Paxos.
//!
//! A rule takes an element of such a sort only to look values up in constants. A small instance has a few tables, and
//! seldom the one that a guard asks for. But the sort may have any size, so every table can be in it, and the rule may
//! as well choose the entries freely. The search then needs no element of the sort at all.

use hyperreg_model::rules::{Binder, Domain, Kind, Node, Rule, RuleSystem, Sort, Term, Terms, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The constants with an index of the sort, if nothing else has to do with it. `others` are the goals and the lemmas.
fn tables_of(system: &RuleSystem, sort: Sort, others: &[Term]) -> Option<Vec<Var>> {
    let terms = &system.terms;
    let has_sort = |domain: &Domain| domain.sorts.contains(&sort);
    let indices = |variable: Var| terms.variable(variable).indices.iter().map(|&index| terms.binder_domain(index));
    let tables = terms.state_variables().filter(|&variable| indices(variable).any(has_sort)).collect_vec();
    let is_table = |&variable: &Var| {
        let (own, others): (Vec<_>, Vec<_>) = indices(variable).partition(|it| has_sort(it));
        crate::guesses::is_input(system, variable) && own.len() == 1 && !others.is_empty()
    };
    let is_element = |term: &Term| has_sort(terms.domain(*term));
    let is_outside = |term: Term| {
        let node = terms.node(term);
        !is_element(&term) && node.binds().is_none_or(|binder| !has_sort(terms.binder_domain(binder)))
    };
    let only_looks_up = |term: Term| match terms.node(term) {
        Node::Bound(binder) if is_element(&term) => terms.binder_domain(*binder).as_sort().is_some(),
        Node::Read { variable, .. } if tables.contains(variable) => is_outside(term),
        node => is_outside(term) && !node.operands().iter().any(is_element),
    };
    let updates = system.rules.iter().flat_map(|rule| &rule.updates).map(|update| update.value);
    let in_rules = terms.subterms(system.rules.iter().map(|rule| rule.guard).chain(updates));
    let is_free = terms.sorts[sort.0 as usize].fixed.is_none()
        && !tables.is_empty()
        && tables.iter().all(is_table)
        && terms.state_variables().all(|variable| !has_sort(&terms.variable(variable).domain))
        && terms.subterms(others.iter().copied().chain([system.initial])).into_iter().all(is_outside)
        && in_rules.into_iter().all(only_looks_up);
    is_free.then_some(tables)
}

/// The system with free choices in place of the tables, and their sorts, if it has any.
pub(super) fn dissolve(whole: &RuleSystem, others: &[Term]) -> Option<(RuleSystem, Vec<Sort>)> {
    let is_lookup = |variable: Var| whole.terms.variable(variable).indices.len() > 1;
    whole.terms.state_variables().find(|&it| is_lookup(it) && crate::guesses::is_input(whole, it))?;
    // A message that carries a table is no obstacle if no rule reads it.
    let mut system = whole.focused(others.to_vec()).unwrap_or_else(|| whole.clone());
    let mut dissolved = Vec::new();
    for sort in (0..system.terms.sorts.len() as u32).map(Sort) {
        let Some(tables) = tables_of(&system, sort, others) else { continue };
        // By table, and by the place of the parameter among those of the sort, so that the rules share them.
        let mut choices: FxHashMap<(Var, usize), Var> = FxHashMap::default();
        for rule in &mut system.rules {
            let terms = &mut system.terms;
            let is_own = |parameter: &mut Binder| terms.binder_domain(*parameter).as_sort() == Some(sort);
            let own = rule.parameters.extract_if(.., is_own).collect_vec();
            let own = own.into_iter().map(|parameter| terms.bound(parameter)).collect_vec();
            let mut choose = |terms: &mut Terms, variable: Var, trace: usize, arguments: &[Term]| {
                let place = |(at, argument)| Some((at, own.iter().position(|it| it == argument)?));
                let Some((at, parameter)) = arguments.iter().enumerate().find_map(place) else {
                    return terms.read(variable, trace, arguments);
                };
                let choice = *choices.entry((variable, parameter)).or_insert_with(|| {
                    let table = terms.variable(variable).clone();
                    let mut indices = table.indices.iter().map(|&it| terms.binder_domain(it).clone()).collect_vec();
                    indices.remove(at);
                    let name = format!("#{}{parameter}", table.name);
                    terms.add_variable(&name, &indices, table.domain, Kind::Choice, table.span)
                });
                terms.read(choice, trace, &[&arguments[..at], &arguments[at + 1..]].concat())
            };
            rule.guard = terms.map_reads(rule.guard, &mut choose);
            rule.updates.iter_mut().for_each(|update| update.value = terms.map_reads(update.value, &mut choose));
        }
        tables.into_iter().for_each(|table| system.terms.variables[table.0 as usize].kind = Kind::Choice);
        dissolved.push(sort);
    }
    (!dissolved.is_empty()).then_some((system, dissolved))
}

/// Makes a choice of each variable that is one in all but name: it starts with any value, and each rule that reads it
/// gives it any value again. Walks can then draw its entries to suit the guard.
pub(super) fn free_scratch_variables(system: &mut RuleSystem, others: &[Term]) {
    let (terms, rules) = (&mut system.terms, &mut system.rules);
    let is_choice = |terms: &Terms, term: Term| matches!(terms.node(term), Node::Read { variable, .. } if terms.variable(*variable).kind == Kind::Choice);
    let updates = rules.iter().flat_map(|rule| &rule.updates);
    let drawn = updates.filter(|it| is_choice(terms, it.value)).map(|it| it.variable).unique().collect_vec();
    for variable in drawn {
        let is_scratch = |rule: &Rule| {
            let values = rule.updates.iter().filter(|it| it.variable != variable).map(|it| it.value);
            let reads = terms.reads(values.chain([rule.guard]));
            rule.update(variable).map_or(!reads.contains(&variable), |value| {
                is_choice(terms, value)
                    && terms.domain(value) == &terms.variable(variable).domain
                    && terms.reads([value]).iter().all(|choice| !reads.contains(choice))
            })
        };
        let is_asked = terms.reads(others.iter().copied().chain([system.initial])).contains(&variable);
        if !is_asked && rules.iter().all(is_scratch) {
            rules.iter_mut().for_each(|rule| rule.updates.retain(|update| update.variable != variable));
            terms.variables[variable.0 as usize].kind = Kind::Choice;
        }
    }
}
