//! Determinization, complement and minimization of automata on finite words.

use hyperreg_budget::Stop;

use super::{Bdd, Bdds, Edge, Nfa, Numbering, merge_edges};

/// Splits `letters` by which of the edges they take: each class with its sorted targets.
pub(crate) fn split_letters(g: &Bdds, letters: Bdd, edges: &[Edge]) -> Result<Vec<(Bdd, Vec<usize>)>, Stop> {
    let mut classes = vec![(letters, Vec::new())];
    for &(guard, target) in edges {
        for index in 0..classes.len() {
            let class = classes[index].0;
            let inside = g.and(class, guard);
            if inside.is_false() {
                continue;
            }
            if inside != class {
                classes.push((g.and(class, !guard), classes[index].1.clone()));
                classes[index].0 = inside;
            }
            classes[index].1.push(target);
        }
        g.check()?;
    }
    Ok(classes)
}

impl Nfa {
    /// The edges that leave a set of states, one for each target.
    pub(crate) fn edges_from(&self, g: &Bdds, states: &[usize]) -> Vec<Edge> {
        merge_edges(g, states.iter().flat_map(|&state| &self.edges[state]).copied().collect())
    }

    pub fn initial_set(&self) -> Vec<usize> {
        let mut initial = self.initial.clone();
        initial.sort_unstable();
        initial.dedup();
        initial
    }

    /// The subset construction. Every letter has exactly one edge from every state.
    pub(crate) fn determinize(&self, g: &Bdds) -> Result<Nfa, Stop> {
        // A set with a state that accepts everything needs no other state.
        let sink = |state: usize| self.accepting[state] && self.edges[state].contains(&(Bdd::TRUE, state));
        let sinks: Vec<bool> = (0..self.len()).map(sink).collect();
        Nfa::explore(g, [self.initial_set()], |states, edges| {
            for (class, targets) in split_letters(g, Bdd::TRUE, &self.edges_from(g, states))? {
                edges.push((class, targets.iter().find(|&&state| sinks[state]).map_or(targets.clone(), |&s| vec![s])));
            }
            Ok(states.iter().any(|&state| self.accepting[state]))
        })
    }

    /// The minimal deterministic automaton, without a rejecting sink. Equal languages give equal values.
    pub fn minimize(&self, g: &Bdds) -> Result<Nfa, Stop> {
        let minimal = self.determinize(g)?.reduce(g)?;
        Nfa::explore(g, minimal.initial.clone(), |&state, edges| {
            edges.extend(&minimal.edges[state]);
            edges.sort_unstable();
            Ok(minimal.accepting[state])
        })
    }

    pub fn complement(&self, g: &Bdds) -> Result<Nfa, Stop> {
        let mut complete = self.determinize(g)?;
        complete.accepting.iter_mut().for_each(|accepting| *accepting = !*accepting);
        complete.reduce(g)
    }

    /// Trims, and merges bisimilar states. That minimizes a deterministic automaton.
    pub fn reduce(self, g: &Bdds) -> Result<Nfa, Stop> {
        let nfa = self.trim();
        let mut blocks: Vec<usize> = nfa.accepting.iter().map(|&accepting| usize::from(accepting)).collect();
        let mut count = 0;
        loop {
            g.budget().spend(8 * nfa.len() as u64)?;
            let edges =
                |state: usize| merge_edges(g, nfa.edges[state].iter().map(|&(f, to)| (f, blocks[to])).collect());
            let mut signatures = Numbering::default();
            let refined =
                (0..nfa.len()).map(|state| signatures.number((blocks[state], nfa.accepting[state], edges(state))));
            let refined: Vec<usize> = refined.collect();
            if signatures.len() == count {
                // Blocks are numbered by their first state in both rounds, so the signatures' edges still apply.
                let accepting = signatures.iter().map(|signature| signature.1).collect();
                let edges = signatures.iter().map(|signature| signature.2.clone()).collect();
                let quotient =
                    Nfa { initial: nfa.initial.iter().map(|&state| blocks[state]).collect(), accepting, edges };
                return Ok(Nfa { initial: quotient.initial_set(), ..quotient });
            }
            (blocks, count) = (refined, signatures.len());
        }
    }

    /// Merges states that have the same future or the same past, without determinizing.
    pub fn shrink(self, g: &Bdds) -> Result<Nfa, Stop> {
        self.reduce(g)?.reverse().reduce(g)?.reverse().reduce(g)
    }

    pub fn difference(&self, g: &Bdds, other: &Nfa) -> Result<Nfa, Stop> {
        self.intersect(g, &other.complement(g)?)
    }
}
