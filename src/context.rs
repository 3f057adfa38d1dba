//! What every phase of one check shares, and the configuration that the options give each search.

use std::ops::Deref;

use hyperreg_instance::config as instance;
use hyperreg_lemmas::config as lemmas;
use hyperreg_race::context as race;
use hyperreg_regular::config as regular;

use crate::options::{Deadlock, Engine, Inclusion, OmegaBackend, Options, Step};

/// The options, and a place for progress and statistics.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    shared: race::Context<()>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options) -> Context<'a> {
        Context { options, shared: race::Context::new(()).showing(options.progress.clone()) }
    }

    /// A context with other options, whose statistics count as these.
    pub fn with<'b>(&self, options: &'b Options) -> Context<'b> {
        Context { options, shared: self.shared.with(()).showing(options.progress.clone()) }
    }

    pub fn for_instance(&self) -> instance::Context {
        self.shared.with(self.options.for_instance())
    }

    pub fn for_regular(&self) -> regular::Context {
        self.shared.with(self.options.for_regular())
    }

    pub fn for_lemmas(&self) -> lemmas::Context {
        self.shared.with(self.options.for_lemmas())
    }
}

impl Deref for Context<'_> {
    type Target = race::Context<()>;

    fn deref(&self) -> &Self::Target {
        &self.shared
    }
}

impl Options {
    pub(crate) fn for_instance(&self) -> instance::Config {
        let step = |step: &Step| match step {
            Step::Quotient => Some(instance::Step::Quotient),
            Step::Decomposition => Some(instance::Step::Decomposition),
            Step::ProductQuotient => Some(instance::Step::ProductQuotient),
            Step::Compaction => Some(instance::Step::Compaction),
            Step::Reduction => Some(instance::Step::Reduction),
            Step::Premises => Some(instance::Step::Premises),
            Step::Symmetry => Some(instance::Step::Symmetry),
            _ => None,
        };
        instance::Config {
            solver: self.solver.clone(),
            jobs: self.jobs,
            inclusion: match self.inclusion {
                Inclusion::Auto => instance::Inclusion::Auto,
                Inclusion::Sat => instance::Inclusion::Sat,
                Inclusion::Antichain => instance::Inclusion::Antichain,
            },
            deadlock: match self.deadlock {
                // The second of both readings is asked for in a check of its own.
                Deadlock::Both | Deadlock::Drop => instance::Deadlock::Drop,
                Deadlock::Stutter => instance::Deadlock::Stutter,
            },
            omega_backend: match self.omega_backend {
                OmegaBackend::BuiltIn => instance::OmegaBackend::BuiltIn,
                OmegaBackend::Spot => instance::OmegaBackend::Spot,
            },
            disabled: self.disabled.iter().filter_map(step).collect(),
        }
    }

    fn for_lemmas(&self) -> lemmas::Config {
        let heuristic = |step: &Step| match step {
            Step::PlainCubes => Some(lemmas::Heuristic::PlainCubes),
            Step::Causes => Some(lemmas::Heuristic::Causes),
            Step::ConstantLiterals => Some(lemmas::Heuristic::ConstantLiterals),
            Step::StateLiterals => Some(lemmas::Heuristic::StateLiterals),
            Step::Exploration => Some(lemmas::Heuristic::Exploration),
            Step::Probing => Some(lemmas::Heuristic::Probing),
            Step::Unrolling => Some(lemmas::Heuristic::Unrolling),
            Step::Pairs => Some(lemmas::Heuristic::Pairs),
            Step::Closures => Some(lemmas::Heuristic::Closures),
            Step::Tables => Some(lemmas::Heuristic::Tables),
            Step::Equations => Some(lemmas::Heuristic::Equations),
            Step::Restarts => Some(lemmas::Heuristic::Restarts),
            _ => None,
        };
        lemmas::Config { solver: self.solver.clone(), disabled: self.disabled.iter().filter_map(heuristic).collect() }
    }

    fn for_regular(&self) -> regular::Config {
        use regular::Engine::{Fixpoint, Learn, Sat, Views};
        regular::Config {
            engines: match self.engine {
                Engine::Auto => vec![Sat, Fixpoint, Learn, Views],
                Engine::Sat => vec![Sat],
                Engine::Fixpoint => vec![Fixpoint],
                Engine::Learn => vec![Learn],
                Engine::Views => vec![Views],
                Engine::Lemmas => Vec::new(),
            },
            solver: self.solver.clone(),
            jobs: self.jobs,
            inclusion: self.inclusion_method(),
            max_states: self.max_states,
            relation_bound: self.relation_bound,
            size: self.size,
            max_size: self.max_size,
            instance: self.for_instance(),
        }
    }
}
