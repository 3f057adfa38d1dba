//! `hyperreg conform` and `hyperreg convert`, which take runs from the model to the code and back.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use hyperreg::report::{Conformance, Conformity, File};
use hyperreg::{Error, Input, Options, Recording, Trials};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::arguments::{Inputs, Limits, Sorts, seconds};
use super::files::Guard;
use super::{Console, Document, stored, watched};

#[derive(Args)]
#[command(next_help_heading = "Input")]
struct Model {
    /// The protocol
    #[arg(long, value_name = "FILE", required_unless_present = "system")]
    protocol: Option<PathBuf>,
    /// The same without the flag
    #[arg(value_name = "SYSTEM", conflicts_with = "protocol")]
    system: Option<PathBuf>,
    /// The property that the witness is for
    #[arg(long, value_name = "NAME")]
    property: Option<String>,
    /// The formula that the witness is for, if the protocol does not declare it
    #[arg(long, value_name = "FILE")]
    formula: Option<PathBuf>,
    /// The number of processes [default: that of the witness, or the four smallest]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    #[command(flatten)]
    sorts: Sorts,
    #[command(flatten)]
    limits: Limits,
}

impl Model {
    fn path(&self) -> PathBuf {
        self.protocol.clone().or_else(|| self.system.clone()).unwrap_or_default()
    }

    /// The guard of a command that also reads or runs these.
    fn guard(&self, force: bool, others: impl IntoIterator<Item = PathBuf>) -> Guard {
        Guard { force, inputs: others.into_iter().chain([self.path()]).chain(self.formula.clone()).collect() }
    }

    /// The work gets the one witness of the file, if a file is named, and the input with its property.
    fn run<T: Send + 'static>(
        self,
        witness: Option<PathBuf>,
        console: &Console,
        work: impl FnOnce(&Input, &Options, Option<Recording>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let mut options = self.limits.options(console);
        options.size = self.size;
        self.sorts.apply(&mut options);
        let inputs = Inputs::of_protocol(self.path(), self.property.clone(), self.formula);
        watched::run(&inputs, options, console, move |input, options| match witness {
            Some(path) => {
                let (name, recording) = only_witness(&path, self.property.as_deref())?;
                work(&stored::for_property(input, name), options, Some(recording))
            }
            None => work(input, options, None),
        })
    }
}

fn only_witness(path: &Path, wanted: Option<&str>) -> Result<(Option<String>, Recording), Error> {
    let mut found = Recording::read(path, wanted)?;
    if found.len() > 1 {
        let names: Vec<String> = found.into_iter().filter_map(|(name, _)| name).collect();
        return Err(Error::usage(format!("choose one witness with --property: {}", names.join(", "))));
    }
    Ok(found.swap_remove(0))
}

const CONFORM: &str = "\
Examples:
  hyperreg conform --protocol lock.protocol -- ./harness
  hyperreg conform --protocol password.protocol --witness result.json -- python3 adapter.py

Exit codes:
  0  the code conforms, or does not have the violation      1  it leaves the model, or has the violation
  2  bad input, a limit, or a program that crashes, hangs or prints nonsense";

#[derive(Args)]
#[command(after_help = CONFORM)]
pub struct Conform {
    /// Run this result, ITF trace or .ktest file, and no random runs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "runs", "steps"])]
    witness: Option<PathBuf>,
    /// Another seed gives other runs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many random runs to take [default: 100]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// How many enabled rules each of them fires [default: 50]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The time that the program has for each reply, 0 for no limit [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    reply_timeout: Option<Duration>,
    /// The program and its arguments
    #[arg(index = 2, last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    model: Model,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit: Option<PathBuf>,
    /// Overwrite the JUnit file
    #[arg(long, help_heading = "Output")]
    force: bool,
}

