//! Applies the findings' edits.

use std::io;
use std::path::{Path, PathBuf};

use super::CheckReport;
use super::files::Checked;
use super::runner::unreadable;
use crate::events::{Edit, Finding};
use crate::sandbox::grants::FileAccess;
use crate::sandbox::wit::Source;
use crate::store::disk;
use crate::{Host, limits};

/// One fix may uncover the next fault, but two that undo each other must end.
const MAX_ROUNDS: usize = 16;

#[derive(Debug)]
pub struct Mended {
    pub path: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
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
            let meets = |other: &&Edit| edit.start < other.end && other.start < edit.end;
            if contents.get(edit.start..edit.end).is_none() || edits.iter().any(meets) {
                edits.truncate(before);
                break;
            }
            edits.push(edit);
        }
    }
    edits.sort_by_key(|edit| (edit.start, edit.end));
    let (mut mended, mut kept_from) = (Vec::new(), 0);
    for edit in edits {
        mended.extend(&contents[kept_from..edit.start]);
        mended.extend(edit.replacement.bytes());
        kept_from = edit.end;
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
        || !FileAccess::may_mend(&host.folders, Path::new(&source.path))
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
pub fn write(report: &mut CheckReport) {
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
