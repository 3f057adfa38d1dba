//! All iterations of a `for` at once, where their order cannot matter.
//!
//! The body is run for an arbitrary value of the counter. Each leaf that it writes must then be
//!
//! - *owned*: it is touched only with the counter at one index, so each iteration has its own cells; or
//! - an *accumulator*: it is touched in one cell, the same for all iterations. The body is run again
//!   with an arbitrary value there, and what it makes of that must be a known reduction: a flag, a
//!   value that is set once, or a count. Failing that the result is unknown, which does no harm if
//!   nothing comes to depend on it.

use std::collections::BTreeMap;

use hyperreg_model::rules::{Arithmetic, Binder, Node, Term, Value};
use rustc_hash::FxHashMap;

use super::store::{Key, Store};
use super::{Executor, Exit, Halt, Run};
use crate::murphi::tree::{Counter, Statement};
use crate::murphi::types::TypeId;

enum Role {
    /// The place of the counter among the indices.
    Owned(usize),
    Accumulator(Key),
}

struct Accumulator {
    leaf: usize,
    key: Key,
    /// Its value before an arbitrary iteration.
    binder: Binder,
    initial: Term,
}

enum Reduction {
    /// An iteration leaves it alone, or sets it to a value that is the same for all. `test` tells
    /// whether the iteration sets it if none has before.
    Set { test: Term, value: Term },
    /// An iteration adds one if the test holds.
    Count { test: Term },
}

/// One loop that is being tried.
struct TriedLoop<'a> {
    counter: &'a Counter,
    of: TypeId,
    binder: Binder,
    before: Store,
    /// Where the loop's own start, in the lists of the executor.
    faults: usize,
    exits: usize,
    accesses: usize,
    accumulators: Vec<Accumulator>,
}

impl<'a> Executor<'a> {
    /// Returns whether it ran the loop. If not, nothing has changed.
    pub(super) fn try_simultaneous(&mut self, counter: &'a Counter, of: TypeId, body: &'a [Statement]) -> Run<bool> {
        let (path, order, binder) = (self.path, self.order, self.bind_counter(counter, of));
        self.watched(|it, accesses| {
            let (before, faults, exits) = (it.store.clone(), it.faults.len(), it.exits.len());
            let mut tried =
                TriedLoop { counter, of, binder, before, faults, exits, accesses, accumulators: Vec::new() };
            match it.simultaneous(&mut tried, body) {
                Ok(true) => return Ok(true),
                Err(halt @ Halt::Closed(_)) if !it.program.types[of].domain.sorts.is_empty() => return Err(halt),
                // What failed for an arbitrary value of the counter may work for each constant.
                Ok(false) | Err(_) => {}
            }
            it.rewind(&tried);
            (it.path, it.order) = (path, order);
            it.spend().map(|()| false)
        })
    }

    fn rewind(&mut self, tried: &TriedLoop) {
        self.store = tried.before.clone();
        self.faults.truncate(tried.faults);
        self.exits.truncate(tried.exits);
        self.accesses.iter_mut().for_each(|accesses| accesses.truncate(tried.accesses));
    }

    fn simultaneous(&mut self, tried: &mut TriedLoop, body: &'a [Statement]) -> Run<bool> {
        loop {
            self.enclosed(|it| it.block(body))?;
            // An `assume` in one iteration decides whether the later ones happen.
            if self.faults[tried.faults..].iter().any(|fault| !fault.cause.is_error()) {
                return Ok(false);
            }
            if self.exits.len() > tried.exits {
                return Ok(tried.accumulators.is_empty() && self.search(tried)?);
            }
            let Some(roles) = self.roles(tried) else { return Ok(false) };
            let (known, mut owned) = (tried.accumulators.len(), Vec::new());
            for (leaf, role) in roles {
                match (role, tried.accumulators.iter().find(|it| it.leaf == leaf)) {
                    (Role::Owned(position), None) => owned.push((leaf, position)),
                    (Role::Accumulator(key), None) => {
                        let initial = tried.before[leaf].read(&mut self.terms, &key);
                        let next = self.store[leaf].read(&mut self.terms, &key);
                        let binder = self.arbitrary(leaf, &[initial, next]);
                        tried.accumulators.push(Accumulator { leaf, key, binder, initial });
                    }
                    (Role::Accumulator(key), Some(accumulator)) if key == accumulator.key => {}
                    _ => return Ok(false),
                }
            }
            if tried.accumulators.len() == known {
                return self.combine(tried, &owned);
            }
            self.rewind(tried);
            for accumulator in &tried.accumulators {
                let value = self.terms.bound(accumulator.binder);
                self.overwrite(accumulator.leaf, &accumulator.key, value);
            }
        }
    }

