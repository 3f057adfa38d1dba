//! One instance of a rule system as gates. The same compiler serves decision diagrams and clauses.

mod circuit;
mod clauses;
mod expression;
mod pairs;
mod tuning;

pub use circuit::{Cases, Circuit, Relation};
pub use clauses::Clauses;
pub use expression::Compiler;
pub use pairs::Exclusion;
