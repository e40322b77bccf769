mod fix;
mod formats;
mod human;
mod runner;
mod walk;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::{Global, exit_code, output};
use crate::events::{Finding, Severity};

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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

/// What a run found.
#[derive(Default)]
struct Report {
    files: usize,
    findings: Vec<Finding>,
    mended: Vec<fix::Mended>,
    hidden_notes: usize,
}

impl Check {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (host, cwd) = (global.open()?, std::env::current_dir()?);
        let roots = if self.paths.is_empty() {
            vec![host.place.workspace.clone()]
        } else {
            self.paths.clone()
        };
        let policies: Vec<_> = host
            .working()
            .filter(|policy| !policy.routes.checks.is_empty() && host.is_active(policy))
            .collect();
        let found = walk::find(&host, &policies, &roots)?;
        if let Some(empty) = found.empty_roots.first().filter(|_| !self.allow_empty) {
            let checkers: Vec<&str> = policies.iter().map(|policy| policy.name.as_str()).collect();
            let broken = runner::broken_policies(&host)
                .map(|finding| format!("\n{}", finding.message))
                .collect::<String>();
            bail!(
                "nothing to check in {}: no file there is for {}\n\
                 `policy inspect NAME` lists a policy's files. What .gitignore hides is checked only where you name it.{broken}",
                empty.display(),
                if checkers.is_empty() { "any policy".to_owned() } else { checkers.join(" or ") }
            );
        }
        let mut report = runner::check(&host, policies, found, self.fix || self.diff);
        if self.fix {
            fix::write(&mut report);
        }
        let all = report.findings.len();
        report.findings.retain(|finding| self.notes || finding.is_alarm());
        report.hidden_notes = all - report.findings.len();
        report
            .findings
            .sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
        let paths = report.findings.iter_mut().filter_map(|finding| finding.path.as_mut());
        for path in paths.chain(report.mended.iter_mut().map(|mended| &mut mended.path)) {
            *path = path.strip_prefix(&cwd).unwrap_or(path).to_owned();
        }

        let mut raw = io::BufWriter::new(io::stdout());
        match self.format {
            _ if self.diff => fix::diff(&mut raw, &report.mended)?,
            Format::Text => human::print(&mut output::stdout(), &report, !self.fix)?,
            Format::Json => output::json_line(&mut raw, &formats::json(&report))?,
            Format::Sarif => output::json_line(&mut raw, &formats::sarif(&host, &report))?,
            Format::Github => formats::github(&mut raw, &report)?,
        }
        raw.flush()?;
        let has_error = report
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Error && !finding.observed);
        Ok(exit_code(!has_error && (!self.diff || report.mended.is_empty())))
    }
}
