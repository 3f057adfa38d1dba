//! Runs searches side by side, and collects their progress and statistics.

pub mod context;
pub mod portfolio;
mod tuning;
