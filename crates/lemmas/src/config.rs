//! How lemmas are searched for.

use hyperreg_solvers::Backend;

pub type Context = hyperreg_race::context::Context<Config>;

/// A part of the search that can be left out, so that its worth can be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heuristic {
    /// The method that learns cubes of plain literals from states which are listed one by one.
    PlainCubes,
    /// The lemmas that an entry of a growing relation still has its cause.
    Causes,
    /// Literals about constants, whether or not a step depends on them.
    ConstantLiterals,
    /// Literals about the rest of the state.
    StateLiterals,
    /// Walks from the rarest kinds of state.
    Exploration,
    /// Walks that aim at one cube.
    Probing,
    /// Short runs into a cube, found by a SAT solver.
    Unrolling,
    /// Free choices in place of a sort whose elements stand for tables.
    Tables,
    /// Linear equations that the samples satisfy.
    Equations,
    /// Lemmas about two processes that the step does not ask for, in place of a heavy one.
    Pairs,
    /// A relation that follows the chains of a pointer.
    Closures,
    /// Starting again from the goals.
    Restarts,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub solver: Backend,
    pub disabled: Vec<Heuristic>,
}

impl Config {
    pub(crate) fn uses(&self, heuristic: Heuristic) -> bool {
        !self.disabled.contains(&heuristic)
    }
}
