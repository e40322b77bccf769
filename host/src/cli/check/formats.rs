//! Findings for programs: JSON, SARIF 2.1.0, GitHub's workflow commands, and a patch.

use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::engine::check::fix::Mended;
use crate::events::{Finding, Severity};
use crate::store::disk;
use crate::text::{Lines, printable};
use crate::{CheckReport, Host, limits};

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn json(report: &CheckReport) -> impl Serialize {
    #[derive(Serialize)]
    struct Whole<'a> {
        files: usize,
        findings: &'a [Finding],
    }
    Whole { files: report.files, findings: &report.findings }
}

fn with_help(finding: &Finding) -> String {
    [Some(&finding.message), finding.help.as_ref()]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join("\n")
}

/// What an observed finding says must not fail a pull request.
fn level(finding: &Finding) -> Severity {
    if finding.observed { Severity::Note } else { finding.severity }
}

fn uri(file: &Path) -> String {
    let encoded = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI);
    format!("{}{encoded}", if file.is_absolute() { "file://" } else { "" })
}

fn sarif_fix(finding: &Finding) -> Option<Value> {
    let file = finding.path.as_ref().filter(|_| !finding.fix.is_empty())?;
    let bytes = disk::read(file, limits::FILE).ok()?;
    let lines = Lines::new(&bytes);
    // Each replacement is made in turn, so the last in the file goes first.
    let mut edits: Vec<_> = finding.fix.iter().collect();
    edits.sort_by_key(|edit| (edit.start, edit.end));
    let replacements = edits.iter().rev().map(|edit| {
        let (start, end) = (lines.position(edit.start), lines.position(edit.end));
        let region = json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1});
        json!({"deletedRegion": region, "insertedContent": {"text": edit.replacement}})
    });
    let change = json!({"artifactLocation": {"uri": uri(file)}, "replacements": replacements.collect::<Vec<_>>()});
    Some(json!({"artifactChanges": [change]}))
}

pub fn sarif(host: &Host, report: &CheckReport) -> Value {
    let id = |finding: &Finding| format!("{}/{}", finding.policy, finding.rule);
    let mut rules = Vec::new();
    for policy in host
        .working()
        .filter(|policy| report.findings.iter().any(|finding| finding.policy == policy.name))
    {
        for rule in host.manifest(policy).map(|manifest| manifest.rules).unwrap_or_default() {
            let help = json!({"text": rule.explanation, "markdown": rule.explanation});
            rules.push(json!({"id": format!("{}/{}", policy.name, rule.name), "shortDescription": {"text": rule.summary}, "help": help}));
        }
    }
    let result = |finding: &Finding| {
        let region = json!({"startLine": finding.line.unwrap_or(1), "startColumn": finding.column.unwrap_or(1)});
        let locations = finding.path.iter().map(|file| json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": region}}));
        // In a SARIF message, braces are placeholders and brackets are links.
        let text = with_help(finding).replace('{', "{{").replace('}', "}}").replace("](", "\\](");
        let mut result = json!({"ruleId": id(finding), "level": level(finding), "message": {"text": text}, "locations": locations.collect::<Vec<_>>()});
        sarif_fix(finding).into_iter().for_each(|fix| result["fixes"] = json!([fix]));
        result
    };
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "harness-host", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

pub fn github(out: &mut impl Write, report: &CheckReport) -> io::Result<()> {
    let data = |text: &str| {
        printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for finding in &report.findings {
        let command = if level(finding) == Severity::Note {
            "notice".to_owned()
        } else {
            finding.severity.to_string()
        };
        let place = finding.path.as_ref().map(|file| {
            format!(
                "file={},line={},col={},",
                property(&file.to_string_lossy()),
                finding.line.unwrap_or(1),
                finding.column.unwrap_or(1)
            )
        });
        let title = property(&format!("{}/{}", finding.policy, finding.rule));
        writeln!(
            out,
            "::{command} {}title={title}::{}",
            place.unwrap_or_default(),
            data(&with_help(finding))
        )?;
    }
    Ok(())
}

pub fn diff(out: &mut impl Write, mended: &[Mended]) -> io::Result<()> {
    for file in mended {
        let name = printable(&file.path.to_string_lossy()).into_owned();
        let (before, after) =
            (String::from_utf8_lossy(&file.before), String::from_utf8_lossy(&file.after));
        let diff = similar::TextDiff::from_lines(before.as_ref(), after.as_ref())
            .unified_diff()
            .header(&name, &name)
            .to_string();
        // A patch needs its bytes as they are; a terminal must not get them.
        let shown = if io::IsTerminal::is_terminal(&io::stdout()) {
            printable(&diff.replace("\r\n", "\n")).into_owned()
        } else {
            diff
        };
        out.write_all(shown.as_bytes())?;
    }
    Ok(())
}
