//! Reachable states of a few small instances. A candidate lemma must hold in all of them.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::columns::{Column, Columns};
use super::cube::{Cube, Tuple};
use crate::budget::{Budget, Stop};
use crate::circuit::Compiler;
use crate::explicit::{Sampler, Scratch};
use crate::model::rules::{RuleSystem, State, Term, Terms};
use crate::tuning;

/// The size of each sort in a small instance with about so many processes and other elements.
pub(super) fn small_sizes(terms: &Terms, processes: usize, others: usize) -> Vec<usize> {
    let wanted = std::iter::once(processes).chain(std::iter::repeat(others));
    terms.sorts.iter().zip(wanted).map(|(sort, wanted)| sort.fixed.unwrap_or(wanted.max(sort.least))).collect()
}

/// Some collected states of one instance.
struct Batch {
    /// A place in [`Samples::samplers`].
    source: usize,
    compiler: Compiler<Columns>,
    /// Whether it holds the states that were added to refute candidates.
    is_extra: bool,
}

struct Source {
    sampler: Sampler,
    /// How many of its states are in batches.
    taken: usize,
    extra: Vec<u64>,
}

/// Some states of one word of a batch that are in a cube.
pub(super) struct Hit {
    batch: usize,
    word: usize,
    states: u64,
    /// By binder of the cube.
    pub values: Tuple,
}

pub(super) struct Samples {
    sources: Vec<Source>,
    batches: Vec<Batch>,
    /// The number of steps that the last growth took in each instance.
    effort: usize,
    budget: Budget,
}

impl Samples {
    pub fn new(budget: &Budget) -> Samples {
        Samples { sources: Vec::new(), batches: Vec::new(), effort: tuning::FIRST_SAMPLES, budget: budget.clone() }
    }

    pub fn len(&self) -> usize {
        self.batches.iter().map(|batch| batch.compiler.circuit.count).sum()
    }

    /// The sizes of the sampled instances.
    pub fn sizes(&self) -> impl Iterator<Item = &[usize]> {
        self.sources.iter().map(|source| &source.sampler.machine.layout.instance.sizes[..])
    }

    /// Samples one more instance, unless it is sampled already. Returns its place.
    pub fn include(&mut self, system: &RuleSystem, sizes: &[usize]) -> Result<usize, Stop> {
        if let Some(known) = self.sizes().position(|known| known == sizes) {
            return Ok(known);
        }
        let sampler = Sampler::new(system, sizes, self.sources.len() as u64, &self.budget)?;
        self.sources.push(Source { sampler, taken: 0, extra: Vec::new() });
        self.collect(&system.terms, self.sources.len() - 1, self.effort)?;
        Ok(self.sources.len() - 1)
    }

    fn collect(&mut self, terms: &Terms, at: usize, effort: usize) -> Result<(), Stop> {
        let source = &mut self.sources[at];
        source.sampler.grow(effort, &self.budget)?;
        let fresh = std::mem::replace(&mut source.taken, source.sampler.len())..source.taken;
        let states: Vec<u64> = fresh.flat_map(|number| source.sampler.state(number)).copied().collect();
        if !states.is_empty() {
            let compiler = Columns::over(terms, &source.sampler.machine.layout, states, &self.budget);
            self.batches.push(Batch { source: at, compiler, is_extra: false });
        }
        Ok(())
    }

    /// Doubles the effort, up to a bound. Returns whether that gave new states.
    pub fn grow(&mut self, terms: &Terms) -> Result<bool, Stop> {
        let before = self.len();
        if self.effort < tuning::MOST_SAMPLES {
            self.effort *= 2;
            (0..self.sources.len()).try_for_each(|at| self.collect(terms, at, self.effort))?;
        }
        Ok(self.len() > before)
    }

    /// Whether they hold every reachable state of their instances.
    pub fn are_complete(&self) -> bool {
        self.sources.iter().all(|source| source.sampler.is_complete())
    }

    pub fn effort(&self) -> usize {
        self.effort
    }

    /// Adds an initial state, and some that follow it.
    pub fn add_initial(&mut self, system: &RuleSystem, sizes: &[usize], state: State) -> Result<(), Stop> {
        let at = self.include(system, sizes)?;
        let sampler = &mut self.sources[at].sampler;
        let coded = sampler.machine.layout.encode(&state);
        sampler.add_initial(&coded, &self.budget)?;
        self.add_around(&system.terms, at, coded)
    }

    /// Adds the states that soon follow one that was hit.
    pub fn add_after(&mut self, terms: &Terms, hit: &Hit) -> Result<(), Stop> {
        let batch = &self.batches[hit.batch];
        let state = batch.compiler.circuit.state(64 * hit.word + hit.states.trailing_zeros() as usize).to_vec();
        self.add_around(terms, batch.source, state)
    }

    fn add_around(&mut self, terms: &Terms, at: usize, state: Vec<u64>) -> Result<(), Stop> {
        let (source, mut scratch) = (&mut self.sources[at], Scratch::default());
        let (mut seen, mut queue, mut next) = (FxHashSet::from_iter([state.clone()]), vec![state], 0);
        while next < queue.len() && queue.len() < tuning::SAMPLES_PER_REFUTATION {
            source.sampler.machine.successors(&queue[next].clone(), &mut scratch, &self.budget, |_, after| {
                queue.extend(seen.insert(after.to_vec()).then(|| after.to_vec()));
            })?;
            next += 1;
        }
        source.extra.extend(queue.into_iter().flatten());
        let layout = &source.sampler.machine.layout;
        let compiler = Columns::over(terms, layout, source.extra.clone(), &self.budget);
        // A batch is rebuilt for each addition, so a large one is closed and another is begun.
        let is_extra = compiler.circuit.count < tuning::SAMPLES_PER_EXTRA_BATCH;
        source.extra.truncate(if is_extra { usize::MAX } else { 0 });
        self.batches.retain(|batch| !(batch.is_extra && batch.source == at));
        self.batches.push(Batch { source: at, compiler, is_extra });
        Ok(())
    }

    /// Some sampled states in the cube.
    pub fn hit(&mut self, terms: &Terms, cube: &Cube) -> Result<Option<Hit>, Stop> {
        for (at, batch) in self.batches.iter_mut().enumerate() {
            for values in cube.tuples(terms, &batch.compiler.instance, &[]) {
                self.budget.spend(2 + batch.compiler.circuit.words as u64 / 16)?;
                let columns: SmallVec<[Column; 8]> = batch.compiler.with(&cube.binders, &values, |compiler| {
                    cube.literals.iter().map(|&literal| compiler.bit(terms, literal)).collect::<Result<_, _>>()
                })?;
                if let Some((word, states)) = batch.compiler.circuit.meet(&columns) {
                    return Ok(Some(Hit { batch: at, word, states, values }));
                }
            }
        }
        Ok(None)
    }

    pub fn sizes_of(&self, hit: &Hit) -> &[usize] {
        &self.batches[hit.batch].compiler.instance.sizes
    }

    /// Keeps those states of a hit that satisfy one more literal, if there are any. Returns whether there are.
    pub fn narrow(
        &mut self,
        terms: &Terms,
        hit: &mut Hit,
        binders: &[crate::model::rules::Binder],
        literal: Term,
    ) -> Result<bool, Stop> {
        let compiler = &mut self.batches[hit.batch].compiler;
        let column = compiler.with(binders, &hit.values, |compiler| compiler.bit(terms, literal))?;
        let states = hit.states & compiler.circuit.word(column, hit.word);
        hit.states = if states == 0 { hit.states } else { states };
        Ok(states != 0)
    }
}
