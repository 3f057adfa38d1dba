//! Boolean functions of numbered variables, as reduced ordered decision diagrams.
//!
//! The diagrams are our own because a run must be able to stop or pass its turn in the middle of
//! one operation, and because the table must start at a few kilobytes and grow.
//!
//! Operations do not return errors, which would cost time in every recursion. Once the budget has
//! stopped they return garbage, and the types keep that from becoming an answer: [`Bdds::scope`] and
//! [`Snapshot::resume`] lend a table, and then fail whatever their work returns. Whoever owns a table from
//! [`Bdds::new`] calls [`Bdds::check`] instead.
//! Likewise [`Bdds::within`] drops the result of an attempt that it cut short, and nodes are freed only
//! by [`Bdds::repeat`], which knows every function that is still wanted.

#![warn(missing_docs)]

mod collect;
mod inspect;
mod limit;
mod portable;
mod sift;
mod store;

use std::cell::RefCell;
use std::ops::Not;

pub use collect::Roots;
use hyperreg_budget::{Budget, Stop};
pub use inspect::Cube;
pub use portable::Diagram;
pub use sift::Sifted;
use store::Store;

/// Variables are ordered by number. Where a variable has a next value, that is the number after it.
pub type Var = u32;

/// A Boolean function in one [`Bdds`] table. Equal functions are equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bdd(u32);

impl Bdd {
    /// The function that always holds.
    pub const TRUE: Bdd = Bdd(0);
    /// The function that never holds.
    pub const FALSE: Bdd = Bdd(1);

    /// [`Bdd::TRUE`] or [`Bdd::FALSE`].
    pub fn constant(value: bool) -> Bdd {
        Bdd(u32::from(!value))
    }

    /// Whether it reads no variable.
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    /// Whether nothing satisfies it.
    pub fn is_false(self) -> bool {
        self == Bdd::FALSE
    }

    /// This function if `positive`, else its negation.
    pub fn signed(self, positive: bool) -> Bdd {
        if positive { self } else { !self }
    }

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Not for Bdd {
    type Output = Bdd;

    fn not(self) -> Bdd {
        Bdd(self.0 ^ 1)
    }
}

/// A set of variables, to quantify or rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vars(Bdd);

/// A table of shared nodes, with the operations on its functions.
pub struct Bdds {
    store: RefCell<Store>,
    budget: Budget,
}

/// A copy of a table that another thread can go on from.
pub struct Snapshot(Vec<store::Node>);

impl Snapshot {
    /// [`Bdds::scope`] on a table in which every function of the original is valid.
    pub fn resume<T, E: From<Stop>>(&self, budget: &Budget, work: impl FnOnce(&Bdds) -> Result<T, E>) -> Result<T, E> {
        let store = RefCell::new(Store::with_nodes(self.0.clone(), budget.clone()));
        Bdds { store, budget: budget.clone() }.run(work)
    }
}

impl Bdds {
    /// An empty table.
    pub fn new(budget: Budget) -> Bdds {
        Bdds { store: RefCell::new(Store::new(budget.clone())), budget }
    }

    /// A table for tests, which needs no scope because it never gives garbage.
    ///
    /// # Panics
    ///
    /// Its operations panic if memory runs out.
    pub fn unlimited() -> Bdds {
        let table = Bdds::new(Budget::unlimited());
        table.store.borrow_mut().must_finish = true;
        table
    }

    /// Runs `work` on an empty table. It fails if the budget stops, whatever `work` returns.
    pub fn scope<T, E: From<Stop>>(budget: &Budget, work: impl FnOnce(&Bdds) -> Result<T, E>) -> Result<T, E> {
        Bdds::new(budget.clone()).run(work)
    }

    fn run<T, E: From<Stop>>(self, work: impl FnOnce(&Bdds) -> Result<T, E>) -> Result<T, E> {
        let result = work(&self);
        self.check()?;
        result
    }

    /// A copy of the nodes, unless some result may be garbage.
    pub fn snapshot(&self) -> Result<Snapshot, Stop> {
        self.check().map(|()| Snapshot(self.store.borrow().nodes.clone()))
    }

    /// The budget that operations draw on.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Accounts for one round of a loop. It fails if any earlier result may be garbage.
    pub fn check(&self) -> Result<(), Stop> {
        let stopped = self.store.borrow_mut().tick();
        self.budget.status().and(if stopped { Err(Stop::Yielded) } else { Ok(()) })
    }

    /// The nodes in the table, garbage included.
    pub fn node_count(&self) -> usize {
        self.store.borrow().nodes.len()
    }

    /// The function that holds where the variable does.
    pub fn var(&self, var: Var) -> Bdd {
        self.store.borrow_mut().make(var, Bdd::FALSE, Bdd::TRUE)
    }

    /// The conjunction of literals over distinct variables.
    pub fn cube(&self, literals: impl IntoIterator<Item = (Var, bool)>) -> Bdd {
        let mut literals: smallvec::SmallVec<[(Var, bool); 32]> = literals.into_iter().collect();
        literals.sort_unstable();
        literals.dedup();
        let mut store = self.store.borrow_mut();
        literals.iter().rev().fold(Bdd::TRUE, |rest, &(var, value)| match value {
            true => store.make(var, Bdd::FALSE, rest),
            false => store.make(var, rest, Bdd::FALSE),
        })
    }

