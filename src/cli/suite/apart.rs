//! Does the work of a suite in processes of its own.
//!
//! A thread that ignores its limits cannot be ended, and memory is counted by the process. So only a process
//! keeps one case from ruining the others. It gets its job as a line of JSON, and prints the outcome as JSON.
//! It stops when its stdin closes, so it never outlives the suite.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use hyperreg::{Error, Options, Report, Verdict, Watchdog};
use serde::{Deserialize, Serialize};

use super::cases::{self, Case};
use crate::cli::Console;
use crate::cli::arguments::Inputs;

/// The only argument of such a process. It is no part of the command line that users see.
pub const ARGUMENT: &str = "--job-of-a-suite";
/// How often a waiting suite looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The flags of `check`.
    pub words: Vec<String>,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// List the properties of this protocol.
    List(String),
    Trial(Runs),
}

#[derive(Serialize, Deserialize)]
pub struct Runs {
    pub case: Case,
    pub warmup: usize,
    pub timed: usize,
    /// How many cases share the cores.
    pub workers: usize,
    pub keeps_texts: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub properties: Vec<(String, Option<Verdict>)>,
    pub met: bool,
    pub seconds: Vec<f64>,
    pub report: Option<Report>,
    /// The name and the text of each input.
    pub texts: Vec<(String, String)>,
    pub error: Option<Error>,
}

impl Runs {
    /// Every run must meet the expectation. The first that does not is the last, and so is one that overruns.
    fn run(self, inputs: Inputs, mut options: Options, outcome: &mut Outcome) -> Result<(), Error> {
        let input = Watchdog::start(&options).run(move |_| inputs.read())??;
        let input = if self.case.is_listed { input.skipping_others() } else { input };
        let sources = input.sources().filter(|_| self.keeps_texts);
        outcome.texts = sources.map(|(_, source)| (source.name().to_owned(), source.text().to_owned())).collect();
        options.jobs = (options.jobs / self.workers.max(1)).max(1);
        for run in 0..self.warmup.saturating_add(self.timed) {
            let (start, own) = (Instant::now(), input.clone());
            let checked = Watchdog::start(&options).run(move |options| hyperreg::check(&own, options));
            let has_overrun = checked.is_err();
            let report = checked.unwrap_or_else(|overrun| Ok(overrun.report(&input, &options)))?;
            outcome.met = self.case.is_met(&report);
            let is_last = has_overrun || !outcome.met;
            outcome.seconds.extend((run >= self.warmup || is_last).then(|| start.elapsed().as_secs_f64()));
            outcome.report = Some(report);
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

impl Job {
    fn run_here(self, console: &Console, outcome: &mut Outcome) -> Result<(), Error> {
        let request = cases::request(self.words)?;
        let options = request.settings.options(console);
        match self.work {
            Work::Trial(runs) => runs.run(request.inputs, options, outcome),
            Work::List(protocol) => {
                let inputs = Inputs::of_protocol(protocol.into(), None, None);
                let list = move |options: &Options| hyperreg::properties(&inputs.read()?, options);
                outcome.properties = Watchdog::start(&options).run(list)??;
                Ok(())
            }
        }
    }

    fn run_in_child(&self, console: &Console) -> std::io::Result<Outcome> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut stdin, (sender, ended)) = (child.stdin.take(), channel());
        std::thread::Builder::new().spawn(move || drop(sender.send(child.wait_with_output())))?;
        let line = serde_json::to_string(self)? + "\n";
        // If the child has gone already, its status says why.
        let _ = stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes()));
        let output = loop {
            match ended.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => drop(stdin.take_if(|_| console.cancel.is_cancelled())),
                received => break received.map_err(std::io::Error::other)??,
            }
        };
        serde_json::from_slice(&output.stdout).map_err(|_| std::io::Error::other(output.status.to_string()))
    }

    /// Has another process do the job. If that crashes, the outcome is an error.
    pub fn run(&self, console: &Console) -> Outcome {
        self.run_in_child(console).unwrap_or_else(|cause| Outcome {
            error: Some(Error::input(format!("the process of this case failed: {cause}"))),
            ..Outcome::default()
        })
    }
}

/// The other side of [`Job::run`].
pub fn serve(console: &Console) -> Result<u8, Error> {
    console.catch_interrupts();
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).map_err(Error::input)?;
    let (job, cancel): (Job, _) = (serde_json::from_str(&line).map_err(Error::input)?, console.cancel.clone());
    let watch = move || {
        let _ = std::io::stdin().read_exact(&mut [0]);
        cancel.cancel();
    };
    std::thread::Builder::new().spawn(watch).map_err(Error::input)?;
    let mut outcome = Outcome::default();
    outcome.error = job.run_here(console, &mut outcome).err();
    console.raw(&serde_json::to_vec(&outcome).map_err(Error::input)?).map(|()| 0)
}
