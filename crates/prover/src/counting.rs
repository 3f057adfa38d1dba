//! Finds the lines about counts that a candidate breaks.
//!
//! The counted sets cut a sort into regions, as in a Venn diagram, and each element of the candidate lies in one. A
//! linear program asks whether copies of those elements could satisfy the inequalities. If not, its dual gives
//! weights for a [`Line::Sum`] and multipliers for a [`Line::Arithmetic`]. The solver must then give up an
//! inequality, or name an element in a new region.

use hyperreg_check::quantified::logic::{Expr, Linear, Logic, Op, Type};
use hyperreg_check::quantified::{Halt, Line};
use hyperreg_model::rules::Sort;
use indexmap::IndexMap;
use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use num_integer::gcd;

use crate::anchors::Place;
use crate::attempt::Attempt;
use crate::candidate::{Candidate, Element};
use crate::integers::Integers;
use crate::programs::{forced_fraction, is_whole, whole};
use crate::{sums, tuning};

/// An element of a candidate, and the counts that it is part of.
#[derive(Clone)]
pub(crate) struct Member {
    pub term: Expr,
    pub sort: Sort,
    pub is_anonymous: bool,
    counts: Vec<Expr>,
    /// The sums that it is part of, each with what it adds.
    summands: Vec<(Expr, Linear)>,
}

impl Member {
    /// What it adds to a count or a sum, if it is part of it.
    pub fn summand(&self, sum: Expr) -> Option<Linear> {
        let own = self.summands.iter().find(|it| it.0 == sum).map(|it| it.1.clone());
        own.or_else(|| self.counts.contains(&sum).then(|| Linear::number(1)))
    }
}

/// What a candidate says about numbers, beyond the differences of its integers.
#[derive(Clone, Default)]
pub(crate) struct Census {
    /// The combinations that are at least 0.
    pub inequalities: Vec<Linear>,
    /// Those that only the order of the integers adds.
    order: Vec<Linear>,
    /// The counts whose values follow from the members.
    pub counts: Vec<Expr>,
    /// All other terms: integers, sums, quotients, and the counts that single out an element and that lines tie to
    /// simpler ones.
    others: Vec<Expr>,
    /// The sums among them whose values follow from the members.
    pub sums: Vec<Expr>,
    pub members: Vec<Member>,
    /// The sorts whose least size matters.
    sorts: Vec<Sort>,
    /// The functions that may rename the elements of a sort.
    renamings: Vec<(usize, Sort)>,
}

/// Which elements of a candidate may have copies.
#[derive(Clone, Copy, PartialEq)]
enum Copies {
    /// All, and none need exist. A conflict then holds whatever elements are named.
    Optional,
    All,
    Anonymous,
    None,
}

impl Copies {
    fn allow(self, member: &Member) -> bool {
        matches!(self, Copies::Optional | Copies::All) || (self == Copies::Anonymous && member.is_anonymous)
    }
}

/// A closed term that the condition of a count compares its element with.
fn singled_out(logic: &mut Logic, count: Expr) -> Result<Option<(Expr, Expr)>, Halt> {
    let Some((_, set, _)) = logic.summed(count) else { return Ok(None) };
    for test in logic.closure([set]) {
        if let (Op::Equal, sides) = logic.node(test)
            && let Some(&point) = sides.iter().find(|&&side| logic.is_closed(side)).filter(|_| !logic.is_closed(test))
            && let rest = logic.apart_from(set, &[point])?
            && rest != set
        {
            return Ok(Some((point, rest)));
        }
    }
    Ok(None)
}

fn factor(linear: &Linear, terms: &[Expr]) -> f64 {
    linear.factors().filter(|(term, _)| terms.contains(term)).map(|(_, factor)| factor as f64).sum()
}

