//! A game as one system: both players move as they like.

use hyperreg_automata::{Bdd, Bdds, Nfa, Vars};
use hyperreg_budget::Stop;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW};

pub(super) struct Flow {
    pub starts: Nfa,
    pub steps: Nfa,
    now: Vars,
    pub next: Vars,
}

fn together(g: &Bdds, game: &Game, refuter: &Nfa, prover: &Nfa) -> Result<Nfa, Stop> {
    refuter.intersect(g, prover)?.project(g, g.vars(game.tracks.passing.iter().copied())).reduce(g)
}

pub(super) fn starts(g: &Bdds, game: &Game) -> Result<Nfa, Stop> {
    together(g, game, &game.refuter_start, &game.prover_start)
}

impl Flow {
    pub fn new(g: &Bdds, game: &Game) -> Result<Flow, Stop> {
        let [now, next] = [NOW, NEXT].map(|moment| g.vars(game.tracks.all(moment)));
        Ok(Flow {
            starts: starts(g, game)?,
            steps: together(g, game, &game.refuter_move, &game.prover_move)?,
            now,
            next,
        })
    }

    pub fn after(&self, g: &Bdds, set: &Nfa) -> Result<Nfa, Stop> {
        Ok(self.steps.intersect(g, set)?.map_guards(|guard| g.unprime(g.exists(self.now, guard))))
    }

    pub fn before(&self, g: &Bdds, set: &Nfa) -> Result<Nfa, Stop> {
        Ok(self.steps.intersect(g, &set.shift(g, NEXT as i32))?.project(g, self.next))
    }

    /// The least set of letters whose words include the starts and are closed under steps.
    pub fn letters(&self, g: &Bdds) -> Result<Bdd, Stop> {
        let mut letters = g.any(self.starts.guards());
        loop {
            let more = g.or(letters, g.any(self.after(g, &Nfa::everywhere(letters))?.guards()));
            if std::mem::replace(&mut letters, more) == more {
                return g.check().map(|()| letters);
            }
        }
    }
}
