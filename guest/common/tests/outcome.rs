use harness_policy::Outcome::{self, Failed, Succeeded, Unknown};
use harness_policy::testing::shell;
use policy_common::outcome::{of, of_output, red_test, without_colours};

/// Each runner's closing lines, when it passes and when it fails.
const SUMMARIES: &[(&str, &str)] = &[
    // JavaScript
    (
        "Test Suites: 2 passed, 2 total\nTests:       5 passed, 5 total\nTime: 1 s",
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       5 passed, 5 total",
    ),
    (
        " Test Files  2 passed (2)\n      Tests  5 passed | 1 expected fail (6)",
        " Test Files  2 passed (2)\n      Tests  5 passed (5)\n     Errors  1 error",
    ),
    (
        "  3 passing (9ms)\n  1 pending",
        "  3 passing (9ms)\n  1 failing\n\n  1) cart adds:\n     boom",
    ),
    (
        " 3 pass\n 0 fail\nRan 3 tests across 1 file. [9.00ms]",
        " 2 pass\n 1 fail\nRan 3 tests across 1 file. [9.00ms]",
    ),
    (
        "ℹ tests 3\nℹ pass 3\nℹ fail 0\nℹ cancelled 0",
        "# tests 3\n# pass 2\n# fail 1\n# cancelled 0",
    ),
    ("  3 passed (2.1s)", "  1 failed\n    [chromium] › a.spec.ts:3:1 › adds\n  2 passed (2.1s)"),
    ("ok | 3 passed | 0 failed (9ms)", "FAILED | 2 passed | 1 failed (9ms)"),
    ("3 specs, 0 failures", "3 specs, 1 failure"),
    ("✖ 2 problems (0 errors, 2 warnings)", "✖ 2 problems (1 error, 1 warning)"),
    (
        "Checked 12 files in 9ms. No fixes applied.",
        "Checked 12 files in 9ms. No fixes applied.\nFound 1 error.",
    ),
    (
        "All matched files use Prettier code style!",
        "[warn] a.ts\n[warn] Code style issues found in the above file.",
    ),
    (
        "web:test:  3 passed\n Tasks:    2 successful, 2 total",
        "web:test:  1 failed\napi:test:  3 passed",
    ),
    // Python
    (
        "===== 3 passed, 1 xfailed, 2 warnings in 0.12s =====",
        "===== 2 passed, 1 error in 0.12s =====",
    ),
    ("3 passed in 61.20s (0:01:01)", "1 failed, 2 passed in 0.12s"),
    (
        "Ran 3 tests in 0.001s\n\nOK (skipped=1, expected failures=1)",
        "Ran 3 tests in 0.001s\n\nFAILED (errors=1)",
    ),
    (
        "Success: no issues found in 3 source files",
        "Found 1 error in 1 file (checked 3 source files)",
    ),
    ("All checks passed!", "Found 2 errors.\n[*] 1 fixable with the `--fix` option."),
    ("0 errors, 1 warning, 0 informations", "1 error, 0 warnings, 0 informations"),
    // Rust
    (
        "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s",
        "test result: FAILED. 2 passed; 1 failed; 0 ignored\ntest result: ok. 1 passed; 0 failed",
    ),
    (
        "     Summary [   0.012s] 3 tests run: 3 passed, 0 skipped",
        "     Summary [   0.012s] 3 tests run: 2 passed, 1 failed, 0 skipped",
    ),
    (
        "    Finished `dev` profile [unoptimized] target(s) in 0.2s",
        "error: could not compile `shop` (lib) due to 1 previous error",
    ),
    // Go
    (
        "ok  \tshop/cart\t0.01s\n?   \tshop/cmd\t[no test files]",
        "FAIL\tshop/cart [build failed]\nok  \tshop/tax\t(cached)",
    ),
    ("DONE 12 tests, 1 skipped in 1.2s", "DONE 12 tests, 1 failure in 1.2s"),
    ("0 issues.", "2 issues:\n* errcheck: 2"),
    // Java
    (
        "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0",
    ),
    (
        "BUILD SUCCESSFUL in 2s\n3 actionable tasks: 3 executed",
        "BUILD FAILED in 2s\n3 actionable tasks: 3 executed",
    ),
    ("OK (3 tests)", "Tests run: 3,  Failures: 1"),
    // Ruby
    ("3 examples, 0 failures, 1 pending", "3 examples, 1 failure"),
    (
        "3 runs, 4 assertions, 0 failures, 0 errors, 0 skips",
        "3 runs, 4 assertions, 0 failures, 1 errors, 0 skips",
    ),
    (
        "3 files inspected, no offenses detected",
        "3 files inspected, 2 offenses detected, 1 offense autocorrectable",
    ),
    // .NET
    (
        "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3, Duration: 9 ms - Shop.dll (net8.0)",
        "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 9 ms - Shop.dll (net8.0)",
    ),
    (
        "Build succeeded.\n    1 Warning(s)\n    0 Error(s)",
        "Build FAILED.\n    0 Warning(s)\n    1 Error(s)",
    ),
    (
        "Test summary: total: 3, failed: 0, succeeded: 3, skipped: 0, duration: 0.9s",
        "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0, duration: 0.9s",
    ),
];

