//! Applies the findings' edits.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Report;
use super::runner::unreadable;
use crate::events::{Edit, Finding};
use crate::host::checks::Checked;
use crate::runtime::grants::Reach;
use crate::runtime::wit::Source;
use crate::store::disk;
use crate::{Host, limits};

/// One fix may uncover the next fault, but two that undo each other must end.
const MAX_ROUNDS: usize = 16;

pub struct Mended {
    pub path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

pub fn is_fixable(finding: &Finding) -> bool {
    !finding.fix.is_empty() && finding.is_alarm() && !finding.observed
}

/// The contents with each fix applied whole, or left for the next round where it meets another.
fn apply(contents: &[u8], findings: &[Finding]) -> Vec<u8> {
    let mut edits: Vec<&Edit> = Vec::new();
    for finding in findings.iter().filter(|finding| is_fixable(finding)) {
        let before = edits.len();
        for edit in &finding.fix {
            let meets = |other: &&Edit| {
                edit.bytes.start < other.bytes.end && other.bytes.start < edit.bytes.end
            };
            if contents.get(edit.bytes.clone()).is_none() || edits.iter().any(meets) {
                edits.truncate(before);
                break;
            }
            edits.push(edit);
        }
    }
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    let (mut mended, mut kept_from) = (Vec::new(), 0);
    for edit in edits {
        mended.extend(&contents[kept_from..edit.bytes.start]);
        mended.extend(edit.replacement.bytes());
        kept_from = edit.bytes.end;
    }
    mended.extend(&contents[kept_from..]);
    mended
}

/// Mends `source` in memory until nothing changes, and leaves in `checked` what is still wrong.
pub fn mend(
    host: &Host,
    source: &mut Source,
    checked: &mut Checked,
    recheck: impl Fn(&Source) -> Option<Checked>,
    mended: &mut Vec<Mended>,
) {
    if !checked.findings.iter().any(is_fixable)
        || !Reach::may_mend(&host.place, Path::new(&source.path))
    {
        return;
    }
    let before = source.contents.clone();
    for _ in 0..MAX_ROUNDS {
        let next = Source {
            path: source.path.clone(),
            contents: apply(&source.contents, &checked.findings),
        };
        let Some(rechecked) = (next.contents != source.contents)
            .then(|| recheck(&next))
            .flatten()
            .filter(|again| again.summary.is_some())
        else {
            break;
        };
        (*source, *checked) = (next, rechecked);
    }
    match mended.iter_mut().find(|earlier| earlier.path == Path::new(&source.path)) {
        Some(earlier) => earlier.after.clone_from(&source.contents),
        None if source.contents != before => mended.push(Mended {
            path: source.path.clone().into(),
            before,
            after: source.contents.clone(),
        }),
        None => {}
    }
}

/// Writes the mended files. One that cannot be written, or that has changed meanwhile, is a finding.
pub fn write(report: &mut Report) {
    report.mended.retain(|mended| {
        let written =
            disk::read(&mended.path, limits::FILE).and_then(|now| match now == mended.before {
                true => disk::replace(&mended.path, &mended.after),
                false => Err(io::Error::other("it changed while it was being checked")),
            });
        let fault = |error| Finding {
            message: format!("cannot be mended: {error}"),
            ..unreadable(&mended.path, &"")
        };
        written.map_err(|error| report.findings.push(fault(error))).is_ok()
    });
}

pub fn diff(out: &mut impl Write, mended: &[Mended]) -> io::Result<()> {
    for file in mended {
        let name = crate::text::printable(&file.path.to_string_lossy()).into_owned();
        let (before, after) =
            (String::from_utf8_lossy(&file.before), String::from_utf8_lossy(&file.after));
        let diff = similar::TextDiff::from_lines(before.as_ref(), after.as_ref())
            .unified_diff()
            .header(&name, &name)
            .to_string();
        // A patch needs its bytes as they are; a terminal must not get them.
        let shown = if io::IsTerminal::is_terminal(&io::stdout()) {
            crate::text::printable(&diff.replace("\r\n", "\n")).into_owned()
        } else {
            diff
        };
        out.write_all(shown.as_bytes())?;
    }
    Ok(())
}
