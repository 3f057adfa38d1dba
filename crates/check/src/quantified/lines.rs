//! The lines of evidence. Each stands for a clause that is true in every state of every size.
//!
//! So whichever lines a proof lists, they cannot exclude a state. These rules, and those for equality and order in
//! `clauses.rs` and `bounds.rs`, are all that the checker assumes.

use std::collections::BTreeMap;

use hyperreg_budget::Budget;
use hyperreg_model::rules::Sort;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::logic::{Expr, Linear, Logic, Op, Range, Type};
use super::{Checked, Halt};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Line {
    /// What holds of all elements holds of these terms, one for each of the formula's first quantifiers.
    Instance { formula: Expr, terms: Vec<Expr> },
    /// What does not hold of all elements fails at its [`Op::Witness`].
    Witness(Expr),
    /// These linear inequalities do not all hold, since their multiples add up to `-1 >= 0` or worse.
    Arithmetic(Vec<(Expr, i64)>),
    /// The remainder of a [`Op::Quotient`] is at least 0, and below the divisor.
    Quotient(Expr),
    /// A finite sort has as many elements as its traits promise.
    Size(Sort),
    /// Each count has a weight, and an element weighs as much as the counts that it is part of. If the points differ
    /// and weigh at least the number beside each, and no other element weighs less than 0, then the weighted counts
    /// add up to at least the sum of those numbers.
    Sum { counts: Vec<(Expr, i64)>, points: Vec<(Expr, i64)> },
    /// A count stays the same when its elements are renamed by an injective function, given as a term in one variable.
    Renaming { count: Expr, image: Expr },
    /// In a finite sort, a set with a member has one with none before it, if "before" is irreflexive and transitive
    /// on the set. The set has one variable, and the order has two, of which the outer comes before the inner.
    /// Among the integers, the order must be `<`, and the set loses its negative members.
    Least { sort: Sort, set: Expr, order: Expr },
    /// [`Line::Sum`] for any counts and sums. An element weighs as much as it adds to them, and the number beside a
    /// point is a term.
    Total { sums: Vec<(Expr, i64)>, points: Vec<(Expr, Expr)> },
    /// An [`Op::Greatest`] bounds the values of its elements, and is one of them unless there is none.
    Greatest(Expr),
}

fn ensure(holds: bool, flaw: &str) -> Checked<()> {
    if holds { Ok(()) } else { Err(flaw.to_owned()) }
}

fn counted(logic: &Logic, count: Expr) -> Checked<(Sort, Expr)> {
    logic.counted(count).filter(|_| !count.is_negated()).ok_or_else(|| "a closed count is expected".to_owned())
}

fn is_element(logic: &Logic, term: Expr, sort: Sort) -> bool {
    logic.has_type(term, Type::Element(sort)) && logic.is_closed(term)
}

fn closed_number(logic: &Logic, term: Expr) -> Checked<Linear> {
    ensure(logic.is_number(term) && logic.is_closed(term), "a closed term is expected")?;
    logic.linear(term)
}

impl Line {
    /// All the expressions that it names.
    pub fn expressions(&mut self) -> Vec<&mut Expr> {
        match self {
            Line::Instance { formula, terms } => terms.iter_mut().chain([formula]).collect(),
            Line::Witness(only) | Line::Quotient(only) | Line::Greatest(only) => vec![only],
            Line::Arithmetic(inequalities) => inequalities.iter_mut().map(|(it, _)| it).collect(),
            Line::Size(_) => Vec::new(),
            Line::Sum { counts, points } => counts.iter_mut().chain(points).map(|(it, _)| it).collect(),
            Line::Total { sums, points } => {
                let points = points.iter_mut().flat_map(|(point, weight)| [point, weight]);
                sums.iter_mut().map(|(it, _)| it).chain(points).collect()
            }
            Line::Renaming { count: one, image: other } | Line::Least { set: one, order: other, .. } => {
                vec![one, other]
            }
        }
    }

