//! The game at one size, solved on decision diagrams.

use hyperreg_automata::{Bdd, Bdds, Positions, Var, Vars};
use hyperreg_budget::Stop;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, Player, Tracks, var};
use hyperreg_model::limits;

/// Where the states of a game lie at one size. The last position has the same variables at every size, so
/// a set of suffixes is the same diagram at every size.
pub(super) fn positions(tracks: &Tracks, size: usize) -> Positions {
    let stride = var(tracks.slots.max(1), NOW);
    Positions { size, first: (limits::SIZE - size) as Var * stride, stride }
}

pub(super) struct Arena<'a> {
    g: &'a Bdds,
    game: &'a Game,
    pub layout: Positions,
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
        let layout = positions(&game.tracks, size);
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
        let g = self.g;
        g.closure(g.and(from, within), |set| g.and(g.unprime(g.and_exists(self.now, set, steps)), within))
    }

    /// The states that plays reach if the prover stays `within`.
    pub fn reachable(&self, within: Bdd) -> Result<Bdd, Stop> {
        self.closure(self.starts(), self.steps, within)
    }

    /// The states of `within` from which the prover wins without leaving it.
    ///
    /// The prover wins a play that has infinitely many accepting steps, or only finitely many fair ones.
    /// That is a parity game with three priorities, so it takes three nested fixpoints:
    ///
    /// - `safe`, the greatest, shrinks to the winning states.
    /// - `ranked`, the least, grows to the states from which the prover forces an accepting step into `safe`.
    /// - `waiting`, the greatest, lets the prover also take unfair steps for ever on the way there.
    pub fn winning(&self, within: Bdd) -> Result<Bdd, Stop> {
        let g = self.g;
        let (refuter, prover) = (g.vars(self.chosen(Player::Refuter, NEXT)), g.vars(self.chosen(Player::Prover, NEXT)));
        let accepting = g.and(self.prover_move, self.layout.unroll(g, &self.game.accepting));
        let unfair = g.and(self.prover_move, g.and(!accepting, !self.layout.unroll(g, &self.game.fair)));
        // The moves of the refuter that one of these steps answers, so that the play goes on in the target.
        let answers = |steps: Bdd, target: Bdd| g.and_exists(prover, steps, g.shift(target, NEXT as i32));
        // The states in which each of these moves is answered.
        let unthreatened =
            |states: Bdd, moves: Bdd, answered: Bdd| g.and(states, !g.and_exists(refuter, moves, !answered));
        if accepting == self.prover_move {
            return g.fixpoint(within, |safe| Ok(unthreatened(safe, self.refuter_move, answers(accepting, safe))));
        }
        g.fixpoint(within, |safe| {
            // The moves of the refuter that are still a threat: the prover has no accepting answer to
            // them, and no answer that leads to a state which is ranked already.
            let threats = g.and(g.and(self.refuter_move, safe), !answers(accepting, safe));
            g.repeat(&mut [threats, Bdd::FALSE], |[threats, ranked]| {
                let keeps_waiting = |waiting| unthreatened(safe, *threats, answers(unfair, waiting));
                let waiting = match unfair {
                    Bdd::FALSE => keeps_waiting(safe),
                    _ => g.fixpoint(safe, |waiting| Ok(keeps_waiting(waiting)))?,
                };
                if waiting == *ranked || waiting == safe {
                    return Ok(Some(waiting));
                }
                (*threats, *ranked) = (g.and(*threats, !answers(self.prover_move, waiting)), waiting);
                Ok(None)
            })
        })
    }

    /// The starts of the refuter that the prover cannot complete to one of these states.
    pub fn lost_starts(&self, winning: Bdd) -> Bdd {
        let own = self.g.vars(self.chosen(Player::Prover, NOW));
        self.g.and(self.refuter_start, !self.g.and_exists(own, self.prover_start, winning))
    }

    /// The states that every invariant has: the refuter gets there by moves with one winning answer.
    pub fn forced(&self, winning: Bdd) -> Result<Bdd, Stop> {
        let g = self.g;
        // The choices in which no bit of the prover could have either value.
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
