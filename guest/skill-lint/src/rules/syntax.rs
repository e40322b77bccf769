use std::borrow::Cow;
use std::ops::Range;

use harness_policy::{Finding, rule};
use policy_common::text;
use policy_common::yaml::{self, ErrorKind, Node, Style, Value};

use super::entry::{Entry, indent_of, key_of, line_start};
use super::quoting;
use crate::harness::Harness::{Copilot, Gemini, OpenCode};
use crate::harness::{Fate, Fates};
use crate::report::{Report, shown};

rule! {
    /// The frontmatter is indented with a tab.
    ///
    /// YAML indents with spaces only.
    ///
    /// Example: The line below `metadata:` is a tab and `version: "2"`.
    ///
    /// Instead: Indent with spaces. `--fix` puts two for each tab, unless tabs and spaces are
    /// mixed.
    pub TAB_INDENT = "tab-indent";

    /// A key is given twice.
    ///
    /// pi drops the skill for any key, and Codex for the keys that it reads.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: Writes release notes.
    /// description: Use before a tag.
    /// ```
    ///
    /// Instead: Keep one of the two.
    pub DUPLICATE_KEY = "duplicate-key";

    /// The frontmatter is not a YAML map.
    ///
    /// The usual causes are a wrapped line without an indent, and no space after a key's colon.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: Writes release notes
    /// from the merged changes.
    /// ```
    ///
    /// Instead: Indent a wrapped line, and put a space after each key's colon.
    pub INVALID_YAML = "invalid-yaml";

    /// The frontmatter is too large to read.
    ///
    /// It may take 256 kB and nest 64 levels deep, and its aliases may expand to 4 MB.
    ///
    /// Example: A 300 kB image is pasted into `metadata` as base64.
    ///
    /// Instead: Move large text into a file of its own, and write the fields out plainly.
    pub YAML_LIMIT = "yaml-limit";
}

const MAX_BYTES: usize = 256_000;
/// Each fault costs another parse. The rest show once these are mended.
const MAX_FAULTS: usize = 16;

/// The frontmatter as its author meant it.
///
/// Each fault is reported, then covered in a copy with text of the same length, so that the other
/// fields are still checked at their true places.
pub fn parse(text: &str, part: Range<usize>, report: &mut Report) -> Option<Node> {
    if part.len() > MAX_BYTES {
        let finding = Finding::error(YAML_LIMIT, "the frontmatter is larger than 256 kB");
        report.add(finding.at(part.start..part.start).help("move the text into the body"));
        return None;
    }
    let mut draft = Draft { text: Cow::Borrowed(&text[..part.end]), part, meant: Vec::new() };
    // The harnesses' parsers take this for an invisible character, and ours for a stray byte order mark.
    if text[draft.part.clone()].contains(text::BOM) {
        draft.text = draft.text.replace(text::BOM, "\u{200b}").into();
    }
    for _ in 0..MAX_FAULTS {
        let error = match yaml::parse_within(&draft.text, draft.part.clone()) {
            Ok(root) => return draft.finish(root, report),
            Err(error) => error,
        };
        match error.kind {
            ErrorKind::Syntax => draft.mend_syntax(&error, report)?,
            ErrorKind::DuplicateKey => draft.mend_duplicate(error.span, report)?,
            ErrorKind::Limit => {
                let finding = Finding::error(YAML_LIMIT, error.message).at(error.span);
                report.add(finding.help("write the fields out plainly"));
                return None;
            }
        }
    }
    None
}

struct Draft<'a> {
    text: Cow<'a, str>,
    part: Range<usize>,
    /// The values that were covered: where each is, and the text that was meant.
    meant: Vec<(Range<usize>, String)>,
}

