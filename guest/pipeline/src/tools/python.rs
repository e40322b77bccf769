//! The checks of a Python project.

use std::collections::BTreeSet;

use super::{Tools, any_exists, read};

pub const UV: &str = "uv run ";
pub const POETRY: &str = "poetry run ";
pub const PDM: &str = "pdm run ";
pub const PIPENV: &str = "pipenv run ";
pub const VENV: &str = ".venv/bin/";

/// Where a project names its tools, as a dependency or by configuring them.
const MANIFESTS: [&str; 8] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
];
/// Each tool, its command, and the files that only it reads.
type Tool = (&'static str, &'static str, &'static [&'static str]);
const RUFF_FILES: &[&str] = &["ruff.toml", ".ruff.toml"];
const LINTERS: [Tool; 2] = [
    ("ruff", "ruff check .", RUFF_FILES),
    ("flake8", "flake8 --extend-exclude .venv", &[".flake8"]),
];
const FORMATTERS: [Tool; 2] =
    [("black", "black --check .", &[]), ("ruff", "ruff format --check .", RUFF_FILES)];
const TYPE_CHECKERS: [Tool; 4] = [
    ("mypy", "mypy .", &["mypy.ini", ".mypy.ini"]),
    ("basedpyright", "basedpyright", &[]),
    ("pyright", "pyright", &["pyrightconfig.json"]),
    ("ty", "ty check", &["ty.toml"]),
];
const TEST_RUNNERS: [Tool; 1] =
    [("pytest", "pytest", &["pytest.ini", "conftest.py", "tests/conftest.py"])];

pub fn find() -> Option<Tools> {
    let manifests = MANIFESTS.into_iter().filter_map(read).reduce(|all, one| all + "\n" + &one)?;
    let lines = manifests.lines().filter(|line| !line.starts_with("description"));
    let code = lines.filter_map(|line| line.split('#').next());
    let is_apart = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
    let words: BTreeSet<_> =
        code.flat_map(|line| line.split(is_apart)).map(str::to_lowercase).collect();

    let launchers = [
        (UV, "uv.lock", &["[tool.uv", "uv_build"][..]),
        (POETRY, "poetry.lock", &["[tool.poetry"]),
        (PDM, "pdm.lock", &[]),
        (PIPENV, "Pipfile", &[]),
    ];
    let locked = launchers.iter().find(|(_, lock, _)| any_exists(&[lock]));
    let named =
        || launchers.iter().find(|(.., signs)| signs.iter().any(|it| manifests.contains(it)));
    let launcher = locked.or_else(named).map(|&(launcher, ..)| launcher);

    let first_of = |tools: &[Tool]| -> Vec<String> {
        let is_installed = |name: &str| any_exists(&[&format!("{VENV}{name}")]);
        let declared = tools.iter().find(|(name, _, own)| words.contains(*name) || any_exists(own));
        let tool = declared.or_else(|| tools.iter().find(|(name, ..)| is_installed(name)));
        let command = |&(name, command, _): &Tool| {
            let launcher = launcher.unwrap_or(if is_installed(name) { VENV } else { "" });
            format!("{launcher}{command}")
        };
        tool.map(command).into_iter().collect()
    };
    Some(Tools {
        preset: None,
        lint: [first_of(&LINTERS), first_of(&FORMATTERS)].concat(),
        types: first_of(&TYPE_CHECKERS),
        tests: first_of(&TEST_RUNNERS),
    })
}
