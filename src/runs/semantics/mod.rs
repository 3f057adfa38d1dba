//! What runs mean, for each way in which a system can be given.
//!
//! All but [`Semantics::decide`] and [`Semantics::continuation`] read the input directly, with no search.

pub(crate) mod automata;
pub(crate) mod models;
pub(crate) mod rules;

use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Formula, Hyper, Index, Quantifier, Trace};

pub(crate) trait Semantics {
    type State: Clone + Eq;
    type Atom: Clone;

    fn formula(&self) -> &Hyper<Self::Atom>;

    /// Whether the atom reads a trace, and does not only compare processes.
    fn reads_trace(&self, atom: &Self::Atom) -> bool;

    /// What an index stands for, unless it ranges over processes.
    fn value_name(&self, _index: Index, _flags: &[bool]) -> Option<String> {
        None
    }

    /// Whether the state has the right shape. No other method takes one that has not.
    fn fits(&self, trace: usize, state: &Self::State) -> bool;

    fn starts(&self, trace: usize, state: &Self::State, budget: &Budget) -> Outcome<bool>;

    fn steps(&self, trace: usize, from: &Self::State, to: &Self::State, budget: &Budget) -> Outcome<bool>;

    /// Whether a lasso keeps what its model assumes of every trace.
    fn is_fair(&self, trace: usize, runs: &Runs<Self::State>, budget: &Budget) -> Outcome<bool>;

    /// Lends an evaluator for formulas that read these lassos alone.
    fn evaluate<T>(
        &self,
        runs: &Runs<Self::State>,
        budget: &Budget,
        work: impl FnOnce(&Evaluator<Self::Atom>) -> T,
    ) -> T;

    /// Whether the prefix with this body holds when the outermost block is fixed.
    fn decide(&self, body: &Formula<Self::Atom>, fixed: &Runs<Self::State>, budget: &Budget) -> Outcome<bool>;

    /// Some lasso that starts in the state.
    fn continuation(&self, trace: usize, state: &Self::State, budget: &Budget) -> Outcome<Option<Runs<Self::State>>>;

    fn alternates(&self) -> bool {
        self.formula().outer_block() < self.formula().prefix.len()
    }
}

pub(crate) fn some_trace<A>(body: Formula<A>, index_names: Vec<String>) -> Hyper<A> {
    Hyper { prefix: vec![Trace { quantifier: Quantifier::Exists, name: "t".to_owned() }], body, index_names }
}

fn evaluator<'a, S, A>(
    runs: &Runs<S>,
    size: &'a dyn Fn(Index) -> usize,
    atom: &'a dyn Fn(&A, usize, &Bindings) -> bool,
    budget: &'a Budget,
) -> Evaluator<'a, A> {
    Evaluator { steps: runs.traces[0].len(), loop_start: runs.loop_start.unwrap_or(0), size, atom, budget }
}
