use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::{Global, output, policy};
use crate::config::trust::Trust as Acceptance;
use crate::config::{Inputs, Layer};
use crate::text::printable;

/// Accept this project's configuration and components as they are now
///
/// Until then the project's file can only set modes, thresholds and rule choices of bundled
/// policies. Any change to the file or to a component needs trusting again.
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
        let (place, mut out) = (global.place()?, output::stdout());
        let file = place.project_config();
        let shown = printable(&file.to_string_lossy()).into_owned();
        let project = match Inputs::read(&place).project {
            _ if self.revoke => {
                writeln!(
                    out,
                    "{shown} {}",
                    if Acceptance::revoke(&place)? {
                        "is no longer trusted"
                    } else {
                        "was not trusted"
                    }
                )?;
                return Ok(ExitCode::SUCCESS);
            }
            Layer::Absent => bail!("there is nothing to trust: {} does not exist", file.display()),
            Layer::Broken { error, .. } => bail!(error),
            Layer::Read(project) => project,
        };
        let acceptance = Acceptance::of(&place, &project);
        for name in &project.order {
            let entry = &project.config.policies[name];
            let mut lines = Vec::new();
            if let Some(component) = &entry.component {
                let sha256 = acceptance.components[name]
                    .as_ref()
                    .with_context(|| format!("cannot read {component}, the component of {name}"))?;
                lines.push(format!("component {component}, sha256 {sha256}"));
            }
            lines.extend(entry.grants.iter().flat_map(policy::grant_lines));
            lines.extend((!entry.settings.is_empty()).then(|| {
                format!("settings {}", serde_json::Value::Object(entry.settings.clone()))
            }));
            lines.iter().try_for_each(|line| writeln!(out, "{name}: {}", printable(line)))?;
        }
        project
            .config
            .model
            .iter()
            .try_for_each(|model| writeln!(out, "model: {}", printable(&model.destination())))?;
        if self.dry_run {
            writeln!(out, "would trust {shown}")?;
            return Ok(ExitCode::SUCCESS);
        }
        acceptance
            .save(&place)
            .with_context(|| format!("cannot write to {}", place.state_dir.display()))?;
        writeln!(out, "trusted {shown}")?;
        out.flush()?;
        // Compiles the new components, so that no hook has to.
        let host = crate::Host::open(global.options())?;
        let broken = host.plan.policies.iter().filter_map(|policy| {
            Some(format!("the policy {} cannot be used: {}", policy.name, policy.broken.as_ref()?))
        });
        host.plan.errors.iter().cloned().chain(broken).for_each(|fault| output::warn(&fault));
        Ok(ExitCode::SUCCESS)
    }
}
