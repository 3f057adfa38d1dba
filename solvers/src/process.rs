//! Running an external program so that nothing of it outlives the call.

use std::io::{ErrorKind, Read};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::channel;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Interrupt, waiting};

/// The leader of each [`Group`]; `None` once [`kill_all`] was called.
static LEADERS: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

fn leaders() -> MutexGuard<'static, Option<Vec<u32>>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A program and everything that it starts. All of them are killed when this is dropped.
#[derive(Debug)]
pub struct Group(u32);

impl Group {
    /// Starts the command in a process group of its own. The caller reaps the child.
    pub fn spawn(command: &mut Command) -> Result<(Child, Group), Error> {
        let name = command.get_program().to_string_lossy().into_owned();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut leaders = leaders();
        let leaders = leaders.as_mut().ok_or(Error::Interrupted)?;
        let child = command.spawn().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::Missing(name),
            _ => Error::failed(&name, cause),
        })?;
        let leader = child.id();
        leaders.push(leader);
        Ok((child, Group(leader)))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leaders) = leaders().as_mut() {
            leaders.retain(|&leader| leader != self.0);
            kill_group(self.0);
        }
    }
}

/// Kills every [`Group`] and lets no other start. It is for a program that exits while its threads still work.
pub fn kill_all() {
    leaders().take().into_iter().flatten().for_each(kill_group);
}

fn read_all(pipe: Option<impl Read>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut bytes)).map(|_| bytes)
}

/// What the program left behind is killed as soon as it ends, since that may hold its pipes open.
fn collect(mut child: Child) -> std::io::Result<Output> {
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let stdout = std::thread::Builder::new().spawn(move || read_all(stdout))?;
    let stderr = std::thread::Builder::new().spawn(move || read_all(stderr))?;
    let status = child.wait()?;
    kill_group(child.id());
    let [stdout, stderr] = [stdout, stderr].map(|reader| reader.join().unwrap_or(Err(ErrorKind::Other.into())));
    Ok(Output { status, stdout: stdout?, stderr: stderr? })
}

/// Runs the command to its end or until the interrupt, and returns what it printed. Either way,
/// everything that it started is killed, and the program is reaped.
pub fn run(mut command: Command, interrupt: &Interrupt) -> Result<Output, Error> {
    let name = command.get_program().to_string_lossy().into_owned();
    interrupt.check(0)?;
    let (child, group) = Group::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (sender, receiver) = channel();
    let waiter = std::thread::Builder::new().spawn(move || sender.send(collect(child)).is_ok());
    let output = waiting::receive(&name, &receiver, interrupt);
    drop(group);
    if output.is_err() {
        // The waiter reaps the program. It stays blocked only if a descendant left the group with a pipe.
        let _ = receiver.recv_timeout(std::time::Duration::from_millis(300));
    }
    drop(waiter);
    output?.map_err(|cause| Error::failed(&name, cause))
}

#[cfg(unix)]
fn kill_group(id: u32) {
    if let Some(group) = rustix::process::Pid::from_raw(id as i32) {
        // The group is gone if the program ended just now.
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

#[cfg(not(unix))]
fn kill_group(id: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}
