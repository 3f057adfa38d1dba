//! The run-time errors of a rule: an assignment whose place does not exist, or whose value does not fit.
//!
//! Where a neighbour beyond the end of a line is to blame, the firing is disabled and is no error.

use hyperreg_model::rules::{Binder, Demand, Node, Rule, RunTimeError, Term, Terms, Value, for_all, satisfiable_with};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::types::processes;

/// An index or a value that an assignment needs, and that the types alone do not keep in range.
pub(super) struct Risk {
    /// The assignment is made for all values of these.
    pub binders: Vec<Binder>,
    /// That the assignment is made, and counts.
    pub applies: Term,
    pub operand: Term,
    pub fits: Term,
    pub role: Role,
    /// The target of the assignment.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Index,
    Value,
}

impl Risk {
    fn message(&self, terms: &Terms, source: &Source) -> String {
        let target = source.slice(self.span).split_whitespace().collect::<Vec<_>>().join(" ");
        match (self.role, terms.domain(self.operand).contains(Value::MISSING)) {
            (Role::Index, _) => format!("the place `{target:.60}` does not exist"),
            (Role::Value, true) => format!("the value for `{target:.60}` is missing or outside its type"),
            (Role::Value, false) => format!("the value for `{target:.60}` is outside its type"),
        }
    }
}

/// That the term is missing because it needs a neighbour beyond the end of the line.
fn lacks_neighbour(terms: &mut Terms, term: Term, known: &mut FxHashMap<Term, Term>) -> Term {
    if !terms.domain(term).contains(Value::MISSING) {
        return Term::FALSE;
    }
    if let Some(&lacks) = known.get(&term) {
        return lacks;
    }
    let mut any = |terms: &mut Terms, operands: &[Term]| {
        let ways: Vec<Term> = operands.iter().map(|&operand| lacks_neighbour(terms, operand, known)).collect();
        terms.or(ways)
    };
    let lacks = match terms.node(term).clone() {
        Node::Neighbour { wraps: false, of, .. } => {
            let parts = [terms.within(of, &processes()), terms.is(term, Value::MISSING)];
            let ways = [terms.and(parts), any(terms, &[of])];
            terms.or(ways)
        }
        Node::If(test, then, otherwise) => {
            // `min`, `max` and definitions test their arguments, and are the constant `missing` if one is.
            let [then, otherwise] = [then, otherwise].map(|branch| match terms.value(branch) {
                Some(Value::MISSING) => {
                    let arguments = tested(terms, test);
                    any(terms, &arguments)
                }
                _ => any(terms, &[branch]),
            });
            terms.ite(test, then, otherwise)
        }
        node => any(terms, &node.operands()),
    };
    known.insert(term, lacks);
    lacks
}

/// The terms whose values the conjuncts of a condition test.
fn tested(terms: &Terms, condition: Term) -> Vec<Term> {
    let unsigned = |term: Term| if let Node::Not(atom) = *terms.node(term) { atom } else { term };
    let operand = |literal: Term| match *terms.node(unsigned(literal)) {
        Node::In(operand, _) | Node::Equal(operand, _) => Some(operand),
        _ => None,
    };
    // A test for several values of one term is a disjunction.
    let common = |conjunct: Term| match terms.node(unsigned(conjunct)) {
        Node::Or(cases) => operand(cases[0]).filter(|&first| cases.iter().all(|&case| operand(case) == Some(first))),
        _ => operand(conjunct),
    };
    terms.conjuncts(condition).into_iter().filter_map(common).collect()
}

/// The errors of a rule with this written guard. `None` if its choices are too tangled to quantify.
pub(super) fn errors(
    terms: &mut Terms,
    source: &Source,
    rule: &Rule,
    written: Term,
    risks: &[Risk],
) -> Option<Vec<RunTimeError>> {
    let (mut known, mut neighbours, mut failures) = (FxHashMap::default(), Vec::new(), Vec::new());
    for risk in risks {
        let lacks = lacks_neighbour(terms, risk.operand, &mut known);
        let (has_neighbours, misfits) = (terms.not(lacks), terms.not(risk.fits));
        let demand = |body| Demand { binders: risk.binders.clone(), body };
        neighbours.extend((lacks != Term::FALSE).then(|| demand(terms.implies(risk.applies, has_neighbours))));
        let fails = terms.and([risk.applies, misfits, has_neighbours]);
        failures.extend((fails != Term::FALSE).then(|| (risk, demand(fails))));
    }
    let mut errors = Vec::new();
    for (risk, failure) in failures {
        let fails = satisfiable_with(terms, &neighbours, &failure)?;
        let happens = terms.and([written, fails]);
        let passes = terms.not(happens);
        let never = for_all(terms, &rule.parameters, passes);
        if never != Term::TRUE {
            let (message, occurs) = (risk.message(terms, source), terms.not(never));
            errors.push(RunTimeError { rule: Some(rule.name.clone()), span: risk.span, message, occurs });
        }
    }
    Some(errors)
}
