//! The greatest fixpoint of the step condition, computed on automata while they stay small.

use hyperreg_automata::{Bdds, Nfa};
use hyperreg_budget::Budget;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, Player};
use hyperreg_model::error::Outcome;

use super::flow::{self, Flow};
use super::is_closed;
use crate::config::Context;
use crate::oracle::{Found, Oracle};
use crate::tuning;

/// The states where some move of the refuter has no allowed answer into the target.
pub(super) fn escapes(g: &Bdds, game: &Game, allowed: &Nfa, target: &Nfa) -> Outcome<Nfa> {
    let unanswered = game.refuter_move.difference(g, &game.answered(g, allowed, target)?.reduce(g)?)?;
    Ok(unanswered.project(g, game.tracks.choice(g, Player::Refuter, NEXT)).reduce(g)?.minimize(g)?)
}

/// The largest subset in which the prover can stay for ever, if a few rounds find it.
pub(crate) fn greatest(g: &Bdds, game: &Game, mut set: Nfa, context: &Context) -> Outcome<Option<Nfa>> {
    let method = context.config.inclusion.clone();
    for _ in 0..tuning::FIXPOINT_ROUNDS {
        context.size("fixpoint", "states", set.len());
        if set.len() > tuning::FIXPOINT_STATES || game.missed_start(g, &method, &set)?.is_some() {
            break;
        }
        if game.missed_step(g, &method, &set, &Nfa::universal())?.is_none() {
            return Ok(Some(set));
        }
        let inside = Game { refuter_move: game.refuter_move.intersect(g, &set)?, ..game.clone() };
        set = context
            .timed("fixpoint", || escapes(g, &inside, &Nfa::universal(), &set))?
            .complement(g)?
            .intersect(g, &set)?
            .minimize(g)?;
    }
    Ok(None)
}

pub(crate) fn search(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        let game = &oracle.game;
        // Authors often give the whole reachable set as the initial one.
        let starts = flow::starts(g, game)?;
        let found = match is_closed(g, game, &starts, context)? {
            true => Some(starts.minimize(g)?),
            false => {
                // No state needs to be in the invariant unless the prover may enter it.
                let before = g.vars(game.tracks.all(NOW).into_iter().chain(game.tracks.passing.iter().copied()));
                let entered = game.prover_move.project(g, before).shift(g, -(NEXT as i32));
                let possible = game.domain.restrict(g, Flow::new(g, game)?.letters(g)?);
                greatest(g, game, entered.union(&starts).intersect(g, &possible)?.minimize(g)?, context)?
            }
        };
        found.map_or(Ok(None), |invariant| oracle.complete(g, &invariant, context))
    })
}
