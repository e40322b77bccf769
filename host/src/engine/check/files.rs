//! Runs the policies' file checks, and applies the user's severities and ignores to findings.

use std::path::{Path, PathBuf};

use crate::config::{Level, Mode, Policy};
use crate::engine::Host;
use crate::engine::active_session::{ActiveSession, CallOptions};
use crate::engine::opinion::failure_finding;
use crate::events::call::Call;
use crate::events::{Event, Finding, Origin, Severity, Verdict, path};
use crate::sandbox::files::ExtraPaths;
use crate::sandbox::glob::Glob;
use crate::sandbox::{Failure, wit};
use crate::store::disk;
use crate::{limits, text};

const INLINE_IGNORE: &str = "harness-host-ignore";

pub struct Checked {
    pub findings: Vec<Finding>,
    /// None when the policy failed on this file.
    pub summary: Option<String>,
}

impl Host {
    /// Checks each file. `visible` are the folders that the user named.
    pub(crate) fn check_files(
        &self,
        policy: &Policy,
        files: &[wit::Source],
        visible: &[PathBuf],
    ) -> Vec<Checked> {
        match (
            self.in_session(&Origin::default(), |session| session.check(policy, files, visible)),
            files,
        ) {
            (Ok(checked), _) => checked,
            (Err(failure), [file]) => {
                let finding = Finding {
                    path: Some(file.path.clone().into()),
                    ..failure_finding(policy, &failure)
                };
                vec![Checked { findings: vec![finding], summary: None }]
            }
            // One by one, to name the file at fault and spare the rest.
            (Err(_), _) => {
                files.chunks(1).flat_map(|file| self.check_files(policy, file, visible)).collect()
            }
        }
    }

    /// Finds the faults that span files, from each one's path and summary.
    pub(crate) fn check_set(
        &self,
        policy: &Policy,
        summaries: &[(String, String)],
        visible: &[PathBuf],
    ) -> Vec<Finding> {
        let options = CallOptions {
            named: ExtraPaths { visible: visible.to_vec(), ..ExtraPaths::default() },
            cpu_time: limits::COMMAND_TIME,
            dry_run: true,
            ..CallOptions::default()
        };
        let hook = |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
            hooks.call_check_set(store, cx, summaries)
        };
        match self
            .in_session(&Origin::default(), |session| session.attempt(policy, &options, &hook))
        {
            Ok((found, _)) => {
                let mut findings =
                    found.into_iter().map(|found| wit::finding(&policy.name, found)).collect();
                self.settle(policy, &mut findings, None);
                findings
            }
            Err(failure) => vec![failure_finding(policy, &failure)],
        }
    }

    /// Gives findings their place and configured severity, and drops the ignored. Only those about
    /// `checked`, the file that the policy was handed, keep their fixes.
    pub(in crate::engine) fn settle(
        &self,
        policy: &Policy,
        findings: &mut Vec<Finding>,
        checked: Option<&wit::Source>,
    ) {
        let mut own_lines = None;
        findings.retain_mut(|finding| {
            finding.observed = policy.mode == Mode::Observe;
            finding.severity = match policy.rules.get(&finding.rule) {
                Some(Level::Off) => return false,
                Some(Level::Note) => Severity::Note,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Error) => Severity::Error,
                None => finding.severity,
            };
            let named =
                finding.path.take().map(|file| self.folders.base().absolute(&path::text(&file)));
            finding.path = named.or(checked.map(|file| file.path.clone().into()));
            let Some(file) = finding.path.clone() else { return true };
            let covers = |glob: &str| {
                file.ancestors().any(|above| Glob::new(glob, &self.folders).selects(above))
            };
            if policy.ignore.iter().any(|(glob, rules)| {
                rules.iter().any(|rule| rule == "*" || *rule == finding.rule) && covers(glob)
            }) {
                return false;
            }
            let is_managed = policy.is_managed(&finding.rule);
            if let Some(checked) = checked.filter(|checked| Path::new(&checked.path) == file) {
                return own_lines
                    .get_or_insert_with(|| Placer::new(&checked.contents))
                    .place(finding)
                    || is_managed;
            }
            finding.fix.clear();
            disk::read(&file, limits::FILE).map_or(true, |bytes| Placer::new(&bytes).place(finding))
                || is_managed
        });
    }
}

/// A file's lines, and the rules that comments in it silence.
struct Placer<'a> {
    lines: text::Lines<'a>,
    /// Each comment's line, or none where it is for the whole file, and its rules.
    ignores: Vec<(Option<usize>, Vec<String>)>,
}

