//! What `house-rules` and `safety` add to a whole `hook claude` process before a shell call.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::hook::feed;
use super::paired;
use crate::host::{self, Scratch};

const ROUNDS: usize = 300;
const COUNTS: [usize; 3] = [0, 30, 300];

const LINES: [(&str, &[&str]); 2] = [
    (
        "harmless calls",
        &["ls -la src", "git status --short", "cat README.md | head -40", "cargo test 2>&1 | tail"],
    ),
    // The components have to start for these, and find nothing.
    ("near misses", &["tool0 list", "ls *.md"]),
];

/// Each trigger in turn, with commands as common as in real files.
fn rule(number: usize) -> String {
    let keys = match number % 10 {
        0..4 => format!("command = 'tool{number} install|add --global'"),
        4 => format!("push = 'release{number}/*'"),
        5 => format!("edit = 'src/generated{number}/**'\nby = 'codegen'"),
        6 => format!("read = 'private{number}/**'"),
        7 => format!("text = 'legacy{number}\\s*\\('\nin = '**/*.py'"),
        8 => format!("tool = 'mcp__server{number}__*'"),
        _ => format!("require = 'check{number}'\nbefore = ['stop', 'git push']"),
    };
    format!("[rule.rule-{number}]\n{keys}\nsay = 'Do it in the way that the manual gives.'\n")
}

fn payload(workspace: &Path, line: &str, number: usize) -> String {
    json!({
        "session_id": "bench", "cwd": workspace, "hook_event_name": "PreToolUse", "permission_mode": "default",
        "tool_name": "Bash", "tool_use_id": format!("toolu_{number}"), "tool_input": {"command": line},
    })
    .to_string()
}

/// Sets a project up, and returns what raises the next hook there. With no rules, `safety` is off too.
fn hook(binary: &Path, rules: usize, lines: &'static [&str]) -> Result<impl FnMut() -> Result<()>> {
    let scratch = Scratch::new(binary)?;
    host::stdout(scratch.program("git").args(["init", "-qb", "work"]))?;
    if rules > 0 {
        let folder = scratch.workspace.join(".harness");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("house-rules.toml"), (0..rules).map(rule).collect::<String>())?;
        let user = scratch.home.join(".config/harness-host");
        fs::create_dir_all(&user)?;
        let config = json!({"policies": {"safety": {"mode": "enforce"}}});
        fs::write(user.join("config.json"), config.to_string())?;
        for line in ["tool0 add --global x", "git push --force origin work"] {
            let event = json!({"type": "tool_call", "tool": "bash", "input": {"command": line}});
            fs::write(scratch.home.join("event.jsonl"), event.to_string())?;
            let verdict = scratch.host(&["run", "--json", "../home/event.jsonl"]).output()?.stdout;
            ensure!(String::from_utf8(verdict)?.contains(r#""block""#), "`{line}` is not stopped");
        }
    }
    let mut calls = lines.iter().cycle().enumerate();
    Ok(move || {
        let next = calls.next().map(|(number, line)| payload(&scratch.workspace, line, number));
        feed(&mut scratch.host(&["hook", "claude"]), next.as_ref()).map(drop)
    })
}

pub fn before_a_call(binary: &Path) -> Result<()> {
    for (name, lines) in LINES {
        let [none, few, many] = COUNTS.map(|rules| hook(binary, rules, lines));
        let [none, few, many] = paired(ROUNDS, [&mut none?, &mut few?, &mut many?])?;
        println!(
            "{name}: without them {none:.2?}; {} rules {:.2} times that; {} rules {:.2} times that",
            COUNTS[1],
            few.div_duration_f64(none),
            COUNTS[2],
            many.div_duration_f64(none),
        );
    }
    Ok(())
}
