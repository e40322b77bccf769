//! What really changed. Git is asked at each prompt, and after each call that may have written.

mod author;
mod breach;
mod inquiry;
mod watched;

use std::collections::BTreeMap;

use harness_policy::Context;
use harness_policy::repo::{self, ChangedFile};
use serde::{Deserialize, Serialize};

pub use self::author::Author;
pub use self::breach::Breach;
pub use self::inquiry::Inquiry;
use self::watched::Contents;
pub use self::watched::Watched;
use crate::digest;

/// More would not fit a session's state.
const MAX_FILES: usize = 10_000;

/// The watched files of one working tree, as they were last seen.
#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    /// A digest of the rules that chose and read the files.
    rules: u64,
    /// A file that is not in `seen` is as this commit has it.
    pub commit: Option<String>,
    /// The time of the last look at all files.
    pub looked_ms: u64,
    /// Each one's stamp and contents, by the digest of its path.
    seen: BTreeMap<u64, (u64, Contents)>,
    pub breaches: Vec<Breach>,
}

/// A file that differs from what was seen last.
pub struct Changed {
    pub file: ChangedFile,
    /// None where it was as the commit has it.
    before: Option<Contents>,
    now: Contents,
}

impl Tree {
    /// Takes the files as they are for the agent's starting point.
    pub fn begin(&mut self, cx: &Context, watched: &Watched) -> Result<Vec<Changed>, String> {
        // A breach is judged against the commit from before it.
        if self.breaches.is_empty() && self.rules == digest(&cx.settings) {
            self.commit = head(cx)?;
        }
        self.look(cx, watched, None)
    }

    /// With `only`, the other files are left for the call that changed them.
    pub fn look(
        &mut self,
        cx: &Context,
        watched: &Watched,
        only: Option<&dyn Fn(&str) -> bool>,
    ) -> Result<Vec<Changed>, String> {
        let rules = digest(&cx.settings);
        if self.rules != rules {
            let breaches = std::mem::take(&mut self.breaches);
            let commit = self.commit.take().filter(|_| !breaches.is_empty());
            *self = Self { breaches, commit, ..Self::default() };
            if self.commit.is_none() {
                self.commit = head(cx)?;
            }
            self.rules = rules;
        }
        let files = watched.list(cx, self.commit.as_deref()).map_err(|it| it.cause().to_owned())?;
        if files.len() > MAX_FILES {
            return Err(format!("more than {MAX_FILES} of the rules' files have changed"));
        }
        let (mut earlier, mut changed) = (std::mem::take(&mut self.seen), Vec::new());
        for file in files {
            let key = digest(&file.path);
            let before = earlier.remove(&key);
            let is_same = before.as_ref().is_some_and(|(stamp, _)| *stamp == file.stamp);
            if is_same || only.is_some_and(|only| !only(&file.path)) {
                self.seen.extend(before.map(|before| (key, before)));
                continue;
            }
            let (before, now) = (before.map(|(_, contents)| contents), watched.contents(&file));
            self.seen.insert(key, (file.stamp, now.clone()));
            if !before.as_ref().is_some_and(|before| before.is_same_as(&now)) {
                changed.push(Changed { file, before, now });
            }
        }
        if only.is_none() {
            self.looked_ms = cx.unix_ms;
        }
        let seen = &self.seen;
        self.breaches.retain(|breach| {
            seen.get(&digest(&breach.path)).is_some_and(|(_, now)| breach.remains_in(now))
        });
        Ok(changed)
    }
}

fn head(cx: &Context) -> Result<Option<String>, String> {
    Ok(repo::head(&cx.workspace).map_err(|unknown| unknown.cause().to_owned())?.commit)
}
