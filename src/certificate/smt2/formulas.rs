//! Expressions of the checker's logic as terms of SMT-LIB.
//!
//! A count, a sum, a greatest value or a witness is an uninterpreted function of its free variables. A formula or a
//! nested term that is used twice is defined once, so the script grows only as the table of expressions does.

use std::collections::{BTreeMap, BTreeSet};

use hyperreg_check::quantified::logic::{Expr, Function, Logic, Name, Op, Type};
use hyperreg_model::rules::{Side, Sort};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub(super) struct Writer<'a> {
    logic: &'a Logic,
    /// All that is written, operands first.
    all: Vec<Expr>,
    uses: FxHashMap<Expr, usize>,
    /// The indices of the variables that an expression does not bind, with their sorts.
    free: FxHashMap<Expr, BTreeMap<u32, Sort>>,
}

/// A symbol that shows a name of the user's, and is unique by its number.
fn symbol(name: &str, number: usize) -> String {
    format!("|{}.{number}|", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}

fn apply(function: &str, arguments: impl IntoIterator<Item = String>) -> String {
    let arguments = arguments.into_iter().join(" ");
    if arguments.is_empty() { function.to_owned() } else { format!("({function} {arguments})") }
}

fn integer(number: i64) -> String {
    if number < 0 { format!("(- {})", number.unsigned_abs()) } else { number.to_string() }
}

/// The name of the variable with this index, under so many binders of the term at hand. The others are parameters.
fn variable(index: u32, binders: u32) -> String {
    if index < binders { format!("x{}", binders - index) } else { format!("p{}", index - binders) }
}

fn side_name(side: Side, names: [&'static str; 2]) -> &'static str {
    names[usize::from(side == Side::Right)]
}

impl<'a> Writer<'a> {
    pub fn new(logic: &'a Logic, roots: Vec<Expr>) -> Writer<'a> {
        let all = logic.closure(roots.iter().copied());
        let operands = all.iter().flat_map(|&expr| logic.node(expr).1);
        let uses = operands.chain(&roots).map(|expr| expr.positive()).counts().into_iter().collect();
        let mut free: FxHashMap<Expr, BTreeMap<u32, Sort>> = FxHashMap::default();
        for &expr in &all {
            let (op, operands) = logic.node(expr);
            let inner = operands.iter().flat_map(|operand| &free[&operand.positive()]);
            let outer = inner.filter_map(|(index, &sort)| Some((index.checked_sub(op.binds().into())?, sort)));
            let own = outer.chain(if let Op::Bound(index, sort) = *op { Some((index, sort)) } else { None }).collect();
            free.insert(expr, own);
        }
        Writer { logic, all, uses, free }
    }

    fn type_name(&self, of: Type) -> String {
        match of {
            Type::Formula | Type::Choice(2) => "Bool".to_owned(),
            Type::Integer => "Int".to_owned(),
            Type::Element(sort) if sort == self.logic.integers() => "Int".to_owned(),
            Type::Choice(alternatives) => format!("Choice{alternatives}"),
            Type::Element(sort) => symbol(&format!("sort {}", self.logic.traits(sort).name), sort.0 as usize),
        }
    }

    fn function_name(&self, function: usize) -> String {
        match &self.logic.function(function).name {
            Name::Variable(name, _) => symbol(name, function),
            Name::Constant(_) => symbol("any", function),
        }
    }

    /// The name of an expression that is written as a function of its free variables.
    fn own_name(&self, expr: Expr) -> Option<String> {
        let kind = match self.logic.node(expr) {
            (Op::Count(_), _) => "count",
            (Op::Total(_), _) => "sum",
            (Op::Greatest(_), _) => "greatest",
            (Op::Witness, _) => "witness",
            (Op::And | Op::Forall(_), [_, ..]) if self.uses[&expr] > 1 => "formula",
            (Op::Apply(_) | Op::Next(_) | Op::Quotient(..) | Op::Linear(_), operands)
                if self.uses[&expr] > 1 && operands.iter().any(|&it| !self.logic.node(it).1.is_empty()) =>
            {
                "term"
            }
            _ => return None,
        };
        Some(format!("{kind}{}", expr.index()))
    }

    /// The declaration of a sort, with what is true of its order at every size, as far as that is used.
    fn sort(&self, sort: Sort) -> String {
        let (s, n) = (self.type_name(Type::Element(sort)), sort.0);
        let uses = |is_kind: fn(&Op) -> bool| {
            let has_sort = |expr: &Expr| self.logic.sort_of(*expr) == Some(sort);
            let mut nodes = self.all.iter().map(|expr| (expr, self.logic.node(*expr)));
            nodes.any(|(expr, (op, operands))| is_kind(op) && operands.iter().chain([expr]).any(has_sort))
        };
        let mut text = format!("(declare-sort {s} 0)\n");
        if uses(|op| matches!(op, Op::Less | Op::End(..) | Op::Next(_))) {
            text += &format!(
                "(declare-fun less{n} ({s} {s}) Bool)
(assert (forall ((x {s})) (not (less{n} x x))))
(assert (forall ((x {s}) (y {s})) (or (less{n} x y) (= x y) (less{n} y x))))
(assert (forall ((x {s}) (y {s}) (z {s})) (=> (and (less{n} x y) (less{n} y z)) (less{n} x z))))\n"
            );
        }
        if uses(|op| matches!(op, Op::End(..) | Op::Next(_))) {
            text += &format!(
                "(declare-const first{n} {s})\n(declare-const last{n} {s})
(assert (forall ((x {s})) (not (or (less{n} x first{n}) (less{n} last{n} x)))))\n"
            );
        }
        if uses(|op| matches!(op, Op::Next(_))) {
            for (side, end, other) in [("left", "first", "last"), ("right", "last", "first")] {
                let next = format!("({side}{n} x)");
                let (low, high) = if side == "left" { (&next[..], "x") } else { ("x", &next[..]) };
                text += &format!(
                    "(declare-fun {side}{n} ({s}) {s})\n(assert (= ({side}{n} {end}{n}) {other}{n}))
(assert (forall ((x {s})) (! (or (= x {end}{n}) (less{n} {low} {high})) :pattern ({next}))))
(assert (forall ((x {s}) (y {s})) (or (= x {end}{n}) (not (less{n} {low} y)) (not (less{n} y {high})))))\n"
                );
            }
            // These two follow from the others, and spare the solver a search.
            text += &format!(
                "(assert (forall ((x {s})) (! (= (left{n} (right{n} x)) x) :pattern ((right{n} x)))))
(assert (forall ((x {s})) (! (= (right{n} (left{n} x)) x) :pattern ((left{n} x)))))\n"
            );
        }
        text
    }

    /// That the integers which a function gives lie in its range.
    fn range(&self, function: usize) -> String {
        let Function { arguments, result, range, .. } = self.logic.function(function);
        let value = apply(&self.function_name(function), (0..arguments.len()).map(|at| format!("x{at}")));
        let declare = |(at, &sort): (usize, &Sort)| format!("(x{at} {})", self.type_name(Type::Element(sort)));
        let variables = arguments.iter().enumerate().map(declare).join(" ");
        let bounds = [(">=", range.0), ("<=", range.1)].into_iter();
        let bounds = bounds.filter(|_| *result == Type::Element(self.logic.integers()));
        let assert = |bound: String| match arguments[..] {
            [] => format!("(assert {bound})\n"),
            _ => format!("(assert (forall ({variables}) (! {bound} :pattern ({value}))))\n"),
        };
        bounds
            .filter_map(|(relation, bound)| Some(assert(format!("({relation} {value} {})", integer(bound?)))))
            .join("")
    }

    /// The sorts, functions and definitions that the expressions use.
    pub fn declarations(&self) -> String {
        let mut text: String = (0..self.logic.integers().0).map(|sort| self.sort(Sort(sort))).collect();
        let (mut choices, mut functions) = (BTreeSet::from([2]), BTreeSet::new());
        let element = |&sort: &Sort| self.type_name(Type::Element(sort));
        for &expr in &self.all {
            let (op, result) = (self.logic.node(expr).0, self.type_name(self.logic.type_of(expr)));
            if let Type::Choice(count) = self.logic.type_of(expr)
                && choices.insert(count)
            {
                let constructors = (0..count).map(|at| format!("(choice{at}of{count})")).join(" ");
                text += &format!("(declare-datatypes (({result} 0)) (({constructors})))\n");
            }
            if let Op::Apply(function) = *op
                && functions.insert(function)
            {
                let arguments = self.logic.function(function).arguments.iter().map(element).join(" ");
                text += &format!("(declare-fun {} ({arguments}) {result})\n", self.function_name(function));
                text += &self.range(function);
            }
            let (Some(name), free) = (self.own_name(expr), &self.free[&expr]) else { continue };
            text += &if matches!(op, Op::Count(_) | Op::Total(_) | Op::Greatest(_) | Op::Witness) {
                format!("(declare-fun {name} ({}) {result})\n", free.values().map(element).join(" "))
            } else {
                let mut parameters = free.iter().map(|(&at, sort)| format!("({} {})", variable(at, 0), element(sort)));
                format!("(define-fun {name} ({}) {result} {})\n", parameters.join(" "), self.spelt_out(expr, 0))
            };
        }
        text
    }

    pub fn clause(&self, formulas: &[Expr]) -> String {
        match *formulas {
            [only] => self.term(only, 0),
            _ => apply("or", formulas.iter().map(|&formula| self.term(formula, 0))),
        }
    }

    fn term(&self, expr: Expr, binders: u32) -> String {
        let positive = expr.positive();
        let text = match self.own_name(positive) {
            Some(name) => apply(&name, self.free[&positive].keys().map(|&index| variable(index, binders))),
            None => self.spelt_out(positive, binders),
        };
        if expr.is_negated() { format!("(not {text})") } else { text }
    }

    fn spelt_out(&self, expr: Expr, binders: u32) -> String {
        let (op, operands) = self.logic.node(expr);
        let mut terms = operands.iter().map(|&operand| self.term(operand, binders + u32::from(op.binds())));
        let sort = operands.first().and_then(|&first| self.logic.sort_of(first)).unwrap_or(Sort::PROCESS).0;
        let mut linear = |numbers: &[i64]| {
            let times = |&number: &i64| apply("*", [integer(number), terms.next().unwrap_or("1".to_owned())]);
            apply("+ 0", numbers.iter().map(times))
        };
        match *op {
            Op::NonNegative(ref numbers) => format!("(>= {} 0)", linear(numbers)),
            Op::Quotient(ref numbers, divisor) => format!("(div {} {divisor})", linear(numbers)),
            Op::Linear(ref numbers) => match (&numbers[..], operands) {
                (&[constant], []) => integer(constant),
                _ => linear(numbers),
            },
            Op::And if operands.is_empty() => "true".to_owned(),
            Op::And => apply("and", terms),
            Op::Is(at) => match self.logic.type_of(operands[0]) {
                Type::Choice(count @ 3..) => apply("=", terms.chain([format!("choice{at}of{count}")])),
                _ => terms.collect(),
            },
            Op::Equal => apply("=", terms),
            Op::Less if sort == self.logic.integers().0 => apply("<", terms),
            Op::Less => apply(&format!("less{sort}"), terms),
            Op::Forall(sort) => apply(
                &format!("forall (({} {}))", variable(0, binders + 1), self.type_name(Type::Element(sort))),
                terms,
            ),
            Op::Bound(index, _) => variable(index, binders),
            Op::Apply(function) => apply(&self.function_name(function), terms),
            Op::End(side, sort) => format!("{}{}", side_name(side, ["first", "last"]), sort.0),
            Op::Next(side) => apply(&format!("{}{sort}", side_name(side, ["left", "right"])), terms),
            Op::Count(_) | Op::Total(_) | Op::Greatest(_) | Op::Witness => self.term(expr, binders),
        }
    }
}
