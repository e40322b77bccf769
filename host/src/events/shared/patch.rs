//! Reads the `*** Begin Patch` format.

use super::effects::{Change, Effects};
use super::path::Base;

const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub fn is_patch(text: &str) -> bool {
    text.contains("*** Begin Patch") || HEADERS.iter().any(|header| text.starts_with(header))
}

/// Records every file that the patch names as written, those that it deletes or moves away as
/// removed, and a change for each hunk.
pub fn read(patch: &str, base: Base, effects: &mut Effects) {
    let mut hunk: Option<Change> = None;
    for line in patch.lines() {
        // Inside a hunk, an indented line is context.
        let marker = if hunk.as_ref().is_some_and(|hunk| hunk.old.is_some()) {
            line
        } else {
            line.trim_start()
        };
        let header =
            HEADERS.iter().find_map(|&header| Some((header, marker.strip_prefix(header)?.trim())));
        if let Some((header, name)) = header {
            let path = base.absolute(name);
            match header {
                "*** Delete File:" => effects.removes.push(path.clone()),
                "*** Move to:" => {
                    let from = hunk.as_ref().map(|hunk| hunk.path.clone());
                    effects.removes.extend(from.filter(|from| *from != path));
                }
                _ => {}
            }
            finish(hunk.take(), effects);
            effects.writes.push(path.clone());
            let old = (header != "*** Add File:").then(String::new);
            hunk =
                (header != "*** Delete File:").then_some(Change { path, old, new: String::new() });
        } else if marker.starts_with("*** End Patch") {
            finish(hunk.take(), effects);
        } else if let Some(current) = &mut hunk {
            if line.starts_with("@@") {
                let next = Change {
                    path: current.path.clone(),
                    old: Some(String::new()),
                    new: String::new(),
                };
                finish(hunk.replace(next), effects);
            } else {
                add_line(current, line);
            }
        }
    }
    finish(hunk, effects);
}

fn add_line(hunk: &mut Change, line: &str) {
    let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
    if matches!(sign, " " | "-")
        && let Some(old) = &mut hunk.old
    {
        old.extend([text, "\n"]);
    }
    if matches!(sign, " " | "+") {
        hunk.new.extend([text, "\n"]);
    }
}

fn finish(hunk: Option<Change>, effects: &mut Effects) {
    effects.changes.extend(hunk.filter(|hunk| hunk.old.as_ref() != Some(&hunk.new)));
}
