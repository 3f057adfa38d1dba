//! The check of lassos, for any kind of system that says what its runs mean.

use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Formula, Hyper, Index, Quantifier};
use hyperreg_model::text::count;

use super::Flaw;

/// A system at fixed sizes, with a formula about it.
///
/// All but [`Semantics::decide`] and [`Semantics::continuation`] read the input directly. Those two take a search,
/// which the implementor brings.
pub trait Semantics {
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

pub fn shape<S>(runs: &Runs<S>, traces: usize, fits: impl Fn(usize, &S) -> bool) -> Outcome<Flaw> {
    require!(runs.traces.len() == traces, "it needs {}, not {}", count(traces, "trace"), runs.traces.len());
    let length = runs.traces[0].len();
    require!(
        length > 0 && runs.traces.iter().all(|run| run.len() == length),
        "its traces are empty or differ in length"
    );
    require!(runs.loop_start.is_none_or(|start| start < length), "its loop starts after its last step");
    let fit = runs.traces.iter().enumerate().all(|(trace, run)| run.iter().all(|state| fits(trace, state)));
    require!(fit, "its states do not all have the size and the variables of the system");
    Ok(None)
}

/// Whether each of the runs, which have the right shape, starts and moves as its system does.
pub fn moves<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    for (trace, run) in runs.traces.iter().enumerate() {
        let name = &semantics.formula().prefix[trace].name;
        require!(semantics.starts(trace, &run[0], budget)?, "trace {name} does not start in an initial state");
        for (step, next) in (0..run.len()).filter_map(|step| Some((step, runs.after(step)?))) {
            let legal = semantics.steps(trace, &run[step], &run[next], budget)?;
            require!(legal, "on trace {name}, the system cannot move from step {step} to step {next}");
        }
    }
    Ok(None)
}

fn fairness<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    for (trace, bound) in semantics.formula().prefix.iter().enumerate().take(runs.traces.len()) {
        let fair = semantics.is_fair(trace, runs, budget)?;
        require!(fair, "trace {} breaks a fairness condition or an assumption of its model", bound.name);
    }
    Ok(None)
}

/// Whether lassos along which the system can move are fair, and settle the formula.
pub fn meaning<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    if let Some(flaw) = fairness(semantics, runs, budget)? {
        return Ok(Some(flaw));
    }
    let formula = semantics.formula();
    let holds = match semantics.alternates() {
        true => semantics.decide(&formula.body, runs, budget)?,
        false => semantics.evaluate(runs, budget, |on| on.values(&formula.body, &mut Bindings::new()))?[0],
    };
    budget.status()?;
    let wanted = formula.prefix[0].quantifier == Quantifier::Exists;
    require!(holds == wanted, "the formula is {holds} on its traces");
    Ok(None)
}

/// Whether the runs violate a formula that starts with ∀, or satisfy one that starts with ∃.
pub fn lassos<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    lassos_with(semantics, runs, meaning, budget)
}

/// The same for lassos to which a search has put the inner quantifiers already, so that it is not repeated.
pub fn decided_lassos<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    lassos_with(semantics, runs, if semantics.alternates() { fairness } else { meaning }, budget)
}

/// Checks the shape and the moves of lassos, and then what `last` asks of them.
fn lassos_with<M: Semantics>(
    semantics: &M,
    runs: &Runs<M::State>,
    last: fn(&M, &Runs<M::State>, &Budget) -> Outcome<Flaw>,
    budget: &Budget,
) -> Outcome<Flaw> {
    require!(runs.loop_start.is_some(), "it has no loop");
    let mut flaw = shape(runs, semantics.formula().outer_block(), |trace, state| semantics.fits(trace, state))?;
    for check in [moves, last] {
        flaw = if flaw.is_some() { flaw } else { check(semantics, runs, budget)? };
    }
    Ok(flaw)
}
