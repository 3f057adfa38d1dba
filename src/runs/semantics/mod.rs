//! The [`Semantics`](hyperreg_check::witness::runs::Semantics) of each way in which a system can be given.

pub(crate) mod automata;
pub(crate) mod models;
pub(crate) mod rules;

use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Formula, Hyper, Index, Quantifier, Trace};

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
