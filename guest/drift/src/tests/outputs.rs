use crate::output::errors::headline;
use crate::output::{failure_fingerprint, fingerprint};

#[test]
fn times_ids_and_addresses_are_masked() {
    for (one, other) in [
        ("locked (pid 4100, after 1.20s)", "locked (pid 987, after 11.3s)"),
        ("2026-01-02T03:04:05.678Z boom", "2026-11-12T13:14:15.1Z boom"),
        ("[08/20/2024 23:21:36] boom", "[08/21/2024 00:01:02] boom"),
        ("done in 1m30s, 12.5 MB/s", "done in 2m1s, 9 MB/s"),
        ("ok (3 ms) 40µs", "ok (12 ms) 7µs"),
        ("<Cart at 0x7f3a2c001d90>", "<Cart at 0x7f99aa0b2e10>"),
        ("job 550e8400-e29b-41d4-a716-446655440000", "job 6ba7b810-9dad-11d1-80b4-00c04fd430c8"),
        ("{\"requestId\": \"a1\"}", "{\"requestId\": \"77x\"}"),
        ("from 10.0.0.12:51234", "from 10.0.3.7:40001"),
        ("thread 'main' (81234) panicked", "thread 'main' (90001) panicked"),
        ("/tmp/pip-build-xqzvwk/setup.py", "/tmp/pip-build-abcdef/setup.py"),
        ("test a\ntest b\n", "test b\r\ntest a\r\n"),
        ("10%\r55%\r100%\n", "30%\r100%\n"),
    ] {
        assert_eq!(fingerprint(one), fingerprint(other), "{one}");
    }
}

#[test]
fn other_numbers_count() {
    for (one, other) in [
        ("7 errors", "6 errors"),
        ("assert 9 == 10", "assert 8 == 10"),
        ("cart.rs:12:34: unused", "cart.rs:13:34: unused"),
        ("loss 0.53", "loss 0.41"),
        ("45% done", "46% done"),
        ("wrote 1048576 bytes", "wrote 2097152 bytes"),
        ("/tmp/a.log", "/tmp/b.log"),
        ("unused\nunused\n", "unused\n"),
    ] {
        assert_ne!(fingerprint(one), fingerprint(other), "{one}");
    }
}

#[test]
fn a_failure_is_the_same_on_another_line_but_not_with_another_count() {
    let at = |text: &str, number: &str| failure_fingerprint(&text.replace('#', number));
    for text in [
        "File \"a.py\", line #, in <module>",
        "a.ts(#,5): error TS2304",
        " --> src/a.rs:#:5\n# |     total()",
        "at Cart.total(Cart.java:#)",
        "bad JSON at line 1 column #",
    ] {
        assert_eq!(at(text, "9"), at(text, "10"), "{text}");
    }
    for text in ["# errors", "a.py:3: got #", "cart.total(#) is wrong", "pipeline # failed"] {
        assert_ne!(at(text, "9"), at(text, "10"), "{text}");
    }
}

#[test]
fn huge_outputs_that_differ_only_in_the_middle_differ() {
    for filler in ["a line of a long log\n", "ünbroken "] {
        let half = filler.repeat(250_000);
        let output =
            |middle: &str, time: &str| fingerprint(&format!("{half}{middle}{half}\nin {time}"));
        assert_ne!(output("a", "1.5s"), output("b", "1.5s"));
        assert_eq!(output("a", "1.5s"), output("a", "2.5s"));
    }
}

#[test]
fn the_headline_is_the_line_that_states_the_error() {
    for (output, line) in [
        (
            "Compiling errors v1\nerror[E0425]: no `x`\nerror: could not compile",
            "error[E0425]: no `x`",
        ),
        ("Traceback (most recent call last):\n  raise error\nKeyError: 'qas'", "KeyError: 'qas'"),
        ("✗ Build failed in 9ms\nError: no module", "Error: no module"),
        ("ERROR:\nnothing was replaced", "nothing was replaced"),
        ("Exit code 1\nstarting\nthe disk is full", "the disk is full"),
    ] {
        assert_eq!(headline(output), line);
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_output_can_be_read(output in "([0-9:./ -]|[a-fmsTxµé\r\n\x1b\\[]|/tmp/|pid |error){0,40}") {
        let result = harness_policy::testing::shell("make").fails(&output);
        proptest::prop_assert_ne!(super::tuned(vec![result; 40]), "quiet");
    }
}
