//! Which of a workspace's files are no part of the work: what git ignores, and tools' own folders.

use std::rc::Rc;

use harness_policy::files;
use policy_common::text;

use crate::project::Project;

/// Written by tools at any time, and often not listed in `.gitignore`.
const TOOL_FOLDERS: [&str; 6] = [".git", ".claude", ".codex", ".pi", "node_modules", "__pycache__"];
/// What editors and file browsers leave. People list it in their own git settings, out of our reach.
const LITTER: &str = ".DS_Store\n.idea/\n.*.sw[a-p]\n*~\n.#*";

struct Pattern {
    glob: String,
    /// The plain text at the glob's ends, which rules out most names at little cost.
    start: String,
    end: String,
    /// Where its folder ends in a path, if it matches from there and not just a name.
    anchor: Option<usize>,
    negated: bool,
    folders_only: bool,
}

/// The rules that hold in one folder.
#[derive(Clone)]
pub struct Ignored(Vec<Rc<[Pattern]>>);

impl Ignored {
    /// What is no part of the work even where git lists it.
    pub fn litter() -> Self {
        Self(Vec::new()).adding("", LITTER.as_bytes())
    }

    /// The rules that come before any `.gitignore`.
    pub fn everywhere() -> Self {
        let excluded = files::read(".git/info/exclude").unwrap_or_default();
        Self::litter().adding("", &excluded)
    }

    /// Adds the `.gitignore` of a folder, given as `a/b/` or, for the workspace, as nothing.
    pub fn entering(self, folder: &str) -> Self {
        self.adding(folder, &files::read(&format!("{folder}.gitignore")).unwrap_or_default())
    }

    fn adding(mut self, folder: &str, contents: &[u8]) -> Self {
        let contents = String::from_utf8_lossy(contents);
        self.0.push(text::lines(&contents).filter_map(|(_, line)| pattern(folder, line)).collect());
        self
    }

    /// Whether it has the file, or a folder above it.
    pub fn has_part_of(&self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| self.has(&path[..end], true))
            || self.has(path, false)
    }

    pub fn has(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let mut latest_first = self.0.iter().flat_map(|patterns| patterns.iter()).rev();
        let deciding = |pattern: &&Pattern| {
            let subject = pattern.anchor.map_or(name, |anchor| &path[anchor..]);
            (is_folder || !pattern.folders_only) && pattern.matches(subject)
        };
        TOOL_FOLDERS.contains(&name) || latest_first.find(deciding).is_some_and(|it| !it.negated)
    }
}

impl Pattern {
    fn matches(&self, subject: &str) -> bool {
        let (bytes, start, end) = (subject.as_bytes(), self.start.as_bytes(), self.end.as_bytes());
        start.iter().zip(bytes).all(|(a, b)| a == b)
            && end.iter().rev().zip(bytes.iter().rev()).all(|(a, b)| a == b)
            && fast_glob::glob_match(&self.glob, subject)
    }
}

fn pattern(folder: &str, line: &str) -> Option<Pattern> {
    const SPECIAL: [char; 5] = ['*', '?', '[', ']', '\\'];
    let line = Some(line.trim_end()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
    let name = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
    let glob = name.trim_start_matches('/');
    Some(Pattern {
        glob: glob.replace('{', "\\{").replace('}', "\\}"),
        start: glob.split(SPECIAL).next()?.to_owned(),
        end: glob.rsplit(SPECIAL).next()?.trim_start_matches('/').to_owned(),
        anchor: name.contains('/').then_some(folder.len()),
        negated: line.starts_with('!'),
        folders_only: line.ends_with('/'),
    })
}

/// An absolute path as seen from the workspace, if it is part of the work.
pub fn project_file<'a>(project: Project, path: &'a str) -> Option<&'a str> {
    let relative = project.cx.relative(path);
    if relative == path || project.is_paperwork(path) {
        return None;
    }
    let mut ignored = Ignored::everywhere().entering("");
    for (end, _) in relative.match_indices('/') {
        if ignored.has(&relative[..end], true) {
            return None;
        }
        ignored = ignored.entering(&relative[..=end]);
    }
    let is_folder = files::stat(path).is_ok_and(|entry| entry.is_dir());
    (!ignored.has(relative, is_folder)).then_some(relative)
}