impl Census {
    /// `is_last` says that the quantifiers have no flaw, so that too few elements would be the only one.
    pub fn new(
        candidate: &mut Candidate,
        (integers, is_entangled): (&Integers, bool),
        is_last: bool,
    ) -> Result<Census, Halt> {
        let (logic, mut census) = (candidate.logic, Census::default());
        [census.inequalities, census.order] =
            if is_entangled { integers.facts()? } else { [integers.others.clone(), Vec::new()] };
        let terms = census.inequalities.iter().chain(&census.order).flat_map(Linear::factors).map(|(term, _)| term);
        let is_free = |&term: &Expr| logic.counted(term).is_none() || candidate.facts.split.contains(&term);
        (census.others, census.counts) = terms.sorted().dedup().partition(is_free);
        let is_unsplit = |&term: &Expr| logic.summed(term).is_some() && !candidate.facts.split.contains(&term);
        census.sums = census.others.iter().copied().filter(is_unsplit).collect();
        for (traits, sort) in logic.sorts().iter().zip((0..).map(Sort)) {
            let of_sort = |&count: &Expr| Some((count, logic.counted(count).filter(|it| it.0 == sort)?.1));
            let sets: Vec<(Expr, Expr)> = census.counts.iter().filter_map(of_sort).collect();
            let size = candidate.elements[sort.0 as usize].len();
            let sums = census.sums.iter().filter_map(|&sum| Some((sum, logic.summed(sum).filter(|it| it.0 == sort)?)));
            let sums = sums.filter_map(|(sum, (_, set, summand))| Some((sum, set, summand?))).collect_vec();
            if sets.is_empty() && sums.is_empty() && !(is_last && size < traits.least) {
                continue;
            }
            census.sorts.push(sort);
            for at in 0..size {
                let counts = sets.iter().filter(|it| candidate.evaluate(it.1, &[at as u32]) == 1).map(|it| it.0);
                let (counts, mut summands) = (counts.collect(), Vec::new());
                for &(sum, set, summand) in &sums {
                    if candidate.evaluate(set, &[at as u32]) == 1 {
                        summands.push((sum, candidate.summand(summand, at as u32)?));
                    }
                }
                let Element { place: Place { term, .. }, is_anonymous, .. } = candidate.elements[sort.0 as usize][at];
                census.members.push(Member { term, sort, is_anonymous, counts, summands });
            }
            let is_renaming = |&function: &usize| {
                logic.function(function).arguments == [sort] && logic.function(function).result == Type::Element(sort)
            };
            let functions = candidate.tables.keys().map(|&(function, _)| function).filter(is_renaming);
            census.renamings.extend(functions.sorted().dedup().map(|function| (function, sort)));
        }
        Ok(census)
    }

    /// Whether no count or sum is in question, so that the sizes of the candidate are those of a model.
    pub fn is_whole(&self) -> bool {
        self.sorts.is_empty()
    }

    fn has_quotient(&self, logic: &Logic) -> bool {
        self.others.iter().any(|&term| matches!(logic.node(term).0, Op::Quotient(..)))
    }

    /// The same, with the order of the integers among the inequalities.
    fn ordered(&self) -> Census {
        Census { inequalities: [&self.inequalities[..], &self.order].concat(), order: Vec::new(), ..self.clone() }
    }

    /// Multipliers by which the inequalities contradict each other, if only these members have copies.
    fn multipliers(&self, copies: Copies) -> Option<Vec<i64>> {
        let mut program = Problem::new(OptimizationDirection::Minimize);
        let unknowns: Vec<_> = self.inequalities.iter().map(|_| program.add_var(1.0, (0.0, f64::INFINITY))).collect();
        let mut require = |weight: &dyn Fn(&Linear) -> f64, comparison, bound| {
            let row = unknowns.iter().zip(&self.inequalities).map(|(&unknown, linear)| (unknown, weight(linear)));
            program.add_constraint(row.filter(|&(_, weight)| weight != 0.0), comparison, bound);
        };
        self.others.iter().for_each(|&term| require(&|linear| factor(linear, &[term]), ComparisonOp::Eq, 0.0));
        for counts in self.members.iter().filter(|member| copies.allow(member)).map(|it| &it.counts).unique() {
            require(&|linear| factor(linear, counts), ComparisonOp::Le, 0.0);
        }
        let present = || self.members.iter().filter(|_| copies != Copies::Optional);
        let value =
            |linear: &Linear| linear.constant() as f64 + present().map(|it| factor(linear, &it.counts)).sum::<f64>();
        require(&value, ComparisonOp::Le, -1.0);
        let solution = program.solve().ok()?.into_solution().ok()?;
        whole(&unknowns.iter().map(|&unknown| solution.var_value(unknown)).collect::<Vec<_>>())
    }

