//! One interface to SAT solvers, built in and external.
//!
//! Every solver that [`Backend::open`] returns checks each model against its clauses, so a
//! satisfying answer never has to be trusted.

#![warn(missing_docs)]

mod backend;
mod batsat;
mod builder;
mod checked;
mod cnf;
mod external;
pub mod process;
mod splr;
mod varisat;
mod waiting;

use std::ops::Not;
use std::sync::Arc;
use std::time::Instant;

pub use backend::Backend;
pub use builder::Builder;
pub use cnf::Cnf;

/// A variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(i32);

impl Lit {
    /// The literal with this DIMACS number: variables count from 1, and a minus negates.
    pub fn from_dimacs(number: i32) -> Option<Lit> {
        (number != 0 && number != i32::MIN).then_some(Lit(number))
    }

    /// The DIMACS number of this literal.
    pub fn to_dimacs(self) -> i32 {
        self.0
    }

    /// The index of the variable, counted from 0.
    pub fn index(self) -> usize {
        self.0.unsigned_abs() as usize - 1
    }

    /// Whether this is the variable itself and not its negation.
    pub fn is_positive(self) -> bool {
        self.0 > 0
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit(-self.0)
    }
}

/// A value for every variable. One that the solver left out is false.
#[derive(Clone, Debug, Default)]
pub struct Model(Vec<bool>);

impl Model {
    /// Whether the literal is true.
    #[inline]
    pub fn value(&self, lit: Lit) -> bool {
        self.0.get(lit.index()).copied().unwrap_or(false) == lit.is_positive()
    }

    /// Keeps the literals over the first `variables` variables.
    fn from_dimacs(numbers: impl IntoIterator<Item = i32>, variables: usize) -> Model {
        let mut values = vec![false; variables];
        for lit in numbers.into_iter().filter_map(Lit::from_dimacs) {
            if let Some(value) = values.get_mut(lit.index()) {
                *value = lit.is_positive();
            }
        }
        Model(values)
    }
}

/// Why a solver gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The [`Interrupt`] asked for a stop.
    #[error("interrupted")]
    Interrupted,
    /// The program is not installed.
    #[error("`{0}` is not installed: it was not found on PATH")]
    Missing(String),
    /// The program crashed, or its answer made no sense.
    #[error("`{program}` failed: {cause}")]
    Failed {
        /// The name of the program or backend.
        program: String,
        /// What went wrong.
        cause: String,
    },
}

impl Error {
    fn failed(program: &str, cause: impl ToString) -> Error {
        Error::Failed { program: program.to_owned(), cause: cause.to_string() }
    }
}

/// Tells a running solver when to give up.
#[derive(Clone)]
pub struct Interrupt {
    poll: Arc<dyn Fn(u64) -> bool + Send + Sync>,
    deadline: Option<Instant>,
}

impl Interrupt {
    /// `poll` is called often, with an estimate of the work done since the last call (a unit is
    /// some tens of nanoseconds), and returns true to stop. `deadline` bounds the backends that
    /// cannot be stopped from outside.
    pub fn new(poll: impl Fn(u64) -> bool + Send + Sync + 'static, deadline: Option<Instant>) -> Interrupt {
        Interrupt { poll: Arc::new(poll), deadline }
    }

    /// Never stops a solver.
    pub fn never() -> Interrupt {
        Interrupt::new(|_| false, None)
    }

    fn check(&self, work: u64) -> Result<(), Error> {
        if (self.poll)(work) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// An incremental SAT solver.
pub trait Solver {
    /// Adds a clause for good. It may be empty, repeat a literal or name a new variable.
    fn add_clause(&mut self, clause: &[Lit]);

    /// Finds a model of the clauses in which the assumptions hold, or `None` if there is none.
    /// The assumptions last for this call. After an error, drop the solver.
    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error>;

    /// After a call of [`Solver::solve`] that found no model: some of its assumptions that have none
    /// either. `None` from a backend that cannot tell.
    fn core(&self) -> Option<Vec<Lit>> {
        None
    }
}
