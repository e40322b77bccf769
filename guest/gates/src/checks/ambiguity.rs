use std::ops::Range;

use harness_policy::{Context, Finding};
use policy_common::markdown::Heading;

use super::records::{Page, Record, Shape};
use super::{handoff, is_blank, is_placeholder};
use crate::lifecycle::folded;
use crate::todos::Store;

harness_policy::rule! {
    /// An ambiguity with no owner, no options or no todo.
    ///
    /// Unless somebody is asked to choose, an agent will assume. Entries are sought under a heading
    /// with the word "ambiguity" or "ambiguities". One whose `Status` is resolved needs no todo.
    ///
    /// Example: In a project's spec:
    ///
    /// ```markdown
    /// ## Ambiguities
    ///
    /// - Do drafts count as releases?
    /// ```
    ///
    /// Instead: Give each entry `Owner`, `Options` and `Todo`, as columns or as lines. The tool
    /// `createTodoItem` files the todo.
    pub UNROUTED_AMBIGUITY = "unrouted-ambiguity";
}

const PARTS: [&str; 6] = ["owner", "option", "todo", "decisionneeded", "affectedarea", "ambiguity"];

fn finding(missing: &[&str], span: Range<usize>) -> Finding {
    Finding::error(
        UNROUTED_AMBIGUITY,
        format!("this ambiguity has no {}", missing.join(" and no ")),
    )
    .help("name who decides and the options, and file the decision with createTodoItem")
    .at(span)
}

pub fn check(cx: &Context, page: &Page) -> Vec<Finding> {
    let sections = page.sections(&["ambiguit"]);
    let is_entry = |record: &&Record| {
        let has = |part: &str| record.field(&[part]).is_some();
        let parts = PARTS.iter().filter(|part| has(part)).count();
        // A page's title may have the word, and all of the page is then below it.
        let mut above = sections.iter().filter(|it| it.section.contains(&record.span.start));
        let in_section = above.any(|it| it.level > 1 || is_log(it) || parts > 1);
        let is_question = has("decisionneeded") && has("option") && has("owner");
        let named = record
            .fields
            .iter()
            .any(|it| it.label.starts_with("ambiguity") && !is_blank(&it.value));
        let is_filled = record.fields.iter().any(|field| !says_none(&field.value));
        let is_listed = in_section && (parts > 0 || record.shape == Shape::Row);
        record.shape != Shape::Frontmatter
            && is_filled
            && (is_listed || is_question || (named && parts > 1))
            && !handoff::is_packet(page, record)
    };
    let entries: Vec<_> = page.records.iter().filter(is_entry).collect();
    let mut findings: Vec<_> = entries.iter().filter_map(|entry| judge(cx, page, entry)).collect();
    for section in sections.iter().filter(|it| is_log(it) && !is_settled(&it.text)) {
        if !entries.iter().any(|entry| section.section.contains(&entry.span.start)) {
            findings.extend(bare_entries(page, section));
        }
    }
    findings
}

fn is_settled(status: &str) -> bool {
    ["resolved", "decided", "closed", "done"].iter().any(|it| folded(status).starts_with(it))
}

/// As in "None identified".
fn says_none(text: &str) -> bool {
    let lower = text.to_lowercase();
    is_blank(text) || lower.starts_with("no ") || lower.starts_with("none")
}

/// Whether a part has a heading of its own below the entry's, as in "#### Options".
fn has_section(page: &Page, entry: &Record, word: &str) -> bool {
    let own = page.heading(entry.span.start).filter(|it| entry.shape == Shape::List && !is_log(it));
    own.is_some_and(|own| {
        let is_below = |it: &&Heading| own.section.contains(&it.span.start);
        page.sections(&[word])
            .into_iter()
            .filter(is_below)
            .any(|it| page.has_text(it.section.clone()))
    })
}

fn judge(cx: &Context, page: &Page, entry: &Record) -> Option<Finding> {
    let is_settled = is_settled(entry.value(&["status"]));
    let todo = entry.value(&["todo"]);
    let mut missing = Vec::new();
    missing.extend(is_blank(entry.value(&["owner", "responsible"])).then_some("owner"));
    let options = entry.value(&["optionsconsidered", "options", "alternatives"]);
    missing.extend(
        (is_placeholder(options) && !has_section(page, entry, "options")).then_some("options"),
    );
    if !is_settled && is_placeholder(todo) {
        missing.push("todo");
    } else if !is_settled
        && Store::looks_like_id(todo)
        && matches!(Store::new(cx).find_item(todo), Ok(None))
    {
        missing.push("todo in the store");
    }
    (!missing.is_empty()).then(|| finding(&missing, entry.span.clone()))
}

/// "Ambiguities" or "Ambiguity log"; not "Ambiguity handling", which is about them.
fn is_log(heading: &Heading) -> bool {
    let title = folded(&heading.text);
    title.ends_with("ambiguities") || title.ends_with("ambiguitylog")
}

/// List items that only state a question.
fn bare_entries(page: &Page, section: &Heading) -> Vec<Finding> {
    let lines =
        crate::labels::live_lines(&page.source[..section.section.end], section.section.start);
    let entries = lines.filter_map(|(at, line)| {
        let content = crate::labels::unlisted(line);
        let lower = content.to_lowercase();
        let missing: Vec<_> =
            ["owner", "options", "todo"].into_iter().filter(|it| !lower.contains(it)).collect();
        let is_entry = content != line && !line.starts_with([' ', '\t']) && !says_none(content);
        (is_entry && !missing.is_empty()).then(|| finding(&missing, at..at + line.len()))
    });
    entries.collect()
}
