use harness_policy::files;

use super::*;

fn record(workspace: &Workspace, folder: &str) -> Value {
    serde_json::from_str(&workspace.read(&format!("{folder}/.provenance.json")).unwrap()).unwrap()
}

#[test]
fn makes_the_folder_its_evidence_and_seven_strings() {
    let mut workspace = Workspace::default();
    workspace.cx.unix_ms += 789;
    let folder = resolve(&mut workspace, json!({"agent": "builder"}));
    let hex =
        folder.strip_prefix(&format!("{ROOT}/alai/task-postflight/2026-05-05-99292-")).unwrap();
    assert!(hex.len() == 6 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')));
    assert!(files::stat(&format!("{folder}/evidence")).unwrap().is_dir());
    let expected = json!({
        "mc_id": "99292", "agent": "builder", "model": "unknown", "timestamp": "2026-05-05T21:26:00Z",
        "skill": "task-postflight", "client": "alai", "run_id": format!("2026-05-05-99292-{hex}"),
    });
    assert_eq!(record(&workspace, &folder), expected);
}

#[test]
fn task_folders_and_task_zero_have_their_own_names() {
    let mut workspace = Workspace::default();
    let evidence = resolve(&mut workspace, json!({"skill": "mc-10611", "mc": 10611}));
    assert_eq!(evidence, format!("{ROOT}/alai/mc-10611/evidence"));
    let forge = resolve(&mut workspace, json!({"skill": "forge", "mc": "99102"}));
    assert_eq!(forge, format!("{ROOT}/alai/mc-99102/forge"));
    let untied = resolve(&mut workspace, json!({"mc": "0"}));
    assert!(untied.contains("/2026-05-05-mc-0-"), "{untied}");
    assert_eq!(record(&workspace, &untied)["mc_id"], "0");
    assert_eq!(resolve(&mut workspace, json!({"mc": "mc-0"})), untied);
    let records = [evidence, forge, untied].map(|folder| format!("{folder}/.provenance.json"));
    assert!(workspace.check(&records.each_ref().map(String::as_str)).is_empty());
}

#[test]
fn finds_another_tools_run_on_a_later_day_and_leaves_its_record() {
    let mut workspace = with_old_run();
    workspace.cx.unix_ms += 40 * DAY_MS;
    assert_eq!(resolve(&mut workspace, json!({"agent": "other"})), OLD_RUN);
    assert_eq!(record(&workspace, OLD_RUN), old_record());
    for mc in ["9929", "9292", "992920", "0"] {
        assert_ne!(resolve(&mut workspace, json!({"mc": mc})), OLD_RUN);
    }
}

#[test]
fn each_new_run_becomes_the_one_found_even_within_a_second() {
    let mut workspace = with_old_run();
    let mut last = OLD_RUN.to_owned();
    for _ in 0..200 {
        let next = resolve(&mut workspace, json!({"new": true}));
        assert!(next > last);
        assert_eq!(resolve(&mut workspace, json!({})), next);
        last = next;
    }
}

#[test]
fn a_retry_completes_whatever_a_crash_left() {
    for new in [false, true] {
        for steps in 1..=4 {
            let mut workspace = Workspace::default();
            let evidence = format!("{OLD_RUN}/evidence");
            let left: [&dyn Fn() -> Result<(), files::FileError>; 4] = [
                &|| files::make_dir(OLD_RUN),
                &|| files::create(&format!("{OLD_RUN}/brief.md"), "Do it"),
                &|| files::make_dir(&evidence),
                &|| files::link("/tmp/99292-evidence", &evidence),
            ];
            left[..steps].iter().for_each(|step| step().unwrap());
            let retry = arguments(json!({"new": new, "brief": "Do it", "legacy_link": true}));
            let reply = workspace.command("resolve", retry).unwrap();
            assert_eq!((reply.text.as_str(), reply.notice), (OLD_RUN, None));
            assert_eq!(record(&workspace, OLD_RUN)["run_id"], "2026-05-05-99292-a1b2c3");
            assert_eq!(workspace.read(&format!("{OLD_RUN}/brief.md")).unwrap(), "Do it");
            assert_eq!(files::stat("/tmp/99292-evidence").unwrap().link_target, Some(evidence));
        }
    }
}

#[test]
fn new_does_not_take_over_a_run_that_holds_work() {
    let mut workspace = with_old_run();
    files::remove(&format!("{OLD_RUN}/.provenance.json")).unwrap();
    assert_ne!(resolve(&mut workspace, json!({"new": true})), OLD_RUN);
}

#[test]
fn a_brief_and_whatever_is_at_the_links_place_are_kept() {
    let mut workspace = with_old_run();
    workspace.write("/tmp/99292-evidence/mine.txt", "mine");
    let again = arguments(json!({"brief": "other", "legacy_link": true}));
    let notice = workspace.command("resolve", again).unwrap().notice.unwrap();
    assert!(notice.contains("brief.md is kept") && notice.contains("no link was made"), "{notice}");
    assert_eq!(workspace.read(&format!("{OLD_RUN}/brief.md")).unwrap(), "text");
    assert_eq!(workspace.read("/tmp/99292-evidence/mine.txt").unwrap(), "mine");
}

#[test]
fn a_damaged_or_newer_record_is_named_and_kept() {
    let path = format!("{OLD_RUN}/.provenance.json");
    for (contents, cause) in [
        ("", "not valid JSON"),
        ("{\"mc_id\": \"99", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("{\"mc_id\": 99292}", "`mc_id` must be a string; `agent` is missing"),
        ("{\"version\": 2}", "needs a newer harness-host"),
    ] {
        let mut workspace = with_old_run();
        workspace.write(&path, contents);
        let error = workspace.command("resolve", arguments(json!({}))).unwrap_err();
        assert!(error.contains(&path) && error.contains(cause), "{error}");
        assert_eq!(workspace.read(&path).unwrap(), contents);
        assert_ne!(resolve(&mut workspace, json!({"new": true})), OLD_RUN);
    }
}

#[test]
fn refuses_arguments_that_name_no_single_folder() {
    let mut workspace = Workspace::default();
    for flag in ["client", "skill", "mc"] {
        for slug in [
            "",
            " ",
            ".",
            "..",
            "../x",
            "a/b",
            "/etc",
            "a\\b",
            "~",
            ".git",
            "a\nb",
            &"9".repeat(256),
        ] {
            let error = workspace.command("resolve", arguments(json!({flag: slug}))).unwrap_err();
            assert!(error.starts_with(&format!("--{flag} ")), "{error}");
        }
    }
    let error = workspace.command("resolve", arguments(json!({"skill": "mc-1"}))).unwrap_err();
    assert!(error.contains("different tasks"), "{error}");
    assert!(files::stat(ROOT).is_err());

    let forge = arguments(json!({"skill": "forge", "new": true}));
    workspace.command("resolve", forge.clone()).unwrap();
    assert!(workspace.command("resolve", forge).unwrap_err().contains("only one"));
}

#[test]
fn the_root_is_a_setting() {
    let mut workspace = Workspace::with_settings(json!({"root": "/srv/runs [old]/"}));
    assert!(resolve(&mut workspace, json!({})).starts_with("/srv/runs [old]/alai/"));
    for root in ["", "/", "$HOME/runs", "~other/runs"] {
        assert!(Workspace::describe(&json!({"root": root})).unwrap_err().contains("`root`"));
    }
}

#[test]
fn a_trackers_key_is_a_task_in_any_letter_case() {
    let mut workspace = Workspace::default();
    let run = resolve(&mut workspace, json!({"mc": "ENG-123", "legacy_link": true}));
    assert!(run.contains("/task-postflight/2026-05-05-ENG-123-"), "{run}");
    assert!(files::stat("/tmp/ENG-123-evidence").is_ok());
    assert_eq!(resolve(&mut workspace, json!({"mc": "eng-123"})), run);
    for other in ["123", "OPS-123", "ENG-1234", "A2_B-1"] {
        assert_ne!(resolve(&mut workspace, json!({"mc": other})), run);
    }
    for skill in ["mc-ENG-123", "mc-eng-123"] {
        let build = resolve(&mut workspace, json!({"skill": skill, "mc": "eng-123"}));
        assert_eq!(build, format!("{ROOT}/alai/mc-ENG-123/evidence"));
        assert_eq!(workspace.check(&[&format!("{build}/.provenance.json")]), []);
    }
    assert_eq!(workspace.check(&[&format!("{run}/.provenance.json")]), []);
    assert_eq!(
        workspace.mc_ready("ENG-123", "", &[]).findings.len(),
        2,
        "both runs are unfinished"
    );
    for bad in ["ENG", "ENG-", "-123", "1A-2", "ENG-12a", "A-B-1", "E/G-1"] {
        let error = workspace.command("resolve", arguments(json!({"mc": bad}))).unwrap_err();
        assert!(error.contains("a key such as ENG-123"), "{bad}: {error}");
    }
}
