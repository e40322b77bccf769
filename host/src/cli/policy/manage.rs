use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::show::grant_lines;
use crate::cli::trust::confirm;
use crate::cli::{Global, output};
use crate::config::editor::Editor;
use crate::config::{LATER_COMMANDS, Owner, RESERVED_NAMES};
use crate::engine::subscriptions;
use crate::sandbox::grants::Grants;
use crate::sandbox::wit::{Manifest, is_name};
use crate::sandbox::{Runtime, Source};
use crate::store::{Folders, disk};
use crate::text::{did_you_mean, printable};
use crate::{Host, assets, limits};

/// Check a component, show what it asks for, and turn it on with its hash pinned
///
/// The file is copied beside the configuration. Add it again to take up a new build.
#[derive(clap::Args)]
pub struct Add {
    /// The component, a .wasm file
    file: PathBuf,
    /// Its name here; a bundled policy's name swaps that policy [default: the component's own]
    #[arg(long)]
    name: Option<String>,
    /// For all your projects, not this one
    #[arg(long)]
    user: bool,
    /// Grant none of what it asks for
    #[arg(long)]
    no_grants: bool,
    /// Do not ask before granting
    #[arg(long, short)]
    yes: bool,
    /// Show what it asks for, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Take an added policy out again; a bundled one that it swapped comes back
#[derive(clap::Args)]
pub struct Remove {
    /// The policy's name
    name: String,
    /// From your own configuration, not the project's
    #[arg(long)]
    user: bool,
}

pub fn check_name(name: &str) -> Result<()> {
    ensure!(is_name(name), "`{name}` is no policy name: use up to 64 letters, digits, `-` and `_`");
    ensure!(
        !RESERVED_NAMES.contains(&name) && !LATER_COMMANDS.contains(&name),
        "`{name}` is one of the host's commands; give the policy another name"
    );
    Ok(())
}

/// A component's bytes, and its manifest under these settings.
pub fn examine(folders: &Folders, file: &Path, settings: &Value) -> Result<(Vec<u8>, Manifest)> {
    let bytes = disk::read(file, limits::COMPONENT)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let source = Source { sha256: disk::sha256(&bytes), file: Some(file.to_owned()) };
    let manifest = Runtime::new(Arc::new(folders.clone())).describe(&source, &settings.to_string());
    Ok((bytes, manifest.with_context(|| format!("{} cannot be used as a policy", file.display()))?))
}

fn edit(global: &Global, user: bool) -> Result<Editor> {
    Editor::open(global.folders()?, if user { Owner::User } else { Owner::Project })
}

fn copy_of(name: &str) -> String {
    format!("policies/{name}.wasm")
}

impl Add {
    pub fn run(self, global: &Global) -> Result<()> {
        let mut editor = edit(global, self.user)?;
        let name = match &self.name {
            Some(name) => name.clone(),
            None => examine(&editor.folders, &self.file, &json!({}))?.1.name,
        };
        let key = |key: &str| format!("/policies/{name}/{key}");
        // A new build of a policy keeps the name that it has.
        if !is_name(&name) || editor.text.get(&key("component")).is_none() {
            check_name(&name).context("choose a name with --name")?;
        }
        let settings = editor.text.get(&key("settings")).cloned().unwrap_or(json!({}));
        let (bytes, manifest) = examine(&editor.folders, &self.file, &settings)?;
        subscriptions::slips(&name, &manifest.events).iter().for_each(|slip| output::warn(slip));
        let (asks, sha256, mut out) =
            (Grants::asked_by(&manifest), disk::sha256(&bytes), output::stdout());
        writeln!(
            out,
            "{name} {}: {}\nsha256 {sha256}",
            printable(&manifest.version),
            printable(&manifest.summary)
        )?;
        let events: Vec<&str> =
            manifest.events.iter().map(|subscription| subscription.event.as_str()).collect();
        for (verb, what) in [("hears", events.join(", ")), ("checks", manifest.checks.join(", "))]
            .iter()
            .filter(|(_, what)| !what.is_empty())
        {
            writeln!(out, "{verb} {}", printable(what))?;
        }
        let lines = grant_lines(&asks);
        lines.iter().try_for_each(|line| writeln!(out, "asks to {}", printable(line)))?;
        if lines.is_empty() {
            writeln!(out, "asks for no grants")?;
        }
        out.flush()?;
        if self.dry_run {
            return Ok(());
        }
        let grants = !lines.is_empty() && !self.no_grants;
        // A script that runs `policy add` has decided already.
        let is_agreed = !grants || self.yes || confirm("Grant this?")?.unwrap_or(true);
        ensure!(is_agreed, "nothing was added");

        let (copy, text) = (editor.path.with_file_name(copy_of(&name)), &mut editor.text);
        let is_ours = text.get(&key("component")) == Some(&copy_of(&name).into())
            || fs::read(&copy).ok().is_none_or(|there| there == bytes);
        ensure!(is_ours, "{} is in the way; move it, or choose another --name", copy.display());
        disk::replace(&copy, &bytes).with_context(|| format!("cannot write {}", copy.display()))?;
        text.set(&key("component"), &copy_of(&name).into())?;
        text.set(&key("sha256"), &sha256.into())?;
        if text.get(&key("mode")).is_some_and(|mode| mode == "off") {
            text.remove(&key("mode"))?;
        }
        if grants {
            text.set(&key("grants"), &asks.to_json())
        } else {
            text.remove(&key("grants"))
        }?;
        editor.save()?;
        let verb = if assets::bundled(&name).is_some() { "swapped the bundled" } else { "added" };
        writeln!(out, "{verb} {name} in {}", printable(&editor.path.to_string_lossy()))?;
        let plan = Host::open(global.options())?.plan;
        plan.untrusted.iter().chain(&plan.overruled).for_each(|message| output::warn(message));
        Ok(out.flush()?)
    }
}

impl Remove {
    pub fn run(self, global: &Global) -> Result<()> {
        let (mut editor, name) = (edit(global, self.user)?, self.name.as_str());
        let entry = format!("/policies/{name}");
        let Some(component) = editor.text.get(&format!("{entry}/component")).cloned() else {
            let policies = editor.text.get("/policies").and_then(Value::as_object);
            ensure!(
                assets::bundled(name).is_none(),
                "{name} is bundled; turn it off with \"mode\": \"off\" in {}",
                editor.path.display()
            );
            let hint = if self.user { "" } else { " (for your own configuration, add --user)" };
            bail!(
                "{} has no policy `{name}`{hint}{}",
                editor.path.display(),
                did_you_mean(name, policies.into_iter().flat_map(Map::keys).map(String::as_str))
            );
        };
        for key in ["component", "sha256", "grants"] {
            editor.text.remove(&format!("{entry}/{key}"))?;
        }
        if editor.text.is_empty_at(&entry) || assets::bundled(name).is_none() {
            editor.text.remove(&entry)?;
        }
        if editor.text.is_empty_at("/policies") {
            editor.text.remove("/policies")?;
        }
        editor.save()?;
        // A component that the user keeps elsewhere is theirs.
        if component == copy_of(name) {
            let copy = editor.path.with_file_name(copy_of(name));
            let _ = fs::remove_file(&copy)
                .and_then(|()| fs::remove_dir(editor.path.with_file_name("policies")));
        }
        Ok(writeln!(
            io::stdout(),
            "removed {name} from {}",
            printable(&editor.path.to_string_lossy())
        )?)
    }
}
