//! When two calls are one: letter for letter, in other words, or only in kind.

use harness_policy::{Invocation, ToolCall};
use serde_json::Value;

use crate::activity::{self, Activity, is_code};
use crate::hash;

/// How the name of an argument ends that only tells people what the program is for.
const LABEL_KEYS: &[&str] =
    &["name", "title", "label", "description", "comment", "reason", "explanation", "summary"];

/// The call as written. A shell call is its command and folder, whatever description or timeout
/// comes with it.
pub fn wording(call: &ToolCall) -> u64 {
    of_parts(call, [call.command.as_deref().map_or(call.input.as_str(), str::trim)])
}

/// The call without its comments, labels and ranges. With the same result too, it is the same call.
pub fn meaning(call: &ToolCall, activity: Activity, labels: &[String]) -> u64 {
    match &call.command {
        Some(_) if activity.only_looks() => {
            let runs = call.invocations.iter().filter(|run| !activity::is_neutral(run));
            of_parts(call, runs.flat_map(subjects))
        }
        Some(command) => {
            let bare = |line: String, label: &String| line.replacen(label, "", 1);
            let command = labels.iter().fold(without_range(command).to_owned(), bare);
            of_parts(call, without_comments(&command))
        }
        None if activity == Activity::Edit => wording(call),
        None => of_arguments(call, activity).unwrap_or_else(|| wording(call)),
    }
}

/// The tool, or the program with its subcommand, whatever it is given.
pub fn kind(call: &ToolCall) -> u64 {
    let words = activity::main_runs(call).flat_map(|run| {
        let is_installed = run.argv.first().is_some_and(|program| !program.contains('/'));
        let is_subcommand = |word: &&str| is_installed && word.chars().all(char::is_lowercase);
        [Some(run.program()), run.arguments().first().map(String::as_str).filter(is_subcommand)]
    });
    words.flatten().map(str::as_bytes).fold(hash::of(&call.name), hash::extend)
}

/// What the line opens and closes by echoing, and the output between. The agent's own words are no news.
pub fn split_labels<'a>(call: &ToolCall, mut output: &'a str) -> (Vec<String>, &'a str) {
    let mut labels = Vec::new();
    let runs = call.invocations.iter().filter(|run| run.program() != "cd");
    for echo in runs.take_while(|run| matches!(run.program(), "echo" | "printf")) {
        let label = echo.arguments().join(" ").trim_end_matches("\\n").to_owned();
        let rest = output.strip_prefix(&label).map(|rest| rest.trim_start_matches('\r'));
        match rest.and_then(|rest| rest.strip_prefix('\n').or(rest.is_empty().then_some(""))) {
            Some(rest) => output = rest,
            None => break,
        }
        labels.push(label);
    }
    for echo in call.invocations.iter().rev().take_while(|run| run.program() == "echo") {
        let label = echo.arguments().join(" ");
        // Alone, it may be the answer, as in `test -f a || echo missing`.
        match output.trim_end().rsplit_once('\n') {
            Some((rest, last)) if last == label => output = rest,
            _ => break,
        }
        labels.push(label);
    }
    (labels, output)
}

fn of_parts<'a>(call: &ToolCall, parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let folder = call.invocations.last().map_or("", |run| &run.cwd);
    let start = hash::extend(hash::of(&call.name), folder.as_bytes());
    parts.into_iter().map(str::as_bytes).fold(start, hash::extend)
}

fn of_arguments(call: &ToolCall, activity: Activity) -> Option<u64> {
    let Ok(Value::Object(arguments)) = serde_json::from_str(&call.input) else { return None };
    let has_code = arguments.iter().any(|(key, value)| is_code(key, value));
    if !has_code && !activity.only_looks() {
        return None;
    }
    let is_label = |key: &str| {
        let key = key.to_ascii_lowercase();
        !key.contains("file") && LABEL_KEYS.iter().any(|label| key.ends_with(label))
    };
    let mut hash = hash::of(&call.name);
    for (key, value) in &arguments {
        match value {
            Value::String(code) if is_code(key, value) => {
                hash = without_comments(code).map(str::as_bytes).fold(hash, hash::extend);
            }
            _ if has_code && is_label(key) => {}
            Value::Number(_) | Value::Bool(_) if activity.only_looks() => {}
            _ => hash = hash::extend(hash, value.to_string().as_bytes()),
        }
    }
    Some(hash)
}

/// What a look is at or for: its words, apart from flags, ranges and the folder that it stands in.
fn subjects(run: &Invocation) -> impl Iterator<Item = &str> {
    let is_range = |word: &str| {
        word.trim_end_matches('p')
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b",+$".contains(&byte))
    };
    let words = run.arguments().iter().filter(|word| !word.starts_with('-') || word.contains('='));
    words
        .map(|word| word.trim_start_matches("./").trim_end_matches('/'))
        .filter(move |word| *word != "." && !is_range(word))
}

fn without_range(command: &str) -> &str {
    let only_cuts = |filter: &str| {
        let mut words = filter.split_whitespace();
        matches!(words.next(), Some("head" | "tail"))
            && words.all(|word| word.starts_with('-') || word.parse::<u32>().is_ok())
    };
    command.rsplit_once('|').filter(|(_, last)| only_cuts(last)).map_or(command, |(start, _)| start)
}

fn without_comments(code: &str) -> impl Iterator<Item = &str> {
    let mut is_continued = false;
    let lines = code.lines().map(move |line| {
        let line = line.trim();
        // In a shell line, `--` ends the options; it opens a comment only where a line of code starts.
        let starts_code = !std::mem::replace(&mut is_continued, line.ends_with('\\'));
        if starts_code && opens_comment(line) {
            return "";
        }
        let quoted = ['"', '\''].into_iter().filter_map(|quote| {
            line.rfind(quote).filter(|&at| {
                line.matches(quote).count() % 2 == 1
                    && line[..at].ends_with(' ')
                    && opens_comment(&line[at + 1..])
            })
        });
        let cuts = [" # ", " // "].into_iter().filter_map(|mark| line.find(mark));
        line[..cuts.chain(quoted).min().unwrap_or(line.len())].trim_end()
    });
    lines.filter(|line| !line.is_empty())
}

fn opens_comment(code: &str) -> bool {
    ["#", "//", "-- "].iter().any(|mark| code.starts_with(mark))
}
