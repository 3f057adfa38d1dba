//! Automata on infinite words.

use super::{Guard, Nfa, Var};

/// A Büchi automaton with explicit states and acceptance on states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Buchi(pub Nfa);

/// A generalized Büchi automaton whose states are the values of variables. Each list is a conjunction.
#[derive(Clone, Debug)]
pub(crate) struct Symbolic {
    /// Even variables; the next value of each is the variable after it.
    pub vars: Vec<Var>,
    pub initial: Vec<Guard>,
    pub always: Vec<Guard>,
    pub steps: Vec<Guard>,
    /// Each holds infinitely often.
    pub fair: Vec<Guard>,
    /// If known, a word is accepted exactly when some run ends up in this guard for good.
    pub settled: Option<Guard>,
}

impl Symbolic {
    pub fn universal() -> Symbolic {
        let none = Vec::new;
        Symbolic {
            vars: Vec::new(),
            initial: none(),
            always: none(),
            steps: none(),
            fair: none(),
            settled: Some(Guard::TRUE),
        }
    }
}

/// Hands out unused state variables.
pub(crate) struct Fresh(pub Var);

impl Fresh {
    pub fn take(&mut self, count: usize) -> Vec<Var> {
        let first = self.0;
        self.0 += 2 * count as Var;
        (first..self.0).step_by(2).collect()
    }
}
