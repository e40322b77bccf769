//! `init`, and the files that policies bring.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::install::tree;
use crate::shared::{Source, forbid};
use crate::support::{BINARY, Output, Project, probe, repository, rules};

const ALL: [&str; 7] = ["pi", "claude", "codex", "copilot", "gemini", "opencode", "cursor"];
const CONFIG: &str = ".harness/config.json";
const RULES: &str = ".harness/house-rules.toml";

fn files(project: &Project) -> Vec<PathBuf> {
    let all = tree(&project.root).into_keys();
    all.filter(|it| project.root.join(it).is_file() && !it.starts_with(".git")).collect()
}

fn init(project: &Project, more: &[&str]) -> Output {
    project.run(&[&["init", "--yes", "--harness", "claude"], more].concat()).ok()
}

fn on(project: &Project) -> Vec<&'static str> {
    let names = ["drift", "skill-lint", "gates", "paths", "pipeline", "house-rules", "safety"];
    let mode =
        |name: &&str| project.run(&["policy", "inspect", name, "--json"]).json()["mode"].take();
    names.into_iter().filter(|name| mode(name) != "off").collect()
}

fn git(project: &Project, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(line.split(' '));
    Output::of(git.current_dir(&project.root).env("HOME", &project.home), "").ok().stdout
}

#[test]
fn any_harness_gets_five_files_at_most_and_no_tools() {
    for harness in ALL {
        let project = Project::new();
        project.write("biome.json", "{}");
        let said = project.run(&["init", "--yes", "--harness", harness]).ok().stdout;
        assert!(files(&project).len() - 1 <= 5, "{harness}: {:?}", files(&project));
        assert!(said.contains("policies") && said.contains("harness-host report"), "{said}");
        assert_eq!(project.serve_once(json!({"type": "list_tools"}))["tools"], json!([]));

        let once = tree(&project.root);
        let again = project.run(&["init", "--harness", harness]).ok();
        assert!(again.stdout.contains("set up already"), "{again:?}");
        assert_eq!(tree(&project.root), once);
    }
}

impl Project {
    fn serve_once(&self, message: Value) -> Value {
        self.pipe(&["serve"], format!("{message}\n")).ok().json()
    }
}

#[test]
fn it_shows_its_plan_and_writes_nothing_unasked() {
    let project = Project::new();
    let asked = project.run(&["init", "--harness", "claude"]).fails_with("--yes");
    assert!(asked.stdout.contains("will create .claude/settings.json"), "{asked:?}");
    project.run(&["init", "--yes", "--harness", "pi", "--with", "gate"]).fails_with("`gates`");
    let without_path = || Output::of(project.command(&["init", "--yes"]).env("PATH", ""), "");
    without_path().fails_with("--harness");
    assert_eq!(files(&project), Vec::<PathBuf>::new());

    fs::create_dir(project.root.join(".gemini")).unwrap();
    fs::create_dir(project.root.join(".github")).unwrap();
    assert!(without_path().ok().stdout.contains("harnesses  Gemini CLI\n"));
}

#[test]
fn the_usual_policies_go_on_with_those_in_use_or_named() {
    let usual = ["drift", "skill-lint", "house-rules", "safety"];
    let project = Project::new();
    init(&project, &[]);
    assert_eq!(on(&project), usual);
    assert_eq!(project.run(&["policy", "list"]).ok().stderr, "");

    init(&project, &["--with", "pipeline"]);
    assert!(on(&project).contains(&"pipeline") && project.root.join(".mcp.json").exists());
    assert!(project.root.join(".claude/commands/harness.md").exists());
    assert!(!project.root.join(".claude/skills/project-runner").exists());

    let project = Project::new();
    project.run(&["gates", "create", "Forge/Sample"]).ok();
    project.write("AGENTS.md", "Hand in with `node mc.js ready ID`.");
    project.write(
        ".harness/config.json",
        "// ours\r\n{\"policies\": {\"safety\": {\"mode\": \"off\"}}}",
    );
    init(&project, &[]);
    assert_eq!(on(&project), ["drift", "skill-lint", "gates", "paths", "house-rules"]);
    assert!(project.read(".harness/config.json").starts_with("// ours\r\n"));
}

