//! `hyperreg simulate`.

use clap::Args;
use hyperreg::Error;

use super::arguments::{Inputs, Limits, Sorts};
use super::{Console, Document, watched};

#[derive(Args)]
pub struct Simulate {
    /// The number of processes [default: the least from 3 on that the system has]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// How many steps to take
    #[arg(long, value_name = "N", default_value_t = 20)]
    steps: usize,
    /// Another seed gives another run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    sorts: Sorts,
    #[command(flatten)]
    limits: Limits,
}

impl Simulate {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let mut options = self.limits.options(console);
        options.size = self.size;
        self.sorts.apply(&mut options);
        let simulation = watched::run(&self.inputs, options, console, move |input, options| {
            hyperreg::simulate(input, options, self.steps, self.seed)
        })?;
        let end = if simulation.stuck { "The run is stuck: no step is possible.\n" } else { "" };
        console.show(&Document::Simulation(&simulation), || format!("{}{end}", simulation.run)).map(|()| 0)
    }
}
