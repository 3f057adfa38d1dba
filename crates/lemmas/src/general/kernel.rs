//! The linear equations that some rows of numbers satisfy, modulo a prime.

use itertools::Itertools;

use super::tuning;

/// Equations between integers are found modulo this prime, so that no coefficient can overflow.
pub(super) const LARGE_PRIME: i64 = (1 << 31) - 1;

pub(super) struct Kernel {
    prime: i64,
    /// Each as the place of its last quantity and its coefficients. That quantity has the coefficient 1, and occurs in
    /// no other equation.
    pub equations: Vec<(usize, Vec<i64>)>,
}

impl Kernel {
    pub fn new(width: usize, prime: i64) -> Kernel {
        let equations = (0..width).map(|own| (own, (0..width).map(|at| i64::from(at == own)).collect())).collect();
        Kernel { prime, equations }
    }

    pub fn add(&mut self, row: &[i64]) {
        let prime = self.prime;
        let residue = |it: &[i64]| it.iter().zip(row).map(|(left, right)| left * right).sum::<i64>().rem_euclid(prime);
        let Some(broken) = self.equations.iter().position(|(_, equation)| residue(equation) != 0) else { return };
        let (_, pivot) = self.equations.remove(broken);
        // By Fermat, a number to the power of `prime - 2` is its inverse.
        let number = residue(&pivot);
        let step =
            |power: i64, bit: i64| power * power % prime * if (prime - 2) >> bit & 1 == 1 { number } else { 1 } % prime;
        let scale = (0..31).rev().fold(1, step);
        for (_, equation) in &mut self.equations[broken..] {
            let factor = residue(equation) * scale % prime;
            equation.iter_mut().zip(&pivot).for_each(|(own, other)| *own = (*own - factor * other).rem_euclid(prime));
        }
    }
}

/// A multiple of the equation whose coefficients are small integers, if there is one.
pub(super) fn small_multiple(equation: &[i64]) -> Option<Vec<i64>> {
    let times = |factor: i64| {
        equation.iter().map(|it| (it * factor + LARGE_PRIME / 2) % LARGE_PRIME - LARGE_PRIME / 2).collect_vec()
    };
    (1..=tuning::GREATEST_COEFFICIENT)
        .map(times)
        .find(|all| all.iter().all(|it| it.abs() <= tuning::GREATEST_COEFFICIENT))
}

#[cfg(test)]
mod tests {
    use super::{Kernel, LARGE_PRIME, small_multiple};

    #[test]
    fn the_kernel_has_just_the_equations_by_which_the_rows_were_made() {
        let (mut kernel, mut rng) = (Kernel::new(5, LARGE_PRIME), fastrand::Rng::with_seed(1));
        for _ in 0..20 {
            let (x, y) = (2 * rng.i64(-9..9), rng.i64(-9..9));
            kernel.add(&[1, x, y, x - y + 3, x / 2]);
        }
        let found: Vec<_> = kernel.equations.iter().map(|(_, equation)| small_multiple(equation)).collect();
        assert_eq!(found, [Some(vec![-3, -1, 1, 1, 0]), Some(vec![0, -1, 0, 0, 2])]);
    }

    #[test]
    fn a_small_prime_finds_a_congruence() {
        let mut kernel = Kernel::new(4, 3);
        for (x, y) in [(0, 0), (1, 0), (0, 4), (5, 2), (7, 7)] {
            kernel.add(&[1, x, y, (x + 2 * y + 1) % 3]);
        }
        assert_eq!(kernel.equations, [(3, vec![2, 2, 1, 1])]);
    }
}