impl<'a> Placer<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let comment = |(at, line): (usize, &str)| {
            let (scope, rules) = line.split_once(INLINE_IGNORE)?.1.split_once(':')?;
            let rules =
                rules.split("-->").next()?.split([',', ' ', '\t']).map(str::to_owned).collect();
            matches!(scope, "" | "-file").then(|| (scope.is_empty().then_some(at + 1), rules))
        };
        let ignores = if memchr::memmem::find(bytes, INLINE_IGNORE.as_bytes()).is_some() {
            String::from_utf8_lossy(bytes).lines().enumerate().filter_map(comment).collect()
        } else {
            Vec::new()
        };
        Self { lines: text::Lines::new(bytes), ignores }
    }

    /// Sets the line and column, and says whether the finding stands.
    fn place(&self, finding: &mut Finding) -> bool {
        let (line, column) =
            self.lines.position(finding.span.as_ref().map_or(0, |span| span.start));
        (finding.line, finding.column) = (Some(line), Some(column));
        // Findings print as `policy/rule`, and people copy that.
        let names_it = |rule: &String| match rule.split_once('/') {
            Some((policy, rule)) => policy == finding.policy && rule == finding.rule,
            None => *rule == finding.rule,
        };
        !self.ignores.iter().any(|(at, rules)| {
            at.is_none_or(|at| at == line || at + 1 == line) && rules.iter().any(names_it)
        })
    }
}

impl ActiveSession<'_> {
    fn check(
        &self,
        policy: &Policy,
        files: &[wit::Source],
        visible: &[PathBuf],
    ) -> Result<Vec<Checked>, Failure> {
        let readable: Vec<PathBuf> = files.iter().map(|file| file.path.clone().into()).collect();
        // The named folders come first, since nearly every look-up ends at one of them.
        let folders = readable.iter().filter_map(|file| file.parent()).map(Path::to_owned);
        let visible = visible.iter().cloned().chain(folders).collect();
        let cpu_time = limits::time_for(files.iter().map(|file| file.contents.len()).sum());
        let options = CallOptions {
            named: ExtraPaths { readable, visible, own: None },
            cpu_time,
            dry_run: true,
            ..CallOptions::default()
        };
        let (answers, _) = self.attempt(
            policy,
            &options,
            &|hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
                hooks.call_check_files(store, cx, files)
            },
        )?;
        if answers.len() != files.len() {
            return Err(Failure::stopped(format!(
                "it gave {} answers for {} files",
                answers.len(),
                files.len()
            )));
        }
        let settle = |(file, answer): (&wit::Source, wit::Checked)| {
            let mut findings = answer
                .findings
                .into_iter()
                .map(|found| wit::finding(&policy.name, found))
                .collect();
            self.host.settle(policy, &mut findings, Some(file));
            Checked { findings, summary: Some(answer.summary) }
        };
        Ok(files.iter().zip(answers).map(settle).collect())
    }

    /// Checks the files that a tool has just written.
    pub(in crate::engine) fn check_written(
        &mut self,
        policy: &Policy,
        event: &Event,
        call: &Call,
    ) -> Verdict {
        if call.effects.writes.is_empty() || policy.routes.checks.is_empty() {
            return Verdict::default();
        }
        let selects = self.host.selector(policy);
        let source = |file: &PathBuf| {
            // The disk has moved on since a session was recorded.
            let recorded = call
                .effects
                .changes
                .iter()
                .rfind(|change| change.path == *file)
                .filter(|change| change.old.is_none());
            let contents = recorded
                .filter(|_| self.host.options.replay)
                .map(|change| change.new.clone().into_bytes());
            Some(wit::Source {
                path: path::text(file),
                contents: contents.or_else(|| disk::read(file, limits::FILE).ok())?,
            })
        };
        let files: Vec<wit::Source> =
            call.effects.writes.iter().filter(|file| selects(file)).filter_map(source).collect();
        if files.is_empty() || !self.host.is_active(policy) {
            return Verdict::default();
        }
        match self.check(policy, &files, &[]) {
            Ok(checked) => {
                let findings = checked
                    .into_iter()
                    .flat_map(|checked| checked.findings)
                    .filter(Finding::is_alarm)
                    .collect();
                self.deliver_opinion(
                    &policy.name,
                    policy.mode,
                    event,
                    Verdict { findings, ..Verdict::default() },
                )
            }
            Err(failure) => self.failed(policy, event, &failure),
        }
    }
}
