//! `hyperreg explain` and `hyperreg replay`, which take a stored result.

use std::path::PathBuf;

use clap::Args;
use hyperreg::{Error, Input, Options, Recording, Report, Role, Source, Watchdog};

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
        let guard = self.page.guard(vec![self.result.clone()])?;
        // This command has no limits of its own, but a cap on the address space holds for it too.
        let mut options = Options::default();
        (options.timeout, options.memory_limit) = (None, None);
        let mut report =
            Watchdog::start(&options).run(move |_| Report::from_json(&Source::read_stored(self.result)?))??;
        self.page.write(&mut report, &guard, console)?;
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
        let guard = self.page.guard([self.request.paths(), vec![self.witness.clone()]].concat())?;
        let Request { inputs, settings } = &self.request;
        let wanted = inputs.property.clone();
        let (_, mut report) = watched::report(inputs, &settings.options(console), console, move |input, options| {
            let mut all = Report::default();
            for (name, recording) in Recording::read(&self.witness, wanted.as_deref())? {
                let input = for_property(input, name);
                let mut report = hyperreg::replay(&input, options, &recording.to_witness(&input, options)?)?;
                all.properties.append(&mut report.properties);
                (all.warnings, all.inputs) = (report.warnings, report.inputs);
            }
            Ok(all)
        })?;
        self.page.write(&mut report, &guard, console)?;
        console.show_report(&report).map(|()| exit_code(report.verdict()))
    }
}
