//! The searches for proofs and violations. Nothing here is trusted.

pub(crate) mod bounded;
pub(crate) mod explicit;
pub(crate) mod finite;
pub(crate) mod quantified;
pub(crate) mod regular;
