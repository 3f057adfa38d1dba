//! Guards apart from their table: to move them between tables, or to turn them into circuits.

use hyperreg_solvers::{Builder, Lit};
use rustc_hash::FxHashMap;

use super::{Guard, Guards, Var};

/// A list of guards that needs no table. A node's children come before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagram {
    nodes: Vec<(Var, Guard, Guard)>,
    roots: Vec<Guard>,
}

impl Guards {
    pub fn export(&self, guards: impl IntoIterator<Item = Guard>) -> Diagram {
        let (mut diagram, mut known) = (Diagram::default(), FxHashMap::default());
        for guard in guards {
            let root = self.copy(guard, &mut diagram, &mut known);
            diagram.roots.push(root);
        }
        diagram
    }

    fn copy(&self, guard: Guard, diagram: &mut Diagram, known: &mut FxHashMap<usize, u32>) -> Guard {
        let Some((var, low, high)) = self.split(Guard(guard.0 & !1)) else { return guard };
        let index = match known.get(&guard.node()) {
            Some(&index) => index,
            None => {
                let node = (var, self.copy(low, diagram, known), self.copy(high, diagram, known));
                diagram.nodes.push(node);
                known.insert(guard.node(), diagram.nodes.len() as u32);
                diagram.nodes.len() as u32
            }
        };
        Guard(index << 1 | guard.0 & 1)
    }
}

impl Diagram {
    /// Evaluates every guard in some Boolean algebra.
    fn fold<T: Copy + std::ops::Not<Output = T>>(&self, truth: T, mut ite: impl FnMut(Var, T, T) -> T) -> Vec<T> {
        let value =
            |values: &[T], guard: Guard| if guard.0 & 1 == 0 { values[guard.node()] } else { !values[guard.node()] };
        let mut values = vec![truth];
        for &(var, low, high) in &self.nodes {
            values.push(ite(var, value(&values, high), value(&values, low)));
        }
        self.roots.iter().map(|&root| value(&values, root)).collect()
    }

    /// The guards in a table, with a guard put for each variable.
    pub fn load(&self, guards: &Guards, put: impl Fn(Var) -> Guard) -> Vec<Guard> {
        self.fold(Guard::TRUE, |var, high, low| guards.ite(put(var), high, low))
    }

    /// A literal for each guard, with a literal put for each variable.
    pub fn encode(&self, builder: &mut Builder, mut put: impl FnMut(&mut Builder, Var) -> Lit) -> Vec<Lit> {
        self.fold(Builder::TRUE, |var, high, low| {
            let test = put(builder, var);
            builder.ite(test, high, low)
        })
    }

    pub fn evaluate(&self, value: impl Fn(Var) -> bool) -> Vec<bool> {
        self.fold(true, |var, high, low| if value(var) { high } else { low })
    }

    /// The variable of each node.
    pub fn reads(&self) -> impl Iterator<Item = Var> {
        self.nodes.iter().map(|node| node.0)
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }
}
