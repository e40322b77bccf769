//! Finds the skills below a folder, as the harnesses do.

use harness_policy::files::{self, Entry};

use crate::skill::FILE_NAME;

/// Deeper than skills are kept, and the end of any loop of links.
const MAX_DEPTH: usize = 16;
const MAX_FOLDERS: usize = 10_000;

/// The list is sorted, so `SKILL.md` comes before its other spellings.
pub fn skill_among(entries: &[Entry]) -> Option<&Entry> {
    entries.iter().find(|entry| entry.is_file() && entry.name.eq_ignore_ascii_case(FILE_NAME))
}

/// Each skill's file, in any letter case and in order.
pub fn skills_below(root: &str) -> Vec<String> {
    let mut found = Vec::new();
    folders_below(root, |folder, entries| {
        found.extend(skill_among(entries).map(|file| format!("{folder}/{}", file.name)));
    });
    found
}

/// Visits each folder before those in it. A skill's own subfolders are not searched.
pub fn folders_below(root: &str, mut visit: impl FnMut(&str, &[Entry])) {
    let mut pending = vec![(root.to_owned(), 0)];
    let mut linked = Vec::new();
    for _ in 0..MAX_FOLDERS {
        let Some((folder, depth)) = pending.pop() else { break };
        let entries = files::list_dir(&folder).unwrap_or_default();
        visit(&folder, &entries);
        if skill_among(&entries).is_some() {
            continue;
        }
        for entry in entries.into_iter().rev().filter(|entry| entry.is_dir() && depth < MAX_DEPTH) {
            let is_loop = entry.link_target.as_ref().is_some_and(|target| {
                linked.contains(target) || format!("{folder}/").starts_with(&format!("{target}/"))
            });
            if !is_loop && entry.name != "node_modules" && entry.name != ".git" {
                linked.extend(entry.link_target);
                pending.push((format!("{folder}/{}", entry.name), depth + 1));
            }
        }
    }
}
