//! How the instance grows. Each further element of a sort multiplies the cost of every query, so a sort gets one only
//! where a counterexample needs it.

use hyperreg_budget::Stop;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Sort, Term};

use super::cube::Numbers;
use super::samples::Samples;
use super::sampling::Sampling;
use super::solver::Solver;
use super::world::{Time, World};
use super::{Search, Subject, tuning};
use crate::numbers::is_cut;

impl Search<'_> {
    /// These sizes with one more element of some sorts, as far as they may grow.
    pub(super) fn larger(&self, sizes: &[usize], sorts: impl IntoIterator<Item = Sort>) -> Vec<usize> {
        let mut sizes = sizes.to_vec();
        for sort in sorts.into_iter().filter(|sort| !self.dissolved.contains(sort)) {
            sizes[sort.0 as usize] += usize::from(self.shape.may_grow(&self.problem, &sizes, sort));
        }
        sizes
    }

    /// Goes on in an instance with one more element of these sorts. Says whether any of them may grow.
    pub(super) fn grow(&mut self, sorts: impl IntoIterator<Item = Sort>) -> Result<bool, Stop> {
        self.grow_to(self.larger(self.sizes(), sorts))
    }

    /// Goes on with one more number at each open end, if there is one and there may be more. Says whether it does.
    pub(super) fn grow_numbers(&mut self) -> Result<bool, Stop> {
        let Some(Numbers { sort, least }) = self.problem.atoms.numbers else { return Ok(false) };
        let (mut sizes, terms) = (self.sizes().to_vec(), &mut self.problem.terms);
        let greatest = least + sizes[sort.0 as usize] as i64;
        if greatest > tuning::GREATEST_REACH || self.world.compiler.instance.state_slots > tuning::MOST_SLOTS / 2 {
            return Ok(false);
        }
        let least = if least < 0 { least - 1 } else { least };
        sizes[sort.0 as usize] = (greatest - least + 1) as usize;
        terms.sorts[sort.0 as usize].fixed = Some(sizes[sort.0 as usize]);
        self.problem.atoms.numbers = Some(Numbers { sort, least });
        crate::numbers::extend(terms, (least, greatest));
        // The old states lack the entries at the new number.
        if terms
            .state_variables()
            .flat_map(|it| &terms.variable(it).indices)
            .any(|&index| is_cut(terms.binder_domain(index)))
        {
            self.sampling.samples = Samples::default();
        }
        self.grow_to(sizes)
    }

    /// The same for a lemma that the prover has rejected, or else for the goals. The others are not tried again until it
    /// rejects them too, since few fail only with more numbers.
    pub(super) fn grow_numbers_for(&mut self, lemma: Option<Term>) -> Result<bool, Stop> {
        let mut kept = self.needed();
        kept.retain(|&at| self.lemma(at) != lemma);
        let kept: Vec<_> = kept.into_iter().map(|at| (at, self.claims[at].needs.clone())).collect();
        let has_grown = self.grow_numbers()?;
        for (at, needs) in kept.into_iter().filter(|_| has_grown) {
            (self.claims[at].needs, self.claims[at].has_all_sizes) = (needs, false);
        }
        Ok(has_grown)
    }

    /// Goes on at these sizes, with the samples and the needed cubes. Says whether they are new.
    pub(super) fn grow_to(&mut self, sizes: Vec<usize>) -> Result<bool, Stop> {
        if sizes == self.sizes() {
            return Ok(false);
        }
        let needed = self.needed();
        for (at, claim) in self.claims.iter_mut().enumerate() {
            claim.is_dropped |= claim.suggestion.is_none() && !needed.contains(&at);
            (claim.needs, claim.steps) = (None, 0);
        }
        let larger = self.context.timed("gates", || World::new(&self.problem, sizes, self.budget))?;
        let smaller = std::mem::replace(&mut self.world, larger);
        self.solver = Solver::new(&self.context.config.solver, self.budget);
        let earlier = std::mem::replace(&mut self.sampling, Sampling::new(&self.problem, &self.world, self.budget)?);
        if !earlier.samples.rows.is_empty() {
            let rows = self.world.embed(&self.problem.terms, &smaller, &earlier.samples.rows);
            self.sampling.samples.add(self.world.gates(), rows);
        }
        self.sampling.inherited = self.sampling.samples.rows.len();
        self.short_runs.reset();
        self.dropped += 1;
        self.crowded.fill(0);
        Ok(true)
    }

    /// Small sizes at which the obligations of a lemma fail, or else those of the goals. They are no smaller than the
    /// present ones, and larger only for some of these sorts.
    pub(super) fn sizes_that_break(&mut self, lemma: Option<Term>, sorts: &[Sort]) -> Outcome<Option<Vec<usize>>> {
        let (least, mut most) = (self.sizes().to_vec(), self.sizes().to_vec());
        for step in 0..tuning::TRIAL_GROWTH {
            let larger = self.larger(&most, sorts.iter().copied());
            if std::mem::replace(&mut most, larger) == most && step > 0 {
                break;
            }
            if most == least {
                return self.small_counterexample(lemma, &least);
            }
            let world = World::new(&self.problem, most.clone(), self.budget)?;
            let world = std::mem::replace(&mut self.world, world);
            let solver = std::mem::replace(&mut self.solver, Solver::new(&self.context.config.solver, self.budget));
            let found = self.small_counterexample(lemma, &least);
            (self.world, self.solver) = (world, solver);
            if let Some(sizes) = found? {
                return Ok(Some(sizes));
            }
        }
        Ok(None)
    }

    /// The same within the sizes of the world. Each sort in turn gets as few elements as will do.
    fn small_counterexample(&mut self, lemma: Option<Term>, least: &[usize]) -> Outcome<Option<Vec<usize>>> {
        let (mut assumed, mut ways) = (self.needed(), Vec::new());
        for &at in &assumed {
            match (self.lemma(at) == lemma, &self.claims[at].subject) {
                (true, &Subject::Goal(goal)) => ways.push((self.world.guards[goal], [0; 64])),
                (true, Subject::Cube(cube)) => ways.extend(self.queries(&cube.clone(), Time::Next)?.concat()),
                (false, _) => {}
            }
        }
        assumed.retain(|&at| self.claims[at].live_cube().is_some());
        assumed.iter().try_for_each(|&at| self.encode(at))?;
        let (mut bits, mut sizes) = (vec![self.any_of(&ways)], self.sizes().to_vec());
        if self.solver.exclude(&mut self.world, &assumed, &bits)?.is_some() {
            return Ok(None);
        }
        for (sort, (size, &least)) in sizes.iter_mut().zip(least).enumerate() {
            while *size > least {
                bits.push(self.world.gates().presence(sort)[*size - 1] ^ 1);
                let has_last = self.world.size(Sort(sort as u32)) == *size;
                if has_last && self.solver.exclude(&mut self.world, &assumed, &bits)?.is_some() {
                    bits.pop();
                    break;
                }
                *size -= 1;
            }
        }
        Ok(Some(sizes))
    }
}
