//! From the runs that an engine found on a slice of a rule system to a checked execution of the whole.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Execution;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::rules::State;

use super::names::{self, Sketch};
use super::semantics::rules::RuleRuns;
use super::{Found, solve, steps, trusted};

/// Runs of the whole system that the slice sees as these.
pub(crate) fn lift(slice: &RuleRuns, whole: &RuleRuns, runs: &Runs<State>, budget: &Budget) -> Outcome<Runs<State>> {
    let sketch = |state: &State| {
        let mut sketch: Sketch = vec![None; whole.instance.state_slots];
        for variable in slice.system.terms.state_variables() {
            sketch[whole.instance.slots(variable)]
                .copy_from_slice(&steps::sketch(&state[slice.instance.slots(variable)]));
        }
        sketch
    };
    let traces = runs.traces.iter().map(|run| run.iter().map(sketch).collect::<Vec<_>>());
    let sketches = Runs { traces: traces.collect(), loop_start: runs.loop_start };
    let rest = ensured(solve::start(whole.system, &whole.instance.sizes, budget)?, "initial state")?;
    let starts = sketches.traces.iter().map(|run| steps::filled(&run[0], &rest)).collect();
    // The same rules must fire, or the runs might no longer be fair.
    let fair = slice.must_be_fair().then(|| trusted(steps::execution(&slice.checker(budget), runs, true)));
    let Some(Execution { runs, firings }) = fair.transpose()? else {
        return trusted(steps::follow(&whole.checker(budget), &sketches, starts, |_, _| None));
    };
    let traces = runs.traces.iter().map(|run| run.iter().map(sketch).collect());
    let named =
        |trace: usize, step: usize| Some(names::action(slice.system, Some(&firings[trace][step].as_ref()?.step)));
    trusted(steps::follow(&whole.checker(budget), &Runs { traces: traces.collect(), ..sketches }, starts, named))
}

/// Finds the firings of the runs, and passes them through the trusted check.
pub(crate) fn checked(whole: &RuleRuns, runs: &Runs<State>, budget: &Budget) -> Found<Execution> {
    let checker = whole.checker(budget);
    Ok(match steps::execution(&checker, runs, whole.must_be_fair())? {
        Ok(execution) => checker.check(whole.property, &execution)?.map_or(Ok(execution), Err),
        flaw => flaw,
    })
}
