use std::fs;
use std::process::Command;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::Run;
use crate::support::{Output, Project, repository};

fn days_ago(days: i64) -> String {
    let time = Timestamp::now() - (days * 24).hours();
    time.strftime("%FT%TZ").to_string()
}

fn program(project: &Project, name: &str) -> Command {
    let mut command = Command::new(name);
    command.current_dir(&project.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
    command
}

fn commit(project: &Project, days: i64) {
    let script = "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a";
    let mut sh = program(project, "sh");
    Output::of(sh.args(["-c", script]).env("GIT_COMMITTER_DATE", days_ago(days)), "").ok();
}

#[test]
fn the_keep_rate_follows_the_runs_own_lines_through_git() {
    let project = Project::new();
    let old = "a line that was there before\nand another one that was there\n}\n";
    project.write("src/grüß dich.ts", old);
    commit(&project, 50);
    let run = Run::executing(project, ".harness");
    run.write("src/grüß dich.ts", &format!("{old}one\ntwo\n\nthree\n}}\n"));
    run.pass_critic();
    run.finish();

    let project = &run.project;
    let keep_rate = |flags: &[&str]| {
        let script = repository("integrations/plugin/skills/harness-observe/scripts/keep_rate.py");
        Output::of(program(project, "python3").arg(script).args(flags), "")
    };
    let kept = || keep_rate(&["--json"]).ok().json()[0]["kept"].take();
    assert_eq!(kept(), json!({"day": null, "week": null, "month": null}));

    let mut record: Value = serde_json::from_str(&project.read(run.record())).unwrap();
    record["endedAt"] = json!(days_ago(40));
    project.write(run.record(), record.to_string());
    commit(project, 40);
    fs::remove_file(project.root.join("src/grüß dich.ts")).unwrap();
    project.write("src/renamed.ts", format!("{old}  one\r\ntwo\n}}\n"));
    commit(project, 36);
    project.write("src/renamed.ts", format!("{old}one\n"));
    commit(project, 20);
    project.write("src/renamed.ts", "");
    commit(project, 1);
    assert_eq!(kept(), json!({"day": 4, "week": 3, "month": 1}));
    let table = keep_rate(&[]).ok().stdout;
    let total: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(total, ["total", "4", "100%", "75%", "25%"]);

    project.write(run.record(), r#"{"version": 2}"#);
    keep_rate(&[]).fails_with("newer than this script");
}
