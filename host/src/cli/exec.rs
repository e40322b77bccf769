use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::{Global, origin_of_this_process, output};
use crate::events::{Event, EventKind, Reporter, ToolResult, shell};
use crate::{Host, limits};

/// Policies get the end of the output, where a failure is.
const KEPT: usize = limits::MB;
/// When `| head` has left, a check should still reach its true end, but `yes` must get its SIGPIPE.
const MAX_UNREAD_WRITES: usize = 2000;
/// A server that the command left running holds the pipes open for ever.
const QUIET_AFTER_EXIT: Duration = Duration::from_millis(500);

/// Run a command and raise a `tool_result` with its true exit code, which some harnesses hide
///
/// The command's output and exit code pass through.
#[derive(clap::Args)]
pub struct Exec {
    /// The program and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut host = Host::open(global.options())?;
        let origin = origin_of_this_process(&mut host);
        let started = jiff::Timestamp::now().as_millisecond();
        let (code, output) = self.witness().unwrap_or_else(|error| {
            let message = format!("cannot run {}: {error}", self.command[0].display());
            output::error(&message);
            (if error.kind() == ErrorKind::NotFound { 127 } else { 126 }, message)
        });
        let words: Vec<_> = self.command.iter().map(|word| word.to_string_lossy()).collect();
        let command = shell::join(words.iter().map(AsRef::as_ref));
        let input = serde_json::json!({"command": command, "startedUnixMs": started});
        let result = ToolResult {
            tool: "exec".to_owned(),
            input,
            output,
            is_error: Some(code != 0),
            exit_code: Some(code),
            reporter: Reporter::Witness,
        };
        output::tell(&host.handle(&Event::new(EventKind::ToolResult(result), origin)));
        Ok(ExitCode::from(code as u8))
    }

    fn witness(&self) -> io::Result<(i32, String)> {
        let mut child = Command::new(&self.command[0])
            .args(&self.command[1..])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let tail = Arc::new(Mutex::new(Tail::default()));
        let (open, closed) = mpsc::channel::<()>();
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            unreachable!("both are piped")
        };
        let start = |from: Box<dyn Read + Send>, to: Box<dyn Write + Send>| {
            let (tail, open) = (tail.clone(), open.clone());
            thread::spawn(move || {
                relay(from, to, &tail);
                drop(open);
            });
        };
        start(Box::new(stdout), Box::new(io::stdout()));
        start(Box::new(stderr), Box::new(io::stderr()));
        drop(open);
        let status = child.wait()?;
        let is_writing = || tail.lock().is_ok_and(|tail| tail.writers > 0);
        while closed.recv_timeout(QUIET_AFTER_EXIT) == Err(mpsc::RecvTimeoutError::Timeout)
            && is_writing()
        {}
        let output =
            String::from_utf8_lossy(&tail.lock().unwrap_or_else(PoisonError::into_inner).bytes)
                .into_owned();
        Ok((status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)), output))
    }
}

#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    /// Relays that wait for a slow reader, such as a pager.
    writers: usize,
}

fn relay(mut from: impl Read, mut to: impl Write, tail: &Mutex<Tail>) {
    let lock = || tail.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut buffer, mut unread) = (vec![0; 1 << 16], 0);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let mut kept = lock();
        kept.bytes.extend(&buffer[..length]);
        if let Some(excess) = kept.bytes.len().checked_sub(KEPT).filter(|&excess| excess > KEPT) {
            kept.bytes.drain(..excess);
        }
        kept.writers += 1;
        drop(kept);
        let passed_on = to.write_all(&buffer[..length]).and_then(|()| to.flush());
        lock().writers -= 1;
        unread += usize::from(passed_on.is_err());
        if unread > MAX_UNREAD_WRITES {
            break;
        }
    }
}
