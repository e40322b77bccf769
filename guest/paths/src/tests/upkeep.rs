use harness_policy::files;

use super::*;

fn data(workspace: &mut Workspace, command: &str, arguments: Value) -> Value {
    serde_json::from_str(&workspace.command(command, arguments).unwrap().data).unwrap()
}

#[test]
fn lists_runs_by_client_skill_or_task_and_marks_the_unfinished() {
    let mut workspace = with_old_run();
    workspace.cx.unix_ms += DAY_MS;
    let build = resolve(&mut workspace, json!({"client": "bilko", "skill": "mc-7", "mc": "7"}));
    workspace.write(&format!("{ROOT}/shop/src/app/main.rs"), "");
    let (done, open) =
        (format!("2026-05-05  done        {OLD_RUN}"), format!("2026-05-06  unfinished  {build}"));
    let mut list = |filter| workspace.command("runs", filter).unwrap().text;
    assert_eq!(list(json!({})), format!("{done}\n{open}"));
    assert_eq!(list(json!({"client": "alai"})), done);
    assert_eq!(list(json!({"skill": "task-postflight"})), done);
    assert_eq!(list(json!({"mc": "7"})), open);
    assert_eq!(list(json!({"unfinished": true})), open);
    assert_eq!(list(json!({"client": "alai", "mc": "7"})), format!("0 matching runs under {ROOT}"));

    workspace.write(&format!("{build}/.provenance.json"), "{");
    let reply = workspace.command("runs", json!({})).unwrap();
    assert!(reply.text.contains(&build) && reply.notice.unwrap().contains("damaged"));
}

#[test]
fn audit_measures_old_folders_but_no_links() {
    let mut workspace = with_old_run();
    workspace.write("/tmp/1-evidence/a", [0; 1000]).write("/tmp/1-evidence/deep/b", [0; 500]);
    workspace.write("/tmp/file-evidence", "x").write("/tmp/other/a", "x");
    files::link("/tmp/1-evidence/loop", "/tmp/1-evidence").unwrap();
    files::link("/tmp/99292-evidence", OLD_RUN).unwrap();
    workspace.cx.unix_ms += 7 * DAY_MS;
    assert_eq!(data(&mut workspace, "audit", json!({}))["count"], 0);

    workspace.cx.unix_ms += 1;
    workspace.write("/tmp/2-evidence/a", "new");
    let report = workspace.command("audit", json!({})).unwrap().text;
    let total = "1 evidence folder in /tmp older than 7 days, 1.5 kB in all";
    assert_eq!(report, format!("   1.5 kB     7 days  /tmp/1-evidence\n{total}"));
}

#[test]
fn prunes_only_our_links_and_only_after_two_weeks() {
    let mut workspace = with_old_run();
    resolve(&mut workspace, json!({"legacy_link": true}));
    workspace.write("/tmp/1-evidence/a", "mine");
    files::link("/tmp/2-evidence", "/srv/other").unwrap();
    files::link("/tmp/3-evidence", &format!("{ROOT}/alai")).unwrap();
    files::link("/tmp/4-evidence", OLD_RUN).unwrap();
    workspace.cx.unix_ms += 14 * DAY_MS;
    assert_eq!(data(&mut workspace, "prune-links", json!({})), json!({"removed": []}));

    workspace.cx.unix_ms += 1;
    assert_eq!(
        data(&mut workspace, "prune-links", json!({})),
        json!({"removed": ["/tmp/99292-evidence"]})
    );
    assert_eq!(files::list_dir("/tmp").unwrap().len(), 4);
    assert_eq!(workspace.read(&format!("{OLD_RUN}/evidence/01-curl.txt")).unwrap(), "text");
}
