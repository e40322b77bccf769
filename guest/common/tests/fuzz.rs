//! Damages real samples, and gives them to the readers of calls, git commands, outcomes and secrets.
//!
//! The shell, PowerShell and patch readers are the host's, reached through the SDK's fake host, where
//! arithmetic is checked. `PROPTEST_CASES` asks for more cases, and `PROPTEST_RNG_SEED` for others.

use harness_policy::ToolCall;
use harness_policy::testing::{shell, tool};
use policy_common::git::{Git, Line};
use policy_common::{outcome, secrets};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

const LINES: &[&str] = &[
    "cd src && sed -i.bak -e 's/a/b/w out' ./*.rs ../x 2>&1 >>log | tee -a ~/y",
    "sudo -u me env -S 'A=1 timeout -k 1 5' nice -n 3 sh -lc 'rm -rf -- \"$1\"' _ a",
    "for f in {a,b}{01..05..2} {z..x}; do mv \"${f%.c}\" \"${f:1:2}/${f/a/b}${#f}\"; done",
    "cat > a <<-'E' 3<&0\n\trm b\n\tE\ncat <<E >> c\n$(rm d) `rm e` \\$f\nE",
    "f() { local a=$1; shift 2; rm \"$@\" ${a:-b}; return 1; }; f x y z || exit 3",
    "case $a in a|b) rm c;; *) pushd d; popd;& esac; while read -r l; do :; done < <(ls)",
    "if [[ -f a && $b =~ (c|d) ]]; then a=(x 'y z'); rm ${a[1]}; elif ((i++)); then ! :; fi",
    "printf '%s\\t%-5d\\x41\\u00e9\\101%b' a 1 c > d; echo -ne $'\\cA\\U1F600\\xff' >| e",
    "find . -name '*.o' -type f -exec rm {} + -o -delete; echo a b | xargs -n1 -I{} cp {} d/",
    "tar -C d -xzf a.tgz --strip-components=1; unzip -o a.zip -d b; rsync -a --delete a/ b; dd of=c",
    "git apply -p2 <<E\n--- a/x/y\n+++ b/x/y\n@@ -1,2 +1 @@\n-a\n+b\nE\npatch -p1 -d s -i f",
    "git -C d -c alias.p='push -f' p origin +HEAD:refs/heads/main :old --force-with-lease=a:b",
    "git checkout -B next origin/x && git switch - && git branch -m a b; git push -uo x --all",
    "git mv a b; git rm -r --cached c; git restore -s HEAD~1 -- d; cd $(git rev-parse --show-toplevel)",
    "set -euo pipefail; export A=1; eval \"npx -y tsx@4 a\" | head -n 3; echo \"exit=$? ${PIPESTATUS[0]}\"",
    "grep -rn -A3 -e a -f b src; awk -i inplace '{print > \"o\"}' a; perl -pi -e x b; ln -sf a b",
    "uv run --with a python3.12 -m pytest; pnpm exec -- jest; bash <<< 'rm a'; pwsh -c 'del b'",
    r"Remove-Item -Recurse -Path:.\a, 'b''c' -Force; Get-Content a | Out-File ..\b -Append 2>$null",
    "Set-Location s; @'\nx\n'@ | Set-Content \"$env:HOME/`\"${a}$(b)\"; if ($x) { & 'rm' a } <# c #>",
    "New-Item -Path s -Name a -Value @\"\n$b\n\"@; Rename-Item a b; Copy-Item -Dest b a *>> l",
    "apply_patch <<'E'\n*** Begin Patch\n*** Add File: n\n+1\n*** Delete File: d\n*** End Patch\nE",
    "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ f\n k\n-x\n+y\n*** End of File\n*** End Patch",
];

const OUTPUTS: &[&str] = &[
    "\u{1b}[31m=== 1 failed, 12 passed, 3 skipped in 0.52s ===\u{1b}[0m\nexit=1",
    "test a::b ... FAILED\ntest result: FAILED. 3 passed; 1 failed; 0 ignored\nerror[E0308]: x",
    "[ERROR] a.B.c -- Time elapsed: 0.01 s <<< FAILURE!\n[INFO] Tests run: 4, Failures: 1, Errors: 0",
    "web:test:   ● Cart › adds\n  ✕ adds (3 ms)\nTests:  1 failed | 2 passed (3)\n# fail 0",
    "--- FAIL: TestA (0.00s)\nok  \tshop/a\t0.1s\nmake: *** [all] Error 2\nsrc/a.c:1:2: error: x",
    "Traceback (most recent call last):\n  File \"a\", line 1\nKeyError: 'a'\nFAILED (errors=1)",
    "  Failed A.B [12 ms]\nA > b() FAILED\n5 examples, 0 failures\n✖ 3 problems (1 error, 2 warnings)",
    "A=\"ghp_§\" postgres://a:§@h/x Bearer § secret_access_key = §abcd eyJh.eyJ§.§",
    "-----BEGIN RSA PRIVATE KEY-----\\n§§\n§§\n-----END RSA PRIVATE KEY-----\napi_key: 'sk-ant-§'",
];
/// Stands for `§` in an output, so that this file holds nothing shaped like a credential.
const RANDOM: &str = "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi";

