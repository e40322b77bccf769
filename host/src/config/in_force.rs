//! Lists the rules of a plan, so that a session can tell which it has lost.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::store::ledger::digest;
use crate::store::session::Session;
use crate::store::{Folders, disk};

/// Each `policy` and `policy/rule` that acts, with a digest of how it is set.
pub type Rules = BTreeMap<String, u32>;

fn file(folders: &Folders, digest: u32) -> PathBuf {
    Session::folder(folders).join(format!("{digest:08x}.rules"))
}

/// Gives the digest by which the list is known.
pub fn keep(folders: &Folders, rules: &Rules, is_live: bool) -> u32 {
    let file = file(folders, digest(rules));
    if is_live && !file.exists() {
        let _ = disk::replace_private(&file, &serde_json::to_vec(rules).unwrap_or_default());
    }
    digest(rules)
}

/// Notes what a session in this project has in force, and gives what the last one had.
pub fn note_in_force(folders: &Folders, now: u32) -> Option<u32> {
    let key = folders.repository.join("the rules in force");
    let last = super::last_good::recall(folders, &key).and_then(|last| last.parse().ok());
    super::last_good::keep(folders, &key, &now.to_string());
    last
}

/// What was in force before, and is now off.
pub fn lost_rules(folders: &Folders, before: u32, now: u32, or_different: bool) -> Vec<String> {
    if before == now {
        return Vec::new();
    }
    let list =
        |digest| serde_json::from_slice::<Rules>(&std::fs::read(file(folders, digest)).ok()?).ok();
    let Some((before, now)) = list(before).zip(list(now)) else { return Vec::new() };
    let goes_with_its_policy =
        |name: &str| name.split_once('/').is_some_and(|(policy, _)| !now.contains_key(policy));
    let lost = before.into_iter().filter(|(name, how)| {
        now.get(name).is_none_or(|it| or_different && it != how) && !goes_with_its_policy(name)
    });
    lost.map(|(name, _)| name).collect()
}
