//! The trusted checkers. Nothing here imports a search.

pub mod quantified;
pub mod regular;
pub mod witness;
