use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::{Global, output};
use crate::Host;
use crate::harnesses::install::{FileChange, Installation};
use crate::harnesses::version::{self, Age};
use crate::harnesses::{AnyHarness, Scope};
use crate::store::{Folders, disk};
use crate::text::printable;

#[derive(clap::Args)]
struct Target {
    #[arg(value_parser = super::harness_name::any())]
    harness: AnyHarness,
    /// In the user's own settings, for every project
    #[arg(long)]
    user: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Make a harness call the policies, and give it their tools and our skills
///
/// Merges into the existing settings and overwrites no file of yours. Run it again after an
/// upgrade.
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
        let folders = global.folders()?;
        self.target.check_version(&folders)?;
        self.target.carry_out(&folders, Installation::install, "is set up already")?;
        if dry_run {
            return Ok(ExitCode::SUCCESS);
        }
        let host = Host::open(global.options())?;
        host.plan
            .errors
            .iter()
            .chain(&host.plan.untrusted)
            .for_each(|message| output::warn(message));
        if let Err(error) = host.warm() {
            output::warn(&format!("the first hook will be slow: {error:#}"));
        }
        host.cache_trouble().into_iter().for_each(|trouble| output::warn(&trouble.to_string()));
        harness.after_install(&self.target.scope(&host.folders)).into_iter().for_each(output::say);
        output::say(&format!("`harness-host doctor {}` tells whether it works.", harness.name()));
        Ok(ExitCode::SUCCESS)
    }
}

impl Uninstall {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        self.target.carry_out(
            &global.folders()?,
            Installation::uninstall,
            "has nothing of ours to take out",
        )?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Target {
    fn scope(&self, folders: &Folders) -> Scope {
        if self.user { Scope::user(folders) } else { Scope::Project(folders.workspace.clone()) }
    }

    /// Refuses a harness that our entries would harm, and takes out those of an earlier install.
    fn check_version(&self, folders: &Folders) -> Result<()> {
        match version::age(self.harness, &Scope::user(folders)) {
            Age::NewEnough => {}
            Age::Unknown(_) if self.harness.least_versions().iter().all(|it| !it.is_harmful) => {}
            Age::Unknown(message) | Age::TooOld { message, is_harmful: false } => {
                output::warn(&message)
            }
            Age::TooOld { message, is_harmful: true } => {
                if self.harness.is_installed(&self.scope(folders)) {
                    self.carry_out(folders, Installation::uninstall, "")?;
                }
                bail!("{message}. Upgrade it, and install again");
            }
        }
        Ok(())
    }

    fn carry_out(
        &self,
        folders: &Folders,
        plan: fn(AnyHarness, &Scope, &Path) -> Result<Installation>,
        if_nothing: &str,
    ) -> Result<()> {
        let scope = self.scope(folders);
        // Installs for two harnesses share a receipt.
        let _lock = (!self.dry_run).then(|| disk::lock(&folders.state_dir.join("install.lock")));
        let plan = plan(self.harness, &scope, &folders.data_dir)?;
        if !self.dry_run {
            plan.apply()?;
        }

        let mut out = output::stdout();
        let shown = |path: &Path| {
            printable(&path.strip_prefix(&folders.workspace).unwrap_or(path).to_string_lossy())
                .into_owned()
        };
        for change in &plan.changes {
            let (would, done) = match (&change.before, &change.after) {
                (None, _) => ("would create", "created"),
                (_, None) => ("would remove", "removed"),
                _ => ("would change", "changed"),
            };
            writeln!(out, "{} {}", if self.dry_run { would } else { done }, shown(&change.path))?;
            if self.dry_run {
                write!(out, "{}", printable(&difference(change)))?;
            }
        }
        plan.kept.iter().try_for_each(|path| writeln!(out, "kept your own {}", shown(path)))?;
        if plan.changes.is_empty() {
            writeln!(
                out,
                "{} {if_nothing} in {}",
                self.harness.name(),
                printable(&scope.root().to_string_lossy())
            )?;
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
