use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap::builder::Resettable;
use clap_complete::Shell;

use super::{Cli, Global, declared};
use crate::assets;
use crate::sandbox::{Runtime, Source};

/// Print a shell's completion script
///
/// It covers the bundled policies' commands too. Save it where the shell looks:
///
///   bash  ~/.local/share/bash-completion/completions/harness-host
///   zsh   _harness-host, in a folder of $fpath
///   fish  ~/.config/fish/completions/harness-host.fish
#[derive(clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Completions {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let runtime = Runtime::new(global.folders()?.into());
        let mut command = Cli::command();
        // The shell runs this script, so no text of a configured component may get into it.
        for bundled in assets::COMPONENTS {
            let source = Source { sha256: bundled.sha256.to_owned(), file: None };
            let manifest = runtime
                .describe(&source, "{}")
                .with_context(|| format!("the policy {} failed", bundled.name))?;
            if !manifest.commands.is_empty() {
                let own = declared::command_line(bundled.name, &manifest)?;
                command = command.subcommand(own.bin_name(Resettable::<String>::Reset));
            }
        }
        // clap's script for bash finds no subcommand of a program with a dash in its name.
        let name = if self.shell == Shell::Bash { "harness_host" } else { "harness-host" };
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        let script = String::from_utf8(script)?.replace(" harness_host\n", " harness-host\n");
        io::stdout().write_all(script.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
