//! The text that a call would leave in a file.

use harness_policy::{Change, ToolCall};

use crate::phase_file::LARGEST;

const MOST_RESULTS: usize = 32;
pub const SHELL_DECIDES: &str = "the shell decides";
const TOO_LARGE: &str = "a Phase file may hold at most 1 MB";

/// Every text that the changes may leave, as a fragment that occurs twice could replace either, or
/// why that is not known.
pub fn results(
    call: &ToolCall,
    changes: &[&Change],
    before: &str,
) -> Result<Vec<String>, &'static str> {
    if changes.is_empty() {
        return Err(if call.command.is_some() { SHELL_DECIDES } else { "the call does not say" });
    }
    let everywhere = changes.iter().any(|change| change.old.is_some())
        && memchr::memmem::find(call.input.as_bytes(), br#""replace_all":true"#).is_some();
    // Harnesses match a fragment whatever the file's line ends are.
    let unix = |text: &str| text.replace("\r\n", "\n");
    let mut texts = vec![unix(before)];
    for change in changes {
        let copies = |old: &String| texts[0].matches(&unix(old)).count();
        let copies =
            change.old.as_ref().filter(|it| everywhere && !it.is_empty()).map_or(1, copies);
        if change.new.len().saturating_mul(copies) > LARGEST {
            return Err(TOO_LARGE);
        }
        let new = unix(&change.new);
        texts = match change.old.as_deref().map(unix) {
            None => vec![new],
            Some(old) => texts.iter().flat_map(|it| replaced(it, &old, &new, everywhere)).collect(),
        };
        if texts.is_empty() {
            return Err("the text to replace is not in the file");
        }
        if texts.len() > MOST_RESULTS {
            return Err("the text to replace is in too many places");
        }
    }
    Ok(texts)
}

fn replaced(text: &str, old: &str, new: &str, everywhere: bool) -> Vec<String> {
    // A patch's last line has a line end even where the file's has none.
    let ended =
        if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    if old.is_empty() {
        return vec![ended + new];
    }
    if everywhere && ended.contains(old) {
        return vec![ended.replace(old, new)];
    }
    let places = ended.match_indices(old).take(MOST_RESULTS + 1);
    places.map(|(at, _)| [&ended[..at], new, &ended[at + old.len()..]].concat()).collect()
}
