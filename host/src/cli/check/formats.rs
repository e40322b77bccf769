//! Findings for programs: JSON, GitHub's workflow commands, and a patch.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::CheckReport;
use crate::engine::check::fix::Mended;
use crate::events::{Finding, Severity};
use crate::text::{printable, printable_path};

pub fn json(report: &CheckReport) -> impl Serialize {
    #[derive(Serialize)]
    struct Whole<'a> {
        files: usize,
        findings: &'a [Finding],
    }
    Whole { files: report.files, findings: &report.findings }
}

pub fn with_help(finding: &Finding) -> String {
    [Some(&finding.message), finding.help.as_ref()]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join("\n")
}

/// What an observed finding says must not fail a pull request.
pub fn level(finding: &Finding) -> Severity {
    if finding.observed { Severity::Note } else { finding.severity }
}

pub fn github(out: &mut impl Write, report: &CheckReport, root: &Path) -> io::Result<()> {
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
                property(&file.strip_prefix(root).unwrap_or(file).to_string_lossy()),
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
        let name = printable_path(&file.path);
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
