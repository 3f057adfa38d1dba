//! Names for elements of open sorts, and gates, in a SAT solver.
//!
//! Two names may stand for one element. Each pair of names has a bit for equality and, in an ordered
//! sort, for the order. Every clause here is true of any elements of any finite sort.

use hyperreg_solvers::{Builder, Lit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::rules::{Side, Sort};

pub(super) struct Element {
    pub sort: Sort,
    /// How far the name is from the constants of the obligation. Near ones are tried first.
    pub generation: u32,
    /// Where the name is the value of some term. Elsewhere it stands for any element.
    pub is_used: Lit,
    /// For each earlier name: that it is equal to this one, below it, and above it.
    earlier: Vec<[Lit; 3]>,
}

pub(super) struct Elements {
    pub builder: Builder,
    pub list: Vec<Element>,
    /// By sort.
    is_ordered: Vec<bool>,
    ends: Vec<(Side, usize)>,
    neighbours: FxHashMap<(Side, usize), usize>,
    /// That the second is the right neighbour of the first on a line.
    adjacent: Vec<(usize, usize, Lit)>,
    gates: FxHashMap<SmallVec<[Lit; 4]>, Lit>,
}

impl Elements {
    pub fn new(builder: Builder, is_ordered: Vec<bool>) -> Elements {
        let (list, ends, neighbours, adjacent, gates) = Default::default();
        Elements { builder, list, is_ordered, ends, neighbours, adjacent, gates }
    }

    pub fn and(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let mut inputs: SmallVec<[Lit; 4]> = inputs.into_iter().filter(|&lit| lit != Builder::TRUE).collect();
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => Builder::TRUE,
            [only] => only,
            _ if inputs.contains(&Builder::FALSE) => Builder::FALSE,
            _ => *self.gates.entry(inputs).or_insert_with_key(|inputs| self.builder.and(inputs.iter().copied())),
        }
    }

    pub fn or(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(inputs.into_iter().map(|lit| !lit))
    }

    pub fn equal(&self, left: usize, right: usize) -> Lit {
        if left == right { Builder::TRUE } else { self.list[left.max(right)].earlier[left.min(right)][0] }
    }

    /// In a sort that was declared to be ordered.
    pub fn less(&self, left: usize, right: usize) -> Lit {
        debug_assert!(
            self.is_ordered[self.list[left].sort.0 as usize] || self.list[left].sort != self.list[right].sort
        );
        if left == right {
            Builder::FALSE
        } else {
            self.list[left.max(right)].earlier[left.min(right)][1 + usize::from(left > right)]
        }
    }

    fn of_sort(&self, sort: Sort) -> Vec<usize> {
        (0..self.list.len()).filter(|&at| self.list[at].sort == sort).collect()
    }

    /// A new name.
    pub fn add(&mut self, sort: Sort, generation: u32, is_used: Lit) -> usize {
        let (new, peers, is_ordered) = (self.list.len(), self.of_sort(sort), self.is_ordered[sort.0 as usize]);
        let mut earlier = vec![[Builder::FALSE; 3]; new];
        for &peer in &peers {
            earlier[peer][0] = self.builder.fresh();
            if is_ordered {
                let [equal, below, above] = [earlier[peer][0], self.builder.fresh(), self.builder.fresh()];
                self.builder.clause([equal, below, above]);
                self.builder.at_most_one(&[equal, below, above]);
                earlier[peer] = [equal, below, above];
            }
        }
        self.list.push(Element { sort, generation, is_used, earlier });
        for (at, &a) in peers.iter().enumerate() {
            for &b in &peers[..at] {
                for [x, y, z] in [[a, b, new], [b, new, a], [new, a, b]] {
                    if is_ordered {
                        // `x <= y` and `y <= z` give `x <= z`, and the same backwards.
                        self.builder.clause([self.less(y, x), self.less(z, y), !self.less(z, x)]);
                        self.builder.clause([self.less(x, y), self.less(y, z), !self.less(x, z)]);
                    } else {
                        self.builder.clause([!self.equal(x, y), !self.equal(y, z), self.equal(x, z)]);
                    }
                }
            }
        }
        self.ends.clone().into_iter().for_each(|end| self.keep_end(end, new));
        self.adjacent.clone().into_iter().for_each(|gap| self.keep_gap(gap, new));
        new
    }

    fn keep_end(&mut self, (side, end): (Side, usize), other: usize) {
        if self.list[end].sort == self.list[other].sort {
            self.builder.clause([!if side == Side::Left { self.less(other, end) } else { self.less(end, other) }]);
        }
    }

    fn keep_gap(&mut self, (lower, upper, exists): (usize, usize, Lit), other: usize) {
        if self.list[lower].sort == self.list[other].sort {
            self.builder.clause([!exists, !self.less(lower, other), !self.less(other, upper)]);
        }
    }

    pub fn end(&mut self, side: Side, sort: Sort) -> usize {
        if let Some(&(_, end)) = self.ends.iter().find(|&&(known, end)| known == side && self.list[end].sort == sort) {
            return end;
        }
        let end = self.add(sort, 1, Builder::TRUE);
        self.of_sort(sort).into_iter().for_each(|other| self.keep_end((side, end), other));
        self.ends.push((side, end));
        end
    }

    /// The neighbour on a line, and where there is one.
    pub fn neighbour(&mut self, side: Side, of: usize) -> (usize, Lit) {
        let (sort, generation) = (self.list[of].sort, self.list[of].generation);
        let end = self.end(side, sort);
        let exists = !self.equal(of, end);
        if let Some(&neighbour) = self.neighbours.get(&(side, of)) {
            return (neighbour, exists);
        }
        let neighbour = self.add(sort, generation + 1, exists);
        let (lower, upper) = if side == Side::Left { (neighbour, of) } else { (of, neighbour) };
        self.neighbours.insert((side, of), neighbour);
        let touch = self.adjacent(lower, upper);
        self.builder.clause([!exists, touch]);
        (neighbour, exists)
    }

    /// Whether the neighbours of this name have names.
    pub fn has_neighbours(&self, name: usize) -> bool {
        [Side::Left, Side::Right].into_iter().all(|side| self.neighbours.contains_key(&(side, name)))
    }

    /// Whether anything was said of neighbours in this sort.
    pub fn is_linked(&self, sort: Sort) -> bool {
        self.adjacent.iter().any(|&(lower, ..)| self.list[lower].sort == sort)
    }

    /// That the second is the right neighbour of the first on a line. Unlike [`Self::neighbour`], it needs no new name.
    pub fn adjacent(&mut self, lower: usize, upper: usize) -> Lit {
        let sort = self.list[lower].sort;
        if lower == upper || sort != self.list[upper].sort {
            return Builder::FALSE;
        }
        if let Some(&(.., touch)) = self.adjacent.iter().find(|known| (known.0, known.1) == (lower, upper)) {
            return touch;
        }
        let touch = self.builder.fresh();
        self.builder.clause([!touch, self.less(lower, upper)]);
        self.of_sort(sort).into_iter().for_each(|other| self.keep_gap((lower, upper, touch), other));
        // Equal pairs agree. To save clauses, that is said only of pairs that share a name or were made as neighbours.
        let is_made = |lower: usize, upper: usize| {
            self.neighbours.get(&(Side::Right, lower)) == Some(&upper)
                || self.neighbours.get(&(Side::Left, upper)) == Some(&lower)
        };
        let is_new_made = is_made(lower, upper);
        let is_near = |known: &&(usize, usize, Lit)| {
            is_new_made || known.0 == lower || known.1 == upper || is_made(known.0, known.1)
        };
        for &(below, above, theirs) in self.adjacent.iter().filter(is_near) {
            let differ = [!self.equal(lower, below), !self.equal(upper, above)];
            self.builder.clause(differ.into_iter().chain([!touch, theirs]));
            self.builder.clause(differ.into_iter().chain([touch, !theirs]));
        }
        self.adjacent.push((lower, upper, touch));
        touch
    }
}
