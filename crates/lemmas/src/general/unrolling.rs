//! Short runs into a cube, found by bounded model checking.
//!
//! Random walks go deep, but seldom meet a state that needs just the right constants and parameters. A SAT solver finds
//! every such state that is a few steps from a start.

use hyperreg_budget::{Budget, Stop};
use hyperreg_circuit::Circuit;
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_model::rules::Sort;
use hyperreg_race::portfolio::attempt;
use hyperreg_solvers::{Backend, Builder};
use itertools::Itertools;

use super::block::Row;
use super::gates::{Bit, FALSE, Gate, Gates};
use super::solver::Solver;
use super::world::{Time, World};
use super::{Search, tuning};
use crate::config::Heuristic;

/// A copy of the world's gates for each step. A step may also change nothing, so the runs have at most that many.
struct Unrolling {
    gates: Gates,
    solver: Solver,
    /// By step, and by node of the world: its copy, once it has one.
    copies: Vec<Vec<Option<Bit>>>,
    /// By input of the state: its value after a step, as a bit of the world.
    after: Vec<Bit>,
    /// All that this solver may spend.
    share: Budget,
}

impl Unrolling {
    fn new(world: &mut World, backend: &Backend, share: Budget) -> Unrolling {
        let source = &mut world.compiler.circuit;
        let mut after = (1..=source.state_inputs as Bit).map(|input| 2 * input).collect_vec();
        for slot in 0..source.state_fields - source.sorts() {
            for (now, next) in source.slot(0, slot).into_iter().zip(source.slot(1, slot)).filter(|it| it.0.1 & 1 == 0) {
                after[now.1 as usize / 2 - 1] = next.1;
            }
        }
        let (gates, solver) = (Gates::empty(), Solver::new(backend, &share));
        let mut unrolling = Unrolling { gates, solver, copies: vec![Vec::new()], after, share };
        let initial = unrolling.copy(world.gates(), 0, world.initial);
        for bit in unrolling.gates.conjuncts(initial) {
            unrolling.solver.require(&unrolling.gates, Builder::TRUE, &[bit]);
        }
        unrolling
    }

    /// A bit of the world, after so many steps.
    fn copy(&mut self, source: &Gates, step: usize, bit: Bit) -> Bit {
        let node = bit as usize / 2;
        if self.copies[step].len() <= node {
            self.copies[step].resize(source.len(), None);
        }
        let copy = self.copies[step][node].unwrap_or_else(|| match *source.gate(bit) {
            Gate::False => FALSE,
            Gate::And(ref operands) => {
                let operands = operands.iter().map(|&operand| self.copy(source, step, operand)).collect_vec();
                self.gates.and(&operands)
            }
            Gate::Input(field, _) if step > 0 && field < source.state_fields => {
                self.copy(source, step - 1, self.after[node - 1])
            }
            Gate::Input(field, at) => {
                let cases = &source.fields[field].cases;
                let own = self.gates.add_field(cases.iter().map(|case| case.0));
                for (old, new) in cases.iter().zip(&self.gates.fields[own].cases).filter(|it| it.0.1 & 1 == 0) {
                    self.copies[step].resize(source.len(), None);
                    self.copies[step][old.1 as usize / 2] = Some(new.1);
                }
                self.gates.fields[own].valid = self.copy(source, step, source.fields[field].valid);
                self.gates.fields[own].cases[at as usize].1
            }
        });
        self.copies[step][node] = Some(copy);
        copy ^ (bit & 1)
    }

    /// A run of so many steps at whose end some bits of the world hold, if there is one.
    fn run_to(&mut self, source: &Gates, bits: &[Bit], steps: usize) -> Outcome<Option<Vec<Row>>> {
        self.copies.resize(self.copies.len().max(steps + 1), Vec::new());
        let before = self.gates.len();
        let goals = bits.iter().map(|&bit| self.copy(source, steps, bit)).collect_vec();
        self.share.spend(4 * (self.gates.len() - before) as u64)?;
        let Ok(mut point) = self.solver.solve(&self.gates, &[], &goals)? else { return Ok(None) };
        let state = |step: usize| {
            let bits = (1..=source.state_inputs as Bit).map(|input| self.copy(source, step, 2 * input)).collect_vec();
            point.row(&self.gates, &bits)
        };
        Ok(Some((0..=steps).map(state).dedup().collect()))
    }
}

/// The solver for the present instance, and the work that it may still do.
#[derive(Default)]
pub(super) struct ShortRuns {
    unrolling: Option<Unrolling>,
    work: u64,
    /// How many cubes have been reached, and how many tries have failed since.
    reached: u64,
    misses: u64,
}

impl ShortRuns {
    /// Forgets the gates of a world that is no more.
    pub fn reset(&mut self) {
        self.unrolling = None;
    }
}

