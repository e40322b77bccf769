use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::offsets::Offsets;
use super::{Error, ErrorKind, MAX_ALIAS_BYTES, MAX_DEPTH, Node, Style, Value};

pub(super) fn parse(text: &str, part: Range<usize>) -> Result<Node, Error> {
    let text = &text[..part.end];
    let mut builder = Builder {
        text,
        parser: Parser::new_from_str(&text[part.start..]),
        offsets: Offsets::new(text, part.start),
        anchors: BTreeMap::new(),
        copied: 0,
        end: part.start,
    };
    // The parser would take a NUL for the end of the text.
    if let Some(at) = text[part.start..].find('\0').map(|at| part.start + at) {
        return Err(builder.error(ErrorKind::Syntax, "a NUL character", at..at + 1));
    }
    let mut root: Option<Node> = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root.unwrap_or(Node::null(part.start))),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => {
                let node = builder.node(event, span, 0)?;
                if root.as_ref().is_none_or(Node::is_null) {
                    root = Some(node);
                } else if !node.is_null() {
                    let message = "a second YAML document starts here, and only one is read";
                    return Err(builder.error(ErrorKind::Syntax, message, node.span));
                }
            }
        }
    }
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    offsets: Offsets<'a>,
    anchors: BTreeMap<usize, Node>,
    /// The bytes copied for anchors and aliases so far.
    copied: usize,
    /// Where the last scalar or bracket ended.
    end: usize,
}

impl<'a> Builder<'a> {
    fn error(&self, kind: ErrorKind, message: &str, span: Range<usize>) -> Error {
        Error::new(kind, message, self.text, span)
    }

    fn too_deep(&self, at: usize) -> Error {
        let message = format!("the YAML is nested more than {MAX_DEPTH} levels deep");
        self.error(ErrorKind::Limit, &message, at..self.text.ceil_char_boundary(at + 1))
    }

