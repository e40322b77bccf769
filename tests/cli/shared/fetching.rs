use std::fs;

use serde_json::json;

use super::{
    CONFIG, RULES, Source, UPDATE, bash, extended, extending, forbid, fresh_clone, pin_file, stops,
    text, verdict,
};
use crate::support::{Output, Project};

#[test]
fn a_revision_is_a_branch_a_tag_or_a_commit() {
    let source = Source::forbidding(&["npm"]);
    let first = source.git(&["rev-parse", "HEAD"]);
    source.git(&["tag", "-am", "first", "v1"]);
    source.git(&["push", "-q", &source.url, "v1", "HEAD:refs/heads/team/stable"]);
    source.publish(RULES, forbid(&["yarn"]));
    let url = source.daemon(8);
    for rev in ["v1", "team/stable", &first, &first[..8]] {
        let project = Project::new();
        let shown = project.run(&["extend", &url, "--rev", rev]).ok().stdout;
        assert!(shown.contains(&format!("pinned {}", &first[..10])), "{shown}");
        assert!(stops(&project, "npm i") && !stops(&project, "yarn"), "{rev}");
    }
}

#[test]
fn the_users_own_git_settings_apply_and_a_hooks_repository_does_not() {
    let (source, project) = (Source::forbidding(&["npm"]), Project::new());
    let alias = format!("[url \"{}\"]\ninsteadOf = team:rules\n", source.url);
    project.write(project.home.join(".gitconfig"), alias);
    let mut extend = project.command(&["extend", "team:rules", "--rev", "main"]);
    let objects = project.root.join(".git");
    Output::of(extend.env("GIT_DIR", &objects).env("GIT_OBJECT_DIRECTORY", &objects), "").ok();
    assert!(stops(&project, "npm i") && objects.read_dir().unwrap().next().is_none());
}

#[test]
fn files_read_the_same_however_they_were_saved_named_or_linked() {
    let (source, project) = (Source::new(), Project::new());
    fs::create_dir(source.clone.root.join(".harness")).unwrap();
    let link = source.clone.root.join(".harness/House-Rules.TOML");
    std::os::unix::fs::symlink("../the rules", link).unwrap();
    source.publish("the rules", format!("\u{feff}{}", forbid(&["npm"]).replace('\n', "\r\n")));
    std::os::unix::fs::symlink(&source.url, project.root.join("near by")).unwrap();
    project.run(&["extend", "near by", "--rev", "main"]).ok();
    assert!(stops(&project, "npm i") && project.read(CONFIG).contains(&source.url));
}

#[test]
fn a_url_and_a_revision_are_only_text() {
    let (source, project) = (Source::forbidding(&["npm"]), Project::new());
    let mark = project.home.join("ran");
    let (option, helper) = (
        format!("--upload-pack=touch {} #:", mark.display()),
        format!("ext::touch {}", mark.display()),
    );
    for (url, rev, cause) in [
        (&*option, "main", "neither the URL"),
        (&helper, "main", "neither the URL"),
        ("no/such/folder", "main", "neither the URL"),
        ("git://me:secret@127.0.0.1/rules.git", "main", "holds a password"),
        (&source.url, &option, "not the name of a branch"),
        (&source.url, "main:refs/heads/x", "not the name of a branch"),
        (&source.url, "", "not the name of a branch"),
    ] {
        let typed = project.run(&["extend", &format!("--rev={rev}"), "--", url]).fails_with(cause);
        assert!(!typed.stderr.contains("secret"));
        let cloned = Project::new();
        cloned.write(CONFIG, extending(url, rev).to_string());
        assert!(cloned.run(&["extend", "--update"]).stderr.contains(cause), "{url} {rev}");
    }
    assert!(!mark.exists() && !project.root.join(CONFIG).exists());
}

