//! A project's first house rules, with its own check.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Inputs;
use crate::harnesses::install::FileChange;
use crate::store::{Folders, disk};
use crate::{limits, text};

const POLICY: &str = "house-rules";
const HEAD: &str = "\
# Rules for the coding agents in this project. A change acts at the next call.
# `harness-host house-rules try 'LINE'` shows what they make of a command.
";
const EXAMPLES: &str = r#"
# [rule.main-by-review]
# push = ["main"]
# say = "Open a pull request."

# [rule.stage-by-name]
# command = "git add -A|--all|."
# say = "Add your own files by name."

# [rule.generated]
# edit = ["src/generated/**"]
# say = "Change the schema, and generate these again."
"#;
const JAVASCRIPT: &str = "js,jsx,mjs,cjs,ts,tsx,mts,vue,svelte";
const ANY_CODE: &str = "c,cc,cpp,h,cs,go,java,js,kt,php,py,rb,rs,swift,ts";

pub struct FirstRules {
    pub file: FileChange,
    pub check: Option<String>,
}

pub fn path(folders: &Folders) -> PathBuf {
    folders.harness_dir.join(POLICY).with_extension("toml")
}

/// `None` where the project has a rules file, if only in its main worktree.
pub fn first(folders: &Folders) -> Option<FirstRules> {
    let project = Inputs::read(folders, true).project(folders);
    if project.is_some_and(|it| it.settings_files.contains_key(POLICY)) {
        return None;
    }
    let check = check_of(&folders.workspace);
    let rule = match &check {
        Some(check) => check.rule(),
        None => {
            let example = Check::new(&["make test"], ANY_CODE).rule();
            example.lines().map(|line| format!("# {line}\n")).collect()
        }
    };
    let text = format!("{HEAD}\n{rule}{EXAMPLES}");
    Some(FirstRules {
        file: FileChange { path: path(folders), before: None, after: Some(text.into()) },
        check: check.map(|it| it.commands[0].clone()),
    })
}

struct Check {
    /// The usual one first, then others that run the same tests.
    commands: Vec<String>,
    endings: &'static str,
}

impl Check {
    fn new(commands: &[&str], endings: &'static str) -> Self {
        Self { commands: commands.iter().map(|&it| it.to_owned()).collect(), endings }
    }

    fn rule(&self) -> String {
        let commands: toml_edit::Array = self.commands.iter().collect();
        let glob = match self.endings.contains(',') {
            true => format!("**/*.{{{}}}", self.endings),
            false => format!("**/*.{}", self.endings),
        };
        format!("[rule.tests-pass]\nrequire = {commands}\nafter = [\"{glob}\"]\n")
    }
}

fn check_of(root: &Path) -> Option<Check> {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| {
        let bytes = disk::read(&root.join(name), limits::CONFIG).unwrap_or_default();
        text::decode(&bytes).into_owned()
    };
    let names_pytest = |name: &&str| read(name).contains("pytest");
    let python =
        ["pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt"];
    let has_make_test = read("Makefile").lines().any(|line| line.starts_with("test:"));

    let mut check = if let Some(check) = node_check(&read("package.json"), has) {
        check
    } else if has("Cargo.toml") {
        Check::new(&["cargo test", "cargo nextest run"], "rs")
    } else if has("go.mod") {
        Check::new(&["go test ./...", "go test"], "go")
    } else if has("pytest.ini") || has("conftest.py") || python.iter().any(names_pytest) {
        Check::new(&[if has("uv.lock") { "uv run pytest" } else { "pytest" }], "py")
    } else if has("gradlew") {
        Check::new(&["./gradlew test", "./gradlew check", "./gradlew build"], "java,kt")
    } else if has("pom.xml") {
        Check::new(&["mvn test", "mvn verify", "./mvnw test", "./mvnw verify"], "java,kt")
    } else if has(".rspec") {
        Check::new(&["bundle exec rspec", "rspec"], "rb")
    } else {
        has_make_test.then(|| Check::new(&[], ANY_CODE))?
    };
    check.commands.extend(has_make_test.then(|| "make test".to_owned()));
    Some(check)
}

fn node_check(package: &str, has: impl Fn(&str) -> bool) -> Option<Check> {
    let package: Value = package.parse().ok()?;
    // `npm init` writes a script that only fails.
    let script =
        package["scripts"]["test"].as_str().filter(|it| !it.contains("no test specified"))?;
    let locks = [
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
    ];
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let found = locks.iter().find(|(lock, name)| has(lock) || declared.starts_with(name));
    let manager = found.map_or("npm", |(_, name)| name);
    let (short, long) = (format!("{manager} test"), format!("{manager} run test"));
    // `bun test` is Bun's own runner, and not the script.
    let mut commands = if manager == "bun" { vec![long] } else { vec![short, long] };
    let runners = ["vitest", "jest", "mocha", "ava", "node --test", "bun test"];
    commands.extend(runners.into_iter().filter(|it| script.starts_with(it)).map(str::to_owned));
    Some(Check { commands, endings: JAVASCRIPT })
}
