use harness_policy::{Decision, Severity, files};
use proptest::prelude::*;

use super::*;

/// The messages of one rule, when task 99292 is handed in.
fn warnings(
    workspace: &mut Workspace,
    rule: &str,
    outcome: &str,
    evidence: &[&str],
) -> Vec<String> {
    let verdict = workspace.mc_ready("99292", outcome, evidence);
    assert_eq!(verdict.decision, Decision::Pass);
    assert!(verdict.findings.iter().all(|finding| finding.severity == Severity::Warning));
    verdict.findings.into_iter().filter(|f| f.rule == rule).map(|f| f.message).collect()
}

fn strays(workspace: &mut Workspace, outcome: &str) -> Vec<String> {
    let path = |message: String| {
        message["evidence at ".len()..message.rfind(" is in ").unwrap()].to_owned()
    };
    warnings(workspace, "stray-evidence", outcome, &[]).into_iter().map(path).collect()
}

#[test]
fn finds_a_stray_path_however_it_is_written() {
    let download = "/home/user/Downloads/a.png";
    for (text, path) in [
        ("Proof is in /tmp/99292-evidence/.", "/tmp/99292-evidence"),
        ("It is in /tmp.", "/tmp"),
        ("(see /tmp/a.log)", "/tmp/a.log"),
        ("log:/tmp/a.log:12", "/tmp/a.log"),
        ("ran with --out=/tmp/a.log", "/tmp/a.log"),
        ("ran `make 2>/tmp/a.log`", "/tmp/a.log"),
        ("line\r\n/tmp/a.log\r\n", "/tmp/a.log"),
        ("line\\n/tmp/a.log", "/tmp/a.log"),
        ("**/tmp/a.log**", "/tmp/a.log"),
        ("done—/tmp/a.log—really", "/tmp/a.log"),
        ("see \"/tmp/my shot.png\" here", "/tmp/my shot.png"),
        ("see “/tmp/a.log”", "/tmp/a.log"),
        ("it's in '/tmp/a.log'", "/tmp/a.log"),
        ("[log](/tmp/a%20b.log \"title\")", "/tmp/a b.log"),
        ("![shot](</tmp/a b.png>)", "/tmp/a b.png"),
        ("[https://example.com](/tmp/a.log)", "/tmp/a.log"),
        ("file:///tmp/a%20b.log", "/tmp/a b.log"),
        ("<FILE://localhost/tmp/a.log>", "/tmp/a.log"),
        ("/private/tmp/a.log", "/private/tmp/a.log"),
        ("/var/../tmp/a.log", "/tmp/a.log"),
        ("~/Downloads/a.png", download),
        ("`$HOME/Downloads/a.png`", download),
        ("${HOME}/Downloads/a.png", download),
        ("\"$HOME\"/Downloads/a.png", download),
        ("~user/Downloads/a.png", download),
        ("file:///home/user/Downloads/a.png", download),
        ("~/projects/../Downloads/a.png", download),
        ("/home/user/Public/report.pdf!", "/home/user/Public/report.pdf"),
    ] {
        assert_eq!(strays(&mut Workspace::default(), text), [path], "{text}");
    }
}

#[test]
fn look_alikes_are_no_references() {
    for text in [
        "/tmpfiles /tmp.old/a /tmp-2/a src/tmp/a ./tmp/a ../tmp/a /var/tmp/a ~/tmp/a tmp/a café/tmp/a",
        "https://example.com/tmp/a http://[::1]/tmp/a https://example.com/?file=/tmp/a example.com/tmp/a",
        "[log](https://example.com/tmp/a) s3://tmp/a https://example.com/~/Downloads/a",
        "$DIR/tmp/a ${DIR}/tmp/a \"$DIR\"/tmp/a $(pwd)/tmp/a <repo>/tmp/a src/**/tmp/a my_/tmp/a",
        "~/Publications/a ~/Downloads2/a Public/a site/Downloads/a $HOMEDIR/Downloads/a",
        "www.example.com/view?file=/tmp/a example.com/view?a=1&file=/tmp/a",
        "12/12 passed, and/or 3 / 4",
    ] {
        assert!(Workspace::default().mc_ready("1", text, &[text]).findings.is_empty(), "{text}");
    }
}

