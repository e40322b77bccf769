use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::Global;
use super::output::{self, BOLD, DIM, severity_style};
use crate::events::Decision;
use crate::store::journal::{self, JournalLine};
use crate::text::{one_line, printable};

const POLL: Duration = Duration::from_millis(200);

/// Show what the policies found and decided in this project, oldest first
#[derive(clap::Args)]
pub struct Log {
    /// Only the sessions whose id begins with this, in any project
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this policy
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Every project
    #[arg(long)]
    all: bool,
    /// Keep printing entries as they come
    #[arg(long, short)]
    follow: bool,
    /// Print one entry a line
    #[arg(long)]
    json: bool,
}

fn open(file: &Path) -> Option<BufReader<File>> {
    File::open(file).ok().map(BufReader::new)
}

impl Log {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let folders = global.folders()?;
        let [older, current] = journal::files(&folders);
        let mut out: Box<dyn Write> =
            if self.json { Box::new(io::stdout()) } else { Box::new(output::stdout()) };
        let (mut shown, mut line) = (0, Vec::new());
        let mut drain = |reader: &mut BufReader<File>| -> io::Result<()> {
            // A line without its end is still being written, and waits in `line`.
            while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                if let Some(entry) = serde_json::from_slice(&line)
                    .ok()
                    .filter(|entry| self.selects(entry, &folders.workspace))
                {
                    shown += 1;
                    if self.json { out.write_all(&line)? } else { show(&mut out, &entry)? }
                }
                line.clear();
            }
            out.flush()
        };
        let mut reader = open(&current);
        open(&older).iter_mut().chain(&mut reader).try_for_each(&mut drain)?;
        if self.follow {
            loop {
                std::thread::sleep(POLL);
                let held = reader
                    .as_ref()
                    .and_then(|reader| reader.get_ref().metadata().ok())
                    .map(|file| file.ino());
                let rotated = held != current.metadata().ok().map(|file| file.ino());
                reader.iter_mut().try_for_each(&mut drain)?;
                if rotated {
                    reader = open(&current);
                }
            }
        }
        if shown == 0 && !self.json {
            output::say("the journal holds nothing for this; `--all` shows every project");
        }
        Ok(ExitCode::SUCCESS)
    }

    fn selects(&self, entry: &JournalLine, workspace: &Path) -> bool {
        let in_scope = match &self.session {
            Some(start) => entry.session.as_ref().is_some_and(|session| session.starts_with(start)),
            None => self.all || entry.workspace == workspace,
        };
        in_scope && self.policy.as_ref().is_none_or(|policy| *policy == entry.policy)
    }
}

fn show(out: &mut impl Write, entry: &JournalLine) -> io::Result<()> {
    let time = entry.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T");
    let who = [Some(&entry.harness), entry.session.as_ref(), entry.agent.as_ref()]
        .into_iter()
        .flatten()
        .map(|part| one_line(part, 40));
    let what = [Some(&entry.event), entry.tool.as_ref()]
        .into_iter()
        .flatten()
        .map(|part| one_line(part, 40));
    let decision = match (entry.decision, entry.observed) {
        (Decision::Pass, false) => String::new(),
        (Decision::Pass, true) => " (observed)".to_owned(),
        (decision, false) => format!(" → {decision}"),
        (decision, true) => format!(" (observed: would {decision})"),
    };
    let (who, what) = (who.collect::<Vec<_>>().join(" "), what.collect::<Vec<_>>().join(" "));
    writeln!(out, "{DIM}{time} {who}{DIM:#} {what}: {}{BOLD}{decision}{BOLD:#}", entry.policy)?;
    for finding in &entry.findings {
        let style = severity_style(finding.severity);
        let file = finding
            .path
            .as_ref()
            .map(|file| file.strip_prefix(&entry.workspace).unwrap_or(file).display());
        let place =
            file.map(|file| format!("{file}:{}: ", finding.line.unwrap_or(1))).unwrap_or_default();
        writeln!(
            out,
            "  {style}{}{style:#} {}",
            finding.severity,
            printable(&format!("{}: {place}{}", finding.rule, finding.message))
        )?;
    }
    Ok(())
}
