//! The whole graph of a small instance, without symmetry.

use super::machine::Machine;
use super::store::Store;
use crate::budget::{Budget, Stop};

/// The reachable states, numbered breadth-first, and the steps between them.
#[derive(Debug)]
pub(crate) struct Graph {
    store: Store,
    edges: Vec<(u32, u32)>,
    /// By state, and once more: where its edges start.
    starts: Vec<usize>,
}

impl Graph {
    /// `None` if there are more states than that.
    pub fn new(machine: &Machine, most_states: usize, budget: &Budget) -> Result<Option<Graph>, Stop> {
        let (mut store, mut outcome) = (Store::new(machine.layout.words), Ok(0));
        machine.initial_states(budget, |state| {
            outcome = store.insert(state, None, budget);
            outcome.is_ok() && store.len() <= most_states
        })?;
        let (mut edges, mut starts) = (Vec::new(), vec![0]);
        let (mut scratch, mut state, mut own) = (machine.scratch(), Vec::new(), Vec::new());
        while outcome.is_ok() && starts.len() <= store.len() && store.len() <= most_states {
            let number = starts.len() - 1;
            store.state(number).clone_into(&mut state);
            machine.successors(&state, &mut scratch, budget, |firing, after| {
                outcome = outcome.and_then(|_| store.insert(after, Some(number), budget));
                own.extend(outcome.map(|target| (firing as u32, target as u32)));
            })?;
            own.sort_unstable();
            own.dedup();
            edges.append(&mut own);
            starts.push(edges.len());
        }
        outcome.map(|_| (store.len() <= most_states).then_some(Graph { store, edges, starts }))
    }

    pub fn len(&self) -> usize {
        self.store.len()
    }

    pub fn state(&self, number: usize) -> &[u64] {
        self.store.state(number)
    }

    /// Each firing that the state allows, with each state to which it leads. A stuck state has none.
    pub fn edges(&self, number: usize) -> &[(u32, u32)] {
        &self.edges[self.starts[number]..self.starts[number + 1]]
    }
}
