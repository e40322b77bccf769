pub mod view;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::{Global, exit_code, output};
use crate::events::json;
use crate::harnesses::headless::follow::Follow;
use crate::jobs::log::LogLine;
use crate::jobs::store::JobStore;
use crate::jobs::{TICK, keeper, supervisor};
use crate::store::Folders;

/// List this project's runs, or show, follow or cancel one
///
/// An ID may be cut to its beginning or its end.
#[derive(clap::Args)]
pub struct Jobs {
    #[command(subcommand)]
    command: Option<JobsCommand>,
    /// Print records as JSON, and events as one JSON object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum JobsCommand {
    /// Show a run's record
    Show {
        /// The run's id, or its beginning or end
        id: String,
    },
    /// Print a run's events so far
    Logs {
        /// The run's id, or its beginning or end
        id: String,
    },
    /// Print a run's events until it ends, and exit as `start` would; Ctrl-C leaves it running
    Attach {
        /// The run's id, or its beginning or end
        id: String,
    },
    /// End a run and every process that it started
    Cancel {
        /// The run's id, or its beginning or end
        id: String,
    },
    /// Be the supervisor of a queued run, whose locked log is stdin
    #[command(hide = true)]
    Supervise { id: String },
    /// Be the keeper of an agent
    #[command(hide = true)]
    Keep {
        scratch: PathBuf,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

impl Jobs {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let folders = global.folders()?;
        let jobs = JobStore::of(&folders);
        match &self.command {
            None => self.list(&jobs),
            Some(JobsCommand::Show { id }) => {
                let record = jobs.read(&jobs.find(id)?)?;
                if self.json {
                    output::print_json(&record)?;
                } else {
                    view::show(&record, &jobs.log_path(&record.id))?;
                }
                Ok(ExitCode::SUCCESS)
            }
            Some(JobsCommand::Logs { id }) => {
                Ok(exit_code(self.print_log(&folders, &jobs.find(id)?, false)?))
            }
            Some(JobsCommand::Attach { id }) => {
                let id = jobs.find(id)?;
                self.print_log(&folders, &id, true)?;
                let record = jobs.read(&id)?;
                if self.json {
                    Ok(view::exit_code(&record))
                } else {
                    view::conclude(&record, false)
                }
            }
            Some(JobsCommand::Cancel { id }) => {
                let record = jobs.cancel(&jobs.find(id)?)?;
                if self.json {
                    output::print_json(&record)?;
                } else {
                    writeln!(io::stdout(), "{} {}", record.id, record.status)?;
                }
                Ok(ExitCode::SUCCESS)
            }
            Some(JobsCommand::Supervise { id }) => {
                rustix::process::setsid().context("cannot detach from the terminal")?;
                let log = File::from(io::stdin().as_fd().try_clone_to_owned()?);
                let record = jobs.read(&jobs.find(id)?)?;
                ensure!(
                    record.started_at.is_none() && jobs.is_alive(id),
                    "{id} is not waiting to start"
                );
                supervisor::supervise(&folders, record, log, &mut |_| {})?;
                Ok(ExitCode::SUCCESS)
            }
            Some(JobsCommand::Keep { scratch, command }) => keeper::keep(scratch, command),
        }
    }

    fn list(&self, jobs: &JobStore) -> Result<ExitCode> {
        let (records, faults) = jobs.list()?;
        faults.iter().for_each(|fault| output::warn(&format!("{fault:#}")));
        if self.json {
            output::print_json(&serde_json::json!({ "jobs": records }))?;
        } else if records.is_empty() {
            output::say("no runs here; `harness-host start` begins one");
        } else {
            view::table(&records)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Says whether every line could be read.
    fn print_log(&self, folders: &Folders, id: &str, until_the_end: bool) -> Result<bool> {
        let jobs = JobStore::of(folders);
        let path = jobs.log_path(id);
        ensure!(path.is_file(), "the log {} is gone", path.display());
        let mut log =
            Follow::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (mut number, mut all_read) = (0, true);
        loop {
            let goes_on = until_the_end && jobs.is_alive(id);
            // Half a line, as a killed supervisor can leave, is never given.
            while let Some(line) = log.line()? {
                number += 1;
                match json::parse(&line).and_then(LogLine::read) {
                    Ok(_) if self.json => writeln!(io::stdout(), "{line}")?,
                    Ok(entry) if until_the_end => view::print(folders, &entry)?,
                    Ok(entry) => view::print(folders, &entry).and(view::print_end(&entry))?,
                    Err(fault) => {
                        all_read = false;
                        output::error(&format!("{}: line {number}: {fault:#}", path.display()));
                    }
                }
            }
            if !goes_on {
                return Ok(all_read);
            }
            std::thread::sleep(TICK);
        }
    }
}
