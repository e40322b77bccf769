use harness_policy::{Finding, rule};
use policy_common::frontmatter::Frontmatter;
use policy_common::text::{self, BOM};
use policy_common::yaml;

use crate::harness::Harness::{Copilot, Gemini};
use crate::harness::{Fate, Fates};
use crate::report::Report;

rule! {
    /// The file does not start with frontmatter.
    ///
    /// Harnesses choose a skill by the `name` and `description` between two `---` lines at the very
    /// top. Not even a comment may come first.
    ///
    /// Example: A `SKILL.md` that begins:
    ///
    /// ```markdown
    /// # Release notes
    /// ```
    ///
    /// Instead: Begin with `name:` and `description:` lines between two `---` lines.
    pub NO_FRONTMATTER = "no-frontmatter";

    /// Blank space comes before the opening `---`.
    ///
    /// Harnesses look for frontmatter at the first byte only.
    ///
    /// Example: Line 1 of `SKILL.md` is empty, and `---` is on line 2.
    ///
    /// Instead: Make `---` the very start of the file, as `--fix` does.
    pub BLANK_FIRST_LINE = "blank-first-line";

    /// The frontmatter has no closing `---` line.
    ///
    /// Harnesses then read the file as if it had no frontmatter.
    ///
    /// Example: A whole `SKILL.md`:
    ///
    /// ```markdown
    /// ---
    /// name: notes
    /// description: Writes release notes.
    ///
    /// List the merged changes.
    /// ```
    ///
    /// Instead: Add a `---` line after the last field.
    pub UNCLOSED_FRONTMATTER = "unclosed-frontmatter";

    /// A line that opens or closes the frontmatter is not exactly `---`.
    ///
    /// Codex takes nothing else on the line, such as a fourth dash, and pi takes no indent.
    ///
    /// Example: A `SKILL.md` that begins:
    ///
    /// ```markdown
    /// ---
    /// name: notes
    /// description: Writes release notes.
    /// ----
    /// ```
    ///
    /// Instead: Write `---` alone on its line.
    pub MALFORMED_FENCE = "malformed-fence";
}

const FENCE: &str = "---";

/// Where the author meant the frontmatter to be.
pub fn find(text: &str, report: &mut Report) -> Option<Frontmatter> {
    let first = text.len() - text.trim_start_matches(BOM).len();
    let start = text.len() - text[first..].trim_start().len();
    let opening = text[start..].lines().next().unwrap_or_default().trim_end();
    if !opening.starts_with(FENCE) {
        let end = first + text[first..].lines().next().map_or(0, str::len);
        let finding = Finding::error(
            NO_FRONTMATTER,
            "the file does not start with frontmatter, so it has no description",
        )
        .help("begin with `name:` and `description:` lines between two `---` lines");
        report.spec_fault(Fates::NO_FRONTMATTER, finding.at(first..end));
        return None;
    }
    if start > first {
        blank_start(text, first, start, report);
    }
    if opening != FENCE {
        let message = match opening.contains('\r') {
            true => "the lines end in a bare carriage return",
            false => "the opening line holds more than `---`",
        };
        let finding = Finding::error(MALFORMED_FENCE, message).at(start..start + FENCE.len());
        let pi_reads = opening.contains('\r') || opening[FENCE.len()..].starts_with([' ', '-']);
        let fates = Fates { pi: Fate::Drops.unless(pi_reads), ..Fates::UNREADABLE };
        report
            .spec_fault(fates, finding.help("write `---` alone on a line that ends in LF or CRLF"));
        return None;
    }
    let yaml_start = after_line(text, start);
    let Some(close) = closing(text, yaml_start, report) else {
        let finding = Finding::error(UNCLOSED_FRONTMATTER, "the frontmatter is never closed");
        let finding =
            finding.at(start..start + FENCE.len()).help("add a `---` line after the last field");
        report.spec_fault(Fates::NO_FRONTMATTER, finding);
        return None;
    };
    Some(Frontmatter { start, yaml: yaml_start..close, body: after_line(text, close) })
}

fn blank_start(text: &str, first: usize, start: usize, report: &mut Report) {
    let has_line = text[first..start].contains('\n');
    let message = if has_line {
        "a blank line comes before the frontmatter"
    } else {
        "the opening `---` is indented"
    };
    let finding =
        Finding::error(BLANK_FIRST_LINE, message).help("make `---` the very start of the file");
    let fates = Fates { codex: Fate::Drops.unless(!has_line), ..Fates::NO_FRONTMATTER };
    report.loader_fault(fates, finding.at(first..start).fix(first..start, ""));
}

fn after_line(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// Where the closing line starts.
fn closing(text: &str, from: usize, report: &mut Report) -> Option<usize> {
    let mut indented = None;
    let flush = text::lines(&text[from..]).map(|(at, line)| (from + at, line.trim_end())).find(
        |&(at, line)| {
            if line != FENCE && line.trim_start() == FENCE {
                indented.get_or_insert(at..at + line.len() - FENCE.len());
            }
            line.starts_with(FENCE)
        },
    );
    // Indented dashes may be part of a value.
    if let Some(indent) = indented
        && flush.is_none_or(|(at, _)| yaml::parse_within(text, from..at).is_err())
    {
        let finding = Finding::error(MALFORMED_FENCE, "the closing `---` is indented")
            .help("remove the indent");
        report.loader_fault(Fates::PI_DROPS, finding.at(indent.start..indent.end + FENCE.len()));
        return Some(indent.start);
    }
    let (at, line) = flush?;
    if line != FENCE {
        let finding = Finding::error(MALFORMED_FENCE, "the closing line holds more than `---`");
        report.loader_fault(
            Fates::CODEX_DROPS.and(&[Copilot, Gemini]),
            finding.at(at..at + line.len()).help("write `---` alone on its line"),
        );
    }
    Some(at)
}
