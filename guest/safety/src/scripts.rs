//! The shell lines that stand for what inline Python, Node, Ruby, Perl or PHP does.
//!
//! Only a well-known function with a literal first argument counts, and none within a string.

use harness_policy::{Details, Invocation};

use crate::call::{arguments, quoted};
use crate::words::{fits, is_among};

pub const MENTIONS: &str = "rmtree rmsync rm_r rm\" rm'";

const INTERPRETERS: &str = "python* pypy* node nodejs bun deno ruby perl php";
const RUNNERS: &str = "system popen Popen run call check_call check_output getoutput exec execSync \
    spawnSync shell_exec";

pub fn lines(run: &Invocation, details: &Details) -> Vec<String> {
    if !fits(run.program(), INTERPRETERS) {
        return Vec::new();
    }
    let mut words = arguments(run);
    let is_flag = |word: &str| fits(word, "-[ceEpr] -[a-z][ce] --eval --print eval");
    let code = words.find(|word| is_flag(word)).and_then(|_| words.next());
    let mut rest = code.or(details.input.as_deref()).unwrap_or_default();
    let mut lines = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, after) = rest.split_at(length.unwrap_or(rest.len()));
        rest = match literal(rest) {
            Some((_, after)) => after,
            None if first == '#' => rest.split_once('\n').map_or("", |(_, after)| after),
            None if name.is_empty() => &rest[first.len_utf8()..],
            None => {
                lines.extend(line(name, after));
                after
            }
        };
    }
    lines
}

/// `after` is the code that follows the function's name.
fn line(function: &str, after: &str) -> Option<String> {
    let given = after.trim_start_matches(['(', ' ']);
    if is_among(function, "print pprint log") {
        let whole = ["os.environ)", "dict(os.environ))", "process.env)"];
        return whole.iter().any(|it| given.starts_with(it)).then(|| "printenv".to_owned());
    } else if is_among(function, RUNNERS) {
        let (mut words, mut rest) = (Vec::new(), given);
        while let Some((word, after)) = literal(rest.trim_start_matches(['[', ',', ' ', '\n'])) {
            words.push(word);
            rest = after;
        }
        return Some(if let [line] = words[..] { line.to_owned() } else { quoted(words) });
    }
    let (path, rest) = literal(given)?;
    let (rest, path) = (rest.trim_start_matches([',', ' ']), quoted([path]));
    let only_reads = rest.starts_with(')') || literal(rest).is_some_and(|it| it.0.starts_with('r'));
    match function {
        // The literal is only the start of the path.
        _ if rest.starts_with('+') => None,
        "rmtree" | "rmSync" | "rm_rf" | "rm_r" => Some(format!("rm -r -- {path}")),
        "unlink" | "unlinkSync" => Some(format!("rm -- {path}")),
        "open" if only_reads => Some(format!("cat -- {path}")),
        "Path" if rest.starts_with(").read_") => Some(format!("cat -- {path}")),
        "read" | "readFile" | "readFileSync" | "file_get_contents" => {
            Some(format!("cat -- {path}"))
        }
        _ => None,
    }
}

/// The string that the code starts with, and what follows it.
fn literal(code: &str) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|it| code.starts_with(it))?;
    let (text, mut is_escaped) = (&code[quote.len()..], false);
    let end = text.char_indices().find(|&(at, c)| {
        let ends = !is_escaped && text[at..].starts_with(quote);
        is_escaped = !is_escaped && c == '\\';
        ends
    });
    Some(end.map_or((text, ""), |(at, _)| (&text[..at], &text[at + quote.len()..])))
}
