//! Some states of a small instance, and the steps that leave them.

use fastrand::Rng;
use hyperreg_budget::{Budget, Stop};

use super::machine::Machine;
use super::store::Store;

/// A step between the states with these numbers, by the firing with this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub firing: u32,
}

#[derive(Debug)]
pub struct Graph {
    store: Store,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// Of the steps that leave one state, it keeps `most` at random.
    pub fn around<'a>(
        machine: &Machine,
        sources: impl Iterator<Item = &'a [u64]>,
        most: usize,
        budget: &Budget,
    ) -> Result<Graph, Stop> {
        let words = machine.layout.words;
        let (mut graph, mut rng) = (Graph { store: Store::new(words), edges: Vec::new() }, Rng::with_seed(0));
        let (mut scratch, mut steps, mut targets, mut own) = (machine.scratch(), Vec::new(), Vec::new(), Vec::new());
        for source in sources {
            machine.successors(source, &mut scratch, budget, |firing, after| {
                steps.push((firing as u32, targets.len()));
                targets.extend_from_slice(after);
            })?;
            if steps.len() > most {
                rng.shuffle(&mut steps);
            }
            let from = graph.store.insert(source, None, budget)? as u32;
            for (firing, at) in steps.drain(..).take(most) {
                own.push(Edge { from, to: graph.store.insert(&targets[at..][..words], None, budget)? as u32, firing });
            }
            targets.clear();
            own.sort_unstable();
            own.dedup();
            graph.edges.append(&mut own);
        }
        Ok(graph)
    }

    #[allow(clippy::len_without_is_empty, reason = "callers only number the states")]
    pub fn len(&self) -> usize {
        self.store.len()
    }

    pub fn state(&self, number: usize) -> &[u64] {
        self.store.state(number)
    }
}
