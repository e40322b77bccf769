use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::compare::Comparison;
use super::timeline::{Timeline, Total};
use super::{Global, exit_code, harness_name, open_strictly, output};
use crate::harnesses::transcript::files;
use crate::harnesses::transcript::replay::{Player, Session};
use crate::text::count;
use crate::{Event, harnesses};

/// Bad lines past this are only counted, since the file is then likely something else.
const MAX_REPORTED: usize = 20;

fn about() -> String {
    let titles = harness_name::titles(harnesses::ALL.iter().copied());
    format!("Replay events, or a {titles} transcript, and show what the policies say")
}

#[derive(clap::Args)]
#[command(about = about(), long_about = about() + "\n\nEach file is a session of its own. A transcript is judged in its own \
    project, under your configuration. Nothing is changed. \
    The exit code is 1 when a file or a line cannot be read, whatever the policies say.")]
pub struct Run {
    /// Events or a transcript, one JSON object a line, or a folder of them; `-` is stdin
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
        let open = |options: crate::Options| open_strictly(options.replay()).map(Player::new);
        let mut player = open(global.options())?;
        let mut out: Box<dyn Write> = if self.json {
            Box::new(BufWriter::new(io::stdout()))
        } else {
            Box::new(output::stdout())
        };
        let (files, mut all_read) = self.sessions();
        let shows_total = !self.json && (self.files.len() > 1 || self.files[0].is_dir());
        if let Some(other) = &self.against {
            let players = [player, open(global.options().config(other))?];
            let mut comparison = Comparison::new(players, self.json, self.notes);
            for file in &files {
                all_read &= comparison.file(file, &mut out)?;
            }
            if shows_total {
                output::say(&comparison.total());
            }
            return Ok(exit_code(all_read));
        }
        let mut total = Total::default();
        for file in &files {
            player.begin();
            let mut timeline = Timeline::new(file, self.notes);
            let read = replay(file, |session, event| {
                let verdict = player.play(session, &event);
                if self.json {
                    output::json_line(&mut out, &verdict)?
                } else {
                    timeline.add(&mut out, &event, &verdict, player.workspace())?
                }
                // Whoever pipes events in wants each answer as it comes.
                if file == Path::new("-") { out.flush() } else { Ok(()) }
            })?;
            if !self.json && (read || !timeline.is_empty()) {
                timeline.finish(&mut out, &mut total)?;
            }
            out.flush()?;
            all_read &= read;
        }
        if shows_total {
            total.show(&mut out)?;
        }
        out.flush()?;
        Ok(exit_code(all_read))
    }

    /// The files to replay, and whether each folder could be read and had some.
    fn sessions(&self) -> (Vec<PathBuf>, bool) {
        let found = files::at(&self.files);
        found.warnings.iter().for_each(|warning| output::warn(warning));
        found.faults.iter().for_each(|fault| output::error(fault));
        (found.sessions, found.faults.is_empty())
    }
}

/// Hands over each event of a session. Reports what cannot be read, and says whether every line could.
pub fn replay(
    file: &Path,
    mut each: impl FnMut(&Session, Event) -> io::Result<()>,
) -> Result<bool> {
    let mut session = match Session::open(file) {
        Ok(session) => session,
        Err(error) => {
            output::error(&format!("{error:#}"));
            return Ok(false);
        }
    };
    let mut bad_lines = 0;
    while let Some(event) = session.next() {
        match event {
            Ok(event) => each(&session, event)?,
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
    if session.unread_calls() > 0 {
        output::warn(&format!(
            "{} holds {} that cannot be read, and that no policy saw",
            file.display(),
            count(session.unread_calls(), "call")
        ));
    }
    Ok(bad_lines == 0)
}
