//! Has the policies compiled well, at times when no agent waits for that.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::Host;

/// No policy's name can begin so.
pub const COMMAND: &str = "_compile";

impl Host {
    /// Compiles every policy that is on, so that no hook has to.
    pub(crate) fn warm(&self) -> Result<()> {
        self.working().try_for_each(|policy| {
            self.runtime
                .warm(&policy.source)
                .with_context(|| format!("the component of {}", policy.name))
        })
    }

    /// After an upgrade hooks make do with quickly compiled code. A process of its own makes better.
    pub(super) fn warm_later(&self) {
        let is_due = || self.working().any(|policy| self.runtime.is_unoptimised(&policy.source));
        if !self.options.hurried || self.options.replay || !is_due() {
            return;
        }
        let Ok(program) = std::env::current_exe() else { return };
        let mut command = Command::new(program);
        command.arg(COMMAND).arg("--workspace").arg(&self.folders.workspace).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // If it cannot start, the policies only run slower.
        if let Ok(mut child) = command.spawn() {
            std::thread::spawn(move || child.wait());
        }
    }
}
