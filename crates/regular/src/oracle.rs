//! One game, and its solutions at small sizes, shared between the engines that work on it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use hyperreg_automata::inclusion::Method;
use hyperreg_automata::{Bdd, Bdds, Diagram, Nfa, Snapshot, StoredNfa};
use hyperreg_budget::Budget;
use hyperreg_check::regular::game::Game;
use hyperreg_model::error::Outcome;
use hyperreg_race::portfolio::lock;
use rustc_hash::FxHashMap;

use super::arena::Arena;
use super::ranking;
use super::shared::Shared;
use crate::config::Context;
use crate::tuning;

/// A set of states of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Region {
    /// Those that plays reach while the prover keeps to winning states.
    Kept,
    /// All from which the prover wins.
    Winning,
    /// Those that every invariant has.
    Forced,
}

/// Advice for the game of an oracle, before the checker has seen it.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    pub invariant: StoredNfa,
    pub relation: StoredNfa,
    /// The invariant as a formula, and the relation in words.
    pub formula: Option<String>,
    pub ranking: Option<String>,
}

/// A search for advice. It gives `None` if its bounds are exhausted or the game is lost.
pub(super) type Search = fn(&Oracle, &Context, &Budget) -> Outcome<Option<Found>>;

/// `None` if the prover loses at that size.
type Solved = Option<Arc<Diagram>>;

type Regions = FxHashMap<(Region, usize), Arc<Shared<Solved>>>;

struct Ranked {
    invariant: StoredNfa,
    advice: Shared<Option<Found>>,
    /// The tasks that want it. Those that wait spend their work, so the one that searches gets their shares too.
    wanting: Arc<AtomicU64>,
}

pub(super) struct Oracle {
    /// Its guards are valid in every table that [`Oracle::open`] makes.
    pub game: Game,
    snapshot: Snapshot,
    regions: Mutex<Regions>,
    /// The invariants for which a relation is looked for.
    ranked: Mutex<Vec<Arc<Ranked>>>,
    /// Whether the prover loses at some size.
    pub lost: Arc<AtomicBool>,
    /// No invariant has so few states.
    pub exhausted: AtomicUsize,
}

impl Oracle {
    pub fn new(g: &Bdds, game: Game) -> Outcome<Oracle> {
        Ok(Oracle {
            game,
            snapshot: g.snapshot()?,
            regions: Mutex::default(),
            ranked: Mutex::default(),
            lost: Arc::default(),
            exhausted: AtomicUsize::new(0),
        })
    }

    /// Runs `work` on a table that has the guards of the game.
    pub fn open<T>(&self, budget: &Budget, work: impl FnOnce(&Bdds) -> Outcome<T>) -> Outcome<T> {
        self.snapshot.resume(budget, work)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Relaxed)
    }

    /// `None` if the prover loses at this size.
    pub fn region(
        &self,
        region: Region,
        size: usize,
        context: &Context,
        budget: &Budget,
    ) -> Outcome<Option<Arc<Diagram>>> {
        let shared = lock(&self.regions).entry((region, size)).or_default().clone();
        let solved = shared.get(context, budget, || {
            self.open(&budget.steep(tuning::LARGE_GAME.0, tuning::LARGE_GAME.1), |g| {
                let set = context.timed("game at one size", || self.solve(g, region, size, context))?;
                context.size("game at one size", "processes", size);
                Ok(set.map(|set| Arc::new(g.export([set]))))
            })
        })?;
        self.lost.fetch_or(solved.is_none(), Relaxed);
        Ok(solved.clone())
    }

    /// The same, in a table of the caller's.
    pub fn learn(&self, g: &Bdds, region: Region, size: usize, context: &Context) -> Outcome<Option<Bdd>> {
        Ok(self.region(region, size, context, g.budget())?.map(|set| set.load(g, |var| g.var(var))[0]))
    }

    /// See [`ranking::complete`]. Searches often find the same invariant, and then one of them ranks it for all.
    pub fn complete(&self, g: &Bdds, invariant: &Nfa, context: &Context) -> Outcome<Option<Found>> {
        if self.game.accepting == Nfa::universal() {
            return ranking::complete(g, &self.game, invariant, context);
        }
        let (known, mut same) = (lock(&self.ranked).clone(), None);
        for ranked in known {
            let other = ranked.invariant.load(g, |var| var);
            let is_within = |left, right| Method::Antichain.counterexample(g, left, right).map(|word| word.is_none());
            if is_within(invariant, &other)? && is_within(&other, invariant)? {
                same = Some(ranked);
                break;
            }
        }
        let ranked = same.unwrap_or_else(|| {
            let ranked =
                Arc::new(Ranked { invariant: invariant.store(g), advice: Shared::default(), wanting: Arc::default() });
            lock(&self.ranked).push(ranked.clone());
            ranked
        });
        let budget = g.budget().split_among(ranked.wanting.clone());
        let search = || g.snapshot()?.resume(&budget, |g| ranking::complete(g, &self.game, invariant, context));
        ranked.wanting.fetch_add(1, Relaxed);
        let advice = ranked.advice.get(context, g.budget(), search).cloned();
        ranked.wanting.fetch_sub(1, Relaxed);
        advice
    }

    fn solve(&self, g: &Bdds, region: Region, size: usize, context: &Context) -> Outcome<Option<Bdd>> {
        let arena = Arena::new(g, &self.game, size);
        let within = match region {
            Region::Kept => arena.reachable(Bdd::TRUE)?,
            Region::Winning => arena.layout.unroll(g, &self.game.domain),
            Region::Forced => {
                return Ok(self.learn(g, Region::Kept, size, context)?.map(|kept| arena.forced(kept)).transpose()?);
            }
        };
        let winning = arena.winning(within)?;
        if !arena.lost_starts(winning).is_false() {
            return Ok(None);
        }
        Ok(Some(if region == Region::Kept && winning != within { arena.reachable(winning)? } else { winning }))
    }
}
