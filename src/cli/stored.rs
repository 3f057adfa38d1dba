//! `hyperreg explain` and `hyperreg replay`, which take a stored result.

use std::path::PathBuf;

use clap::Args;
use hyperreg::report::{Report, Witness};
use hyperreg::{Error, Role, Source};

use super::arguments::Request;
use super::check::Page;
use super::{Console, exit_code};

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
        self.page.write(&report)?;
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
    /// A result in JSON, or a trace in the Informal Trace Format
    witness: PathBuf,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    page: Page,
}

impl Replay {
    /// Each witness of the file, with the name of its property if it has one.
    fn witnesses(&self) -> Result<Vec<(Option<String>, Witness)>, Error> {
        let source = Source::read(&self.witness)?;
        if serde_json::from_str::<serde_json::Value>(source.text()).is_ok_and(|json| json.get("format").is_none()) {
            return Ok(vec![(None, Witness::from_itf(&source)?)]);
        }
        let wanted = &self.request.inputs.property;
        let answers = Report::from_json(&source)?.properties.into_iter();
        let chosen = answers.filter(|answer| wanted.is_none() || answer.name.is_none() || answer.name == *wanted);
        let found: Vec<_> = chosen.filter_map(|answer| Some((answer.name, answer.witness?))).collect();
        if found.is_empty() {
            Err(Error::input(format!("{}: the result holds no such witness", source.name())))
        } else {
            Ok(found)
        }
    }

    pub fn run(self, console: &Console) -> Result<u8, Error> {
        self.page.ensure_new()?;
        let witnesses = self.witnesses()?;
        let report = self.request.run(console, |input, options| {
            let declares =
                self.request.inputs.protocol.is_some() && input.sources().all(|(role, _)| role != Role::Formula);
            let mut all = Report::default();
            for (name, witness) in &witnesses {
                let input =
                    name.as_ref().filter(|_| declares).map_or_else(|| input.clone(), |name| input.clone().only(name));
                let mut report = hyperreg::replay(&input, options, witness)?;
                all.properties.append(&mut report.properties);
                all.warnings = report.warnings;
            }
            Ok(all)
        })?;
        self.page.write(&report)?;
        console.show_report(&report).map(|()| exit_code(report.verdict()))
    }
}
