//! Runs the policies' file checks over files and folders.

mod files;
pub mod fix;
mod runner;
mod walk;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Host;
use super::opinion::failure_finding;
use super::rules::{BAD_CONFIG, HOST};
use crate::events::{Finding, Severity};

/// What [`Host::check`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CheckReport {
    /// How many files were checked.
    pub files: usize,
    /// In the order of their paths, which are absolute, and lines. Notes are among them.
    pub findings: Vec<Finding>,
    pub(crate) mended: Vec<fix::Mended>,
}

pub struct CheckOptions<'a> {
    /// Works out the fixes, and reports what is left after them.
    pub mends: bool,
    pub allows_empty: bool,
    /// Hears how many more files are done, and of how many.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Host {
    /// Runs the policies' file checks on these files and folders, on every core, and changes nothing.
    /// A faulty configuration, or a path that does not exist, is an error.
    pub fn check(&mut self, paths: &[impl AsRef<Path>]) -> Result<CheckReport, crate::Error> {
        self.refresh();
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let options = CheckOptions { mends: false, allows_empty: true, progress: &|_, _| {} };
        self.check_with(&paths, &options).map_err(crate::Error)
    }

    pub(crate) fn check_with(
        &self,
        roots: &[PathBuf],
        options: &CheckOptions,
    ) -> Result<CheckReport> {
        anyhow::ensure!(self.plan.errors.is_empty(), self.plan.errors.join("\n"));
        let policies: Vec<_> = self
            .working()
            .filter(|policy| !policy.routes.checks.is_empty() && self.is_active(policy))
            .collect();
        let found = walk::find(self, &policies, roots)?;
        let broken = self.broken().map(|(policy, failure)| failure_finding(policy, &failure));
        if let Some(empty) = found.empty_roots.first().filter(|_| !options.allows_empty) {
            let checkers: Vec<&str> = policies.iter().map(|policy| policy.name.as_str()).collect();
            bail!(
                "nothing to check in {}: no file there is for {}\n\
                 `policy inspect NAME` lists a policy's files. What .gitignore hides is checked only where you name it.{}",
                empty.display(),
                if checkers.is_empty() { "any policy".to_owned() } else { checkers.join(" or ") },
                broken.map(|finding| format!("\n{}", finding.message)).collect::<String>()
            );
        }
        let mut report = runner::check(self, policies, found, options);
        let unmet = self.plan.unmet.iter();
        let unmet = unmet.map(|it| Finding::new(HOST, BAD_CONFIG, Severity::Warning, it.clone()));
        report.findings.splice(..0, broken.chain(unmet));
        report
            .findings
            .sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
        Ok(report)
    }
}
