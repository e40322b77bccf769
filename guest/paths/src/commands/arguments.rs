//! The values that become parts of a path.

use harness_policy::Result;

use crate::task::Task;

/// The longest name that file systems take.
const MAX_SLUG_BYTES: usize = 255;

/// Refuses a name that is not one plain folder.
pub fn check_slug(flag: &str, slug: &str) -> Result<()> {
    let fault = if slug.trim().is_empty() {
        "it is empty"
    } else if slug.contains(['/', '\\']) {
        "a slash could leave the root"
    } else if slug.starts_with(['.', '~']) {
        "a leading `.` or `~` could leave the root or hide the run"
    } else if slug.contains(char::is_control) || slug.trim() != slug {
        "it has a control character, or a space at one end"
    } else if slug.len() > MAX_SLUG_BYTES {
        return Err(format!("--{flag} is longer than {MAX_SLUG_BYTES} bytes").into());
    } else {
        return Ok(());
    };
    Err(format!("--{flag} {slug:?} is not a folder's name: {fault}").into())
}

pub fn task(mc: &str) -> Result<Task> {
    let forms = "a task's number, a key such as ENG-123, or 0 for no task";
    let refusal = || format!("--mc {mc:?} is not {forms}").into();
    Task::parse(mc).ok_or_else(refusal)
}
