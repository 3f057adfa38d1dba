//! A forward fixpoint that merges states, after Bouajjani, Habermehl and Vojnar's abstract regular
//! model checking. It needs no small size, so it also serves systems whose sizes all are large.
//!
//! Two states merge if their languages meet those of the same states of some *predicate* automata.
//! When merging leads to a losing state, the words that it wrongly added become one more predicate.

use hyperreg_automata::{Bdds, Nfa, Numbering, merge_edges};
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::Outcome;

use super::fixpoint::escapes;
use super::flow::Flow;
use crate::config::Context;
use crate::oracle::{Found, Oracle};

/// Merges the states of an automaton. The predicates are given reversed.
fn merged(g: &Bdds, nfa: &Nfa, predicates: &Nfa) -> Result<Nfa, Stop> {
    let (back, mut met) = (nfa.reverse(), vec![Vec::new(); nfa.len()]);
    let ends = back.initial.iter().flat_map(|&own| predicates.initial.iter().map(move |&other| (own, other)));
    let mut pairs = Numbering::default();
    ends.for_each(|pair| _ = pairs.number(pair));
    let mut next = 0;
    while let Some(&(own, other)) = pairs.get_index(next) {
        met[own].push(other);
        for &(letters, before) in &back.edges[own] {
            predicates.edges[other]
                .iter()
                .filter(|edge| g.meets(edge.0, letters))
                .for_each(|edge| _ = pairs.number((before, edge.1)));
        }
        g.budget().spend(4)?;
        next += 1;
    }
    met.iter_mut().for_each(|states| states.sort_unstable());
    let mut classes = Numbering::default();
    let class: Vec<usize> = met.into_iter().map(|states| classes.number(states)).collect();
    let (mut accepting, mut edges) = (vec![false; classes.len()], vec![Vec::new(); classes.len()]);
    for (state, own) in nfa.edges.iter().enumerate() {
        accepting[class[state]] |= nfa.accepting[state];
        edges[class[state]].extend(own.iter().map(|&(guard, to)| (guard, class[to])));
    }
    let edges = edges.into_iter().map(|own| merge_edges(g, own)).collect();
    Nfa { initial: nfa.initial.iter().map(|&state| class[state]).collect(), accepting, edges }.minimize(g)
}

pub(crate) fn search(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        let (game, method) = (&oracle.game, context.config.inclusion.clone());
        let (flow, stuck) = (Flow::new(g, game)?, escapes(g, game, &Nfa::universal(), &Nfa::universal())?);
        let mut predicates = stuck.union(&flow.starts).union(&flow.steps.project(g, flow.next)).reverse();
        'refinement: loop {
            context.size("abstraction", "predicate states", predicates.len());
            // Each round's exact set, and its abstraction.
            let (mut rounds, mut exact) = (Vec::new(), flow.starts.minimize(g)?);
            let mut doomed = loop {
                let doomed = exact.intersect(g, &stuck)?;
                if !doomed.is_empty() {
                    break doomed;
                }
                let wide = context.timed("abstraction", || merged(g, &exact, &predicates))?;
                context.size("abstraction", "states", wide.len());
                let after = flow.after(g, &wide)?.reduce(g)?;
                if method.counterexample(g, &after, &wide)?.is_none() && wide.intersect(g, &stuck)?.is_empty() {
                    let started = game.missed_start(g, &method, &wide)?.is_none();
                    return if started { oracle.complete(g, &wide, context) } else { Ok(None) };
                }
                let next = after.union(&wide).minimize(g)?;
                rounds.push((std::mem::replace(&mut exact, next), wide));
            };
            for (exact, wide) in rounds.iter().rev() {
                let causes = flow.before(g, &doomed)?.union(&doomed).intersect(g, wide)?.reduce(g)?.minimize(g)?;
                doomed = causes.intersect(g, exact)?.reduce(g)?;
                if doomed.is_empty() {
                    predicates = predicates.union(&causes.reverse());
                    continue 'refinement;
                }
            }
            // Some play really gets stuck. Whether the prover could have avoided it is for other engines.
            return Ok(None);
        }
    })
}
