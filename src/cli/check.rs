//! `hyperreg check` and `hyperreg tracks`.

use std::path::PathBuf;

use clap::Args;
use hyperreg::Error;

use super::arguments::Request;
use super::{Console, Document, exit_code, out};

const EXAMPLES: &str = "\
Examples:
  hyperreg check --protocol ring.protocol
  hyperreg check --protocol ring.protocol --property mutex --size 4 --html result.html
  hyperreg check --formula f.hltl --initial-config init.mata --system-transducer step.mata
  hyperreg check --problem szymanski.txt --timeout 300
  hyperreg check --formula f.hltl --model left.smv --model right.smv --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    request: Request,
    /// Write the certificate or the witness into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Overwrite what is there
    #[arg(long, help_heading = "Output")]
    force: bool,
    /// Say where the time went
    #[arg(long, help_heading = "Output")]
    stats: bool,
}

impl Check {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        self.out.iter().try_for_each(|folder| out::ensure_free(folder, self.force))?;
        let report = self.request.run(console, |input, options| {
            let mut report = hyperreg::check(input, options)?;
            if !self.stats {
                report.properties.iter_mut().for_each(|answer| answer.statistics = None);
            }
            self.out.iter().try_for_each(|folder| out::write(folder, &report))?;
            Ok(report)
        })?;
        console.show_report(&report)?;
        Ok(exit_code(report.verdict()))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  hyperreg tracks --protocol ring.protocol --property mutex > invariant.mata")]
pub struct Tracks {
    #[command(flatten)]
    request: Request,
}

impl Tracks {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let tracks = self.request.run(console, hyperreg::tracks)?;
        console.show(&Document::Tracks(&tracks), || tracks.to_string()).map(|()| 0)
    }
}
