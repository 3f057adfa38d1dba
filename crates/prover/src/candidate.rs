//! A model of the SAT solver, made into a finite structure in which formulas can be evaluated.
//!
//! Most of a model is arbitrary. Only the atoms that are needed to make the formulas true are kept, with the
//! elements that they name. Everywhere else a function takes its first value, which for a condition is false.

use hyperreg_check::quantified::Clauses;
use hyperreg_check::quantified::logic::{Expr, Logic, Op};
use hyperreg_model::rules::{Side, Sort};
use hyperreg_solvers::Model;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::facts::Facts;

/// The value of what depends on a variable that has none yet, or on an inequality that the model does not decide.
/// Otherwise a value is a truth value as 0 or 1, an alternative, or the place of an element in its sort.
pub(crate) const UNKNOWN: u32 = u32::MAX;

pub(crate) type Tuple = SmallVec<[u32; 4]>;

pub(crate) struct Element {
    /// The youngest term for it.
    pub term: Expr,
    pub generation: u32,
    /// Whether only witnesses of regions name it.
    pub is_anonymous: bool,
    /// In an ordered sort: how many elements are below it.
    rank: u32,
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
    /// The instances that there are of the universal formulas.
    pub made: FxHashSet<(Expr, Tuple)>,
    pub tables: FxHashMap<(usize, Tuple), u32>,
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
    /// `any` has a term of each sort, for a sort of which the formulas name no element.
    pub fn new(
        (logic, clauses, facts): (&'a Logic, &'a Clauses, &'a Facts),
        model: &'a Model,
        goal: Expr,
        any: &[Expr],
    ) -> Candidate<'a> {
        let (universals, unwitnessed, inequalities, made, tables, scope) = Default::default();
        let mut candidate = Candidate {
            logic,
            facts,
            clauses,
            model,
            elements: any.iter().map(|_| Vec::new()).collect(),
            universals,
            unwitnessed,
            inequalities,
            made,
            tables,
            kept: vec![UNKNOWN; logic.node_count()],
            scope,
            stamp: 1,
            scopes: 1,
            values: vec![(0, 0); logic.node_count()],
            work: logic.node_count() as u64 / 64,
        };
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
        match (self.logic.node(formula), formula.is_negated()) {
            ((Op::And, operands), false) => operands.iter().for_each(|&operand| self.keep(operand)),
            ((Op::And, operands), true) => self.keep_one(operands.iter().map(|&operand| !operand)),
            ((Op::Forall(_), _), false) => self.universals.push(formula),
            ((Op::Forall(_), _), true) => match self.facts.witnesses.get(&!formula) {
                Some(&witnessed) => self.keep(witnessed),
                None => self.unwitnessed.push(!formula),
            },
            ((Op::NonNegative(_), _), _) => self.inequalities.push(formula),
            ((_, terms), _) => terms.iter().for_each(|&term| _ = self.keep_term(term)),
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
        let is_equal = |it: &Element| self.model.value(self.clauses.comparison(&Op::Equal, it.term, term));
        let known = Some(self.kept[term.index()]).filter(|&value| value != UNKNOWN);
        known.or_else(|| self.elements[sort.0 as usize].iter().position(is_equal).map(|at| at as u32))
    }

    fn keep_term(&mut self, term: Expr) -> u32 {
        if self.kept[term.index()] != UNKNOWN {
            return self.kept[term.index()];
        }
        let (op, operands) = self.logic.node(term);
        let arguments: Tuple = operands.iter().filter(|_| *op != Op::Witness).map(|&it| self.keep_term(it)).collect();
        let value = if let Some(sort) = self.logic.sort_of(term) {
            let is_anonymous = *op == Op::Witness && self.facts.regions.contains(&operands[0]);
            let (generation, found) = (self.facts.generation(term), self.find(term, sort));
            let elements = &mut self.elements[sort.0 as usize];
            elements.extend(found.is_none().then_some(Element { term, generation, is_anonymous, rank: 0 }));
            let at = found.unwrap_or(elements.len() as u32 - 1);
            let element = &mut elements[at as usize];
            element.is_anonymous &= is_anonymous;
            (element.generation, element.term) = (element.generation, element.term).min((generation, term));
            at
        } else {
            let alternatives = self.clauses.alternatives(term).unwrap_or_default();
            alternatives.iter().position(|&lit| self.model.value(lit)).unwrap_or(0) as u32
        };
        if let Op::Apply(function) = *op {
            self.tables.insert((function, arguments), value);
        }
        self.kept[term.index()] = value;
        value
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
                let find = |&term: &Expr| self.find(term, self.logic.sort_of(term)?);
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
            let terms: Vec<Expr> = elements.iter().map(|element| element.term).collect();
            for element in elements {
                let is_below = |&&it: &&Expr| self.model.value(self.clauses.comparison(&Op::Less, it, element.term));
                element.rank = terms.iter().filter(is_below).count() as u32;
            }
        }
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.elements.iter().map(Vec::len).collect()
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
            Op::NonNegative(_) | Op::Count(_) | Op::Quotient(..) => return self.kept[expr.index()],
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
            Op::Apply(function) => self.tables.get(&(function, values)).copied().unwrap_or(0),
            _ => UNKNOWN,
        }
    }
}
