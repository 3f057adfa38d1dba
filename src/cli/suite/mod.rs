//! `hyperreg suite`: many cases against their expected verdicts.

mod cases;
mod record;
mod summary;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use clap::Args;
use hyperreg::report::Cause;
use hyperreg::{Error, Input, Options, Progress, Report, Watchdog};

use super::{Console, Document, files};
use cases::Case;
pub use summary::Summary;
use summary::Trial;

const EXAMPLES: &str = "\
Examples:
  hyperreg suite examples --junit results.xml
  hyperreg suite examples --record runs --tag nightly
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

/// What the threads that run the cases share.
struct Crew {
    workers: usize,
    /// The memory limit of each case that sets none of its own.
    usual_memory: Option<u64>,
    /// A case has passed the memory limit and does not stop, so the process must end.
    is_out_of_memory: AtomicBool,
}

impl Crew {
    fn check(&self, input: &Input, options: &Options) -> Result<Report, Error> {
        // Other cases may have filled the process past a small limit of this one, which is no overrun.
        let (own, memory, mut widest) = (input.clone(), options.memory_limit, options.clone());
        let shared = self.usual_memory.map(|bytes| bytes.saturating_mul(self.workers as u64));
        widest.memory_limit = memory.map(|bytes| bytes.max(shared.unwrap_or(0)));
        let checked = Watchdog::start(&widest).run(move |options| {
            let mut options = options.clone();
            options.memory_limit = memory;
            hyperreg::check(&own, &options)
        });
        checked.unwrap_or_else(|overrun| {
            self.is_out_of_memory.fetch_or(overrun.is_out_of_memory(), Relaxed);
            Ok(overrun.report(input, options))
        })
    }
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

    /// Every run must meet the expectation. The first that does not is the last.
    fn trial(&self, case: &Case, setting: &Setting, crew: &Crew, console: &Console) -> (Trial, Input) {
        let (mut trial, mut input) = (Trial::new(case, &setting.name), Input::new());
        if console.cancel.is_cancelled() || crew.is_out_of_memory.load(Relaxed) {
            return (Trial { skipped: true, ..trial }, input);
        }
        let outcome = cases::request(case.words().chain(setting.words.clone())).and_then(|request| {
            let mut options = request.settings.options(console);
            input = Watchdog::start(&options).run(move |_| request.inputs.read())??;
            options.jobs = (options.jobs / crew.workers).max(1);
            // The limit is on the process, which the cases share.
            options.memory_limit = options.memory_limit.map(|bytes| bytes.saturating_mul(crew.workers as u64));
            for run in 0..self.warmup.saturating_add(self.runs.get()) {
                let start = Instant::now();
                let report = crew.check(&input, &options)?;
                trial.met = case.is_met(&report);
                trial.seconds.extend((run >= self.warmup || !trial.met).then(|| start.elapsed().as_secs_f64()));
                trial.report = Some(report);
                if !trial.met {
                    break;
                }
            }
            Ok(())
        });
        let mut doubts = trial.report.iter().flat_map(|report| &report.properties).flat_map(|answer| &answer.doubt);
        trial.skipped = doubts.any(|doubt| doubt.cause == Cause::Interrupted);
        trial.met &= outcome.is_ok();
        (Trial { error: outcome.err(), ..trial }, input)
    }

    /// The trials, by case and then by setting.
    fn run_all(
        &self,
        cases: &[Case],
        settings: &[Setting],
        usual_memory: Option<u64>,
        console: &Console,
        progress: Option<Progress>,
    ) -> Vec<(Trial, Input)> {
        let total = cases.len() * settings.len();
        let usual = if self.runs.get() > 1 { 1 } else { Options::default().jobs };
        let workers = self.jobs.map_or(usual, usize::from).min(total);
        let (results, next): (Vec<OnceLock<_>>, _) =
            ((0..total).map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
        let crew = Crew { workers, usual_memory, is_out_of_memory: AtomicBool::new(false) };
        let work = || {
            for number in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&number| number < total) {
                let (case, setting) = (&cases[number / settings.len()], &settings[number % settings.len()]);
                progress
                    .iter()
                    .for_each(|progress| progress.show(&format!("{} of {total}: {}", number + 1, case.name)));
                results[number].get_or_init(|| self.trial(case, setting, &crew, console));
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
        self.junit.iter().try_for_each(|path| files::ensure_new(path, self.force))?;
        self.record.iter().try_for_each(|folder| files::ensure_writable(folder))?;
        let options = cases::request(settings[0].words.clone())?.settings.options(console);
        let cases = cases::find(&self.paths, &options)?;
        if cases.is_empty() {
            return Err(Error::usage(
                "no case was found: a case is a property of a .protocol file, or a [[case]] of a .toml file",
            ));
        }
        let draft = self.record.as_deref().map(record::Draft::new).transpose()?;
        console.catch_interrupts();
        let results =
            console.with_progress(|progress| self.run_all(&cases, &settings, options.memory_limit, console, progress));
        let (trials, inputs): (Vec<Trial>, Vec<Input>) = results.into_iter().unzip();
        let summary = Summary::new(trials, settings.into_iter().map(|setting| setting.name).collect(), started);
        let written = self
            .junit
            .iter()
            .filter(|path| !console.keeps_old(path))
            .try_for_each(|path| files::save(path, summary.junit()?, self.force));
        let kept = draft.map(|draft| draft.finish(&self, &cases, &inputs, &summary)).transpose();
        let show = || console.show(&Document::Suite(&summary), || summary.text(console.quiet));
        if let Some(folder) = console.unless_failed(written.and(kept), show)?.filter(|_| !console.quiet) {
            console.note(&format!("recorded in {}\n", folder.display()));
        }
        let is_incomplete = console.cancel.is_cancelled() || summary.skipped > 0 && summary.failures().count() == 0;
        Ok(if is_incomplete { 3 } else { u8::from(summary.met < summary.trials.len()) })
    }
}
