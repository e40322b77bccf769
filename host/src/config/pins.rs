//! The pinned copies of shared sets: a file for each URL, which holds all the text and is replaced whole.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Owner;
use super::file::SharedSet;
use super::layer::{Layer, Standing};
use super::shared::{Fetched, Pinned, short};
use super::trust::{Version, kept_component};
use crate::store::{Folders, disk};

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub rev: String,
    pub commit: String,
    pub trusted: bool,
    #[serde(flatten)]
    pub content: Version,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u64,
    url: String,
    /// One for each revision, the latest last.
    pins: Vec<Pin>,
}

impl Stored {
    /// A damaged file counts as none, so that fetching mends it. One of a later version is an error.
    fn read(file: &Path) -> Result<Self> {
        let bytes = match fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        let stored: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        ensure!(
            stored["version"].as_u64() <= Some(FORMAT_VERSION),
            "{} was written by a later harness-host; upgrade this one",
            file.display()
        );
        Ok(serde_json::from_value(stored).unwrap_or_default())
    }
}

/// The copies that one owner's sets are read from.
pub struct Pins<'a> {
    pub(super) folders: &'a Folders,
    owner: Owner,
    home: &'a Path,
}

impl<'a> Pins<'a> {
    /// A managed folder has its own, since a user could change or remove theirs.
    pub fn of(owner: Owner, folders: &'a Folders) -> Self {
        let home = match owner {
            Owner::Managed(at) => &folders.managed_dirs[at],
            _ => &folders.state_dir,
        };
        Self { folders, owner, home }
    }

    /// What brings them up to date.
    pub fn command(&self) -> &'static str {
        match self.owner.is_managed() {
            true => "sudo harness-host extend --update --managed",
            false => "harness-host extend --update",
        }
    }

    fn folder(&self) -> PathBuf {
        self.home.join("shared")
    }

    pub fn file(&self, url: &str) -> PathBuf {
        self.folder().join(disk::key([url.as_bytes()])).with_extension("json")
    }

    pub fn read(&self, url: &str) -> Result<Vec<Pin>> {
        Ok(Stored::read(&self.file(url))?.pins)
    }

    /// Every set that has a pin.
    pub fn sets(&self) -> Result<Vec<SharedSet>> {
        let mut sets = Vec::new();
        for file in self.folder().read_dir().into_iter().flatten().flatten() {
            let Stored { url, pins, .. } = Stored::read(&file.path())?;
            sets.extend(pins.into_iter().map(|pin| SharedSet { url: url.clone(), rev: pin.rev }));
        }
        Ok(sets)
    }

    pub(super) fn layer(&self, url: &str, pin: &Pin) -> Layer {
        let Pin { rev, commit, trusted, content } = pin.clone();
        Layer {
            owner: self.owner,
            file: content.parse(Path::new(&format!("{url}@{}", short(&commit)))),
            standing: if trusted { Standing::Trusted } else { Standing::Untrusted },
            components: content.components,
            copies_in: Some(self.home.to_owned()),
            shared: Some(Pinned { url: url.to_owned(), rev, commit }),
        }
    }

    /// The copy that acts for a set. Another revision's stands in until the named one is fetched and as trusted.
    pub fn best<'p>(pins: &'p [Pin], rev: &str) -> Option<&'p Pin> {
        pins.iter().max_by_key(|pin| (pin.trusted, pin.rev == rev))
    }

    /// The set's layer, and what the user must hear if that is not the copy which it names.
    pub(super) fn in_force(&self, set: &SharedSet) -> (Option<Layer>, Option<String>) {
        let pins = match self.read(&set.url) {
            Ok(pins) => pins,
            Err(error) => return (None, Some(format!("the shared set {set} is off: {error:#}"))),
        };
        let best = Self::best(&pins, &set.rev);
        let lack = if pins.iter().any(|pin| pin.rev == set.rev) { "trusted" } else { "fetched" };
        let outcome = match best {
            Some(pin) if pin.rev == set.rev => None,
            Some(pin) => Some(format!("the copy of {} stays in force", pin.rev)),
            None => Some("its rules are off".to_owned()),
        };
        let unmet = outcome.map(|outcome| {
            let command = self.command();
            format!("the shared set {set} has not been {lack}, so {outcome}. Run `{command}`.")
        });
        (best.map(|pin| self.layer(&set.url, pin)), unmet)
    }

    fn put(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        if !self.owner.is_managed() {
            return disk::replace_private(file, bytes);
        }
        disk::replace(file, bytes)?;
        // Every user reads these, whatever the administrator's umask.
        let mut within = file.ancestors().take_while(|path| path.starts_with(self.home));
        within.try_for_each(|path| {
            fs::set_permissions(
                path,
                Permissions::from_mode(if path == file { 0o644 } else { 0o755 }),
            )
        })
    }

    /// Pins it. Until the last step, a single rename, the copy before it acts.
    pub fn accept(&self, new: &Fetched) -> Result<()> {
        let cannot_write = || format!("cannot write to {}", self.home.display());
        let _lock = disk::lock(&self.home.join("shared.lock")).with_context(cannot_write)?;
        for (sha256, bytes) in new.components.iter().filter(|_| new.pin.trusted) {
            let file = kept_component(self.home, sha256);
            if fs::read(&file).ok().as_ref() != Some(bytes) {
                self.put(&file, bytes).with_context(cannot_write)?;
            }
        }
        let mut pins = self.read(&new.url)?;
        if pins.contains(&new.pin) {
            return Ok(());
        }
        pins.retain(|pin| pin.rev != new.pin.rev);
        pins.push(new.pin.clone());
        self.store(&new.url, pins).with_context(cannot_write)
    }

    fn store(&self, url: &str, pins: Vec<Pin>) -> io::Result<()> {
        let stored = Stored { version: FORMAT_VERSION, url: url.to_owned(), pins };
        self.put(&self.file(url), &serde_json::to_vec_pretty(&stored)?)
    }

    /// Drops a source's copies and its trust, or those of one revision.
    pub fn revoke(&self, url: &str, rev: Option<&str>) -> Result<()> {
        let (file, _lock) = (self.file(url), disk::lock(&self.home.join("shared.lock")));
        let (dropped, kept): (Vec<_>, Vec<_>) =
            self.read(url)?.into_iter().partition(|pin| rev.is_none_or(|rev| pin.rev == rev));
        let at = rev.map(|rev| format!(" at {rev}")).unwrap_or_default();
        ensure!(!dropped.is_empty(), "there is no copy of {url}{at}");
        if kept.is_empty() { fs::remove_file(&file) } else { self.store(url, kept) }
            .with_context(|| format!("cannot change {}", file.display()))
    }
}
