//! How many of the processes of the instance a query has.
//!
//! To show that no step enters a cube takes the solver several times longer with each further process, and the prover
//! shows it again for every size. So a query may do without some, which the samples still have.

use hyperreg_model::rules::{Sort, Var};

use super::cube::{Cube, Literal};
use super::{Claim, Search, tuning};

impl Search<'_> {
    /// The solver has to list the ways in which a sum can come about, and the prover has not. So while a lemma has one,
    /// the larger sizes are left to the samples and the prover.
    pub(super) fn most_processes(&mut self) -> usize {
        let mut atoms =
            self.claims.iter().filter_map(Claim::live_cube).flat_map(|it| &it.literals).flat_map(Literal::parts);
        let has_sum = self.problem.atoms.numbers.is_some() && atoms.any(|it| self.weights.has_sum(&self.problem, it));
        if has_sum { tuning::SIZE_WITH_SUMS } else { self.sizes()[0] }
    }

    /// The processes that a plain cube names, and one more if it reads a variable that anyone may change.
    fn involved_in(&self, cube: &Cube) -> usize {
        let terms = &self.problem.terms;
        let atoms = cube.literals.iter().flat_map(Literal::parts).map(|it| self.problem.atoms.get(it.atom).0);
        let is_shared = |variable: Var| {
            let mut sorts = terms.variable(variable).indices.iter().map(|&it| terms.binder_domain(it).as_sort());
            !self.weights.is_constant(variable) && !sorts.any(|sort| sort == Some(Sort::PROCESS))
        };
        let named = cube.sorts.iter().filter(|&&sort| sort == Sort::PROCESS).count();
        named + usize::from(terms.reads(atoms).into_iter().any(is_shared))
    }

    /// The processes for the obligations of a claim. A search that is [hasty](Search::is_hasty) takes those that its cube
    /// involves.
    pub(super) fn processes_for(&mut self, at: usize) -> usize {
        let most = self.most_processes();
        let cube = self.claims[at].live_cube().filter(|_| self.is_hasty).cloned();
        let involved = cube.filter(|it| self.is_plain(it)).map_or(most, |it| self.involved_in(&it));
        let processes = involved.max(tuning::LEAST_INVOLVED).min(most);
        self.claims[at].is_hasty = processes < most;
        processes
    }

    /// Tries all obligations with all processes from now on. Says whether a needed claim is to be tried again.
    pub(super) fn end_haste(&mut self) -> bool {
        if !std::mem::take(&mut self.is_hasty) {
            return false;
        }
        let has_any = self.needed().into_iter().any(|at| self.claims[at].is_hasty);
        self.claims.iter_mut().filter(|claim| claim.is_hasty).for_each(|claim| claim.needs = None);
        has_any
    }
}
