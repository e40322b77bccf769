//! Checks that must pass. Their lines are not run: each result is given.

use super::*;

const PASSED: &str = " Test Files  2 passed (2)\n      Tests  9 passed (9)\n";
const FAILED: &str = " Test Files  1 failed | 1 passed (2)\n      Tests  1 failed | 8 passed (9)\n";

impl House {
    fn checks(&mut self, line: &str, output: &str, exit_code: Option<i32>) {
        let result = json!({"output": output, "exit_code": exit_code});
        self.completes("bash", json!({"command": line}), "", result);
    }
}

#[test]
fn a_check_counts_by_its_status_or_else_by_its_output() {
    let mut house = House::new(EXAMPLE);
    for (line, output, exit_code, advice) in [
        ("pnpm test", "", Some(0), None),
        ("CI=1 pnpm run test -- --bail", "", Some(0), None),
        ("npx vitest run", "", Some(0), None),
        ("pnpm test 2>&1 | tail -5", PASSED, Some(0), None),
        ("pnpm test; echo \"exit=$?\"", "exit=0\n", Some(0), None),
        ("set -o pipefail; pnpm test | tail", "", Some(0), None),
        ("pnpm test && ./deploy", PASSED, Some(1), None),
        ("pnpm test", PASSED, None, None),
        ("pnpm test", PASSED, Some(1), Some("its last run failed")),
        ("pnpm test 2>&1 | tail -5", FAILED, Some(0), Some("its last run failed")),
        ("pnpm test || true", FAILED, Some(0), Some("its last run failed")),
        ("pnpm test | grep -c ok", "3\n", Some(0), Some("run `pnpm test` alone")),
        ("pnpm test", "", None, Some("harness-host exec -- pnpm test")),
        ("echo pnpm test", PASSED, Some(0), Some("before you stop, run `pnpm test`")),
        ("pnpm test --help", "", Some(0), Some("run `pnpm test`")),
        ("cd / && pnpm test", "", Some(0), Some("run `pnpm test`")),
        ("pnpm test && sed -i s/a/b/ src/a.ts", "", Some(0), Some("run `pnpm test`")),
        ("sed -i s/a/b/ src/a.ts && pnpm test", "", Some(0), None),
    ] {
        house.prompt();
        house.writes("src/a.ts", "b");
        house.checks(line, output, exit_code);
        println!("{line}");
        match advice {
            Some(advice) => says(house.stop("Done."), "reason", advice),
            None => is_quiet(house.stop("Done.")),
        }
    }
}

#[test]
fn strict_takes_only_the_checks_own_status() {
    let mut house = House::new("[rule.tests]\nrequire = 'pnpm test'\nstrict = true");
    house.writes("README.md", "b");
    house.checks("pnpm test | tail", PASSED, Some(0));
    let started = json!({"output": "Running in the background", "is_error": false});
    house.completes(
        "Bash",
        json!({"command": "pnpm test", "run_in_background": true}),
        "",
        started,
    );
    says(house.stop("Done."), "reason", "its exit status was hidden");
    house.checks("pnpm test", "", Some(0));
    is_quiet(house.runs("echo x > out.log"));
    is_quiet(house.stop("Done."));
}

#[test]
fn only_the_agents_edits_of_the_named_files_make_it_due() {
    let mut house = House::new(EXAMPLE);
    house.writes("README.md", "b");
    house.user("echo user >> src/a.ts");
    house.script("node lint.js", "");
    is_quiet(house.stop("Done."));
    house.script("node rename.js", "echo x >> src/a.ts");
    says(house.stop("Done."), "reason", "since `src/a.ts` changed");
    house.script("node rename.js && pnpm test", "echo x >> src/a.ts");
    is_quiet(house.stop("Done."));
    house.script("pnpm test && node rename.js", "echo x >> src/a.ts");
    says(house.stop("Done."), "reason", "tests-pass");
}

#[test]
fn send_backs_end_and_an_answer_is_left_alone() {
    let mut house = House::new(EXAMPLE);
    house.writes("src/a.ts", "b");
    for message in [
        "Which port should it use?",
        "Two ways. Which?\n\n1. Keep it\n2. Drop it",
        "Please confirm the name.",
    ] {
        is_quiet(house.stop(message));
    }
    says(house.stop("Why did it fail? A typo.\n\nI now use `a ? b : c`."), "reason", "pnpm test");
    says(house.stop("Done. Is there anything else?"), "reason", "pnpm test");
    says(house.stop("Done."), "notice", "tests-pass");
    house.prompt();
    house.runs("cat src/a.ts");
    is_quiet(house.stop("It holds one letter."));
    says(house.shell("git push"), "reason", "before `git push`, run `pnpm test`");
}

#[test]
fn a_command_or_a_hand_in_waits_for_the_check() {
    let mut house =
        House::new("[rule.tests]\nrequire = 'pnpm test'\nbefore = ['git push', 'mc-ready']");
    let ready = json!({"type": "mc-ready", "task": "1", "outcome": "Done."});
    is_quiet(house.shell("git push > push.txt"));
    assert_eq!(broken(&house.shell("sed -i s/a/b/ src/a.ts && git push")), ["tests"]);
    house.writes("src/a.ts", "b");
    is_quiet(house.stop("Done."));
    is_quiet(house.shell("pnpm test && git push"));
    for line in ["pnpm test; git push", "pnpm test | tail && git push", "git push && pnpm test"] {
        assert_eq!(broken(&house.shell(line)), ["tests"], "{line}");
    }
    says(house.send(ready.clone()), "reason", "before you hand the task in");
    house.checks("pnpm test", "", Some(0));
    is_quiet(house.shell("git push"));
    is_quiet(house.send(ready));
}

#[test]
fn a_replay_follows_edits_and_checks_without_git() {
    let result = |tool, input| json!({"type": "tool_result", "tool": tool, "input": input, "output": "", "exit_code": 0});
    let stop = json!({"type": "agent_stop", "message": "Done."});
    let edit = result("write", json!({"path": "src/a.ts", "content": "b"}));
    let events = [edit, stop.clone(), result("bash", json!({"command": "pnpm test"})), stop];
    let verdicts = House::new(EXAMPLE).project.replay(&events);
    assert_eq!(
        verdicts.iter().map(broken).collect::<Vec<_>>(),
        [vec![], vec!["tests-pass"], vec![], vec![]]
    );
}

#[test]
fn a_subagents_edit_falls_due_to_its_parent() {
    let mut house = House::new(EXAMPLE);
    let input = json!({"path": "src/a.ts", "content": "b"});
    house.send(json!({"type": "tool_result", "agent": "sub", "tool": "write", "input": input, "output": ""}));
    is_quiet(house.send(json!({"type": "agent_stop", "agent": "sub", "message": "Done."})));
    says(house.stop("Done."), "reason", "pnpm test");
}

#[test]
fn an_edit_by_a_failing_check_or_after_a_passing_one_makes_it_due() {
    for (line, exit_code, is_due) in [
        ("pnpm lint --fix", 0, false),
        ("pnpm lint --fix", 1, true),
        ("pnpm lint && git apply x.patch", 0, true),
        ("pnpm lint && git ls-files | xargs sed -i s/a/z/", 0, true),
    ] {
        let mut house = House::new("[rule.lint]\nrequire = 'pnpm lint'\nafter = 'src/**'");
        house.prompt();
        let result = json!({"output": "", "exit_code": exit_code});
        house.completes("bash", json!({"command": line}), "echo z >> src/a.ts", result);
        assert_eq!(house.stop("Done.")["decision"] == "block", is_due, "{line}: {exit_code}");
    }
}
