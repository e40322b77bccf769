//! Keeps the stores in step with a project: one todo for each stop, one cycle for each decision.

use harness_policy::{Context, Finding, Result};
use policy_common::time::to_rfc3339;

use crate::approvals::{Approvals, Choice, Decision, combined_hash};
use crate::lifecycle::{folded, shortened};
use crate::packet::{Route, sentence};
use crate::phase_file::UNREADABLE_PHASE_FILE;
use crate::projects::{Folder, Project};
use crate::standing::{Standing, Stop};
use crate::stored::{Unrecognized, VERSION};
use crate::todos::{Item, Kind, Priority, Resolution, Status, Store};
use crate::watch::{Hold, Watch};
use crate::{Gates, products};

const ROUTER: &str = "gates";

harness_policy::rule! {
    /// A stop whose todo or record cannot be written, or had to be written again.
    ///
    /// The project waits all the same, but the inbox may not show it.
    ///
    /// Example: A project reaches a gate while the disk is full.
    ///
    /// Instead: Mend the cause, and run `harness-host gates route PROJECT`.
    pub UNRECORDED_STOP = "unrecorded-stop";
}

/// Routes a project. One that cannot be read, or is held, is stopped with the cause.
pub fn route(settings: &Gates, cx: &Context, project: &Project) -> Route {
    match settle(settings, cx, project) {
        Ok(standing) => Route::new(settings, cx, project, &standing),
        Err(reason) => Route::stopped(settings, project, reason),
    }
}

/// Where a project stands, or why it is stopped. Writes nothing.
pub fn look(watch: &Watch, project: &Project) -> Result<Standing, Finding> {
    let (settings, cx) = (watch.settings, watch.cx);
    let remark = match watch.hold(&project.folder) {
        Some(hold) if hold.stops_work() || hold.elsewhere.is_some() => return Err(hold.finding(cx)),
        remark => remark,
    };
    let mut standing = Standing::of(settings, cx, project).map_err(|cause| {
        Finding::error(UNREADABLE_PHASE_FILE, format!("{} is stopped: {cause}", project.id()))
    })?;
    let warning = |hold: Hold| Finding::warning(UNRECORDED_STOP, hold.finding(cx).message);
    standing.warnings.extend(remark.map(warning));
    Ok(standing)
}

/// Files the todo of a stop, and withdraws that of a stop which is over. What cannot be written
/// is a warning, and never changes where the project stands.
pub fn settle(settings: &Gates, cx: &Context, project: &Project) -> Result<Standing, Finding> {
    let watch = Watch::new(settings, cx);
    let mut standing = look(&watch, project)?;
    let recorded = record(settings, cx, project, &mut standing);
    if let Err(cause) = watch.note(project, &standing).and(recorded) {
        let message = format!("cannot keep the records of {}: {cause}", project.id());
        standing.warnings.push(Finding::warning(UNRECORDED_STOP, message));
    }
    Ok(standing)
}

fn record(
    settings: &Gates,
    cx: &Context,
    project: &Project,
    standing: &mut Standing,
) -> Result<()> {
    let before = standing.approvals.clone();
    standing.approvals.spend_all_but(&settings.lifecycle.value(standing.position));
    standing.approvals.end_wait();
    if let Some(stop) = standing.stop() {
        standing.approvals.todo = Some(file_todo(settings, cx, project, standing, stop)?);
        standing.approvals.task.clone_from(&project.readable()?.task);
    }
    if standing.approvals != before {
        standing.approvals.save(cx, &project.folder)?;
    }
    match before.todo.as_ref().filter(|_| before.todo != standing.approvals.todo) {
        Some(old) => {
            close(cx, old, Status::Cancelled, ROUTER, "the project no longer waits here".to_owned())
        }
        None => Ok(()),
    }
}

/// The id follows from the stop, so routers on two branches file the same todo.
pub fn todo_id(folder: &Folder, value: &str, is_gate: bool, approvals: &Approvals) -> String {
    let (name, cycle) = (folder.id(), approvals.decisions.len());
    Store::item_id(Some(&name), &format!("{name} {value} {is_gate} {cycle}"))
}

/// The open todo of a blocked phase, whoever filed it.
pub fn blocked_todo(cx: &Context, project: &Project, phase: &str) -> Result<Option<Item>> {
    let is_this_phase = |name: &String| {
        folded(name) == folded(phase) || folded(name) == folded(&format!("{phase}_Blocked"))
    };
    let mut items = Store::new(cx).items(Some(&project.id()))?.records.into_iter();
    Ok(items.find(|item| {
        let named = item.phase.as_ref().map(is_this_phase);
        let is_about_it = named.unwrap_or(item.kind == Kind::BlockedPhase);
        item.is_open()
            && is_about_it
            && matches!(item.kind, Kind::BlockedPhase | Kind::HumanDecision)
    }))
}

