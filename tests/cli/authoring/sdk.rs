//! The ways in which a policy's crate gets the SDK.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{build_dir, cargo, passes_its_test};
use crate::support::{Output, Project, repository};

const RECORD: &str = "mine/sdk/copied.json";

fn with_copy() -> Project {
    let project = Project::new();
    project.run(&["policy", "new", "mine"]).ok();
    project
}

fn update(project: &Project, flags: &[&str]) -> Output {
    project.run(&[&["policy", "update-sdk", "mine"], flags].concat())
}

/// Makes it so that an earlier SDK was copied, with this text in a file.
fn as_copied_earlier(project: &Project, name: &str, text: &str) {
    let mut record: Value = project.read(RECORD).parse().unwrap();
    record["files"][name] = hex::encode(Sha256::digest(text)).into();
    project.write(RECORD, record.to_string());
    project.write(format!("mine/sdk/{name}"), text);
}

#[test]
fn the_packaged_sdk_builds_alone_and_serves_a_crate_that_names_its_version() {
    cargo(&repository("guest"), &["package", "--allow-dirty", "--package", "harness-policy"]);
    let manifest = fs::read_to_string(repository("guest/sdk/Cargo.toml")).unwrap();
    let manifest: toml_edit::DocumentMut = manifest.parse().unwrap();
    let version = manifest["package"]["version"].as_str().unwrap();

    let project = Project::new();
    project.run(&["policy", "new", "by-version", "--sdk-version", version]).ok();
    assert!(!project.root.join("by-version/sdk").exists());
    project.run(&["policy", "update-sdk", "by-version"]).fails_with("cargo update harness-policy");
    let unpacked = build_dir().join(format!("package/harness-policy-{version}"));
    project
        .write(".cargo/config.toml", format!("patch.crates-io.harness-policy.path = {unpacked:?}"));
    passes_its_test(&project.root.join("by-version"));
}

#[test]
fn a_crate_takes_the_sdk_from_a_git_repository() {
    // At a fixed place and time, so that cargo's cache gets one checkout for all runs.
    let origin = build_dir().join("origin");
    let _ = fs::remove_dir_all(&origin);
    fs::create_dir_all(&origin).unwrap();
    let script = r#"
        tar -C "$0" -c guest/sdk host/src wit rustfmt.toml LICENSE-MIT LICENSE-APACHE | tar -x
        export GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000' GIT_CONFIG_GLOBAL=/dev/null
        git init -q; git add .; git -c user.name=test -c user.email=test commit -qm sdk; git rev-parse HEAD"#;
    let mut shell = Command::new("sh");
    let commit =
        Output::of(shell.args(["-ec", script]).arg(repository("")).current_dir(&origin), "");

    let (project, url) = (Project::new(), format!("file://{}", origin.display()));
    let source = ["--sdk-git", &url, "--sdk-rev", commit.stdout.trim()];
    project.run(&[&["policy", "new", "by-git"], &source[..]].concat()).ok();
    passes_its_test(&project.root.join("by-git"));
}

#[test]
fn a_source_stays_text_and_one_that_cargo_cannot_use_is_refused() {
    let project = Project::new();
    let new = |flags: &[&str]| project.run(&[&["policy", "new", "mine"], flags].concat());
    new(&["--sdk-git", "git@example.com:a/b"]).fails_with("ssh://");
    new(&["--sdk-version", "latest"]).fails_with("such as 0.1");
    new(&["--sdk-rev", "v1"]).fails_with("--sdk-git");
    new(&["--sdk-version", "1", "--sdk-git", "file:///a"]).fails_with("cannot be used with");
    assert!(!project.root.join("mine").exists());
    let name = "a\"\n[b] POLICY_NAME";
    new(&["--sdk-version", concat!("=", env!("CARGO_PKG_VERSION")), "--sdk-registry", name]).ok();
    let manifest: toml_edit::DocumentMut = project.read("mine/Cargo.toml").parse().unwrap();
    assert_eq!(manifest["dependencies"]["harness-policy"]["registry"].as_str(), Some(name));
}

