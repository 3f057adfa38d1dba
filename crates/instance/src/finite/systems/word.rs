//! Integers whose bits are guards.

use hyperreg_automata::{Bdd, Bdds};
use hyperreg_model::word::{WordOperator, WordType};
use smallvec::{SmallVec, smallvec};

/// Two's complement, least significant bit first. The last bit is the sign, and repeats for ever.
#[derive(Clone, Debug)]
pub(super) struct Word(SmallVec<[Bdd; 8]>);

impl Word {
    fn new(bits: impl IntoIterator<Item = Bdd>) -> Word {
        let mut bits: SmallVec<[Bdd; 8]> = bits.into_iter().collect();
        while matches!(bits[..], [.., before, last] if before == last) {
            bits.pop();
        }
        Word(bits)
    }

    pub fn constant(number: i128) -> Word {
        let width = 129 - (if number < 0 { !number } else { number }).leading_zeros();
        Word((0..width).map(|bit| Bdd::constant(number >> bit & 1 == 1)).collect())
    }

    pub fn unsigned(bits: impl IntoIterator<Item = Bdd>) -> Word {
        Word::new(bits.into_iter().chain([Bdd::FALSE]))
    }

    fn bit(&self, index: usize) -> Bdd {
        self.0[index.min(self.0.len() - 1)]
    }

    fn sign(&self) -> Bdd {
        self.bit(usize::MAX)
    }

    fn pairs(&self, other: &Word, extra: usize) -> impl DoubleEndedIterator<Item = (Bdd, Bdd)> {
        (0..self.0.len().max(other.0.len()) + extra).map(|index| (self.bit(index), other.bit(index)))
    }

    pub fn nonzero(&self, g: &Bdds) -> Bdd {
        self.0.iter().fold(Bdd::FALSE, |any, &bit| g.or(any, bit))
    }

    pub fn equals(&self, g: &Bdds, other: &Word) -> Bdd {
        self.pairs(other, 0).fold(Bdd::TRUE, |same, (own, other)| g.and(same, g.iff(own, other)))
    }

    pub fn less(&self, g: &Bdds, other: &Word) -> Bdd {
        let below = self.pairs(other, 0).fold(Bdd::FALSE, |less, (own, other)| g.ite(g.iff(own, other), less, other));
        g.ite(g.iff(self.sign(), other.sign()), below, self.sign())
    }

    /// Both ends included.
    pub fn between(&self, g: &Bdds, low: i128, high: i128) -> Bdd {
        g.and(!self.less(g, &Word::constant(low)), !Word::constant(high).less(g, self))
    }

    /// This word where the test holds, and the other elsewhere.
    pub fn when(&self, g: &Bdds, test: Bdd, otherwise: &Word) -> Word {
        Word::new(self.pairs(otherwise, 0).map(|(then, otherwise)| g.ite(test, then, otherwise)))
    }

    fn sum(&self, g: &Bdds, other: &Word, adds: bool) -> Word {
        let mut carry = Bdd::constant(!adds);
        Word::new(self.pairs(other, 1).map(|(own, other)| {
            let same = g.iff(own, other.signed(adds));
            let bit = g.iff(same, carry);
            carry = g.ite(same, own, carry);
            bit
        }))
    }

    pub fn add(&self, g: &Bdds, other: &Word) -> Word {
        self.sum(g, other, true)
    }

    pub fn subtract(&self, g: &Bdds, other: &Word) -> Word {
        self.sum(g, other, false)
    }

    fn negate_if(&self, g: &Bdds, test: Bdd) -> Word {
        if test.is_false() { self.clone() } else { Word::constant(0).subtract(g, self).when(g, test, self) }
    }

    fn doubled(&self, lowest: Bdd) -> Word {
        Word::new([lowest].into_iter().chain(self.0.iter().copied()))
    }

    pub fn multiply(&self, g: &Bdds, other: &Word) -> Word {
        let times = |bit: Bdd| self.when(g, bit, &Word::constant(0));
        let signed = Word::constant(0).subtract(g, &times(other.sign()));
        other.0.iter().rev().skip(1).fold(signed, |product, &bit| product.doubled(Bdd::FALSE).add(g, &times(bit)))
    }

    /// The quotient, rounded toward zero, and the remainder. Both mean nothing where the divisor is 0.
    pub fn divide(&self, g: &Bdds, divisor: &Word) -> (Word, Word) {
        let (dividend, size) = (self.negate_if(g, self.sign()), divisor.negate_if(g, divisor.sign()));
        let (mut quotient, mut rest) = (Word::constant(0), Word::constant(0));
        for &bit in dividend.0.iter().rev() {
            rest = rest.doubled(bit);
            let fits = !rest.less(g, &size);
            rest = rest.subtract(g, &size).when(g, fits, &rest);
            quotient = quotient.doubled(fits);
        }
        (quotient.negate_if(g, !g.iff(self.sign(), divisor.sign())), rest.negate_if(g, self.sign()))
    }

    /// The lowest bits, read as a word of this type.
    fn wrapped(&self, word: WordType) -> Word {
        Word::new((0..word.width as usize).map(|index| self.bit(index)).chain((!word.signed).then_some(Bdd::FALSE)))
    }

    fn shifted_left(&self, places: usize) -> Word {
        Word::new(std::iter::repeat_n(Bdd::FALSE, places).chain(self.0.iter().copied()))
    }

    fn shifted_right(&self, places: usize) -> Word {
        Word::new((0..self.0.len()).map(|index| self.bit(index + places)))
    }

    /// An operation of NuSMV's words. A shift means nothing unless it is by 0 up to `width` places.
    pub fn apply(&self, g: &Bdds, op: WordOperator, word: WordType, other: &Word) -> Word {
        let bitwise = |op: &dyn Fn(Bdd, Bdd) -> Bdd| Word::new(self.pairs(other, 0).map(|(own, other)| op(own, other)));
        let shift = |by: fn(&Word, usize) -> Word| {
            let stages = 0..=word.width.ilog2() as usize;
            stages.fold(self.clone(), |moved, stage| {
                by(&moved, 1 << stage).wrapped(word).when(g, other.bit(stage), &moved)
            })
        };
        let result = match op {
            WordOperator::Cast => self.clone(),
            WordOperator::Add => self.add(g, other),
            WordOperator::Subtract => self.subtract(g, other),
            // The high bits of a product have the largest diagrams, so they are never built.
            WordOperator::Multiply => (0..word.width as usize).fold(Word::constant(0), |product, index| {
                let part = self.shifted_left(index).wrapped(word).when(g, other.bit(index), &Word::constant(0));
                product.add(g, &part).wrapped(word)
            }),
            WordOperator::And => bitwise(&|own, other| g.and(own, other)),
            WordOperator::Or => bitwise(&|own, other| g.or(own, other)),
            WordOperator::Xor => bitwise(&|own, other| !g.iff(own, other)),
            WordOperator::ShiftLeft => shift(Word::shifted_left),
            WordOperator::ShiftRight => shift(Word::shifted_right),
        };
        result.wrapped(word)
    }

    /// The word cut to the bits of an `i128`, and where that changes nothing.
    pub fn clipped(mut self, g: &Bdds) -> (Word, Bdd) {
        let fits = g.all(self.0.iter().skip(128).map(|&bit| g.iff(bit, self.bit(127))));
        self.0.truncate(128);
        (self, fits)
    }
}

impl From<Bdd> for Word {
    fn from(truth: Bdd) -> Word {
        Word(smallvec![truth, Bdd::FALSE])
    }
}
