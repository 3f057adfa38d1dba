//! The complement of an automaton, built on the fly and only for the words of a guide.
//!
//! At any time the part that has been built accepts only words that the automaton rejects. Once it is
//! finished, it accepts all of those that the guide can read.

use std::collections::VecDeque;

use hyperreg_budget::Stop;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::determinize::{Determinizer, Priority, Tree};
use super::{Counter, Graph, Supply, Symbolic, without};
use crate::{Bdd, Bdds, Roots, Var, Vars, tuning};

/// What may be done to save time.
#[derive(Clone, Copy)]
pub struct Savings {
    /// Handle at once all letters that have the same effect.
    pub merge_letters: bool,
    /// Drop the states that accept nothing, and the sets with a state that accepts everything.
    pub reduce: bool,
}

struct Node {
    tree: Tree,
    /// The states of the guide that come with this node, and those of them not yet followed.
    reached: Bdd,
    pending: Bdd,
    /// The letters that have been given an edge, or need none.
    covered: Bdd,
    edges: Vec<(Bdd, usize, Priority)>,
}

pub struct Complement<'a> {
    g: &'a Bdds,
    guide: &'a Graph<'a>,
    determinizer: Determinizer<'a>,
    letters: Vec<Var>,
    own: Vars,
    /// The guide's variables that the automaton does not read.
    unread: Vars,
    merge_letters: bool,
    /// No other state accepts anything. This and the next are `None` while they are still to be found.
    useful: Option<Bdd>,
    /// These states accept everything.
    universal: Option<Bdd>,
    nodes: Vec<Node>,
    numbers: FxHashMap<Tree, usize>,
    queue: VecDeque<usize>,
    visits: usize,
    /// How many classes of letters have been handled.
    pub classes: usize,
}

impl Roots for Complement<'_> {
    fn roots(&mut self, visit: &mut dyn FnMut(&mut Bdd)) {
        for Node { tree, reached, pending, covered, edges } in &mut self.nodes {
            let sets = tree.iter_mut().map(|node| &mut node.0).chain([reached, pending, covered]);
            sets.chain(edges.iter_mut().map(|edge| &mut edge.0)).for_each(&mut *visit);
        }
        self.numbers = self.nodes.iter().enumerate().map(|(number, node)| (node.tree.clone(), number)).collect();
    }
}

impl Symbolic {
    /// The complement on the guide's words, if their first letter decides.
    pub fn complement_at_start(&self, g: &Bdds, guide: &Symbolic) -> Result<Option<Symbolic>, Stop> {
        let Some(parameters) = self.parameters(g, guide) else { return Ok(None) };
        let (graph, guide) = (Graph::new(g, self), Graph::new(g, guide));
        let others = g.vars(without(&guide.state, |var| parameters.binary_search(&var).is_ok()));
        let live = graph.live(graph.reachable(g.and_exists(others, graph.initial, guide.initial))?)?;
        Ok(Some(Symbolic::starting(!g.and_exists(g.vars(self.state()), graph.initial, live))))
    }
}

