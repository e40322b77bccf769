use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;

use super::{Global, exit_code, output};
use crate::Host;
use crate::config::{Mode, Policy};
use crate::events::Severity;
use crate::harnesses::doctor::{self, Check, Status};
use crate::harnesses::install::Offer;
use crate::harnesses::{self, AnyHarness};
use crate::sandbox::grants::Grants;
use crate::store::disk;
use crate::text::{listed, printable};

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
        let asked = self.harness.map_or(harnesses::ALL.to_vec(), |harness| vec![harness]);
        let (mut checks, works) = examine(&host, &asked);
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

/// The checks of these harnesses and of the policies, and whether all works.
pub fn examine(host: &Host, asked: &[AnyHarness]) -> (Vec<Check>, bool) {
    let (offer, fault) = match Offer::of(host) {
        Ok(offer) => (offer, None),
        Err(error) => (Offer::default(), Some(error.to_string())),
    };
    let mut checks: Vec<Check> =
        asked.iter().flat_map(|&it| doctor::examine(it, &host.folders, &offer)).collect();
    let is_wired = checks.iter().any(|check| check.status == Status::Ok);
    checks.extend(examine_policies(host));
    checks.extend(fault.map(|message| Check::new(POLICIES, Status::Problem, message)));
    let works = is_wired && checks.iter().all(|check| check.status != Status::Problem);
    (checks, works)
}

fn examine_policies(host: &Host) -> Vec<Check> {
    let problem = |message: String| Check::new(POLICIES, Status::Problem, message);
    let mut checks: Vec<Check> =
        host.plan.errors.iter().chain(&host.plan.untrusted).cloned().map(problem).collect();
    checks.extend(
        host.broken()
            .map(|(policy, cause)| problem(format!("{} cannot be used: {cause}", policy.name))),
    );
    let mut sound = Vec::new();
    for policy in host.working() {
        let trial = host.try_policy(policy);
        let remark = match (policy.mode, trial.events) {
            (Mode::Observe, _) => " (only observes)",
            (_, 0) if !policy.routes.events.is_empty() => " (idle here)",
            _ => "",
        };
        sound.extend(trial.faults.is_empty().then(|| format!("{}{remark}", policy.name)));
        checks.extend(trial.faults.into_iter().map(problem));
        checks.extend(examine_grants(host, policy));
    }
    if !sound.is_empty() {
        checks.insert(0, Check::new(POLICIES, Status::Ok, sound.join(", ")));
    } else if checks.is_empty() {
        checks.push(Check::new(POLICIES, Status::Warning, "all are off"));
    }
    checks.extend(examine_folders(host));
    checks
}

/// A narrower grant than was asked for may be meant, so only a kind that is wholly missing is named.
fn examine_grants(host: &Host, policy: &Policy) -> Option<Check> {
    let (asked, has) = (Grants::asked_by(&host.manifest(policy).ok()?), &policy.grants);
    let kinds = [
        ("read", !asked.read.is_empty() && has.read.is_empty() && has.write.is_empty()),
        ("write", !asked.write.is_empty() && has.write.is_empty()),
        ("env", !asked.env.is_empty() && has.env.is_empty()),
        ("model", asked.model && !has.model),
        ("repo", asked.repo && !has.repo),
        ("rewrite", asked.rewrite && !has.rewrite),
    ];
    let lacking = listed(kinds.iter().filter(|(_, lacks)| *lacks).map(|(kind, _)| *kind), "and");
    let message = format!("{} asks for grants that it does not have: {lacking}", policy.name);
    let help = "rules that need them cannot act; add them to its `grants`";
    (!lacking.is_empty()).then(|| Check::new(POLICIES, Status::Warning, message).help(help))
}

fn examine_folders(host: &Host) -> impl Iterator<Item = Check> {
    let unwritable = |folder: &Path| {
        let tried = disk::make_private_dir(folder).and_then(|()| tempfile::tempfile_in(folder));
        tried.err().map(|error| format!("cannot write to {}: {error}", folder.display()))
    };
    let state = unwritable(&host.folders.state_dir).map(|message| {
        Check::new(POLICIES, Status::Problem, message).help("hooks keep their state there")
    });
    let cache = host.cache_trouble().map(ToString::to_string);
    let cache = cache.or_else(|| unwritable(&host.folders.cache_dir)).map(|message| {
        Check::new(POLICIES, Status::Warning, message)
            .help("point XDG_CACHE_HOME at a folder where you can write and run programs")
    });
    state.into_iter().chain(cache)
}

pub fn print(checks: &[Check]) -> Result<()> {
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
