//! Paths and lassos as other tools write them, made into the lassos that the check of a witness takes.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Flaw;
use hyperreg_check::witness::runs::{Semantics, lassos, moves, shape};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::{Runs, limits};

/// Extends paths to lassos of one shape; `None` if one of them cannot go on for ever.
fn extend<M: Semantics>(semantics: &M, paths: &Runs<M::State>, budget: &Budget) -> Outcome<Option<Runs<M::State>>> {
    let (last, mut tails) = (paths.traces[0].len() - 1, Vec::new());
    let (mut stem, mut period) = (0, 1);
    for (trace, path) in paths.traces.iter().enumerate() {
        let Some(tail) = semantics.continuation(trace, &path[last], budget)? else { return Ok(None) };
        let start = tail.loop_start.unwrap_or(0);
        let own = tail.traces[0].len() - start;
        let multiple = (period..=limits::LASSO_STEPS).step_by(period).find(|length| length.is_multiple_of(own));
        period = multiple.ok_or_else(|| {
            Error::input(format!("the witness needs a loop past the limit of {} steps", limits::LASSO_STEPS))
        })?;
        stem = stem.max(start);
        tails.push(tail);
    }
    let traces = paths.traces.iter().zip(&tails).map(|(path, tail)| {
        let steps = std::iter::successors(Some(0), |&step| tail.after(step)).take(stem + period);
        path[..last].iter().chain(steps.map(|step| &tail.traces[0][step])).cloned().collect()
    });
    Ok(Some(Runs { traces: traces.collect(), loop_start: Some(last + stem) }))
}

/// Checks lassos as other tools write them: a safety violation may come without a loop, and a loop
/// may end with its first state once more.
pub(super) fn settle<M: Semantics>(semantics: &M, runs: &mut Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    if let Some(flaw) = shape(runs, semantics.formula().outer_block(), |trace, state| semantics.fits(trace, state))? {
        return Ok(Some(flaw));
    }
    let Some(start) = runs.loop_start else {
        if let Some(flaw) = moves(semantics, runs, budget)? {
            return Ok(Some(flaw));
        }
        let Some(extended) = extend(semantics, runs, budget)? else {
            return Ok(Some("it cannot go on for ever; --deadlock stutter keeps runs that get stuck".to_owned()));
        };
        *runs = extended;
        return Ok(lassos(semantics, runs, budget)?.map(|flaw| format!("it has no loop, and with one added, {flaw}")));
    };
    let (flaw, last) = (lassos(semantics, runs, budget)?, runs.traces[0].len() - 1);
    if flaw.is_some() && start < last && runs.traces.iter().all(|run| run[start] == run[last]) {
        runs.traces.iter_mut().for_each(|run| run.truncate(last));
        return Ok(lassos(semantics, runs, budget)?.and(flaw));
    }
    Ok(flaw)
}
