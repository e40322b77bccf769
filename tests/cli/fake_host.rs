//! Holds the SDK's fake host against the real one, with the probe as the policy in both.

use std::process::Command;

use serde_json::{Value, json};

use crate::probing::{entry, probe_alone, with};
use crate::support::{Output, repository};

const TIME: &str = "2026-01-02T03:04:05Z";
const FILES: [&str; 3] = ["src/main.rs", ".harness/plans/a.yaml", "~/notes.md"];
const LINKS: [(&str, &str); 3] = [("code", "src"), ("main.rs", "src/main.rs"), ("broken", "gone")];

const LINES: [&str; 14] = [
    "make; git push -f",
    "rm .env",
    "g'i't \"push\" origin",
    "cd src && sed -i s/a/b/ *.rs ../Cargo.toml",
    "sudo env A=1 sh -c 'cat ~/notes.md | tee -a log' 2>/dev/null",
    "cargo test 2>&1 | tail -n 5",
    "cat > a.txt <<'E'\nrm b\nE\nmv a.txt docs/",
    "for f in a b; do rm -r \"$CLAUDE_PROJECT_DIR/$f\"; done",
    "rm $(cat list); echo 'never closed",
    "echo x > code/new.rs; cat main.rs; rm main.rs",
    "cd code && ls",
    "pwsh -c 'Remove-Item a'",
    "ls /project",
    "",
];

fn events() -> Vec<Value> {
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** End Patch";
    let tools = [
        ("Read", json!({"file_path": "~/notes.md"})),
        ("write", json!({"path": "@code/a.rs", "content": "é"})),
        ("MultiEdit", json!({"file_path": "a", "edits": [{"old_string": "x", "new_string": "y"}]})),
        ("edit", json!({"path": "../b", "oldText": "x", "newText": "y"})),
        ("apply_patch", json!(patch)),
        ("exec_command", json!({"workdir": "src", "cmd": ["bash", "-lc", "touch a"]})),
        ("run_in_terminal", json!({"command": "touch a"})),
        ("PowerShell", json!({"command": "Get-Content a | Out-File b"})),
        ("grep_search", json!({"pattern": "push", "path": "src"})),
        ("list", json!({"path": "file:///srv/a%20b"})),
        ("Write", json!({"path": "a", "contents": "x"})),
        ("WebFetch", json!({"query": "q"})),
        ("mcp__git__push", json!({"z": 1, "a": {"y": 2, "b": 3}})),
        ("todo", Value::Null),
    ];
    let lines = LINES.map(|line| ("bash", json!({"command": line})));
    let calls = lines.into_iter().chain(tools).flat_map(|(tool, input)| {
        ["", "src"].map(|cwd| json!({"tool": tool, "input": input, "cwd": cwd}))
    });
    let mut events = vec![
        json!({"type": "session_start"}),
        json!({"type": "before_agent_start", "prompt": "say Push"}),
    ];
    for (id, call) in calls.enumerate() {
        let event = |name| with(call.clone(), json!({"type": name, "id": id.to_string()}));
        events.extend(["tool_call", "tool_result"].map(event));
    }
    events.extend([
        json!({"type": "mc-ready", "task": "1", "outcome": "say pushed"}),
        json!({"type": "agent_stop", "message": "say done"}),
        json!({"type": "session_compact"}),
        json!({"type": "session_shutdown"}),
    ]);
    events
}

#[test]
fn the_fake_host_reads_and_routes_each_event_as_the_real_one_does() {
    let (project, events) = (probe_alone(json!({})), events());
    let all = events.len();
    // With the number of events that each lets through.
    let routes = [
        (json!({}), all),
        (json!({"events": ["tool_call:edit", "tool_result:mcp", "agent_stop"]}), 9),
        (json!({"events": ["session_compact", "session_shutdown", "tool_call:shel"]}), 2),
        (json!({"mentions": ["PUSH"]}), 14),
        (json!({"mentions": ["git push", "src/main.rs"]}), 12),
        (json!({"mentions": ["/project"]}), 4),
        (json!({"whileExists": ["$harness/plans/*.{yml,yaml}"]}), all),
        (json!({"whileExists": ["*.md", "$own/*", "broken"]}), 0),
        (json!({"activeWhen": ["~/*.md"], "whileExists": ["code/*.rs"]}), all),
        (json!({"activeWhen": ["**/*.py"]}), 0),
    ];
    let settings = routes.clone().map(|(settings, _)| with(settings, json!({"showsCalls": true})));
    for file in FILES {
        project.write(file.replace('~', project.home.to_str().unwrap()), "");
    }
    for (link, target) in LINKS {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }

    let scene = json!({
        "workspace": project.root,
        "home": project.home,
        "unix_ms": TIME.parse::<jiff::Timestamp>().unwrap().as_millisecond(),
        "files": FILES,
        "links": Value::from_iter(LINKS),
        "settings": settings,
        "events": events,
    });
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--package", "probe", "--example", "fake_host"]);
    let fake = Output::of(cargo.current_dir(repository("guest")), scene.to_string()).ok();
    let fake = fake.json_lines();

    let file = project.home.join(".config/harness-host/config.json");
    let mut config: Value = project.read(file).parse().unwrap();
    let timed: Vec<_> = events.iter().map(|it| with(it.clone(), json!({"time": TIME}))).collect();
    let mut counts = Vec::new();
    for (at, settings) in settings.iter().enumerate() {
        config["policies"]["probe"] = entry(json!({"settings": settings}));
        project.configure(config.clone());
        let real = project.replay(&timed);
        for (index, event) in events.iter().enumerate() {
            assert_eq!(fake[at][index], real[index]["context"], "{event} under {settings}");
        }
        counts.push(real.iter().filter(|verdict| verdict["context"].is_string()).count());
    }
    assert_eq!(counts, routes.map(|(_, count)| count));
}
