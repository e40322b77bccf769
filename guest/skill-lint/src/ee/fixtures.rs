use harness_policy::files::{self, FileError};
use harness_policy::{Finding, rule};

use super::Standard;
use crate::skill::Skill;

rule! {
    /// The skill ships no fixture for its refusal path or its degraded path (`ee` profile).
    ///
    /// A fixture is a file below a `fixtures` or `tests` folder of the skill with the word in its
    /// path.
    ///
    /// Example: The skill's folder holds only `SKILL.md`.
    ///
    /// Instead: Add files such as `fixtures/refusal.json` and `tests/degraded/status.json`.
    pub MISSING_FIXTURE = "missing-fixture";
}

pub fn check(standard: &Standard, skill: &Skill) -> Vec<Finding> {
    let Ok(files) = list(skill.folder()) else { return Vec::new() };
    let missing = standard.fixtures.iter().filter(|case| find(&files, case).is_none());
    let findings = missing.map(|case| {
        let finding = Finding::error(
            MISSING_FIXTURE,
            format!("the skill ships no fixture for its {case} path"),
        );
        finding.at(skill.top()).help(format!("add `fixtures/{case}.json`"))
    });
    findings.collect()
}

pub fn find<'a>(files: &'a [String], case: &str) -> Option<&'a String> {
    let case = case.to_lowercase();
    // `refused.json` serves for `refusal`, and `degradation.json` for `degraded`.
    let stem = case
        .strip_suffix("al")
        .or(case.strip_suffix("ed"))
        .filter(|stem| stem.len() >= 5)
        .unwrap_or(&case);
    files.iter().find(|file| file.to_lowercase().contains(stem))
}

/// The skill's fixtures, as paths from its folder.
pub fn list(folder: &str) -> Result<Vec<String>, FileError> {
    const MAX_DEPTH: usize = 4;
    let mut found = Vec::new();
    let mut pending = vec![String::new()];
    while let Some(below) = pending.pop() {
        for entry in files::list_dir(&format!("{folder}/{below}"))? {
            let path = format!("{below}{}", entry.name);
            let is_fixture = path.to_lowercase().contains("fixture") || path.starts_with("tests/");
            if entry.is_file() && is_fixture {
                found.push(path);
            } else if entry.is_dir()
                && below.matches('/').count() < MAX_DEPTH
                && !entry.name.starts_with('.')
                && entry.name != "node_modules"
            {
                pending.push(path + "/");
            }
        }
    }
    found.sort();
    Ok(found)
}
