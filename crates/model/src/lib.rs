//! Sources and errors, formulas, rule systems and finite models, with their interpreters.

pub mod advice;
pub mod error;
pub mod finite;
pub mod interpret;
pub mod limits;
pub mod logic;
pub mod rules;
mod runs;
pub mod source;
pub mod text;
pub mod typing;
mod value;
pub mod word;

pub use runs::Runs;
pub use value::{Domain, Operator, Value};
