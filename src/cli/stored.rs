//! `hyperreg explain` and `hyperreg replay`, which take a stored result.

use std::path::PathBuf;

use clap::Args;
use hyperreg::report::{Report, Witness};
use hyperreg::{Error, Role, Source};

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
    /// A result in JSON, or a trace in the Informal Trace Format
    witness: PathBuf,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    page: Page,
}

/// Each witness of the file that is for the wanted property, with the name of its property if it has one.
pub fn witnesses(source: &Source, wanted: Option<&str>) -> Result<Vec<(Option<String>, Witness)>, Error> {
    if serde_json::from_str::<serde_json::Value>(source.text()).is_ok_and(|json| json.get("format").is_none()) {
        return Ok(vec![(None, Witness::from_itf(source)?)]);
    }
    let answers = Report::from_json(source)?.properties.into_iter();
    let chosen = answers.filter(|answer| wanted.is_none() || answer.name.is_none() || answer.name.as_deref() == wanted);
    let found: Vec<_> = chosen.filter_map(|answer| Some((answer.name, answer.witness?))).collect();
    if found.is_empty() {
        return Err(Error::input(format!("{}: the result holds no such witness", source.name())));
    }
    Ok(found)
}

impl Replay {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        self.page.ensure_new()?;
        let Request { inputs, settings } = &self.request;
        let (wanted, has_protocol) = (inputs.property.clone(), inputs.protocol.is_some());
        let (_, report) = watched::report(inputs, &settings.options(console), console, move |input, options| {
            let declares = has_protocol && input.sources().all(|(role, _)| role != Role::Formula);
            let mut all = Report::default();
            for (name, witness) in witnesses(&Source::read(&self.witness)?, wanted.as_deref())? {
                let input = name.filter(|_| declares).map_or_else(|| input.clone(), |name| input.clone().only(&name));
                let mut report = hyperreg::replay(&input, options, &witness)?;
                all.properties.append(&mut report.properties);
                (all.warnings, all.inputs) = (report.warnings, report.inputs);
            }
            Ok(all)
        })?;
        self.page.write(&report, console)?;
        console.show_report(&report).map(|()| exit_code(report.verdict()))
    }
}
