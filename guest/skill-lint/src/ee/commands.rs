use std::ops::Range;

use harness_policy::{Finding, rule};
use policy_common::markdown::{Code, Document};
use policy_common::prose;

use super::Standard;
use super::words::words;
use crate::harness::listed;
use crate::report::shown;

rule! {
    /// A command of the tool lacks `--workspace` or `--json` (`ee` profile).
    ///
    /// Without them it may answer for another workspace, or in text meant for people. Exempt are
    /// `--help` and `--version`, a name such as "the `ee search` command", and a forbidden example.
    ///
    /// Example: In a skill's text:
    ///
    /// ```markdown
    /// Run `ee status` first.
    /// ```
    ///
    /// Instead: Write `ee status --workspace . --json`.
    pub COMMAND_FLAGS = "command-flags";
}

const SHELLS: [&str; 9] =
    ["", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "text"];
const WRAPPERS: [&str; 13] =
    ["$", ">", "-", "!", "env", "sudo", "time", "command", "exec", "if", "then", "do", "xargs"];

/// One run of the tool that a text shows.
pub struct Run {
    /// From the tool's name on, with continued lines joined.
    pub words: Vec<String>,
    pub span: Range<usize>,
    /// Whether the text only names the command, and does not tell anyone to run it.
    is_named_only: bool,
}

impl Run {
    /// The words that choose the command, such as `memory show`.
    pub fn subcommand(&self) -> Vec<&str> {
        let is_plain = |word: &&str| {
            word.starts_with(char::is_lowercase)
                && word.chars().all(|c| c.is_alphanumeric() || c == '-')
        };
        let mut rest = self.words[1..].iter().map(String::as_str).peekable();
        while let Some(flag) = rest.next_if(|word| word.starts_with('-')) {
            rest.next_if(|word| !word.starts_with('-') && flag != "--json" && !flag.contains('='));
        }
        rest.take_while(is_plain).collect()
    }

    fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word.split('=').next() == Some(flag))
    }
}

pub fn check(standard: &Standard, text: &str, document: &Document) -> Vec<Finding> {
    let is_exempt = |run: &Run| {
        run.is_named_only
            || run.words[1] == "help"
            || (run.words.len() == 2 && run.words[1].starts_with(['<', '.', '…']))
            || ["--help", "-h", "--version"].iter().any(|flag| run.has(flag))
    };
    let fault = |run: Run| {
        let missing: Vec<_> = standard
            .flags
            .iter()
            .filter(|flag| !run.has(flag))
            .map(|flag| format!("`{flag}`"))
            .collect();
        let missing = listed(&missing.iter().map(String::as_str).collect::<Vec<_>>())?;
        let finding = Finding::error(
            COMMAND_FLAGS,
            format!("{} lacks {missing}", shown(&run.words.join(" "))),
        );
        Some(finding.at(run.span).help(format!("add {missing}")))
    };
    runs(&standard.tool, text, document)
        .into_iter()
        .filter(|run| !is_exempt(run))
        .filter_map(fault)
        .collect()
}

/// The tool's commands in a text, in order, without those that it forbids.
pub fn runs(tool: &str, text: &str, document: &Document) -> Vec<Run> {
    let is_shell = |code: &&Code| {
        code.language
            .as_ref()
            .is_none_or(|language| SHELLS.contains(&language.to_lowercase().as_str()))
    };
    let mut found = Vec::new();
    for code in document.code.iter().filter(is_shell) {
        let is_named_only = code.language.is_none() && is_followed_by_noun(text, code.span.end);
        let runs = simple_commands(text, code.span.clone(), code.language.is_some())
            .into_iter()
            .filter_map(|words| run_of(tool, text, &words));
        found.extend(runs.map(|run| Run { is_named_only, ..run }));
    }
    for sentence in
        document.prose.iter().flat_map(|passage| prose::sentences(text, passage.span.clone()))
    {
        found.extend(run_in_prose(tool, text, sentence));
    }
    found.retain(|run| !prose::is_forbidden(text, document, run.span.start));
    found.sort_by_key(|run| run.span.start);
    found
}

fn is_followed_by_noun(text: &str, at: usize) -> bool {
    let after = text[at..].trim_start_matches('`').strip_prefix(' ').unwrap_or_default();
    let next = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    ["command", "commands", "subcommand", "output", "response", "result", "results"].contains(&next)
}

