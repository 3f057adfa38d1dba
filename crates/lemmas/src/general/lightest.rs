//! The lightest subset of a pool that no sampled state satisfies.
//!
//! Each state that satisfies a subset shows a *need*: the literals that the state lacks, of which a better subset must
//! have one. So the search looks for a lightest hitting set of all needs, and tests each that it finds on the samples.

use std::ops::{BitAnd, Range};

use hyperreg_budget::{Budget, Stop};
use rustc_hash::FxHashSet;

use super::cube::{Cube, Literal, Variable};
use super::pool::Pool;
use super::samples::{self, Hit, Probe, Samples, Step};
use super::tuning;
use super::world::{Problem, World};

/// The most literals of a pool.
pub(super) const LARGEST_POOL: usize = 256;

/// Some of the literals, by their places.
#[derive(Clone, Copy, Default, PartialEq)]
struct Subset([u64; LARGEST_POOL / 64]);

impl Subset {
    fn first(count: usize) -> Subset {
        let word = |from: usize| !u64::MAX.checked_shl(count.saturating_sub(from) as u32).unwrap_or(0);
        Subset([word(0), word(64), word(128), word(192)])
    }

    fn has(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    fn toggled(mut self, at: usize) -> Subset {
        self.0[at / 64] ^= 1 << (at % 64);
        self
    }

    fn without(self, other: Subset) -> Subset {
        let ([a, b, c, d], [w, x, y, z]) = (self.0, other.0);
        Subset([a & !w, b & !x, c & !y, d & !z])
    }

    fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    fn is_empty(&self) -> bool {
        let [a, b, c, d] = self.0;
        a | b | c | d == 0
    }

    #[inline]
    fn places(self) -> impl Iterator<Item = usize> {
        let (mut word, mut rest) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while rest == 0 {
                word += 1;
                rest = *self.0.get(word)?;
            }
            let at = 64 * word + rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(at)
        })
    }
}

impl BitAnd for Subset {
    type Output = Subset;

    fn bitand(self, other: Subset) -> Subset {
        let ([a, b, c, d], [w, x, y, z]) = (self.0, other.0);
        Subset([a & w, b & x, c & y, d & z])
    }
}

/// What a subset is tested against.
pub(super) struct Scene<'a> {
    pub problem: &'a mut Problem,
    pub world: &'a mut World,
    pub samples: &'a mut Samples,
    pub banned: &'a FxHashSet<Cube>,
    pub budget: &'a Budget,
    /// The most work for one pool.
    pub effort: usize,
}

pub(super) struct Lightest {
    /// The literals of a cube, with its weight.
    pub cube: Option<(Vec<Literal>, u32)>,
    /// The sampled states that satisfy the most literals.
    pub nearest: Option<Hit>,
}

/// The subsets that extend `chosen` by some of the allowed literals.
struct Branch {
    chosen: Subset,
    allowed: Subset,
    /// That of the chosen literals and their variables.
    weight: u32,
    support: u64,
    /// The needs that its parent left unmet, in [`Walk::unmet`], of the first `seen` ones.
    inherited: Range<usize>,
    seen: usize,
}

struct Walk<'a> {
    pool: &'a Pool,
    scene: Scene<'a>,
    all: Subset,
    quantified: Subset,
    needs: Vec<Subset>,
    /// A stack with the unmet needs of each open branch.
    unmet: Vec<Subset>,
    found: Lightest,
    /// How many literals the nearest states lack.
    distance: u32,
    /// A subset must be lighter than this.
    bound: u32,
    /// The same for the present round of the search, which ends when it is spent.
    horizon: u32,
    work: usize,
}

/// The lightest cube that weighs less than the bound, and is neither sampled nor banned. The search is cut short on a
/// large pool, and the cube is then the lightest that it has met.
pub(super) fn lightest(pool: &Pool, bound: u32, scene: Scene) -> Result<Lightest, Stop> {
    let all = Subset::first(pool.entries.len());
    let (found, (needs, unmet, horizon, work)) = (Lightest { cube: None, nearest: None }, Default::default());
    let mut walk = Walk {
        pool,
        scene,
        all,
        quantified: all.places().filter(|&at| pool.entries[at].is_quantified).fold(Subset::default(), Subset::toggled),
        needs,
        unmet,
        found,
        distance: u32::MAX,
        bound,
        horizon,
        work,
    };
    let mut has_guessed = false;
    while walk.horizon < walk.bound && walk.work < walk.scene.effort && !walk.needs.iter().any(Subset::is_empty) {
        walk.horizon += tuning::WEIGHT_OF_LITERAL;
        walk.visit(Branch {
            chosen: Subset::default(),
            allowed: all,
            weight: 0,
            support: 0,
            inherited: 0..0,
            seen: 0,
        })?;
        if walk.horizon < walk.bound && !has_guessed && (walk.work > tuning::WORK_BEFORE_A_GUESS || walk.horizon > 1500)
        {
            has_guessed = true;
            if !walk.guess()? && bound == u32::MAX {
                break;
            }
        }
    }
    Ok(walk.found)
}

