//! The game at one size, solved on guards.
//!
//! Positions are counted from the end of the word, so a set of suffixes is the same guard at every size.

use std::ops::Range;

use crate::automata::{Bdd, Bdds, Nfa, Var, Vars};
use crate::budget::Stop;
use crate::limits;
use crate::proof::regular::game::Game;
use crate::proof::regular::tracks::{NEXT, NOW, Player, Tracks, var};

/// Where the letters of a word of one size lie among the variables.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub tracks: &'a Tracks,
    pub size: usize,
}

impl Layout<'_> {
    pub fn letter(&self, position: usize) -> Range<Var> {
        let stride = var(self.tracks.slots.max(1), NOW);
        let start = (limits::SIZE - self.size + position) as Var * stride;
        start..start + stride
    }

    pub fn place(&self, g: &Bdds, position: usize, guard: Bdd) -> Bdd {
        g.shift(guard, self.letter(position).start as i32)
    }

    pub fn unroll(&self, g: &Bdds, nfa: &Nfa) -> Bdd {
        nfa.unroll(g, self.size, |position, guard| self.place(g, position, guard))
    }

    /// These variables of a letter, at every position.
    pub fn spread(&self, vars: &[Var]) -> Vec<Var> {
        (0..self.size).flat_map(|position| vars.iter().map(move |var| self.letter(position).start + var)).collect()
    }

    /// The least word of a set, as a cube over `vars` for each position.
    pub fn sample(&self, g: &Bdds, set: Bdd, vars: &[Var]) -> Vec<Bdd> {
        let mut values = g.pick(set, &self.spread(vars)).into_iter();
        (0..self.size).map(|_| g.cube(vars.iter().copied().zip(&mut values))).collect()
    }
}

pub(super) struct Arena<'a> {
    g: &'a Bdds,
    game: &'a Game,
    pub layout: Layout<'a>,
    refuter_start: Bdd,
    prover_start: Bdd,
    refuter_move: Bdd,
    prover_move: Bdd,
    /// The steps of both players together.
    steps: Bdd,
    now: Vars,
    passing: Vars,
}

impl<'a> Arena<'a> {
    pub fn new(g: &'a Bdds, game: &'a Game, size: usize) -> Arena<'a> {
        let layout = Layout { tracks: &game.tracks, size };
        let [refuter_start, prover_start, refuter_move, prover_move] =
            [&game.refuter_start, &game.prover_start, &game.refuter_move, &game.prover_move]
                .map(|nfa| layout.unroll(g, nfa));
        let (now, passing) =
            (g.vars(layout.spread(&game.tracks.all(NOW))), g.vars(layout.spread(&game.tracks.passing)));
        let steps = g.and_exists(passing, refuter_move, prover_move);
        Arena { g, game, layout, refuter_start, prover_start, refuter_move, prover_move, steps, now, passing }
    }

    fn chosen(&self, player: Player, moment: usize) -> Vec<Var> {
        self.layout.spread(&self.game.tracks.chosen(player, moment))
    }

    pub fn starts(&self) -> Bdd {
        self.g.and_exists(self.passing, self.refuter_start, self.prover_start)
    }

    pub fn successors(&self, states: Bdd) -> Bdd {
        self.g.unprime(self.g.and_exists(self.now, states, self.steps))
    }

    /// The states that `steps` lead to from `from` without leaving `within`.
    fn closure(&self, from: Bdd, steps: Bdd, within: Bdd) -> Result<Bdd, Stop> {
        let (g, mut mark) = (self.g, self.g.mark());
        let mut reached = g.and(from, within);
        let mut frontier = reached;
        while !frontier.is_false() {
            frontier = g.and(g.and(g.unprime(g.and_exists(self.now, frontier, steps)), within), !reached);
            reached = g.or(reached, frontier);
            g.collect(&mut mark, [&mut reached, &mut frontier]);
            g.check()?;
        }
        Ok(reached)
    }

    /// The states that plays reach if the prover stays `within`.
    pub fn reachable(&self, within: Bdd) -> Result<Bdd, Stop> {
        self.closure(self.starts(), self.steps, within)
    }

    /// The states of `within` from which the prover wins without leaving it.
    pub fn winning(&self, within: Bdd) -> Result<Bdd, Stop> {
        let g = self.g;
        let (refuter, prover) = (g.vars(self.chosen(Player::Refuter, NEXT)), g.vars(self.chosen(Player::Prover, NEXT)));
        let accepting = g.and(self.prover_move, self.layout.unroll(g, &self.game.accepting));
        let unfair = g.and(self.prover_move, g.and(!accepting, !self.layout.unroll(g, &self.game.fair)));
        let answers = |steps: Bdd, target: Bdd| g.and_exists(prover, steps, g.shift(target, NEXT as i32));
        let (mut mark, mut safe) = (g.mark(), within);
        if accepting == self.prover_move {
            loop {
                let fewer = g.and(safe, !g.and_exists(refuter, self.refuter_move, !answers(accepting, safe)));
                g.check()?;
                if std::mem::replace(&mut safe, fewer) == fewer {
                    return Ok(safe);
                }
                g.collect(&mut mark, [&mut safe]);
            }
        }
        loop {
            let (mut moves, mut ranked) =
                (g.and(g.and(self.refuter_move, safe), !answers(accepting, safe)), Bdd::FALSE);
            // `moves` keeps the moves that have no accepting answer, and none into a state of lower rank.
            while ranked != safe {
                let mut waiting = safe;
                loop {
                    let fewer = g.and(safe, !g.and_exists(refuter, moves, !answers(unfair, waiting)));
                    g.check()?;
                    if std::mem::replace(&mut waiting, fewer) == fewer || unfair.is_false() {
                        break;
                    }
                }
                if std::mem::replace(&mut ranked, waiting) == waiting {
                    break;
                }
                moves = if moves.is_false() { moves } else { g.and(moves, !answers(self.prover_move, ranked)) };
                g.collect(&mut mark, [&mut safe, &mut moves, &mut ranked]);
            }
            if std::mem::replace(&mut safe, ranked) == ranked {
                return Ok(safe);
            }
        }
    }

    /// The starts of the refuter that the prover cannot complete to one of these states.
    pub fn lost_starts(&self, winning: Bdd) -> Bdd {
        let own = self.g.vars(self.chosen(Player::Prover, NOW));
        self.g.and(self.refuter_start, !self.g.and_exists(own, self.prover_start, winning))
    }

    /// The states that every invariant has: the refuter gets there by moves with one winning answer.
    pub fn forced(&self, winning: Bdd) -> Result<Bdd, Stop> {
        let g = self.g;
        let only = |choices: Bdd, moment: usize| {
            let own = self.chosen(Player::Prover, moment);
            let can = |value: Bdd| g.and_exists(g.vars(own.iter().copied()), choices, value);
            let open = g.any(own.iter().map(|&var| g.and(can(g.var(var)), can(!g.var(var)))));
            g.and_exists(self.passing, choices, !open)
        };
        let starts = only(g.all([self.refuter_start, self.prover_start, winning]), NOW);
        if self.game.tracks.slots_of(Player::Prover).next().is_none() {
            return self.closure(starts, self.steps, winning);
        }
        self.closure(
            starts,
            only(g.all([self.refuter_move, self.prover_move, g.shift(winning, NEXT as i32)]), NEXT),
            winning,
        )
    }
}
