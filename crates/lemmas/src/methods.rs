//! Which method looks for lemmas first.
//!
//! The general search (`general/`) proves more. The search for plain cubes (`lemmas/`) is faster where each process
//! has a few variables of finite types, as in a cache protocol. Each is the other's fallback.

use hyperreg_model::rules::{Node, RuleSystem, Var};
use itertools::Itertools;

use crate::config::{Config, Heuristic};
use crate::{numbers, tuning};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    General,
    PlainCubes,
}

/// A method in the race for a proof.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub method: Method,
    /// The work of the others before it starts, and what its own work counts as.
    pub pace: (u64, u64),
    /// Whether the race is over once it gives up.
    pub is_last_word: bool,
    /// The pointer whose chains its lemmas may speak of.
    pub closure: Option<Var>,
}

/// The methods, and after them the general search with the closure of each of these pointers. That ends at once if a
/// sample has a cycle.
pub(super) fn entries(system: &RuleSystem, pointers: &[Var], config: &Config) -> Vec<Entry> {
    let mut entries = without_closures(system, config);
    for &pointer in pointers.iter().filter(|_| config.uses(Heuristic::Closures)).take(tuning::MOST_CLOSURES) {
        entries.iter_mut().for_each(|entry| entry.is_last_word = false);
        let pace = tuning::WITH_CLOSURE;
        entries.push(Entry { method: Method::General, pace, is_last_word: false, closure: Some(pointer) });
    }
    entries
}

fn without_closures(system: &RuleSystem, config: &Config) -> Vec<Entry> {
    let terms = &system.terms;
    let entry = |method, pace, is_last_word| Entry { method, pace, is_last_word, closure: None };
    if !config.uses(Heuristic::PlainCubes) || system.is_unbounded() {
        return vec![entry(Method::General, (0, 1), true)];
    }
    // Starts that axioms describe cannot be listed, and neither can the values of a wide range.
    if terms.sorts.iter().any(|sort| !sort.is_finite) || !system.constants.is_empty() || numbers::are_many(terms) {
        return vec![
            entry(Method::General, (0, 1), false),
            entry(Method::PlainCubes, tuning::SECOND_METHOD_LATE, false),
        ];
    }
    // How many indices of a variable are elements, and the sorts of those and of its value.
    let sorts = |variable: Var| {
        let declared = terms.variable(variable);
        let indices = declared.indices.iter().filter_map(|&index| terms.binder_domain(index).sorts.first());
        (indices.clone().count(), indices.chain(declared.domain.sorts.first()).collect_vec())
    };
    let relations = terms.state_variables().map(sorts).filter(|(_, sorts)| sorts.len() > 1).collect_vec();
    let has_few_rules = system.rules.len() <= tuning::MOST_RICH_RULES;
    if has_few_rules && relations.iter().any(|(indices, sorts)| *indices > 1 && !sorts.iter().all_equal()) {
        return vec![
            entry(Method::General, (0, 1), false),
            entry(Method::PlainCubes, tuning::SECOND_METHOD_SOON, false),
        ];
    }
    let counts =
        |term| matches!(terms.node(term), Node::Count(binder, _) if !terms.binder_domain(*binder).sorts.is_empty());
    let starts_soon = system.rules.len() <= tuning::MOST_SIMPLE_RULES
        || has_few_rules && (!relations.is_empty() || terms.subterms(system.roots()).into_iter().any(counts));
    let (delay, cost) = tuning::SECOND_METHOD_SOON;
    let width = 1 + (terms.state_variables().count() / tuning::VARIABLES_PER_HEAD_START) as u64;
    let pace = if starts_soon { (delay * width, cost) } else { tuning::SECOND_METHOD_LATE };
    vec![entry(Method::PlainCubes, (0, 1), !starts_soon), entry(Method::General, pace, false)]
}
