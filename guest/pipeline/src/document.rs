//! Reads the fields of a YAML artifact, and collects a finding for each that is wrong.

use harness_policy::Finding;
use policy_common::text;
use policy_common::yaml::{self, Node};

pub type Faults = Vec<Finding>;

pub struct Reader {
    rule: &'static str,
    pub faults: Faults,
}

/// The document's top, which must be a map.
pub fn parse(rule: &'static str, contents: &[u8]) -> Result<(Node, Reader), Faults> {
    let fault = |message: String, span| vec![Finding::error(rule, message).at(span)];
    let text = text::decode(contents).map_err(|e| fault(e.to_string(), e.offset..e.offset))?;
    let top = yaml::parse(text).map_err(|error| fault(error.message, error.span))?;
    if top.as_map().is_none() {
        return Err(fault(format!("the file is {}, not a map of fields", top.kind()), top.span));
    }
    Ok((top, Reader { rule, faults: Vec::new() }))
}

/// The first fault as a line of text.
pub fn first_fault(contents: &[u8], faults: &[Finding]) -> String {
    let Some(first) = faults.first() else { return String::new() };
    let line = first.span.map_or(1, |span| text::line_number(contents, span.start as usize));
    let help = first.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    let more = match faults.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    format!("line {line}: {}{help}{more}", first.message)
}

/// A field, unless it is left out or null.
pub fn field<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    map.get(key).filter(|value| !value.is_null())
}

/// An error at a node. A map is marked by its first key, as it may run for pages.
pub fn error(rule: &str, node: &Node, message: String) -> Finding {
    let marked = node.as_map().and_then(<[_]>::first).map_or(node, |(key, _)| key);
    Finding::error(rule, message).at(marked.span.clone())
}

impl Reader {
    pub fn fault(&mut self, node: &Node, message: String) {
        self.faults.push(error(self.rule, node, message));
    }

    /// An optional field, which `convert` accepts only if it is `expected`.
    pub fn optional<'a, T>(
        &mut self,
        map: &'a Node,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Node) -> Option<T>,
    ) -> Option<T> {
        let node = field(map, key)?;
        let value = convert(node);
        if value.is_none() {
            self.fault(node, format!("`{key}` must be {expected}"));
        }
        value
    }

    pub fn require(&mut self, map: &Node, key: &str) {
        if field(map, key).is_none() {
            self.fault(map, format!("`{key}` is missing"));
        }
    }

    pub fn text<'a>(&mut self, map: &'a Node, key: &str) -> &'a str {
        self.require(map, key);
        self.optional(map, key, "text", filled).unwrap_or_default()
    }

    pub fn list<'a>(&mut self, map: &'a Node, key: &str) -> &'a [Node] {
        self.optional(map, key, "a list", Node::as_list).unwrap_or_default()
    }

    pub fn texts<'a>(&mut self, map: &'a Node, key: &str) -> Vec<&'a Node> {
        let (texts, others) = self.list(map, key).iter().partition(|item| filled(item).is_some());
        for item in Vec::into_iter(others) {
            let hint = if item.as_map().is_some() { "; quote text that holds `: `" } else { "" };
            self.fault(item, format!("each item of `{key}` must be text{hint}"));
        }
        texts
    }

    pub fn maps<'a>(&mut self, map: &'a Node, key: &str, fields: &str) -> Vec<&'a Node> {
        let (maps, others) = self.list(map, key).iter().partition(|item| item.as_map().is_some());
        for item in Vec::into_iter(others) {
            self.fault(item, format!("each item of `{key}` must be a map with {fields}"));
        }
        maps
    }

    /// Reports keys that are none of these, where a misspelling would silently change the meaning.
    pub fn only(&mut self, map: &Node, keys: &[&str]) {
        for (key, _) in map.as_map().unwrap_or_default() {
            let name = key.text().unwrap_or_default();
            if !keys.contains(&name) {
                let meant = policy_common::spelling::nearest(name, keys.iter().copied())
                    .unwrap_or_default();
                self.fault(key, format!("unknown field `{name}`; the nearest is `{meant}`"));
            }
        }
    }

    pub fn finish<T>(mut self, value: T) -> Result<T, Faults> {
        self.faults.sort_by_key(|fault| fault.span.map(|span| span.start));
        if self.faults.is_empty() { Ok(value) } else { Err(self.faults) }
    }
}

pub fn filled(node: &Node) -> Option<&str> {
    node.text().filter(|text| !text.trim().is_empty())
}
