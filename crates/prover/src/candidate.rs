//! A model of the SAT solver, made into a finite structure in which formulas can be evaluated.
//!
//! Most of a model is arbitrary. Only the atoms that are needed to make the formulas true are kept, with the
//! elements that they name. Everywhere else a function takes its first value, which for a condition is false.
//! The integers that they name get values, and a quantifier over integers ranges over those.

use hyperreg_check::quantified::logic::{Expr, Linear, Logic, Op, Type};
use hyperreg_check::quantified::{Checked, Clauses};
use hyperreg_model::rules::{Side, Sort};
use hyperreg_solvers::{Builder, Model};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::anchors::Place;
use crate::facts::Facts;
use crate::integers::Integers;
use crate::tuning;

/// The value of what depends on a variable that has none yet, or on an inequality that the model does not decide.
/// Otherwise a value is a truth value as 0 or 1, an alternative, or the place of an element in its sort. An integer
/// is a place in [`Candidate::numbers`].
pub(crate) const UNKNOWN: u32 = u32::MAX;

pub(crate) type Tuple = SmallVec<[u32; 4]>;

pub(crate) struct Element {
    /// The youngest term for it. Only an integer that no term names has an offset.
    pub place: Place,
    /// Whether only witnesses of regions name it.
    pub is_anonymous: bool,
    /// In an ordered sort: how many elements are below it.
    pub rank: u32,
}

pub(crate) struct Candidate<'a> {
    pub logic: &'a Logic,
    pub facts: &'a Facts,
    clauses: &'a Clauses,
    model: &'a Model,
    /// By sort. None is empty.
    pub elements: Vec<Vec<Element>>,
    /// The universal formulas that must be true.
    pub universals: Vec<Expr>,
    /// Those that must be false, and have no witness.
    pub unwitnessed: Vec<Expr>,
    /// The linear inequalities that must be true.
    pub inequalities: Vec<Expr>,
    /// Those, and the other formulas about an order.
    pub comparisons: Vec<Expr>,
    /// The instances that there are of the universal formulas.
    pub made: FxHashSet<(Expr, Tuple)>,
    /// By function and arguments: the value, and the first term that has it.
    pub tables: FxHashMap<(usize, Tuple), (u32, Expr)>,
    /// The terms for integers.
    pub integers: Vec<Expr>,
    /// Those within counts and sums that the solver has no name for.
    pub unnamed: Vec<Expr>,
    /// The pairs of them that the tables need to be equal.
    ties: Vec<(Expr, Expr)>,
    /// The quotients of integers.
    pub quotients: Vec<Expr>,
    /// The values of the integers among the elements, and then any other that has come up.
    numbers: IndexSet<i128, FxBuildHasher>,
    /// Whether those values satisfy all inequalities. Otherwise they can be relied on only for differences.
    are_exact: bool,
    /// By [`Expr::index`]: the value of a closed expression that the structure must keep, and else [`UNKNOWN`].
    kept: Vec<u32>,
    /// The values of the variables, the innermost last.
    scope: Vec<u32>,
    /// Tells this scope from every earlier one. `scopes` counts them.
    stamp: u32,
    scopes: u32,
    /// By [`Expr::index`]: a stamp, and the value in that scope.
    values: Vec<(u32, u32)>,
    /// The nodes visited so far.
    pub work: u64,
}

impl<'a> Candidate<'a> {
    /// `any` has a term of each sort, for a sort of which the formulas name no element. That of the integers is 0.
    pub fn new(
        (logic, clauses, facts): (&'a Logic, &'a Clauses, &'a Facts),
        model: &'a Model,
        goal: Expr,
        any: &[Expr],
    ) -> Candidate<'a> {
        let (universals, unwitnessed, inequalities, made, tables, scope, integers, ties, quotients, numbers) =
            Default::default();
        let mut candidate = Candidate {
            logic,
            facts,
            clauses,
            model,
            elements: any.iter().map(|_| Vec::new()).collect(),
            universals,
            unwitnessed,
            inequalities,
            comparisons: Vec::new(),
            made,
            tables,
            integers,
            unnamed: Vec::new(),
            ties,
            quotients,
            numbers,
            are_exact: false,
            kept: vec![UNKNOWN; logic.node_count()],
            scope,
            stamp: 1,
            scopes: 1,
            values: vec![(0, 0); logic.node_count()],
            work: logic.node_count() as u64 / 64,
        };
        candidate.keep_term(any[logic.integers().0 as usize]);
        candidate.keep(goal);
        facts.clauses.iter().for_each(|clause| candidate.keep_one(clause.iter().copied()));
        candidate.keep_instances(any);
        candidate.rank_elements();
        candidate
    }

