use std::fs::{self, File};
use std::process::Command;

use serde_json::json;

use super::{text, verdict};
use crate::probing::{call, project, with};
use crate::support::{BINARY, Output, Project, rules};

fn writer() -> Project {
    let project = project(json!({"grants": {"write": ["out/**"]}}));
    project.write("out/old", "old");
    project.write("out/log", "one");
    project.run(&["policy", "list"]).ok();
    project
}

fn names(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(project.root.join("out")).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The binary, on a disk that takes no file of more than so many blocks.
fn on_a_full_disk(project: &Project, blocks: u32, arguments: &[&str], input: String) -> Output {
    let (like, mut shell) = (project.command(&[]), Command::new("sh"));
    shell
        .args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh", BINARY])
        .args(arguments);
    shell.env_clear().envs(like.get_envs().map(|(name, value)| (name, value.unwrap())));
    Output::of(shell.current_dir(&project.root), input)
}

#[test]
fn on_a_full_disk_the_decision_stands_the_user_is_told_and_nothing_is_half_done() {
    let large = "x".repeat(40_000);
    for (blocks, last) in [(0, "write"), (16, "write"), (16, "append")] {
        let project = writer();
        let steps = format!(
            "block; create out/new/a x; write out/old new; remove out/old; append out/log two; {last} out/log {large}"
        );
        let verdict =
            on_a_full_disk(&project, blocks, &["serve"], format!("{}\n", call(&steps))).ok().json();
        assert_eq!(
            (text(&verdict, "decision"), rules(&verdict)),
            ("block", vec!["said", "policy-failed"])
        );
        assert!(text(&verdict, "notice").contains("cannot write"), "{verdict}");
        assert_eq!(names(&project), ["log", "old"]);
        assert_eq!([project.read("out/old"), project.read("out/log")], ["old", "one"]);
    }
    on_a_full_disk(&writer(), 0, &["probe", "do", "write out/a x"], String::new())
        .fails_with("cannot write");
}

#[test]
fn append_adds_to_the_file_that_another_writer_has_open() {
    let project = writer();
    let mut other = fs::OpenOptions::new().append(true).open(project.root.join("out/log")).unwrap();
    verdict(&project, &call("append out/log ,two; append out/log ,three"));
    std::io::Write::write_all(&mut other, b",four").unwrap();
    assert_eq!(project.read("out/log"), "one,two,three,four");
}

#[test]
fn only_a_writer_in_the_same_project_waits_for_the_lock_and_not_for_ever() {
    let project = writer();
    verdict(&project, &call("write out/a x"));
    let locks = fs::read_dir(project.home.join(".local/state/harness-host/locks")).unwrap();
    let held: Vec<File> = locks.map(|lock| File::open(lock.unwrap().path()).unwrap()).collect();
    held.iter().for_each(|lock| lock.lock().unwrap());

    project.run(&["probe", "do", "read out/a"]).ok();
    let other = project.home.join("other");
    fs::create_dir(&other).unwrap();
    project.run(&["--workspace", other.to_str().unwrap(), "probe", "do", "write out/a x"]).ok();
    let waited = verdict(&project, &call("block; write out/b x"));
    assert!(
        waited["decision"] == "block" && text(&waited, "notice").contains("has held it for"),
        "{waited}"
    );
}

#[test]
fn each_call_that_a_deadline_lets_through_is_in_the_journal_and_a_subagents_is_told_too() {
    let project = project(json!({}));
    let late = with(call("spin; block"), json!({"agent": "helper"}));
    assert!(text(&verdict(&project, &late), "notice").contains("deadline"));
    assert_eq!(verdict(&project, &late).get("notice"), None);
    assert_eq!(project.run(&["log", "--json"]).ok().json_lines().len(), 2);
}
