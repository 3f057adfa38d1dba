//! The one table of options.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use hyperreg_automata::inclusion::Method;
use hyperreg_budget::{Budget, Cancel};
use hyperreg_race::portfolio::lock;
use hyperreg_solvers::Backend;

use crate::report::Answer;

pub use hyperreg_race::context::Progress;

/// Which searches for a proof run. Refutation runs beside each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Engine {
    /// All of them, side by side
    #[default]
    Auto,
    /// Synthesis by a SAT solver
    Sat,
    /// Fixpoints on automata
    Fixpoint,
    /// Automata learning from small sizes
    Learn,
    /// Local invariants over views of a few processes
    Views,
    /// Quantified lemmas, on the rules of a protocol
    Lemmas,
}

/// How inclusion between automata is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Inclusion {
    /// The method that is measured to be faster on the kind of instance
    #[default]
    Auto,
    /// Queries to the SAT solver
    Sat,
    /// Antichains of sets of states
    Antichain,
}

/// What becomes of a run that gets stuck.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Deadlock {
    /// A verdict needs `drop` and `stutter` to agree
    #[default]
    Both,
    /// It is no trace
    Drop,
    /// It repeats its last configuration
    Stutter,
}

/// Who complements Büchi automata and decides their inclusion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum OmegaBackend {
    /// hyperreg itself
    #[default]
    BuiltIn,
    /// Spot's `autfilt`
    Spot,
}

/// A step that only helps to find a verdict, or to find it sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Step {
    /// The quotient of each system under what the formula reads
    Quotient,
    /// Splitting the body along the innermost quantifiers
    Decomposition,
    /// The quotient of each product
    ProductQuotient,
    /// Dropping and merging atoms
    Compaction,
    /// Trimming and simulation
    Reduction,
    /// Moving parts of the formula to the outermost systems
    Premises,
    /// Pruning where swapping traces changes nothing
    Symmetry,
    /// The search for lemmas that lists states one by one, and learns cubes of plain literals
    PlainCubes,
    /// The lemmas that an entry of a growing relation still has its cause
    Causes,
    /// Literals about constants in a lemma, whether or not a step depends on them
    ConstantLiterals,
    /// Literals about the rest of the state, unless all others give a long lemma
    StateLiterals,
    /// Walks from the rarest kinds of state
    Exploration,
    /// Walks that try to refute one lemma
    Probing,
    /// Short runs that refute one lemma, found by a SAT solver
    Unrolling,
    /// Light lemmas about two processes, in place of a heavy one that a step asks for
    Pairs,
    /// A relation that follows the chains of a pointer
    Closures,
    /// Free choices in place of a sort whose elements stand for tables
    Tables,
    /// Linear equations between numbers, sums and counts
    Equations,
    /// Starting the search for lemmas again
    Restarts,
}

/// What a watchdog shares with the work that it watches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watch {
    pub deadline: Option<Instant>,
    /// One for each property of a check. Those that are still open are unknown, without a doubt.
    pub answers: Option<Arc<Mutex<Vec<Answer>>>>,
}

impl Watch {
    /// Keeps the answer for the property with this number, in case the check never returns.
    pub fn keep(&self, number: usize, answer: &Answer) {
        if let Some(mut answers) = self.answers.as_deref().map(lock) {
            match answers.get_mut(number) {
                Some(kept) => kept.clone_from(answer),
                None => answers.push(answer.clone()),
            }
        }
    }
}

/// How to check. Start from [`Options::default`] and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The most states of an automaton that the SAT search tries.
    pub max_states: Option<usize>,
    /// The same for the relation alone.
    pub relation_bound: Option<usize>,
    /// The SAT solver.
    pub solver: Backend,
    /// Which searches for a proof run.
    pub engine: Engine,
    /// How inclusion is decided.
    pub inclusion: Inclusion,
    /// Decide this number of processes alone.
    pub size: Option<usize>,
    /// The sizes of other open sorts of a protocol, by name. The verdict is for these sizes alone.
    pub sorts: Vec<(String, usize)>,
    /// Values for constants of a protocol, by name, written as in the file. Of two for one name, the later counts.
    pub constants: Vec<(String, String)>,
    /// The constants of a Murphi file that stand for any size.
    pub vary: Vec<String>,
    /// Decide a Murphi file at its own constants alone.
    pub declared_sizes: bool,
    /// The largest size that refutation tries. It also bounds the numbers and sequences that have no bound of their own.
    pub max_size: Option<usize>,
    /// What becomes of a run that gets stuck.
    pub deadlock: Deadlock,
    /// Whether a NuSMV model's `LTLSPEC`s restrict its traces.
    pub assume_specs: bool,
    /// Wall clock for the whole check.
    pub timeout: Option<Duration>,
    /// How many threads work at a time.
    pub jobs: usize,
    /// The memory of the process, in bytes, past which the check ends as UNKNOWN.
    pub memory_limit: Option<u64>,
    /// Steps of the finite-state pipeline to leave out.
    pub disabled: Vec<Step>,
    /// Who complements Büchi automata.
    pub omega_backend: OmegaBackend,
    /// Whether a proof carries the files from which a [`Certificate`](crate::Certificate) is made. They can be large,
    /// and the proof that no run-time error occurs can take a search that the verdict alone does not need.
    pub advice_files: bool,
    /// Whether the search for rules that never fire, at one size, goes on until it knows of each.
    pub coverage: bool,
    /// Ends the check early.
    pub cancel: Cancel,
    /// Where to say what the check is doing.
    pub progress: Option<Progress>,
    pub(crate) watch: Watch,
}

/// Asking the system takes a dozen calls.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

impl Default for Options {
    fn default() -> Options {
        Options {
            max_states: None,
            relation_bound: None,
            solver: Backend::default(),
            engine: Engine::default(),
            inclusion: Inclusion::default(),
            size: None,
            sorts: Vec::new(),
            constants: Vec::new(),
            vary: Vec::new(),
            declared_sizes: false,
            max_size: None,
            deadlock: Deadlock::default(),
            assume_specs: false,
            timeout: Some(Duration::from_secs(60)),
            jobs: *CORES,
            memory_limit: Some(2 << 30),
            disabled: Vec::new(),
            omega_backend: OmegaBackend::default(),
            advice_files: false,
            coverage: false,
            cancel: Cancel::default(),
            progress: None,
            watch: Watch::default(),
        }
    }
}

impl Options {
    /// When work that starts now must end.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        let own = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        own.into_iter().chain(self.watch.deadline).min()
    }

    /// A budget whose clock starts now.
    pub(crate) fn budget(&self) -> Budget {
        let time = self.deadline().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Budget::new(time, self.memory_limit, self.cancel.clone())
    }

    pub(crate) fn inclusion_method(&self) -> Method {
        match self.inclusion {
            Inclusion::Sat => Method::Sat(self.solver.clone()),
            Inclusion::Auto | Inclusion::Antichain => Method::Antichain,
        }
    }
}
