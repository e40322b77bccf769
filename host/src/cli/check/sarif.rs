//! SARIF 2.1.0, with the fields that GitHub's code scanning requires.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::formats::{level, with_help};
use crate::engine::rules::PAGES;
use crate::events::Finding;
use crate::store::disk;
use crate::text::{Lines, one_line};
use crate::{CheckReport, Host, limits};

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const MAX_DESCRIPTION: usize = 1024;

fn uri(file: &Path) -> String {
    let encoded = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI);
    format!("{}{encoded}", if file.is_absolute() { "file://" } else { "" })
}

fn id(finding: &Finding) -> String {
    format!("{}/{}", finding.policy, finding.rule)
}

fn region(lines: &Lines, start: usize, end: usize) -> Value {
    let (start, end) = (lines.position(start), lines.position(end.max(start)));
    json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1})
}

/// One for each rule that has a finding.
fn rules(host: &Host, findings: &[Finding]) -> Vec<Value> {
    let mut examples: Vec<&Finding> = findings.iter().collect();
    examples.sort_by_key(|finding| (&finding.policy, &finding.rule));
    examples.dedup_by_key(|finding| (&finding.policy, &finding.rule));
    let describe = |finding: &Finding| {
        let declared = host.policy(&finding.policy).and_then(|policy| host.manifest(policy));
        let declared = declared.into_iter().flat_map(|manifest| manifest.rules);
        let own = PAGES
            .map(|(name, summary, explanation)| [name, summary, explanation].map(str::to_owned));
        let mut pages = declared.map(|rule| [rule.name, rule.summary, rule.explanation]).chain(own);
        let [_, summary, explanation] =
            pages.find(|[name, ..]| *name == finding.rule).unwrap_or_default();
        let summary = if summary.is_empty() { id(finding) } else { summary };
        let help = if explanation.is_empty() { &summary } else { &explanation };
        json!({
            "id": id(finding),
            "shortDescription": {"text": one_line(&summary, MAX_DESCRIPTION)},
            "fullDescription": {"text": one_line(help, MAX_DESCRIPTION)},
            "help": {"text": help, "markdown": help},
        })
    };
    examples.into_iter().map(describe).collect()
}

/// The results for the findings of one file.
fn results(file: &Path, findings: &[Finding], root: &Path) -> Vec<Value> {
    let bytes = disk::read(file, limits::FILE).unwrap_or_default();
    let (lines, uri) = (Lines::new(&bytes), uri(file.strip_prefix(root).unwrap_or(file)));
    let mut seen: HashMap<String, usize> = HashMap::new();
    let result = |finding: &Finding| {
        let span = finding.span.clone().unwrap_or_default();
        let place = json!({"artifactLocation": {"uri": uri}, "region": region(&lines, span.start, span.end)});
        // It stays the same when lines move, so that an alert is not opened anew.
        let hash = disk::key([&uri, &id(finding), &finding.message].map(String::as_bytes));
        let occurrence = seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
        // In a SARIF message, braces are placeholders and brackets are links.
        let text = with_help(finding).replace('{', "{{").replace('}', "}}").replace("](", "\\](");
        let mut result = json!({
            "ruleId": id(finding),
            "level": level(finding),
            "message": {"text": text},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"primaryLocationLineHash": format!("{hash}:{occurrence}")},
        });
        // Each replacement is made in turn, so the last in the file goes first.
        let mut edits: Vec<_> = finding.fix.iter().collect();
        edits.sort_by_key(|edit| std::cmp::Reverse((edit.start, edit.end)));
        let replacements: Vec<Value> = edits
            .iter()
            .map(|edit| json!({"deletedRegion": region(&lines, edit.start, edit.end), "insertedContent": {"text": edit.replacement}}))
            .collect();
        if !replacements.is_empty() {
            result["fixes"] = json!([{"artifactChanges": [{"artifactLocation": {"uri": uri}, "replacements": replacements}]}]);
        }
        result
    };
    findings.iter().map(result).collect()
}

/// Paths start at `root`. A finding that is about no file is placed at the configuration.
pub fn log(host: &Host, report: &CheckReport, root: &Path) -> Value {
    let (config, files) =
        (host.folders.project_config(), report.findings.chunk_by(|a, b| a.path == b.path));
    let results = files
        .flat_map(|findings| results(findings[0].path.as_ref().unwrap_or(&config), findings, root));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "harness-host", "version": env!("CARGO_PKG_VERSION"), "rules": rules(host, &report.findings)}},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    })
}
