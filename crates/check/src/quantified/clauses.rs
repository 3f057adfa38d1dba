//! Closed formulas as clauses of a SAT solver.
//!
//! A quantified formula or a linear inequality is a variable of which only lines of evidence say anything. Each term
//! for an element gets a *name*. Two names may stand for one element, so each pair has a bit for equality and, in an
//! ordered sort, for the order. Any state can give values to all these bits so that every clause made here is true.
//!
//! Between two integers, the bits for the order are linear inequalities. That is all that ties the functions on
//! integers to arithmetic.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Side, Sort};
use hyperreg_solvers::{Builder, Lit, Model, Solver};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::logic::{Expr, Linear, Logic, Op, Type};

/// The names of one sort.
#[derive(Default)]
struct Names {
    /// For each name and each earlier one: that the earlier is equal to it, below it, and above it.
    earlier: Vec<Vec<[Lit; 3]>>,
    /// By [`Side`].
    ends: [Option<usize>; 2],
    /// No element lies between the first and the second.
    gaps: Vec<(usize, usize)>,
}

impl Names {
    fn equal(&self, left: usize, right: usize) -> Lit {
        if left == right { Builder::TRUE } else { self.earlier[left.max(right)][left.min(right)][0] }
    }

    fn less(&self, left: usize, right: usize) -> Lit {
        let side = 1 + usize::from(left > right);
        if left == right { Builder::FALSE } else { self.earlier[left.max(right)][left.min(right)][side] }
    }

    /// The clauses that keep a name from lying beyond an end or within a gap.
    fn confining(&self, name: usize) -> impl Iterator<Item = [Lit; 2]> {
        let beyond = [self.ends[0].map(|end| self.less(name, end)), self.ends[1].map(|end| self.less(end, name))];
        let within = self.gaps.iter().map(move |&(lower, upper)| [!self.less(lower, name), !self.less(name, upper)]);
        beyond.into_iter().flatten().map(|lit| [!lit, Builder::FALSE]).chain(within)
    }
}

#[derive(Clone)]
enum Meaning {
    Formula(Lit),
    /// Exactly one of these holds.
    Choice(Vec<Lit>),
    Element(Sort, usize),
}

pub struct Clauses {
    builder: Builder,
    budget: Budget,
    /// By sort.
    names: Vec<Names>,
    /// By [`Expr::index`].
    meanings: Vec<Option<Meaning>>,
    /// By function.
    applications: FxHashMap<usize, Vec<Expr>>,
    bounds: Bounds,
    /// By name, the terms for integers.
    integers: Vec<(Expr, Linear)>,
}

impl Clauses {
    pub(super) fn new(solver: Box<dyn Solver>, logic: &Logic, budget: &Budget) -> Clauses {
        let (builder, names) = (Builder::new(solver), logic.sorts().iter().map(|_| Names::default()).collect());
        let (meanings, applications, bounds, integers) = Default::default();
        Clauses { builder, budget: budget.clone(), names, meanings, applications, bounds, integers }
    }

