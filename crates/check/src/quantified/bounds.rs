//! The literals of linear inequalities, and the clauses between those that differ only in their constant.

use std::collections::BTreeMap;

use hyperreg_solvers::{Builder, Lit};
use rustc_hash::FxHashMap;

use super::logic::Linear;

/// By a combination without a constant, and then by a constant: that the two add up to at least 0.
#[derive(Default)]
pub(super) struct Bounds(FxHashMap<Linear, BTreeMap<i64, Lit>>);

impl Bounds {
    /// That a combination is at least 0. This implies the same with any greater constant. Of a combination that has
    /// overflowed, nothing is known.
    pub fn non_negative(&mut self, builder: &mut Builder, linear: super::Checked<Linear>) -> Lit {
        let Ok((linear, is_opposite)) = linear.and_then(|linear| linear.normal()) else { return builder.fresh() };
        if let Some(number) = linear.as_number() {
            return Builder::constant(number >= 0);
        }
        let (known, constant) = (self.0.entry(linear.base()).or_default(), linear.constant());
        let lit = known.get(&constant).copied().unwrap_or_else(|| {
            let lit = builder.fresh();
            known.range(..constant).next_back().into_iter().for_each(|(_, &stronger)| builder.clause([!stronger, lit]));
            known.range(constant..).take(1).for_each(|(_, &weaker)| builder.clause([!lit, weaker]));
            known.insert(constant, lit);
            lit
        });
        if is_opposite { !lit } else { lit }
    }

    /// That the first is equal to the second, below it, and above it.
    pub fn compare(&mut self, builder: &mut Builder, left: &Linear, right: &Linear) -> [Lit; 3] {
        let is_below = !self.non_negative(builder, left.clone().plus(-1, right));
        let is_above = !self.non_negative(builder, right.clone().plus(-1, left));
        [builder.and([!is_below, !is_above]), is_below, is_above]
    }
}
