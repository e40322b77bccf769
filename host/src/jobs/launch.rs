//! Starts the agent's program below a keeper, with our hooks reporting back.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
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

pub struct Agent {
    keeper: Child,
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
        let scratch = tempfile::Builder::new()
            .prefix(keeper::SCRATCH_PREFIX)
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .context("cannot make the run's temporary folder")?;
        let [socket, stdout, stderr, stdin] = ["socket", "stdout", "stderr", keeper::PROMPT_FILE]
            .map(|name| scratch.path().join(name));
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;
        fs::write(stdin, prompt)?;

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
        keeper::adopt_orphans();
        let mut keeper = Command::new(env::current_exe()?);
        // One is set where the job is started from an agent's session, whose project may be another.
        for variable in DIALECTS.iter().filter_map(|dialect| dialect.project_variable) {
            keeper.env_remove(variable);
        }
        let keeper = keeper
            .args(["jobs", "keep"])
            .arg(scratch.path())
            .arg("--")
            .arg(&setting.program)
            .args(arguments)
            .current_dir(&spec.cwd)
            .env("PWD", &spec.cwd)
            .env(supervision::VARIABLE, serde_json::to_string(&supervision)?)
            .env_remove(DISABLE_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(outputs.0)
            .stderr(outputs.1)
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot start {}", setting.program.display()))?;
        Ok(Self { keeper, stdout, stderr, reports: listen(listener), _scratch: scratch })
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.keeper.try_wait()?.is_some())
    }

    /// Returns when the agent and all that it started are gone.
    pub fn end(&mut self) -> Result<ExitStatus> {
        drop(self.keeper.stdin.take());
        let status = self.keeper.wait()?;
        if status.code().is_none() {
            // The keeper was killed, and its children are now ours.
            keeper::end_descendants(None);
        }
        Ok(status)
    }

    /// The end of what the program wrote to stderr.
    pub fn complaint(&mut self) -> String {
        let mut lines = Vec::new();
        while let Ok(Some(line)) = self.stderr.line() {
            lines.extend((!line.is_empty()).then(|| text::one_line(&line, 400)));
            lines.drain(..lines.len().saturating_sub(COMPLAINT_LINES));
        }
        lines.push(text::one_line(&self.stderr.rest(), 400));
        lines.join("\n").trim_end().to_owned()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.end();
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
