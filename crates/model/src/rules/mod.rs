//! The rule system: the one form of every protocol, whatever language it was written in.
//!
//! A rule system is plain data. It has sorts, variables that are functions over them, an initial
//! condition, guarded rules with simultaneous updates, fairness and properties. Giving each open
//! sort a size makes an [`Instance`]. A run of an instance fires one enabled rule in each step, and
//! stays where it is for ever once no rule is enabled.

mod build;
mod choices;
mod constants;
mod domain;
mod errors;
mod exact;
mod fairness;
mod hints;
mod history;
mod instance;
mod interpret;
mod layered;
mod multisets;
mod path;
mod pauses;
mod rewrite;
mod rows;
mod slice;
mod specifications;
mod system;
mod table;
mod term;
mod twin;
mod values;

pub use choices::{Demand, for_all, reads_indexed_choice, satisfiable, satisfiable_with};
pub use domain::{Domain, Sort, Symbol, Value};
pub use errors::RunTimeError;
pub use exact::{Exact, Known};
pub use fairness::{Duty, Fairness, duties};
pub use hints::{Hint, MONITOR_WORDS};
pub(crate) use history::History;
pub use instance::{Instance, State, Step};
pub use interpret::Interpreter;
pub use multisets::Multiset;
pub use path::{Firing, Path};
pub use pauses::Pauses;
pub use specifications::Specification;
pub use system::{Check, Goal, Invariant, Notation, Property, Rule, RuleSystem, Update};
pub use table::{Row, Table};
pub use term::{Arithmetic, Binder, Kind, Node, Part, Side, SortInfo, Term, Terms, Var, Variable};
pub use twin::Bound;
