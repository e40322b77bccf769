//! One failure under an output that varies, and progress under one that hardly does.

use harness_policy::testing::{edit, shell};

use super::{NAMES, after_each_edit, tuned};

#[test]
fn a_test_that_stays_red_while_debug_lines_and_the_filter_vary() {
    let run = |n: usize| {
        let (filter, other) = if n < 2 { ("", "FAILED a.py::test_tax\n") } else { (NAMES[n], "") };
        let output = format!("saw {}\nE  assert total\n{other}FAILED a.py::test_sum", NAMES[n]);
        shell(&format!("pytest {filter}")).fails(&output)
    };
    assert_eq!(after_each_edit(run), "failure-spiral at 10");
}

#[test]
fn fewer_red_tests_or_a_new_reason_are_progress() {
    let red =
        |n: usize| NAMES[n..].iter().map(|name| format!("FAILED {name}\n")).collect::<String>();
    assert_eq!(after_each_edit(|n| shell("pytest").fails(&red(n))), "quiet");
    assert_eq!(after_each_edit(|n| shell(&format!("pytest -n{n}")).fails(&red(n))), "quiet");
    let last_lines = |n: usize| format!("FAILED omega\n{} failed", 9 - n);
    assert_eq!(after_each_edit(|n| shell("pytest").fails(&last_lines(n))), "quiet");
    let reason = |n: usize| format!("a_test.go:9: no {}\n--- FAIL: TestAll (0.1s)\nFAIL", NAMES[n]);
    assert_eq!(after_each_edit(|n| shell("go test").fails(&reason(n))), "quiet");
}

#[test]
fn tests_of_one_file_that_fail_in_turn_are_progress() {
    for suite in ["Cart › ", ""] {
        let run = |name: &str, log: &str| {
            let error = "expect(received).toBe(expected) // Object.is equality\nTests: 1 failed";
            shell("jest").fails(&format!("{log}\nFAIL src/a.test.js\n  ● {suite}{name}\n{error}"))
        };
        assert_eq!(after_each_edit(|n| run(NAMES[n], "")), "quiet");
        assert_eq!(after_each_edit(|n| run("adds", NAMES[n])), "failure-spiral at 10");
    }
}

#[test]
fn with_no_name_found_the_errors_and_the_count_tell_a_failure() {
    for report in [
        "1) Failure:\nCartTest#total [c.rb:5]:\nExpected: 9\nActual: @\n3 runs, 1 failures",
        "2 passing\n1 failing\n1) Cart totals:\nAssertionError: expected @ to equal 9",
        "@ passing\n1 failing\n1) Cart totals:\nAssertionError: no total",
        "[ERROR] CartTest.total:12 expected: <9> but was: <@>\n[ERROR] Tests run: 3, Failures: 1",
    ] {
        let run = |n: usize, value: usize| {
            let report = report.replace('@', &value.to_string());
            shell("./test").fails(&format!("saw {}\n{report}", NAMES[n]))
        };
        assert_eq!(after_each_edit(|n| run(n, 3)), "failure-spiral at 10", "{report}");
        assert_eq!(after_each_edit(|n| run(n, n)), "quiet", "{report}");
    }
}

#[test]
fn a_linters_closing_words_are_no_test() {
    let lint = |n: usize| format!("{} is unused\n  × Some errors were emitted.", NAMES[n]);
    assert_eq!(after_each_edit(|n| shell("lint").fails(&lint(n))), "quiet");
}

#[test]
fn a_number_beside_an_error_is_no_news_but_one_in_it_is_after_an_edit() {
    let run = |text: &str, n: usize| shell("./ship").fails(&text.replace('@', &n.to_string()));
    let (beside, within) = ("run @ begins\nError: no key", "Error: expected 9 rows, got @ rows");
    for text in [beside, within] {
        assert_eq!(tuned((0..6).map(|n| run(text, n))), "failure-spiral at 4", "{text}");
    }
    assert_eq!(after_each_edit(|n| run(beside, n)), "failure-spiral at 10");
    assert_eq!(after_each_edit(|n| run(within, n)), "quiet");
}

#[test]
fn more_copies_of_an_error_are_that_error_and_fewer_are_progress() {
    let copies = |count: usize| shell("./start").fails(&"Error: no table\n".repeat(count));
    assert_eq!(tuned((1..7).map(copies)), "failure-spiral at 4");
    assert_eq!(after_each_edit(|n| copies(9 - n)), "quiet");
}

#[test]
fn a_failed_edit_is_compared_without_the_text_that_it_quotes() {
    let attempt = |name: &str| {
        edit("a.py", &format!("  {name}()"), "x").fails(&format!("No match for `{name}()` in a.py"))
    };
    assert_eq!(tuned(NAMES.map(attempt)), "failure-spiral at 4");
}

#[test]
fn tries_that_work_in_between_narrow_a_failure_down() {
    let between = |program: &str| {
        tuned(NAMES.into_iter().flat_map(|name| {
            let works = shell(&format!("{program} {name}-half.json")).succeeds("loaded");
            [shell(&format!("./load {name}.json")).fails("Error: bad input"), works]
        }))
    };
    assert_eq!(["./load", "./other"].map(between), ["quiet", "failure-spiral at 7"]);
}

#[test]
fn what_the_harness_cut_off_may_differ() {
    let log = "Error: retried a request\n".repeat(1200);
    let build = |output: &str| after_each_edit(|_| shell("make").fails(output));
    assert_eq!(build(&format!("Exit code 2\n{log}")), "quiet");
    assert_eq!(build(&format!("{}\n[812 lines truncated]", &log[..10_000])), "quiet");
    assert_eq!(build(&"compiling a file\n".repeat(900)), "quiet");
    assert_eq!(build(&log[..10_000]), "failure-spiral at 8");
    assert_eq!(tuned(vec![shell("make").fails(&log); 4]), "repetition at 4");
}
