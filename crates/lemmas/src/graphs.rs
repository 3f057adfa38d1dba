//! Sampled steps of a case at a few small sizes, and which of them a fair run could still take for ever.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::columns::Columns;
use super::cube::Tuple;
use crate::budget::{Budget, Stop};
use crate::circuit::Compiler;
use crate::explicit::{Edge, Graph, Sampler};
use crate::model::rules::{Binder, State, Step, Term, Terms, Value};
use crate::proof::quantified::{Case, Deduction, Direction};
use crate::tuning;

/// The value of a term in each state. Numbers stand for themselves, and conditions are 0 or 1.
pub(super) type Codes = Rc<[i32]>;

pub(super) struct Instance {
    pub compiler: Compiler<Columns>,
    /// By firing.
    steps: Vec<Step>,
    codes: FxHashMap<(Term, Tuple), Codes>,
    budget: Budget,
}

/// Tells the values of one domain apart.
pub(super) fn code(value: Value) -> i32 {
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Number(number) => number as i32,
        Value::Symbol(symbol) => i32::MIN + symbol.0 as i32,
        Value::Element(_, at) => i32::MAX - at as i32,
    }
}

impl Instance {
    /// The instance with about so many states that steps leave, and those of the steps that the case lets last.
    /// `None` if it has no state.
    pub fn new(
        case: &Case,
        sizes: &[usize],
        effort: usize,
        budget: &Budget,
    ) -> Result<Option<(Instance, Vec<Edge>)>, Stop> {
        let (mut sampler, own) = (Sampler::new(&case.system, sizes, 0, budget)?, budget.share(u64::MAX));
        sampler.grow(effort / 2, &own)?;
        if sampler.len() == 0 {
            return Ok(None);
        }
        let machine = &sampler.machine;
        let most = tuning::GRAPH_STEPS_PER_STATE * (effort / sampler.len()).max(1);
        // Where each state has very many successors, most sampled states were found at little cost, and get no steps.
        let (work, mut numbers) = (4 * own.spent() + 100 * effort as u64, (0..sampler.len()).collect::<Vec<_>>());
        fastrand::Rng::with_seed(0).shuffle(&mut numbers);
        let sources = numbers.into_iter().take_while(|_| own.spent() < work).map(|number| sampler.state(number));
        Instance::of(case, &sampler, Graph::around(machine, sources, most, &own)?, budget).map(Some)
    }

    /// The same with the steps that leave these states.
    pub fn around(
        case: &Case,
        sizes: &[usize],
        states: &[&State],
        budget: &Budget,
    ) -> Result<(Instance, Vec<Edge>), Stop> {
        let sampler = Sampler::new(&case.system, sizes, 0, budget)?;
        let machine = &sampler.machine;
        let sources: Vec<Vec<u64>> = states.iter().map(|state| machine.layout.encode(state)).collect();
        let graph =
            Graph::around(machine, sources.iter().map(Vec::as_slice), tuning::GRAPH_STEPS_PER_STATE.pow(2), budget)?;
        Instance::of(case, &sampler, graph, budget)
    }

    fn of(
        case: &Case,
        Sampler { machine, .. }: &Sampler,
        graph: Graph,
        budget: &Budget,
    ) -> Result<(Instance, Vec<Edge>), Stop> {
        let states = (0..graph.len()).flat_map(|number| graph.state(number)).copied().collect();
        let mut edges = graph.edges;
        let steps = (0..edges.iter().map(|edge| edge.firing as usize + 1).max().unwrap_or(0))
            .map(|it| machine.step(it).clone())
            .collect();
        let compiler = Columns::over(&case.system.terms, &machine.layout, states, budget);
        let mut instance = Instance { compiler, steps, codes: FxHashMap::default(), budget: budget.clone() };
        let lasts = instance.by_firing(case, &case.lasting, &[], &[])?;
        edges.retain(|edge| instance.compiler.circuit.holds(lasts[edge.firing as usize], edge.from as usize));
        Ok((instance, edges))
    }

    pub fn rule(&self, edge: Edge) -> usize {
        self.steps[edge.firing as usize].rule
    }

