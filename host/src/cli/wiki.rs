use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::start::{self, Launch};
use super::{Global, output};
use crate::harnesses::headless::spec::{Spec, Tool, ToolRequest};
use crate::harnesses::transcript::files;
use crate::harnesses::{self, AnyHarness};
use crate::jobs::store::JobStore;
use crate::store::Folders;
use crate::text::count;
use crate::wiki::{Report, Wiki, prompts};

/// The shell is for git's history, and for moving a page to the archive.
const TOOLS: [Tool; 5] = [Tool::Read, Tool::Search, Tool::Write, Tool::Edit, Tool::Shell];

#[derive(Subcommand)]
pub enum WikiCommand {
    /// Build a first wiki from the repository, in the foreground
    Init {
        /// Build on a wiki that has pages already
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        job: Job,
    },
    /// Take in what sessions have learnt, by default this project's latest; in the background
    Capture {
        /// Transcripts to read, in place of finding them
        #[arg(value_name = "TRANSCRIPT", conflicts_with = "Search")]
        transcripts: Vec<PathBuf>,
        #[command(flatten)]
        search: Search,
        #[command(flatten)]
        job: Job,
    },
    /// Take in a document or a folder, in the background
    Ingest {
        /// Documents or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        job: Job,
    },
    /// Merge, mend and archive pages, in the background
    Garden {
        #[command(flatten)]
        job: Job,
    },
}

#[derive(Args)]
pub struct Search {
    /// Only this harness's sessions
    #[arg(long, value_parser = super::harness_name::any())]
    app: Option<AnyHarness>,
    /// Every harness's sessions, which is the default
    #[arg(long, conflicts_with = "app")]
    all_apps: bool,
    /// The session with this id
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// All that were active since then: 2d, 12h, 2026-05-01 or 2026-05-01T09:00
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// The latest N
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Every one
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

#[derive(Args)]
pub struct Job {
    /// Wait for the job, and show its work
    #[arg(long, conflicts_with = "background")]
    foreground: bool,
    /// Detach, and print the job's id
    #[arg(long)]
    background: bool,
    /// In place of the operation's prompt, this one from the project's prompts folder
    #[arg(long, value_name = "NAME")]
    prompt: Option<String>,
    /// Accepted for scripts; these commands ask no question
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    launch: Launch,
}

fn moment(text: &str) -> Result<Timestamp, String> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || {
        let seconds = start::seconds(text).ok().filter(|_| text.parse::<f64>().is_err())?;
        Timestamp::now().checked_sub(SignedDuration::try_from_secs_f64(seconds.abs()).ok()?).ok()
    };
    let moment = text.parse().ok().or_else(local).or_else(ago);
    moment
        .ok_or_else(|| "use a time such as 12h, 2d or 1w, or a date such as 2026-05-01".to_owned())
}

fn existing(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let real = |path: &PathBuf| {
        path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
    };
    paths.iter().map(real).collect()
}

impl WikiCommand {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let host = start::prepare(global)?;
        let wiki = Wiki::configured(&host.folders, &host.plan)?;
        let folders = Folders::clone(&host.folders);
        drop(host);
        let folder = wiki.folder.display();
        let (job, operation, kind, targets) = match self {
            Self::Init { force, job } => {
                let pages = wiki.written_pages()?;
                ensure!(
                    force || pages == 0,
                    "{folder} has {} already; `wiki garden` tends them, and --force builds on them",
                    count(pages, "page")
                );
                (job, "build", "repo", vec![folders.workspace.clone()])
            }
            Self::Capture { transcripts, search, job } => {
                let found = if transcripts.is_empty() {
                    search.find(&folders)?
                } else {
                    existing(&transcripts)?
                };
                (job, "absorb", "session", found)
            }
            Self::Ingest { paths, job } => (job, "absorb", "path", existing(&paths)?),
            Self::Garden { job } => {
                ensure!(wiki.path.is_dir(), "there is no wiki in {folder}; `wiki init` builds one");
                (job, "garden", "wiki", vec![wiki.path.clone()])
            }
        };

        let own = job.prompt.unwrap_or_else(|| format!("operations/{operation}"));
        let mut parts = Vec::new();
        for name in prompts::BASE.into_iter().chain([own.as_str()]) {
            let prompt = prompts::load(&folders, name)?;
            prompt
                .file
                .iter()
                .for_each(|file| output::say(&format!("using the project's {}", file.display())));
            parts.push(prompt.text);
        }
        parts.push(situation(&folders, &wiki, kind, &targets));

        let paths: Vec<_> = targets.iter().map(|path| path.to_string_lossy()).collect();
        let metadata = [
            ("operation", json!(operation)),
            ("targetKind", json!(kind)),
            ("targetPaths", json!(paths)),
        ];
        let spec = Spec {
            cwd: folders.workspace.clone(),
            prompt: prompts::join(&parts),
            tools: Some(TOOLS.map(ToolRequest::Named).into()),
            metadata: metadata.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            ..Spec::default()
        };
        let in_background = job.background || (operation != "build" && !job.foreground);
        job.launch.start(
            &folders,
            spec,
            Some(Report { folder: wiki.folder, ..Report::default() }),
            in_background,
        )
    }
}

/// Paths are quoted, so that no file's name can pass for an instruction.
fn situation(folders: &Folders, wiki: &Wiki, kind: &str, targets: &[PathBuf]) -> String {
    let quoted = |path: &Path| json!(path.to_string_lossy()).to_string();
    let mut text = format!(
        "# This job\n\nToday: {}\nThe repository: {}\nThe wiki: {}\n",
        TimeZone::system().to_datetime(Timestamp::now()).date(),
        quoted(&folders.workspace),
        quoted(&wiki.path)
    );
    text += match kind {
        "session" => "The material, transcripts of agents' sessions in JSON Lines:\n",
        "path" => "The material:\n",
        _ => return text,
    };
    targets.iter().fold(text, |text, path| format!("{text}- {}\n", quoted(path)))
}

impl Search {
    fn find(&self, folders: &Folders) -> Result<Vec<PathBuf>> {
        // The wiki has nothing to learn from the jobs that wrote it.
        let (jobs, _) = JobStore::of(folders).list()?;
        let own: Vec<_> =
            jobs.iter().filter(|run| run.wiki.is_some()).flat_map(|run| &run.sessions).collect();
        let is_bounded = self.all || self.since.is_some() || self.session.is_some();
        let limit = self.limit.map_or(if is_bounded { usize::MAX } else { 1 }, NonZeroUsize::get);
        let found: Vec<PathBuf> =
            files::of_user(folders, &self.app.map_or(harnesses::ALL.to_vec(), |app| vec![app]))
                .into_iter()
                .filter(|it| self.since.is_none_or(|since| it.changed >= since))
                .filter(|it| self.session.as_ref().is_none_or(|id| it.is_of_session(id)))
                .filter(|it| {
                    !own.iter().any(|id| it.is_of_session(id))
                        && it.is_of_project(&folders.workspace)
                })
                .take(limit)
                .map(|transcript| transcript.path)
                .collect();
        ensure!(
            !found.is_empty(),
            "no transcript of {} fits; name one, or widen the search",
            folders.workspace.display()
        );
        output::say(&format!("capturing {}", count(found.len(), "transcript")));
        Ok(found)
    }
}
