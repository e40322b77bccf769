//! What the policies make of past sessions, added up.

mod excerpt;
pub mod kind;
mod loops;
pub mod page;
pub mod quote;
pub mod session;
mod stops;
mod strip;
pub mod summary;
pub mod wording;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::quote::Quoter;
use self::session::SessionReport;
use crate::harnesses::transcript::replay::Player;
use crate::{Host, limits};

/// As much as a main thread has, since policies and the shell's parser run on it.
const STACK: usize = 8 * limits::MB;

/// Past so many bytes, optimised policies save more time than they take to compile.
const WORTH_OPTIMISING: u64 = 200 * limits::MB as u64;

pub struct Request {
    /// Earlier events are played, and not counted.
    pub since: Option<Timestamp>,
    pub zone: TimeZone,
    pub quoter: Quoter,
    /// Keeps what only the page shows: each session's strip, and the calls around its findings.
    pub is_for_page: bool,
}

pub fn size_of(file: &Path) -> u64 {
    file.metadata().map_or(0, |it| it.len())
}

/// Replays the files on every core, and gives their reports in the files' order. `progress` is told the bytes of each.
pub fn replay_all(
    player: &mut Player,
    files: &[PathBuf],
    request: &Request,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<SessionReport>> {
    // The largest go first, so that no core is left with one at the end.
    let mut queue: Vec<_> = files.iter().map(|file| size_of(file)).enumerate().collect();
    queue.sort_by_key(|&(_, size)| Reverse(size));
    if queue.iter().map(|(_, size)| size).sum::<u64>() > WORTH_OPTIMISING {
        // A policy that does not compile is a finding at its first event.
        let _ = player.host().warm();
    }
    let next = AtomicUsize::new(0);
    let work = |player: &mut Player| {
        let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        let reports = taken.map(|&(at, size)| {
            let report = SessionReport::of(player, &files[at], request);
            progress(size);
            (at, report)
        });
        reports.collect::<Vec<_>>()
    };
    let options = player.host().options.clone();
    let help = || {
        let mut host = Host::open(options.clone())?;
        host.observe_dormant();
        anyhow::Ok(work(&mut Player::new(host)))
    };
    let mut reports = thread::scope(|scope| {
        let helpers = (1..rayon::current_num_threads().min(files.len()))
            .map_while(|_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, help).ok());
        let helpers: Vec<_> = helpers.collect();
        let mut reports = work(player);
        for helper in helpers {
            reports.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        anyhow::Ok(reports)
    })?;
    reports.sort_by_key(|&(at, _)| at);
    Ok(reports.into_iter().map(|(_, report)| report).collect())
}
