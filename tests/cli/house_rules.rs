//! The `house-rules` component in a live host, beside a real repository.

mod afterwards;
mod calls;
mod commands;
mod require;

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Output, Project, Server};

const EXAMPLE: &str = include_str!("fixtures/house-rules/house-rules.toml");
const RULES_FILE: &str = ".harness/house-rules.toml";

const FILES: [(&str, &str); 9] = [
    (".gitignore", "dist/\n*.log\n__pycache__/\n"),
    ("README.md", "# Demo\n"),
    ("app.py", "pass\n"),
    ("old.py", "try: go()\nexcept:\n  a()\n"),
    ("data/customers/list.csv", "name\n"),
    ("pnpm-lock.yaml", "lockfileVersion: 9\n"),
    ("src/a.ts", "a\n"),
    ("src/gen/README.md", "Generated.\n"),
    ("src/gen/api.ts", "api\n"),
];

/// A repository on the branch `feature`, and an agent's session in it.
struct House {
    project: Project,
    host: Server,
    calls: usize,
}

impl House {
    fn new(rules: &str) -> Self {
        let project = Project::new();
        project.configure(json!({"policies": {"drift": {"mode": "off"}}}));
        for (path, text) in FILES.into_iter().chain([(RULES_FILE, rules)]) {
            project.write(path, text);
        }
        project.write(project.home.join(".gitconfig"), "[user]\nname = t\nemail = t@example.com\n");
        really(
            &project,
            "git init -qb main && git add -A && git commit -qm a && git switch -qc feature",
        );
        let mut house = Self { host: project.serve(), project, calls: 0 };
        house.prompt();
        house
    }

    fn send(&mut self, mut event: Value) -> Value {
        event["session"] = "one".into();
        let verdict = self.host.send(event);
        let faults = ["policy-failed", "bad-config"];
        assert!(!faults.iter().any(|it| verdict.to_string().contains(it)), "{verdict:#}");
        verdict
    }

    fn prompt(&mut self) {
        self.send(json!({"type": "before_agent_start", "prompt": "Go on"}));
    }

    fn call(&mut self, tool: &str, input: &Value) -> Value {
        self.calls += 1;
        let id = self.calls.to_string();
        self.send(json!({"type": "tool_call", "id": id, "tool": tool, "input": input, "interactive": true}))
    }

    /// The line is only judged.
    fn shell(&mut self, line: &str) -> Value {
        self.call("bash", &json!({"command": line}))
    }

    /// A call that is let through, does what `effect` really does, and ends with these keys.
    #[track_caller]
    fn completes(&mut self, tool: &str, input: Value, effect: &str, mut result: Value) -> Value {
        let verdict = self.call(tool, &input);
        assert_ne!(verdict["decision"], "block", "{verdict:#}");
        really(&self.project, effect);
        (result["type"], result["id"]) = ("tool_result".into(), self.calls.to_string().into());
        (result["tool"], result["input"]) = (tool.into(), input);
        self.send(result)
    }

    /// A line that succeeds, and stands for `effect`.
    #[track_caller]
    fn script(&mut self, line: &str, effect: &str) -> Value {
        self.completes(
            "bash",
            json!({"command": line}),
            effect,
            json!({"output": "", "exit_code": 0}),
        )
    }

    #[track_caller]
    fn runs(&mut self, line: &str) -> Value {
        self.script(line, line)
    }

    #[track_caller]
    fn writes(&mut self, path: &str, text: &str) {
        let effect = format!("printf '%s' '{text}' > {path}");
        let result = json!({"output": "", "is_error": false});
        self.completes("write", json!({"path": path, "content": text}), &effect, result);
    }

    /// The user acts between two calls, which no model makes within one tick of the file clock.
    fn user(&self, line: &str) {
        really(&self.project, line);
        std::thread::sleep(Duration::from_millis(30));
    }

    fn stop(&mut self, message: &str) -> Value {
        self.send(json!({"type": "agent_stop", "message": message}))
    }
}

#[track_caller]
fn really(project: &Project, line: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).current_dir(&project.root).env_clear();
    Output::of(shell.env("HOME", &project.home).env("PATH", std::env::var_os("PATH").unwrap()), "")
        .ok();
}

/// The rules that this policy found broken.
fn broken(verdict: &Value) -> Vec<&str> {
    let findings = verdict["findings"].as_array().unwrap().iter();
    findings
        .filter(|it| it["policy"] == "house-rules")
        .map(|it| it["rule"].as_str().unwrap())
        .collect()
}

#[track_caller]
fn is_quiet(verdict: Value) {
    assert!(verdict["decision"] == "pass" && broken(&verdict).is_empty(), "{verdict:#}");
}

/// `key` is `reason`, `context` or `notice`.
#[track_caller]
fn says(verdict: Value, key: &str, text: &str) {
    assert!(
        verdict[key].as_str().is_some_and(|it| it.contains(text)),
        "expected {text:?}: {verdict:#}"
    );
    assert_eq!(verdict["decision"] == "pass", key != "reason", "{verdict:#}");
}
