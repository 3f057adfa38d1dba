//! The prover's answers to one move, as paths through a layered graph and never as a list.

use hyperreg_automata::{Bdd, Bdds, Nfa};
use hyperreg_budget::Stop;
use hyperreg_solvers::{Builder, Lit};

use super::letters::Letters;
use super::machine::{Word, concrete};
use crate::tuning;

/// Every edge lies on a path from the first layer to the last.
#[derive(Clone, Debug)]
pub(super) struct Answers {
    /// For each position: source, letter and target.
    layers: Vec<Vec<(usize, usize, usize)>>,
}

impl Answers {
    /// The words at `moment` that the automaton accepts beside the `given` cubes. Of those, the
    /// `kept` part is a part of the answer too.
    pub fn new(
        g: &Bdds,
        letters: &mut Letters,
        nfa: &Nfa,
        given: &[Bdd],
        kept: &[Bdd],
        moment: usize,
    ) -> Result<Answers, Stop> {
        let (mut states, mut edges) = (nfa.initial_set(), Vec::new());
        for &cube in given {
            let all = states
                .iter()
                .flat_map(|&from| nfa.edges[from].iter().map(move |&(guard, to)| (from, g.cofactor(guard, cube), to)));
            let open: Vec<(usize, Bdd, usize)> = all.filter(|edge| !edge.1.is_false()).collect();
            states = open.iter().map(|edge| edge.2).collect();
            states.sort_unstable();
            states.dedup();
            edges.push(open);
        }
        states.retain(|&state| nfa.accepting[state]);
        let mut layers = vec![Vec::new(); given.len()];
        for position in (0..given.len()).rev() {
            for &(from, guard, to) in edges[position].iter().filter(|edge| states.binary_search(&edge.2).is_ok()) {
                let classes = letters.within(g, g.shift(g.and(guard, kept[position]), -(moment as i32)))?;
                layers[position].extend(classes.into_iter().map(|class| (from, class, to)));
            }
            states = layers[position].iter().map(|edge| edge.0).collect();
            states.dedup();
        }
        Ok(Answers { layers })
    }

    fn few(&self) -> Option<Vec<Vec<usize>>> {
        let mut words: Vec<(Vec<usize>, Vec<usize>)> =
            vec![(Vec::new(), self.layers.first()?.iter().map(|edge| edge.0).collect())];
        for layer in &self.layers {
            let mut longer = std::collections::BTreeMap::<Vec<usize>, Vec<usize>>::new();
            for (word, states) in &words {
                for &(_, letter, to) in layer.iter().filter(|edge| states.contains(&edge.0)) {
                    longer.entry([&word[..], &[letter]].concat()).or_default().push(to);
                }
            }
            words = (longer.len() <= tuning::SPELT_OUT_ANSWERS).then(|| longer.into_iter().collect())?;
        }
        Some(words.into_iter().map(|entry| entry.0).collect())
    }

    /// Words that together can be any answer, each with a literal that implies that it is one.
    pub fn encode(&self, builder: &mut Builder) -> Vec<(Lit, Word)> {
        if let Some(words) = self.few() {
            return words.iter().map(|word| (builder.fresh(), concrete(word))).collect();
        }
        let mut word = Word::new();
        let mut later: Option<std::collections::BTreeMap<usize, Lit>> = None;
        for layer in self.layers.iter().rev() {
            let letters: std::collections::BTreeSet<usize> = layer.iter().map(|edge| edge.1).collect();
            let options: Vec<(Lit, usize)> = builder.one_hot(letters.len()).into_iter().zip(letters).collect();
            let picks = |letter: usize| options.iter().filter(move |option| option.1 == letter).map(|option| option.0);
            let mut here = std::collections::BTreeMap::new();
            for edges in layer.chunk_by(|a, b| a.0 == b.0) {
                let mut ways = Vec::new();
                for parallel in edges.chunk_by(|a, b| a.2 == b.2) {
                    let way = builder.fresh();
                    builder.clause(parallel.iter().flat_map(|edge| picks(edge.1)).chain([!way]));
                    builder.clause([!way, later.as_ref().map_or(Builder::TRUE, |later| later[&parallel[0].2])]);
                    ways.push(way);
                }
                here.insert(edges[0].0, builder.or(ways));
            }
            later = Some(here);
            word.insert(0, options);
        }
        let taken = builder.fresh();
        builder.clause(later.into_iter().flat_map(|first| first.into_values()).chain([!taken]));
        vec![(taken, word)]
    }
}
