//! The page as a file, and what no form of the report may show.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{broken_build, call, example, prompt, ran};
use crate::support::{Project, lines};

/// The terminal's text, the JSON and the page, each with what went to stderr.
fn all_forms(project: &Project, flags: &[&str]) -> [String; 3] {
    let run = |more: &[&str]| {
        let output = project.run(&[&["report", "session.jsonl"], flags, more].concat());
        output.stdout + &output.stderr
    };
    [run(&[]), run(&["--json", "--html", "page.html"]), project.read("page.html")]
}

#[test]
fn secrets_are_masked_though_safety_is_off() {
    let project = Project::new();
    let settings = json!({"tokenPrefixes": ["acme_"]});
    project.configure(json!({"policies": {"safety": {"mode": "off", "settings": settings}}}));
    let random = "Zq7Lw2Zr9Tn4Kx8VbJ3mPd6Hs1Yc5Gf0Ae4U";
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        format!("{random}{random}\n").repeat(40)
    );
    let command = format!("curl -H 'Authorization: Bearer {random}' https://example.com");
    let mut events = vec![
        // The title is cut within the token.
        prompt(&format!(
            "Deploy it, as we did on the day before the last release, and do that with ghp_{random}"
        )),
        call("cat .env"),
        ran("cat .env", &format!("DSN={random}"), 1),
        ran(&format!("deploy acme_{random}"), &key, 1),
        ran(&format!("API_KEY={} ghp_{random}", "a".repeat(2_020)), "", 0),
        ran("status", &format!("\x1b[31mPASSWORD\x1b[0m={random}"), 1),
    ];
    events.extend(vec![ran(&command, &format!("Error: token={random} refused"), 1); 4]);
    events.push(json!({"type": "tool_call", "tool": "bash", "turn": format!("ghp_{random}")}));
    project.write("session.jsonl", lines(&events));
    for form in all_forms(&project, &[]) {
        assert!(
            form.contains("Deploy it")
                && form.contains("[redacted]")
                && form.contains("secret-in-output"),
            "{form}"
        );
        assert!(!form.contains(&random[..6]), "{form}");
    }
    assert!(project.read("page.html").contains("Error: token=[redacted] refused"));
}

#[test]
fn no_quotes_leaves_out_all_that_a_session_said() {
    let project = Project::new();
    let mut events = vec![prompt("fix zebra"), call("git push --force origin zebra")];
    events.extend(vec![ran("make zebra", "Error: no zebra", 1); 4]);
    events.push(json!({"type": "tool_call", "tool": "bash", "turn": "zebra"}));
    project.write("session.jsonl", lines(&events));
    assert!(all_forms(&project, &[]).iter().all(|form| form.contains("zebra")));
    for form in all_forms(&project, &["--no-quotes"]) {
        assert!(
            form.contains("force-push") && form.contains("line 7") && !form.contains("zebra"),
            "{form}"
        );
    }
}

#[test]
fn a_sessions_text_cannot_drive_the_terminal() {
    let project = Project::new();
    project.write(
        "a\x1b[2J.jsonl",
        lines(&[vec![prompt("go\x1b]0;title\x07 \u{202e}on")], broken_build(4)].concat()),
    );
    let shown = crate::support::Output::of(
        project.command(&["report", "a\x1b[2J.jsonl"]).env("CLICOLOR_FORCE", "1"),
        "",
    );
    assert!(
        shown.stdout.contains("go \\u{202e}on") && shown.stdout.contains("a\\u{1b}[2J.jsonl"),
        "{shown:?}"
    );
    assert!(!shown.stdout.contains("\x1b[2J") && !shown.stdout.contains("\x1b]"), "{shown:?}");
}

#[test]
fn only_its_owner_can_read_the_page_and_no_other_file_is_replaced() {
    let project = Project::new();
    let (session, page) = (example("pi-search-ranking.jsonl"), project.write("page.html", "old"));
    project.run(&["report", &session, "--html", "page.html"]).ok();
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(project.read("page.html").starts_with("<!doctype html>"));

    project.write("first.jsonl", "precious");
    project
        .run(&["report", "--html", "first.jsonl", &session])
        .fails_with("first.jsonl exists and is no .html file");
    assert_eq!(project.read("first.jsonl"), "precious");
    project
        .run(&["report", &session, "--html", "nowhere/page.html"])
        .fails_with("cannot write nowhere/page.html");
}

#[test]
fn a_thousand_flagged_sessions_fit_in_ten_megabytes() {
    let project = Project::new();
    // Each of these letters takes five bytes in HTML.
    let wide = "<&>".repeat(50);
    let mut events = vec![prompt(&wide)];
    events
        .extend(vec![ran(&format!("make '{wide}'"), &format!("Error: {wide}\n").repeat(3), 1); 5]);
    let session = lines(&events);
    for number in 0..1_000 {
        project.write(format!("past/{number}.jsonl"), &session);
    }
    let size_for = |path: &str| {
        let report: Value = super::report(&project, &[path, "--html", "page.html"]);
        assert_eq!(report["flaggedSessions"], report["sessions"]);
        let page = project.read("page.html");
        assert_eq!(report["sessions"], page.matches("class=\"strip\"").count());
        page.len() - page.find("<tbody").unwrap()
    };
    assert!(size_for("past/0.jsonl") > 10_000, "these would fit without any cut");
    assert!(size_for("past") < 9_900_000);
}

#[test]
fn a_long_session_is_drawn_around_its_findings() {
    let project = Project::new();
    let quiet = |from: usize| {
        (from..from + 700).map(|it| json!({"type": "tool_call", "tool": "bash", "input": {"command": format!("make {it}")}}))
    };
    let events: Vec<Value> = quiet(0).chain([call("git stash clear")]).chain(quiet(700)).collect();
    project.write("session.jsonl", lines(&events));
    let [.., page] = all_forms(&project, &[]);
    assert!(page.contains("aria-label=\"Calls 662 to 741\""), "{page}");
    let shown = ["make 696", "make 697", "make 701", "make 702"].map(|it| page.contains(it));
    assert_eq!(shown, [false, true, true, false]);
}

#[test]
fn an_unchecked_stop_can_be_looked_into_and_a_slip_keeps_the_page() {
    let project = Project::new();
    let edit = json!({"type": "tool_result", "tool": "write", "input": {"path": "cart.ts", "content": ""}});
    let failures = ["grep -q a b", "grep -q c d"].map(|line| super::ran(line, "Exit code 1", 1));
    let events = [&[edit], &failures[..], &[json!({"type": "agent_stop", "message": "Done."})]];
    project.write("session.jsonl", crate::support::lines(&events.concat()));
    let shown = project.run(&["report", "session.jsonl", "--html", "page.html"]).ok().stdout;
    assert!(shown.contains("1 unchecked stop") && shown.contains("session.jsonl"), "{shown}");
    let page = project.read("page.html");
    assert!(page.contains("<b>Unchecked stop</b>") && page.contains("cart.ts"));
    assert!(page.contains("grep -q c d") && !page.contains("as before"));

    project.run(&["report", "slip.jsonl", "--html", "page.html"]).fails_with("slip.jsonl");
    assert!(project.read("page.html") == page);
}
