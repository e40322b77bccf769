mod show;

use std::process::ExitCode;

use anyhow::Result;
pub use show::grant_lines;

use super::Global;

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    List(show::List),
    Inspect(show::Inspect),
}

impl PolicyCommand {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::List(command) => command.run(global),
            Self::Inspect(command) => command.run(global),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
