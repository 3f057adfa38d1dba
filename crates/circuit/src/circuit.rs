//! What the expression compiler needs from decision diagrams or clauses.

use hyperreg_model::rules::Value;
use smallvec::SmallVec;

/// The values of a term, each with the condition under which the term has it. Exactly one
/// condition holds in each state. No value occurs twice, and no condition is the constant false.
pub type Cases<Bit> = SmallVec<[(Value, Bit); 2]>;

/// How the values of two terms are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Equal,
    /// Both are numbers, and the first is the smaller.
    Less,
}

/// Boolean functions of the slots of an instance. Gates must fold constants.
pub trait Circuit {
    type Bit: Clone + PartialEq;

    fn constant(&mut self, value: bool) -> Self::Bit;
    fn not(&mut self, bit: &Self::Bit) -> Self::Bit;
    fn and(&mut self, bits: &[Self::Bit]) -> Self::Bit;
    fn or(&mut self, bits: &[Self::Bit]) -> Self::Bit;
    /// The values of a slot on a trace. A choice is read on trace 0.
    fn slot(&mut self, trace: usize, slot: usize) -> Cases<Self::Bit>;

    /// Where an element of the instance exists. A circuit can so cover the smaller instances too, which lack the last
    /// elements of a sort. Quantifiers, counts, ends and neighbours pass over those.
    fn exists(&mut self, _element: Value) -> Self::Bit {
        self.constant(true)
    }

    /// Hears that a bit compares two numbers, which clauses can say in a better way than its gates do.
    fn note_comparison(&mut self, _bit: &Self::Bit, _relation: Relation, _sides: [Cases<Self::Bit>; 2]) {}
}
