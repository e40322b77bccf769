use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::compare::Comparison;
use super::timeline::Timeline;
use super::{Global, exit_code, harness_name, open_strictly, output};
use crate::events::lines::JsonLines;
use crate::harnesses::transcript::Reader;
use crate::{Event, harnesses};

/// Bad lines past this are only counted, since the file is then likely something else.
const MAX_REPORTED: usize = 20;

fn about() -> String {
    let titles = harness_name::titles(harnesses::ALL.iter().copied());
    format!("Replay events, or a {titles} transcript, and show what the policies say")
}

#[derive(clap::Args)]
#[command(about = about(), long_about = about() + "\n\nEach file is a session of its own. Nothing is changed. \
    The exit code is 1 when a file or a line cannot be read, whatever the policies say.")]
pub struct Run {
    /// Events or a transcript, one JSON object a line; `-` is stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one verdict a line for each event
    #[arg(long)]
    json: bool,
    /// Show notes in the timeline too
    #[arg(long)]
    notes: bool,
    /// Replay under this configuration too, and print only what it would change
    #[arg(long, value_name = "OTHER_CONFIG")]
    against: Option<PathBuf>,
}

impl Run {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut host = open_strictly(global.options().replay())?;
        let mut all_read = true;
        let mut out: Box<dyn Write> = if self.json {
            Box::new(BufWriter::new(io::stdout()))
        } else {
            Box::new(output::stdout())
        };
        if let Some(other) = &self.against {
            let hosts = [host, open_strictly(global.options().config(other).replay())?];
            let mut comparison = Comparison { hosts, json: self.json, notes: self.notes };
            for file in &self.files {
                all_read &= comparison.file(file, &mut out)?;
            }
            return Ok(exit_code(all_read));
        }
        for file in &self.files {
            host.forget();
            let mut timeline = Timeline::new(file, &host.folders.workspace, self.notes);
            let read = replay(file, |harness, event| {
                host.options.harness = harness.map(str::to_owned);
                let verdict = host.handle(event);
                if self.json {
                    output::json_line(&mut out, &verdict)?
                } else {
                    timeline.add(&mut out, event, &verdict)?
                }
                // Whoever pipes events in wants each answer as it comes.
                if file == Path::new("-") { out.flush() } else { Ok(()) }
            })?;
            if !self.json && (read || !timeline.is_empty()) {
                timeline.finish(&mut out)?;
            }
            out.flush()?;
            all_read &= read;
        }
        Ok(exit_code(all_read))
    }
}

/// Hands over each event with its transcript's harness. Reports what cannot be read, and says
/// whether all could.
pub fn replay(
    file: &Path,
    mut each: impl FnMut(Option<&str>, &Event) -> io::Result<()>,
) -> Result<bool> {
    let opened = if file == Path::new("-") {
        Ok(Box::new(io::stdin()) as Box<dyn Read>)
    } else {
        File::open(file).map(|file| Box::new(file) as _)
    };
    let cannot_read = |error: io::Error| {
        output::error(&format!("cannot read {}: {error}", file.display()));
        Ok(false)
    };
    let input = match opened {
        Ok(input) => input,
        Err(error) => return cannot_read(error),
    };
    let (mut reader, mut bad_lines) = (Reader::default(), 0);
    for line in JsonLines::new(input) {
        let line = match line {
            Ok(line) => line,
            Err(error) => return cannot_read(error),
        };
        match line
            .value
            .and_then(|value| reader.read(value))
            .with_context(|| format!("{}: line {}", file.display(), line.number))
        {
            Ok(events) => events.iter().try_for_each(|event| each(reader.harness(), event))?,
            Err(error) => {
                bad_lines += 1;
                if bad_lines <= MAX_REPORTED {
                    output::error(&format!("{error:#}"));
                }
            }
        }
    }
    if bad_lines > MAX_REPORTED {
        output::error(&format!(
            "{}: {} more lines cannot be read; the file must hold one JSON object a line",
            file.display(),
            bad_lines - MAX_REPORTED
        ));
    }
    Ok(bad_lines == 0)
}