impl Draft<'_> {
    fn cover(&mut self, span: Range<usize>, filler: &str) {
        self.text.to_mut().replace_range(span.clone(), &filler.repeat(span.len()));
    }

    fn finish(self, mut root: Node, report: &mut Report) -> Option<Node> {
        if root.is_null() {
            root.value = Value::Map(Vec::new());
        }
        let kind = root.kind();
        let Value::Map(entries) = &mut root.value else {
            let message = format!("the frontmatter is {kind}, not `key: value` lines");
            let finding = Finding::error(INVALID_YAML, message)
                .help("put a colon and a space after each key");
            report.spec_fault(Fates::UNREADABLE.and(&[Gemini, OpenCode]), finding.at(root.span));
            return None;
        };
        for (span, meant) in self.meant {
            if let Some((_, value)) =
                entries.iter_mut().find(|(_, value)| value.span.start == span.start)
            {
                *value = Node { value: Value::Scalar(meant, Style::Quoted), span };
            }
        }
        Some(root)
    }

    fn mend_duplicate(&mut self, key: Range<usize>, report: &mut Report) -> Option<()> {
        let start = line_start(&self.text, key.start);
        let name = self.text[key.clone()].trim_matches(['"', '\'']);
        let codex_reads = name == "short-description"
            || (start == key.start && ["name", "description", "metadata"].contains(&name));
        let finding =
            Finding::error(DUPLICATE_KEY, format!("the key {} is given twice", shown(name)));
        let fates = Fates {
            codex: Fate::Drops.unless(!codex_reads),
            ..Fates::PI_DROPS.and(&[Copilot, OpenCode])
        };
        report.loader_fault(fates, finding.at(key.clone()).help("keep one of the two"));
        let entry =
            Entry::at_line(&self.text, start, self.part.end).filter(|entry| entry.key == key)?;
        let rest = &self.text[entry.lines.end..];
        if rest.trim_start().starts_with("- ") {
            return None;
        }
        self.cover(entry.lines, "\n");
        Some(())
    }

    fn mend_syntax(&mut self, error: &yaml::Error, report: &mut Report) -> Option<()> {
        let (field, error) =
            self.first_broken_field().unwrap_or((self.part.clone(), error.clone()));
        if self.mend_tabs(field.clone(), report) {
            return Some(());
        }
        let diagnosis = self.broken_entry(&field, error.span.start).and_then(|entry| {
            quoting::diagnose(&self.text, &entry, error.span.start).map(|found| (entry, found))
        });
        let Some((entry, (fates, finding))) = diagnosis else {
            let (fates, finding) = unexplained(&self.text, &field, error);
            report.loader_fault(fates, finding);
            return None;
        };
        // JSON's way to write an emoji, `\ud83d\ude00`, is refused by Codex alone.
        let is_surrogate = error.message.contains("invalid Unicode character escape");
        report.loader_fault(if is_surrogate { Fates::CODEX_DROPS } else { fates }, finding);
        let lines: Vec<_> = self.text[entry.value.clone()].lines().map(str::trim).collect();
        self.meant
            .push((entry.value.clone(), lines.join(" ").trim_matches(['"', '\'']).to_owned()));
        self.cover(entry.value, "x");
        Some(())
    }

    /// The first top-level field that is no YAML on its own. A parser may notice only lines later.
    fn first_broken_field(&self) -> Option<(Range<usize>, yaml::Error)> {
        let source = &self.text[self.part.clone()];
        let keys = text::lines(source).filter(|(_, line)| key_of(line).is_some());
        let starts: Vec<_> =
            keys.map(|(at, _)| self.part.start + at).chain([self.part.end]).collect();
        starts.windows(2).find_map(|pair| {
            let mut error = yaml::parse(&self.text[pair[0]..pair[1]]).err()?;
            error.span = pair[0] + error.span.start..pair[0] + error.span.end;
            let alias = self.text[error.span.start..]
                .strip_prefix('*')
                .and_then(|rest| rest.split_whitespace().next());
            let is_alias = alias.is_some_and(|name| source.contains(&format!("&{name}")));
            (error.kind == ErrorKind::Syntax && !is_alias).then_some((pair[0]..pair[1], error))
        })
    }

    /// The entry whose own value is at fault: the field itself, or the nested one on the error's line.
    fn broken_entry(&self, field: &Range<usize>, error_at: usize) -> Option<Entry> {
        let top = Entry::at_line(&self.text, field.start, field.end)?;
        let is_text = top.is_inline(&self.text) || &self.text[top.key.clone()] == "description";
        let entry = match is_text {
            true => top,
            false => Entry::at_line(&self.text, line_start(&self.text, error_at), field.end)
                .filter(|entry| entry.is_inline(&self.text))?,
        };
        // A quote or bracket that closes on a line without an indent is another fault.
        let runs_on = self.text[entry.lines.end..field.end]
            .lines()
            .any(|line| !line.trim().is_empty() && !line.starts_with('#'));
        let is_open = self.text[entry.value.clone()].starts_with(['"', '\'', '[', '{']);
        let is_broken = yaml::parse(&self.text[entry.lines.clone()]).is_err();
        (is_broken && !(runs_on && is_open && entry.is_top_level())).then_some(entry)
    }

    fn mend_tabs(&mut self, field: Range<usize>, report: &mut Report) -> bool {
        let lines =
            || text::lines(&self.text[field.clone()]).map(|(at, line)| (field.start + at, line));
        let indents: Vec<_> = lines()
            .filter(|(_, line)| line.starts_with('\t'))
            .map(|(at, line)| at..at + indent_of(line))
            .collect();
        let Some(first) = indents.first() else { return false };
        let mut finding =
            Finding::error(TAB_INDENT, "the line is indented with a tab").at(first.clone());
        if !lines().any(|(_, line)| line[..indent_of(line)].contains(' ')) {
            for indent in &indents {
                finding = finding.fix(indent.clone(), "  ".repeat(indent.len()));
            }
        }
        report.loader_fault(
            Fates { claude: Fate::Loads, ..Fates::UNREADABLE.and(&[Copilot]) },
            finding.help("indent with spaces"),
        );
        for indent in indents {
            self.cover(indent, " ");
        }
        true
    }
}

