use harness_policy::Finding;
use policy_common::{prose, text};

use super::records::Page;

harness_policy::rule! {
    /// A live instruction that still uses a WIP file or a flat-file todo queue.
    ///
    /// Nothing routes from `Agent_Todo.md` or `{Slug}_WIP.md`, so what is written there is lost.
    /// Archives, and sentences that forbid these files, are exempt.
    ///
    /// Example: In a workspace with a project, `AGENTS.md` says "Add each follow-up to
    /// Agent_Todo.md."
    ///
    /// Instead: Point to the todo tools, such as `createTodoItem`. Recover from the Phase file and
    /// the work-products.
    pub RETIRED_WORKFLOW = "retired-workflow";
}

const WIP: (&str, &str) =
    ("a WIP file", "recover from the Phase file, the work-products and the todos");
const QUEUE: (&str, &str) =
    ("a flat-file todo queue", "use the todo tools, such as createTodoItem");
/// "WIP" alone is also a commit title or a kanban limit.
const WIP_NOUNS: [&str; 6] = ["file", "template", "doc", "note", "artifact", "log"];

fn retired(word: &str, next: &str) -> Option<(&'static str, &'static str)> {
    let name = word.rsplit('/').next().unwrap_or(word).trim_end_matches('.');
    let lower = name.to_lowercase();
    let stem = lower.strip_suffix(".md").or(lower.strip_suffix(".txt"));
    let is_wip = stem.is_some_and(|stem| stem.split(['_', '-']).any(|part| part == "wip"))
        || name.ends_with("_WIP")
        || (lower == "wip"
            && !word.ends_with('.')
            && WIP_NOUNS.contains(&next.to_lowercase().trim_end_matches(['s', '.'])));
    let is_queue = stem
        .is_some_and(|stem| matches!(stem.rsplit(['_', '-']).next(), Some("todo" | "todos")))
        || name.ends_with("_Todo");
    is_wip.then_some(WIP).or(is_queue.then_some(QUEUE))
}

/// Whether a mention is in the first column of a table of old ways and new ones.
fn is_former(page: &Page, at: usize) -> bool {
    page.document.tables.iter().any(|table| {
        let title = table.header.cells.first().map(|it| it.to_lowercase()).unwrap_or_default();
        let word = title.split_whitespace().next().unwrap_or_default();
        matches!(word, "former" | "formerly" | "old" | "legacy" | "retired")
            && table.rows.iter().any(|row| {
                row.span.contains(&at)
                    && !page.source[row.span.start..at]
                        .trim_start()
                        .trim_start_matches('|')
                        .contains('|')
            })
    })
}

pub fn check(page: &Page) -> Vec<Finding> {
    let is_part = |c: char| c.is_alphanumeric() || "_-./{}".contains(c);
    let mut findings = Vec::new();
    for (start, line) in text::lines(page.source) {
        let words: Vec<_> = line.split(|c| !is_part(c)).filter(|word| !word.is_empty()).collect();
        let live = words.iter().enumerate().find_map(|(index, word)| {
            let (what, help) = retired(word, words.get(index + 1).unwrap_or(&""))?;
            let at = start + (word.as_ptr().addr() - line.as_ptr().addr());
            let message = format!("this instruction still uses {what}");
            let finding =
                Finding::error(RETIRED_WORKFLOW, message).help(help).at(at..at + word.len());
            let is_replaced = index > 0 && words[index - 1].eq_ignore_ascii_case("replace");
            let is_exempt = is_replaced
                || is_former(page, at)
                || prose::is_forbidden(page.source, &page.document, at);
            (!is_exempt).then_some(finding)
        });
        findings.extend(live);
    }
    findings
}
