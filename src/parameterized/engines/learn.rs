//! Learns an invariant from a teacher that has solved the game at the sizes up to some bound.
//!
//! A state of the hypothesis is a prefix, known by the suffixes of each length that complete it. Two
//! prefixes are one state if they agree on every length known for both, as in the algorithm of
//! Trakhtenbrot and Barzdin. A hypothesis that is not closed makes the teacher solve one more size.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::is_closed;
use crate::automata::{Guard, Guards, Nfa, merge_edges};
use crate::budget::{Budget, Stop};
use crate::certificate::tracks::Tracks;
use crate::context::Context;
use crate::error::Outcome;
use crate::limits;
use crate::parameterized::arena::Layout;
use crate::parameterized::board::{Board, Found, Lesson};
use crate::parameterized::ranking;
use crate::portfolio::attempt;

/// The work of the search for a relation before another size has confirmed the invariant.
const FIRST_TRY: u64 = 2_000_000;

/// The classes of first letters, each with what it leaves of the suffixes of every length.
fn after_letter(g: &Guards, tracks: &Tracks, suffixes: &[Guard]) -> Result<Vec<(Guard, Vec<Guard>)>, Stop> {
    let mut classes = vec![(Guard::TRUE, Vec::new())];
    for (size, &set) in suffixes.iter().enumerate().skip(1) {
        let parts = g.cut(set, Layout { tracks, size }.letter(0));
        let mut finer = Vec::new();
        for (mut class, rests) in classes {
            for &(rest, letters) in &parts {
                if !class.is_false() && g.meets(class, letters) {
                    finer.push((g.and(class, letters), [&rests[..], &[rest]].concat()));
                    class = g.and(class, !letters);
                }
            }
        }
        classes = finer;
        g.check()?;
    }
    Ok(classes)
}

/// An automaton that agrees with `sets[n]` at each size `n` but 0.
pub(super) fn hypothesis(g: &Guards, tracks: &Tracks, sets: &[Guard]) -> Result<Nfa, Stop> {
    let (mut states, mut nfa) = (vec![sets.to_vec()], Nfa { initial: vec![0], ..Nfa::empty() });
    // The latest state for each beginning of a list of suffixes.
    let mut known: FxHashMap<Vec<Guard>, usize> = FxHashMap::default();
    let mut start_is_open = true;
    while let Some(own) = states.get(nfa.len()).cloned() {
        let (from, mut edges) = (nfa.add_state(false), Vec::new());
        for (class, rests) in after_letter(g, tracks, &own)? {
            if rests.iter().all(|rest| rest.is_false()) {
                continue;
            }
            // The empty word is no configuration, so the first prefix that is like it decides about it.
            let like_start = sets[1..].starts_with(&rests[1..]) && (start_is_open || states[0][0] == rests[0]);
            let target = match known.get(&rests) {
                _ if from > 0 && own.starts_with(&rests) => from,
                Some(&state) => state,
                None if like_start && rests.len() > 1 => {
                    (states[0][0], start_is_open) = (rests[0], false);
                    0
                }
                None => {
                    g.budget().spend((rests.len() * rests.len()) as u64)?;
                    known.extend((1..=rests.len()).map(|length| (rests[..length].to_vec(), states.len())));
                    states.push(rests);
                    states.len() - 1
                }
            };
            edges.push((class, target));
        }
        nfa.edges[from] = merge_edges(g, edges);
    }
    nfa.accepting = states.iter().map(|suffixes| suffixes[0] == Guard::TRUE).collect();
    nfa.reduce(g)
}

/// Calls `visit` with each hypothesis that is closed, and with whether it has outlasted a size.
fn learn<T>(
    board: &Board,
    g: &Guards,
    lesson: Lesson,
    context: &Context,
    mut visit: impl FnMut(&Nfa, bool) -> Outcome<Option<T>>,
) -> Outcome<Option<T>> {
    let (tracks, mut sets) = (&board.game.tracks, vec![Guard::FALSE]);
    let letters = if lesson == Lesson::Winning { Flow::new(g, &board.game)?.letters(g)? } else { Guard::TRUE };
    let mut last: Option<(Nfa, bool)> = None;
    for size in 1..=limits::SIZE {
        context.progress(|| format!("learning from size {size}"));
        let Some(set) = board.learn(g, lesson, size, context)? else { break };
        let set = if letters == Guard::TRUE {
            set
        } else {
            g.and(set, Layout { tracks, size }.unroll(g, &Nfa::everywhere(letters)))
        };
        sets.push(set);
        let confirmed = last.as_ref().is_some_and(|(nfa, _)| Layout { tracks, size }.unroll(g, nfa) == set);
        if !confirmed {
            let nfa = context.timed("learning", || hypothesis(g, tracks, &sets))?;
            context.size("learning", "states", nfa.len());
            last = Some((nfa.clone(), is_closed(g, &board.game, &nfa, context)?));
        }
        if let Some((nfa, true)) = &last
            && let Some(result) = visit(nfa, confirmed)?
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

/// The first closed set that is learnt of the winning states.
pub(crate) fn closed_set(board: &Board, g: &Guards, context: &Context) -> Outcome<Option<Nfa>> {
    learn(board, g, Lesson::Winning, context, |nfa, _| Ok(Some(nfa.clone())))
}

fn search(board: &Board, lesson: Lesson, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    let (g, mut confirmations) = (board.open(budget), 0);
    let found = learn(board, &g, lesson, context, |invariant, confirmed| {
        confirmations = if confirmed { confirmations + 1 } else { 0 };
        let complete = |g: &Guards| ranking::complete(g, &board.game, invariant, context);
        match confirmations {
            _ if board.game.accepting == Nfa::universal() => complete(&g).map(Some),
            0 => Ok(None),
            1 => Ok(attempt(budget, FIRST_TRY, |budget| complete(&g.snapshot().resume(budget)))?.flatten().map(Some)),
            _ => complete(&g).map(Some),
        }
    })?;
    Ok(found.flatten())
}

/// Learns the states that plays reach while the prover keeps winning.
pub(crate) fn forward(board: &Board, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    search(board, Lesson::Kept, context, budget)
}

/// Learns all the states from which the prover wins.
pub(crate) fn backward(board: &Board, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    search(board, Lesson::Winning, context, budget)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::automata::tests::random_nfa;

    #[test]
    fn hypotheses_fit_the_sizes_seen_and_reach_the_target() {
        let (g, mut random) = (Guards::new(Budget::unlimited()), fastrand::Rng::with_seed(5));
        let tracks = Tracks { slots: 2, ..Tracks::default() };
        let at = |nfa: &Nfa, size| Layout { tracks: &tracks, size }.unroll(&g, nfa);
        for _ in 0..60 {
            let target = random_nfa(&g, &mut random).minimize(&g).unwrap();
            let (mut sets, enough) = (vec![Guard::FALSE], 2 * target.len() + 3);
            for size in 1..=enough {
                sets.push(at(&target, size));
                let guess = hypothesis(&g, &tracks, &sets).unwrap();
                let known = if size == enough { 2 * enough } else { size };
                assert!((1..=known).all(|size| at(&guess, size) == at(&target, size)));
            }
        }
    }
}