    /// Closed formulas of which at least one is true, or why the line is no instance of its rule.
    pub fn clause(&self, logic: &mut Logic, budget: &Budget) -> Result<Vec<Expr>, Halt> {
        Ok(match *self {
            Line::Instance { formula, ref terms } => vec![!formula, instance(logic, formula, terms)?],
            Line::Witness(formula) => {
                let witness = logic.make(Op::Witness, &[formula])?;
                vec![formula, !instance(logic, formula, &[witness])?]
            }
            Line::Arithmetic(ref inequalities) => arithmetic(logic, inequalities)?,
            Line::Quotient(quotient) => vec![remainder_bounds(logic, quotient)?],
            Line::Size(sort) => {
                let size = Linear::term(logic.make(Op::Count(sort), &[Expr::TRUE])?);
                let least = logic.traits(sort).least.try_into().unwrap_or(i64::MAX);
                vec![logic.non_negative(&size.plus(-least, &Linear::number(1))?)?]
            }
            Line::Sum { ref counts, ref points } => {
                let points = points.iter().map(|&(point, weight)| (point, Linear::number(weight))).collect();
                sum(logic, counts, points, budget)?
            }
            Line::Total { ref sums, ref points } => {
                let points = points.iter().map(|&(point, weight)| Ok((point, closed_number(logic, weight)?)));
                let points = points.collect::<Checked<_>>()?;
                sum(logic, sums, points, budget)?
            }
            Line::Greatest(term) => vec![greatest(logic, term)?],
            Line::Renaming { count, image } => renaming(logic, count, image)?,
            Line::Least { sort, set, order } => least(logic, sort, set, order)?,
        })
    }
}

fn instance(logic: &mut Logic, formula: Expr, terms: &[Expr]) -> Checked<Expr> {
    ensure(logic.universal(formula).is_some(), "only a closed universal formula has instances")?;
    let mut body = formula;
    for &term in terms {
        body = match logic.node(body) {
            (&Op::Forall(sort), &[inner]) if !body.is_negated() && is_element(logic, term, sort) => inner,
            _ => return Err("a term does not fit its quantifier".to_owned()),
        };
    }
    logic.substitute(body, terms)
}

fn arithmetic(logic: &Logic, inequalities: &[(Expr, i64)]) -> Checked<Vec<Expr>> {
    let mut total = Linear::default();
    for &(inequality, multiplier) in inequalities {
        ensure(multiplier > 0 && logic.is_closed(inequality), "a closed inequality needs a positive multiplier")?;
        total = total.plus(multiplier, &logic.inequality(inequality)?)?;
    }
    ensure(total.as_number().is_some_and(|it| it < 0), "the inequalities do not add up to a contradiction")?;
    Ok(inequalities.iter().map(|&(inequality, _)| !inequality).collect())
}

fn remainder_bounds(logic: &mut Logic, quotient: Expr) -> Checked<Expr> {
    ensure(logic.has_type(quotient, Type::Integer) && logic.is_closed(quotient), "a closed term is expected")?;
    let (&Op::Quotient(ref numbers, divisor), operands) = logic.node(quotient) else {
        return Err("a quotient is expected".to_owned());
    };
    let remainder = logic.combination(numbers, operands)?.plus(-divisor, &Linear::term(quotient))?;
    let room = Linear::number(divisor - 1).plus(-1, &remainder)?;
    let bounds = [logic.non_negative(&remainder)?, logic.non_negative(&room)?];
    Ok(logic.and(bounds))
}

/// That the weights of the true formulas add up to at least the bound, as a decision diagram over the formulas.
fn weighs(logic: &mut Logic, formulas: &[(Expr, i64)], bound: i64, budget: &Budget) -> Result<Expr, Halt> {
    fn from(
        logic: &mut Logic,
        rest: &[(Expr, i128)],
        bound: i128,
        done: &mut FxHashMap<(usize, i128), Expr>,
        budget: &Budget,
    ) -> Result<Expr, Halt> {
        let (lightest, heaviest) = rest.iter().fold((0, 0), |(low, high), it| (low + it.1.min(0), high + it.1.max(0)));
        if bound <= lightest || heaviest < bound {
            return Ok(Expr::TRUE.negated_if(heaviest < bound));
        }
        if let Some(&known) = done.get(&(rest.len(), bound)) {
            return Ok(known);
        }
        budget.spend(8)?;
        let with = from(logic, &rest[1..], bound - rest[0].1, done, budget)?;
        let without = from(logic, &rest[1..], bound, done, budget)?;
        let result = logic.ite(rest[0].0, with, without);
        done.insert((rest.len(), bound), result);
        Ok(result)
    }

    // A negation weighs its weight, less that of the formula itself. So a formula that occurs twice is tested once.
    let (mut weights, mut bound) = (BTreeMap::<Expr, i128>::new(), i128::from(bound));
    for &(formula, weight) in formulas {
        let weight = i128::from(weight);
        *weights.entry(formula.positive()).or_default() += if formula.is_negated() { -weight } else { weight };
        bound -= if formula.is_negated() { weight } else { 0 };
    }
    bound -= weights.remove(&Expr::TRUE).unwrap_or(0);
    from(logic, &weights.into_iter().collect::<Vec<_>>(), bound, &mut FxHashMap::default(), budget)
}

