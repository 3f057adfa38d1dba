//! One value for each field of some gates.

use super::gates::{Bit, Gate, Gates};

#[derive(Clone, Default)]
pub(super) struct Point {
    /// By field: the place of its value. A field beyond these has its first one.
    choices: Vec<u32>,
    /// By node: its value, once it is known.
    values: Vec<Option<bool>>,
}

impl Point {
    pub fn new(choices: Vec<u32>) -> Point {
        Point { choices, values: Vec::new() }
    }

    /// The place of the value of a field.
    pub fn choice(&self, field: usize) -> usize {
        self.choices.get(field).map_or(0, |&at| at as usize)
    }

    pub fn holds(&mut self, gates: &Gates, bit: Bit) -> bool {
        self.values.resize(gates.len(), None);
        self.value(gates, bit)
    }

    fn value(&mut self, gates: &Gates, bit: Bit) -> bool {
        let own = self.values[bit as usize / 2].unwrap_or_else(|| match gates.gate(bit) {
            Gate::False => false,
            &Gate::Input(field, at) => self.choice(field) == at as usize,
            Gate::And(operands) => operands.iter().all(|&operand| self.value(gates, operand)),
        });
        self.values[bit as usize / 2] = Some(own);
        own != (bit & 1 == 1)
    }

    /// The values of the bits, packed into words.
    pub fn row(&mut self, gates: &Gates, bits: &[Bit]) -> super::block::Row {
        let word = |bits: &[Bit]| bits.iter().rev().fold(0, |all, &bit| 2 * all + u64::from(self.holds(gates, bit)));
        bits.chunks(64).map(word).collect()
    }
}
