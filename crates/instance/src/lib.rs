//! The searches of one instance or finite model: explicit, bounded and symbolic. Nothing here is trusted.

pub mod bounded;
pub mod config;
pub mod explicit;
pub mod finite;
mod tuning;

use hyperreg_automata as automata;
use hyperreg_budget as budget;
use hyperreg_circuit as circuit;
use hyperreg_formats as formats;
use hyperreg_model as model;
use hyperreg_model::{error, limits, logic, source};
use hyperreg_race::portfolio;
