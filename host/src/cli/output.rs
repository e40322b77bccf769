//! How commands write: data to stdout, diagnostics to stderr, colour only on a terminal.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::events::{Decision, Severity, Verdict};
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Buffered, and strips styles where they would not show.
pub fn stdout() -> impl Write {
    let choice = AutoStream::choice(&io::stdout());
    BufWriter::new(AutoStream::new(
        Box::new(BufWriter::new(io::stdout())) as Box<dyn Write>,
        choice,
    ))
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Note => AnsiColor::Cyan.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Error => AnsiColor::Red.on_default().bold(),
    }
}

pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    json_line(&mut out, value)?;
    out.flush()
}

/// Writes a line to stderr, and does not mind if nobody listens.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text.trim_end()));
}

fn diagnose(severity: Severity, message: &str) {
    let style = severity_style(severity);
    let _ = writeln!(anstream::stderr(), "{style}{severity}{style:#}: {}", printable(message));
}

pub fn warn(message: &str) {
    diagnose(Severity::Warning, message);
}

pub fn error(message: &str) {
    diagnose(Severity::Error, message);
}

/// Tells whoever runs the command, person or agent, what the policies said.
pub fn tell(verdict: &Verdict) {
    let is_error = verdict
        .findings
        .iter()
        .any(|finding| finding.severity == Severity::Error && !finding.observed);
    let severity = if is_error || verdict.decision != Decision::Pass {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut told = String::new();
    for text in [&verdict.reason, &verdict.context, &verdict.notice].into_iter().flatten() {
        if !told.contains(text.trim_start_matches("harness-host: ")) {
            diagnose(severity, text);
            told += text;
        }
    }
}

pub fn fail(failure: &anyhow::Error) -> ExitCode {
    if let Some(usage) = failure.downcast_ref::<clap::Error>() {
        let _ = usage.print();
        return super::exit_code(!usage.use_stderr());
    }
    // The reader has seen enough, as `head` does.
    if failure
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::FAILURE;
    }
    error(&format!("{failure:#}"));
    ExitCode::FAILURE
}
