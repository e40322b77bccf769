//! One call in other words, and other calls with one result.

use harness_policy::ToolCall;
use harness_policy::testing::{shell, tool};
use serde_json::{Value, json};

use super::{strict, tuned};

/// Nine calls, each with its own number in place of `@`.
fn numbered(command: &str, output: &str) -> String {
    let fill = |text: &str, n: u32| text.replace('@', &n.to_string());
    tuned((1..10).map(|n| shell(&fill(command, n)).succeeds(&fill(output, n))))
}

fn with_input(kind: &str, input: impl Fn(u32) -> Value) -> String {
    let call = |n| ToolCall { kind: kind.to_owned(), ..tool("tool", input(n)) };
    tuned((1..10).map(|n| call(n).succeeds("two rows")))
}

#[test]
fn a_comment_a_label_or_a_range_makes_no_new_call() {
    for (command, output) in [
        ("./report # try @", "no rows"),
        ("python -c '\n# take @\nprint(rows)'", "no rows"),
        ("echo 'check @' ; ./report", "check @\nno rows"),
        ("./report ; echo done@", "no rows\ndone@\n"),
        ("psql -c \"-- try @\nselect 1\"", "no rows"),
        ("psql -c '\n-- try @\nselect 1'", "no rows"),
        ("./report | tail -n @0", "no rows"),
        ("sed -n 1,@00p a.py", "short file"),
        ("grep -A@ total a.py", "total = 1"),
        ("printf 'idle @\\n'", "idle @\n"),
        ("echo idle@", "idle@\n"),
    ] {
        assert_eq!(numbered(command, output), "repetition at 6", "{command}");
    }
    assert_eq!(with_input("read", |n| json!({"path": "a", "limit": n})), "repetition at 6");
    assert_eq!(with_input("mcp", |n| json!({"code": "f()", "title": n})), "repetition at 6");
}

#[test]
fn another_target_or_another_result_does() {
    for (command, output) in [
        ("lint m@.py", "All checks passed!"),
        ("lint --select=E@", "All checks passed!"),
        ("git show v@:a.py", "limit = 1"),
        ("grep -l name@ .", "a.py"),
        ("./report | tail -n @", "@ rows"),
        ("./count ; echo @", "@"),
        ("./check m@ ; echo m@", "fine\nm@"),
        ("lint -- m@.py", "All checks passed!"),
        ("lint \\\n  -- m@.py", "All checks passed!"),
    ] {
        assert_eq!(numbered(command, output), "quiet", "{command}");
    }
    assert_eq!(with_input("mcp", |n| json!({"id": n})), "quiet");
    assert_eq!(with_input("mcp", |n| json!({"command": "create", "name": n})), "quiet");
    assert_eq!(with_input("mcp", |n| json!({"code": "f()", "page": n})), "quiet");
}

#[test]
fn strict_takes_a_call_as_written() {
    assert_eq!(strict((0..4).map(|n| shell(&format!("./a # {n}")).succeeds("same"))), "quiet");
}
