//! Shorter lassos that witness the same verdict.

use std::ops::Range;

use hyperreg_budget::Budget;
use hyperreg_check::witness::runs::{Semantics, meaning};
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;

/// How many shortcuts are tried in all. Their number grows with the square of the length.
const TRIALS: usize = 200;

fn without<S: Clone>(runs: &Runs<S>, cut: Range<usize>, loop_start: usize) -> Runs<S> {
    let traces = runs.traces.iter().map(|run| [&run[..cut.start], &run[cut.end..]].concat()).collect();
    Runs { traces, loop_start: Some(loop_start) }
}

/// The same infinite runs, with the shortest loop and the shortest stem.
fn tighten<S: Clone + Eq>(runs: &Runs<S>, mut start: usize) -> Runs<S> {
    let length = runs.traces[0].len();
    let same = |a: usize, b: usize| runs.traces.iter().all(|run| run[a] == run[b]);
    let repeats = |period: &usize| {
        (length - start).is_multiple_of(*period) && (start + period..length).all(|step| same(step, step - period))
    };
    let period = (1..length - start).find(repeats).unwrap_or(length - start);
    while start > 0 && same(start - 1, start - 1 + period) {
        start -= 1;
    }
    without(runs, start + period..length, start)
}

/// Each way to leave out some steps, with the step at which the loop then starts. The early end comes
/// first, since it gains the most.
fn cuts(length: usize, start: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
    let ends = (1..length).flat_map(move |end| (0..end).rev().map(move |to| (end..length, to)));
    let inner = (1..length).rev().flat_map(move |width| (0..length - width).map(move |from| from..from + width));
    ends.chain(inner.filter_map(move |cut| match cut {
        _ if cut.contains(&start) => None,
        _ if cut.start < start => Some((cut.clone(), start - cut.len())),
        _ => Some((cut, start)),
    }))
}

/// Takes a valid witness. With an alternation every trial would be a search, so the runs stay the same.
pub(crate) fn shorten<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Runs<M::State>> {
    let (mut runs, mut trials) = (tighten(runs, runs.loop_start.unwrap_or(0)), TRIALS);
    'shorter: while !semantics.alternates() {
        let length = runs.traces[0].len();
        'cuts: for (cut, start) in cuts(length, runs.loop_start.unwrap_or(0)).take(trials) {
            trials -= 1;
            let to = if cut.end == length { start } else { cut.end };
            for (trace, run) in runs.traces.iter().enumerate() {
                let joined = match cut.start.checked_sub(1) {
                    Some(from) => semantics.steps(trace, &run[from], &run[to], budget)?,
                    None => semantics.starts(trace, &run[to], budget)?,
                };
                if !joined {
                    continue 'cuts;
                }
            }
            let shorter = without(&runs, cut, start);
            if meaning(semantics, &shorter, budget)?.is_none() {
                runs = tighten(&shorter, start);
                continue 'shorter;
            }
        }
        break;
    }
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unrolled(runs: &Runs<u8>) -> Vec<u8> {
        std::iter::successors(Some(0), |&step| runs.after(step)).take(40).map(|step| runs.traces[0][step]).collect()
    }

    #[test]
    fn tightening_keeps_the_word_and_is_least() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let run: Vec<u8> = (0..random.usize(1..9)).map(|_| random.u8(0..2)).collect();
            let (length, start) = (run.len(), random.usize(0..run.len()));
            let runs = Runs { traces: vec![run], loop_start: Some(start) };
            let prefixes = (1..=length).flat_map(|end| (0..end).map(move |to| (end, to)));
            let least =
                prefixes.map(|(end, to)| without(&runs, end..length, to)).find(|cut| unrolled(cut) == unrolled(&runs));
            assert_eq!(Some(tighten(&runs, start)), least);
        }
    }
}
