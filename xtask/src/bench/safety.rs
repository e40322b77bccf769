//! A whole `hook claude` process before a harmless shell call, with safety and house rules and without.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::hook::feed;
use super::paired;
use crate::host::{self, Scratch};

const ROUNDS: usize = 500;
const HOUSE_RULES: usize = 30;
/// The second has words of safety's rules in it, so the component starts in order to pass it.
const LINES: [&str; 2] = ["cargo test parser 2>&1 | tail -n 40", "grep -rn reset_token src"];

fn payload(scratch: &Scratch, line: &str, number: usize) -> String {
    json!({
        "session_id": "bench", "cwd": scratch.workspace, "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_use_id": format!("toolu_{number}"), "tool_input": {"command": line},
    })
    .to_string()
}

pub fn harmless_call(binary: &Path) -> Result<()> {
    let (guarded, plain) = (Scratch::new(binary)?, Scratch::new(binary)?);
    let folder = guarded.home.join(".config/harness-host");
    let rule = |number| format!("[rule.no-tool-{number}]\ncommand = \"tool{number} deploy\"\n");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("safety.toml"), "")?;
    fs::write(folder.join("house-rules.toml"), (0..HOUSE_RULES).map(rule).collect::<String>())?;
    for line in ["git stash clear", "tool7 deploy"] {
        let file = guarded.home.join("payload.json");
        fs::write(&file, payload(&guarded, line, usize::MAX))?;
        let reply = host::stdout(guarded.host(&["hook", "claude"]).stdin(fs::File::open(file)?))?;
        ensure!(reply.contains("permissionDecision"), "`{line}` passed, so a policy is not on");
    }

    let (mut first, mut second) = (0.., 0..);
    for line in LINES {
        let hook = |scratch: &Scratch, number: Option<usize>| {
            let payload = number.map(|number| payload(scratch, line, number));
            feed(&mut scratch.host(&["hook", "claude"]), payload.as_ref()).map(drop)
        };
        let [on, off] = paired(
            ROUNDS,
            [&mut || hook(&guarded, first.next()), &mut || hook(&plain, second.next())],
        )?;
        println!(
            "before `{line}`: median {on:.2?} with safety and {HOUSE_RULES} house rules, {:.2} times the {off:.2?} without",
            on.div_duration_f64(off)
        );
    }
    Ok(())
}
