//! The project's files as they stand, which shows an edit whoever made it.

use std::collections::{BTreeSet, VecDeque};

use harness_policy::files::{self, Entry};
use harness_policy::repo::{self, ChangedFile, Changes, FileState};
use serde::{Deserialize, Serialize};

use crate::ignore::Ignored;
use crate::project::{Project, within};

/// Keeps a walk within an event's time.
const MAX_ENTRIES: usize = 20_000;
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// What a list of files holds. Only lists with one basis can be compared.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    /// Every file, for want of git.
    #[default]
    Walk,
    /// The files that differ from this commit; all of them before the first commit.
    Git(Option<String>),
}

pub struct File {
    pub path: String,
    /// Git's stamp, or the size.
    pub mark: u64,
    pub modified: u64,
    pub is_untracked: bool,
}

/// The files, or why they cannot be seen.
pub type Seen<T> = Result<T, String>;

impl File {
    fn new(path: String, entry: &Entry) -> Self {
        Self { path, mark: entry.size, modified: entry.modified_unix_ms, is_untracked: true }
    }

    pub fn at(path: &str) -> Option<Self> {
        let entry = files::stat(path).ok().filter(|entry| !entry.is_dir())?;
        Some(Self::new(path.to_owned(), &entry))
    }
}

/// The files on the best basis that there is now.
pub fn first_look(project: Project) -> Seen<(Basis, Vec<File>)> {
    let by_git = git_basis(project).and_then(|basis| Ok((look(project, &basis)?, basis)));
    match by_git {
        Ok((files, basis)) => Ok((basis, files)),
        Err(cause) => match walk(project) {
            Ok(files) => Ok((Basis::Walk, files)),
            Err(too_large) => Err(format!("{too_large} ({cause})")),
        },
    }
}

pub fn git_basis(project: Project) -> Seen<Basis> {
    let workspace = &project.cx.workspace;
    let head = repo::head(workspace).map_err(|unknown| unknown.cause().to_owned())?;
    if head.root != *workspace {
        let places = std::slice::from_ref(workspace);
        let listed = Changes::around(workspace).within(places).with_ignored().list();
        let hides_all = |file: &ChangedFile| {
            file.state == FileState::Ignored && within(workspace, file.path.trim_end_matches('/'))
        };
        if listed.map_err(|unknown| unknown.cause().to_owned())?.iter().any(hides_all) {
            return Err(format!("the repository at {} ignores it", head.root));
        }
    }
    Ok(Basis::Git(head.commit))
}

pub fn look(project: Project, basis: &Basis) -> Seen<Vec<File>> {
    match basis {
        Basis::Walk => walk(project),
        Basis::Git(commit) => changed(project, &project.cx.workspace, commit.as_deref()),
    }
}

fn changed(project: Project, folder: &str, since: Option<&str>) -> Seen<Vec<File>> {
    let places = [folder.to_owned()];
    let question = Changes::around(folder).within(&places);
    let listed = since.into_iter().fold(question, Changes::since).list();
    let listed = listed.map_err(|unknown| unknown.cause().to_owned())?;
    let untracked = listed.iter().filter(|file| file.state == FileState::Untracked);
    let caches: Vec<_> = untracked.filter_map(|file| file.path.strip_suffix(CACHE_TAG)).collect();
    let (litter, paperwork) = (Ignored::litter(), project.paperwork());
    let (mut found, mut inner) = (Vec::new(), submodules(folder));
    for file in &listed {
        let absolute = file.path.trim_end_matches('/');
        let path = project.cx.relative(absolute);
        if paperwork.iter().any(|folder| within(absolute, folder))
            || caches.iter().any(|cache| cache.ends_with('/') && absolute.starts_with(cache))
            || litter.has_part_of(path)
        {
            continue;
        }
        if !file.path.ends_with('/') {
            found.push(File {
                path: path.to_owned(),
                mark: file.stamp,
                modified: file.modified_unix_ms,
                is_untracked: file.state == FileState::Untracked,
            });
        } else if absolute != folder {
            inner.insert(absolute.to_owned());
        }
    }
    for folder in inner.iter().filter(|folder| holds_repository(folder)) {
        found.extend(changed(project, folder, None)?);
    }
    Ok(found)
}

/// Git is not asked to look into these.
fn submodules(folder: &str) -> BTreeSet<String> {
    let contents = files::read(&format!("{folder}/.gitmodules")).unwrap_or_default();
    let contents = String::from_utf8_lossy(&contents);
    let settings = contents.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"));
    let paths = paths.map(|(_, path)| path.trim().trim_matches('"'));
    let leads_down = |path: &&str| path.split('/').all(|name| !matches!(name, "" | "." | ".."));
    paths.filter(leads_down).map(|path| format!("{folder}/{path}")).collect()
}

/// A submodule or a nested clone is part of the project; another worktree is not.
fn holds_repository(folder: &str) -> bool {
    match files::read(&format!("{folder}/.git")) {
        Ok(link) => {
            let link = String::from_utf8_lossy(&link);
            link.trim_end().rsplit('/').nth(1) != Some("worktrees")
        }
        Err(error) => !error.is_not_found(),
    }
}

fn walk(project: Project) -> Seen<Vec<File>> {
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
        if holds(CACHE_TAG) {
            continue;
        }
        seen += entries.len();
        if seen > MAX_ENTRIES {
            return Err(format!(
                "the project has over {MAX_ENTRIES} files, too many to watch without git"
            ));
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
    }
    Ok(found)
}

pub fn digest(files: &[File]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for file in files {
        hasher.update(file.path.as_bytes());
        hasher.update(&file.mark.to_le_bytes());
        hasher.update(&file.modified.to_le_bytes());
    }
    hasher.finalize()
}
