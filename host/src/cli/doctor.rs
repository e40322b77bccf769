use std::io::Write;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;

use super::{Global, exit_code, output};
use crate::Host;
use crate::events::Severity;
use crate::harnesses::doctor::{self, Check, Status};
use crate::harnesses::{self, AnyHarness};
use crate::store::disk;
use crate::text::printable;

const POLICIES: &str = "policies";

/// Tell whether each harness will really call the policies, and what to do if not
///
/// Exits with 1 on a problem, or when none of the harnesses asked about is set up.
#[derive(clap::Args)]
pub struct Doctor {
    /// Only this harness
    #[arg(value_parser = super::harness_name::any())]
    harness: Option<AnyHarness>,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let host = Host::open(global.options())?;
        let mut checks = Vec::new();
        for harness in self.harness.map_or(harnesses::ALL.to_vec(), |harness| vec![harness]) {
            checks.extend(doctor::examine(harness, &host.folders));
        }
        let is_wired = checks.iter().any(|check| check.status == Status::Ok);
        checks.extend(examine_policies(&host));
        let works = is_wired && checks.iter().all(|check| check.status != Status::Problem);
        if self.harness.is_none() {
            checks.extend(harnesses::headless::status::examine(&host.folders));
        }

        if self.json {
            output::print_json(&json!({"ok": works, "checks": checks}))?;
        } else {
            print(&checks)?;
        }
        Ok(exit_code(works))
    }
}

fn examine_policies(host: &Host) -> Vec<Check> {
    let problem = |message: String| Check::new(POLICIES, Status::Problem, message);
    let mut checks: Vec<Check> = host.plan.errors.iter().cloned().map(problem).collect();
    checks.extend(
        host.broken()
            .map(|(policy, cause)| problem(format!("{} cannot be used: {cause}", policy.name))),
    );
    checks.extend(host.warm().err().map(|error| problem(format!("{error:#}"))));
    for folder in [&host.folders.state_dir, &host.folders.cache_dir] {
        if let Err(error) =
            disk::make_private_dir(folder).and_then(|()| tempfile::tempfile_in(folder))
        {
            checks.push(
                problem(format!("cannot write to {}: {error}", folder.display()))
                    .help("hooks keep their state and compiled code there"),
            );
        }
    }
    if checks.is_empty() {
        let names: Vec<&str> = host.working().map(|policy| policy.name.as_str()).collect();
        checks.push(match names.is_empty() {
            true => Check::new(POLICIES, Status::Warning, "all are off"),
            false => Check::new(POLICIES, Status::Ok, names.join(", ")),
        });
    }
    checks.extend(
        host.plan.untrusted.iter().map(|message| Check::new(POLICIES, Status::Warning, message)),
    );
    checks
}

fn print(checks: &[Check]) -> Result<()> {
    let mut out = output::stdout();
    let width = checks.iter().map(|check| check.subject.len()).max().unwrap_or_default();
    for Check { subject, status, message, help } in checks {
        let (label, style) = match status {
            Status::Ok => ("ok", AnsiColor::Green.on_default()),
            Status::Absent => ("absent", output::DIM),
            Status::Warning => ("warning", output::severity_style(Severity::Warning)),
            Status::Problem => ("problem", output::severity_style(Severity::Error)),
        };
        writeln!(out, "{subject:width$}  {style}{label:7}{style:#}  {}", printable(message))?;
        help.iter()
            .try_for_each(|help| writeln!(out, "{:width$}  {:7}  {}", "", "", printable(help)))?;
    }
    Ok(out.flush()?)
}
