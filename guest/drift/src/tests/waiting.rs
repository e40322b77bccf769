//! Backing off, and watching a job.

use harness_policy::testing::{read, shell, tool};
use serde_json::json;

use super::{NAMES, tuned};

/// Eight tries, with the pause in the same line and in a call of its own.
fn retries(error: &str, pause: fn(u32) -> u32) -> [String; 2] {
    let sleep = |n| format!("sleep {}", pause(n));
    let within = (1..9).map(|n| shell(&format!("{} && ./ship", sleep(n))).fails(error));
    let apart =
        (1..9).flat_map(|n| [tool("ship", json!({})).fails(error), shell(&sleep(n)).succeeds("")]);
    [tuned(within), tuned(apart)]
}

#[test]
fn pauses_that_grow_are_a_backoff_whatever_the_error() {
    assert_eq!(retries("Error: out of quota", |n| 5 << n), ["quiet"; 2]);
    assert_eq!(retries("Error: out of quota", |_| 10), ["repetition at 4", "repetition at 9"]);
}

#[test]
fn any_pause_will_do_for_what_is_busy() {
    let retries = |error| retries(error, |_| 10);
    for error in [
        "Error: HTTP 429",
        "error: upload failed\nthe server said 503",
        "fatal: Unable to create '.git/index.lock': File exists.",
        "sqlite3.OperationalError: database is locked",
    ] {
        assert_eq!(retries(error), ["quiet"; 2], "{error}");
    }
    for error in ["SyntaxError: bad block at line 429", "a.c:503: error: no such type"] {
        assert_eq!(retries(error), ["repetition at 4", "repetition at 9"], "{error}");
    }
}

#[test]
fn one_sign_of_a_poll_earns_only_a_few_more_repeats() {
    for result in [
        read("/tmp/jobs/7.output").succeeds("compiling"),
        shell("tail -n 5 build.log").succeeds("compiling"),
        shell("./cluster status").succeeds("2 of 3"),
        shell("./deploy").succeeds("Some upgrades are pending."),
        shell("adb logcat -d | tail -5").succeeds("booting"),
    ] {
        assert_eq!(tuned(vec![result; 12]), "repetition at 10");
    }
    assert_eq!(tuned(vec![read("src/log.rs").succeeds("fn log() {}"); 4]), "repetition at 4");
}

#[test]
fn a_failure_with_no_pause_and_no_status_command_is_no_poll() {
    assert_eq!(tuned(vec![shell("./serve").fails("Upgrades are pending."); 4]), "repetition at 4");
    assert_eq!(tuned(vec![shell("npm login").succeeds("Welcome"); 4]), "repetition at 4");
}

#[test]
fn a_pause_may_be_taken_in_code() {
    let retries = |error: &str, pause: fn(u32) -> u32| {
        let line = |n| format!("python3 -c 'import time; time.sleep({})' ; ./ship", pause(n));
        tuned((1..9).map(|n| shell(&line(n)).fails(error)))
    };
    assert_eq!(retries("Error: HTTP 429", |_| 10), "quiet");
    assert_eq!(retries("Error: out of quota", |n| 5 << n), "quiet");
    assert_eq!(retries("Error: out of quota", |_| 10), "repetition at 4");
}

#[test]
fn a_view_of_a_job_is_a_poll() {
    for command in ["tmux capture-pane -p", "docker compose logs web", "pm2 logs --nostream"] {
        assert_eq!(tuned(vec![shell(command).succeeds("compiling"); 50]), "endless-polling at 40");
    }
}

#[test]
fn a_key_may_be_pressed_for_as_long_as_the_screen_changes() {
    let press = |screen| {
        [shell("tmux send-keys n").succeeds(""), shell("tmux capture-pane -p").succeeds(screen)]
    };
    assert_eq!(tuned(NAMES.into_iter().flat_map(press)), "quiet");
    assert_eq!(tuned(["same"; 6].into_iter().flat_map(press)), "repetition at 7");
}
