//! Finds the transcripts of a project's sessions, wherever each harness keeps them.

use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::events::json;
use crate::events::lines::JsonLines;
use crate::harnesses::{AnyHarness, Scope};
use crate::store::Folders;

/// A transcript names its folder within so many lines.
const OPENING_LINES: usize = 200;

pub struct Transcript {
    pub path: PathBuf,
    pub changed: Timestamp,
}

impl Transcript {
    /// Each harness puts the session's id in the file's name.
    pub fn is_of_session(&self, id: &str) -> bool {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        !id.is_empty() && name.to_lowercase().contains(&id.to_lowercase())
    }

    /// A harness may name its folders after projects, but several paths give one name.
    pub fn is_of_project(&self, workspace: &Path) -> bool {
        let Ok(file) = File::open(&self.path) else { return false };
        let lines = JsonLines::new(file).take(OPENING_LINES).map_while(Result::ok);
        let cwd = lines.filter_map(|line| line.value.ok()).find_map(|mut line| {
            let named = ["/cwd", "/payload/cwd"].map(|pointer| json::take(&mut line, pointer));
            named.iter().find_map(|cwd| cwd.as_str().map(PathBuf::from))
        });
        cwd.map(|cwd| cwd.canonicalize().unwrap_or(cwd))
            .is_some_and(|cwd| Folders::owns(workspace, &cwd))
    }
}

/// Those of all projects, newest first, without subagents'.
pub fn of_user(folders: &Folders, harnesses: &[AnyHarness]) -> Vec<Transcript> {
    let mut found = Vec::new();
    for harness in harnesses {
        let (folder, depth) = harness.transcript_folder(&Scope::user(folders));
        let walk =
            ignore::WalkBuilder::new(folder).standard_filters(false).max_depth(Some(depth)).build();
        let files =
            walk.flatten().filter(|it| it.path().extension().is_some_and(|it| it == "jsonl"));
        found.extend(files.filter_map(|file| {
            let metadata = file.metadata().ok().filter(|it| it.is_file())?;
            Some(Transcript {
                changed: metadata.modified().ok()?.try_into().ok()?,
                path: file.into_path(),
            })
        }));
    }
    found.sort_by_key(|transcript| std::cmp::Reverse(transcript.changed));
    found
}
