//! `hyperreg simulate`.

use clap::Args;
use hyperreg::{Error, Options};

use super::arguments::Inputs;
use super::{Console, Document};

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
}

impl Simulate {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let mut options = Options::default();
        options.size = self.size;
        let simulation = hyperreg::simulate(&self.inputs.read()?, &options, self.steps, self.seed)?;
        let end = if simulation.stuck { "The run is stuck: no step is possible.\n" } else { "" };
        console.show(&Document::Simulation(&simulation), || format!("{}{end}", simulation.run)).map(|()| 0)
    }
}
