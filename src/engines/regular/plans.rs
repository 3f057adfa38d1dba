//! The games that a problem can become, cheapest first. One that is lost at a small size is dropped.

use std::sync::Arc;

use super::board::{Board, Lesson};
use super::discipline::{self, Frame};
use super::shared::Shared;
use super::strategies::{self, Taste};
use crate::automata::Guards;
use crate::budget::Budget;
use crate::context::Context;
use crate::error::Outcome;
use crate::logic::Formula;
use crate::model::{Problem, Property};
use crate::portfolio::attempt;
use crate::proof::regular::balance::Balance;
use crate::proof::regular::claims::foreseeable;
use crate::proof::regular::formula::Movers;
use crate::proof::regular::rules::{Plan, Rules};

/// An automaton needs a state for each value of the uniform tracks, so more than these are made sparse.
const MOST_UNIFORM: usize = 3;
const MOST_TASTES: usize = 200;
/// A plan of a formula is first tried at these sizes, each with this much work at most.
const SCREENING: (usize, u64) = (3, 400_000);

pub(super) struct Candidate {
    pub plan: Plan,
    pub board: Board,
    pub frame: Frame,
}

pub(super) struct Plans<'a> {
    pub problem: &'a Problem,
    movers: Option<Movers<'a>>,
    /// Plans without their strategies.
    owners: Vec<Plan>,
    /// A taste for each early block.
    tastes: Vec<Vec<Taste>>,
    /// By owners, then by tastes.
    built: Vec<Shared<Option<Arc<Candidate>>>>,
}

/// The sets of subformulas to give to the refuter. Premises tend to come first, and the goal last.
fn prophecies(all: &[usize]) -> Vec<Vec<usize>> {
    let mut sets = vec![Vec::new(), all.to_vec()];
    for at in 0..all.len().min(12) {
        sets.extend([vec![all[at]], all[..at].to_vec(), all[at..].to_vec(), [&all[..at], &all[at + 1..]].concat()]);
    }
    sets.sort_by_key(|set| (set.len(), set.clone()));
    sets.dedup();
    sets
}

impl<'a> Plans<'a> {
    /// The error says why the formula does not fit the proof rule.
    pub fn new(problem: &'a Problem, balances: Vec<Balance>) -> Result<Plans<'a>, String> {
        let plain = Plan { skip_trivial: true, balances, ..Plan::default() };
        let (mut movers, mut owners, mut tastes) = (None, vec![plain.clone()], vec![Vec::new()]);
        if let Property::Formula(formula) = &problem.property {
            let movers = movers.insert(Movers::new(&problem.system, formula)?);
            let closed = |part: &Formula| part.is_temporal() && part.free_indices().is_empty();
            let plain = Plan { sparse: movers.narrow.body.count(&closed) > MOST_UNIFORM, ..plain.clone() };
            owners.clear();
            for foreseen in prophecies(&foreseeable(&movers.narrow)) {
                let ways = [(false, false), (true, false), (false, true), (true, true)]
                    .into_iter()
                    .filter(|way| !way.0 || !foreseen.is_empty());
                owners.extend(ways.map(|(fairness, concede)| Plan {
                    foreseen: foreseen.clone(),
                    fairness,
                    concede,
                    ..plain.clone()
                }));
            }
            owners.sort_by_key(|plan| plan.concede);
            for block in movers.narrow.early_blocks() {
                let own = strategies::tastes(movers, &block);
                let longer = own.iter().flat_map(|taste| {
                    tastes.iter().map(move |earlier: &Vec<Taste>| [&earlier[..], std::slice::from_ref(taste)].concat())
                });
                tastes = longer.take(MOST_TASTES).collect();
            }
        }
        Ok(Plans {
            problem,
            built: (0..owners.len() * tastes.len()).map(|_| Shared::default()).collect(),
            movers,
            owners,
            tastes,
        })
    }

    pub fn count(&self) -> usize {
        self.built.len()
    }

    fn build(&self, number: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        let (g, mut plan) = (Guards::new(budget.clone()), self.owners[number / self.tastes.len()].clone());
        if let Some(movers) = &self.movers {
            if number >= self.tastes.len() {
                // The first owners have tried these tastes already.
                let Some(first) = self.get(number % self.tastes.len(), context, budget)? else { return Ok(None) };
                plan.strategies.clone_from(&first.plan.strategies);
            }
            for (block, taste) in movers
                .narrow
                .early_blocks()
                .into_iter()
                .zip(&self.tastes[number % self.tastes.len()])
                .skip(plan.strategies.len())
            {
                let Some(strategy) = strategies::build(&g, movers, block, &plan.strategies, taste, context)? else {
                    return Ok(None);
                };
                plan.strategies.push(strategy);
            }
        }
        let (game, frame) = context
            .timed("game", || discipline::game(&g, &Rules::new(self.problem, &plan)?, !plan.foreseen.is_empty()))?;
        context.size("game", "tracks", game.tracks.list.len());
        let board = Board::new(&g, game)?;
        for size in (1..=SCREENING.0).filter(|_| self.built.len() > 1) {
            if attempt(budget, SCREENING.1, |budget| board.lesson(Lesson::Kept, size, context, &budget))?
                .flatten()
                .is_none()
            {
                break;
            }
        }
        Ok(Some(Arc::new(Candidate { plan, board, frame })))
    }

    pub fn get(&self, number: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        self.built[number].get(context, budget, || self.build(number, context, budget)).cloned()
    }

    /// The plan after `rank` others that are not known to be lost. One that only adds fairness or
    /// conceding to such a plan does not count.
    pub fn viable(&self, rank: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        let mut seen = Vec::new();
        for number in 0..self.built.len() {
            let kind = (&self.owners[number / self.tastes.len()].foreseen, number % self.tastes.len());
            if !seen.contains(&kind)
                && let Some(candidate) =
                    self.get(number, context, budget)?.filter(|candidate| !candidate.board.is_lost())
            {
                if seen.len() == rank {
                    return Ok(Some(candidate));
                }
                seen.push(kind);
            }
        }
        Ok(None)
    }

    /// The SAT search has ruled out invariants of so many states for the first plan that is still open.
    pub fn exhausted(&self) -> usize {
        let open =
            self.built.iter().filter_map(|built| built.known()?.as_ref()).find(|candidate| !candidate.board.is_lost());
        open.map_or(0, |candidate| candidate.board.exhausted.load(std::sync::atomic::Ordering::Relaxed))
    }
}
