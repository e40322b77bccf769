//! What a run's folder is called, and what it holds.

use std::fmt;

use harness_policy::files;

use crate::path;
use crate::task::Task;

pub const BRIEF: &str = "brief.md";
pub const OUTCOME: &str = "outcome.md";
pub const EVIDENCE: &str = "evidence";
pub const FORGE: &str = "forge";

/// `YYYY-MM-DD-<task>-<6 hex>`.
#[derive(Clone, Debug, PartialEq)]
pub struct RunId {
    pub date: String,
    pub task: Task,
    pub serial: u32,
}

impl RunId {
    pub const DATE_LENGTH: usize = "YYYY-MM-DD".len();
    pub const LAST_SERIAL: u32 = 0xff_ffff;

    pub fn parse(name: &str) -> Option<Self> {
        let (date, rest) = name.split_at_checked(Self::DATE_LENGTH)?;
        let (task, hex) = rest.strip_prefix('-')?.rsplit_once('-')?;
        let is_date = date.bytes().enumerate().all(|(at, byte)| match at {
            4 | 7 => byte == b'-',
            _ => byte.is_ascii_digit(),
        });
        if !is_date || hex.len() != 6 || hex.starts_with('+') {
            return None;
        }
        Some(Self {
            date: date.to_owned(),
            task: Task::exactly(if task == "mc-0" { "0" } else { task })?,
            serial: u32::from_str_radix(hex, 16).ok()?,
        })
    }

    /// Whether `name` is an id of this task. It turns most names down without allocating.
    pub fn names_task(name: &str, task: &Task) -> bool {
        let middle = name.get(Self::DATE_LENGTH + 1..name.len().saturating_sub("-a1b2c3".len()));
        middle.is_some_and(|middle| middle == task.in_run_id() || middle == "0")
            && Self::parse(name).is_some_and(|id| id.task == *task)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{:06x}", self.date, self.task.in_run_id(), self.serial)
    }
}

/// A run, as its folder's path describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub folder: String,
    pub client: String,
    /// The `--skill` that gives this folder.
    pub skill: String,
    pub task: Task,
    /// None for `mc-N/evidence` and `mc-N/forge`, of which a task has one each.
    pub id: Option<RunId>,
}

impl Run {
    /// The run whose folder this is, going by the path's last three parts.
    pub fn at(folder: &str) -> Option<Self> {
        let mut parts = folder.rsplit('/');
        let (name, group, client) = (parts.next()?, parts.next()?, parts.next()?);
        let (skill, task, id) = match name {
            EVIDENCE => (group, Task::of_folder(group)?, None),
            FORGE => (FORGE, Task::of_folder(group)?, None),
            _ => RunId::parse(name).map(|id| (group, id.task.clone(), Some(id)))?,
        };
        let (folder, client, skill) = (folder.to_owned(), client.to_owned(), skill.to_owned());
        Some(Self { folder, client, skill, task, id })
    }

    /// The run under `root` that holds `path`.
    pub fn holding(path: &str, root: &str) -> Option<Self> {
        let parts: Vec<&str> = path::below(path, root)?.split('/').skip(1).take(3).collect();
        (parts.len() == 3).then(|| Self::at(&format!("{root}/{}", parts.join("/"))))?
    }

    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    /// The path of its outcome, in any letter case.
    pub fn outcome(&self) -> Option<String> {
        let entries = files::list_dir(&self.folder).ok()?;
        let entry = entries.iter().find(|e| e.is_file() && e.name.eq_ignore_ascii_case(OUTCOME))?;
        Some(self.file(&entry.name))
    }

    /// Which of the brief and the outcome are not there, in any letter case.
    pub fn lacks(&self) -> Result<Vec<&'static str>, files::FileError> {
        let entries = files::list_dir(&self.folder)?;
        let has = |name| entries.iter().any(|e| e.is_file() && e.name.eq_ignore_ascii_case(name));
        Ok([BRIEF, OUTCOME].into_iter().filter(|name| !has(name)).collect())
    }
}
