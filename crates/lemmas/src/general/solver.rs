//! The gates of an instance in a SAT solver, in which lemmas are assumed and their obligations are tried.

use hyperreg_budget::Budget;
use hyperreg_circuit::{Cases, Relation};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::Value;
use hyperreg_solvers::{Backend, Builder, Lit, Model};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::gates::{Bit, Comparison, Gate, Gates};
use super::point::Point;
use super::world::World;

/// A gate gets its clauses when a query first needs it, and only those for the truth value that is needed (Plaisted
/// and Greenbaum).
pub(super) struct Solver {
    builder: Builder,
    /// By node.
    lits: Vec<Option<Lit>>,
    /// By bit: whether its literal implies it.
    is_defined: Vec<bool>,
    /// The fields that have literals.
    fields: Vec<usize>,
    /// By claim: the literal under which it holds.
    switches: FxHashMap<usize, Lit>,
    /// The solver does not charge for propagation, which takes the longer the more clauses there are.
    clauses: u64,
    budget: Budget,
}

impl Solver {
    pub fn new(backend: &Backend, budget: &Budget) -> Solver {
        let (builder, (fields, switches)) = (Builder::new(backend.open(budget.interrupt())), Default::default());
        Solver {
            builder,
            lits: vec![Some(Builder::FALSE)],
            is_defined: vec![true; 2],
            fields,
            switches,
            clauses: 0,
            budget: budget.clone(),
        }
    }

    fn known(&self, bit: Bit) -> Option<Lit> {
        self.lits.get(bit as usize / 2).copied().flatten().map(|lit| if bit & 1 == 1 { !lit } else { lit })
    }

    /// A literal that implies the bit.
    pub fn lit(&mut self, gates: &Gates, bit: Bit) -> Lit {
        if self.lits.len() < gates.len() {
            self.add_nodes(gates);
        }
        if let (None, &Gate::Input(field, _)) = (self.known(bit), gates.gate(bit)) {
            self.add_field(gates, field);
        }
        let own = *self.lits[bit as usize / 2].get_or_insert_with(|| self.builder.fresh());
        let lit = if bit & 1 == 1 { !own } else { own };
        if !std::mem::replace(&mut self.is_defined[bit as usize], true) && !gates.operands(bit).is_empty() {
            match bit & 1 {
                _ if let Some(comparison) = gates.comparison(bit) => {
                    self.support(gates, lit, comparison, bit == comparison.bit)
                }
                0 => gates.operands(bit).iter().for_each(|&operand| self.require(gates, lit, &[operand])),
                _ => self.require(
                    gates,
                    lit,
                    &gates.operands(bit).iter().map(|it| it ^ 1).collect::<SmallVec<[Bit; 8]>>(),
                ),
            }
        }
        lit
    }

    /// Where `when` holds, a comparison has this truth value: each value of one side calls for a value of the other that
    /// goes with it. This is Gent's support encoding. Propagation alone then refutes a cycle such as `x < y <= z < x`.
    fn support(&mut self, gates: &Gates, when: Lit, comparison: &Comparison, truth: bool) {
        let [left, right] = comparison.sides.clone().map(|mut side| {
            side.retain(|case| self.known(case.1) != Some(Builder::FALSE));
            side
        });
        let mut each_needs = |own: &Cases<Bit>, others: &Cases<Bit>, fits: &dyn Fn(Value, Value) -> bool| {
            for &(value, bit) in own {
                let fitting = others.iter().filter(|case| fits(value, case.0)).map(|case| case.1);
                let clause: SmallVec<[Bit; 8]> = fitting.chain([bit ^ 1]).collect();
                if clause.len() <= others.len() {
                    self.require(gates, when, &clause);
                }
            }
        };
        let is_less = |one, other| matches!((one, other), (Value::Number(one), Value::Number(other)) if one < other);
        match (comparison.relation, truth) {
            // Both raise lower bounds, so that those climb round a cycle.
            (Relation::Less, true) => each_needs(&right, &left, &|own, other| is_less(other, own)),
            (Relation::Less, false) => each_needs(&left, &right, &|own, other| !is_less(own, other)),
            (Relation::Equal, true) => {
                each_needs(&left, &right, &|own, other| own == other);
                each_needs(&right, &left, &|own, other| own == other);
            }
            (Relation::Equal, false) => {
                for (one, other) in left.iter().cartesian_product(&right).filter(|(one, other)| one.0 == other.0) {
                    self.require(gates, when, &[one.1 ^ 1, other.1 ^ 1]);
                }
            }
        }
    }

