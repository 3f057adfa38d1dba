//! The clauses of a lemma in an instance.
//!
//! One clause for each tuple of elements would be too many: a lemma about two messages can have nine variables. But
//! each literal has only a few of them. So a variable is first quantified within just the literals that have it, which
//! gives a new literal about their other variables. This is Dechter's bucket elimination.

use hyperreg_budget::Stop;
use hyperreg_circuit::Circuit;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Search;
use super::block::ones;
use super::cube::{Cube, Tuple};
use super::gates::{Bit, FALSE, TRUE};
use super::world::Time;

/// Bits that all hold for some elements.
type Conjunction = SmallVec<[Bit; 10]>;

/// A condition on some variables of a cube, as a bit for each tuple of their elements.
struct Factor {
    support: u64,
    /// The last variable changes fastest.
    bits: Vec<Bit>,
}

/// The number of elements for each variable of a cube.
struct Sizes(Vec<usize>);

impl Sizes {
    fn count(&self, support: u64) -> usize {
        ones(support).fold(1, |count, at| count.saturating_mul(self.0[at]))
    }

    /// Each way to give elements to these variables, in the order of [`Factor::bits`].
    fn tuples(&self, support: u64) -> impl Iterator<Item = Tuple> {
        let order = ones(support).collect_vec();
        std::iter::successors(Some([0; 64]), move |tuple: &Tuple| {
            let mut tuple = *tuple;
            for &at in order.iter().rev() {
                tuple[at] = (tuple[at] + 1) % self.0[at] as u8;
                if tuple[at] != 0 {
                    return Some(tuple);
                }
            }
            None
        })
    }

    /// The bits of the factors at a tuple, unless one is plainly false.
    fn conjunction(&self, factors: &[Factor], tuple: &Tuple) -> Option<Conjunction> {
        let place = |support| ones(support).fold(0, |place, at| place * self.0[at] + tuple[at] as usize);
        let bits = factors.iter().map(|factor| factor.bits[place(factor.support)]).filter(|&bit| bit != TRUE);
        bits.map(|bit| Some(bit).filter(|&bit| bit != FALSE)).collect()
    }
}

impl Search<'_> {
    /// One for each literal, and one for each variable, which says that its element exists.
    fn factors(&mut self, cube: &Cube, sizes: &Sizes) -> Result<Vec<Factor>, Stop> {
        let mut factors = Vec::new();
        for (at, sort) in cube.sorts.iter().enumerate() {
            factors.push(Factor { support: 1 << at, bits: self.world.gates().presence(sort.0 as usize).to_vec() });
        }
        for (literal, support) in cube.literals.iter().map(|literal| (literal, literal.support())) {
            self.budget.spend(sizes.count(support) as u64)?;
            let bit = |tuple: Tuple| self.world.literal(&mut self.problem, literal, &tuple, Time::Now);
            factors.push(Factor { support, bits: sizes.tuples(support).map(bit).try_collect()? });
        }
        Ok(factors)
    }

    /// Gives the solver the clauses of a cube's lemma, unless it has them.
    pub(super) fn encode(&mut self, at: usize) -> Result<(), Stop> {
        let (None, Some(cube)) = (self.solver.switch(at), self.claims[at].live_cube().cloned()) else { return Ok(()) };
        let sizes = Sizes(cube.sorts.iter().map(|sort| self.sizes()[sort.0 as usize]).collect());
        let (mut factors, mut left) = (self.factors(&cube, &sizes)?, (1 << cube.sorts.len()) - 1);
        loop {
            let around =
                |at: usize| factors.iter().map(|it| it.support).filter(|it| it >> at & 1 == 1).fold(0, |a, b| a | b);
            let buckets = ones(left).map(|at| (at, around(at))).filter(|&(_, support)| support != left);
            let Some((variable, support)) = buckets.min_by_key(|&(_, support)| sizes.count(support)) else { break };
            self.budget.spend(sizes.count(support) as u64)?;
            let bucket = factors.extract_if(.., |factor| factor.support >> variable & 1 == 1).collect_vec();
            let (support, gates) = (support & !(1 << variable), &mut self.world.compiler.circuit);
            let for_some = |mut tuple: Tuple| {
                let way = |element: usize| {
                    tuple[variable] = element as u8;
                    Some(gates.and(&sizes.conjunction(&bucket, &tuple)?))
                };
                let ways: Conjunction = (0..sizes.0[variable]).filter_map(way).collect();
                gates.or(&ways)
            };
            factors.push(Factor { support, bits: sizes.tuples(support).map(for_some).collect() });
            left &= !(1 << variable);
        }
        self.budget.spend(sizes.count(left) as u64)?;
        let switch = self.solver.add_switch(at);
        for mut bits in sizes.tuples(left).filter_map(|tuple| sizes.conjunction(&factors, &tuple)) {
            bits.iter_mut().for_each(|bit| *bit ^= 1);
            self.solver.require(self.world.gates(), switch, &bits);
        }
        Ok(())
    }
}