    /// A new binder for a value of the leaf, which may be undefined only if one of the terms may.
    fn arbitrary(&mut self, leaf: usize, like: &[Term]) -> Binder {
        let domain = &self.program.types[self.store[leaf].of].domain;
        let may_be_undefined = like.iter().any(|&term| self.may_be_undefined(term));
        self.terms.binder("any", if may_be_undefined { domain.with(self.undefined) } else { domain.clone() })
    }

    /// The role of each leaf that the iteration wrote, if each has one.
    fn roles(&mut self, tried: &TriedLoop) -> Option<Vec<(usize, Role)>> {
        let (counter, accesses) = (self.terms.bound(tried.binder), &self.accesses.as_ref()?[tried.accesses..]);
        self.work += accesses.len();
        let mut leaves: BTreeMap<usize, (bool, Vec<&Key>)> = BTreeMap::new();
        for access in accesses.iter().filter(|access| access.place.leaf < tried.before.len()) {
            let (is_written, keys) = leaves.entry(access.place.leaf).or_default();
            *is_written |= access.is_write;
            keys.push(&access.place.key);
        }
        let is_fixed = |&term: &Term| self.terms.free(term).iter().all(|&binder| binder < tried.binder);
        let role = |leaf: usize, keys: &[&Key]| {
            let owned = (0..keys[0].len()).find(|&position| keys.iter().all(|key| key.get(position) == Some(&counter)));
            let is_one_cell = keys[0].len() == self.store[leaf].indices.len() && keys.iter().all(|key| *key == keys[0]);
            let is_accumulator = is_one_cell && keys[0].iter().all(is_fixed);
            owned.map(Role::Owned).or_else(|| is_accumulator.then(|| Role::Accumulator(keys[0].clone())))
        };
        let written = leaves.into_iter().filter(|(_, (is_written, _))| *is_written);
        written.map(|(leaf, (_, keys))| Some((leaf, role(leaf, &keys)?))).collect()
    }

    /// Whether the term depends on what earlier iterations did, other than through `own`, or is unknown.
    fn is_entangled(&self, tried: &TriedLoop, term: Term, own: Option<Binder>) -> bool {
        self.terms.free(term).iter().any(|&binder| {
            let is_accumulator = tried.accumulators.iter().any(|it| it.binder == binder);
            Some(binder) != own && binder > tried.binder && (is_accumulator || self.unknowns.contains_key(&binder))
        })
    }

    /// A loop that changes nothing until it returns, and returns the same whichever iteration does.
    fn search(&mut self, tried: &TriedLoop) -> Run<bool> {
        let exits = self.exits.split_off(tried.exits);
        let stops = self.terms.or(exits.iter().map(|exit| exit.path));
        if self.has_changed(&tried.before) {
            return Ok(false);
        }
        self.join_exits(false, exits)?;
        let store = std::mem::replace(&mut self.store, tried.before.clone());
        let varies = |term| self.terms.free(term).contains(&tried.binder) || self.is_entangled(tried, term, None);
        let conditions = self.faults[tried.faults..].iter().map(|fault| fault.condition);
        if store.iter().any(|content| content.terms().any(varies))
            || conditions.chain([stops]).any(|term| self.is_entangled(tried, term, None))
        {
            return Ok(false);
        }
        self.first_faults(tried.faults..self.faults.len(), tried.binder, tried.of, stops);
        self.lift_faults(tried.faults);
        let returns = self.terms.exists(&[tried.binder], stops);
        let goes_on = self.terms.not(returns);
        self.exits.push(Exit { path: self.terms.and([self.path, returns]), store });
        self.path = self.terms.and([self.path, goes_on]);
        Ok(true)
    }