/// The same where the weights are terms: with those of the true formulas, `rest` comes to at least 0.
fn outweighs(logic: &mut Logic, formulas: &[(Expr, Linear)], rest: Linear, budget: &Budget) -> Result<Expr, Halt> {
    let numbers: Option<Vec<(Expr, i64)>> = formulas.iter().map(|it| Some((it.0, it.1.as_number()?))).collect();
    if let Some((numbers, bound)) = numbers.zip(rest.times(-1)?.as_number()) {
        return weighs(logic, &numbers, bound, budget);
    }
    budget.spend(8)?;
    let [(formula, weight), others @ ..] = formulas else { return Ok(logic.non_negative(&rest)?) };
    let mut unless = |known: Expr, rest: Linear| match *formula == known {
        true => Ok(Expr::FALSE),
        false => outweighs(logic, others, rest, budget),
    };
    let (with, without) = (unless(Expr::FALSE, rest.clone().plus(1, weight)?)?, unless(Expr::TRUE, rest)?);
    Ok(logic.ite(*formula, with, without))
}

fn sum(
    logic: &mut Logic,
    sums: &[(Expr, i64)],
    points: Vec<(Expr, Linear)>,
    budget: &Budget,
) -> Result<Vec<Expr>, Halt> {
    ensure(sums.len().max(points.len()) <= hyperreg_model::limits::NESTING, "a sum is too long")?;
    let summed = |sum: Expr| logic.summed(sum).filter(|_| !sum.is_negated()).ok_or("a closed count is expected");
    let (sort, ..) = summed(sums.first().ok_or("a sum needs a count")?.0)?;
    let (mut surplus, mut sets) = (Linear::default(), Vec::new());
    for &(sum, weight) in sums {
        let (own, set, summand) = summed(sum)?;
        ensure(own == sort, "the counts of a sum must range over one sort")?;
        surplus = surplus.plus(weight, &Linear::term(sum))?;
        sets.push((set, summand, weight));
    }
    let weighs_where = |logic: &mut Logic, bound: &Linear, view: &dyn Fn(&mut Logic, Expr) -> Checked<Expr>| {
        let mut viewed = Vec::new();
        for &(set, summand, weight) in &sets {
            let each = summand.map_or(Ok(Linear::number(1)), |it| view(logic, it).and_then(|it| logic.linear(it)))?;
            viewed.push((view(logic, set)?, each.times(weight)?));
        }
        outweighs(logic, &viewed, bound.times(-1)?, budget)
    };
    let (mut clause, named) = (Vec::new(), points.iter().map(|&(point, _)| point).collect::<Vec<_>>());
    for (point, weight) in points {
        ensure(is_element(logic, point, sort), "a point must be an element of the counted sort")?;
        surplus = surplus.plus(-1, &weight)?;
        clause.push(!weighs_where(logic, &weight, &|logic, set| logic.substitute(set, &[point]))?);
    }
    clause.extend(named.iter().tuple_combinations().map(|(&one, &other)| logic.equal(one, other)));

    let own = logic.bound(0, sort);
    let mut is_harmless: Vec<Expr> = named.iter().map(|&point| logic.equal(own, point)).collect();
    is_harmless.push(weighs_where(logic, &Linear::default(), &|logic, set| logic.apart_from(set, &named))?);
    let is_harmless = logic.or(is_harmless);
    clause.extend([!logic.forall(sort, is_harmless), logic.non_negative(&surplus)?]);
    Ok(clause)
}

