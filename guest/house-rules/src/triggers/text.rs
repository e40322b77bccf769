//! Matches that an edit would add to a file.

use std::collections::BTreeSet;

use harness_policy::{Context, Result, files};

use super::{Deed, last};
use crate::line::Line;
use crate::patterns::glob::Globs;
use crate::patterns::text::{Counts, Search, count, new_matches};
use crate::report::quote;
use crate::settings::Rule;

pub fn additions(cx: &Context, rule: Rule, line: &Line) -> Result<Vec<Deed>> {
    let changes = &line.call.changes;
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let globs = Globs::new(cx, &rule.within, &[]);
    let paths: BTreeSet<&String> =
        changes.iter().map(|it| &it.path).filter(|path| globs.matches(path)).collect();
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let (search, mut deeds) = (Search::new(rule)?, Vec::new());
    for path in paths {
        // The edits are made on the file's text, since a match may begin outside what is replaced.
        let bytes = files::read(path).unwrap_or_default();
        let (mut text, mut before) = (String::from_utf8_lossy(&bytes).into_owned(), Counts::new());
        count(&mut before, search.matches(&text));
        for change in changes.iter().filter(|change| change.path == *path) {
            match change.old.as_deref() {
                None => text.clone_from(&change.new),
                Some(old) if !old.is_empty() && text.contains(old) => {
                    text = text.replacen(old, &change.new, 1);
                }
                Some(old) => {
                    count(&mut before, search.matches(old));
                    text.extend(["\n", &change.new]);
                }
            }
        }
        // Of two equal matches the later counts as new, so quote the one that the edit spells out.
        let Some(found) = new_matches(&before, search.matches(&text)).next() else { continue };
        let mut spelt = changes.iter().flat_map(|change| search.matches(&change.new));
        let shown = spelt.find(|it| it.key == found.key).map_or(found.line, |it| it.line);
        deeds
            .push((last(line), format!("adding {} to {}", quote(shown), quote(cx.relative(path)))));
    }
    Ok(deeds)
}
