//! `hyperreg suite`: many cases against their expected verdicts.

pub mod apart;
mod cases;
mod record;
mod shard;
mod summary;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clap::Args;
use hyperreg::report::Cause;
use hyperreg::{Error, Options, Progress};

use super::{Console, Document, files};
use apart::{Job, Outcome, Runs, Work};
use cases::Case;
use record::Texts;
use shard::Shard;
pub use summary::Summary;
use summary::Trial;

const EXAMPLES: &str = "\
Examples:
  hyperreg suite examples --junit results.xml
  hyperreg suite examples --record runs --tag nightly
  hyperreg suite examples --shard 2/4
  hyperreg suite cases.toml --runs 5 --warmup 1 --solver batsat,cadical -- --max-size 6";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Suite {
    /// Protocols, TOML manifests, and folders to search for both
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How many cases run at a time [default: one per core, or 1 with --runs]
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Run only the K-th of N parts of the cases, with K from 1 to N
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Wall clock for each case, 0 for none [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
    /// Run every case with each of these solvers
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    solver: Vec<String>,
    /// Run every case with each of these engines
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    engine: Vec<String>,
    /// Time so many runs of each case, and show the median
    #[arg(long, value_name = "N", default_value = "1")]
    runs: std::num::NonZeroUsize,
    /// Runs before those that are timed
    #[arg(long, value_name = "W", default_value = "0")]
    warmup: usize,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit: Option<PathBuf>,
    /// Keep the run in a new dated folder inside this one
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    record: Option<PathBuf>,
    /// A word for the name of that folder
    #[arg(long, value_name = "T", requires = "record", value_parser = record::tag, help_heading = "Output")]
    tag: Option<String>,
    /// Overwrite the JUnit file
    #[arg(long, help_heading = "Output")]
    force: bool,
    /// Flags of `check` for every case
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

/// Flags for every case, under the name that their column has.
struct Setting {
    name: String,
    words: Vec<String>,
}

impl Suite {
    fn settings(&self) -> Result<Vec<Setting>, Error> {
        let common =
            self.timeout.iter().map(|seconds| format!("--timeout={seconds}")).chain(self.flags.iter().cloned());
        let mut settings = vec![Setting { name: String::new(), words: common.collect() }];
        for (flag, choices) in
            [("engine", &self.engine), ("solver", &self.solver)].into_iter().filter(|flag| !flag.1.is_empty())
        {
            let pairs = settings.iter().flat_map(|setting| choices.iter().map(move |choice| (setting, choice)));
            let refined = pairs.map(|(Setting { name, words }, choice)| Setting {
                name: if name.is_empty() { choice.clone() } else { format!("{name}/{choice}") },
                words: [&words[..], &[format!("--{flag}={choice}")]].concat(),
            });
            settings = refined.collect();
        }
        settings.iter().try_for_each(|setting| cases::request(setting.words.clone()).map(drop)).map(|()| settings)
    }

    fn trial(&self, case: &Case, setting: &Setting, workers: usize, console: &Console) -> (Trial, Texts) {
        let trial = Trial::new(case, &setting.name);
        if console.cancel.is_cancelled() {
            return (Trial { skipped: true, ..trial }, Vec::new());
        }
        let (warmup, timed, keeps_texts) = (self.warmup, self.runs.get(), self.record.is_some());
        let work = Work::Trial(Runs { case: case.clone(), warmup, timed, workers, keeps_texts });
        let job = Job { words: case.words().chain(setting.words.clone()).collect(), work };
        let Outcome { met, seconds, report, texts, error, .. } = job.run(console);
        let mut doubts = report.iter().flat_map(|report| &report.properties).flat_map(|answer| &answer.doubt);
        let skipped =
            doubts.any(|doubt| doubt.cause == Cause::Interrupted) || error.is_some() && console.cancel.is_cancelled();
        (Trial { met: met && error.is_none(), skipped, seconds, report, error, ..trial }, texts)
    }

    /// The trials, by case and then by setting.
    fn run_all(
        &self,
        cases: &[Case],
        settings: &[Setting],
        console: &Console,
        progress: Option<Progress>,
    ) -> Vec<(Trial, Texts)> {
        let total = cases.len() * settings.len();
        let usual = if self.runs.get() > 1 { 1 } else { Options::default().jobs };
        let workers = self.jobs.map_or(usual, usize::from).min(total);
        let (results, next): (Vec<OnceLock<_>>, _) =
            ((0..total).map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
        let work = || {
            for number in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&number| number < total) {
                let (case, setting) = (&cases[number / settings.len()], &settings[number % settings.len()]);
                progress
                    .iter()
                    .for_each(|progress| progress.show(&format!("{} of {total}: {}", number + 1, case.name)));
                results[number].get_or_init(|| self.trial(case, setting, workers, console));
            }
        };
        std::thread::scope(|scope| {
            // The work of a thread that cannot start falls to the others.
            (1..workers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let (settings, started) = (self.settings()?, jiff::Timestamp::now());
        self.record.iter().try_for_each(|folder| files::ensure_writable(folder))?;
        console.catch_interrupts();
        let (cases, mut inputs) = cases::find(&self.paths, &settings[0].words, console)?;
        if cases.is_empty() {
            return Err(Error::usage(
                "no case was found: a case is a property of a .protocol file, or a [[case]] of a .toml file",
            ));
        }
        if self.junit.is_some() {
            let own = cases.iter().map(|case| cases::request(case.words()));
            let requests = own.chain([cases::request(self.flags.clone())]);
            inputs.extend(requests.flatten().flat_map(|request| request.paths()));
        }
        let cases = self.shard.unwrap_or(Shard::ALL).of(cases);
        let guard = files::Guard { force: self.force, inputs };
        self.junit.iter().try_for_each(|path| guard.ensure_new(path))?;
        let draft = self.record.as_deref().map(record::Draft::new).transpose()?;
        let results = console.with_progress(|progress| self.run_all(&cases, &settings, console, progress));
        let (trials, texts): (Vec<Trial>, Vec<Texts>) = results.into_iter().unzip();
        let summary = Summary::new(trials, settings.into_iter().map(|setting| setting.name).collect(), started);
        let written = self
            .junit
            .iter()
            .filter(|path| !console.keeps_old(path))
            .try_for_each(|path| guard.save(path, summary.junit()?));
        let kept = draft.map(|draft| draft.finish(&self, &cases, &texts, &summary)).transpose();
        let show = || console.show(&Document::Suite(&summary), || summary.text(console.quiet));
        if let Some(folder) = console.unless_failed(written.and(kept), show)?.filter(|_| !console.quiet) {
            console.note(&format!("recorded in {}\n", folder.display()));
        }
        let is_incomplete = console.cancel.is_cancelled() || summary.skipped > 0 && summary.failures().count() == 0;
        Ok(if is_incomplete { 3 } else { u8::from(summary.met < summary.trials.len()) })
    }
}
