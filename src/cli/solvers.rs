//! `hyperreg solvers`.

use hyperreg::{Backend, Error};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Console, Document};

/// A name for `--solver`.
#[derive(Serialize, JsonSchema)]
pub struct Solver {
    name: String,
    built_in: bool,
    installed: bool,
    default: bool,
}

pub fn run(console: &Console) -> Result<u8, Error> {
    let solvers = Backend::NAMES.iter().filter_map(|name| Backend::named(name)).map(|backend| Solver {
        name: backend.name().to_owned(),
        built_in: backend.is_built_in(),
        installed: backend.is_installed(),
        default: backend == Backend::default(),
    });
    let solvers: Vec<Solver> = solvers.collect();
    let line = |solver: &Solver| {
        let state = match solver {
            Solver { default: true, .. } => "built in (default)",
            Solver { built_in: true, .. } => "built in",
            Solver { installed: true, .. } => "installed",
            _ => "not installed",
        };
        format!("{:16}{state}\n", solver.name)
    };
    console.show(&Document::Solvers { solvers: &solvers }, || solvers.iter().map(line).collect()).map(|()| 0)
}