fn file_todo(
    settings: &Gates,
    cx: &Context,
    project: &Project,
    standing: &Standing,
    stop: Stop,
) -> Result<String> {
    let (store, name, lifecycle) = (Store::new(cx), project.id(), &settings.lifecycle);
    let phase = &lifecycle[standing.position.phase];
    let kind = match stop {
        Stop::Gate | Stop::LapsedGate => Kind::HumanApproval,
        Stop::BlockedPhase => Kind::BlockedPhase,
        Stop::OutOfRounds => Kind::HumanDecision,
    };
    let value = lifecycle.value(standing.position);
    let id = todo_id(&project.folder, &value, stop.is_gate(), &standing.approvals);
    let mut links = products::under_review(lifecycle, project, standing.position.phase);
    if links.is_empty() {
        links.push(project.phase_path.clone());
    }

    let mut filed = store.find_item(&id)?;
    if stop == Stop::BlockedPhase && !filed.as_ref().is_some_and(Item::is_open) {
        let by_agent = blocked_todo(cx, project, &phase.name)?;
        filed = by_agent.filter(|item| item.kind == Kind::BlockedPhase).or(filed);
    }
    let mut item = match filed.clone() {
        Some(item) => item,
        None => {
            let owner = project.readable()?.approvers.first().unwrap_or(&cx.user);
            Item {
                version: VERSION,
                id: id.clone(),
                list_id: store.user_list(owner)?.id,
                title: format!("{name} {}", stop.describe(settings, standing.position.phase)),
                kind,
                owner_id: owner.clone(),
                department: Some(project.folder.department.clone()),
                project: Some(name.clone()),
                phase: Some(phase.name.clone()),
                body: Some(format!("Run {}.", crate::packet::decision_commands(project))),
                options: vec!["approve".to_owned(), "reject".to_owned()],
                priority: Priority::High,
                requested_by: phase.role.clone(),
                created_at: to_rfc3339(cx.unix_ms),
                ..Item::default()
            }
        }
    };
    if item.id == id || item.links.is_empty() {
        item.links = links;
    }
    // Closing the todo decides nothing, so it comes back while the project waits.
    if !item.is_open() {
        (item.status, item.resolution, item.trashed) = (Status::Open, None, false);
    }
    if store.find_list(&item.list_id)?.is_none_or(|list| list.trashed) {
        item.list_id = store.user_list(&item.owner_id)?.id;
    }
    if filed.as_ref() != Some(&item) {
        store.save_item(&item)?;
    }
    Ok(item.id)
}

pub fn close(cx: &Context, id: &str, status: Status, by: &str, note: String) -> Result<()> {
    let store = Store::new(cx);
    let Some(mut item) = store.find_item(id)?.filter(Item::is_open) else { return Ok(()) };
    item.status = status;
    let at = to_rfc3339(cx.unix_ms);
    item.resolution = Some(Resolution { by: by.to_owned(), at, note: Some(note) });
    store.save_item(&item)
}

pub fn is_approver(cx: &Context, approvers: &[String]) -> bool {
    let is_user =
        |name: &String| name.trim_start_matches('@').to_lowercase() == cx.user.to_lowercase();
    approvers.is_empty() || approvers.iter().any(is_user)
}

pub fn may_decide(cx: &Context, folder: &Folder, approvers: &[String]) -> Result<()> {
    if is_approver(cx, approvers) {
        return Ok(());
    }
    let (id, user, approvers) = (folder.id(), &cx.user, shortened(&approvers.join(" or ")));
    let source = "`approver` in its Phase file names the logins that may";
    Err(format!("only {approvers} decides on {id}, and you are {user}; {source}").into())
}

/// Records a person's decision about the stop that the project waits at.
pub fn decide(
    settings: &Gates,
    cx: &Context,
    project: &Project,
    choice: Choice,
    why: Option<String>,
) -> Result<Decision> {
    if !cx.by_person() {
        return Err("only a person can approve or reject; ask the user".into());
    }
    may_decide(cx, &project.folder, &project.readable()?.approvers)?;
    let lifecycle = &settings.lifecycle;
    let standing = settle(settings, cx, project).map_err(|reason| sentence(&reason))?;
    let (phase, phase_value) = (standing.position.phase, lifecycle.value(standing.position));
    let earlier = standing.approvals.current(&phase_value);
    // A person may change their mind until the project moves on.
    if standing.stop().is_none() && earlier.is_none_or(|earlier| earlier.decision == choice) {
        let state = match earlier {
            Some(Decision { by, at, .. }) => {
                format!("{by} already {} {phase_value} at {at}", choice.word())
            }
            None => format!("it is at {phase_value}"),
        };
        return Err(format!("{} is not waiting for a decision: {state}", project.id()).into());
    }
    let work_products = products::hashes(&products::under_review(lifecycle, project, phase))?;
    let decision = Decision {
        decision: choice,
        phase: lifecycle[phase].name.clone(),
        phase_value,
        by: cx.user.clone(),
        at: to_rfc3339(cx.unix_ms),
        why,
        hash: combined_hash(&work_products),
        work_products,
        report: products::of(lifecycle, project, phase).pop().map_or(0, |report| report.number),
        spent: false,
        unrecognized: Unrecognized::new(),
    };
    let mut approvals = standing.approvals;
    if let Some(todo) = approvals.end_wait() {
        let why = decision.why.as_ref().map_or(String::new(), |why| format!(": {why}"));
        close(cx, &todo, Status::Done, &cx.user, format!("{}{why}", choice.word()))?;
    }
    approvals.decisions.push(decision.clone());
    approvals.save(cx, &project.folder)?;
    Watch::new(settings, cx).renew(&project.folder)?;
    Ok(decision)
}
