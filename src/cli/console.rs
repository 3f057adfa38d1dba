//! The two output streams, the progress line and Ctrl-C.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;
use hyperreg::report::{File, Report};
use hyperreg::{Cancel, Error, Progress};
use indicatif::ProgressBar;
use signal_hook::{consts, flag};

use super::Document;

/// A run that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_secs(1);

#[cfg(unix)]
const SIGNALS: [i32; 4] = [consts::SIGINT, consts::SIGTERM, consts::SIGQUIT, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [i32; 2] = [consts::SIGINT, consts::SIGTERM];

pub struct Console {
    pub json: bool,
    pub quiet: bool,
    /// Set by Ctrl-C and by a request to terminate.
    pub cancel: Cancel,
    /// The flag behind `cancel`.
    interrupted: Arc<AtomicBool>,
    /// Once the result is being printed, nothing is left to wind down, and a signal ends the process.
    printing: Arc<AtomicBool>,
}

/// Names from a file must not steer the terminal.
fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}

fn coloured(text: &str) -> String {
    let colours = [
        ("HOLDS", AnsiColor::Green),
        ("VIOLATED", AnsiColor::Red),
        ("UNKNOWN", AnsiColor::Yellow),
        ("FAILED", AnsiColor::Red),
    ];
    colours.iter().fold(text.to_owned(), |text, (word, colour)| {
        let style = colour.on_default().bold();
        text.replace(word, &format!("{style}{word}{style:#}"))
    })
}

impl Console {
    pub fn new(json: bool, quiet: bool) -> Console {
        let interrupted = Arc::new(AtomicBool::new(false));
        Console { json, quiet, cancel: interrupted.clone().into(), interrupted, printing: Arc::default() }
    }

    /// From now on, Ctrl-C asks the work to stop and does not end the process.
    pub fn catch_interrupts(&self) {
        for signal in SIGNALS {
            // Without a handler, the signal still ends the process.
            let _ = flag::register_conditional_shutdown(signal, 3, self.printing.clone());
            let _ = flag::register(signal, self.interrupted.clone());
        }
    }

    /// Whether the run was interrupted and would replace something, which is then worth more than its own result.
    pub fn keeps_old(&self, path: &Path) -> bool {
        let is_taken = || path.is_file() || path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let keeps = self.cancel.is_cancelled() && is_taken();
        if keeps && !self.quiet {
            self.note(&format!("interrupted, so {} was left as it is\n", path.display()));
        }
        keeps
    }

    /// Writes to stdout as it is. A reader that has gone is no error.
    pub fn raw(&self, bytes: &[u8]) -> Result<(), Error> {
        hyperreg_solvers::process::kill_all();
        self.printing.store(true, Relaxed);
        let mut out = std::io::stdout().lock();
        match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::input(format!("stdout: {cause}"))),
            _ => Ok(()),
        }
    }

    /// Prints the result of a command, as the document or as text.
    pub fn show(&self, document: &Document, text: impl FnOnce() -> String) -> Result<(), Error> {
        let text = match self.json {
            true => document.to_json(),
            false if AutoStream::choice(&std::io::stdout()) == ColorChoice::Never => harmless(&text()),
            false => coloured(&harmless(&text())),
        };
        self.raw(text.as_bytes())
    }

    /// Prints files as a document, or this text exactly as it is.
    pub fn show_files(&self, files: &[File], text: &str) -> Result<(), Error> {
        if self.json { self.show(&Document::Files { files }, String::new) } else { self.raw(text.as_bytes()) }
    }

    /// Shows a result even if its files could not be written, unless the one document must be that error.
    pub fn unless_failed<T>(
        &self,
        written: Result<T, Error>,
        show: impl FnOnce() -> Result<(), Error>,
    ) -> Result<T, Error> {
        if written.is_ok() || !self.json {
            show()?;
        }
        written
    }

    pub fn show_report(&self, report: &Report) -> Result<(), Error> {
        self.show(&Document::Report(report), || if self.quiet { report.summary() } else { report.to_string() })?;
        if !self.quiet {
            report.all_warnings().iter().for_each(|warning| self.note(&warning.to_string()));
        }
        Ok(())
    }

    /// Writes to stderr, whose failure nobody could be told of.
    pub fn note(&self, text: &str) {
        let _ = std::io::stderr().write_all(harmless(text).as_bytes());
    }

    /// Runs `work`, and on a terminal shows the last line that it has reported.
    pub fn with_progress<T>(&self, work: impl FnOnce(Option<Progress>) -> T) -> T {
        if self.quiet || !std::io::stderr().is_terminal() {
            return work(None);
        }
        let (sender, lines) = channel::<Option<String>>();
        let draw = move || {
            let (start, mut bar, mut line) = (Instant::now(), None, String::from("reading"));
            loop {
                match lines.recv_timeout(Duration::from_millis(100)) {
                    Ok(Some(latest)) => line = harmless(&latest),
                    Err(RecvTimeoutError::Timeout) => {}
                    Ok(None) | Err(RecvTimeoutError::Disconnected) => {
                        return bar.iter().for_each(ProgressBar::finish_and_clear);
                    }
                }
                if start.elapsed() > PATIENCE {
                    bar.get_or_insert_with(ProgressBar::new_spinner)
                        .set_message(format!("{} s: {line}", start.elapsed().as_secs()));
                }
            }
        };
        let drawer = std::thread::Builder::new().spawn(draw);
        let updates = sender.clone();
        let result = work(Some(Progress::new(move |line| _ = updates.send(Some(line.to_owned())))));
        let _ = sender.send(None);
        let _ = drawer.map(|drawer| drawer.join());
        result
    }
}
