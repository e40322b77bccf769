//! Runs a spec's `verify` command, whose exit code decides whether the agent's work is done.

use std::fs::File;

use anyhow::Result;

use super::TICK;
use super::event::JobEvent;
use super::launch::{self, Keeper};
use super::record::{Cause, Ending};
use super::supervisor::Supervisor;
use crate::harnesses::headless::follow::Follow;

/// How much of the end of the output explains a failure.
const LAST_LINES: usize = 20;

pub fn verify(supervisor: &mut Supervisor) -> Result<Ending> {
    let Some(command) = supervisor.record.spec.verify.clone() else { return Ok(Ending::Finished) };
    let scratch = launch::scratch("")?;
    let path = scratch.path().join("output");
    let (file, mut output) = (File::create(&path)?, Follow::open(&path)?);
    let mut shell = Keeper::command(scratch.path(), &supervisor.record.spec.cwd)?;
    shell.args(["/bin/sh", "-c", &command]).stdout(file.try_clone()?).stderr(file);
    let mut keeper = Keeper::start(&mut shell)?;
    while !keeper.has_ended()? {
        if let Some(ending) = supervisor.interruption() {
            return Ok(ending);
        }
        std::thread::sleep(TICK);
    }
    let status = keeper.end()?;
    if !status.success() {
        let reason = format!(
            "`{command}` failed ({status})\n{}",
            launch::last_lines(&mut output, LAST_LINES)
        );
        return Ok(Ending::Stopped(Cause::Verify, reason.trim_end().to_owned()));
    }
    let summary = format!("verified: `{command}` passed");
    supervisor.log.add(JobEvent::ToolSummary { id: None, summary })?;
    Ok(Ending::Finished)
}
