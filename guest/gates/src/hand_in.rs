//! Keeps a task from being handed in while its project waits for a person, or has gone back from a
//! gate that nobody approved.

use harness_policy::{Context, Finding, Ready, Severity, Verdict};

use crate::packet::{HUMAN_GATE, sentence, shell_word, stop_finding};
use crate::projects::{self, Folder, Project};
use crate::standing::Stop;
use crate::watch::Watch;
use crate::{Gates, departments, phase_file, router, session};

pub fn judge(settings: &Gates, cx: &Context, ready: &Ready) -> Verdict {
    let bare = |task: &str| task.trim().trim_start_matches('#').to_lowercase();
    let is_task = |task: &str| !bare(task).is_empty() && bare(task) == bare(&ready.task);
    let has_task = |project: &Project| match &project.state {
        Ok(file) => file.task.as_deref().is_some_and(is_task),
        Err(_) => phase_file::mentions_task(&project.bytes, is_task),
    };
    let of_task: Vec<_> = projects::all(settings, cx).filter(has_task).collect();
    let faults = departments::unreadable(cx);
    let (unreadable, doubts) = if of_task.is_empty() { (faults, vec![]) } else { (vec![], faults) };
    let projects: Vec<_> = session::current(settings, cx).into_iter().chain(of_task).collect();
    let held = || {
        let holds = Watch::new(settings, cx).holds(|task| task.is_some_and(is_task));
        holds.first().map(|hold| vec![hold.finding(cx)])
    };
    let gone_back = || {
        let watch = Watch::new(settings, cx);
        let mut folders = watch.watched();
        folders.extend(projects.iter().map(|it| it.folder.clone()));
        folders.iter().find_map(|folder| {
            let is_ours = projects.iter().any(|it| it.folder == *folder);
            let mut reached = watch.reached(folder).into_iter();
            let (gate, _) =
                reached.find(|(_, task)| is_ours || task.as_deref().is_some_and(is_task))?;
            Some(vec![unapproved(folder, &gate)])
        })
    };
    let reasons = (Some(unreadable).filter(|all| !all.is_empty()))
        .or_else(|| projects.iter().find_map(|project| waits(settings, cx, project)))
        .or_else(held)
        .or_else(gone_back);
    let Some(mut reasons) = reasons else {
        return Verdict { notice: doubts.first().map(sentence), ..Verdict::report(doubts) };
    };
    reasons[0].severity = Severity::Error;
    reasons[0].message += ", so the task is not ready";
    let refusal = Verdict::block(reasons[0].clone());
    Verdict { findings: reasons.into_iter().chain(doubts).collect(), ..refusal }
}

fn unapproved(folder: &Folder, gate: &str) -> Finding {
    let (id, name) = (folder.id(), shell_word(folder));
    let message = format!("{id} reached the human gate after {gate}, and has no approval of it");
    Finding::error(HUMAN_GATE, message).help(format!(
        "bring it to the gate again; if that work was dropped, a person runs `harness-host gates accept {name}`"
    ))
}

/// Why the project's task is not ready, and then what went wrong in recording that.
fn waits(settings: &Gates, cx: &Context, project: &Project) -> Option<Vec<Finding>> {
    let standing = match router::settle(settings, cx, project) {
        Ok(standing) => standing,
        Err(reason) => return Some(vec![reason]),
    };
    let stop = standing.stop().filter(|&stop| stop != Stop::BlockedPhase)?;
    let todo = standing.approvals.todo.as_deref();
    let reason = stop_finding(settings, project, standing.position.phase, stop, todo);
    let faults = standing.warnings.into_iter().filter(|it| it.rule == router::UNRECORDED_STOP);
    Some([reason].into_iter().chain(faults).collect())
}
