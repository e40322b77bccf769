use harness_policy::{Decision, testing};

use super::*;

fn activate(workspace: &mut Workspace, task: &str) {
    workspace.cx.env = vec![("MC_ACTIVE_TASK".into(), task.into())];
}

#[test]
fn one_line_names_the_active_tasks_last_run() {
    let mut workspace = with_old_run();
    assert_eq!(workspace.prompt("go").context, None);
    activate(&mut workspace, "99292");
    let line = workspace.prompt("go").context.unwrap();
    assert!(line.contains(OLD_RUN) && !line.contains('\n'), "{line}");

    workspace.cx.unix_ms += DAY_MS;
    let later = resolve(&mut workspace, json!({"client": "bilko", "skill": "mc-99292"}));
    assert!(workspace.prompt("go").context.unwrap().contains(&later));
    activate(&mut workspace, "7");
    assert!(workspace.prompt("go").context.unwrap().contains("--skill mc-7 --mc 7"));
}

#[test]
fn tool_calls_are_not_even_heard_by_default() {
    let events = Workspace::describe(&json!({})).unwrap().events;
    assert!(events.iter().all(|subscription| !subscription.event.starts_with("tool")));
}

#[test]
fn the_option_blocks_writes_only_while_a_task_is_active() {
    let mut workspace = Workspace::with_settings(json!({"blockWrites": true}));
    let run = resolve(&mut workspace, json!({}));
    let write = || testing::write("~/Downloads/report.md", "text");
    assert_eq!(workspace.tool_call(write()).decision, Decision::Pass);

    activate(&mut workspace, "99292");
    let verdict = workspace.tool_call(write());
    assert_eq!(verdict.decision, Decision::Block);
    assert_eq!(verdict.findings[0].help, Some(format!("write it in {run}/evidence/")));
    for call in
        [testing::read("~/Public/a"), testing::write("/tmp/a", ""), testing::write("Public/a", "")]
    {
        assert_eq!(workspace.tool_call(call).decision, Decision::Pass);
    }
}
