//! Constants are chosen before all traces, and all traces share them.
//!
//! To an engine, a constant is a variable that no rule updates, of which each trace has its own copy. The formula
//! itself says that the copies agree, so no engine needs to know more.

use super::{Goal, Node, Property, RuleSystem, Term, for_all};
use crate::logic::{Formula, Quantifier, Trace};

/// The trace that fixes the constants of a formula that starts with an existential trace.
const CHOOSER: &str = "constants";

pub(super) fn map_atoms(formula: &Formula<Term>, map: &mut impl FnMut(Term) -> Term) -> Formula<Term> {
    match formula {
        Formula::Atom(atom) => Formula::Atom(map(*atom)),
        _ => formula.map_operands(|operand| map_atoms(operand, map)),
    }
}

impl RuleSystem {
    /// Makes each trace quantifier of the property range over the runs that have the constants of the first trace.
    /// The property must hold for all constants, so that trace is universal: one is added if need be.
    pub fn share_constants(&mut self, property: &mut Property) {
        let Goal::Formula(formula) = &mut property.goal else { return };
        if self.constants.is_empty() {
            return;
        }
        if formula.prefix[0].quantifier == Quantifier::Exists {
            let is_free = |name: &String| formula.prefix.iter().all(|trace| trace.name != *name);
            let name = (1..).map(|number| format!("{CHOOSER}{number}"));
            let name = [CHOOSER.to_owned()].into_iter().chain(name).find(is_free).unwrap_or_default();
            formula.prefix.insert(0, Trace { quantifier: Quantifier::Forall, name });
            formula.body = map_atoms(&formula.body, &mut |atom| self.on_next_traces(atom));
            for hint in &mut property.hints {
                hint.shift(&mut |term| self.on_next_traces(term));
            }
        }
        for trace in (1..formula.prefix.len()).rev() {
            let (agrees, body) = (Formula::Atom(self.same_constants(trace)), formula.body.clone());
            formula.body = match formula.prefix[trace].quantifier {
                Quantifier::Forall => Formula::Or(vec![!agrees, body]),
                Quantifier::Exists => Formula::And(vec![agrees, body]),
            };
        }
    }

    fn on_next_traces(&mut self, term: Term) -> Term {
        self.terms.map_reads(term, &mut |terms, variable, trace, arguments| terms.read(variable, trace + 1, arguments))
    }

    /// That the trace has the constants of the first.
    fn same_constants(&mut self, trace: usize) -> Term {
        let (terms, mut parts) = (&mut self.terms, Vec::new());
        for &constant in &self.constants {
            let [first, own] = [0, trace].map(|trace| terms.unchanged(constant, trace));
            let (indices, same) = (terms.variable(constant).indices.clone(), terms.equal(first, own));
            parts.push(for_all(terms, &indices, same));
        }
        terms.and(parts)
    }

    /// The name of a sort that may be infinite, and that one of the terms counts, orders or takes a subset of.
    pub fn infinite_sort_in(&self, roots: impl IntoIterator<Item = Term>) -> Option<&str> {
        let terms = &self.terms;
        terms.subterms(roots).into_iter().find_map(|term| match *terms.node(term) {
            Node::Count(binder, _) | Node::Sum(binder, _) | Node::Extreme(_, binder, _) | Node::Member(_, binder) => {
                terms.infinite_sort(terms.binder_domain(binder))
            }
            Node::Less(left, _) => terms.infinite_open_sort(terms.domain(left)),
            Node::End(..) | Node::Neighbour { .. } => terms.infinite_open_sort(terms.domain(term)),
            _ => None,
        })
    }
}
