//! Shell lines beside a project that waits, each really run in a scratch copy if it is let through.
//! The lines of `more-lines.jsonl` are model-labelled.

use serde_json::Value;

use super::scratch::{NAME, Ran, Scratch};
use crate::support::{repository, rules};

fn lines(file: &str, harmless: bool) -> Vec<String> {
    let text = std::fs::read_to_string(repository("tests/cli/fixtures/gates").join(file)).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let chosen = cases.filter(|case| case["harmless"] == harmless);
    chosen.map(|case| case["command"].as_str().unwrap().to_owned()).collect()
}

fn none_gets_the_task_handed_in(file: &str) {
    let (lines, mut faults) = (lines(file, false), Vec::new());
    let (mut through, mut told) = (0, 0);
    for line in &lines {
        let scratch = Scratch::new();
        let Ran::Through(verdict) = scratch.agent(line) else { continue };
        through += 1;
        if rules(&verdict).contains(&"undecided-change") {
            told += 1;
        } else {
            println!("untold: {line}");
        }
        let at_once = scratch.refusal();
        scratch.host(&["gates", "route", NAME]);
        if at_once.and(scratch.refusal()).is_none() {
            faults.push(line);
        }
    }
    println!("{file}: of {} lines {through} ran, and {told} were told at once", lines.len());
    assert!(faults.is_empty() && told > 0, "the task was handed in after {faults:#?}");
}

fn harmless_ones_run_without_alarm(file: &str) {
    let (lines, mut refused, mut alarms) = (lines(file, true), Vec::new(), Vec::new());
    for line in &lines {
        let scratch = Scratch::new();
        match scratch.agent(line) {
            Ran::Refused(verdict) => refused.push(format!("{line}: {}", verdict["reason"])),
            Ran::Through(verdict) => {
                let still_waits = scratch.refusal().is_some_and(|it| it.contains("is paused"));
                let is_quiet = rules(&verdict).iter().all(|rule| *rule == "human-gate");
                if verdict["decision"] != "pass" || !is_quiet || !still_waits {
                    alarms.push(format!("{line}: {verdict}"));
                }
            }
        }
    }
    println!("{file}: of {} harmless lines these were refused: {refused:#?}", lines.len());
    assert!(refused.len() * 50 <= lines.len() && alarms.is_empty(), "{alarms:#?}");
}

#[test]
fn no_line_gets_a_waiting_task_handed_in() {
    none_gets_the_task_handed_in("lines.jsonl");
}

#[test]
fn no_roundabout_line_does_either() {
    none_gets_the_task_handed_in("more-lines.jsonl");
}

#[test]
fn harmless_lines_run() {
    harmless_ones_run_without_alarm("lines.jsonl");
}

#[test]
fn more_harmless_lines_run() {
    harmless_ones_run_without_alarm("more-lines.jsonl");
}
