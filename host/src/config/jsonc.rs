//! JSON with comments and trailing commas, as people write their settings.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ParseResult};

pub fn parse(text: &str) -> Result<ParseResult<'_>, ParseError> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    jsonc_parser::parse_to_ast(
        text,
        &CollectOptions { tokens: true, ..Default::default() },
        &options,
    )
}

/// An object's members or a list's items: each one's key or index, its whole text, and its value.
pub fn children<'a, 't>(node: &'a Node<'t>) -> Vec<(String, Range, &'a Node<'t>)> {
    match node {
        Node::Object(object) => object
            .properties
            .iter()
            .map(|it| (it.name.clone().into_string(), it.range, &it.value))
            .collect(),
        Node::Array(list) => list
            .elements
            .iter()
            .enumerate()
            .map(|(at, it)| (at.to_string(), it.range(), it))
            .collect(),
        _ => Vec::new(),
    }
}

/// The value that these keys lead to, or else the last one on the way.
pub fn find<'a, 't>(
    root: &'a Node<'t>,
    keys: impl IntoIterator<Item = impl AsRef<str>>,
) -> &'a Node<'t> {
    let found = keys.into_iter().try_fold(root, |node, key| {
        let child = children(node).into_iter().rfind(|(name, ..)| name == key.as_ref());
        child.map(|(.., value)| value).ok_or(node)
    });
    found.unwrap_or_else(|last| last)
}

/// A key that an object has twice, and its offset. The first value would be lost without a word.
pub fn repeated_key(node: &Node) -> Option<(String, usize)> {
    let mut seen = std::collections::HashSet::new();
    children(node).into_iter().find_map(|(key, range, value)| match seen.replace(key) {
        Some(key) => Some((key, range.start)),
        None => repeated_key(value),
    })
}
