//! The meaning of the logic in finite structures, written without any of the checker's own passes.
//!
//! A structure decides an entry of a function only when it is read. So all structures of some sizes can be visited
//! by counting through the decisions that a formula needs.
//!
//! A quantifier over integers ranges over [`WINDOW`], so its body must be true beyond that.

use std::ops::RangeInclusive;

use fastrand::Rng;
use hyperreg_model::rules::{Side, Sort};
use rustc_hash::FxHashMap;

use crate::quantified::logic::{Expr, Logic, Op, Type};

pub(super) const WINDOW: RangeInclusive<i128> = -2..=2;

/// What a structure is free to choose.
#[derive(PartialEq, Eq, Hash)]
enum Entry {
    Value(usize, Vec<i128>),
    Witness(Expr),
}

pub(super) struct Structure {
    /// By sort.
    sizes: Vec<i128>,
    entries: FxHashMap<Entry, i128>,
    /// Each decision so far, with the number of its alternatives. Those beyond the entries are still to be followed.
    decisions: Vec<(i128, i128)>,
    /// Without it, a new decision takes its first alternative.
    rng: Option<Rng>,
}

impl Structure {
    pub fn random(sizes: &[i128], seed: u64) -> Structure {
        let (entries, decisions) = Default::default();
        Structure { sizes: sizes.to_vec(), entries, decisions, rng: Some(Rng::with_seed(seed)) }
    }

    /// Whether the test passes in every structure with these sizes.
    pub fn all(sizes: &[i128], mut test: impl FnMut(&mut Structure) -> bool) -> bool {
        let mut structure = Structure { rng: None, ..Structure::random(sizes, 0) };
        while test(&mut structure) {
            structure.entries.clear();
            while structure.decisions.pop_if(|(taken, all)| *taken + 1 == *all).is_some() {}
            let Some((taken, _)) = structure.decisions.last_mut() else { return true };
            *taken += 1;
        }
        false
    }

    fn decide(&mut self, entry: Entry, alternatives: i128) -> i128 {
        let next = self.entries.len();
        *self.entries.entry(entry).or_insert_with(|| {
            if next == self.decisions.len() {
                self.decisions.push((self.rng.as_mut().map_or(0, |rng| rng.i128(0..alternatives)), alternatives));
            }
            self.decisions[next].0
        })
    }

    pub fn holds(&mut self, logic: &Logic, formula: Expr) -> bool {
        assert!(logic.type_of(formula) == Type::Formula && logic.is_closed(formula));
        self.value(logic, formula, &mut Vec::new()) == 1
    }

    /// A truth value as 0 or 1, a number, an alternative, or an element as its place in the order of its sort.
    pub fn value(&mut self, logic: &Logic, expr: Expr, scope: &mut Vec<(Sort, i128)>) -> i128 {
        let (op, operands) = logic.node(expr);
        assert!(!expr.is_negated() || logic.type_of(expr) == Type::Formula, "a term is negated");
        self.apply(logic, op, operands, scope) ^ i128::from(expr.is_negated())
    }

    fn elements(&self, logic: &Logic, sort: Sort) -> RangeInclusive<i128> {
        if sort == logic.integers() { WINDOW } else { 0..=self.sizes[sort.0 as usize] - 1 }
    }

    /// The elements that satisfy the body.
    fn members(&mut self, logic: &Logic, sort: Sort, body: Expr, scope: &mut Vec<(Sort, i128)>) -> Vec<i128> {
        let elements = self.elements(logic, sort);
        let is_member = |&element: &i128| {
            scope.push((sort, element));
            let value = self.value(logic, body, scope);
            scope.pop();
            value == 1
        };
        elements.filter(is_member).collect()
    }

    /// The value of an operation as it is written, before any constructor has simplified it.
    pub fn apply(&mut self, logic: &Logic, op: &Op, operands: &[Expr], scope: &mut Vec<(Sort, i128)>) -> i128 {
        match *op {
            Op::And => return operands.iter().all(|&operand| self.value(logic, operand, scope) == 1).into(),
            Op::Forall(sort) => return self.members(logic, sort, !operands[0], scope).is_empty().into(),
            Op::Count(sort) => return self.members(logic, sort, operands[0], scope).len() as i128,
            Op::Total(sort) | Op::Greatest(sort) => {
                let values = self.members(logic, sort, operands[0], scope).into_iter().map(|element| {
                    scope.push((sort, element));
                    let value = self.value(logic, operands[1], scope);
                    scope.pop();
                    value
                });
                return if matches!(op, Op::Total(_)) { values.sum() } else { values.max().unwrap_or(0) };
            }
            Op::Witness => {
                let (&Op::Forall(sort), &[body]) = logic.node(operands[0]) else { panic!("a witness of nothing") };
                let mut allowed = self.members(logic, sort, !body, &mut Vec::new());
                if allowed.is_empty() {
                    allowed.extend(self.elements(logic, sort));
                }
                return allowed[self.decide(Entry::Witness(operands[0]), allowed.len() as i128) as usize];
            }
            _ => {}
        }
        let values: Vec<i128> = operands.iter().map(|&operand| self.value(logic, operand, scope)).collect();
        let size = |sort: Sort| self.sizes[sort.0 as usize];
        let linear = |numbers: &[i64]| -> i128 {
            numbers.iter().zip(values.iter().chain(&[1])).map(|(&factor, value)| i128::from(factor) * value).sum()
        };
        match *op {
            Op::Is(alternative) => (values[0] == alternative.into()).into(),
            Op::Equal => (values[0] == values[1]).into(),
            Op::Less => (values[0] < values[1]).into(),
            Op::NonNegative(ref numbers) => (linear(numbers) >= 0).into(),
            Op::Quotient(ref numbers, divisor) => linear(numbers).div_euclid(divisor.into()),
            Op::Linear(ref numbers) => linear(numbers),
            Op::Apply(function) if logic.function(function).result == Type::Element(logic.integers()) => {
                let range = logic.function(function).range;
                let (least, greatest) = (i128::from(range.0.unwrap_or(-2)), i128::from(range.1.unwrap_or(2)));
                least + self.decide(Entry::Value(function, values), greatest - least + 1)
            }
            Op::Bound(index, sort) => match scope[scope.len() - 1 - index as usize] {
                (own, element) if own == sort => element,
                _ => 0,
            },
            Op::End(Side::Left, _) => 0,
            Op::End(Side::Right, sort) => size(sort) - 1,
            Op::Next(side) => {
                let step = if side == Side::Left { -1 } else { 1 };
                (values[0] + step).rem_euclid(size(logic.sort_of(operands[0]).unwrap()))
            }
            Op::Apply(function) => {
                let alternatives = match logic.function(function).result {
                    Type::Choice(alternatives) => alternatives.into(),
                    Type::Element(sort) => size(sort),
                    other => panic!("a function gives {other:?}"),
                };
                self.decide(Entry::Value(function, values), alternatives)
            }
            Op::And | Op::Forall(_) | Op::Count(_) | Op::Total(_) | Op::Greatest(_) | Op::Witness => unreachable!(),
        }
    }
}
