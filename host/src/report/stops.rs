//! Counts the stops at which nothing had been run since the last edit.
//!
//! With no house rule to name the project's check, any program that might be one counts, so the count errs low.

use std::path::Path;

use serde::Serialize;

use crate::events::ToolResult;
use crate::events::effects::{Effects, Invocation};

/// Programs that only look at files, change them or keep them.
const NO_CHECKS: &str = "[ ag apply_patch awk basename cat cd chmod cp cut date diff dirname du echo \
    egrep env export fd file find gh git grep head jq less ln ls mkdir mv nl patch popd printf pushd \
    pwd realpath rg rm rmdir sed set sleep sort stat tail tee test touch tr tree true uniq wc which xargs";
/// The endings of files that no check is about.
const NO_CODE: [&str; 8] = ["md", "mdx", "txt", "rst", "adoc", "log", "out", "bak"];

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StopCounts {
    /// The stops that followed an edit of code.
    pub after_edits: usize,
    pub unchecked: usize,
}

#[derive(Default)]
pub struct Stops {
    pub counts: StopCounts,
    /// Since the last stop.
    has_edited: bool,
    is_unchecked: bool,
}

fn may_check(run: &Invocation) -> bool {
    !NO_CHECKS.split(' ').any(|name| name == run.program())
}

fn is_code(file: &Path, workspace: &Path) -> bool {
    let is_scratch = file.starts_with("/tmp") && !file.starts_with(workspace);
    let is_prose =
        |ending: &std::ffi::OsStr| NO_CODE.iter().any(|it| ending.eq_ignore_ascii_case(it));
    !is_scratch && file.extension().is_some_and(|ending| !is_prose(ending))
}

impl Stops {
    pub fn follow(&mut self, result: &ToolResult, effects: &Effects, workspace: &Path) {
        let mut written = effects.writes.iter().filter(|file| !effects.removes.contains(file));
        let edits = result.failed() != Some(true) && written.any(|file| is_code(file, workspace));
        let checks = (edits || self.is_unchecked) && effects.invocations.iter().any(may_check);
        self.has_edited |= edits;
        self.is_unchecked = !checks && (edits || self.is_unchecked);
    }

    pub fn stop(&mut self, is_counted: bool) {
        if std::mem::take(&mut self.has_edited) && is_counted {
            self.counts.after_edits += 1;
            self.counts.unchecked += usize::from(self.is_unchecked);
        }
    }
}
