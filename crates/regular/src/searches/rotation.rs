//! Rotations of words, for rings: what holds from one process on holds from every other.

use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_budget::Stop;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, SPARE, var};

use crate::arena::positions;

/// The sizes at which a game must look the same from every process.
const PROBES: [usize; 2] = [4, 5];

/// Marks the process that a rotation makes the first.
fn mark() -> Var {
    var(0, SPARE)
}

/// Whether small sizes of the game are symmetric. That is a guess about the others.
pub(super) fn seems_symmetric(g: &Bdds, game: &Game) -> bool {
    PROBES.into_iter().all(|size| {
        let layout = positions(&game.tracks, size);
        let (first, last) = (layout.letter(0), layout.letter(size - 1));
        let turned =
            |var: Var| if last.contains(&var) { var - last.start + first.start } else { var + first.len() as Var };
        let mut so_far = Bdd::TRUE;
        [&game.domain, &game.refuter_move, &game.prover_move, &game.accepting, &game.fair].into_iter().all(|nfa| {
            so_far = g.and(so_far, layout.unroll(g, nfa));
            g.rename(so_far, turned) == so_far
        })
    })
}

/// The words with one mark that the automaton accepts when it reads round the ring from the mark.
fn from_mark(g: &Bdds, nfa: &Nfa) -> Result<Nfa, Stop> {
    let marked = g.var(mark());
    // A state is the guess of where the automaton is at the end of the word, whether the mark has passed, and where it is.
    let turned =
        Nfa::explore(g, (0..nfa.len()).map(|guess| (guess, false, guess)), |&(guess, passed, state), edges| {
            edges.extend(nfa.edges[state].iter().map(|&(guard, to)| (g.and(guard, !marked), (guess, passed, to))));
            let first =
                nfa.initial.iter().flat_map(|&start| &nfa.edges[start]).filter(|_| !passed && nfa.accepting[state]);
            edges.extend(first.map(|&(guard, to)| (g.and(guard, marked), (guess, true, to))));
            Ok(passed && state == guess)
        })?;
    turned.shrink(g)
}

/// Every rotation of every word.
pub(super) fn closure(g: &Bdds, set: &Nfa) -> Result<Nfa, Stop> {
    from_mark(g, set)?.minimize(g)?.project(g, g.vars([mark()])).minimize(g)
}

/// An order on the `wanted` rotations of a set, from one on the set: first by the earliest process from
/// which a word is in the set, then by the order from there.
pub(super) fn order(g: &Bdds, set: &Nfa, order: &Nfa, wanted: &Nfa) -> Result<Nfa, Stop> {
    let (marked, hidden, inside) = (g.var(mark()), g.vars([mark()]), from_mark(g, set)?.minimize(g)?);
    let earlier = Nfa::explore(g, inside.initial.iter().map(|&state| (state, 0)), |&(state, marks), edges| {
        for &(guard, to) in &inside.edges[state] {
            let [plain, own] = [!marked, marked].map(|value| g.cofactor(guard, value));
            edges.push((g.and(plain, !marked), (to, marks)));
            edges.extend([(g.and(own, !marked), (to, 1)), (g.and(plain, marked), (to, 2))].get(marks));
        }
        Ok(marks == 2 && inside.accepting[state])
    })?;
    let earlier = earlier.minimize(g)?;
    let next = |nfa: &Nfa| nfa.rename(g, |var| if var as usize % 4 == NOW { var + NEXT as Var } else { var });
    let first = inside.difference(g, &earlier)?.intersect(g, wanted)?.reduce(g)?;
    let level = first
        .intersect(g, &next(&first))?
        .intersect(g, &from_mark(g, &order.minimize(g)?)?)?
        .project(g, hidden)
        .reduce(g)?;
    let lower = first.intersect(g, &next(&earlier.intersect(g, wanted)?))?.project(g, hidden).minimize(g)?;
    lower.union(&level.minimize(g)?).minimize(g)
}

#[cfg(test)]
mod tests {
    use super::*;
    use hyperreg_testkit::automata::{has, random_nfa, words};

    #[test]
    fn the_closure_has_exactly_the_rotations() {
        let (g, mut random) = (Bdds::unlimited(), fastrand::Rng::with_seed(4));
        // The closure of n states may need 2^(n^2).
        let small = |set: &Nfa| (2..=3).contains(&set.minimize(&g).unwrap().len());
        for set in std::iter::repeat_with(|| random_nfa(&g, &mut random)).filter(small).take(30) {
            let turned = closure(&g, &set).unwrap();
            for word in words(4) {
                let some = (0..word.len()).any(|by| has(&g, &set, &[&word[by..], &word[..by]].concat()));
                assert_eq!(has(&g, &turned, &word), some);
            }
        }
    }
}
