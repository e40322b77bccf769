//! The commands that end a hold: `gates restore` and `gates accept`.

use harness_policy::{Context, Reply, Result};
use serde_json::json;

use crate::approvals::Approvals;
use crate::packet::sentence;
use crate::projects::Project;
use crate::watch::Watch;
use crate::{Gates, router};

pub fn restore(settings: &Gates, cx: &Context, project: &Project) -> Result<Reply> {
    let (watch, id) = (Watch::new(settings, cx), project.id());
    let hold = watch.hold(&project.folder);
    let hold = hold.ok_or_else(|| format!("{id} is not held, so there is nothing to put back"))?;
    if !hold.can_be_restored() {
        return Err(sentence(&hold.finding(cx)).into());
    }
    let mut lines = watch.restore(&hold)?;
    if project.files.is_empty() {
        lines.push("Its work-products are not kept here; git may have them".to_owned());
    }
    let project = project.folder.open(settings).ok_or("the Phase file is gone")?;
    // The first routing files what is missing, and remarks on that.
    router::route(settings, cx, &project);
    let route = router::route(settings, cx, &project);
    let data = json!({"project": id, "restored": lines, "error": route.error});
    lines.push(format!("Next: {}", route.next_action));
    Ok(Reply::new(lines.join("\n"), &data)?.exit_code(route.error.is_some().into()))
}

pub fn accept(
    settings: &Gates,
    cx: &Context,
    project: &Project,
    why: Option<String>,
) -> Result<Reply> {
    if !cx.by_person() {
        return Err("only a person can accept a change; ask the user".into());
    }
    let (watch, folder, id) = (Watch::new(settings, cx), &project.folder, project.id());
    let (hold, file) = (watch.hold(folder), project.state.as_ref().ok());
    // The change may have taken the approver away too.
    let approvers = hold.as_ref().map(|it| &it.seen.approvers).filter(|all| !all.is_empty());
    let approvers = approvers.or(file.map(|file| &file.approvers));
    router::may_decide(cx, folder, approvers.map_or(&[], Vec::as_slice))?;
    let approvals = Approvals::load(cx, folder)?;
    let gates = file.map_or(Vec::new(), |file| approvals.unapproved(&settings.lifecycle, file));
    let reached: Vec<_> = watch.reached(folder).into_keys().collect();
    let what = match hold {
        Some(hold) => hold.finding(cx).message,
        None if gates.is_empty() && !reached.is_empty() && approvals.todo.is_none() => {
            format!("{id} went back from {} with no approval", reached.join(", "))
        }
        None if gates.is_empty() => {
            return Err(format!("{id} is not held, and has passed no gate unapproved").into());
        }
        None => format!("{id} passed {} with no approval", gates.join(", ")),
    };
    let acceptance = watch.accept(project, gates, why)?;
    let mut text = format!("{} accepted that {what}", cx.user);
    if let Some(project) = folder.open(settings) {
        text += &format!("\nNext: {}", router::route(settings, cx, &project).next_action);
    }
    Reply::new(text, &acceptance)
}
