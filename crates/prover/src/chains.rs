//! Reads an induction off a candidate that would grow for ever.
//!
//! A goal that holds only because a sort is finite keeps the prover busy with a *chain*: each element calls for a
//! neighbour or a witness that lies further along some order. What tells the chain from the elements beyond it defines
//! a set. That set has a furthest member, which cannot call for another.

use std::cmp::Reverse;

use hyperreg_check::quantified::logic::{Expr, Logic, Op, Type};
use hyperreg_check::quantified::{Checked, Line};
use hyperreg_model::rules::Sort;
use itertools::Itertools;

use crate::candidate::{Candidate, Tuple};
use crate::tuning;

/// A function at some elements of the candidate, with a hole for the element that it says something of.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Column {
    function: usize,
    /// Each element with a term for it.
    arguments: Vec<Option<(u32, Expr)>>,
}

/// What is asked of the value in a column.
#[derive(Clone)]
enum Test {
    /// It is one of these alternatives.
    Among(Vec<u32>),
    Is(Expr),
    IsNot(Expr),
    Below(Expr),
    Above(Expr),
}

/// An order of the elements: by the value in a column, and then by their own order. Each part may be left out, and
/// has a sign that is -1 if the greater come first.
#[derive(Clone)]
struct Order {
    key: Option<(Column, i64)>,
    own: Option<i64>,
}

/// What the members of a set come after, where the tests alone would let in an element beyond the chain.
#[derive(Clone, Copy)]
enum Bound {
    /// Some element that fails the tests. One such set serves every gap of its kind.
    Outsider,
    Element(Expr),
}

/// That a set has a first member.
#[derive(Clone)]
pub(crate) struct Induction {
    sort: Sort,
    order: Order,
    tests: Vec<(Column, Test)>,
    bound: Option<Bound>,
}

impl Column {
    fn tuple(&self, element: u32) -> Tuple {
        self.arguments.iter().map(|argument| argument.map_or(element, |it| it.0)).collect()
    }

    fn at(&self, logic: &mut Logic, element: Expr) -> Checked<Expr> {
        let arguments = self.arguments.iter().map(|argument| argument.map_or(element, |it| it.1)).collect_vec();
        logic.make(Op::Apply(self.function), &arguments)
    }
}

/// The elements of one sort of a candidate.
struct Elements<'a, 'b> {
    candidate: &'a Candidate<'b>,
    sort: Sort,
}

impl Elements<'_, '_> {
    fn all(&self) -> std::ops::Range<u32> {
        0..self.candidate.elements[self.sort.0 as usize].len() as u32
    }

    fn term(&self, element: u32) -> Expr {
        self.candidate.elements[self.sort.0 as usize][element as usize].place.term
    }

    fn generation(&self, element: u32) -> u32 {
        self.candidate.facts.generation(self.term(element))
    }

    /// The element that has called for this one: the oldest in its term, and of those the latest.
    fn parent(&self, element: u32) -> Option<u32> {
        let (logic, facts, term) = (self.candidate.logic, self.candidate.facts, self.term(element));
        let mut inner = logic.closure(logic.node(term).1.iter().copied());
        inner.retain(|&it| logic.is_closed(it) && logic.sort_of(it) == Some(self.sort));
        let inner = inner.into_iter().sorted_by_key(|&it| Reverse((facts.generation(it), it)));
        let mut parents = inner.filter_map(|it| self.candidate.kept(it));
        parents.find(|&it| self.generation(it) < self.generation(element)).filter(|_| self.generation(element) > 1)
    }

    /// The value in a column and the term that has it, if the candidate needs one there.
    fn entry(&self, column: &Column, element: u32) -> Option<(u32, Expr)> {
        self.candidate.tables.get(&(column.function, column.tuple(element))).copied()
    }

    /// The columns in which each of these elements has an entry.
    fn columns(&self, chain: &[u32]) -> Vec<Column> {
        let (candidate, mut columns) = (self.candidate, Vec::new());
        for (function, tuple) in candidate.tables.keys() {
            let argument = |(&element, &sort): (&u32, &Sort)| {
                let term = candidate.elements[sort.0 as usize][element as usize].place.term;
                Some((element, term)).filter(|_| (sort, element) != (self.sort, chain[0]))
            };
            let arguments =
                tuple.iter().zip(&candidate.logic.function(*function).arguments).map(argument).collect_vec();
            columns.extend(arguments.contains(&None).then_some(Column { function: *function, arguments }));
        }
        columns.retain(|column| chain.iter().all(|&element| self.entry(column, element).is_some()));
        columns.sort_by_key(|column| (column.arguments.len(), column.clone()));
        columns
    }

