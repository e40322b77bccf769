//! Scores the drift policy on a folder of labelled sessions.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::host::{self, Scratch, stdout};

/// A line of `labels.jsonl`. `onset` and `end` count tool results from 0.
#[derive(Deserialize)]
struct Session {
    file: String,
    label: Label,
    onset: Option<usize>,
    end: Option<usize>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Label {
    Healthy,
    Stuck,
    Unclear,
    /// Nobody has judged it, so an alarm in it is one to read.
    Unread,
}

#[derive(Deserialize)]
struct Verdict {
    event: String,
    #[serde(default)]
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    policy: String,
    rule: String,
    severity: String,
    message: String,
}

pub fn run(folder: &str, config: Option<&str>) -> Result<()> {
    let folder = std::path::absolute(folder)?;
    let config = config.map(std::path::absolute).transpose()?;
    let sessions: Vec<Session> = json_lines(&folder.join("labels.jsonl"))?;
    let scratch = Scratch::new(&host::binary()?)?;

    let (mut delays, mut missed, mut alarmed, mut healthy) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    let (mut to_read, mut unread) = (Vec::new(), 0);
    for session in sessions.iter().filter(|session| session.label != Label::Unclear) {
        let file = session.file.as_str();
        let alarms = alarms(&scratch, &folder.join(file), config.as_deref())
            .with_context(|| format!("cannot replay {file}"))?;
        if session.label == Label::Healthy {
            healthy += 1;
            alarmed.extend(alarms.first().map(|_| file));
            continue;
        }
        if session.label == Label::Unread {
            unread += 1;
            to_read.extend(alarms.first().map(|_| file));
            continue;
        }
        let onset = session.onset.with_context(|| format!("{file} is stuck, but has no onset"))?;
        let span = onset..=session.end.unwrap_or(usize::MAX);
        match alarms.iter().find(|call| span.contains(call)) {
            Some(call) => delays.push(call - onset),
            None => missed.push(file),
        }
    }

    println!("stuck sessions caught: {}", share(delays.len(), delays.len() + missed.len()));
    println!("median calls from onset to alarm: {}", median(&mut delays));
    println!("healthy sessions alarmed: {}", share(alarmed.len(), healthy));
    if unread > 0 {
        println!("unread sessions alarmed: {}", share(to_read.len(), unread));
    }
    for (what, files) in [("missed", missed), ("false alarm", alarmed), ("to read", to_read)] {
        files.iter().for_each(|file| println!("{what}: {file}"));
    }
    Ok(())
}

pub fn json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let values: Vec<T> = lines
        .filter(|(line, _)| !line.trim().is_empty())
        .map(|(line, number)| {
            serde_json::from_str(line).with_context(|| format!("{}:{number}", path.display()))
        })
        .collect::<Result<_>>()?;
    ensure!(!values.is_empty(), "{} is empty", path.display());
    Ok(values)
}

/// The tool results at which drift raises a warning or an error.
fn alarms(scratch: &Scratch, session: &Path, config: Option<&Path>) -> Result<Vec<usize>> {
    let mut run = scratch.host(&["run", "--json"]);
    if let Some(config) = config {
        run.arg("--config").arg(config);
    }
    let verdicts: Vec<Verdict> =
        stdout(run.arg(session))?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    // A policy that did not run would pass for a quiet one.
    for finding in verdicts.iter().flat_map(|verdict| &verdict.findings) {
        ensure!(finding.rule != "policy-failed", "{}", finding.message);
    }
    let is_alarm = |finding: &Finding| finding.policy == "drift" && finding.severity != "note";
    let results = verdicts.iter().filter(|verdict| verdict.event == "tool_result").enumerate();
    Ok(results
        .filter(|(_, verdict)| verdict.findings.iter().any(is_alarm))
        .map(|(call, _)| call)
        .collect())
}

pub fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => "0 of 0".to_owned(),
        _ => format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole as f64),
    }
}

fn median(values: &mut [usize]) -> String {
    values.sort_unstable();
    match values.len() {
        0 => "none".to_owned(),
        count => ((values[(count - 1) / 2] + values[count / 2]) as f64 / 2.0).to_string(),
    }
}
