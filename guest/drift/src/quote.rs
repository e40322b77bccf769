//! Other people's text, made fit to keep and to show.

use policy_common::outcome::without_colours;
use policy_common::secrets;

/// Read beyond the cut, so that a secret which straddles it is still known for one.
const MARGIN: usize = 120;

/// The start of `text` on one line, without secrets or colours, in about `limit` bytes.
pub fn short(text: &str, limit: usize) -> String {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(limit + MARGIN)];
    let masked = secrets::mask(&without_colours(start));
    let mut line = String::with_capacity(masked.len());
    for word in masked.split_ascii_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    if line.len() > limit || start.len() < text.len() {
        line.truncate(line.floor_char_boundary(limit));
        line.push('…');
    }
    line
}
