//! The checks that a project has, as its files show them.

mod filter;
mod node;
mod python;

use harness_policy::files;
use policy_common::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use filter::narrowed;
pub use node::has_package;

/// What we put before a tool's name so that the project's own copy runs.
pub const LAUNCHERS: [&str; 10] = [
    node::NPM,
    node::PNPM,
    node::YARN,
    node::BUN,
    python::UV,
    python::POETRY,
    python::PDM,
    python::PIPENV,
    python::VENV,
    "node_modules/.bin/",
];

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Typescript,
    Rust,
    Python,
    Go,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Tools {
    /// The setting under which they were found.
    pub preset: Option<Preset>,
    pub lint: Vec<String>,
    pub types: Vec<String>,
    pub tests: Vec<String>,
}

impl Tools {
    fn new(lint: &[&str], types: &str, tests: &str) -> Self {
        let lint = lint.iter().map(|&command| command.to_owned()).collect();
        Self { preset: None, lint, types: vec![types.to_owned()], tests: vec![tests.to_owned()] }
    }

    /// Those of the preset's language or, without one, of every language at the project's root.
    pub fn find(preset: Option<Preset>) -> Self {
        let Some(preset) = preset else {
            let all = [Preset::Rust, Preset::Go, Preset::Python, Preset::Typescript];
            return all.into_iter().filter_map(Preset::found).fold(Self::default(), Self::with);
        };
        let (found, usual) = (preset.found().unwrap_or_default(), preset.usual());
        let tests = if found.tests.is_empty() { &usual.tests } else { &found.tests }.clone();
        let has_gate = !(found.lint.is_empty() && found.types.is_empty());
        Self { preset: Some(preset), tests, ..if has_gate { found } else { usual } }
    }

    pub fn with(mut self, more: Self) -> Self {
        let kinds = [&mut self.lint, &mut self.types, &mut self.tests];
        for (own, mut more) in kinds.into_iter().zip([more.lint, more.types, more.tests]) {
            more.retain(|command| !own.contains(command));
            own.extend(more);
        }
        self
    }
}

impl Preset {
    fn usual(self) -> Tools {
        match self {
            Self::Typescript => Tools::new(&["biome check ."], &node::tsc(), "npm test --"),
            Self::Rust => rust(""),
            Self::Python => {
                Tools::new(&["ruff check .", "ruff format --check ."], "mypy .", "pytest")
            }
            Self::Go => go(),
        }
    }

    fn found(self) -> Option<Tools> {
        match self {
            Self::Typescript => node::find(),
            Self::Rust => read("Cargo.toml").map(|manifest| rust(&manifest)),
            Self::Python => python::find(),
            Self::Go => any_exists(&["go.mod"]).then(go),
        }
    }
}

fn rust(manifest: &str) -> Tools {
    let has = |table| manifest.lines().any(|line| line.trim_start().starts_with(table));
    // In a workspace whose root is a package too, cargo takes that package alone.
    let is_mixed = has("[workspace]") && has("[package]");
    let (all, workspace) = if is_mixed { (" --all", " --workspace") } else { ("", "") };
    let clippy = format!("cargo clippy{workspace} --all-targets -- -D warnings");
    let format = format!("cargo fmt{all} --check");
    Tools::new(&[&format, &clippy], &clippy, &format!("cargo test{workspace}"))
}

fn go() -> Tools {
    // gofmt exits 0 whatever it lists, and goes into the folders that go itself leaves out.
    const FORMAT: &str = r#"sh -c 'gofmt -l . >/dev/null && ! gofmt -l . | grep -Ev "(^|/)(vendor/|testdata/|[._])"'"#;
    const VET: &str = "go vet ./...";
    let mut tools = Tools::new(&[FORMAT, VET], VET, "go test ./...");
    if any_exists(&[".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"]) {
        tools.lint.push("golangci-lint run".to_owned());
    }
    tools
}

fn read(path: &str) -> Option<String> {
    let contents = files::read(path).ok()?;
    Some(text::without_bom(&String::from_utf8_lossy(&contents)).to_owned())
}

fn any_exists(paths: &[&str]) -> bool {
    paths.iter().any(|path| files::stat(path).is_ok())
}
