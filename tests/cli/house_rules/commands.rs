//! Writing rules: mistakes, tests, and the host's commands under a user's names.

use super::*;
use crate::support::{lines, repository};

fn project(rules: &str) -> Project {
    let project = Project::new();
    project.write(RULES_FILE, rules);
    project
}

fn npm() -> Value {
    json!({"type": "tool_call", "tool": "bash", "input": {"command": "npm install"}})
}

#[test]
fn without_rules_it_listens_to_nothing() {
    let inspect = |project: Project| project.run(&["policy", "inspect", "house-rules"]).ok().stdout;
    assert!(inspect(project(EXAMPLE)).contains("tool_call"));
    let none = inspect(Project::new());
    assert!(!none.contains("tool_") && !none.contains("agent_"), "{none}");
    Project::new().run(&["house-rules", "test"]).fails_with("there are no house rules");
}

#[test]
fn a_mistake_is_given_with_its_line() {
    for (keys, line, cause) in [
        ("comand = 'npm'", 2, "`command`"),
        ("say = 'No.'", 1, "a rule needs a trigger"),
        ("command = 'npm'\nedit = 'a'", 3, "give each trigger a rule"),
        ("command = 'npm'\nby = 'pnpm'", 3, "`by` goes with `edit`"),
        ("command = 'cd web && npm i'", 2, "more than one program"),
        ("command = ['npm', '']", 2, "an entry is empty"),
        ("command = 'npm'\naction = 'blok'", 3, "block"),
        ("text = 'a('", 2, "unclosed group"),
        ("text = '(?<!a)b'", 2, "look-around"),
        ("text = '(\\w{999}){999}'", 2, "too large"),
        ("edit = 'src\\gen'", 2, "write `/` between folders"),
        ("push = 'main, dev'", 2, "write several as a list"),
        ("require = 'make'\nbefore = 'commit'", 3, "did you mean `git commit`"),
    ] {
        let checked = project(&format!("[rule.one]\n{keys}\n")).run(&["check"]);
        checked.fails_with(&format!("house-rules.toml:{line}")).fails_with(cause);
    }
}

#[test]
fn the_last_good_rules_outlast_a_mistake() {
    let project = project("[rule.npm]\ncommand = 'npm'");
    assert_eq!(project.serve().send(npm())["decision"], "block");
    project.write(RULES_FILE, "[rule.npm]\ntext = '('");
    let verdict = project.serve().send(npm());
    assert_eq!(broken(&verdict), ["npm"]);
    assert!(verdict["notice"].as_str().unwrap().contains("house-rules.toml:2"), "{verdict}");
    let doctor = project.run(&["doctor"]);
    assert!(doctor.code == 1 && doctor.stdout.contains("house-rules.toml:2"), "{doctor:?}");
}

#[test]
fn rules_carry_their_own_tests() {
    let rules = r#"
[rule.branch]
command = "git commit"
branch = "release/*"
stops = "git commit -m x"
passes = "git switch -c fix && git commit"
[rule.push]
push = "main"
stops = ["git push", "git push origin main"]
passes = "git push"
[rule.edit]
edit = "gen/**"
stops = ["gen/a.ts", "rm -r gen"]
passes = ["src/a.ts", "cat gen/a.ts"]
[rule.read]
read = ".env"
stops = [".env", "cat .env"]
[rule.text]
text = ': any\b'
stops = "let a: any"
passes = "let a: anything"
[rule.tool]
tool = "mcp__prod__*"
stops = "mcp__prod__query"
[rule.require]
require = "make test"
before = "git push"
stops = "git push"
passes = "make test && git push"
"#;
    assert_eq!(
        project(rules).run(&["house-rules", "test"]).ok().stdout,
        "7 rules: 16 passed, 0 failed\n"
    );
    project(rules).run(&["check"]).ok();

    let wrong = project(
        "[rule.npm]\ncommand = 'npm install'\nstops = [\n  'npm i',\n]\npasses = 'npm install'",
    );
    let tested = wrong.run(&["house-rules", "test"]);
    assert!(
        tested.code == 1 && tested.stdout.contains("`npm` does not stop `npm i`"),
        "{tested:?}"
    );
    let checked = wrong.run(&["check", "--format", "json"]);
    let report = checked.json();
    let lines: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|it| &it["line"]).collect();
    assert_eq!((checked.code, broken(&report)), (1, vec!["failed-test"; 2]));
    assert_eq!(lines, [4, 6]);
}

