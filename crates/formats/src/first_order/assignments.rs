//! Finds the conjuncts of a step that assign to an unknown function, and the value that they give it.

use hyperreg_model::rules::{Binder, Node, Term, Terms, Var};
use rustc_hash::FxHashMap;

/// The most atoms that [`is_contradictory`] splits on.
const SPLIT_ATOMS: usize = 8;

/// A function that a step is free to choose. Terms read it as a variable on a trace other than 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unknown {
    pub variable: Var,
    pub trace: usize,
}

impl Unknown {
    pub fn of(terms: &Terms, term: Term) -> Option<Unknown> {
        match *terms.node(term) {
            Node::Read { variable, trace, .. } if trace > 0 => Some(Unknown { variable, trace }),
            _ => None,
        }
    }

    pub fn all_in(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Unknown> {
        let mut all = Vec::from_iter(terms.subterms(roots).into_iter().filter_map(|term| Unknown::of(terms, term)));
        all.sort_unstable();
        all.dedup();
        all
    }
}

pub(super) fn is_known(terms: &Terms, term: Term) -> bool {
    terms.subterms([term]).into_iter().all(|part| Unknown::of(terms, part).is_none())
}

/// That the body holds for all values of the binders that meet the condition, which reads no unknown.
#[derive(Clone)]
pub(super) struct Clause {
    pub binders: Vec<Binder>,
    pub condition: Term,
    pub body: Term,
}

/// The node of a condition, with a negation moved below a junction, a quantifier or a choice.
pub(super) fn positive(terms: &mut Terms, term: Term) -> Node {
    let &Node::Not(inner) = terms.node(term) else { return terms.node(term).clone() };
    match terms.node(inner).clone() {
        Node::And(parts) => Node::Or(parts.into_iter().map(|part| terms.not(part)).collect()),
        Node::Or(parts) => Node::And(parts.into_iter().map(|part| terms.not(part)).collect()),
        Node::Forall(binder, body) => Node::Exists(binder, terms.not(body)),
        Node::Exists(binder, body) => Node::Forall(binder, terms.not(body)),
        Node::If(test, then, otherwise) => Node::If(test, terms.not(then), terms.not(otherwise)),
        _ => Node::Not(inner),
    }
}

/// A quantifier's body over a binder that no other term names.
pub(super) fn renamed(terms: &mut Terms, binder: Binder, body: Term) -> (Binder, Term) {
    let fresh = terms.binder_like(binder);
    let bound = terms.bound(fresh);
    (fresh, terms.substitute(body, &[(binder, bound)]))
}

/// An existential quantifier over new binders in place of these, which stay free elsewhere.
pub(super) fn for_some(terms: &mut Terms, binders: &[Binder], body: Term) -> Term {
    let (fresh, body) = binders.iter().fold((Vec::new(), body), |(mut fresh, body), &binder| {
        let (binder, body) = renamed(terms, binder, body);
        fresh.push(binder);
        (fresh, body)
    });
    terms.exists(&fresh, body)
}

impl Clause {
    pub fn of(body: Term) -> Clause {
        Clause { binders: Vec::new(), condition: Term::TRUE, body }
    }

    pub fn term(&self, terms: &mut Terms) -> Term {
        let body = terms.implies(self.condition, self.body);
        terms.forall(&self.binders, body)
    }

    /// Clauses with smaller bodies that together say the same, if there are such.
    pub fn parts(&self, terms: &mut Terms) -> Option<Vec<Clause>> {
        let under = |terms: &mut Terms, test: Term, body: Term| Clause {
            binders: self.binders.clone(),
            condition: terms.and([self.condition, test]),
            body,
        };
        match positive(terms, self.body) {
            Node::And(parts) => Some(parts.into_iter().map(|part| under(terms, Term::TRUE, part)).collect()),
            Node::Forall(binder, body) => {
                let (binder, body) = renamed(terms, binder, body);
                Some(vec![Clause { binders: [&self.binders[..], &[binder]].concat(), body, ..*self }])
            }
            Node::If(test, then, otherwise) if is_known(terms, test) => {
                let fails = terms.not(test);
                Some(vec![under(terms, test, then), under(terms, fails, otherwise)])
            }
            Node::Or(parts) => {
                let (known, open): (Vec<Term>, Vec<Term>) = parts.into_iter().partition(|&it| is_known(terms, it));
                let &[body] = &open[..] else { return None };
                let failures = Vec::from_iter(known.into_iter().map(|part| terms.not(part)));
                let test = terms.and(failures);
                Some(vec![under(terms, test, body)])
            }
            _ => None,
        }
    }

