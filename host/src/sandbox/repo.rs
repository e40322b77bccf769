//! The `repo` import.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Git;
use super::instance::Sandbox;
use super::stage::View;
use super::wit::repo::{ChangedFile, FileState, Host, Position, Unknown};
use crate::events::path::text;
use crate::store::worktree;

type Result<T> = std::result::Result<T, Unknown>;

impl From<String> for Unknown {
    fn from(cause: String) -> Self {
        Self::Unavailable(cause)
    }
}

impl Sandbox {
    fn real(&self, path: &str) -> PathBuf {
        let path = self.surroundings.files.folders.base().absolute(path);
        View::default().resolve_folder_of(&path).unwrap_or(path)
    }

    /// Git, and the top folder of the working tree around a path.
    fn repository(&self, path: &str) -> Result<(Arc<Git>, PathBuf)> {
        let git = self.surroundings.git.clone().map_err(str::to_owned)?;
        let path = self.real(path);
        let root =
            worktree::root(&path.canonicalize().unwrap_or(path)).ok_or(Unknown::NoRepository)?;
        Ok((git, root))
    }
}

/// The id of the commit that a name stands for.
fn commit(git: &Git, root: &Path, name: &str) -> Result<Option<String>> {
    let name = format!("{name}^{{commit}}");
    Ok(git.fields(root, &["rev-parse", "--quiet", "--verify", "--end-of-options", &name])?.pop())
}

fn known_commit(git: &Git, root: &Path, name: &str) -> Result<String> {
    Ok(commit(git, root, name)?.ok_or_else(|| format!("there is no commit {name}"))?)
}

fn short(reference: &str) -> String {
    reference.strip_prefix("refs/heads/").unwrap_or(reference).to_owned()
}

fn pushes_to(git: &Git, root: &Path, branch: &str) -> Result<Vec<String>> {
    let settings = git.settings(root)?;
    let values =
        |key: String| settings.iter().filter(move |it| it[1] == key).map(|it| it[2].as_str());
    let value = |key: &str| values(key.to_owned()).next_back();
    let of_branch = |key| value(&format!("branch.{branch}.{key}"));
    let remote = of_branch("pushremote")
        .or(value("remote.pushdefault"))
        .or(of_branch("remote"))
        .unwrap_or("origin");
    let mut refspecs: Vec<&str> = values(format!("remote.{remote}.push")).collect();
    if refspecs.is_empty() {
        refspecs.extend(match value("push.default") {
            _ if value(&format!("remote.{remote}.mirror")) == Some("true") => Some(":"),
            Some("matching") => Some(":"),
            Some("nothing") => None,
            Some("upstream" | "tracking") => of_branch("merge"),
            _ => Some("HEAD"),
        });
    }
    let mut branches = Vec::new();
    for target in refspecs.iter().filter_map(|refspec| refspec.rsplit([':', '+']).next()) {
        if target.is_empty() || target.contains('*') {
            let listed =
                git.fields(root, &["for-each-ref", "--format=%(refname)", "refs/heads"])?;
            branches.extend(listed.concat().lines().map(short));
        } else {
            branches.push(short(if target == "HEAD" { branch } else { target }));
        }
    }
    branches.retain(|name| !name.is_empty());
    Ok(branches)
}

fn changed_file(root: &Path, name: &str, state: FileState) -> ChangedFile {
    let path = root.join(name);
    let (stamp, modified) = path.symlink_metadata().map_or((0, 0), |file| {
        let mut stamp = DefaultHasher::new();
        (file.ino(), file.len(), file.ctime(), file.ctime_nsec()).hash(&mut stamp);
        (stamp.finish() | 1, file.mtime().saturating_mul(1000) + file.mtime_nsec() / 1_000_000)
    });
    ChangedFile {
        path: text(&path),
        state,
        stamp,
        modified_unix_ms: modified.try_into().unwrap_or(0),
    }
}

impl Host for Sandbox {
    fn head(&mut self, folder: String) -> Result<Position> {
        let (git, root) = self.repository(&folder)?;
        let branch =
            git.fields(&root, &["symbolic-ref", "--quiet", "HEAD"])?.pop().map(|it| short(&it));
        Ok(Position {
            commit: commit(&git, &root, "HEAD")?,
            pushes_to: pushes_to(&git, &root, branch.as_deref().unwrap_or_default())?,
            branch,
            root: text(&root),
        })
    }

    fn changes(
        &mut self,
        folder: String,
        within: Vec<String>,
        since: Option<String>,
        with_ignored: bool,
    ) -> Result<Vec<ChangedFile>> {
        let (git, root) = self.repository(&folder)?;
        let paths: Vec<PathBuf> = within.iter().map(|path| self.real(path)).collect();
        let is_whole = paths.is_empty() || paths.iter().any(|path| root.starts_with(path));
        let inner: Vec<String> =
            paths.iter().filter_map(|path| path.strip_prefix(&root).ok()).map(text).collect();
        if !is_whole && inner.is_empty() {
            return Ok(Vec::new());
        }
        let ask = |words: Vec<&str>| {
            let inner = inner.iter().map(String::as_str).filter(|_| !is_whole);
            git.fields(
                &root,
                &words
                    .into_iter()
                    .chain(["-z", "--no-renames", "--"])
                    .chain(inner)
                    .collect::<Vec<_>>(),
            )
        };

        let mut states = BTreeMap::new();
        if let Some(since) = since {
            let since = known_commit(&git, &root, &since)?;
            let names = ask(vec!["diff-tree", "-r", "--name-only", &since, "HEAD"])?;
            states.extend(names.into_iter().map(|name| (name, FileState::Committed)));
        }
        let options = git.without_filters(&root)?;
        let ignored = if with_ignored { "--ignored=matching" } else { "--ignored=no" };
        // Looking into a submodule would run what that configures.
        let status = [
            "status",
            "--porcelain",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            ignored,
        ];
        for line in ask(options.iter().map(String::as_str).chain(status).collect())? {
            let state = match line.as_bytes() {
                [b'?', ..] => FileState::Untracked,
                [b'!', ..] => FileState::Ignored,
                [b' ', ..] => FileState::Unstaged,
                [_, b' ', ..] => FileState::Staged,
                _ => FileState::StagedAndUnstaged,
            };
            states.extend(line.get(3..).map(|name| (name.to_owned(), state)));
        }
        // Git also lists ignored folders beside those that were asked about.
        let is_asked =
            |file: PathBuf| paths.iter().any(|it| file.starts_with(it) || it.starts_with(&file));
        states.retain(|name, state| {
            is_whole || *state != FileState::Ignored || is_asked(root.join(name))
        });
        Ok(states.iter().map(|(name, state)| changed_file(&root, name, *state)).collect())
    }

    fn committed(&mut self, path: String, commit: String) -> Result<Option<Vec<u8>>> {
        let file = self.real(&path);
        let (git, root) = self.repository(&text(file.parent().unwrap_or(&file)))?;
        if !self.surroundings.files.access().reads(&file) {
            return Err(format!("the policy may not read {path}").into());
        }
        let name = text(file.strip_prefix(&root).unwrap_or(&file));
        let name = format!("{}:{name}", known_commit(&git, &root, &commit)?);
        let Some(blob) = git.fields(&root, &["rev-parse", "--quiet", "--verify", &name])?.pop()
        else {
            return Ok(None);
        };
        Ok(git.ask(&root, &["cat-file", "blob", &blob])?.map(|bytes| bytes.to_vec()))
    }
}
