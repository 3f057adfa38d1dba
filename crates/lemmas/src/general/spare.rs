//! Does without a cube that has begun to call for heavy ones.
//!
//! A cube is chosen for one step, before much else is known. By the time that it turns out to be hard to keep, other
//! needed cubes often stop that step too.

use hyperreg_model::error::Outcome;
use itertools::Itertools;

use super::{Search, tuning};

impl Search<'_> {
    /// Those of the needed claims that lean on this one.
    fn callers(&self, at: usize, needed: &[usize]) -> Vec<usize> {
        let leans = |caller: &usize| *caller != at && self.claims[*caller].needs.iter().flatten().contains(&at);
        needed.iter().copied().filter(leans).collect()
    }

    /// The assumed cubes from which the obligations of a claim follow, if they do.
    fn support(&mut self, at: usize, assumed: &[usize]) -> Outcome<Option<Vec<usize>>> {
        let mut needs = Vec::new();
        for (_, bits) in self.obligations(at)? {
            let Some(core) = self.solver.exclude(&mut self.world, assumed, &bits)? else { return Ok(None) };
            needs.extend(core);
        }
        Ok(Some(needs.into_iter().unique().collect()))
    }

    /// Tries whether the other needed cubes can stand in for this one, or for one that has led to it. Says whether the
    /// goals no longer need it.
    pub(super) fn spare(&mut self, at: usize) -> Outcome<bool> {
        let needed = self.needed();
        let path = std::iter::successors(Some(at), |&link| self.callers(link, &needed).first().copied());
        for link in path.take(tuning::LINKS_TO_SPARE).collect_vec() {
            let (count, claim) = (needed.len(), &mut self.claims[link]);
            if claim.core.is_none() || claim.spared_after >= count {
                continue;
            }
            claim.spared_after = count + count / 4;
            let mut others = needed.clone();
            others.retain(|&other| other != link && self.claims[other].live_cube().is_some());
            for caller in self.callers(link, &needed) {
                let Some(needs) = self.support(caller, &others)? else { break };
                self.claims[caller].needs = Some(needs);
            }
            if !self.needed().contains(&at) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
