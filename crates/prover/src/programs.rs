//! Linear programs over inequalities whose terms may be any numbers. They work in floating point, and only propose.

use std::collections::BTreeMap;

use hyperreg_check::quantified::logic::{Expr, Linear};
use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem};

use crate::integers::Conflict;
use crate::tuning;

pub(crate) fn is_whole(number: f64) -> bool {
    (number - number.round()).abs() < 1e-6
}

/// The numbers as whole ones, all scaled alike.
pub(crate) fn whole(numbers: &[f64]) -> Option<Vec<i64>> {
    let smallest = numbers.iter().copied().filter(|&it| it > 1e-9).min_by(f64::total_cmp)?;
    (1..=tuning::LARGEST_SCALE).find_map(|scale| {
        let scaled = numbers.iter().map(|number| number / smallest * scale as f64);
        scaled.map(|it| is_whole(it).then_some(it.round() as i64)).collect()
    })
}

/// Values of the terms with which each combination is at least 0.
pub(crate) fn solution(facts: &[Linear]) -> Option<BTreeMap<Expr, f64>> {
    let (mut program, mut unknowns) = (Problem::new(OptimizationDirection::Minimize), BTreeMap::new());
    for fact in facts {
        let mut unknown =
            |term| *unknowns.entry(term).or_insert_with(|| program.add_var(0.0, (f64::NEG_INFINITY, f64::INFINITY)));
        let row: Vec<_> = fact.factors().map(|(term, factor)| (unknown(term), factor as f64)).collect();
        program.add_constraint(row, ComparisonOp::Ge, -(fact.constant() as f64));
    }
    let solution = program.solve().ok()?.into_solution().ok()?;
    Some(unknowns.into_iter().map(|(term, unknown)| (term, solution.var_value(unknown))).collect())
}

/// For each combination a multiplier, with which they add up to a negative number.
pub(crate) fn multipliers(facts: &[Linear]) -> Option<Vec<i64>> {
    let (mut program, mut rows) = (Problem::new(OptimizationDirection::Minimize), BTreeMap::<Expr, Vec<_>>::new());
    let unknowns: Vec<_> = facts.iter().map(|_| program.add_var(1.0, (0.0, f64::INFINITY))).collect();
    for (fact, &unknown) in facts.iter().zip(&unknowns) {
        fact.factors().for_each(|(term, factor)| rows.entry(term).or_default().push((unknown, factor as f64)));
    }
    rows.into_values().for_each(|row| _ = program.add_constraint(row, ComparisonOp::Eq, 0.0));
    let constants = unknowns.iter().zip(facts).map(|(&unknown, fact)| (unknown, fact.constant() as f64));
    program.add_constraint(constants.filter(|it| it.1 != 0.0), ComparisonOp::Le, -1.0);
    let solution = program.solve().ok()?.into_solution().ok()?;
    whole(&unknowns.iter().map(|&unknown| solution.var_value(unknown)).collect::<Vec<_>>())
}

pub(crate) fn conflict(facts: &[Linear]) -> Option<Conflict> {
    let used = facts.iter().zip(multipliers(facts)?).filter(|it| it.1 > 0);
    Some(used.map(|(fact, multiplier)| (fact.clone(), multiplier)).collect())
}

/// A combination that is no whole number at these values, and has the same value wherever the facts that are 0 there
/// stay so. A case distinction on it ends a search that one on a single term would only move along those facts.
///
/// The terms give way to whole combinations of them, until each such fact settles one (Hermite's normal form).
pub(crate) fn forced_fraction(facts: &[Linear], values: &[(Expr, f64)]) -> Option<(Linear, f64)> {
    let row = |fact: &Linear| -> Vec<i64> {
        values.iter().map(|&(term, _)| fact.factors().find(|it| it.0 == term).map_or(0, |it| it.1)).collect()
    };
    let is_tight = |fact: &&Linear| {
        let sum: f64 = row(fact).iter().zip(values).map(|(&factor, it)| factor as f64 * it.1).sum();
        (sum + fact.constant() as f64).abs() < 1e-6
    };
    let mut tight: Vec<&Linear> = facts.iter().filter(is_tight).collect();
    tight.sort_by_cached_key(|fact| !fact.times(-1).is_ok_and(|opposite| facts.contains(&opposite)));
    let mut rows: Vec<Vec<i64>> = tight.into_iter().map(row).collect();
    let mut basis: Vec<(Linear, f64)> = values.iter().map(|&(term, value)| (Linear::term(term), value)).collect();
    let mut unsettled: Vec<usize> = (0..basis.len()).collect();
    for at in 0..rows.len() {
        loop {
            let used = unsettled.iter().copied().filter(|&column| rows[at][column] != 0);
            let (small, other) = match used.sorted_by_key(|&column| rows[at][column].unsigned_abs()).collect_vec()[..] {
                [] => break,
                [only] if !is_whole(basis[only].1) => return Some(basis.swap_remove(only)),
                [only] => break unsettled.retain(|&column| column != only),
                [small, other, ..] => (small, other),
            };
            let times = rows[at][other].checked_div(rows[at][small])?;
            for row in &mut rows[at..] {
                row[other] = row[other].checked_sub(row[small].checked_mul(times)?)?;
            }
            let (linear, value) = basis[other].clone();
            basis[small] = (basis[small].0.clone().plus(times, &linear).ok()?, basis[small].1 + times as f64 * value);
        }
    }
    None
}
