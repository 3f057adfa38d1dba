//! Random expressions and lines of evidence. Now and then a part has the wrong type, sign or variables.

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_model::rules::{Side, Sort};

use super::structures::WINDOW;
use crate::quantified::Line;
use crate::quantified::logic::{Expr, Function, Linear, Logic, Name, Op, Range, Traits, Type};

/// Finite and ordered.
pub(super) const LINE: Sort = Sort(0);
/// Finite, without an order, and with two elements at least.
pub(super) const DATA: Sort = Sort(1);
/// Ordered, and not known to be finite.
pub(super) const ENDLESS: Sort = Sort(2);
pub(super) const INTEGERS: Sort = Sort(3);

pub(super) struct Generator {
    pub logic: Logic,
    pub rng: Rng,
    /// The sorts of the binders around the expression at hand.
    pub scope: Vec<Sort>,
    /// Each operation that was accepted, with its operands and what was made of them.
    pub made: Vec<(Op, Vec<Expr>, Expr)>,
    has_integers: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let traits = [(true, true, 1), (true, false, 2), (false, true, 1)];
        let traits =
            traits.map(|(is_finite, is_ordered, least)| Traits { name: String::new(), is_finite, is_ordered, least });
        Generator {
            logic: Logic::new(traits.into(), &Budget::unlimited()),
            rng: Rng::with_seed(seed),
            scope: Vec::new(),
            made: Vec::new(),
            has_integers: false,
        }
    }

    /// One that also draws integers, sums and greatest values.
    pub fn with_integers(seed: u64) -> Generator {
        Generator { has_integers: true, ..Generator::new(seed) }
    }

    pub fn function(&mut self, number: usize, arguments: &[Sort], result: Type) -> Op {
        let ranges = [Range(None, None), Range(Some(0), None), Range(Some(-1), Some(1)), Range(None, Some(1))];
        let range = if result == Type::Element(INTEGERS) { ranges[(number + arguments.len()) % 4] } else { ranges[0] };
        let function = Function { name: Name::Constant(number), arguments: arguments.to_vec(), result, range };
        Op::Apply(self.logic.declare(function).unwrap())
    }

    /// An operation that is refused gives `true`, which is a further mistake wherever a term is wanted.
    fn make(&mut self, op: Op, operands: &[Expr]) -> Expr {
        let made = self.logic.make(op.clone(), operands);
        self.made.extend(made.iter().map(|&made| (op.clone(), operands.to_vec(), made)));
        match self.rng.u8(..120) {
            0 => Expr::at(self.rng.usize(..self.logic.node_count())),
            1 => !made.unwrap_or(Expr::TRUE),
            _ => made.unwrap_or(Expr::TRUE),
        }
    }

    fn sort(&mut self) -> Sort {
        if self.has_integers && self.rng.u8(..3) == 0 {
            return INTEGERS;
        }
        [LINE, LINE, LINE, LINE, LINE, DATA, DATA, ENDLESS][self.rng.usize(..8)]
    }

    /// Mostly that sort itself.
    fn near(&mut self, sort: Sort) -> Sort {
        if self.rng.u8(..16) == 0 { self.sort() } else { sort }
    }

    fn under(&mut self, sorts: &[Sort], inner: impl FnOnce(&mut Generator) -> Expr) -> Expr {
        self.scope.extend(sorts);
        let made = inner(self);
        self.scope.truncate(self.scope.len() - sorts.len());
        made
    }

    /// Mostly the sort of the innermost binder.
    fn sort_at_hand(&mut self) -> Sort {
        let sort = self.scope.last().copied().unwrap_or(LINE);
        self.near(sort)
    }

    fn element(&mut self, sort: Sort, depth: u32) -> Expr {
        let variables = self.scope.iter().rev().zip(0..).filter(|it| *it.0 == sort).map(|it| it.1);
        let variable = self.rng.choice(variables.collect::<Vec<u32>>());
        let side = [Side::Left, Side::Right][self.rng.usize(..2)];
        match (self.rng.u8(..12), variable) {
            (0 | 1, _) if sort == INTEGERS && depth > 0 => {
                let (numbers, terms) = self.combination(depth - 1);
                self.make(Op::Linear(numbers), &terms)
            }
            (4 | 5, _) if sort == INTEGERS => {
                let (function, of) =
                    (self.function(self.rng.clone().usize(..2), &[LINE], Type::Element(sort)), self.element(LINE, 0));
                self.make(function, &[of])
            }
            (6, _) if sort == INTEGERS && depth > 0 => self.fold(Op::Greatest, LINE, 0),
            (0, _) if sort == LINE => self.make(Op::End(side, sort), &[]),
            (1, _) if sort == LINE && depth > 0 => {
                let of = self.element(sort, depth - 1);
                self.make(Op::Next(side), &[of])
            }
            (2, _) if depth > 0 => {
                let (function, of) = (self.function(0, &[sort], Type::Element(sort)), self.element(sort, depth - 1));
                self.make(function, &[of])
            }
            (3, None) if depth > 0 && self.scope.is_empty() => {
                let formula = self.universal(&[sort], 0);
                self.make(Op::Witness, &[formula])
            }
            (5.., Some(index)) => self.make(Op::Bound(index, sort), &[]),
            (number, _) => {
                let constant = self.function(usize::from(number % 2), &[], Type::Element(sort));
                self.make(constant, &[])
            }
        }
    }

    fn universal(&mut self, sorts: &[Sort], depth: u32) -> Expr {
        let body = self.under(sorts, |it| it.formula(depth));
        let places = (0..).zip(sorts.iter().rev()).filter(|it| *it.1 == INTEGERS);
        let outside: Vec<Expr> = places.map(|(index, _)| !self.in_window(index)).collect();
        if outside.is_empty() {
            return sorts.iter().rev().fold(body, |body, &sort| self.make(Op::Forall(sort), &[body]));
        }
        let body = if self.logic.has_type(body, Type::Formula) { body } else { Expr::FALSE };
        let body = self.logic.or(outside.into_iter().chain([body]));
        sorts.iter().rev().fold(body, |body, &sort| self.logic.forall(sort, body))
    }

    /// That the integer variable with this index is one that a structure tries.
    fn in_window(&mut self, index: u32) -> Expr {
        let variable = Linear::term(self.logic.bound(index, INTEGERS));
        self.logic.in_range(&variable, Range(Some(*WINDOW.start() as i64), Some(*WINDOW.end() as i64))).unwrap()
    }

    /// A sum or a greatest value.
    fn fold(&mut self, op: fn(Sort) -> Op, sort: Sort, depth: u32) -> Expr {
        let set = if self.rng.bool() { Expr::TRUE } else { self.under(&[sort], |it| it.formula(depth)) };
        let value = self.under(&[sort], |it| it.element(INTEGERS, depth));
        self.make(op(sort), &[set, value])
    }

    fn count(&mut self, sort: Sort, depth: u32) -> Expr {
        let body = self.under(&[sort], |it| it.formula(depth));
        self.make(Op::Count(sort), &[body])
    }

    fn number(&mut self) -> i64 {
        if self.rng.u8(..60) == 0 && !self.has_integers {
            [i64::MIN, -i64::MAX, i64::MAX][self.rng.usize(..3)]
        } else {
            self.rng.i64(-3..=3)
        }
    }

    /// The numbers and the operands of a linear combination.
    fn combination(&mut self, depth: u32) -> (Box<[i64]>, Vec<Expr>) {
        let length = self.rng.usize(1..3);
        if self.has_integers && self.rng.u8(..8) > 0 {
            let mut term = || match self.rng.u8(..12) {
                0 if depth > 0 => self.fold(Op::Total, LINE, 0),
                _ => self.element(INTEGERS, depth),
            };
            let terms = (0..length).map(|_| term()).collect();
            let factors = [[1, -1], [1, -1], [-1, 1], [2, -2], [self.number(), self.number()]][self.rng.usize(..5)];
            return (factors[..length].iter().copied().chain([self.number()]).collect(), terms);
        }
        let mut term =
            || if depth > 0 && self.rng.u8(..4) == 0 { self.quotient(depth - 1) } else { self.count(LINE, 0) };
        let terms = (0..length).map(|_| term()).collect();
        ((0..=length).map(|_| self.number()).collect(), terms)
    }

    fn quotient(&mut self, depth: u32) -> Expr {
        let ((numbers, terms), divisor) = (self.combination(depth), self.rng.i64(-1..6));
        self.make(Op::Quotient(numbers, divisor), &terms)
    }

    fn inequality(&mut self, depth: u32) -> Expr {
        let (numbers, terms) = self.combination(depth);
        self.make(Op::NonNegative(numbers), &terms).negated_if(self.rng.bool())
    }

    pub fn formula(&mut self, depth: u32) -> Expr {
        let sort = if self.has_integers && self.rng.bool() { INTEGERS } else { self.sort_at_hand() };
        let formula = match self.rng.u8(..if depth == 0 { 8 } else { 16 }) {
            0..2 if self.has_integers && (depth > 0 || self.rng.bool()) => self.inequality(depth.min(1)),
            0..4 => {
                let (arity, alternatives) = [(1, 2), (1, 2), (1, 3), (2, 2)][self.rng.usize(..4)];
                let function = self.function(0, &vec![sort; arity], Type::Choice(alternatives));
                let arguments: Vec<Expr> = (0..arity).map(|_| self.element(sort, 1)).collect();
                let (choice, at) = (self.make(function, &arguments), self.rng.u32(..alternatives));
                self.make(Op::Is(at), &[choice])
            }
            kind @ 4..8 => {
                let sides = [self.element(sort, 2), self.element(sort, 1)];
                self.make(if kind < 6 || sort == DATA { Op::Equal } else { Op::Less }, &sides)
            }
            8..13 => {
                let operands = [self.formula(depth - 1), self.formula(depth - 1)];
                self.make(Op::And, &operands)
            }
            13 => self.inequality(depth - 1),
            _ => self.universal(&[sort], depth - 1),
        };
        formula.negated_if(self.rng.bool())
    }

    /// Some inequalities, and one more that cancels their terms and just contradicts them, or just fails to.
    fn arithmetic(&mut self) -> Line {
        let mut used: Vec<_> = (0..self.rng.u8(1..3)).map(|_| (self.inequality(1), self.rng.i64(-1..5))).collect();
        let add = |total: Linear, &(it, times): &(Expr, i64)| total.plus(-times, &self.logic.inequality(it)?);
        if let Ok(rest) = used.iter().try_fold(Linear::number(self.rng.i64(-2..=1)), add) {
            let ((numbers, terms), times) =
                (rest.parts(), rest.factors().fold(0, |all, it| num_integer::gcd(all, it.1)));
            used.push((self.make(Op::NonNegative(numbers), &terms), times));
        }
        Line::Arithmetic(used)
    }

    /// A line of the kind with this place in [`Line`].
    pub fn line(&mut self, kind: usize) -> Line {
        let sort = self.sort();
        let near: [Sort; 3] = std::array::from_fn(|_| self.near(sort));
        let (depth, length) = (self.rng.u32(..2), self.rng.usize(1..4));
        match kind {
            0 => {
                let formula = self.universal(&[sort; 3][..length], depth + 1);
                Line::Instance {
                    formula,
                    terms: (0..self.rng.usize(..=length)).map(|at| self.element(near[at], 2)).collect(),
                }
            }
            1 => Line::Witness(self.universal(&[sort], depth + 1)),
            2 => self.arithmetic(),
            3 => Line::Quotient(self.quotient(1)),
            4 => Line::Size(Sort(self.rng.u32(..5))),
            5 => Line::Sum {
                counts: (0..length).map(|at| (self.count(near[at], depth), self.number())).collect(),
                points: (0..self.rng.usize(..3)).map(|at| (self.element(near[at], 0), self.number())).collect(),
            },
            6 => Line::Renaming {
                count: self.count(sort, depth),
                image: self.under(&[near[0]], |it| it.element(near[1], 2)),
            },
            8 => {
                let mut sum = |at: usize| {
                    if self.rng.u8(..3) == 0 { self.count(near[at], 0) } else { self.fold(Op::Total, near[at], depth) }
                };
                let sums: Vec<Expr> = (0..length).map(&mut sum).collect();
                let sums = sums.into_iter().map(|sum| (sum, self.number())).collect();
                let points = 0..self.rng.usize(..3);
                Line::Total {
                    sums,
                    points: points.map(|at| (self.element(near[at], 0), self.element(INTEGERS, 1))).collect(),
                }
            }
            9 => Line::Greatest(self.fold(Op::Greatest, sort, depth)),
            _ if near[0] == INTEGERS => {
                let set = self.under(&[INTEGERS], |it| it.formula(depth));
                let set = [if self.logic.has_type(set, Type::Formula) { set } else { Expr::TRUE }, self.in_window(0)];
                let pair = [1, 0].map(|index| self.logic.bound(index, INTEGERS));
                let numbers = [[-1, 1, -1], [-1, 1, -1], [1, -1, -1], [-1, 1, 0]][self.rng.usize(..4)];
                let order = self.make(Op::NonNegative(numbers.into()), &pair);
                Line::Least { sort: INTEGERS, set: self.logic.and(set), order }
            }
            _ => Line::Least {
                sort: near[0],
                set: self.under(&[sort], |it| it.formula(depth)),
                order: self.under(&[sort; 2], |it| it.formula(depth)),
            },
        }
    }
}
