//! Runs another program, for no longer than it is given.

use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// Starts the command and lets `talk` deal with it. When the time is up, or `talk` is done and the
/// program is not, it is killed with all that it started; that ends any read or wait in `talk`.
pub fn within<T>(
    limit: Duration,
    command: &mut Command,
    talk: impl FnOnce(&mut Child) -> io::Result<T>,
) -> io::Result<T> {
    let mut child = command.process_group(0).spawn()?;
    let (group, (done, waiting)) = (Pid::from_child(&child), mpsc::channel::<()>());
    let kill = move || kill_process_group(group, Signal::KILL).is_ok();
    let watchdog = thread::spawn(move || {
        waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) && kill()
    });
    let answer = talk(&mut child);
    drop(done);
    if child.try_wait()?.is_none() {
        kill();
        child.wait()?;
    }
    if watchdog.join().unwrap_or_default() {
        let message = format!("timeout after {} s", limit.as_secs_f64());
        return Err(io::Error::new(ErrorKind::TimedOut, message));
    }
    answer
}
