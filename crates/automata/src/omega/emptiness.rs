//! Reachability and fair cycles in a closed automaton, by Emerson and Lei's fixpoint, which Kesten,
//! Pnueli and Raviv extended to compassion.

use hyperreg_budget::Stop;

use super::relation::Relation;
use super::{Compassion, Lasso, Symbolic};
use crate::{Bdd, Bdds, Roots, Var, tuning};

pub struct Graph<'a> {
    pub(super) g: &'a Bdds,
    pub(super) relation: Relation<'a>,
    pub(super) state: Vec<Var>,
    pub initial: Bdd,
    /// A cycle is accepting if it stays in `settled`, meets each of `fair`, and meets the response to
    /// each request that it meets.
    pub(super) settled: Bdd,
    pub(super) fair: Vec<Bdd>,
    compassion: Vec<Compassion>,
}

/// A breadth-first search: each ring holds the states that are first reached after so many steps.
struct Rings {
    rings: Vec<Bdd>,
    reached: Bdd,
}

impl Rings {
    fn new(start: Bdd) -> Rings {
        Rings { rings: vec![start], reached: start }
    }

    fn last(&self) -> Bdd {
        self.rings[self.rings.len() - 1]
    }
}

impl Roots for Rings {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        self.rings.iter_mut().chain([&mut self.reached]).for_each(visit);
    }
}

