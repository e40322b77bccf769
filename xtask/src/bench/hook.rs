//! A whole `hook claude` process for a shell result, with every bundled policy on, against `cat`.

use std::io::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::paired;
use crate::host::Scratch;

const ROUNDS: usize = 1000;

/// A passing test run with 2 kB of output. Each is a new call, so none is dropped as a repeat.
pub fn payload(workspace: &Path, number: usize) -> String {
    result_of("cargo test", workspace, number)
}

fn result_of(program: &str, workspace: &Path, number: usize) -> String {
    let output: String = (0..40)
        .map(|line| format!("test parser::case_{number}::reads_line_{line} ... ok\n"))
        .chain(["\ntest result: ok. 40 passed; 0 failed; 0 ignored\n".to_owned()])
        .collect();
    json!({
        "session_id": "bench", "cwd": workspace, "hook_event_name": "PostToolUse", "permission_mode": "default",
        "tool_name": "Bash", "tool_use_id": format!("toolu_{number}"),
        "tool_input": {"command": format!("{program} case_{number} 2>&1 | tail -n 40")},
        "tool_response": {"stdout": output, "stderr": "", "interrupted": false},
    })
    .to_string()
}

/// What the command wrote to stderr.
pub fn feed(command: &mut Command, input: Option<&String>) -> Result<String> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    child.stdin.take().context("no pipe")?.write_all(input.context("no payload")?.as_bytes())?;
    let output = child.wait_with_output()?;
    let errors = String::from_utf8(output.stderr)?;
    // A policy that fails is quick, and says so in this field.
    let is_broken = String::from_utf8(output.stdout)?.contains("systemMessage");
    ensure!(output.status.success() && !is_broken, "{command:?} failed: {errors}");
    Ok(errors)
}

pub fn latency(binary: &Path) -> Result<()> {
    let scratch = Scratch::with_all_policies(binary)?;
    let without_rules = Scratch::with_all_policies(binary)?;
    std::fs::remove_file(without_rules.workspace.join(".harness/house-rules.toml"))?;
    // After an unknown script, house-rules asks git whether it has made the required check due.
    let cases = [
        ("no house rules", &without_rules, "cargo test"),
        ("init's rule, after its check", &scratch, "cargo test"),
        ("init's rule, after a script", &scratch, "node fix.js"),
    ];
    for (at, (what, scratch, program)) in cases.into_iter().enumerate() {
        let numbers = at * (ROUNDS + 1)..(at + 1) * (ROUNDS + 1);
        let payloads: Vec<String> =
            numbers.map(|number| result_of(program, &scratch.workspace, number)).collect();
        let (mut for_hook, mut for_cat) = (payloads.iter(), payloads.iter());
        // By its full path, as a search of PATH would slow the floor down.
        let (mut hook, mut cat) = (scratch.host(&["hook", "claude"]), scratch.program("/bin/cat"));
        let [hook, cat] = paired(
            ROUNDS,
            [&mut || feed(&mut hook, for_hook.next()).map(drop), &mut || {
                feed(&mut cat, for_cat.next()).map(drop)
            }],
        )?;
        println!(
            "{what}: median {hook:.2?}, {:.2} times the {cat:.2?} of cat, over {ROUNDS} rounds",
            hook.div_duration_f64(cat)
        );
    }

    let mut measured = scratch.program("time");
    measured.args(["-f", "%M"]).arg(binary).args(["hook", "claude"]);
    let kilobytes: f64 = feed(&mut measured, Some(&payload(&scratch.workspace, usize::MAX)))
        .context("peak memory needs GNU time")?
        .trim()
        .parse()?;
    println!("peak memory: {:.1} MB", kilobytes / 1024.0);
    Ok(())
}

/// The CPU time of a hook that finds nothing compiled, as after an upgrade.
pub fn first(binary: &Path) -> Result<()> {
    let (usual, all) = (Scratch::new(binary)?, Scratch::with_all_policies(binary)?);
    crate::host::stdout(&mut usual.host(&["init", "--yes", "--harness", "cursor"]))?;
    for (scratch, policies) in [(&usual, "the four policies of init"), (&all, "all seven")] {
        let mut seconds = Vec::new();
        for round in 0..5 {
            let mut hook = scratch.program("time");
            hook.args(["-f", "%U %S"]).arg(binary).args(["hook", "claude"]);
            hook.env("XDG_CACHE_HOME", scratch.home.join(format!("cache-{round}")));
            let times = feed(&mut hook, Some(&payload(&scratch.workspace, round)))?;
            seconds.push(times.split_whitespace().map(str::parse::<f64>).sum::<Result<f64, _>>()?);
        }
        seconds.sort_by(f64::total_cmp);
        println!("{policies}: median {:.2} CPU seconds", seconds[2]);
    }
    Ok(())
}

/// Rounds of eight turns, since drift asks its judge at every eighth.
pub fn with_a_hanging_judge(binary: &Path) -> Result<()> {
    const TURNS: usize = 8;
    const JUDGED_ROUNDS: usize = 30;
    let (judged, plain) = (Scratch::new(binary)?, Scratch::new(binary)?);
    let server = TcpListener::bind("127.0.0.1:0")?;
    let model = json!({"api": "openai", "url": format!("http://{}", server.local_addr()?), "name": "hangs"});
    let folder = judged.home.join(".config/harness-host");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("config.json"), json!({"model": model}).to_string())?;
    let round = |scratch: &Scratch, numbers: &mut std::ops::RangeFrom<usize>| {
        let mut payloads = numbers.take(TURNS).map(|number| payload(&scratch.workspace, number));
        let end_of_turn = json!({"session_id": "bench", "cwd": scratch.workspace, "hook_event_name": "PostToolBatch", "tool_calls": []});
        let hook = |payload| feed(&mut scratch.host(&["hook", "claude"]), Some(&payload)).map(drop);
        payloads.try_for_each(|payload| hook(payload).and_then(|()| hook(end_of_turn.to_string())))
    };
    let (mut first, mut second) = (0.., 0..);
    let [hanging, none] = paired(
        JUDGED_ROUNDS,
        [&mut || round(&judged, &mut first), &mut || round(&plain, &mut second)],
    )?;
    server.set_nonblocking(true)?;
    let asked = server.incoming().map_while(Result::ok).count();
    ensure!(asked > 0, "the judge was never asked");
    println!(
        "{TURNS} turns with {asked} questions left hanging: {hanging:.2?}, {:.2} times the {none:.2?} with no model",
        hanging.div_duration_f64(none)
    );
    Ok(())
}
