//! The node table and the recursive operations on it.
//!
//! A node's children are older than the node, and its high edge is never negated. Once the budget
//! has stopped, every operation returns garbage at once.

use hyperreg_budget::{Budget, Stop};

use super::{Bdd, Roots, Var};

/// The variable of the terminal node, which comes after all others.
pub(super) const LEAF: Var = Var::MAX;
/// A function takes 28 bits, which leaves four in a cache key for the operation.
const MOST_NODES: usize = 1 << 27;
const FIRST_CAPACITY: usize = 1 << 10;
const MOST_CACHE: usize = 1 << 22;
const MOST_BUSY_CACHE: usize = 1 << 16;
const WORK_PER_REPORT: u32 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub var: Var,
    pub low: Bdd,
    pub high: Bdd,
    /// The next node of the same bucket, or 0.
    chain: u32,
}

#[derive(Clone, Copy)]
enum Operation {
    And = 1,
    Ite,
    AndExists,
    Cofactor,
    Shift,
    Prime,
    Unprime,
    Meets,
    Simplify,
}

type Key = [u32; 3];

fn key(operation: Operation, first: Bdd, second: u32, third: u32) -> Key {
    [first.0 | (operation as u32) << 28, second, third]
}

fn hash([first, second, third]: Key) -> usize {
    let mixed = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32 ^ u64::from(third)).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
}

pub(super) struct Store {
    pub nodes: Vec<Node>,
    buckets: Vec<u32>,
    cache: Vec<(Key, Bdd)>,
    work: u32,
    /// The work reported so far, and how much of it may be done before operations are cut short.
    pub reported: u64,
    pub limit: u64,
    stopped: bool,
    /// Whether to panic rather than let the budget stop an operation.
    pub must_finish: bool,
    budget: Budget,
}

impl Store {
    pub fn new(budget: Budget) -> Store {
        Store::with_nodes(vec![Node { var: LEAF, low: Bdd::TRUE, high: Bdd::TRUE, chain: 0 }], budget)
    }

    pub fn with_nodes(nodes: Vec<Node>, budget: Budget) -> Store {
        let (buckets, cache) = (Vec::new(), Vec::new());
        let mut store = Store {
            nodes,
            buckets,
            cache,
            work: 0,
            reported: 0,
            limit: u64::MAX,
            stopped: false,
            must_finish: false,
            budget,
        };
        store.rehash((store.nodes.len() + 1).next_power_of_two().max(FIRST_CAPACITY));
        store
    }

    /// Rebuilds the buckets.
    fn rehash(&mut self, capacity: usize) {
        self.buckets.clear();
        self.buckets.resize(capacity, 0);
        for (index, node) in self.nodes.iter_mut().enumerate().skip(1) {
            let bucket = &mut self.buckets[hash([node.var, node.low.0, node.high.0]) & (capacity - 1)];
            node.chain = std::mem::replace(bucket, index as u32);
        }
        if self.cache.len() < capacity.min(MOST_CACHE) {
            self.resize_cache(capacity.min(MOST_CACHE));
        }
    }

    #[cold]
    fn grow(&mut self) {
        let count = self.nodes.len();
        let fits = count < MOST_NODES
            && (count < 1 << 16 || self.budget.reserve(count * (size_of::<Node>() + 8)).is_ok())
            && self.nodes.try_reserve_exact(count).is_ok()
            && self.buckets.try_reserve_exact(count).is_ok();
        if !fits {
            self.budget.stop(Stop::Memory);
            self.give_up();
            return;
        }
        self.rehash(2 * count);
    }

    #[cold]
    fn give_up(&mut self) {
        assert!(!self.must_finish, "a table without limits has run out of memory");
        self.stopped = true;
    }

    /// Drops the nodes from `mark` on that the state does not need, and renumbers its functions.
    pub fn collect(&mut self, mark: usize, state: &mut impl Roots) {
        let mut moved = vec![0u32; self.nodes.len() - mark];
        let need = |moved: &mut [u32], function: Bdd| {
            if let Some(offset) = function.node().checked_sub(mark) {
                moved[offset] = 1;
            }
        };
        state.roots(&mut |root| need(&mut moved, *root));
        for offset in (0..moved.len()).rev() {
            if moved[offset] != 0 {
                let node = self.nodes[mark + offset];
                need(&mut moved, node.low);
                need(&mut moved, node.high);
            }
        }
        let renumber = |moved: &[u32], function: Bdd| match function.node().checked_sub(mark) {
            Some(offset) => Bdd(moved[offset] << 1 | function.0 & 1),
            None => function,
        };
        let mut kept = mark;
        for offset in 0..moved.len() {
            if moved[offset] != 0 {
                let node = self.nodes[mark + offset];
                self.nodes[kept] = Node { low: renumber(&moved, node.low), high: renumber(&moved, node.high), ..node };
                moved[offset] = kept as u32;
                kept += 1;
            }
        }
        self.nodes.truncate(kept);
        state.roots(&mut |root| *root = renumber(&moved, *root));
        self.cache.fill(([0; 3], Bdd::FALSE));
        self.rehash(self.buckets.len());
    }

