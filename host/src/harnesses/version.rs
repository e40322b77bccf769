//! Whether the harness on this machine is new enough for what `install` gives it.

use std::io::read_to_string;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::{AnyHarness, Scope};
use crate::process;

const DEADLINE: Duration = Duration::from_secs(20);

/// The first version of a harness in which something that we need works.
pub struct LeastVersion {
    pub version: &'static str,
    /// What an older one does. It follows "before VERSION".
    pub otherwise: &'static str,
    /// An older one is worse off with our entries than without, so `install` refuses it.
    pub is_harmful: bool,
}

pub enum Age {
    NewEnough,
    /// With the cause, and what is at stake.
    Unknown(String),
    TooOld {
        message: String,
        is_harmful: bool,
    },
}

/// Asks the harness's program for its `--version`, if the harness has a least one.
pub fn age(harness: AnyHarness, user: &Scope) -> Age {
    let (title, mut unmet) = (harness.title(), Vec::from_iter(harness.least_versions()));
    if unmet.is_empty() {
        return Age::NewEnough;
    }
    let found = ask(harness, user);
    if let Ok(found) = &found {
        unmet.retain(|least| numbers(found) < numbers(least.version));
    }
    let faults = unmet.iter().map(|it| format!("before {} {}", it.version, it.otherwise));
    let faults = faults.collect::<Vec<_>>().join("; ");
    match found {
        Ok(_) if unmet.is_empty() => Age::NewEnough,
        Ok(found) => Age::TooOld {
            message: format!("{title} {found} is too old: {faults}"),
            is_harmful: unmet.iter().any(|least| least.is_harmful),
        },
        Err(cause) => {
            Age::Unknown(format!("cannot tell the version of {title} ({cause:#}); {faults}"))
        }
    }
}

fn ask(harness: AnyHarness, user: &Scope) -> Result<String> {
    let program = harness.program(user).context("it is not on PATH")?;
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let printed = process::within(DEADLINE, &mut command, |child| {
        let output = child.stdout.take().map(read_to_string).transpose()?.unwrap_or_default();
        // Some print it on stderr, where others put warnings that name other programs' versions.
        match child.stderr.take().filter(|_| output.trim().is_empty()) {
            Some(errors) => Ok(Some(read_to_string(errors)?).filter(|_| succeeds(child))),
            None => Ok(Some(output)),
        }
    });
    let printed = printed.context("`--version` failed")?.context("`--version` failed")?;
    Ok(version_in(&printed).context("`--version` printed none")?.to_owned())
}

fn succeeds(child: &mut std::process::Child) -> bool {
    child.wait().is_ok_and(|status| status.success())
}

fn version_in(text: &str) -> Option<&str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    words.map(|word| word.trim_matches('.')).find(|word| word.contains('.'))
}

fn numbers(version: &str) -> Vec<u64> {
    version.split('.').map(|part| part.parse().unwrap_or_default()).collect()
}