    /// The solver has no literal for a disjunction that it took as a clause.
    fn is_true(&self, formula: Expr) -> bool {
        match self.clauses.literal(formula) {
            Some(lit) => self.model.value(lit),
            None => self.logic.node(formula).1.iter().all(|&operand| self.is_true(operand)) != formula.is_negated(),
        }
    }

    /// Keeps what makes a true formula true.
    fn keep(&mut self, formula: Expr) {
        if std::mem::replace(&mut self.kept[formula.index()], u32::from(!formula.is_negated())) != UNKNOWN {
            return;
        }
        self.work += 1;
        self.comparisons.extend(matches!(self.logic.node(formula).0, Op::Less | Op::NonNegative(_)).then_some(formula));
        match (self.logic.node(formula), formula.is_negated()) {
            ((Op::And, operands), false) => operands.iter().for_each(|&operand| self.keep(operand)),
            ((Op::And, operands), true) => self.keep_one(operands.iter().map(|&operand| !operand)),
            ((Op::Forall(_), _), false) => self.universals.push(formula),
            ((Op::Forall(_), _), true) => match self.facts.witnesses.get(&!formula) {
                Some(&witnessed) => self.keep(witnessed),
                None => self.unwitnessed.push(!formula),
            },
            ((Op::NonNegative(_), terms), _) => {
                self.inequalities.push(formula);
                self.keep_numbers(terms);
            }
            ((_, terms), _) => terms.iter().for_each(|&term| _ = self.keep_term(term)),
        }
    }

    /// Keeps the integers in the terms of a linear combination.
    fn keep_numbers(&mut self, terms: &[Expr]) {
        for &term in terms {
            if self.logic.is_integer(term) {
                self.keep_term(term);
            } else if let (Op::Quotient(..), inner) = self.logic.node(term)
                && std::mem::replace(&mut self.kept[term.index()], 0) == UNKNOWN
            {
                self.quotients.push(term);
                self.keep_numbers(inner);
            } else if self.facts.has_integers
                && self.logic.summed(term).is_some()
                && std::mem::replace(&mut self.kept[term.index()], 0) == UNKNOWN
            {
                for inner in self.logic.closure([term]).into_iter().filter(|&it| self.logic.is_closed(it)) {
                    match self.logic.is_integer(inner) {
                        true if self.clauses.comparison(&Op::Equal, inner, inner) == Builder::TRUE => {
                            _ = self.keep_term(inner)
                        }
                        true => self.unnamed.push(inner),
                        false => {}
                    }
                }
            }
        }
    }

    /// Keeps the cheapest of the formulas that are true.
    fn keep_one(&mut self, formulas: impl Iterator<Item = Expr>) {
        let true_ones = formulas.filter(|&formula| self.is_true(formula));
        if let Some(best) = true_ones.min_by_key(|&it| (self.kept[it.index()] == UNKNOWN, self.facts.cost(it))) {
            self.keep(best);
        }
    }

    /// The element that a term is equal to, if the structure has it.
    fn find(&self, term: Expr, sort: Sort) -> Option<u32> {
        let is_equal = |it: &Element| self.model.value(self.clauses.comparison(&Op::Equal, it.place.term, term));
        let known = Some(self.kept[term.index()]).filter(|&value| value != UNKNOWN);
        known.or_else(|| self.elements[sort.0 as usize].iter().position(is_equal).map(|at| at as u32))
    }

