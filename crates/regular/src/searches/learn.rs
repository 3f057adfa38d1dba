//! Learns an invariant from a teacher that has solved the game at the sizes up to some bound.
//!
//! A state of the hypothesis is a prefix, known by the suffixes of each length that complete it. Two
//! prefixes are one state if they agree on every length known for both, as in the algorithm of
//! Trakhtenbrot and Barzdin. A hypothesis that is not closed makes the teacher solve one more size.

use hyperreg_automata::{Bdd, Bdds, Nfa, merge_edges};
use hyperreg_budget::{Budget, Stop};
use hyperreg_check::regular::tracks::Tracks;
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;
use hyperreg_race::portfolio::{Task, race};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::is_closed;
use crate::arena::positions;
use crate::config::Context;
use crate::oracle::{Found, Oracle, Region};

/// The classes of first letters, each with what it leaves of the suffixes of every length.
fn after_letter(g: &Bdds, tracks: &Tracks, suffixes: &[Bdd]) -> Result<Vec<(Bdd, Vec<Bdd>)>, Stop> {
    let mut classes = vec![(Bdd::TRUE, Vec::new())];
    for (size, &set) in suffixes.iter().enumerate().skip(1) {
        let parts = g.cut(set, positions(tracks, size).letter(0));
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
pub(super) fn hypothesis(g: &Bdds, tracks: &Tracks, sets: &[Bdd]) -> Result<Nfa, Stop> {
    let (mut states, mut nfa) = (vec![sets.to_vec()], Nfa { initial: vec![0], ..Nfa::empty() });
    // The latest state for each beginning of a list of suffixes.
    let mut known: FxHashMap<Vec<Bdd>, usize> = FxHashMap::default();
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
    nfa.accepting = states.iter().map(|suffixes| suffixes[0] == Bdd::TRUE).collect();
    nfa.reduce(g)
}

struct Teacher<'a> {
    oracle: &'a Oracle,
    region: Region,
    /// The target has no other letters.
    letters: Bdd,
    context: &'a Context,
}

impl<'a> Teacher<'a> {
    fn new(g: &Bdds, oracle: &'a Oracle, region: Region, context: &'a Context) -> Outcome<Teacher<'a>> {
        let letters = if region == Region::Winning { Flow::new(g, &oracle.game)?.letters(g)? } else { Bdd::TRUE };
        Ok(Teacher { oracle, region, letters, context })
    }

    /// The target at one size, and whether the hypothesis has just that. `None` if the game is lost.
    fn ask(&self, g: &Bdds, size: usize, hypothesis: &Nfa) -> Outcome<Option<(Bdd, bool)>> {
        self.context.progress(|| format!("learning from size {size}"));
        let layout = positions(&self.oracle.game.tracks, size);
        let set = self
            .oracle
            .learn(g, self.region, size, self.context)?
            .map(|set| g.and(set, layout.unroll(g, &Nfa::everywhere(self.letters))));
        Ok(set.map(|set| (set, layout.unroll(g, hypothesis) == set)))
    }

    /// Calls `visit` with each hypothesis that is closed, and the last size that it is known to fit.
    fn teach<T>(&self, g: &Bdds, mut visit: impl FnMut(&Nfa, usize) -> Outcome<Option<T>>) -> Outcome<Option<T>> {
        let (game, mut sets, mut nfa) = (&self.oracle.game, vec![Bdd::FALSE], Nfa::empty());
        for size in 1..=limits::SIZE {
            let Some((set, fits)) = self.ask(g, size, &nfa)? else { break };
            sets.push(set);
            if fits && size > 1 {
                continue;
            }
            nfa = self.context.timed("learning", || hypothesis(g, &game.tracks, &sets))?;
            self.context.size("learning", "states", nfa.len());
            if is_closed(g, game, &nfa, self.context)?
                && let Some(result) = visit(&nfa, size)?
            {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }
}

/// The first closed set that is learnt of the winning states.
pub(crate) fn closed_set(oracle: &Oracle, g: &Bdds, context: &Context) -> Outcome<Option<Nfa>> {
    Teacher::new(g, oracle, Region::Winning, context)?.teach(g, |nfa, _| Ok(Some(nfa.clone())))
}

fn search(oracle: &Oracle, region: Region, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        let teacher = &Teacher::new(g, oracle, region, context)?;
        teacher.teach(g, |invariant, known| {
            if oracle.game.accepting == Nfa::universal() {
                return oracle.complete(g, invariant, context);
            }
            // The search for a relation may never end, so larger sizes test the hypothesis meanwhile.
            let snapshot = &g.snapshot()?;
            let rank = Task::new(0, 1, |budget| {
                Ok(snapshot.resume(&budget, |g| oracle.complete(g, invariant, context))?.map(Some))
            });
            let doubt = Task::new(0, 8, |budget| {
                snapshot.resume(&budget, |g| {
                    for size in known + 1..=limits::SIZE {
                        if !teacher.ask(g, size, invariant)?.is_some_and(|(_, fits)| fits) {
                            return Ok(Some(None));
                        }
                    }
                    Ok(None)
                })
            });
            Ok(race(vec![rank, doubt], 1, budget)?.flatten())
        })
    })
}

/// Learns the states that plays reach while the prover keeps winning.
pub(crate) fn forward(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    search(oracle, Region::Kept, context, budget)
}

/// Learns all the states from which the prover wins.
pub(crate) fn backward(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    search(oracle, Region::Winning, context, budget)
}

#[cfg(test)]
mod tests {
    use super::*;
    use hyperreg_testkit::automata::random_nfa;

    #[test]
    fn hypotheses_fit_the_sizes_seen_and_reach_the_target() {
        let (g, mut random) = (Bdds::unlimited(), fastrand::Rng::with_seed(5));
        let tracks = Tracks { slots: 2, ..Tracks::default() };
        let at = |nfa: &Nfa, size| positions(&tracks, size).unroll(&g, nfa);
        for _ in 0..60 {
            let target = random_nfa(&g, &mut random).minimize(&g).unwrap();
            let (mut sets, enough) = (vec![Bdd::FALSE], 2 * target.len() + 3);
            for size in 1..=enough {
                sets.push(at(&target, size));
                let guess = hypothesis(&g, &tracks, &sets).unwrap();
                let known = if size == enough { 2 * enough } else { size };
                assert!((1..=known).all(|size| at(&guess, size) == at(&target, size)));
            }
        }
    }
}
