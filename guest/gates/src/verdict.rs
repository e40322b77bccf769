//! Reads the verdict of an evaluation's report.

use harness_policy::{Result, files};
use policy_common::{frontmatter, text};

use crate::labels;
use crate::lifecycle::{folded, shortened};

const MOST_STATEMENTS: usize = 20_000;
const LONGEST_FRONTMATTER: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Pass,
    Fail,
    Unstated,
}

/// Where a verdict stands. A report may have one for each criterion, so the first of these counts.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Place {
    Frontmatter,
    Overall,
    Line,
    ListItem,
    /// In a table, a quotation, a code block or a sentence.
    Aside,
}

/// A report's verdict. One that is given and not understood is an error, never a pass.
pub fn outcome(path: &str) -> Result<Outcome> {
    let bytes = files::read(path)?;
    let source = labels::decode(&bytes).map_err(|error| format!("{path}: {error}"))?;
    let mut stated = statements(source);
    if stated.len() > MOST_STATEMENTS {
        let advice = "give the one that counts in its frontmatter";
        return Err(format!("{path} states more than {MOST_STATEMENTS} verdicts; {advice}").into());
    }
    let first = stated.iter().map(|(place, _)| *place).min();
    stated.retain(|(place, _)| Some(*place) == first);
    if stated.iter().any(|(_, value)| meaning(value) == Some(Outcome::Fail)) {
        return Ok(Outcome::Fail);
    }
    match stated.iter().find(|(_, value)| meaning(value).is_none()) {
        Some((_, value)) => {
            Err(format!("{path}: the verdict `{}` is neither pass nor fail", shortened(value))
                .into())
        }
        None if stated.is_empty() => Ok(Outcome::Unstated),
        None => Ok(Outcome::Pass),
    }
}

fn meaning(value: &str) -> Option<Outcome> {
    let lower = value.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let mut outcomes = words.filter(|word| *word != "or").map(|word| match word {
        "pass" | "passed" => Some(Outcome::Pass),
        "fail" | "failed" => Some(Outcome::Fail),
        _ => None,
    });
    let first = outcomes.next()??;
    // `pass | fail` is a template that nobody filled in.
    let is_choice = outcomes.next().flatten().is_some_and(|second| second != first)
        && outcomes.next().is_none()
        && !value.contains(|c: char| c.is_ascii_digit());
    (!is_choice).then_some(first)
}

fn place_of(label: &str) -> Option<Place> {
    match folded(label.get(..label.len().min(100))?)
        .trim_start_matches(|c: char| c.is_ascii_digit())
    {
        "overallverdict" | "finalverdict" => Some(Place::Overall),
        "verdict" => Some(Place::Line),
        _ => None,
    }
}

/// Whether the word is there, and not in the middle of a sentence. A report may be megabytes of
/// log, so this is all that is asked of most lines.
fn may_state(line: &str) -> bool {
    memchr::memchr2_iter(b'v', b'V', line.as_bytes()).any(|at| {
        let Some((word, rest)) = line[at..].split_at_checked("verdict".len()) else { return false };
        word.eq_ignore_ascii_case("verdict") && !rest.trim_start().starts_with(char::is_alphabetic)
    })
}

/// Those of the first place that has any, and maybe more.
fn statements(source: &str) -> Vec<(Place, String)> {
    let mut found = Vec::new();
    let start = &source[..source.floor_char_boundary(LONGEST_FRONTMATTER)];
    if let Ok((head, _)) = frontmatter::parse(start) {
        let entries = head.as_map().unwrap_or_default().iter();
        found.extend(entries.filter_map(|(key, value)| {
            place_of(key.text()?)?;
            Some((Place::Frontmatter, value.text()?.to_owned()))
        }));
    }
    if !found.is_empty() {
        return found;
    }
    let mut lines = labels::live_lines(source, 0).filter(|it| !it.1.trim().is_empty()).peekable();
    while let Some((at, line)) = lines.find(|(_, line)| may_state(line))
        && found.len() <= MOST_STATEMENTS
    {
        let statement = match labels::labelled(at, line).filter(|it| !it.value.is_empty()) {
            Some(it) => place_of(&it.label).map(|place| match place {
                Place::Line if it.listed && !line.starts_with('#') => (Place::ListItem, it.value),
                place => (place, it.value),
            }),
            None => {
                let below = lines.peek().map(|(_, next)| *next);
                let is_value = |next: &&str| {
                    next.contains(char::is_alphanumeric) && !next.starts_with(['|', '#'])
                };
                // Under a heading, prose may lead up to a labelled verdict.
                place_of(line).zip(below.filter(is_value)).map(|(place, next)| {
                    (if meaning(next).is_some() { place } else { Place::Aside }, next)
                })
            }
        };
        found.extend(statement.map(|(place, value)| (place, value.to_owned())));
    }
    if found.iter().all(|(place, _)| *place == Place::Aside) {
        let lines = text::lines(source).filter(|(_, line)| may_state(line));
        let asides = lines.filter_map(|(_, line)| Some((Place::Aside, aside(line)?)));
        found.extend(asides.take(MOST_STATEMENTS + 1));
    }
    found
}

/// A pass or a fail that follows the word, with a mark between them.
fn aside(line: &str) -> Option<String> {
    let lower = line.to_lowercase();
    let (before, after) = lower.split_once("verdict")?;
    let is_history = ["previous", "prior", "earlier"].iter().any(|word| before.contains(word));
    let value = after.trim_start_matches(['*', '_', '`', '"', ' ']);
    let value = value.strip_prefix([':', '|', '-', '–', '—', '='])?;
    (!is_history && meaning(value).is_some()).then(|| value.to_owned())
}
