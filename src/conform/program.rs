//! A running implementation, which answers each line with a line. Nothing of it outlives this handle.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_race::portfolio::lock;
use hyperreg_solvers::process::Group;

const POLL: Duration = Duration::from_millis(10);
/// How long a program that has closed its output may take to exit, and its last words to arrive.
const LINGERING: Duration = Duration::from_millis(500);
/// So many bytes of its stderr are kept for an error message.
const COMPLAINT: usize = 4000;

/// Says what a request asks for, should a message need that.
pub(super) type Task<'a> = &'a dyn Fn() -> String;

/// The start of a line of the program's, without what would act on a terminal.
pub(super) fn excerpt(line: &str) -> String {
    format!("{:.200}", line.trim()).replace(char::is_control, "\u{fffd}")
}

pub(super) struct Program<'a> {
    name: String,
    child: Child,
    group: Option<Group>,
    requests: Option<Sender<String>>,
    replies: Receiver<Vec<u8>>,
    complaint: Arc<Mutex<Vec<u8>>>,
    /// Disconnects once its stderr has ended.
    complained: Receiver<()>,
    patience: Duration,
    budget: &'a Budget,
}

/// Each stream has a thread, so that a program that neither reads nor writes blocks nothing.
fn serve(work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    std::thread::Builder::new().spawn(work).map(drop).map_err(Error::tool)
}

impl<'a> Program<'a> {
    pub fn start(command: &[String], patience: Duration, budget: &'a Budget) -> Outcome<Program<'a>> {
        let (name, arguments) = command.split_first().ok_or_else(|| Error::usage("name the program to run"))?;
        let mut command = Command::new(name);
        let (mut child, group) =
            Group::spawn(command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let ((requests, lines), (reply, replies)) = (channel::<String>(), sync_channel(1));
        let (complaint, (complaining, complained)) = (Arc::new(Mutex::new(Vec::new())), channel());
        if let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            // A program that has gone shows on its output.
            serve(move || drop(lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes()))))?;
            let (mut stdout, kept) = (BufReader::new(stdout), complaint.clone());
            let read_line = move || {
                let mut line = Vec::new();
                stdout
                    .by_ref()
                    .take(limits::FILE_BYTES)
                    .read_until(b'\n', &mut line)
                    .ok()
                    .filter(|&size| size > 0)
                    .map(|_| line)
            };
            serve(move || drop(std::iter::from_fn(read_line).try_for_each(|line| reply.send(line))))?;
            serve(move || {
                let (_until_the_end, mut buffer) = (complaining, [0; COMPLAINT]);
                while let Ok(size @ 1..) = stderr.read(&mut buffer) {
                    let mut kept = lock(&kept);
                    kept.extend_from_slice(&buffer[..size]);
                    let excess = kept.len().saturating_sub(COMPLAINT);
                    kept.drain(..excess);
                }
            })?;
        }
        let (name, group, requests) = (name.clone(), Some(group), Some(requests));
        Ok(Program { name, child, group, requests, replies, complaint, complained, patience, budget })
    }

    /// Ends the program, and says what it did wrong, with the end of its stderr.
    pub fn fault(&mut self, what: &str) -> Failure {
        self.group = None;
        let _ = self.complained.recv_timeout(LINGERING);
        let complaint = String::from_utf8_lossy(&lock(&self.complaint)).trim_end().to_owned();
        let said = if complaint.is_empty() { complaint } else { format!(". Its stderr ends with:\n{complaint}") };
        Error::tool(format!("`{}` {what}{said}", self.name)).into()
    }

    fn exit_within(&mut self, time: Duration) -> Outcome<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            match self.child.try_wait().map_err(Error::tool)? {
                None if start.elapsed() < time => self.budget.check().map(|()| std::thread::sleep(POLL / 10))?,
                status => return Ok(status),
            }
        }
    }

    /// Sends a line and waits for the next that is not blank.
    pub fn ask(&mut self, line: String, task: Task) -> Outcome<Vec<u8>> {
        self.requests.iter().for_each(|requests| drop(requests.send(line.clone() + "\n")));
        let (start, mut ended) = (Instant::now(), None);
        loop {
            self.budget.check()?;
            let is_closed = match self.replies.recv_timeout(POLL) {
                Ok(reply) if !reply.trim_ascii().is_empty() => return Ok(reply),
                reply => reply == Err(RecvTimeoutError::Disconnected),
            };
            // What the program started may keep its output open after it has gone.
            let status = self.exit_within(if is_closed { LINGERING } else { Duration::ZERO })?;
            let has_ended =
                is_closed || status.is_some() && ended.get_or_insert_with(Instant::now).elapsed() > LINGERING;
            let what = match status {
                Some(status) if has_ended => format!("ended ({status})"),
                None if has_ended => "closed its output".to_owned(),
                None if start.elapsed() > self.patience => {
                    format!("gave no answer within {} s", self.patience.as_secs_f64())
                }
                _ => continue,
            };
            return Err(self.fault(&format!("{what} when it was asked to {}", task())));
        }
    }

    /// Closes its input, upon which it must exit with 0. A sanitizer reports leaks only then. A line that is
    /// left over means that replies were taken for those to later requests.
    pub fn finish(mut self) -> Outcome<()> {
        self.requests = None;
        let (start, mut status) = (Instant::now(), None);
        loop {
            self.budget.check()?;
            match self.replies.recv_timeout(if status.is_some() { LINGERING } else { POLL }) {
                Ok(line) if !line.trim_ascii().is_empty() => {
                    let line = excerpt(&String::from_utf8_lossy(&line));
                    return Err(self.fault(&format!("printed more lines than it was sent, such as `{line}`")));
                }
                Err(_) if status.is_some() => break,
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(POLL / 10),
                _ => {}
            }
            status = self.exit_within(Duration::ZERO)?;
            if status.is_some() {
                // What it started may hold its output open.
                self.group = None;
            }
            if start.elapsed() > self.patience {
                break;
            }
        }
        match status {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(self.fault(&format!("failed at the end of its input ({status})"))),
            None => Err(self.fault("did not exit at the end of its input")),
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        self.group = None;
        // It may have left its group.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
