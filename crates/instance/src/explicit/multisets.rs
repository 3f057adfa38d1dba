//! Puts the elements of each multiset in order, so that states that differ only in their places become one.

use std::cmp::Ordering;

use hyperreg_model::rules::{Multiset, Var};
use smallvec::SmallVec;

use super::layout::{Field, Layout};

/// One multiset of an instance.
#[derive(Debug)]
pub(super) struct Places {
    /// The slots of the first place. The first of them says whether it is held.
    pub slots: Vec<usize>,
    /// For each place in turn, the fields of such slots.
    fields: Vec<Field>,
    /// The bits that say which places are held: a word, a mask, and the place of its lowest bit.
    held: SmallVec<[(usize, u64, usize); 1]>,
}

impl Places {
    /// Each multiset of the variables. `is_followed` tells those that have values, none of which may be lazy.
    pub fn all(layout: &Layout, multisets: &[Multiset], is_followed: impl Fn(Var) -> bool) -> Vec<Places> {
        let (instance, mut all) = (&layout.instance, Vec::new());
        for multiset in multisets.iter().filter(|multiset| is_followed(multiset.held)) {
            let total = instance.slots(multiset.held).len();
            let count = instance.indices(multiset.held).last().map_or(1, |places| places.count(&instance.sizes));
            let slots_at = |place: usize| {
                multiset.variables().filter(|&variable| is_followed(variable)).flat_map(move |variable| {
                    let (first, each) = (instance.slots(variable).start, instance.slots(variable).len() / total);
                    first + place * each..first + (place + 1) * each
                })
            };
            for first in (0..total).step_by(count) {
                let slots: Vec<usize> = slots_at(first).collect();
                let fields: Vec<Field> =
                    (first..first + count).flat_map(slots_at).map(|it| layout.fields[it]).collect();
                let mut held = SmallVec::<[(usize, u64, usize); 1]>::new();
                for (place, field) in fields.iter().step_by(slots.len()).enumerate() {
                    match held.last_mut().filter(|last| last.0 == field.word as usize) {
                        Some(last) => last.1 |= 1 << field.shift,
                        None => held.push((field.word as usize, 1 << field.shift, place)),
                    }
                }
                all.push(Places { slots, fields, held });
            }
        }
        all
    }

    /// The fields of a place, in the order of [`Places::slots`].
    #[inline]
    pub fn fields(&self, place: usize) -> &[Field] {
        &self.fields[place * self.slots.len()..][..self.slots.len()]
    }

    /// Visits the places that are held, in order. `visit` may change the state up to the place that it is given.
    #[inline]
    pub fn for_each_held<S: AsRef<[u64]>>(&self, mut state: S, mut visit: impl FnMut(&mut S, usize)) {
        for &(word, mask, first) in &self.held {
            let mut bits = (state.as_ref()[word] & mask) >> mask.trailing_zeros();
            while bits != 0 {
                visit(&mut state, first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }

    /// Visits the state with each element in turn at the first place, but for one that equals the one there before.
    #[inline]
    pub fn with_each_first(&self, state: &[u64], moved: &mut Vec<u64>, mut visit: impl FnMut(&[u64])) {
        let mut is_first = true;
        self.for_each_held(state, |_, place| {
            if std::mem::take(&mut is_first) {
                state.clone_into(moved);
            } else if self.compare(moved, 0, place).is_eq() {
                return;
            }
            if place != 0 {
                self.swap(moved, 0, place);
            }
            visit(moved);
        });
    }

    fn swap(&self, state: &mut [u64], one: usize, other: usize) {
        for (one, other) in self.fields(one).iter().zip(self.fields(other)) {
            let differing = one.get(state) ^ other.get(state);
            state[one.word as usize] ^= differing << one.shift;
            state[other.word as usize] ^= differing << other.shift;
        }
    }

    fn compare(&self, state: &[u64], one: usize, other: usize) -> Ordering {
        let codes = |place: usize| self.fields(place)[1..].iter().map(|field| field.get(state));
        codes(one).cmp(codes(other))
    }

    /// Moves the elements to the first places, in ascending order. Few are out of order after one step.
    #[inline]
    pub fn sort(&self, state: &mut [u64]) {
        let mut sorted = 0;
        self.for_each_held(state, |state, place| {
            if place != sorted {
                self.swap(state, sorted, place);
            }
            for at in (0..sorted).rev() {
                if self.compare(state, at, at + 1).is_le() {
                    break;
                }
                self.swap(state, at, at + 1);
            }
            sorted += 1;
        });
    }
}