#[test]
fn a_fetch_that_fails_changes_nothing() {
    let (empty, project) = (Source::new(), Project::new());
    empty.publish("README.md", "no rules");
    for (url, rev, cause) in [
        (&*empty.url, "main", "no config.json or NAME.toml"),
        (&empty.url, "mian", "mian"),
        (&empty.url, "abcdef012", "no commit abcdef012"),
        (&format!("{}-gone", empty.url), "main", "not appear to be a git repository"),
    ] {
        project.run(&["extend", url, "--rev", rev]).fails_with(cause);
    }
    let mut without_git = project.command(&["extend", &empty.url, "--rev", "main"]);
    Output::of(without_git.env("PATH", &project.home), "").fails_with("cannot run git");
    assert!(!project.root.join(".harness").exists());
    assert!(project.run(&["extend", "--update"]).ok().stdout.contains("no shared set"));
}

#[test]
fn a_version_with_a_fault_is_refused_and_the_pinned_one_stays() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    let pinned = project.read(pin_file(&project));
    let own = |component| json!({"policies": {"own": {"component": component}}}).to_string();
    for (file, contents, cause) in [
        (RULES, "[rule.a".to_owned(), "house-rules.toml:1"),
        (RULES, "[rule.a]\ncomand = 'x'".to_owned(), "house-rules.toml:2"),
        (RULES, "#".repeat(2 << 20), "limit of 1 MB"),
        (".harness/safety.yaml", String::new(), "write it as safety.toml"),
        (CONFIG, own("gone.wasm"), "gone.wasm is not a file in the repository"),
        (CONFIG, own(crate::support::probe().to_str().unwrap()), "not a file in the repository"),
        (CONFIG, own("house-rules.toml"), "is not WebAssembly"),
        (CONFIG, extending("/other", "main").to_string(), "extends another set"),
    ] {
        source.publish(file, contents);
        project.run(&["extend", "--update", "--yes"]).fails_with(cause);
        assert_eq!(project.read(pin_file(&project)), pinned, "{cause}");
        source.git(&["revert", "--no-edit", "HEAD"]);
    }
    assert!(stops(&project, "npm i"));
}

#[test]
fn a_source_out_of_reach_keeps_its_copy_and_holds_no_other_up() {
    let (gone, other) = (Source::forbidding(&["npm"]), Source::forbidding(&["curl"]));
    let project = extended(&gone);
    project.run(&["extend", &other.url, "--rev", "main"]).ok();
    fs::remove_dir_all(&gone.url).unwrap();
    other.publish(RULES, forbid(&["wget"]));
    project.run(&["extend", "--update"]).fails_with(&gone.url);
    assert!(stops(&project, "npm i") && stops(&project, "wget x"));
}

#[test]
fn a_transfer_that_breaks_off_changes_nothing() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    source.publish(RULES, forbid(&["yarn"]));
    let halving = "[uploadpack]\npackObjectsHook = \"cut() { \\\"$@\\\" | head -c 200; }; cut\"\n";
    let settings = project.write(project.home.join(".gitconfig"), halving);
    project.run(&["extend", "--update"]).fails_with("nothing of it has changed");
    assert!(stops(&project, "npm i") && !stops(&project, "yarn"));
    fs::remove_file(settings).unwrap();
    project.run(&["extend", "--update"]).ok();
    assert!(stops(&project, "yarn"));
}

#[test]
fn a_dry_run_only_shows() {
    let source = Source::forbidding(&["npm"]);
    let project = fresh_clone(&source.url);
    assert!(
        project.run(&["extend", "--update", "--dry-run"]).ok().stdout.contains("+[rule.no-npm]")
    );
    project.run(&["extend", &source.url, "--rev", "main", "--user", "--dry-run"]).ok();
    assert!(!stops(&project, "npm i") && !project.home.join(".config").exists());
}

#[test]
fn a_damaged_copy_is_fetched_again_and_one_of_a_later_version_is_left_alone() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    let file = project.write(pin_file(&project), "{\"vers");
    assert!(text(&verdict(&project, bash("ls")), "notice").contains(UPDATE));
    project.run(&["extend", "--update"]).ok();
    assert!(stops(&project, "npm i"));

    project.write(&file, r#"{"version": 2}"#);
    assert!(text(&verdict(&project, bash("ls")), "notice").contains("later harness-host"));
    project.run(&["extend", "--update"]).fails_with("later harness-host");
    assert_eq!(project.read(&file), r#"{"version": 2}"#);
}