    /// A combination that is no whole number where copies of the members satisfy the inequalities, less the number
    /// above it.
    fn fraction(&self, logic: &Logic) -> Option<Linear> {
        let mut program = Problem::new(OptimizationDirection::Minimize);
        let sizes: Vec<_> = self.members.iter().map(|it| (it, program.add_var(1.0, (1.0, f64::INFINITY)))).collect();
        let mut free = |&term: &Expr| (term, program.add_var(0.0, (f64::NEG_INFINITY, f64::INFINITY)));
        let others: Vec<_> = self.others.iter().map(&mut free).collect();
        for linear in &self.inequalities {
            let row = sizes.iter().map(|&(member, size)| (size, factor(linear, &member.counts)));
            let row = row.chain(others.iter().map(|&(term, value)| (value, factor(linear, &[term]))));
            program.add_constraint(row.filter(|it| it.1 != 0.0), ComparisonOp::Ge, -linear.constant() as f64);
        }
        let solution = program.solve().ok()?.into_solution().ok()?;
        let size = |count: Expr| {
            sizes.iter().filter(|it| it.0.counts.contains(&count)).map(|it| solution.var_value(it.1)).sum()
        };
        let values = others.iter().map(|&(term, value)| (term, solution.var_value(value)));
        let values = values.chain(self.counts.iter().map(|&count| (count, size(count)))).collect_vec();
        let (term, value) = *values.iter().find(|it| !is_whole(it.1))?;
        let is_endless = self.has_quotient(logic) || self.others.iter().any(|&term| logic.is_integer(term));
        let forced = is_endless.then(|| forced_fraction(&self.inequalities, &values)).flatten();
        let (linear, value) = forced.unwrap_or((Linear::term(term), value));
        linear.plus(-1, &Linear::number(value.ceil() as i64)).ok()
    }
}