#[test]
fn a_summary_outweighs_what_was_logged() {
    const LOGGED: &str = "Error: no route\nsync: 2 failed, will retry\nexit status 1\n";
    for (passing, failing) in SUMMARIES {
        assert_eq!(of_output(&format!("{LOGGED}{passing}\n")), Succeeded, "{passing}");
        assert_eq!(of_output(failing), Failed, "{failing}");
    }
}

#[test]
fn colours_crlf_and_a_byte_order_mark_change_nothing() {
    let dressed =
        |text: &str| format!("\u{feff}\x1b[1m{}\x1b[0m\r\n", text.replace('\n', "\x1b[0m\r\n"));
    for (passing, failing) in SUMMARIES {
        assert_eq!(
            [passing, failing].map(|text| of_output(&dressed(text))),
            [Succeeded, Failed],
            "{passing}"
        );
    }
}

#[test]
fn an_error_counts_with_no_summary_or_after_one() {
    for error in [
        "a.ts(3,5): error TS2304: Cannot find name 'x'.",
        "Cart.java:3: error: cannot find symbol",
        "./cart.go:3:5: undefined: x",
        "a.py:1:1: F401 'os' imported but unused",
        "Traceback (most recent call last):\n  raise Missing(name)\nshop.Missing: cart",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'x'",
        "a.rb:3:in `total': undefined method `x' for nil (NoMethodError)",
        "Exception in thread \"main\" java.lang.Error",
        "thread 'main' panicked at src/main.rs:2:5:",
        "sh: 1: jest: command not found",
        "zsh:1: no matches found: *.ts",
        "mise ERROR the file is not trusted",
        "make: *** [Makefile:3: test] Error 2",
        "[lint] ERROR task failed",
        "Command failed with exit code 1.",
        "No tests found, exiting with code 1",
        "go: updates to go.mod needed; to update it:\n\tgo mod tidy",
    ] {
        assert_eq!(of_output(error), Failed, "{error}");
        assert_eq!(of_output(&format!("3 passed\n{error}")), Failed, "{error}");
    }
}

#[test]
fn a_count_that_a_test_logs_is_no_summary_but_an_earlier_suites_is() {
    let long_before_a_pass =
        |text: &str| of_output(&format!("{text}\n{}9 passed", "log\n".repeat(9)));
    for logged in ["[pool] 2 failed", "Build failed", "Errors: 3"] {
        assert_eq!(long_before_a_pass(logged), Succeeded, "{logged}");
    }
    for suite in
        ["1 failed, 2 passed", " 2 pass\n 1 fail", "FAIL\tshop/cart\t0.1s", "3 examples, 1 failure"]
    {
        assert_eq!(long_before_a_pass(suite), Failed, "{suite}");
    }
    assert_eq!(of_output("Task 2 failed\n9 passed"), Succeeded);
}

#[test]
fn a_traceback_may_be_long() {
    let frames = "  File \"a.py\", line 1, in f\n".repeat(40);
    let traceback = format!("Traceback (most recent call last):\n{frames}shop.Missing: cart");
    assert_eq!(of_output(&traceback), Failed);
    assert_eq!(of_output(&format!("{traceback}\n{frames}all saved")), Unknown);
}

#[test]
fn a_later_check_that_passes_does_not_excuse_a_compile_error() {
    assert_eq!(of_output("a.ts(3,5): error TS2304: no x\n 3 pass\n 0 fail"), Failed);
}

#[test]
fn passing_tests_do_not_excuse_a_missed_limit_or_a_linter() {
    for missed in [
        "FAIL Required test coverage of 90% not reached. Total coverage: 70.00%",
        "Jest: \"global\" coverage threshold for lines (90%) not met: 70%",
        "Line coverage (80.00%) is below the expected minimum coverage (90.00%).",
        "ESLint found too many warnings (maximum: 0).",
        "Found 1 error.\nplatform linux\nrootdir: /a\nplugins: cov\ncollected 3 items\nt.py ...",
    ] {
        assert_eq!(of_output(&format!("{missed}\n3 passed")), Failed, "{missed}");
        assert_eq!(of_output(&format!("3 passed\n{missed}")), Failed, "{missed}");
    }
    for harmless in [
        "Required test coverage of 90% reached. Total coverage: 95.00%",
        "✓ fails with coverage below the 90% threshold",
        "Warning: coverage of 70% is below the threshold",
        "Found 3 errors (3 fixed, 0 remaining).",
    ] {
        assert_eq!(of_output(&format!("{harmless}\n3 passed")), Succeeded, "{harmless}");
    }
}

