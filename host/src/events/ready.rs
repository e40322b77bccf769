//! Recognises the shell command that hands a task in.

use super::EventKind;
use super::call::Invocation;
use super::shell::program_name;

const INTERPRETERS: [&str; 9] =
    ["node", "nodejs", "bun", "deno", "tsx", "python", "python3", "ruby", "bash"];

/// The `mc-ready` event of an invocation that runs `pattern` followed by `ID "text" [flags]`.
pub fn recognise(pattern: &[String], invocation: &Invocation) -> Option<EventKind> {
    let (program, subcommand) = pattern.split_first()?;
    let runs = |word: &String| program_name(word) == program_name(program);
    let mut argv = invocation.argv.as_slice();
    if !runs(argv.first()?) && INTERPRETERS.contains(&invocation.program()) {
        let script =
            argv.iter().skip(1).position(|word| !word.starts_with('-') && word != "run")?;
        argv = &argv[script + 1..];
    }
    let rest = argv.split_first().filter(|(first, _)| runs(first))?.1.strip_prefix(subcommand)?;

    let is_flag = |word: &str| {
        word.starts_with("--") && !word.split('=').next().unwrap_or(word).contains(' ')
    };
    let (mut positional, mut evidence) = (Vec::new(), Vec::new());
    let mut words = rest.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if !is_flag(word) {
            positional.push(word);
            continue;
        }
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            // We do not know the tracker's flags, so the task and anything like prose is no flag's value.
            None if word.starts_with("--evidence") => (word, words.next_if(|next| !is_flag(next))),
            None => (word, words.next_if(|next| !is_flag(next) && positional.len() >= 2)),
        };
        match flag {
            "--help" => return None,
            "--outcome" => positional.extend(value),
            _ if flag.starts_with("--evidence") => evidence.extend(value.map(str::to_owned)),
            _ => {}
        }
    }
    let (task, outcome) = positional.split_first()?;
    Some(EventKind::McReady { task: (*task).to_owned(), outcome: outcome.join(" "), evidence })
}