    /// Makes the store and the faults of one iteration those of the whole loop.
    fn combine(&mut self, tried: &TriedLoop, owned: &[(usize, usize)]) -> Run<bool> {
        let after = std::mem::replace(&mut self.store, tried.before.clone());
        let range = &self.program.types[tried.of].domain;
        for &(leaf, position) in owned {
            let mut key: Key = after[leaf].indices[..=position].iter().map(|&index| self.terms.bound(index)).collect();
            let index = std::mem::replace(&mut key[position], self.terms.bound(tried.binder));
            let new = after[leaf].read(&mut self.terms, &key);
            if self.is_entangled(tried, new, None) {
                return Ok(false);
            }
            let new = self.terms.substitute(new, &[(tried.binder, index)]);
            let (is_visited, old) = (self.terms.within(index, range), self.store[leaf].read(&mut self.terms, &[]));
            let value = self.terms.ite(is_visited, new, old);
            self.overwrite(leaf, &[], self.shallow(value)?);
        }
        let mut reductions = Vec::new();
        for accumulator in &tried.accumulators {
            let next = after[accumulator.leaf].read(&mut self.terms, &accumulator.key);
            if self.may_be_undefined(next) && !self.terms.binder_domain(accumulator.binder).contains(self.undefined) {
                return Ok(false);
            }
            let reduction = self.reduction(tried, accumulator, next);
            let result = match &reduction {
                Some(reduction) => self.reduced(tried, accumulator, reduction),
                None if range.sorts.is_empty() => return Ok(false),
                None => {
                    let unknown = self.arbitrary(accumulator.leaf, &[next]);
                    self.unknowns.insert(unknown, tried.counter.span);
                    self.terms.bound(unknown)
                }
            };
            self.overwrite(accumulator.leaf, &accumulator.key, self.shallow(result)?);
            reductions.push(reduction);
        }
        for at in tried.faults..self.faults.len() {
            let Some((condition, stops)) = self.untangled(tried, &reductions, self.faults[at].condition) else {
                return Ok(false);
            };
            self.faults[at].condition = condition;
            self.first_faults(at..at + 1, tried.binder, tried.of, stops);
        }
        self.lift_faults(tried.faults);
        Ok(true)
    }

    /// How an iteration that gives the accumulator the value `next` reduces.
    fn reduction(&mut self, tried: &TriedLoop, accumulator: &Accumulator, next: Term) -> Option<Reduction> {
        let (binder, old) = (accumulator.binder, self.terms.bound(accumulator.binder));
        let names = |it: &Self, term: Term, binder: Binder| it.terms.free(term).contains(&binder);
        if self.is_entangled(tried, next, Some(binder)) {
            return None;
        }
        if self.terms.is_boolean(old) && self.terms.is_boolean(next) && names(self, next, binder) {
            let [from_false, from_true] =
                [Term::FALSE, Term::TRUE].map(|it| self.terms.substitute(next, &[(binder, it)]));
            match (from_false, from_true) {
                (test, Term::TRUE) => return Some(Reduction::Set { test, value: Term::TRUE }),
                (Term::FALSE, stays) => {
                    return Some(Reduction::Set { test: self.terms.not(stays), value: Term::FALSE });
                }
                _ => {}
            }
        }
        let mut new = None;
        let test = self.changes(next, old, &mut new, &mut FxHashMap::default())?;
        let (mut value, one) = (new.unwrap_or(accumulator.initial), self.terms.number(1));
        if *self.terms.node(value) == Node::Arithmetic(Arithmetic::Add, old, one) {
            let is_plain = !names(self, test, binder) && self.terms.domain(old).as_range().is_some();
            return is_plain.then_some(Reduction::Count { test });
        }
        // A value that names the counter is the same for all that set it if only one iteration can.
        let counter = self.terms.bound(tried.binder);
        let only = self.terms.conjuncts(test).into_iter().find_map(|part| match *self.terms.node(part) {
            Node::Equal(left, right) if left == counter => Some(right),
            Node::Equal(left, right) if right == counter => Some(left),
            _ => None,
        });
        if let Some(only) = only {
            value = self.terms.substitute(value, &[(tried.binder, only)]);
        }
        let test = self.terms.substitute(test, &[(binder, accumulator.initial)]);
        (!names(self, value, binder) && !names(self, value, tried.binder)).then_some(Reduction::Set { test, value })
    }

