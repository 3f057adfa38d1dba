//! Automata on finite words, with guards on their edges. A transducer is an automaton whose guards
//! also read next values.

use std::hash::Hash;

use hyperreg_budget::Stop;

use super::{Bdd, Bdds, Diagram, Numbering, Var, Vars};

/// The guard and the target.
pub(crate) type Edge = (Bdd, usize);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nfa {
    pub initial: Vec<usize>,
    pub accepting: Vec<bool>,
    pub edges: Vec<Vec<Edge>>,
}

/// Joins the edges that have one target, drops the false ones, and sorts by target.
pub fn merge_edges(g: &Bdds, mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.retain(|(guard, _)| !guard.is_false());
    edges.sort_by_key(|&(_, target)| target);
    edges.chunk_by(|a, b| a.1 == b.1).map(|same| (g.any(same.iter().map(|edge| edge.0)), same[0].1)).collect()
}

impl Nfa {
    pub fn empty() -> Nfa {
        Nfa::default()
    }

    /// The words in which every letter satisfies the guard.
    pub fn everywhere(guard: Bdd) -> Nfa {
        Nfa { initial: vec![0], accepting: vec![true], edges: vec![vec![(guard, 0)]] }
    }

    /// The words in which some letter satisfies the guard.
    pub(crate) fn somewhere(guard: Bdd) -> Nfa {
        let edges = vec![vec![(!guard, 0), (guard, 1)], vec![(Bdd::TRUE, 1)]];
        Nfa { initial: vec![0], accepting: vec![false, true], edges }
    }

    pub fn universal() -> Nfa {
        Nfa::everywhere(Bdd::TRUE)
    }

    /// The automaton of the states that are reachable from `initial`. `expand` says whether a state
    /// accepts, and lists its edges.
    pub fn explore<S: Clone + Eq + Hash>(
        g: &Bdds,
        initial: impl IntoIterator<Item = S>,
        mut expand: impl FnMut(&S, &mut Vec<(Bdd, S)>) -> Result<bool, Stop>,
    ) -> Result<Nfa, Stop> {
        let mut states = Numbering::default();
        let mut nfa = Nfa { initial: initial.into_iter().map(|state| states.number(state)).collect(), ..Nfa::empty() };
        let mut found = Vec::new();
        while let Some(state) = states.get_index(nfa.len()) {
            nfa.accepting.push(expand(state, &mut found)?);
            g.budget().spend(4 + 2 * found.len() as u64)?;
            let edges = found.drain(..).filter(|(guard, _)| !guard.is_false());
            nfa.edges.push(merge_edges(g, edges.map(|(guard, target)| (guard, states.number(target))).collect()));
        }
        Ok(nfa)
    }

    pub fn len(&self) -> usize {
        self.edges.len()
    }

    pub fn add_state(&mut self, accepting: bool) -> usize {
        self.accepting.push(accepting);
        self.edges.push(Vec::new());
        self.len() - 1
    }

    pub fn guards(&self) -> impl Iterator<Item = Bdd> {
        self.edges.iter().flatten().map(|&(guard, _)| guard)
    }

    pub fn map_guards(&self, mut map: impl FnMut(Bdd) -> Bdd) -> Nfa {
        let mut mapped = self.clone();
        for edges in &mut mapped.edges {
            edges.iter_mut().for_each(|edge| edge.0 = map(edge.0));
            edges.retain(|edge| !edge.0.is_false());
        }
        mapped
    }

    /// Forgets these variables in every letter.
    pub fn project(&self, g: &Bdds, vars: Vars) -> Nfa {
        self.map_guards(|guard| g.exists(vars, guard))
    }

    pub fn rename(&self, g: &Bdds, map: impl Fn(Var) -> Var) -> Nfa {
        self.store(g).load(g, map)
    }

    pub fn shift(&self, g: &Bdds, by: i32) -> Nfa {
        self.map_guards(|guard| g.shift(guard, by))
    }

    /// Keeps the words whose letters all satisfy the guard.
    pub fn restrict(&self, g: &Bdds, letters: Bdd) -> Nfa {
        self.map_guards(|guard| g.and(guard, letters)).trim()
    }

    pub fn intersect(&self, g: &Bdds, other: &Nfa) -> Result<Nfa, Stop> {
        let initial = self.initial.iter().flat_map(|&p| other.initial.iter().map(move |&q| (p, q)));
        let product = Nfa::explore(g, initial, |&(p, q), edges| {
            for &(left, p2) in &self.edges[p] {
                edges.extend(other.edges[q].iter().map(|&(right, q2)| (g.and(left, right), (p2, q2))));
            }
            Ok(self.accepting[p] && other.accepting[q])
        })?;
        Ok(product.trim())
    }

    pub fn union(&self, other: &Nfa) -> Nfa {
        let (mut union, offset) = (self.clone(), self.len());
        union.initial.extend(other.initial.iter().map(|state| state + offset));
        union.accepting.extend(&other.accepting);
        union.edges.extend(other.edges.iter().map(|edges| edges.iter().map(|&(g, to)| (g, to + offset)).collect()));
        union
    }

