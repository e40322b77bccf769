use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::events::{EventKind, ready};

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
    let changes: Vec<_> =
        effects.changes.iter().map(|change| (change.old.as_deref(), change.new.as_str())).collect();
    assert_eq!(changes, [(None, "1\n"), (Some("k\nx\n"), "k\n"), (Some(""), "y\n")]);
}

#[test]
fn shell_lines_read_and_write() {
    for (line, reads, writes) in [
        ("make 2>&1 >/dev/null | tee -a 'my log'", "", "/p/my log"),
        ("echo 'a > b' \"c > $HOME\" # > d", "", ""),
        (
            "cd sub && sort <in >>\"$HOME/out\"; (cd /x; rm -rf y); touch z",
            "/p/sub/in",
            "/h/out /x/y /p/sub/z",
        ),
        ("sudo -u me env A=1 bash -lc 'cp a b ~/Public/'", "/p/a /p/b", "/h/Public/a /h/Public/b"),
        ("F=out.txt; echo $(head -n 3 in) &> ${F}; echo > $UNSET/x", "/p/in", "/p/out.txt"),
        (
            "sed -i '' s/a/b/ f; sed -n 1p g; grep -A 2 word h; mv x y",
            "/p/g /p/h",
            "/p/f /p/y /p/x",
        ),
        ("if true; then for f in a; do rm $f; done; fi", "", "/p/a"),
        ("cat <<E > doc\nrm -rf /\nE", "", "/p/doc"),
        ("echo x > first\nif then (", "", "/p/first"),
        ("cd s; echo 1735000000000>stamp; rm 99999999999", "", "/p/s/stamp /p/s/99999999999"),
        ("echo ~+99999999999999999999999; rm a", "", "/p/a"),
        ("rm a; : <<'' x \\", "", "/p/a"),
        ("rm a; )${\nE\n<<-''&}\"$$(", "", "/p/a"),
        ("harness-host exec -- rm a", "", "/p/a"),
    ] {
        let effects = shell(line);
        assert_eq!(
            (joined(&effects.reads).as_str(), joined(&effects.writes).as_str()),
            (reads, writes),
            "{line}"
        );
    }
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
    ] {
        assert_eq!(ready(line).as_ref(), Some(&expected), "{line}");
    }
    for line in [
        "echo mc.js ready 7",
        "git commit -m 'mc.js ready 7'",
        "node mc.js show 7",
        "mc.js ready --help",
    ] {
        assert_eq!(ready(line), None, "{line}");
    }
}

#[test]
fn deep_nesting_still_shows_the_first_command() {
    for (open, close) in [
        ("(", ")"),
        ("$(", ")"),
        ("${a:-", "}"),
        ("$((", "))"),
        ("{ ", "; }"),
        ("\"$(", ")\""),
        ("[[ ( ", " ) ]]"),
        ("! ", ""),
        ("eval ", ""),
    ] {
        for depth in [7, 40, 300, 50_000] {
            for close in [close, ""] {
                let effects =
                    shell(&format!("rm a; {}x{}", open.repeat(depth), close.repeat(depth)));
                assert_eq!(joined(&effects.writes), "/p/a", "{open} {depth}");
            }
        }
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
        "$(", "${", "$((", "''", "\t", "\nE\n",
    ])) {
        let effects = shell(&line);
        prop_assert!(effects.reads.iter().chain(&effects.writes).all(|path| path.is_absolute()));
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
