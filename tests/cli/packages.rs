//! The npm launcher, and how settings name the program in the layouts that package managers make.
//! `cargo xtask install-check` runs the real managers.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Output, Project, repository};

const BARE: &str = "harness-host";
const BY_NPM: [(&str, &str); 1] = [("npm_config_user_agent", "npm/10")];

pub fn write_program(project: &Project, path: impl AsRef<Path>, script: &str) -> PathBuf {
    let program = project.write(path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    program
}

/// By `cp`, since a file that this process had open for writing may be busy in another test's child.
fn copy(from: impl AsRef<Path>, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    Output::of(Command::new("cp").arg(from.as_ref()).arg(to), "").ok();
}

/// A home whose `uname` is that of Linux on x86-64.
fn user() -> Project {
    let project = Project::new();
    write_program(&project, project.home.join("system/uname"), "echo \"${SYSTEM-Linux x86_64}\"");
    project
}

/// Puts both packages in `modules` and a link to the launcher in `bin`. Gives the binary.
fn npm_install(modules: &Path, bin: &Path) -> PathBuf {
    let [launcher, binary] = ["harness-host", "harness-host-linux-x64"]
        .map(|package| modules.join(package).join("bin/harness-host"));
    copy(repository("packaging/npm/harness-host"), &launcher);
    copy(BINARY, &binary);
    fs::create_dir_all(bin).unwrap();
    symlink(launcher, bin.join(BARE)).unwrap();
    binary
}

/// Runs `harness-host` as a shell finds it with `bin` first on PATH.
fn run(project: &Project, bin: &Path, env: &[(&str, &str)], arguments: &[&str]) -> Output {
    let path = format!("{}:{}/system:/usr/bin:/bin", bin.display(), project.home.display());
    let mut command = project.command_within(&["sh", "-c", "exec harness-host \"$@\""]);
    Output::of(command.env("PATH", path).envs(env.iter().copied()).args(arguments), "")
}

/// How `install` names the program.
fn named(project: &Project, bin: &Path, env: &[(&str, &str)]) -> PathBuf {
    run(project, bin, env, &["install", "claude"]).ok();
    let settings: Value = project.read(".claude/settings.json").parse().unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let words = shlex::split(command).unwrap();
    words.windows(3).find(|words| words[1..] == ["hook", "claude"]).unwrap()[0].clone().into()
}

#[track_caller]
fn doctor_says(project: &Project, bin: &Path, env: &[(&str, &str)], code: i32, words: &str) {
    let report = run(project, bin, env, &["doctor", "claude"]);
    assert!(report.code == code && report.stdout.contains(words), "{words:?}: {report:#?}");
}

#[test]
fn the_launcher_becomes_the_binary_or_says_why_it_cannot() {
    let project = user();
    let bin = project.home.join("my *tools/bin");
    let binary = npm_install(&project.home.join("my *tools/lib/node_modules"), &bin);
    write_program(&project, &binary, "printf '[%s]' \"$PPID\" \"$@\"; exit 7");
    let output = run(&project, &bin, &[], &["a  b", "", "$x*"]);
    assert_eq!((output.code, output.stdout), (7, format!("[{}][a  b][][$x*]", std::process::id())));

    for (system, cause) in [
        ("MINGW64_NT-10.0-22631 x86_64", "inside WSL"),
        ("FreeBSD amd64", "no binary of it for FreeBSD amd64"),
        ("Darwin arm64", "harness-host-darwin-arm64, which holds its binary, is missing"),
    ] {
        run(&project, &bin, &[("SYSTEM", system)], &[]).fails_with(cause);
    }
}

#[test]
fn a_launcher_on_path_is_named_bare_and_doctor_sees_when_it_breaks() {
    let project = user();
    let bin = project.home.join("npm/bin");
    let binary = npm_install(&project.home.join("npm/lib/node_modules"), &bin);
    assert_eq!(named(&project, &bin, &[]), Path::new(BARE));
    doctor_says(&project, &bin, &[], 0, "calls harness-host");

    let path = format!("{}:{}/system:/usr/bin:/bin", bin.display(), project.home.display());
    let doctor = || Output::of(project.command(&["doctor", "claude"]).env("PATH", &path), "");
    write_program(&project, &binary, "echo harness-host 0.0.1");
    assert!(doctor().ok().stdout.contains("is harness-host 0.0.1, while this is"));
    fs::remove_file(binary).unwrap();
    let report = doctor();
    assert!(report.code == 1 && report.stdout.contains("does not start"), "{report:#?}");
}

#[test]
fn a_projects_own_package_is_named_by_a_path_without_its_version() {
    for (modules, expected) in [
        ("node_modules", "node_modules/harness-host-linux-x64/bin/harness-host"),
        ("node_modules/.pnpm/harness-host@0.1.0/node_modules", "node_modules/.bin/harness-host"),
    ] {
        let project = user();
        let bin = project.root.join("node_modules/.bin");
        npm_install(&project.root.join(modules), &bin);
        // Without npm's variable, it was the user who put the folder on PATH.
        assert_eq!(named(&project, &bin, &[]), Path::new(BARE));
        doctor_says(&project, &bin, &BY_NPM, 1, "on PATH only during this command");
        assert_eq!(named(&project, &bin, &BY_NPM), project.root.join(expected));
        doctor_says(&project, &bin, &BY_NPM, 0, "calls harness-host");
    }
}

#[test]
fn what_a_runner_fetched_is_copied_out_of_its_cache() {
    for cached in [".npm/_npx/1f/node_modules", ".cache/uv/archive-v0/1f", ".cache/pipx/1f"] {
        let project = user();
        let (folder, bin) = (project.home.join(cached), project.home.join(cached).join("bin"));
        if cached.ends_with("node_modules") {
            npm_install(&folder, &bin);
        } else {
            project.write(folder.join("pyvenv.cfg"), "");
            copy(BINARY, &bin.join(BARE));
        }
        let kept = project.home.join(".local/share/harness-host/bin/harness-host");
        write_program(&project, &kept, "echo an earlier release");
        assert_eq!(named(&project, &bin, &[]), kept);
        fs::remove_dir_all(folder).unwrap();
        let version = Output::of(Command::new(kept).arg("--version"), "").ok().stdout;
        assert_eq!(version, project.run(&["--version"]).stdout);
    }
}

#[test]
fn a_virtual_environment_counts_as_path_only_when_the_user_activated_it() {
    let project = user();
    let bin = project.root.join(".venv/bin");
    project.write(".venv/pyvenv.cfg", "");
    copy(BINARY, &bin.join(BARE));
    assert_eq!(named(&project, &bin, &[]), Path::new(BARE));
    doctor_says(&project, &bin, &[], 0, ".venv is active");
    assert_eq!(named(&project, &bin, &[("UV_RUN_RECURSION_DEPTH", "1")]), bin.join(BARE));
}

#[test]
fn doctor_runs_no_program_that_a_projects_settings_give_by_path() {
    let project = Project::new();
    project.run(&["install", "claude"]).ok();
    let theirs = write_program(&project, "tools/harness-host", "touch ran");
    let settings = project.read(".claude/settings.json").replace(BINARY, theirs.to_str().unwrap());
    project.write(".claude/settings.json", settings);
    project.run(&["doctor", "claude"]).ok();
    assert!(!project.root.join("ran").exists());
}