    fn keep_term(&mut self, term: Expr) -> u32 {
        if self.kept[term.index()] != UNKNOWN {
            return self.kept[term.index()];
        }
        let (op, operands) = self.logic.node(term);
        let mut arguments = Tuple::new();
        match op {
            Op::Linear(_) => self.keep_numbers(operands),
            Op::Witness | Op::Greatest(_) => {}
            _ => arguments.extend(operands.iter().map(|&it| self.keep_term(it))),
        }
        self.integers.extend(self.logic.is_integer(term).then_some(term));
        let value = if let Some(sort) = self.logic.sort_of(term) {
            let is_anonymous = *op == Op::Witness && self.facts.regions.contains(&operands[0]);
            let (place, found) =
                (Place { generation: self.facts.generation(term), term, offset: 0 }, self.find(term, sort));
            let elements = &mut self.elements[sort.0 as usize];
            elements.extend(found.is_none().then_some(Element { place, is_anonymous, rank: 0 }));
            let at = found.unwrap_or(elements.len() as u32 - 1);
            let element = &mut elements[at as usize];
            element.is_anonymous &= is_anonymous;
            element.place = element.place.min(place);
            at
        } else {
            let alternatives = self.clauses.alternatives(term).unwrap_or_default();
            alternatives.iter().position(|&lit| self.model.value(lit)).unwrap_or(0) as u32
        };
        if let Op::Apply(function) = *op {
            let (logic, (_, first)) = (self.logic, *self.tables.entry((function, arguments)).or_insert((value, term)));
            let pairs = logic.node(first).1.iter().copied().zip(operands.iter().copied()).chain([(first, term)]);
            self.ties.extend(pairs.filter(|&(one, other)| one != other && logic.is_integer(one)));
        }
        self.kept[term.index()] = value;
        value
    }

    /// Whether a term is one of [`Facts::neighbours`], and is made of terms that the structure has.
    fn is_beside(&self, term: Expr) -> bool {
        let is_there = |&inner: &Expr| {
            self.logic.sort_of(inner).is_none_or(|sort| self.find(inner, sort).is_some() || self.is_beside(inner))
        };
        self.facts.neighbours.contains(&term) && self.logic.node(term).1.iter().all(is_there)
    }

    /// Keeps each instance at elements of the structure. That may bring more elements, and more universal formulas.
    fn keep_instances(&mut self, any: &[Expr]) {
        let (mut waiting, mut seen, facts) = (Vec::new(), 0, self.facts);
        loop {
            for &formula in &self.universals[seen..] {
                waiting.extend(facts.instances.get(&formula).into_iter().flatten().map(|it| (formula, it)));
            }
            seen = self.universals.len();
            let before = waiting.len();
            self.work += before as u64;
            waiting.retain(|&(formula, (terms, body))| {
                let find = |&term: &Expr| match self.is_beside(term) {
                    true => Some(self.keep_term(term)),
                    false => self.find(term, self.logic.sort_of(term)?),
                };
                let Some(tuple) = terms.iter().map(find).collect::<Option<Tuple>>() else { return true };
                if self.made.insert((formula, tuple)) {
                    self.keep(*body);
                }
                false
            });
            if waiting.len() == before {
                let Some(empty) = self.elements.iter().position(Vec::is_empty) else { return };
                self.keep_term(any[empty]);
            }
        }
    }

    fn rank_elements(&mut self) {
        for (elements, _) in self.elements.iter_mut().zip(self.logic.sorts()).filter(|(_, traits)| traits.is_ordered) {
            let terms: Vec<Expr> = elements.iter().map(|element| element.place.term).collect();
            for element in elements {
                let is_below =
                    |&&it: &&Expr| self.model.value(self.clauses.comparison(&Op::Less, it, element.place.term));
                element.rank = terms.iter().filter(is_below).count() as u32;
            }
        }
    }

    /// The value of a closed expression, if the structure must keep it.
    pub fn kept(&self, expr: Expr) -> Option<u32> {
        Some(self.kept[expr.index()]).filter(|&value| value != UNKNOWN)
    }

    /// The alternatives that an entry of a table could have without harm to the formulas that must be true.
    pub fn alternatives(&self, function: usize, value: u32, entry: Expr) -> Vec<u32> {
        let Type::Choice(all) = self.logic.function(function).result else { return Vec::new() };
        let arguments = |term: Expr| self.logic.node(term).1.iter().map(|&it| self.kept(it)).collect::<Vec<_>>();
        let is_entry =
            |term: Expr| *self.logic.node(term).0 == Op::Apply(function) && arguments(term) == arguments(entry);
        let mut allowed: Vec<u32> = (0..all).collect();
        for test in (entry.index()..self.kept.len()).map(Expr::at).filter(|&it| self.kept(it).is_some()) {
            if let (&Op::Is(at), &[of]) = self.logic.node(test)
                && is_entry(of)
            {
                allowed.retain(|&other| (other == at) == (value == at));
            }
        }
        allowed
    }

    /// By sort, without the integers.
    pub fn sizes(&self) -> Vec<usize> {
        self.elements[..self.logic.integers().0 as usize].iter().map(Vec::len).collect()
    }

