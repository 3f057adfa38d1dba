//! A set of coded states, numbered in the order of their arrival. Whole states are kept and compared.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use hyperreg_budget::{Budget, Stop};

const NO_PARENT: u32 = u32::MAX;
/// Smaller tables grow without asking the budget.
const SMALL: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Store {
    words: usize,
    states: Vec<u64>,
    /// By state: the one from which it was first reached.
    parents: Vec<u32>,
    numbers: HashTable<u32>,
}

#[inline]
fn hash(state: &[u64]) -> u64 {
    // No product waits for another. Each place has its own offset, so that words cannot trade places.
    let (mut sum, mut offset) = (0u64, 0x243f_6a88_85a3_08d3u64);
    for &word in state {
        let product = u128::from(word ^ offset) * u128::from(0x9e37_79b9_7f4a_7c15 ^ offset << 1);
        sum = sum.wrapping_add(product as u64 ^ (product >> 64) as u64);
        offset = offset.wrapping_add(0xd6e8_feb8_6659_fd93);
    }
    sum
}

/// Cheaper than a call of `memcmp` for a few words.
#[inline]
fn same(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).all(|(left, right)| left == right)
}

impl Store {
    pub fn new(words: usize) -> Store {
        Store { words, states: Vec::new(), parents: Vec::new(), numbers: HashTable::new() }
    }

    pub fn clear(&mut self) {
        self.states.clear();
        self.parents.clear();
        self.numbers.clear();
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    #[inline]
    pub fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.words..][..self.words]
    }

    /// `None` for an initial state.
    pub fn parent(&self, number: usize) -> Option<usize> {
        Some(self.parents[number]).filter(|&parent| parent != NO_PARENT).map(|parent| parent as usize)
    }

    #[inline]
    pub fn contains(&self, state: &[u64]) -> bool {
        self.numbers.find(hash(state), |&number| same(self.state(number as usize), state)).is_some()
    }

    /// The number of the state, which is added if it is new.
    #[inline]
    pub fn insert(&mut self, state: &[u64], parent: Option<usize>, budget: &Budget) -> Result<usize, Stop> {
        if self.len() == self.numbers.capacity() {
            self.grow(budget)?;
        }
        let (states, words, number) = (&self.states, self.words, self.len());
        let stored = |&number: &u32| &states[number as usize * words..][..words];
        match self.numbers.entry(hash(state), |known| same(stored(known), state), |known| hash(stored(known))) {
            Entry::Occupied(known) => return Ok(*known.get() as usize),
            Entry::Vacant(place) => place.insert(number as u32),
        };
        self.states.extend_from_slice(state);
        self.parents.push(parent.map_or(NO_PARENT, |parent| parent as u32));
        Ok(number)
    }

    /// Doubles the room. The table is rebuilt from the states, in order, so the old one can go first.
    #[cold]
    fn grow(&mut self, budget: &Budget) -> Result<(), Stop> {
        let length = self.len();
        if length >= 1 << 31 {
            return Err(Stop::Memory);
        }
        if length * self.words > SMALL {
            budget.reserve(length * 12)?;
        }
        let more = length.max(28);
        self.states.try_reserve_exact(more * self.words).map_err(|_| Stop::Memory)?;
        self.parents.try_reserve_exact(more).map_err(|_| Stop::Memory)?;
        self.numbers = HashTable::new();
        self.numbers.reserve(length + more, |_| 0);
        for (number, state) in self.states.chunks_exact(self.words).enumerate() {
            self.numbers.insert_unique(hash(state), number as u32, |_| 0);
        }
        Ok(())
    }
}