    #[inline]
    pub fn var(&self, function: Bdd) -> Var {
        self.nodes[function.node()].var
    }

    /// The function with `var` false and true. `var` must not come after the function's first variable.
    #[inline]
    pub fn branches(&self, function: Bdd, var: Var) -> (Bdd, Bdd) {
        let node = &self.nodes[function.node()];
        let sign = function.0 & 1;
        if node.var == var { (Bdd(node.low.0 ^ sign), Bdd(node.high.0 ^ sign)) } else { (function, function) }
    }

    pub fn make(&mut self, var: Var, low: Bdd, high: Bdd) -> Bdd {
        if low == high || self.stopped {
            return low;
        }
        let sign = high.0 & 1;
        let (low, high) = (Bdd(low.0 ^ sign), Bdd(high.0 ^ sign));
        let bucket = hash([var, low.0, high.0]) & (self.buckets.len() - 1);
        // The newest node has no parent yet.
        let mut index = if low.max(high).node() + 1 == self.nodes.len() { 0 } else { self.buckets[bucket] };
        while index != 0 {
            let node = &self.nodes[index as usize];
            if node.var == var && node.low == low && node.high == high {
                return Bdd(index << 1 | sign);
            }
            index = node.chain;
        }
        let index = self.nodes.len() as u32;
        self.nodes.push(Node { var, low, high, chain: self.buckets[bucket] });
        self.buckets[bucket] = index;
        if self.nodes.len() == self.buckets.len() {
            self.grow();
        }
        Bdd(index << 1 | sign)
    }

    /// Counts one unit of work, and says whether the budget has stopped.
    #[inline]
    pub fn tick(&mut self) -> bool {
        self.work += 1;
        if self.work == WORK_PER_REPORT {
            self.work = 0;
            self.reported += u64::from(WORK_PER_REPORT);
            self.widen_cache();
            self.stopped |= self.reported > self.limit;
            if self.budget.spend(WORK_PER_REPORT.into()).is_err() {
                self.give_up();
            }
        }
        self.stopped
    }

    /// Much work on few nodes needs a larger cache than the nodes alone would bring.
    fn widen_cache(&mut self) {
        let size = self.cache.len();
        if size < MOST_BUSY_CACHE && self.reported > 8 * size as u64 {
            self.resize_cache(4 * size);
        }
    }

    fn resize_cache(&mut self, size: usize) {
        let old = std::mem::replace(&mut self.cache, vec![([0; 3], Bdd::FALSE); size]);
        old.into_iter().filter(|(key, _)| key[0] != 0).for_each(|(key, result)| _ = self.remember(key, result));
    }

    /// Goes back to an earlier limit. Returns whether the current one had cut operations short.
    pub fn restore_limit(&mut self, limit: u64) -> bool {
        let cut = self.reported > std::mem::replace(&mut self.limit, limit);
        if cut {
            self.stopped = self.budget.status().is_err() || self.reported > limit;
        }
        cut
    }

    #[inline]
    fn recall(&mut self, key: Key) -> Option<Bdd> {
        if self.tick() {
            return Some(Bdd::FALSE);
        }
        let (stored, result) = self.cache[hash(key) & (self.cache.len() - 1)];
        (stored == key).then_some(result)
    }

    #[inline]
    fn remember(&mut self, key: Key, result: Bdd) -> Bdd {
        let slot = hash(key) & (self.cache.len() - 1);
        if !self.stopped {
            self.cache[slot] = (key, result);
        }
        result
    }

