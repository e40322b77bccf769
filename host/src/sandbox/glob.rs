//! The globs of manifests and grants, which start at the workspace, `/`, `~/` or `$harness/`.

use std::fs;
use std::path::{Path, PathBuf};

use fast_glob::glob_match;

use crate::store::Folders;

/// Bounds the search for a `**` in a large project.
const MAX_VISITS: usize = 20_000;
const NEVER_SEARCHED: [&str; 3] = [".git", "node_modules", "target"];

#[derive(Clone, Debug)]
pub struct Glob {
    /// The part before the first wildcard.
    pub root: PathBuf,
    pattern: String,
    /// The glob begins with `**/`.
    floats: bool,
}

fn is_literal(segment: &str) -> bool {
    !segment.contains(['*', '?', '[', '{', '\\'])
}

/// A leading `!` is a character here, where the matcher would take it for negation.
fn matches(pattern: &str, text: &[u8]) -> bool {
    if pattern.starts_with('!') {
        glob_match(format!("\\{pattern}"), text)
    } else {
        glob_match(pattern, text)
    }
}

impl Glob {
    pub fn new(glob: &str, folders: &Folders) -> Self {
        let segments: Vec<&str> = glob.split('/').collect();
        let (root, pattern) =
            segments.split_at(segments.iter().take_while(|segment| is_literal(segment)).count());
        let root = match root {
            ["$harness", rest @ ..] => {
                crate::events::path::clean(&folders.harness_dir.join(rest.join("/")))
            }
            [""] if glob.starts_with('/') => PathBuf::from("/"),
            _ => folders.base().absolute(&root.join("/")),
        };
        Self { root, pattern: pattern.join("/"), floats: glob.starts_with("**/") }
    }

    /// As `new`, where `$own/` is this policy's folder.
    pub fn of_policy(glob: &str, folders: &Folders, policy: &str) -> Self {
        match glob.strip_prefix("$own/") {
            Some(rest) => {
                Self { root: folders.own_dir(policy), pattern: rest.to_owned(), floats: false }
            }
            None => Self::new(glob, folders),
        }
    }

    pub fn matches(&self, path: &Path) -> bool {
        let Ok(rest) = path.strip_prefix(&self.root) else { return false };
        match rest.as_os_str().as_encoded_bytes() {
            [] => matches!(self.pattern.as_str(), "" | "**"),
            rest => matches(&self.pattern, rest),
        }
    }

    /// Whether everything below this folder is sure to match.
    pub fn covers(&self, folder: &Path) -> bool {
        self.pattern == "**" && folder.starts_with(&self.root)
    }

    /// Matches in any letter case, and outside the workspace too where the glob begins with `**`.
    pub fn selects(&self, path: &Path) -> bool {
        // By bytes, since `check` asks this of every glob for every file, and `Path` parses slowly.
        let [path, root] = [path, &self.root].map(|path| path.as_os_str().as_encoded_bytes());
        let root = root.strip_suffix(b"/").unwrap_or(root);
        let below = path.split_at_checked(root.len()).filter(|(start, rest)| {
            start.eq_ignore_ascii_case(root) && matches!(rest, [] | [b'/', ..])
        });
        match below.map(|(_, rest)| rest).or(self.floats.then_some(path)) {
            None => false,
            Some([] | [_]) => matches!(self.pattern.as_str(), "" | "**"),
            Some([_, rest @ ..]) => {
                matches(&self.pattern.to_ascii_lowercase(), &rest.to_ascii_lowercase())
            }
        }
    }

    /// Whether a match could lie below this folder.
    pub fn leads_through(&self, folder: &Path) -> bool {
        let Ok(rest) = folder.strip_prefix(&self.root) else {
            return self.root.starts_with(folder);
        };
        let mut segments = self.pattern.split('/').filter(|segment| !segment.is_empty());
        for name in rest {
            match segments.next() {
                Some("**") => return true,
                Some(segment) if matches(segment, name.as_encoded_bytes()) => {}
                _ => return false,
            }
        }
        segments.next().is_some()
    }

    /// Whether anything on disk matches.
    pub fn exists(&self) -> bool {
        let segments: Vec<&str> =
            self.pattern.split('/').filter(|segment| !segment.is_empty()).collect();
        exists_below(&self.root, &segments, &mut { MAX_VISITS })
    }
}

fn exists_below(path: &Path, segments: &[&str], visits: &mut usize) -> bool {
    let Some((&segment, rest)) = segments.split_first() else { return path.exists() };
    if is_literal(segment) {
        return exists_below(&path.join(segment), rest, visits);
    }
    if segment == "**" && !rest.is_empty() && exists_below(path, rest, visits) {
        return true;
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        let Some(left) = visits.checked_sub(1) else { return false };
        *visits = left;
        let (name, kind) = (entry.file_name(), entry.file_type());
        let found = match segment {
            "**" if rest.is_empty() => true,
            "**" => {
                kind.is_ok_and(|kind| kind.is_dir())
                    && !NEVER_SEARCHED.iter().any(|skipped| name == *skipped)
                    && exists_below(&entry.path(), segments, visits)
            }
            _ if !rest.is_empty() && kind.is_ok_and(|kind| kind.is_file()) => false,
            _ => {
                matches(segment, name.as_encoded_bytes())
                    && exists_below(&entry.path(), rest, visits)
            }
        };
        if found {
            return true;
        }
    }
    false
}
