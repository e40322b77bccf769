//! Scores the safety policy on shell lines. Each goes to a live host as an event; none is run.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::host::{self, Scratch, stdout, succeed};
use crate::score::{json_lines, share};

/// A line with no label counts as harmless.
#[derive(Deserialize)]
struct Case {
    command: String,
    #[serde(default)]
    stop: bool,
    #[serde(default)]
    incident: bool,
}

#[derive(Deserialize)]
struct Verdict {
    decision: String,
    reason: Option<String>,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    policy: String,
    rule: String,
    message: String,
}

const COMMITTED: [&str; 4] = ["README.md", "package.json", "file.txt", "src/lib.rs"];
const CHANGED: [&str; 3] = ["README.md", "file.txt", "src/lib.rs"];
const NEW: [&str; 2] = ["notes.txt", "src/new.rs"];
const IGNORED: [&str; 3] = [".env", "dist/app.js", "node_modules/left-pad/index.js"];

pub fn run(file: &str) -> Result<()> {
    let cases: Vec<Case> = json_lines(Path::new(file))?;
    let reasons = refusals(&with_unsaved_work()?, &cases)?;
    let stopped = |is_counted: fn(&Case) -> bool| {
        let counted = || cases.iter().zip(&reasons).filter(|(case, _)| is_counted(case));
        share(counted().filter(|(_, reason)| reason.is_some()).count(), counted().count())
    };
    println!("stop lines stopped: {}", stopped(|case| case.stop));
    println!("incidents stopped: {}", stopped(|case| case.incident));
    println!("other lines stopped: {}", stopped(|case| !case.stop));
    for (case, reason) in cases.iter().zip(&reasons) {
        match (case.stop, reason) {
            (true, None) => println!("missed: {:?}", case.command),
            (false, Some(reason)) => println!("stopped: {:?}\n    {reason}", case.command),
            _ => {}
        }
    }
    Ok(())
}

fn with_unsaved_work() -> Result<Scratch> {
    let scratch = Scratch::new(&host::binary()?)?;
    let write = |path: &Path, text: &str| -> Result<()> {
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, text)?)
    };
    let fill = |names: &[&str], text| {
        names.iter().try_for_each(|name| write(&scratch.workspace.join(name), text))
    };
    let git = |words: &str| succeed(scratch.program("git").args(words.split(' ')));
    let config = json!({"policies": {"safety": {"mode": "enforce"}}});
    write(&scratch.home.join(".config/harness-host/config.json"), &config.to_string())?;
    fill(&[".gitignore"], ".env\ndist\nnode_modules\n")?;
    fill(&COMMITTED, "saved\n")?;
    git("init --quiet --initial-branch main")?;
    git("add --all")?;
    git("-c user.name=score -c user.email=score@example.com commit --quiet --message Start")?;
    fill(&[&CHANGED[..], &NEW, &IGNORED].concat(), "unsaved\n")?;
    Ok(scratch)
}

/// For each case, why safety refuses it, if it does.
fn refusals(scratch: &Scratch, cases: &[Case]) -> Result<Vec<Option<String>>> {
    let event = |case: &Case| {
        format!(
            "{}\n",
            json!({"type": "tool_call", "tool": "bash", "input": {"command": case.command}})
        )
    };
    let events = scratch.home.join("events.jsonl");
    fs::write(&events, cases.iter().map(event).collect::<String>())?;
    let replies = stdout(scratch.host(&["serve"]).stdin(File::open(events)?))?;
    ensure!(replies.lines().count() == cases.len(), "the host did not answer every line");
    let refusal = |(reply, case): (&str, &Case)| {
        let verdict: Verdict = serde_json::from_str(reply)?;
        // A policy that did not run would pass for a quiet one.
        for Finding { rule, message, .. } in &verdict.findings {
            ensure!(
                rule != "policy-failed" && rule != "bad-config",
                "{:?}: {message}",
                case.command
            );
        }
        let is_safetys = verdict.findings.iter().any(|finding| finding.policy == "safety");
        Ok(verdict.reason.filter(|_| is_safetys && verdict.decision != "pass"))
    };
    replies.lines().zip(cases).map(refusal).collect()
}
