//! Tries the obligations of one claim, and adds the cubes that they call for.

use hyperreg_budget::Stop;
use hyperreg_circuit::{Cases, Circuit};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::Sort;
use itertools::Itertools;
use smallvec::SmallVec;

use super::cube::{BOUND, Cube, Tuple};
use super::gates::{Bit, FALSE, TRUE};
use super::learn::{Learnt, Lesson};
use super::linear::Reckoning;
use super::samples::{self, Step};
use super::solver::Solver;
use super::tuning;
use super::world::Time;
use super::{Claim, Search, Subject};
use crate::advice::Fate;

/// Some ways to break an obligation, each with the elements for the variables of the cube.
pub(super) type Query = Vec<(Bit, Tuple)>;

/// Elements for the variables of a cube, and the bits of its literals there.
type Instance = (Tuple, SmallVec<[Bit; 10]>);

impl Search<'_> {
    /// The instances of a cube, without those that plainly hold no state. The elements of a symmetric sort appear in
    /// their order, which leaves one instance for all that are renamings of each other.
    fn instances(&mut self, cube: &Cube, time: Time) -> Result<Vec<Instance>, Stop> {
        let order = samples::order(&cube.sorts, &cube.literals);
        let mut instances: Vec<Instance> = vec![([0; 64], SmallVec::new())];
        for (at, (variable, sort, literals)) in order.iter().enumerate() {
            let is_peer = |step: &&Step| step.0 != BOUND && step.1 == *sort;
            let size = if *variable == BOUND { 1 } else { self.sizes()[sort.0 as usize] };
            self.budget.spend((instances.len() * size) as u64)?;
            for (mut tuple, bits) in std::mem::take(&mut instances) {
                let used = order[..at].iter().filter(is_peer).map(|step| tuple[step.0 as usize] as usize + 1).max();
                let is_symmetric = self.shape.is_symmetric[sort.0 as usize];
                for element in 0..if is_symmetric { size.min(used.unwrap_or(0) + 1) } else { size } {
                    let mut bits = bits.clone();
                    tuple[*variable as usize] = element as u8;
                    bits.push(self.world.gates().presence(sort.0 as usize)[element]);
                    for literal in literals {
                        bits.push(self.world.literal(&mut self.problem, literal, &tuple, time)?);
                    }
                    bits.retain(|bit| *bit != TRUE);
                    instances.extend((!bits.contains(&FALSE)).then_some((tuple, bits)));
                }
            }
        }
        Ok(instances)
    }

    /// That the state is in a cube, or that it will be after a step. Instances whose elements all differ come first,
    /// since their counterexamples give the most general cubes.
    pub(super) fn queries(&mut self, cube: &Cube, time: Time) -> Result<Vec<Query>, Stop> {
        let mut ways = Vec::new();
        for (tuple, bits) in self.instances(cube, time)? {
            ways.push((self.world.compiler.circuit.and(&bits), tuple));
        }
        let elements = |tuple: &Tuple| cube.sorts.iter().zip(tuple).unique().count();
        let most = ways.iter().map(|(_, tuple)| elements(tuple)).max();
        let (generic, special) = ways.into_iter().partition(|(_, tuple)| Some(elements(tuple)) == most);
        Ok(vec![generic, special])
    }

    pub(super) fn any_of(&mut self, query: &[(Bit, Tuple)]) -> Bit {
        self.world.compiler.circuit.or(&query.iter().map(|way| way.0).collect_vec())
    }

    /// Whether an initial state is in the cube. If so, it joins the samples.
    fn meets_start(&mut self, cube: &Cube) -> Outcome<bool> {
        let query = self.queries(cube, Time::Now)?.concat();
        let bits = [self.any_of(&query), self.world.initial];
        if self.solver.exclude(&mut self.world, &[], &bits)?.is_some() {
            return Ok(false);
        }
        let start = self.world.row(Time::Now);
        self.sample_start(start).map(|()| true)
    }

    /// Leaves out each cube that would have to be shown for this query alone, if the query can do without it.
    fn shrink(&mut self, mut core: Vec<usize>, needed: &[usize], bits: &[Bit]) -> Outcome<Vec<usize>> {
        let is_doubtful = |at: &usize| !needed.contains(at) && self.claims[*at].needs.is_none();
        let mut doubtful = core.iter().copied().filter(is_doubtful).collect_vec();
        doubtful.sort_by_key(|&at| std::cmp::Reverse(self.claims[at].weight));
        for skipped in doubtful.into_iter().take(tuning::MOST_CORE_TRIALS) {
            if core.contains(&skipped) {
                let others = needed.iter().chain(&core).copied().filter(|&at| at != skipped).unique().collect_vec();
                core = self.solver.exclude(&mut self.world, &others, bits)?.unwrap_or(core);
            }
        }
        Ok(core)
    }

    /// Whether no light cube of simple literals has been found.
    fn is_beyond_plain_cubes(&mut self, lesson: &Lesson) -> bool {
        match lesson {
            Lesson::Cube(learnt) => learnt.weight >= tuning::HEAVIEST_PAIR || !self.is_plain(&learnt.cube),
            Lesson::Again => false,
            Lesson::Nothing(_) => true,
        }
    }

    /// The ways to break a claim, each with the assumptions under which to try them.
    pub(super) fn obligations(&mut self, at: usize) -> Result<Vec<(Query, Vec<Bit>)>, Stop> {
        let (queries, sorts) = match &self.claims[at].subject {
            _ if self.claims[at].is_stable => return Ok(Vec::new()),
            &Subject::Goal(goal) => (vec![vec![(self.world.guards[goal], [0; 64])]], Vec::new()),
            Subject::Cube(cube) => {
                let cube = cube.clone();
                (self.queries(&cube, Time::Next)?, cube.sorts)
            }
        };
        let processes = self.processes_for(at);
        let with_bits = |query: Query| {
            let bits = [self.within_sizes(&query, processes), self.in_order(&sorts, &query)?].concat();
            Ok((query, bits))
        };
        queries.into_iter().map(with_bits).collect()
    }

    /// Works on a claim until its obligations hold, or some cube is dropped. False if the search must give up.
    pub(super) fn check(&mut self, at: usize, needed: &[usize]) -> Outcome<bool> {
        if let Some(cube) = self.claims[at].live_cube().cloned() {
            let dropped = self.dropped;
            if self.claims[at].weight > tuning::PROBED_WEIGHT
                && self.may_probe()
                && !std::mem::replace(&mut self.claims[at].is_probed, true)
            {
                self.sample_near(&cube)?;
            }
            if self.dropped != dropped || self.violation().is_some() || self.meets_start(&cube)? {
                return Ok(true);
            }
        }
        let queries = self.obligations(at)?;
        // Cores prefer what comes first, so a cube that is needed anyway precedes the others.
        let is_live = |at: &usize| self.claims[*at].live_cube().is_some();
        let mut needed = needed.iter().copied().filter(is_live).collect_vec();
        let others = (0..self.claims.len())
            .filter(is_live)
            .sorted_by_key(|&at| (self.claims[at].needs.is_none(), self.claims[at].weight));
        let mut assumed = needed.iter().copied().chain(others).unique().collect_vec();
        assumed.iter().try_for_each(|&other| self.encode(other))?;
        let is_goal = matches!(self.claims[at].subject, Subject::Goal(_));
        let mut held_back = assumed.extract_if(.., |it| is_goal && self.reserves.contains(it)).collect_vec();

        let (mut needs, dropped, first_new) = (Vec::new(), self.dropped, self.claims.len());
        let mut heavy = 0;
        for (query, bits) in queries {
            let core = loop {
                if let Some(core) = self.solver.exclude(&mut self.world, &assumed, &bits)? {
                    break self.shrink(core, &needed, &bits)?;
                }
                let tuple = query.iter().find(|way| self.world.holds(way.0)).map_or([0; 64], |way| way.1);
                match self.learn(at, &tuple, &mut heavy)? {
                    _ if self.dropped != dropped || self.violation().is_some() => return Ok(true),
                    lesson if !held_back.is_empty() && self.is_beyond_plain_cubes(&lesson) => {
                        assumed.append(&mut held_back);
                        self.reserves.clear();
                    }
                    Lesson::Cube(Learnt { cube, core, weight }) => {
                        let is_detour = heavy > 0 || self.reckoning(&cube) == Reckoning::Other;
                        self.weights.add(&self.problem, &cube);
                        assumed.push(self.claims.len());
                        self.claims.push(Claim { core: Some(core), ..Claim::new(Subject::Cube(cube), weight) });
                        self.encode(self.claims.len() - 1)?;
                        if is_detour && self.spare(at)? {
                            return Ok(true);
                        }
                    }
                    Lesson::Again => {}
                    Lesson::Nothing(rule) => {
                        let is_heavy = |new: &usize| self.claims[*new].weight > self.claims[at].weight;
                        (first_new..self.claims.len())
                            .filter(is_heavy)
                            .collect_vec()
                            .into_iter()
                            .for_each(|new| self.drop_claim(new));
                        return Ok(self.give_up(at, rule));
                    }
                }
            };
            needed.extend(core.iter().filter(|it| !needed.contains(it)).collect_vec());
            needs.extend(core);
        }
        self.claims[at].has_all_sizes = self.has_all_sizes;
        self.claims[at].needs = Some(needs.into_iter().unique().collect());
        Ok(true)
    }

    /// Lets the other lemmas stand in for each that they imply, the heaviest first.
    pub(super) fn drop_implied(&mut self) -> Outcome<()> {
        // No step is involved, and a solver without the clauses of one answers much sooner.
        let own = Solver::new(&self.context.config.solver, self.budget);
        let usual = std::mem::replace(&mut self.solver, own);
        let mut order = self.needed();
        order.sort_by_key(|&at| std::cmp::Reverse(self.claims[at].weight));
        let outcome = order.iter().try_for_each(|&at| self.encode(at)).map_err(Into::into);
        let outcome = outcome.and_then(|()| order.into_iter().try_for_each(|at| self.drop_if_implied(at)));
        self.solver = usual;
        outcome
    }

    fn drop_if_implied(&mut self, at: usize) -> Outcome<()> {
        let mut others = self.needed();
        let is_candidate = self.claims[at].core.is_some() && others.contains(&at);
        let Some(cube) = self.claims[at].live_cube().filter(|_| is_candidate).cloned() else { return Ok(()) };
        others.retain(|&other| other != at && self.claims[other].live_cube().is_some());
        let (query, processes) = (self.queries(&cube, Time::Now)?.concat(), self.most_processes());
        let bits = self.within_sizes(&query, processes);
        let Some(core) = self.solver.exclude(&mut self.world, &others, &bits)? else { return Ok(()) };
        for needs in self.claims.iter_mut().filter_map(|claim| claim.needs.as_mut()).filter(|it| it.contains(&at)) {
            *needs = needs.iter().chain(&core).copied().filter(|&need| need != at).unique().collect();
        }
        Ok(())
    }

    /// The assumptions of a query with at most so many processes.
    fn within_sizes(&mut self, query: &[(Bit, Tuple)], processes: usize) -> Vec<Bit> {
        let (any, absent) = (self.any_of(query), self.sizes()[0].saturating_sub(processes));
        let gates = self.world.gates();
        let mut sizes = gates.fields[..gates.sorts()].iter().map(|field| field.cases[0].1).collect_vec();
        sizes[0] = gates.fields[0].cases[absent.min(gates.fields[0].cases.len() - 1)].1;
        [any].into_iter().chain(sizes.into_iter().filter(|_| !self.has_all_sizes)).collect()
    }

    /// That the parameters of a symmetric sort take its further elements in their order. Any step is a renaming of
    /// one that does. The cube's variables have elements of these sorts before them.
    fn in_order(&mut self, sorts: &[Sort], query: &[(Bit, Tuple)]) -> Result<Vec<Bit>, Stop> {
        let mut bits = Vec::new();
        for (sort, parameters) in
            self.problem.parameters.iter().filter(|(sort, _)| self.shape.is_symmetric[sort.0 as usize])
        {
            let elements = query.iter().flat_map(|(_, tuple)| sorts.iter().zip(tuple).filter(|it| it.0 == sort));
            let used = elements.map(|(_, &element)| element as usize + 1).max().unwrap_or(0);
            let mut earlier: Vec<Cases<Bit>> = Vec::new();
            for &parameter in parameters {
                let (cases, gates) =
                    (self.world.compiler.cases(&self.problem.terms, parameter)?, &mut self.world.compiler.circuit);
                for element in used + 1..cases.len() {
                    let reasons = earlier.iter().map(|other| other[element - 1].1).chain([cases[element].1 ^ 1]);
                    bits.push(gates.or(&reasons.collect_vec()));
                }
                earlier.push(cases);
            }
        }
        Ok(vec![self.world.compiler.circuit.and(&bits)])
    }

    /// Bans a cube that a rule breaks. A goal cannot be given up, so for one the result is false.
    fn give_up(&mut self, at: usize, rule: usize) -> bool {
        if let Some(suggestion) = self.claims[at].suggestion {
            self.fates.entry(suggestion).or_insert(Fate::Broken(self.problem.actions[rule].rule.name.clone()));
        }
        let is_cube = self.claims[at].live_cube().is_some();
        if is_cube {
            self.ban_claim(at);
        }
        is_cube
    }
}
