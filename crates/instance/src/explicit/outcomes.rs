//! Remembers what firings do, so that most states need no evaluation of gates.
//!
//! A rule with much sequential code has large gates, but one evaluation tests only a few slots, and
//! only copies the others. Every state that passes the same tests has the same outcome. So each firing
//! gets a decision tree, which grows by one path whenever a state leaves it. A path that ends in an
//! outcome implies all the tests of the evaluation that gave that outcome.

use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::layout::Layout;
use crate::tuning;

/// What a firing writes.
#[derive(Clone, Debug, Default)]
pub(super) struct Effect {
    /// A word, the bits of it that stay, and the new bits.
    constants: SmallVec<[(usize, u64, u64); 2]>,
    /// A slot, and the one whose code it takes.
    pub copies: Vec<(u32, u32)>,
}

impl Effect {
    pub fn reset_to(&mut self, other: &Effect) {
        self.constants.clear();
        self.constants.extend_from_slice(&other.constants);
        self.copies.clone_from(&other.copies);
    }

    #[inline]
    pub fn write(&mut self, layout: &Layout, slot: usize, code: u64) {
        let field = &layout.fields[slot];
        let (word, kept, bits) = (field.word as usize, !(field.mask << field.shift), code << field.shift);
        match self.constants.iter_mut().rfind(|constant| constant.0 == word) {
            Some(constant) => *constant = (word, constant.1 & kept, constant.2 | bits),
            None => self.constants.push((word, kept, bits)),
        }
    }

    #[inline]
    pub fn apply(&self, layout: &Layout, before: &[u64], after: &mut [u64]) {
        after.copy_from_slice(&before[..after.len()]);
        self.constants.iter().for_each(|&(word, kept, bits)| after[word] = after[word] & kept | bits);
        for &(slot, source) in &self.copies {
            layout.fields[slot as usize].set(after, layout.fields[source as usize].get(before));
        }
    }
}

/// A place in [`Outcomes::nodes`], or [`EFFECTS`] plus a place in [`Outcomes::effects`], or one of the two below.
type Link = u32;
const EFFECTS: Link = 1 << 31;
const DISABLED: Link = Link::MAX - 1;
const UNKNOWN: Link = Link::MAX;

/// Tests whether the code of a narrow slot is in a set.
#[derive(Debug)]
struct Node {
    /// The set, repeated for all values of the bits above the field, so that the test needs no mask.
    codes: u64,
    /// Where the field starts in the state.
    bit: u32,
    slot: u32,
    /// Where to go if the test fails, and if it holds.
    next: [Link; 2],
}

impl Node {
    #[inline]
    fn passes(&self, state: &[u64]) -> bool {
        self.codes >> (state[self.bit as usize / 64] >> (self.bit % 64) & 63) & 1 == 1
    }
}

#[derive(Clone, Copy, Debug)]
struct Tree {
    root: Link,
    /// The slots that the last recorded evaluation read, with repeats. Each use of the tree earns so much.
    reads: u32,
    /// What it has earned and not yet spent on nodes. So a tree whose paths do not recur stays small.
    credit: i64,
}

/// The trees of one machine. The default has none, and so remembers nothing.
#[derive(Debug, Default)]
pub(super) struct Outcomes {
    trees: Vec<Tree>,
    nodes: Vec<Node>,
    effects: Vec<Effect>,
    /// The size of both, counted in nodes.
    size: usize,
    /// By slot: the codes that the path so far allows. All are `u64::MAX` between calls.
    allowed: Vec<u64>,
    latest: Effect,
}

impl Outcomes {
    pub fn new(trees: usize) -> Outcomes {
        let tree = Tree { root: UNKNOWN, reads: 1, credit: -tuning::USES_BEFORE_A_TREE };
        Outcomes { trees: vec![tree; trees], ..Outcomes::default() }
    }