    /// The variables hold this number, most significant bit first.
    pub fn number(&self, vars: &[Var], value: u64) -> Bdd {
        self.cube(vars.iter().rev().enumerate().map(|(bit, &var)| (var, bit < 64 && value >> bit & 1 == 1)))
    }

    /// The set of these variables.
    pub fn vars(&self, vars: impl IntoIterator<Item = Var>) -> Vars {
        Vars(self.cube(vars.into_iter().map(|var| (var, true))))
    }

    /// Both hold.
    pub fn and(&self, f: Bdd, g: Bdd) -> Bdd {
        self.store.borrow_mut().and(f, g)
    }

    /// At least one holds.
    pub fn or(&self, f: Bdd, g: Bdd) -> Bdd {
        !self.and(!f, !g)
    }

    /// Where `f` holds, so does `g`.
    pub fn implies(&self, f: Bdd, g: Bdd) -> Bdd {
        !self.and(f, !g)
    }

    /// Both have the same value.
    pub fn iff(&self, f: Bdd, g: Bdd) -> Bdd {
        self.ite(f, g, !g)
    }

    /// `then` where the test holds, and `otherwise` elsewhere.
    pub fn ite(&self, test: Bdd, then: Bdd, otherwise: Bdd) -> Bdd {
        self.store.borrow_mut().ite(test, then, otherwise)
    }

    /// The conjunction, taken as a balanced tree so that long lists stay cheap.
    pub fn all(&self, functions: impl IntoIterator<Item = Bdd>) -> Bdd {
        let mut pending: smallvec::SmallVec<[Bdd; 16]> = smallvec::SmallVec::new();
        for (index, mut function) in functions.into_iter().enumerate() {
            for _ in 0..index.trailing_ones() {
                function = self.and(pending.pop().unwrap_or(Bdd::TRUE), function);
            }
            pending.push(function);
        }
        pending.into_iter().rev().fold(Bdd::TRUE, |rest, function| self.and(function, rest))
    }

    /// The disjunction.
    pub fn any(&self, functions: impl IntoIterator<Item = Bdd>) -> Bdd {
        !self.all(functions.into_iter().map(|function| !function))
    }

    /// Each pair of variables has equal values.
    pub fn equal(&self, pairs: impl IntoIterator<Item = (Var, Var)>) -> Bdd {
        self.all(pairs.into_iter().map(|(left, right)| self.iff(self.var(left), self.var(right))))
    }

    /// Whether some assignment satisfies both. It builds no nodes.
    pub fn meets(&self, f: Bdd, g: Bdd) -> bool {
        self.store.borrow_mut().meets(f, g)
    }

    /// Whether every assignment that satisfies `f` satisfies `g`.
    pub fn entails(&self, f: Bdd, g: Bdd) -> bool {
        !self.meets(f, !g)
    }

    /// `f` holds for some values of the variables.
    pub fn exists(&self, vars: Vars, f: Bdd) -> Bdd {
        self.and_exists(vars, Bdd::TRUE, f)
    }

    /// `f` holds for all values of the variables.
    pub fn forall(&self, vars: Vars, f: Bdd) -> Bdd {
        !self.exists(vars, !f)
    }

    /// The relational product: [`Bdds::exists`] of the conjunction, which is never built.
    pub fn and_exists(&self, vars: Vars, f: Bdd, g: Bdd) -> Bdd {
        self.store.borrow_mut().and_exists(f, g, vars.0)
    }

    /// Fixes the variables of a cube.
    pub fn cofactor(&self, f: Bdd, cube: Bdd) -> Bdd {
        self.store.borrow_mut().cofactor(f, cube)
    }

    /// A function, usually a smaller one, that agrees with `f` wherever `care` holds.
    pub fn simplify(&self, f: Bdd, care: Bdd) -> Bdd {
        self.store.borrow_mut().simplify(f, care)
    }

    /// Adds a constant to every variable.
    pub fn shift(&self, f: Bdd, by: i32) -> Bdd {
        self.store.borrow_mut().shift(f, by)
    }

    /// Replaces these variables by their next values, which `f` must not read.
    pub fn prime(&self, f: Bdd, vars: Vars) -> Bdd {
        self.store.borrow_mut().prime(f, vars.0)
    }

    /// Replaces every odd variable by the even one before it, which `f` must not read.
    pub fn unprime(&self, f: Bdd) -> Bdd {
        self.store.borrow_mut().unprime(f)
    }

    /// Applies any renaming.
    pub fn rename(&self, f: Bdd, map: impl Fn(Var) -> Var) -> Bdd {
        self.export([f]).load(self, |var| self.var(map(var)))[0]
    }

    /// Splits `care`, which reads only `vars`, into classes that leave the same rest of each
    /// function. Returns the class of one assignment, and those rests.
    pub fn class(&self, care: Bdd, vars: &[Var], others: Vars, functions: &[Bdd]) -> (Bdd, Vec<Bdd>) {
        let sample = self.pick_cube(care, vars);
        let rests: Vec<Bdd> = functions.iter().map(|&f| self.cofactor(f, sample)).collect();
        let class = functions.iter().zip(&rests).fold(care, |class, (&f, &rest)| {
            let class = self.and(class, !self.and_exists(others, f, !rest));
            self.and(class, !self.and_exists(others, !f, rest))
        });
        (class, rests)
    }
}

/// How many bits number so many things.
pub fn bits_for(count: usize) -> usize {
    count.max(1).next_power_of_two().trailing_zeros() as usize
}
