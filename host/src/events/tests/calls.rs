use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::events::call::Call;
use crate::events::effects::{Change, Effects};
use crate::events::path::{self, Base};
use crate::events::{EventKind, ready, shell};

fn describe(tool: &str, input: Value) -> Call {
    Call::describe(tool, &input, Base { cwd: Path::new("/p"), home: Path::new("/h") })
}

fn shell(line: &str) -> Effects {
    describe("Bash", json!({"command": line})).effects
}

fn joined(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path::text(path)).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_harness_names_the_same_file() {
    for (tool, input) in [
        ("edit", json!({"path": "@~/a", "edits": [{"oldText": "x\n", "newText": "y\n"}]})),
        (
            "MultiEdit",
            json!({"file_path": "/p/../h/a", "edits": [{"old_string": "x\n", "new_string": "y\n"}]}),
        ),
        (
            "apply_patch",
            json!({"command": "*** Begin Patch\r\n*** Update File: ../h/a\r\n@@\r\n-x\r\n+y\r\n*** End Patch"}),
        ),
        (
            "exec_command",
            json!({"workdir": "/h", "cmd": "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End Patch\nE"}),
        ),
    ] {
        let effects = describe(tool, input).effects;
        assert_eq!(joined(&effects.writes), "/h/a", "{tool}");
        assert_eq!(
            effects.changes,
            [Change { path: "/h/a".into(), old: Some("x\n".into()), new: "y\n".into() }]
        );
    }
}

#[test]
fn a_patch_writes_what_it_adds_moves_and_deletes() {
    let patch = "*** Begin Patch\n*** Add File: n\n+1\n*** Update File: a\n*** Move to: b\n@@\n k\n-x\n@@ f\n+y\n*** Delete File: d\n*** End Patch";
    let effects = describe("apply_patch", json!(patch)).effects;
    assert_eq!(joined(&effects.writes), "/p/n /p/a /p/b /p/d");
    assert_eq!(joined(&effects.removes), "/p/a /p/d");
    let changes: Vec<_> =
        effects.changes.iter().map(|change| (change.old.as_deref(), change.new.as_str())).collect();
    assert_eq!(changes, [(None, "1\n"), (Some("k\nx\n"), "k\n"), (Some(""), "y\n")]);
}

#[test]
fn only_a_command_that_runs_hands_a_task_in() {
    let pattern = ["mc.js".to_owned(), "ready".to_owned()];
    let ready =
        |line| shell(line).invocations.iter().find_map(|run| ready::recognise(&pattern, run));
    let expected = EventKind::McReady {
        task: "7".into(),
        outcome: "all done".into(),
        evidence: vec!["/e".into()],
    };
    for line in [
        "node ~/system/tools/mc.js ready 7 \"all done\" --evidence /e --actor me",
        "cd x && ./mc.js ready --force 7 'all done' --evidence=/e",
        "npx tsx mc.js ready 7 all done --evidence /e",
        "npx -y tsx@4 --tsconfig t.json mc.js ready 7 'all done' --evidence /e",
        "node --import tsx mc.js ready --actor me 7 'all done' --evidence /e",
        "mc.js ready -a agent2 --evidence /e 7 --outcome 'all done'",
        "mc.js ready --unheard-of 7 'all done' --evidence /e",
        "mc.js ready 7 --unheard-of 'all done' --evidence /e",
        "mc.js --db tasks.db --json ready 7 'all done' --evidence /e",
        "T=7; uv run python3.12 mc.js ready $T 'all done' --evidence /e",
    ] {
        assert_eq!(ready(line).as_ref(), Some(&expected), "{line}");
    }
    for line in [
        "echo mc.js ready 7",
        "git commit -m 'mc.js ready 7'",
        "node mc.js show 7",
        "mc.js ready --help",
        "mc.js show ready 7",
        "node lint.js mc.js ready 7",
        "node --check mc.js ready 7",
    ] {
        assert_eq!(ready(line), None, "{line}");
    }
    for (line, id) in [
        ("mc.js ready $MC_ACTIVE_TASK done", "$MC_ACTIVE_TASK"),
        ("mc.js ready --actor me \"${TASK}\" done", "${TASK}"),
        ("mc.js ready --actor me login 'fixed 2 bugs'", "login"),
    ] {
        assert!(
            matches!(ready(line), Some(EventKind::McReady { task, .. }) if task == id),
            "{line}"
        );
    }
}

fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::events::mutation::seeded())]

    #[test]
    fn any_shell_line_gives_absolute_paths(line in soup(&[
        " ", "\n", "'", "\"", "\\", "$", "(", ")", "{", "}", "`", "<<", "<<-", "E", ">", "<", "&", "|", ";", "é", "~", "/", "..",
        "=", "-", "-i", "#", "[[", "]]", "99999999999", "a", "cd ", "cp ", "sed ", "env ", "sh -c ", "if ", "then ", "fi", "case ",
        "$(", "${", "$((", "''", "\t", "\nE\n", ",", "a=", "$a", "for a in ", "do ", "done", "rm ", "xargs ", "find ", "-exec ",
        "git ", "-C ", "printf ", "%", "npx ", "eval ", "export ", "@", "\u{FDD0}", "\u{FDD1}", "0", "pwsh -c ", "tar ",
    ])) {
        let mut effects = shell(&line);
        let base = Base { cwd: Path::new("/p"), home: Path::new("/h") };
        shell::read_powershell(&line, base, &shell::Known::default(), &mut effects);
        let folders = effects.invocations.iter().map(|run| &run.cwd);
        prop_assert!(effects.reads.iter().chain(&effects.writes).chain(folders).all(|path| path.is_absolute()));
        prop_assert!(effects.removes.iter().all(|path| effects.writes.contains(path)));
    }

    #[test]
    fn a_task_that_is_handed_in_is_a_word_of_the_line(words in soup(&[
        " ", " ", " ", "ready ", "mc.js ", "--evidence", "--outcome", "--force", "-a", "--", "=", "7", "é", "'' ", "run ",
    ]), start in prop::sample::select(&["mc.js ", "mc.js ready ", "node "][..])) {
        let pattern = ["mc.js".to_owned(), "ready".to_owned()];
        for run in shell(&format!("{start}{words}")).invocations {
            if let Some(EventKind::McReady { task, .. }) = ready::recognise(&pattern, &run) {
                prop_assert!(run.argv[2..].contains(&task));
            }
        }
    }

    #[test]
    fn any_patch_changes_only_files_that_it_writes(patch in soup(&[
        "*** Begin Patch", "*** End Patch", "*** Add File: ", "*** Update File: ", "*** Move to: ", "*** Delete File: ",
        "\n", "\n", "\r\n", "@@", "+", "-", " ", "é", "a", "../",
    ])) {
        let effects = describe("apply_patch", json!(patch)).effects;
        prop_assert!(effects.changes.iter().all(|change| change.path.is_absolute() && effects.writes.contains(&change.path)));
    }
}
