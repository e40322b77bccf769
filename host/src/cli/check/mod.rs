mod formats;
mod human;
mod sarif;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use super::{Global, exit_code, output};
use crate::engine::check::{CheckOptions, fix};
use crate::events::Severity;

const PROGRESS_AFTER: Duration = Duration::from_millis(500);

/// Run the policies' file checks
///
/// The exit code is 1 when there is an error finding, a path does not exist, or a path holds
/// nothing to check.
#[derive(clap::Args)]
pub struct Check {
    /// Files and folders [default: the workspace]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Mend what can be mended safely, and report the rest
    #[arg(long, conflicts_with = "diff")]
    fix: bool,
    /// Print what --fix would change, and change nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// Show notes too: advice on portability and size
    #[arg(long)]
    notes: bool,
    /// Pass over paths that hold nothing to check, as a pre-commit hook must
    #[arg(long)]
    allow_empty: bool,
    /// Exit with 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

impl Check {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (host, cwd) = (global.open()?, std::env::current_dir()?);
        let roots = if self.paths.is_empty() {
            vec![host.folders.workspace.clone()]
        } else {
            self.paths.clone()
        };
        let (bar, done) = (ProgressBar::no_length(), AtomicUsize::new(0));
        let progress = |more: usize, all: usize| {
            let done = done.fetch_add(more, Ordering::Relaxed) + more;
            if bar.elapsed() > PROGRESS_AFTER {
                bar.set_length(all as u64);
                bar.set_position(done as u64);
            }
        };
        let (mends, allows_empty) = (self.fix || self.diff, self.allow_empty);
        let report =
            host.check_with(&roots, &CheckOptions { mends, allows_empty, progress: &progress });
        bar.finish_and_clear();
        let mut report = report?;
        if self.fix {
            fix::write(&mut report);
        }
        let all = report.findings.len();
        report.findings.retain(|finding| self.notes || finding.is_alarm());
        let hidden_notes = all - report.findings.len();
        // GitHub takes paths from the repository's root, wherever the command is run.
        let workspace = &host.folders.workspace;
        let root = workspace.ancestors().find(|it| it.join(".git").exists()).unwrap_or(workspace);
        let is_for_github = matches!(self.format, Format::Sarif | Format::Github);
        let paths =
            report.findings.iter_mut().filter_map(|it| it.path.as_mut().filter(|_| !is_for_github));
        for path in paths.chain(report.mended.iter_mut().map(|mended| &mut mended.path)) {
            *path = path.strip_prefix(&cwd).unwrap_or(path).to_owned();
        }

        let mut raw = io::BufWriter::new(io::stdout());
        match self.format {
            _ if self.diff => formats::diff(&mut raw, &report.mended)?,
            Format::Text => human::print(&mut output::stdout(), &report, hidden_notes, !self.fix)?,
            Format::Json => output::json_line(&mut raw, &formats::json(&report))?,
            Format::Sarif => output::json_line(&mut raw, &sarif::log(&host, &report, root))?,
            Format::Github => formats::github(&mut raw, &report, root)?,
        }
        raw.flush()?;
        let has = |severity| report.findings.iter().any(|it| formats::level(it) == severity);
        let fails = has(Severity::Error) || (self.deny_warnings && has(Severity::Warning));
        Ok(exit_code(!fails && (!self.diff || report.mended.is_empty())))
    }
}
