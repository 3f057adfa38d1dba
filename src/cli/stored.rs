//! `hyperreg explain` and `hyperreg replay`, which take a stored result.

use std::path::PathBuf;

use clap::Args;
use hyperreg::{Error, Input, Recording, Report, Role, Source};

use super::arguments::Request;
use super::check::Page;
use super::{Console, exit_code, watched};

#[derive(Args)]
#[command(after_help = "Examples:\n  hyperreg explain result.json\n  hyperreg explain result.json --html result.html")]
pub struct Explain {
    /// What `check --json` printed
    #[arg(value_name = "RESULT.json")]
    result: PathBuf,
    #[command(flatten)]
    page: Page,
}

impl Explain {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let report = Report::from_json(&Source::read(&self.result)?)?;
        self.page.write(&report, console)?;
        console.show_report(&report).map(|()| 0)
    }
}

const REPLAY: &str = "\
Examples:
  hyperreg replay result.json --protocol ring.protocol
  hyperreg replay violation.itf.json --protocol ring.protocol --property mutex

A witness that stands gives its verdict and its exit code. One that does not gives UNKNOWN and exit 3.";

#[derive(Args)]
#[command(after_help = REPLAY)]
pub struct Replay {
    /// A result in JSON, a trace in the Informal Trace Format, or a .ktest file of the C harness
    witness: PathBuf,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    page: Page,
}

/// The input with only the property that a witness names, unless a formula says what is asked.
pub fn for_property(input: &Input, name: Option<String>) -> Input {
    let has = |wanted| input.sources().any(|(role, _)| role == wanted);
    name.filter(|_| has(Role::Protocol) && !has(Role::Formula))
        .map_or_else(|| input.clone(), |name| input.clone().only(&name))
}

impl Replay {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        self.page.ensure_new()?;
        let Request { inputs, settings } = &self.request;
        let wanted = inputs.property.clone();
        let (_, report) = watched::report(inputs, &settings.options(console), console, move |input, options| {
            let mut all = Report::default();
            for (name, recording) in Recording::read(&self.witness, wanted.as_deref())? {
                let input = for_property(input, name);
                let mut report = hyperreg::replay(&input, options, &recording.to_witness(&input, options)?)?;
                all.properties.append(&mut report.properties);
                (all.warnings, all.inputs) = (report.warnings, report.inputs);
            }
            Ok(all)
        })?;
        self.page.write(&report, console)?;
        console.show_report(&report).map(|()| exit_code(report.verdict()))
    }
}