    pub fn and(&mut self, f: Bdd, g: Bdd) -> Bdd {
        let (f, g) = (f.min(g), f.max(g));
        if f == Bdd::TRUE || f == g {
            return g;
        }
        if f == Bdd::FALSE || f == !g {
            return Bdd::FALSE;
        }
        let key = key(Operation::And, f, g.0, 0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let var = self.var(f).min(self.var(g));
        let ((f0, f1), (g0, g1)) = (self.branches(f, var), self.branches(g, var));
        let result = match (self.and(f0, g0), self.and(f1, g1)) {
            same if same == (f0, f1) => f,
            same if same == (g0, g1) => g,
            (low, high) => self.make(var, low, high),
        };
        self.remember(key, result)
    }

    pub fn meets(&mut self, f: Bdd, g: Bdd) -> bool {
        let (f, g) = (f.min(g), f.max(g));
        if f == Bdd::FALSE || g == Bdd::FALSE || f == !g {
            return false;
        }
        if f == Bdd::TRUE || f == g {
            return true;
        }
        let key = key(Operation::Meets, f, g.0, 0);
        if let Some(result) = self.recall(key) {
            return result == Bdd::TRUE;
        }
        let var = self.var(f).min(self.var(g));
        let ((f0, f1), (g0, g1)) = (self.branches(f, var), self.branches(g, var));
        let result = self.meets(f0, g0) || self.meets(f1, g1);
        self.remember(key, Bdd::constant(result));
        result
    }

    pub fn ite(&mut self, f: Bdd, g: Bdd, h: Bdd) -> Bdd {
        match (f, g, h) {
            (Bdd::TRUE, ..) => return g,
            (Bdd::FALSE, ..) => return h,
            _ if g == h => return g,
            (_, Bdd::TRUE, _) => return !self.and(!f, !h),
            (_, Bdd::FALSE, _) => return self.and(!f, h),
            (_, _, Bdd::TRUE) => return !self.and(f, !g),
            (_, _, Bdd::FALSE) => return self.and(f, g),
            _ => {}
        }
        let key = key(Operation::Ite, f, g.0, h.0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let var = self.var(f).min(self.var(g)).min(self.var(h));
        let ((f0, f1), (g0, g1), (h0, h1)) = (self.branches(f, var), self.branches(g, var), self.branches(h, var));
        let (low, high) = (self.ite(f0, g0, h0), self.ite(f1, g1, h1));
        let result = self.make(var, low, high);
        self.remember(key, result)
    }

    /// The rest of a cube from `var` on.
    #[inline]
    fn skip(&self, mut cube: Bdd, var: Var) -> Bdd {
        while self.var(cube) < var {
            let (low, high) = self.branches(cube, self.var(cube));
            cube = if high == Bdd::FALSE { low } else { high };
        }
        cube
    }

    pub fn and_exists(&mut self, f: Bdd, g: Bdd, cube: Bdd) -> Bdd {
        let (f, g) = if f == g { (Bdd::TRUE, g) } else { (f.min(g), f.max(g)) };
        if f == Bdd::FALSE || g == Bdd::FALSE || f == !g {
            return Bdd::FALSE;
        }
        if g == Bdd::TRUE {
            return g;
        }
        let var = self.var(f).min(self.var(g));
        let cube = self.skip(cube, var);
        if cube.is_constant() {
            return self.and(f, g);
        }
        let key = key(Operation::AndExists, f, g.0, cube.0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let ((f0, f1), (g0, g1)) = (self.branches(f, var), self.branches(g, var));
        let low = self.and_exists(f0, g0, cube);
        let result = if self.var(cube) != var {
            let high = self.and_exists(f1, g1, cube);
            self.make(var, low, high)
        } else if low == Bdd::TRUE {
            low
        } else {
            let high = self.and_exists(f1, g1, cube);
            !self.and(!low, !high)
        };
        self.remember(key, result)
    }

    pub fn cofactor(&mut self, f: Bdd, cube: Bdd) -> Bdd {
        if f.is_constant() {
            return f;
        }
        let var = self.var(f);
        let cube = self.skip(cube, var);
        if cube.is_constant() {
            return f;
        }
        let (f0, f1) = self.branches(f, var);
        if self.var(cube) == var {
            let positive = self.branches(cube, var).0 == Bdd::FALSE;
            return self.cofactor(if positive { f1 } else { f0 }, cube);
        }
        let key = key(Operation::Cofactor, f, cube.0, 0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let (low, high) = (self.cofactor(f0, cube), self.cofactor(f1, cube));
        let result = self.make(var, low, high);
        self.remember(key, result)
    }

    /// Coudert and Madre's restrict operator.
    pub fn simplify(&mut self, f: Bdd, care: Bdd) -> Bdd {
        if f.is_constant() || care.is_constant() {
            return f;
        }
        let key = key(Operation::Simplify, f, care.0, 0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let var = self.var(f).min(self.var(care));
        let ((f0, f1), (care0, care1)) = (self.branches(f, var), self.branches(care, var));
        let result = if f0 == f1 {
            let either = !self.and(!care0, !care1);
            self.simplify(f, either)
        } else if care0 == Bdd::FALSE {
            self.simplify(f1, care1)
        } else if care1 == Bdd::FALSE {
            self.simplify(f0, care0)
        } else {
            let (low, high) = (self.simplify(f0, care0), self.simplify(f1, care1));
            self.make(var, low, high)
        };
        self.remember(key, result)
    }

    /// Rebuilds a function under a renaming that keeps the order of its variables.
    fn relabel(&mut self, f: Bdd, operation: Operation, argument: u32) -> Bdd {
        if f.is_constant() {
            return f;
        }
        let var = self.var(f);
        let (argument, renamed) = match operation {
            Operation::Prime => {
                let cube = self.skip(Bdd(argument), var);
                (cube.0, var + Var::from(self.var(cube) == var))
            }
            Operation::Unprime => (argument, var & !1),
            _ => (argument, var.wrapping_add(argument)),
        };
        let key = key(operation, f, argument, 0);
        if let Some(result) = self.recall(key) {
            return result;
        }
        let (f0, f1) = self.branches(f, var);
        let (low, high) = (self.relabel(f0, operation, argument), self.relabel(f1, operation, argument));
        let result = self.make(renamed, low, high);
        self.remember(key, result)
    }

    pub fn shift(&mut self, f: Bdd, by: i32) -> Bdd {
        self.relabel(f, Operation::Shift, by as u32)
    }

    pub fn prime(&mut self, f: Bdd, cube: Bdd) -> Bdd {
        self.relabel(f, Operation::Prime, cube.0)
    }

    pub fn unprime(&mut self, f: Bdd) -> Bdd {
        self.relabel(f, Operation::Unprime, 0)
    }
}
