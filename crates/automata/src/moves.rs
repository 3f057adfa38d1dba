//! A step relation that is kept as a union of parts, and the searches for a path along it.
//!
//! Each part names only the variables that it changes, so a rule that touches a few variables of a
//! large state costs little.

use Direction::{Backward, Forward};
use hyperreg_budget::Stop;

use super::{Bdd, Bdds, Roots, Var, Vars};
use crate::tuning;

/// Steps that keep all variables but some.
#[derive(Clone, Debug)]
pub struct Move {
    /// Over the state and the next values of `changed`.
    pub relation: Bdd,
    /// Even variables, in order.
    pub changed: Vec<Var>,
}

impl Move {
    pub(crate) const NEVER: Move = Move { relation: Bdd::FALSE, changed: Vec::new() };

    /// The relation over the next values of all these variables, which include the changed ones.
    pub fn framed(&self, g: &Bdds, vars: &[Var]) -> Bdd {
        if self.relation.is_false() {
            return Bdd::FALSE;
        }
        let kept = vars.iter().rev().filter(|var| self.changed.binary_search(var).is_err());
        g.and(self.relation, kept.fold(Bdd::TRUE, |rest, &var| g.and(g.equal([(var, var + 1)]), rest)))
    }

    fn or(&self, g: &Bdds, other: &Move) -> Move {
        let mut changed = [&self.changed[..], &other.changed].concat();
        changed.sort_unstable();
        changed.dedup();
        Move { relation: g.or(self.framed(g, &changed), other.framed(g, &changed)), changed }
    }

    /// The union, taken as a balanced tree.
    pub fn any(g: &Bdds, moves: &[&Move]) -> Move {
        match moves {
            [] => Move::NEVER,
            [only] => (*only).clone(),
            _ => {
                let (left, right) = moves.split_at(moves.len() / 2);
                Move::any(g, left).or(g, &Move::any(g, right))
            }
        }
    }

    /// The same union in fewer parts: neighbours are joined while they stay small.
    pub fn cluster(g: &Bdds, moves: &[&Move]) -> Vec<Move> {
        if moves.len() <= 1 {
            return moves.iter().map(|&only| only.clone()).collect();
        }
        let (left, right) = moves.split_at(moves.len() / 2);
        let clusters = [Move::cluster(g, left), Move::cluster(g, right)].concat();
        if let [left, right] = &clusters[..]
            && let Ok(Some(both)) = g.within(8 * tuning::CLUSTER_NODES as u64, || Ok(left.or(g, right)))
            && g.size(both.relation) <= tuning::CLUSTER_NODES
        {
            return vec![both];
        }
        clusters
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

struct Part {
    relation: Bdd,
    now: Vars,
    next: Vars,
}

/// A search in one direction.
struct Chaining {
    set: Bdd,
    /// How many parts have been applied, and how many of the last ones added nothing.
    applied: usize,
    idle: usize,
    work: u64,
}

impl Chaining {
    fn new(set: Bdd) -> Chaining {
        Chaining { set, applied: 0, idle: 0, work: 0 }
    }
}

impl Roots for Chaining {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        visit(&mut self.set);
    }
}

pub struct Moves<'a> {
    g: &'a Bdds,
    parts: Vec<Part>,
}

