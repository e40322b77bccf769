//! Recognises the shell command that hands a task in.

use super::EventKind;
use super::effects::Invocation;
use super::shell::program_name;

const INTERPRETERS: [&str; 12] = [
    "node", "nodejs", "bun", "deno", "tsx", "ts-node", "python", "ruby", "bash", "sh", "pnpm",
    "yarn",
];
/// With these an interpreter runs other code, or none.
const NO_SCRIPT: [&str; 7] = ["-e", "-p", "-c", "-m", "--eval", "--print", "--check"];
/// The tracker's flags are not known, but these are switches wherever they are used.
const SWITCHES: [&str; 7] = ["--force", "--json", "--yes", "--quiet", "--verbose", "-f", "-y"];

/// The `mc-ready` event of an invocation that runs `pattern` followed by `ID "text"`, with flags anywhere.
pub fn recognise(pattern: &[String], invocation: &Invocation) -> Option<EventKind> {
    let (program, subcommand) = pattern.split_first()?;
    let mut rest = arguments_of(program, invocation)?;
    let mut flags = Vec::new();
    for name in subcommand {
        let at = rest.iter().position(|word| word == name).filter(|at| are_flags(&rest[..*at]))?;
        flags.extend(&rest[..at]);
        rest = &rest[at + 1..];
    }

    let (mut positional, mut evidence) = (Vec::new(), Vec::new());
    // Words that follow a flag, and so may be its value: where each stands among the positional.
    let mut doubtful = Vec::new();
    let (mut outcome, leading) = (None, flags.len());
    let mut words = flags.into_iter().chain(rest).map(String::as_str).enumerate().peekable();
    while let Some((at, word)) = words.next() {
        if !is_flag(word) {
            positional.push(word);
            continue;
        }
        let (flag, attached) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
        let mut value = || {
            let is_value = |next: &(usize, &str)| !is_flag(next.1) && next.0 != leading;
            attached.or_else(|| words.next_if(is_value).map(|next| next.1))
        };
        match flag {
            "--help" | "-h" => return None,
            "--outcome" => outcome = value(),
            _ if flag.starts_with("--evidence") => evidence.extend(value().map(str::to_owned)),
            _ if attached.is_some() || flag == "--" || SWITCHES.contains(&flag) => {}
            _ => {
                if let Some(word) = value().filter(|_| at >= leading) {
                    doubtful.push(positional.len());
                    positional.push(word);
                }
            }
        }
    }

    let is_certain = |at: &usize| doubtful.binary_search(at).is_err();
    let ids = || (0..positional.len()).filter(|at| looks_like_id(positional[*at]));
    let first_certain = (0..positional.len()).find(is_certain);
    let task = first_certain.filter(|at| looks_like_id(positional[*at]));
    let task = task.or_else(|| ids().rfind(|at| first_certain.is_none_or(|first| *at < first)));
    let task = task.or(first_certain).or((!positional.is_empty()).then_some(0))?;
    let mut text: Vec<_> =
        (task + 1..positional.len()).filter(is_certain).map(|at| positional[at]).collect();
    text.extend(outcome);
    if text.is_empty() {
        text.extend(positional.get(task + 1));
    }
    Some(EventKind::McReady {
        task: positional[task].to_owned(),
        outcome: text.join(" "),
        evidence,
    })
}

/// The words after `program`, if the invocation runs it, directly or through an interpreter.
fn arguments_of<'a>(program: &str, invocation: &'a Invocation) -> Option<&'a [String]> {
    let argv = &invocation.argv;
    let at = argv.iter().position(|word| program_name(word) == program_name(program))?;
    let is_interpreter = |word: &str| {
        let name = program_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        INTERPRETERS.contains(&name)
    };
    let between = argv.get(1..at).unwrap_or_default();
    let names = between.iter().take_while(|word| *word == "run" || is_interpreter(word)).count();
    let runs_it = is_interpreter(&argv[0])
        && are_flags(&between[names..])
        && !between
            .iter()
            .any(|word| NO_SCRIPT.contains(&word.as_str()) || word == "exec" || word == "dlx");
    (at == 0 || runs_it).then(|| &argv[at + 1..])
}

/// Whether each word is a flag, or could be the value of one.
fn are_flags(words: &[String]) -> bool {
    let takes_value =
        |word: &str| is_flag(word) && !word.contains('=') && !SWITCHES.contains(&word);
    (0..words.len()).all(|at| is_flag(&words[at]) || at > 0 && takes_value(&words[at - 1]))
}

fn is_flag(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    let is_short = name.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    (name.starts_with("--") || is_short) && !name.contains(char::is_whitespace)
}

fn looks_like_id(word: &str) -> bool {
    word.starts_with(['$', '`'])
        || word.contains(|c: char| c.is_ascii_digit()) && !word.contains(char::is_whitespace)
}