impl Search<'_> {
    /// Whether short runs have not yet had their share of the work.
    pub(super) fn may_unroll(&self) -> bool {
        let ShortRuns { work, reached, misses, .. } = self.short_runs;
        let others = (self.budget.spent() - self.begun - work).saturating_sub(tuning::WORK_BEFORE_UNROLLING);
        let earned = others / (tuning::UNROLLING_SHARE.0 + misses / tuning::UNROLLING_SHARE.1);
        self.uses(Heuristic::Unrolling) && !self.is_hasty && work < earned + reached * tuning::REWARD_FOR_A_RUN
    }

    /// The learnt cubes that the goals need.
    fn doubtful(&self) -> Vec<usize> {
        let is_doubtful = |at: &usize| self.claims[*at].core.is_some() && self.claims[*at].live_cube().is_some();
        self.needed().into_iter().filter(is_doubtful).collect()
    }

    /// Tries to reach those by ever longer runs.
    pub(super) fn keep_unrolling(&mut self) -> Outcome<()> {
        while self.may_unroll() && self.violation().is_none() {
            let next = self.doubtful().into_iter().min_by_key(|&at| self.claims[at].steps);
            let Some(at) = next.filter(|&at| self.claims[at].steps < tuning::UNROLLED_STEPS.1) else { break };
            self.unroll_further(at)?;
        }
        Ok(())
    }

    /// Tries to reach the cube of a claim by a longer run than before. That run then joins the samples.
    pub(super) fn unroll_further(&mut self, at: usize) -> Outcome<()> {
        let (before, (least, most)) = (self.budget.spent(), tuning::UNROLLED_STEPS);
        let Some(cube) = self.claims[at].live_cube().filter(|_| self.claims[at].steps < most).cloned() else {
            return Ok(());
        };
        self.claims[at].steps = (self.claims[at].steps + 1).max(least);
        let ways = self.queries(&cube, Time::Now)?.concat();
        let (bit, share) = (self.any_of(&ways), tuning::WORK_BEFORE_UNROLLING + (before - self.begun) / 4);
        let start = || Unrolling::new(&mut self.world, &self.context.config.solver, self.budget.share(share));
        let unrolling = self.short_runs.unrolling.get_or_insert_with(start);
        let run = unrolling.run_to(self.world.gates(), &[bit], self.claims[at].steps);
        let run = unrolling.share.status().map_err(Failure::from).and(run);
        self.short_runs.misses += 1;
        match run {
            Ok(None) => {}
            Ok(Some(run)) => {
                (self.short_runs.reached, self.short_runs.misses) = (self.short_runs.reached + 1, 0);
                self.sample_run(run)?;
            }
            Err(Failure::Stopped(Stop::Yielded)) => self.budget.check().map(|()| self.short_runs.reset())?,
            Err(failure) => return Err(failure),
        }
        self.short_runs.work += self.budget.spent() - before;
        Ok(())
    }

    /// Grows the instance if a short run in a larger one reaches a needed cube. Such a cube is true only for want of
    /// elements, and its proof would go through ever more cubes that count them.
    pub(super) fn grow_for_a_run(&mut self) -> Outcome<()> {
        let (least, ShortRuns { reached, .. }) = (self.sizes().to_vec(), &self.short_runs);
        let larger = self.larger(&least, (0..least.len() as u32).map(Sort));
        if larger == least || !self.uses(Heuristic::Unrolling) {
            return Ok(());
        }
        let share = self.allowance / if *reached > 0 { 1 } else { 8 };
        let world = World::new(&self.problem, larger, self.budget)?;
        let (world, budget) = (std::mem::replace(&mut self.world, world), self.budget);
        let found = attempt(budget, share, |share| self.run_beyond(&least, share));
        self.world = world;
        let Some((at, steps, sizes)) = found?.flatten() else { return Ok(()) };
        self.grow_to(sizes)?;
        self.claims[at].steps = steps - 1;
        self.unroll_further(at)
    }

    /// A needed cube that a short run reaches in the world, with the steps of the run and with sizes for it that are as
    /// near as can be to the least ones.
    fn run_beyond(&mut self, least: &[usize], share: Budget) -> Outcome<Option<(usize, usize, Vec<usize>)>> {
        let mut unrolling = Unrolling::new(&mut self.world, &self.context.config.solver, share);
        let doubtful = self.doubtful().into_iter().take(tuning::CUBES_TRIED_BEYOND).collect_vec();
        for (steps, &at) in (tuning::UNROLLED_STEPS.0 + 1..tuning::UNROLLED_STEPS.1).cartesian_product(&doubtful) {
            let Some(cube) = self.claims[at].live_cube().cloned() else { continue };
            let ways = self.queries(&cube, Time::Now)?.concat();
            let (mut bits, mut sizes) = (vec![self.any_of(&ways)], least.to_vec());
            if unrolling.run_to(self.world.gates(), &bits, steps)?.is_none() {
                continue;
            }
            for (sort, size) in sizes.iter_mut().enumerate() {
                let Some(&is_larger) = self.world.gates().presence(sort).get(*size) else { continue };
                bits.push(is_larger ^ 1);
                if unrolling.run_to(self.world.gates(), &bits, steps)?.is_none() {
                    bits.pop();
                    *size += 1;
                }
            }
            return Ok(Some((at, steps, sizes)));
        }
        Ok(None)
    }
}
