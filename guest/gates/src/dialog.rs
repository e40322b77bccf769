//! Asks the user at a stop, and for the gates of a new project, where the harness has a dialog.

use harness_policy::{Context, Result, Verdict, ask, state};

use crate::approvals::{Choice, combined_hash};
use crate::commands::phases::{self, Set};
use crate::packet::Route;
use crate::projects::{Folder, Project};
use crate::session::Memory;
use crate::{Gates, products, router};

const APPROVE: &str = "Approve";
const REJECT: &str = "Reject";
/// First, since a dialog's first option is chosen by a stray Enter.
const LATER: &str = "Decide later";

/// Names the stop and the work as they are now, so that an answer counts for nothing else.
fn subject(settings: &Gates, project: &Project, route: &Route) -> Result<Option<String>> {
    let Some(todo) = &route.todo else { return Ok(None) };
    let phase = project.readable()?.position.phase;
    let hashes = products::hashes(&products::under_review(&settings.lifecycle, project, phase))?;
    Ok(Some(format!("{todo} {} {}", combined_hash(&hashes), project.folder.path())))
}

/// False where nobody was asked.
pub fn ask(settings: &Gates, cx: &Context, project: &Project, route: &Route) -> Result<bool> {
    let Some(stop) = route.stop.filter(|_| cx.interactive) else { return Ok(false) };
    if !router::is_approver(cx, &project.readable()?.approvers) {
        return Ok(false);
    }
    let subject = subject(settings, project, route)?;
    if subject.is_none() || state::load::<Memory>().put_off == subject {
        return Ok(false);
    }
    let phase = project.readable()?.position.phase;
    let mut lines = vec![format!("{} {}.", project.id(), stop.describe(settings, phase))];
    let paths = products::under_review(&settings.lifecycle, project, phase);
    lines.extend(paths.iter().map(|path| format!("Read {path}")));
    let id = format!("choose {}", subject.unwrap_or_default());
    Ok(ask::person(&id, &lines.join("\n"), &[LATER, APPROVE, REJECT].map(str::to_owned)))
}

pub fn offer_gates(settings: &Gates, cx: &Context, folder: &Folder, gates: &[&str]) {
    let (id, choices) = (folder.id(), settings.lifecycle.choices());
    let question = format!(
        "After which phases do you want to review {id}?\n{choices}\n\
         Name some, or `none`. Leave it empty to keep these: {}.",
        phases::listed(gates)
    );
    if cx.interactive {
        ask::person(&format!("gates {id}"), &question, &[]);
    }
}

fn chose_gates(settings: &Gates, cx: &Context, project: &str, answer: Option<&str>) -> Verdict {
    let Some(typed) = answer.filter(|it| !it.trim().is_empty()) else { return Verdict::pass() };
    let change = Set { project: project.to_owned(), names: Some(vec![typed.into()]), gates: None };
    match phases::set(settings, cx, change) {
        Ok(reply) => Verdict::pass().context(format!("The user chose. {}", reply.text)),
        Err(fault) => Verdict::pass().notice(format!("The gates are unchanged: {fault}")),
    }
}

pub fn answered(settings: &Gates, cx: &Context, id: &str, answer: Option<&str>) -> Result<Verdict> {
    let Some((step, asked)) = id.split_once(' ') else { return Ok(Verdict::pass()) };
    if step == "gates" {
        return Ok(chose_gates(settings, cx, asked, answer));
    }
    let path = cx.absolute(asked.splitn(3, ' ').last().unwrap_or_default());
    let project = Folder::of(cx, &path).and_then(|(folder, _)| folder.open(settings));
    let Some(project) = project.filter(|_| cx.by_person()) else { return Ok(Verdict::pass()) };
    let route = router::route(settings, cx, &project);
    if subject(settings, &project, &route)?.as_deref() != Some(asked) {
        let notice =
            format!("{} changed while you were asked, so nothing was recorded", project.id());
        return Ok(Verdict::pass().notice(notice));
    }
    let (choice, why) = match (step, answer.map(str::trim)) {
        ("choose", Some(APPROVE)) => (Choice::Approved, None),
        ("choose", Some(REJECT))
            if ask::person(&format!("why {asked}"), "What must change?", &[]) =>
        {
            return Ok(Verdict::pass());
        }
        ("why", Some(why)) if !why.is_empty() => (Choice::Rejected, Some(why.to_owned())),
        _ => {
            let mut memory: Memory = state::load();
            memory.put_off = Some(asked.to_owned());
            state::save(&memory)?;
            return Ok(Verdict::pass());
        }
    };
    let decision = router::decide(settings, cx, &project, choice, why)?;
    let next = router::route(settings, cx, &project).next_action;
    let told =
        format!("The user has now {} {} of {}.", choice.word(), decision.phase, project.id());
    Ok(Verdict::pass().context(format!("{told} Next Action: {next}")))
}
