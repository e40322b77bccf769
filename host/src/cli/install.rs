use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::{Global, output};
use crate::Host;
use crate::harnesses::install::{FileChange, Installation, Offer};
use crate::harnesses::version::{self, Age};
use crate::harnesses::{AnyHarness, Scope};
use crate::store::{Folders, disk};
use crate::text::{printable, printable_path};

#[derive(clap::Args)]
struct Target {
    #[arg(value_parser = super::harness_name::any())]
    harness: AnyHarness,
    /// In the user's own settings, for every project
    #[arg(long)]
    user: bool,
    /// For you alone in this project: change no file that git tracks, and have it ignore the new ones
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Make a harness call the policies, and give it their tools and skills
///
/// Merges into the existing settings and overwrites no file of yours. Run it again after an
/// upgrade, and after you turn a policy on or off.
#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    target: Target,
}

/// Take out what `install` put in
#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    target: Target,
}

impl Install {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        ensure!(
            global.config.is_none(),
            "hooks read the project's own configuration, so `install` takes no --config"
        );
        let Target { harness, dry_run, .. } = self.target;
        let host = Host::open(global.options())?;
        let (scope, offer) = (self.target.scope(&host.folders), self.target.offer(&host)?);
        if let Err(error) = check_version(harness, &host.folders) {
            if harness.is_installed(&scope) {
                self.target.carry_out(&host, &offer, Installation::uninstall, "")?;
            }
            return Err(error);
        }
        self.target.carry_out(&host, &offer, Installation::install, "is set up already")?;
        if dry_run {
            return Ok(ExitCode::SUCCESS);
        }
        host.plan.errors.iter().chain(&host.plan.untrusted).for_each(|it| output::warn(it));
        compile(&host);
        harness.after_install(&scope, &offer).into_iter().for_each(output::say);
        output::say(&format!("`harness-host doctor {}` tells whether it works.", harness.name()));
        Ok(ExitCode::SUCCESS)
    }
}

impl Uninstall {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let host = Host::open(global.options())?;
        let (harness, local) = (self.target.harness, Scope::Local(host.folders.workspace.clone()));
        ensure!(
            self.target.user
                || harness.is_installed(&self.target.scope(&host.folders))
                || !harness.is_installed(&local),
            "{} was installed here with --local; add that",
            harness.name()
        );
        // The receipt still tells what is ours.
        let offer = self.target.offer(&host).unwrap_or_default();
        let if_nothing = "has nothing of ours to take out";
        self.target.carry_out(&host, &offer, Installation::uninstall, if_nothing)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Compiles the policies, so that no hook has to.
pub fn compile(host: &Host) {
    if let Err(error) = host.warm() {
        output::warn(&format!("the first hook will be slow: {error:#}"));
    }
    host.cache_trouble().into_iter().for_each(|trouble| output::warn(&trouble.to_string()));
}

/// Refuses a harness that our entries would harm.
pub fn check_version(harness: AnyHarness, folders: &Folders) -> Result<()> {
    match version::age(harness, &Scope::user(folders)) {
        Age::NewEnough => {}
        Age::Unknown(_) if harness.least_versions().iter().all(|it| !it.is_harmful) => {}
        Age::Unknown(message) | Age::TooOld { message, is_harmful: false } => {
            output::warn(&message)
        }
        Age::TooOld { message, is_harmful: true } => {
            bail!("{message}. Upgrade it, and install again")
        }
    }
    Ok(())
}

/// Installs for two harnesses share a receipt.
pub fn lock(folders: &Folders) -> impl Sized + use<> {
    disk::lock(&folders.state_dir.join("install.lock"))
}

fn shown(path: &Path, folders: &Folders) -> String {
    printable_path(path.strip_prefix(&folders.workspace).unwrap_or(path))
}

/// A line about a change that was made, or else about one that would be.
pub fn describe(change: &FileChange, is_made: bool, folders: &Folders) -> String {
    let (would, done) = match (&change.before, &change.after) {
        (None, _) => ("would create", "created"),
        (_, None) => ("would remove", "removed"),
        _ => ("would change", "changed"),
    };
    format!("{} {}", if is_made { done } else { would }, shown(&change.path, folders))
}

impl Target {
    fn scope(&self, folders: &Folders) -> Scope {
        match (self.user, self.local) {
            (true, _) => Scope::user(folders),
            (_, true) => Scope::Local(folders.workspace.clone()),
            _ => Scope::Project(folders.workspace.clone()),
        }
    }

    /// What serves every project must not depend on the one that it is installed from.
    fn offer(&self, host: &Host) -> Result<Offer> {
        if !self.user {
            return Offer::of(host);
        }
        let no_project = tempfile::tempdir()?;
        let offer =
            Offer::of(&Host::open(host.options.clone().workspace(no_project.path()).replay())?)?;
        Ok(Offer { has_tools: true, ..offer })
    }

    fn carry_out(
        &self,
        host: &Host,
        offer: &Offer,
        plan: fn(AnyHarness, &Scope, &Offer, &Path) -> Result<Installation>,
        if_nothing: &str,
    ) -> Result<()> {
        let (folders, scope) = (&host.folders, self.scope(&host.folders));
        let _lock = (!self.dry_run).then(|| lock(folders));
        let plan = plan(self.harness, &scope, offer, &folders.data_dir)?;
        if !self.dry_run {
            plan.apply()?;
        }

        let mut out = output::stdout();
        for change in &plan.changes {
            writeln!(out, "{}", describe(change, !self.dry_run, folders))?;
            if self.dry_run {
                write!(out, "{}", printable(&difference(change)))?;
            }
        }
        for path in &plan.kept {
            writeln!(out, "kept your own {}", shown(path, folders))?;
        }
        for path in &plan.tracked {
            writeln!(out, "left {} as it is, since git tracks it", shown(path, folders))?;
        }
        if plan.changes.is_empty() {
            let root = printable_path(scope.root());
            writeln!(out, "{} {if_nothing} in {root}", self.harness.name())?;
        }
        Ok(out.flush()?)
    }
}

/// The lines that an edit would change, without those around them, which may hold keys.
fn difference(change: &FileChange) -> String {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return String::new() };
    let [before, after] =
        [before, after].map(|bytes| crate::text::decode(bytes).replace("\r\n", "\n"));
    similar::TextDiff::from_lines(&before, &after).unified_diff().context_radius(0).to_string()
}
