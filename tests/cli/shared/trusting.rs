use std::fs;

use serde_json::json;

use super::{
    CONFIG, RULES, Source, UPDATE, bash, extended, extending, forbid, fresh_clone, has_probe,
    stops, text, verdict,
};
use crate::probing::{call, with};
use crate::support::{Output, Project, probe};

fn warning(project: &Project) -> String {
    project.run(&["policy", "list"]).ok().stderr
}

#[test]
fn more_than_house_rules_needs_a_yes_at_first_and_at_each_change() {
    let (source, project) = (Source::with_probe(), Project::new());
    let refused = project.run(&["extend", &source.url, "--rev", "main"]).fails_with("--yes");
    assert!(refused.stdout.contains("the component of probe is new"), "{refused:?}");
    assert!(!has_probe(&project) && !project.root.join(CONFIG).exists());
    project.run(&["extend", &source.url, "--rev", "main", "--yes"]).ok();

    // An empty custom section makes another component of it.
    let rebuilt = [fs::read(probe()).unwrap(), vec![0, 2, 1, b'x']].concat();
    let off = json!({"policies": {"probe": {"component": "policies/probe.wasm", "mode": "off"}}});
    for (file, contents) in
        [(".harness/policies/probe.wasm", rebuilt), (CONFIG, off.to_string().into())]
    {
        source.publish(file, contents);
        project.run(&["extend", "--update"]).fails_with("--yes");
        assert!(has_probe(&project), "{file}");
    }
    project.run(&["extend", "--update", "--yes"]).ok();
    assert!(!has_probe(&project));
}

#[test]
fn a_set_that_is_only_fetched_can_only_restrict() {
    let source = Source::with_probe();
    let project = fresh_clone(&source.url);
    assert!(project.run(&["trust"]).ok().stderr.contains("fetched the shared set"));
    assert!(stops(&project, "npm i") && !has_probe(&project));
    assert!(warning(&project).contains(&format!("these wait: the policy probe. {UPDATE}")));

    // From elsewhere, its house rules are kept up to date, and a yes is not meant for it.
    source.publish(RULES, forbid(&["yarn"]));
    Output::of(project.command(&["extend", "--update", "--yes"]).current_dir(&project.home), "")
        .ok();
    assert!(stops(&project, "yarn") && !has_probe(&project));

    project.run(&["extend", "--update", "--yes"]).ok();
    assert!(has_probe(&project) && warning(&project).is_empty());
}

#[test]
fn trust_in_one_revision_is_none_in_another() {
    let source = Source::with_probe();
    let project = extended(&source);
    source.git(&["checkout", "-qb", "unreviewed"]);
    source.publish(".harness/probe.toml", "always = 'say unreviewed'");
    project.write(CONFIG, extending(&source.url, "unreviewed").to_string());
    project.run(&["trust"]).ok();
    assert!(has_probe(&project) && warning(&project).contains("has not been trusted"));
    project.run(&["extend", "--update"]).fails_with("--yes");
    project.run(&["extend", "--update", "--yes"]).ok();
    assert_eq!(verdict(&project, call(""))["context"], "unreviewed");
}

#[test]
fn a_project_adds_to_a_sets_policy_at_once_and_gives_it_grants_only_when_trusted() {
    let source = Source::with_probe();
    let project = fresh_clone(&source.url);
    let grants = json!({"policies": {"probe": {"grants": {"env": ["USER"]}}}});
    project.write(CONFIG, with(extending(&source.url, "main"), grants).to_string());
    project.write(".harness/probe.toml", "[rule.ours]\nsteps = 'granted-env'");
    project.run(&["extend", &source.url, "--rev", "main", "--yes"]).ok();
    assert_eq!(verdict(&project, call(""))["context"], "[]");
    project.run(&["trust"]).ok();
    assert!(text(&verdict(&project, call("")), "context").contains("tester"));
}

#[test]
fn naming_a_set_needs_no_new_trust_and_dropping_one_does() {
    let source = Source::with_probe();
    let (project, own) = (extended(&source), json!({"wrappers": ["with-env"]}));
    project.write(CONFIG, own.to_string());
    assert!(has_probe(&project) && stops(&project, "npm i"));
    assert!(warning(&project).contains("stays in force"));
    project.run(&["trust"]).ok();
    assert!(!has_probe(&project));

    project.write(CONFIG, with(extending(&source.url, "main"), own).to_string());
    assert!(has_probe(&project) && stops(&project, "with-env npm i"));
    assert_eq!(warning(&project), "");
}

#[test]
fn trust_in_a_source_can_be_taken_back() {
    let source = Source::with_probe();
    let project = extended(&source);
    project.run(&["extend", "--revoke", &source.url]).ok();
    assert!(
        text(&verdict(&project, bash("ls")), "notice").contains(UPDATE) && !has_probe(&project)
    );
    project.run(&["extend", "--revoke", &source.url]).fails_with("no copy");
    project.run(&["extend", "--update"]).fails_with("--yes");
}