impl<'a> Graph<'a> {
    pub fn new(g: &'a Bdds, automaton: &Symbolic) -> Graph<'a> {
        let relation = Relation::new(g, automaton);
        let initial = relation.legal(automaton.initial.iter().fold(Bdd::TRUE, |all, &guard| g.and(all, guard)));
        let fair = automaton.fair.iter().copied().filter(|&fair| automaton.settled.is_none() && fair != Bdd::TRUE);
        let settled = automaton.settled.unwrap_or(Bdd::TRUE);
        let compassion = automaton.compassion.clone();
        Graph { g, relation, state: automaton.state(), initial, settled, fair: fair.collect(), compassion }
    }

    pub fn successors(&self, set: Bdd) -> Bdd {
        self.relation.legal(self.relation.image(set))
    }

    /// The legal states with a step to a legal state that satisfies `step`, which may read next values.
    pub fn enabling(&self, step: Bdd) -> Bdd {
        let legal = self.relation.legal(Bdd::TRUE);
        self.g.and(legal, self.relation.enabling(self.g.and(self.relation.prime(legal), step)))
    }

    pub fn legal(&self, set: Bdd) -> Bdd {
        self.relation.legal(set)
    }

    fn pick(&self, set: Bdd) -> Bdd {
        self.g.pick_cube(set, &self.state)
    }

    /// Adds a ring, unless no new state is found.
    fn widen(&self, search: &mut Rings, within: Bdd) -> Result<bool, Stop> {
        let g = self.g;
        let ring = g.and(g.and(self.successors(search.last()), within), !search.reached);
        search.reached = g.or(search.reached, ring);
        search.rings.extend((!ring.is_false()).then_some(ring));
        g.check().map(|()| !ring.is_false())
    }

    /// Searches until the last ring meets the goal or nothing new is found.
    fn search(&self, start: Bdd, within: Bdd, goal: Bdd) -> Result<Rings, Stop> {
        let mut search = Rings::new(start);
        self.g.repeat(&mut search, |search| {
            Ok((self.g.meets(search.last(), goal) || !self.widen(search, within)?).then_some(()))
        })?;
        Ok(search)
    }

    /// One state of each ring, up to the first that meets the goal.
    fn trace_back(&self, rings: &[Bdd], goal: Bdd) -> Result<Vec<Bdd>, Stop> {
        let g = self.g;
        let end = rings.iter().position(|&ring| g.meets(ring, goal)).map_or(0, |last| last + 1);
        let mut path: Vec<Bdd> = Vec::new();
        g.repeat(&mut path, |path| -> Result<_, Stop> {
            let Some(&ring) = rings[..end - path.len()].last() else { return Ok(Some(())) };
            let wanted = || path.last().map_or(goal, |&later| self.relation.preimage(later));
            // A ring of one state leaves no choice.
            let state = if g.is_point(ring, &self.state) { ring } else { self.pick(g.and(ring, wanted())) };
            path.push(state);
            Ok(None)
        })?;
        path.reverse();
        Ok(path)
    }

    /// A shortest path from an initial state to the goal.
    pub fn path(&self, goal: Bdd) -> Result<Option<Lasso>, Stop> {
        if goal.is_false() {
            return self.g.check().map(|()| None);
        }
        let path = self.trace_back(&self.search(self.initial, Bdd::TRUE, goal)?.rings, goal)?;
        Ok((!path.is_empty()).then(|| self.lasso_of(&path, 0)))
    }

    fn lasso_of(&self, states: &[Bdd], loop_start: usize) -> Lasso {
        let steps = states.iter().map(|&state| self.g.pick(state, &self.state)).collect();
        Lasso { vars: self.state.clone(), steps, loop_start }
    }

    pub fn reachable(&self, start: Bdd) -> Result<Bdd, Stop> {
        self.g.closure(start, |set| self.successors(set))
    }

    /// All reachable states, if each is reached within so many steps.
    pub(super) fn reachable_within(&self, steps: usize) -> Result<Option<Bdd>, Stop> {
        let g = self.g;
        g.repeat(&mut ([self.initial; 2], 0usize), |([reached, frontier], taken)| {
            *frontier = g.and(self.successors(*frontier), !*reached);
            (*reached, *taken) = (g.or(*reached, *frontier), *taken + 1);
            Ok((frontier.is_false() || *taken > steps).then(|| frontier.is_false().then_some(*reached)))
        })
    }

    /// The states of `within` with a step into the set.
    pub fn predecessors(&self, set: Bdd, within: Bdd) -> Bdd {
        self.g.and(within, self.relation.preimage(set))
    }

    /// A part of `within` that holds all its accepting cycles, and in which every state leads to one:
    /// each state has a successor, reaches each condition of justice, and reaches the response to
    /// each request that it makes.
    fn core(&self, within: Bdd) -> Result<Bdd, Stop> {
        let (g, justice) = (self.g, self.fair.len());
        let reaching = |goal: Bdd, core: Bdd| g.closure(g.and(core, goal), |set| self.predecessors(set, core));
        // The requirements take turns until all in a row have changed nothing.
        let count = justice + self.compassion.len() + 1;
        g.repeat(&mut (g.and(within, self.settled), [0usize; 2]), |(core, [turn, met])| {
            let smaller = match turn.checked_sub(justice).map(|pair| self.compassion.get(pair)) {
                None => reaching(self.fair[*turn], *core)?,
                Some(Some(pair)) if !g.meets(*core, pair.request) => *core,
                Some(Some(pair)) => g.or(reaching(pair.response, *core)?, g.and(*core, !pair.request)),
                Some(None) => g.fixpoint(*core, |core| Ok(self.predecessors(core, core)))?,
            };
            (*met, *turn, *core) = (if smaller == *core { *met + 1 } else { 1 }, (*turn + 1) % count, smaller);
            Ok((*met == count || smaller.is_false()).then_some(smaller))
        })
    }

    /// The states of `within` that start an accepting run inside it.
    pub fn live(&self, within: Bdd) -> Result<Bdd, Stop> {
        let core = self.core(within)?;
        let is_closed = self.settled == Bdd::TRUE && self.compassion.is_empty();
        if is_closed { Ok(core) } else { self.g.closure(core, |set| self.predecessors(set, within)) }
    }

    /// A path from a state of the core, and where on it an accepting cycle starts.
    fn cycle(&self, start: Bdd, core: Bdd) -> Result<(Vec<Bdd>, usize), Stop> {
        let (g, mut path) = (self.g, vec![start]);
        let onward = |path: &[Bdd], goal| self.search(g.and(self.successors(path[path.len() - 1]), core), core, goal);
        loop {
            let first = path.len() - 1;
            // Where a response cannot be reached within the core, neither can its request.
            let requested = self.compassion.iter().filter(|pair| g.meets(core, pair.request));
            for fair in self.fair.iter().copied().chain(requested.map(|pair| pair.response)) {
                if !path[first..].iter().any(|&state| g.meets(state, fair)) {
                    path.extend(self.trace_back(&onward(&path, fair)?.rings, fair)?);
                }
            }
            let back = onward(&path, path[first])?;
            if g.meets(back.last(), path[first]) {
                path.extend(self.trace_back(&back.rings, path[first])?);
                path.pop();
                return g.check().map(|()| (path, first));
            }
            // No way leads back, so the farthest state lies in a later component.
            path.extend(self.trace_back(&back.rings, back.last())?);
        }
    }

    /// Follows single states from the ring in the hope of closing an accepting cycle, which is cheap
    /// where sets of states are not.
    fn dive(&self, ring: Bdd, length: usize) -> Result<Option<(Vec<Bdd>, usize)>, Stop> {
        let g = self.g;
        let (mut path, mut choices) = (Vec::new(), g.and(ring, self.settled));
        let goals: Vec<Bdd> =
            self.fair.iter().copied().chain(self.compassion.iter().map(|pair| pair.response)).collect();
        // The length of the path when each goal, and each request, last held.
        let (mut met, mut requested) = (vec![0; goals.len()], vec![0; self.compassion.len()]);
        let (mut visited, mut closing, mut closable) = (Bdd::FALSE, Bdd::FALSE, 0);
        while !choices.is_false() && path.len() < length {
            let mut wishes: Vec<usize> = (0..met.len()).collect();
            wishes.sort_by_key(|&index| met[index]);
            let wishes = [!visited].into_iter().chain(wishes.into_iter().map(|index| goals[index]));
            let state =
                self.pick(wishes.fold(choices, |set, wish| if g.meets(set, wish) { g.and(set, wish) } else { set }));
            path.push(state);
            visited = g.or(visited, state);
            let watched = goals.iter().chain(self.compassion.iter().map(|pair| &pair.request));
            for (at, &guard) in met.iter_mut().chain(&mut requested).zip(watched) {
                if g.meets(state, guard) {
                    *at = path.len();
                }
            }
            let (just, responded) = met.split_at(self.fair.len());
            let covered = just.iter().copied().min().unwrap_or(path.len());
            closing = path[closable..covered].iter().fold(closing, |closing, &state| g.or(closing, state));
            closable = covered;
            choices = g.and(self.successors(state), self.settled);
            let closes = |&first: &usize| {
                requested.iter().zip(responded).all(|(&request, &response)| request <= first || response > first)
                    && g.meets(choices, path[first])
            };
            if g.meets(choices, closing)
                && let Some(first) = (0..covered).rev().find(closes)
            {
                return g.check().map(|()| Some((path, first)));
            }
            g.check()?;
        }
        Ok(None)
    }

    fn cycle_in(&self, search: &Rings) -> Result<Option<(Vec<Bdd>, usize)>, Stop> {
        let core = self.core(search.reached)?;
        let nearest = search.rings.iter().find(|&&ring| self.g.meets(ring, core));
        nearest.map(|&ring| self.cycle(self.pick(self.g.and(ring, core)), core)).transpose()
    }

    /// An accepting run. What has been reached is searched for cycles whenever the work has doubled.
    pub fn accepting_run(&self) -> Result<Option<Lasso>, Stop> {
        let (g, started) = (self.g, self.g.work());
        let mut state = (Rings::new(self.initial), 0u64);
        let found = g.repeat(&mut state, |(search, due)| -> Result<_, Stop> {
            let spent = g.work() - started;
            let hopeful = |set| self.fair.iter().chain([&self.settled]).all(|&guard| g.meets(set, guard));
            if spent >= *due && hopeful(search.reached) {
                let length = 16 + 4 * (search.rings.len() + self.fair.len()) + (spent >> 12) as usize;
                let dive = || self.dive(search.last(), length);
                let mut found = g.within(spent + 50 * tuning::EARLY_CYCLE_WORK, dive)?.flatten();
                if found.is_none() && spent > 0 {
                    found = g.within(spent / 2 + tuning::EARLY_CYCLE_WORK, || self.cycle_in(search))?.flatten();
                }
                if found.is_some() {
                    return Ok(Some(found));
                }
                *due = 2 * (g.work() - started) + tuning::EARLY_CYCLE_WORK;
            }
            if self.widen(search, Bdd::TRUE)? {
                return Ok(None);
            }
            Ok(Some(if hopeful(search.reached) { self.cycle_in(search)? } else { None }))
        })?;
        let Some((path, first)) = found else { return Ok(None) };
        let mut states = self.trace_back(&state.0.rings, path[0])?;
        states.pop();
        let loop_start = states.len() + first;
        states.extend(path);
        Ok(Some(self.lasso_of(&states, loop_start)))
    }
}
