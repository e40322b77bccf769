//! The YAML between two `---` lines at the top of a Markdown file.

use std::ops::Range;

use crate::{text, yaml};

/// Where a file's frontmatter lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frontmatter {
    /// Where the opening `---` starts, after any byte order mark and blank lines.
    pub start: usize,
    /// The lines between the two `---`, each with its line end.
    pub yaml: Range<usize>,
    /// Where the Markdown starts.
    pub body: usize,
}

/// The frontmatter's place, or `None` where the file has none. One that never ends is an error.
pub fn find(text: &str) -> Result<Option<Frontmatter>, yaml::Error> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text::lines(text).skip_while(|(_, line)| line.trim().is_empty());
    let Some((start, _)) = lines.next().filter(|(_, line)| is_fence(line)) else {
        return Ok(None);
    };
    let Some((close, _)) = lines.find(|(_, line)| is_fence(line)) else {
        let message = "the frontmatter has no closing `---` line";
        return Err(yaml::Error::new(yaml::ErrorKind::Syntax, message, text, start..start + 3));
    };
    let after_line = |at: usize| text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    Ok(Some(Frontmatter { start, yaml: after_line(start)..close, body: after_line(close) }))
}

/// The frontmatter's tree, null where there is none, and the offset at which the Markdown starts.
pub fn parse(text: &str) -> Result<(yaml::Node, usize), yaml::Error> {
    match find(text)? {
        Some(found) => Ok((yaml::parse_within(text, found.yaml)?, found.body)),
        None => Ok((yaml::Node::null(0), 0)),
    }
}
