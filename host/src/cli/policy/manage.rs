use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::show::grant_lines;
use crate::cli::{Global, output};
use crate::config::trust::Trust;
use crate::config::{ConfigFile, Inputs, RESERVED_NAMES};
use crate::runtime::grants::Grants;
use crate::runtime::wit::{Manifest, is_name};
use crate::runtime::{Runtime, Source};
use crate::store::{Place, disk};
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
        !RESERVED_NAMES.contains(&name),
        "`{name}` is one of the host's commands; give the policy another name"
    );
    Ok(())
}

/// A component's bytes, and its manifest under these settings.
pub fn examine(place: &Place, file: &Path, settings: &Value) -> Result<(Vec<u8>, Manifest)> {
    let bytes = disk::read(file, limits::COMPONENT)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let source = Source { sha256: disk::sha256(&bytes), file: Some(file.to_owned()) };
    let manifest = Runtime::new(Arc::new(place.clone())).describe(&source, &settings.to_string());
    Ok((bytes, manifest.with_context(|| format!("{} cannot be used as a policy", file.display()))?))
}

/// A configuration file, open for a change.
struct Editor {
    place: Place,
    path: PathBuf,
    whole: Value,
    /// Nothing in the project's file waits for trust, so the user's own change need not either.
    keeps_trust: bool,
}

impl Editor {
    fn open(global: &Global, user: bool) -> Result<Self> {
        let place = global.place()?;
        let Inputs { user: own, project, .. } = Inputs::read(&place);
        let (path, layer) =
            if user { (place.user_config(), own) } else { (place.project_config(), project) };
        let whole = match layer {
            Some(file) if !file.errors.is_empty() && (path.exists() || global.config.is_none()) => {
                bail!(file.errors.join("\n"))
            }
            Some(file) if !file.text.trim().is_empty() => serde_json::from_str(&file.text)?,
            _ => json!({}),
        };
        let keeps_trust = !user
            && global.config.is_none()
            && Host::open(global.options())?.plan.untrusted.is_none();
        Ok(Self { place, path, whole, keeps_trust })
    }

    fn copy_of(name: &str) -> String {
        format!("policies/{name}.wasm")
    }

    fn save(&self) -> Result<()> {
        let text = format!("{:#}\n", self.whole);
        disk::replace(&self.path, text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        if self.keeps_trust {
            Trust::of(&self.place, &ConfigFile::parse(&self.path, &text)).save(&self.place)?;
        }
        Ok(())
    }
}

impl Add {
    pub fn run(self, global: &Global) -> Result<()> {
        let mut editor = Editor::open(global, self.user)?;
        let name = match &self.name {
            Some(name) => name.clone(),
            None => examine(&editor.place, &self.file, &json!({}))?.1.name,
        };
        check_name(&name).context("choose a name with --name")?;
        let settings =
            editor.whole["policies"][&name].get("settings").cloned().unwrap_or(json!({}));
        let (bytes, manifest) = examine(&editor.place, &self.file, &settings)?;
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
        ensure!(!grants || self.yes || confirm()?, "nothing was added");

        let (copy, entry) = (
            editor.path.with_file_name(Editor::copy_of(&name)),
            &mut editor.whole["policies"][&name],
        );
        let is_ours = entry["component"] == Editor::copy_of(&name)
            || fs::read(&copy).ok().is_none_or(|there| there == bytes);
        ensure!(is_ours, "{} is in the way; move it, or choose another --name", copy.display());
        disk::replace(&copy, &bytes).with_context(|| format!("cannot write {}", copy.display()))?;
        (entry["component"], entry["sha256"]) = (Editor::copy_of(&name).into(), sha256.into());
        let entry = entry.as_object_mut().context("an entry is an object")?;
        if entry.get("mode").is_some_and(|mode| mode == "off") {
            entry.shift_remove("mode");
        }
        if grants {
            entry.insert("grants".to_owned(), json!(asks))
        } else {
            entry.shift_remove("grants")
        };
        editor.save()?;
        let verb = if assets::bundled(&name).is_some() { "swapped the bundled" } else { "added" };
        writeln!(out, "{verb} {name} in {}", printable(&editor.path.to_string_lossy()))?;
        Host::open(global.options())?
            .plan
            .untrusted
            .iter()
            .for_each(|message| output::warn(message));
        Ok(out.flush()?)
    }
}

/// A script that runs `policy add` has decided already.
fn confirm() -> io::Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(true);
    }
    write!(io::stderr(), "Grant this? [y/N] ")?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

impl Remove {
    pub fn run(self, global: &Global) -> Result<()> {
        let (mut editor, name) = (Editor::open(global, self.user)?, self.name.as_str());
        let mut none = Map::new();
        let policies =
            editor.whole.get_mut("policies").and_then(Value::as_object_mut).unwrap_or(&mut none);
        let Some(entry) = policies
            .get_mut(name)
            .and_then(Value::as_object_mut)
            .filter(|entry| entry.contains_key("component"))
        else {
            ensure!(
                assets::bundled(name).is_none(),
                "{name} is bundled; turn it off with \"mode\": \"off\" in {}",
                editor.path.display()
            );
            let hint = if self.user { "" } else { " (for your own configuration, add --user)" };
            bail!(
                "{} has no policy `{name}`{hint}{}",
                editor.path.display(),
                did_you_mean(name, policies.keys().map(String::as_str))
            );
        };
        let [component, ..] = ["component", "sha256", "grants"].map(|key| entry.shift_remove(key));
        if entry.is_empty() || assets::bundled(name).is_none() {
            policies.shift_remove(name);
        }
        if policies.is_empty() {
            editor.whole.as_object_mut().and_then(|whole| whole.shift_remove("policies"));
        }
        editor.save()?;
        // A component that the user keeps elsewhere is theirs.
        if component.is_some_and(|component| component == Editor::copy_of(name)) {
            let copy = editor.path.with_file_name(Editor::copy_of(name));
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
