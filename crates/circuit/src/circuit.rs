//! What the expression compiler needs from decision diagrams or clauses.

use hyperreg_model::rules::Value;
use smallvec::SmallVec;

/// The values of a term, each with the condition under which the term has it. Exactly one
/// condition holds in each state. No value occurs twice, and no condition is the constant false.
pub type Cases<Bit> = SmallVec<[(Value, Bit); 2]>;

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
}
