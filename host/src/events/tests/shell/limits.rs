use std::path::Path;

use super::{files, read, read_with};
use crate::events::shell;

#[test]
fn deep_nesting_still_shows_the_first_command() {
    for (open, close) in [
        ("(", ")"),
        ("$(", ")"),
        ("${a:-", "}"),
        ("$((", "))"),
        ("{ ", "; }"),
        ("\"$(", ")\""),
        ("[[ ( ", " ) ]]"),
        ("! ", ""),
        ("eval ", ""),
        ("sudo ", ""),
        ("f() ", ""),
        ("a=(", ")"),
        ("{a,", "}"),
        ("cat <<E\n$(", ")\nE\n"),
    ] {
        for depth in [7, 40, 300, 5_000] {
            for close in [close, ""] {
                let line = format!("rm a; {}x{}", open.repeat(depth), close.repeat(depth));
                for reader in [shell::read, shell::read_powershell] {
                    assert_eq!(
                        read_with(reader, &line).removes,
                        [Path::new("/p/a")],
                        "{open} {depth}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_line_that_multiplies_is_cut_short_and_its_end_still_read() {
    let loops = "for a in {1..99}; do ".repeat(9) + "x" + &"; done".repeat(9);
    for start in [
        &loops,
        "f() { f; f; }; f",
        "a='eval $a; eval $a'; eval $a",
        &("a=x".to_owned() + &"; a=$a$a".repeat(80)),
        &("a=$X".to_owned() + &"; a=$a$a".repeat(80)),
    ] {
        assert_eq!(files(&read(&format!("{start}; rm end"))), "-end ?", "{start}");
    }
    assert_eq!(files(&read("rm {1..999}{1..999} end")), "-end ?");
}

#[test]
fn a_long_heredoc_is_only_text() {
    let text = "const a = `${b}` + $(rm c) :)\n".repeat(100_000);
    let effects = read(&format!("cat > a.js <<'E'\n{text}E\nrm end"));
    assert_eq!(files(&effects), ">a.js -end");
    assert!(effects.changes[0].new == text);
}
