//! Advice from a SAT solver.

mod answers;
mod letters;
mod machine;
mod order;
pub(super) mod query;
mod synthesis;

use std::sync::atomic::Ordering::Relaxed;

pub(super) use order::{Ranker, Shape};
use synthesis::Seed;
pub(super) use synthesis::{Encoding, Solution, Synthesis};

use super::arena::Layout;
use super::board::{Board, Found, Lesson};
use super::ranking;
use crate::automata::{Diagram, Guards};
use crate::budget::Budget;
use crate::context::Context;
use crate::error::Outcome;
use crate::limits;
use crate::portfolio::{Task, attempt, race};

/// The work that the seeds of one size may take, for each state of the invariant.
const SEED_WORK: u64 = 300_000;
/// The work of the search for the invariant alone, before one for both halves starts.
const HEAD_START: u64 = 300_000;

/// The work of the first search for a relation that goes with a found invariant.
const RANKING_WORK: u64 = 4_000_000;

/// Adds the seeds of the sizes that suit this bound; the invariant must have the `least` states.
/// Returns false if the game is lost.
fn add_seeds(
    g: &Guards,
    synthesis: &mut Synthesis,
    board: &Board,
    least: Lesson,
    states: usize,
    context: &Context,
) -> Outcome<bool> {
    for size in synthesis.seeds.len() + 1..=(states + 2).min(limits::SIZE) {
        let solved = attempt(g.budget(), SEED_WORK * states as u64, |budget| {
            Ok(board.lesson(least, size, context, &budget)?.zip(board.lesson(
                Lesson::Winning,
                size,
                context,
                &budget,
            )?))
        })?;
        let Some(Some((forced, winning))) = solved else { break };
        let load = |set: &Diagram| set.load(g, |var| g.var(var))[0];
        let losing = g.and(Layout { tracks: &board.game.tracks, size }.unroll(g, &board.game.domain), !load(&winning));
        synthesis.seeds.push(Seed { size, forced: load(&forced), losing });
    }
    Ok(!board.is_lost())
}

fn bounds(context: &Context) -> std::ops::RangeInclusive<usize> {
    1..=context.options.max_states.unwrap_or(usize::MAX)
}

/// A small invariant first, and then a relation for it. So that one exists, the invariant has to leave
/// the prover all its winning moves at small sizes.
fn invariant_first(board: &Board, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let (g, game) = (board.open(budget), &board.game);
    let mut synthesis = Synthesis::new(&g, game, context)?;
    let (live, mut work) = (synthesis.needs_relation(), RANKING_WORK);
    for states in bounds(context) {
        context.progress(|| format!("SAT: invariants of {states} states"));
        if !add_seeds(&g, &mut synthesis, board, if live { Lesson::Kept } else { Lesson::Forced }, states, context)? {
            break;
        }
        let mut encoding = Encoding::open(&g, Some(states), &Shape::Any, context);
        while let Some(Solution { invariant, .. }) = synthesis.refine(&g, &mut encoding, &[], context)? {
            if !live {
                return Ok(Some(Found { invariant: invariant.store(&g), ..Found::default() }));
            }
            if let Some(word) = ranking::unrankable(&g, game, &invariant, 1..=synthesis.seeds.len())? {
                synthesis.exclude(&g, &word)?;
                continue;
            }
            work = if states == *bounds(context).end() { u64::MAX } else { work.saturating_mul(4) };
            match attempt(budget, work, |budget| {
                ranking::complete(&g.snapshot().resume(budget), game, &invariant, context)
            })? {
                Some(Some(found)) => return Ok(Some(found)),
                _ => break,
            }
        }
        if !live {
            board.exhausted.fetch_max(states, Relaxed);
        }
    }
    Ok(None)
}

/// Both halves at once, for games whose smallest invariant has states that no template ranks.
fn together(board: &Board, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let g = board.open(budget);
    let mut synthesis = Synthesis::new(&g, &board.game, context)?;
    let (most, most_ranking) = (*bounds(context).end(), ranking::bound(context));
    for total in 2..=most.saturating_add(most_ranking) {
        if !synthesis.needs_relation() || !add_seeds(&g, &mut synthesis, board, Lesson::Forced, total - 1, context)? {
            break;
        }
        for ranking in (1..total).filter(|&ranking| ranking <= most_ranking && total - ranking <= most) {
            let templates = [false, true].map(|last_first| {
                Shape::Ranks(vec![Ranker { states: ranking, levels: 3, local: false, reads_back: false, last_first }])
            });
            for shape in templates.into_iter().chain((ranking > 1).then_some(Shape::Free(ranking))) {
                if let Some(Solution { invariant, relation, ranking }) =
                    synthesis.solve(&g, Some(total - ranking), &shape, context)?
                {
                    return Ok(Some(Found {
                        invariant: invariant.store(&g),
                        relation: relation.store(&g),
                        formula: None,
                        ranking,
                    }));
                }
            }
        }
    }
    Ok(None)
}

pub(super) fn search(board: &Board, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let first = Task::new(0, 1, |budget| invariant_first(board, context, &budget));
    race(vec![first, Task::new(HEAD_START, 2, |budget| together(board, context, &budget))], 1, budget)
}
