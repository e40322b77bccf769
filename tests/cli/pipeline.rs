//! The pipeline's component in the real host, and the skills that we ship.

mod git;
mod keep_rate;
mod skills;

use serde_json::{Value, json};

use crate::support::{Output, Project, rules};

const SPEC: &str = "intent: Grüße 👋\nacceptanceCriteria:\n  deterministic: [Says hello]\n";
const TASKS: &str = "tasks:
  - id: greet
    description: Greet
    doneCriteria: [{type: spec_requirement, requirement: Says hello}]
";
const PASS: &str = "{pass: true, score: 1, rounds: 1, debateResult: CONSENSUS_REACHED}";
const LINT: &str = "date > lint.xml; ! grep -r TODO src\n";
const TYPES: &str = "date > types.xml\n";

/// A run whose every event goes to a new host process, as after a crash.
struct Run {
    project: Project,
    harness: &'static str,
}

impl Run {
    fn start(project: Project, harness: &'static str) -> Self {
        let gate = json!({"commands": ["sh lint.sh", "sh types.sh"]});
        project.configure(json!({"policies": {"pipeline": {"settings": {"gate": gate}}}}));
        project.write("lint.sh", LINT);
        project.write("types.sh", TYPES);
        let run = Self { project, harness };
        run.send(json!({"type": "before_agent_start", "prompt": "/harness \"greet\""}));
        run
    }

    fn executing(project: Project, harness: &'static str) -> Self {
        let run = Self::start(project, harness);
        let hash = run.hash();
        run.write(&format!("{harness}/specs/{hash}.yaml"), SPEC);
        run.write(&format!("{harness}/plans/{hash}.yaml"), &format!("specHash: {hash}\n{TASKS}"));
        run
    }

    fn at_gate(code: &str) -> Self {
        let run = Self::executing(Project::new(), ".harness");
        run.write("src/greet.ts", code);
        run.pass_critic();
        run
    }

    fn hash(&self) -> String {
        self.project.pipe(&["pipeline", "spec-hash", "-"], SPEC).ok().stdout.trim().to_owned()
    }

    fn send(&self, mut event: Value) -> Value {
        event["session"] = json!("owner");
        let verdict = self.project.serve().send(event);
        assert!(!rules(&verdict).contains(&"policy-failed"), "{verdict}");
        verdict
    }

    #[track_caller]
    fn write(&self, path: &str, content: &str) -> Value {
        let input = json!({"path": path, "content": content});
        let call = self.send(json!({"type": "tool_call", "tool": "write", "input": input}));
        assert_eq!(call["decision"], "pass", "{call}");
        self.project.write(path, content);
        self.send(json!({"type": "tool_result", "tool": "write", "input": input}))
    }

    fn would_run(&self, command: &str) -> Value {
        self.send(json!({"type": "tool_call", "tool": "bash", "input": {"command": command}}))
    }

    fn pass_critic(&self) {
        self.project.run(&["pipeline", "done", "greet"]).ok();
        self.project.pipe(&["pipeline", "verdict", "-"], PASS).ok();
    }

    fn exec(&self, script: &str) -> Output {
        self.project.run(&["exec", "--", "sh", script])
    }

    fn finish(&self) {
        self.exec("lint.sh").ok();
        self.exec("types.sh").ok();
        self.write(&format!("wiki/runs/{}.md", self.hash()), "---\ntitle: Greeting\n---\nDone.\n");
        assert_eq!(self.status(), json!({"phase": "idle"}));
    }

    fn status(&self) -> Value {
        self.project.run(&["pipeline", "status", "--json"]).ok().json()
    }

    fn record(&self) -> std::path::PathBuf {
        let history = self.project.root.join(self.harness).join("pipeline/history");
        history.read_dir().unwrap().next().unwrap().unwrap().path()
    }
}

#[test]
fn a_run_keeps_its_files_in_pis_harness_folder_where_there_is_one() {
    let project = Project::new();
    project.write(".pi/harness/config.json", "{}");
    let run = Run::executing(project, ".pi/harness");
    run.write("src/greet.ts", "hello\n");
    run.pass_critic();
    run.finish();
    assert!(run.project.read(run.record()).contains("src/greet.ts"));
    assert!(!run.project.root.join(".harness").exists());
}