    /// The integers that have a name.
    pub fn integers(&self) -> impl ExactSizeIterator<Item = Expr> + '_ {
        self.integers.iter().map(|&(term, _)| term)
    }

    fn meaning(&self, expr: Expr) -> Option<&Meaning> {
        self.meanings.get(expr.index())?.as_ref()
    }

    /// The literal of a formula that has been encoded.
    pub fn literal(&self, formula: Expr) -> Option<Lit> {
        let Meaning::Formula(lit) = *self.meaning(formula)? else { return None };
        Some(if formula.is_negated() { !lit } else { lit })
    }

    /// The literals for the alternatives of a choice that has been encoded.
    pub fn alternatives(&self, choice: Expr) -> Option<&[Lit]> {
        if let Meaning::Choice(lits) = self.meaning(choice)? { Some(lits) } else { None }
    }

    /// That two terms which have been encoded are equal, or else that the first is below the second.
    pub fn comparison(&self, op: &Op, left: Expr, right: Expr) -> Lit {
        match (self.meaning(left), self.meaning(right)) {
            (Some(&Meaning::Element(sort, left)), Some(&Meaning::Element(other, right))) if sort == other => {
                let names = &self.names[sort.0 as usize];
                if *op == Op::Equal { names.equal(left, right) } else { names.less(left, right) }
            }
            _ => Builder::FALSE,
        }
    }

    /// Requires that one of the closed formulas holds.
    pub(super) fn require(&mut self, logic: &Logic, clause: &[Expr]) -> Result<(), Stop> {
        let mut lits = SmallVec::<[Lit; 8]>::new();
        for &formula in clause {
            match logic.node(formula) {
                (Op::And, operands) if formula.is_negated() && self.meaning(formula).is_none() => {
                    operands.iter().try_for_each(|&it| self.encode(logic, !it).map(|lit| lits.push(lit)))?;
                }
                _ => lits.push(self.encode(logic, formula)?),
            }
        }
        self.builder.clause(lits);
        Ok(())
    }

    /// A model in which the literal holds, if there is one.
    pub(super) fn solve(&mut self, assumed: Lit) -> Result<Option<Model>, hyperreg_solvers::Error> {
        if assumed == Builder::FALSE { Ok(None) } else { self.builder.solve(&[assumed]) }
    }

    /// Gives a closed expression its meaning. For a formula, the result is its literal.
    pub(super) fn encode(&mut self, logic: &Logic, expr: Expr) -> Result<Lit, Stop> {
        if self.meaning(expr).is_none() {
            let meaning = self.define(logic, expr.positive())?;
            self.meanings.resize(logic.node_count(), None);
            self.meanings[expr.index()] = Some(meaning);
            if let (&Op::Apply(function), [_, ..]) = logic.node(expr) {
                self.relate(logic, function, expr)?;
            }
        }
        Ok(self.literal(expr).unwrap_or(Builder::FALSE))
    }

    fn define(&mut self, logic: &Logic, expr: Expr) -> Result<Meaning, Stop> {
        let (op, operands) = logic.node(expr);
        let mut lits = SmallVec::<[Lit; 8]>::new();
        if matches!(op, Op::And | Op::Is(_) | Op::Equal | Op::Less | Op::Apply(_) | Op::Next(_)) {
            operands.iter().try_for_each(|&operand| self.encode(logic, operand).map(|lit| lits.push(lit)))?;
        }
        if matches!(op, Op::NonNegative(_) | Op::Quotient(..) | Op::Linear(_)) {
            let mut terms = operands.iter().filter(|&&it| logic.summed(it).is_none());
            terms.try_for_each(|&term| self.encode(logic, term).map(drop))?;
        }
        Ok(match (logic.type_of(expr), op, operands) {
            _ if logic.is_integer(expr) => Meaning::Element(logic.integers(), self.integer(logic, expr)?),
            (_, Op::NonNegative(_), _) => {
                Meaning::Formula(self.bounds.non_negative(&mut self.builder, logic.inequality(expr)))
            }
            (Type::Choice(alternatives), ..) => {
                self.budget.spend(alternatives.into())?;
                Meaning::Choice(self.builder.one_hot(alternatives as usize))
            }
            (Type::Element(sort), &Op::End(side, _), _) => Meaning::Element(sort, self.end(logic, side, sort)?),
            (_, &Op::Next(side), &[of]) if let Some(&Meaning::Element(sort, of)) = self.meaning(of) => {
                Meaning::Element(sort, self.neighbour(logic, side, sort, of)?)
            }
            (Type::Element(sort), ..) => Meaning::Element(sort, self.name(logic, sort)?),
            (_, Op::And, _) => Meaning::Formula(self.builder.and(lits)),
            (_, &Op::Is(at), &[of]) if let Some(lits) = self.alternatives(of) => Meaning::Formula(lits[at as usize]),
            (_, Op::Equal | Op::Less, &[left, right]) => Meaning::Formula(self.comparison(op, left, right)),
            _ => Meaning::Formula(self.builder.fresh()),
        })
    }

    /// Congruence: a function has equal values at equal arguments.
    fn relate(&mut self, logic: &Logic, function: usize, new: Expr) -> Result<(), Stop> {
        let mut known = self.applications.remove(&function).unwrap_or_default();
        let clauses = self.alternatives(new).map_or(1, <[Lit]>::len);
        self.budget.spend((8 + (2 + clauses / 8) * known.len()) as u64)?;
        for &old in &known {
            let arguments = logic.node(new).1.iter().zip(logic.node(old).1);
            let differ: SmallVec<[Lit; 4]> = arguments.map(|(&a, &b)| !self.comparison(&Op::Equal, a, b)).collect();
            let differ = || differ.iter().copied();
            if let [Some(Meaning::Choice(here)), Some(Meaning::Choice(there))] =
                [new, old].map(|it| &self.meanings[it.index()])
            {
                here.iter().zip(there).for_each(|(&a, &b)| self.builder.clause(differ().chain([!a, b])));
            } else {
                self.builder.clause(differ().chain([self.comparison(&Op::Equal, new, old)]));
            }
        }
        known.push(new);
        self.applications.insert(function, known);
        Ok(())
    }

    /// A new name for any element.
    fn name(&mut self, logic: &Logic, sort: Sort) -> Result<usize, Stop> {
        let compare = |_| match logic.traits(sort).is_ordered {
            true => self.builder.one_hot(3).try_into().unwrap_or([Builder::FALSE; 3]),
            false => [self.builder.fresh(), Builder::FALSE, Builder::FALSE],
        };
        let comparisons = (0..self.names[sort.0 as usize].earlier.len()).map(compare).collect();
        self.name_with(logic, sort, comparisons)
    }

    /// A new name for an integer. The value of a function is in its range.
    fn integer(&mut self, logic: &Logic, term: Expr) -> Result<usize, Stop> {
        let linear = logic.linear(term).unwrap_or_else(|_| Linear::term(term));
        if let Op::Apply(function) = *logic.node(term).0 {
            for margin in logic.function(function).range.margins(&linear).unwrap_or_default() {
                let holds = self.bounds.non_negative(&mut self.builder, Ok(margin));
                self.builder.clause([holds]);
            }
        }
        let comparisons = self.integers.iter().map(|(_, old)| self.bounds.compare(&mut self.builder, old, &linear));
        let comparisons = comparisons.collect();
        let name = self.name_with(logic, logic.integers(), comparisons)?;
        self.integers.push((term, linear));
        Ok(name)
    }

    /// A new name, given how the earlier ones compare with it. Equality and the order are transitive.
    fn name_with(&mut self, logic: &Logic, sort: Sort, comparisons: Vec<[Lit; 3]>) -> Result<usize, Stop> {
        let (names, builder) = (&mut self.names[sort.0 as usize], &mut self.builder);
        let (new, is_ordered) = (names.earlier.len(), logic.traits(sort).is_ordered);
        self.budget.spend(8 + 2 * (new * new) as u64)?;
        names.earlier.push(comparisons);
        for (a, b) in (0..new).tuple_combinations() {
            for [x, y, z] in [[a, b, new], [b, new, a], [new, a, b]] {
                if is_ordered {
                    // `x <= y` and `y <= z` give `x <= z`, and the same backwards.
                    builder.clause([names.less(y, x), names.less(z, y), !names.less(z, x)]);
                    builder.clause([names.less(x, y), names.less(y, z), !names.less(x, z)]);
                } else {
                    builder.clause([!names.equal(x, y), !names.equal(y, z), names.equal(x, z)]);
                }
            }
        }
        names.confining(new).for_each(|clause| builder.clause(clause));
        Ok(new)
    }

    fn end(&mut self, logic: &Logic, side: Side, sort: Sort) -> Result<usize, Stop> {
        if let Some(end) = self.names[sort.0 as usize].ends[side as usize] {
            return Ok(end);
        }
        let (end, names) = (self.name(logic, sort)?, &mut self.names[sort.0 as usize]);
        names.ends[side as usize] = Some(end);
        (0..end).flat_map(|name| names.confining(name)).for_each(|clause| self.builder.clause(clause));
        Ok(end)
    }

    /// The neighbour of an end is the other end. Any other lies on its side, with nothing in between.
    fn neighbour(&mut self, logic: &Logic, side: Side, sort: Sort, of: usize) -> Result<usize, Stop> {
        let mut ends = [self.end(logic, Side::Left, sort)?, self.end(logic, Side::Right, sort)?];
        let (new, names) = (self.name(logic, sort)?, &mut self.names[sort.0 as usize]);
        let (lower, upper) = if side == Side::Left { (new, of) } else { (of, new) };
        ends.rotate_left(side as usize);
        self.builder.clause([!names.equal(of, ends[0]), names.equal(new, ends[1])]);
        self.builder.clause([names.equal(of, ends[0]), names.less(lower, upper)]);
        (0..new).for_each(|name| self.builder.clause([!names.less(lower, name), !names.less(name, upper)]));
        names.gaps.push((lower, upper));
        Ok(new)
    }
}
