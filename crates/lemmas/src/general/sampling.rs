//! When to look for more reachable states, and what they do to the claims.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::Sort;
use hyperreg_model::rules::{Instance, State, Terms};
use itertools::Itertools;

use super::archive::Archive;
use super::block::{self, Block, LANES, Row};
use super::cube::{Cube, Literal};
use super::samples::{self, Batch, Probe, Samples};
use super::tuning;
use super::walks::Walks;
use super::world::{Problem, Time, World};
use super::{Obstacle, Search};
use crate::advice::Fate;
use crate::config::Heuristic;

pub(super) struct Sampling {
    pub samples: Samples,
    /// How many of them come from smaller instances.
    pub inherited: usize,
    walks: Walks,
    /// Some initial states.
    starts: Vec<Row>,
    archive: Archive,
    rounds: usize,
    /// The rounds in a row that have found next to nothing new.
    idle_rounds: u32,
    /// The rounds since a cube was last refuted.
    quiet_rounds: u64,
    /// The work of the budget when this instance was begun, and how much of the work since then was sampling.
    begun: u64,
    work: u64,
}

impl Sampling {
    pub fn new(problem: &Problem, world: &World, budget: &Budget) -> Result<Sampling, Stop> {
        let (samples, starts, rounds, idle_rounds, quiet_rounds, work) = Default::default();
        Ok(Sampling {
            samples,
            inherited: 0,
            walks: Walks::new(world.gates(), budget)?,
            starts,
            archive: Archive::new(problem, world),
            rounds,
            idle_rounds,
            quiet_rounds,
            begun: budget.spent(),
            work,
        })
    }

    /// Whether the samples seem to hold every reachable state.
    pub fn is_saturated(&self) -> bool {
        self.idle_rounds > 0
    }
}

