//! Finds transcripts: wherever each harness keeps them, in a folder, and those of a session's subagents.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::{Reader, compressed, time_of};
use crate::events::lines::JsonLines;
use crate::events::{EventKind, json};
use crate::harnesses::{AnyHarness, Scope};
use crate::store::Folders;
use crate::text::count;

/// A transcript names its folder within so many lines.
const OPENING_LINES: usize = 200;
/// `NAME.jsonl` has its subagents' transcripts under `NAME/subagents`.
const SUBAGENTS: &str = "subagents";

pub struct Transcript {
    pub path: PathBuf,
    pub changed: Timestamp,
    harness: AnyHarness,
}

impl Transcript {
    /// Each harness puts the session's id in the file's name, or its folder's.
    pub fn is_of_session(&self, id: &str) -> bool {
        let id = id.to_lowercase();
        let mut names = self.path.iter().rev().map(|name| name.to_string_lossy().to_lowercase());
        let (file, folder) = (names.next().unwrap_or_default(), names.next());
        !id.is_empty() && (file.trim_end_matches(".jsonl").contains(&id) || folder == Some(id))
    }

    /// A harness may name its folders after projects, but several paths give one name.
    fn cwd(&self) -> Option<PathBuf> {
        let cwd = self.harness.project_of(&self.path).or_else(|| {
            opening_lines(&self.path).flatten().find_map(|mut line| {
                let named = ["/cwd", "/payload/cwd"].map(|pointer| json::take(&mut line, pointer));
                named.iter().find_map(|cwd| cwd.as_str().map(PathBuf::from))
            })
        });
        cwd.map(|cwd| cwd.canonicalize().unwrap_or(cwd))
    }

    pub fn is_of_project(&self, workspace: &Path) -> bool {
        self.cwd().is_some_and(|cwd| Folders::owns(workspace, &cwd))
    }

    /// Whether it is of the project in any worktree of its repository. `None` where damage hides that.
    pub fn is_of_repository(&self, folders: &Folders) -> Option<bool> {
        let owned = |cwd: PathBuf| Some(Folders::owns(&folders.workspace_around(&cwd)?, &cwd));
        match self.cwd() {
            Some(cwd) => Some(owned(cwd).unwrap_or_default()),
            None => opening_lines(&self.path).all(|line| line.is_some()).then_some(false),
        }
    }
}

/// Those of all projects that are plain text, newest first, without subagents'.
pub fn of_user(folders: &Folders, harnesses: &[AnyHarness]) -> Vec<Transcript> {
    let (mut found, _) = with_compressed(folders, harnesses);
    found.retain(|it| it.path.extension().is_some_and(|ending| ending == "jsonl"));
    found
}

/// As [`of_user`], with the compressed ones, and with the folders that cannot be read.
pub fn with_compressed(
    folders: &Folders,
    harnesses: &[AnyHarness],
) -> (Vec<Transcript>, Vec<ignore::Error>) {
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for harness in harnesses {
        let folder = harness.transcript_folder(&Scope::user(folders));
        let Some((folder, depth)) = folder.filter(|(folder, _)| folder.exists()) else { continue };
        let walk =
            ignore::WalkBuilder::new(folder).standard_filters(false).max_depth(Some(depth)).build();
        let entries = walk.filter_map(|entry| entry.map_err(|fault| faults.push(fault)).ok());
        let files = entries.filter(|it| without_ending(it.path()).is_some());
        found.extend(files.filter_map(|file| {
            let metadata = file.metadata().ok().filter(|it| it.is_file())?;
            Some(Transcript {
                changed: metadata.modified().ok()?.try_into().ok()?,
                path: file.into_path(),
                harness: *harness,
            })
        }));
    }
    found.sort_by_key(|transcript| std::cmp::Reverse(transcript.changed));
    (found, faults)
}

/// The sessions at some paths.
#[derive(Default)]
pub struct Found {
    pub sessions: Vec<PathBuf>,
    /// Folders that cannot be read, or have no session.
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
}

/// Each file that is named, and the sessions in each folder.
pub fn at(paths: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for named in paths {
        if !named.is_dir() {
            found.sessions.push(named.clone());
            continue;
        }
        let (before, mut others) = (found.sessions.len(), Vec::new());
        for file in under(named) {
            match file {
                Ok(file) if holds_no_session(&file) => others.push(file),
                Ok(file) => found.sessions.push(file),
                Err(error) => found.faults.push(format!("cannot read {error}")),
            }
        }
        if let Some(first) = others.first() {
            let (files, first) = (count(others.len(), "file"), first.display());
            found.warnings.push(format!("passed over {files} with no session, such as {first}"));
        }
        if found.sessions.len() == before {
            let folder = named.display();
            found.faults.push(format!("{folder} has no session in a .jsonl or .jsonl.zst file"));
        }
    }
    let mut seen = HashSet::new();
    found.sessions.retain(|file| seen.insert(file.canonicalize().unwrap_or(file.clone())));
    found
}

/// `None` stands for what cannot be read.
fn opening_lines(file: &Path) -> impl Iterator<Item = Option<Value>> {
    let lines = File::open(file).and_then(compressed::plain).map(JsonLines::new);
    let unopened = lines.is_err().then_some(None);
    let lines = lines.into_iter().flatten().take(OPENING_LINES);
    lines.map(|line| line.ok()?.value.ok()).chain(unopened)
}

pub fn began(file: &Path) -> Option<Timestamp> {
    opening_lines(file).flatten().find_map(|line| time_of(&line))
}

/// Whether the file is sound JSON of some other kind. A damaged one may be a session, and is to be reported.
pub fn holds_no_session(file: &Path) -> bool {
    let mut reader = Reader::default();
    opening_lines(file).all(|line| {
        let Some(line) = line else { return false };
        let is_named_as_event = line["type"].as_str().is_some_and(|it| it.starts_with("tool_"));
        let events = reader.read(line).unwrap_or_default();
        !is_named_as_event
            && reader.harness().is_none()
            && reader.recording.unread_calls == 0
            && events.iter().all(|event| matches!(event.kind, EventKind::Unknown(_)))
    })
}

/// A `.jsonl` or `.jsonl.zst` file's path without that ending.
fn without_ending(file: &Path) -> Option<PathBuf> {
    let without = |file: &Path, ending| {
        file.extension()?.eq_ignore_ascii_case(ending).then(|| file.with_extension(""))
    };
    without(without(file, "zst").as_deref().unwrap_or(file), "jsonl")
}

fn has_transcript(stem: &Path) -> bool {
    ["jsonl", "jsonl.zst"].iter().any(|ending| stem.with_added_extension(ending).is_file())
}

/// The `.jsonl` and `.jsonl.zst` files at any depth, by name. A session's subagents go with it, and are left out.
fn under(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        entry.file_name() != SUBAGENTS || !entry.path().parent().is_some_and(has_transcript)
    });
    let paths = walk.build().map(|entry| entry.map(ignore::DirEntry::into_path));
    paths.filter(|path| {
        // A link to nothing is kept, to be named as unreadable.
        let is_file = |path: &Path| path.is_file() || !path.exists();
        path.as_ref().ok().is_none_or(|path| without_ending(path).is_some() && is_file(path))
    })
}

pub fn subagents_of(file: &Path) -> Vec<PathBuf> {
    let folder = without_ending(file).map(|stem| stem.join(SUBAGENTS)).filter(|it| it.is_dir());
    // The folder stands for what cannot be listed in it, and is then named as unreadable.
    let files = folder.iter().flat_map(|it| under(it).map(|file| file.unwrap_or(it.clone())));
    files.filter(|file| !holds_no_session(file)).collect()
}