    /// The states from which `seeds` can be reached if `backward`, else those that they reach.
    fn closure(&self, seeds: impl Iterator<Item = usize>, backward: bool) -> Vec<bool> {
        let mut neighbours = vec![Vec::new(); self.len()];
        for (from, edges) in self.edges.iter().enumerate() {
            for &(_, to) in edges.iter().filter(|edge| !edge.0.is_false()) {
                if backward { neighbours[to].push(from) } else { neighbours[from].push(to) }
            }
        }
        let (mut reached, mut pending) = (vec![false; self.len()], seeds.collect::<Vec<_>>());
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut reached[state], true) {
                pending.extend(&neighbours[state]);
            }
        }
        reached
    }

    /// Keeps the states that lie on an accepting path.
    pub fn trim(self) -> Nfa {
        let accepting = (0..self.len()).filter(|&state| self.accepting[state]);
        self.keep_reaching(accepting)
    }

    /// Keeps the reachable states that can reach a goal.
    pub(crate) fn keep_reaching(&self, goals: impl Iterator<Item = usize>) -> Nfa {
        let (reached, useful) = (self.closure(self.initial.iter().copied(), false), self.closure(goals, true));
        let mut kept = Nfa::empty();
        let keep = |state: usize| (reached[state] && useful[state]).then(|| kept.add_state(self.accepting[state]));
        let numbers: Vec<Option<usize>> = (0..self.len()).map(keep).collect();
        kept.initial = self.initial.iter().filter_map(|&state| numbers[state]).collect();
        for (edges, number) in self.edges.iter().zip(&numbers) {
            if let Some(number) = *number {
                let live = edges.iter().filter(|edge| !edge.0.is_false());
                kept.edges[number] = live.filter_map(|&(guard, to)| Some((guard, numbers[to]?))).collect();
            }
        }
        kept
    }

    /// Whether no word of one letter or more is accepted.
    pub fn is_empty(&self) -> bool {
        let first = self.initial.iter().flat_map(|&state| &self.edges[state]).filter(|edge| !edge.0.is_false());
        !self
            .closure(first.map(|edge| edge.1), false)
            .iter()
            .zip(&self.accepting)
            .any(|(&reached, &end)| reached && end)
    }

    /// `holds(position, guard)` says whether the letter at that position satisfies the guard.
    pub fn accepts(&self, length: usize, holds: impl Fn(usize, Bdd) -> bool) -> bool {
        let mut states = self.initial.clone();
        for position in 0..length {
            let edges = states.iter().flat_map(|&state| &self.edges[state]);
            states = edges.filter(|edge| holds(position, edge.0)).map(|edge| edge.1).collect();
            states.sort_unstable();
            states.dedup();
        }
        states.iter().any(|&state| self.accepting[state])
    }

    pub fn reverse(&self) -> Nfa {
        let mut reversed = Nfa::empty();
        (0..self.len()).for_each(|_| _ = reversed.add_state(false));
        self.initial.iter().for_each(|&state| reversed.accepting[state] = true);
        reversed.initial = (0..self.len()).filter(|&state| self.accepting[state]).collect();
        for (from, edges) in self.edges.iter().enumerate() {
            edges.iter().for_each(|&(guard, to)| reversed.edges[to].push((guard, from)));
        }
        reversed
    }

    pub fn store(&self, g: &Bdds) -> StoredNfa {
        StoredNfa { guards: g.export(self.guards()), shape: self.clone() }
    }
}

/// An automaton that belongs to no table of guards.
#[derive(Clone, Debug, Default)]
pub struct StoredNfa {
    guards: Diagram,
    /// Its own guards mean nothing: the diagram has one for each edge, in order.
    shape: Nfa,
}

impl StoredNfa {
    pub fn load(&self, g: &Bdds, map: impl Fn(Var) -> Var) -> Nfa {
        let mut loaded = self.guards.load(g, |var| g.var(map(var))).into_iter();
        self.shape.map_guards(|_| loaded.next().unwrap_or(Bdd::FALSE))
    }

    /// The variables that its guards read, some of them repeatedly.
    pub fn reads(&self) -> impl Iterator<Item = Var> {
        self.guards.reads()
    }

    /// Runs the automaton on the word whose letters `value(position, var)` gives.
    pub fn accepts(&self, length: usize, value: impl Fn(usize, Var) -> bool) -> bool {
        let mut current = vec![false; self.shape.len()];
        self.shape.initial.iter().for_each(|&state| current[state] = true);
        for position in 0..length {
            let mut open = self.guards.evaluate(|var| value(position, var)).into_iter();
            let mut next = vec![false; current.len()];
            for (from, edges) in self.shape.edges.iter().enumerate() {
                edges.iter().zip(&mut open).for_each(|(&(_, to), open)| next[to] |= open && current[from]);
            }
            current = next;
        }
        current.iter().zip(&self.shape.accepting).any(|(&reached, &accepting)| reached && accepting)
    }
}
