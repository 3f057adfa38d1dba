//! The game that advice must win, and the checker of advice. Nothing here imports a search.

pub mod balance;
pub mod check;
pub mod claims;
pub mod describe;
pub mod formula;
pub mod game;
pub mod language;
pub(crate) mod miniscope;
pub mod rules;
pub mod tracks;
