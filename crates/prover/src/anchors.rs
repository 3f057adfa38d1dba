//! Chooses the terms at which a quantifier over integers is instantiated.
//!
//! Places in a sequence, clocks and counters are all one sort, and most of them mean nothing to a given formula. So an
//! integer is *anchored* only if the formula reads a table there that the candidate has, or compares its variable with
//! it. The term that the table or the comparison has is then taken, and not one that happens to be equal to it.

use std::collections::BTreeSet;

use hyperreg_check::quantified::logic::{Expr, Logic, Op};
use hyperreg_model::rules::Side;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::candidate::{Candidate, Tuple};
use crate::tuning;

/// A term, and what is added to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub generation: u32,
    pub term: Expr,
    pub offset: i64,
}

/// The term for a variable in an instance.
#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    pub place: Place,
    /// Whether the candidate has the term. If not, it comes from the formula, and may have its variables.
    pub is_named: bool,
    /// Whether its neighbour on this side is meant.
    pub side: Option<Side>,
}

/// A function, and the position of one of its arguments.
type Column = (usize, usize);

/// An argument that is a variable plus a constant.
struct Slot {
    column: Column,
    offset: i64,
    /// The application, unless it is under another binder.
    whole: Option<Expr>,
}

/// How a formula uses one of its variables.
#[derive(Default)]
pub(crate) struct Uses {
    slots: Vec<Slot>,
    /// It is tested for being at least this term, or else 0, plus this constant.
    thresholds: BTreeSet<(Option<Expr>, i64)>,
    /// An equation, which says that its neighbour on this side is the variable at this place.
    precedes: Option<(Expr, Side, usize)>,
}

/// The index of the variable that a term is, apart from a constant.
fn shifted_variable(logic: &Logic, term: Expr) -> Option<(u32, i64)> {
    match logic.node(term) {
        (&Op::Bound(index, _), _) if logic.is_integer(term) => Some((index, 0)),
        (Op::Linear(numbers), &[only]) if numbers[0] == 1 => Some((shifted_variable(logic, only)?.0, numbers[1])),
        _ => None,
    }
}

impl Uses {
    /// For each of the variables of a matrix, the outermost first.
    pub fn of(logic: &Logic, matrix: Expr, variables: usize) -> Vec<Uses> {
        let mut uses: Vec<Uses> = (0..variables).map(|_| Uses::default()).collect();
        let (mut open, mut seen) = (vec![(matrix.positive(), 0)], FxHashSet::default());
        while let Some((expr, binders)) = open.pop() {
            if logic.loose(expr) <= binders || !seen.insert((expr, binders)) {
                continue;
            }
            let (op, operands) = logic.node(expr);
            open.extend(operands.iter().map(|it| (it.positive(), binders + u32::from(op.binds()))));
            for (position, &operand) in operands.iter().enumerate() {
                if let (Op::Equal, 0, (&Op::Next(side), &[of])) = (op, binders, logic.node(operand))
                    && let [&Op::Bound(own, _), &Op::Bound(other, _)] =
                        [of, operands[1 - position]].map(|it| logic.node(it).0)
                {
                    uses[variables - 1 - own as usize].precedes = Some((expr, side, variables - 1 - other as usize));
                }
                let Some((index, offset)) = shifted_variable(logic, operand).filter(|it| it.0 >= binders) else {
                    continue;
                };
                let own = &mut uses[variables - 1 - (index - binders) as usize];
                let other = (operands.len() == 2).then(|| operands[1 - position]);
                let is_usable = |term: Expr| {
                    logic.is_integer(term)
                        && (logic.is_closed(term) || binders == 0)
                        && shifted_variable(logic, term).is_none()
                };
                match *op {
                    Op::Apply(function) => {
                        own.slots.push(Slot {
                            column: (function, position),
                            offset,
                            whole: (binders == 0).then_some(expr),
                        });
                    }
                    Op::NonNegative(ref numbers) if let [1, constant] | [1, -1, constant] = numbers[..] => {
                        let threshold = if position == 0 { -constant } else { constant.saturating_add(1) };
                        own.thresholds.extend(other.is_none_or(is_usable).then_some((other, threshold)));
                    }
                    _ => {}
                }
            }
        }
        uses
    }

    /// For a variable that precedes another in the tuple, the term that is sure to do so. Any other element has a gap
    /// to it that the solver can fill again and again.
    pub fn predecessor(&self, candidate: &mut Candidate, tuple: &Tuple) -> Option<Anchor> {
        let (equation, side, other) = self.precedes?;
        let sort = candidate.logic.sort_of(candidate.logic.node(equation).1[0])?;
        let place = candidate.elements[sort.0 as usize][tuple[other] as usize].place;
        let is_wanted =
            candidate.evaluate(equation, tuple) == 1 && *candidate.logic.node(place.term).0 != Op::Next(side);
        let (place, side) = (
            Place { generation: place.generation + 2, ..place },
            if side == Side::Left { Side::Right } else { Side::Left },
        );
        is_wanted.then_some(Anchor { place, is_named: true, side: Some(side) })
    }

