use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::trust::confirm;
use super::{Global, exit_code, output};
use crate::Host;
use crate::config::Owner;
use crate::config::editor::Editor;
use crate::config::file::SharedSet;
use crate::config::shared::{self, Fetched, Pins, short};
use crate::config::trust::Version;
use crate::sandbox::Runtime;
use crate::store::Folders;
use crate::text::printable;

/// Take shared rules from a git repository's .harness folder, and pin its commit
///
/// The pinned copy acts in every project of yours that extends the same URL and revision, also offline, until you
/// run `extend --update`. You are asked before a set brings more than house rules. An agent cannot run this.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["url", "revoke"]))]
pub struct Extend {
    /// The repository, as `git clone` takes it
    #[arg(required_unless_present_any = ["update", "revoke"], requires = "rev")]
    url: Option<String>,
    /// A branch, a tag or a commit
    #[arg(long, requires = "source")]
    rev: Option<String>,
    /// Fetch all your sets again, and any that this project lacks, and show what changes
    #[arg(long, conflicts_with_all = ["url", "rev"])]
    update: bool,
    /// Drop your copies of a source, and your trust in it; with --rev, only that one
    #[arg(long, value_name = "URL", conflicts_with_all = ["update", "dry_run"])]
    revoke: Option<String>,
    /// For all your projects, not this one
    #[arg(long)]
    user: bool,
    /// For every user of this machine; needs root
    #[arg(long, conflicts_with = "user")]
    managed: bool,
    /// Do not ask before trusting
    #[arg(long, short)]
    yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Why a set is fetched.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The user has typed its URL.
    Typed,
    /// The configuration here extends it.
    Extended,
    /// Some other project does.
    Elsewhere,
}

