//! Advice from a SAT solver.

mod answers;
mod letters;
mod machine;
mod order;
pub(super) mod query;
mod synthesis;

use std::sync::atomic::Ordering::Relaxed;

use hyperreg_automata::{Bdds, Diagram};
use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;
use hyperreg_race::portfolio::{Task, attempt, race};

use super::arena::positions;
use super::oracle::{Found, Oracle, Region};
use super::ranking;
use crate::config::Context;
use crate::tuning;
use synthesis::Seed;

pub(super) use order::{Ranker, Shape};
pub(super) use synthesis::{Encoding, Solution, Synthesis};

/// Adds the seeds of the sizes that suit this bound; the invariant must have the `least` states.
/// Returns false if the game is lost.
fn add_seeds(
    g: &Bdds,
    synthesis: &mut Synthesis,
    oracle: &Oracle,
    least: Region,
    states: usize,
    context: &Context,
) -> Outcome<bool> {
    for size in synthesis.seeds.len() + 1..=(states + 2).min(limits::SIZE) {
        let solved = attempt(g.budget(), tuning::SEED_WORK * states as u64, |budget| {
            Ok(oracle.region(least, size, context, &budget)?.zip(oracle.region(
                Region::Winning,
                size,
                context,
                &budget,
            )?))
        })?;
        let Some(Some((forced, winning))) = solved else { break };
        let load = |set: &Diagram| set.load(g, |var| g.var(var))[0];
        let losing = g.and(positions(&oracle.game.tracks, size).unroll(g, &oracle.game.domain), !load(&winning));
        synthesis.seeds.push(Seed { size, forced: load(&forced), losing });
    }
    Ok(!oracle.is_lost())
}

fn bounds(context: &Context) -> std::ops::RangeInclusive<usize> {
    1..=context.config.max_states.unwrap_or(usize::MAX)
}

/// A small invariant first, and then a relation for it. So that one exists, the invariant has to leave
/// the prover all its winning moves at small sizes.
fn invariant_first(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        let game = &oracle.game;
        let mut synthesis = Synthesis::new(g, game, context)?;
        let (live, mut work) = (synthesis.needs_relation(), tuning::FIRST_RANKING_WORK);
        for states in bounds(context) {
            context.progress(|| format!("SAT: invariants of {states} states"));
            if !add_seeds(g, &mut synthesis, oracle, if live { Region::Kept } else { Region::Forced }, states, context)?
            {
                break;
            }
            let mut encoding = Encoding::open(g, Some(states), &Shape::Any, context);
            while let Some(Solution { invariant, .. }) = synthesis.refine(g, &mut encoding, &[], context)? {
                if !live {
                    return Ok(Some(Found { invariant: invariant.store(g), ..Found::default() }));
                }
                if let Some(word) = ranking::unrankable(g, game, &invariant, 1..=synthesis.seeds.len())? {
                    synthesis.exclude(g, &word)?;
                    continue;
                }
                work = if states == *bounds(context).end() { u64::MAX } else { work.saturating_mul(4) };
                match attempt(budget, work, |budget| {
                    g.snapshot()?.resume(&budget, |g| oracle.complete(g, &invariant, context))
                })? {
                    Some(Some(found)) => return Ok(Some(found)),
                    _ => break,
                }
            }
            if !live {
                oracle.exhausted.fetch_max(states, Relaxed);
            }
        }
        Ok(None)
    })
}

/// Both halves at once, for games whose smallest invariant has states that no template ranks.
fn together(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        let mut synthesis = Synthesis::new(g, &oracle.game, context)?;
        let (most, most_ranking) = (*bounds(context).end(), ranking::bound(context));
        for total in 2..=most.saturating_add(most_ranking) {
            if !synthesis.needs_relation() || !add_seeds(g, &mut synthesis, oracle, Region::Forced, total - 1, context)?
            {
                break;
            }
            for ranking in (1..total).filter(|&ranking| ranking <= most_ranking && total - ranking <= most) {
                let templates = [false, true].map(|last_first| {
                    Shape::Ranks(vec![Ranker {
                        states: ranking,
                        levels: 3,
                        local: false,
                        reads_back: false,
                        last_first,
                    }])
                });
                for shape in templates.into_iter().chain((ranking > 1).then_some(Shape::Free(ranking))) {
                    if let Some(Solution { invariant, relation, ranking }) =
                        synthesis.solve(g, Some(total - ranking), &shape, context)?
                    {
                        return Ok(Some(Found {
                            invariant: invariant.store(g),
                            relation: relation.store(g),
                            formula: None,
                            ranking,
                        }));
                    }
                }
            }
        }
        Ok(None)
    })
}

pub(super) fn search(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let first = Task::new(0, 1, |budget| invariant_first(oracle, context, &budget));
    race(
        vec![first, Task::new(tuning::INVARIANT_HEAD_START, 2, |budget| together(oracle, context, &budget))],
        1,
        budget,
    )
}