#[test]
fn the_projects_own_check_is_required_and_each_example_is_a_rule() {
    let package = "\u{feff}{\"scripts\": {\"test\": \"vitest run\"}}";
    for (files, code, check) in [
        (&[("package.json", package), ("pnpm-lock.yaml", "")][..], "a.ts", "pnpm test"),
        (&[("package.json", package)], "src/a.js", "npx vitest run"),
        (&[("Cargo.toml", "")], "src/a.rs", "cargo test"),
        (&[("go.mod", "")], "a.go", "go test ./..."),
        (&[("pyproject.toml", "[tool.pytest]"), ("uv.lock", "")], "a.py", "python -m pytest"),
        (&[("gradlew", "")], "A.kt", "./gradlew test"),
        (&[("Makefile", "test: all\r\n")], "a.c", "make test"),
    ] {
        let project = Project::new();
        files.iter().for_each(|(path, text)| drop(project.write(path, text)));
        init(&project, &[]);
        let result = |tool, input| json!({"type": "tool_result", "tool": tool, "input": input, "output": "", "is_error": false});
        let (edit, stop) = (
            |path| result("write", json!({"path": path, "content": "x"})),
            json!({"type": "agent_stop", "message": "Done."}),
        );
        let events = [
            edit("README.md"),
            stop.clone(),
            edit(code),
            stop.clone(),
            result("bash", json!({"command": check})),
            stop,
        ];
        let verdicts = project.replay(&events);
        assert_eq!(
            [1, 3, 5].map(|at| rules(&verdicts[at])),
            [vec![], vec!["tests-pass"], vec![]],
            "{check}"
        );
    }

    let project = Project::new();
    project.write("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\""}}"#);
    assert!(!init(&project, &[]).stdout.contains("must pass"));
    let text = project.read(RULES);
    let (head, examples) = text.split_once("\n\n").unwrap();
    project.write(RULES, format!("{head}\n{}", examples.replace("# ", "")));
    assert!(project.run(&["house-rules", "try", "git add -A"]).stdout.contains("stage-by-name"));
    assert_eq!(project.run(&["policy", "list"]).ok().stderr, "");
}

#[test]
fn a_strangers_policy_brings_its_files_once_trusted_and_takes_them_along() {
    let project = Project::new();
    let skill = project.root.join(".claude/skills/review/SKILL.md");
    let configure = |mode: &str, path: &str| {
        let settings = json!({"brings": {path: "---\r\nname: review\r\n---\r\n"}});
        let entry = json!({"mode": mode, "component": probe(), "settings": settings});
        project.write(".harness/config.json", json!({"policies": {"mine": entry}}).to_string());
    };
    configure("enforce", "skills/review/SKILL.md");
    project.run(&["install", "claude"]).ok();
    assert!(!skill.exists());
    project.run(&["trust"]).ok();
    assert!(project.run(&["doctor", "claude"]).stdout.contains("not yet written"));
    project.run(&["install", "claude"]).ok();
    assert_eq!(project.read(&skill), "---\nname: review\n---\n");

    for (path, cause) in
        [("skills/../settings.json", "may bring only"), ("agents/critic.md", "both bring")]
    {
        configure("enforce", path);
        project.run(&["trust"]).ok();
        project.run(&["install", "claude"]).fails_with(cause);
    }
    configure("off", "skills/review/SKILL.md");
    project.run(&["trust"]).ok();
    project.run(&["install", "claude"]).ok();
    assert!(!skill.parent().unwrap().exists());
}

#[test]
fn every_file_of_the_plugin_is_brought_by_a_policy() {
    let project = Project::new();
    project.run(&["install", "claude"]).ok();
    for kind in ["skills", "agents", "commands"] {
        let shipped = tree(&repository("integrations/plugin").join(kind));
        assert!(tree(&project.root.join(".claude").join(kind)) == shipped, "{kind}");
    }
}

#[test]
fn gates_lists_only_the_tools_that_its_skills_call_for() {
    let project = Project::new();
    project.run(&["gates", "create", "Forge/Sample"]).ok();
    let listed = || project.serve_once(json!({"type": "list_tools"}))["tools"].to_string();
    assert!(listed().contains("\"routeProject\"") && !listed().contains("\"findTodoLists\""));
    let call = json!({"type": "call_tool", "tool": "findTodoLists", "input": {}});
    assert_eq!(project.serve_once(call)["is_error"], false);
    project.configure(json!({"policies": {"gates": {"settings": {"allTools": true}}}}));
    assert!(listed().contains("\"findTodoLists\""));
}

#[test]
fn a_local_install_leaves_git_nothing_to_see() {
    let project = Project::new();
    git(&project, "init -q");
    project.write(".claude/settings.json", "{}");
    project.write(".mcp.json", "{}");
    project.write(".cursor/hooks.json", "{\"version\": 1}");
    git(&project, "add -A");
    git(&project, "commit -qm Start");
    let before = tree(&project.root);

    project.run(&["install", "cursor", "--local"]).fails_with("--user");
    for harness in &ALL[..6] {
        let said = project.run(&["install", harness, "--local"]).ok().stdout;
        assert_eq!(said.contains("left .mcp.json as it is"), *harness == "claude", "{said}");
        assert_eq!(git(&project, "status --porcelain"), "", "{harness}");
        let again = project.run(&["install", harness, "--local"]).ok().stdout;
        assert!(again.contains("set up already"), "{again}");
    }
    assert!(project.run(&["doctor", "claude"]).ok().stdout.contains("settings.local.json"));
    for harness in &ALL[..6] {
        project.run(&["uninstall", harness, "--local"]).ok();
    }
    assert!(tree(&project.root) == before);

    fs::remove_dir_all(project.root.join(".git")).unwrap();
    project.run(&["install", "pi", "--local"]).fails_with("needs a git repository");
}

