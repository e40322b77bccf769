//! The GitHub Action: the step of `action.yml`, run as a runner would.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::probing::project;
use crate::support::{BINARY, Output, Project, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// Runs the step with these inputs, and the defaults and variables that `action.yml` gives.
fn step(project: &Project, path: &str, inputs: &[(&str, &str)]) -> Output {
    let action = fs::read_to_string(repository("action.yml")).unwrap();
    let (mut values, mut input) = (BTreeMap::new(), "");
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", path).env("HOME", &project.home);
    bash.env("XDG_CACHE_HOME", &project.cache).env("GITHUB_ACTION_PATH", repository(""));
    bash.env("RUNNER_TEMP", &project.home).env("GITHUB_PATH", project.home.join("path"));
    bash.env("GITHUB_SERVER_URL", format!("file://{}", project.home.display()));
    values.insert("github.action_repository".to_owned(), "team/tool");

    for (key, value) in action.lines().filter_map(|line| line.trim().split_once(':')) {
        let value = value.trim();
        let expression = value.strip_prefix("${{ ").and_then(|it| it.strip_suffix(" }}"));
        match (key, expression) {
            ("run", _) => {
                assert!(!value.contains("${{"), "an input would be read as shell code");
                bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", value]);
            }
            ("working-directory", Some(name)) => {
                bash.current_dir(project.root.join(values[name]));
            }
            (variable, Some(name)) => {
                bash.env(variable, values[name]);
            }
            ("default", _) => {
                let given = inputs.iter().find(|(name, _)| *name == input);
                let value = given.map_or(value.trim_matches('"'), |(_, value)| value);
                values.insert(format!("inputs.{input}"), value);
            }
            _ if value.is_empty() => input = key,
            _ => {}
        }
    }
    assert!(inputs.iter().all(|(name, _)| values.contains_key(&format!("inputs.{name}"))));
    Output::of(&mut bash, "")
}

fn installed(project: &Project, inputs: &[(&str, &str)]) -> Output {
    let folder = Path::new(BINARY).parent().unwrap();
    step(project, &format!("{}:{SYSTEM_PATH}", folder.display()), inputs)
}

#[track_caller]
fn fails_saying(output: Output, words: &str) {
    assert!(output.code == 1 && output.stdout.contains(words), "expected {words:?}: {output:#?}");
}

#[test]
fn the_inputs_become_the_flags_of_check() {
    let project = project(json!({"rules": {"said": "warning"}}));
    installed(&project, &[]).fails_with("nothing to check");
    installed(&project, &[("allow-empty", "true")]).ok();

    project.write("app/a.probe", "bad");
    let warning = "::warning file=app/a.probe,line=1";
    assert!(installed(&project, &[]).ok().stdout.starts_with(warning));
    let strict = [("deny-warnings", "True"), ("working-directory", "app"), ("paths", "a.probe")];
    fails_saying(installed(&project, &strict), warning);
    fails_saying(
        installed(&project, &[("deny-warnings", "yes\n::stop")]),
        "deny-warnings must be true or false, not 'yes%0A::stop'",
    );

    project.write("-ci $x.json", json!({"policies": {"probe": {"mode": "observe"}}}).to_string());
    let observed = installed(&project, &[("config", "-ci $x.json"), ("deny-warnings", "true")]);
    assert!(observed.ok().stdout.starts_with("::notice "));
}

#[test]
fn each_line_of_paths_is_one_path_whatever_it_holds() {
    let project = project(json!({}));
    let names = ["$(touch ran) `touch ran`.probe", "--fix.probe", "*.probe", "it's \"a\\b\".probe"];
    for name in names.iter().chain(&["unnamed.probe"]) {
        project.write(name, "bad");
    }
    let output = installed(&project, &[("paths", &format!("\r\n  {}\r\n", names.join("\r\n")))]);
    assert_eq!((output.code, output.stdout.lines().count()), (1, names.len()), "{output:#?}");
    assert!(names.iter().all(|name| output.stdout.contains(&format!("file={name},"))));
    assert!(!project.root.join("ran").exists());
}

#[test]
fn without_the_program_it_takes_its_own_release_if_the_checksum_holds() {
    let project = project(json!({}));
    project.write("a.probe", "bad");
    fails_saying(step(&project, SYSTEM_PATH, &[]), "cannot download file://");

    let release = project.home.join(format!("team/tool/releases/download/v{VERSION}"));
    let target = Output::of(Command::new("rustc").args(["--print", "host-tuple"]), "").stdout;
    let top = format!("harness-host-{VERSION}");
    let name = format!("{top}-{}.tar.gz", target.trim());
    // It stands for the binary, which takes seconds to compress.
    let program = format!("{}/{top}/harness-host", release.display());
    crate::packages::write_program(&project, program, &format!("exec '{BINARY}' \"$@\""));
    Output::of(Command::new("tar").args(["-czf", &name, &top]).current_dir(&release), "").ok();
    let hash = hex::encode(Sha256::digest(fs::read(release.join(&name)).unwrap()));

    for sums in [format!("{hash}  another.tar.gz\n"), format!("{}  {name}\n", "0".repeat(64))] {
        project.write(release.join("SHA256SUMS"), sums);
        fails_saying(step(&project, SYSTEM_PATH, &[]), "does not have the checksum");
    }
    project.write(release.join("SHA256SUMS"), format!("{hash}  {name}\n"));
    fails_saying(step(&project, SYSTEM_PATH, &[]), "::error file=a.probe");
    let for_later_steps = project.read(project.home.join("path"));
    assert!(Path::new(for_later_steps.trim_end()).join("harness-host").exists());

    let mirror = project.home.join("mirror");
    fs::rename(release, &mirror).unwrap();
    let url = format!("file://{}/", mirror.display());
    fails_saying(step(&project, SYSTEM_PATH, &[("download-url", &url)]), "::error file=a.probe");
}

#[test]
fn it_fetches_the_shared_sets_when_asked_to() {
    let (project, source) = (Project::new(), crate::shared::Source::forbidding(&["npm"]));
    let config = json!({"extends": [{"url": source.url, "rev": "main"}]});
    project.write(".harness/config.json", config.to_string());
    let inputs = [("allow-empty", "true"), ("deny-warnings", "true"), ("fetch-sets", "true")];
    assert_eq!(installed(&project, &inputs[..2]).code, 1);
    installed(&project, &inputs).ok();
}