    /// When a term is not `old`, if it is a tree of tests whose leaves are `old` and one other term, `new`.
    fn changes(
        &mut self,
        term: Term,
        old: Term,
        new: &mut Option<Term>,
        done: &mut FxHashMap<Term, Term>,
    ) -> Option<Term> {
        if let Some(&known) = done.get(&term) {
            return Some(known);
        }
        let test = match *self.terms.node(term) {
            _ if term == old => Term::FALSE,
            Node::If(test, then, otherwise) if self.terms.free(term).contains(&self.terms.free(old)[0]) => {
                let (then, otherwise) = (self.changes(then, old, new, done)?, self.changes(otherwise, old, new, done)?);
                self.terms.ite(test, then, otherwise)
            }
            _ => (*new.get_or_insert(term) == term).then_some(Term::TRUE)?,
        };
        done.insert(term, test);
        Some(test)
    }

    fn reduced(&mut self, tried: &TriedLoop, accumulator: &Accumulator, reduction: &Reduction) -> Term {
        match *reduction {
            Reduction::Set { test, value } => {
                let is_set = self.terms.exists(&[tried.binder], test);
                self.terms.ite(is_set, value, accumulator.initial)
            }
            Reduction::Count { test } => match self.terms.count(tried.binder, test) {
                count if self.terms.value(accumulator.initial) == Some(Value::Number(0)) => count,
                count => self.terms.arithmetic(Arithmetic::Add, accumulator.initial, count),
            },
        }
    }

    /// The condition of a fault without the accumulators, and the iterations after which it cannot happen.
    fn untangled(&mut self, tried: &TriedLoop, reductions: &[Option<Reduction>], fault: Term) -> Option<(Term, Term)> {
        let named =
            tried.accumulators.iter().zip(reductions).find(|(it, _)| self.terms.free(fault).contains(&it.binder));
        if self.is_entangled(tried, fault, named.map(|(accumulator, _)| accumulator.binder)) {
            return None;
        }
        let Some((accumulator, reduction)) = named else { return Some((fault, Term::FALSE)) };
        let mut given = |value: Term| self.terms.substitute(fault, &[(accumulator.binder, value)]);
        match *reduction.as_ref()? {
            Reduction::Set { test, value } => (given(value) == Term::FALSE).then(|| (given(accumulator.initial), test)),
            // The one fault that a count may have is that a step takes it past the end of its range.
            ref count @ Reduction::Count { test } => {
                let (old, one) = (self.terms.bound(accumulator.binder), self.terms.number(1));
                let greatest = self.greatest(self.store[accumulator.leaf].of).ok()?;
                let next = self.terms.arithmetic(Arithmetic::Add, old, one);
                let (overflows, total) = (self.less(greatest, next), self.reduced(tried, accumulator, count));
                (fault == self.terms.and([test, overflows])).then(|| (self.less(greatest, total), Term::FALSE))
            }
        }
    }
}
