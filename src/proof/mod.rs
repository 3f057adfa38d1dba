//! The trusted checkers. Nothing here imports a search.

pub(crate) mod quantified;
pub(crate) mod regular;
pub(crate) mod witness;
