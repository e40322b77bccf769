//! Tells whether each harness will really call us.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::install::{Hooks, InJson, Offer, Registration, read_settings};
use super::version::{self, Age};
use super::{AnyHarness, Scope, program, script};
use crate::config::json_text::JsonText;
use crate::store::Folders;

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
pub struct Examination {
    harness: AnyHarness,
    pub project: Scope,
    pub user: Scope,
    /// What makes the harness call us: settings files, or the plugin.
    pub sources: Vec<String>,
    /// Each source makes it call us anew.
    has_hooks: bool,
    has_tools: bool,
    checks: Vec<Check>,
}

pub fn examine(harness: AnyHarness, folders: &Folders, offer: &Offer) -> Vec<Check> {
    let mut found = Examination {
        harness,
        project: Scope::Project(folders.workspace.clone()),
        user: Scope::user(folders),
        sources: Vec::new(),
        has_hooks: harness.protocol().is_some(),
        has_tools: offer.has_tools,
        checks: Vec::new(),
    };
    if let Err(error) = harness.examine(&mut found) {
        found.problem(format!("{error:#}"), "mend that, and run `harness-host doctor` again");
    }
    found.check_brought_files(offer);
    found.conclude()
}

pub fn read_json(path: &Path) -> Result<JsonText> {
    read_settings(path)
        .and_then(|text| JsonText::parse_plain(&text))
        .with_context(|| format!("cannot use {}", path.display()))
}

/// For a file that may hold comments.
pub fn read_json_with_comments(path: &Path) -> Result<JsonText> {
    read_settings(path)
        .and_then(|text| JsonText::parse(&text))
        .with_context(|| format!("cannot use {}", path.display()))
}

impl Examination {
    /// Whether it calls us only as far as it trusts the project.
    pub fn depends_on_project(&self) -> bool {
        self.harness.is_installed(&self.project) && !self.harness.is_installed(&self.user)
    }

    pub fn local(&self) -> Scope {
        Scope::Local(self.project.root().to_owned())
    }

