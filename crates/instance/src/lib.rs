//! The searches of one instance or finite model: explicit, bounded and symbolic. Nothing here is trusted.

pub mod bounded;
pub mod config;
pub mod explicit;
pub mod finite;
mod tuning;
