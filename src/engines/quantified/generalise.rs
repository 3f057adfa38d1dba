//! The lightest subset of some literals that no sampled state satisfies.
//!
//! Each state that satisfies a subset shows a set of literals of which a better subset must have
//! one: those that the state lacks. So the search alternates between a lightest hitting set of all
//! such sets and a test of it on the samples.

use rustc_hash::FxHashSet;

use super::cube::Cube;
use super::implicant::Placeholders;
use super::samples::{Hit, Samples};
use crate::budget::{Budget, Stop};
use crate::model::rules::{Binder, Sort, Term, Terms, Value};
use crate::tuning;

/// Some of the literals, by their places.
type Subset = u128;

pub(super) enum Generalised {
    Cube(Cube),
    /// No subset will do. The hit, if any, is the sampled state that comes nearest to all the literals.
    Reachable(Option<Hit>),
}

pub(super) struct Pool {
    /// Each with its weight, and a bit for each of the binders that it names.
    literals: Vec<(Term, u32, u32)>,
    binders: Vec<(Binder, Sort)>,
    /// For each sort: the bits of its binders, and how many of them a cube may have.
    room: Vec<(u32, u32)>,
    /// A subset that no sample satisfies meets each of these.
    needs: Vec<Subset>,
    nodes: usize,
}