    pub fn named_integers(&self) -> &[Element] {
        &self.elements[self.logic.integers().0 as usize]
    }

    /// What it says about numbers.
    pub fn arithmetic(&self) -> Checked<Integers> {
        let mut order = vec![Vec::new(); self.named_integers().len()];
        for &term in &self.integers {
            order[self.named_integers()[self.kept[term.index()] as usize].rank as usize].push(term);
        }
        order.retain(|terms| !terms.is_empty());
        Integers::new(self.logic, &self.inequalities, &self.ties, &order)
    }

    /// Takes the values of the integers. It comes before any evaluation, and fails unless they all differ.
    pub fn take_values(&mut self, integers: &Integers) -> Checked<()> {
        let value = |element: &Element| Ok(integers.value(&self.logic.linear(element.place.term)?));
        self.numbers = self.named_integers().iter().map(value).collect::<Checked<_>>()?;
        self.are_exact = integers.are_exact;
        if self.numbers.len() == self.named_integers().len() { Ok(()) } else { Err("a number is too large".to_owned()) }
    }

    /// Makes an element of an integer at some distance from a term, unless it is one. No evaluation may come between
    /// this and [`Candidate::take_values`] or [`Candidate::add_neighbours`].
    pub fn add_integer(&mut self, place: Place) {
        let number = self.named_number(place.term).map(|number| number + i128::from(place.offset));
        let elements = &mut self.elements[self.logic.integers().0 as usize];
        match number.map(|number| self.numbers.insert_full(number)) {
            Some((_, true)) => elements.push(Element { place, is_anonymous: false, rank: 0 }),
            Some((at, _)) if elements[at].place.offset != 0 => elements[at].place = elements[at].place.min(place),
            _ => {}
        }
    }

    /// Makes elements of the integers beside those that have a term.
    pub fn add_neighbours(&mut self) {
        self.numbers.truncate(self.named_integers().len());
        for (term, offset) in itertools::iproduct!(self.integers.clone(), [1, -1]) {
            self.add_integer(Place {
                generation: self.facts.generation(term) + tuning::AGE_OF_A_NEIGHBOUR,
                term,
                offset,
            });
        }
        self.values.fill((0, 0));
    }

    /// The integer that a value stands for.
    pub fn integer(&self, value: u32) -> Option<i128> {
        self.numbers.get_index(value as usize).copied()
    }

    /// The integer that a term is, if the structure keeps it.
    pub fn named_number(&self, term: Expr) -> Option<i128> {
        self.integer(self.kept[term.index()]).filter(|_| self.logic.is_integer(term))
    }

    /// The term in the tables that an application is equal to, given the values of its variables.
    pub fn entry(&mut self, application: Expr, variables: &[u32]) -> Option<Expr> {
        let (&Op::Apply(function), operands) = self.logic.node(application) else { return None };
        let arguments = operands.iter().map(|&operand| self.evaluate(operand, variables)).collect();
        self.tables.get(&(function, arguments)).map(|&(_, term)| term)
    }

    /// The summand of a sum at an element, in terms that the candidate has, as far as it has them.
    pub fn summand(&mut self, summand: Expr, element: u32) -> Checked<Linear> {
        if let Some(term) = self.entry(summand, &[element]) {
            return Ok(Linear::term(term));
        }
        if self.logic.is_closed(summand) {
            return self.logic.linear(summand);
        }
        self.evaluate(Expr::TRUE, &[element]);
        Ok(Linear::number(self.number(summand).and_then(|number| number.try_into().ok()).unwrap_or(0)))
    }

    /// The value of a term of a linear combination, if it is known.
    fn number(&mut self, term: Expr) -> Option<i128> {
        match self.logic.node(term) {
            (&Op::Quotient(ref numbers, divisor), operands) if self.are_exact => {
                Some(self.combination(numbers, operands)?.div_euclid(divisor.into()))
            }
            _ if self.logic.is_integer(term) => {
                let value = self.value(term);
                self.integer(value)
            }
            _ => None,
        }
    }

    fn combination(&mut self, numbers: &[i64], terms: &[Expr]) -> Option<i128> {
        let add = |sum: i128, (&term, &factor): (&Expr, &i64)| {
            sum.checked_add(self.number(term)?.checked_mul(factor.into())?)
        };
        terms.iter().zip(numbers).try_fold(numbers[terms.len()].into(), add)
    }

