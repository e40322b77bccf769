//! How each test runner is told which tests to run.

/// The test command for a `tests_pass` pattern, which is a path or a part of a test's name.
pub fn narrowed(command: &str, pattern: &str) -> String {
    let words: Vec<_> = command.split_whitespace().collect();
    let runs = |program| words.iter().any(|word| word.rsplit('/').next() == Some(program));
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let with = |flag: &str, word: &str| format!("{command} {flag}{}", quoted(word));
    let is_path = |ending| pattern.contains('/') || pattern.contains(ending);
    match words[..] {
        // The user's own command already ends in the flag that takes the pattern.
        [.., "-k" | "-m" | "-run" | "--test"] => with("", pattern),
        _ if runs("pytest") && !is_path(".py") => with("-k ", pattern),
        ["go", "test", ..] if !is_path(".go") => with("-run ", pattern),
        ["go", "test", .., "./..."] => {
            let (folder, _) = pattern.rsplit_once('/').unwrap_or_default();
            let package = if pattern.ends_with(".go") { folder } else { pattern };
            let package = quoted(&format!("./{}", package.trim_start_matches("./")));
            format!("{}{package}", command.trim_end_matches("./..."))
        }
        // Cargo would take a path for a name, match nothing, and pass.
        ["cargo", "test", ..] if is_path(".rs") => {
            let name = pattern.strip_prefix("tests/").and_then(|it| it.strip_suffix(".rs"));
            let target = name.filter(|name| !name.contains('/'));
            target.map_or_else(|| command.to_owned(), |name| with("--test ", name))
        }
        _ => with("", pattern),
    }
}
