//! Puts the elements of each multiset in order, so that states that differ only in their places become one.
//!
//! They go to the last places. A rule adds an element at the first free place, so it then does the same however many
//! there are, and its [decision tree](super::outcomes) stays small.

use std::cmp::Ordering;

use hyperreg_model::rules::{Instance, Multiset, Var};
use smallvec::SmallVec;

use super::layout::{Field, Layout, pieces};

/// One multiset of an instance: for each place its slots, of which the first says whether it is held.
pub(super) type Slots = Vec<Vec<usize>>;

/// Each multiset of the variables. `is_followed` tells those that have values, none of which may be lazy.
pub(super) fn slots_of(instance: &Instance, multisets: &[Multiset], is_followed: impl Fn(Var) -> bool) -> Vec<Slots> {
    let mut all = Vec::new();
    for multiset in multisets.iter().filter(|multiset| is_followed(multiset.held)) {
        let total = instance.slots(multiset.held).len();
        let count = instance.indices(multiset.held).last().map_or(1, |places| places.count(&instance.sizes));
        let slots_at = |place: usize| {
            let slots = multiset.variables().filter(|&variable| is_followed(variable)).flat_map(|variable| {
                let (first, each) = (instance.slots(variable).start, instance.slots(variable).len() / total);
                first + place * each..first + (place + 1) * each
            });
            slots.collect()
        };
        all.extend((0..total).step_by(count).map(|first| (first..first + count).map(slots_at).collect()));
    }
    all
}

/// One multiset in a layout that keeps the parts of each element together.
#[derive(Debug)]
pub(super) struct Places {
    /// The slots of the first place.
    pub slots: Vec<usize>,
    /// For each place in turn, the fields of such slots.
    fields: Vec<Field>,
    /// For each place in turn, `width` fields that cover its element.
    pieces: Vec<Field>,
    width: usize,
    count: usize,
    /// The bits that say which places are held: a word, a mask, and the place of its lowest bit.
    held: SmallVec<[(usize, u64, usize); 1]>,
}

#[inline(always)]
fn exchange(state: &mut [u64], one: &Field, other: &Field) {
    let differing = one.get(state) ^ other.get(state);
    state[one.word as usize] ^= differing << one.shift;
    state[other.word as usize] ^= differing << other.shift;
}

impl Places {
    pub fn new(layout: &Layout, places: &Slots) -> Places {
        let mut held = SmallVec::<[(usize, u64, usize); 1]>::new();
        for (place, field) in places.iter().map(|slots| layout.fields[slots[0]]).enumerate() {
            match held.last_mut().filter(|last| last.0 == field.word as usize) {
                Some(last) => last.1 |= 1 << field.shift,
                None => held.push((field.word as usize, 1 << field.shift, place)),
            }
        }
        let joined = |piece: &[usize]| {
            let width: u8 = piece.iter().map(|&slot| layout.fields[slot].width()).sum();
            Field { mask: u64::MAX >> (64 - width), ..layout.fields[piece[0]] }
        };
        let fields = places.iter().flatten().map(|&slot| layout.fields[slot]).collect();
        let pieces: Vec<Field> =
            places.iter().flat_map(|slots| pieces(&layout.fields, &slots[1..])).map(joined).collect();
        let (width, count) = (pieces.len() / places.len(), places.len());
        Places { slots: places[0].clone(), fields, pieces, width, count, held }
    }

    /// The fields of a place, in the order of [`Places::slots`].
    #[inline]
    pub fn fields(&self, place: usize) -> &[Field] {
        &self.fields[place * self.slots.len()..][..self.slots.len()]
    }

    /// Visits the places that are held, the last first. `visit` may change its place and the later ones.
    #[inline(always)]
    pub fn for_each_held<S: AsRef<[u64]>>(&self, mut state: S, mut visit: impl FnMut(&mut S, usize)) {
        for &(word, mask, first) in self.held.iter().rev() {
            let mut bits = (state.as_ref()[word] & mask) >> mask.trailing_zeros();
            while bits != 0 {
                visit(&mut state, first + bits.ilog2() as usize);
                bits ^= 1 << bits.ilog2();
            }
        }
    }

    /// Visits the state with each element in turn at the first place, but for one that equals the one there before.
    #[inline]
    pub fn with_each_first(&self, state: &[u64], moved: &mut Vec<u64>, mut visit: impl FnMut(&[u64])) {
        let (is_held, mut is_copied) = (self.fields[0].get(state) == 1, false);
        if is_held {
            state.clone_into(moved);
            visit(moved);
        }
        self.for_each_held(state, |_, place| {
            if !is_held && !std::mem::replace(&mut is_copied, true) {
                state.clone_into(moved);
                self.relocate(moved, place, 0);
            } else if self.compare(moved, 0, place).is_ne() {
                self.swap(moved, 0, place);
            } else {
                return;
            }
            visit(moved);
        });
    }

    /// Moves an element to a free place.
    #[inline]
    fn relocate(&self, state: &mut [u64], from: usize, to: usize) {
        exchange(state, &self.fields[from * self.slots.len()], &self.fields[to * self.slots.len()]);
        self.swap(state, from, to);
    }

    /// Exchanges the elements of two places.
    #[inline(always)]
    fn swap(&self, state: &mut [u64], one: usize, other: usize) {
        for piece in 0..self.width {
            exchange(state, &self.pieces[one * self.width + piece], &self.pieces[other * self.width + piece]);
        }
    }

    #[inline(always)]
    fn compare(&self, state: &[u64], one: usize, other: usize) -> Ordering {
        for piece in 0..self.width {
            let code = |place: usize| self.pieces[place * self.width + piece].get(state);
            if code(one) != code(other) {
                return code(one).cmp(&code(other));
            }
        }
        Ordering::Equal
    }

    /// Moves the elements to the last places, in ascending order. Few are out of order after one step.
    #[inline(always)]
    pub fn sort(&self, state: &mut [u64]) {
        let mut first = self.count;
        self.for_each_held(state, |state, place| {
            first -= 1;
            if place != first {
                self.relocate(state, place, first);
            }
            let mut at = first;
            while at + 1 < self.count && self.compare(state, at, at + 1).is_gt() {
                self.swap(state, at, at + 1);
                at += 1;
            }
        });
    }
}
