use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::jobs::{act, eventually, id, show, with_agent};
use crate::support::Project;

const GARDEN: [&str; 4] = ["wiki", "garden", "--foreground", "--json"];

fn with_wiki() -> Project {
    let project = with_agent();
    project.write(
        "wiki/cache.md",
        "---\ntitle: \"The *cache*\"\ntype: concept\n---\n\nSee [[Old-Queue]].\n",
    );
    project.write("wiki/old-queue.md", "# Old queue\n");
    project
}

fn prompt(project: &Project) -> String {
    project.read(project.home.join("prompt"))
}

#[test]
fn a_job_reports_its_changes_and_rebuilds_the_index() {
    let project = with_wiki();
    project.write("wiki/index.md", "# Our wiki\n\nRead this first.\n");
    project.write("wiki/stub.md", "");
    project.write(
        "draft",
        "\u{feff}---\r\ntitle: Locks\r\ntype: trap\r\n---\r\n\r\n[[cache#Keys|keys]] [[nowhere]] `[[code]]`\r\n\r\n```sh\r\n[[ -e x ]]\r\n```\r\n",
    );
    let work = "cd wiki; mkdir archive; mv old-queue.md archive; mv ../draft locks.md; echo more >> cache.md; rm stub.md; touch notes.txt";
    assert_eq!(
        act(&project, work, &GARDEN).ok().json()["wiki"],
        json!({
            "folder": "wiki",
            "created": ["locks.md"],
            "updated": ["cache.md"],
            "archived": ["archive/old-queue.md"],
            "removed": ["stub.md"],
            "brokenLinks": [{"page": "locks.md", "target": "nowhere"}],
        })
    );
    let index = project.read("wiki/index.md");
    assert!(index.starts_with("# Our wiki\n\nRead this first.\n"));
    for part in [
        "## Type: concept\n\n- [[cache]]: The \\*cache\\*\n",
        "## Type: trap\n\n- [[locks]]: Locks\n",
        "## Archived\n\n- [[old-queue]]: Old queue\n",
        "## Broken links\n\n- [[locks]] links to nowhere\n",
    ] {
        assert!(index.contains(part), "{index}");
    }

    let again = act(&project, "", &["wiki", "garden", "--foreground"]).ok();
    assert!(
        again.stderr.contains("wiki: no change\nbroken link: [[nowhere]] in locks.md"),
        "{again:?}"
    );
    assert_eq!(project.read("wiki/index.md"), index);
}

#[test]
fn only_links_that_lead_nowhere_are_broken() {
    let project = with_wiki();
    project.write("wiki/images/flow.png", "");
    project.write("wiki/b/two.md", "");
    let sound = "[[../b/two]] [[./one]] [[/b/two]] ![[flow.png]] [[1]](https://example.com) [[_TOC_]] $[[1,2]]$";
    project.write("wiki/a/one.md", format!("{sound}\n\n$5 for [[../b/three]] (or $6)\n"));
    assert_eq!(
        act(&project, "", &GARDEN).ok().json()["wiki"]["brokenLinks"],
        json!([{"page": "a/one.md", "target": "../b/three"}])
    );
}

#[test]
fn an_index_keeps_its_encoding_and_its_line_ends() {
    let project = with_wiki();
    let index = project.root.join("wiki/index.md");
    for mine in [&b"# Caf\xe9\r\n"[..], b"\xef\xbb\xbf# Ours\r\n"] {
        fs::write(&index, mine).unwrap();
        act(&project, "", &GARDEN).ok();
        let rebuilt = fs::read(&index).unwrap();
        let text = String::from_utf8_lossy(&rebuilt);
        assert!(rebuilt.starts_with(mine) && text.contains("[[old-queue]]"), "{text}");
        assert!(!text.replace("\r\n", "").contains('\n'), "{text:?}");
    }
}

#[test]
fn jobs_queue_in_order_and_one_cancelled_while_queued_never_starts() {
    let project = with_wiki();
    let queue = |script| id(act(&project, script, &["wiki", "garden"]));
    let first = queue("until [ -e go ]; do sleep 0.1; done; echo first >> order");
    let [second, third, fourth] =
        ["echo second >> order", "echo third >> order", "echo fourth >> order"].map(queue);
    eventually(|| show(&project, &first)["status"] == "running");
    assert_eq!(show(&project, &second)["status"], "queued");
    project.run(&["jobs", "cancel", &third]).ok();
    project.write("go", "");
    project.run(&["jobs", "attach", &fourth]).ok();
    assert_eq!(project.read("order"), "first\nsecond\nfourth\n");
    let third = show(&project, &third);
    assert!(third["status"] == "cancelled" && third["startedAt"].is_null(), "{third}");
}

#[test]
fn an_index_that_cannot_be_rebuilt_fails_the_job_and_harms_nothing() {
    let project = with_wiki();
    let outside = project.write(project.home.join("notes.md"), "mine");
    symlink(&outside, project.root.join("wiki/index.md")).unwrap();
    let ended = act(&project, "touch wiki/new.md", &GARDEN).fails_with("is a link");
    assert_eq!(ended.json()["wiki"]["created"], json!(["new.md"]));
    assert_eq!(
        (&ended.json()["status"], project.read(outside)),
        (&json!("failed"), "mine".to_owned())
    );
}

