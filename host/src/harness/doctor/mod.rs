//! Tells whether each harness will really call us.

mod claude;
mod codex;
mod pi;

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::codex::list_hooks as list_codex_hooks;
use super::install::json_text::JsonText;
use super::install::{entries, read_settings};
use super::wiring::{Hooked, find_program};
use super::{Harness, Scope};
use crate::store::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// Not set up, which may be what the user wants.
    Absent,
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub subject: String,
    pub status: Status,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Check {
    pub fn new(subject: &str, status: Status, message: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), status, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// One harness in one project, and what has been found so far.
struct Examination {
    harness: Harness,
    project: Scope,
    user: Scope,
    /// What makes the harness call us: settings files, or the plugin.
    sources: Vec<String>,
    checks: Vec<Check>,
}

pub fn examine(harness: Harness, place: &Place) -> Vec<Check> {
    let (project, user) =
        (Scope::Project(place.workspace.clone()), Scope::User { home: place.home.clone() });
    let mut found = Examination { harness, project, user, sources: Vec::new(), checks: Vec::new() };
    let outcome = match harness {
        Harness::Pi => pi::examine(&mut found),
        Harness::Claude => claude::examine(&mut found),
        Harness::Codex => codex::examine(&mut found),
    };
    if let Err(error) = outcome {
        found.problem(format!("{error:#}"), "mend that, and run `harness-host doctor` again");
    }
    found.conclude()
}

fn read_json(path: &Path) -> Result<JsonText> {
    read_settings(path)
        .and_then(|text| JsonText::parse(&text))
        .with_context(|| format!("cannot use {}", path.display()))
}

impl Examination {
    fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![self.user.clone(), self.project.clone()];
        scopes.dedup_by_key(|scope| scope.folder(self.harness));
        scopes
    }

    fn problem(&mut self, message: impl Into<String>, help: impl Into<String>) {
        self.checks.push(Check::new(self.harness.name(), Status::Problem, message).help(help));
    }

    fn warning(&mut self, message: impl Into<String>, help: impl Into<String>) {
        self.checks.push(Check::new(self.harness.name(), Status::Warning, message).help(help));
    }

    fn run_install(&self, scope: &Scope) -> String {
        format!(
            "run `harness-host install {}{}`",
            self.harness.name(),
            if scope.is_project() { "" } else { " --user" }
        )
    }

    fn check_program(&mut self, program: &str, help: String) {
        if find_program(program).is_none() {
            self.problem(format!("it is set to run `{program}`, which cannot be found"), help);
        }
    }

    fn found_plugin(&mut self) {
        self.sources.push("the plugin".to_owned());
        self.check_program(super::wiring::NAME, "put harness-host on PATH".to_owned());
    }

    fn check_hook_files(&mut self, harness: Hooked) -> Result<()> {
        for scope in self.scopes() {
            let path = scope.hooks_file(harness);
            let settings = read_json(&path)?;
            let ours = entries::Entry::Hooks(harness).find(&settings);
            let Some(program) =
                ours.first().and_then(|place| harness.program_of(settings.get(place)?))
            else {
                continue;
            };
            self.sources.push(path.display().to_string());
            self.check_program(&program, self.run_install(&scope));

            let mut missing = entries::hook_events(harness);
            missing.retain(|event| entries::handlers(&settings, harness, event).is_empty());
            if !missing.is_empty() {
                self.problem(
                    format!("{} lacks our hook for {}", path.display(), missing.join(", ")),
                    self.run_install(&scope),
                );
            }
            let servers = scope.mcp_file(harness);
            let text = read_settings(&servers)
                .with_context(|| format!("cannot use {}", servers.display()))?;
            if !entries::Entry::McpServer(harness)
                .is_in(&text)
                .with_context(|| format!("cannot use {}", servers.display()))?
            {
                self.warning(
                    format!(
                        "{} lacks our MCP server, so the policies' tools are missing",
                        servers.display()
                    ),
                    self.run_install(&scope),
                );
            }
        }
        Ok(())
    }

    fn conclude(mut self) -> Vec<Check> {
        let name = self.harness.name();
        let sources = self.sources.join(" and ");
        if self.sources.is_empty() {
            let absent = Check::new(name, Status::Absent, "not set up")
                .help(self.run_install(&self.project));
            return if self.checks.is_empty() { vec![absent] } else { self.checks };
        }
        if self.sources.len() > 1 && self.harness != Harness::Pi {
            self.warning(
                format!("set up more than once, in {sources}, so hooks may run twice"),
                "uninstall all but one",
            );
        }
        if find_program(name).is_none() {
            self.warning(
                format!("`{name}` is not on PATH"),
                "install it, or add its folder to PATH",
            );
        }
        if super::is_disabled() {
            self.problem(
                format!("{} is set, which turns every hook off", super::DISABLE_VARIABLE),
                "unset it",
            );
        }
        if self.checks.iter().all(|check| check.status != Status::Problem) {
            self.checks.insert(
                0,
                Check::new(name, Status::Ok, format!("calls harness-host, through {sources}")),
            );
        }
        self.checks
    }
}