#[test]
fn without_the_program_only_a_sessions_start_says_so() {
    for (harness, file) in [
        ("claude", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
        ("copilot", ".github/hooks/harness-host.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
    ] {
        let project = Project::new();
        project.run(&["install", harness]).ok();
        let settings: Value =
            project.read(file).replace(BINARY, "/gone/harness-host").parse().unwrap();
        for (event, entries) in settings["hooks"].as_object().unwrap() {
            let handler = entries[0].pointer("/hooks/0").unwrap_or(&entries[0]);
            let run = |input: &str| {
                let mut shell = Command::new("/bin/sh");
                Output::of(shell.args(["-c", handler["command"].as_str().unwrap()]), input).ok()
            };
            let (first, compacted) =
                (run(r#"{"source":"startup"}"#), run(r#"{"source":"compact"}"#));
            assert_eq!([&first.stderr, &compacted.stdout], ["", ""]);
            match event.eq_ignore_ascii_case("SessionStart") {
                true => assert!(first.json().to_string().contains("harness-host is not installed")),
                false => assert_eq!(first.stdout, ""),
            }
        }
    }
}

#[test]
fn what_it_writes_is_the_same_whoever_runs_it_and_however_often() {
    let (plain, personal) = (Project::new(), Project::new());
    init(&plain, &[]);
    personal.configure(json!({"policies": {"safety": {}, "pipeline": {"mode": "off"}}}));
    for _ in 0..2 {
        init(&personal, &[]);
        assert_eq!(personal.read(CONFIG), plain.read(CONFIG));
        fs::remove_dir_all(personal.root.join(".harness")).unwrap();
    }
    let teammate = Project::new();
    teammate.write(CONFIG, plain.read(CONFIG));
    assert_eq!(on(&teammate), on(&plain));
}

#[test]
fn its_defaults_give_way_to_a_shared_set_and_are_not_loosened_without_trust() {
    let (project, source) = (Project::new(), Source::forbidding(&["npm"]));
    init(&project, &[]);
    let written = project.read(CONFIG);
    let warning = || project.run(&["policy", "list"]).ok().stderr;
    project.write(CONFIG, written.replace("\"paths\": false", "\"paths\": true"));
    assert!(on(&project).contains(&"paths") && warning().is_empty(), "{}", warning());
    for looser in [
        written.replace("\"safety\": true", "\"safety\": false"),
        written.replacen('{', r#"{"policies": {"safety": {"mode": "off"}},"#, 1),
    ] {
        project.write(CONFIG, looser);
        assert!(on(&project).contains(&"safety") && warning().contains("harness-host trust"));
    }
    project.write(CONFIG, written.replace("paths", "path"));
    project.run(&["policy", "list"]).fails_with("did you mean `paths`?");

    project.write(CONFIG, written);
    source.publish(CONFIG, r#"{"policies": {"pipeline": {}, "safety": {"mode": "off"}}}"#);
    project.run(&["extend", &source.url, "--rev", "main", "--yes"]).ok();
    assert_eq!(on(&project), ["drift", "skill-lint", "pipeline", "house-rules"]);
}

fn with_a_worktree() -> (Project, PathBuf) {
    let project = Project::new();
    git(&project, "init -q");
    git(&project, "commit -qm Start --allow-empty");
    git(&project, "worktree add -q ../other");
    let other = project.root.with_file_name("other");
    (project, other)
}

#[test]
fn in_a_worktree_it_hides_no_rule_of_the_main_one() {
    let (mut project, other) = with_a_worktree();
    project.write(RULES, forbid(&["yarn"]));
    project.root = other;
    init(&project, &[]);
    assert!(project.run(&["house-rules", "try", "yarn"]).stdout.contains("no-yarn"));
}

#[test]
fn a_local_set_up_stays_hidden_behind_a_link_and_in_each_worktree() {
    let (mut project, other) = with_a_worktree();
    project.write(".agents/skills/README.md", "");
    fs::create_dir(project.root.join(".claude")).unwrap();
    std::os::unix::fs::symlink("../.agents/skills", project.root.join(".claude/skills")).unwrap();
    git(&project, "add -A");
    git(&project, "commit -qm Link");
    assert!(!init(&project, &["--local"]).stderr.contains("git ignores"));
    assert_eq!(on(&project), ["drift", "skill-lint", "house-rules", "safety"]);
    project.run(&["uninstall", "claude"]).fails_with("--local");

    let main = std::mem::replace(&mut project.root, other);
    project.run(&["install", "claude", "--local"]).ok();
    project.run(&["uninstall", "claude", "--local"]).ok();
    project.root = main;
    assert_eq!(git(&project, "status --porcelain"), "");

    git(&project, "add --force .harness");
    let more = ["init", "-y", "--harness", "claude", "--local", "--with", "paths"];
    project.run(&more).fails_with("git tracks");
}

#[test]
fn it_warns_where_git_would_keep_the_hooks_from_the_team() {
    let project = Project::new();
    git(&project, "init -q");
    project.write(".gitignore", ".claude/\n");
    assert!(init(&project, &[]).stderr.contains("git ignores"));
}
