//! Shared sets of rules. A configuration names one by its URL and revision; each user pins a commit of it, once
//! for all the projects that name it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::file::SharedSet;
use super::inputs::files_among;
pub use super::pins::{Pin, Pins};
use super::remote::Commit;
use super::resolve::{Resolver, faults_of};
use super::trust::{Version, kept_component};
use super::{Inputs, Owner};
use crate::events::path;
use crate::sandbox::Runtime;
use crate::store::{Folders, disk, harness_dirs};
use crate::{limits, secrets, text};

const SHORT_COMMIT: usize = 10;

pub fn short(commit: &str) -> &str {
    commit.get(..SHORT_COMMIT).unwrap_or(commit)
}

impl SharedSet {
    /// Neither part may be more to git than a repository's address and a revision's name.
    pub fn check(&self) -> Result<()> {
        let Self { url, rev } = self;
        let authority = url.split_once("://").and_then(|(_, rest)| rest.split('/').next());
        let user = authority.and_then(|it| it.rsplit_once('@')).map(|(user, _)| user);
        ensure!(
            !user.is_some_and(|user| user.contains(':') || secrets::mask(url) != *url),
            "the URL holds a password or a token, which the configuration would show to all; leave it to git's credential helper"
        );
        let has_host = url.split('/').next().is_some_and(|first| first.contains(':'));
        ensure!(
            (has_host || url.starts_with('/'))
                && !url.starts_with('-')
                && !url.contains(char::is_control)
                && !["ext::", "fd::"].iter().any(|helper| url.starts_with(helper)),
            "{url:?} is neither the URL nor the absolute path of a git repository"
        );
        let is_odd = |c: char| c.is_control() || c.is_whitespace() || ":*?[]^~{}\\".contains(c);
        ensure!(
            !rev.is_empty() && !rev.starts_with(['-', '+']) && !rev.contains(is_odd),
            "{rev:?} is not the name of a branch, a tag or a commit"
        );
        Ok(())
    }
}

impl fmt::Display for SharedSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} at {}", self.url, self.rev)
    }
}

/// Which copy of a set a layer is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pinned {
    pub url: String,
    pub rev: String,
    pub commit: String,
}

impl Pinned {
    pub fn set(&self) -> SharedSet {
        SharedSet { url: self.url.clone(), rev: self.rev.clone() }
    }
}

/// What a set's revision holds now. Nothing is in force, or kept, until `Pins::accept`.
pub struct Fetched {
    pub url: String,
    pub pin: Pin,
    /// By their hashes.
    pub(super) components: BTreeMap<String, Vec<u8>>,
}

impl Fetched {
    pub fn from(set: &SharedSet) -> Result<Self> {
        set.check()?;
        let commit = Commit::fetch(set)?;
        let (mut folder, mut files) = (Path::new(""), BTreeMap::new());
        let mut homes = harness_dirs().map(Path::new);
        while files.is_empty() {
            folder = homes.next().context("it has no config.json or NAME.toml in .harness/")?;
            let mut count = 0;
            files = files_among(commit.entries(folder)?.into_iter(), |path| {
                count += 1;
                let bytes = check_count(count).and_then(|()| commit.read(&path, limits::CONFIG));
                let text = bytes.map(|bytes| text::decode(&bytes).into_owned());
                (path, text.map_err(|error| format!("{error:#}")))
            });
        }
        let texts = files.into_iter().map(|(name, (_, text))| Ok((name, text?)));
        let files = texts.collect::<Result<_, String>>().map_err(anyhow::Error::msg)?;
        let mut content = Version { files, ..Version::default() };
        let config = content.parse(folder).config;
        ensure!(
            config.extends.is_empty(),
            "it extends another set, which a shared set cannot; extend each of them"
        );
        let mut components = BTreeMap::new();
        for (name, entry) in &config.policies {
            let Some(named) = &entry.component else { continue };
            check_count(content.components.len() + 1)?;
            let read = |path: &Path| commit.read(&path::clean(path), limits::COMPONENT);
            let bytes = read(&folder.join(named))
                .or_else(|error| read(Path::new(named)).map_err(|_| error))
                .with_context(|| format!("the component of {name}"))?;
            let sha256 = disk::sha256(&bytes);
            content.components.insert(name.clone(), Some(sha256.clone()));
            components.insert(sha256, bytes);
        }
        let pin = Pin { rev: set.rev.clone(), commit: commit.id, trusted: false, content };
        Ok(Self { url: set.url.clone(), pin, components })
    }
}

