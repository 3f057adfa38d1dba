//! Guards: Boolean functions of numbered variables, as reduced ordered decision diagrams.
//!
//! The diagrams are our own because a run must be able to stop or pass its turn in the middle of
//! one operation, and because the table must start at a few kilobytes and grow.
//!
//! Operations do not return errors. Once the budget has stopped they return garbage, so whoever
//! turns guards into an answer calls [`Guards::check`] first.

mod inspect;
mod limit;
mod portable;
mod store;

use std::cell::RefCell;
use std::ops::Not;

use crate::budget::{Budget, Stop};
pub(crate) use inspect::Cube;
pub(crate) use portable::Diagram;
use store::Store;

/// Variables are ordered by number. Where a variable has a next value, that is the number after it.
pub(crate) type Var = u32;

/// A Boolean function in one [`Guards`] table. Equal functions are equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Guard(u32);

impl Guard {
    pub const TRUE: Guard = Guard(0);
    pub const FALSE: Guard = Guard(1);

    pub fn constant(value: bool) -> Guard {
        Guard(u32::from(!value))
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    pub fn is_false(self) -> bool {
        self == Guard::FALSE
    }

    /// This guard if `positive`, else its negation.
    pub fn signed(self, positive: bool) -> Guard {
        if positive { self } else { !self }
    }

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Not for Guard {
    type Output = Guard;

    fn not(self) -> Guard {
        Guard(self.0 ^ 1)
    }
}

/// A set of variables, to quantify or rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vars(Guard);

/// The guards that are older than a mark survive every collection made with it.
pub(crate) struct Mark {
    first: usize,
    collect_at: usize,
}

const GARBAGE_NODES: usize = 1 << 20;

pub(crate) struct Guards {
    store: RefCell<Store>,
    budget: Budget,
}

/// A copy of a table that another thread can go on from.
pub(crate) struct Snapshot(Vec<store::Node>);

impl Snapshot {
    pub fn resume(&self, budget: Budget) -> Guards {
        Guards { store: RefCell::new(Store::with_nodes(self.0.clone(), budget.clone())), budget }
    }
}

impl Guards {
    pub fn new(budget: Budget) -> Guards {
        Guards { store: RefCell::new(Store::new(budget.clone())), budget }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.store.borrow().nodes.clone())
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Accounts for one round of a loop. It fails if any earlier result may be garbage.
    pub fn check(&self) -> Result<(), Stop> {
        let stopped = self.store.borrow_mut().tick();
        self.budget.status().and(if stopped { Err(Stop::Yielded) } else { Ok(()) })
    }

    pub fn node_count(&self) -> usize {
        self.store.borrow().nodes.len()
    }

    pub fn mark(&self) -> Mark {
        Mark { first: self.node_count(), collect_at: self.node_count() + GARBAGE_NODES }
    }

    /// If much has been built, frees every guard that is younger than the mark, but for the roots.
    pub fn collect<'a>(&self, mark: &mut Mark, roots: impl IntoIterator<Item = &'a mut Guard>) {
        if self.node_count() >= mark.collect_at {
            self.store.borrow_mut().collect(mark.first, &mut roots.into_iter().collect::<Vec<_>>());
            mark.collect_at = 2 * self.node_count() + GARBAGE_NODES;
        }
    }

    pub fn var(&self, var: Var) -> Guard {
        self.store.borrow_mut().make(var, Guard::FALSE, Guard::TRUE)
    }

    /// The conjunction of literals over distinct variables.
    pub fn cube(&self, literals: impl IntoIterator<Item = (Var, bool)>) -> Guard {
        let mut literals: smallvec::SmallVec<[(Var, bool); 32]> = literals.into_iter().collect();
        literals.sort_unstable();
        literals.dedup();
        let mut store = self.store.borrow_mut();
        literals.iter().rev().fold(Guard::TRUE, |rest, &(var, value)| match value {
            true => store.make(var, Guard::FALSE, rest),
            false => store.make(var, rest, Guard::FALSE),
        })
    }

    /// The variables hold this number, most significant bit first.
    pub fn number(&self, vars: &[Var], value: u64) -> Guard {
        self.cube(vars.iter().rev().enumerate().map(|(bit, &var)| (var, bit < 64 && value >> bit & 1 == 1)))
    }

    pub fn vars(&self, vars: impl IntoIterator<Item = Var>) -> Vars {
        Vars(self.cube(vars.into_iter().map(|var| (var, true))))
    }

    pub fn and(&self, f: Guard, g: Guard) -> Guard {
        self.store.borrow_mut().and(f, g)
    }

    pub fn or(&self, f: Guard, g: Guard) -> Guard {
        !self.and(!f, !g)
    }

    pub fn implies(&self, f: Guard, g: Guard) -> Guard {
        !self.and(f, !g)
    }

    pub fn iff(&self, f: Guard, g: Guard) -> Guard {
        self.ite(f, g, !g)
    }

    pub fn ite(&self, test: Guard, then: Guard, otherwise: Guard) -> Guard {
        self.store.borrow_mut().ite(test, then, otherwise)
    }

    /// The conjunction, taken as a balanced tree so that long lists stay cheap.
    pub fn all(&self, guards: impl IntoIterator<Item = Guard>) -> Guard {
        let mut pending: smallvec::SmallVec<[Guard; 16]> = smallvec::SmallVec::new();
        for (index, mut guard) in guards.into_iter().enumerate() {
            for _ in 0..index.trailing_ones() {
                guard = self.and(pending.pop().unwrap_or(Guard::TRUE), guard);
            }
            pending.push(guard);
        }
        pending.into_iter().rev().fold(Guard::TRUE, |rest, guard| self.and(guard, rest))
    }

    pub fn any(&self, guards: impl IntoIterator<Item = Guard>) -> Guard {
        !self.all(guards.into_iter().map(|guard| !guard))
    }

    /// Each pair of variables has equal values.
    pub fn equal(&self, pairs: impl IntoIterator<Item = (Var, Var)>) -> Guard {
        self.all(pairs.into_iter().map(|(left, right)| self.iff(self.var(left), self.var(right))))
    }

    pub fn meets(&self, f: Guard, g: Guard) -> bool {
        self.store.borrow_mut().meets(f, g)
    }

    pub fn entails(&self, f: Guard, g: Guard) -> bool {
        !self.meets(f, !g)
    }

    pub fn exists(&self, vars: Vars, f: Guard) -> Guard {
        self.and_exists(vars, Guard::TRUE, f)
    }

    pub fn forall(&self, vars: Vars, f: Guard) -> Guard {
        !self.exists(vars, !f)
    }

    pub fn and_exists(&self, vars: Vars, f: Guard, g: Guard) -> Guard {
        self.store.borrow_mut().and_exists(f, g, vars.0)
    }

    /// Fixes the variables of a cube.
    pub fn cofactor(&self, f: Guard, cube: Guard) -> Guard {
        self.store.borrow_mut().cofactor(f, cube)
    }

    /// A guard, usually a smaller one, that agrees with `f` wherever `care` holds.
    pub fn simplify(&self, f: Guard, care: Guard) -> Guard {
        self.store.borrow_mut().simplify(f, care)
    }

    /// Adds a constant to every variable.
    pub fn shift(&self, f: Guard, by: i32) -> Guard {
        self.store.borrow_mut().shift(f, by)
    }

    /// Replaces these variables by their next values, which `f` must not read.
    pub fn prime(&self, f: Guard, vars: Vars) -> Guard {
        self.store.borrow_mut().prime(f, vars.0)
    }

    /// Replaces every odd variable by the even one before it, which `f` must not read.
    pub fn unprime(&self, f: Guard) -> Guard {
        self.store.borrow_mut().unprime(f)
    }

    /// Applies any renaming.
    pub fn rename(&self, f: Guard, map: impl Fn(Var) -> Var) -> Guard {
        self.export([f]).load(self, |var| self.var(map(var)))[0]
    }

    /// Splits `care`, which reads only `vars`, into classes that leave the same rest of each
    /// function. Returns the class of one assignment, and those rests.
    pub fn class(&self, care: Guard, vars: &[Var], others: Vars, functions: &[Guard]) -> (Guard, Vec<Guard>) {
        let sample = self.pick_cube(care, vars);
        let rests: Vec<Guard> = functions.iter().map(|&f| self.cofactor(f, sample)).collect();
        let class = functions.iter().zip(&rests).fold(care, |class, (&f, &rest)| {
            let class = self.and(class, !self.and_exists(others, f, !rest));
            self.and(class, !self.and_exists(others, !f, rest))
        });
        (class, rests)
    }
}

/// How many bits number so many things.
pub(crate) fn bits_for(count: usize) -> usize {
    count.max(1).next_power_of_two().trailing_zeros() as usize
}
