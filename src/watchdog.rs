//! Limits that hold even where a loop forgets its budget.
//!
//! The work runs on a thread of its own, and the caller watches the clock, the memory and the request
//! to cancel. Work that passes a limit has a margin in which to stop by itself, with all that it has
//! established. After that the caller stops waiting.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyperreg_budget::{Stop, is_far_past};
use hyperreg_model::error::{Error, Failure};
use hyperreg_race::portfolio::{lock, spawn};

use crate::options::{Options, Watch};
use crate::report::Answer;

/// How often the limits are looked at. A thread can fill some tens of MiB in this time.
const POLL: Duration = Duration::from_millis(10);
/// The time in which work may wind down after its deadline, or after it was cancelled.
const GRACE: Duration = Duration::from_secs(1);

/// Holds any number of calls to one deadline and one memory limit, whatever they do.
///
/// Work that it gives up on goes on in the background until it notices the limit. So this is for a
/// program that reports the outcome and then exits.
#[derive(Clone, Debug)]
pub struct Watchdog {
    options: Options,
}

/// Work that passed a limit and did not stop.
#[derive(Clone, Debug)]
pub struct Overrun {
    pub(crate) stop: Stop,
    pub(crate) answers: Vec<Answer>,
}

impl Overrun {
    /// Whether it was the memory limit. The work may then go on growing, so exit soon.
    pub fn is_out_of_memory(&self) -> bool {
        self.stop == Stop::Memory
    }
}

impl From<Overrun> for Error {
    fn from(overrun: Overrun) -> Error {
        Failure::Stopped(overrun.stop).into()
    }
}

impl Watchdog {
    /// Starts the clock of [`Options::timeout`].
    pub fn start(options: &Options) -> Watchdog {
        let watch = Watch { deadline: options.deadline(), answers: None };
        Watchdog { options: Options { watch, ..options.clone() } }
    }

    /// Runs `work` with the options, whose time limit now counts from the watchdog's start.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce(&Options) -> T + Send + 'static) -> Result<T, Overrun> {
        let (answers, mut options) = (Arc::new(Mutex::default()), self.options.clone());
        options.watch.answers = Some(answers.clone());
        let overrun = |stop| Overrun { stop, answers: lock(&answers).clone() };
        let (sender, results) = channel();
        let thread = spawn(move || drop(sender.send(work(&options))));
        let thread = thread.map_err(|_| overrun(Stop::Memory))?;
        let mut cancelled = None;
        loop {
            match results.recv_timeout(POLL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().err().unwrap_or_else(|| Box::new(())))
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            cancelled = cancelled.or_else(|| self.options.cancel.is_cancelled().then(Instant::now));
            let is_over = |since: Option<Instant>| since.is_some_and(|since| since.elapsed() > GRACE);
            if is_over(cancelled) {
                return Err(overrun(Stop::Interrupted));
            } else if is_over(self.options.watch.deadline) {
                return Err(overrun(Stop::Timeout));
            } else if is_far_past(self.options.memory_limit) {
                return Err(overrun(Stop::Memory));
            }
        }
    }
}
