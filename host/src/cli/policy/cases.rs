use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::manage::examine;
use crate::cli::output::{self, severity_style};
use crate::cli::{Global, exit_code};
use crate::config::schema;
use crate::events::{Event, Severity, path};
use crate::sandbox::grants::Grants;
use crate::store::{Folders, disk};
use crate::text::{decode, printable};
use crate::{Host, Options, limits};

const FORMAT_VERSION: u32 = 1;
const BUILT: &str = "wasm32-wasip2/release";

/// Run cases against a built component, and show how its verdicts differ
///
/// Each case gets an empty workspace and home, and the grants that the component asks for.
#[derive(clap::Args)]
pub struct Test {
    /// The component [default: this crate's release build], and case files or folders of them [default: cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// A test of a policy's component, for `harness-host policy test`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// For editors.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The file's format; 1 by default.
    #[schemars(range(max = FORMAT_VERSION))]
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// The policy's settings.
    #[serde(default)]
    settings: Map<String, Value>,
    /// The text of files, by their paths from the workspace or from `~/`.
    #[serde(default)]
    files: BTreeMap<PathBuf, String>,
    /// One session.
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// An event; `$WORKSPACE` in it stands for that folder.
    event: Value,
    /// The keys of the verdict that matter. `decision` is `pass` unless given; an empty `expect` wants silence.
    #[serde(default)]
    expect: Map<String, Value>,
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> = entries
        .filter(|file| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)))
        .collect();
    files.sort();
    files
}

/// The release build of the crate in the current folder.
fn built_component() -> Result<PathBuf> {
    let manifest = fs::read_to_string("Cargo.toml")
        .context("name the component, or run this in its crate: cannot read Cargo.toml")?;
    let manifest: toml_edit::DocumentMut = manifest.parse()?;
    let name = ["lib", "package"]
        .into_iter()
        .find_map(|table| manifest.get(table)?.get("name")?.as_str())
        .context("Cargo.toml names no package")?;
    let target =
        std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| PathBuf::from("target"), PathBuf::from);
    let file = target.join(BUILT).join(name.replace('-', "_")).with_extension("wasm");
    ensure!(
        file.exists(),
        "{} is not built; run: cargo build --release --target wasm32-wasip2",
        file.display()
    );
    Ok(file)
}

impl Test {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (components, mut named): (Vec<_>, Vec<_>) = self
            .paths
            .into_iter()
            .partition(|file| file.extension().is_some_and(|extension| extension == "wasm"));
        ensure!(components.len() <= 1, "name one component");
        let component =
            std::path::absolute(components.into_iter().next().map_or_else(built_component, Ok)?)?;
        if named.is_empty() {
            named.push("cases".into());
        }
        let mut cases = Vec::new();
        for path in named {
            let found = if path.is_dir() { files_in(&path, "json") } else { vec![path.clone()] };
            ensure!(path.exists() && !found.is_empty(), "there are no cases at {}", path.display());
            cases.extend(found);
        }
        let (folders, mut out, mut failed) = (global.folders()?, output::stdout(), 0);
        for file in &cases {
            let (name, style) = (file.to_string_lossy(), severity_style(Severity::Error));
            match read_case(file).and_then(|case| run_case(&folders, &component, case)) {
                Ok(()) => writeln!(out, "ok    {}", printable(&name))?,
                Err(fault) => {
                    failed += 1;
                    writeln!(
                        out,
                        "{style}FAIL{style:#}  {}",
                        printable(&format!("{name}: {fault:#}"))
                    )?;
                }
            }
        }
        writeln!(out, "{} passed, {failed} failed", cases.len() - failed)?;
        out.flush()?;
        Ok(exit_code(failed == 0))
    }
}

fn read_case(file: &Path) -> Result<Case> {
    let value: Value = serde_json::from_str(&decode(&disk::read(file, limits::FILE)?))?;
    schema::validate(&schema::of::<Case>(), &value).map_err(|fault| anyhow!(fault.message))?;
    let case: Case = serde_json::from_value(value)?;
    ensure!(!case.steps.is_empty(), "it has no steps");
    Ok(case)
}

fn run_case(real: &Folders, component: &Path, case: Case) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [workspace, home, config] =
        ["workspace", "home", "config.json"].map(|name| scratch.path().join(name));
    [&workspace, &home].into_iter().try_for_each(fs::create_dir)?;
    let found = Folders::new(Some(&workspace), Some(&config), Some(&home))?;
    let folders = Folders { cache_dir: real.cache_dir.clone(), managed_dirs: Vec::new(), ..found };
    for (file, text) in &case.files {
        let stays_inside =
            file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "the file {} is outside the workspace", file.display());
        disk::create(&folders.base().absolute(&path::text(file)), text.as_bytes())?;
    }
    let settings = Value::Object(case.settings);
    let (_, manifest) = examine(real, component, &settings)?;
    let policies = json!({&manifest.name: {"component": component, "settings": settings, "grants": Grants::asked_by(&manifest)}});
    fs::write(&config, json!({"policies": policies}).to_string())?;

    let [workspace, home] = [&folders.workspace, &folders.home].map(|folder| path::text(folder));
    let mut host = Host::at(folders, Options::default().harness("test").without_bundled().replay());
    ensure!(host.plan.errors.is_empty(), host.plan.errors.join("\n"));
    for (at, Step { event, mut expect }) in case.steps.into_iter().enumerate() {
        let event: Event = event
            .to_string()
            .replace("$WORKSPACE", &workspace)
            .parse()
            .with_context(|| format!("step {}", at + 1))?;
        let verdict = serde_json::to_string(&host.handle(&event))?
            .replace(&workspace, "$WORKSPACE")
            .replace(&home, "~");
        let verdict: Value = serde_json::from_str(&verdict)?;
        if expect.is_empty() {
            expect
                .extend([("findings".to_owned(), json!([])), ("context".to_owned(), Value::Null)]);
        }
        expect.entry("decision").or_insert("pass".into());
        let expected = Value::Object(expect);
        let actual = narrowed(&verdict, &expected);
        // Whatever is expected, a crash is no pass.
        if let Some(failure) = verdict["findings"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|finding| finding["rule"] == crate::engine::rules::POLICY_FAILED)
        {
            bail!(
                "step {}: {} {}",
                at + 1,
                failure["message"].as_str().unwrap_or_default(),
                failure["help"].as_str().unwrap_or_default()
            );
        }
        if actual != expected {
            let (expected, actual) = (format!("{expected:#}\n"), format!("{actual:#}\n"));
            let diff = similar::TextDiff::from_lines(&expected, &actual)
                .unified_diff()
                .header("expected", "actual")
                .to_string();
            bail!("step {} ({})\n{diff}", at + 1, event.kind.name());
        }
    }
    Ok(())
}

/// The value with only the keys that `expected` has.
fn narrowed(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Object(_), Value::Object(wanted)) => {
            wanted.iter().map(|(key, inner)| (key.clone(), narrowed(&actual[key], inner))).collect()
        }
        (Value::Array(items), Value::Array(_)) => {
            items.iter().enumerate().map(|(at, item)| narrowed(item, &expected[at])).collect()
        }
        _ => actual.clone(),
    }
}
