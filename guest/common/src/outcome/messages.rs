//! Lines that report one error or one failed test, and do not merely speak of errors.

use super::line::{is_any, without_tags, words};

/// What runners put in front of a failed test's name.
const RED_MARKS: &[&str] = &[
    "--- FAIL: ",
    "FAIL: ",
    "FAILED ",
    "FAIL ",
    "(fail) ",
    "not ok ",
    "rspec ./",
    "✗ ",
    "✘ ",
    "✕ ",
    "× ",
    "✖ ",
];

/// The name of the test that the line reports as failed.
pub fn red_test(line: &str) -> Option<&str> {
    let line = without_tags(line);
    let name = RED_MARKS.iter().find_map(|mark| line.strip_prefix(mark));
    let name = name
        // Jest's bullet also heads its notes, and `systemctl` prints one.
        .or_else(|| line.strip_prefix("● ").filter(|name| name.contains(" › ")))
        .or_else(|| line.strip_suffix(" FAILED"))
        .or_else(|| line.contains('<').then(|| line.split_once(" <<< "))?.map(|(name, _)| name))
        .or_else(|| line.strip_prefix("Failed ").filter(|rest| rest.ends_with("s]")))?;
    // What follows the name is a time or a reason. TAP numbers its tests, and ESLint marks its count.
    let name = [" (", " [", " - ", " -- "].iter().fold(name, |name, after| {
        name.split_once(after)
            .filter(|(name, _)| name.contains(char::is_alphabetic))
            .map_or(name, |(name, _)| name)
    });
    let is_excused =
        line.contains("# TODO") || name.ends_with(" problems") || name.ends_with(" problem");
    (!is_excused).then_some(name.trim_ascii())
}

/// Whether the line is a compiler's or type checker's error: `a.ts(1,2): error TS2304`, `error[E0425]`.
pub fn is_compile_error(line: &str) -> bool {
    line.starts_with("error[")
        || after_place(line)
            .is_some_and(|rest| rest.starts_with("error") || rest.starts_with("fatal error"))
}

/// Whether the line says that a limit on coverage or warnings was missed, which fails a run whose tests pass.
pub fn misses_limit(line: &str) -> bool {
    let says = |choices| words(line).any(|word| is_any(word, choices));
    let is_measured = line.contains('%') && says(&["coverage"]);
    // A mark or `ok` in front makes it the title of a test.
    line.starts_with(|first: char| first.is_ascii_uppercase())
        && words(line).next().is_some_and(|first| !is_any(first, &["warning", "warn", "pass"]))
        && (line.contains("too many warnings")
            || is_measured
                && says(&["not", "below"])
                && says(&["threshold", "minimum", "required"]))
}

/// Whether the line is an error message.
pub fn states_error(whole: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "Traceback (most recent call last)",
        "Exception in thread ",
        "Unhandled exception",
        "npm error",
        "ELIFECYCLE",
        "Segmentation fault",
        "Code style issues found",
        "Would reformat",
        "would reformat",
        "Diff in ",
    ];
    let line = without_tags(whole);
    whole.starts_with("[ERROR]")
        || OPENINGS.iter().any(|opening| line.starts_with(opening))
        || shouts_error(line)
        || is_shells_own(whole)
        || is_labelled(line)
        || is_compile_error(line)
        || is_finding(line)
        || gives_bad_status(line)
        // Go labels no error. Unlike its progress, one leads on to a cause or a remedy.
        || line.starts_with("go: ") && line.ends_with(':') && !line.contains("warning")
        || line.starts_with("thread '") && line.contains(" panicked at ")
}

/// Whether the line could close a traceback: `shop.Missing: cart`.
pub fn may_be_exception(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(name, _)| !name.contains(' '))
}

/// `ERROR …`, `npm ERR! …`, `ERR_NO_LOCKFILE …`, `level=error …`.
fn shouts_error(line: &str) -> bool {
    line.split_whitespace().take(2).any(|word| {
        matches!(word, "ERROR" | "ERR!" | "FATAL" | "level=error")
            || word.starts_with("ERR_") && line.starts_with(word)
    })
}

/// The shell's complaint about a line: `zsh:1: no matches found`, `bash: line 1: …`.
fn is_shells_own(line: &str) -> bool {
    line.split_once(':').is_some_and(|(speaker, rest)| {
        let place = rest.trim_start().trim_start_matches("-c: ").trim_start_matches("line ");
        matches!(speaker.rsplit('/').next(), Some("sh" | "bash" | "zsh" | "(eval)"))
            && place.starts_with(|first: char| first.is_ascii_digit())
            && !rest.contains("warning")
    })
}

/// `error: …`, `TypeError: …`, `ld: fatal error: …`, and the shell's own `sh: x: command not found`.
fn is_labelled(line: &str) -> bool {
    const CAUSES: &[&str] = &[
        "error",
        "fatal error",
        "command not found",
        "No such file",
        "No module named",
        "Permission denied",
    ];
    let Some((label, rest)) = line.split_once(':') else { return false };
    let is_class = |name: &str| {
        !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
    };
    let is_cause = |part: &str| {
        let mut rests =
            CAUSES.iter().filter_map(|cause| part.strip_prefix(' ')?.strip_prefix(cause));
        rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let label = label.split_once(" [").map_or(label, |(class, _)| class);
    ["error", "fatal", "fatal error", "panic", "failure"].iter().any(|known| label.eq_ignore_ascii_case(known))
        || is_class(label)
        || !is_any(label, &["warning", "warn"]) && rest.split(':').any(is_cause)
        // Ruby names the class last.
        || line.strip_suffix(')').and_then(|line| line.rsplit_once(" (")).is_some_and(|(_, name)| is_class(name))
}

/// `a.go:3:1: undefined: x`. With no column, it may be a test's log or a match of `grep`.
fn is_finding(line: &str) -> bool {
    let place = line.split(' ').next().unwrap_or_default();
    place.matches(':').count() == 3
        && after_place(line)
            .and_then(|rest| words(rest).next())
            .is_some_and(|first| !is_any(first, &["warning", "warn", "note", "info"]))
}

/// What follows `a.c:1:2: `, `a.ts(1,2): ` or `a.ts:1:2 - `.
fn after_place(line: &str) -> Option<&str> {
    let (place, rest) = line.split_once(' ')?;
    let (file, numbers) = place.split_once([':', '('])?;
    let is_place = file.contains('.')
        && numbers.starts_with(|first: char| first.is_ascii_digit())
        && numbers.bytes().all(|byte| byte.is_ascii_digit() || b":,)".contains(&byte));
    is_place.then(|| rest.trim_start_matches(['-', ' ']))
}

/// `exit status 1`, `exited with code 2`, `EXIT=1`, `make: *** [all] Error 2`.
fn gives_bad_status(line: &str) -> bool {
    let Some((start, status)) = line.trim_end_matches(['.', ')']).rsplit_once([' ', '=', ':'])
    else {
        return false;
    };
    let mut before =
        start.rsplit(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    status.parse::<u8>().is_ok_and(|status| status > 0)
        && (start.contains(": *** ")
            || before
                .find(|word| !is_any(word, &["with", "code", "status"]))
                .is_some_and(|word| is_any(word, &["exit", "exited", "exiting", "exitcode", "rc"])))
}
