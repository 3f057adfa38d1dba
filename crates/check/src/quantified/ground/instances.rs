//! Which instances and witnesses of quantified formulas are made. Any choice here is sound.

use hyperreg_solvers::{Builder, Model};

use super::{Atom, Ground, Halt, Quantified, Symbolic, named};
use crate::model::rules::{Side, Sort};

impl Ground<'_> {
    fn instantiate(&mut self, formula: &Quantified, value: Symbolic, generation: u32) -> Result<(), Halt> {
        let outer = (std::mem::replace(&mut self.scope, formula.scope.clone()), self.generation);
        self.generation = generation;
        let result = self.with(formula.binder, value, |this| this.require(formula.when, formula.body, formula.truth));
        (self.scope, self.generation) = outer;
        result
    }

    pub(super) fn witness(&mut self, formula: Quantified) -> Result<(), Halt> {
        let before = self.names.list.len();
        let value = self.fresh(self.terms.binder_domain(formula.binder), formula.generation)?;
        for name in before..self.names.list.len() {
            self.names.list[name].is_used = self.names.and([self.names.list[name].is_used, formula.when]);
        }
        self.instantiate(&formula, value, formula.generation)
    }

    /// Instantiates each universal formula on each chosen name. One with a quantifier inside gets only the first so many.
    pub fn saturate(&mut self, most_nested: usize) -> Result<(), Halt> {
        let mut at = 0;
        while let Some((formula, seen)) = self.universals.get(at) {
            if *seen < self.chosen.len() {
                let is_nested = self.is_quantified[formula.body.0 as usize];
                let most = if is_nested { most_nested } else { usize::MAX };
                let names: Vec<usize> = self.chosen.iter().copied().take(most).skip(*seen).collect();
                let formula = formula.clone();
                self.universals[at].1 = self.chosen.len();
                for name in names {
                    if self.contains(self.terms.binder_domain(formula.binder), Atom::Name(name)) {
                        self.budget.spend(8)?;
                        self.instantiate(
                            &formula,
                            named(name),
                            formula.generation.max(self.names.list[name].generation + 1),
                        )?;
                    }
                }
            }
            at += 1;
        }
        Ok(())
    }

    /// Makes the nearest instances or witnesses that a model lacks, up to some generation. Returns
    /// whether there were any.
    pub fn refine(
        &mut self,
        model: &Model,
        last_generation: u32,
        most_witnesses: usize,
        most_chosen: usize,
    ) -> Result<bool, Halt> {
        let active = self.universals.iter().filter(|(formula, _)| model.value(formula.when));
        let mut sorts: Vec<Sort> =
            active.flat_map(|(it, _)| self.open_sorts(self.terms.binder_domain(it.binder))).collect();
        sorts.sort_unstable();
        sorts.dedup();
        // A sort has an element, also where no name of it is in use, as with an empty pointer.
        let list = &self.names.list;
        let is_offered = |name: usize| self.chosen.contains(&name) || model.value(list[name].is_used);
        let lacks = |sort: Sort| !(0..list.len()).any(|name| list[name].sort == sort && is_offered(name));
        if let Some(&sort) = sorts.iter().find(|&&sort| lacks(sort)) {
            self.chosen.push(self.names.add(sort, 0, Builder::TRUE));
            return Ok(true);
        }
        let is_new =
            |this: &Self, name: usize| this.chosen.iter().all(|&other| !model.value(this.names.equal(name, other)));
        let is_wanted = |&name: &usize| {
            sorts.contains(&self.names.list[name].sort)
                && model.value(self.names.list[name].is_used)
                && is_new(self, name)
        };
        let names: Vec<usize> =
            (0..self.names.list.len()).filter(is_wanted).filter(|_| self.chosen.len() < most_chosen).collect();
        let lacking: Vec<usize> = (0..self.existentials.len())
            .filter(|&at| most_witnesses > 0 && model.value(self.existentials[at].when))
            .collect();
        let of_names = names.iter().map(|&name| self.names.list[name].generation).min().unwrap_or(u32::MAX);
        let of_witnesses = lacking.iter().map(|&at| self.existentials[at].generation).min().unwrap_or(u32::MAX);
        // The neighbours of a chosen name get names only when nothing nearer is left to try.
        let is_lonely =
            |&&name: &&usize| self.names.is_linked(self.names.list[name].sort) && !self.names.has_neighbours(name);
        let lonely =
            self.chosen.iter().filter(is_lonely).map(|&name| (self.names.list[name].generation + 3, name)).min();
        if let Some((generation, name)) = lonely.filter(|_| self.chosen.len() < most_chosen)
            && generation < of_names.min(of_witnesses).min(last_generation + 1)
        {
            [Side::Left, Side::Right].into_iter().try_for_each(|side| self.neighbour(side, false, name).map(drop))?;
            return Ok(true);
        }
        if of_names.min(of_witnesses) > last_generation {
            return Ok(false);
        }
        if of_names <= of_witnesses {
            for name in names {
                if self.names.list[name].generation == of_names && is_new(self, name) {
                    self.chosen.push(name);
                }
            }
            return Ok(true);
        }
        let nearest: Vec<usize> = lacking
            .into_iter()
            .filter(|&at| self.existentials[at].generation == of_witnesses)
            .take(most_witnesses)
            .collect();
        let taken: Vec<Quantified> = nearest.into_iter().rev().map(|at| self.existentials.remove(at)).collect();
        taken.into_iter().try_for_each(|formula| self.witness(formula)).map(|()| true)
    }
}
