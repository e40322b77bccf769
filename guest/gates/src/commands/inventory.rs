//! `gates inventory`.

use harness_policy::{Context, Reply, Result, files};
use policy_common::hash::sha256;
use serde::Serialize;

use crate::checks::{INSTRUCTION_FILES, is_archive};
use crate::projects::{Folder, is_phase_file};
use crate::{Gates, stored};

const NOT_OURS: [&str; 5] = [".git", "node_modules", "target", ".venv", "worktrees"];

#[derive(Serialize)]
struct Component {
    kind: String,
    path: String,
    sha256: String,
    project: Option<String>,
}

/// What a file is to the project system, by the innermost folder that says so.
fn kind(settings: &Gates, path: &str) -> Option<String> {
    let mut parts = path.rsplit('/');
    let name = parts.next()?;
    let is_listed =
        |part: &&str| settings.instruction_folders.iter().any(|it| it.eq_ignore_ascii_case(part));
    match parts.find(is_listed).map(str::to_lowercase).as_deref() {
        _ if name == "SKILL.md" => Some("skill".to_owned()),
        Some("bots" | "agents") => Some("prompt".to_owned()),
        Some(folder) => Some(folder.strip_suffix('s').unwrap_or(folder).to_owned()),
        None => INSTRUCTION_FILES.contains(&name).then(|| "prompt".to_owned()),
    }
}

pub fn run(settings: &Gates, cx: &Context) -> Result<Reply> {
    let (mut components, mut faults) = (Vec::new(), Vec::new());
    let mut folders = vec![cx.workspace.clone()];
    while let Some(folder) = folders.pop() {
        let home = Folder::of(cx, &folder).map(|(home, _)| home);
        let project = home.filter(|home| home.open(settings).is_some()).map(|home| home.id());
        let entries = stored::entries(&folder).unwrap_or_else(|fault| {
            faults.push(fault.to_string());
            Vec::new()
        });
        for entry in entries {
            let absolute = format!("{folder}/{}", entry.name);
            let path = cx.relative(&absolute).to_owned();
            if entry.is_dir() {
                let is_skipped = NOT_OURS.contains(&entry.name.as_str()) || is_archive(&entry.name);
                folders.extend((!is_skipped && entry.link_target.is_none()).then_some(absolute));
                continue;
            }
            let kind = match &project {
                Some(_) if is_phase_file(&entry.name) => Some("phase-file".to_owned()),
                Some(_) => Some("work-product".to_owned()),
                None => kind(settings, &path),
            };
            let Some(kind) = kind.filter(|_| entry.is_file() && !entry.name.starts_with('.'))
            else {
                continue;
            };
            match files::read(&path) {
                Ok(bytes) => components.push(Component {
                    kind,
                    path,
                    sha256: sha256(bytes),
                    project: project.clone(),
                }),
                Err(fault) => faults.push(fault.to_string()),
            }
        }
    }
    components.sort_by(|a, b| (&a.kind, &a.path).cmp(&(&b.kind, &b.path)));
    let lines = components.iter().map(|it| format!("{:12}  {}  {}", it.kind, it.sha256, it.path));
    let text = if components.is_empty() {
        "Nothing found.".into()
    } else {
        lines.collect::<Vec<_>>().join("\n")
    };
    let reply = Reply::new(text, &components)?;
    Ok(if faults.is_empty() { reply } else { reply.notice(faults.join("\n")).exit_code(1) })
}