/// "Run ee status." without backticks.
fn run_in_prose(tool: &str, text: &str, sentence: Range<usize>) -> Option<Run> {
    let all = words(text, sentence.clone());
    let is_order = |it: &&[super::words::Word]| {
        it[0].is(&["run"])
            && text[it[0].span.end..it[2].span.start].trim_end_matches('-').trim() == tool
            && !it[2].is(&[
                "with", "and", "in", "on", "to", "for", "first", "again", "once", "only", "from",
                "commands",
            ])
    };
    let start = all.windows(3).find(is_order)?[1].span.start;
    let end = start + text[start..sentence.end].trim_end_matches('.').len();
    let words = text[start..end]
        .split_whitespace()
        .map(|word| word.trim_matches(['`', ',']).to_owned())
        .collect();
    Some(Run { words, span: start..end, is_named_only: false })
}

fn run_of(tool: &str, text: &str, words: &[Range<usize>]) -> Option<Run> {
    let word = |span: &Range<usize>| &text[span.clone()];
    let first = words
        .iter()
        .position(|span| !WRAPPERS.contains(&word(span)) && !word(span).contains('='))?;
    let is_redirection =
        |span: &Range<usize>| word(span).trim_start_matches(['1', '2']).starts_with('>');
    let words = &words[first..];
    let words =
        &words[..words.iter().skip(1).position(is_redirection).map_or(words.len(), |at| at + 1)];
    // A template's "ee returned …" is a sentence.
    let is_verb = |next: &str| {
        ["is", "was", "has", "says", "said"].contains(&next)
            || (next.len() > 5 && next.ends_with("ed"))
    };
    let is_run = word(&words[0]).rsplit('/').next() == Some(tool)
        && words.get(1).is_some_and(|next| !is_verb(word(next)));
    is_run.then(|| Run {
        words: words.iter().map(|span| word(span).to_owned()).collect(),
        span: words[0].start..words[words.len() - 1].end,
        is_named_only: false,
    })
}

/// The words of each command in an example. Examples hold placeholders and prompts that a shell's
/// parser would refuse, so this knows only quotes, comments, continued lines, `$(…)` and separators.
pub fn simple_commands(
    text: &str,
    code: Range<usize>,
    lines_end_commands: bool,
) -> Vec<Vec<Range<usize>>> {
    let bytes = &text.as_bytes()[..code.end];
    let mut done = Vec::new();
    let mut outer: Vec<(Vec<Range<usize>>, Option<u8>)> = Vec::new();
    let (mut words, mut quote) = (Vec::<Range<usize>>::new(), None);
    let mut at = code.start;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        let rest = &bytes[at..];
        at += 1;
        let in_word = words.last().is_some_and(|word| word.end == start);
        let line = || &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        match (quote, byte) {
            (None | Some(b'"'), b'$') if rest.starts_with(b"$(") => {
                outer.push((std::mem::take(&mut words), quote.take()));
                at += 1;
                continue;
            }
            (_, b'\\') if rest[1..].starts_with(b"\n") || rest[1..].starts_with(b"\r\n") => {
                at = start + line().len() + 1;
                continue;
            }
            (_, b'\\') if rest.get(1).is_some_and(u8::is_ascii) => at += 1,
            (Some(open), _) => quote = (byte != open).then_some(open),
            // An apostrophe in a word opens nothing.
            (None, b'"' | b'\'') if (byte == b'"' || !in_word) && rest[1..].contains(&byte) => {
                quote = Some(byte)
            }
            (None, b'#') if !in_word => {
                at = start + line().len();
                continue;
            }
            // `<a|b>` is a placeholder, not a pipe.
            (None, b'<') if rest.get(1).is_some_and(u8::is_ascii_alphabetic) => {
                at += rest
                    .iter()
                    .take(80)
                    .take_while(|&&next| next != b'\n')
                    .position(|&next| next == b'>')
                    .unwrap_or(0);
            }
            (None, b')') => {
                let (before, open) = outer.pop().unwrap_or_default();
                done.push(std::mem::replace(&mut words, before));
                quote = open;
                continue;
            }
            (None, b'|' | b';' | b'&' | b'(' | b'`' | b'\n')
                if byte != b'\n' || lines_end_commands =>
            {
                done.push(std::mem::take(&mut words));
                continue;
            }
            (None, _) if byte.is_ascii_whitespace() => continue,
            (None, _) => {}
        }
        match words.last_mut() {
            Some(word) if in_word => word.end = at,
            _ => words.push(start..at),
        }
    }
    done.push(words);
    done.retain(|words| !words.is_empty());
    done
}
