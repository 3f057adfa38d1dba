//! The trusted checkers. Nothing here imports a search.

pub mod quantified;
pub mod regular;
pub mod witness;

use hyperreg_automata as automata;
use hyperreg_budget as budget;
use hyperreg_model as model;
use hyperreg_model::{error, limits, logic, source};
