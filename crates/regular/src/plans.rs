//! The games that a problem can become, cheapest first. One that is lost at a small size is dropped.

use std::sync::Arc;

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Problem, Property};
use hyperreg_budget::Budget;
use hyperreg_check::regular::balance::Balance;
use hyperreg_check::regular::claims::foreseeable;
use hyperreg_check::regular::formula::Movers;
use hyperreg_check::regular::rules::{Plan, Rules};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Formula;
use hyperreg_race::portfolio::attempt;

use super::oracle::{Oracle, Region};
use super::restriction::{self, Frame};
use super::shared::Shared;
use super::strategies::{self, Preference};
use crate::config::Context;
use crate::tuning;

pub(super) struct Candidate {
    pub plan: Plan,
    pub oracle: Oracle,
    pub frame: Frame,
}

pub(super) struct Plans<'a> {
    pub problem: &'a Problem,
    movers: Option<Movers<'a>>,
    /// Plans without their strategies.
    owners: Vec<Plan>,
    /// A preference for each early block.
    preferences: Vec<Vec<Preference>>,
    /// By owners, then by preferences.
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
        let (mut movers, mut owners, mut preferences) = (None, vec![plain.clone()], vec![Vec::new()]);
        if let Property::Formula(formula) = &problem.property {
            let movers = movers.insert(Movers::new(&problem.system, formula)?);
            let closed = |part: &Formula| part.is_temporal() && part.free_indices().is_empty();
            let plain =
                Plan { sparse: movers.miniscoped.body.count(&closed) > tuning::MOST_UNIFORM_TRACKS, ..plain.clone() };
            owners.clear();
            for foreseen in prophecies(&foreseeable(&movers.miniscoped)) {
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
            for block in movers.miniscoped.early_blocks() {
                let own = strategies::preferences(movers, &block);
                let longer = own.iter().flat_map(|preference| {
                    preferences
                        .iter()
                        .map(move |earlier: &Vec<Preference>| [&earlier[..], std::slice::from_ref(preference)].concat())
                });
                preferences = longer.take(tuning::MOST_PREFERENCES).collect();
            }
        }
        Ok(Plans {
            problem,
            built: (0..owners.len() * preferences.len()).map(|_| Shared::default()).collect(),
            movers,
            owners,
            preferences,
        })
    }

    pub fn count(&self) -> usize {
        self.built.len()
    }

    fn build(&self, number: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        Bdds::scope(budget, |g| {
            let mut plan = self.owners[number / self.preferences.len()].clone();
            if let Some(movers) = &self.movers {
                if number >= self.preferences.len() {
                    // The first owners have tried these preferences already.
                    let Some(first) = self.get(number % self.preferences.len(), context, budget)? else {
                        return Ok(None);
                    };
                    plan.strategies.clone_from(&first.plan.strategies);
                }
                for (block, preference) in movers
                    .miniscoped
                    .early_blocks()
                    .into_iter()
                    .zip(&self.preferences[number % self.preferences.len()])
                    .skip(plan.strategies.len())
                {
                    let Some(strategy) = strategies::build(g, movers, block, &plan.strategies, preference, context)?
                    else {
                        return Ok(None);
                    };
                    plan.strategies.push(strategy);
                }
            }
            let (game, frame) = context
                .timed("game", || restriction::game(g, &Rules::new(self.problem, &plan)?, !plan.foreseen.is_empty()))?;
            context.size("game", "tracks", game.tracks.list.len());
            let oracle = Oracle::new(g, game)?;
            for size in (1..=tuning::PLAN_SCREENING.0).filter(|_| self.built.len() > 1) {
                if attempt(budget, tuning::PLAN_SCREENING.1, |budget| {
                    oracle.region(Region::Kept, size, context, &budget)
                })?
                .flatten()
                .is_none()
                {
                    break;
                }
            }
            Ok(Some(Arc::new(Candidate { plan, oracle, frame })))
        })
    }

    pub fn get(&self, number: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        self.built[number].get(context, budget, || self.build(number, context, budget)).cloned()
    }

    /// The plan after `rank` others that are not known to be lost. One that only adds fairness or
    /// conceding to such a plan does not count.
    pub fn viable(&self, rank: usize, context: &Context, budget: &Budget) -> Outcome<Option<Arc<Candidate>>> {
        let mut seen = Vec::new();
        for number in 0..self.built.len() {
            let kind = (&self.owners[number / self.preferences.len()].foreseen, number % self.preferences.len());
            if !seen.contains(&kind)
                && let Some(candidate) =
                    self.get(number, context, budget)?.filter(|candidate| !candidate.oracle.is_lost())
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
            self.built.iter().filter_map(|built| built.known()?.as_ref()).find(|candidate| !candidate.oracle.is_lost());
        open.map_or(0, |candidate| candidate.oracle.exhausted.load(std::sync::atomic::Ordering::Relaxed))
    }
}
