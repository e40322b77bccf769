//! Runs made-up lines in real bash, in a scratch folder, and compares what happened with what was read.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use proptest::prelude::*;
use proptest::sample::select;

use crate::events::effects::Effects;
use crate::events::path::{self, Base};
use crate::events::shell::{Known, join, read};

/// Stands in for any program: notes its folder and arguments, and fails if its first is `$FAIL`.
/// It is a function, which every new bash inherits, as a file just written may be too busy to run.
const STUB: &str = r#"() { local IFS=$'\1'; local call="$PWD${1+$IFS}$*"
    # Bash writes each line apart, and the stubs of a pipeline run at once.
    printf '%s\0' "${call//$'\n'/$'\2'}" >> "$LOG"; [ "$1" != "$FAIL" ]; }"#;
/// The only real programs that a line can reach.
const TOOLS: [&str; 7] = ["bash", "cat", "env", "mv", "rm", "tee", "touch"];

struct Scratch {
    folder: tempfile::TempDir,
    work: PathBuf,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("bin")).unwrap();
        let search = std::env::var_os("PATH").unwrap();
        for tool in TOOLS {
            let real =
                std::env::split_paths(&search).map(|it| it.join(tool)).find(|it| it.exists());
            symlink(real.unwrap(), root.join("bin").join(tool)).unwrap();
        }
        for name in ["work/a", "work/b c"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        Self { folder, work: root.join("work") }
    }

    fn read(&self, line: &str) -> Effects {
        let mut effects = Effects::default();
        read(line, Base { cwd: &self.work, home: &self.work }, &Known::default(), &mut effects);
        effects
    }

    /// Also gives the stub's calls, sorted, each as its folder and arguments.
    fn run(&self, line: &str, failing: &str) -> (Output, Vec<Vec<String>>) {
        let (log, bin) = (self.folder.path().join("log"), self.folder.path().join("bin"));
        fs::write(&log, "").unwrap();
        let output = Command::new(bin.join("bash"))
            .args(["--norc", "-c", "--", line])
            .env_clear()
            .envs([("PATH", &bin), ("LOG", &log), ("HOME", &self.work)])
            .envs([("BASH_FUNC_stub%%", STUB), ("FAIL", failing)])
            .current_dir(&self.work)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let log = fs::read_to_string(log).unwrap().replace('\u{2}', "\n");
        let calls = log.split_terminator('\0');
        let mut calls: Vec<_> =
            calls.map(|it| it.split('\u{1}').map(str::to_owned).collect()).collect();
        calls.sort();
        (output, calls)
    }
}

fn stub_calls(effects: &Effects) -> Vec<Vec<String>> {
    let calls = effects.invocations.iter().filter(|run| run.argv[0] == "stub");
    let mut calls: Vec<_> =
        calls.map(|run| [&[path::text(&run.cwd)], &run.argv[1..]].concat()).collect();
    calls.sort();
    calls
}

fn files_in(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { [path].into() }).collect()
}

fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> + Clone {
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn word() -> impl Strategy<Value = String> {
    const PROSE: &[&str] = &[
        "1) ",
        ":(",
        "it's ",
        "\"",
        "`stub no`",
        "$(stub no)",
        "\nstub no\n",
        "; ",
        " > no",
        "# ",
        "${",
        "\\",
        "é",
        "<<E\n",
        "\n EOF\n",
    ];
    const PIECES: &[&str] = &[
        "x",
        "-y",
        "\\ ",
        "''",
        "'$v )'",
        "\"a\\\"\\b\"",
        "$'\\t\\x41\\''",
        "${v}",
        "\"$v\"",
        "${v% *}",
        "\"${v#*n}\"",
        "${v:-no}.",
        "\"$HOME\"",
        "$(echo a  b)",
        "\"`echo \\\"c\\\"`\"",
        "\"$(printf '%s-' 1 2)\"",
        "$(pwd)",
        "x#",
    ];
    prop_oneof![
        3 => soup(PIECES, 4),
        1 => select(&["~/x", "{a,b{1..2}}c", "{08..10}", "{a}", "\\\n"][..]).prop_map(str::to_owned),
        1 => soup(PROSE, 8).prop_map(|text| join([&*text])),
        2 => soup(PROSE, 8).prop_map(|text| format!("\"$(cat <<'EOF'\n{text}\nEOF\n)\"")),
    ]
}

/// Lines in which every command runs and succeeds. Each `ID` becomes a number of its own.
fn line() -> impl Strategy<Value = String> {
    const PLAIN: &[&str] = &[
        "cd ~/a",
        "cd \"$HOME/b c\"",
        "cd ~/a && cd - >/dev/null",
        "pushd ~/a >/dev/null; stub ID; popd >/dev/null",
        "v='new one'",
        "set -e",
        "set -o pipefail",
        "stub ID > fID",
        "touch fID{a,b}",
        "touch gID; rm -f gID",
        "touch gID && mv gID ~/a/hID",
        "env -C ~/a touch fID",
        "echo x | tee fID >/dev/null",
        "{ cat > fID <<E\n$v; stub no\nE\n}",
        "stub ID || exit 3",
        "{ stub ID # ; stub no\n}",
    ];
    let call =
        prop::collection::vec(word(), 0..3).prop_map(|it| format!("stub ID {}", it.join(" ")));
    let leaf = prop_oneof![call, select(PLAIN).prop_map(|it| format!("{{ {it}\n}}"))];
    let leaf = leaf.boxed();
    let tree = leaf.clone().prop_recursive(4, 16, 2, move |inner| {
        (0..13, inner.clone(), inner, leaf.clone()).prop_map(|(form, a, b, leaf)| match form {
            0 | 1 => format!("{a}\n{b}"),
            2 | 3 => format!("{a} && {b}"),
            4 => format!("{{ {a}\n}} >/dev/null | {{ {b}\n}}"),
            5 => format!("( {a}\n); {b}"),
            6 => format!("( if stub ID; then {a}\nfi ); {b}"),
            7 => format!("for i in 1 '2 3'; do stub ID $i; ( {leaf}\n) done; {b}"),
            8 => format!("env A=1 bash -c {}; {b}", join([&*a])),
            9 => format!("eval {}; {b}", join([&*a])),
            10 => format!("out=$( {a}\n); {b}"),
            11 => format!("( case x in y|x) {a}\n;; esac ); {b}"),
            _ => format!("( fnID() {{ stub 0 \"$@\"; {a}\n}}; fnID p 'q r' ); {b}"),
        })
    });
    tree.prop_map(|line| {
        // A command's files share its number, as do a function and its call.
        let mut number = 0;
        let numbered = line.split_inclusive("ID").map(|piece| {
            number += usize::from(piece.ends_with("stub ID") || piece.ends_with("touch gID"));
            match piece.ends_with("fnID") {
                true => piece.replace("ID", ""),
                false => piece.replace("ID", &number.to_string()),
            }
        });
        format!("export v='one two'\n{}", numbered.collect::<String>())
    })
}

proptest! {
    #![proptest_config(crate::events::mutation::seeded())]

    #[test]
    fn a_line_does_just_what_was_read(line in line(), failing: prop::sample::Index) {
        let scratch = Scratch::new();
        let (effects, (output, calls)) = (scratch.read(&line), scratch.run(&line, "none"));
        prop_assert!(output.status.success() && !effects.unread, "{output:?}");
        prop_assert_eq!(stub_calls(&effects), calls);
        let kept = effects.writes.iter().filter(|path| !effects.removes.contains(path));
        prop_assert_eq!(kept.cloned().collect::<BTreeSet<_>>(), files_in(&scratch.work));

        let stubs = effects.invocations.iter().filter(|run| run.argv[0] == "stub" && run.argv[1] != "0");
        let shown: Vec<_> = stubs.filter(|run| run.details.shows_status).collect();
        if !shown.is_empty() {
            let id = &failing.get(&shown).argv[1];
            prop_assert!(!scratch.run(&line, id).0.status.success(), "the failure of {id} is hidden");
        }
    }

    #[test]
    fn quotes_and_heredocs_end_where_bash_ends_them(line in soup(&[
        "\nstub ", "; stub ", " ", "\n", "'", "'", "\"", "\"", "\\", "$(stub ", "$( (stub) ", ")", ")", "`", " #", "$'",
        " <<E ", " <<'E' ", " <<-E ", "\nE\n", "\n\tE\n", "x",
    ], 14)) {
        let (scratch, line) = (Scratch::new(), format!("stub {line}"));
        let (effects, (output, calls)) = (scratch.read(&line), scratch.run(&line, "none"));
        let errors = String::from_utf8_lossy(&output.stderr);
        if errors.lines().all(|error| error.contains("delimited by end-of-file")) {
            let found = stub_calls(&effects).len();
            prop_assert!(found == calls.len() || found < calls.len() && effects.unread, "{effects:?} {calls:?}");
        }
    }
}