#[test]
fn warns_once_a_path_and_names_the_right_place() {
    let mut workspace = with_old_run();
    let text = "`/tmp/a /tmp/b`, /tmp/c,/tmp/a and /tmp/d";
    assert_eq!(strays(&mut workspace, text), ["/tmp/a", "/tmp/b", "/tmp/c", "/tmp/d"]);
    let mut help = |task| {
        let [finding] = &workspace.mc_ready(task, "/tmp/a", &["/tmp/a"]).findings[..] else {
            panic!()
        };
        finding.help.clone().unwrap()
    };
    assert_eq!(help("99292"), format!("keep it in {OLD_RUN}/evidence/"));
    assert!(help("7").contains(&format!("{ROOT}/<client>/mc-7/evidence/")));

    let flood: String = (0..80).map(|n| format!("/tmp/{n} ")).collect();
    let warned = warnings(&mut workspace, "stray-evidence", &flood, &[]);
    assert_eq!(warned[50..], ["and 30 more like these"]);
}

#[test]
fn a_pattern_or_a_placeholder_is_not_missing() {
    let mut workspace = with_old_run();
    let mut missing = |text: &str| warnings(&mut workspace, "missing-evidence", text, &[]).len();
    assert_eq!(missing("evidence/0[1-3].txt, ~/projects/alai/mc-<task>/ and ../evidence/a.txt"), 0);
    assert_eq!(missing(&format!("{OLD_RUN}/evidence/0[1-3].txt")), 0);
    assert_eq!(missing("./evidence/gone.txt and evidence/lost.txt[1]."), 2);
}

#[test]
fn a_legacy_link_into_the_root_is_not_stray() {
    let mut workspace = with_old_run();
    resolve(&mut workspace, json!({"legacy_link": true}));
    let text = "/tmp/99292-evidence/01-curl.txt /private/tmp/99292-evidence/";
    assert!(workspace.mc_ready("99292", text, &[]).findings.is_empty());
    assert_eq!(
        warnings(&mut workspace, "missing-evidence", "/tmp/99292-evidence/02.txt", &[]).len(),
        1
    );
    files::link("/tmp/5-evidence", "/srv/other").unwrap();
    assert_eq!(strays(&mut workspace, "/tmp/5-evidence/a"), ["/tmp/5-evidence/a"]);
}

#[test]
fn a_home_workspace_or_root_inside_tmp_is_not_stray() {
    let mut workspace = Workspace::with_settings(json!({"root": "/tmp/runs"}));
    workspace.cx.home = "/tmp/my home".into();
    workspace.cx.workspace = "/private/tmp/checkout".into();
    let text = "/tmp/runs/a ~/notes.md /tmp/checkout/a /tmp/my home/Public/a /tmp/b";
    assert_eq!(strays(&mut workspace, text), ["/tmp/my home/Public/a", "/tmp/b"]);
    workspace.cx.workspace = "/tmp".into();
    assert_eq!(strays(&mut workspace, "/tmp/b"), ["/tmp/b"]);
}

#[test]
fn the_stray_places_are_a_setting() {
    let mut workspace = Workspace::with_settings(json!({"strayPlaces": ["~/Desktop/"]}));
    assert_eq!(strays(&mut workspace, "/tmp/a ~/Desktop/b"), ["/home/user/Desktop/b"]);
}

#[test]
fn warns_of_cited_evidence_that_does_not_exist() {
    let mut workspace = with_old_run();
    let text = format!("See {OLD_RUN}/evidence/02.txt and [this](evidence/03.txt).");
    let warned = warnings(&mut workspace, "missing-evidence", &text, &["out/04.log", "~/05 b.log"]);
    let gone = [
        "out/04.log",
        "/home/user/05 b.log",
        &format!("{OLD_RUN}/evidence/02.txt"),
        "evidence/03.txt",
    ];
    assert_eq!(warned, gone.map(|path| format!("the cited evidence {path} does not exist")));
}

