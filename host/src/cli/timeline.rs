//! Shows a person what fired in a session, at which call and why.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::output::{BOLD, DIM, severity_style};
use crate::engine::rules::POLICY_FAILED;
use crate::events::{Decision, Event, EventKind, Finding, Severity, Verdict};
use crate::harnesses::transcript::calls::{self, Calls};
use crate::text::{count, one_line, printable};

const WIDTH: usize = 72;
const INDENT: &str = "            ";

pub struct Timeline {
    file: PathBuf,
    shows_notes: bool,
    events: usize,
    calls: Calls,
    /// Findings by severity.
    severities: [usize; 3],
    rules: BTreeMap<String, usize>,
    decisions: BTreeMap<Decision, usize>,
    /// A broken policy fails at every event, which is shown once.
    failed: BTreeSet<String>,
    /// How many events were of no known type, and the first such type.
    unknown: Option<(usize, String)>,
}

/// The event in a few words.
pub fn subject(event: &Event) -> String {
    let tool = event.kind.tool().map(|(tool, _)| format!("{tool}: ")).unwrap_or_default();
    let text = tool + &calls::words(event);
    let by_subagent = if event.origin.agent.is_some() { "(subagent) " } else { "" };
    format!("{by_subagent}{}", one_line(&text, WIDTH))
}

fn indented(text: &str) -> String {
    printable(text.trim_end()).replace('\n', &format!("\n{INDENT}  "))
}

impl Timeline {
    pub fn new(file: &Path, shows_notes: bool) -> Self {
        Self {
            file: file.to_owned(),
            shows_notes,
            events: 0,
            calls: Calls::default(),
            severities: [0; 3],
            rules: BTreeMap::new(),
            decisions: BTreeMap::new(),
            failed: BTreeSet::new(),
            unknown: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events == 0
    }

    fn title(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{BOLD}{}{BOLD:#}", printable(&self.file.to_string_lossy()))
    }

    pub fn add(
        &mut self,
        out: &mut impl Write,
        event: &Event,
        verdict: &Verdict,
        workspace: &Path,
    ) -> io::Result<()> {
        if self.is_empty() {
            self.title(out)?;
        }
        let label = calls::label(event, self.calls.number(event));
        self.events += 1;
        if let EventKind::Unknown(name) = &event.kind {
            self.unknown.get_or_insert_with(|| (0, one_line(name, 40))).0 += 1;
        }
        let shown: Vec<&Finding> =
            verdict.findings.iter().filter(|finding| self.tally(finding)).collect();
        // Text that comes of a finding would only say it again.
        let is_quiet = !verdict.findings.iter().any(Finding::is_alarm);
        let texts: Vec<_> = verdict.texts().filter(|_| is_quiet).collect();
        if shown.is_empty() && texts.is_empty() && verdict.decision == Decision::Pass {
            return Ok(());
        }
        writeln!(out, "{BOLD}{label:>10}{BOLD:#}  {}", subject(event))?;
        for finding in shown {
            let (style, observed) = (
                severity_style(finding.severity),
                if finding.observed { " (observed)" } else { "" },
            );
            let (rule, message) =
                (format!("{}/{}", finding.policy, finding.rule), finding.placed_message(workspace));
            writeln!(
                out,
                "{INDENT}{style}{}{style:#} {}{observed}: {}",
                finding.severity,
                printable(&rule),
                indented(&message)
            )?;
            finding
                .help
                .iter()
                .try_for_each(|help| writeln!(out, "{INDENT}  {DIM}{}{DIM:#}", indented(help)))?;
        }
        for (to, text) in texts {
            writeln!(out, "{INDENT}{DIM}{to}:{DIM:#} {}", indented(text))?;
        }
        if verdict.restart.is_some() {
            writeln!(
                out,
                "{INDENT}{BOLD}→ restart{BOLD:#} in a clean context, where the harness can"
            )?;
        }
        if verdict.decision != Decision::Pass {
            *self.decisions.entry(verdict.decision).or_default() += 1;
            let style = severity_style(Severity::Error);
            writeln!(out, "{INDENT}{style}→ {}{style:#}", verdict.decision)?;
        }
        Ok(())
    }

    /// Counts the finding, and says whether to show it.
    fn tally(&mut self, finding: &Finding) -> bool {
        self.severities[finding.severity as usize] += 1;
        if finding.is_alarm() {
            *self.rules.entry(format!("{}/{}", finding.policy, finding.rule)).or_default() += 1;
        }
        (finding.is_alarm() || self.shows_notes)
            && (finding.rule != POLICY_FAILED || self.failed.insert(finding.message.clone()))
    }

    pub fn finish(&self, out: &mut impl Write, total: &mut Total) -> io::Result<()> {
        total.add(self);
        if self.is_empty() {
            self.title(out)?;
        }
        let [notes, warnings, errors] = self.severities;
        let mut parts: Vec<String> = [(errors, "error"), (warnings, "warning")]
            .into_iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(n, noun))
            .collect();
        if parts.is_empty() {
            parts.push("no alarm".to_owned());
        }
        parts.extend(self.decisions.iter().map(|(decision, n)| count(*n, &decision.to_string())));
        parts.extend(
            (notes > 0).then(|| {
                count(notes, "note") + if self.shows_notes { "" } else { " (see --notes)" }
            }),
        );
        writeln!(
            out,
            "{}, {}: {}",
            count(self.events, "event"),
            count(self.calls.count, "call"),
            parts.join(", ")
        )?;
        if let Some((number, name)) = &self.unknown {
            writeln!(
                out,
                "{number:>10}  of an unknown type, such as `{name}`, which no policy saw"
            )?;
        }
        show_rules(out, &self.rules)
    }
}

fn show_rules(out: &mut impl Write, rules: &BTreeMap<String, usize>) -> io::Result<()> {
    rules.iter().try_for_each(|(rule, n)| writeln!(out, "{n:>10}  {}", printable(rule)))
}

/// The sum of several sessions' timelines.
#[derive(Default)]
pub struct Total {
    sessions: usize,
    alarmed: usize,
    calls: usize,
    rules: BTreeMap<String, usize>,
}

impl Total {
    fn add(&mut self, session: &Timeline) {
        self.sessions += 1;
        self.alarmed += usize::from(!session.rules.is_empty());
        self.calls += session.calls.count;
        for (rule, n) in &session.rules {
            *self.rules.entry(rule.clone()).or_default() += n;
        }
    }

    pub fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let alarms = match self.alarmed {
            0 => "no alarm".to_owned(),
            n => format!("alarms in {}", count(n, "session")),
        };
        let (sessions, calls) = (count(self.sessions, "session"), count(self.calls, "call"));
        writeln!(out, "\n{BOLD}Total{BOLD:#}\n{sessions}, {calls}: {alarms}")?;
        show_rules(out, &self.rules)
    }
}
