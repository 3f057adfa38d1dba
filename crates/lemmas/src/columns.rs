//! Many states at once, as one column of bits for each condition. Testing a conjunction on all of
//! them is then a few ANDs for each 64 states.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::budget::Budget;
use crate::circuit::{Cases, Circuit, Compiler};
use crate::explicit::Layout;
use crate::model::rules::{Kind, Terms, Value, Var};

/// Twice the place of a stored column, plus one for its complement. The first stored column is all zeros.
pub(super) type Column = u32;
const NEVER: Column = 0;
const ALWAYS: Column = 1;

pub(super) struct Columns {
    layout: Arc<Layout>,
    /// Coded states. Copies of the first fill the last word of each column.
    states: Vec<u64>,
    pub count: usize,
    pub words: usize,
    stored: Vec<u64>,
    slots: Vec<Option<Cases<Column>>>,
}

impl Columns {
    /// A compiler over some states, of which there is at least one. Each choice has its first value.
    pub fn over(terms: &Terms, layout: &Arc<Layout>, mut states: Vec<u64>, budget: &Budget) -> Compiler<Columns> {
        let (instance, count) = (&layout.instance, states.len() / layout.words);
        let words = count.div_ceil(64);
        (count..64 * words).for_each(|_| states.extend_from_within(..layout.words));
        let mut slots = vec![None; instance.all_slots];
        for (variable, at) in terms.variables.iter().zip(0..).filter(|(variable, _)| variable.kind == Kind::Choice) {
            let first = variable.domain.values(&instance.sizes).next();
            slots[instance.slots(Var(at))].fill(first.map(|value| smallvec![(value, ALWAYS)]));
        }
        let columns = Columns { layout: layout.clone(), states, count, words, stored: vec![0; words], slots };
        Compiler::new(columns, instance.clone(), budget)
    }

    pub fn state(&self, number: usize) -> &[u64] {
        &self.states[number * self.layout.words..][..self.layout.words]
    }

    #[inline]
    pub fn word(&self, column: Column, at: usize) -> u64 {
        self.stored[(column / 2) as usize * self.words + at] ^ u64::from(column & 1).wrapping_neg()
    }

    pub fn holds(&self, column: Column, state: usize) -> bool {
        self.word(column, state / 64) >> (state % 64) & 1 == 1
    }

    /// The first word in which some states satisfy all the columns, and those states.
    pub fn meet(&self, columns: &[Column]) -> Option<(usize, u64)> {
        let all = |at: usize| {
            columns
                .iter()
                .try_fold(u64::MAX, |bits, &column| Some(bits & self.word(column, at)).filter(|&bits| bits != 0))
        };
        if columns.contains(&NEVER) { None } else { (0..self.words).find_map(|at| Some((at, all(at)?))) }
    }

    /// The column that was stored last, or a constant in its place.
    fn finish(&mut self) -> Column {
        let start = self.stored.len() - self.words;
        let constant = [(0, NEVER), (u64::MAX, ALWAYS)]
            .into_iter()
            .find(|(bits, _)| self.stored[start..].iter().all(|word| word == bits));
        constant.map_or((2 * start / self.words) as Column, |(_, column)| {
            self.stored.truncate(start);
            column
        })
    }
}

impl Circuit for Columns {
    type Bit = Column;

    fn constant(&mut self, value: bool) -> Column {
        Column::from(value)
    }

    fn not(&mut self, bit: &Column) -> Column {
        bit ^ 1
    }

    fn and(&mut self, bits: &[Column]) -> Column {
        let inputs: SmallVec<[Column; 8]> = bits.iter().copied().filter(|&bit| bit != ALWAYS).collect();
        match inputs[..] {
            [] => return ALWAYS,
            [only] => return only,
            _ if inputs.contains(&NEVER) => return NEVER,
            _ => {}
        }
        let start = self.stored.len();
        self.stored.resize(start + self.words, u64::MAX);
        let (old, new) = self.stored.split_at_mut(start);
        for input in inputs {
            let flip = u64::from(input & 1).wrapping_neg();
            new.iter_mut()
                .zip(&old[(input / 2) as usize * self.words..])
                .for_each(|(word, other)| *word &= other ^ flip);
        }
        self.finish()
    }

    fn or(&mut self, bits: &[Column]) -> Column {
        self.and(&bits.iter().map(|bit| bit ^ 1).collect::<SmallVec<[Column; 8]>>()) ^ 1
    }

    fn slot(&mut self, _: usize, slot: usize) -> Cases<Column> {
        if let Some(cases) = &self.slots[slot] {
            return cases.clone();
        }
        let mut by_code: Vec<Option<(Value, Vec<u64>)>> = Vec::new();
        for (number, state) in self.states.chunks_exact(self.layout.words).enumerate() {
            let code = self.layout.code(state, slot);
            if code >= by_code.len() {
                by_code.resize(code + 1, None);
            }
            let (_, column) =
                by_code[code].get_or_insert_with(|| (self.layout.value(state, slot), vec![0; self.words]));
            column[number / 64] |= 1 << (number % 64);
        }
        let store = |(value, column): (Value, Vec<u64>)| {
            self.stored.extend(column);
            (value, self.finish())
        };
        let cases: Cases<Column> = by_code.into_iter().flatten().map(store).collect();
        self.slots[slot] = Some(cases.clone());
        cases
    }
}

/// One state with its choices.
pub(super) struct Point(pub Vec<Value>);

impl Circuit for Point {
    type Bit = bool;

    fn constant(&mut self, value: bool) -> bool {
        value
    }

    fn not(&mut self, bit: &bool) -> bool {
        !bit
    }

    fn and(&mut self, bits: &[bool]) -> bool {
        bits.iter().all(|&bit| bit)
    }

    fn or(&mut self, bits: &[bool]) -> bool {
        bits.contains(&true)
    }

    fn slot(&mut self, _: usize, slot: usize) -> Cases<bool> {
        smallvec![(self.0[slot], true)]
    }
}
