mod screen;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::{Global, exit_code, open_strictly, output};
use crate::engine::dormant::Dormant;
use crate::harnesses::transcript::files::{self, Found};
use crate::harnesses::transcript::replay::Player;
use crate::harnesses::{self, Scope};
use crate::report::quote::Quoter;
use crate::report::summary::{Summary, Unreadable};
use crate::report::{self, Request, page};
use crate::store::{Folders, disk};

/// Fewer bytes are done before anyone would look at a bar.
const LONG_WORK: u64 = 20_000_000;

/// Add up what the policies make of past sessions
///
/// Replays transcripts through your policies, and through those that are off. Nothing is changed,
/// and secrets are masked. The exit code is 1 when a file or a line cannot be read; the rest is
/// still reported.
#[derive(clap::Args)]
pub struct Report {
    /// Transcripts, or folders of them [default: this project's, from every harness]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Find the transcripts of every project
    #[arg(long, conflicts_with = "paths")]
    all: bool,
    /// Count only what happened since then: 7d, 2w, yesterday or 2026-05-01
    #[arg(long, value_name = "WHEN", value_parser = super::since::parse)]
    since: Option<Timestamp>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also write the report as one page, readable only by you
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Leave out all prompts, commands and output
    #[arg(long)]
    no_quotes: bool,
}

impl Report {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let page_file = self.html.as_deref().map(page_path).transpose()?;
        let mut host = open_strictly(global.options().replay())?;
        let (dormant, folders) = (host.observe_dormant(), host.folders.clone());
        let request = Request {
            since: self.since,
            zone: TimeZone::system(),
            quoter: Quoter::new(&host, !self.no_quotes),
            is_for_page: page_file.is_some(),
        };
        let found =
            if self.paths.is_empty() { self.find(&folders) } else { files::at(&self.paths) };
        found.warnings.iter().for_each(|warning| output::warn(warning));

        let mut player = Player::new(host);
        let bar = progress_bar(found.sessions.iter().map(|file| report::size_of(file)).sum())?;
        let reports =
            report::replay_all(&mut player, &found.sessions, &request, &|bytes| bar.inc(bytes));
        bar.finish_and_clear();
        let mut summary = Summary::new(reports?, player.host(), &dormant, &request);
        let faults =
            found.faults.into_iter().map(|error| Unreadable { file: None, lines: 0, error });
        summary.unreadable.extend(faults);

