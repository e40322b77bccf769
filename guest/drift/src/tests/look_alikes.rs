//! Loops that look like sound work, and sound work that looks like a loop.

use harness_policy::testing::{edit, read, shell, tool};
use harness_policy::{Outcome, ToolResult};
use serde_json::json;

use super::{NAMES, after_each_edit, failing_build, tuned};

fn again_and_again(result: ToolResult) -> String {
    tuned(vec![result; 12])
}

#[test]
fn commands_that_succeed_do_not_excuse_each_other_for_ever() {
    let round = |length| tuned((0..30).map(|n| shell(&format!("./{}", n % length)).succeeds("ok")));
    assert_eq!([2, 3, 10].map(round), ["cycling at 7", "cycling at 9", "cycling at 27"]);
}

#[test]
fn a_round_in_which_one_call_brings_news_is_no_cycle() {
    let rebase = |name| {
        let conflict = shell("git rebase --continue").fails(&format!("error: conflict in {name}"));
        [shell("./resolve").succeeds(""), shell("git add -A").succeeds(""), conflict]
    };
    assert_eq!(tuned(NAMES.into_iter().flat_map(rebase)), "quiet");
    let page =
        |name| [tool("click", json!({})).succeeds("ok"), tool("look", json!({})).succeeds(name)];
    assert_eq!(tuned(NAMES.into_iter().flat_map(page)), "quiet");
}

#[test]
fn an_error_that_edits_only_move() {
    let check = |n| shell("tsc").fails(&format!("a.ts({n},5): error TS2304: Cannot find 'foo'."));
    assert_eq!(after_each_edit(check), "failure-spiral at 8");
}

#[test]
fn words_of_waiting_do_not_make_a_poll() {
    let crash = || shell("node a.js ; sleep 2 ; curl localhost").fails("SyntaxError: }\nrefused");
    for result in [
        crash(),
        tool("StructuredOutput", json!({})).fails("Error: does not match the schema"),
        tool("update_status", json!({})).fails("transition not allowed"),
        shell("cargo test").succeeds("running 0 tests\n\ntest result: ok."),
        shell("npm test").succeeds("3 passing\n1 pending"),
        shell("docker ps").ends(Outcome::Unknown, "Cannot connect. Is the docker daemon running?"),
        shell("./health").succeeds("the server is not running"),
        shell("git status").succeeds("interactive rebase in progress"),
        shell("cat todo.md").succeeds("- pending: x"),
    ] {
        let output = result.output.clone();
        assert_eq!(again_and_again(result), "repetition at 4", "{output}");
    }
    let attempt = |name| [edit("a.js", name, "x").succeeds(""), read(name).succeeds(name), crash()];
    assert_eq!(tuned(NAMES.into_iter().flat_map(attempt)), "failure-spiral at 12");
    let paused = |_| [shell("sleep 1").succeeds(""), failing_build()];
    assert_eq!(tuned((0..6).flat_map(paused)), "repetition at 8");
}

#[test]
fn polls_are_known_by_their_command_or_their_file_too() {
    for result in [
        shell("kubectl -n shop get pods | grep web").succeeds("web 0/1 ContainerCreating 5s"),
        shell("cat job/status.json").succeeds("{\"state\": \"pending\"}"),
        shell("sleep 5 ; ./ping").fails("ConnectionRefusedError: [Errno 111]"),
    ] {
        assert_eq!(tuned(vec![result; 50]), "endless-polling at 40");
    }
}

#[test]
fn a_check_may_fail_alike_on_other_code() {
    let between = |step: &dyn Fn(&str) -> ToolResult| {
        tuned(NAMES.into_iter().flat_map(|name| [step(name), failing_build()]))
    };
    assert_eq!(between(&|name| shell("git bisect bad").succeeds(name)), "quiet");
    assert_eq!(between(&|name| shell(&format!("git -C a switch {name}")).succeeds("")), "quiet");
    assert_eq!(between(&|name| tool("Task", json!({"prompt": name})).succeeds("done")), "quiet");
    assert_eq!(between(&|_| shell("git pull").succeeds("Already up to date.")), "cycling at 6");
    let failing = |command: &str| {
        tuned(NAMES.map(|name| shell(&command.replace('#', name)).fails("fatal: broken")))
    };
    assert_eq!(failing("git checkout # && make"), "quiet");
    assert_eq!(failing("git checkout #"), "failure-spiral at 4");
}

#[test]
fn a_time_or_an_id_counts_where_it_is_the_result() {
    let runs = |command: &str, output: &str| {
        tuned((1..9).map(|n| shell(command).succeeds(&output.replace('#', &n.to_string()))))
    };
    assert_eq!(runs("./speed", "time: #00 ms"), "quiet");
    assert_eq!(runs("uuidgen", "a100000#-1234-4abc-8def-123456789abc"), "quiet");
    assert_eq!(runs("cargo bench", "parse a long file: # ms\nprint a long file: 3 ms"), "quiet");
    assert_eq!(runs("tail train.log", "epoch 1 of 9, batch 7, elapsed # s"), "quiet");
    assert_eq!(runs("pytest", "12 passed in 0.#s"), "repetition at 4");
    assert_eq!(runs("./serve", "the server is up again (pid 410#)"), "repetition at 4");
}

#[test]
fn a_no_about_one_target_says_nothing_of_the_next() {
    let each = |command: &str, output| {
        tuned(NAMES.map(|name| shell(&command.replace('#', name)).fails(output)))
    };
    const MISSING: &str = "curl: (22) The requested URL returned error: 404";
    assert_eq!(tuned(NAMES.map(|name| read(name).fails("File does not exist."))), "quiet");
    assert_eq!(each("curl -f localhost/#", MISSING), "quiet");
    assert_eq!(each("diff a/# b/#", "1c1\n< failed\n---\n> passed"), "quiet");
    assert_eq!(each("curl localhost/#", "curl: (7) Failed to connect"), "failure-spiral at 4");
    assert_eq!(
        after_each_edit(|_| shell("curl -f localhost").fails(MISSING)),
        "failure-spiral at 8"
    );
}

#[test]
fn more_shapes_of_failure_where_the_outcome_is_hidden() {
    let program = |output| after_each_edit(|_| shell("./check").ends(Outcome::Unknown, output));
    for output in [
        "running 1 test\ntest result: FAILED. 0 passed; 1 failed",
        "Traceback (most recent call last):\n  raise Missing(name)\nshop.Missing: cart",
        "Unable to open the database",
    ] {
        assert_eq!(program(output), "failure-spiral at 8", "{output}");
    }
    assert_eq!(program("test result: ok. 3 passed; 0 failed"), "quiet");
    let answers = |output| {
        tuned(
            NAMES.map(|name| tool("submit", json!({"text": name})).ends(Outcome::Unknown, output)),
        )
    };
    assert_eq!(answers("The form did not pass validation."), "failure-spiral at 4");
    assert_eq!(answers("Saved, and tested:\n2 failing tests"), "failure-spiral at 4");
    assert_eq!(answers("Saved. You cannot undo this."), "quiet");
}
