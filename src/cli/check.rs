//! `hyperreg check` and `hyperreg tracks`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hyperreg::report::{Answer, Automaton};
use hyperreg::{Error, Input, Options, Report, Watchdog};

use super::arguments::Request;
use super::files::Guard;
use super::{Console, Document, exit_code, out, watched};

/// The most time that the pictures of the system may add to a check.
const DRAWING: Duration = Duration::from_millis(500);

const EXAMPLES: &str = "\
Examples:
  hyperreg check ring.protocol
  hyperreg check paxos.pyv
  hyperreg check --protocol ring.protocol --property mutex --size 4 --html result.html
  hyperreg check --formula f.hltl --initial-config init.mata --system-transducer step.mata
  hyperreg check --problem szymanski.txt --timeout 300
  hyperreg check --formula f.hltl --model left.smv --model right.smv --json";

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Page {
    /// Write the result as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Overwrite what is there
    #[arg(long)]
    force: bool,
}

impl Page {
    /// The guard of a command with these inputs, unless it would refuse the page.
    pub fn guard(&self, inputs: Vec<PathBuf>) -> Result<Guard, Error> {
        let guard = Guard { force: self.force, inputs };
        self.html.iter().try_for_each(|path| guard.ensure_new(path)).map(|()| guard)
    }

    /// Also makes each suggested command renew this page, in place of any that it named before.
    pub fn write(&self, report: &mut Report, guard: &Guard, console: &Console) -> Result<(), Error> {
        let Some(path) = self.html.as_ref().filter(|path| !console.keeps_old(path)) else { return Ok(()) };
        let mut renewing = report.clone();
        let suggestions = renewing.properties.iter_mut().flat_map(|answer| &mut answer.suggestions);
        for (command, name) in suggestions.filter_map(|suggestion| suggestion.command.as_mut().zip(path.to_str())) {
            command.truncate(command.iter().position(|word| word == "--html").unwrap_or(command.len()));
            let name = if name.starts_with('-') { format!("./{name}") } else { name.to_owned() };
            command.extend(["--html".to_owned(), name, "--force".to_owned()]);
        }
        // Only a page that this run has written may be offered for overwriting.
        guard.save(path, renewing.to_html()).map(|()| *report = renewing)
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    request: Request,
    /// Write the certificate or the witness into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    #[command(flatten)]
    page: Page,
    /// Say where the time went
    #[arg(long, help_heading = "Output")]
    stats: bool,
    /// At one size, search until it is known of each rule whether it fires
    #[arg(long, help_heading = "Output")]
    coverage: bool,
}

/// The page is worth having without its pictures.
fn pictures(input: &Input, options: &Options) -> Option<Vec<Automaton>> {
    let (input, mut brief) = (input.clone(), options.clone());
    brief.timeout = Some(DRAWING);
    Watchdog::start(&brief).run(move |options| hyperreg::automata(&input, options)).ok()?.ok()
}

impl Check {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let mut guard = self.page.guard(self.request.paths())?;
        self.out.iter().try_for_each(|folder| out::ensure_free(folder, &guard))?;
        let mut options = self.request.settings.options(console);
        (options.advice_files, options.coverage) = (self.out.is_some(), self.coverage);
        let (input, mut report) = watched::report(&self.request.inputs, &options, console, hyperreg::check)?;
        if !self.stats {
            report.properties.iter_mut().for_each(|answer| answer.statistics = None);
        }
        if self.page.html.is_some() && report.properties.iter().all(|answer| answer.parameterized) {
            report.system = pictures(&input, &options).unwrap_or_default();
        }
        let folder = self.out.as_ref().filter(|folder| !console.keeps_old(folder));
        let written = folder.map_or(Ok(Vec::new()), |folder| out::write(folder, &input, &options, &report, &guard));
        // The page is made from the result, so it must not take the place of one of those files either.
        let written = written.map(|paths| guard.inputs.extend(paths));
        let written = written.and(self.page.write(&mut report, &guard, console));
        console.unless_failed(written, || console.show_report(&report))?;
        Ok(if report.properties.iter().any(Answer::holds_unexpectedly) { 1 } else { exit_code(report.verdict()) })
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
