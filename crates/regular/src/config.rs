//! How advice is searched for.

use hyperreg_automata::inclusion::Method;
use hyperreg_solvers::Backend;

pub type Context = hyperreg_race::context::Context<Config>;

/// A family of searches for advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Synthesis by a SAT solver.
    Sat,
    /// Fixpoints on automata.
    Fixpoint,
    /// Automata learning from small sizes.
    Learn,
    /// Local invariants over views of a few processes.
    Views,
}

#[derive(Clone, Debug)]
pub struct Config {
    /// The searches that run. Refutation runs beside them.
    pub engines: Vec<Engine>,
    pub solver: Backend,
    /// How many threads work at a time.
    pub jobs: usize,
    /// How inclusion between automata on finite words is decided.
    pub inclusion: Method,
    /// The most states of an automaton that the SAT search tries.
    pub max_states: Option<usize>,
    /// The same for the relation alone.
    pub relation_bound: Option<usize>,
    /// The only number of processes to decide, if there is one.
    pub size: Option<usize>,
    /// The largest size that refutation tries.
    pub max_size: Option<usize>,
    /// How refutation decides one size.
    pub instance: hyperreg_instance::config::Config,
}
