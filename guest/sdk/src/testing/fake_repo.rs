//! The `repo` import over the fake workspace. A commit is a copy of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::fake_host::{Node, WORLD, World};
use super::workspace::{WORKSPACE, context};
use crate::repo::{ChangedFile, FileState, Position, Unknown};

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Default)]
pub(super) struct Repository {
    /// Each one's name is its index.
    pub commits: Vec<Files>,
    pub branch: String,
    pub ignored: Vec<String>,
}

fn is_within(path: &str, place: &str) -> bool {
    let rest = path.strip_prefix(place.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl World {
    /// The workspace's files that are ignored, or those that are not.
    pub(super) fn files(&self, ignored: bool) -> Files {
        let is_ignored = |path| self.repository.ignored.iter().any(|place| is_within(path, place));
        let files = self.nodes.iter().filter_map(|(path, (node, _))| match node {
            Node::File(bytes) if is_within(path, WORKSPACE) && is_ignored(path) == ignored => {
                Some((path.clone(), bytes.clone()))
            }
            _ => None,
        });
        files.collect()
    }

    fn last_commit(&self, folder: &str) -> Result<&Files, Unknown> {
        let is_inside = is_within(&context().absolute(folder), WORKSPACE);
        self.repository.commits.last().filter(|_| is_inside).ok_or(Unknown::NoRepository)
    }

    fn commit(&self, name: &str) -> Result<&Files, Unknown> {
        let found = name.parse().ok().and_then(|index: usize| self.repository.commits.get(index));
        found.ok_or_else(|| Unknown::Unavailable(format!("there is no commit {name}")))
    }
}

pub fn head(folder: &str) -> Result<Position, Unknown> {
    WORLD.with_borrow(|world| {
        world.last_commit(folder)?;
        let Repository { commits, branch, .. } = &world.repository;
        Ok(Position {
            root: WORKSPACE.to_owned(),
            branch: Some(branch.clone()),
            commit: Some((commits.len() - 1).to_string()),
            pushes_to: vec![branch.clone()],
        })
    })
}

pub fn changes(
    folder: &str,
    within: &[String],
    since: Option<&str>,
    with_ignored: bool,
) -> Result<Vec<ChangedFile>, Unknown> {
    WORLD.with_borrow(|world| {
        let last = world.last_commit(folder)?;
        let earlier = since.map_or(Ok(last), |name| world.commit(name))?;
        let (now, ignored) = (world.files(false), world.files(true));
        let paths: BTreeSet<&String> =
            [last, earlier, &now, &ignored].into_iter().flat_map(Files::keys).collect();
        let changed = |path: &String| {
            let state = match (last.get(path), now.get(path)) {
                _ if ignored.contains_key(path) => with_ignored.then_some(FileState::Ignored)?,
                (None, Some(_)) => FileState::Untracked,
                (before, after) if before != after => FileState::Unstaged,
                (before, _) => (before != earlier.get(path)).then_some(FileState::Committed)?,
            };
            let modified = world.nodes.get(path).map(|(_, modified)| *modified);
            let mut hasher = DefaultHasher::new();
            (now.get(path).or(ignored.get(path)), modified).hash(&mut hasher);
            Some(ChangedFile {
                path: path.clone(),
                state,
                stamp: modified.map_or(0, |_| hasher.finish() | 1),
                modified_unix_ms: modified.unwrap_or_default(),
            })
        };
        let is_asked = |path: &&String| {
            within.is_empty() || within.iter().any(|it| is_within(path, &context().absolute(it)))
        };
        Ok(paths.into_iter().filter(is_asked).filter_map(changed).collect())
    })
}

pub fn committed(path: &str, commit: &str) -> Result<Option<Vec<u8>>, Unknown> {
    WORLD.with_borrow(|world| {
        world.last_commit(path)?;
        Ok(world.commit(commit)?.get(&context().absolute(path)).cloned())
    })
}
