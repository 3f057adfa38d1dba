//! Waiting for a solver that runs on another thread or in another process.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::{Error, Interrupt};

const POLL: Duration = Duration::from_millis(5);
/// A shorter wait counts as fixed work, so that callers who schedule by work repeat exactly.
const FREE: Duration = Duration::from_millis(200);
const WORK_PER_CALL: u64 = 10_000;
const WORK_PER_POLL: u64 = 100_000;

/// Waits for one message, unless the interrupt comes first.
pub(crate) fn receive<T>(name: &str, receiver: &Receiver<T>, interrupt: &Interrupt) -> Result<T, Error> {
    let start = Instant::now();
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(message) => return interrupt.check(WORK_PER_CALL).map(|()| message),
            Err(RecvTimeoutError::Disconnected) => return Err(Error::failed(name, "it crashed")),
            Err(RecvTimeoutError::Timeout) => {
                interrupt.check(if start.elapsed() < FREE { 0 } else { WORK_PER_POLL })?
            }
        }
    }
}
