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

/// What was in force before, and is now off or different.
pub fn lost_rules(folders: &Folders, before: u32, now: u32) -> Vec<String> {
    let list =
        |digest| serde_json::from_slice::<Rules>(&std::fs::read(file(folders, digest)).ok()?).ok();
    let Some((before, now)) = list(before).zip(list(now)) else { return Vec::new() };
    let goes_with_its_policy =
        |name: &str| name.split_once('/').is_some_and(|(policy, _)| !now.contains_key(policy));
    let lost = before
        .into_iter()
        .filter(|(name, how)| now.get(name) != Some(how) && !goes_with_its_policy(name));
    lost.map(|(name, _)| name).collect()
}
