//! Sets a project up in one step.

mod choice;
mod rules_file;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use self::choice::Choice;
use super::{Global, doctor, harness_name, install, output};
use crate::Host;
use crate::config::Owner;
use crate::config::editor::Editor;
use crate::harnesses::install::{Checkout, FileChange, Installation, Offer};
use crate::harnesses::{self, AnyHarness, Scope};
use crate::store::Folders;
use crate::text::{listed, printable_path};

const NEXT: &str = "Next:
  harness-host report                  what the policies make of your past sessions
  harness-host house-rules try 'LINE'  what your rules make of a command
  harness-host log --follow            what they decide, as your agent works";

/// Set this project up: choose the policies, start a rules file, and wire up the harnesses
///
/// Shows what it will write, and asks first. Keeps every choice that your configuration has made.
#[derive(clap::Args)]
pub struct Init {
    /// Set up this harness [default: those that this project or this machine has]
    #[arg(long = "harness", value_name = "NAME", value_parser = harness_name::any())]
    harnesses: Vec<AnyHarness>,
    /// Also turn this policy on, such as gates, paths or pipeline
    #[arg(long, value_name = "POLICY", value_delimiter = ',')]
    with: Vec<String>,
    /// For you alone: change no file that git tracks, and have it ignore the new ones
    #[arg(long)]
    local: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Init {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        ensure!(
            global.config.is_none(),
            "`init` writes the project's own configuration, so it takes no --config"
        );
        let host = Host::open(global.options())?;
        let (folders, root) = (&host.folders, &host.folders.workspace);
        let scope = if self.local { Scope::Local } else { Scope::Project }(root.clone());
        ensure!(
            folders.workspace != folders.home,
            "the project here is your home folder; run `init` in one that has its own .git, or `harness-host install HARNESS --user` for all of them"
        );
        let harnesses = self.harnesses(folders)?;
        harnesses.iter().try_for_each(|&harness| install::check_version(harness, folders))?;

        let mut config = Editor::open(global.folders()?, Owner::Project)?;
        let before = config.text.text().to_owned();
        let choice = Choice::make(&host, &self.with, &mut config.text)?;
        let config_change = (config.text.text() != before).then(|| FileChange {
            path: config.path.clone(),
            before: config.path.exists().then(|| before.into()),
            after: Some(config.text.text().into()),
        });
        let rules = rules_file::first(folders);
        let own = config_change.iter().chain(rules.iter().map(|it| &it.file));
        let checkout = Checkout::at(root);
        let hiding =
            self.local.then(|| hiding(&checkout, folders, own.clone())).transpose()?.flatten();
        let offer = Offer::where_on(&host, |policy| choice.on.contains(&policy.name))?;
        let plan = |harness| Installation::install(harness, &scope, &offer, &folders.data_dir);
        let plans = harnesses.iter().map(|&it| plan(it)).collect::<Result<Vec<_>>>()?;

        let mut out = output::stdout();
        writeln!(out, "harnesses  {}", listed(harnesses.iter().map(|it| it.title()), "and"))?;
        writeln!(out, "on         {}", choice.on.join(", "))?;
        if !choice.off.is_empty() {
            writeln!(out, "off        {}", choice.off.join(", "))?;
        }
        if let Some(check) = rules.as_ref().and_then(|it| it.check.as_ref()) {
            writeln!(
                out,
                "check      `{check}` must pass before an agent that changed code stops"
            )?;
        }
        writeln!(out)?;
        let changes: Vec<_> = own.chain(plans.iter().flat_map(|it| &it.changes)).collect();
        for change in &changes {
            writeln!(
                out,
                "{}",
                install::describe(change, false, folders).replacen("would", "will", 1)
            )?;
        }
        if changes.is_empty() {
            writeln!(out, "All is set up already.")?;
        }
        out.flush()?;
        ensure!(changes.is_empty() || self.yes || confirm()?, "nothing was written");

        hiding.iter().chain(rules.iter().map(|it| &it.file)).try_for_each(FileChange::make)?;
        config_change.iter().try_for_each(|_| config.save())?;
        let lock = install::lock(folders);
        // Planned anew, as each install changes the receipt that the next begins from.
        harnesses.iter().try_for_each(|&harness| plan(harness)?.apply())?;
        drop(lock);
        let written = changes.iter().filter(|it| it.after.is_some() && !self.local);
        if let Some(path) = checkout.ignored(written.map(|it| &it.path)).unwrap_or_default().first()
        {
            let path = printable_path(path);
            output::warn(&format!(
                "git ignores {path}, so your teammates get it only with `git add --force`"
            ));
        }

        let host = Host::open(global.options())?;
        install::compile(&host);
        writeln!(out)?;
        out.flush()?;
        // What is left to do, such as trusting the project in a harness, is no failure of this command.
        doctor::print(&doctor::examine(&host, &harnesses).0)?;
        writeln!(out, "\n{NEXT}")?;
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    fn harnesses(&self, folders: &Folders) -> Result<Vec<AnyHarness>> {
        let (project, user) = (Scope::Project(folders.workspace.clone()), Scope::user(folders));
        let is_chosen = |harness: &AnyHarness| match self.harnesses.is_empty() {
            false => self.harnesses.iter().any(|named| named.name() == harness.name()),
            true => {
                harness.is_installed(&project)
                    || harness.is_used_in(&project)
                    || harness.program(&user).is_some()
            }
        };
        let chosen: Vec<_> = harnesses::ALL.iter().copied().filter(is_chosen).collect();
        ensure!(
            !chosen.is_empty(),
            "found no harness in this project or on PATH; name one with --harness: {}",
            listed(harnesses::ALL.iter().map(|it| it.name()), "or")
        );
        Ok(chosen)
    }
}

/// What keeps these files from git's sight, if there are any.
fn hiding<'a>(
    checkout: &Checkout,
    folders: &Folders,
    changes: impl Iterator<Item = &'a FileChange>,
) -> Result<Option<FileChange>> {
    let paths: BTreeSet<_> = changes.map(|it| it.path.clone()).collect();
    if let Some(tracked) = checkout.tracked(paths.iter())?.first() {
        bail!(
            "git tracks {}, which `init` would change; `harness-host install HARNESS --local` leaves it as it is",
            printable_path(tracked)
        );
    }
    // With both, as a later run that changes only one must not uncover the other.
    let both = [folders.project_config(), rules_file::path(folders)].into();
    (!paths.is_empty()).then(|| checkout.exclude("init", &both)).transpose()
}

fn confirm() -> Result<bool> {
    ensure!(
        io::stdin().is_terminal(),
        "nothing was written, as there is no terminal to ask at; add --yes"
    );
    write!(io::stderr(), "\nWrite these? [Y/n] ")?;
    let answer = io::stdin().lines().next().transpose()?;
    Ok(answer.is_some_and(|it| matches!(it.trim().to_lowercase().as_str(), "" | "y" | "yes")))
}
