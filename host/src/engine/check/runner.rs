//! Checks the files in batches, on every core.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::fix::{self, Mended};
use super::walk::Found;
use super::{CheckOptions, CheckReport};
use crate::config::Policy;
use crate::engine::rules::{HOST, UNREADABLE_FILE};
use crate::events::{Finding, Severity, path};
use crate::sandbox::wit::Source;
use crate::store::disk;
use crate::{Host, limits};

const BATCH_FILES: usize = 64;
const BATCH_BYTES: usize = limits::MB;

pub fn unreadable(file: &Path, cause: &impl Display) -> Finding {
    let finding =
        Finding::new(HOST, UNREADABLE_FILE, Severity::Error, format!("cannot be read: {cause}"));
    Finding { path: Some(file.to_owned()), line: Some(1), column: Some(1), ..finding }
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

pub fn check(
    host: &Host,
    policies: Vec<&Policy>,
    found: Found,
    options: &CheckOptions,
) -> CheckReport {
    let (runner, files) =
        (Runner { host, policies, roots: &found.roots, mends: options.mends }, found.files.len());
    let batches =
        found.files.par_chunks(files.div_ceil(rayon::current_num_threads()).clamp(1, BATCH_FILES));
    let done = batches.with_max_len(1).map(|batch| {
        let share = runner.batch(batch);
        (options.progress)(batch.len(), files);
        share
    });
    let shares: Vec<Share> = done.collect();
    let mut report = CheckReport { files, findings: found.faults, mended: Vec::new() };
    let mut sets = vec![Vec::new(); runner.policies.len()];
    for share in shares {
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