#[test]
fn evidence_that_exists_or_is_no_file_is_not_missing() {
    let mut workspace = with_old_run();
    workspace.cx.workspace = format!("{ROOT}/shop");
    workspace
        .write(&format!("{OLD_RUN}/evidence/Screen Shot (2).png"), "")
        .write("report.html", "");
    let text = format!(
        "{OLD_RUN}/evidence/Screen Shot (2).png, `{OLD_RUN}/outcome.md:3`, {OLD_RUN}/evidence/*.txt, \
         ~/projects/<client>/x, ~/projects/alai/.../x, evidence/01-curl.txt, the evidence/logs. \
         Deleted {ROOT}/shop/old.rs and /etc/old.conf; GET /api/health."
    );
    let listed = [
        "report.html",
        "outcome.md",
        "https://example.com/a.png",
        "fix/login",
        "v1.2",
        "all pass",
        "GET /health gives 200",
    ];
    assert_eq!(warnings(&mut workspace, "missing-evidence", &text, &listed), [""; 0]);
}

#[test]
fn warns_of_the_current_runs_that_lack_a_brief_or_an_outcome() {
    let mut workspace = Workspace::default();
    let replaced = resolve(&mut workspace, json!({}));
    resolve(&mut workspace, json!({"mc": "5"}));
    let run = resolve(&mut workspace, json!({"new": true}));
    let mut lacks = |text: &str| warnings(&mut workspace, "incomplete-run", text, &[]);
    assert_eq!(lacks("Done"), [format!("the run {run} has no brief.md and no outcome.md")]);
    assert_eq!(lacks(&replaced).len(), 2);

    workspace.write(&format!("{run}/Brief.md"), "a").write(&format!("{run}/outcome.md"), "b");
    let build = resolve(&mut workspace, json!({"skill": "mc-99292", "brief": "Build"}));
    let warned = warnings(&mut workspace, "incomplete-run", "Done", &[]);
    assert_eq!(warned, [format!("the run {build} has no outcome.md")]);
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_text_hides_a_path_on_the_next_line(
        noise in "(/|//|~|\\$HOME|file:|http:|evidence|tmp|\\]\\(|[\"'`<>*_.é“ %]){0,24}",
    ) {
        let text = format!("{noise}\n/tmp/proof.txt\n{noise}");
        prop_assert!(strays(&mut Workspace::default(), &text).contains(&"/tmp/proof.txt".to_owned()));
    }
}

#[test]
fn the_runs_outcome_is_read_and_the_user_is_told() {
    let mut workspace = with_old_run();
    assert_eq!(workspace.mc_ready("99292", "", &[]).notice, None);
    let outcome = format!("{OLD_RUN}/outcome.md");
    workspace.write(
        &outcome,
        "\u{feff}/tmp/a.log\r\n[shot](/tmp/b.png), /tmp/a.log, evidence/01-curl.txt",
    );
    let verdict = workspace.mc_ready("99292", "See /tmp/b.png", &[]);
    let expected = format!(
        "evidence at /tmp/b.png is in /tmp/, where it will get lost
evidence at /tmp/a.log is in /tmp/, where it will get lost; {outcome} cites it"
    );
    assert_eq!((verdict.findings.len(), verdict.notice), (2, Some(expected)));
    assert_eq!(workspace.mc_ready("7", "", &[]).findings, []);

    workspace.cx.extra = json!({"levels": {"stray-evidence": "note"}}).to_string();
    assert_eq!(workspace.mc_ready("99292", "", &[]).notice, None);
}

#[test]
fn of_a_huge_outcome_the_start_is_read() {
    let mut workspace = with_old_run();
    let text = [b"/tmp/a.log \xff".as_slice(), &vec![b'x'; 2 << 20], b" /tmp/b.log"].concat();
    workspace.write(&format!("{OLD_RUN}/outcome.md"), text);
    let findings = workspace.mc_ready("99292", "", &[]).findings;
    assert_eq!(findings.len(), 2);
    assert!(
        findings[0].message.contains("/tmp/a.log") && findings[1].message.ends_with("first 1 MB")
    );
}