    fn place_of(&mut self, number: Option<i128>) -> u32 {
        number.map_or(UNKNOWN, |number| self.numbers.insert_full(number).0 as u32)
    }

    /// The value of an expression, given those of the variables that it does not bind, the outermost first.
    pub fn evaluate(&mut self, expr: Expr, variables: &[u32]) -> u32 {
        self.scope.clear();
        self.scope.extend(variables);
        self.enter_scope();
        self.value(expr)
    }

    fn enter_scope(&mut self) {
        self.scopes += 1;
        self.stamp = self.scopes;
    }

    fn value(&mut self, expr: Expr) -> u32 {
        let stamp = if self.logic.is_closed(expr) { 1 } else { self.stamp };
        if self.values[expr.index()].0 != stamp {
            self.work += 1;
            self.values[expr.index()] = (stamp, self.compute(expr));
        }
        match self.values[expr.index()].1 {
            UNKNOWN => UNKNOWN,
            value => value ^ u32::from(expr.is_negated()),
        }
    }

    /// The element with this rank, counted round and round.
    fn ranked(&self, sort: Sort, rank: i64) -> u32 {
        let elements = &self.elements[sort.0 as usize];
        let rank = rank.rem_euclid(elements.len() as i64) as u32;
        elements.iter().position(|element| element.rank == rank).unwrap_or(0) as u32
    }

    fn compute(&mut self, expr: Expr) -> u32 {
        let (op, operands) = self.logic.node(expr);
        let conjoin = |so_far: u32, next: u32| (next != 0).then_some(so_far.max(next));
        match *op {
            Op::And => return operands.iter().try_fold(1, |all, &it| conjoin(all, self.value(it))).unwrap_or(0),
            Op::Forall(sort) => {
                let outer = self.stamp;
                let result = (0..self.elements[sort.0 as usize].len() as u32).try_fold(1, |all, element| {
                    self.scope.push(element);
                    self.enter_scope();
                    let value = self.value(operands[0]);
                    self.scope.pop();
                    conjoin(all, value)
                });
                self.stamp = outer;
                return result.unwrap_or(0);
            }
            Op::Bound(index, _) => return self.scope[self.scope.len() - 1 - index as usize],
            Op::NonNegative(_) | Op::Linear(_) | Op::Greatest(_) if self.kept[expr.index()] != UNKNOWN => {
                return self.kept[expr.index()];
            }
            Op::NonNegative(ref numbers) if self.are_exact || matches!(numbers[..], [1, _] | [1, -1, _]) => {
                return self.combination(numbers, operands).map_or(UNKNOWN, |number| u32::from(number >= 0));
            }
            Op::Linear(ref numbers) => {
                let number = self.combination(numbers, operands);
                return self.place_of(number);
            }
            Op::NonNegative(_) | Op::Count(_) | Op::Total(_) | Op::Greatest(_) | Op::Quotient(..) => return UNKNOWN,
            Op::Witness => return Some(self.kept[expr.index()]).filter(|&it| it != UNKNOWN).unwrap_or(0),
            _ => {}
        }
        let values: Tuple = operands.iter().map(|&operand| self.value(operand)).collect();
        if values.contains(&UNKNOWN) {
            return UNKNOWN;
        }
        let sort = operands.first().and_then(|&first| self.logic.sort_of(first)).unwrap_or(Sort::PROCESS);
        let rank = |at: usize| i64::from(self.elements[sort.0 as usize][values[at] as usize].rank);
        match *op {
            Op::Is(alternative) => u32::from(values[0] == alternative),
            Op::Equal => u32::from(values[0] == values[1]),
            Op::Less => u32::from(rank(0) < rank(1)),
            Op::End(side, sort) => self.ranked(sort, if side == Side::Left { 0 } else { -1 }),
            Op::Next(side) => self.ranked(sort, rank(0) + if side == Side::Left { -1 } else { 1 }),
            Op::Apply(function) => match self.tables.get(&(function, values)) {
                Some(&(value, _)) => value,
                None if self.logic.is_integer(expr.positive()) => {
                    let range = self.logic.function(function).range;
                    self.place_of(Some(range.0.unwrap_or(0).max(0).min(range.1.unwrap_or(i64::MAX)).into()))
                }
                None => 0,
            },
            _ => UNKNOWN,
        }
    }
}