    /// The place of the value in a column among the values of its type, if they have an order.
    fn height(&self, column: &Column, element: u32) -> Option<i64> {
        let (value, term) = self.entry(column, element)?;
        match self.candidate.logic.type_of(term) {
            Type::Choice(3..=tuning::MOST_KEYS) => Some(value.into()),
            Type::Element(sort) if self.candidate.logic.traits(sort).is_ordered => {
                Some(self.candidate.elements[sort.0 as usize][value as usize].rank.into())
            }
            _ => None,
        }
    }

    fn position(&self, order: &Order, element: u32) -> Option<(i64, i64)> {
        let key = order.key.as_ref().map_or(Some(0), |(column, sign)| Some(sign * self.height(column, element)?))?;
        let rank = self.candidate.elements[self.sort.0 as usize][element as usize].rank;
        Some((key, order.own.unwrap_or(0) * i64::from(rank)))
    }

    /// Whether the formulas rely on how the entries of two elements in a column compare.
    fn is_compared(&self, column: &Column, pair: [u32; 2]) -> bool {
        let (candidate, logic) = (self.candidate, self.candidate.logic);
        let is_entry = |term: Expr, element: u32| {
            let (op, arguments) = logic.node(term);
            let tuple = column.tuple(element).into_iter().map(Some);
            *op == Op::Apply(column.function) && arguments.iter().map(|&it| candidate.kept(it)).eq(tuple)
        };
        candidate
            .comparisons
            .iter()
            .any(|&atom| pair.iter().all(|&element| logic.node(atom).1.iter().any(|&term| is_entry(term, element))))
    }

    /// The orders in which each element of a chain comes before the one that has called for it. Those by a key that the
    /// formulas compare come first. Any other key may fall by chance.
    fn orders_of(&self, chain: &[u32]) -> Vec<Order> {
        let fits = |order: &Order| {
            let positions: Option<Vec<_>> = chain.iter().map(|&element| self.position(order, element)).collect();
            positions.is_some_and(|positions| positions.is_sorted_by(|one, other| one < other))
        };
        let is_ordered = self.candidate.logic.traits(self.sort).is_ordered;
        let with = |key: Option<(Column, i64)>| {
            let sign = key.as_ref().map_or(1, |it| it.1);
            [sign, -sign].map(|own| Order { key: key.clone(), own: is_ordered.then_some(own) }).into_iter().find(fits)
        };
        let keyed =
            |columns: Vec<Column>| columns.into_iter().cartesian_product([1, -1]).filter_map(|key| with(Some(key)));
        let (compared, others): (Vec<Column>, Vec<Column>) =
            self.columns(chain).into_iter().partition(|column| self.is_compared(column, [chain[0], chain[1]]));
        let orders = keyed(compared).chain(with(None)).collect_vec();
        if orders.is_empty() { keyed(others).take(1).collect() } else { orders }
    }

    /// The chain that ends at an element, from there on, with each of its orders. Where witnesses close in on a point from
    /// both sides, it is the side that has more of them.
    fn chains(&self, end: u32) -> Vec<(Vec<u32>, Order)> {
        let all = std::iter::successors(Some(end), |&element| self.parent(element)).collect_vec();
        for chain in (tuning::SHORTEST_CHAIN..=all.len()).rev().map(|length| &all[..length]) {
            let orders = self.orders_of(chain);
            if !orders.is_empty() {
                return orders.into_iter().map(|order| (chain.to_vec(), order)).collect();
            }
        }
        let side = |sign: i64| {
            let order = Order { key: None, own: Some(sign) };
            let chain = all.iter().copied().filter(|&it| self.position(&order, it) >= self.position(&order, end));
            (chain.collect_vec(), order)
        };
        let has_sides = self.candidate.logic.traits(self.sort).is_ordered && all.len() >= tuning::SHORTEST_CHAIN;
        [side(1), side(-1)].into_iter().max_by_key(|side| side.0.len()).filter(|_| has_sides).into_iter().collect()
    }

