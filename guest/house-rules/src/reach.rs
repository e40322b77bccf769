//! Which of a rule's files a path in a call stands for. It may be a folder, or hold wildcards.

use harness_policy::Context;
use harness_policy::files::{self, Entry};

use crate::patterns::glob::{Glob, Globs, below};

/// Past this many entries a walk gives up, and the look after the call has to do.
const MAX_VISITS: usize = 5000;
const NEVER_WALKED: [&str; 2] = [".git", "node_modules"];

/// The files below a folder, through the folders that `enters` accepts.
pub fn walk(top: &str, enters: &dyn Fn(&str) -> bool) -> Vec<(String, Entry)> {
    let (mut folders, mut found, mut visits) = (vec![top.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.pop().filter(|_| visits < MAX_VISITS) {
        for entry in files::list_dir(&folder).unwrap_or_default() {
            let path = format!("{}/{}", folder.trim_end_matches('/'), entry.name);
            visits += 1;
            if !entry.is_dir() || entry.link_target.is_some() {
                found.push((path, entry));
            } else if !NEVER_WALKED.contains(&entry.name.as_str()) && enters(&path) {
                folders.push(path);
            }
        }
    }
    found
}

/// A file on disk that both the rule and the call's path cover.
fn on_disk(globs: &Globs, path: &Glob, counts: &dyn Fn(&Glob, &str) -> bool) -> Option<String> {
    globs.included.iter().find_map(|glob| {
        let top = match below(&glob.root, &path.root) {
            Some(_) => &glob.root,
            None => below(&path.root, &glob.root).map(|_| &path.root)?,
        };
        let enters = |folder: &str| glob.leads_through(folder) && path.leads_through(folder);
        let files = if enters(top) { walk(top, &enters) } else { Vec::new() };
        let mut files = files.into_iter().map(|(file, _)| file);
        files.find(|file| path.matches(file) && globs.matches(file) && counts(glob, file))
    })
}

/// The top of a glob's files, where the call's path is that or a folder above it.
fn covered_root<'g>(globs: &'g Globs, path: &'g Glob) -> impl Iterator<Item = &'g Glob> {
    let is_covered = |glob: &&Glob| path.matches(&glob.root) && globs.matches(&glob.root);
    globs.included.iter().filter(is_covered)
}

pub fn written(globs: &Globs, path: &str, is_removed: bool) -> Option<String> {
    if globs.matches(path) {
        return Some(path.to_owned());
    }
    let path = Glob::of_call(path);
    // A write to a folder, as by `cp x src`, may leave the files in it alone.
    let counts = |file: &str| is_removed || path.ends_at(file);
    let root = covered_root(globs, &path).find(|glob| counts(&glob.root));
    let may_be_many = is_removed || path.has_wildcards();
    root.map(|glob| glob.root.clone())
        .or_else(|| may_be_many.then(|| on_disk(globs, &path, &|_, file| counts(file)))?)
}

/// A read of a folder is a search or a copy. One of the whole project does not count.
pub fn read(cx: &Context, globs: &Globs, path: &str) -> Option<String> {
    if globs.matches(path) {
        return Some(path.to_owned());
    }
    let path = Glob::of_call(path);
    let is_project = below(&cx.workspace, &path.root).is_some();
    if is_project && !path.has_wildcards() {
        return None;
    }
    let root = covered_root(globs, &path).find(|glob| match is_project {
        true => path.ends_at(&glob.root) && !files::stat(&glob.root).is_ok_and(|it| it.is_dir()),
        false => true,
    });
    let counts = |glob: &Glob, file: &str| {
        let is_in_own_folder =
            file.rsplit_once('/').is_some_and(|(folder, _)| path.ends_at(folder));
        let is_anchored = below(&cx.workspace, &glob.root).is_none();
        path.ends_at(file) || !is_project && (is_in_own_folder || is_anchored)
    };
    root.map(|glob| glob.root.clone()).or_else(|| on_disk(globs, &path, &counts))
}
