//! Which of a workspace's files are no part of the work: what git ignores, and tools' own folders.

use std::rc::Rc;

use harness_policy::files;
use policy_common::text;

use crate::project::Project;

/// Written by tools at any time, and often not listed in `.gitignore`.
const TOOL_FOLDERS: [&str; 6] = [".git", ".claude", ".codex", ".pi", "node_modules", "__pycache__"];

struct Pattern {
    /// From the workspace.
    glob: String,
    negated: bool,
    folders_only: bool,
}

/// The rules that hold in one folder.
#[derive(Clone, Default)]
pub struct Ignored(Vec<Rc<[Pattern]>>);

impl Ignored {
    /// Adds the `.gitignore` of a folder, given as `a/b/` or, for the workspace, as nothing.
    pub fn entering(mut self, folder: &str) -> Self {
        let contents = files::read(&format!("{folder}.gitignore")).unwrap_or_default();
        let contents = String::from_utf8_lossy(&contents);
        let base = escape(folder, "\\*?[]{}!");
        self.0.push(text::lines(&contents).filter_map(|(_, line)| pattern(&base, line)).collect());
        self
    }

    pub fn has(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let mut latest_first = self.0.iter().flat_map(|patterns| patterns.iter()).rev();
        let deciding = |pattern: &&Pattern| {
            (is_folder || !pattern.folders_only) && fast_glob::glob_match(&pattern.glob, path)
        };
        TOOL_FOLDERS.contains(&name) || latest_first.find(deciding).is_some_and(|it| !it.negated)
    }
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn pattern(base: &str, line: &str) -> Option<Pattern> {
    let line = Some(line.trim_end()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
    let name = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
    let depth = if name.contains('/') { "" } else { "**/" };
    Some(Pattern {
        glob: format!("{base}{depth}{}", escape(name.trim_start_matches('/'), "{}")),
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
    let mut ignored = Ignored::default().entering("");
    for (end, _) in relative.match_indices('/') {
        if ignored.has(&relative[..end], true) {
            return None;
        }
        ignored = ignored.entering(&relative[..=end]);
    }
    let is_folder = files::stat(path).is_ok_and(|entry| entry.is_dir());
    (!ignored.has(relative, is_folder)).then_some(relative)
}
