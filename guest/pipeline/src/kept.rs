//! Files that a run keeps for itself until it ends.
//!
//! They lie in the policy's own folder or, where that cannot be written, in the workspace.

use harness_policy::{Result, files};
use policy_common::hash;

use crate::project::Project;

const IN_WORKSPACE: &str = "pipeline/before";

/// `owner` is a run's id or a spec's hash.
fn places(project: Project, owner: &str, name: &str) -> (Option<String>, String) {
    let name = hash::sha256(name);
    (
        project.own(&format!("kept/{owner}.{name}")),
        project.harness(&format!("{IN_WORKSPACE}/{name}")),
    )
}

pub fn read(project: Project, owner: &str, name: &str) -> Option<Vec<u8>> {
    let (own, local) = places(project, owner, name);
    own.into_iter().chain([local]).find_map(|path| files::read(&path).ok())
}

pub fn write(project: Project, owner: &str, name: &str, contents: &[u8]) -> Result<()> {
    let (own, local) = places(project, owner, name);
    if own
        .filter(|_| project.can_write_own())
        .is_none_or(|path| files::write(&path, contents).is_err())
    {
        files::write(&local, contents)?;
    }
    Ok(())
}

pub fn drop_own(project: Project, owners: [&str; 2]) {
    let Some(folder) = project.own("kept") else { return };
    for entry in files::list_dir(&folder).unwrap_or_default() {
        if entry.name.split_once('.').is_some_and(|(owner, _)| owners.contains(&owner)) {
            let _ = files::remove(&format!("{folder}/{}", entry.name));
        }
    }
}

pub fn drop_local(project: Project) -> Result<()> {
    let folder = project.harness(IN_WORKSPACE);
    for entry in files::list_dir(&folder).unwrap_or_default() {
        files::remove(&format!("{folder}/{}", entry.name))?;
    }
    Ok(())
}
