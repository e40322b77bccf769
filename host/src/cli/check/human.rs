//! Findings with source excerpts.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::CheckReport;
use crate::engine::check::fix::is_fixable;
use crate::events::{Finding, Severity};
use crate::limits;
use crate::store::disk;
use crate::text::{count, drives_terminal, printable, printable_path};

const MAX_EXCERPT_LINES: usize = 3;
/// How much of a long line is quoted on each side of a span's start, in bytes.
const REACH: usize = 400;

pub fn print(
    out: &mut impl Write,
    report: &CheckReport,
    hidden_notes: usize,
    offers_fix: bool,
) -> io::Result<()> {
    let renderer = if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        Renderer::plain()
    } else {
        Renderer::styled()
    };
    for of_one_file in report.findings.chunk_by(|a, b| a.path == b.path) {
        let contents =
            of_one_file[0].path.as_ref().and_then(|file| disk::read(file, limits::FILE).ok());
        for finding in of_one_file {
            writeln!(
                out,
                "{}\n",
                render(&renderer, finding, contents.as_deref().unwrap_or_default())
            )?;
        }
    }
    let of =
        |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter(|&severity| of(severity) > 0);
    let mut parts: Vec<String> =
        counts.map(|severity| count(of(severity), &severity.to_string())).collect();
    if parts.is_empty() {
        parts.push("no problems".to_owned());
    }
    let fixable = report.findings.iter().filter(|finding| is_fixable(finding)).count();
    parts.extend(
        (!report.mended.is_empty())
            .then(|| format!("{} mended", count(report.mended.len(), "file"))),
    );
    parts.extend((offers_fix && fixable > 0).then(|| format!("{fixable} that --fix can mend")));
    parts.extend(
        (hidden_notes > 0).then(|| format!("{} hidden (see --notes)", count(hidden_notes, "note"))),
    );
    writeln!(out, "checked {}: {}", count(report.files, "file"), parts.join(", "))?;
    out.flush()
}

/// The span's first lines, and the span within them. An empty span quotes nothing, which is how a
/// policy points at a secret.
fn excerpt(finding: &Finding, contents: &[u8]) -> Option<(String, std::ops::Range<usize>)> {
    let span =
        finding.span.clone().filter(|span| !span.is_empty() && span.end <= contents.len())?;
    let (first, last) = (span.start.saturating_sub(REACH), contents.len().min(span.start + REACH));
    let (contents, span) = (&contents[first..last], span.start - first..span.end.min(last) - first);
    let start =
        contents[..span.start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let lines = contents[span.start..span.end]
        .split_inclusive(|&byte| byte == b'\n')
        .take(MAX_EXCERPT_LINES);
    let marked_end = span.start + lines.map(<[u8]>::len).sum::<usize>();
    let end = contents[marked_end - 1..]
        .iter()
        .position(|&byte| byte == b'\n')
        .map_or(contents.len(), |at| marked_end - 1 + at);
    // One character for one, since the renderer counts the column in this text.
    let shown = |from: usize, to: usize| {
        String::from_utf8_lossy(&contents[from..to])
            .replace('\r', "")
            .replace(drives_terminal, "\u{fffd}")
    };
    let marked_end = marked_end.min(end).max(span.start);
    let (before, marked) = (shown(start, span.start), shown(span.start, marked_end));
    let before = before.trim_start_matches('\u{feff}');
    Some((
        format!("{before}{marked}{}", shown(marked_end, end)),
        before.len()..before.len() + marked.len(),
    ))
}

fn render(renderer: &Renderer, finding: &Finding, contents: &[u8]) -> String {
    let level = match finding.severity {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let id = printable(&format!("{}/{}", finding.policy, finding.rule)).into_owned();
    let title = format!(
        "{}{}",
        printable(&finding.message),
        if finding.observed { " (observed)" } else { "" }
    );
    let mut group = Group::with_title(level.primary_title(title).id(id));
    if let Some(file) = &finding.path {
        let (file, line, column) =
            (printable_path(file), finding.line.unwrap_or(1), finding.column.unwrap_or(1));
        let place = Origin::path(file.clone()).line(line).char_column(column);
        group = match excerpt(finding, contents) {
            Some((text, span)) => {
                let starts_its_line = text[..span.start].chars().count() + 1 == column;
                let quote = Snippet::source(text)
                    .line_start(line)
                    .annotation(AnnotationKind::Primary.span(span));
                if starts_its_line {
                    group.element(quote.path(file))
                } else {
                    group.element(place).element(quote)
                }
            }
            None => group.element(place),
        };
    }
    renderer.render(&[group.elements(
        finding.help.iter().map(|help| Level::HELP.message(printable(help).into_owned())),
    )])
}