fn greatest(logic: &mut Logic, term: Expr) -> Checked<Expr> {
    let greatest = closed_number(logic, term)?;
    let (&Op::Greatest(sort), &[set, value]) = logic.node(term) else {
        return Err("a greatest value is expected".to_owned());
    };
    let value = logic.linear(value)?;
    let (is_bounded, reaches) = (logic.at_most(&value, &greatest)?, logic.at_most(&greatest, &value)?);
    let [is_bound, is_missed, is_empty] = [is_bounded, !reaches, Expr::FALSE].map(|claim| {
        let body = logic.or([!set, claim]);
        logic.forall(sort, body)
    });
    let is_reached = logic.or([is_empty, !is_missed]);
    Ok(logic.and([is_bound, is_reached]))
}

fn renaming(logic: &mut Logic, count: Expr, image: Expr) -> Checked<Vec<Expr>> {
    let (sort, set) = counted(logic, count)?;
    ensure(logic.has_type(image, Type::Element(sort)), "a renaming must stay within the counted sort")?;
    let [outer, inner] = [1, 0].map(|index| logic.bound(index, sort));
    let images = [logic.substitute(image, &[outer])?, logic.substitute(image, &[inner])?];
    let keeps_apart = [!logic.equal(images[0], images[1]), logic.equal(outer, inner)];
    let keeps_apart = logic.or(keeps_apart);
    let is_injective = (0..2).fold(keeps_apart, |body, _| logic.forall(sort, body));

    let renamed = logic.substitute(set, &[image])?;
    let difference = Linear::term(count).plus(-1, &Linear::term(logic.make(Op::Count(sort), &[renamed])?))?;
    let are_equal = [logic.non_negative(&difference)?, logic.non_negative(&difference.times(-1)?)?];
    Ok(vec![!is_injective, logic.and(are_equal)])
}

fn least(logic: &mut Logic, sort: Sort, mut set: Expr, order: Expr) -> Checked<Vec<Expr>> {
    ensure([set, order].iter().all(|&it| logic.has_type(it, Type::Formula)), "a set and an order are conditions")?;
    let is_variable = |&side: &Expr| matches!(logic.node(side).0, Op::Bound(..));
    let is_own_order = sort == logic.integers()
        || (!order.is_negated() && matches!(logic.node(order), (Op::Less, sides) if sides.iter().all(is_variable)));
    if sort == logic.integers() {
        let [outer, inner] = [1, 0].map(|index| Linear::term(logic.bound(index, sort)));
        ensure(order == !logic.at_most(&inner, &outer)?, "integers have least members only by `<`")?;
        let is_natural = logic.in_range(&inner, Range(Some(0), None))?;
        set = logic.and([set, is_natural]);
    } else {
        let is_finite = logic.sorts().get(sort.0 as usize).is_some_and(|it| it.is_finite);
        ensure(is_finite, "only a finite sort has least members")?;
    }
    // That no elements are members and are ordered as listed. They are given by their indices.
    let mut never = |binders: usize, members: &[u32], ordered: &[(u32, u32, bool)]| -> Checked<Expr> {
        let mut parts = Vec::new();
        for &member in members {
            let member = logic.bound(member, sort);
            parts.push(logic.substitute(set, &[member])?);
        }
        for &(earlier, later, is_so) in ordered {
            let pair = [earlier, later].map(|index| logic.bound(index, sort));
            parts.push(logic.substitute(order, &pair)?.negated_if(!is_so));
        }
        Ok((0..binders).fold(!logic.and(parts), |body, _| logic.forall(sort, body)))
    };
    let is_empty = never(1, &[0], &[])?;
    let is_irreflexive = never(1, &[0], &[(0, 0, true)])?;
    let is_transitive = never(3, &[2, 1, 0], &[(2, 1, true), (1, 0, true), (2, 0, false)])?;
    let is_least = [!never(0, &[0], &[])?, never(1, &[0], &[(0, 1, true)])?];
    let is_least = logic.and(is_least);
    let is_transitive = if is_own_order { Expr::TRUE } else { is_transitive };
    Ok(vec![is_empty, !is_irreflexive, !is_transitive, !logic.forall(sort, !is_least)])
}