    /// The terms and constants that the variable is tested for being equal to. For one that is no argument, any term
    /// that it is compared with.
    fn values(&self) -> impl Iterator<Item = (Option<Expr>, i64)> {
        let is_equation = |it: &(Option<Expr>, i64)| self.thresholds.contains(&(it.0, it.1.saturating_add(1)));
        let compared = self.thresholds.iter().filter(|it| self.slots.is_empty() && it.0.is_some()).map(|it| (it.0, 0));
        self.thresholds.iter().copied().filter(is_equation).chain(compared)
    }
}

pub(crate) struct Anchors {
    /// By column and value, the youngest integer argument in the tables and the counts of a candidate.
    arguments: FxHashMap<(Column, i128), (u32, Expr)>,
    /// The numbers from 0 up to this are anchors too. A formula says that some term is above them, such as the length of
    /// a sequence, and it may take all those places to see that it cannot be.
    numerals: i64,
}

/// The literal that a true inequality puts below a single term, if it is small and leaves two numbers under it.
fn small_lower_bound(logic: &Logic, inequality: Expr) -> Option<i64> {
    let linear = logic.inequality(inequality).ok()?;
    let bound = linear.constant().checked_neg().filter(|it| (2..=tuning::MOST_NUMERALS).contains(it))?;
    let (term, factor) = linear.factors().exactly_one().ok()?;
    (factor == 1 && logic.is_integer(term)).then_some(bound)
}

impl Anchors {
    pub fn new(candidate: &Candidate) -> Anchors {
        let (logic, mut anchors) = (candidate.logic, FxHashMap::default());
        let sums = candidate.inequalities.iter().flat_map(|&it| logic.node(it).1);
        let mut applications = logic.closure(sums.copied().filter(|&it| logic.summed(it).is_some()));
        applications.extend(candidate.tables.values().map(|&(_, term)| term));
        for application in applications {
            let (&Op::Apply(function), arguments) = logic.node(application) else { continue };
            for (position, &argument) in arguments.iter().enumerate() {
                if let Some(number) = candidate.named_number(argument) {
                    let own = (candidate.facts.generation(argument), argument);
                    let known = anchors.entry(((function, position), number)).or_insert(own);
                    *known = own.min(*known);
                }
            }
        }
        let bounds = candidate.inequalities.iter().filter_map(|&it| small_lower_bound(logic, it));
        Anchors { arguments: anchors, numerals: bounds.max().unwrap_or(0) }
    }

    fn numeral(candidate: &Candidate, offset: i64) -> Place {
        Place { generation: tuning::AGE_OF_A_NUMERAL, term: candidate.integers[0], offset }
    }

    pub fn add_numerals(&self, candidate: &mut Candidate) {
        (1..self.numerals).for_each(|number| candidate.add_integer(Anchors::numeral(candidate, number)));
    }

    /// Makes elements of the integers at which a shifted argument meets a table.
    pub fn add_shifted(&self, candidate: &mut Candidate, uses: &[Uses]) {
        for slot in uses.iter().flat_map(|it| &it.slots).filter(|slot| slot.offset != 0) {
            for (_, &(generation, term)) in self.arguments.iter().filter(|it| it.0.0 == slot.column) {
                candidate.add_integer(Place {
                    generation: generation + tuning::AGE_OF_A_SHIFT,
                    term,
                    offset: -slot.offset,
                });
            }
        }
    }

    /// The youngest term that anchors the variable at this place of the tuple.
    pub fn find(&self, candidate: &mut Candidate, uses: &Uses, tuple: &Tuple, at: usize) -> Option<Anchor> {
        let (facts, logic, number) = (candidate.facts, candidate.logic, candidate.integer(tuple[at])?);
        let mut found = Vec::new();
        let mut note = |term: Expr, offset: i64, is_named: bool| {
            let age = u32::from(offset != 0) * tuning::AGE_OF_A_SHIFT + if logic.is_closed(term) { 0 } else { 2 };
            found.push(Anchor {
                place: Place { generation: facts.generation(term) + age, term, offset },
                is_named,
                side: None,
            });
        };
        for &Slot { column, offset, whole } in &uses.slots {
            let term = match whole {
                Some(whole) => candidate.entry(whole, tuple).map(|entry| logic.node(entry).1[column.1]),
                None => self.arguments.get(&(column, number + i128::from(offset))).map(|it| it.1),
            };
            term.into_iter().for_each(|term| note(term, -offset, true));
        }
        for (term, offset) in uses.values() {
            let term = term.unwrap_or(candidate.integers[0]);
            let value = candidate.evaluate(term, tuple);
            if candidate.integer(value) == Some(number - i128::from(offset)) {
                let term = candidate.entry(term, tuple).unwrap_or(term);
                note(term, offset, candidate.named_number(term).is_some());
            }
        }
        let numeral = (0..self.numerals).find(|&it| i128::from(it) == number).filter(|_| !uses.slots.is_empty());
        found.extend(numeral.map(|it| Anchor { place: Anchors::numeral(candidate, it), is_named: true, side: None }));
        found.into_iter().min_by_key(|anchor| anchor.place)
    }
}
