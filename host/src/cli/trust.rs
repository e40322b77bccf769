use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::{Global, output};
use crate::config::trust::{Trust as Acceptance, Version};
use crate::config::{ConfigFile, Inputs, shared};
use crate::text::printable;

/// Accept this project's configuration and components as they are now
///
/// Until then the project's file can only set modes, thresholds and rule choices of bundled
/// policies. Trust holds in every worktree and on every branch. While a change waits for it, the version
/// that you last trusted stays in force.
#[derive(clap::Args)]
pub struct Trust {
    /// Show what would be accepted, and accept nothing
    #[arg(long, conflicts_with = "revoke")]
    dry_run: bool,
    /// Take this project's trust back
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        ensure!(global.config.is_none(), "a file named with --config is trusted already");
        let (folders, mut out) = (global.folders()?, output::stdout());
        let file = folders.project_config();
        let shown = printable(&file.to_string_lossy()).into_owned();
        let project = match Inputs::read(&folders, true).project(&folders) {
            _ if self.revoke => {
                writeln!(
                    out,
                    "{shown} {}",
                    if Acceptance::revoke(&folders)? {
                        "is no longer trusted"
                    } else {
                        "was not trusted"
                    }
                )?;
                return Ok(ExitCode::SUCCESS);
            }
            None if Acceptance::stored(&folders)?.is_some() => ConfigFile::parse(&file, ""),
            None => bail!("there is nothing to trust: {} does not exist", file.display()),
            Some(project) if !project.errors.is_empty() => bail!(project.errors.join("\n")),
            Some(project) => project,
        };
        let acceptance = Version::of(&folders, &project);
        writeln!(out, "{}", printable(&project.text.replace("\r\n", "\n")).trim_end())?;
        for file in project.settings_files.values() {
            let Ok(text) = file.text.as_ref().map(|text| text.replace("\r\n", "\n")) else {
                continue;
            };
            writeln!(
                out,
                "{}",
                printable(&format!("# {}\n{text}", file.path.display())).trim_end()
            )?;
        }
        for (name, sha256) in &acceptance.components {
            let sha256 =
                sha256.as_ref().with_context(|| format!("cannot read the component of {name}"))?;
            writeln!(out, "the component of {name} has the sha256 {sha256}")?;
        }
        if let Some(model) = &project.config.model {
            writeln!(out, "questions for the model go to {}", printable(&model.destination()))?;
        }
        if self.dry_run {
            writeln!(out, "would trust {shown}")?;
            return Ok(ExitCode::SUCCESS);
        }
        Acceptance::accept(&folders, &project, acceptance)?;
        writeln!(out, "trusted {shown}")?;
        out.flush()?;
        for fetched in shared::fetch_missing(&folders) {
            fetched.map_or_else(|error| output::warn(&format!("{error:#}")), |it| output::say(&it));
        }
        // Compiles the new components, so that no hook has to.
        let host = crate::Host::open(global.options())?;
        let broken = host.plan.policies.iter().filter_map(|policy| {
            Some(format!("the policy {} cannot be used: {}", policy.name, policy.broken.as_ref()?))
        });
        let faults = host.plan.errors.iter().chain(&host.plan.untrusted);
        faults.cloned().chain(broken).for_each(|fault| output::warn(&fault));
        Ok(ExitCode::SUCCESS)
    }
}

/// The user's answer; none where there is no terminal to ask at.
pub fn confirm(question: &str) -> io::Result<Option<bool>> {
    if !io::stdin().is_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{question} [y/N] ")?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}
