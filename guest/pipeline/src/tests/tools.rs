use super::*;
use crate::tools::narrowed;

type Files<'a> = &'a [(&'a str, &'a str)];

const REFERENCES: (&str, &str) =
    ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#);
const ALL_TESTS: &str =
    "- {id: a, description: A, doneCriteria: [{type: no_regression, baseline: main}]}";
const CLIPPY: &str = "cargo clippy --all-targets -- -D warnings";

/// A run with no settings in a project of these files, and what it said at its start.
fn begun(files: Files) -> (Agent, Verdict) {
    let mut agent = Agent(Workspace::default());
    for (path, contents) in files {
        agent.0.write(path, contents);
    }
    let verdict = agent.tick().prompt("/harness greet");
    (agent, verdict)
}

fn after_tasks(files: Files, tasks: &str, task: &str) -> Agent {
    let (mut agent, _) = begun(files);
    agent.save_spec(SPEC);
    agent.save_plan(SPEC, tasks);
    agent.done(task).unwrap();
    agent
}

/// The gate's commands, then the tests'.
fn commands(files: Files) -> Vec<String> {
    let status = after_tasks(files, ALL_TESTS, "a").status();
    let gate = status["gate"].as_array().unwrap().iter().map(|it| &it["command"]);
    let all = gate.chain(status["due"].as_array().unwrap());
    all.map(|it| it.as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_projects_files_choose_its_commands() {
    let cases: [(Files, &[&str]); 10] = [
        (&[("Cargo.toml", "[package]\n")], &["cargo fmt --check", CLIPPY, "cargo test"]),
        (
            &[("Cargo.toml", "\u{feff}[package]\r\n[workspace]\r\n")],
            &[
                "cargo fmt --all --check",
                "cargo clippy --workspace --all-targets -- -D warnings",
                "cargo test --workspace",
            ],
        ),
        (
            &[("pyproject.toml", "dev = ['Ruff>=1', 'pytest']\n# mypy\n"), ("uv.lock", "")],
            &["uv run ruff check .", "uv run ruff format --check .", "uv run pytest"],
        ),
        (
            &[("pyproject.toml", "[tool.poetry]\n[tool.black]\n[tool.ruff]\n"), ("mypy.ini", "")],
            &["poetry run ruff check .", "poetry run black --check .", "poetry run mypy ."],
        ),
        (
            &[("requirements.txt", "pyright==1\r\n"), (".venv/bin/pytest", "")],
            &["pyright", ".venv/bin/pytest"],
        ),
        (
            &[("package.json", r#"{"scripts": {"lint": "oxlint", "test": "vitest"}}"#), REFERENCES],
            &["npm run lint", "npx --no-install tsc -b", "npm test --"],
        ),
        (
            &[
                ("package.json", r#"{"scripts": {"typecheck": "tsc --noEmit"}}"#),
                ("yarn.lock", ""),
                REFERENCES,
            ],
            &["yarn run tsc -b"],
        ),
        (
            &[(
                "package.json",
                r#"{"packageManager": "pnpm@10", "devDependencies": {"eslint": "9", "prettier": "3", "vitest": "4"},
                    "scripts": {"lint": "eslint . --fix", "type-check": "vue-tsc", "test": "vitest --watch"}}"#,
            )],
            &[
                "pnpm exec eslint .",
                "pnpm exec prettier --check .",
                "pnpm run type-check",
                "pnpm exec vitest run",
            ],
        ),
        (
            &[
                ("package.json", "{}"),
                ("bun.lock", ""),
                ("tsconfig.json", "{\n// \"references\"\n}"),
            ],
            &["bun run tsc --noEmit --skipLibCheck"],
        ),
        (
            &[("Cargo.toml", ""), ("package.json", r#"{"scripts": {"lint": "x", "test": "y"}}"#)],
            &["cargo fmt --check", CLIPPY, "npm run lint", "cargo test", "npm test --"],
        ),
    ];
    for (files, expected) in cases {
        assert_eq!(commands(files), expected, "{files:?}");
    }
    let go = commands(&[("go.mod", ""), (".golangci.yml", "")]);
    assert_has(&go[0], "gofmt -l");
    assert_eq!(go[1..], ["go vet ./...", "golangci-lint run", "go test ./..."]);
}

#[test]
fn each_runner_gets_a_pattern_in_its_own_way() {
    for (command, pattern, expected) in [
        ("uv run pytest", "greets by name", "uv run pytest -k 'greets by name'"),
        (".venv/bin/pytest -q", "greets", ".venv/bin/pytest -q -k greets"),
        ("pytest -k", "greets", "pytest -k greets"),
        ("pytest", "test_a.py::greets", "pytest test_a.py::greets"),
        ("go test ./...", "TestGreet", "go test ./... -run TestGreet"),
        ("go test ./...", "greet/greet_test.go", "go test ./greet"),
        ("go test ./...", "greet_test.go", "go test ./"),
        ("cargo test", "greet::names", "cargo test greet::names"),
        ("cargo test", "tests/greet.rs", "cargo test --test greet"),
        ("cargo test", "src/greet.rs", "cargo test"),
        ("npm test --", "greet", "npm test -- greet"),
    ] {
        assert_eq!(narrowed(command, pattern), expected);
    }
}

#[test]
fn with_no_known_tool_the_run_asks_at_its_start_and_never_passes() {
    let files = [("package.json", r#"{"scripts": {"test": "echo no test specified && exit 1"}}"#)];
    let (_, start) = begun(&files);
    assert_has(start.notice.as_ref().unwrap(), "gate.preset` in .harness/config.json");
    assert_has(&told(start), "Ask the user now");

    let mut agent = after_tasks(&files, ALL_TESTS, "a");
    assert_has(&agent.brief(), "testCommand");
    assert_eq!(agent.phase(), "l3-execute");

    let mut agent = after_tasks(&files, ONE_TASK, "greet");
    agent.verdict(PASS).unwrap();
    let stop = agent.0.agent_stop("Which checks?");
    assert_eq!(stop.decision, Decision::Pass);
    assert_has(&stop.notice.unwrap(), "gate.preset");
    assert_eq!(agent.0.mc_ready("1", "", &[]).decision, Decision::Block);
    assert_has(&agent.write("Cargo.toml", "[package]\n"), "cargo fmt --check");
}

#[test]
fn only_the_user_drops_a_tool_from_the_gate() {
    let files = [("package.json", r#"{"scripts": {"lint": "oxlint"}}"#), REFERENCES];
    let mut agent = after_tasks(&files, ONE_TASK, "greet");
    agent.verdict(PASS).unwrap();
    agent.write("package.json", "{}");
    assert_eq!(agent.status()["due"], json!(["npm run lint", "npx --no-install tsc -b"]));
    agent.0.prompt("/harness continue");
    assert_eq!(agent.status()["due"], json!(["npx --no-install tsc -b"]));
    agent.0.cx.settings = json!({"gate": {"preset": "rust"}}).to_string();
    assert_eq!(agent.status()["due"], json!(["cargo fmt --check", CLIPPY]));
}

#[test]
fn only_a_formatter_that_the_project_has_gets_a_file_to_commit() {
    let (agent, _) = begun(&[("package.json", r#"{"devDependencies": {"prettier": "3"}}"#)]);
    let marks = [".harness/.prettierrc", ".harness/biome.json", ".harness/pipeline/biome.json"];
    assert_eq!(marks.map(|path| agent.0.read(path).is_some()), [true, false, true]);
}

#[test]
fn a_script_that_edits_or_never_ends_is_no_gate() {
    let gate_of = |scripts: &str| {
        let package = format!(r#"{{"scripts": {{"test": "node --test", {scripts}}}}}"#);
        commands(&[("package.json", &package)])
    };
    assert!(gate_of(r#""lint": "npm run js", "js": "eslint .""#).contains(&"npm run lint".into()));
    for scripts in [
        r#""lint": "npm run js", "js": "eslint --fix .""#,
        r#""lint": "eslint . && prettier -w .""#,
        r#""lint": "npm run lint""#,
    ] {
        assert_eq!(gate_of(scripts), ["npm test --"], "{scripts}");
    }
}