#[test]
fn an_update_replaces_only_what_the_user_left_alone() {
    let project = with_copy();
    assert_eq!(update(&project, &[]).ok().stdout, "the SDK is up to date\n");
    let [ask, state] = ["ask", "state"].map(|name| project.read(format!("mine/sdk/src/{name}.rs")));
    as_copied_earlier(&project, "src/ask.rs", "old\n");
    as_copied_earlier(&project, "src/dropped.rs", "old\n");
    project.write("mine/sdk/src/ask.rs", "\u{feff}old\r\n");
    project.write("mine/sdk/src/files.rs", "edited");
    project.write("mine/sdk/src/added.rs", "added");
    fs::remove_file(project.root.join("mine/sdk/src/state.rs")).unwrap();

    let steps = "write  mine/sdk/src/ask.rs\nremove mine/sdk/src/dropped.rs\n\
                 keep   mine/sdk/src/files.rs, with your edits\nwrite  mine/sdk/src/state.rs\n";
    assert_eq!(
        update(&project, &["--dry-run"]).ok().stdout,
        format!("{steps}3 files would change\n")
    );
    assert_eq!(
        update(&project, &[]).ok().stdout,
        format!("{steps}3 files changed; next: cargo test\n")
    );
    assert_eq!(
        ["ask", "state", "files", "added"].map(|it| project.read(format!("mine/sdk/src/{it}.rs"))),
        [&ask, &state, "edited", "added"]
    );
    assert!(!project.root.join("mine/sdk/src/dropped.rs").exists());
    assert!(update(&project, &[]).ok().stdout.ends_with("your edits\nthe SDK is up to date\n"));
}

#[test]
fn an_edit_that_the_update_would_overwrite_stops_it_or_is_set_aside() {
    let project = with_copy();
    let (file, other) = ("mine/sdk/src/ask.rs", "mine/sdk/src/state.rs");
    let new = project.read(file);
    for (edit, backup) in [("first", "orig"), ("second", "2.orig")] {
        as_copied_earlier(&project, "src/ask.rs", "old");
        as_copied_earlier(&project, "src/state.rs", "old");
        project.write(file, edit);
        update(&project, &[]).fails_with(&format!("changes too:\n  {file}\nWith --backup"));
        assert_eq!([file, other].map(|it| project.read(it)), [edit, "old"]);
        assert!(
            update(&project, &["--backup"]).ok().stdout.contains(&format!("is {file}.{backup}"))
        );
    }
    let texts = ["", ".orig", ".2.orig"].map(|end| project.read(format!("{file}{end}")));
    assert_eq!(texts, [&new, "first", "second"]);
}

/// Each sample has one file of its SDK, and the record if there was one.
#[test]
fn a_released_copy_is_updated() {
    let current = with_copy().read("mine/sdk/src/state.rs");
    for sample in ["without-record", "with-record"] {
        let project = Project::new();
        let sample = repository("tests/cli/fixtures/released/2/sdk-copy").join(sample);
        project.write("mine/Cargo.toml", r#"dependencies.harness-policy.path = "sdk""#);
        project.write("mine/sdk/src/state.rs", fs::read(sample.join("state.rs.txt")).unwrap());
        if let Ok(record) = fs::read(sample.join("copied.json")) {
            project.write(RECORD, record);
        }
        update(&project, &[]).ok();
        assert_eq!(project.read("mine/sdk/src/state.rs"), current);
    }
}

#[test]
fn an_update_says_why_it_cannot_be_made() {
    let project = with_copy();
    for (record, cause) in [
        (json!({"version": 2}), "upgrade harness-host"),
        (json!({"version": 1, "madeBy": "99.0.0", "files": {}}), "upgrade harness-host"),
        (json!({"version": 1, "madeBy": "0.1.0", "files": {"../a": ""}}), "outside the copy"),
        (json!({"version": 1}), "cannot use mine/sdk/copied.json: missing field"),
    ] {
        project.write(RECORD, record.to_string());
        update(&project, &[]).fails_with(cause);
    }
    project.run(&["policy", "update-sdk"]).fails_with("name the policy's crate");
    project.write("mine/Cargo.toml", "[dependencies]");
    update(&project, &[]).fails_with("does not depend on harness-policy");
    let example = repository("examples/policies/guard");
    project
        .run(&["policy", "update-sdk", "--dry-run", example.to_str().unwrap()])
        .fails_with("update it with git");
}
