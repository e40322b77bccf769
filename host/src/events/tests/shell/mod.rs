mod against_bash;
mod commands;
mod files;
mod limits;
mod powershell;

use std::path::{Path, PathBuf};

use crate::events::effects::Effects;
use crate::events::path::{self, Base};
use crate::events::shell::{self, Known};

type Reader = fn(&str, Base, &Known, &mut Effects);

fn read_with(reader: Reader, line: &str) -> Effects {
    let known = Known {
        variables: vec![("PROJECT".into(), "/p".into())],
        wrappers: vec!["with-env".into(), "./tools/dev shell --".into()],
        git_root: |folder| folder.starts_with("/p").then(|| "/p".into()),
    };
    let mut effects = Effects::default();
    reader(line, Base { cwd: Path::new("/p"), home: Path::new("/h") }, &known, &mut effects);
    effects
}

fn read(line: &str) -> Effects {
    read_with(shell::read, line)
}

/// `<read >written -removed`, from `/p`, and a last `?` if the line is unread.
fn files(effects: &Effects) -> String {
    let name = |sign, path: &PathBuf| match path.strip_prefix("/p") {
        Ok(rest) if rest == Path::new("") => format!("{sign}."),
        rest => format!("{sign}{}", path::text(rest.unwrap_or(path))),
    };
    let sign = |path| if effects.removes.contains(path) { '-' } else { '>' };
    let reads = effects.reads.iter().map(|path| name('<', path));
    let writes = effects.writes.iter().map(|path| name(sign(path), path));
    reads.chain(writes).chain(effects.unread.then(|| "?".to_owned())).collect::<Vec<_>>().join(" ")
}

fn runs(effects: &Effects) -> Vec<String> {
    effects.invocations.iter().map(|run| run.argv.join(" ")).collect()
}

/// Shows every row that is wrong, not just the first.
fn check(rows: &[(&str, &str)], describe: impl Fn(&str) -> String) {
    let found = rows.iter().map(|(line, expected)| (line, expected, describe(line)));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| found != *expected).collect();
    assert!(wrong.is_empty(), "line, expected, found: {wrong:#?}");
}

#[test]
fn lines_that_other_guards_misread() {
    for case in crate::events::mutation::json_lines(include_str!("cases.jsonl")) {
        let effects = read(case["command"].as_str().unwrap());
        let written = case["writes"].as_array().unwrap().iter();
        let written: Vec<_> =
            written.map(|it| Path::new("/p").join(it.as_str().unwrap())).collect();
        assert_eq!(
            (&effects.writes, effects.unread && !written.is_empty()),
            (&written, false),
            "{case}"
        );
        let is_run = |start: &str| runs(&effects).iter().any(|run| run.starts_with(start));
        assert!(case["runs"].as_str().is_none_or(is_run), "{case}");
        assert!(!case["never"].as_str().is_some_and(is_run), "{case}");
    }
}
