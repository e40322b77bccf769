//! The top folders that hold projects, some of which may be links.

use harness_policy::files::{self, Entry, Failure};
use harness_policy::{Context, Finding, Severity};

use crate::projects::{Folder, PROJECTS};

harness_policy::rule! {
    /// A department whose projects cannot be read, as when it is a link out of the workspace.
    ///
    /// Its gates cannot be kept, so no task that may be its own is handed in. A repository may not
    /// lead a policy out of the workspace by itself.
    ///
    /// Example: `Forge` is a link to `/srv/Forge`.
    ///
    /// Instead: Add the link's target to `policies.gates.grants` in your own configuration, as in
    /// `{"write": ["/srv/Forge/Projects/**"]}`. That also ends the warning about a link that is no
    /// department.
    pub UNREADABLE_DEPARTMENT = "unreadable-department";
}

fn top(cx: &Context) -> impl Iterator<Item = Entry> {
    let entries = files::list_dir(&cx.workspace).unwrap_or_default().into_iter();
    entries.filter(|it| it.is_dir() && !it.name.starts_with('.'))
}

pub fn top_folders(cx: &Context) -> Vec<String> {
    top(cx).map(|entry| entry.name).collect()
}

fn projects_path(cx: &Context, department: &str) -> String {
    format!("{}/{department}/{PROJECTS}", cx.workspace)
}

/// The top folders that have a `Projects` folder.
pub fn all(cx: &Context) -> Vec<String> {
    let has_projects =
        |name: &String| files::stat(&projects_path(cx, name)).is_ok_and(|entry| entry.is_dir());
    top_folders(cx).into_iter().filter(has_projects).collect()
}

/// The folders in its `Projects`; none where it is [unreadable].
pub fn folders(cx: &Context, department: &str) -> impl Iterator<Item = Folder> {
    let entries = files::list_dir(&projects_path(cx, department)).unwrap_or_default().into_iter();
    let slugs = entries.filter(|entry| entry.is_dir()).map(|entry| entry.name);
    slugs.map(|slug| Folder { department: department.to_owned(), slug })
}

/// What keeps each department from being read. A link out of the workspace may be no department,
/// so it is a warning, and is passed over where it is not named like one.
pub fn unreadable(cx: &Context) -> Vec<Finding> {
    let may_be_one = |entry: &Entry, fault: &Finding| {
        fault.severity == Severity::Error || entry.name.starts_with(char::is_uppercase)
    };
    top(cx).filter_map(|it| fault_of(cx, &it).filter(|fault| may_be_one(&it, fault))).collect()
}

/// Why a folder that is known to be a department cannot be read.
pub fn fault(cx: &Context, department: &str) -> Option<Finding> {
    let fault = fault_of(cx, &top(cx).find(|entry| entry.name == department)?)?;
    Some(Finding { severity: Severity::Error, ..fault })
}

fn fault_of(cx: &Context, entry: &Entry) -> Option<Finding> {
    let (name, path) = (&entry.name, projects_path(cx, &entry.name));
    let (severity, target) = match (files::stat(&path), &entry.link_target) {
        (Ok(projects), _) if projects.is_dir() => (Severity::Error, projects.link_target),
        (Err(error), Some(target)) if error.failure == Failure::Denied => {
            (Severity::Warning, Some(format!("{target}/{PROJECTS}")))
        }
        _ => return None,
    };
    let error = files::list_dir(&path).err()?;
    let Some(target) = target.filter(|_| error.failure == Failure::Denied) else {
        let message = format!("the projects of {name} cannot be read: {error}");
        return Some(Finding::error(UNREADABLE_DEPARTMENT, message));
    };
    let message = format!("{name} links out of the workspace, so its projects cannot be read");
    let grant = serde_json::json!({"write": [format!("{target}/**")]});
    let help = format!("a person sets `policies.gates.grants` to {grant}");
    Some(Finding { severity, ..Finding::error(UNREADABLE_DEPARTMENT, message).help(help) })
}

/// The top folders that are links, each with its target.
pub struct Links(Vec<(String, String)>);

impl Links {
    pub fn new(cx: &Context) -> Self {
        let link = |it: Entry| Some((format!("{}/{}", cx.workspace, it.name), it.link_target?));
        // A second name for a folder that is a department already changes nothing.
        let leads_away = |(_, target): &(String, String)| cx.relative(target).contains('/');
        let is_department = |(link, _): &(String, String)| {
            files::stat(&format!("{link}/{PROJECTS}")).is_ok_and(|entry| entry.is_dir())
        };
        Self(top(cx).filter_map(link).filter(leads_away).filter(is_department).collect())
    }

    /// A path in a linked department by way of the link, and any other as it is.
    pub fn spelt(&self, path: &str) -> String {
        let through = |(link, target): &(String, String)| {
            let rest = path.strip_prefix(target)?;
            (rest.is_empty() || rest.starts_with('/')).then(|| format!("{link}{rest}"))
        };
        self.0.iter().find_map(through).unwrap_or_else(|| path.to_owned())
    }
}
