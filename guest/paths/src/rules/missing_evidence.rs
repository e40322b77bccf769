use harness_policy::files::{self, EntryKind};
use harness_policy::{Context, Finding};

use crate::path;
use crate::places::Places;
use crate::references::{Reference, ends_path};
use crate::run::Run;

harness_policy::rule! {
    /// A task is handed in with evidence that does not exist.
    ///
    /// This covers each path in the evidence list, and the outcome's references into the root. A
    /// relative path may start at the current folder, the workspace or one of the task's runs.
    /// Patterns, placeholders and places that the policy may not read are passed over.
    ///
    /// Example: The outcome says "see evidence/02-tests.txt", and the task's run has no such file.
    ///
    /// Instead: Save the file there, or correct the path.
    pub MISSING_EVIDENCE = "missing-evidence";
}

pub fn missing_evidence(
    cx: &Context,
    reference: &Reference,
    places: &Places,
    runs: &[Run],
) -> Option<Finding> {
    let written = &reference.path;
    // Prose such as `mc-<task>` is read only up to its placeholder.
    let is_partial =
        written.contains("..") || written.contains('[') || written.ends_with(['-', '_']);
    if written.contains(['*', '?', '{', '$', '<', '…']) || (is_partial && !reference.listed) {
        return None;
    }
    let candidates = if written.starts_with('/') {
        let in_root = places.in_root(written);
        let is_output = in_root.as_ref().is_some_and(|path| is_output(cx, path, places));
        (reference.listed || is_output).then(|| vec![in_root.unwrap_or_else(|| written.clone())])?
    } else {
        // "evidence/logs" may be two words; a file's name, or a closing slash, makes it a path.
        let is_path = written.contains('.') || written.ends_with('/');
        let bases = runs.iter().map(|run| &run.folder).chain([&cx.cwd, &cx.workspace]);
        let candidates = bases.map(|base| cx.absolute(&format!("{base}/{written}")));
        (reference.listed || is_path && !runs.is_empty()).then(|| candidates.collect())?
    };
    candidates.iter().all(|path| surely_missing(path, written)).then(|| {
        Finding::warning(MISSING_EVIDENCE, format!("the cited evidence {written} does not exist"))
            .help("save it there, or correct the path")
    })
}

/// A checkout may lie in the root too, and an outcome rightly names the files that it deleted there.
fn is_output(cx: &Context, path: &str, places: &Places) -> bool {
    let in_checkout = path::below(path, &cx.workspace).is_some()
        && path::below(&cx.workspace, &places.root).is_some();
    !in_checkout || Run::holding(path, &places.root).is_some()
}

fn surely_missing(path: &str, written: &str) -> bool {
    match files::stat(path) {
        Ok(entry) => entry.kind == EntryKind::Missing,
        Err(error) => error.is_not_found() && !has_remark(path, written) && !was_cut_short(path),
    }
}

/// Whether quotes took in more than the path, as with `run.sh --fast` or `build.log:12`.
fn has_remark(path: &str, written: &str) -> bool {
    let name = path::name(written);
    let Some(folder) = path.strip_suffix(name) else { return false };
    let mut ends = name.match_indices(ends_path).map(|(end, _)| end).filter(|end| *end > 0);
    ends.any(|end| {
        !files::stat(&format!("{folder}{}", &name[..end])).is_err_and(|error| error.is_not_found())
    })
}

/// Whether prose held a longer name than was read, as with `Screen Shot.png`.
fn was_cut_short(path: &str) -> bool {
    let siblings = files::list_dir(path::parent(path)).unwrap_or_default();
    siblings.iter().any(|sibling| {
        sibling.name.strip_prefix(path::name(path)).is_some_and(|rest| rest.starts_with(ends_path))
    })
}
