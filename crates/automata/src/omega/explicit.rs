//! Between symbolic automata and automata with listed states, which other programs read and write.

use hyperreg_budget::Stop;

use super::relation::Relation;
use super::{Buchi, Counter, Supply, Symbolic, without};
use crate::{Bdd, Bdds, Nfa, Var, merge_edges, tuning};

impl Symbolic {
    /// The automaton of the words over `letters`, which are in order and may be state variables.
    pub fn explicit(&self, g: &Bdds, letters: &[Var], supply: &mut dyn Supply) -> Result<Buchi, Stop> {
        let automaton = self.degeneralized(g, supply);
        let (state, inputs, all) = (automaton.state(), automaton.inputs(g), automaton.guessing(g).state());
        let kept = without(&state, |var| inputs.binary_search(&var).is_ok());
        let hidden = g.vars(without(&all, |var| letters.binary_search(&var).is_ok()));
        let relation = Relation::new(g, &automaton.guessing(g));
        let (initial, frozen) = (g.all(automaton.initial.iter().copied()), automaton.frozen.clone());
        let moving = g.vars(without(&all, |var| frozen.contains(&var)));
        // A state is the values of the kept variables, and whether the step into it was accepting.
        let nfa = Nfa::explore(g, [(initial, false)], |&(set, accepting), edges| {
            let legal = relation.legal(set);
            for (source, fair) in [(g.and(legal, automaton.fair[0]), true), (g.and(legal, !automaton.fair[0]), false)] {
                let mut targets = relation.image(source);
                while !targets.is_false() {
                    let target = g.pick_cube(targets, &kept);
                    targets = g.and(targets, !target);
                    let before = relation.enabling(g.prime(target, moving));
                    edges.push((g.and_exists(hidden, source, before), (target, fair)));
                    g.check()?;
                }
            }
            Ok(accepting)
        })?;
        Ok(Buchi(nfa))
    }
}

impl Buchi {
    pub fn symbolic(&self, g: &Bdds, supply: &mut dyn Supply) -> Symbolic {
        let (Buchi(nfa), counter) = (self, Counter::new(supply, self.0.len()));
        let leaving =
            nfa.edges.iter().map(|edges| g.any(edges.iter().map(|&(guard, to)| g.and(guard, counter.next_is(g, to)))));
        Symbolic {
            initial: vec![g.any(nfa.initial.iter().map(|&state| counter.is(g, state)))],
            steps: vec![counter.select(g, leaving)],
            fair: vec![counter.select(g, nfa.accepting.iter().map(|&accepting| Bdd::constant(accepting)))],
            settled: None,
            ..counter.starting(g)
        }
    }

    /// Keeps the states from which an accepting state can be visited again and again.
    fn trim(&self) -> Buchi {
        let mut nfa = self.0.clone();
        loop {
            let lasting = (0..nfa.len()).filter(|&state| nfa.accepting[state] && !nfa.edges[state].is_empty());
            let kept = nfa.keep_reaching(lasting);
            if kept.len() == nfa.len() {
                return Buchi(kept);
            }
            nfa = kept;
        }
    }

    /// Direct simulation: `below[p][q]` if `q` can follow every run from `p`, and accepts whenever that does.
    fn simulation(&self, g: &Bdds) -> Result<Vec<Vec<bool>>, Stop> {
        let (Buchi(nfa), states) = (self, 0..self.0.len());
        let row = |p: usize| states.clone().map(|q| nfa.accepting[q] || !nfa.accepting[p]).collect();
        let (mut below, mut changed): (Vec<Vec<bool>>, _) = (states.clone().map(row).collect(), true);
        while std::mem::take(&mut changed) {
            for (p, q) in states.clone().flat_map(|p| states.clone().map(move |q| (p, q))) {
                let answers =
                    |to: usize| g.any(nfa.edges[q].iter().filter(|edge| below[to][edge.1]).map(|edge| edge.0));
                if below[p][q] && !nfa.edges[p].iter().all(|&(guard, to)| g.entails(guard, answers(to))) {
                    (below[p][q], changed) = (false, true);
                }
                g.check()?;
            }
        }
        Ok(below)
    }

    /// Trims, merges states that simulate each other, and drops the edges that a better one makes needless.
    pub fn reduce(&self, g: &Bdds) -> Result<Buchi, Stop> {
        let mut reduced = Buchi(self.trim().0.reduce(g)?);
        if reduced.0.len() > tuning::MOST_SIMULATED {
            return Ok(reduced);
        }
        let (below, nfa) = (reduced.simulation(g)?, &mut reduced.0);
        let first = |p: usize| (0..p).find(|&q| below[p][q] && below[q][p]).unwrap_or(p);
        nfa.initial.iter_mut().for_each(|state| *state = first(*state));
        nfa.initial = nfa.initial_set();
        for edges in &mut nfa.edges {
            let merged = merge_edges(g, edges.iter().map(|&(guard, to)| (guard, first(to))).collect());
            let better =
                |to: usize| g.any(merged.iter().filter(|edge| edge.1 != to && below[to][edge.1]).map(|edge| edge.0));
            *edges = merge_edges(g, merged.iter().map(|&(guard, to)| (g.and(guard, !better(to)), to)).collect());
        }
        g.check().map(|()| reduced.trim())
    }
}
