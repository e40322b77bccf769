use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{Global, output};
use crate::store::allowances::{LIFETIME, Refusal};
use crate::text::printable;

/// Let one refused call through, once
///
/// The agent must then make the same call again, within an hour. An agent cannot run this.
#[derive(clap::Args)]
pub struct Allow {
    /// The id at the end of the refusal
    id: String,
}

impl Allow {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (folders, mut out) = (global.folders()?, output::stdout());
        let refusal = Refusal::find(&folders, &self.id).with_context(|| {
            format!(
                "no refused call has the id `{}`; copy it from the refusal's last line",
                self.id
            )
        })?;
        refusal
            .allow(&folders)
            .with_context(|| format!("cannot write to {}", folders.state_dir.display()))?;
        let Refusal { repository, summary, reason, .. } = refusal;
        let minutes = LIFETIME.as_secs() / 60;
        let told = format!(
            "{reason}\nallowed once in {}, within {minutes} minutes:\n  {summary}",
            repository.display()
        );
        writeln!(out, "{}", printable(&told))?;
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
