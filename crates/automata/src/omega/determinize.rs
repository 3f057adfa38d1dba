//! One step of a deterministic parity automaton whose states are sets of states of a symbolic one.
//!
//! A set holds the states *before* the next letter has been held against `always`. A word is accepted
//! if the least priority that occurs infinitely often is even.

use smallvec::{SmallVec, smallvec};

use super::relation::Relation;
use super::{Supply, Symbolic};
use crate::{Bdd, Bdds};

pub(super) type Priority = u32;
/// The priority of a step in which nothing happens to a tree.
const QUIET: Priority = Priority::MAX;

/// Sets with the index of their parent, oldest first. The first holds all states; with none, no run is left.
pub(super) type Tree = SmallVec<[(Bdd, usize); 2]>;

#[derive(Clone, Copy)]
enum Construction {
    /// Miyano and Hayashi's: the second set holds the runs that were settled ever since it last was empty.
    /// If every state is settled, both sets are equal and this is the subset construction.
    Breakpoint { settled: Bdd },
    /// Safra's, with Piterman's priorities.
    Safra { accepting: Bdd },
}

pub(super) struct Determinizer<'a> {
    g: &'a Bdds,
    pub automaton: Symbolic,
    pub relation: Relation<'a>,
    construction: Construction,
}

impl<'a> Determinizer<'a> {
    pub fn new(g: &'a Bdds, automaton: &Symbolic, supply: &mut dyn Supply) -> Determinizer<'a> {
        let (automaton, construction) = match automaton.settled {
            Some(settled) => (automaton.clone(), Construction::Breakpoint { settled }),
            None => {
                let automaton = automaton.degeneralized(g, supply);
                let accepting = automaton.fair[0];
                (automaton, Construction::Safra { accepting })
            }
        };
        Determinizer { g, relation: Relation::new(g, &automaton), automaton, construction }
    }

    /// The only tree whose sets may read the letter. `letters` holds all that can come first.
    pub fn root(&self, letters: Bdd) -> Tree {
        let initial = self.automaton.initial.iter().fold(letters, |all, &guard| self.g.and(all, guard));
        let initial = self.g.simplify(initial, letters);
        match self.construction {
            Construction::Breakpoint { .. } => smallvec![(initial, 0); 2],
            Construction::Safra { .. } => smallvec![(initial, 0)],
        }
    }

    /// The sets that the next tree is made of, as guards that also read one of these letters.
    pub fn images(&self, tree: &Tree, letters: Bdd) -> Vec<Bdd> {
        let g = self.g;
        let legal: Vec<Bdd> = tree.iter().map(|&(set, _)| self.relation.legal(g.and(set, letters))).collect();
        let sources = match self.construction {
            Construction::Breakpoint { settled } => vec![legal[0], g.and(legal[1], settled)],
            Construction::Safra { accepting } => {
                legal.iter().copied().chain(legal.iter().map(|&set| g.and(set, accepting))).collect()
            }
        };
        let mut images: Vec<Bdd> = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let known = sources[..index].iter().position(|other| other == source);
            images.push(known.map_or_else(|| self.relation.image(*source), |earlier| images[earlier]));
        }
        images
    }

    /// The next tree, from the images under one letter.
    pub fn step(&self, tree: &Tree, images: &[Bdd]) -> (Tree, Priority) {
        match self.construction {
            _ if images[0].is_false() => (Tree::new(), 1),
            Construction::Breakpoint { .. } if images[1].is_false() => (smallvec![(images[0], 0); 2], 1),
            Construction::Breakpoint { .. } => (smallvec![(images[0], 0), (images[1], 0)], 2),
            Construction::Safra { .. } => self.safra(tree, images),
        }
    }

    fn safra(&self, tree: &Tree, images: &[Bdd]) -> (Tree, Priority) {
        let g = self.g;
        // Each old node has got a youngest child.
        let parents: Vec<usize> = tree.iter().map(|node| node.1).chain(0..tree.len()).collect();
        let (mut sets, mut unshared) = (images.to_vec(), images.to_vec());
        for (node, &parent) in parents.iter().enumerate().skip(1) {
            sets[node] = g.and(sets[node], unshared[parent]);
            unshared[node] = sets[node];
            unshared[parent] = g.and(unshared[parent], !sets[node]);
        }
        let (mut next, mut priority) = (Tree::new(), QUIET);
        // The new index of each node that keeps its children.
        let mut open: Vec<Option<usize>> = Vec::new();
        for (node, &parent) in parents.iter().enumerate() {
            let parent = if node == 0 { Some(0) } else { open[parent] }.filter(|_| !sets[node].is_false());
            let complete = unshared[node].is_false();
            open.push(parent.filter(|_| !complete).map(|_| next.len()));
            next.extend(parent.map(|parent| (sets[node], parent)));
            if node < tree.len() && (parent.is_none() || complete) {
                priority = priority.min(2 * node as Priority + 1 + Priority::from(parent.is_some()));
            }
        }
        (next, priority)
    }
}