    fn next(&mut self) -> Result<(Event<'a>, Range<usize>), Error> {
        match self.parser.next_event() {
            None => Ok((Event::StreamEnd, self.end..self.end)),
            Some(Ok((event, span))) => {
                let start = self.offsets.of(span.start);
                Ok((event, start..self.offsets.of(span.end).max(start)))
            }
            Some(Err(error)) => {
                let at = self.offsets.of(*error.marker());
                // The scanner looks ahead through brackets, and so can meet its own limit first.
                if error.info() == "recursion limit exceeded" {
                    return Err(self.too_deep(at));
                }
                let span = at..self.text.ceil_char_boundary(at + 1);
                Err(self.error(ErrorKind::Syntax, error.info(), span))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, span: Range<usize>, depth: usize) -> Result<Node, Error> {
        if depth > MAX_DEPTH {
            return Err(self.too_deep(span.start));
        }
        let (node, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, span, depth),
            Event::Scalar(text, style, anchor, tag) => {
                (self.scalar(text.into_owned(), style, tag.as_deref(), span), anchor)
            }
            Event::SequenceStart(anchor, _) => {
                let (items, span) = self.children(span, depth)?;
                (Node { value: Value::List(items), span }, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let (items, span) = self.children(span, depth)?;
                (Node { value: Value::Map(self.pair_up(items)?), span }, anchor)
            }
            _ => return Err(self.error(ErrorKind::Syntax, "a value is missing", span)),
        };
        if anchor != 0 {
            self.charge(measure(&node).0, &node.span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn scalar(
        &mut self,
        text: String,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Range<usize>,
    ) -> Node {
        let is_text = tag.is_some_and(|tag| !tag.is_yaml_core_schema() || tag.suffix == "str");
        let plain = if is_text { Style::Tagged } else { Style::Plain };
        let (style, span) = match style {
            ScalarStyle::Plain if text.is_empty() => {
                let rest = &self.text[self.end..];
                let gap = rest
                    .trim_start()
                    .strip_prefix([':', '-'])
                    .map_or(0, |after| rest.len() - after.len());
                (plain, self.end + gap..self.end + gap)
            }
            ScalarStyle::Plain => (plain, span),
            ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => {
                (Style::Quoted, span.start..span.start + quoted_length(&self.text[span]))
            }
            ScalarStyle::Literal | ScalarStyle::Folded => {
                let from = self.end.min(span.start);
                let start =
                    self.text[from..span.end].find(['|', '>']).map_or(span.start, |at| from + at);
                (Style::Block, start..start + self.text[start..span.end].trim_end().len())
            }
        };
        self.end = span.end;
        Node { value: Value::Scalar(text, style), span }
    }

    fn children(
        &mut self,
        open: Range<usize>,
        depth: usize,
    ) -> Result<(Vec<Node>, Range<usize>), Error> {
        let bracketed = !open.is_empty() && self.text[open.start..].starts_with(['[', '{']);
        let mut start = open.start;
        let mut items = Vec::new();
        // A list that is not indented below its key is reported after its first dash.
        if let Some(before) = self.text[self.end.min(start)..start].trim_end().strip_suffix('-')
            && !bracketed
            && before.trim_start().starts_with(':')
        {
            start = self.end + before.len();
        }
        self.end = if bracketed { start + 1 } else { start };
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, close) => {
                    if bracketed {
                        self.end = self.text.ceil_char_boundary(close.start + 1);
                    }
                    return Ok((items, start..self.end.max(start)));
                }
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn pair_up(&self, items: Vec<Node>) -> Result<Vec<(Node, Node)>, Error> {
        let mut seen = BTreeSet::new();
        for key in items.iter().step_by(2) {
            if let Some(name) = key.text().filter(|name| !seen.insert(*name)) {
                let message = format!("the key `{name}` is given twice");
                return Err(self.error(ErrorKind::DuplicateKey, &message, key.span.clone()));
            }
        }
        let mut items = items.into_iter();
        Ok(std::iter::from_fn(|| items.next().zip(items.next())).collect())
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>, depth: usize) -> Result<Node, Error> {
        let Some((bytes, height)) = self.anchors.get(&anchor).map(measure) else {
            return Err(self.error(
                ErrorKind::Limit,
                "an alias refers to the value that holds it",
                span,
            ));
        };
        if depth + height > MAX_DEPTH {
            return Err(self.too_deep(span.start));
        }
        self.charge(bytes, &span)?;
        self.end = span.end;
        Ok(Node { value: self.anchors[&anchor].value.clone(), span })
    }

    fn charge(&mut self, bytes: usize, span: &Range<usize>) -> Result<(), Error> {
        self.copied += bytes;
        if self.copied > MAX_ALIAS_BYTES {
            let message =
                format!("the YAML's aliases expand to more than {} MB", MAX_ALIAS_BYTES >> 20);
            return Err(self.error(ErrorKind::Limit, &message, span.clone()));
        }
        Ok(())
    }
}

/// About how many bytes a copy takes, and how many levels lie below the node.
fn measure(node: &Node) -> (usize, usize) {
    const NODE_BYTES: usize = 64;
    let add = |(bytes, height): (usize, usize), child: &Node| {
        let below = measure(child);
        (bytes + below.0, height.max(below.1 + 1))
    };
    match &node.value {
        Value::Scalar(text, _) => (NODE_BYTES + text.len(), 0),
        Value::List(items) => items.iter().fold((NODE_BYTES, 0), add),
        Value::Map(entries) => {
            entries.iter().flat_map(|(key, value)| [key, value]).fold((NODE_BYTES, 0), add)
        }
    }
}

/// The length of the quoted scalar at the start; the parser's span also takes in a comment after it.
fn quoted_length(source: &str) -> usize {
    let bytes = source.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        match (bytes[0], bytes[at]) {
            (b'"', b'\\') => at += 2,
            (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 2,
            (open, byte) if open == byte => return at + 1,
            _ => at += 1,
        }
    }
    source.len()
}
