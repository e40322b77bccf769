//! The commands that edit a Phase file: `gates set` and `gates mark`.

use harness_policy::{Context, Reply, Result, files};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::approvals::Approvals;
use crate::guard::step;
use crate::packet::sentence;
use crate::projects::{self, Project};
use crate::watch::Watch;
use crate::{Gates, labels, phase_file, router, session};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    /// The project, as Department/Name.
    pub project: String,
    /// All of its gates from now on: phases, G1 to G7, or `none`.
    pub names: Option<Vec<String>>,
    /// The same, given as `create` takes them.
    pub gates: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// The project, as Department/Name.
    project: String,
    /// A phase and `_Started`, `_Completed` or `_Blocked`, as in Spec_Started.
    value: String,
}

pub fn listed(gates: &[&str]) -> String {
    if gates.is_empty() { "none".to_owned() } else { gates.join(", ") }
}

fn rewrite(settings: &Gates, project: &Project, text: &str) -> Result<Project> {
    files::write(&project.phase_path, text)?;
    Ok(project.folder.open(settings).ok_or("the Phase file is gone")?)
}

pub fn set(settings: &Gates, cx: &Context, change: Set) -> Result<Reply> {
    if !cx.by_person() {
        return Err("only a person can change the gates; ask the user".into());
    }
    let typed: Vec<_> = change.names.into_iter().chain(change.gates).flatten().collect();
    if typed.is_empty() {
        return Err(format!("name the gates, or `none`. {}", settings.lifecycle.choices()).into());
    }
    let names = settings.lifecycle.names(&settings.lifecycle.gates(&typed)?);
    let project = projects::named(settings, cx, &change.project)?;
    // Faulty gates are what this command mends, so only the result has to be readable.
    if project.bytes.is_empty() {
        project.readable()?;
    }
    let in_file = |cause: String| format!("{}: {cause}", project.phase_path);
    let source = labels::decode(&project.bytes).map_err(in_file)?;
    let edited = phase_file::with_gates(source, &names).map_err(in_file)?;
    let (watch, before) = (Watch::new(settings, cx), project.state.as_ref().ok());
    if let Some(hold) = watch.hold(&project.folder).filter(|it| it.stops_work() && before.is_some())
        && !hold.is_about_gates()
    {
        return Err(sentence(&hold.finding(cx)).into());
    }
    let waited = Approvals::load(cx, &project.folder)?.todo.is_some();
    let drops_reached =
        watch.reached(&project.folder).keys().any(|it| !names.contains(&it.as_str()));
    let after = rewrite(settings, &project, &edited)?;
    let file = after.readable()?;
    router::may_decide(cx, &project.folder, &file.approvers)?;
    // On record, so that no clone takes the change for a gate that was got round.
    let is_new = |gate: &usize| before.is_some_and(|before| !before.gates.contains(gate));
    let behind = file.gates.iter().copied().filter(|it| *it < file.position.phase && is_new(it));
    let behind: Vec<_> = behind.map(|gate| settings.lifecycle[gate].name.clone()).collect();
    if waited || drops_reached || !behind.is_empty() {
        watch.accept(&after, behind, Some(format!("set the gates: {}", listed(&names))))?;
    }
    watch.renew(&after.folder)?;
    let project = after;
    let next = router::route(settings, cx, &project).next_action;
    let text = format!("Human gates of {}: {}\nNext: {next}", project.id(), listed(&names));
    Reply::new(text, &json!({"project": project.id(), "humanGates": names}))
}

/// People are held to the lifecycle here too; they can always edit the file.
pub fn mark(settings: &Gates, cx: &Context, change: &Mark) -> Result<Reply> {
    let project = super::named(settings, cx, &change.project)?;
    router::look(&Watch::new(settings, cx), &project).map_err(|reason| sentence(&reason))?;
    let position = settings.lifecycle.position(&change.value).map_err(|fault| fault.to_string())?;
    let (file, value) = (project.readable()?, settings.lifecycle.value(position));
    let edited = phase_file::with_value(labels::decode(&project.bytes)?, file, &value);
    let write = step::Write { settings, cx, project: Some(&project), touches_reviewed: false };
    write.judge(&project.phase_path, &edited).map_err(|reason| sentence(&reason))?;
    if !cx.session.is_empty() {
        session::join(cx, &project.folder)?;
    }
    super::route(settings, cx, &rewrite(settings, &project, &edited)?)
}
