//! Gives symmetry to a system whose code names single elements, as a loop does that takes them in order.
//!
//! Each step and each check gets to choose anew which element is the first, which the second, and so on. No term of
//! that system tells elements apart, so its states can be listed up to renaming. One of the choices is the true
//! order, so it has every run of the given system, and what it never reaches, that system never reaches either.
//! The converse fails where the order matters, so a fault that it reaches proves nothing.

use hyperreg_model::rules::{Domain, Kind, Node, RuleSystem, Side, Sort, Term, Terms, Value, Var};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use crate::tuning;

/// A system and its checks, in any order of the elements.
pub struct AnyOrder {
    /// Only a machine that is told the `orders` can run it.
    pub(super) system: RuleSystem,
    pub(super) checks: Vec<Term>,
    /// For each sort whose elements are named, a choice that gives the element at each place of the order.
    pub(super) orders: Vec<Var>,
    pub(super) symmetric: Vec<bool>,
    pub(super) sizes: Vec<usize>,
}

/// The sort and the place of the element that a term names.
fn named(terms: &Terms, term: Term, sizes: &[usize]) -> Option<(Sort, usize)> {
    match *terms.node(term) {
        Node::Constant(Value::Element(sort, at)) => Some((sort, at as usize)),
        Node::End(Side::Left, sort) => Some((sort, 0)),
        Node::End(Side::Right, sort) => Some((sort, sizes[sort.0 as usize] - 1)),
        _ => None,
    }
}

impl AnyOrder {
    /// `None` if no sort gains symmetry by it, or the rules make choices of their own.
    pub fn new(system: &RuleSystem, checks: &[Term], sizes: &[usize]) -> Option<AnyOrder> {
        let mut sorts: Vec<Sort> = (system.terms.subterms(system.steps().chain(checks.iter().copied())).into_iter())
            .filter_map(|term| Some(named(&system.terms, term, sizes)?.0))
            .filter(|sort| (2..=tuning::MOST_REORDERED).contains(&sizes[sort.0 as usize]))
            .collect();
        sorts.sort_unstable();
        sorts.dedup();
        if sorts.is_empty() || system.rules.iter().any(|rule| !rule.choices.is_empty()) {
            return None;
        }
        let mut system = system.clone();
        let RuleSystem { terms, rules, .. } = &mut system;
        let declare = |&sort: &Sort| {
            let places = Domain::range(0, sizes[sort.0 as usize] as i64 - 1);
            let name = format!("order of {}", terms.sorts[sort.0 as usize].name);
            terms.add_variable(&name, &[places], Domain::sort(sort), Kind::Choice, Span::default())
        };
        let orders: Vec<Var> = sorts.iter().map(declare).collect();
        let mut done = FxHashMap::default();
        let mut reorder = |term: Term| {
            terms.rewrite(term, &mut done, &mut |terms, term, operands| match named(terms, term, sizes) {
                Some((sort, place)) if let Ok(at) = sorts.binary_search(&sort) => {
                    let place = terms.number(place as i64);
                    terms.read(orders[at], 0, &[place])
                }
                _ => terms.with_operands(term, operands),
            })
        };
        for rule in rules {
            rule.guard = reorder(rule.guard);
            rule.updates.iter_mut().for_each(|update| update.value = reorder(update.value));
        }
        let checks: Vec<Term> = checks.iter().map(|&check| reorder(check)).collect();
        // The starts need no symmetry, since no run is traced back to one.
        let symmetric = system.terms.symmetric_sorts(system.steps().chain(checks.clone()).chain([system.finished]));
        let gains = sorts.iter().all(|sort| symmetric[sort.0 as usize]);
        gains.then(|| AnyOrder { system, checks, orders, symmetric, sizes: sizes.to_vec() })
    }
}