    /// A test of one column that the members pass and another element fails.
    fn separator(&self, column: &Column, members: &[u32], other: u32) -> Option<Test> {
        let (logic, theirs) = (self.candidate.logic, self.entry(column, other));
        let own = members.iter().filter_map(|&member| self.entry(column, member)).collect_vec();
        let Type::Element(sort) = logic.function(column.function).result else {
            let allowed = own.iter().flat_map(|it| self.candidate.alternatives(column.function, it.0, it.1));
            let allowed = allowed.unique().sorted().collect_vec();
            return (!allowed.contains(&theirs.map_or(0, |it| it.0))).then_some(Test::Among(allowed));
        };
        let (value, term) = theirs?;
        if own.iter().any(|it| it.0 == value) {
            return None;
        }
        let heights = members.iter().map(|&member| self.height(column, member).cmp(&self.height(column, other)));
        let common = own.iter().map(|it| it.0).all_equal_value().ok().filter(|_| own.len() > 1);
        let common = common.map(|it| self.candidate.elements[sort.0 as usize][it as usize].place);
        Some(match (heights.into_iter().all_equal_value(), common) {
            (Ok(std::cmp::Ordering::Less), _) if sort != self.sort => Test::Below(term),
            (Ok(std::cmp::Ordering::Greater), _) if sort != self.sort => Test::Above(term),
            (_, Some(place)) if place.generation <= 1 => Test::Is(place.term),
            _ => Test::IsNot(term),
        })
    }

    fn induction(&self, (chain, order): (Vec<u32>, Order)) -> Option<Induction> {
        let end = chain[0];
        // The solver has not yet been told all about the end.
        let members = chain.get(1..).filter(|members| !members.is_empty())?;
        let members = &members[..members.len().min(tuning::MEMBERS_OF_A_CHAIN)];
        let is_beyond = |&it: &u32| self.position(&order, it).is_some_and(|it| Some(it) < self.position(&order, end));
        let beyond = self.all().filter(is_beyond).sorted_by_key(|&it| Reverse(self.position(&order, it))).collect_vec();
        let (mut columns, mut left, mut tests) = (self.columns(members), beyond.clone(), Vec::new());
        columns.retain(|column| order.key.as_ref().is_none_or(|key| key.0 != *column));
        let mut has_others = false;
        while let Some(&nearest) = left.first() {
            let separates = |column: &Column, other: u32| self.separator(column, members, other);
            let useful = columns.iter().filter_map(|column| Some((column, separates(column, nearest)?)));
            let is_out = |(column, test): &(&Column, Test), other: u32| {
                other == nearest || (matches!(test, Test::Among(_)) && separates(column, other).is_some())
            };
            let worth = |it: &(&Column, Test)| {
                (
                    self.entry(it.0, nearest).is_some(),
                    matches!(it.1, Test::Among(_)),
                    left.iter().filter(|&&other| is_out(it, other)).count(),
                )
            };
            let Some(best) = useful.min_by_key(|it| Reverse(worth(it))) else {
                has_others = true;
                break;
            };
            left.retain(|&other| !is_out(&best, other));
            let is_relative = !matches!(best.1, Test::Among(_));
            tests.push((best.0.clone(), best.1));
            // A comparison with one element says nothing of those beyond it.
            if is_relative {
                has_others = true;
                break;
            }
        }
        let bound = beyond.first().filter(|_| has_others).map(|&nearest| Bound::Element(self.term(nearest)));
        Some(Induction { sort: self.sort, order, tests, bound })
    }
}

