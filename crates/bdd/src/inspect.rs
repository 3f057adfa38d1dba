//! Reading a function: its variables, its assignments and its cubes.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bdd, Bdds, Var};

/// A conjunction of literals, ordered by variable.
pub type Cube = Vec<(Var, bool)>;

impl Bdds {
    /// The first variable, and the function with it false and true; `None` for a constant.
    pub fn split(&self, f: Bdd) -> Option<(Var, Bdd, Bdd)> {
        let store = self.store.borrow();
        let var = store.var(f);
        let (low, high) = store.branches(f, var);
        (!f.is_constant()).then_some((var, low, high))
    }

    /// The value of `f` under an assignment.
    pub fn holds(&self, mut f: Bdd, value: impl Fn(Var) -> bool) -> bool {
        while let Some((var, low, high)) = self.split(f) {
            f = if value(var) { high } else { low };
        }
        f == Bdd::TRUE
    }

    /// The values of `vars` in the least assignment that satisfies `f`.
    pub fn pick(&self, mut f: Bdd, vars: &[Var]) -> Vec<bool> {
        let mut set: smallvec::SmallVec<[Var; 32]> = smallvec::SmallVec::new();
        while let Some((var, low, high)) = self.split(f) {
            if low.is_false() {
                set.push(var);
            }
            f = if low.is_false() { high } else { low };
        }
        vars.iter().map(|var| set.binary_search(var).is_ok()).collect()
    }

    /// Whether it gives one value to each of these variables, which are in order, and reads no other.
    pub fn is_point(&self, mut f: Bdd, vars: &[Var]) -> bool {
        for &var in vars {
            match self.split(f) {
                Some((own, Bdd::FALSE, rest) | (own, rest, Bdd::FALSE)) if own == var => f = rest,
                _ => return false,
            }
        }
        f == Bdd::TRUE
    }

    /// [`Bdds::pick`] as a conjunction of literals.
    pub fn pick_cube(&self, f: Bdd, vars: &[Var]) -> Bdd {
        self.cube(vars.iter().copied().zip(self.pick(f, vars)))
    }

    /// Calls `visit` with the variable of each node.
    fn walk(&self, f: Bdd, mut visit: impl FnMut(Var)) {
        let mut store = self.store.borrow_mut();
        let (mut seen, mut pending) = (FxHashSet::default(), vec![f]);
        while let Some(f) = pending.pop() {
            if !f.is_constant() && seen.insert(f.node()) && !store.tick() {
                let node = store.nodes[f.node()];
                visit(node.var);
                pending.extend([node.low, node.high]);
            }
        }
    }

    /// The number of nodes of `f`.
    pub fn size(&self, f: Bdd) -> usize {
        let mut size = 0;
        self.walk(f, |_| size += 1);
        size
    }

    /// The variables that `f` reads, in order.
    pub fn support(&self, f: Bdd) -> Vec<Var> {
        let mut vars = FxHashSet::default();
        self.walk(f, |var| _ = vars.insert(var));
        let mut vars: Vec<Var> = vars.into_iter().collect();
        vars.sort_unstable();
        vars
    }

    /// How many paths lead to true, which bounds the work of [`Bdds::cover`].
    pub fn paths(&self, f: Bdd) -> u64 {
        fn count(g: &Bdds, f: Bdd, known: &mut FxHashMap<Bdd, u64>) -> u64 {
            let Some((_, low, high)) = g.split(f) else { return u64::from(f == Bdd::TRUE) };
            if let Some(&paths) = known.get(&f) {
                return paths;
            }
            let paths = count(g, low, known).saturating_add(count(g, high, known));
            *known.entry(f).or_insert(paths)
        }
        count(self, f, &mut FxHashMap::default())
    }

    /// Splits `f` by the values of its variables in `head`, before which it reads none. Gives each
    /// possible rest, and the values that leave it, with `head` moved to start at variable 0.
    pub fn cut(&self, f: Bdd, head: Range<Var>) -> Vec<(Bdd, Bdd)> {
        fn visit(g: &Bdds, f: Bdd, head: &Range<Var>, known: &mut FxHashMap<Bdd, Vec<(Bdd, Bdd)>>) -> Vec<(Bdd, Bdd)> {
            let inside = g.split(f).filter(|split| head.contains(&split.0) && g.check().is_ok());
            let Some((var, low, high)) = inside else { return vec![(f, Bdd::TRUE)] };
            if let Some(parts) = known.get(&f) {
                return parts.clone();
            }
            let mut sides = BTreeMap::<Bdd, [Bdd; 2]>::new();
            for (side, child) in [low, high].into_iter().enumerate() {
                for (rest, values) in visit(g, child, head, known) {
                    sides.entry(rest).or_insert([Bdd::FALSE; 2])[side] = values;
                }
            }
            let test = g.var(var - head.start);
            let parts: Vec<_> = sides.into_iter().map(|(rest, [low, high])| (rest, g.ite(test, high, low))).collect();
            known.insert(f, parts.clone());
            parts
        }
        visit(self, f, &head, &mut FxHashMap::default())
    }

    /// Cubes whose union is `f`, none of them redundant (Minato and Morreale's algorithm).
    pub fn cover(&self, f: Bdd) -> Vec<Cube> {
        self.cover_between(f, f, &mut FxHashMap::default()).1
    }

    fn cover_between(
        &self,
        lower: Bdd,
        upper: Bdd,
        known: &mut FxHashMap<(Bdd, Bdd), (Bdd, Vec<Cube>)>,
    ) -> (Bdd, Vec<Cube>) {
        if lower.is_false() || self.check().is_err() {
            return (Bdd::FALSE, Vec::new());
        }
        if upper == Bdd::TRUE {
            return (Bdd::TRUE, vec![Vec::new()]);
        }
        if let Some(result) = known.get(&(lower, upper)) {
            return result.clone();
        }
        let (var, (lower0, lower1), (upper0, upper1)) = {
            let store = self.store.borrow();
            let var = store.var(lower).min(store.var(upper));
            (var, store.branches(lower, var), store.branches(upper, var))
        };
        let (f0, cubes0) = self.cover_between(self.and(lower0, !upper1), upper0, known);
        let (f1, cubes1) = self.cover_between(self.and(lower1, !upper0), upper1, known);
        let left = self.or(self.and(lower0, !f0), self.and(lower1, !f1));
        let (both, mut cubes) = self.cover_between(left, self.and(upper0, upper1), known);
        for (value, more) in [(false, cubes0), (true, cubes1)] {
            cubes.extend(more.into_iter().map(|cube| std::iter::once((var, value)).chain(cube).collect::<Cube>()));
        }
        let _ = self.budget.spend(cubes.len() as u64);
        let result = (self.or(both, self.ite(self.var(var), f1, f0)), cubes);
        known.insert((lower, upper), result.clone());
        result
    }

    /// Up to `most` assignments of `vars` that satisfy `f`, which reads no other variable.
    pub fn assignments(&self, mut f: Bdd, vars: &[Var], most: usize) -> Vec<Vec<bool>> {
        let mut found = Vec::new();
        while !f.is_false() && found.len() < most && self.check().is_ok() {
            let values = self.pick(f, vars);
            f = self.and(f, !self.cube(vars.iter().copied().zip(values.iter().copied())));
            found.push(values);
        }
        found
    }
}
