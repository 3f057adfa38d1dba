//! Finds the lines about sums that a candidate breaks.
//!
//! Each sum is written out over the elements of the candidate. If the inequalities then contradict each other, their
//! multipliers give each sum a weight. The solver must grant that the weighted sums add up as the elements do, or
//! name an element that weighs less than 0.

use std::collections::BTreeMap;

use hyperreg_check::quantified::logic::{Expr, Linear, Logic, Op};
use hyperreg_check::quantified::{Checked, Halt, Line};
use hyperreg_model::rules::Sort;
use num_integer::gcd;

use crate::attempt::Attempt;
use crate::counting::{Census, Member};
use crate::{programs, tuning};

fn term_of(logic: &mut Logic, linear: &Linear) -> Checked<Expr> {
    let (numbers, terms) = linear.parts();
    logic.make(Op::Linear(numbers), &terms)
}

/// What an element adds to a count or a sum if it satisfies the condition.
fn summand_at(logic: &mut Logic, sum: Expr, element: Expr) -> Checked<Linear> {
    let Some((_, _, Some(summand))) = logic.summed(sum) else { return Ok(Linear::number(1)) };
    let summand = logic.substitute(summand, &[element])?;
    logic.linear(summand)
}

/// The lines that tie a sum to another, whose condition differs at this point alone.
pub(crate) fn corrections(logic: &mut Logic, sum: Expr, rest: Expr, point: Expr) -> Checked<Vec<Line>> {
    let (own, mut lines) = (summand_at(logic, sum, point)?, Vec::new());
    for sign in [1, -1] {
        for change in -1..=1 {
            let points = vec![(point, term_of(logic, &own.times(change)?)?)];
            lines.push(Line::Total { sums: vec![(sum, sign), (rest, -sign)], points });
        }
    }
    Ok(lines)
}

impl Census {
    /// The combination with each count and sum written out.
    fn written_out(&self, linear: &Linear) -> Checked<Linear> {
        let mut result = linear.clone();
        for (sum, factor) in linear.factors().filter(|(it, _)| self.counts.contains(it) || self.sums.contains(it)) {
            result = result.plus(-factor, &Linear::term(sum))?;
            for summand in self.members.iter().filter_map(|member| member.summand(sum)) {
                result = result.plus(factor, &summand)?;
            }
        }
        Ok(result)
    }
}

impl Attempt<'_> {
    /// Adds a line about the sums if they cannot be as the candidate says, and says whether it has.
    pub fn add_up(&mut self, census: &Census) -> Result<bool, Halt> {
        if census.sums.is_empty() {
            return Ok(false);
        }
        self.budget.spend(tuning::WORK_OF_A_PROGRAM)?;
        let facts: Vec<Linear> = census.inequalities.iter().map(|it| census.written_out(it)).collect::<Checked<_>>()?;
        let Some(multipliers) = programs::multipliers(&facts) else { return Ok(false) };
        let mut used = census.inequalities.iter().zip(multipliers);
        let total = used.try_fold(Linear::default(), |total, (linear, multiplier)| total.plus(multiplier, linear))?;
        let mut weights = BTreeMap::<Sort, Vec<(Expr, i64)>>::new();
        for (sum, factor) in total.factors().filter(|(it, _)| census.counts.contains(it) || census.sums.contains(it)) {
            let Some((sort, ..)) = self.round.logic().summed(sum) else { continue };
            weights.entry(sort).or_default().push((sum, -factor));
        }
        // A line with fewer points serves more models.
        let choices: [fn(&Member) -> bool; 3] = [|_| false, |member| !member.is_anonymous, |_| true];
        for is_point in choices {
            let mut has_new = false;
            for (&sort, sums) in &weights {
                let members = census.members.iter().filter(|member| member.sort == sort && is_point(member));
                let line = self.weighed(sums.clone(), members)?;
                has_new |= self.add(line)?;
            }
            if has_new {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line in which those of the members that weigh anything are points.
    fn weighed<'m>(&mut self, mut sums: Vec<(Expr, i64)>, members: impl Iterator<Item = &'m Member>) -> Checked<Line> {
        let (logic, mut points) = (self.round.logic_mut(), Vec::new());
        let divisor = sums.iter().fold(0, |divisor, &(_, weight)| gcd(divisor, weight));
        sums.iter_mut().for_each(|(_, weight)| *weight /= divisor);
        for member in members {
            let mut weight = Linear::default();
            for &(sum, factor) in sums.iter().filter(|it| member.summand(it.0).is_some()) {
                weight = weight.plus(factor, &summand_at(logic, sum, member.term)?)?;
            }
            if weight != Linear::default() {
                points.push((member.term, term_of(logic, &weight)?));
            }
        }
        points.sort_unstable();
        Ok(Line::Total { sums, points })
    }
}
