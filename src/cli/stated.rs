//! `hyperreg stated`.

use clap::Args;
use hyperreg::{Error, Verdict};

use super::arguments::{Inputs, Limits, Sorts};
use super::{Console, Document, exit_code, watched};

#[derive(Args)]
pub struct Stated {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    sorts: Sorts,
    #[command(flatten)]
    limits: Limits,
}

impl Stated {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let mut options = self.limits.options(console);
        self.sorts.apply(&mut options);
        let stated = watched::run(&self.inputs, options, console, hyperreg::stated)?;
        console
            .show(&Document::Stated(&stated), || if console.quiet { stated.summary() } else { stated.to_string() })?;
        Ok(exit_code(
            stated.passes().map_or(Verdict::Unknown, |it| if it { Verdict::Holds } else { Verdict::Violated }),
        ))
    }
}
