//! What the variables hold in the middle of a rule, as terms over the state before it.

use std::rc::Rc;

use hyperreg_model::rules::{Binder, Node, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::murphi::types::TypeId;

/// Values for the first indices of a leaf. It stands for all cells that start so.
pub(super) type Key = SmallVec<[Term; 2]>;

/// Among fewer writes, a cell is found as soon without an index.
const INDEXED_WRITES: usize = 16;

/// The value of a leaf at each tuple of indices.
#[derive(Clone)]
pub(in crate::murphi) struct Content {
    pub of: TypeId,
    /// Leaves share these where position and domain agree. No key names one.
    pub indices: SmallVec<[Binder; 2]>,
    /// Within a multiset: which of the indices is the place.
    pub place: Option<usize>,
    /// In terms of the indices, where no write applies.
    base: Term,
    /// Of two that apply, the later counts.
    writes: Vec<(Key, Term)>,
    /// The places of the last few writes, each of which is to [one cell](Content::is_cell) of its own. A long loop
    /// over an array makes many such, and would else look at all of them in each round.
    cells: FxHashMap<Key, usize>,
}

/// By leaf: the global ones, and then the local ones as on a stack. A copy shares what it does not change.
pub(super) type Store = Rc<Vec<Rc<Content>>>;

/// An equation whose sides are in a fixed order, so that it is one term however it was written.
pub(super) fn equation(terms: &mut Terms, left: Term, right: Term) -> Term {
    terms.equal(left.min(right), left.max(right))
}

pub(super) fn overlap(terms: &mut Terms, one: &[Term], other: &[Term]) -> Term {
    let equations: Key = one.iter().zip(other).map(|(&left, &right)| equation(terms, left, right)).collect();
    terms.and(equations)
}

/// Whether the tests compare one term with each value that it can have.
fn are_exhaustive(terms: &Terms, tests: &[(Term, Term)]) -> bool {
    let compared = |&(test, _): &(Term, Term)| match *terms.node(test) {
        Node::Equal(left, right) => terms.value(right).map(|value| (left, value)),
        _ => None,
    };
    let Some((term, _)) = tests.first().and_then(compared) else { return false };
    let domain = terms.domain(term);
    let value = |test| compared(test).filter(|&(left, value)| left == term && domain.contains(value));
    let values: Option<FxHashSet<_>> = tests.iter().map(value).collect();
    domain.sorts.is_empty() && values.is_some_and(|values| values.len() == domain.count(&[]))
}

/// `ite`, which does not repeat a test that a branch starts with.
pub(super) fn choose(terms: &mut Terms, test: Term, then: Term, otherwise: Term) -> Term {
    let branch = |term: Term, is_then: bool| match *terms.node(term) {
        Node::If(inner, then, otherwise) if inner == test => [otherwise, then][usize::from(is_then)],
        _ => term,
    };
    terms.ite(test, branch(then, true), branch(otherwise, false))
}

impl Content {
    pub fn new(of: TypeId, indices: SmallVec<[Binder; 2]>, place: Option<usize>, base: Term) -> Content {
        Content { of, indices, place, base, writes: Vec::new(), cells: FxHashMap::default() }
    }

    /// The same leaf with this value, in terms of the indices.
    pub fn holding(&self, base: Term) -> Content {
        Content::new(self.of, self.indices.clone(), self.place, base)
    }

    /// Whether the key has a constant for each index.
    fn is_cell(&self, terms: &Terms, key: &[Term]) -> bool {
        key.len() == self.indices.len() && key.iter().all(|&index| terms.value(index).is_some())
    }

    /// The writes that may overlap with the key, the earliest first.
    fn near(&self, terms: &Terms, key: &[Term]) -> &[(Key, Term)] {
        match self.cells.get(key) {
            Some(&at) => &self.writes[at..=at],
            None if self.is_cell(terms, key) => &self.writes[..self.writes.len() - self.cells.len()],
            None => &self.writes,
        }
    }

    /// How much a read or a write at the key may have to look at.
    pub fn cost(&self, terms: &Terms, key: &[Term]) -> usize {
        1 + self.near(terms, key).len()
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + '_ {
        self.writes.iter().flat_map(|(key, value)| key.iter().chain([value])).chain([&self.base]).copied()
    }

    /// The value at the key, in terms of the indices that follow it.
    pub fn read(&self, terms: &mut Terms, key: &[Term]) -> Term {
        let mut arguments = Key::from_slice(key);
        arguments.extend(self.indices[key.len()..].iter().map(|&index| terms.bound(index)));
        let is_new = |&(index, argument): &(Binder, Term)| *terms.node(argument) != Node::Bound(index);
        let map: SmallVec<[_; 2]> = self.indices.iter().copied().zip(key.iter().copied()).filter(is_new).collect();
        let (mut cases, mut rest): (Vec<(Term, Term)>, _) = (Vec::new(), self.base);
        for (written, value) in self.near(terms, key).iter().rev() {
            match overlap(terms, &arguments, written) {
                Term::FALSE => {}
                Term::TRUE => {
                    rest = *value;
                    break;
                }
                test => cases.push((test, *value)),
            }
        }
        if are_exhaustive(terms, &cases) {
            rest = cases.pop().map_or(rest, |(_, value)| value);
        }
        let rest = terms.substitute(rest, &map);
        cases.into_iter().rev().fold(rest, |rest, (test, value)| {
            let value = terms.substitute(value, &map);
            choose(terms, test, value, rest)
        })
    }

    /// The value is in terms of the indices that follow the key.
    pub fn write(&mut self, terms: &mut Terms, key: &[Term], value: Term) {
        if key.is_empty() {
            self.base = value;
            self.cells.clear();
            return self.writes.clear();
        }
        if let Some(&at) = self.cells.get(key) {
            self.writes[at].1 = value;
            return;
        }
        if self.writes.len() >= INDEXED_WRITES
            && self.is_cell(terms, key)
            && self.near(terms, key).iter().all(|(known, _)| known[..] != *key)
        {
            self.cells.insert(key.into(), self.writes.len());
            return self.writes.push((key.into(), value));
        }
        if let Some(at) = self.writes.iter().rposition(|(known, _)| known[..] == *key) {
            // Keeping its place lets two branches be merged write by write.
            if self.writes[at + 1..].iter().all(|(later, _)| overlap(terms, key, later) == Term::FALSE) {
                self.writes[at].1 = value;
                return;
            }
        }
        self.cells.clear();
        self.writes.retain(|(known, _)| !known.starts_with(key));
        self.writes.push((key.into(), value));
    }

    /// Merges the writes of two branches to places of a multiset, first with first and second with second. A rule may
    /// send a message at any of a hundred lines, but it sends few on one path. A write without a partner goes to no
    /// place in the other branch.
    fn paired(&self, terms: &mut Terms, test: Term, sides: [&[(Key, Term)]; 2]) -> Option<Vec<(Key, Term)>> {
        let (place, length) = (self.place?, sides.iter().find_map(|writes| writes.first())?.0.len());
        if length <= place || sides.iter().copied().flatten().any(|(key, _)| key.len() != length) {
            return None;
        }
        let (nowhere, count) = (terms.number(-1), sides[0].len().max(sides[1].len()));
        let pair = |at: usize| {
            let [one, other] = [0, 1].map(|side| {
                sides[side].get(at).cloned().unwrap_or_else(|| {
                    let mut idle = sides[1 - side][at].clone();
                    idle.0[place] = nowhere;
                    idle
                })
            });
            let key = one.0.iter().zip(&other.0).map(|(&one, &other)| choose(terms, test, one, other)).collect();
            (key, choose(terms, test, one.1, other.1))
        };
        Some((0..count).map(pair).collect())
    }

    /// `self` where the test holds, and `otherwise` elsewhere.
    pub fn merged(&self, terms: &mut Terms, test: Term, otherwise: &Content) -> Content {
        let mut merged = self.holding(choose(terms, test, self.base, otherwise.base));
        for (one, other) in self.writes.iter().zip(&otherwise.writes).take_while(|(one, other)| one.0 == other.0) {
            merged.writes.push((one.0.clone(), choose(terms, test, one.1, other.1)));
        }
        let common = merged.writes.len();
        if let Some(paired) = self.paired(terms, test, [&self.writes[common..], &otherwise.writes[common..]]) {
            merged.writes.extend(paired);
            return merged;
        }
        for (key, _) in self.writes[common..].iter().chain(&otherwise.writes[common..]) {
            let (one, other) = (self.read(terms, key), otherwise.read(terms, key));
            let value = choose(terms, test, one, other);
            merged.write(terms, key, value);
        }
        merged
    }
}
