//! The trusted checker of quantified proofs. It searches for nothing: it replays evidence.
//!
//! 1. A property becomes some [`Case`]s, each a rule system that must have no run of some kind (`cases.rs`, from
//!    `product.rs`, `strategy.rs` and `monitor.rs`). An argument may add variables that only watch (`closure.rs`).
//! 2. The argument for a case becomes first-order goals about one state (`obligations.rs`, `goals.rs`), which are
//!    written in a small logic (`lower/`, `logic/`).
//! 3. The evidence lists true facts, such as instances of the lemmas (`evidence.rs`, `lines.rs`). With them, the
//!    negation of each goal must be unsatisfiable (`clauses.rs`, `bounds.rs`, `session.rs`). A goal may instead be
//!    left to automata (`words.rs`).
//!
//! `docs/quantified.md` gives the reasons why each step is sound.

mod bounds;
mod cases;
mod clauses;
mod closure;
mod evidence;
mod goals;
mod lines;
pub mod logic;
mod lower;
mod monitor;
mod obligations;
mod product;
mod proof;
mod prophecy;
mod session;
mod strategy;
mod table;
#[cfg(test)]
mod tests;
mod words;

pub use cases::{Case, Cases, Condition, Failure as CaseKind};
pub use clauses::Clauses;
pub use evidence::{Evidence, Part};
pub use goals::{Goal, Goals};
use hyperreg_budget::Stop;
use hyperreg_model::error::{Failure, Outcome};
pub use lines::Line;
pub use monitor::step_term;
pub use obligations::{Limit, Obligation, after};
pub use product::{Product, frozen_name};
pub use proof::{Answer, Argument, Deduction, Direction, Draft, Proof, Reply, Strategy, VERSION, check};
pub use prophecy::{Foretold, Prophecy};
pub use session::{Round, Session};
pub use strategy::{Renaming, are_images};
pub use table::{Open, Parts, Stored};
pub use words::Words;

/// Why a proof is not accepted, or why a property has none of this kind.
pub type Checked<T> = Result<T, String>;

/// The binder of a set has the domain of a process, and all that follows would take it for one.
const NO_SETS: &str = "quantified lemmas do not cover sets of processes";

/// Why a step of checking did not succeed.
#[derive(Debug)]
pub enum Halt {
    /// The step is wrong, or outside the logic.
    Flaw(String),
    Failed(Failure),
}

impl Halt {
    /// Tells a flaw, which is an answer, from a failure to give one.
    pub fn split<T>(result: Result<T, Halt>) -> Outcome<Checked<T>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Halt::Flaw(flaw)) => Ok(Err(flaw)),
            Err(Halt::Failed(failure)) => Err(failure),
        }
    }
}

impl From<String> for Halt {
    fn from(flaw: String) -> Halt {
        Halt::Flaw(flaw)
    }
}

impl From<&str> for Halt {
    fn from(flaw: &str) -> Halt {
        Halt::Flaw(flaw.to_owned())
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failed(failure)
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Failed(stop.into())
    }
}
