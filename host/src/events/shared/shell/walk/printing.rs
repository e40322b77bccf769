//! What the simplest programs print.

use super::super::unknown::is_sure;
use super::super::{escapes, is_glob, program_name};

/// `printf` repeats its format, so its output can be far longer than the line.
const MAX_REPEATED: usize = 1 << 20;

pub fn printed(
    program: &str,
    arguments: &[String],
    input: Option<&str>,
    cwd: &str,
) -> Option<String> {
    let is_path = |word: &str| is_sure(word) && !is_glob(word) && !word.starts_with('-');
    match (program, arguments) {
        (":" | "true", _) => Some(String::new()),
        ("echo", _) => Some(echo(arguments)),
        ("printf", [dashes, format, values @ ..]) if dashes == "--" => printf(format, values),
        ("printf", [format, values @ ..]) => printf(format, values),
        ("cat", []) | ("tee", _) => input.map(str::to_owned),
        ("cat", [dash]) if dash == "-" => input.map(str::to_owned),
        ("pwd", _) if is_sure(cwd) => Some(format!("{cwd}\n")),
        ("basename", [path]) if is_path(path) && path != "/" => {
            Some(format!("{}\n", program_name(path.trim_end_matches('/'))))
        }
        ("dirname", [path]) if is_path(path) && path != "/" => {
            let folder = path.trim_end_matches('/').rsplit_once('/').map_or(".", |it| it.0);
            Some(format!("{}\n", if folder.is_empty() { "/" } else { folder }))
        }
        _ => None,
    }
}

fn echo(arguments: &[String]) -> String {
    let is_flag = |word: &&String| {
        word.strip_prefix('-')
            .is_some_and(|it| !it.is_empty() && it.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let (flags, text) = (flags.concat(), words.join(" "));
    let text = if flags.contains('e') { escapes::decode(&text) } else { text };
    if flags.contains('n') { text } else { text + "\n" }
}

fn printf(format: &str, values: &[String]) -> Option<String> {
    let (mut text, mut left) = (String::new(), values.iter());
    loop {
        let mut rest = format;
        while let Some((before, after)) = rest.split_once('%') {
            text += &escapes::decode(before);
            let mut value = || left.next().map_or("", String::as_str);
            match after.chars().next()? {
                '%' => text.push('%'),
                's' => text += value(),
                'b' => text += &escapes::decode(value()),
                'd' => text += &value().parse::<i64>().ok()?.to_string(),
                _ => return None,
            }
            rest = &after[1..];
        }
        text += &escapes::decode(rest);
        if left.len() == 0 || left.len() == values.len() {
            return Some(text);
        } else if text.len().max(format.len() * left.len()) > MAX_REPEATED {
            return None;
        }
    }
}