    /// The clause as an assignment to the unknown, if it is one.
    pub fn as_assignment(&self, terms: &mut Terms, unknown: Unknown) -> Option<Assignment> {
        let target = |terms: &Terms, term: Term| Unknown::of(terms, term) == Some(unknown);
        let (read, value) = match *terms.node(self.body) {
            Node::Equal(left, right) if target(terms, left) => (left, right),
            Node::Equal(left, right) => (right, left),
            Node::Not(operand) => (operand, Term::FALSE),
            _ => (self.body, Term::TRUE),
        };
        let arguments = terms.node(read).operands();
        if !target(terms, read) || !arguments.iter().chain([&value]).all(|&term| is_known(terms, term)) {
            return None;
        }
        let (hit, map) = terms.matching(unknown.variable, &arguments, &self.binders);
        let others = Vec::from_iter(self.binders.iter().copied().filter(|&it| map.iter().all(|pair| pair.0 != it)));
        if terms.free(value).iter().any(|binder| others.contains(binder)) {
            return None;
        }
        let (condition, value_at_index) = (terms.substitute(self.condition, &map), terms.substitute(value, &map));
        let hit = terms.and([hit, condition]);
        let hit = for_some(terms, &others, hit);
        let clause = Clause { body: value, ..self.clone() };
        Some(Assignment { hit, value: value_at_index, arguments: arguments.to_vec(), clause })
    }
}

/// That an unknown has a value wherever its indices meet a condition.
pub(super) struct Assignment {
    /// This and the value are in terms of the indices of the variable.
    pub hit: Term,
    pub value: Term,
    /// As they are written, in terms of the binders of the clause.
    arguments: Vec<Term>,
    /// With the written value as its body.
    clause: Clause,
}

impl Assignment {
    /// That the two give the same value where both apply.
    pub fn agrees_with(&self, terms: &mut Terms, variable: Var, other: &Assignment) -> Term {
        let map = Vec::from_iter(terms.variable(variable).indices.iter().copied().zip(self.arguments.iter().copied()));
        let [hit, value] = [other.hit, other.value].map(|term| terms.substitute(term, &map));
        let condition = terms.and([self.clause.condition, hit]);
        if is_contradictory(terms, condition) {
            return Term::TRUE;
        }
        Clause { condition, body: terms.equal(self.clause.body, value), binders: self.clause.binders.clone() }
            .term(terms)
    }
}

/// The term where the facts hold, each of which is closed but for binders that the term does not bind.
pub(super) fn assuming(terms: &mut Terms, facts: &[Term], term: Term) -> Term {
    let mut known = FxHashMap::default();
    for &fact in facts {
        let (atom, truth) = if let Node::Not(atom) = *terms.node(fact) { (atom, false) } else { (fact, true) };
        known.insert(atom, Terms::truth(truth));
        if let Node::Equal(left, right) = *terms.node(atom) {
            known.insert(terms.equal(right, left), Terms::truth(truth));
        }
    }
    terms.rewrite(term, &mut known, &mut Terms::with_operands)
}

/// Whether the condition is false whatever its atoms are. It may miss that.
pub(super) fn is_contradictory(terms: &mut Terms, condition: Term) -> bool {
    fn within(terms: &mut Terms, condition: Term, splits: usize) -> bool {
        if splits == 0 || terms.value(condition).is_some() {
            return condition == Term::FALSE;
        }
        let mut atom = condition;
        while let node @ (Node::Not(_) | Node::And(_) | Node::Or(_) | Node::If(..)) = terms.node(atom) {
            atom = node.operands()[0];
        }
        [atom, terms.not(atom)].into_iter().all(|fact| {
            let rest = assuming(terms, &[fact], condition);
            within(terms, rest, splits - 1)
        })
    }
    within(terms, condition, SPLIT_ATOMS)
}