#[test]
fn mc_ready_waits_for_exit_codes_seen_after_the_last_edit() {
    let run = Run::at_gate("hello // TODO\n");
    let blocked = || rules(&run.would_run("node mc.js ready 7 Done")).contains(&"gate-not-passed");
    assert!(run.project.run(&["exec", "--", "true"]).ok().stderr.contains("does not count"));
    let input = json!({"command": "sh lint.sh | tail"});
    run.send(json!({"type": "tool_result", "tool": "bash", "input": input, "exit_code": 0, "witnessed": true}));
    run.exec("types.sh").ok();
    assert_eq!(run.status()["due"], json!(["sh lint.sh"]));
    assert_eq!(run.exec("lint.sh").code, 1);
    assert!(blocked());
    run.project.run(&["mc-ready", "7"]).fails_with("has not passed the gate");

    run.project.write("src/greet.ts", "hello\n");
    run.exec("lint.sh").ok();
    assert_eq!(run.status()["due"], json!(["sh types.sh"]));
    run.exec("types.sh").ok();
    assert!(!blocked());
    run.project.write("src/unannounced.ts", "");
    assert!(blocked());

    run.exec("lint.sh").ok();
    run.exec("types.sh").ok();
    assert!(!blocked());
    let line = "echo late >> src/greet.ts && node mc.js ready 7 Done";
    assert!(rules(&run.would_run(line)).contains(&"gate-not-passed"));
}

#[test]
fn an_agent_cannot_edit_the_state_or_end_the_run() {
    let run = Run::at_gate("hello\n");
    for command in [
        "cd .harness/pipeline && sed -i s/p20-gate/idle/ run.json",
        "echo {} > .harness/config.json",
        "rm -rf .harness",
        "rm .harness/pipeline/*",
        "rm -r .harness/*",
        "mv .harness old",
        "harness-host pipeline abort",
        "harness-host exec -- harness-host pipeline continue",
    ] {
        assert_eq!(run.would_run(command)["decision"], "block", "{command}");
    }
    for command in ["cat .harness/pipeline/run.json", "mkdir -p .harness", "mv a.md .harness/"] {
        assert_eq!(run.would_run(command)["decision"], "pass", "{command}");
    }
    let state = ".harness/pipeline/run.json";
    run.project.write(state, run.project.read(state).replace("p20-gate", "l5-l8-trace"));
    assert_eq!(run.status()["phase"], "p20-gate");

    assert!(run.project.run(&["pipeline", "abort"]).ok().stdout.contains("aborted in phase p20"));
    assert!(run.project.read(run.record()).contains(r#""outcome":"aborted""#));
    assert_eq!(run.send(json!({"type": "agent_stop"}))["decision"], "pass");
    run.project.run(&["pipeline", "abort"]).fails_with("no run is active");
}

#[test]
fn exploring_is_free_before_there_is_a_plan() {
    let run = Run::start(Project::new(), ".harness");
    for command in [
        "git log --oneline | head > /dev/null 2>&1",
        "mkdir -p .harness/specs wiki && mv .harness/specs/draft.yaml .harness/specs/$hash.yaml",
        "npm test > \"$TMPDIR/log\"",
        "f=$(mktemp); ls > $f",
    ] {
        assert_eq!(run.would_run(command)["findings"], json!([]), "{command}");
    }
    assert_eq!(rules(&run.would_run("echo a >> src/a.ts")), ["edit-out-of-turn"]);
}

#[test]
fn check_places_a_plans_faults() {
    let run = Run::executing(Project::new(), ".harness");
    run.project.run(&["check"]).ok();
    let second = "  - id: again\n    description: Again\n    dependsOn: [greet, again, nobody]\n";
    let plan = format!("\u{feff}specHash: 0000000000000000\n{TASKS}{second}").replace('\n', "\r\n");
    run.project.write(format!(".harness/plans/{}.yaml", run.hash()), plan);
    let output = run.project.run(&["check", "--format", "json"]);
    let report = output.json();
    let places = report["findings"].as_array().unwrap().iter();
    assert_eq!(
        places.map(|it| json!([it["rule"], it["line"], it["column"]])).collect::<Value>(),
        json!([
            ["unknown-spec", 1, 11],
            ["no-done-criteria", 6, 5],
            ["task-cycle", 8, 24],
            ["unknown-task", 8, 31]
        ])
    );
    assert_eq!(output.code, 1);
    assert_eq!(run.status()["phase"], "l2-plan");
}

#[test]
fn drift_is_off_for_a_run_that_asks_and_for_no_longer() {
    let failing = json!({"type": "tool_result", "tool": "bash", "input": {"command": "make"}, "output": "no rule", "is_error": true});
    let project = Project::new();
    let mut host = project.serve();
    let mut nudges = |prompt: &str| {
        host.send(json!({"type": "before_agent_start", "prompt": prompt}));
        (0..8).any(|_| host.send(failing.clone()).to_string().contains(r#""policy":"drift""#))
    };
    assert!(!nudges("/harness --no-drift-monitor build it"));
    project.run(&["pipeline", "abort"]).ok();
    assert!(nudges("build it"));
}
