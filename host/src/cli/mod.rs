//! The command line.

mod allow;
mod check;
mod compare;
mod completions;
mod declared;
mod doctor;
mod exec;
mod explain;
mod extend;
mod harness_name;
mod hook;
mod init;
mod install;
mod jobs;
mod log;
mod mc_ready;
mod mcp;
mod output;
mod policy;
mod report;
mod run;
mod schema;
mod serve;
mod since;
mod start;
mod timeline;
mod trust;
mod wiki;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Parser, Subcommand};

use crate::engine::{compiling, own_commands};
use crate::events::Origin;
use crate::store::claims;
use crate::{Host, Options};

/// Runs sandboxed policies on a coding agent's events.
#[derive(Parser)]
#[command(name = "harness-host", version, subcommand_value_name = "COMMAND | POLICY", after_help = POLICY_COMMANDS)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

const POLICY_COMMANDS: &str = "A policy has commands of its own: try `harness-host gates --help`, or `harness-host policy list`.";

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Project")]
struct Global {
    /// The project [default: the nearest folder up with a harness folder or .git]
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// A trusted file to read in place of the project's configuration
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Report(report::Report),
    Run(run::Run),
    Check(check::Check),
    Hook(hook::Hook),
    Serve(serve::Serve),
    McReady(mc_ready::McReady),
    Exec(exec::Exec),
    Mcp(mcp::Mcp),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Doctor(doctor::Doctor),
    Trust(trust::Trust),
    Extend(extend::Extend),
    Allow(allow::Allow),
    Log(log::Log),
    Explain(explain::Explain),
    Start(start::Start),
    Jobs(jobs::Jobs),
    /// Have an agent build and tend the project's wiki
    #[command(subcommand)]
    Wiki(wiki::WikiCommand),
    /// Manage and write policies
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    Completions(completions::Completions),
    Schema(schema::Schema),
    /// Put one question to the model, for a hook that cannot wait
    #[command(hide = true)]
    AskModel,
    /// Compile the policies well, at the lowest priority
    #[command(hide = true, name = compiling::COMMAND)]
    Compile,
    #[command(external_subcommand)]
    Declared(Vec<String>),
}

/// The binary's `main`.
pub fn run_command_line() -> ExitCode {
    crate::sandbox::address_space::fit_threads();
    // Exit code 2 means "block" to a harness, so a usage error must not leave by clap's default.
    let result = match hook::Hook::from_plain_arguments() {
        Some(hook) => hook.run(&Global::default()),
        None => declared::run_if_shadowed(&arguments()).unwrap_or_else(|| {
            Cli::try_parse_from(arguments()).map_err(anyhow::Error::from).and_then(Cli::run)
        }),
    };
    result.unwrap_or_else(|error| output::fail(&error))
}

/// `help X` becomes `X --help`, which a policy answers too.
fn arguments() -> Vec<std::ffi::OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|word| word == "help") {
        arguments.remove(1);
        arguments.push("--help".into());
    }
    arguments
}

impl Cli {
    fn run(self) -> Result<ExitCode> {
        let global = &self.global;
        match self.command {
            Command::Init(command) => command.run(global),
            Command::Report(command) => command.run(global),
            Command::Run(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Hook(command) => command.run(global),
            Command::Serve(command) => command.run(global),
            Command::McReady(command) => command.run(global),
            Command::Exec(command) => command.run(global),
            Command::Mcp(command) => command.run(global),
            Command::Install(command) => command.run(global),
            Command::Uninstall(command) => command.run(global),
            Command::Doctor(command) => command.run(global),
            Command::Trust(command) => command.run(global),
            Command::Extend(command) => command.run(global),
            Command::Allow(command) => command.run(global),
            Command::Log(command) => command.run(global),
            Command::Explain(command) => command.run(global),
            Command::Start(command) => command.run(global),
            Command::Jobs(command) => command.run(global),
            Command::Wiki(command) => command.run(global),
            Command::Policy(command) => command.run(global),
            Command::Completions(command) => command.run(global),
            Command::Schema(command) => command.run(global),
            Command::AskModel => {
                serde_json::from_reader::<_, crate::model::ModelRequest>(std::io::stdin().lock())?
                    .run();
                Ok(ExitCode::SUCCESS)
            }
            Command::Compile => {
                let _ = rustix::process::nice(19);
                Host::open(global.options())?.warm()?;
                Ok(ExitCode::SUCCESS)
            }
            Command::Declared(words) => declared::run(global, &words),
        }
    }
}

impl Global {
    fn options(&self) -> Options {
        Options {
            workspace: self.workspace.clone(),
            config: self.config.clone(),
            one_shot: true,
            hurried: true,
            ..Options::default()
        }
    }

    fn folders(&self) -> Result<crate::store::Folders> {
        self.options().folders()
    }

    /// The host for a command that a person reads the outcome of.
    fn open(&self) -> Result<Host> {
        open_strictly(self.options())
    }
}

/// A faulty configuration stops the command, and what waits for trust is said.
fn open_strictly(options: Options) -> Result<Host> {
    let host = Host::open(options)?;
    if !host.plan.errors.is_empty() {
        bail!(host.plan.errors.join("\n"));
    }
    host.plan.untrusted.iter().for_each(|message| output::warn(message));
    Ok(host)
}

/// Where this process runs: in the session whose shell call announced it, if one did.
fn origin_of_this_process(host: &mut Host) -> Origin {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let claim = claims::find(&host.folders, &own_commands::command_subject(&arguments));
    let origin = Origin {
        cwd: std::env::current_dir().ok(),
        ..claim.as_ref().map(claims::Claim::origin).unwrap_or_default()
    };
    host.options.harness = Some(claim.map_or_else(|| "shell".to_owned(), |claim| claim.harness));
    origin
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
