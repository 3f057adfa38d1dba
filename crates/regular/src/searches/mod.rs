//! Searches for advice other than synthesis by SAT.

pub(super) mod abstraction;
pub(super) mod fixpoint;
mod flow;
pub(super) mod learn;
pub(super) mod piecewise;
mod rotation;
pub(super) mod views;

use hyperreg_automata::{Bdds, Nfa};
use hyperreg_check::regular::game::Game;
use hyperreg_model::error::Outcome;

use crate::config::Context;

/// Whether the prover can start in a set and stay in it.
fn is_closed(g: &Bdds, game: &Game, set: &Nfa, context: &Context) -> Outcome<bool> {
    let method = context.config.inclusion.clone();
    context.timed("candidate checks", || {
        Ok(game.missed_start(g, &method, set)?.is_none()
            && game.missed_step(g, &method, set, &Nfa::universal())?.is_none())
    })
}