    /// Makes room for the new nodes. Those that are constant without the inputs [beyond](Gates::beyond) it get no clause.
    fn add_nodes(&mut self, gates: &Gates) {
        for bit in (self.lits.len()..gates.len()).map(|node| 2 * node as Bit) {
            let mut operands = gates.operands(bit).iter().map(|&operand| self.known(operand));
            let constant = match gates.gate(bit) {
                _ if gates.beyond.is_empty() => None,
                Gate::And(_) if operands.clone().all(|it| it == Some(Builder::TRUE)) => Some(Builder::TRUE),
                Gate::And(_) => operands.any(|it| it == Some(Builder::FALSE)).then_some(Builder::FALSE),
                _ => gates.beyond.binary_search(&bit).is_ok().then_some(Builder::FALSE),
            };
            self.lits.push(constant);
            self.is_defined.extend([constant.is_some(); 2]);
        }
    }

    fn add_field(&mut self, gates: &Gates, field: usize) {
        let mut cases = gates.fields[field].cases.clone();
        cases.retain(|case| self.known(case.1) != Some(Builder::FALSE));
        for (&(_, bit), lit) in cases.iter().zip(self.builder.one_hot(cases.len())).filter(|(it, _)| it.1 & 1 == 0) {
            self.lits[bit as usize / 2] = Some(lit);
        }
        self.fields.push(field);
        gates
            .conjuncts(gates.fields[field].valid)
            .into_iter()
            .for_each(|bit| self.require(gates, Builder::TRUE, &[bit]));
    }

    /// Where `when` holds, one of the bits must.
    pub fn require(&mut self, gates: &Gates, when: Lit, bits: &[Bit]) {
        let mut clause = SmallVec::<[Lit; 12]>::from_slice(&[!when]);
        match *bits {
            // A disjunction by itself is a clause, and needs no literal of its own.
            [only]
                if only & 1 == 1
                    && self.known(only).is_none()
                    && (1..8).contains(&gates.operands(only).len())
                    && gates.comparison(only).is_none() =>
            {
                clause.extend(gates.operands(only).iter().map(|operand| self.lit(gates, operand ^ 1)));
            }
            _ => clause.extend(bits.iter().map(|&bit| self.lit(gates, bit))),
        }
        self.clauses += 1;
        self.builder.clause(clause);
    }

    pub fn switch(&self, claim: usize) -> Option<Lit> {
        self.switches.get(&claim).copied()
    }

    pub fn add_switch(&mut self, claim: usize) -> Lit {
        *self.switches.entry(claim).or_insert_with(|| self.builder.fresh())
    }

    /// Tells the solver that a claim will never be assumed again.
    pub fn retire(&mut self, claim: usize) {
        self.builder.clause(self.switch(claim).map_or([Builder::TRUE], |switch| [!switch]));
    }

    /// A point at which the claims and the bits hold, or else those of the claims that were needed to show that there
    /// is none.
    pub fn solve(&mut self, gates: &Gates, claims: &[usize], bits: &[Bit]) -> Outcome<Result<Point, Vec<usize>>> {
        let mut assumed: Vec<Lit> = bits.iter().map(|&bit| self.lit(gates, bit)).collect();
        if assumed.contains(&Builder::FALSE) {
            return Ok(Err(Vec::new()));
        }
        self.budget.spend(self.clauses / 2)?;
        assumed.extend(claims.iter().map(|claim| self.switches[claim]));
        let Some(model) = self.builder.solve(&assumed)? else {
            let core: FxHashSet<Lit> = self.builder.core().unwrap_or(assumed).into_iter().collect();
            return Ok(Err(claims.iter().copied().filter(|claim| core.contains(&self.switches[claim])).collect()));
        };
        Ok(Ok(self.point(gates, &model)))
    }

    /// The same, but it moves the world to the point.
    pub fn exclude(&mut self, world: &mut World, claims: &[usize], bits: &[Bit]) -> Outcome<Option<Vec<usize>>> {
        Ok(self.solve(world.gates(), claims, bits)?.map(|point| world.point = point).err())
    }

    /// Moves the world to an initial state that grants many of the wishes, the first ones before the others. False if
    /// there is no initial state.
    pub fn approach(&mut self, world: &mut World, wishes: Vec<Bit>) -> Outcome<bool> {
        let bits = [world.initial].into_iter().chain(wishes);
        let mut assumed: Vec<Lit> = bits.map(|bit| self.lit(world.gates(), bit)).collect();
        loop {
            if let Some(model) = self.builder.solve(&assumed)? {
                world.point = self.point(world.gates(), &model);
                return Ok(true);
            }
            let core = self.builder.core().unwrap_or_else(|| assumed.clone());
            let Some(last @ 1..) = assumed.iter().rposition(|lit| core.contains(lit)) else { return Ok(false) };
            // Of the later wishes, a half is given up as well, so that a few calls are enough.
            assumed.remove(last);
            assumed.truncate(last + (assumed.len() - last) / 2);
        }
    }

    fn point(&self, gates: &Gates, model: &Model) -> Point {
        let mut point = vec![0; gates.fields.len()];
        for &field in &self.fields {
            let is_chosen = |case: &(_, Bit)| self.known(case.1).is_some_and(|lit| model.value(lit));
            point[field] = gates.fields[field].cases.iter().position(is_chosen).unwrap_or(0) as u32;
        }
        Point::new(point)
    }
}
