//! A skill's file, read as far as its faults allow.

use std::borrow::Cow;

use policy_common::yaml::Node;

use crate::report::Report;
use crate::rules::{encoding, fences, portable_yaml, syntax};

pub const FILE_NAME: &str = "SKILL.md";

pub struct Skill<'a> {
    /// Absolute.
    pub path: &'a str,
    /// The file, with `?` for each byte that is not UTF-8, so that offsets stay true.
    pub text: Cow<'a, str>,
    /// The frontmatter as its author meant it; `None` where that cannot be told.
    pub fields: Option<Node>,
    /// Where the frontmatter's opening line starts.
    pub start: usize,
    /// Where the Markdown starts.
    pub body: usize,
}

impl<'a> Skill<'a> {
    /// Reports what keeps the file from being read. `None` where it is not text at all.
    pub fn read(path: &'a str, contents: &'a [u8], report: &mut Report) -> Option<Self> {
        let text = encoding::decode(contents, report)?;
        let Some(found) = fences::find(&text, report) else {
            return Some(Self { path, text, fields: None, start: 0, body: 0 });
        };
        let before = report.findings.len();
        let fields = syntax::parse(&text, found.yaml.clone(), report);
        if let Some(fields) = &fields {
            let parsed_as_written = report.findings.len() == before;
            portable_yaml::check(&text, found.yaml, fields, parsed_as_written, report);
        }
        Some(Self { path, text, fields, start: found.start, body: found.body })
    }

    pub fn folder(&self) -> &'a str {
        split_path(self.path).0
    }

    pub fn folder_name(&self) -> &'a str {
        split_path(self.folder()).1
    }

    pub fn field(&self, key: &str) -> Option<&Node> {
        self.fields.as_ref()?.get(key)
    }

    /// The name that harnesses list it by.
    pub fn name(&self) -> &str {
        let given = self.field("name").and_then(Node::text).map(str::trim);
        given.filter(|name| !name.is_empty()).unwrap_or(self.folder_name())
    }

    /// The place for a finding about something that is absent.
    pub fn top(&self) -> std::ops::Range<usize> {
        self.start..self.text.ceil_char_boundary(self.start + 3)
    }
}

/// A path's folder and its last name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
