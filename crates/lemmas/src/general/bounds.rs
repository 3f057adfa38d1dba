//! Inequalities between a number and totals that all samples satisfy, such as `references >= count(j. holds[j])`.
//!
//! A count that may leak is in no equation. Cubes about it would say that it is at least 1 with one holder, at least 2
//! with two, and so on.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Node, Term, Terms};
use itertools::Itertools;

use super::tuning;

/// The least value of `sign * (number - total)`, if some rows have a greater one and it is met with several totals.
/// Where the cut alone bounds a number, it is met with only one.
fn tight_gap(table: &[Vec<i64>], number: usize, totals: &[usize], sign: i64) -> Option<i64> {
    let total = |row: &Vec<i64>| totals.iter().map(|&at| i128::from(row[at])).sum::<i128>();
    let gap = |row: &Vec<i64>| i128::from(sign) * (i128::from(row[number]) - total(row));
    let (least, greatest) = table.iter().map(gap).minmax().into_option()?;
    let tight = table.iter().filter(|row| gap(row) == least);
    let varies = |&at: &usize| !tight.clone().map(|row| row[at]).all_equal();
    let is_telling = least < greatest
        && least.abs() <= tuning::GREATEST_COEFFICIENT.into()
        && totals.iter().all(varies)
        && tight.clone().map(total).unique().nth(tuning::TOTALS_ON_A_BOUND - 1).is_some();
    is_telling.then_some(least as i64)
}

/// The coefficients of combinations of the quantities that are negative in no row, those with one total first. The first
/// quantity is the number 1.
pub(super) fn bounds(
    terms: &Terms,
    quantities: &[Term],
    table: &[Vec<i64>],
    budget: &Budget,
) -> Result<Vec<Vec<i64>>, Stop> {
    let is_single = |at: &usize| matches!(terms.node(quantities[*at]), Node::Read { .. });
    let (mut numbers, totals): (Vec<usize>, Vec<usize>) = (1..quantities.len()).partition(is_single);
    numbers.retain(|&at| terms.free(quantities[at]).is_empty());
    let (mut found, parts) = (Vec::new(), (1..=2).flat_map(|count| totals.iter().copied().combinations(count)));
    for ((totals, &number), sign) in parts.cartesian_product(&numbers).cartesian_product([1, -1]) {
        budget.spend(table.len() as u64 / 8)?;
        let Some(gap) = tight_gap(table, number, &totals, sign) else { continue };
        let mut coefficients = vec![0; quantities.len()];
        (coefficients[0], coefficients[number]) = (-gap, sign);
        totals.iter().for_each(|&at| coefficients[at] = -sign);
        found.push(coefficients);
    }
    Ok(found)
}