    /// The effect that `evaluate` computes in the evaluator's state, or `None` if it returns false. With
    /// a tree, it must be the same function at each call, and read no lazy slot but those of choices.
    #[inline]
    pub fn get(
        &mut self,
        tree: Option<usize>,
        evaluator: &mut Evaluator,
        evaluate: impl FnOnce(&mut Evaluator, &mut Effect) -> bool,
    ) -> Option<&Effect> {
        let mut growing = None;
        if let Some(at) = tree.filter(|&at| at < self.trees.len()) {
            let tree = &mut self.trees[at];
            tree.credit += i64::from(tree.reads);
            let (mut link, first_choice) = (tree.root, evaluator.first_choice());
            while let Some(path @ [_, ..]) = self.nodes.get(link as usize..) {
                // The nodes of a path lie in a row. Going along it, a test need not wait for the result of the last.
                for (node, following) in path.iter().zip(link + 1..) {
                    if node.slot >= first_choice {
                        evaluator.unrecorded_code(node.slot);
                    }
                    link = node.next[usize::from(node.passes(&evaluator.memory.state))];
                    if link != following {
                        break;
                    }
                }
            }
            match link {
                DISABLED => return None,
                UNKNOWN => growing = (tree.credit > 0 && self.size < tuning::MOST_TREE_NODES).then_some(at),
                _ => return Some(&self.effects[(link - EFFECTS) as usize]),
            }
        }
        if growing.is_some() {
            evaluator.start_recording();
        }
        let is_enabled = evaluate(evaluator, &mut self.latest);
        if let Some(at) = growing {
            self.grow(at, evaluator, is_enabled);
        }
        is_enabled.then_some(&self.latest)
    }

    /// Adds the recorded tests where the state leaves the tree, without those that its path implies.
    #[cold]
    fn grow(&mut self, at: usize, evaluator: &mut Evaluator, is_enabled: bool) {
        let (layout, state, tests) = evaluator.end_recording();
        let Outcomes { trees, nodes, effects, size, allowed, latest } = self;
        let (tree, old_size) = (&mut trees[at], *size);
        if tests.iter().any(|&(slot, _)| !layout.fields[slot as usize].is_narrow()) {
            tree.credit -= tuning::READS_PER_TREE_NODE * tests.len() as i64;
            return;
        }
        allowed.resize(layout.fields.len(), u64::MAX);
        let (mut last, mut link, mut touched) = (None, tree.root, Vec::new());
        while let Some(node) = nodes.get(link as usize) {
            let passes = node.passes(state);
            allowed[node.slot as usize] &= if passes { node.codes } else { !node.codes };
            touched.push(node.slot);
            (last, link) = (Some((link as usize, usize::from(passes))), node.next[usize::from(passes)]);
        }
        let mut append = |nodes: &mut Vec<Node>, link: Link| {
            *last.map_or(&mut tree.root, |(node, side)| &mut nodes[node].next[side]) = link;
            last = Some((link as usize, 1));
        };
        for &(slot, codes) in tests {
            let field = &layout.fields[slot as usize];
            if allowed[slot as usize] & field.all_codes() & !codes != 0 {
                allowed[slot as usize] &= codes;
                touched.push(slot);
                // One set for each value of the bits above the field: `u64::MAX / all` has a bit where each starts.
                let all = u64::MAX >> (63 - field.mask);
                let codes = (codes & all) * (u64::MAX / all);
                let link = nodes.len() as Link;
                nodes.push(Node { codes, bit: field.word * 64 + u32::from(field.shift), slot, next: [UNKNOWN; 2] });
                append(nodes, link);
                *size += 1;
            }
        }
        append(nodes, if is_enabled { EFFECTS + effects.len() as Link } else { DISABLED });
        if is_enabled {
            effects.push(latest.clone());
            *size += 3 + latest.constants.len() + latest.copies.len() / 3;
        }
        touched.into_iter().for_each(|slot| allowed[slot as usize] = u64::MAX);
        tree.reads = tests.len().max(1) as u32;
        tree.credit -= tuning::READS_PER_TREE_NODE * (*size - old_size) as i64;
    }
}