/// `description:Sorts`, or the same with a colon or a space that only looks right.
fn has_bad_colon(line: &str) -> bool {
    key_of(line).is_none()
        && line.split_once([':', '：']).is_some_and(|(key, _)| super::fields::is_known(key))
}

/// A fault that neither tabs nor quoting explain.
fn unexplained(text: &str, field: &Range<usize>, error: yaml::Error) -> (Fates, Finding) {
    let is_stray = |line: &str| {
        indent_of(line) == 0
            && !line.is_empty()
            && !line.starts_with(['#', '-'])
            && key_of(line).is_none()
    };
    let mut lines = text::lines(&text[field.clone()]).map(|(at, line)| (field.start + at, line));
    let stray = lines.find(|(_, line)| is_stray(line));
    // Codex asks for no indent inside quotes or brackets.
    let lacks_indent = error.message.starts_with("invalid indentation");
    let is_closed = text[field.clone()].trim_end().ends_with(['"', '\'', ']', '}']);
    let fates = Fates {
        codex: Fate::Drops.unless(lacks_indent && is_closed),
        ..Fates::UNREADABLE.and(&[Copilot, OpenCode])
    };
    let finding = match stray.filter(|(at, _)| lacks_indent || *at <= error.span.start) {
        Some((at, line)) if has_bad_colon(line) => {
            Finding::error(INVALID_YAML, "the key lacks a plain colon and a plain space after it")
                .at(at..at + line.len())
                .help("write `key: value`, with no full-width colon or no-break space")
        }
        Some((at, line)) => Finding::error(
            INVALID_YAML,
            "the line is neither `key: value` nor indented",
        )
        .at(at..at + line.len())
        .help("indent it if it continues a value, or close the frontmatter above it with `---`"),
        None => {
            Finding::error(INVALID_YAML, format!("the frontmatter is not YAML: {}", error.message))
                .at(error.span)
                .help("check the indent, and quote values that hold punctuation")
        }
    };
    (fates, finding)
}
