//! The process between a supervisor and its agent, which sees that nothing is left running.
//!
//! It ends the agent when its stdin closes. That is how a supervisor asks, and also what happens
//! when a supervisor is killed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::TICK;

pub const SCRATCH_PREFIX: &str = "harness-host-run-";
/// The file in the scratch folder that is the agent's stdin.
pub const PROMPT_FILE: &str = "prompt";
const GRACE: Duration = Duration::from_secs(2);

/// A flag that is set when this process is asked to end.
pub fn interruption() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    // `nohup` takes the terminal away, and a handler would undo its work.
    let hang_up = io::stdout().is_terminal().then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}

/// Runs the agent, and exits as it did.
pub fn keep(scratch: &Path, command: &[OsString]) -> Result<ExitCode> {
    let name = scratch.file_name().unwrap_or_default().to_string_lossy();
    ensure!(name.starts_with(SCRATCH_PREFIX), "{} is no run's folder", scratch.display());
    let (program, arguments) = command.split_first().context("no program is named")?;
    adopt_orphans();
    let stop = interruption()?;
    let asked = stop.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        asked.store(true, Ordering::Relaxed);
    });
    let agent = Command::new(program)
        .args(arguments)
        .stdin(File::open(scratch.join(PROMPT_FILE))?)
        .process_group(0)
        .spawn()
        .map(|child| Pid::from_child(&child))
        .with_context(|| format!("cannot start {}", program.display()))?;

    let mut status = None;
    let mut has_ended = || {
        status = status.or(reap(Some(agent)));
        status.is_some()
    };
    wait_until(Duration::MAX, || has_ended() || stop.load(Ordering::Relaxed));
    if !has_ended() {
        // After an interrupt, unlike other signals, an agent may still tell what it has spent.
        let _ = process::kill_process(agent, Signal::INT);
        wait_until(GRACE, &mut has_ended);
    }
    end_descendants(Some(agent));
    // The supervisor has its files open, and may not be there to remove them.
    let _ = fs::remove_dir_all(scratch);
    let code = status.and_then(|it| it.exit_status().or(it.terminating_signal().map(|n| 128 + n)));
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn wait_until(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_over() && began.elapsed() < patience {
        thread::sleep(TICK);
    }
}

/// Collects every child that has ended, and gives the status of `wanted` if it is among them.
fn reap(wanted: Option<Pid>) -> Option<WaitStatus> {
    let ended = std::iter::from_fn(|| process::wait(WaitOptions::NOHANG).ok().flatten());
    ended.filter(|(pid, _)| Some(*pid) == wanted).last().map(|(_, status)| status)
}

/// Agents start their shells in sessions of their own, so a process group does not hold them.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Ends all that this process started, and the `group`, which is all there is to go by without /proc.
pub fn end_descendants(group: Option<Pid>) {
    let signal_all = |signal| {
        let _ = group.map(|group| process::kill_process_group(group, signal));
        for pid in descendants() {
            let _ = process::kill_process(pid, signal);
        }
    };
    let are_gone = || {
        reap(None);
        descendants().is_empty()
            && group.is_none_or(|group| process::test_kill_process_group(group).is_err())
    };
    signal_all(Signal::TERM);
    wait_until(GRACE, are_gone);
    wait_until(GRACE, || {
        are_gone() || {
            signal_all(Signal::KILL);
            false
        }
    });
}

/// Parents first.
fn descendants() -> Vec<Pid> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name, in brackets, may hold anything.
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        Some((pid, Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?)?))
    };
    let mut all: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut family, mut at) = (vec![process::getpid()], 0);
    while let Some(&elder) = family.get(at) {
        family.extend(all.extract_if(.., |(_, parent)| *parent == elder).map(|(pid, _)| pid));
        at += 1;
    }
    family.split_off(1)
}