impl Attempt<'_> {
    /// Adds lines about the numbers of a candidate, with so many of the three degrees of effort. Says whether it has.
    pub fn count(&mut self, census: &Census, degrees: usize) -> Result<bool, Halt> {
        if degrees == 0 || (census.inequalities.is_empty() && census.order.is_empty() && census.sorts.is_empty()) {
            return Ok(false);
        }
        if self.define(census)? || self.weigh(census, degrees)? {
            return Ok(true);
        }
        let ordered = (!census.order.is_empty()).then(|| census.ordered());
        let last = ordered.as_ref().unwrap_or(census);
        Ok((degrees > 1 && ordered.is_some() && self.weigh(last, degrees)?)
            || (degrees > 2
                && (self.compare_stretches(last)?
                    || self.branch(last)?
                    || (!last.is_whole() && self.contradict(last, Copies::None)?))))
    }

    fn weigh(&mut self, census: &Census, degrees: usize) -> Result<bool, Halt> {
        // Without a count or a sum, the integers have had their linear program.
        if census.is_whole() && census.others.iter().any(|&term| self.round.logic().is_integer(term)) {
            return Ok(false);
        }
        Ok(self.contradict(census, Copies::Optional)?
            || self.contradict(census, Copies::All)?
            || self.add_up(census)?
            || (degrees > 1 && (self.contradict(census, Copies::Anonymous)? || self.rename(census)?)))
    }

    /// Adds what is known of each term by itself.
    fn define(&mut self, census: &Census) -> Result<bool, Halt> {
        let mut lines: Vec<Line> = census.sorts.iter().map(|&sort| Line::Size(sort)).collect();
        let logic = self.round.logic_mut();
        lines.extend(
            census
                .others
                .iter()
                .filter(|&&term| matches!(logic.node(term).0, Op::Quotient(..)))
                .map(|&it| Line::Quotient(it)),
        );
        for &count in &census.counts {
            // After an assignment to one element, a count is the old one, corrected at that element.
            if let Some((point, rest)) = singled_out(logic, count)? {
                let rest = logic.make(logic.node(count).0.clone(), &[rest])?;
                for (sign, change) in [1, -1].into_iter().cartesian_product(-1..=1) {
                    lines.push(Line::Sum { counts: vec![(count, sign), (rest, -sign)], points: vec![(point, change)] });
                }
                self.facts.split.insert(count);
            }
        }
        for &sum in &census.sums {
            if let Some((point, rest)) = singled_out(logic, sum)? {
                let (op, operands) = logic.node(sum);
                let rest = logic.make(op.clone(), &[rest, operands[1]])?;
                lines.extend(sums::corrections(logic, sum, rest, point)?);
                self.facts.split.insert(sum);
            }
        }
        self.add_all(lines)
    }

    pub fn add_all(&mut self, lines: Vec<Line>) -> Result<bool, Halt> {
        lines.into_iter().try_fold(false, |has_new, line| Ok(self.add(line)? || has_new))
    }

    fn contradict(&mut self, census: &Census, copies: Copies) -> Result<bool, Halt> {
        self.budget.spend(tuning::WORK_OF_A_PROGRAM)?;
        let Some(multipliers) = census.multipliers(copies) else { return Ok(false) };
        let (mut total, mut used) = (Linear::default(), Vec::new());
        for (linear, multiplier) in census.inequalities.iter().zip(multipliers).filter(|it| it.1 > 0) {
            total = total.plus(multiplier, linear)?;
            used.push((linear.clone(), multiplier));
        }

        // The sums must cancel the counts of the total, and their points must outweigh its constant.
        let mut weights = IndexMap::<Sort, Vec<(Expr, i64)>>::new();
        for (count, factor) in total.factors() {
            let Some((sort, _)) = self.round.logic().counted(count) else { return Ok(false) };
            weights.entry(sort).or_default().push((count, -factor));
        }
        let weight = |member: &Member| -factor(&total, &member.counts) as i64;
        let (mut members, mut missing) = (census.members.iter().collect_vec(), total.constant() + 1);
        members.sort_by_key(|member| (weight(member) >= 0, -weight(member)));
        members.retain(|member| {
            let is_needed = weight(member) < 0 || (weight(member) > 0 && missing > 0);
            missing -= if is_needed { weight(member) } else { 0 };
            is_needed
        });
        let mut has_new = false;
        for (sort, mut counts) in weights {
            let divisor = counts.iter().fold(0, |divisor, &(_, weight)| gcd(divisor, weight));
            counts.iter_mut().for_each(|(_, weight)| *weight /= divisor);
            let points = members.iter().filter(|it| it.sort == sort).map(|it| (it.term, weight(it) / divisor));
            let points = points.sorted().collect_vec();
            let bound = -points.iter().map(|&(_, weight)| weight).sum::<i64>();
            let (terms, numbers): (Vec<Expr>, Vec<i64>) = counts.iter().copied().unzip();
            let numbers = numbers.into_iter().chain([bound]).collect_vec();
            used.push((self.round.logic().combination(&numbers, &terms)?, divisor));
            has_new |= self.add(Line::Sum { counts, points })?;
        }
        Ok(self.refute(used)? || has_new)
    }

    /// Relates each count to its images under the functions that it does not yet apply.
    fn rename(&mut self, census: &Census) -> Result<bool, Halt> {
        let (logic, mut lines) = (self.round.logic_mut(), Vec::new());
        for (&count, &(function, sort)) in census.counts.iter().cartesian_product(&census.renamings) {
            let is_renamed = logic.closure([count]).iter().any(|&it| *logic.node(it).0 == Op::Apply(function));
            if logic.counted(count).is_some_and(|(own, set)| own == sort && !logic.is_closed(set)) && !is_renamed {
                let element = logic.make(Op::Bound(0, sort), &[])?;
                lines.push(Line::Renaming { count, image: logic.make(Op::Apply(function), &[element])? });
            }
        }
        self.add_all(lines)
    }

    /// Ties together two counts that seem to differ at one named element at most, if one counts a stretch of the line.
    /// A remainder leaves a linear program so much room that no conflict would ask for that.
    fn compare_stretches(&mut self, census: &Census) -> Result<bool, Halt> {
        let (logic, mut lines) = (self.round.logic(), Vec::new());
        let is_stretch = |count: Expr| logic.closure([count]).iter().any(|&it| *logic.node(it).0 == Op::Less);
        let sort = |count: Expr| logic.counted(count).map(|it| it.0);
        for (&one, &other) in census.counts.iter().tuple_combinations().filter(|_| census.has_quotient(logic)) {
            let excess =
                |member: &Member| i64::from(member.counts.contains(&one)) - i64::from(member.counts.contains(&other));
            if let Ok(point) = census.members.iter().filter(|it| excess(it) != 0).at_most_one()
                && point.is_none_or(|it| !it.is_anonymous)
                && sort(one) == sort(other)
                && (is_stretch(one) || is_stretch(other))
            {
                lines.extend([1, -1].map(|sign| Line::Sum {
                    counts: vec![(one, sign), (other, -sign)],
                    points: point.map(|it| (it.term, sign * excess(it))).into_iter().collect(),
                }));
            }
        }
        self.add_all(lines)
    }

    /// Makes the solver choose a side of a value that is no whole number.
    fn branch(&mut self, census: &Census) -> Result<bool, Halt> {
        self.budget.spend(tuning::WORK_OF_A_PROGRAM)?;
        let Some(excess) = census.fraction(self.round.logic()).filter(|_| self.branches < tuning::MOST_BRANCHES) else {
            return Ok(false);
        };
        let (numbers, terms) = excess.parts();
        let is_above = self.round.logic_mut().make(Op::NonNegative(numbers), &terms)?;
        self.round.mention(is_above)?;
        self.facts.clauses.push(vec![is_above, !is_above]);
        self.branches += 1;
        Ok(true)
    }
}
