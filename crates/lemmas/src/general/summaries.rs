//! Literals that stand for a whole chain of cubes: how far a scan has come, and what a sequence lacks.

use hyperreg_budget::Stop;
use hyperreg_model::rules::Sort;
use itertools::Itertools;

use super::cube::{Literal, Numbers, Plain};
use super::implicant::Implicant;
use super::pool::Gatherer;
use super::world::{Problem, Time};
use crate::entries;

impl Gatherer<'_> {
    /// How far each [scan](crate::scans) has come.
    pub fn take_scans(&mut self) -> Result<(), Stop> {
        let processes =
            (0..self.named()).filter(|&at| self.sorts[at] == Sort::PROCESS).map(|at| self.binders[at]).collect_vec();
        for general in self.implicant.problem.scans.clone() {
            let free = self.implicant.problem.terms.free(general).to_vec();
            for names in processes.iter().permutations(free.len()) {
                let terms = &mut self.implicant.problem.terms;
                let map = free.iter().zip(names).map(|(&binder, &name)| (binder, terms.bound(name))).collect_vec();
                let atom = terms.substitute(general, &map);
                let truth = self.implicant.evaluate(atom)?.is_true();
                let literal = self.implicant.problem.terms.signed(atom, truth);
                let Some(plain) = self.plain(literal) else { continue };
                self.weights.favour(self.implicant.problem, &plain);
                self.literals.insert(Literal::Plain(plain), 0);
            }
        }
        Ok(())
    }

    /// That a sequence whose length the literals read has no entry of some kind, as when no request is on its way. That
    /// covers any number of other entries, which literals about the length and the places would have to count.
    pub fn take_absences(&mut self, surcharge: u32) -> Result<(), Stop> {
        let named = self.named();
        let Implicant { problem: Problem { terms, atoms, has_sequences, .. }, found, .. } = &mut self.implicant;
        let Some(Numbers { sort, .. }) = atoms.numbers.filter(|_| *has_sequences) else { return Ok(()) };
        let mut lengths = terms.subterms(found.literals.iter().copied());
        lengths.retain(|&it| entries::length(terms, it).is_some());
        lengths.retain(|&it| terms.free(it).iter().all(|binder| self.binders.contains(binder)));
        let place = atoms.anyone(terms, sort);
        let place = terms.bound(place);
        let elements =
            (0..named).filter(|&at| self.sorts[at] != sort).map(|at| terms.bound(self.binders[at])).collect_vec();
        let mut kinds =
            lengths.iter().flat_map(|&length| entries::kinds(terms, length, place, &elements)).collect_vec();
        // An element may be in the sequence of any process.
        let owner = atoms.anyone_else(terms, Sort::PROCESS);
        for length in lengths {
            let &[own] = terms.free(length) else { continue };
            let map = [(own, terms.bound(owner))];
            if terms.binder_domain(own) == terms.binder_domain(owner) {
                let anywhere = terms.substitute(length, &map);
                for kind in entries::kinds(terms, anywhere, place, &elements) {
                    kinds.extend((terms.free(kind).len() > 2).then(|| terms.exists(&[owner], kind)));
                }
            }
        }
        for kind in kinds {
            let Some(plain) = self.plain(kind) else { continue };
            let literal = Literal::All(sort, vec![Plain { is_negated: !plain.is_negated, ..plain }]);
            let bit = self.implicant.world.literal(self.implicant.problem, &literal, &self.tuple, Time::Now)?;
            if self.implicant.world.holds(bit) {
                self.literals.entry(literal).or_insert(surcharge);
            }
        }
        Ok(())
    }
}
