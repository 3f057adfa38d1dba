//! Numbers things in the order in which they are first seen.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A set whose items have numbers. It only grows, so a number stays valid.
#[derive(Clone, Debug)]
pub struct Numbering<T>(IndexSet<T, FxBuildHasher>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering(IndexSet::default())
    }
}

impl<T: Eq + Hash> Numbering<T> {
    /// The number of the item, which is the next free one if the item is new.
    pub fn number(&mut self, item: T) -> usize {
        self.0.insert_full(item).0
    }
}

impl<T> std::ops::Deref for Numbering<T> {
    type Target = IndexSet<T, FxBuildHasher>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
