//! Running an external program so that nothing of it outlives the call.

use std::io::ErrorKind;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::channel;

use crate::{Error, Interrupt, waiting};

/// Runs the command to its end and returns what it printed. On an interrupt, the program and
/// everything that it started is killed, and the program is reaped.
pub fn run(mut command: Command, interrupt: &Interrupt) -> Result<Output, Error> {
    let name = command.get_program().to_string_lossy().into_owned();
    interrupt.check(0)?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let child = command.spawn().map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::Missing(name.clone()),
        _ => Error::failed(&name, cause),
    })?;
    let id = child.id();
    let (sender, receiver) = channel();
    let waiter = std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()).is_ok());
    let output = waiting::receive(&name, &receiver, interrupt);
    if output.is_err() {
        kill_group(id);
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