impl<'a> Moves<'a> {
    pub fn new(g: &'a Bdds, moves: impl IntoIterator<Item = Move>) -> Moves<'a> {
        let part = |Move { relation, changed }| Part {
            relation,
            next: g.vars(changed.iter().map(|var| var + 1)),
            now: g.vars(changed),
        };
        Moves { g, parts: moves.into_iter().map(part).collect() }
    }

    fn through(&self, part: &Part, direction: Direction, set: Bdd) -> Bdd {
        let g = self.g;
        match direction {
            Forward => g.unprime(g.and_exists(part.now, set, part.relation)),
            Backward => g.and_exists(part.next, g.prime(set, part.now), part.relation),
        }
    }

    fn step(&self, direction: Direction, set: Bdd) -> Bdd {
        self.g.any(self.parts.iter().map(|part| self.through(part, direction, set)))
    }

    pub fn after(&self, set: Bdd) -> Bdd {
        self.step(Forward, set)
    }

    pub fn before(&self, set: Bdd) -> Bdd {
        self.step(Backward, set)
    }

    pub fn relations(&self) -> impl Iterator<Item = Bdd> {
        self.parts.iter().map(|part| part.relation)
    }

    /// Applies the next part to the whole set, with all that the parts before it have added. Where
    /// processes move one at a time, such *chaining* takes fewer rounds and has smaller sets than a
    /// breadth-first search. Returns whether the set is closed under all parts.
    fn chain(&self, search: &mut Chaining, direction: Direction) -> bool {
        let (g, count, before) = (self.g, self.parts.len(), self.g.work());
        if search.idle < count {
            let turn = search.applied % count;
            let part = &self.parts[if direction == Forward { turn } else { count - 1 - turn }];
            let set = g.or(search.set, self.through(part, direction, search.set));
            let idle = if set == search.set { search.idle + 1 } else { 0 };
            *search = Chaining { set, idle, applied: search.applied + 1, work: search.work + 1 + g.work() - before };
        }
        search.idle == count
    }

    /// Whether some path leads from `start` to `target`. It searches from both ends, with equal work.
    pub fn connects(&self, start: Bdd, target: Bdd) -> Result<bool, Stop> {
        self.g.repeat(&mut [start, target].map(Chaining::new), |[ahead, back]| {
            let (search, direction) =
                if back.work < ahead.work { (&mut *back, Backward) } else { (&mut *ahead, Forward) };
            let is_closed =
                (0..self.parts.len().clamp(1, tuning::CHAINED_PARTS)).any(|_| self.chain(search, direction));
            let have_met = self.g.meets(ahead.set, back.set);
            Ok((have_met || is_closed).then_some(have_met))
        })
    }

    /// The states that about so much work reaches, and how many parts were applied; `usize::MAX` if it
    /// reaches all.
    pub fn explore(&self, start: Bdd, work: u64) -> Result<(Bdd, usize), Stop> {
        self.g.repeat(&mut Chaining::new(start), |search| match self.chain(search, Forward) {
            true => Ok(Some((search.set, usize::MAX))),
            false => Ok((search.work > work).then_some((search.set, search.applied))),
        })
    }
}

/// A shortest path to the target that takes the `steps` in turn, a whole number of rounds, as a cube over
/// `vars` for each state. It is searched from both ends, which get equal work, until they meet or one has
/// nowhere to go.
pub fn shortest_path(
    g: &Bdds,
    vars: &[Var],
    start: Bdd,
    steps: &[&Moves],
    target: Bdd,
) -> Result<Option<Vec<Bdd>>, Stop> {
    let last = |rings: &[Bdd]| rings[rings.len() - 1];
    let mut state = ([vec![start], vec![target]], ([start, target], [0usize; 2]));
    let have_met = g.repeat(&mut state, |(rings, (seen, work))| {
        let have_met = g.meets(last(&rings[0]), last(&rings[1]));
        if have_met || rings.iter().any(|side| last(side).is_false()) {
            return Ok::<_, Stop>(Some(have_met));
        }
        let (side, before) = (usize::from(work[1] < work[0]), g.node_count());
        for turn in 0..steps.len() {
            let (step, direction) = [(turn, Forward), (steps.len() - 1 - turn, Backward)][side];
            let ring = steps[step].step(direction, last(&rings[side]));
            rings[side].push(if turn + 1 == steps.len() { g.and(ring, !seen[side]) } else { ring });
        }
        seen[side] = g.or(seen[side], last(&rings[side]));
        work[side] += 1 + g.node_count() - before;
        Ok(None)
    })?;
    if !have_met {
        return Ok(None);
    }
    let [mut path, back] = state.0;
    let mut wanted = last(&back);
    for at in (0..path.len()).rev() {
        path[at] = g.pick_cube(g.and(path[at], wanted), vars);
        wanted = steps[(at + steps.len() - 1) % steps.len()].before(path[at]);
    }
    for (turn, &ring) in back.iter().rev().skip(1).enumerate() {
        path.push(g.pick_cube(g.and(steps[turn % steps.len()].after(last(&path)), ring), vars));
    }
    g.check().map(|()| Some(path))
}
