//! Violations of safety problems and games at one size: a shortest path, or a play that avoids the goal.

use crate::automata::{Bdd, Bdds, StoredNfa, Var, Vars};
use crate::error::Outcome;
use crate::model::{Configuration, Problem, Property, Runs};

/// Sets of configurations of one size.
struct Space<'a> {
    g: &'a Bdds,
    size: usize,
    width: usize,
    now: Vec<Var>,
    next: Vars,
}

impl Space<'_> {
    fn unroll(&self, nfa: &StoredNfa) -> Bdd {
        nfa.load(self.g, |var| var)
            .unroll(self.g, self.size, |position, guard| self.g.shift(guard, (2 * self.width * position) as i32))
    }

    fn after(&self, set: Bdd, step: Bdd) -> Bdd {
        self.g.unprime(self.g.and_exists(self.g.vars(self.now.iter().copied()), set, step))
    }

    fn before(&self, set: Bdd, step: Bdd) -> Bdd {
        self.g.and_exists(self.next, self.g.shift(set, 1), step)
    }

    fn one(&self, set: Bdd) -> Bdd {
        self.g.pick_cube(set, &self.now)
    }

    /// A shortest path to the target that takes the `steps` in turn, a whole number of rounds. It is
    /// searched from both ends, which get equal work, until they meet or one has nowhere to go.
    fn path(&self, start: Bdd, steps: &[Bdd], target: Bdd) -> Outcome<Option<Vec<Bdd>>> {
        let (g, mut mark) = (self.g, self.g.mark());
        let (mut rings, mut seen, mut work) = ([vec![start], vec![target]], [start, target], [0, 0]);
        let last = |rings: &[Bdd]| rings[rings.len() - 1];
        while !g.meets(last(&rings[0]), last(&rings[1])) {
            g.check()?;
            if rings.iter().any(|side| last(side).is_false()) {
                return Ok(None);
            }
            let (side, before) = (usize::from(work[1] < work[0]), g.node_count());
            for turn in 0..steps.len() {
                let from = last(&rings[side]);
                let ring = if side == 0 {
                    self.after(from, steps[turn])
                } else {
                    self.before(from, steps[steps.len() - 1 - turn])
                };
                rings[side].push(if turn + 1 == steps.len() { g.and(ring, !seen[side]) } else { ring });
            }
            seen[side] = g.or(seen[side], last(&rings[side]));
            work[side] += 1 + g.node_count() - before;
            g.collect(&mut mark, rings.iter_mut().flatten().chain(&mut seen));
        }
        let [mut path, back] = rings;
        let mut wanted = last(&back);
        for at in (0..path.len()).rev() {
            path[at] = self.one(g.and(path[at], wanted));
            wanted = self.before(path[at], steps[(at + steps.len() - 1) % steps.len()]);
        }
        for (turn, &ring) in back.iter().rev().skip(1).enumerate() {
            path.push(self.one(g.and(self.after(last(&path), steps[turn % steps.len()]), ring)));
        }
        Ok(Some(path))
    }

    fn configuration(&self, one: Bdd) -> Configuration {
        let bits = self.g.pick(one, &self.now);
        (0..self.size).map(|process| bits[process * self.width..][..self.width].to_vec()).collect()
    }
}

/// The witness if a safety problem or a game is violated at this size.
pub(super) fn witness(g: &Bdds, problem: &Problem, size: usize) -> Outcome<Option<Runs<Configuration>>> {
    let width = problem.system.width();
    let now: Vec<Var> = (0..(size * width) as Var).map(|bit| 2 * bit).collect();
    let space = Space { g, size, width, next: g.vars(now.iter().map(|var| var + 1)), now };
    let (start, step, mut loop_start) =
        (space.unroll(&problem.system.initial), space.unroll(&problem.system.step), None);
    let path = match &problem.property {
        Property::Formula(_) => return Ok(None),
        Property::Safety { bad } => space.path(start, &[step], space.unroll(bad))?,
        Property::Game { answer, goal, .. } => {
            let (answer, goal) = (space.unroll(answer), space.unroll(goal));
            // The opponent avoids the goal from `lost` before its own move, and from `trapped` after it.
            let (mut lost, mut trapped) = (!goal, Bdd::TRUE);
            loop {
                let fewer = g.and(!goal, !space.before(!lost, answer));
                g.check()?;
                if std::mem::replace(&mut trapped, fewer) == fewer && g.entails(lost, space.before(trapped, step)) {
                    break;
                }
                lost = g.and(lost, space.before(trapped, step));
            }
            let Some(mut play) = space.path(start, &[step, answer], lost)? else { return Ok(None) };
            let (first, mut visited) = (play.len() - 1, play[play.len() - 1]);
            loop {
                let moves = g.and(space.after(play[play.len() - 1], step), trapped);
                let closing = g.and(moves, space.before(visited, answer));
                play.push(space.one(if closing.is_false() { moves } else { closing }));
                let answers = space.after(play[play.len() - 1], answer);
                loop_start = (first..play.len()).step_by(2).find(|&at| g.meets(play[at], answers));
                g.check()?;
                if loop_start.is_some() || answers.is_false() {
                    break Some(play);
                }
                play.push(space.one(answers));
                visited = g.or(visited, play[play.len() - 1]);
            }
        }
    };
    let runs = path
        .map(|path| Runs { traces: vec![path.into_iter().map(|one| space.configuration(one)).collect()], loop_start });
    g.check()?;
    Ok(runs)
}
