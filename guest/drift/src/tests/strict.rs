use harness_policy::ToolResult;
use harness_policy::testing::{edit, read, search, shell, tool, write};
use serde_json::json;

use super::strict;

fn reads(count: usize) -> impl Iterator<Item = ToolResult> {
    (0..count).map(|n| read(&format!("{n}.rs")).succeeds("text"))
}

fn runs(count: usize) -> impl Iterator<Item = ToolResult> {
    (0..count).map(|n| shell(&format!("./step {n}")).succeeds("done"))
}

#[test]
fn the_same_call_three_times_in_a_row_whatever_it_returns() {
    let call = |n: usize| shell("make").succeeds(&n.to_string());
    assert_eq!(strict((0..3).map(call)), "repetition at 3");
    assert_eq!(strict((0..2).map(call).chain(runs(1)).chain((0..2).map(call))), "quiet");
}

#[test]
fn three_failures_in_a_row_of_any_kind() {
    let failure = |name: &str| shell(name).fails(name);
    assert_eq!(strict(["a", "b", "c"].map(failure)), "failure-spiral at 3");
    assert_eq!(
        strict([failure("a"), failure("b"), shell("c").succeeds(""), failure("d")]),
        "quiet"
    );
}

#[test]
fn two_or_three_tools_alternate_for_five_calls_without_a_change() {
    let round = |tools: usize| {
        (0..8).map(move |n| tool(&format!("t{}", n % tools), json!({"n": n})).succeeds(""))
    };
    assert_eq!(strict(round(2)), "cycling at 5");
    assert_eq!(strict(round(3)), "cycling at 5");
    assert_eq!(strict(round(4)), "quiet");
    let edits = (0..4).map(|n| edit(&format!("{n}.rs"), "a", "b").succeeds(""));
    assert_eq!(strict(edits.zip(runs(4)).flat_map(<[_; 2]>::from)), "quiet");
}

#[test]
fn reading_is_free_to_turn_8_then_limited_to_12_and_after_turn_15_to_6() {
    assert_eq!(strict(reads(20)), "reading-without-acting at 12");
    assert_eq!(strict(runs(6).chain(reads(20))), "reading-without-acting at 16");
    assert_eq!(strict(runs(15).chain(reads(20))), "reading-without-acting at 21");
    assert_eq!(strict(runs(15).chain(reads(5))), "quiet");
}

#[test]
fn two_edits_of_one_region() {
    let change = |path, old, new| edit(path, old, new).succeeds("");
    let first = || change("a.py", "limit = 1", "limit = 2");
    assert_eq!(
        strict([first(), change("a.py", "def f():\n  limit = 2", "def f():\n  limit = 3")]),
        "rework at 2"
    );
    assert_eq!(strict([first(), change("a.py", "name = 1", "name = 2")]), "quiet");
    assert_eq!(strict([first(), change("b.py", "limit = 2", "limit = 3")]), "quiet");
    assert_eq!(strict(["a", "b"].map(|text| write("a.py", text).succeeds(""))), "rework at 2");
}

#[test]
fn a_region_is_the_text_that_an_edit_left_behind() {
    let change = |(old, new)| edit("a.py", old, new).succeeds("");
    for edits in [
        [("let x = foo(1);", "let x = bar(1);"), ("bar(1)", "baz(1)")],
        [("foo(1)", "bar(1)"), ("let x = bar(1);", "let y = bar(1);")],
        [("def f():\n a()", "def f():\n a()\n b()"), ("def f():\n a()", "def f():\n c()\n a()")],
        [("a()", "a()\nx = max(y, z)"), ("x = max(y, z)\nb()", "b()")],
    ] {
        assert_eq!(strict(edits.map(change)), "rework at 2", "{edits:?}");
    }
    let written = write("a.py", "x = 1").succeeds("");
    assert_eq!(strict([written, change(("x = 1", "x = 2"))]), "rework at 2");
    for edits in [
        [("def f():\n return None", "def f():\n return 1"), ("def g():\n return None", "def g():")],
        [("def f():", "def f():\n return None"), ("def g():\n return None", "def g():")],
    ] {
        assert_eq!(strict(edits.map(change)), "quiet", "{edits:?}");
    }
}

#[test]
fn edits_by_line_number_share_a_region_when_their_ranges_meet() {
    let at = |range: &str| {
        let mut call = edit("a.py", "", "pass");
        call.input = json!({"newText": "pass", "range": range}).to_string();
        call.succeeds("")
    };
    assert_eq!(strict(["10:14", "14:20"].map(at)), "rework at 2");
    assert_eq!(strict(["10:14", "15:20"].map(at)), "quiet");
}

#[test]
fn eight_searches_in_a_row_that_find_nothing() {
    let searches = |output| (0..8).map(move |n| search(&format!("name{n}")).succeeds(output));
    assert_eq!(strict(searches("No matches found")), "fruitless-search at 8");
    assert_eq!(strict(searches("")), "fruitless-search at 8");
    assert_eq!(strict(searches("a.rs:1: name")), "quiet");
}

#[test]
fn three_greps_in_a_row_for_three_or_more_words() {
    let greps =
        |phrase: &'static str| (0..3).map(move |n| search(&format!("{phrase}{n}")).succeeds("hit"));
    assert_eq!(strict(greps("where totals round")), "phrase-search at 3");
    assert_eq!(strict(greps("fn round")), "quiet");
    let in_shell = |n| shell(&format!("grep -rn -A 3 'where totals round' src{n}")).succeeds("hit");
    assert_eq!(strict((0..3).map(in_shell)), "phrase-search at 3");
}
