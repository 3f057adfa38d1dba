//! Finds a relation for a given invariant.

use std::ops::RangeInclusive;

use hyperreg_automata::{Bdd, Bdds, Nfa, StoredNfa};
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW};
use hyperreg_model::error::Outcome;
use hyperreg_race::portfolio::{Task, attempt, race};

use super::arena::Arena;
use super::oracle::Found;
use super::sat::{Ranker, Shape, Solution, Synthesis};
use super::searches::piecewise;
use crate::config::Context;
use crate::tuning;

/// The most states of an automaton that the SAT search tries for the relation.
pub(super) fn bound(context: &Context) -> usize {
    context.config.relation_bound.or(context.config.max_states).unwrap_or(usize::MAX)
}

/// The game in which both players stay in the invariant, and every state of it is a start.
pub(super) fn confined(g: &Bdds, game: &Game, invariant: &Nfa) -> Outcome<Game> {
    Ok(Game {
        domain: game.domain.intersect(g, invariant)?.reduce(g)?,
        refuter_start: Nfa::empty(),
        prover_start: Nfa::empty(),
        refuter_move: game.refuter_move.intersect(g, invariant)?.reduce(g)?,
        prover_move: game.prover_move.intersect(g, &invariant.shift(g, NEXT as i32))?.reduce(g)?,
        ..game.clone()
    })
}

/// A state of the set, of one of these sizes, from which the prover cannot win inside the set.
pub(super) fn unrankable(g: &Bdds, game: &Game, set: &Nfa, sizes: RangeInclusive<usize>) -> Outcome<Option<Vec<Bdd>>> {
    for size in sizes {
        let arena = Arena::new(g, game, size);
        let states = g.and(arena.layout.unroll(g, set), arena.layout.unroll(g, &game.domain));
        let lost = g.and(states, !arena.winning(states)?);
        if !lost.is_false() {
            return Ok(Some(arena.layout.sample(g, lost, &game.tracks.all(NOW))));
        }
    }
    Ok(None)
}

/// One task of the SAT search for a relation: it tries larger and larger shapes of one family.
struct Lane {
    /// The work that the other lanes do before this one starts, and how many times smaller its share is.
    delay: u64,
    cost: u64,
    /// The shape of each round, counted from 1.
    shape: Box<dyn Fn(usize) -> Shape + Send>,
}

/// The families of relations, from the cheapest to the most general. A [`Ranker`] gives each process a
/// rank, and words are compared lexicographically by these ranks. Nobody knows in advance from which
/// end it should read the word or compare the ranks, so each combination gets its own lanes.
fn lanes() -> Vec<Lane> {
    let mut lanes = Vec::new();
    for (reads_back, last_first) in [(false, false), (true, true), (false, true), (true, false)] {
        let ranker = move |states, levels| Ranker { states, levels, local: false, reads_back, last_first };
        // To compare against the direction of reading needs a larger relation, so that starts later.
        let delay = if reads_back == last_first { 0 } else { 100_000 };
        // One ranker with more states and more ranks in each round.
        let single = move |round: usize| Shape::Ranks(vec![ranker(round + 1, round + 2)]);
        lanes.push(Lane { delay, cost: 1, shape: Box::new(single) });
        // Two rankers, of which the second decides where the first sees no change.
        let pair = move |round: usize| {
            let own = |last_first| Ranker { last_first, ..ranker(round, 4) };
            Shape::Ranks(vec![own(reads_back), own(last_first)])
        };
        lanes.push(Lane { delay: delay + 50_000, cost: 2, shape: Box::new(pair) });
    }
    // Many rankers that see one letter only, and compare from each end in turn: one for each phase of a protocol.
    let plain = |last_first| Ranker { states: 1, levels: 4, local: false, reads_back: false, last_first };
    let phases = move |round: usize| Shape::Ranks((0..4 * round).map(|place| plain(place % 2 == 1)).collect());
    lanes.push(Lane { delay: 200_000, cost: 2, shape: Box::new(phases) });
    // Any automaton. The solver must then also make it an order, which is far harder.
    lanes.push(Lane { delay: 1_000_000, cost: 4, shape: Box::new(|round| Shape::Free(round + 1)) });
    lanes
}

/// A relation for a game that [`confined`] gave, and what it ranks by.
fn search(g: &Bdds, game: &Game, context: &Context) -> Outcome<Option<(StoredNfa, Option<String>)>> {
    let mut synthesis = Synthesis::new(g, game, context)?;
    let stored = |g: &Bdds, solution: Solution| (solution.relation.store(g), solution.ranking);
    for last_first in [false, true] {
        let shape = Shape::Ranks(vec![Ranker { states: 1, levels: 5, local: false, reads_back: false, last_first }]);
        if let Some(solution) = synthesis.solve(g, None, &shape, context)? {
            return Ok(Some(stored(g, solution)));
        }
    }
    let snapshot = g.snapshot()?;
    let hopeless =
        |budget| snapshot.resume(&budget, |g| unrankable(g, game, &game.domain, 1..=tuning::RANKING_SCREENING.0));
    if attempt(g.budget(), tuning::RANKING_SCREENING.1, hopeless)?.flatten().is_some() {
        return Ok(None);
    }
    let (snapshot, synthesis) = (&snapshot, &synthesis);
    let mut tasks = vec![
        Task::new(0, 4, |budget| snapshot.resume(&budget, |g| piecewise::layers(g, game))),
        Task::new(0, 1, |budget| snapshot.resume(&budget, |g| piecewise::search(g, game, context))),
    ];
    tasks.extend(lanes().into_iter().map(|Lane { delay, cost, shape }| {
        Task::new(delay, 4 * cost, move |budget| {
            snapshot.resume(&budget, |g| {
                let mut synthesis = synthesis.clone();
                let rounds = (1..=bound(context)).map(shape).take_while(|shape| shape.states() <= bound(context));
                for shape in rounds {
                    context.progress(|| format!("SAT: relations of {} states", shape.states()));
                    if let Some(solution) = synthesis.solve(g, None, &shape, context)? {
                        return Ok(Some(stored(g, solution)));
                    }
                }
                Ok(None)
            })
        })
    }));
    race(tasks, 1, g.budget())
}

/// Advice with this invariant, which must be closed under the steps of the game.
pub(super) fn complete(g: &Bdds, game: &Game, invariant: &Nfa, context: &Context) -> Outcome<Option<Found>> {
    let found = Found { invariant: invariant.store(g), ..Found::default() };
    if game.accepting == Nfa::universal()
        || game.missed_step(g, &context.config.inclusion, invariant, &game.accepting)?.is_none()
    {
        return Ok(Some(found));
    }
    let relation = search(g, &confined(g, game, invariant)?, context)?;
    Ok(relation.map(|(relation, ranking)| Found { relation, ranking, ..found }))
}
