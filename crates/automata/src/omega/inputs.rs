//! Free inputs leave the state of an automaton, and stay on its edges only as a choice of successors.

use hyperreg_budget::Stop;

use super::{Symbolic, conjoin_and_hide, support, without};
use crate::{Bdd, Bdds, Var, tuning};

impl Symbolic {
    /// The automaton without its inputs, but for those in `read`. Each of
    /// its runs is part of a run of this one. `None` if there is none, if more than the steps depend on them, or if
    /// the steps grow too large.
    pub fn hiding_inputs(&self, g: &Bdds, read: &[Var]) -> Result<Option<Symbolic>, Stop> {
        let judged = support(g, self.initial.iter().copied().chain(self.acceptance()));
        let hidden = without(&self.inputs(g), |var| read.contains(&var));
        // The inputs that would have to stay make the joined step larger than its parts.
        if hidden.is_empty() || hidden.iter().any(|var| judged.binary_search(var).is_ok()) {
            return Ok(None);
        }
        let is_hidden = |var: Var| hidden.binary_search(&var).is_ok();
        let split = |guards: &[Bdd]| -> (Vec<Bdd>, Vec<Bdd>) {
            guards.iter().partition(|&&guard| g.support(guard).into_iter().any(is_hidden))
        };
        let ((mut joined, always), (moved, mut steps)) = (split(&self.always), split(&self.steps));
        joined.extend(moved);
        let size: usize = joined.iter().map(|&guard| g.size(guard)).sum();
        let limit = tuning::HIDING_WORK.min(20_000 + 500 * size as u64);
        let Some(step) = g.within(limit, || Ok(conjoin_and_hide(g, &joined, &hidden)))? else { return Ok(None) };
        steps.push(step);
        Ok(Some(Symbolic { vars: without(&self.vars, is_hidden), always, steps, ..self.clone() }))
    }
}
