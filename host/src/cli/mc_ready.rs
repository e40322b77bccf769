use std::process::ExitCode;

use anyhow::Result;

use super::{Global, exit_code, origin_of_this_process, output};
use crate::Host;
use crate::events::{Decision, Event, EventKind};

/// Raise `mc-ready` from a task tracker's own hook
///
/// Warnings go to stderr. The exit code is 1 when a policy refuses the task.
#[derive(clap::Args)]
pub struct McReady {
    /// The task's id
    task: String,
    /// What was done, and where the proof is
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// A file or folder that is cited as evidence; may be repeated
    #[arg(long, value_name = "PATH")]
    evidence: Vec<String>,
    /// Print the verdict
    #[arg(long)]
    json: bool,
}

impl McReady {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        // A broken set-up must not hold up a tracker, but a file that was named must be sound.
        let mut host =
            if global.config.is_some() { global.open()? } else { Host::open(global.options())? };
        let kind = EventKind::McReady {
            task: self.task,
            outcome: self.text.unwrap_or_default(),
            evidence: self.evidence,
        };
        let event = Event::new(kind, origin_of_this_process(&mut host));
        let verdict = host.handle(&event);
        output::tell(&verdict);
        if self.json {
            output::print_json(&verdict)?;
        }
        Ok(exit_code(verdict.decision == Decision::Pass))
    }
}
