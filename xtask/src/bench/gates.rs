//! How routing and the inbox grow with a workspace, and what its projects cost an unrelated call.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::paired;
use crate::host::{Scratch, stdout};

const PROJECTS: usize = 500;
const TODOS_A_PROJECT: usize = 20;
const DEPARTMENTS: usize = 5;

/// Projects that wait at a gate. Their todos are copies of one that the real command filed.
fn workspace(binary: &Path, projects: usize) -> Result<Scratch> {
    let scratch = Scratch::new(binary)?;
    let write = |path: String, text: String| {
        let path = scratch.workspace.join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        anyhow::Ok(fs::write(path, text)?)
    };
    let filed = stdout(&mut scratch.host(&[
        "gates",
        "createTodoItem",
        "--title",
        "Which store?",
        "--json",
    ]))?;
    let mut todo: Value = serde_json::from_str(&filed)?;
    fs::remove_dir_all(scratch.workspace.join(".harness/todos/items"))?;
    for number in 0..projects {
        let department = format!("D{}", number % DEPARTMENTS);
        let slug = format!("{department}_P{number}");
        for (kind, text) in [
            (
                "Phase",
                "---\nhuman_gates: [Spec_Eval]\n---\nPhase: Spec_Eval_Completed\n".to_owned(),
            ),
            ("Spec", "A requirement, and the test that shows it.\n".repeat(200)),
            ("Spec_Eval_1", "verdict: pass\n".to_owned()),
        ] {
            write(format!("{department}/Projects/{slug}/{slug}_{kind}.md"), text)?;
        }
        let shelf = slug.to_lowercase().replace('_', "-");
        for count in 0..TODOS_A_PROJECT {
            let id = format!("{shelf}-{count:010x}");
            (todo["id"], todo["project"]) = (json!(id), json!(format!("{department}/P{number}")));
            write(format!(".harness/todos/items/{shelf}/{id}.json"), format!("{todo:#}\n"))?;
        }
    }
    Ok(scratch)
}

fn run(scratch: &Scratch, arguments: &[&str], input: &Path) -> Result<()> {
    let status =
        scratch.host(arguments).stdin(fs::File::open(input)?).stdout(Stdio::null()).status()?;
    ensure!(status.success(), "{arguments:?} ended with {status}");
    Ok(())
}

pub fn growth(binary: &Path) -> Result<()> {
    let sizes = [PROJECTS / 10, PROJECTS / 2, PROJECTS];
    let [small, half, full] = sizes.map(|projects| workspace(binary, projects));
    let (small, half, full, empty) = (small?, half?, full?, Scratch::new(binary)?);
    let inbox: Vec<Value> =
        serde_json::from_str(&stdout(&mut full.host(&["gates", "todos", "--json"]))?)?;
    ensure!(inbox.len() == PROJECTS * TODOS_A_PROJECT, "the inbox has {} items", inbox.len());

    println!(
        "{sizes:?} projects, {TODOS_A_PROJECT} todos each; linear growth is at most 5x and 10x"
    );
    for arguments in [&["gates", "route", "D0/P0", "--json"][..], &["gates", "todos", "--json"]] {
        let on = |scratch| run(scratch, arguments, Path::new("/dev/null"));
        let times = paired(5, [&mut || on(&small), &mut || on(&half), &mut || on(&full)])?;
        let [_, middle, last] = times.map(|time| time.div_duration_f64(times[0]));
        println!("{:6} {times:.1?}: {middle:.2}x, {last:.2}x", arguments[1]);
    }

    let hook = |scratch: &Scratch| {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "bench", "cwd": scratch.workspace,
            "tool_name": "Bash", "tool_input": {"command": "cargo test"},
        });
        let input = scratch.home.join("event.json");
        fs::write(&input, event.to_string())?;
        run(scratch, &["hook", "claude"], &input)
    };
    let [floor, loaded] = paired(100, [&mut || hook(&empty), &mut || hook(&full)])?;
    let ratio = loaded.div_duration_f64(floor);
    println!(
        "a hook on an unrelated call: {loaded:.2?}, against {floor:.2?} in an empty workspace: {ratio:.2}x"
    );
    Ok(())
}
