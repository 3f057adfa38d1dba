//! One instance in a SAT solver, in which lemmas are assumed and their obligations are tried.

use hyperreg_solvers::{Backend, Builder, Lit};
use rustc_hash::FxHashMap;

use super::columns::Point;
use super::cube::Cube;
use crate::budget::{Budget, Stop};
use crate::circuit::{Clauses, Compiler};
use crate::error::Outcome;
use crate::model::rules::{Binder, Instance, Term, Terms, Value};

pub(super) struct Frame {
    compiler: Compiler<Clauses>,
    /// The state that the last query found.
    pub point: Compiler<Point>,
    /// By lemma: the literal under which it holds.
    switches: Vec<Option<Lit>>,
    owners: FxHashMap<Lit, usize>,
}

impl Frame {
    pub fn new(terms: &Terms, sizes: Vec<usize>, backend: &Backend, budget: &Budget) -> Frame {
        let instance = Instance::new(terms, sizes);
        let clauses = Clauses::new(Builder::new(backend.open(budget.interrupt())), terms, &instance);
        let point = Compiler::new(Point(Vec::new()), instance.clone(), budget);
        Frame {
            compiler: Compiler::new(clauses, instance, budget),
            point,
            switches: Vec::new(),
            owners: FxHashMap::default(),
        }
    }

    pub fn instance(&self) -> &Instance {
        &self.compiler.instance
    }

    /// The literal that makes the lemma at this place hold.
    pub fn switch(&mut self, terms: &Terms, lemma: usize, cube: &Cube) -> Result<Lit, Stop> {
        if let Some(Some(switch)) = self.switches.get(lemma) {
            return Ok(*switch);
        }
        let switch = self.compiler.circuit.builder.fresh();
        for values in cube.tuples(terms, self.instance(), &[]) {
            if let Some(lits) = self.literals(terms, &cube.literals, &cube.binders, &values)? {
                self.compiler.circuit.builder.clause(lits.into_iter().chain([switch]).map(|lit| !lit));
            }
        }
        self.switches.resize(self.switches.len().max(lemma + 1), None);
        self.switches[lemma] = Some(switch);
        self.owners.insert(switch, lemma);
        Ok(switch)
    }

    /// Tells the solver that a lemma will never be assumed again.
    pub fn retire(&mut self, lemma: usize) {
        if let Some(Some(switch)) = self.switches.get(lemma) {
            self.compiler.circuit.builder.clause([!*switch]);
        }
    }

    /// A literal for each condition; `None` if they plainly cannot hold together.
    pub fn literals(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        binders: &[Binder],
        values: &[Value],
    ) -> Result<Option<Vec<Lit>>, Stop> {
        self.compiler.with(binders, values, |compiler| {
            let mut lits = Vec::with_capacity(conditions.len());
            for &condition in conditions {
                let lit = compiler.bit(terms, condition)?;
                if lit == Builder::FALSE || lits.contains(&!lit) {
                    return Ok(None);
                }
                lits.extend((lit != Builder::TRUE).then_some(lit));
            }
            Ok(Some(lits))
        })
    }

    /// Looks for a state, and leaves it in [`Frame::point`]. If there is none, gives the lemmas
    /// among the assumptions that were needed to show it.
    pub fn exclude(&mut self, assumptions: &[Lit]) -> Outcome<Option<Vec<usize>>> {
        let clauses = &mut self.compiler.circuit;
        let Some(model) = clauses.builder.solve(assumptions)? else {
            let core = clauses.builder.core().unwrap_or_else(|| assumptions.to_vec());
            return Ok(Some(core.iter().filter_map(|lit| self.owners.get(lit).copied()).collect()));
        };
        self.point.circuit.0 =
            (0..self.compiler.instance.all_slots).map(|slot| clauses.value(&model, 0, slot)).collect();
        self.point.forget();
        Ok(None)
    }
}