        // A slip in a path must not cost the last page.
        let page_file = page_file.filter(|_| summary.sessions > 0 || summary.unreadable.is_empty());
        if let Some(file) = &page_file {
            let html = page::render(&summary, &self.subject(&folders), &request.quoter)?;
            disk::replace_private(file, html.as_bytes()).with_context(|| cannot_write(file))?;
        }
        if self.json {
            output::print_json(&summary)?;
        } else if summary.sessions > 0 {
            let (mut out, next) = (output::stdout(), self.next(&summary, &dormant, &folders));
            screen::show(&mut out, &summary, &request.quoter, &next)?;
            out.flush()?;
        } else if summary.unreadable.is_empty() {
            output::say(&self.why_none(&folders));
        }
        screen::name_unreadable(&summary.unreadable);
        page_file
            .and(self.html)
            .iter()
            .for_each(|file| output::say(&format!("wrote {}", file.display())));
        Ok(exit_code(summary.unreadable.is_empty()))
    }

    /// The transcripts that the harnesses keep.
    fn find(&self, folders: &Folders) -> Found {
        let (transcripts, faults) = files::with_compressed(folders, harnesses::ALL);
        let recent = transcripts
            .into_par_iter()
            .filter(|it| self.since.is_none_or(|since| it.changed >= since));
        let (wanted, unplaced): (Vec<_>, Vec<_>) = recent
            .map(|it| (if self.all { Some(true) } else { it.is_of_repository(folders) }, it.path))
            .filter(|(is_wanted, file)| *is_wanted != Some(false) && !files::holds_no_session(file))
            .partition(|(is_wanted, _)| is_wanted.is_some());
        let unplaced = unplaced
            .iter()
            .map(|(_, file)| format!("enough of {} to tell its project", file.display()));
        let faults = faults.iter().map(ToString::to_string).chain(unplaced);
        let user = Scope::user(folders);
        let unfound = harnesses::ALL
            .iter()
            .filter(|it| it.transcript_folder(&user).is_none() && it.folder(&user).exists());
        let advice = "keeps no transcript files; export its sessions, and name those files";
        Found {
            sessions: wanted.into_iter().map(|(_, file)| file).collect(),
            faults: faults.map(|fault| format!("cannot read {fault}")).collect(),
            warnings: unfound.map(|it| format!("{} {advice}", it.title())).collect(),
        }
    }

    fn subject(&self, folders: &Folders) -> String {
        let project = folders.repository.file_name().unwrap_or_default().to_string_lossy();
        match (self.all, self.paths.is_empty()) {
            (true, _) => "Agent sessions in all projects".to_owned(),
            (false, true) => format!("Agent sessions in {project}"),
            (false, false) => "Agent sessions".to_owned(),
        }
    }

    fn why_none(&self, folders: &Folders) -> String {
        let when = if self.since.is_some() { " since then" } else { "" };
        match (self.all, self.paths.is_empty()) {
            (true, _) => format!("no harness has a session{when}; name a file or a folder of them"),
            (false, true) => format!(
                "no harness has a session in {}{when}; `harness-host report --all` takes every project",
                folders.workspace.display()
            ),
            (false, false) => format!("these files have no session{when}"),
        }
    }

    /// The commands to type next, each with what it does.
    fn next(
        &self,
        summary: &Summary,
        dormant: &[Dormant],
        folders: &Folders,
    ) -> Vec<(String, &'static str)> {
        let mut next = Vec::new();
        if self.html.is_none() && summary.findings + summary.stops.unchecked > 0 {
            let again = screen::same_arguments();
            next.push((
                format!("harness-host {again} --html report.html"),
                "see the calls around each finding",
            ));
        }
        let has_spoken = |policy: &&Dormant| {
            policy.is_off_by_default && summary.rules.iter().any(|rule| rule.policy == policy.name)
        };
        let with: String =
            dormant.iter().filter(has_spoken).map(|it| format!(" --with {}", it.name)).collect();
        let scopes = [Scope::Project(folders.workspace.clone()), Scope::user(folders)];
        let is_installed =
            harnesses::ALL.iter().any(|it| scopes.iter().any(|scope| it.is_installed(scope)));
        next.push(match is_installed && with.is_empty() {
            true => {
                ("harness-host log --summary".to_owned(), "see what the policies really decided")
            }
            false => (format!("harness-host init{with}"), "put these policies to work"),
        });
        next
    }
}

fn progress_bar(bytes: u64) -> Result<ProgressBar> {
    if bytes < LONG_WORK {
        return Ok(ProgressBar::hidden());
    }
    let template = "{elapsed} {wide_bar} {decimal_bytes} of {decimal_total_bytes}";
    let bar = ProgressBar::new(bytes).with_style(ProgressStyle::with_template(template)?);
    // The clock runs on while policies compile, or one large file is read.
    bar.enable_steady_tick(Duration::from_millis(250));
    Ok(bar)
}

/// Where the page goes. It is tried before the work, so that a fault is known at once.
fn page_path(named: &Path) -> Result<PathBuf> {
    ensure!(named != "-", "`--html` takes the name of a file; the page does not go to stdout");
    let path = named.canonicalize().or_else(|_| std::path::absolute(named))?;
    let ending = path.extension().unwrap_or_default();
    let is_page = ["html", "htm"].iter().any(|it| ending.eq_ignore_ascii_case(it));
    // `report --html *.jsonl` must not cost a transcript.
    ensure!(
        !path.exists() || (is_page && path.is_file()),
        "{} exists and is no .html file; give `--html` the name of the page to write",
        named.display()
    );
    tempfile::tempfile_in(path.parent().unwrap_or(&path)).with_context(|| cannot_write(named))?;
    Ok(path)
}

fn cannot_write(file: &Path) -> String {
    format!("cannot write {}", file.display())
}