    /// Those that have files of their own.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![self.user.clone(), self.project.clone(), self.local()];
        scopes.dedup_by_key(|scope| {
            let first = self.harness.registrations(scope).into_iter().next();
            first.map_or_else(|| self.harness.folder(scope), |(path, _)| path)
        });
        scopes
    }

    pub fn problem(&mut self, message: impl Into<String>, help: impl Into<String>) {
        self.checks.push(Check::new(self.harness.name(), Status::Problem, message).help(help));
    }

    pub fn warning(&mut self, message: impl Into<String>, help: impl Into<String>) {
        self.checks.push(Check::new(self.harness.name(), Status::Warning, message).help(help));
    }

    pub fn run_install(&self, scope: &Scope) -> String {
        format!(
            "run `harness-host install {}{}`",
            self.harness.name(),
            match scope {
                Scope::Project(_) => "",
                Scope::Local(_) => " --local",
                Scope::User { .. } => " --user",
            }
        )
    }

    pub fn check_program(&mut self, named: &str, help: String) {
        let set_to = format!("it is set to run `{named}`");
        let Some(found) = program::find(named) else {
            let fault = which::which(named).map_or("cannot be found".to_owned(), |lent| {
                format!("is on PATH only during this command, as {}", lent.display())
            });
            return self.problem(format!("{set_to}, which {fault}"), help);
        };
        if program::is_cached(&found) {
            self.warning(format!("{set_to}, which lies in a cache that may be emptied"), help);
        }
        // A path may come from a stranger's clone, so only what PATH gives is run.
        if named != super::wiring::NAME {
            return;
        }
        let shown = found.display();
        match program::version_of(&found) {
            Ok(version) if version == program::VERSION => {}
            Ok(version) => self.warning(
                format!("{set_to}, and {shown} is {version}, while this is {}", program::VERSION),
                "upgrade or remove the older one",
            ),
            Err(cause) => self.problem(
                format!("{set_to}, and {shown} does not start: {cause:#}"),
                "install harness-host again",
            ),
        }
        if let Some(folder) = program::virtual_environment(&found) {
            self.warning(
                format!("{set_to}, which it finds only while {} is active", folder.display()),
                "start it from there, or install harness-host with `uv tool` or `pipx`",
            );
        }
    }

    pub fn found_plugin(&mut self) {
        self.sources.push("the plugin".to_owned());
        self.check_program(super::wiring::NAME, "put harness-host on PATH".to_owned());
    }

    /// For a harness that reads a project's settings only from the folder that it starts in.
    pub fn check_start_folder(&mut self) {
        let (Ok(here), root) = (std::env::current_dir(), self.project.root()) else { return };
        let settings = self.harness.folder(&self.project);
        let is_only_at_root = !self.sources.is_empty()
            && settings != self.harness.folder(&self.user)
            && self.sources.iter().all(|source| Path::new(source).starts_with(&settings));
        if is_only_at_root
            && here.starts_with(root)
            && here != root
            && !self.harness.is_installed(&Scope::Project(here))
        {
            let title = self.harness.title();
            self.problem(
                format!("started in this subfolder, {title} loads none of the project's hooks"),
                format!("start it in {}, or {}", root.display(), self.run_install(&self.user)),
            );
        }
    }

    /// For a harness whose registrations are these hooks and then our MCP server.
    pub fn check_hook_files(&mut self, hooks: &Hooks) -> Result<()> {
        for scope in self.scopes() {
            let [(path, _), (servers, server)] = &self.harness.registrations(&scope)[..] else {
                continue;
            };
            let settings = read_settings(path).and_then(|text| hooks.parse(&text));
            let settings = settings.with_context(|| format!("cannot use {}", path.display()))?;
            let ours = hooks.find(&settings);
            let Some(program) = ours.first().and_then(|at| hooks.program_of(settings.get(at)?))
            else {
                continue;
            };
            self.sources.push(path.display().to_string());
            self.check_program(&program, self.run_install(&scope));

            let mut missing = hooks.events();
            missing.retain(|event| hooks.handlers(&settings, event).is_empty());
            if !missing.is_empty() {
                let message =
                    format!("{} lacks our hook for {}", path.display(), missing.join(", "));
                self.problem(message, self.run_install(&scope));
            } else if hooks.add(settings.text(), &program, &mut Vec::new())? != settings.text() {
                let message =
                    format!("{} has our hooks as an earlier release wrote them", path.display());
                self.warning(message, self.run_install(&scope));
            }
            if !self.has_tools {
                continue;
            }
            let (has_server, servers) =
                (read_settings(servers).and_then(|it| server.is_in(&it)), servers.display());
            if !has_server.with_context(|| format!("cannot use {servers}"))? {
                let message =
                    format!("{servers} lacks our MCP server, so the policies' tools are missing");
                self.warning(message, self.run_install(&scope));
            }
        }
        Ok(())
    }

    /// For a harness that loads our TypeScript from this file.
    pub fn check_script(&mut self, file: &Path, scope: &Scope) -> Result<()> {
        if !file.exists() {
            return Ok(());
        }
        self.sources.push(file.display().to_string());
        match script::program_in(file)? {
            Some(program) => self.check_program(&program, self.run_install(scope)),
            None => self.problem(
                format!("{} is not as `install` wrote it", file.display()),
                format!("remove it, and {}", self.run_install(scope)),
            ),
        }
        Ok(())
    }

    /// A policy that was turned on since the last `install` lacks its skills.
    fn check_brought_files(&mut self, offer: &Offer) {
        let mut scopes = self.scopes();
        scopes.retain(|scope| self.harness.is_installed(scope));
        let missing = |scope: &Scope| {
            let files = self.harness.files(scope, "", &offer.files).unwrap_or_default();
            files.into_keys().filter(|path| !path.exists()).collect::<Vec<_>>()
        };
        let least = scopes.iter().map(|it| (it, missing(it))).min_by_key(|(_, paths)| paths.len());
        if let Some((scope, [first, more @ ..])) = least.as_ref().map(|(it, all)| (it, &all[..])) {
            let more =
                if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            let message = format!("`install` has not yet written {}{more}", first.display());
            self.warning(message, self.run_install(scope));
        }
    }

    fn check_version(&mut self) {
        let (name, title) = (self.harness.name(), self.harness.title());
        if self.harness.program(&self.user).is_none() {
            return self.warning(
                format!("`{name}` is not on PATH"),
                "install it, or add its folder to PATH",
            );
        }
        match version::age(self.harness, &self.user) {
            Age::NewEnough => {}
            Age::Unknown(message) => self.warning(message, format!("see that {title} starts")),
            Age::TooOld { message, is_harmful: false } => {
                self.problem(message, format!("upgrade {title}"))
            }
            Age::TooOld { message, is_harmful: true } => self.problem(
                message,
                format!("upgrade {title}, or run `harness-host uninstall {name}`"),
            ),
        }
    }

    fn conclude(mut self) -> Vec<Check> {
        let name = self.harness.name();
        let sources = self.sources.join(" and ");
        if self.sources.is_empty() {
            let absent = Check::new(name, Status::Absent, "not set up")
                .help(self.run_install(&self.project));
            return if self.checks.is_empty() { vec![absent] } else { self.checks };
        }
        if self.sources.len() > 1 && self.has_hooks {
            self.warning(
                format!("set up more than once, in {sources}, so hooks may run twice"),
                "uninstall all but one",
            );
        }
        self.check_version();
        if super::is_disabled() {
            self.problem(
                format!(
                    "{} is set, which turns all but managed rules off",
                    super::DISABLE_VARIABLE
                ),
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
