use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::show::grant_lines;
use crate::cli::{Global, output};
use crate::config::json_text::JsonText;
use crate::config::trust::{Trust, Version};
use crate::config::{Inputs, RESERVED_NAMES};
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
        !RESERVED_NAMES.contains(&name),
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

/// A configuration file, open for a change.
struct Editor {
    folders: Folders,
    path: PathBuf,
    text: JsonText,
    /// Nothing in the project's file waits for trust, so the user's own change need not either.
    keeps_trust: bool,
}

impl Editor {
    fn open(global: &Global, user: bool) -> Result<Self> {
        let folders = global.folders()?;
        let inputs = Inputs::read(&folders, true);
        let (path, layer) = match user {
            true => (folders.user_config(), inputs.user(&folders)),
            false => (folders.project_config(), inputs.project(&folders)),
        };
        let text = match layer {
            Some(file) if !file.errors.is_empty() && (path.exists() || global.config.is_none()) => {
                bail!(file.errors.join("\n"))
            }
            Some(file) if file.value.is_null() => JsonText::parse(&format!("{}{{}}\n", file.text))?,
            Some(file) => JsonText::parse(&file.text)?,
            None => JsonText::parse("")?,
        };
        let keeps_trust = !user
            && global.config.is_none()
            && Host::open(global.options())?.plan.untrusted.is_none();
        Ok(Self { folders, path, text, keeps_trust })
    }

    fn copy_of(name: &str) -> String {
        format!("policies/{name}.wasm")
    }

    fn save(&self) -> Result<()> {
        let text = self.text.text();
        disk::replace(&self.path, text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        if self.keeps_trust {
            let project = Inputs::read(&self.folders, true).project(&self.folders);
            // Not what another writer may have put there since.
            if let Some(project) = project.filter(|project| project.text == text) {
                Trust::accept(&self.folders, &project, Version::of(&self.folders, &project))?;
            }
        }
        Ok(())
    }
}

impl Add {
    pub fn run(self, global: &Global) -> Result<()> {
        let mut editor = Editor::open(global, self.user)?;
        let name = match &self.name {
            Some(name) => name.clone(),
            None => examine(&editor.folders, &self.file, &json!({}))?.1.name,
        };
        check_name(&name).context("choose a name with --name")?;
        let key = |key: &str| format!("/policies/{name}/{key}");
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
        ensure!(!grants || self.yes || confirm()?, "nothing was added");

        let (copy, text) = (editor.path.with_file_name(Editor::copy_of(&name)), &mut editor.text);
        let is_ours = text.get(&key("component")) == Some(&Editor::copy_of(&name).into())
            || fs::read(&copy).ok().is_none_or(|there| there == bytes);
        ensure!(is_ours, "{} is in the way; move it, or choose another --name", copy.display());
        disk::replace(&copy, &bytes).with_context(|| format!("cannot write {}", copy.display()))?;
        text.set(&key("component"), &Editor::copy_of(&name).into())?;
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
        if component == Editor::copy_of(name) {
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
