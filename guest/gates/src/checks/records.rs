//! Finds a page's records, whether they are table rows, two-column tables or `Label: value` lines.

use std::ops::Range;

use policy_common::markdown::{self, Document, Heading, Table};
use policy_common::{frontmatter, text};

use crate::labels;
use crate::lifecycle::folded;

pub struct Field {
    /// Without letter case and separators.
    pub label: String,
    pub value: String,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Frontmatter,
    Row,
    /// Lines, or the rows of a table of names and values.
    List,
}

pub struct Record {
    pub shape: Shape,
    pub fields: Vec<Field>,
    pub span: Range<usize>,
}

pub struct Page<'a> {
    pub source: &'a str,
    pub document: Document,
    pub records: Vec<Record>,
}

impl Record {
    /// The first field whose label holds one of these.
    pub fn field(&self, words: &[&str]) -> Option<&Field> {
        self.fields.iter().find(|field| words.iter().any(|word| field.label.contains(word)))
    }

    pub fn value(&self, words: &[&str]) -> &str {
        self.field(words).map_or("", |field| &field.value)
    }

    fn of(shape: Shape, fields: Vec<Field>) -> Option<Self> {
        let span = fields.first()?.span.start..fields.first()?.span.end;
        Some(Self { shape, fields, span })
    }
}

impl<'a> Page<'a> {
    pub fn read(source: &'a str) -> Self {
        let (mut records, mut body) = (Vec::new(), 0);
        if let Ok((head, start)) = frontmatter::parse(source) {
            body = start;
            let fields = head.as_map().unwrap_or_default().iter().map(|(key, value)| Field {
                label: folded(key.text().unwrap_or_default()),
                value: if value.is_null() { "" } else { &source[value.span.clone()] }.to_owned(),
                span: key.span.clone(),
            });
            records.extend(Record::of(Shape::Frontmatter, fields.collect()));
        }
        let document = markdown::parse(source, body);
        records.extend(document.tables.iter().flat_map(of_table));
        records.extend(of_lines(source, body));
        Self { source, document, records }
    }

    /// The heading that a place stands straight under.
    pub fn heading(&self, at: usize) -> Option<&Heading> {
        let headings = &self.document.headings;
        headings[..headings.partition_point(|heading| heading.span.start <= at)].last()
    }

    /// The headings that hold one of these words.
    pub fn sections(&self, words: &[&str]) -> Vec<&Heading> {
        let holds = |it: &&Heading| words.iter().any(|word| folded(&it.text).contains(word));
        self.document.headings.iter().filter(holds).collect()
    }

    /// Whether there is anything but blank space in a part of the page.
    pub fn has_text(&self, part: Range<usize>) -> bool {
        text::lines(&self.source[part]).any(|(_, line)| !folded(line).is_empty())
    }
}

fn of_table(table: &Table) -> Vec<Record> {
    let labels: Vec<_> = table.header.cells.iter().map(|cell| folded(cell)).collect();
    let field = |label: String, value: &String, span: &Range<usize>| Field {
        label,
        value: value.trim().to_owned(),
        span: span.clone(),
    };
    match &labels[..] {
        // It explains fields, and gives none.
        [_, second] if matches!(second.as_str(), "purpose" | "meaning" | "definition") => {
            Vec::new()
        }
        [first, second]
            if matches!(first.as_str(), "" | "field" | "key")
                || matches!(second.as_str(), "value" | "detail" | "details" | "content") =>
        {
            let rows = table.rows.iter().filter(|row| row.cells.len() == 2);
            let fields = rows.map(|row| field(folded(&row.cells[0]), &row.cells[1], &row.span));
            Record::of(Shape::List, fields.collect()).into_iter().collect()
        }
        _ => {
            let rows = table.rows.iter().filter_map(|row| {
                let cells = labels.iter().zip(&row.cells);
                let fields = cells.map(|(label, cell)| field(label.clone(), cell, &row.span));
                Record::of(Shape::Row, fields.collect())
            });
            rows.collect()
        }
    }
}

/// A record ends at a heading, or where one of its labels comes again.
fn of_lines(source: &str, body: usize) -> Vec<Record> {
    const MOST_FIELDS: usize = 64;
    let (mut records, mut fields) = (Vec::new(), Vec::<Field>::new());
    let mut lines =
        labels::live_lines(source, body).filter(|(_, it)| !it.trim().is_empty()).peekable();
    let indent = |line: &str| line.len() - line.trim_start().len();
    while let Some((at, line)) = lines.next() {
        let found = labels::labelled(at, line).filter(|_| !line.starts_with('#'));
        let repeats = |label: &String| fields.iter().any(|field| field.label == *label);
        if line.starts_with('#')
            || fields.len() == MOST_FIELDS
            || found.as_ref().is_some_and(|it| repeats(&it.label))
        {
            records.extend(Record::of(Shape::List, std::mem::take(&mut fields)));
        }
        let Some(found) = found else { continue };
        // The value may be a list, or a line, below its label.
        let below = lines.peek().filter(|(next_at, next)| {
            let opens_list = !found.listed && labels::unlisted(next) != next.trim_start();
            let runs_on = source[at..*next_at].matches('\n').count() == 1
                && labels::unlisted(next) == *next
                && !next.contains(':');
            !next.starts_with('#') && (indent(next) > indent(line) || opens_list || runs_on)
        });
        let value = match below {
            Some((_, next)) if found.value.is_empty() => next.trim(),
            _ => found.value,
        };
        fields.push(Field { label: found.label, value: value.to_owned(), span: found.line });
    }
    records.extend(Record::of(Shape::List, fields));
    records
}