impl Walk<'_> {
    /// What a literal adds to the weight of a subset with these variables.
    fn price(&self, at: usize, chosen: Subset, support: u64) -> u32 {
        let entry = &self.pool.entries[at];
        let is_further = entry.is_quantified && !(chosen & self.quantified).is_empty();
        let own = entry.weight + if is_further { tuning::WEIGHT_OF_FURTHER_QUANTIFIER } else { 0 };
        if entry.support & !support == 0 {
            return own;
        }
        own + self.weight_of_variables(support | entry.support) - self.weight_of_variables(support)
    }

    fn weight_of_variables(&self, support: u64) -> u32 {
        let crowded = self.pool.room.iter().filter(|&&(own, most)| (support & own).count_ones() > most).count();
        tuning::WEIGHT_OF_ELEMENT * support.count_ones() + tuning::WEIGHT_OF_LAST_ELEMENT * crowded as u32
    }

    fn support(&self, subset: Subset) -> u64 {
        subset.places().fold(0, |support, at| support | self.pool.entries[at].support)
    }

    /// Into how many parts the literals fall that share no variable.
    fn parts(&self, subset: Subset) -> u32 {
        let mut parts = smallvec::SmallVec::<[u64; 8]>::new();
        for support in subset.places().map(|at| self.pool.entries[at].support).filter(|&support| support != 0) {
            let joined = parts.iter().filter(|&&part| part & support != 0).fold(support, |all, part| all | part);
            parts.retain(|part| *part & support == 0);
            parts.push(joined);
        }
        parts.len() as u32
    }

    /// As many literals as the states of a hit satisfy together, the light ones first.
    fn satisfied(&mut self, subset: Subset, hit: &mut Hit) -> Result<Subset, Stop> {
        let (mut satisfied, mut support, pool) = (subset, self.support(subset), self.pool);
        let Scene { problem, world, samples, budget, .. } = &mut self.scene;
        let mut probe = Probe { problem, world, batch: &mut samples.batches[0], taken: hit.taken.clone(), work: 0 };
        for at in self.all.without(subset).places() {
            let entry = &pool.entries[at];
            let lanes = if entry.support & !support == 0 {
                Some(probe.narrow(hit.lanes, &entry.literal, &mut hit.tuple)?).filter(|it| !it.is_empty())
            } else {
                let new = (0..pool.sorts.len()).filter(|at| (entry.support & !support) >> at & 1 == 1);
                let mut order: smallvec::SmallVec<[Step; 3]> =
                    new.map(|at| (at as Variable, pool.sorts[at], <_>::default())).collect();
                order.last_mut().into_iter().for_each(|last| last.2.push(&entry.literal));
                probe.satisfy(hit.lanes, &order, &mut hit.tuple)?
            };
            if let Some(lanes) = lanes {
                (hit.lanes, satisfied, support) = (lanes, satisfied.toggled(at), support | entry.support);
            }
        }
        budget.spend(probe.work / 3)?;
        Ok(satisfied)
    }

    /// Whether a subset that meets all needs will do. If not, it gives a further need.
    fn test(&mut self, subset: Subset) -> Result<bool, Stop> {
        let (pool, Scene { problem, world, samples, banned, budget, .. }) = (self.pool, &mut self.scene);
        let literals = || subset.places().map(|at| &pool.entries[at].literal);
        self.work += tuning::WORK_OF_A_TEST;
        let Some(mut hit) = samples.hit(problem, world, &samples::order(&pool.sorts, literals()), true, budget)? else {
            let cube = Cube::new(&pool.sorts, literals().cloned().collect());
            if banned.contains(&cube) {
                self.needs.push(self.all.without(subset));
                return Ok(false);
            }
            let own: u32 = subset.places().map(|at| pool.entries[at].weight).sum();
            let weight = own
                + tuning::WEIGHT_OF_FURTHER_QUANTIFIER * (subset & self.quantified).len().saturating_sub(1)
                + self.weight_of_variables(self.support(subset))
                + tuning::WEIGHT_OF_FURTHER_PART * self.parts(subset).saturating_sub(1);
            if weight < self.bound {
                (self.found.cube, self.bound) = (Some((literals().cloned().collect(), weight)), weight);
            }
            return Ok(true);
        };
        let need = self.all.without(self.satisfied(subset, &mut hit)?);
        if need.len() < self.distance {
            (self.distance, self.found.nearest) = (need.len(), Some(hit));
        }
        self.needs.push(need);
        Ok(false)
    }

    /// Finds some subset greedily, so that the search has a bound and an answer. Says whether it has.
    fn guess(&mut self) -> Result<bool, Stop> {
        // A literal is worth the more, the fewer others meet the needs that it meets.
        let share = |need: &Subset, worth: &mut [i32]| {
            let each = (1 << 16) / need.len().max(1) as i32;
            need.places().for_each(|at| worth[at] += each);
        };
        let (mut whole, mut counted) = (vec![0; self.pool.entries.len()], 0);
        for _ in 0..tuning::GUESSES {
            self.needs[std::mem::replace(&mut counted, self.needs.len())..].iter().for_each(|it| share(it, &mut whole));
            let (mut chosen, mut subset, mut support, mut unmet) =
                (Vec::new(), Subset::default(), 0, self.needs.clone());
            let mut worth = whole.clone();
            while !unmet.is_empty() {
                let offers = (0..worth.len()).filter(|&at| worth[at] > 0);
                let offers = offers.map(|at| (worth[at] as f32 / self.price(at, subset, support) as f32, at));
                let Some((_, best)) = offers.max_by(|left, right| left.0.total_cmp(&right.0)) else { return Ok(false) };
                chosen.push(best);
                subset = subset.toggled(best);
                support |= self.pool.entries[best].support;
                unmet.retain(|need| !need.has(best));
                worth.fill(0);
                unmet.iter().for_each(|need| share(need, &mut worth));
            }
            self.scene.budget.spend((self.needs.len() + self.pool.entries.len() * chosen.len() / 2) as u64)?;
            if self.test(subset)? {
                chosen.sort_by_key(|&at| std::cmp::Reverse(self.pool.entries[at].weight));
                for at in chosen {
                    let smaller = subset.toggled(at);
                    if self.needs.iter().all(|&need| !(need & smaller).is_empty()) && self.test(smaller)? {
                        subset = smaller;
                    }
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn visit(&mut self, mut branch: Branch) -> Result<(), Stop> {
        let (chosen, start) = (branch.chosen, self.unmet.len());
        let work = 1 + (branch.inherited.len() + self.needs.len() - branch.seen) / 8;
        self.work += work;
        if self.work % 256 < work {
            self.scene.budget.spend(256)?;
        }
        for at in branch.inherited {
            let need = self.unmet[at];
            if (need & chosen).is_empty() {
                self.unmet.push(need);
            }
        }
        self.unmet.extend(self.needs[branch.seen..].iter().filter(|&&need| (need & chosen).is_empty()));
        if self.unmet.len() == start {
            if self.test(chosen)? {
                return Ok(());
            }
            self.unmet.extend(self.needs.last());
        }
        let (inherited, seen) = (start..self.unmet.len(), self.needs.len());
        let left = self.bound.min(self.horizon).saturating_sub(branch.weight);
        let cheap = self.pool.entries.partition_point(|entry| entry.weight < left);
        branch.allowed = branch.allowed & Subset::first(cheap);

        // The smallest need gives the fewest branches. A literal that leaves another need unmet must leave room for
        // one more.
        let (mut options, mut finishers, mut dearest) = (branch.allowed, branch.allowed, 0);
        for &need in &self.unmet[start..] {
            let own = need & branch.allowed;
            finishers = finishers & own;
            dearest = dearest.max(own.places().next().map_or(u32::MAX, |at| self.pool.entries[at].weight));
            if own.len() < options.len() {
                options = own;
            }
        }
        for at in options.places().filter(|_| dearest < left) {
            branch.allowed = branch.allowed.toggled(at);
            let weight = branch.weight + self.price(at, chosen, branch.support);
            let more = if finishers.has(at) { 0 } else { self.least_more(inherited.clone(), at, branch.allowed) };
            if weight.saturating_add(more) < self.bound.min(self.horizon) && self.work < self.scene.effort {
                let (chosen, support) = (chosen.toggled(at), branch.support | self.pool.entries[at].support);
                self.visit(Branch {
                    chosen,
                    allowed: branch.allowed,
                    weight,
                    support,
                    inherited: inherited.clone(),
                    seen,
                })?;
            }
        }
        self.unmet.truncate(start);
        Ok(())
    }

    /// A lower bound on the weight of the further literals that the needs call for once this one is chosen.
    fn least_more(&self, needs: Range<usize>, chosen: usize, allowed: Subset) -> u32 {
        let lightest =
            |need: &Subset| (*need & allowed).places().next().map_or(u32::MAX, |at| self.pool.entries[at].weight);
        self.unmet[needs].iter().filter(|need| !need.has(chosen)).take(4).map(lightest).max().unwrap_or(0)
    }
}
