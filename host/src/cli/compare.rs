//! `run --against`: what another configuration would change in past sessions.

use std::io::{self, Write};
use std::path::Path;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;

use super::output::{self, BOLD};
use super::run::replay;
use super::timeline::{Calls, subject};
use crate::Host;
use crate::events::{Decision, Event, Verdict};
use crate::text::{count, printable};

pub struct Comparison {
    /// The configuration in force, and the other.
    pub hosts: [Host; 2],
    pub json: bool,
    pub notes: bool,
}

impl Comparison {
    /// Says whether the whole file could be read.
    pub fn file(&mut self, file: &Path, out: &mut impl Write) -> Result<bool> {
        self.hosts.iter_mut().for_each(Host::forget);
        let (mut events, mut calls, mut changed) = (0, Calls::default(), 0);
        let name = printable(&file.to_string_lossy()).into_owned();
        let read = replay(file, |harness, event| {
            // Both must see one time, or a policy that prints it would always differ.
            let mut event = event.clone();
            event.origin.time.get_or_insert_with(jiff::Timestamp::now);
            let [before, after] = self.hosts.each_mut().map(|host| {
                host.options.harness = harness.map(str::to_owned);
                let mut verdict = host.handle(&event);
                verdict.findings.retain(|finding| self.notes || finding.is_alarm());
                verdict
            });
            let label = calls.label(&event);
            events += 1;
            if before != after {
                changed += 1;
                if self.json {
                    output::json_line(
                        out,
                        &json!({"file": file.to_string_lossy(), "index": events - 1, "before": before, "after": after}),
                    )?;
                } else {
                    show(
                        out,
                        &format!("{name}: {label}"),
                        &event,
                        [&before, &after],
                        &self.hosts[0].folders.workspace,
                    )?;
                }
            }
            Ok(())
        })?;
        out.flush()?;
        if !self.json {
            output::say(&format!("{name}: {changed} of {} would change", count(events, "event")));
        }
        Ok(read)
    }
}

fn lines(verdict: &Verdict, workspace: &Path) -> Vec<String> {
    let findings = verdict.findings.iter().map(|finding| {
        let observed = if finding.observed { " (observed)" } else { "" };
        format!(
            "{} {}/{}{observed}: {}",
            finding.severity,
            finding.policy,
            finding.rule,
            finding.placed_message(workspace)
        )
    });
    let decision = (verdict.decision != Decision::Pass).then(|| format!("→ {}", verdict.decision));
    findings.chain(decision).chain(verdict.restart.iter().map(|_| "→ restart".to_owned())).collect()
}

fn show(
    out: &mut impl Write,
    place: &str,
    event: &Event,
    verdicts: [&Verdict; 2],
    workspace: &Path,
) -> io::Result<()> {
    writeln!(out, "{BOLD}{place}{BOLD:#}  {}", subject(event))?;
    let [mut before, mut after] = verdicts.map(|verdict| lines(verdict, workspace));
    if before == after {
        let texts = |it: &Verdict| it.texts().map(|(to, text)| format!("{to}: {text}")).collect();
        [before, after] = verdicts.map(texts);
    }
    for (sign, colour, these, those) in
        [('-', AnsiColor::Red, &before, &after), ('+', AnsiColor::Green, &after, &before)]
    {
        let style = colour.on_default();
        for line in these.iter().filter(|line| !those.contains(line)) {
            writeln!(out, "  {style}{sign} {}{style:#}", printable(line).replace('\n', "\n    "))?;
        }
    }
    Ok(())
}