#[test]
fn try_shows_what_was_read_and_what_matched() {
    let project = project(EXAMPLE);
    let tried = project.run(&["house-rules", "try", "cd web && npm i > log.txt"]).ok();
    let shown = "runs     cd web\n\
                 runs     npm i  (in web)\n\
                 writes   web/log.txt\n\
                 block    use-pnpm: `npm i` is not allowed. This repository uses pnpm.\n";
    assert_eq!(tried.stdout, shown);
    let tried = project.run(&["house-rules", "try", "--json", "touch made"]).ok().json();
    assert_eq!((&tried["decision"], &tried["matches"]), (&json!("pass"), &json!([])));
    assert!(!project.root.join("made").exists());
}

#[test]
fn the_host_treats_a_users_rule_as_any_other() {
    let project = project("[rule.Use-pnpm]\ncommand = 'npm install'\nsay = 'Use pnpm.'");
    assert!(project.run(&["explain", "Use-pnpm"]).ok().stdout.contains("Use pnpm."));
    assert_eq!(project.serve().send(npm())["decision"], "block");
    assert!(project.run(&["log"]).ok().stdout.contains("error Use-pnpm"));

    project.write("next/house-rules.toml", "[rule.no-npm]\ncommand = 'npm'");
    let compared =
        project.pipe(&["run", "--against", "next/house-rules.toml", "-"], lines(&[npm()]));
    for change in ["- error house-rules/Use-pnpm", "+ error house-rules/no-npm"] {
        assert!(compared.stdout.contains(change), "{compared:?}");
    }

    project.configure(json!({"policies": {"house-rules": {"mode": "observe"}}}));
    let verdict = project.serve().send(npm());
    assert_eq!(
        (&verdict["decision"], &verdict["findings"][0]["observed"]),
        (&json!("pass"), &json!(true))
    );
}

#[test]
fn the_users_rules_and_the_projects_apply_together() {
    let project = project("[rule.npm]\ncommand = 'npm install'\naction = 'warn'");
    project.write(
        project.home.join(".config/harness-host/house-rules.toml"),
        "[rule.npm]\ncommand = 'npm'",
    );
    let verdict = &project.replay(&[npm()])[0];
    assert_eq!((&verdict["decision"], broken(verdict)), (&json!("block"), vec!["npm", "npm@2"]));
}

#[test]
fn a_person_lets_one_refused_call_through() {
    let mut house = House::new(EXAMPLE);
    let refused = house.shell("npm install");
    let (_, rest) = refused["reason"].as_str().unwrap().split_once("harness-host allow ").unwrap();
    let id = rest.split(|it: char| !it.is_alphanumeric()).next().unwrap();
    house.project.run(&["allow", id]).ok();
    house.script("npm install", "");
    assert_eq!(house.shell("npm install")["decision"], "block");
}

#[test]
fn the_rules_in_the_manual_and_the_skill_pass_their_tests() {
    for page in ["docs/policies/house-rules.md", "integrations/plugin/skills/house-rules/SKILL.md"]
    {
        let text = std::fs::read_to_string(repository(page)).unwrap();
        let blocks = text.split("```toml").skip(1).map(|rest| rest.split_once('\n').unwrap().1);
        let blocks = blocks.map(|rest| rest.split("```").next().unwrap());
        let tested =
            project(&blocks.collect::<String>()).run(&["house-rules", "test", "--json"]).ok();
        assert!(tested.json()["passed"].as_u64() >= Some(3), "{page}");
    }
}
