//! Runs searches side by side, and collects their progress and statistics.

mod clock;
pub mod context;
pub mod portfolio;
mod tuning;
