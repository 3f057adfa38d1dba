//! Loops that collect their garbage.
//!
//! Collection moves nodes, so it may happen only where every function that is still wanted is known.
//! That is between two rounds of [`Bdds::repeat`]. Functions from before the loop never move, and a
//! round is an `Fn`, so the only place where it can leave a new function is the state of the loop.

use hyperreg_budget::Stop;

use super::{Bdd, Bdds};

/// A loop first collects when it has built this many nodes. Below that, the cache is worth more
/// than the memory.
const GARBAGE_NODES: usize = 1 << 20;
/// After so many rounds it collects so many nodes already. Its rounds are small then, and share little. A table that
/// fits the processor's cache is worth more to them.
const IN_A_LONG_LOOP: (usize, usize) = (1 << 10, 1 << 16);

/// The state of a loop.
pub trait Roots {
    /// Shows `visit` each function in the state, once. It may change their numbers.
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd));
}

impl Roots for Bdd {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        visit(self);
    }
}

impl Roots for usize {
    fn roots(&mut self, _: &mut dyn FnMut(&mut Bdd)) {}
}

impl Roots for u64 {
    fn roots(&mut self, _: &mut dyn FnMut(&mut Bdd)) {}
}

impl<T: Roots> Roots for &mut T {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        T::roots(self, visit);
    }
}

impl<T: Roots> Roots for Vec<T> {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        self.iter_mut().for_each(|item| item.roots(visit));
    }
}

impl<T: Roots, const N: usize> Roots for [T; N] {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        self.iter_mut().for_each(|item| item.roots(visit));
    }
}

impl<A: Roots, B: Roots> Roots for (A, B) {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        self.0.roots(visit);
        self.1.roots(visit);
    }
}

impl Bdds {
    /// Runs rounds on the state until one has a result, and frees what the state no longer needs.
    ///
    /// A round cannot keep a function anywhere else:
    ///
    /// ```compile_fail,E0596
    /// # use hyperreg_bdd::{Bdd, Bdds};
    /// # use hyperreg_budget::Stop;
    /// fn lose(g: &Bdds) -> Result<(), Stop> {
    ///     let mut kept = Vec::new();
    ///     g.repeat(&mut Bdd::TRUE, |_| Ok(Some(kept.push(g.var(0)))))
    /// }
    /// ```
    pub fn repeat<S: Roots, T, E: From<Stop>>(
        &self,
        state: &mut S,
        round: impl Fn(&mut S) -> Result<Option<T>, E>,
    ) -> Result<T, E> {
        let first = self.node_count();
        let (mut kept, mut rounds) = (first, 0);
        let mut collect_at = first + GARBAGE_NODES;
        loop {
            let result = round(state);
            self.check()?;
            if let Some(result) = result? {
                return Ok(result);
            }
            rounds += 1;
            let is_long = rounds >= IN_A_LONG_LOOP.0 && self.node_count() >= 2 * kept + IN_A_LONG_LOOP.1;
            if is_long || self.node_count() >= collect_at {
                self.store.borrow_mut().collect(first, state);
                (kept, rounds) = (self.node_count(), 0);
                collect_at = 2 * kept + GARBAGE_NODES;
            }
        }
    }

    /// Applies `step` until it changes nothing.
    pub fn fixpoint(&self, mut set: Bdd, step: impl Fn(Bdd) -> Result<Bdd, Stop>) -> Result<Bdd, Stop> {
        self.repeat(&mut set, |set| {
            let next = step(*set)?;
            Ok((std::mem::replace(set, next) == next).then_some(next))
        })
    }

    /// The least superset of `start` that holds what `expand` makes of its members. `expand` must
    /// distribute over unions, as an image does, since it is given only the new members.
    pub fn closure(&self, start: Bdd, expand: impl Fn(Bdd) -> Bdd) -> Result<Bdd, Stop> {
        self.repeat(&mut [start; 2], |[reached, frontier]| {
            *frontier = self.and(expand(*frontier), !*reached);
            *reached = self.or(*reached, *frontier);
            Ok(frontier.is_false().then_some(*reached))
        })
    }
}
