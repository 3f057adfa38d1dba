//! How one instance is searched.

use hyperreg_solvers::Backend;

pub type Context = hyperreg_race::context::Context<Config>;

/// How inclusion between automata is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inclusion {
    /// The method that is measured to be faster on the kind of instance.
    #[default]
    Auto,
    /// Queries to the SAT solver.
    Sat,
    /// Antichains of sets of states.
    Antichain,
}

/// What becomes of a run that gets stuck.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deadlock {
    /// It is no trace.
    #[default]
    Drop,
    /// It repeats its last configuration.
    Stutter,
}

/// Who complements Büchi automata and decides their inclusion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OmegaBackend {
    /// This crate does it.
    #[default]
    BuiltIn,
    /// Spot's `autfilt`.
    Spot,
}

/// A step of the finite-state pipeline that only saves time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The quotient of each system under what the formula reads.
    Quotient,
    /// Splitting the body along the innermost quantifiers.
    Decomposition,
    /// The quotient of each product.
    ProductQuotient,
    /// Dropping and merging atoms.
    Compaction,
    /// Trimming and simulation.
    Reduction,
    /// Moving parts of the formula to the outermost systems.
    Premises,
    /// Pruning where swapping traces changes nothing.
    Symmetry,
}

impl Step {
    #[cfg(test)]
    pub(crate) const ALL: &[Step] = &[
        Step::Quotient,
        Step::Decomposition,
        Step::ProductQuotient,
        Step::Compaction,
        Step::Reduction,
        Step::Premises,
        Step::Symmetry,
    ];
}

#[derive(Clone, Debug)]
pub struct Config {
    pub solver: Backend,
    /// How many threads work at a time.
    pub jobs: usize,
    pub inclusion: Inclusion,
    pub deadlock: Deadlock,
    pub omega_backend: OmegaBackend,
    /// The steps of the finite-state pipeline to leave out.
    pub disabled: Vec<Step>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            solver: Backend::default(),
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            inclusion: Inclusion::default(),
            deadlock: Deadlock::default(),
            omega_backend: OmegaBackend::default(),
            disabled: Vec::new(),
        }
    }
}

impl Config {
    /// Whether a verdict may rest on the solver's UNSAT, which nothing checks. An external program may
    /// say that when it has only given up, so its UNSAT just steers searches unless the user asks for more.
    pub(crate) fn trusts_unsat(&self) -> bool {
        self.solver.is_built_in() || self.inclusion == Inclusion::Sat
    }

    pub(crate) fn uses(&self, step: Step) -> bool {
        !self.disabled.contains(&step)
    }
}
