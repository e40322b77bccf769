use std::ops::Range;

use harness_policy::{Finding, rule};

use super::description::DESCRIPTION_CUT;
use super::entry::{Entry, key_of};
use crate::harness::Harness::{Copilot, OpenCode};
use crate::harness::{Fate, Fates};
use crate::report::shown;

rule! {
    /// An unquoted value holds a colon and a space.
    ///
    /// YAML reads that as a key inside a value, and pi drops the skill.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: Use for: release notes
    /// ```
    ///
    /// Instead: Put the value in quotes, as `--fix` does.
    pub UNQUOTED_COLON = "unquoted-colon";

    /// An unquoted value starts with a character that YAML gives a meaning.
    ///
    /// Those are brackets, braces, `*`, `&`, `!`, `@`, a backtick and a few more. `paths: **/*.ts`
    /// and `author: @me` are not YAML.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// argument-hint: [file] [line]
    /// ```
    ///
    /// Instead: Put the value in quotes, as `--fix` does.
    pub UNQUOTED_VALUE = "unquoted-value";

    /// A quoted value ends early, never ends, or holds an unknown escape.
    ///
    /// The frontmatter is then not YAML, and most harnesses drop the skill.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: 'Writes the team's release notes.'
    /// ```
    ///
    /// Instead: Inside single quotes write `''`; inside double quotes write `\"` and `\\`. Indent
    /// the lines of a value that has several.
    pub BROKEN_QUOTES = "broken-quotes";
}

/// A comment that speaks to the host, and so is surely meant as one.
pub const INLINE_IGNORE: &str = "# harness-host-ignore";

/// Why an entry that YAML refuses at `error_at` is no text, where quoting is the cause.
pub fn diagnose(text: &str, entry: &Entry, error_at: usize) -> Option<(Fates, Finding)> {
    let key = &text[entry.key.clone()];
    let span = without_comment(text, entry);
    let value = &text[span.clone()];
    let first = value.chars().next()?;
    let subject = if key.is_empty() { "list item".to_owned() } else { shown(key) };
    let one_line = entry.is_inline(text) && !value.contains('\n');
    let colon = value
        .match_indices(':')
        .map(|(at, _)| at)
        .find(|at| value[at + 1..].chars().next().is_none_or(char::is_whitespace));
    let inner_colon = colon.is_some_and(|at| at + 1 < value.len());

    // Both try again with a one-line value in quotes, each for its own set of characters.
    let codex_mends =
        !key.is_empty() && !"\"'|>".contains(first) && (inner_colon || "[{@`".contains(first));
    let is_wrapped = "\"'".contains(first) && value.ends_with(first);
    let has_special = value.contains(": ") || value.contains(|c| "{}[]*&#!|>%@`".contains(c));
    let claude_mends = entry.is_top_level() && has_special && !is_wrapped;
    let fates = Fates {
        pi: Fate::Drops,
        codex: Fate::Drops.unless(one_line && codex_mends),
        claude: Fate::Junk.unless(one_line && claude_mends),
        others: if one_line && inner_colon && entry.is_top_level() {
            &[Copilot]
        } else {
            &[Copilot, OpenCode]
        },
    };

    if "\"'".contains(first) {
        let at = error_at.clamp(span.start, span.end - 1);
        let finding = broken_quotes(&subject, first).at(text.floor_char_boundary(at)..span.end);
        let is_opening_phrase =
            one_line && !is_wrapped && value[1..].contains(first) && !value.contains('\\');
        return Some((
            fates,
            if is_opening_phrase { with_quotes(finding, text, span) } else { finding },
        ));
    }
    let is_structure = !one_line && ("|>[{".contains(first) || value.starts_with("- "));
    if is_structure || value.lines().skip(1).any(looks_like_field) {
        return None;
    }
    let finding = if "[]{},*&!|>%@`".contains(first)
        || value.starts_with("- ")
        || value.starts_with("? ")
    {
        let mark = if first == '`' { "a backtick".to_owned() } else { format!("`{first}`") };
        let message =
            format!("the unquoted {subject} starts with {mark}, which YAML reads as syntax");
        Finding::error(UNQUOTED_VALUE, message).at(span.clone())
    } else if let Some(at) = value.find(" #").filter(|_| key == "description" && colon.is_none()) {
        let message = "YAML ends the description at ` #`, and then refuses its next line";
        Finding::error(DESCRIPTION_CUT, message).at(span.start + at + 1..span.start + at + 2)
    } else {
        let at = span.start + colon?;
        let message =
            format!("the unquoted {subject} holds a colon, which YAML reads as the end of a key");
        Finding::error(UNQUOTED_COLON, message).at(at..at + 1)
    };
    let finding = finding.help("put the value in quotes");
    // A list with a bad item is mended item by item, which only its author can do.
    let is_list = first == '[' && key != "argument-hint" && key != "description";
    Some((
        fates,
        if is_list || (first == '{' && key == "metadata") {
            finding
        } else {
            with_quotes(finding, text, span)
        },
    ))
}

fn broken_quotes(subject: &str, quote: char) -> Finding {
    let escapes = if quote == '"' {
        r#"`\"` for a quote and `\\` for a backslash"#
    } else {
        "`''` for a quote"
    };
    let message =
        format!("the quoted {subject} has an unescaped quote, a bad escape or no closing quote");
    Finding::error(BROKEN_QUOTES, message)
        .help(format!("write {escapes}, and indent any further lines"))
}

/// A wrongly indented field is no part of the text above it, unlike a sentence that wraps at `example:`.
fn looks_like_field(line: &str) -> bool {
    let line = line.trim_start();
    key_of(line).is_some_and(|key| {
        let value = line[key.len() + 1..].trim_start();
        let is_short = value.starts_with(['[', '{']) || value.split_whitespace().count() <= 3;
        super::fields::is_known(key) || (key.starts_with(char::is_lowercase) && is_short)
    })
}

/// In a description `#` is text; after another value, `# ` starts a comment.
fn without_comment(text: &str, entry: &Entry) -> Range<usize> {
    let value = &text[entry.value.clone()];
    let is_prose = &text[entry.key.clone()] == "description" || value.contains('\n');
    let end = value
        .find(" # ")
        .filter(|_| !is_prose)
        .or(value.find(INLINE_IGNORE))
        .unwrap_or(value.len());
    entry.value.start..entry.value.start + value[..end].trim_end().len()
}

/// Adds the edits that put these bytes in quotes. They only insert, so no byte is lost.
pub fn with_quotes(finding: Finding, text: &str, span: Range<usize>) -> Finding {
    let value = &text[span.clone()];
    if !value.contains(['"', '\\']) {
        return finding.fix(span.start..span.start, "\"").fix(span.end..span.end, "\"");
    }
    let inner = value.match_indices('\'').map(|(at, _)| span.start + at);
    let mut places: Vec<usize> = [span.start].into_iter().chain(inner).chain([span.end]).collect();
    let starts_with_quote = value.starts_with('\'');
    places.dedup();
    places.into_iter().fold(finding, |finding, at| {
        finding.fix(at..at, if at == span.start && starts_with_quote { "''" } else { "'" })
    })
}
