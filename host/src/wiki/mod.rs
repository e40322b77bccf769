//! The project's wiki: what a job changed in it, and its index.

mod index;
mod page;
pub mod prompts;

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use self::page::Page;
use crate::config::{Inputs, Plan};
use crate::events::path;
use crate::limits;
use crate::store::{Folders, disk};

const DEFAULT_FOLDER: &str = "wiki";

/// What a job did to a wiki. Pages are named by their paths from its folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// From the workspace.
    pub folder: PathBuf,
    pub created: Vec<String>,
    pub updated: Vec<String>,
    pub archived: Vec<String>,
    pub removed: Vec<String>,
    pub broken_links: Vec<BrokenLink>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenLink {
    pub page: String,
    pub target: String,
}

/// The pages by their paths, without the index.
pub type Snapshot = BTreeMap<String, Page>;

pub struct Wiki {
    /// From the workspace, with links resolved.
    pub folder: PathBuf,
    pub path: PathBuf,
    lock: PathBuf,
}

impl Wiki {
    /// Without `wiki.folder`, the folder that a policy has been given for it.
    pub fn configured(folders: &Folders, plan: &Plan) -> Result<Self> {
        let inputs = Inputs::read(folders, true);
        let layers = [inputs.project(folders), inputs.user(folders)];
        let named = layers.iter().find_map(|layer| layer.as_ref()?.config.wiki.as_ref());
        let of_policy = || plan.policies.iter().find_map(|policy| policy.wiki_folder.as_deref());
        let folder = named
            .map(|wiki| wiki.folder.as_str())
            .or(plan.wiki_folder.as_deref())
            .or_else(of_policy);
        Self::at(folders, Path::new(folder.unwrap_or(DEFAULT_FOLDER)))
    }

    /// A cloned project chooses this folder and the links on the way to it, so both are checked.
    pub fn at(folders: &Folders, folder: &Path) -> Result<Self> {
        let named = folders.base().absolute(&path::text(folder));
        let there = named.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&named);
        let real =
            there.canonicalize().with_context(|| format!("cannot open {}", there.display()))?;
        ensure!(real.is_dir(), "the wiki cannot be in {}, which is not a folder", there.display());
        let path = path::clean(&real.join(named.strip_prefix(there)?));
        let is_sound = |inner: &&Path| {
            inner.iter().next().is_some() && !inner.iter().any(|it| it.eq_ignore_ascii_case(".git"))
        };
        let inner = path.strip_prefix(&folders.workspace).ok().filter(is_sound).with_context(|| {
            format!(
                "the wiki must be a folder inside the workspace and outside .git, but `{}` is {}",
                folder.display(),
                path.display()
            )
        })?;
        let name = disk::key([path.as_os_str().as_encoded_bytes()]);
        Ok(Self {
            folder: inner.to_owned(),
            lock: folders.state_dir.join("wikis").join(name),
            path,
        })
    }

    /// The right to change the wiki, which lasts until the file is dropped.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let file = disk::open_private(&self.lock, OpenOptions::new().write(true))
            .with_context(|| format!("cannot open {}", self.lock.display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => Ok(locked.map(|()| Some(file))?),
        }
    }

    /// Pages and attachments, by their paths from the folder.
    fn files(&self) -> Result<BTreeMap<String, PathBuf>> {
        let mut files = BTreeMap::new();
        if !self.path.exists() {
            return Ok(files);
        }
        for entry in
            ignore::WalkBuilder::new(&self.path).standard_filters(false).hidden(true).build()
        {
            let file = entry?.into_path();
            if file.is_file() {
                files.insert(path::text(file.strip_prefix(&self.path)?), file);
            }
        }
        Ok(files)
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let mut pages = Snapshot::new();
        for (name, file) in self.files()? {
            let is_page = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
            if is_page && name != index::NAME {
                let bytes = disk::read(&file, limits::FILE)
                    .with_context(|| format!("cannot read {}", file.display()))?;
                pages.insert(name.clone(), Page::read(&name, &bytes));
            }
        }
        Ok(pages)
    }

    /// Leaves out what the pipeline and the skills file there before any wiki is built.
    pub fn written_pages(&self) -> Result<usize> {
        let is_filed = |name: &str| {
            name == "hot.md" || name.starts_with("consensus/") || name.starts_with("runs/")
        };
        Ok(self.snapshot()?.keys().filter(|name| !is_filed(name)).count())
    }

    /// Readies the wiki for a job, and gives it as it is before.
    pub fn open(&self) -> Result<Snapshot> {
        fs::create_dir_all(&self.path)
            .with_context(|| format!("cannot make {}", self.path.display()))?;
        self.snapshot()
    }

    /// Rebuilds the index. The report has what changed even when that fails.
    pub fn close(&self, before: &Snapshot, report: &mut Report) -> Result<()> {
        let after = self.snapshot()?;
        *report = Report {
            folder: self.folder.clone(),
            broken_links: index::broken_links(&self.path, self.files()?.keys(), &after),
            ..changes(before, &after)
        };
        index::write(&self.path, &after, &report.broken_links)
    }
}

fn changes(before: &Snapshot, after: &Snapshot) -> Report {
    let mut report = Report::default();
    let mut gone: Vec<_> = before.iter().filter(|(name, _)| !after.contains_key(*name)).collect();
    for (name, page) in after {
        // A page that has moved is the same page.
        let old = before.get(name).or_else(|| {
            let at = gone.iter().position(|(_, old)| old.slug == page.slug)?;
            Some(gone.remove(at).1)
        });
        let list = match old {
            _ if page.is_archived && old.is_none_or(|old| !old.is_archived) => &mut report.archived,
            None => &mut report.created,
            Some(old) if old.hash != page.hash || !before.contains_key(name) => &mut report.updated,
            Some(_) => continue,
        };
        list.push(name.clone());
    }
    report.removed = gone.into_iter().map(|(name, _)| name.clone()).collect();
    report
}