#[test]
fn init_waits_for_its_job_and_builds_on_pages_only_when_forced() {
    let project = with_agent();
    act(&project, "", &["wiki", "garden"]).fails_with("there is no wiki in wiki");
    project.write(".harness/config.json", r#"{"wiki": {"folder": "docs/memory"}}"#);
    for filed in ["hot.md", "consensus/l4-login.md", "runs/1a2b.md"] {
        project.write(format!("docs/memory/{filed}"), "# Filed\n");
    }
    let built =
        act(&project, "echo '# Overview' > docs/memory/overview.md", &["wiki", "init"]).ok();
    assert!(built.stderr.contains("created: overview.md"), "{built:?}");
    act(&project, "", &["wiki", "init"]).fails_with("docs/memory has 1 page already");
    act(&project, "", &["wiki", "init", "--force"]).ok();
}

#[test]
fn one_setting_names_the_folder_for_the_wikis_jobs_and_the_pipeline() {
    let released = json!({"policies": {"pipeline": {"settings": {"wiki": "docs/memory"}}}});
    for config in [json!({"wiki": {"folder": "docs/memory"}}), released] {
        let project = with_agent();
        project.configure(config);
        act(&project, "", &["wiki", "garden", "--yes"]).fails_with("no wiki in docs/memory");
        let write = |path| json!({"type": "tool_call", "tool": "write", "input": {"path": path}});
        let start = json!({"type": "before_agent_start", "prompt": "/harness greet"});
        let verdicts = project.replay(&[start, write("docs/memory/a.md"), write("wiki/a.md")]);
        assert_eq!([&verdicts[1]["decision"], &verdicts[2]["decision"]], ["pass", "block"]);
    }
}

#[test]
fn a_project_cannot_put_its_wiki_outside_the_workspace() {
    let project = with_agent();
    symlink(&project.home, project.root.join("link")).unwrap();
    for folder in ["../elsewhere", "~/notes", "link/notes", ".", ".git/hooks"] {
        project.write(".harness/config.json", json!({"wiki": {"folder": folder}}).to_string());
        act(&project, "", &["wiki", "init"]).fails_with("must be a folder inside the workspace");
    }
}

#[test]
fn prompts_are_joined_and_overridden_only_from_inside_their_folder() {
    let project = with_wiki();
    project.write(".harness/prompts/base/notability.md", "\u{feff}# Only bugs\r\n");
    project.write("design.txt", "");
    act(&project, "", &["wiki", "ingest", "design.txt", "--foreground"]).ok();
    let sent = prompt(&project);
    let titles: Vec<_> =
        sent.split("\n\n---\n\n").map(|part| part.lines().next().unwrap()).collect();
    let expected = [
        "# What the wiki is for",
        "# Only bugs",
        "# How a page is written",
        "# Absorb new material",
        "# This job",
    ];
    assert_eq!(titles, expected);
    assert!(sent.ends_with(&format!("- {:?}", project.root.join("design.txt"))), "{sent}");

    project.write(".harness/prompts/operations/links.md", "Mend links only.");
    let garden = |name| act(&project, "", &["wiki", "garden", "--foreground", "--prompt", name]);
    garden("operations/links").ok();
    assert!(prompt(&project).contains("Mend links only."));
    symlink(project.root.join("design.txt"), project.root.join(".harness/prompts/link.md"))
        .unwrap();
    garden("link").fails_with("leads out of the prompts folder");
    garden("base/../../secret").fails_with("is no prompt's name");
    garden("/secret").fails_with("is no prompt's name");
    garden("absent").fails_with("there is no prompt");
    act(&project, "", &["wiki", "ingest", "absent.txt"]).fails_with("cannot read absent.txt");
}

#[test]
fn capture_finds_this_projects_transcripts() {
    let project = with_wiki();
    act(&project, "", &GARDEN).ok();
    let here = json!({"cwd": project.root});
    for (path, days_old, line) in [
        (".claude/projects/p/own-session.jsonl", 0, &here),
        (
            ".claude/projects/p/other.jsonl",
            0,
            &json!({"cwd": format!("{}-two", project.root.display())}),
        ),
        (".claude/projects/p/aaa/subagents/agent-1.jsonl", 0, &here),
        (".claude/projects/p/aaa.jsonl", 1, &json!({"cwd": project.root.join("src")})),
        (".codex/sessions/2026/05/01/rollout-bbb.jsonl", 3, &json!({"payload": here})),
        (".pi/agent/sessions/p/time_ccc.jsonl", 9, &here),
    ] {
        let file = project.write(project.home.join(path), format!("{{}}\n{line}\n"));
        let then = SystemTime::now() - Duration::from_secs(days_old * 24 * 60 * 60);
        File::open(file).unwrap().set_modified(then).unwrap();
    }
    let capture = |flags: &[&str]| {
        act(&project, "", &[&["wiki", "capture", "--foreground", "--json"], flags].concat())
    };
    for (flags, expected) in [
        (&[][..], &["aaa"][..]),
        (&["--all"], &["aaa", "rollout-bbb", "time_ccc"]),
        (&["--all-apps", "--all", "--yes"], &["aaa", "rollout-bbb", "time_ccc"]),
        (&["--limit", "2"], &["aaa", "rollout-bbb"]),
        (&["--since", "1w"], &["aaa", "rollout-bbb"]),
        (&["--since", "2001-01-01", "--app", "pi"], &["time_ccc"]),
        (&["--session", "bbb"], &["rollout-bbb"]),
        (&["wiki/cache.md"], &["cache"]),
    ] {
        let record = capture(flags).ok().json();
        let paths = record["spec"]["metadata"]["targetPaths"].as_array().unwrap().iter();
        let names: Vec<_> =
            paths.map(|path| Path::new(path.as_str().unwrap()).file_stem().unwrap()).collect();
        assert_eq!(names, expected, "{flags:?}");
    }
    capture(&["--session", "other"]).fails_with("no transcript of");
    capture(&["--since", "lately"]).fails_with("use a time such as");
    assert_eq!(fs::read_dir(project.root.join(".harness/runs")).unwrap().count(), 2 * 9 + 1);
}
