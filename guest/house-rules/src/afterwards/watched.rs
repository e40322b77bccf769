//! The files that the rules care about, and what is remembered of each.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use harness_policy::repo::{ChangedFile, Changes, FileState, Unknown};
use harness_policy::{Context, files};
use serde::{Deserialize, Serialize};

use crate::line::Line;
use crate::patterns::glob::{Globs, below};
use crate::patterns::text::{Counts, Search, count};
use crate::settings::{HouseRules, Rule, Trigger};
use crate::{digest, reach};

/// So much is read or searched in one look, to keep within a hook's deadline.
const MAX_BYTES: usize = 16 << 20;
const MAX_FILE_BYTES: usize = 2 << 20;
/// The different matches of one file that are remembered.
const MAX_MATCHES: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    /// None where the file was not read.
    pub digest: Option<u64>,
    /// The matches of each text rule that has any, by its key. None where the file was not searched.
    pub matches: Option<BTreeMap<u32, Counts>>,
}

impl Contents {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.digest.is_some() && self.digest == other.digest
    }

    pub fn counts(&self, key: u32) -> Option<Counts> {
        Some(self.matches.as_ref()?.get(&key).cloned().unwrap_or_default())
    }
}

pub struct Watch<'a> {
    pub rule: Rule<'a>,
    globs: Globs,
    search: OnceCell<Option<Search>>,
}

impl Watch<'_> {
    pub fn key(&self) -> u32 {
        digest(self.rule.id) as u32
    }

    pub fn covers(&self, file: &ChangedFile) -> bool {
        self.globs.matches(&file.path)
            && (file.state != FileState::Ignored || self.rule.trigger == Trigger::Edit)
    }

    /// Compiled when a file first needs it.
    pub fn search(&self) -> Option<&Search> {
        self.search.get_or_init(|| Search::new(self.rule).ok()).as_ref()
    }

    pub fn globs(&self) -> &Globs {
        &self.globs
    }
}

pub struct Watched<'a> {
    pub watches: Vec<Watch<'a>>,
    bytes_left: Cell<usize>,
}

impl<'a> Watched<'a> {
    pub fn new(cx: &Context, rules: &'a HouseRules) -> Self {
        let watch = |rule: Rule<'a>| {
            let unless = if rule.trigger == Trigger::Edit { &rule.unless[..] } else { &[] };
            Some(Watch {
                rule,
                globs: Globs::new(cx, rule.watched()?, unless),
                search: OnceCell::new(),
            })
        };
        Self { watches: rules.all().filter_map(watch).collect(), bytes_left: Cell::new(MAX_BYTES) }
    }

    pub fn with(&self, trigger: Trigger) -> impl Iterator<Item = &Watch<'a>> {
        self.watches.iter().filter(move |watch| watch.rule.trigger == trigger)
    }

    pub fn is_written_by(&self, cx: &Context, line: &Line) -> bool {
        // A folder that is written, as by `git restore .`, may hold any of them.
        let is_watched = |path: &&String| {
            below(path, &cx.workspace).is_some()
                && self.watches.iter().any(|it| reach::written(&it.globs, path, true).is_some())
        };
        line.writes(cx).iter().any(is_watched)
    }

    /// Those that differ from the commit.
    pub fn list(&self, cx: &Context, commit: Option<&str>) -> Result<Vec<ChangedFile>, Unknown> {
        // Git compares paths in exact letter case and a glob does not, so git is not told the globs.
        let within = [cx.workspace.clone()];
        let mut question = Changes::around(&cx.workspace).within(&within);
        if let Some(commit) = commit {
            question = question.since(commit);
        }
        if self.with(Trigger::Edit).next().is_some() {
            question = question.with_ignored();
        }
        let mut files = Vec::new();
        for file in question.list()? {
            match file.state {
                FileState::Ignored => files.extend(self.guarded_in(file)),
                _ => files.push(file),
            }
        }
        files.retain(|file| {
            !file.path.ends_with('/') && self.watches.iter().any(|it| it.covers(file))
        });
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|one, other| one.path == other.path);
        Ok(files)
    }

    /// The files at or below an ignored path that an `edit` rule is about, unlike a cache among them.
    fn guarded_in(&self, ignored: ChangedFile) -> Vec<ChangedFile> {
        let mut globs = self.with(Trigger::Edit).flat_map(|watch| &watch.globs.included);
        if !ignored.path.ends_with('/') {
            let is_meant = globs.any(|glob| {
                below(&glob.root, &ignored.path).is_some() || glob.names_file(&ignored.path)
            });
            return is_meant.then_some(ignored).into_iter().collect();
        }
        let found =
            globs.filter(|glob| below(&glob.root, &ignored.path).is_some()).flat_map(|glob| {
                match files::stat(&glob.root) {
                    Ok(entry) if entry.is_file() => vec![(glob.root.clone(), entry)],
                    _ => reach::walk(&glob.root, &|folder| glob.leads_through(folder)),
                }
            });
        let file = |(path, entry): (String, files::Entry)| ChangedFile {
            path,
            state: FileState::Ignored,
            stamp: digest((entry.size, entry.modified_unix_ms)) | 1,
            modified_unix_ms: entry.modified_unix_ms,
        };
        found.map(file).collect()
    }

    pub(super) fn contents(&self, file: &ChangedFile) -> Contents {
        if file.is_removed() {
            return self.of_bytes(file, None);
        }
        let size = files::stat(&file.path).map_or(usize::MAX, |entry| entry.size as usize);
        let bytes =
            (size <= MAX_FILE_BYTES && self.spend(size)).then(|| files::read(&file.path).ok());
        bytes.flatten().map(|bytes| self.of_bytes(file, Some(&bytes))).unwrap_or_default()
    }

    /// Without bytes, the file is not there.
    pub(super) fn of_bytes(&self, file: &ChangedFile, bytes: Option<&[u8]>) -> Contents {
        // Git may store other line ends than it checks out.
        let plain = bytes.map(|bytes| {
            let mut plain = bytes.to_vec();
            plain.retain(|&byte| byte != b'\r');
            plain
        });
        let text = String::from_utf8_lossy(bytes.filter(|it| !it.contains(&0)).unwrap_or_default());
        let counted = |watch: &Watch| {
            let mut counts = Counts::new();
            if !text.is_empty() {
                count(&mut counts, self.spend(text.len()).then(|| watch.search())??.matches(&text));
            }
            (counts.len() <= MAX_MATCHES).then(|| (watch.key(), counts))
        };
        let searching = self.with(Trigger::Text).filter(|watch| watch.covers(file));
        let matches =
            searching.map(counted).filter(|it| !it.as_ref().is_some_and(|it| it.1.is_empty()));
        Contents { digest: Some(digest(plain)), matches: matches.collect() }
    }

    fn spend(&self, bytes: usize) -> bool {
        self.bytes_left.get().checked_sub(bytes).map(|left| self.bytes_left.set(left)).is_some()
    }
}
