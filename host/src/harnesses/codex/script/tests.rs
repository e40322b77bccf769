use proptest::prelude::*;
use serde_json::{Value, json};

use super::calls_in;
use crate::events::mutation::seeded;

fn arguments(code: &str) -> Value {
    calls_in(code).into_iter().map(|(_, argument)| argument.unwrap_or_default()).collect()
}

#[test]
fn an_argument_is_known_from_literals_constants_and_loops() {
    for (code, expected) in [
        (
            r#"tools.a({cmd: 'it\'s', "n": 1_000, tty: true,})"#,
            json!([{"cmd": "it's", "n": 1000, "tty": true}]),
        ),
        (r#"tools.a("\u00e9\x41\ud83d\ude00\u{1f600}"); tools.b()"#, json!(["éA😀😀", {}])),
        ("const cmd = 'a' + \"b\"\nawait tools.a({cmd})", json!([{"cmd": "ab"}])),
        ("const r = '/p'; text(`${await tools.a(`ls ${r}/x`)}`)", json!(["ls /p/x"])),
        (r"tools.a(String.raw`a\n`)", json!(["a\\n"])),
        (r"const p = ['a', 'b'].join('\n'); tools.a(p)", json!(["a\nb"])),
        (
            "const all = ['a', 'b']; await Promise.all(all.map(cmd => tools.a({cmd})))",
            json!([{"cmd": "a"}, {"cmd": "b"}]),
        ),
        ("[['x', 'a'], ['y', 'b']].map(async ([name, cmd]) => tools.a(cmd))", json!(["a", "b"])),
        ("for (const it of [{c: 'a'}, {c: 'b'}]) { await tools.a(it.c) }", json!(["a", "b"])),
        (
            "// tools.a(1)\n/* tools.a(2) */ text('tools.a(3)'.replace(/'/g, '')); tools.a(4)",
            json!([4]),
        ),
    ] {
        assert_eq!(arguments(code), expected, "{code}");
    }
}

#[test]
fn an_argument_that_is_worked_out_is_unknown() {
    for code in [
        "tools.a({cmd: r.output})",
        "tools.a('a'.repeat(2))",
        "tools.a(`ls ${load('x')}`)",
        "let c = 'a'; c = 'b'; tools.a(c)",
        "const c = 'a' ? 'b' : 'c'; tools.a(c)",
        "const all = ['a']; all.filter(f).map(c => tools.a(c))",
    ] {
        assert_eq!(arguments(code), json!([null]), "{code}");
    }
}

#[test]
fn a_script_that_grows_without_bound_is_given_up() {
    let doubled = format!("const a = 'x'; {} tools.a(a)", "const a = a + a;".repeat(64));
    let wrapped = format!("const a = 1; {} tools.a(a)", "const a = [a];".repeat(10_000));
    for code in [doubled, wrapped, format!("tools.a({}", "[".repeat(10_000))] {
        assert_eq!(arguments(&code), json!([null]));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_written_as_json_is_read_back(text in "\\PC*", after in "[ -~\n]{0,60}") {
        let code = format!("tools.a({}); {after}", json!({"cmd": text}));
        prop_assert_eq!(&arguments(&code)[0]["cmd"], &text);
    }
}
