//! The parts of a Markdown text, as CommonMark with tables reads it.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::text;

/// A text's parts, each list in the order written.
#[derive(Debug, Default)]
pub struct Document {
    /// Real headings: not those in code, HTML comments or block quotes.
    pub headings: Vec<Heading>,
    /// Links and images, outside code.
    pub links: Vec<Link>,
    /// Tables.
    pub tables: Vec<Table>,
    /// Code blocks and inline code.
    pub code: Vec<Code>,
    /// Paragraphs, list items and table rows, with the inline code in them.
    pub prose: Vec<Passage>,
}

/// A heading.
#[derive(Debug)]
pub struct Heading {
    /// 1 to 6.
    pub level: usize,
    /// Its words, without markup.
    pub text: String,
    /// Its line or lines.
    pub span: Range<usize>,
    /// What stands below it, up to the next heading of its level or a higher one.
    pub section: Range<usize>,
}

/// A link or an image.
#[derive(Debug)]
pub struct Link {
    /// The address, still percent-encoded.
    pub target: String,
    /// The whole link.
    pub span: Range<usize>,
}

/// A table.
#[derive(Debug)]
pub struct Table {
    /// The names of its columns.
    pub header: Row,
    /// The rows below, each with a cell for every column.
    pub rows: Vec<Row>,
}

/// A table's row.
#[derive(Debug)]
pub struct Row {
    /// Each cell's words, without markup.
    pub cells: Vec<String>,
    /// Its line.
    pub span: Range<usize>,
}

/// A code block, or inline code.
#[derive(Debug)]
pub struct Code {
    /// `None` for inline code; for a block the first word after its fence, which may be empty.
    pub language: Option<String>,
    /// The code, without fences or backticks.
    pub span: Range<usize>,
    /// For a block: the passage straight before it, or the one that leads into its list.
    pub lead_in: Option<Range<usize>>,
}

/// A run of prose.
#[derive(Debug)]
pub struct Passage {
    /// Its source, markup included.
    pub span: Range<usize>,
    /// For a list item: the item above its list, or the passage straight before the list.
    pub lead_in: Option<Range<usize>>,
}

/// Reads the Markdown from `start`, which is 0 or the end of the frontmatter.
pub fn parse(text: &str, start: usize) -> Document {
    let body = text::without_bom(&text[start..]);
    let start = text.len() - body.len();
    let mut reader = Reader::default();
    for (event, span) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        reader.take(text, event, start + span.start..start + span.end);
    }
    let mut document = reader.document;
    let mut next_start = [text.len(); 7];
    for heading in document.headings.iter_mut().rev() {
        heading.section.end = next_start[heading.level];
        next_start[heading.level..].fill(heading.span.start);
    }
    document
}

#[derive(Default)]
struct Reader {
    document: Document,
    /// The words of the heading or cell being read.
    words: Option<String>,
    cells: Vec<String>,
    /// The passage being read, and the one that ended the last block.
    passage: Option<Range<usize>>,
    previous: Option<Range<usize>>,
    /// What leads into each open list.
    lists: Vec<Option<Range<usize>>>,
    quotes: usize,
    in_code: bool,
}

impl Reader {
    fn take(&mut self, text: &str, event: Event<'_>, span: Range<usize>) {
        match event {
            Event::Text(_) if self.in_code => {
                if let Some(code) = self.document.code.last_mut() {
                    code.span = if code.span.is_empty() { span } else { code.span.start..span.end };
                }
            }
            Event::Text(words) => self.inline(&words, span),
            Event::Code(words) => {
                let source = &text[span.clone()];
                let ticks = source.len() - source.trim_start_matches('`').len();
                let inside = span.start + ticks..span.end - ticks;
                self.document.code.push(Code { language: None, span: inside, lead_in: None });
                self.inline(&words, span);
            }
            Event::SoftBreak | Event::HardBreak => self.inline(" ", span),
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                let scheme = if link_type == LinkType::Email { "mailto:" } else { "" };
                self.document
                    .links
                    .push(Link { target: [scheme, &dest_url].concat(), span: span.clone() });
                self.inline("", span);
            }
            Event::Start(Tag::Emphasis | Tag::Strong) | Event::InlineHtml(_) => {
                self.inline("", span)
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::Start(tag) => self.open(tag, span),
            Event::End(tag) => {
                self.close(tag, span.start..span.start + text[span].trim_end().len())
            }
            _ => self.end_passage(),
        }
    }

    fn inline(&mut self, words: &str, span: Range<usize>) {
        match (&mut self.words, &mut self.passage) {
            (Some(gathered), _) => gathered.push_str(words),
            (None, Some(passage)) => passage.end = passage.end.max(span.end),
            (None, None) => self.passage = Some(span),
        }
    }

    fn end_passage(&mut self) {
        if let Some(span) = self.passage.take() {
            self.previous = Some(span.clone());
            self.document
                .prose
                .push(Passage { span, lead_in: self.lists.last().cloned().flatten() });
        }
    }

    fn open(&mut self, tag: Tag<'_>, span: Range<usize>) {
        self.end_passage();
        match tag {
            Tag::Heading { .. } | Tag::TableCell => self.words = Some(String::new()),
            Tag::List(_) => self.lists.push(self.previous.take()),
            Tag::Item => self.previous = None,
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::CodeBlock(kind) => {
                let language = match &kind {
                    CodeBlockKind::Fenced(info) => info.split_whitespace().next().unwrap_or(""),
                    CodeBlockKind::Indented => "",
                };
                let lead_in = self.previous.take().or_else(|| self.lists.last().cloned().flatten());
                let span = span.start..span.start;
                self.document.code.push(Code {
                    language: Some(language.to_owned()),
                    span,
                    lead_in,
                });
                self.in_code = true;
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, span: Range<usize>) {
        self.end_passage();
        match tag {
            TagEnd::Heading(level) => {
                let text = self.words.take().unwrap_or_default();
                if self.quotes == 0 {
                    let section = span.end..span.end;
                    self.document.headings.push(Heading {
                        level: level as usize,
                        text,
                        span,
                        section,
                    });
                }
                self.previous = None;
            }
            TagEnd::TableCell => self.cells.extend(self.words.take()),
            TagEnd::TableHead => {
                let header = Row { cells: std::mem::take(&mut self.cells), span };
                self.document.tables.push(Table { header, rows: Vec::new() });
            }
            TagEnd::TableRow => {
                self.document.prose.push(Passage { span: span.clone(), lead_in: None });
                if let Some(table) = self.document.tables.last_mut() {
                    table.rows.push(Row { cells: std::mem::take(&mut self.cells), span });
                }
            }
            TagEnd::List(_) | TagEnd::Table => {
                if tag != TagEnd::Table {
                    self.lists.pop();
                }
                self.previous = None;
            }
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::CodeBlock => self.in_code = false,
            _ => {}
        }
    }
}
