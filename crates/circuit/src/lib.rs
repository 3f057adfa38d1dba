//! One instance of a rule system as gates. The same compiler serves decision diagrams and clauses.

mod circuit;
mod clauses;
mod expression;
mod tuning;

use hyperreg_budget as budget;
use hyperreg_model as model;

pub use circuit::{Cases, Circuit};
pub use clauses::Clauses;
pub use expression::Compiler;
