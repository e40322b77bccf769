//! Which transcripts `report` finds by itself.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::report;
use crate::support::{Project, repository};

/// Puts a harness's captured transcript where it keeps them, as if the session had run in `cwd`.
fn keep(project: &Project, harness: &str, place: &str, cwd: &Path) {
    let captured = repository(&format!("tests/cli/fixtures/transcripts/{harness}.jsonl"));
    let text =
        fs::read_to_string(captured).unwrap().replace("/home/user/project", cwd.to_str().unwrap());
    project.write(project.home.join(place), text);
}

#[test]
fn this_projects_sessions_come_from_every_harness() {
    let project = Project::new();
    let none = project.run(&["report"]).ok();
    assert!(none.stdout.is_empty() && none.stderr.contains("report --all"), "{none:?}");

    let (root, slug) = (&project.root, project.root.to_str().unwrap().replace(['/', '.'], "-"));
    keep(&project, "claude", ".claude/projects/p/a.jsonl", &root.join("web"));
    keep(&project, "codex", ".codex/sessions/2026/01/02/a.jsonl", root);
    keep(&project, "pi", ".pi/agent/sessions/p/a.jsonl", root);
    keep(&project, "copilot", ".copilot/session-state/id/events.jsonl", root);
    keep(&project, "gemini", ".gemini/tmp/p/chats/session-a.jsonl", root);
    project.write(project.home.join(".gemini/tmp/p/.project_root"), root.to_str().unwrap());
    keep(
        &project,
        "cursor",
        &format!(".cursor/projects/{}/agent-transcripts/a/a.jsonl", &slug[1..]),
        root,
    );
    keep(&project, "claude", ".claude/projects/p/other.jsonl", &root.with_extension("old"));
    project.write("vendor/lib/.git/HEAD", "");
    keep(&project, "claude", ".claude/projects/p/nested.jsonl", &root.join("vendor/lib"));

    let mut expected =
        json!({"claude": 1, "codex": 1, "copilot": 1, "cursor": 1, "gemini": 1, "pi": 1});
    assert_eq!(report(&project, &[])["harnesses"], expected);
    expected["claude"] = 3.into();
    assert_eq!(report(&project, &["--all"])["harnesses"], expected);

    fs::create_dir_all(project.home.join(".config/opencode")).unwrap();
    assert!(project.run(&["report"]).ok().stderr.contains("OpenCode keeps no transcript files"));
}

#[test]
fn a_worktrees_sessions_and_compressed_ones_are_found() {
    let project = Project::new();
    let script = "git init -q && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m Start \
        && git worktree add -q ../other";
    let mut shell = Command::new("sh");
    assert!(
        shell
            .args(["-c", script])
            .current_dir(&project.root)
            .env("HOME", &project.home)
            .status()
            .unwrap()
            .success()
    );
    keep(&project, "pi", "plain.jsonl", &project.root.with_file_name("other"));
    let plain = fs::read(project.home.join("plain.jsonl")).unwrap();
    // A Zstandard frame with a window of 1 MB, and one block that is stored as it is.
    let block = &((plain.len() as u32) << 3 | 1).to_le_bytes()[..3];
    let frame = [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x50], block, &plain].concat();
    project.write(project.home.join(".pi/agent/sessions/p/a.jsonl.zst"), frame);
    assert_eq!(report(&project, &[])["harnesses"], json!({"pi": 1}));
}

#[test]
fn what_cannot_be_placed_or_opened_is_named_and_a_file_counts_once() {
    let project = Project::new();
    keep(&project, "claude", ".claude/projects/p/a.jsonl", &project.root);
    let folder = project.home.join(".claude/projects/p");
    let twice = [folder.to_str().unwrap(), "../home/.claude/projects/p/a.jsonl"];
    assert_eq!(report(&project, &twice)["sessions"], 1);

    project.write(project.home.join(".pi/agent/sessions/p/torn.jsonl"), "{\"type\": \"sess\n");
    let read = project.run(&["report", "--json"]).fails_with("torn.jsonl to tell its project");
    assert_eq!(read.json()["sessions"], 1);
    std::os::unix::fs::symlink("nowhere", folder.join("gone.jsonl")).unwrap();
    project.run(&["report", twice[0]]).fails_with("gone.jsonl");
}
