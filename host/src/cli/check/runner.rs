//! Checks the files in batches, on every core.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{iter, thread};

use indicatif::ProgressBar;

use super::Report;
use super::fix::{self, Mended};
use super::walk::Found;
use crate::config::{Mode, Policy};
use crate::events::{Finding, Severity, path};
use crate::host::rules::{HOST, POLICY_FAILED, UNREADABLE_FILE};
use crate::runtime::wit::Source;
use crate::store::disk;
use crate::{Host, limits};

const BATCH_FILES: usize = 64;
const BATCH_BYTES: usize = limits::MB;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

pub fn unreadable(file: &Path, cause: &impl Display) -> Finding {
    let finding =
        Finding::new(HOST, UNREADABLE_FILE, Severity::Error, format!("cannot be read: {cause}"));
    Finding { path: Some(file.to_owned()), line: Some(1), column: Some(1), ..finding }
}

pub fn broken_policies(host: &Host) -> impl Iterator<Item = Finding> {
    host.plan.policies.iter().filter(|policy| policy.mode != Mode::Off).filter_map(|policy| {
        let message = format!("the policy {} failed: {}", policy.name, policy.broken.as_ref()?);
        Some(Finding {
            observed: policy.mode == Mode::Observe,
            ..Finding::new(&policy.name, POLICY_FAILED, Severity::Error, message)
        })
    })
}

/// One batch's share of the report.
#[derive(Default)]
struct Share {
    findings: Vec<Finding>,
    mended: Vec<Mended>,
    /// Each file's path and summary, by the policy's place in the plan.
    summaries: Vec<(usize, String, String)>,
}

struct Runner<'a> {
    host: &'a Host,
    policies: Vec<&'a Policy>,
    roots: &'a [PathBuf],
    mends: bool,
}

pub fn check(host: &Host, policies: Vec<&Policy>, found: Found, mends: bool) -> Report {
    let runner = Runner { host, policies, roots: &found.roots, mends };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let batches: Vec<&[PathBuf]> =
        found.files.chunks(found.files.len().div_ceil(cores).clamp(1, BATCH_FILES)).collect();
    let (next, started, progress) =
        (AtomicUsize::new(0), Instant::now(), ProgressBar::new(found.files.len() as u64));
    let work = || {
        let claimed = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|at| Some((at, *batches.get(at)?)));
        let done = claimed.map(|(at, files)| {
            if started.elapsed() > PROGRESS_AFTER {
                progress.set_position((at * batches[0].len()) as u64);
            }
            (at, runner.batch(files))
        });
        done.collect::<Vec<_>>()
    };
    let mut shares = thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores.min(batches.len())).map(|_| scope.spawn(work)).collect();
        let own = work();
        helpers
            .into_iter()
            .flat_map(|helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .chain(own)
            .collect::<Vec<_>>()
    });
    if progress.position() > 0 {
        progress.finish_and_clear();
    } else {
        progress.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
    shares.sort_unstable_by_key(|(at, _)| *at);

    let mut report = Report {
        files: found.files.len(),
        findings: broken_policies(host).chain(found.faults).collect(),
        ..Report::default()
    };
    let mut sets = vec![Vec::new(); runner.policies.len()];
    for (_, share) in shares {
        report.findings.extend(share.findings);
        report.mended.extend(share.mended);
        share
            .summaries
            .into_iter()
            .for_each(|(policy, path, summary)| sets[policy].push((path, summary)));
    }
    for (policy, set) in runner.policies.iter().zip(sets).filter(|(_, set)| !set.is_empty()) {
        report.findings.extend(host.check_set(policy, &set, &found.roots));
    }
    report
}

impl Runner<'_> {
    fn batch(&self, files: &[PathBuf]) -> Share {
        let (mut share, mut sources, mut bytes) = (Share::default(), Vec::new(), 0);
        for file in files {
            match disk::read(file, limits::FILE) {
                Ok(contents) => {
                    bytes += contents.len();
                    sources.push(Source { path: path::text(file), contents });
                }
                Err(error) => share.findings.push(unreadable(file, &error)),
            }
            if bytes > BATCH_BYTES {
                self.sources(std::mem::take(&mut sources), &mut share);
                bytes = 0;
            }
        }
        self.sources(sources, &mut share);
        share
    }

    fn sources(&self, mut sources: Vec<Source>, share: &mut Share) {
        for (at, policy) in self.policies.iter().enumerate() {
            let selects = self.host.selector(policy);
            let mut taken: Vec<Source> =
                sources.extract_if(.., |source| selects(Path::new(&source.path))).collect();
            if taken.is_empty() {
                continue;
            }
            let answers = self.host.check_files(policy, &taken, self.roots);
            for (source, mut checked) in taken.iter_mut().zip(answers) {
                if self.mends {
                    let recheck = |source: &Source| {
                        self.host
                            .check_files(policy, std::slice::from_ref(source), self.roots)
                            .pop()
                    };
                    fix::mend(self.host, source, &mut checked, recheck, &mut share.mended);
                }
                share.findings.append(&mut checked.findings);
                share
                    .summaries
                    .extend(checked.summary.map(|summary| (at, source.path.clone(), summary)));
            }
            sources.append(&mut taken);
        }
    }
}
