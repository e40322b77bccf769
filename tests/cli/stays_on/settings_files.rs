use serde_json::json;

use super::{CONFIG, text, verdict};
use crate::probing::{call, project};
use crate::support::Project;

const FILE: &str = ".harness/probe.toml";

fn said(project: &Project) -> String {
    text(&verdict(project, &call("")), "context").to_owned()
}

#[test]
fn what_only_restricts_needs_no_trust_and_adds_up() {
    let project = project(json!({}));
    project.write(
        project.home.join(".config/harness-host/probe.toml"),
        "[rule.a]\nsteps = 'say mine'",
    );
    project.write(FILE, "version = 1\n[rule.a]\nsteps = 'say ours'");
    let verdict = verdict(&project, &call(""));
    assert_eq!((text(&verdict, "context"), text(&verdict, "notice")), ("mine; ours", ""));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_or_named() {
    let project = project(json!({}));
    project.write(".harness/Probe.TOML", "\u{feff}[rule.a]\r\nsteps = 'say on'\r\n");
    project.write(".harness/another-tool.toml", "not even TOML");
    assert_eq!(said(&project), "on");
    project.write(".harness/skill_lint.toml", "");
    project.run(&["run", "-"]).fails_with("name it skill-lint.toml");
}

#[test]
fn a_mistake_gets_its_line_and_the_last_good_version_stays_on() {
    let project = project(json!({}));
    project.write(FILE, "[rule.a]\nsteps = 'say good'");
    assert_eq!(said(&project), "good");
    for (saved, fault) in [
        ("[rule.b]\nsteps = 'x'\n[rule.a", "probe.toml:3: "),
        (
            "\n[rule.b]\nstesp = 'x'",
            "probe.toml:3: probe: unknown key `stesp`; did you mean `steps`?",
        ),
        ("\n[rules.b]\nsteps = 'x'", "probe.toml:2: "),
        ("[rule.b]\n\n\nsteps = ''", "probe.toml:4: probe: "),
        ("version = 2", "probe.toml:1: this file is for a later"),
    ] {
        project.write(FILE, saved);
        project.run(&["trust"]);
        project.run(&["check"]).fails_with(fault);
        assert_eq!(said(&project), "good", "{saved}");
    }
}

#[test]
fn with_no_good_version_a_mistake_costs_only_its_own_rule() {
    let project = project(json!({}));
    project.write(FILE, "[rule.a]\nstesp = 'x'\n[rule.b]\nsteps = 'say sound'");
    let verdict = verdict(&project, &call(""));
    assert!(
        text(&verdict, "context") == "sound" && text(&verdict, "notice").contains("probe.toml:2"),
        "{verdict}"
    );
}

#[test]
fn the_last_good_configuration_stays_on() {
    let project = project(json!({}));
    project.write(CONFIG, json!({"wrappers": ["with-env"]}).to_string());
    let removes =
        || text(&verdict(&project, &call("removes with-env rm /a")), "context").to_owned();
    assert_eq!(removes(), "", "a wrapper waits for trust");
    project.run(&["trust"]).ok();
    assert_eq!(removes(), "/a");
    project.write(CONFIG, "{");
    project.write(project.home.join(".config/harness-host/config.json"), "{");
    assert_eq!(removes(), "/a");
}

#[test]
fn a_draft_can_be_tried_in_place_of_the_projects_file() {
    let project = project(json!({}));
    project.write(FILE, "[rule.a]\nsteps = 'say now'");
    project.write("draft/probe.toml", "[rule.a]\nsteps = 'say draft'");
    let run =
        project.pipe(&["run", "--json", "-", "--config", "draft/probe.toml"], call("").to_string());
    assert_eq!(run.ok().json()["context"], "draft");
}

#[test]
fn no_mistake_in_a_clones_rules_costs_the_users() {
    let project = project(json!({}));
    project.write(
        project.home.join(".config/harness-host/probe.toml"),
        "[rule.a]\nsteps = 'say mine'",
    );
    let many: String = (0..25).map(|number| format!("[rule.r{number}]\nstesp = 'x'\n")).collect();
    for faulty in ["[rule.'no.env']\nsteps = ''", &many, "rule = 3"] {
        project.write(FILE, faulty);
        assert_eq!(said(&project), "mine", "{faulty}");
    }
}

#[test]
fn a_file_with_a_mistaken_ending_is_named() {
    for (name, right) in [
        ("probe.yaml", "probe.toml"),
        ("probe.toml.txt", "probe.toml"),
        ("config.jsonc", "config.json"),
    ] {
        let project = project(json!({}));
        project.write(format!(".harness/{name}"), "");
        project.run(&["run", "-"]).fails_with(&format!("{name} is not read: write it as {right}"));
    }
}

#[test]
fn a_new_worktree_with_a_broken_file_has_the_last_good_version() {
    let project = project(json!({}));
    project.write(FILE, "[rule.a]\nsteps = 'say good'");
    assert_eq!(said(&project), "good");
    project.write(FILE, "[rule.a");
    super::commit_all(&project);
    super::sh(&project, "git worktree add -q ../new");
    assert_eq!(super::verdict_in(&project, "../new", &call(""))["context"], "good");
}

#[test]
fn a_session_hears_of_rules_that_the_last_one_had_and_of_those_around_its_project() {
    let project = project(json!({}));
    let notice = |folder, session| {
        let start = json!({"type": "session_start", "session": session});
        text(&super::verdict_in(&project, folder, &start), "notice").to_owned()
    };
    project.write(FILE, "[rule.a]\nsteps = 'say a'\n[rule.b]\nsteps = 'say b'");
    assert_eq!(notice("", "first"), "");
    project.write(FILE, "[rule.a]\nsteps = 'say changed'");
    assert!(notice("", "second").ends_with("these are off: probe/b"));
    assert_eq!(notice("", "third"), "");
    project.write("vendor/lib/.git/HEAD", "");
    assert!(notice("vendor/lib", "inner").ends_with("project/.harness do not apply"));
}
