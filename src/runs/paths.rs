//! Finite paths that violate a formula however they go on. Where numbers rise for ever, no lasso could show that.

use hyperreg_budget::Budget;
use hyperreg_check::witness::runs::Semantics;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Formula;
use hyperreg_model::rules::State;

use super::semantics::rules::RuleRuns;

/// The paths along lassos, for as long as every trace can move. Each temporal operator gets one round of the loop.
pub(crate) fn unrolled(system: &RuleRuns, lassos: &Runs<State>, budget: &Budget) -> Outcome<Runs<State>> {
    let length = lassos.traces[0].len();
    let more = (length - lassos.loop_start.unwrap_or(0)) * system.formula().body.count(&Formula::is_temporal);
    let mut steps: Vec<usize> =
        std::iter::successors(Some(0), |&step| lassos.after(step)).take(length + more).collect();
    'steps: for at in 1..steps.len().min(length + 1) {
        for (trace, run) in lassos.traces.iter().enumerate() {
            if !system.steps(trace, &run[steps[at - 1]], &run[steps[at]], budget)? {
                steps.truncate(at);
                break 'steps;
            }
        }
    }
    let traces = lassos.traces.iter().map(|run| steps.iter().map(|&step| run[step].clone()).collect());
    Ok(Runs { traces: traces.collect(), loop_start: None })
}

/// The shortest beginning of the paths that violates the formula, or else all of them.
pub(crate) fn shortest(system: &RuleRuns, paths: Runs<State>, budget: &Budget) -> Outcome<Runs<State>> {
    let first = |length: usize| Runs {
        traces: paths.traces.iter().map(|run| run[..length].to_vec()).collect(),
        loop_start: None,
    };
    let (mut too_short, mut enough) = (0, paths.traces[0].len());
    while too_short + 1 < enough {
        let middle = too_short.midpoint(enough);
        match system.checker(budget).surely_violate(system.property, &first(middle))? {
            true => enough = middle,
            false => too_short = middle,
        }
    }
    Ok(first(enough))
}
