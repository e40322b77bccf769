//! Starts the agent's program below a keeper, with our hooks reporting back.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::keeper;
use super::record::JobRecord;
use crate::engine::supervision::{self, Report, Supervision};
use crate::harnesses::headless::follow::Follow;
use crate::harnesses::headless::{self, Setting};
use crate::harnesses::{DIALECTS, DISABLE_VARIABLE};
use crate::store::Folders;
use crate::{limits, text};

/// How much of the end of the program's stderr explains a failure.
const COMPLAINT_LINES: usize = 5;

/// The supervisor's hold on a keeper. Dropping it ends all that runs below.
pub struct Keeper(Child);

impl Keeper {
    /// The program and its arguments are still to be added.
    pub fn command(scratch: &Path, cwd: &Path) -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["jobs", "keep"]).arg(scratch).arg("--").current_dir(cwd).env("PWD", cwd);
        Ok(command)
    }

    pub fn start(command: &mut Command) -> io::Result<Self> {
        keeper::adopt_orphans();
        command.stdin(Stdio::piped()).process_group(0).spawn().map(Self)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.0.try_wait()?.is_some())
    }

    /// Returns when the program and all that it started are gone.
    pub fn end(&mut self) -> Result<ExitStatus> {
        drop(self.0.stdin.take());
        let status = self.0.wait()?;
        if status.code().is_none() {
            // The keeper was killed, and its children are now ours.
            keeper::end_descendants(None);
        }
        Ok(status)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// A keeper's folder, with what its program gets on stdin.
pub fn scratch(stdin: &str) -> Result<TempDir> {
    let scratch = tempfile::Builder::new()
        .prefix(keeper::SCRATCH_PREFIX)
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()
        .context("cannot make the run's temporary folder")?;
    fs::write(scratch.path().join(keeper::PROMPT_FILE), stdin)?;
    Ok(scratch)
}

pub fn last_lines(output: &mut Follow, most: usize) -> String {
    let mut lines = Vec::new();
    while let Ok(Some(line)) = output.line() {
        lines.extend((!line.is_empty()).then(|| text::one_line(&line, 400)));
        lines.drain(..lines.len().saturating_sub(most));
    }
    lines.push(text::one_line(&output.rest(), 400));
    lines.join("\n").trim_end().to_owned()
}

pub struct Agent {
    pub keeper: Keeper,
    pub stdout: Follow,
    stderr: Follow,
    /// A hook waits until its stream is dropped.
    pub reports: Receiver<(Report, UnixStream)>,
    _scratch: TempDir,
}

impl Agent {
    pub fn start(folders: &Folders, record: &JobRecord, prompt: &str) -> Result<Self> {
        let spec = &record.spec;
        let provider = headless::provider(&spec.choice()?.id)?;
        let scratch = scratch(prompt)?;
        let [socket, stdout, stderr] =
            ["socket", "stdout", "stderr"].map(|name| scratch.path().join(name));
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;

        let setting = Setting {
            spec,
            folders,
            program: provider.program()?,
            scratch: scratch.path(),
            spent_usd: record.cost_usd.0.unwrap_or_default(),
        };
        let arguments = (provider.arguments)(&setting)?;
        let supervision = Supervision {
            id: record.id.clone(),
            socket,
            workspace: folders.workspace.clone(),
            config: folders.chosen_config.clone(),
            role: spec.role.clone(),
        };
        // Files, unlike pipes, can be read up to the very moment at which a hook reports.
        let outputs = (File::create(&stdout)?, File::create(&stderr)?);
        let (stdout, stderr) = (Follow::open(&stdout)?, Follow::open(&stderr)?);
        let mut keeper = Keeper::command(scratch.path(), &spec.cwd)?;
        // One is set where the job is started from an agent's session, whose project may be another.
        for variable in DIALECTS.iter().filter_map(|dialect| dialect.project_variable) {
            keeper.env_remove(variable);
        }
        keeper
            .arg(&setting.program)
            .args(arguments)
            .env(supervision::VARIABLE, serde_json::to_string(&supervision)?)
            .env_remove(DISABLE_VARIABLE)
            .stdout(outputs.0)
            .stderr(outputs.1);
        let keeper = Keeper::start(&mut keeper)
            .with_context(|| format!("cannot start {}", setting.program.display()))?;
        Ok(Self { keeper, stdout, stderr, reports: listen(listener), _scratch: scratch })
    }

    /// The end of what the program wrote to stderr.
    pub fn complaint(&mut self) -> String {
        last_lines(&mut self.stderr, COMPLAINT_LINES)
    }
}

fn listen(listener: UnixListener) -> Receiver<(Report, UnixStream)> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            let sender = sender.clone();
            thread::spawn(move || {
                let mut line = String::new();
                let most = 2 * limits::EVENT as u64;
                BufReader::new((&stream).take(most)).read_line(&mut line).ok()?;
                sender.send((serde_json::from_str(&line).ok()?, stream)).ok()
            });
        }
    });
    receiver
}
