//! How far a recursive call is expanded.
//!
//! Whether a recursion goes on may depend on the state, so expanding it need never end. It is cut off at a depth that a
//! recursion over its arguments does not pass. Going deeper is a fault, which leaves the verdict unknown if it is
//! reached.

use std::rc::Rc;

use hyperreg_model::rules::{Domain, Term};

use super::store::Store;
use super::{Executor, Halt, Run};
use crate::murphi::tree::Call;

/// The greatest depth for a routine that calls itself in one place.
const DEEPEST: usize = 400;
/// A routine that does so in several is expanded about so many times.
const MOST_CALLS: usize = 1 << 12;

/// A call that has not returned.
pub(super) struct Running {
    routine: usize,
    store: Store,
    /// How many of the calls from the routine's outermost one to this one depend on the state.
    depth: usize,
    /// The place of that outermost call among all that are running.
    outermost: usize,
}

impl Executor<'_> {
    /// The record of a call that starts here; `None` if it is too deep.
    pub(super) fn running(&self, call: &Call) -> Run<Option<Running>> {
        let (routine, store) = (call.routine, self.store.clone());
        let Some(caller) = self.calls.iter().rfind(|caller| caller.routine == routine) else {
            return Ok(Some(Running { routine, store, depth: 0, outermost: self.calls.len() }));
        };
        let (depth, outermost) = (caller.depth + usize::from(self.path != Term::TRUE), caller.outermost);
        let is_within = depth == caller.depth || depth <= self.deepest(call, &self.calls[outermost].store)?;
        Ok(is_within.then_some(Running { routine, store, depth, outermost }))
    }

    /// Enough for the arguments to take all their values, or for a variable that the recursion changes to take all of
    /// its.
    fn deepest(&self, call: &Call, first: &Store) -> Run<usize> {
        let (routine, types) = (&self.program.routines[call.routine], &self.program.types);
        let sizes: Vec<usize> = self.terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(0)).collect();
        let count = |domain: &Domain| match domain.sorts.iter().all(|sort| sizes[sort.0 as usize] > 0) {
            true => Ok(domain.count(&sizes).max(1)),
            false => {
                Err(Halt::Closed(self.source.error(call.span, "how deep this recursion goes depends on the size")))
            }
        };
        let product = |domains: &mut dyn Iterator<Item = &Domain>| {
            domains.map(count).try_fold(1usize, |product, count| count.map(|count| product.saturating_mul(count)))
        };
        let mut needed = product(&mut routine.parameters.iter().map(|parameter| &types[parameter.of].domain))?;
        for (_, changed) in first.iter().zip(self.store.iter()).filter(|(old, new)| !Rc::ptr_eq(old, new)) {
            let indices = changed.indices.iter().map(|&index| self.terms.binder_domain(index));
            needed = needed.max(product(&mut indices.chain([&types[changed.of].domain]))?);
        }
        let most = MOST_CALLS.checked_ilog(routine.own_calls as usize).map_or(DEEPEST, |depth| depth as usize);
        Ok(needed.saturating_add(1).min(most))
    }
}
