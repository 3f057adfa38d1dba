//! Finds a better order of the variables by sifting (Rudell's algorithm).
//!
//! In a table the order is always that of the variables' numbers, which is what makes shifting and
//! priming cheap. So sifting works on a copy of some functions, and its result is advice: the caller
//! numbers its variables anew, and builds or renames its functions in that order.

use hyperreg_budget::{Budget, Stop};
use rustc_hash::FxHashMap;

use super::{Bdd, Bdds, Diagram, Var};

/// A block is not moved farther in one direction once the diagram has grown by this many percent.
const MOST_GROWTH: usize = 20;
/// Another round follows as long as a round removes this many percent of the nodes.
const LEAST_GAIN: usize = 5;

/// An order of blocks of variables, and what it does to the size of the sifted functions.
#[derive(Clone, Debug)]
pub struct Sifted {
    /// Each block once, from the top of the diagram down.
    pub order: Vec<usize>,
    /// The nodes that the functions share in the order of the table.
    pub before: usize,
    /// The same in the new order. It is never more.
    pub after: usize,
}

#[derive(Clone, Copy)]
struct Node {
    /// The variable, by its first place in the order.
    var: usize,
    low: Bdd,
    high: Bdd,
    parents: u32,
}

/// A diagram whose neighbouring variables can be swapped in place. Every node is in use.
struct Sifter<'a> {
    nodes: Vec<Node>,
    free: Vec<u32>,
    /// The nodes of each variable, by their children.
    unique: Vec<FxHashMap<(Bdd, Bdd), u32>>,
    /// The variables of each block, in order.
    members: Vec<Vec<usize>>,
    order: Vec<usize>,
    work_left: u64,
    budget: &'a Budget,
}

impl Sifter<'_> {
    fn size(&self) -> usize {
        self.nodes.len() - 1 - self.free.len()
    }

    fn retain(&mut self, f: Bdd) -> Bdd {
        self.nodes[f.node()].parents += 1;
        f
    }

    fn release(&mut self, f: Bdd) {
        let node = &mut self.nodes[f.node()];
        node.parents -= 1;
        if node.parents == 0 && !f.is_constant() {
            let Node { var, low, high, .. } = *node;
            self.unique[var].remove(&(low, high));
            self.free.push(f.node() as u32);
            self.release(low);
            self.release(high);
        }
    }

    /// The node with these children, with one more parent.
    fn make(&mut self, var: usize, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return self.retain(low);
        }
        let sign = high.0 & 1;
        let (low, high) = (Bdd(low.0 ^ sign), Bdd(high.0 ^ sign));
        let index = self.unique[var].get(&(low, high)).copied().unwrap_or_else(|| {
            let node = Node { var, low: self.retain(low), high: self.retain(high), parents: 0 };
            let index = self.free.pop().unwrap_or_else(|| {
                self.nodes.push(node);
                self.nodes.len() as u32 - 1
            });
            self.nodes[index as usize] = node;
            self.unique[var].insert((low, high), index);
            index
        });
        self.retain(Bdd(index << 1 | sign))
    }

    fn branches(&self, f: Bdd, var: usize) -> (Bdd, Bdd) {
        let (node, sign) = (self.nodes[f.node()], f.0 & 1);
        if node.var == var { (Bdd(node.low.0 ^ sign), Bdd(node.high.0 ^ sign)) } else { (f, f) }
    }

    /// Swaps a variable with the one just below it. Each node keeps its function, so no parent changes.
    fn swap(&mut self, upper: usize, lower: usize) -> Result<(), Stop> {
        let work = 1 + self.unique[upper].len() as u64;
        let reads_lower = |f: Bdd| self.nodes[f.node()].var == lower;
        let crossing = self.unique[upper].extract_if(|&(low, high), _| reads_lower(low) || reads_lower(high));
        let crossing: Vec<_> = crossing.collect();
        for &((old_low, old_high), index) in &crossing {
            let ((f00, f01), (f10, f11)) = (self.branches(old_low, lower), self.branches(old_high, lower));
            let (low, high) = (self.make(upper, f00, f10), self.make(upper, f01, f11));
            let node = &mut self.nodes[index as usize];
            *node = Node { var: lower, low, high, ..*node };
            self.unique[lower].insert((low, high), index);
            self.release(old_low);
            self.release(old_high);
        }
        // Visiting a table takes as long as it has room.
        let table = &mut self.unique[upper];
        if table.capacity() > 8 * table.len() + 16 {
            table.shrink_to_fit();
        }
        let work = work / 8 + 1 + 2 * crossing.len() as u64;
        self.work_left = self.work_left.saturating_sub(work);
        self.budget.spend(work)
    }

    /// Moves the block at one place of the order to a neighbouring place.
    fn step(&mut self, from: usize, to: usize) -> Result<(), Stop> {
        let (upper, lower) = (self.order[from.min(to)], self.order[from.max(to)]);
        for above in (0..self.members[upper].len()).rev() {
            for below in 0..self.members[lower].len() {
                self.swap(self.members[upper][above], self.members[lower][below])?;
            }
        }
        self.order.swap(from, to);
        Ok(())
    }

    /// Tries the block toward both ends of the order, and leaves it where the diagram was smallest.
    fn sift(&mut self, block: usize) -> Result<(), Stop> {
        let (mut at, last) = (self.order.iter().position(|&other| other == block).unwrap_or(0), self.order.len() - 1);
        let (start, mut best) = (at, (self.size(), at));
        let toward = |at: usize, end: usize| if at < end { at + 1 } else { at - 1 };
        for end in if at < last - at { [0, last] } else { [last, 0] } {
            while at != end && self.work_left > 0 {
                let returning = at.abs_diff(end) > start.abs_diff(end);
                if !returning && 100 * self.size() > (100 + MOST_GROWTH) * best.0 {
                    break;
                }
                self.step(at, toward(at, end))?;
                at = toward(at, end);
                if self.size() < best.0 {
                    best = (self.size(), at);
                }
            }
        }
        while at != best.1 {
            self.step(at, toward(at, best.1))?;
            at = toward(at, best.1);
        }
        Ok(())
    }

    /// Sifts every block, the widest first, until a round gains little.
    fn run(&mut self) -> Result<(), Stop> {
        loop {
            let (before, mut blocks) = (self.size(), self.order.clone());
            let width = |block: usize| self.members[block].iter().map(|&var| self.unique[var].len()).sum::<usize>();
            blocks.retain(|&block| width(block) > 0);
            blocks.sort_by_key(|&block| std::cmp::Reverse(width(block)));
            blocks.into_iter().try_for_each(|block| self.sift(block))?;
            if 100 * self.size() >= (100 - LEAST_GAIN) * before {
                return Ok(());
            }
        }
    }
}

