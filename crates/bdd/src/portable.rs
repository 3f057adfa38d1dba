//! Decision diagrams apart from their table: to move them between tables, or to turn them into circuits.

use hyperreg_solvers::{Builder, Lit};
use rustc_hash::FxHashMap;

use super::{Bdd, Bdds, Var};

/// A list of functions that needs no table. A node's children come before it.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    pub(crate) nodes: Vec<(Var, Bdd, Bdd)>,
    pub(crate) roots: Vec<Bdd>,
}

impl Bdds {
    /// Copies functions out of the table.
    pub fn export(&self, functions: impl IntoIterator<Item = Bdd>) -> Diagram {
        let (mut diagram, mut known) = (Diagram::default(), FxHashMap::default());
        for function in functions {
            let root = self.copy(function, &mut diagram, &mut known);
            diagram.roots.push(root);
        }
        diagram
    }

    fn copy(&self, function: Bdd, diagram: &mut Diagram, known: &mut FxHashMap<usize, u32>) -> Bdd {
        let Some((var, low, high)) = self.split(Bdd(function.0 & !1)) else { return function };
        let index = match known.get(&function.node()) {
            Some(&index) => index,
            None => {
                let node = (var, self.copy(low, diagram, known), self.copy(high, diagram, known));
                diagram.nodes.push(node);
                known.insert(function.node(), diagram.nodes.len() as u32);
                diagram.nodes.len() as u32
            }
        };
        Bdd(index << 1 | function.0 & 1)
    }
}

impl Diagram {
    /// Evaluates every function in some Boolean algebra.
    fn fold<T: Copy + std::ops::Not<Output = T>>(&self, truth: T, mut ite: impl FnMut(Var, T, T) -> T) -> Vec<T> {
        let value = |values: &[T], function: Bdd| {
            if function.0 & 1 == 0 { values[function.node()] } else { !values[function.node()] }
        };
        let mut values = vec![truth];
        for &(var, low, high) in &self.nodes {
            values.push(ite(var, value(&values, high), value(&values, low)));
        }
        self.roots.iter().map(|&root| value(&values, root)).collect()
    }

    /// The functions in a table, with a function put for each variable.
    pub fn load(&self, table: &Bdds, put: impl Fn(Var) -> Bdd) -> Vec<Bdd> {
        self.fold(Bdd::TRUE, |var, high, low| table.ite(put(var), high, low))
    }

    /// A literal for each function, with a literal put for each variable.
    pub fn encode(&self, builder: &mut Builder, mut put: impl FnMut(&mut Builder, Var) -> Lit) -> Vec<Lit> {
        self.fold(Builder::TRUE, |var, high, low| {
            let test = put(builder, var);
            builder.ite(test, high, low)
        })
    }

    /// The value of each function under an assignment.
    pub fn evaluate(&self, value: impl Fn(Var) -> bool) -> Vec<bool> {
        self.fold(true, |var, high, low| if value(var) { high } else { low })
    }

    /// The variable of each node.
    pub fn reads(&self) -> impl Iterator<Item = Var> {
        self.nodes.iter().map(|node| node.0)
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }
}
