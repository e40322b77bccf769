use super::*;

fn faults(path: &str, contents: impl ToString) -> Vec<String> {
    let findings = Workspace::default().write(path, contents.to_string()).check(&[path]);
    findings.into_iter().map(|finding| finding.message).collect()
}

fn result_faults(passes: Value, failures: Value, criteria: Value) -> Vec<String> {
    let result =
        json!({"mc_id": "99292", "pass_count": passes, "fail_count": failures, "acs": criteria});
    faults(&format!("{OLD_RUN}/result.json"), result)
}

#[test]
fn a_record_must_agree_with_its_folder() {
    let path = format!("{OLD_RUN}/.provenance.json");
    let as_saved = format!("\u{feff}{:#}\n", old_record()).replace('\n', "\r\n");
    assert_eq!(faults(&path, as_saved), [""; 0]);
    for (key, value) in [
        ("mc_id", json!("1")),
        ("client", json!("bilko")),
        ("skill", json!("other")),
        ("run_id", json!("2026-05-05-99292-ffffff")),
        ("timestamp", json!("2026-05-05T21:26:00+02:00")),
        ("timestamp", json!("2026-02-30T21:26:00Z")),
        ("agent", json!(null)),
    ] {
        let mut record = old_record();
        record[key] = value;
        let found = faults(&path, record);
        assert!(found.len() == 1 && found[0].starts_with(&format!("`{key}`")), "{found:?}");
    }
    assert_eq!(
        faults(&format!("{ROOT}/alai/mc-99292/evidence/.provenance.json"), old_record()),
        [""; 0]
    );
    assert_eq!(
        faults(&format!("{ROOT}/alai/mc-5/evidence/.provenance.json"), old_record()).len(),
        2
    );
    assert_eq!(faults(&format!("{ROOT}/alai/x/renamed/.provenance.json"), old_record()).len(), 1);
}

#[test]
fn counts_must_agree_with_the_criteria() {
    let criteria =
        json!([{"status": "pass"}, {"verdict": "PASSED"}, {"pass": false}, {"result": "skipped"}]);
    assert_eq!(result_faults(json!(2), json!(1.0), criteria.clone()), [""; 0]);
    assert_eq!(
        result_faults(json!(3), json!(0), criteria.clone()),
        [
            "`pass_count` is 3, but 2 of the 4 criteria passed",
            "`fail_count` is 0, but 1 of the 4 criteria failed"
        ]
    );
    assert_eq!(result_faults(json!("2"), json!(-1), json!({})).len(), 3);
    assert_eq!(result_faults(json!(u64::MAX), json!(u64::MAX), criteria).len(), 2);

    let unmarked = json!(["loads", {"text": "saves"}]);
    assert_eq!(result_faults(json!(1), json!(1), unmarked.clone()), [""; 0]);
    assert_eq!(
        result_faults(json!(1), json!(0), unmarked),
        ["the counts add up to 1, but there are 2 criteria"]
    );
}

#[test]
fn a_result_must_be_json_and_of_its_task() {
    let path = format!("{OLD_RUN}/result.json");
    assert!(faults(&path, "{\"mc_id\":")[0].starts_with("not valid JSON"));
    let other = json!({"mc_id": 5, "pass_count": 0, "fail_count": 0, "acs": []});
    assert_eq!(faults(&path, other), ["`mc_id` is \"5\", but the folder says \"99292\""]);
}

#[test]
fn other_tools_files_are_left_alone() {
    for (path, contents) in [
        ("out/result.json", "{\"pass_count\": 3}"),
        ("out/result.json", "not JSON"),
        ("dist/.provenance.json", "{\"builder\": \"ci\"}"),
        ("dist/.provenance.json", "not JSON"),
        (&format!("{OLD_RUN}/result.json"), "{\"numPassedTests\": 3}"),
        (&format!("{OLD_RUN}/evidence/result.json"), "<html>"),
    ] {
        assert_eq!(faults(path, contents), [""; 0], "{path}");
    }
}