impl<'a> Complement<'a> {
    pub fn new(
        automaton: &Symbolic,
        guide: &'a Graph<'a>,
        supply: &mut dyn Supply,
        savings: Savings,
    ) -> Complement<'a> {
        let (g, letters) = (guide.g, automaton.letters(guide.g));
        let determinizer = Determinizer::new(g, automaton, supply);
        let unread = g.vars(without(&guide.state, |var| letters.binary_search(&var).is_ok()));
        let root = determinizer.root(g.exists(unread, guide.initial));
        let mut complement = Complement {
            g,
            guide,
            own: g.vars(determinizer.automaton.state()),
            determinizer,
            letters,
            unread,
            merge_letters: savings.merge_letters,
            useful: (!savings.reduce).then_some(Bdd::TRUE),
            universal: (!savings.reduce).then_some(Bdd::FALSE),
            nodes: Vec::new(),
            numbers: FxHashMap::default(),
            queue: VecDeque::new(),
            visits: 0,
            classes: 0,
        };
        let root = complement.number(root);
        complement.arrive(root, guide.initial);
        complement
    }

    fn useful_states(&self) -> Result<Bdd, Stop> {
        let (g, automaton) = (self.g, &self.determinizer.automaton);
        let graph = Graph::new(g, &Symbolic { initial: Vec::new(), ..automaton.guessing(g) });
        let chosen_later = g.vars(automaton.inputs(g).into_iter().chain(self.letters.iter().copied()));
        Ok(g.exists(chosen_later, graph.live(graph.initial)?))
    }

    /// The states that simulate an accepting sink.
    fn universal_states(&self) -> Result<Bdd, Stop> {
        let (g, Determinizer { automaton, relation, .. }) = (self.g, &self.determinizer);
        let good = relation.legal(automaton.settled.unwrap_or_else(|| g.all(automaton.fair.iter().copied())));
        let (inputs, letters) = (g.vars(automaton.inputs(g)), g.vars(self.letters.iter().copied()));
        let mut universal = g.forall(letters, g.exists(inputs, good));
        loop {
            let kept = g.forall(letters, g.and_exists(inputs, good, relation.preimage(universal)));
            g.check()?;
            if kept == std::mem::replace(&mut universal, kept) {
                return Ok(universal);
            }
        }
    }

    fn number(&mut self, tree: Tree) -> usize {
        let number = self.nodes.len();
        *self.numbers.entry(tree).or_insert_with_key(|tree| {
            // The guide need not be followed once no run is left.
            let (reached, edges) =
                if tree.is_empty() { (Bdd::TRUE, vec![(Bdd::TRUE, number, 1)]) } else { (Bdd::FALSE, Vec::new()) };
            self.nodes.push(Node { tree: tree.clone(), reached, pending: Bdd::FALSE, covered: reached, edges });
            number
        })
    }

    fn arrive(&mut self, number: usize, states: Bdd) {
        let new = self.g.and(states, !self.nodes[number].reached);
        self.nodes[number].reached = self.g.or(self.nodes[number].reached, new);
        self.postpone(number, new);
    }

    fn postpone(&mut self, number: usize, states: Bdd) {
        let node = &mut self.nodes[number];
        if node.pending.is_false() && !states.is_false() {
            self.queue.push_back(number);
        }
        node.pending = self.g.or(node.pending, states);
    }

    /// Gives edges to some of these letters.
    fn cover(&mut self, number: usize, mut letters: Bdd) -> Result<(), Stop> {
        let (g, tree) = (self.g, self.nodes[number].tree.clone());
        let (wanted, mut images) = (letters, self.determinizer.images(&tree, letters));
        letters = g.and(letters, !g.and_exists(self.own, images[0], self.universal.unwrap_or(Bdd::FALSE)));
        images.iter_mut().for_each(|image| *image = g.and(*image, self.useful.unwrap_or(Bdd::TRUE)));
        // Letters that end every run come first: they are the shortest way to a counterexample.
        let mut fatal = g.and(letters, !g.exists(self.own, images[0]));
        for _ in 0..tuning::CLASSES_PER_VISIT {
            if letters.is_false() {
                break;
            }
            let (class, sets) = if !self.merge_letters {
                let letter = g.pick_cube(letters, &self.letters);
                (letter, images.iter().map(|&image| g.cofactor(image, letter)).collect())
            } else if fatal.is_false() {
                g.class(letters, &self.letters, self.own, &images)
            } else {
                (std::mem::replace(&mut fatal, Bdd::FALSE), vec![Bdd::FALSE])
            };
            g.check()?;
            letters = g.and(letters, !class);
            self.classes += 1;
            let (next, priority) = self.determinizer.step(&tree, &sets);
            let target = self.number(next);
            let edges = &mut self.nodes[number].edges;
            match edges.iter_mut().find(|edge| (edge.1, edge.2) == (target, priority)) {
                Some(edge) => edge.0 = g.or(edge.0, class),
                None => edges.push((class, target, priority)),
            }
        }
        self.nodes[number].covered = g.or(self.nodes[number].covered, g.and(wanted, !letters));
        Ok(())
    }

    fn visit(&mut self, number: usize) -> Result<(), Stop> {
        let g = self.g;
        let states = std::mem::replace(&mut self.nodes[number].pending, Bdd::FALSE);
        let letters = g.and_exists(self.unread, states, !self.nodes[number].covered);
        if !letters.is_false() {
            self.cover(number, letters)?;
        }
        self.postpone(number, g.and(states, !self.nodes[number].covered));
        for index in 0..self.nodes[number].edges.len() {
            let (guard, target, _) = self.nodes[number].edges[index];
            if self.nodes[target].reached != Bdd::TRUE && g.meets(states, guard) {
                self.arrive(target, self.guide.successors(g.and(states, guard)));
            }
        }
        g.check()
    }

    pub fn is_finished(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn states(&self) -> usize {
        self.nodes.len()
    }

    /// Builds on for about this much work, or until it first finds a word on which no run is left.
    pub fn extend(&mut self, work: u64) -> Result<(), Stop> {
        let g = self.g;
        // A reduction is sound from any moment on, so it waits until it is cheap beside the rest.
        if self.universal.is_none() {
            self.universal = g.within(work / 2, || self.universal_states())?;
        }
        if self.useful.is_none() {
            self.useful = g.within(work / 4, || self.useful_states())?;
        }
        let (until, had_sink) = (g.work().saturating_add(work), self.numbers.contains_key(&Tree::new()));
        g.repeat(self, |this| {
            if g.work() > until || (!had_sink && this.numbers.contains_key(&Tree::new())) {
                return Ok(Some(()));
            }
            // Mostly breadth first, which visits a node least often; some depth finds long witnesses.
            this.visits += 1;
            let next = if this.visits % 16 < 4 { this.queue.pop_back() } else { this.queue.pop_front() };
            next.map_or(Ok(Some(())), |number| this.visit(number).map(|()| None))
        })
    }

    /// The odd priorities that lie on a cycle, and for each node whether it can reach such a cycle.
    fn rejections(&self) -> (Vec<Priority>, Vec<bool>) {
        let mut graph = DiGraph::<(), ()>::new();
        let ids: Vec<_> = self.nodes.iter().map(|_| graph.add_node(())).collect();
        for (node, &id) in self.nodes.iter().zip(&ids) {
            node.edges.iter().for_each(|edge| _ = graph.add_edge(id, ids[edge.1], ()));
        }
        let (mut odd, mut kept, mut seen) = (Vec::new(), vec![false; ids.len()], vec![usize::MAX; ids.len()]);
        // Components come in an order in which edges lead back.
        for (index, component) in petgraph::algo::kosaraju_scc(&graph).iter().enumerate() {
            component.iter().for_each(|id| seen[id.index()] = index);
            let (edges, known) = (component.iter().flat_map(|id| &self.nodes[id.index()].edges), odd.len());
            odd.extend(edges.clone().filter(|edge| seen[edge.1] == index && edge.2 % 2 == 1).map(|edge| edge.2));
            let keep = odd.len() > known || edges.clone().any(|edge| kept[edge.1]);
            component.iter().for_each(|id| kept[id.index()] = keep);
        }
        odd.sort_unstable();
        odd.dedup();
        (odd, kept)
    }

    /// What has been built; `None` if that plainly accepts nothing.
    pub fn automaton(&self, supply: &mut dyn Supply) -> Option<Symbolic> {
        let (g, (odd, kept)) = (self.g, self.rejections());
        if !kept[0] {
            return None;
        }
        let counter = Counter::new(supply, self.nodes.len());
        let over_edges = |meaning: &dyn Fn(usize, Priority) -> Bdd| {
            let each = self.nodes.iter().map(|node| {
                let edges = node.edges.iter().filter(|edge| kept[edge.1]);
                g.any(edges.map(|&(guard, target, priority)| g.and(guard, meaning(target, priority))))
            });
            counter.select(g, each)
        };
        let with = |test: &dyn Fn(Priority) -> bool| over_edges(&|_, priority| Bdd::constant(test(priority)));
        let steps = vec![over_edges(&|target, _| counter.next_is(g, target))];
        let mut automaton = Symbolic { steps, settled: None, ..counter.starting(g) };
        if odd == [1] {
            automaton.fair.push(with(&|priority| priority == 1));
            let only_sink =
                |node: &Node| node.edges.iter().all(|edge| edge.2 != 1 || self.nodes[edge.1].tree.is_empty());
            if self.nodes.iter().all(only_sink) {
                automaton.settled = Some(automaton.fair[0]);
            }
            return Some(automaton);
        }
        // At some point the run commits itself to the least priority that it will see from then on.
        let choice = Counter::new(supply, odd.len() + 1);
        let kept_to = odd
            .iter()
            .enumerate()
            .map(|(index, &least)| g.and(choice.next_is(g, index + 1), with(&|priority| priority >= least)));
        let met = odd.iter().map(|&least| with(&|priority| priority == least));
        automaton.steps.push(choice.select(g, [Bdd::TRUE].into_iter().chain(kept_to)));
        automaton.fair.push(choice.select(g, [Bdd::FALSE].into_iter().chain(met)));
        Some(automaton.and(g, &choice.starting(g)))
    }
}
