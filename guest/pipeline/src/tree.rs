//! The sizes and times of the project's files, which show an edit whoever made it.

use std::collections::VecDeque;

use harness_policy::files::{self, Entry};

use crate::ignore::Ignored;
use crate::project::Project;

/// Keeps a scan within an event's time.
const MAX_ENTRIES: usize = 20_000;

pub struct File {
    pub path: String,
    size: u64,
    pub modified: u64,
}

impl File {
    fn new(path: String, entry: &Entry) -> Self {
        Self { path, size: entry.size, modified: entry.modified_unix_ms }
    }

    pub fn at(path: &str) -> Option<Self> {
        let entry = files::stat(path).ok().filter(|entry| !entry.is_dir())?;
        Some(Self::new(path.to_owned(), &entry))
    }
}

/// The project's files, nearest to the root first.
pub fn scan(project: Project) -> Vec<File> {
    let (mut found, mut seen) = (Vec::new(), 0);
    let mut folders = VecDeque::from([(String::new(), Ignored::everywhere())]);
    while let Some((folder, mut ignored)) = folders.pop_front() {
        let absolute = format!("{}/{folder}", project.cx.workspace);
        let absolute = absolute.trim_end_matches('/');
        if project.is_paperwork(absolute) {
            continue;
        }
        let entries = files::list_dir(absolute).unwrap_or_default();
        let holds = |name: &str| entries.iter().any(|entry| entry.name == name);
        if holds("CACHEDIR.TAG") {
            continue;
        }
        if holds(".gitignore") {
            ignored = ignored.entering(&folder);
        }
        for entry in &entries {
            let path = format!("{folder}{}", entry.name);
            let is_folder = entry.is_dir() && entry.link_target.is_none();
            match (ignored.has(&path, is_folder), is_folder) {
                (true, _) => {}
                (false, true) => folders.push_back((path + "/", ignored.clone())),
                (false, false) => found.push(File::new(path, entry)),
            }
        }
        seen += entries.len();
        if seen >= MAX_ENTRIES {
            break;
        }
    }
    found
}

pub fn digest(files: &[File]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for file in files {
        hasher.update(file.path.as_bytes());
        hasher.update(&file.size.to_le_bytes());
        hasher.update(&file.modified.to_le_bytes());
    }
    hasher.finalize()
}