impl Extend {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let folders = global.folders()?;
        let owner = match (self.managed, self.user) {
            (true, _) => Owner::Managed(folders.managed_dirs.len() - 1),
            (_, true) => Owner::User,
            _ => Owner::Project,
        };
        let succeeded = match (&self.revoke, self.url.as_ref().zip(self.rev.clone())) {
            (Some(url), _) => {
                Pins::of(owner, &folders).revoke(&located(url), self.rev.as_deref())?;
                let at = self.rev.as_ref().map(|rev| format!(" at {rev}")).unwrap_or_default();
                say(&format!("dropped the copies of {url}{at}, and the trust in it"))?;
                true
            }
            (_, Some((url, rev))) => {
                self.add(SharedSet { url: located(url), rev }, owner, folders)?;
                true
            }
            _ => self.update(owner, &folders)?,
        };
        // Root's own folders have no part in the managed layer.
        if !self.dry_run && !self.managed {
            let host = Host::open(global.options())?;
            let plan = &host.plan;
            let left = plan.errors.iter().chain(&plan.untrusted).chain(&plan.overruled);
            left.for_each(|message| output::warn(message));
        }
        Ok(exit_code(succeeded))
    }

    fn add(&self, set: SharedSet, owner: Owner, folders: Folders) -> Result<()> {
        set.check()?;
        let mut editor = Editor::open(folders, owner)?;
        let (named, before) = (editor.text.get("/extends"), editor.text.text().to_owned());
        let mut named = named.and_then(Value::as_array).into_iter().flatten();
        match named.position(|it| it["url"] == set.url) {
            Some(at) => editor.text.set(&format!("/extends/{at}/rev"), &json!(set.rev))?,
            None => editor.text.push("/extends", &json!(set))?,
        }
        self.take(&set, Cause::Typed, owner, &editor.folders)?;
        if editor.text.text() == before {
            return Ok(());
        }
        if !self.dry_run {
            editor.save()?;
            if self.managed {
                fs::set_permissions(&editor.path, Permissions::from_mode(0o644))?;
            }
        }
        let verb = if self.dry_run { "would extend" } else { "extends" };
        say(&format!("{} {verb} it", editor.path.display()))
    }

    /// One set's failure keeps no other from its update.
    fn update(&self, owner: Owner, folders: &Folders) -> Result<bool> {
        let here = shared::named_here(owner, folders);
        let all: BTreeSet<_> =
            Pins::of(owner, folders).sets()?.into_iter().chain(here.clone()).collect();
        if all.is_empty() {
            say(
                "there is no shared set yet; run this in a project that extends one, or take one with `harness-host extend URL --rev REV`",
            )?;
        }
        let failures = all.iter().filter_map(|set| {
            let cause = if here.contains(set) { Cause::Extended } else { Cause::Elsewhere };
            let failure = self.take(set, cause, owner, folders).err()?;
            let advice =
                "\nIf no project extends it any more, drop it: `extend --revoke URL --rev REV`.";
            Some(format!("{failure:#}{}", if cause == Cause::Elsewhere { advice } else { "" }))
        });
        Ok(failures.inspect(|failure| output::error(failure)).count() == 0)
    }

    fn take(&self, set: &SharedSet, cause: Cause, owner: Owner, folders: &Folders) -> Result<()> {
        let (pins, runtime) = (Pins::of(owner, folders), Runtime::new(folders.clone().into()));
        let taken = self.fetch_and_pin(set, cause, &pins, &runtime);
        taken.with_context(|| format!("cannot take {set}, so nothing of it has changed"))
    }

    fn fetch_and_pin(
        &self,
        set: &SharedSet,
        cause: Cause,
        pins: &Pins,
        runtime: &Runtime,
    ) -> Result<()> {
        let (mut known, mut new) = (pins.read(&set.url)?, Fetched::from(set)?);
        // What some other project has named gets no trust from a revision that the user chose.
        known.retain(|pin| pin.rev == set.rev || cause != Cause::Elsewhere);
        let old = Pins::best(&known, &set.rev);
        let trusted = old.filter(|pin| pin.trusted);
        let asks = (trusted.is_some() || cause != Cause::Elsewhere)
            && pins.needs_trust(&new, trusted, runtime);

        let commit = short(&new.pin.commit).to_owned();
        let state = match old {
            Some(old) if old.commit == new.pin.commit => format!("{commit}, unchanged"),
            Some(old) => format!("{} -> {commit}", short(&old.commit)),
            None => commit.clone(),
        };
        // All that is to be trusted is shown, though some of it acts already.
        let (seen, nothing) = (if asks { trusted } else { old }, Version::default());
        let changes = changes(seen.map_or(&nothing, |pin| &pin.content), &new.pin.content);
        say(&format!("{set}: {state}\n{changes}"))?;

        // A fault that shows without running its components is no reason to ask first.
        pins.vet(&new, runtime)?;
        if self.dry_run {
            return Ok(());
        }
        if asks && !self.yes {
            let Some(is_agreed) = confirm("Trust this, in every project that extends it?")? else {
                bail!("it brings more than house rules; run this at a terminal, or add --yes");
            };
            ensure!(is_agreed, "you did not trust it");
        }
        new.pin.trusted = asks || trusted.is_some() || cause == Cause::Typed || self.managed;
        pins.vet(&new, runtime)?;
        pins.accept(&new)?;
        if asks || old.is_none_or(|old| old.commit != new.pin.commit) {
            say(&format!("pinned {commit}"))?;
        }
        Ok(())
    }
}

/// A folder is named from the root, so that it is found from any project.
fn located(url: &str) -> String {
    let folder = Some(Path::new(url)).filter(|path| path.is_relative() && !url.contains(':'));
    let folder = folder.and_then(|path| path.canonicalize().ok());
    folder.map_or_else(|| url.to_owned(), |folder| folder.display().to_string())
}

fn changes(old: &Version, new: &Version) -> String {
    let mut shown = String::new();
    for name in old.files.keys().chain(new.files.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [old, new].map(|it| {
            it.files.get(name).map(|text| text.replace("\r\n", "\n")).unwrap_or_default()
        });
        let diff = similar::TextDiff::from_lines(&before, &after);
        shown += &diff.unified_diff().missing_newline_hint(false).header(name, name).to_string();
    }
    for (name, sha256) in &new.components {
        if old.components.get(name) != Some(sha256) {
            let sha256 = sha256.as_deref().unwrap_or_default();
            shown += &format!("the component of {name} is new, with the sha256 {sha256}\n");
        }
    }
    shown
}

/// At once, since a question or an error may follow on stderr.
fn say(text: &str) -> Result<()> {
    let mut out = output::stdout();
    writeln!(out, "{}", printable(text.trim_end()))?;
    Ok(out.flush()?)
}
