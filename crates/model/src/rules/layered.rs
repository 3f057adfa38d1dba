//! A list that only grows, and whose copies share the items that it had at some time.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(super) struct Layered<T> {
    shared: Arc<[T]>,
    own: Vec<T>,
}

impl<T> Default for Layered<T> {
    fn default() -> Self {
        Layered { shared: Arc::new([]), own: Vec::new() }
    }
}

impl<T: Clone> Layered<T> {
    pub fn len(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    pub fn push(&mut self, item: T) {
        self.own.push(item);
    }

    /// From now on, a copy costs nothing for the present items.
    pub fn share(&mut self) {
        self.shared = self.shared.iter().cloned().chain(std::mem::take(&mut self.own)).collect();
    }
}

impl<T> Index<usize> for Layered<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        self.shared.get(at).unwrap_or_else(|| &self.own[at - self.shared.len()])
    }
}

impl<T: Clone> IndexMut<usize> for Layered<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        match at.checked_sub(self.shared.len()) {
            Some(at) => &mut self.own[at],
            None => &mut Arc::make_mut(&mut self.shared)[at],
        }
    }
}
