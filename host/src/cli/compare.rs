//! `run --against`: what another configuration would change in past sessions.

use std::io::{self, Write};
use std::path::Path;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;

use super::output::{self, BOLD};
use super::run::replay;
use super::timeline::subject;
use crate::events::{Decision, Event, Verdict};
use crate::harnesses::transcript::calls::{Calls, label};
use crate::harnesses::transcript::replay::Player;
use crate::text::{count, printable};

pub struct Comparison {
    /// The configuration in force, and the other.
    players: [Player; 2],
    json: bool,
    notes: bool,
    total: Total,
}

#[derive(Default)]
struct Total {
    sessions: usize,
    changed_sessions: usize,
    events: usize,
    changed_events: usize,
}

impl Comparison {
    pub fn new(players: [Player; 2], json: bool, notes: bool) -> Self {
        Self { players, json, notes, total: Total::default() }
    }

    pub fn total(&self) -> String {
        let Total { sessions, changed_sessions, events, changed_events } = self.total;
        let (events, sessions) = (count(events, "event"), count(sessions, "session"));
        format!(
            "Total: {changed_events} of {events} would change, in {changed_sessions} of {sessions}"
        )
    }

    /// Says whether the whole file could be read.
    pub fn file(&mut self, file: &Path, out: &mut impl Write) -> Result<bool> {
        self.players.iter_mut().for_each(Player::begin);
        let (mut events, mut calls, mut changed) = (0, Calls::default(), 0);
        let name = printable(&file.to_string_lossy()).into_owned();
        let read = replay(file, |session, mut event| {
            // Both must see one time, or a policy that prints it would always differ.
            event.origin.time.get_or_insert_with(jiff::Timestamp::now);
            let [before, after] = self.players.each_mut().map(|player| {
                let mut verdict = player.play(session, &event);
                verdict.findings.retain(|finding| self.notes || finding.is_alarm());
                verdict
            });
            let label = label(&event, calls.number(&event));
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
                        self.players[0].workspace(),
                    )?;
                }
            }
            Ok(())
        })?;
        out.flush()?;
        self.total.sessions += usize::from(read || events > 0);
        self.total.changed_sessions += usize::from(changed > 0);
        self.total.events += events;
        self.total.changed_events += changed;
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
