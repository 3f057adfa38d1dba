//! The searches for proofs and violations. Nothing here is trusted.

pub(crate) use hyperreg_instance::{bounded, explicit, finite};
pub(crate) use hyperreg_lemmas as quantified;
pub(crate) use hyperreg_regular as regular;
