//! The text that a call would leave in a file.

use harness_policy::ToolCall;

const MOST_RESULTS: usize = 32;

pub enum Unknown {
    Removed,
    Because(&'static str),
}

/// Every text that the call may leave: a fragment that occurs twice could replace either.
pub fn results(call: &ToolCall, path: &str, before: &str) -> Result<Vec<String>, Unknown> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let changes: Vec<_> = call.changes.iter().filter(|change| change.path == path).collect();
    if let Some(command) = &call.command {
        // A second mention or a variable could be a second write, which the changes do not show.
        if changes.is_empty() || command.matches(name).count() > 1 || command.contains('$') {
            return Err(Unknown::Because("the shell decides"));
        }
    }
    if changes.is_empty() || is_moved_or_deleted(call, name) {
        return Err(Unknown::Removed);
    }
    let everywhere = call.input.contains(r#""replace_all":true"#);
    // Harnesses match a fragment whatever the file's line ends are.
    let unix = |text: &str| text.replace("\r\n", "\n");
    let mut texts = vec![unix(before)];
    for change in changes {
        let new = unix(&change.new);
        texts = match change.old.as_deref().map(unix) {
            None => vec![new],
            Some(old) => texts.iter().flat_map(|it| replaced(it, &old, &new, everywhere)).collect(),
        };
        if texts.is_empty() {
            return Err(Unknown::Because("the text to replace is not in the file"));
        }
        if texts.len() > MOST_RESULTS {
            return Err(Unknown::Because("the text to replace is in too many places"));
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

/// Whether a patch takes the file away, whatever else it does to it.
fn is_moved_or_deleted(call: &ToolCall, name: &str) -> bool {
    let lines: Vec<_> = call.input.split("\\n").collect();
    let names_it = |line: &str, header: &str| line.contains(header) && line.contains(name);
    lines.iter().any(|line| names_it(line, "*** Delete File:") || names_it(line, "*** Move to:"))
        || lines
            .windows(2)
            .any(|two| names_it(two[0], "*** Update File:") && two[1].contains("*** Move to:"))
}
