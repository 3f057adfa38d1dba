//! The lightest subset of some literals that no sampled state satisfies.
//!
//! Each state that satisfies a subset shows a set of literals of which a better subset must have
//! one: those that the state lacks. So the search looks for a lightest hitting set of all such
//! sets, and tests each that it finds on the samples.

use std::ops::Range;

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
}

fn places(subset: Subset) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(subset), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl Pool {
    /// A cube may name as many elements of a sort as the largest sampled instance has, and no more than `most`.
    pub fn new(
        terms: &Terms,
        placeholders: &Placeholders,
        weighted: &[(Term, u32)],
        samples: &Samples,
        most: usize,
    ) -> Pool {
        let mut pool = Pool { literals: Vec::new(), binders: Vec::new(), room: Vec::new() };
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
        pool.literals.sort_by_key(|&(_, weight, support)| weight + tuning::WEIGHT_OF_ELEMENT * support.count_ones());
        for sort in (0..terms.sorts.len() as u32).map(Sort) {
            let own = pool
                .binders
                .iter()
                .enumerate()
                .filter(|(_, (_, it))| *it == sort)
                .fold(0, |bits, (at, _)| bits | 1 << at);
            pool.room
                .push((own, samples.sizes().map(|sizes| sizes[sort.0 as usize].min(most) as u32).max().unwrap_or(0)));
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

    /// The lightest cube with at most `longest` literals that is neither sampled nor banned.
    pub fn generalise(&self, longest: usize, scene: Scene) -> Result<Generalised, Stop> {
        let all = Subset::MAX.checked_shr(Subset::BITS - self.literals.len() as u32).unwrap_or(0);
        let (needs, unmet, nearest, best) = Default::default();
        let mut walk =
            Walk { pool: self, scene, all, needs, unmet, nearest, best, bound: u32::MAX, work: 0, is_cut: true };
        let root = |room| Branch { chosen: 0, allowed: all, weight: 0, support: 0, room, inherited: 0..0, seen: 0 };
        for length in 1..=longest.min(tuning::SHORT_CUBE) {
            if std::mem::take(&mut walk.is_cut) && length as u32 * tuning::WEIGHT_OF_LITERAL < walk.bound {
                walk.visit(root(length))?;
            }
        }
        if walk.best.is_none() && longest > tuning::SHORT_CUBE {
            walk.work = 0;
            walk.visit(root(longest))?;
        }
        Ok(walk.best.map_or(Generalised::Reachable(walk.nearest.map(|(_, hit)| hit)), Generalised::Cube))
    }
}

/// What a subset is tested against.
pub(super) struct Scene<'a> {
    pub terms: &'a mut Terms,
    pub placeholders: &'a mut Placeholders,
    pub samples: &'a mut Samples,
    pub banned: &'a FxHashSet<Cube>,
    pub budget: &'a Budget,
}

/// The subsets that extend `chosen` by at most `room` of the allowed literals.
struct Branch {
    chosen: Subset,
    allowed: Subset,
    weight: u32,
    support: u32,
    room: usize,
    /// The needs that its parent left unmet, in [`Walk::unmet`], of the first `seen` ones.
    inherited: Range<usize>,
    seen: usize,
}

/// A search by branch and bound.
struct Walk<'a> {
    pool: &'a Pool,
    scene: Scene<'a>,
    all: Subset,
    /// A subset that no sample satisfies meets each of these.
    needs: Vec<Subset>,
    /// A stack with the unmet needs of each open branch.
    unmet: Vec<Subset>,
    /// The hit that satisfies the most literals, and their number.
    nearest: Option<(u32, Hit)>,
    best: Option<Cube>,
    /// The weight of the best cube.
    bound: u32,
    work: usize,
    /// Whether a branch has ended for want of room.
    is_cut: bool,
}

impl Walk<'_> {
    /// Tests a subset that meets all needs. It becomes the best one, or gives a further need.
    fn test(&mut self, subset: Subset, cost: u32) -> Result<Option<Subset>, Stop> {
        let Scene { terms, placeholders, samples, banned, .. } = &mut self.scene;
        self.work += tuning::WORK_OF_A_TEST;
        let Some(mut hit) = samples.hit(terms, &self.pool.cube(subset))? else {
            let cube = self.pool.canonical(terms, placeholders, subset);
            if banned.contains(&cube) {
                return Ok(Some(self.all & !subset));
            }
            (self.best, self.bound) = (Some(cube), cost);
            return Ok(None);
        };
        let satisfied = self.pool.satisfied(terms, samples, subset, &mut hit)?;
        if self.nearest.as_ref().is_none_or(|(count, _)| satisfied.count_ones() > *count) {
            self.nearest = Some((satisfied.count_ones(), hit));
        }
        Ok(Some(self.all & !satisfied))
    }

    fn visit(&mut self, mut branch: Branch) -> Result<(), Stop> {
        let (chosen, start) = (branch.chosen, self.unmet.len());
        let cost = branch.weight + tuning::WEIGHT_OF_ELEMENT * branch.support.count_ones();
        if cost >= self.bound || self.work > tuning::HITTING_SET_WORK || !self.pool.fits(branch.support) {
            return Ok(());
        }
        let work = 1 + (branch.inherited.len() + self.needs.len() - branch.seen) / 16;
        self.work += work;
        self.scene.budget.spend(work as u64)?;
        for at in branch.inherited {
            let need = self.unmet[at];
            if need & chosen == 0 {
                self.unmet.push(need);
            }
        }
        self.unmet.extend(self.needs[branch.seen..].iter().filter(|&&need| need & chosen == 0));
        if self.unmet.len() == start {
            let Some(need) = self.test(chosen, cost)? else { return Ok(()) };
            self.needs.push(need);
            self.unmet.push(need);
        }
        let (inherited, seen) = (start..self.unmet.len(), self.needs.len());
        let mut options = self.unmet[start] & branch.allowed;
        let is_last = branch.room <= 1 || cost + 2 * tuning::WEIGHT_OF_LITERAL >= self.bound;
        self.is_cut |= branch.room <= 1;
        for &need in &self.unmet[start..] {
            let own = need & branch.allowed;
            if is_last {
                options &= own;
            } else if own.count_ones() < options.count_ones() {
                options = own;
            }
        }
        for at in places(if branch.room == 0 { 0 } else { options }) {
            branch.allowed &= !(1 << at);
            let (_, own, names) = self.pool.literals[at];
            self.visit(Branch {
                chosen: chosen | 1 << at,
                allowed: branch.allowed,
                weight: branch.weight + own,
                support: branch.support | names,
                room: branch.room - 1,
                inherited: inherited.clone(),
                seen,
            })?;
        }
        self.unmet.truncate(start);
        Ok(())
    }
}
