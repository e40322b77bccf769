use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::{Global, harness_name, output};
use crate::events::json;
use crate::harnesses::{self, AnyHarness};
use crate::{Options, limits};

fn hooked() -> impl Iterator<Item = AnyHarness> {
    harnesses::ALL.iter().copied().filter(|harness| harness.protocol().is_some())
}

fn about() -> String {
    format!("Answer one hook event of {}, given as JSON on stdin", harness_name::titles(hooked()))
}

#[derive(clap::Args)]
#[command(about = about(), long_about = about() + "\n\nPrints nothing when no policy has anything to say. \
    Never exits with 2, which would block the agent.")]
pub struct Hook {
    #[arg(value_parser = harness_name::one_of(hooked()))]
    harness: AnyHarness,
}

impl Hook {
    /// The plain form runs for every tool call, so it is recognised without building the parser.
    pub fn from_plain_arguments() -> Option<Self> {
        match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
            [command, name] if command == "hook" => {
                hooked().find(|harness| name == harness.name()).map(|harness| Self { harness })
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
        if harnesses::is_wholly_disabled() {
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
        let options = Options { managed_only: harnesses::is_disabled(), ..global.options() };
        if let Some(reply) = harnesses::hook::answer(self.harness, payload, options)? {
            output::print_json(&reply)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
