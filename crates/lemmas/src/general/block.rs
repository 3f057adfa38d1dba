//! One bit for each of some hundred states, so that one operation serves them all.

use std::ops::{BitAnd, BitOr, Not};

use super::gates::{Bit, TRUE};

const WORDS: usize = 8;
/// The states of a block.
pub(super) const LANES: usize = 64 * WORDS;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Block([u64; WORDS]);

/// A state: one bit for each input of the state.
pub(super) type Row = smallvec::SmallVec<[u64; 4]>;

/// Whether the bit of a value holds in a state.
pub(super) fn has(row: &Row, bit: Bit) -> bool {
    let Some(input) = (bit as usize / 2).checked_sub(1) else { return bit == TRUE };
    row[input / 64] >> (input % 64) & 1 != u64::from(bit & 1)
}

/// The places of the bits that are set.
#[inline]
pub(super) fn ones(word: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Block {
    pub const NONE: Block = Block([0; WORDS]);
    pub const ALL: Block = Block([u64::MAX; WORDS]);

    pub fn random(rng: &mut fastrand::Rng) -> Block {
        Block(std::array::from_fn(|_| rng.u64(..)))
    }

    /// The first so many lanes.
    pub fn first(count: usize) -> Block {
        Block(std::array::from_fn(|at| !u64::MAX.checked_shl(count.saturating_sub(64 * at) as u32).unwrap_or(0)))
    }

    /// Written out, so that it becomes vector instructions in every build.
    #[inline(always)]
    fn zip(self, Block(other): Block, op: impl Fn(u64, u64) -> u64) -> Block {
        let ([a, b, c, d, e, f, g, h], [s, t, u, v, w, x, y, z]) = (self.0, other);
        Block([op(a, s), op(b, t), op(c, u), op(d, v), op(e, w), op(f, x), op(g, y), op(h, z)])
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let [a, b, c, d, e, f, g, h] = self.0;
        a | b | c | d | e | f | g | h == 0
    }

    #[inline(always)]
    pub fn negated_if(self, is_negated: bool) -> Block {
        self.zip(self, |word, _| word ^ u64::from(is_negated).wrapping_neg())
    }

    /// This block, with the other's bits in the given lanes.
    #[inline(always)]
    pub fn with(self, lanes: Block, other: Block) -> Block {
        (self & !lanes) | (other & lanes)
    }

    /// The same bits in other lanes.
    pub fn rotated(mut self, turn: u32) -> Block {
        self.0.rotate_left(turn as usize / 64);
        Block(self.0.map(|word| word.rotate_left(turn)))
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn lanes(self) -> impl Iterator<Item = usize> {
        (0..WORDS).flat_map(move |word| ones(self.0[word]).map(move |at| 64 * word + at))
    }
}

impl BitAnd for Block {
    type Output = Block;

    #[inline(always)]
    fn bitand(self, other: Block) -> Block {
        self.zip(other, |own, theirs| own & theirs)
    }
}

impl BitOr for Block {
    type Output = Block;

    #[inline(always)]
    fn bitor(self, other: Block) -> Block {
        self.zip(other, |own, theirs| own | theirs)
    }
}

impl Not for Block {
    type Output = Block;

    #[inline(always)]
    fn not(self) -> Block {
        self.negated_if(true)
    }
}

/// Mirrors a square of bits in its diagonal, by exchanging ever smaller squares.
fn transpose(square: &mut [u64; 64]) {
    let (mut width, mut mask) = (32, u64::from(u32::MAX));
    while width > 0 {
        for pair in square.chunks_exact_mut(2 * width) {
            let (upper, lower) = pair.split_at_mut(width);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> width ^ *lower) & mask;
                (*upper, *lower) = (*upper ^ difference << width, *lower ^ difference);
            }
        }
        width /= 2;
        mask ^= mask << width;
    }
}

/// A block for each of so many inputs, with one row in each lane.
pub(super) fn columns(rows: &[&Row], inputs: usize) -> Vec<Block> {
    let mut columns = vec![Block::NONE; inputs];
    for (word, rows) in rows.chunks(64).enumerate() {
        for (part, columns) in columns.chunks_mut(64).enumerate() {
            let mut square = std::array::from_fn(|at| rows.get(at).map_or(0, |row| row[part]));
            transpose(&mut square);
            columns.iter_mut().zip(square).for_each(|(column, bits)| column.0[word] = bits);
        }
    }
    columns
}

/// The rows in some lanes of the columns.
pub(super) fn rows(columns: &[Block], lanes: Block) -> Vec<Row> {
    let mut rows = Vec::new();
    for word in (0..WORDS).filter(|&word| lanes.0[word] != 0) {
        let square = |columns: &[Block]| {
            let mut square = std::array::from_fn(|at| columns.get(at).map_or(0, |column| column.0[word]));
            transpose(&mut square);
            square
        };
        let squares: Vec<[u64; 64]> = columns.chunks(64).map(square).collect();
        rows.extend(ones(lanes.0[word]).map(|lane| squares.iter().map(|square| square[lane]).collect::<Row>()));
    }
    rows
}