#[rustfmt::skip]
const ODD: &[&str] = &[
    "é", "😀", "İ", "\u{a0}", "\u{feff}", "\u{FDD0}", "\u{FDD1}", "\0", "\r", "\n", " ", "''", "'", "\"",
    "\\", "`", "$", "-", "--", "=", ":", "/", "~", "..", "(", ")", "{", "}", "[", "%", "0", "-1",
    "4294967296", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
];

/// A sample in which some spans give way to odd text, to nothing, or to a piece of another sample.
fn damaged(samples: Vec<String>) -> impl Strategy<Value = String> {
    let span = |text: &str, at: Index, length: usize| {
        let start = text.floor_char_boundary(at.index(text.len() + 1));
        start..text.ceil_char_boundary(start.saturating_add(length))
    };
    let piece = (select(samples.clone()), any::<Index>(), 0..40_usize)
        .prop_map(move |(text, at, length)| text[span(&text, at, length)].to_owned());
    let filling = prop_oneof![select(ODD).prop_map(str::to_owned), Just(String::new()), piece];
    let length = select(&[0, 0, 0, 1, 1, 1, 2, 3, 5, 12, usize::MAX][..]);
    let damages = prop::collection::vec((any::<Index>(), length, filling), 1..6);
    (select(samples), damages).prop_map(move |(mut text, damages)| {
        for (at, length, filling) in damages {
            text.replace_range(span(&text, at, length), &filling);
        }
        text
    })
}

fn lines() -> impl Strategy<Value = String> {
    damaged(LINES.iter().map(|&line| line.to_owned()).collect())
}

fn outputs() -> impl Strategy<Value = String> {
    damaged(OUTPUTS.iter().map(|output| output.replace('§', RANDOM)).collect())
}

/// What the contract promises of every call.
fn is_sound(call: &ToolCall) -> bool {
    let folders = call.invocations.iter().map(|run| &run.cwd);
    let is_clean = |path: &String| path.starts_with('/') && !path.split('/').any(|it| it == "..");
    let changed = call.changes.iter().map(|change| &change.path);
    call.reads.iter().chain(&call.writes).chain(folders).all(is_clean)
        && changed.chain(&call.removes()).all(|path| call.writes.contains(path))
        && call.invocations.iter().all(|run| !run.argv.is_empty())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_call_is_still_described_soundly(line in lines()) {
        for name in ["bash", "powershell", "apply_patch"] {
            let call = tool(name, json!({"command": line}));
            prop_assert!(is_sound(&call), "{call:#?}");
        }
    }

    #[test]
    fn what_follows_a_command_does_not_hide_it(line in lines()) {
        for name in ["bash", "powershell"] {
            let call = tool(name, json!({"command": format!("rm /first\n{line}")}));
            prop_assert!(call.writes.first().is_some_and(|path| path == "/first"), "{call:#?}");
        }
    }

    #[test]
    fn only_a_push_updates_a_remote(line in lines()) {
        let runs = shell(&line).invocations;
        let line = Line::on_branch(&runs, "main");
        for (at, run) in runs.iter().enumerate() {
            line.branch_at(at);
            let is_push = Git::of(run).is_some_and(|git| git.subcommand == "push");
            prop_assert!(line.pushes_at(at).is_empty() || is_push);
        }
    }

    #[test]
    fn a_failing_summary_is_seen_after_damaged_output(line in lines(), output in outputs()) {
        outcome::of(&shell(&line).succeeds(&output));
        for line in output.lines() {
            outcome::states_error(line);
            prop_assert!(outcome::red_test(line).is_none_or(|name| line.contains(name)));
        }
        let ended = outcome::of_output(&format!("{output}\n\n1 failed"));
        prop_assert_eq!(ended, harness_policy::Outcome::Failed);
    }

    #[test]
    fn a_token_is_masked_after_damaged_output(output in outputs()) {
        let token = format!("ghp_{}", RANDOM.chars().rev().collect::<String>());
        secrets::find(&output);
        secrets::mask(&output);
        secrets::conceal(&output, &[]);
        let text = format!("{output}\n{token}");
        prop_assert!(!secrets::mask(&text).contains(&token));
        prop_assert!(!secrets::conceal(&text, &[]).unwrap().text.contains(&token));
    }
}
