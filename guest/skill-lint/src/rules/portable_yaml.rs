use std::ops::Range;

use harness_policy::{Finding, rule};
use policy_common::text;
use policy_common::yaml::{Node, Style, Value};

use super::entry::{indent_of, line_start};
use crate::harness::{Fate, Fates, Harness, listed};
use crate::report::Report;

rule! {
    /// YAML that one harness's parser refuses.
    ///
    /// Codex refuses control characters, a tab on a blank or comment line, and a key that is not text.
    /// pi refuses a hundred aliases, and a bracket that closes left of its key.
    ///
    /// Example: A description that was pasted from a terminal holds the escape character, U+001B.
    ///
    /// Instead: Remove what the message points to. Write plain `key: value` lines, indented with
    /// spaces.
    pub UNPORTABLE_YAML = "unportable-yaml";

    /// Three dashes stand inside the frontmatter.
    ///
    /// Claude Code ends the frontmatter at the first `---`, even in the middle of a quoted value.
    /// Codex does so where the dashes have a line to themselves.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: "Writes release notes --- use before a tag."
    /// ```
    ///
    /// Instead: Write one dash, or `—`.
    pub DASHES_IN_FRONTMATTER = "dashes-in-frontmatter";
}

/// `as_written` is false where another fault already explains why a parser refuses the text.
pub fn check(text: &str, part: Range<usize>, root: &Node, as_written: bool, report: &mut Report) {
    dashes(text, &part, root, report);
    let mut refuse = |fates: Fates, span: Range<usize>, message: String, help: &str| {
        report.loader_fault(fates, Finding::error(UNPORTABLE_YAML, message).at(span).help(help));
    };
    let source = &text[part.clone()];
    let nodes = descendants(root);
    let is_in = |at: usize, styles: &[Style]| {
        nodes.iter().any(|node| {
            matches!(&node.value, Value::Scalar(_, style) if styles.contains(style))
                && node.span.contains(&at)
        })
    };
    // Codex's parser takes the last three for line ends, which are harmless inside quotes.
    let is_refused = |&(at, c): &(usize, char)| match c {
        '\t' | '\n' | '\r' => false,
        '\u{85}' | '\u{2028}' | '\u{2029}' => {
            !source[at + c.len_utf8()..].starts_with([' ', '\r', '\n'])
                && !is_in(part.start + at, &[Style::Quoted])
        }
        _ => c.is_control() || c == '\u{fffe}' || c == '\u{ffff}',
    };
    if let Some((at, c)) = source.char_indices().find(is_refused) {
        let message = format!("the frontmatter holds the control character U+{:04X}", u32::from(c));
        refuse(
            Fates::CODEX_DROPS,
            part.start + at..part.start + at + c.len_utf8(),
            message,
            "remove it",
        );
    }
    if !as_written {
        return;
    }
    let tabbed =
        text::lines(source).map(|(at, line)| (part.start + at, line)).find(|(at, line)| {
            let is_indent = line.starts_with('\t') || line.trim_start().starts_with("-\t");
            is_indent && !is_in(*at, &[Style::Quoted, Style::Block])
        });
    if let Some((at, line)) = tabbed {
        refuse(
            Fates::CODEX_DROPS,
            at..at + line.len(),
            "the line starts with a tab".into(),
            "use spaces",
        );
    }
    let after_tab = nodes.iter().filter_map(|node| node.as_map()).flatten().find(|(key, _)| {
        let indent = &text[..key.span.start];
        let before = indent.trim_end_matches([' ', '\t']);
        before.ends_with('\n')
            && indent[before.len()..].contains('\t')
            && !text[key.span.start..].starts_with('"')
    });
    if let Some((key, _)) = after_tab {
        refuse(
            Fates::UNREADABLE,
            key.span.clone(),
            "the key's indent holds a tab".into(),
            "use spaces",
        );
    }
    let mut keys = root.as_map().into_iter().flatten().map(|(key, _)| key);
    if let Some(key) =
        keys.find(|key| !matches!(key.value, Value::Scalar(..)) || key.span.is_empty())
    {
        refuse(
            Fates::CODEX_DROPS,
            key.span.clone(),
            format!("a key is {}", key.kind()),
            "use a word as the key",
        );
    }
    let aliases: Vec<_> =
        nodes.iter().filter(|node| text[node.span.clone()].starts_with('*')).collect();
    if let Some(alias) = aliases.get(99) {
        refuse(
            Fates::PI_DROPS,
            alias.span.clone(),
            "the frontmatter has a hundred aliases".into(),
            "write the values out",
        );
    }
    let mut entries = nodes.iter().filter_map(|node| node.as_map()).flatten();
    if let Some(at) = entries.find_map(|(key, value)| early_bracket(text, key, value)) {
        refuse(
            Fates::PI_DROPS,
            at..at + 1,
            "the bracket closes left of its key".into(),
            "indent it",
        );
    }
}

/// Every node, without the copies that aliases stand for.
fn descendants(root: &Node) -> Vec<&Node> {
    let mut nodes = vec![root];
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        let pairs = node.as_map().into_iter().flatten().flat_map(|(key, value)| [key, value]);
        let children = pairs.chain(node.as_list().into_iter().flatten());
        nodes.extend(children.filter(|child| child.span.start >= node.span.start));
        next += 1;
    }
    nodes
}

fn early_bracket(text: &str, key: &Node, value: &Node) -> Option<usize> {
    let source = &text[value.span.clone()];
    let (_, last_line) = source.rsplit_once('\n').filter(|_| source.starts_with(['[', '{']))?;
    let is_quoted = text[key.span.clone()].starts_with('"');
    let key_indent = indent_of(&text[line_start(text, key.span.start)..]);
    (!is_quoted && indent_of(last_line) < key_indent).then_some(value.span.end - 1)
}

fn dashes(text: &str, part: &Range<usize>, root: &Node, report: &mut Report) {
    let Some(at) = text[part.clone()].find("---").map(|at| part.start + at) else { return };
    let alone =
        text[line_start(text, at)..].lines().next().is_some_and(|line| line.trim() == "---");
    let finding = |message: String| {
        Finding::warning(DASHES_IN_FRONTMATTER, message)
            .at(at..at + 3)
            .help("write one dash, or `—`")
    };
    if root.get("description").is_some_and(|description| description.span.start >= at) {
        let fates = Fates { claude: Fate::Junk, codex: Fate::Drops.unless(!alone), ..Fates::LOADS };
        let mut finding = finding("`---` comes before the description".into());
        finding.severity = harness_policy::Severity::Error;
        return report.loader_fault(fates, finding);
    }
    let cuts =
        |harness: &&Harness| **harness == Harness::Claude || (alone && **harness == Harness::Codex);
    let names: Vec<_> =
        report.harnesses.iter().filter(cuts).map(|harness| harness.title()).collect();
    if let Some(names) = listed(&names) {
        report.add(finding(format!(
            "{names} will end the frontmatter at this `---`, and lose or garble the rest"
        )));
    }
}