impl Bdds {
    /// An order of the blocks `0..blocks` in which the functions have fewer nodes, found with about
    /// this much work. The variables of a block stay together and in order.
    ///
    /// # Panics
    ///
    /// Unless `block_of` gives each variable of the functions a block, and no earlier block to a later variable.
    pub fn sift(
        &self,
        functions: impl IntoIterator<Item = Bdd>,
        blocks: usize,
        block_of: impl Fn(Var) -> usize,
        work: u64,
    ) -> Result<Sifted, Stop> {
        let Diagram { nodes, roots } = self.export(functions);
        self.check()?;
        let mut vars: Vec<Var> = nodes.iter().map(|node| node.0).collect();
        vars.sort_unstable();
        vars.dedup();
        assert!(vars.is_sorted_by_key(|&var| block_of(var)), "blocks are numbered in the order of their variables");
        let mut sifter = Sifter {
            nodes: vec![Node { var: usize::MAX, low: Bdd::TRUE, high: Bdd::TRUE, parents: 0 }],
            free: Vec::new(),
            unique: vec![FxHashMap::default(); vars.len()],
            members: vec![Vec::new(); blocks],
            order: (0..blocks).collect(),
            work_left: work,
            budget: self.budget(),
        };
        vars.iter().enumerate().for_each(|(place, &var)| sifter.members[block_of(var)].push(place));
        // The copy numbers its nodes as the exported diagram does. Each has one parent too many until
        // its real parents are there.
        let made = nodes.iter().map(|&(var, low, high)| sifter.make(vars.partition_point(|&v| v < var), low, high));
        let made: Vec<Bdd> = made.collect();
        roots.into_iter().for_each(|root| _ = sifter.retain(root));
        made.into_iter().for_each(|node| sifter.release(node));
        sifter.run()?;
        Ok(Sifted { before: nodes.len(), after: sifter.size(), order: sifter.order })
    }
}
