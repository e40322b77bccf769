use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::Run;
use crate::support::{BINARY, Output, Project, lines, repository};

/// Named in a sentence without their arguments, or only for a project that is held.
const MENTIONS: [&str; 3] = [
    "harness-host exec --",
    "harness-host gates set",
    "harness-host gates restore Department/Name",
];

/// What follows `harness-host` in the code spans and code blocks of a folder's Markdown files.
fn quoted_commands(folder: &Path, commands: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            quoted_commands(&path, commands);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            let text = fs::read_to_string(path).unwrap();
            let code = text.split('`').skip(1).step_by(2).flat_map(str::lines);
            let found = code.filter_map(|line| Some(&line[line.find("harness-host ")?..]));
            commands.extend(found.map(str::to_owned));
        }
    }
}

/// The first code block of this language in one of our files.
fn example(file: &str, language: &str) -> String {
    let text = fs::read_to_string(repository(file)).unwrap();
    let (before, rest) = text.split_once(&format!("```{language}\n")).unwrap();
    let indent = before.rsplit('\n').next().unwrap();
    let lines = rest.split("```").next().unwrap().lines();
    lines.map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect()
}

/// A run on the skills' own examples, with its first task open, and the spec's hash.
fn run_of_examples() -> (Run, String) {
    let project = Project::new();
    project.write("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    project.write("notes.md", "A note.\n");
    let run = Run::start(project, ".harness");
    let spec = example("integrations/plugin/skills/harness-spec/SKILL.md", "yaml");
    let hash = run.project.pipe(&["pipeline", "spec-hash", "-"], &spec).ok().stdout;
    let hash = hash.trim().to_owned();
    let plan = example("integrations/plugin/skills/harness-plan/SKILL.md", "yaml")
        .replace("<hash>", &hash);
    let verdict = example("integrations/plugin/skills/harness-critic/SKILL.md", "yaml");
    run.project.write(".harness/specs/draft.yaml", &spec);
    run.project.write(format!(".harness/specs/{hash}.yaml"), spec);
    run.project.write(format!(".harness/plans/{hash}.yaml"), plan);
    run.project.write(format!(".harness/critics/{hash}.yaml"), verdict);

    // No agent is on this path, so a wiki job gets as far as looking for one.
    let bin = run.project.home.join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(BINARY, bin.join("harness-host")).unwrap();
    for tool in ["biome", "tsc", "npm"] {
        symlink("/usr/bin/true", bin.join(tool)).unwrap();
    }
    (run, hash)
}

fn shell(project: &Project, line: &str) -> Output {
    let host = project.command(&[]);
    let mut sh = Command::new("/bin/sh");
    sh.env_clear().envs(host.get_envs().filter_map(|(name, value)| Some((name, value?))));
    sh.env("PATH", project.home.join("bin")).current_dir(&project.root);
    Output::of(sh.args(["-c", line]), "")
}

fn finish_tasks(project: &Project) {
    let steps = "harness-host pipeline done counter && harness-host exec -- npm test -- attempts \
                 && harness-host pipeline done refuse && harness-host exec -- npm test -- login";
    shell(project, steps).ok();
}

#[test]
fn every_command_that_a_skill_quotes_runs() {
    let mut commands = BTreeSet::new();
    quoted_commands(&repository("integrations/plugin/skills"), &mut commands);
    quoted_commands(&repository("integrations/plugin/agents"), &mut commands);
    assert!(commands.contains("harness-host pipeline done <task>"), "{commands:#?}");
    assert!(commands.contains("harness-host wiki garden"), "{commands:#?}");
    for quoted in commands {
        let (Run { project, .. }, hash) = run_of_examples();
        if quoted.contains("house-rules") || quoted.contains("SESSION.jsonl") {
            let rules = example("integrations/plugin/skills/house-rules/SKILL.md", "toml");
            project.write(".harness/house-rules.toml", rules);
            project.write("SESSION.jsonl", lines(&[json!({"type": "session_start"})]));
        }
        if quoted.contains("wiki garden") {
            project.write("wiki/note.md", "A note.\n");
        }
        if quoted.contains("pipeline verdict") {
            finish_tasks(&project);
        }
        if quoted.contains("wiki capture") {
            let name = project.root.to_str().unwrap().replace('/', "-");
            let file = project.home.join(format!(".pi/agent/sessions/-{name}--/a_1.jsonl"));
            let header = json!({"type": "session", "version": 3, "id": "1", "cwd": project.root});
            let message = json!({"role": "user", "content": [{"type": "text", "text": "Hello"}]});
            project.write(file, lines(&[header, json!({"type": "message", "message": message})]));
        }
        if quoted.contains("Department/Name") {
            project.run(&["gates", "create", "Department/Name", "--gates", "none"]).ok();
        }
        if quoted.contains("Complete_Started") {
            let file = "Department/Projects/Department_Name/Department_Name_Phase.md";
            let phase = project.read(file).replace("Create_Completed", "Extract_Eval_Completed");
            project.write(file, phase);
        }
        let line = match MENTIONS.contains(&quoted.as_str()) {
            true => format!("{} --help", quoted.trim_end_matches(" --")),
            false => quoted.replace("<hash>", &hash).replace("<task>", "counter"),
        };
        let line = line.replace("<path>", "notes.md").replace("VALUE", "Vision_Started");
        let output = shell(&project, &line);
        let lacks_agent = line.contains(" wiki ") && output.stderr.contains("PATH");
        assert!(output.code == 0 || lacks_agent, "{line}: {output:#?}");
    }
}

#[test]
fn the_critics_own_example_is_a_valid_verdict() {
    let (Run { project, .. }, _) = run_of_examples();
    finish_tasks(&project);
    let verdict = example("integrations/plugin/agents/critic.md", "yaml");
    let reply = project.pipe(&["pipeline", "verdict", "-", "--json"], verdict).ok();
    assert_eq!(reply.json(), json!({"phase": "l3-execute", "currentTaskId": "fix-1"}));
}

#[test]
fn our_skills_pass_our_lint() {
    let skills = repository("integrations/plugin/skills");
    let report = Project::new().run(&["check", "--format", "json", skills.to_str().unwrap()]).ok();
    assert_eq!(report.json()["findings"], json!([]));
    assert!(report.json()["files"].as_u64() >= Some(skills.read_dir().unwrap().count() as u64));
}
