use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::{Global, output};
use crate::events::json;
use crate::harness::wiring::Hooked;
use crate::{harness, limits};

/// Answer one hook event of Claude Code or Codex, given as JSON on stdin
///
/// Prints nothing when no policy has anything to say. Never exits with 2, which would block the
/// agent.
#[derive(clap::Args)]
pub struct Hook {
    harness: Hooked,
}

impl Hook {
    /// The plain form runs for every tool call, so it is recognised without building the parser.
    pub fn from_plain_arguments() -> Option<Self> {
        match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
            [command, name] if command == "hook" => {
                Hooked::from_str(name.to_str()?, false).ok().map(|harness| Self { harness })
            }
            _ => None,
        }
    }

    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut input = Vec::new();
        io::stdin()
            .lock()
            .take(limits::EVENT as u64 + 1)
            .read_to_end(&mut input)
            .context("cannot read the hook's input")?;
        if harness::is_disabled() {
            return Ok(ExitCode::SUCCESS);
        }
        ensure!(
            input.len() <= limits::EVENT,
            "the hook's input is larger than the limit of {} MB",
            limits::EVENT / limits::MB
        );
        let payload =
            json::parse(&crate::text::decode(&input)).context("cannot read the hook's input")?;
        drop(input);
        if let Some(reply) = harness::hook::answer(self.harness, payload, global.options())? {
            output::print_json(&reply)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