/// A test for the outcome. Where the code conforms, there is also one for each rule.
fn junit(outcome: &Result<Conformance, Error>) -> Result<String, Error> {
    let mut status = match outcome {
        Ok(found) if !found.has_failed() => TestCaseStatus::success(),
        Ok(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Err(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    match outcome {
        Ok(found) => status.set_message(found.headline()).set_description(found.to_string()),
        Err(error) => status.set_message(error.to_string()),
    };
    let mut suite = TestSuite::new("hyperreg conform");
    suite.add_test_case(TestCase::new("conformance", status));
    for rule in outcome.iter().filter(|found| found.outcome == Conformity::Conforms).flat_map(|found| &found.coverage) {
        let status = if rule.fired > 0 { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        suite.add_test_case(TestCase::new(format!("rule {}", rule.rule), status));
    }
    super::junit::document(suite)
}

impl Conform {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let guard = self.model.guard(self.force, self.command.iter().map(PathBuf::from).chain(self.witness.clone()));
        self.junit.iter().try_for_each(|path| guard.ensure_new(path))?;
        let mut trials = Trials::new(self.command);
        trials.seed = self.seed;
        trials.runs = self.runs.map_or(trials.runs, usize::from);
        trials.steps = self.steps.unwrap_or(trials.steps);
        trials.patience =
            self.reply_timeout.map_or(trials.patience, |time| if time.is_zero() { Duration::MAX } else { time });
        let outcome = self.model.run(self.witness, console, move |input, options, recording| {
            trials.recording = recording;
            hyperreg::conform(input, options, &trials)
        });
        let path = self.junit.filter(|_| !console.cancel.is_cancelled());
        let written = path.iter().try_for_each(|path| guard.save(path, junit(&outcome)?));
        let found = outcome?;
        let text = || if console.quiet { found.headline() + "\n" } else { found.to_string() };
        console.unless_failed(written, || console.show(&Document::Conformance(&found), text))?;
        Ok(found.has_failed().into())
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// A test for the C harness under KLEE's replay library
    Ktest,
    /// A behaviour of the module that `export --to tla` writes
    Tla,
    /// The Informal Trace Format
    Itf,
}

const CONVERT: &str = "\
Examples:
  hyperreg convert result.json --protocol lock.protocol --to ktest --out bug.ktest
  hyperreg convert klee-last/test000007.ktest --protocol lock.protocol --to tla";

#[derive(Args)]
#[command(after_help = CONVERT)]
pub struct Convert {
    /// A result in JSON, a trace in the Informal Trace Format, or a .ktest file
    witness: PathBuf,
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Target,
    #[command(flatten)]
    model: Model,
    /// Write this file, and not stdout
    #[arg(long, value_name = "FILE", required_if_eq("to", "ktest"), help_heading = "Output")]
    out: Option<PathBuf>,
    /// Overwrite it
    #[arg(long, help_heading = "Output")]
    force: bool,
}

impl Convert {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let guard = self.model.guard(self.force, [self.witness.clone()]);
        self.out.iter().try_for_each(|path| guard.ensure_new(path))?;
        let (name, bytes) = self.model.run(Some(self.witness), console, move |input, options, recording| {
            let recording = recording.ok_or_else(|| Error::usage("name a witness"))?;
            Ok(match self.to {
                Target::Ktest => ("witness.ktest", recording.to_ktest(input, options)?),
                Target::Tla => ("Behaviour.tla", recording.to_tla(input, options)?.into_bytes()),
                Target::Itf => ("witness.itf.json", recording.to_witness(input, options)?.to_itf().into_bytes()),
            })
        })?;
        let Some(path) = &self.out else {
            let file = [File::new(name, String::from_utf8_lossy(&bytes).into_owned())];
            return console.show_files(&file, &file[0].text).map(|()| 0);
        };
        guard.save(path, bytes)?;
        let file = path.display().to_string();
        console
            .show(&Document::New { file: &file }, || if console.quiet { String::new() } else { format!("{file}\n") })
            .map(|()| 0)
    }
}
