use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::store::disk;
use crate::text;

const ARCHIVE: &str = "archive/";

pub struct Page {
    /// What a wikilink calls it.
    pub slug: String,
    pub hash: String,
    pub title: Option<String>,
    /// Its frontmatter's `type`.
    pub kind: Option<String>,
    pub is_archived: bool,
    pub links: Vec<String>,
}

/// A path or a link's target in the form in which they are compared.
pub fn key(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}

fn field(frontmatter: &str, key: &str) -> Option<String> {
    let value =
        frontmatter.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?.trim();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    // A block scalar is left to the heading.
    let is_plain = !value.is_empty() && !value.starts_with(['>', '|']);
    is_plain.then(|| unquoted.unwrap_or(value).to_owned())
}

impl Page {
    pub fn read(name: &str, bytes: &[u8]) -> Self {
        let markdown = text::decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
        let options = Options::ENABLE_WIKILINKS
            | Options::ENABLE_MATH
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let (mut frontmatter, mut heading, mut links) = ("", None, Vec::new());
        let mut words = String::new();
        for (event, span) in Parser::new_ext(&markdown, options).into_offset_iter() {
            match event {
                Event::Start(Tag::MetadataBlock(_)) if span.start == 0 => {
                    frontmatter = &markdown[span]
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::Text(text) | Event::Code(text) | Event::InlineMath(text)
                    if heading.is_none() =>
                {
                    words += &text
                }
                Event::End(TagEnd::Heading(_)) if heading.is_none() => {
                    heading = Some(words.clone())
                }
                Event::Start(
                    Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }
                    | Tag::Image { link_type: LinkType::WikiLink { .. }, dest_url, .. },
                ) => {
                    // In a table, the bar before a label is escaped.
                    let target = dest_url
                        .split('#')
                        .next()
                        .unwrap_or_default()
                        .trim_end_matches('\\')
                        .trim();
                    // `[[1]](address)` is a citation, and `[[_TOC_]]` a forge's table of contents.
                    let after = markdown[span.start..].split_once("]]").unwrap_or_default().1;
                    let is_link = !after.starts_with('(') && !matches!(target, "" | "_TOC_");
                    if is_link && !links.iter().any(|known| known == target) {
                        links.push(target.to_owned());
                    }
                }
                _ => {}
            }
        }
        Self {
            slug: key(name.rsplit('/').next().unwrap_or(name)),
            hash: disk::sha256(bytes),
            title: field(frontmatter, "title").or(heading),
            kind: field(frontmatter, "type").map(|kind| kind.to_lowercase()),
            is_archived: name.to_lowercase().starts_with(ARCHIVE),
            links,
        }
    }
}