impl Induction {
    /// One for each of the oldest elements that ends a chain.
    pub fn all(candidate: &Candidate) -> Vec<Induction> {
        let sorts = (0..candidate.logic.integers().0).map(Sort).filter(|&it| candidate.logic.traits(it).is_finite);
        let sorts = sorts.map(|sort| Elements { candidate, sort }).collect_vec();
        let ends = sorts.iter().flat_map(|elements| elements.all().map(move |end| (elements, end)));
        let ends = ends.sorted_by_key(|(elements, end)| Reverse(elements.generation(*end))).take(tuning::CHAINS);
        let mut all = Vec::new();
        for induction in ends.flat_map(|(of, end)| of.chains(end).into_iter().filter_map(|chain| of.induction(chain))) {
            let is_general =
                !induction.tests.is_empty() && induction.tests.iter().all(|it| matches!(it.1, Test::Among(_)));
            let general = Induction { bound: Some(Bound::Outsider), ..induction.clone() };
            all.extend((is_general && induction.bound.is_some()).then_some(general));
            all.push(induction);
        }
        all.sort_by_key(|it| it.tests.is_empty() && (it.order.key.is_none() || it.bound.is_some()));
        all
    }

    /// That one element comes before another.
    fn precedes(&self, logic: &mut Logic, pair: [Expr; 2]) -> Checked<Expr> {
        let turned = |[one, other]: [Expr; 2], sign: i64| if sign < 0 { [other, one] } else { [one, other] };
        let by_own = self.order.own.map_or(Ok(Expr::FALSE), |sign| logic.make(Op::Less, &turned(pair, sign)))?;
        let Some((column, sign)) = &self.order.key else { return Ok(by_own) };
        let [low, high] = turned([column.at(logic, pair[0])?, column.at(logic, pair[1])?], *sign);
        let (is_lower, is_higher) = (less(logic, low, high)?, less(logic, high, low)?);
        let is_tied = logic.make(Op::And, &[!is_higher, by_own])?;
        any(logic, &[is_lower, is_tied])
    }

    fn passes(&self, logic: &mut Logic, element: Expr) -> Checked<Expr> {
        let mut parts = Vec::new();
        for (column, test) in &self.tests {
            let value = column.at(logic, element)?;
            parts.push(match *test {
                Test::Among(ref alternatives) => among(logic, value, alternatives.iter().copied())?,
                Test::Is(term) => logic.make(Op::Equal, &[value, term])?,
                Test::IsNot(term) => !logic.make(Op::Equal, &[value, term])?,
                Test::Below(term) => less(logic, value, term)?,
                Test::Above(term) => less(logic, term, value)?,
            });
        }
        logic.make(Op::And, &parts)
    }

    pub fn line(&self, logic: &mut Logic) -> Checked<Line> {
        let (outer, inner) = (logic.make(Op::Bound(1, self.sort), &[])?, logic.make(Op::Bound(0, self.sort), &[])?);
        let is_within = match self.bound {
            None => Expr::TRUE,
            Some(Bound::Element(bound)) => self.precedes(logic, [bound, inner])?,
            Some(Bound::Outsider) => {
                let both = [self.precedes(logic, [inner, outer])?, !self.passes(logic, inner)?];
                let is_outsider = logic.make(Op::And, &both)?;
                !logic.make(Op::Forall(self.sort), &[!is_outsider])?
            }
        };
        let parts = [self.passes(logic, inner)?, is_within];
        let (set, order) = (logic.make(Op::And, &parts)?, self.precedes(logic, [outer, inner])?);
        Ok(Line::Least { sort: self.sort, set, order })
    }
}

fn any(logic: &mut Logic, formulas: &[Expr]) -> Checked<Expr> {
    Ok(!logic.make(Op::And, &formulas.iter().map(|&it| !it).collect_vec())?)
}

fn among(logic: &mut Logic, choice: Expr, alternatives: impl Iterator<Item = u32>) -> Checked<Expr> {
    let ways: Vec<Expr> = alternatives.map(|at| logic.make(Op::Is(at), &[choice])).try_collect()?;
    any(logic, &ways)
}

/// Alternatives are in the order of their places, which for a range is that of its numbers.
fn less(logic: &mut Logic, left: Expr, right: Expr) -> Checked<Expr> {
    let Type::Choice(alternatives) = logic.type_of(left) else {
        return match logic.is_integer(left) {
            true => logic.make(Op::NonNegative([-1, 1, -1].into()), &[left, right]),
            false => logic.make(Op::Less, &[left, right]),
        };
    };
    let mut ways = Vec::new();
    for at in 1..alternatives {
        let both = [among(logic, left, 0..at)?, logic.make(Op::Is(at), &[right])?];
        ways.push(logic.make(Op::And, &both)?);
    }
    any(logic, &ways)
}
