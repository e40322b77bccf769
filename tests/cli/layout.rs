//! Holds `host/src` to its layers, and each harness to its folder.

use std::fs;
use std::path::PathBuf;

use crate::support::repository;

/// Each source file's path from `host/src`, with its code: no comments, and no tests.
fn sources() -> Vec<(PathBuf, String)> {
    let root = repository("host/src");
    let files = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let code = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().to_owned();
        let is_test = path.with_extension("").iter().any(|part| part == "tests");
        let text = fs::read_to_string(&file).ok().filter(|_| !is_test)?;
        let lines = text.split("#[cfg(test)]\nmod tests {").next()?.lines();
        Some((
            path,
            lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"),
        ))
    };
    let sources: Vec<_> = files.filter_map(code).collect();
    assert!(sources.len() > 100);
    sources
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first word of each path that starts at `crate::`.
fn imports(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

#[test]
fn a_layer_imports_only_those_before_it() {
    let library = fs::read_to_string(repository("host/src/lib.rs")).unwrap();
    let layers: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let rank = |name: &str| {
        let name = if matches!(name, "Host" | "Options") { "engine" } else { name };
        layers.iter().position(|layer| *layer == name)
    };
    assert!(rank("events") < rank("engine") && rank("engine") < rank("harnesses"));
    let mut upward = Vec::new();
    for (path, code) in sources() {
        let Some(own) = rank(&path.with_extension("").iter().next().unwrap().to_string_lossy())
        else {
            continue;
        };
        let above = imports(&code).into_iter().filter(|name| rank(name) > Some(own));
        upward.extend(above.map(|name| format!("{} imports {name}", path.display())));
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn a_harness_is_named_only_in_its_folder_and_the_list() {
    let folders = fs::read_dir(repository("host/src/harnesses")).unwrap().flatten();
    let harnesses: Vec<String> = folders
        .filter(|folder| folder.path().join("dialect.rs").exists())
        .map(|folder| folder.file_name().into_string().unwrap())
        .collect();
    assert!(harnesses.len() >= 3);
    let mut strays = Vec::new();
    for (path, code) in
        sources().into_iter().filter(|(path, _)| !path.ends_with("harnesses/list.rs"))
    {
        for name in harnesses.iter().filter(|name| !path.starts_with(format!("harnesses/{name}"))) {
            // A model's name is no harness's.
            let code = code.replace(&format!("mod {name};"), "").replace("claude-haiku", "");
            if words(&code.to_lowercase()).flat_map(|word| word.split('_')).any(|word| word == name)
            {
                strays.push(format!("{} names {name}", path.display()));
            }
        }
    }
    assert_eq!(strays, [""; 0]);
}
