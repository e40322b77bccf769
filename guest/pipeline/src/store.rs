//! The run on disk. It lies in the workspace, as a command in a sandbox can write nowhere else.
//!
//! There are two sealed copies, so one that was edited or damaged is put right from the other.

use harness_policy::{Result, files};
use policy_common::{hash, text, time};
use serde_json::{Value, json};

use crate::project::Project;
use crate::run::{Phase, Run};
use crate::{formatters, record};

pub const VERSION: u64 = 1;
pub const COPIES: [&str; 2] = ["pipeline/run.json", "pipeline/run.backup"];
pub const GITIGNORE: &str = "pipeline/.gitignore";

pub struct Stored {
    pub run: Run,
    /// What both copies hold, unless they need writing anyway.
    on_disk: Option<Run>,
}

enum Reading {
    Absent,
    Damaged(Vec<u8>),
    Whole(Box<Run>),
}

fn seal(run: &Value) -> String {
    hash::sha256(format!("pipeline run {run}"))
}

fn read(path: &str) -> Result<Reading> {
    let bytes = match files::read(path) {
        Err(error) if error.is_not_found() => return Ok(Reading::Absent),
        bytes => bytes?,
    };
    let json = text::without_bom(text::decode(&bytes).unwrap_or_default());
    let file: Value = serde_json::from_str(json).unwrap_or_default();
    if let Some(version) = file["version"].as_u64().filter(|&version| version > VERSION) {
        let cause = format!("{path} has version {version}, and this release reads {VERSION}");
        return Err(format!("{cause}; update harness-host").into());
    }
    let sealed = file["seal"].as_str() == Some(&seal(&file["run"]));
    match serde_json::from_str(&file["run"].to_string()) {
        Ok(run) if sealed => Ok(Reading::Whole(run)),
        _ => Ok(Reading::Damaged(bytes)),
    }
}

/// The workspace's run, whoever owns it.
pub fn open(project: Project) -> Result<Option<Stored>> {
    let [first, second] = COPIES.map(|name| project.harness(name));
    let damaged = match read(&first)? {
        Reading::Whole(run) => return Ok(Some(Stored { on_disk: Some(*run.clone()), run: *run })),
        other => matches!(other, Reading::Damaged(_)),
    };
    match read(&second)? {
        Reading::Whole(run) => Ok(Some(Stored::new(*run))),
        Reading::Absent if !damaged => Ok(None),
        _ => Err(format!(
            "{first} was edited or damaged, so the run cannot go on; \
             the user can end it with `harness-host pipeline abort`"
        )
        .into()),
    }
}

/// The run, unless it is another session's.
pub fn open_own(project: Project) -> Result<Option<Stored>> {
    Ok(open(project)?.filter(|stored| stored.run.concerns(project.cx)))
}

/// Ends the run, and says what was done. State that cannot be read is set aside.
pub fn abort(project: Project) -> Result<String> {
    let error = match open(project) {
        Ok(None) => return Err("no run is active".into()),
        Ok(Some(Stored { run, .. })) => {
            record::write(project, &run, "aborted")?;
            remove(project)?;
            return Ok(format!("Run {} was aborted in phase {}.", run.id, run.phase.name()));
        }
        Err(error) => error,
    };
    let when = time::to_rfc3339(project.cx.unix_ms).replace(':', "");
    let aside = project.harness(&format!("pipeline/history/damaged-{when}.txt"));
    for name in COPIES {
        match read(&project.harness(name))? {
            Reading::Damaged(bytes) => files::append(&aside, bytes)?,
            Reading::Absent => {}
            Reading::Whole(_) => return Err(error),
        }
    }
    record::drop_snapshots(project)?;
    remove(project)?;
    Ok(format!("The run was aborted, and its damaged state kept in {aside}."))
}

fn remove(project: Project) -> Result<()> {
    for name in COPIES.into_iter().rev() {
        match files::remove(&project.harness(name)) {
            Err(error) if !error.is_not_found() => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

impl Stored {
    pub fn new(run: Run) -> Self {
        Self { run, on_disk: None }
    }

    /// Writes the run if it changed; one that has ended leaves only its record.
    pub fn save(self, project: Project) -> Result<Run> {
        if self.run.phase == Phase::Idle {
            record::write(project, &self.run, "completed")?;
            remove(project)?;
        } else if self.on_disk.as_ref() != Some(&self.run) {
            let gitignore = project.harness(GITIGNORE);
            if files::stat(&gitignore).is_err() {
                files::write(&gitignore, "*\n")?;
                formatters::keep_out(&project.harness("pipeline"), false)?;
            }
            let run: Value = serde_json::from_str(&serde_json::to_string(&self.run)?)?;
            let file = json!({"version": VERSION, "seal": seal(&run), "run": run});
            let file = format!("{file:#}\n");
            for name in COPIES {
                files::write(&project.harness(name), &file)?;
            }
        }
        Ok(self.run)
    }
}
