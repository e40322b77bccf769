use super::{check, read, runs};

#[test]
fn launchers_are_listed_and_other_wrappers_seen_through() {
    let rows = [
        ("time nice -n 5 env -u A B=1 timeout -k 1 5 rtk git push", "git push"),
        ("/usr/bin/time -o t rtk proxy make", "make"),
        ("sudo -Eu me make", "sudo -Eu me make; make"),
        ("npx -y -p x prisma@5 db push", "npx -y -p x prisma@5 db push; prisma db push"),
        ("pnpm dlx @a/b@1 c", "pnpm dlx @a/b@1 c; @a/b c"),
        (
            "uv run --with x python -um pip -V",
            "uv run --with x python -um pip -V; python -um pip -V; pip -V",
        ),
        ("python3 tool.py -m pip", "python3 tool.py -m pip"),
        ("bundle exec rails db:drop", "bundle exec rails db:drop; rails db:drop"),
        ("mise x node@22 -- npm i", "mise x node@22 -- npm i; npm i"),
        (
            "harness-host --workspace w exec -- make",
            "harness-host --workspace w exec -- make; make",
        ),
        ("with-env -q make", "with-env -q make; make"),
        ("tools/dev shell -- make", "tools/dev shell -- make; make"),
        ("pnpm add exec; uv pip list", "pnpm add exec; uv pip list"),
        ("command -v rm; sudo -l rm; env; env A=1", "command -v rm; sudo -l rm; env; env A=1"),
        ("export A=1", "export A=1"),
        ("git -C a status", "git -C a status"),
        ("ssh host rm a", "ssh host rm a"),
        ("H=$(which h); $H go \"$X\" *.rs", "which h; $(which h) go $X *.rs"),
        ("git commit -m \"$(cat <<'E'\nA :)\nE\n)\"", "cat; git commit -m A :)"),
    ];
    check(&rows, |line| runs(&read(line)).join("; "));
}

#[test]
fn details_of_the_last_invocation() {
    let rows = [
        ("export A=1; B=2; C=3 env D=$X x", r#"env [["A","1"],["C","3"],["D","$X"]]"#),
        ("A=1 y; x", ""),
        ("psql <<< 'drop table t'", r#"input "drop table t\n""#),
        ("echo a | sudo x", r#"input "a\n""#),
        ("printf %s a | cat | x", r#"input "a""#),
        ("y | x", ""),
        ("echo a | x < file", ""),
        ("x > file", "redirected true"),
        ("x 2> file >&2", ""),
        ("a=$(x)", "redirected true"),
        ("{ x; } | > file", "piped true"),
    ];
    check(&rows, |line| {
        let details = serde_json::json!(read(line).invocations.pop().unwrap().details);
        let set =
            ["env", "input", "piped", "redirected"].map(|key| format!("{key} {}", details[key]));
        set.into_iter()
            .filter(|it| !["[]", "null", "false"].iter().any(|end| it.ends_with(end)))
            .collect()
    });
    assert_eq!(read("git -C s status").invocations[0].cwd.to_str(), Some("/p/s"));
}

#[test]
fn a_status_is_hidden_unless_a_failure_fails_the_line() {
    let shown = [
        "make",
        "make && lint && echo ok",
        "cd x; rm -rf out; make > log 2>&1",
        "set -o pipefail; make | tail",
        "set -e; make; echo done",
        "bash -eo pipefail -c 'make | tail; echo'",
        "cat input | make $(nproc)",
        "make || exit 1; echo ok",
        "make || { echo failed; exit 2; }",
        "make; code=$?; echo done; exit $code",
        "out=$(make) && echo \"$out\"",
        "if [ -f x ]; then npx make; fi",
    ];
    let hidden = [
        "make | tail",
        "make; echo $?",
        "make\nlint",
        "make || true",
        "make && echo ok || echo failed",
        "make &",
        "! make",
        "set -e; make && lint; echo",
        "set -o pipefail; bash -c 'make | tail'",
        "(make || exit 1); echo",
        "if make; then echo ok; fi",
        "out=$(make); echo \"$out\" | tail",
        "for x in a b; do make $x; done",
        "git push 2>&1 | tail",
    ];
    for (lines, expected) in [(&shown[..], false), (&hidden[..], true)] {
        for line in lines {
            let effects = read(line);
            assert_eq!(effects.status_hidden, expected, "{line}");
            let mut makes = effects.invocations.iter().filter(|run| run.program() == "make");
            assert!(makes.next().is_none_or(|run| run.details.shows_status != expected), "{line}");
        }
    }
}
