use saphyr_parser::Marker;

/// Turns the parser's lines and columns, which count characters, into byte offsets.
pub(super) struct Offsets<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The last line, column and offset asked for: one long line is then walked once.
    last: (usize, usize, usize),
}

impl<'a> Offsets<'a> {
    /// The document runs from `start` to the end of `text`.
    pub fn new(text: &'a str, start: usize) -> Self {
        let bytes = &text.as_bytes()[start..];
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = [start].into_iter().chain(ends.map(|at| start + at + 1)).collect();
        Self { text, line_starts, last: (1, 0, start) }
    }

    pub fn of(&mut self, marker: Marker) -> usize {
        let (line, column) = (marker.line(), marker.col());
        let Some(&line_start) = self.line_starts.get(line.saturating_sub(1)) else {
            return self.text.len();
        };
        let (from_column, from) =
            if self.last.0 == line { (self.last.1, self.last.2) } else { (0, line_start) };
        let offset = if column >= from_column {
            let ahead = self.text[from..].char_indices().nth(column - from_column);
            ahead.map_or(self.text.len(), |(at, _)| from + at)
        } else {
            let behind = self.text[..from].char_indices().nth_back(from_column - column - 1);
            behind.map_or(line_start, |(at, _)| at.max(line_start))
        };
        self.last = (line, column, offset);
        offset
    }
}