fn places(subset: Subset) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(subset), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl Pool {
    /// A cube may name as many elements of a sort as the largest sampled instance has.
    pub fn new(terms: &Terms, placeholders: &Placeholders, weighted: &[(Term, u32)], samples: &Samples) -> Pool {
        let mut pool =
            Pool { literals: Vec::new(), binders: Vec::new(), room: Vec::new(), needs: Vec::new(), nodes: 0 };
        for &(literal, weight) in weighted {
            let mut support = 0;
            for &binder in terms.free(literal) {
                if let (Value::Element(sort, _), false) =
                    (placeholders.element(binder), pool.binders.iter().any(|(it, _)| *it == binder))
                {
                    pool.binders.push((binder, sort));
                }
                support |= pool.binders.iter().position(|(it, _)| *it == binder).map_or(0, |at| 1 << at.min(31));
            }
            if pool.literals.len() < Subset::BITS as usize
                && support < 1 << 31
                && pool.literals.iter().all(|known| known.0 != literal)
            {
                pool.literals.push((literal, weight, support));
            }
        }
        pool.binders.truncate(31);
        for sort in (0..terms.sorts.len() as u32).map(Sort) {
            let own = pool
                .binders
                .iter()
                .enumerate()
                .filter(|(_, (_, it))| *it == sort)
                .fold(0, |bits, (at, _)| bits | 1 << at);
            pool.room.push((own, samples.sizes().map(|sizes| sizes[sort.0 as usize] as u32).max().unwrap_or(0)));
        }
        pool
    }

    fn support(&self, subset: Subset) -> u32 {
        places(subset).fold(0, |support, at| support | self.literals[at].2)
    }

    fn fits(&self, support: u32) -> bool {
        self.room.iter().all(|(own, most)| (support & own).count_ones() <= *most)
    }

    /// Whether one sampled instance has room for all the elements that the literals name.
    pub fn is_testable(&self) -> bool {
        self.fits(self.literals.iter().fold(0, |support, literal| support | literal.2))
    }

    fn cube(&self, subset: Subset) -> Cube {
        let binders = places(self.support(subset).into()).map(|at| self.binders[at].0).collect();
        Cube { binders, is_distinct: true, literals: places(subset).map(|at| self.literals[at].0).collect() }
    }

    /// Improves `best` by the hitting sets that extend `chosen` with allowed literals.
    fn extend(
        &mut self,
        chosen: Subset,
        mut allowed: Subset,
        weight: u32,
        support: u32,
        floor: u32,
        best: &mut (u32, Option<Subset>),
    ) {
        let cost = weight + tuning::WEIGHT_OF_ELEMENT * support.count_ones();
        self.nodes += 1;
        if cost >= best.0 || !self.fits(support) {
            return;
        }
        let unmet = self.needs.iter().filter(|&&need| need & chosen == 0).map(|need| need & allowed);
        let Some(mut options) = unmet.clone().min_by_key(|need| need.count_ones()) else {
            *best = (cost, Some(chosen));
            return;
        };
        if cost + 2 * tuning::WEIGHT_OF_LITERAL >= best.0 {
            options = unmet.fold(options, |common, need| common & need);
        }
        for at in places(options) {
            if best.0 <= floor || cost + tuning::WEIGHT_OF_LITERAL >= best.0 || self.nodes > tuning::HITTING_SET_NODES {
                return;
            }
            allowed &= !(1 << at);
            let (_, own, names) = self.literals[at];
            self.extend(chosen | 1 << at, allowed, weight + own, support | names, floor, best);
        }
    }

    /// The literals that some state of a hit satisfies, with more elements named where there is room.
    fn satisfied(&self, terms: &Terms, samples: &mut Samples, subset: Subset, hit: &mut Hit) -> Result<Subset, Stop> {
        let (mut binders, mut support) = (self.cube(subset).binders, self.support(subset));
        for (at, &(binder, sort)) in self.binders.iter().enumerate() {
            let mut elements = (0..samples.sizes_of(hit)[sort.0 as usize] as u32).map(|at| Value::Element(sort, at));
            if let Some(free) = elements.find(|it| !hit.values.contains(it)).filter(|_| support >> at & 1 == 0) {
                hit.values.push(free);
                binders.push(binder);
                support |= 1 << at;
            }
        }
        let mut satisfied = subset;
        for (at, &(literal, _, names)) in self.literals.iter().enumerate() {
            if subset >> at & 1 == 0 && names & !support == 0 && samples.narrow(terms, hit, &binders, literal)? {
                satisfied |= 1 << at;
            }
        }
        Ok(satisfied)
    }

    /// The cube with the first placeholders of each sort for its binders, and its literals in order.
    fn canonical(&self, terms: &mut Terms, placeholders: &mut Placeholders, subset: Subset) -> Cube {
        let mut cube = self.cube(subset);
        let mentions = |binder: &Binder| cube.literals.iter().filter(|&&it| terms.free(it).contains(binder)).count();
        cube.binders
            .sort_by_key(|binder| (terms.binder_domain(*binder).as_sort(), std::cmp::Reverse(mentions(binder))));
        let mut map = Vec::new();
        for at in 0..cube.binders.len() {
            let Value::Element(sort, _) = placeholders.element(cube.binders[at]) else { continue };
            let place =
                cube.binders[..at].iter().filter(|&&it| terms.binder_domain(it).as_sort() == Some(sort)).count();
            let new = placeholders.binder(terms, sort, place as u32);
            map.push((std::mem::replace(&mut cube.binders[at], new), terms.bound(new)));
        }
        cube.literals.iter_mut().for_each(|literal| *literal = terms.substitute(*literal, &map));
        cube.literals.sort_unstable();
        cube
    }

    pub fn generalise(
        mut self,
        terms: &mut Terms,
        placeholders: &mut Placeholders,
        samples: &mut Samples,
        banned: &FxHashSet<Cube>,
        budget: &Budget,
    ) -> Result<Generalised, Stop> {
        let all = Subset::MAX.checked_shr(Subset::BITS - self.literals.len() as u32).unwrap_or(0);
        let (mut floor, mut nearest) = (0, None::<(u32, Hit)>);
        for _ in 0..tuning::HITTING_SET_ROUNDS {
            let mut best = (u32::MAX, None);
            self.nodes = 0;
            self.extend(0, all, 0, 0, floor, &mut best);
            budget.spend((self.nodes * (1 + self.needs.len() / 16)) as u64)?;
            let Some(subset) = best.1 else { break };
            floor = best.0;
            let Some(mut hit) = samples.hit(terms, &self.cube(subset))? else {
                let cube = self.canonical(terms, placeholders, subset);
                if !banned.contains(&cube) {
                    return Ok(Generalised::Cube(cube));
                }
                self.needs.push(all & !subset);
                continue;
            };
            let satisfied = self.satisfied(terms, samples, subset, &mut hit)?;
            self.needs.retain(|need| all & !satisfied & !need != 0);
            self.needs.push(all & !satisfied);
            if nearest.as_ref().is_none_or(|(count, _)| satisfied.count_ones() > *count) {
                nearest = Some((satisfied.count_ones(), hit));
            }
        }
        Ok(Generalised::Reachable(nearest.map(|(_, hit)| hit)))
    }
}