fn check_count(files: usize) -> Result<()> {
    let most = limits::SHARED_FILES;
    ensure!(files <= most, "it has more than the limit of {most} files");
    Ok(())
}

impl Pins<'_> {
    /// Whether it differs from the trusted copy, if any, in more than rules that only restrict.
    pub fn needs_trust(&self, new: &Fetched, trusted: Option<&Pin>, runtime: &Runtime) -> bool {
        let layer = |pin| self.layer(&new.url, pin);
        Resolver::new(self.folders, runtime).needs_trust(layer(&new.pin), trusted.map(layer))
    }

    /// Fails if it has a fault. Its components are loaded only if it is trusted.
    pub fn vet(&self, new: &Fetched, runtime: &Runtime) -> Result<()> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        for (sha256, bytes) in &new.components {
            disk::replace_private(&kept_component(scratch.path(), sha256), bytes)?;
        }
        let mut layer = self.layer(&new.url, &new.pin);
        layer.copies_in = Some(scratch.path().to_owned());
        // What this host cannot read may be a rule that the earlier copy has in force.
        let needs =
            layer.file.needs.take_if(|_| self.read(&new.url).is_ok_and(|it| !it.is_empty()));
        if needs.is_some() {
            layer.file.errors.append(&mut layer.file.unread);
        }
        let mut faults = faults_of(layer, self.folders, runtime);
        if let Some(least) = needs.filter(|_| !faults.is_empty()) {
            faults.push(format!("It needs harness-host {least} or later; upgrade, and try again."));
        }
        ensure!(faults.is_empty(), faults.join("\n"));
        Ok(())
    }
}

/// The sets that the user's and this project's files extend, or else those of that managed folder.
pub fn named_here(owner: Owner, folders: &Folders) -> Vec<SharedSet> {
    let inputs = Inputs::read(folders, true);
    let alike = |whose: Owner| whose == owner || !(whose.is_managed() || owner.is_managed());
    let files = inputs.all(folders).filter(|(whose, _)| alike(*whose));
    let mut sets: Vec<_> = files.flat_map(|(_, file)| file.config.extends).collect();
    sets.sort();
    sets.dedup();
    sets
}

/// Fetches the sets that the user's and the project's configuration extend and lack, and gives a line for the user
/// about each. It changes no pin and trusts nothing new: house rules act at once, and the rest waits for `extend --update`.
pub fn fetch_missing(folders: &Folders) -> Vec<Result<String>> {
    let (pins, runtime) = (Pins::of(Owner::User, folders), Runtime::new(folders.clone().into()));
    let is_missing = |set: &SharedSet| {
        pins.read(&set.url).is_ok_and(|known| known.iter().all(|pin| pin.rev != set.rev))
    };
    let fetch = |set: &SharedSet| -> Result<String> {
        let (mut fetched, known) = (Fetched::from(set)?, pins.read(&set.url)?);
        let trusted = Pins::best(&known, &set.rev).filter(|pin| pin.trusted);
        fetched.pin.trusted = trusted.is_some() && !pins.needs_trust(&fetched, trusted, &runtime);
        pins.vet(&fetched, &runtime)?;
        pins.accept(&fetched)?;
        Ok(format!("fetched the shared set {set} ({})", short(&fetched.pin.commit)))
    };
    let missing = named_here(Owner::User, folders).into_iter().filter(is_missing);
    missing.map(|set| fetch(&set).with_context(|| format!("cannot take {set}"))).collect()
}
