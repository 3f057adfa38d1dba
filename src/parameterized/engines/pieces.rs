//! Ranks an invariant piece by piece.

use super::fixpoint::escapes;
use crate::automata::{Guards, Nfa, StoredNfa};
use crate::certificate::game::Game;
use crate::certificate::tracks::NEXT;
use crate::context::Context;
use crate::error::Outcome;

/// A relation for a confined game, and what it ranks by.
pub(crate) fn search(g: &Guards, game: &Game, _context: &Context) -> Outcome<Option<(StoredNfa, Option<String>)>> {
    let (mut covered, mut relation) = (Nfa::empty(), Nfa::empty());
    for _ in 0..12 {
        let free = game.accepting.union(&covered.shift(g, NEXT as i32));
        let left = escapes(g, game, &free, &Nfa::universal())?;
        let more = game.domain.difference(g, &left)?.minimize(g)?;
        let new = more.difference(g, &covered)?;
        relation = relation.union(&new.intersect(g, &covered.shift(g, NEXT as i32))?).minimize(g)?;
        if left.is_empty() {
            return Ok(Some((relation.store(g), Some("the number of steps until the next accepting one".into()))));
        }
        if new.is_empty() {
            break;
        }
        covered = more;
    }
    Ok(None)
}