    pub fn tuples(&self, terms: &Terms, binders: &[Binder]) -> Vec<Vec<Value>> {
        self.compiler.instance.tuples(terms, binders)
    }

    /// For each firing, the states in which the term of its rule holds.
    pub fn by_firing(
        &mut self,
        case: &Case,
        by_rule: &[Term],
        binders: &[Binder],
        values: &[Value],
    ) -> Result<Vec<u32>, Stop> {
        let column = |step: &Step| {
            self.compiler.with(binders, values, |compiler| {
                let parameters = &case.system.rules[step.rule].parameters;
                compiler
                    .with(parameters, &step.arguments, |compiler| compiler.bit(&case.system.terms, by_rule[step.rule]))
            })
        };
        self.steps.iter().map(column).collect()
    }

    pub fn codes(&mut self, terms: &Terms, term: Term, binders: &[Binder], values: &[Value]) -> Result<Codes, Stop> {
        let own =
            terms.free(term).iter().filter_map(|free| binders.iter().position(|it| it == free).map(|at| values[at]));
        let key = (term, own.collect());
        if let Some(codes) = self.codes.get(&key) {
            return Ok(codes.clone());
        }
        let cases = self.compiler.with(binders, values, |compiler| compiler.cases(terms, term))?;
        let columns = &self.compiler.circuit;
        self.budget.spend(columns.count as u64 / 8)?;
        let mut codes = vec![0; 64 * columns.words];
        for (value, column) in cases {
            for word in 0..columns.words {
                let mut bits = columns.word(column, word);
                while bits != 0 {
                    codes[64 * word + bits.trailing_zeros() as usize] = code(value);
                    bits &= bits - 1;
                }
            }
        }
        Ok(self.codes.entry(key).or_insert(codes.into()).clone())
    }

    /// The edges that are left after a deduction; `None` if one of them contradicts it.
    pub fn deduce(&mut self, case: &Case, deduction: &Deduction, edges: &[Edge]) -> Result<Option<Vec<Edge>>, Stop> {
        let (terms, mut left) = (&case.system.terms, Vec::new());
        if edges.is_empty() {
            return Ok(Some(left));
        }
        match deduction {
            Deduction::Settles { rank, direction } => {
                let tuples = self.tuples(terms, &rank.binders);
                let mut ranks: Vec<Codes> = tuples
                    .iter()
                    .map(|it| self.codes(terms, rank.body, &rank.binders, it))
                    .collect::<Result<_, _>>()?;
                if *direction == Some(Direction::FromRight) {
                    ranks.reverse();
                }
                for edge in edges {
                    let mut has_fallen = false;
                    for (before, after) in ranks.iter().map(|rank| (rank[edge.from as usize], rank[edge.to as usize])) {
                        if after > before && !(has_fallen && direction.is_some()) {
                            return Ok(None);
                        }
                        has_fallen |= after < before;
                    }
                    left.extend((!has_fallen).then_some(edge));
                }
            }
            Deduction::Neglects { condition, region } => {
                let condition = &case.conditions[*condition];
                left = edges.to_vec();
                for values in self.tuples(terms, &region.binders) {
                    let own = &values[..condition.binders.len()];
                    let (inside, enabled) = (
                        self.codes(terms, region.body, &region.binders, &values)?,
                        self.codes(terms, condition.enabled, &condition.binders, own)?,
                    );
                    let fires = self.by_firing(case, &condition.fires, &condition.binders, own)?;
                    let is_neglected = |edge: &Edge| {
                        inside[edge.to as usize] == 1
                            && (condition.is_strong || enabled[edge.from as usize] == 1)
                            && !self.compiler.circuit.holds(fires[edge.firing as usize], edge.from as usize)
                    };
                    if !edges.iter().filter(|edge| inside[edge.from as usize] == 1).all(is_neglected) {
                        return Ok(None);
                    }
                    let is_unfair = |state: u32| {
                        inside[state as usize] == 1 && (!condition.is_strong || enabled[state as usize] == 1)
                    };
                    left.retain(|edge| !is_unfair(edge.from) && !is_unfair(edge.to));
                }
            }
        }
        self.budget.spend(edges.len() as u64 / 2)?;
        Ok(Some(left))
    }
}
