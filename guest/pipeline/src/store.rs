//! The run on disk.
//!
//! One copy lies in the policy's own folder, which outlasts `git clean` and serves every worktree.
//! Two lie in the workspace, as a command in a sandbox can write nowhere else. The newest counts.

use harness_policy::{Result, files};
use policy_common::time;

use crate::project::Project;
use crate::run::{Phase, Run};
use crate::sealed::{self, Reading};
use crate::{formatters, kept, papers, record};

pub const COPIES: [&str; 2] = ["pipeline/run.json", "pipeline/run.backup"];
pub const GITIGNORE: &str = "pipeline/.gitignore";
pub const OWN_RUNS: &str = "runs";

pub struct Stored {
    pub run: Run,
    /// What every copy holds, unless they need writing anyway.
    on_disk: Option<Run>,
    /// Whether the workspace gets copies. Those that vanished may be in a stash, which could not
    /// be popped over new ones.
    has_local: bool,
    /// Whether another run works in this workspace.
    pub is_crowded: bool,
}

/// The whole copies in some places, and the paths and bytes of the damaged ones.
#[derive(Default)]
struct Copies {
    runs: Vec<Run>,
    damaged: Vec<(String, Vec<u8>)>,
}

impl Copies {
    fn add(&mut self, path: String) -> Result<()> {
        match sealed::read(&path)? {
            Reading::Absent => {}
            Reading::Damaged(bytes) => self.damaged.push((path, bytes)),
            Reading::Whole(run) => self.runs.push(*run),
        }
        Ok(())
    }

    fn local(project: Project) -> Result<Self> {
        let mut copies = Self::default();
        for name in COPIES {
            if copies.runs.is_empty() {
                copies.add(project.harness(name))?;
            }
        }
        Ok(copies)
    }

    fn own(project: Project) -> Result<Self> {
        let mut copies = Self::default();
        let Some(folder) = project.own(OWN_RUNS) else { return Ok(copies) };
        for entry in files::list_dir(&folder).unwrap_or_default() {
            if entry.name.ends_with(".json") {
                copies.add(format!("{folder}/{}", entry.name))?;
            }
        }
        Ok(copies)
    }
}

fn own_path(project: Project, run: &Run) -> Option<String> {
    project.own(&format!("{OWN_RUNS}/{}.json", run.id))
}

/// The session's run; else the one that works in this workspace, or has been here.
pub fn open(project: Project) -> Result<Option<Stored>> {
    let cx = project.cx;
    let (mut local, mut own) = (Copies::local(project)?, Copies::own(project)?);
    // A run that ended in another worktree, in a sandbox or during a stash has left copies.
    if local.runs.pop_if(|run| record::share(project, &run.id)).is_some() {
        remove_local(project)?;
    }
    for ended in own.runs.extract_if(.., |run| record::share(project, &run.id)) {
        remove_own(project, &ended);
    }

    let mut runs = own.runs.clone();
    if let Some(run) = local.runs.first() {
        match runs.iter_mut().find(|twin| twin.id == run.id) {
            Some(twin) if twin.revision < run.revision => *twin = run.clone(),
            Some(_) => {}
            // It was begun by release 1, or the project has been moved.
            None => runs.push(Run { workspace: cx.workspace.clone(), ..run.clone() }),
        }
    }
    let at_home = runs.iter().filter(|run| run.is_at_home(cx)).count();
    let nearness = |run: &Run| {
        [run.session == cx.session, run.is_at_home(cx), run.visited.contains(&cx.workspace)]
    };
    let near = runs.into_iter().filter(|run| nearness(run).contains(&true));
    let Some(run) = near.max_by_key(nearness) else {
        let Some((path, _)) = local.damaged.first().or(own.damaged.first()) else {
            return Ok(None);
        };
        let help = "the user can end it with `harness-host pipeline abort`";
        return Err(format!("{path} was edited or damaged, so the run cannot go on; {help}").into());
    };
    let has_local = !local.runs.is_empty() || !local.damaged.is_empty();
    let local_agrees = local.damaged.is_empty() && local.runs.iter().all(|it| *it == run);
    let agree = own.runs.contains(&run) && (local_agrees || !run.is_at_home(cx));
    let is_crowded = at_home > usize::from(run.is_at_home(cx));
    Ok(Some(Stored { on_disk: agree.then(|| run.clone()), has_local, is_crowded, run }))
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
            end(project, &run, "aborted")?;
            return Ok(format!("Run {} was aborted in phase {}.", run.id, run.phase.name()));
        }
        Err(error) => error,
    };
    let damaged = [Copies::local(project)?.damaged, Copies::own(project)?.damaged].concat();
    if damaged.is_empty() {
        return Err(error);
    }
    let when = time::to_rfc3339(project.cx.unix_ms).replace(':', "");
    let aside = project.harness(&format!("pipeline/history/damaged-{when}.txt"));
    for (path, bytes) in damaged {
        files::append(&aside, bytes)?;
        files::remove(&path)?;
    }
    hide_folder(project)?;
    remove_local(project)?;
    Ok(format!("The run was aborted, and its damaged state kept in {aside}."))
}

fn end(project: Project, run: &Run, outcome: &str) -> Result<()> {
    record::write(project, run, outcome)?;
    remove_own(project, run);
    if run.is_at_home(project.cx) { remove_local(project) } else { Ok(()) }
}

/// A command in a sandbox leaves this to the next hook.
fn remove_own(project: Project, run: &Run) {
    if !project.can_write_own() {
        return;
    }
    kept::drop_own(project, [&run.id, run.hash()]);
    let _ = own_path(project, run).map(|path| files::remove(&path));
}

fn remove_local(project: Project) -> Result<()> {
    for name in COPIES.into_iter().rev() {
        match files::remove(&project.harness(name)) {
            Err(error) if !error.is_not_found() => return Err(error.into()),
            _ => {}
        }
    }
    kept::drop_local(project)
}

/// Keeps git and the formatters out of the workspace's copies and records.
pub fn hide_folder(project: Project) -> Result<()> {
    let gitignore = project.harness(GITIGNORE);
    if files::stat(&gitignore).is_err() {
        files::write(&gitignore, "*\n")?;
        formatters::keep_out(&project.harness("pipeline"), false)?;
    }
    Ok(())
}

impl Stored {
    pub fn new(run: Run) -> Self {
        Self { run, on_disk: None, has_local: true, is_crowded: false }
    }

    /// Has the next save give the workspace its copies again.
    pub fn put_back(&mut self) {
        (self.on_disk, self.has_local) = (None, true);
    }

    /// Writes the run if it changed; one that has ended leaves only its record.
    pub fn save(mut self, project: Project) -> Result<Run> {
        if self.run.phase == Phase::Idle {
            end(project, &self.run, "completed")?;
            return Ok(self.run);
        }
        let is_at_home = self.run.is_at_home(project.cx);
        if is_at_home {
            papers::keep(project, &self.run)?;
        }
        if self.on_disk.as_ref() == Some(&self.run) {
            return Ok(self.run);
        }
        self.run.revision += 1;
        let text = sealed::text(&self.run)?;
        let own = own_path(project, &self.run).filter(|_| project.can_write_own());
        let is_safe = own.is_some_and(|path| files::write(&path, &text).is_ok());
        if is_at_home && self.has_local || !is_safe && !self.is_crowded {
            hide_folder(project)?;
            for name in COPIES {
                files::write(&project.harness(name), &text)?;
            }
        }
        Ok(self.run)
    }
}
