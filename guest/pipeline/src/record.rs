//! What a run changed, as checksums of lines, from which the Keep Rate is worked out later.

use std::collections::BTreeMap;

use harness_policy::{Change, Result, files};
use policy_common::{secrets, time};
use serde_json::{Value, json};

use crate::project::Project;
use crate::run::Run;
use crate::{consensus, kept, sealed, store};

/// A larger file is data, not code.
const MAX_BYTES: u64 = 1 << 20;

/// How often each line occurs, by its CRC-32.
type Lines = BTreeMap<u32, i64>;

fn count(lines: &mut Lines, contents: &[u8], each: i64) {
    for line in contents.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        if !line.is_empty() {
            *lines.entry(crc32fast::hash(line)).or_default() += each;
        }
    }
}

/// None where no file is.
fn lines_of(path: &str) -> Option<Lines> {
    let entry = files::stat(path).ok().filter(files::Entry::is_file)?;
    let contents = (entry.size <= MAX_BYTES).then(|| files::read(path).ok()).flatten();
    let mut lines = Lines::new();
    count(&mut lines, &contents.filter(|bytes| !bytes.contains(&0)).unwrap_or_default(), 1);
    Some(lines)
}

fn repeated(lines: impl IntoIterator<Item = (u32, i64)>) -> Vec<u32> {
    lines.into_iter().flat_map(|(line, times)| (0..times).map(move |_| line)).collect()
}

/// Notes how a file was before the run first wrote it. `made` are the changes already in it.
pub fn touch(project: Project, run: &mut Run, path: &str, made: &[Change]) -> Result<()> {
    if !run.changed.insert(path.to_owned()) {
        return Ok(());
    }
    let Some(mut lines) = lines_of(path) else { return Ok(()) };
    for change in made.iter().filter(|change| project.cx.relative(&change.path) == path) {
        count(&mut lines, change.new.as_bytes(), -1);
        count(&mut lines, change.old.as_deref().unwrap_or_default().as_bytes(), 1);
    }
    let bytes: Vec<u8> = repeated(lines).into_iter().flat_map(u32::to_le_bytes).collect();
    kept::write(project, &run.id, path, &bytes)
}

fn before(project: Project, run: &Run, path: &str) -> Option<Lines> {
    let mut lines = Lines::new();
    for &line in kept::read(project, &run.id, path)?.as_chunks().0 {
        *lines.entry(u32::from_le_bytes(line)).or_default() += 1;
    }
    Some(lines)
}

fn file_record(project: Project, run: &Run, path: &str) -> Option<Value> {
    let (before, after) = (before(project, run, path), lines_of(path));
    if before == after {
        return None;
    }
    let before = before.unwrap_or_default();
    let earlier = |line: u32| before.get(&line).copied().unwrap_or_default();
    let mut added = after.unwrap_or_default();
    added.retain(|&line, times| {
        *times -= earlier(line);
        *times > 0
    });
    let twins = repeated(added.keys().map(|&line| (line, earlier(line))));
    Some(json!({"path": path, "added": repeated(added), "twins": twins}))
}

/// Closes the books on a run that has ended.
pub fn write(project: Project, run: &Run, outcome: &str) -> Result<()> {
    consensus::file_all(run)?;
    let changed: Vec<_> =
        run.changed.iter().filter_map(|it| file_record(project, run, it)).collect();
    let pages: Vec<_> = run.verdicts.iter().map(|verdict| &verdict.page).collect();
    let record = json!({
        "version": sealed::VERSION,
        "id": run.id,
        "outcome": outcome,
        "request": secrets::mask(&run.request),
        "specHash": run.spec.as_ref().map(|spec| &spec.hash),
        "startedAt": run.started_at,
        "endedAt": time::to_rfc3339(project.cx.unix_ms),
        "verdicts": pages,
        "files": changed,
    });
    store::hide_folder(project)?;
    files::write(&local_path(project, &run.id), format!("{record}\n"))?;
    share(project, &run.id);
    Ok(())
}

fn local_path(project: Project, id: &str) -> String {
    project.harness(&format!("pipeline/history/{id}.json"))
}

/// Whether the run has a record, and so has ended. The workspace or the policy's own folder gets
/// it from the other, where it can be written.
pub fn share(project: Project, id: &str) -> bool {
    let (local, own) = (local_path(project, id), project.own(&format!("history/{id}.json")));
    match (files::read(&local), own.as_deref().map(|own| (own, files::read(own)))) {
        (Ok(record), Some((own, Err(_)))) if project.can_write_own() => {
            drop(files::write(own, record))
        }
        (Err(_), Some((_, Ok(record)))) => drop(files::write(&local, record)),
        (local, _) => return local.is_ok(),
    }
    true
}