impl Search<'_> {
    /// Samples until that has had its share of the work.
    pub fn keep_sampling(&mut self) -> Outcome<()> {
        loop {
            let Sampling { rounds, idle_rounds, quiet_rounds, begun, work, .. } = self.sampling;
            let (least, more, most) = tuning::SAMPLING_SHARE;
            let share = (least + more * quiet_rounds).min(most) << idle_rounds.min(8);
            if self.violation().is_some() || (rounds > 0 && work * share >= self.budget.spent() - begun) {
                return Ok(());
            }
            self.sample()?;
        }
    }

    /// Samples for so much work, or until nothing new is found.
    pub(super) fn sample_for(&mut self, work: u64) -> Outcome<()> {
        let until = self.budget.spent() + work;
        while self.budget.spent() < until && self.sampling.idle_rounds < 4 && self.violation().is_none() {
            self.sample()?;
        }
        Ok(())
    }

    /// One round of walks. The first starts from initial states, and later ones also go on from where others were.
    pub(super) fn sample(&mut self) -> Outcome<()> {
        let before = self.budget.spent();
        let mut found = Vec::new();
        if self.sampling.rounds.is_multiple_of(4) {
            found = if self.sampling.rounds.is_multiple_of(12) { Vec::new() } else { self.breed_starts()? };
            if found.is_empty() {
                found = self.draw_starts()?;
            }
            // The last ones that the solver has found stay, since they are hard to draw.
            self.sampling.starts.truncate(found.len() / 8);
            self.sampling.starts.extend(found.iter().cloned());
        }
        let Sampling { walks, starts, archive, rounds, .. } = &mut self.sampling;
        let picked =
            if rounds.is_multiple_of(4) || archive.is_empty() || !self.context.config.uses(Heuristic::Exploration) {
                starts.clone()
            } else {
                archive.pick(LANES / 4, &mut walks.rng)
            };
        if !picked.is_empty() {
            let rules = self.world.plans[..self.problem.rules].iter().collect_vec();
            let sweeps = if rounds.is_multiple_of(4) { tuning::SWEEPS } else { tuning::SWEEPS / 2 };
            let sweeps =
                sweeps << tuning::WORK_BEFORE_LONGER_WALKS.iter().filter(|&&it| it < before - self.begun).count();
            found.truncate(LANES / 4);
            found.extend(walks.walk(self.world.gates(), &rules, &picked.iter().collect_vec(), sweeps)?);
        }
        self.sampling.quiet_rounds += 1;
        let (offered, new) = (found.len(), self.absorb(found)?);
        let sampling = &mut self.sampling;
        if offered < LANES / 4 && !sampling.rounds.is_multiple_of(4) {
            // The walks are stuck, so the next ones start anew.
            sampling.rounds = sampling.rounds.next_multiple_of(4) - 1;
        } else {
            sampling.idle_rounds = if new * 50 <= offered { sampling.idle_rounds + 1 } else { 0 };
        }
        (sampling.rounds, sampling.work) = (sampling.rounds + 1, sampling.work + 1 + self.budget.spent() - before);
        Ok(())
    }

    /// Initial states. Where drawing them one slot at a time runs into dead ends, the solver finds some.
    fn draw_starts(&mut self) -> Outcome<Vec<Row>> {
        loop {
            let (walks, gates) = (&mut self.sampling.walks, self.world.gates());
            let lanes = walks.draw(gates, &self.world.start, Block::ALL)?;
            let mut starts = walks.states(gates, lanes);
            let is_largest = |row: &Row| self.world.sizes_of(row) == self.world.sizes();
            if starts.iter().filter(|row| is_largest(row)).take(tuning::SOLVED_STARTS).count() < tuning::SOLVED_STARTS {
                starts.extend(self.solve_starts()?);
            }
            // The axioms may ask for more elements: for any start, or for one with so many processes, as when each has
            // an identifier of its own.
            let most = self.sizes()[0];
            let fewer =
                (1..self.sizes().len()).filter(|&it| self.sizes()[it] < most).map(|it| Sort(it as u32)).collect_vec();
            if self.shape.may_lack_elements
                && starts.iter().all(|row| self.world.sizes_of(row)[0] < most)
                && self.grow(fewer)?
            {
                continue;
            }
            if !starts.is_empty()
                || !self.shape.may_lack_elements
                || !self.grow((0..self.sizes().len() as u32).map(Sort))?
            {
                return Ok(starts);
            }
        }
    }

    /// Initial states with nearly the constants of some promising states. Few random constants let every rule fire.
    fn breed_starts(&mut self) -> Result<Vec<Row>, Stop> {
        let (Sampling { walks, archive, .. }, gates) = (&mut self.sampling, self.world.gates());
        if archive.is_empty() || !self.context.config.uses(Heuristic::Exploration) {
            return Ok(Vec::new());
        }
        let parents = archive.pick(LANES / 8, &mut walks.rng);
        let like = block::columns(&parents.iter().cycle().take(LANES).collect_vec(), gates.state_inputs);
        let lanes = walks.draw_like(gates, &self.world.start, Block::ALL, &like)?;
        Ok(walks.states(gates, lanes))
    }

    /// Each of these is as near as the solver can get to some random values.
    fn solve_starts(&mut self) -> Outcome<Vec<Row>> {
        let mut starts = Vec::new();
        for _ in 0..tuning::SOLVED_STARTS {
            let (gates, rng) = (self.world.gates(), &mut self.sampling.walks.rng);
            let (sizes, slots) = gates.fields[..gates.state_fields].split_at(gates.sorts());
            let mut wishes = slots.iter().map(|field| field.cases[rng.usize(..field.cases.len())].1).collect_vec();
            rng.shuffle(&mut wishes);
            wishes.splice(0..0, sizes.iter().map(|field| field.cases[0].1));
            if !self.solver.approach(&mut self.world, wishes)? {
                break;
            }
            starts.push(self.world.row(Time::Now));
        }
        Ok(starts)
    }

    /// Takes in a reachable state that has refuted a cube, and some that follow it, which often refute its relatives.
    pub(super) fn sample_around(&mut self, row: Row) -> Outcome<()> {
        let rules = self.world.plans[..self.problem.rules].iter().collect_vec();
        let mut found = self.sampling.walks.walk(self.world.gates(), &rules, &[&row], tuning::SWEEPS_AROUND)?;
        found.insert(0, row);
        self.absorb(found).map(drop)
    }

    /// Whether walks that aim at one cube could find anything new.
    pub(super) fn may_probe(&self) -> bool {
        !self.sampling.is_saturated() && self.uses(Heuristic::Probing)
    }

    /// Tries to reach a cube by walks from the states that satisfy all its literals but one.
    pub(super) fn sample_near(&mut self, cube: &Cube) -> Outcome<()> {
        let (before, mut near) = (self.budget.spent(), Vec::new());
        let Sampling { samples, walks, .. } = &mut self.sampling;
        let changes = |literal: &&Literal| literal.parts().iter().any(|it| self.weights.can_change(&self.problem, it));
        for skipped in cube.literals.iter().filter(changes).collect_vec() {
            let order = samples::order(&cube.sorts, cube.literals.iter().filter(|&literal| literal != skipped));
            // Each search meets the batches in another order, and so finds other states.
            for _ in 0..tuning::NEAR_HITS {
                walks.rng.shuffle(&mut samples.batches);
                let Some(hit) = samples.hit(&mut self.problem, &mut self.world, &order, false, self.budget)? else {
                    break;
                };
                near.extend(walks.rng.choose_multiple(hit.lanes.lanes(), 8).into_iter().map(|lane| hit.first + lane));
            }
        }
        if !near.is_empty() {
            let (rules, from) =
                (self.world.plans[..self.problem.rules].iter().collect_vec(), near.iter().map(|&at| &samples.rows[at]));
            let found = walks.walk(self.world.gates(), &rules, &from.collect_vec(), tuning::SWEEPS_NEAR)?;
            self.absorb(found)?;
        }
        self.sampling.work += self.budget.spent() - before;
        Ok(())
    }

    /// Walks from a start with the constants of the world's point, unless others have. If a step from there is
    /// possible, it may well be only with those.
    pub(super) fn sample_with_constants(&mut self) -> Outcome<()> {
        let fields = &self.world.gates().fields;
        let wishes =
            self.world.constants.iter().map(|&field| fields[field].cases[self.world.choice(field)].1).collect_vec();
        let is_known = self.sampling.starts.iter().any(|start| wishes.iter().all(|&bit| block::has(start, bit)));
        if !is_known && wishes.len() > self.sizes().len() && self.solver.approach(&mut self.world, wishes)? {
            let (start, before) = (self.world.row(Time::Now), self.budget.spent());
            let rules = self.world.plans[..self.problem.rules].iter().collect_vec();
            let mut found = self.sampling.walks.walk(self.world.gates(), &rules, &[&start], tuning::SWEEPS)?;
            found.reverse();
            self.absorb(found)?;
            self.sampling.work += self.budget.spent() - before;
        }
        Ok(())
    }

    pub(super) fn sample_start(&mut self, row: Row) -> Outcome<()> {
        self.sampling.starts.insert(0, row.clone());
        self.sample_around(row)
    }

    /// Takes in a run that has refuted a cube, and walks on from all its states.
    pub(super) fn sample_run(&mut self, mut run: Vec<Row>) -> Outcome<()> {
        self.sampling.starts.splice(0..0, run.first().cloned());
        let rules = self.world.plans[..self.problem.rules].iter().collect_vec();
        run.reverse();
        run.extend(self.sampling.walks.walk(
            self.world.gates(),
            &rules,
            &run.iter().collect_vec(),
            tuning::SWEEPS_NEAR,
        )?);
        self.absorb(run).map(drop)
    }

    /// Fires one rule in many ways from a sampled state, and goes on from a result that refutes a cube.
    pub(super) fn sample_step(&mut self, row: usize, rule: usize) -> Outcome<()> {
        let Sampling { samples, walks, .. } = &mut self.sampling;
        walks.load(&block::columns(&[&samples.rows[row]; LANES], self.world.gates().state_inputs));
        let fired = walks.fire(self.world.gates(), &self.world.plans[rule], Block::ALL)?;
        let found = walks.states(self.world.gates(), fired).into_iter().unique().collect_vec();
        let refuting = self.refute_with(&found)?;
        refuting.into_iter().take(1).try_for_each(|row| self.sample_around(row))
    }

    /// Drops the cubes that some states are in, and notes a goal that one breaks. Gives one state for each such cube.
    fn refute_with(&mut self, rows: &[Row]) -> Result<Vec<Row>, Stop> {
        let mut refuting = Vec::new();
        for rows in rows.chunks(LANES) {
            let mut batch = Batch::new(self.world.gates(), 0, &rows.iter().collect_vec());
            for at in 0..self.claims.len() {
                let (Some(cube), lanes) = (self.claims[at].live_cube(), batch.lanes) else { continue };
                let mut probe = Probe {
                    problem: &mut self.problem,
                    world: &mut self.world,
                    batch: &mut batch,
                    taken: <_>::default(),
                    work: 0,
                };
                let hit = probe.satisfy(lanes, &samples::order(&cube.sorts, &cube.literals), &mut [0; 64])?;
                self.budget.spend(probe.work / 3)?;
                if let Some(row) = hit.map(|lanes| self.smallest(rows, lanes)) {
                    let fate = Fate::False(self.world.sizes_of(row)[0]);
                    self.fates.extend(self.claims[at].suggestion.map(|it| (it, fate)));
                    self.drop_claim(at);
                    self.sampling.quiet_rounds = 0;
                    refuting.push(row.clone());
                }
            }
            self.sampling.walks.load(batch.inputs(self.world.gates()));
            for goal in self.problem.rules..self.problem.actions.len() {
                let lanes = self.sampling.walks.draw(self.world.gates(), &self.world.plans[goal], batch.lanes)?;
                if !lanes.is_empty() {
                    self.note_violation(goal, self.smallest(rows, lanes));
                }
            }
        }
        Ok(refuting)
    }

    /// Of the rows in some lanes, one with the fewest elements.
    fn smallest<'r>(&self, rows: &'r [Row], lanes: Block) -> &'r Row {
        let size = |row: &&Row| self.world.sizes_of(row).iter().sum::<usize>();
        lanes.lanes().take(64).map(|lane| &rows[lane]).min_by_key(size).unwrap_or(&rows[0])
    }

    pub(super) fn note_violation(&mut self, goal: usize, row: &Row) {
        let (goal, mut sizes) = (self.problem.actions[goal].rule.name.clone(), self.world.sizes_of(row));
        sizes.truncate(self.problem.atoms.numbers.map_or(usize::MAX, |numbers| numbers.sort.0 as usize));
        self.dissolved.iter().for_each(|sort| sizes[sort.0 as usize] = tuning::FIRST_SIZE);
        if self.violation().is_none_or(|known| sizes.iter().sum::<usize>() < known.iter().sum()) {
            self.obstacle = Some(Obstacle { goal, state: Vec::new(), step: None, violated: Some(sizes) });
            self.violating = Some(row.clone());
        }
    }

    /// The state that breaks a goal, if there is one, and then some other samples, each with its sizes.
    pub(super) fn sources(&self, terms: &Terms) -> Vec<(Vec<usize>, State)> {
        let rows = &self.sampling.samples.rows;
        let others = rows.iter().step_by(rows.len().div_ceil(tuning::SOURCES_OF_GRAPHS).max(1));
        let mut instances = rustc_hash::FxHashMap::default();
        let source = |row: &Row| {
            let sizes = self.world.sizes_of(row)[..terms.sorts.len()].to_vec();
            let instance = instances.entry(sizes.clone()).or_insert_with(|| Instance::new(terms, sizes.clone()));
            Some((sizes, self.world.state_of(row, terms, instance)?))
        };
        self.violating.iter().flat_map(|row| [row].into_iter().chain(others.clone())).filter_map(source).collect()
    }

    /// Tests the claims on some reachable states, and keeps those while there is room. The first is always kept, and
    /// so is each that has refuted a cube. Returns how many were new.
    fn absorb(&mut self, mut rows: Vec<Row>) -> Outcome<usize> {
        let mut seen = rustc_hash::FxHashSet::default();
        rows.retain(|row| !self.sampling.samples.rows.contains(row) && seen.insert(row.clone()));
        let (new, refuting) = (rows.len(), self.refute_with(&rows)?);
        let Sampling { samples, archive, walks, inherited, .. } = &mut self.sampling;
        let (mut kept, most) = (samples.rows.len() - *inherited, tuning::MOST_SAMPLES[(self.restarts as usize).min(3)]);
        let first = rows.first().cloned();
        rows.retain(|row| {
            let room = if archive.visit(row, &mut walks.rng) { most } else { most / 4 };
            kept += usize::from(kept < room);
            kept < room
        });
        samples.add(self.world.gates(), refuting.into_iter().chain(first).chain(rows));
        Ok(new)
    }

    pub(super) fn is_sampled(&mut self, cube: &Cube) -> Result<bool, Stop> {
        let order = samples::order(&cube.sorts, &cube.literals);
        Ok(self.sampling.samples.hit(&mut self.problem, &mut self.world, &order, false, self.budget)?.is_some())
    }
}