#[test]
fn a_summary_may_go_on_to_count_unknown_things() {
    for (line, outcome) in [
        ("0 examples, 0 failures, 1 error occurred outside of examples", Failed),
        ("3 tests, 4 assertions, 1 failures, 0 errors, 0 omissions", Failed),
        ("3 tests, 4 assertions, 0 failures, 0 errors, 0 omissions", Succeeded),
        ("3 uploads, 2 retries, 1 failed", Unknown),
    ] {
        assert_eq!(of_output(line), outcome, "{line}");
    }
}

#[test]
fn talk_of_errors_tells_nothing() {
    for output in [
        "",
        "✓ reports 1 failed upload",
        "✓ build failed",
        "a.c:3:5: warning: unused variable",
        "src/a.go:12:\treturn errors.New(\"failed\")",
        "    cart_test.go:12: total is 3",
        "Compiling thiserror v2.0.0",
        "no tests ran in 0.01s",
        "exit status 0",
        "go: downloading example.com/shop v1.0.0",
        "● shop.service - The shop",
        "/bin/bash: libtinfo.so.6: no version information available",
    ] {
        assert_eq!(of_output(output), Unknown, "{output}");
    }
}

#[test]
fn a_failed_test_is_named_without_its_time_or_reason() {
    for (line, name) in [
        ("    --- FAIL: TestCart/empty (0.00s)", "TestCart/empty"),
        ("FAILED tests/a.py::test_total - assert 1 == 2", "tests/a.py::test_total"),
        ("(fail) cart > adds [0.31ms]", "cart > adds"),
        ("  ✕ adds (3 ms)", "adds"),
        ("  ● Cart › adds", "Cart › adds"),
        ("CartTest > adds() FAILED", "CartTest > adds()"),
        ("[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!", "shop.CartTest.adds"),
        ("  Failed Shop.CartTests.Adds [12 ms]", "Shop.CartTests.Adds"),
    ] {
        assert_eq!(red_test(line), Some(name));
    }
}

#[test]
fn a_terminal_sequence_takes_no_text_with_it() {
    for sequence in ["[1;31m", "[?25l", "(B", "7", "]0;a title\x07", "]8;;file:///a\x1b\\"] {
        assert_eq!(without_colours(&format!("a\x1b{sequence}1 failed")), "a1 failed");
    }
    for cut in ["", "[", "[31", "]0;a tit"] {
        assert_eq!(without_colours(&format!("a\x1b{cut}\n1 failed")), "a\n1 failed");
    }
}

/// A line whose status is that of its last command, which succeeds.
fn hidden(command: &str, output: &str) -> Outcome {
    of(&shell(command).succeeds(output))
}

#[test]
fn the_status_counts_only_where_it_is_the_commands_own() {
    assert_eq!(of(&shell("pytest").succeeds("1 failed")), Succeeded);
    assert_eq!(of(&shell("pytest").fails("3 passed")), Failed);
    assert_eq!(of(&shell("pytest").ends(Unknown, "1 failed")), Failed);
    assert_eq!(hidden("pytest | tail", "1 failed"), Failed);
    assert_eq!(hidden("tsc | tail", ""), Unknown);
}

#[test]
fn an_echoed_status_is_read_unless_it_is_a_filters() {
    assert_eq!(hidden("./check ; echo \"got $?\"", "got 3"), Failed);
    assert_eq!(hidden("./check ; echo $?", "Error: logged\n0\n"), Succeeded);
    assert_eq!(hidden("./check | tail ; echo exit=$?", "1 failed\nexit=0"), Failed);
    assert_eq!(hidden("./check | tail ; echo exit=$?", "exit=0"), Unknown);
    assert_eq!(hidden("./check | tail ; echo ${PIPESTATUS[0]}", "2"), Failed);
}

#[test]
fn a_pass_is_not_known_once_head_has_cut_the_output() {
    let output = "ok  \tshop/a\t0.1s\nok  \tshop/b\t0.1s\n";
    assert_eq!(hidden("go test ./... | head -2", output), Unknown);
    assert_eq!(hidden("go test ./... | head -n 20", output), Succeeded);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_failing_summary_is_seen_after_any_output(noise in "([0-9:.( -]|[aé✗\r\n\t\\[\\]]|error|ok|exit ){0,60}") {
        of_output(&noise);
        proptest::prop_assert_eq!(of_output(&format!("{noise}\n1 failed")), Failed);
    }
}
