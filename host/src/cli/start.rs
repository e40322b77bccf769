use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use jiff::{Span, SpanRelativeTo, Unit};

use super::jobs::view;
use super::{Global, open_strictly, output};
use crate::engine::supervision::Supervision;
use crate::harnesses::headless;
use crate::harnesses::headless::spec::{Choice, Spec, Tool, ToolRequest};
use crate::jobs::record::{Cause, Ending, JobRecord};
use crate::jobs::store::JobStore;
use crate::jobs::supervisor;
use crate::store::Folders;
use crate::{Host, limits, text, wiki};

/// Run an agent headless under the policies, and keep a record of it
///
/// Exits with 0 when the agent finishes, 3 when it waits for a person at a gate, and otherwise 1.
#[derive(clap::Args)]
pub struct Start {
    /// The task; `-` reads it from stdin
    #[arg(required_unless_present = "spec")]
    prompt: Option<String>,
    /// The run as JSON; flags lie over it
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// What the agent may use [default: all but web]
    #[arg(long, value_name = "TOOL,…", value_delimiter = ',', ignore_case = true)]
    tools: Option<Vec<Tool>>,
    /// The role that the policies know the agent by
    #[arg(long)]
    role: Option<String>,
    /// A shell line to run once the agent has finished; the run fails unless it exits with 0
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// Detach, and print the run's id
    #[arg(long)]
    background: bool,
    #[command(flatten)]
    launch: Launch,
}

/// What every command that starts a run takes.
#[derive(clap::Args)]
pub struct Launch {
    #[arg(help = headless::choices() + ", with a model after a slash [default: the first that is installed]")]
    #[arg(long, value_name = "PROVIDER[/MODEL]", value_parser = Choice::parse)]
    using: Option<Choice>,
    /// How hard the model thinks, such as low or high
    #[arg(long)]
    effort: Option<String>,
    /// The most replies of the model
    #[arg(long, value_name = "N")]
    max_turns: Option<u32>,
    /// The most to spend, in dollars
    #[arg(long, value_name = "USD")]
    max_cost_usd: Option<f64>,
    /// The most time, such as 90s, 30m or 2h
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    timeout: Option<f64>,
    /// How often a stuck agent begins again in a clean context [default: 1]
    #[arg(long, value_name = "N")]
    max_restarts: Option<u32>,
    /// Print only the run's record, as JSON
    #[arg(long)]
    json: bool,
}

/// A length of time; a bare number is seconds.
pub fn seconds(text: &str) -> Result<f64, String> {
    let of_span = || {
        text.parse::<Span>().ok()?.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok()
    };
    text.parse()
        .ok()
        .or_else(of_span)
        .ok_or_else(|| "use a time such as 90s, 30m, 2h or 7d".to_owned())
}

impl Start {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut spec = self.spec.as_deref().map(Spec::read).transpose()?.unwrap_or_default();
        match self.prompt {
            Some(dash) if dash == "-" => spec.prompt = piped_prompt()?,
            Some(prompt) => spec.prompt = prompt,
            None => {}
        }
        spec.role = self.role.or(spec.role);
        spec.verify = self.verify.or(spec.verify);
        if let Some(tools) = self.tools {
            spec.tools = Some(tools.into_iter().map(ToolRequest::Named).collect());
        }
        let base = match &global.workspace {
            Some(_) => global.folders()?.workspace,
            None => std::env::current_dir().context("cannot tell the current folder")?,
        };
        let cwd = base.join(&spec.cwd);
        spec.cwd =
            cwd.canonicalize().with_context(|| format!("cannot run in {}", cwd.display()))?;
        ensure!(spec.cwd.is_dir(), "cannot run in {}, which is not a folder", cwd.display());
        let workspace = global
            .workspace
            .clone()
            .unwrap_or_else(|| Folders::find_workspace(&spec.cwd).to_owned());
        let folders = Folders::clone(
            &prepare(&Global { workspace: Some(workspace), ..global.clone() })?.folders,
        );
        // Hooks find their project from where they run.
        ensure!(
            Folders::owns(&folders.workspace, &spec.cwd),
            "{} belongs to another project than {}",
            spec.cwd.display(),
            folders.workspace.display()
        );
        self.launch.start(&folders, spec, None, self.background)
    }
}

fn piped_prompt() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(limits::FILE as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= limits::FILE,
        "the prompt is larger than the limit of {} MB",
        limits::FILE / limits::MB
    );
    Ok(text::decode(&bytes).into_owned())
}

/// The project, once it is known that a run may start in it.
pub fn prepare(global: &Global) -> Result<Host> {
    if let Some(run) = Supervision::of_this_process() {
        bail!("a run cannot start another, and this is inside {}", run.id);
    }
    let host = open_strictly(global.options())?;
    host.warm()?;
    Ok(host)
}

impl Launch {
    pub fn start(
        self,
        folders: &Folders,
        mut spec: Spec,
        wiki: Option<wiki::Report>,
        in_background: bool,
    ) -> Result<ExitCode> {
        self.lay_over(&mut spec)?;
        let provider = headless::provider(&spec.choice()?.id)?;
        spec.check()?;
        provider.accept(&spec)?;

        let (jobs, mut record) = (JobStore::of(folders), JobRecord::queued(spec, wiki));
        let log = jobs.create(&record)?;
        if !in_background {
            if !self.json {
                output::say(&format!("{}: {}", record.id, record.spec.choice()?));
            }
            let record = supervisor::supervise(folders, record, log, &mut |entry| {
                // The run goes on when nobody reads its output.
                let _ = (!self.json).then(|| view::print(folders, entry));
            })?;
            return view::conclude(&record, self.json);
        }

        let mut command = Command::new(std::env::current_exe()?);
        command.args(["jobs", "supervise", &record.id, "--workspace"]).arg(&folders.workspace);
        if let Some(config) = &folders.chosen_config {
            command.arg("--config").arg(config);
        }
        // The log's lock goes with it, so the run is at no moment without an owner.
        command
            .stdin(log)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .current_dir(&folders.workspace);
        match command.spawn() {
            Ok(supervisor) => record.pid = supervisor.id(),
            Err(error) => {
                record.end(Ending::Stopped(Cause::Supervisor, format!("cannot detach: {error}")));
                jobs.save(&mut record, |_| {})?;
                return view::conclude(&record, self.json);
            }
        }
        if self.json {
            output::print_json(&record)?;
        } else {
            io::Write::write_all(&mut io::stdout(), format!("{}\n", record.id).as_bytes())?;
            output::say(&format!("follow it with `harness-host jobs attach {}`", record.id));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn lay_over(&self, spec: &mut Spec) -> Result<()> {
        let mut choice = match (self.using.clone(), spec.provider.take()) {
            (Some(flag), Some(file)) if flag.id == file.id => {
                Choice { model: flag.model.or(file.model), ..file }
            }
            (Some(choice), _) | (None, Some(choice)) => choice,
            (None, None) => Choice {
                id: headless::first_installed()?.name.to_owned(),
                model: None,
                effort: None,
            },
        };
        choice.effort = self.effort.clone().or(choice.effort);
        spec.provider = Some(choice);
        let limits = &mut spec.limits;
        limits.max_turns = self.max_turns.or(limits.max_turns);
        limits.max_cost_usd = self.max_cost_usd.or(limits.max_cost_usd);
        limits.max_seconds = self.timeout.or(limits.max_seconds);
        limits.max_restarts = self.max_restarts.or(limits.max_restarts);
        Ok(())
    }
}
