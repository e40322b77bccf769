mod cases;
mod manage;
mod new;
mod sdk;
mod show;

use std::process::ExitCode;

use anyhow::Result;
pub use cases::Case;

use super::Global;

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    List(show::List),
    Inspect(show::Inspect),
    Add(manage::Add),
    Remove(manage::Remove),
    New(new::New),
    Test(cases::Test),
    UpdateSdk(sdk::UpdateSdk),
}

impl PolicyCommand {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::List(command) => command.run(global),
            Self::Inspect(command) => command.run(global),
            Self::Add(command) => command.run(global),
            Self::Remove(command) => command.run(global),
            Self::New(command) => command.run(),
            Self::UpdateSdk(command) => command.run(),
            Self::Test(command) => return command.run(global),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
