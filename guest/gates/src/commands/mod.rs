//! The commands about projects.

mod create;
mod holds;
mod inventory;
pub mod phases;
mod status;

use harness_policy::{Arguments, Command, Context, Reply, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::approvals::Choice;
use crate::projects::{self, Project};
use crate::watch::Watch;
use crate::{Gates, dialog, router, todos};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// The project, as Department/Name.
    project: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Approve {
    /// The project, as Department/Name.
    project: String,
    /// A note to keep with the decision.
    why: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reject {
    /// The project, as Department/Name.
    project: String,
    /// What must change; the agent is told.
    why: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

/// The tools that the roles' skills call for. The others are of use too seldom to be in every request.
const EVERYDAY_TOOLS: [&str; 5] =
    ["routeProject", "setProjectPhase", "createTodoItem", "findTodoItems", "updateTodoItem"];

pub fn offered(settings: &Gates) -> impl Iterator<Item = Command> {
    let is_listed = |tool: &str| settings.all_tools || EVERYDAY_TOOLS.contains(&tool);
    all().into_iter().chain(todos::commands()).map(move |command| {
        if command.tool.as_deref().is_none_or(is_listed) { command } else { command.unlisted() }
    })
}

pub fn all() -> [Command; 10] {
    [
        Command::new::<create::Create>(
            "create",
            "Create a project, with the human gates that the user chose",
        )
        .positional("project")
        .tool("createProject"),
        Command::new::<status::Status>("status", "Show every project's way through its phases")
            .positional("project"),
        Command::new::<Named>(
            "route",
            "Say what a project needs next, and file its todo at a stop",
        )
        .positional("project")
        .tool("routeProject"),
        Command::new::<phases::Mark>("mark", "Set a project's phase value, and say what is next")
            .positional("project")
            .positional("value")
            .tool("setProjectPhase"),
        Command::new::<Approve>("approve", "Let a project pass the stop that it waits at")
            .positional("project")
            .for_people(),
        Command::new::<Reject>("reject", "Send a waiting project's work back")
            .positional("project")
            .for_people(),
        Command::new::<Named>("restore", "Put back a project that left its stop with no decision")
            .positional("project"),
        Command::new::<Approve>("accept", "Take a project as it is, though nobody decided on that")
            .positional("project")
            .for_people(),
        Command::new::<phases::Set>("set", "Change a project's human gates")
            .positional("project")
            .positional("names")
            .for_people(),
        Command::new::<Nothing>(
            "inventory",
            "List skills, prompts, templates and work-products, with hashes",
        ),
    ]
}

pub fn run(settings: &Gates, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
    match name {
        "create" => create::run(settings, cx, &arguments.parse()?),
        "status" => status::run(settings, cx, &arguments.parse()?),
        "route" => {
            let Named { project } = arguments.parse()?;
            route(settings, cx, &named(settings, cx, &project)?)
        }
        "restore" => {
            let Named { project } = arguments.parse()?;
            holds::restore(settings, cx, &named(settings, cx, &project)?)
        }
        "accept" => {
            let Approve { project, why } = arguments.parse()?;
            let why = why.map(|why| todos::required("why", why)).transpose()?;
            holds::accept(settings, cx, &named(settings, cx, &project)?, why)
        }
        "mark" => phases::mark(settings, cx, &arguments.parse()?),
        "approve" => {
            let Approve { project, why } = arguments.parse()?;
            decide(settings, cx, &project, Choice::Approved, why)
        }
        "reject" => {
            let Reject { project, why } = arguments.parse()?;
            decide(settings, cx, &project, Choice::Rejected, Some(why))
        }
        "set" => phases::set(settings, cx, arguments.parse()?),
        "inventory" => inventory::run(settings, cx),
        _ => todos::run(settings, cx, name, arguments),
    }
}

/// The project of this name, even if it is held for having lost its Phase file.
fn named(settings: &Gates, cx: &Context, name: &str) -> Result<Project> {
    projects::named(settings, cx, name).or_else(|error| {
        let watch = Watch::new(settings, cx);
        let is_missed = |it: &_| watch.hold(it).is_some() || !watch.reached(it).is_empty();
        let gone = watch.watched().into_iter().filter(|folder| folder.open(settings).is_none());
        let gone: Vec<_> = gone.filter(is_missed).collect();
        match &projects::matching(cx, &gone, name)[..] {
            [folder] => Ok(Project::gone(folder)),
            _ => Err(error),
        }
    })
}

fn route(settings: &Gates, cx: &Context, project: &Project) -> Result<Reply> {
    let route = router::route(settings, cx, project);
    dialog::ask(settings, cx, project, &route)?;
    let headline = [Some(todos::word(&route.action)), route.phase.clone()].into_iter().flatten();
    let headline = headline.collect::<Vec<_>>().join(" ");
    let reply = Reply::new(format!("{headline}\n\n{}", route.packet()), &route)?;
    Ok(match &route.error {
        Some(cause) => reply.notice(format!("{} is stopped: {cause}", route.project)).exit_code(1),
        None if route.warnings.is_empty() => reply,
        None => reply.notice(format!("warning: {}", route.warnings.join("\nwarning: "))),
    })
}

fn decide(
    settings: &Gates,
    cx: &Context,
    name: &str,
    choice: Choice,
    why: Option<String>,
) -> Result<Reply> {
    let why = why.map(|why| todos::required("why", why)).transpose()?;
    let project = named(settings, cx, name)?;
    let is_held = Watch::new(settings, cx).hold(&project.folder).is_some_and(|it| it.stops_work());
    if is_held && choice == Choice::Approved {
        let accepted = holds::accept(settings, cx, &project, why.clone())?;
        if router::route(settings, cx, &project).stop.is_none() {
            return Ok(accepted);
        }
    }
    let decision = router::decide(settings, cx, &project, choice, why)?;
    let mut lines =
        vec![format!("{} {} {} of {}", decision.by, choice.word(), decision.phase, project.id())];
    lines.extend(
        decision.work_products.iter().map(|(path, hash)| format!("  {}  {path}", &hash[..12])),
    );
    lines.push(format!("Next: {}", router::route(settings, cx, &project).next_action));
    let reply = Reply::new(lines.join("\n"), &decision)?;
    let warning = format!("warning: {} has no work-product yet", decision.phase);
    Ok(if decision.work_products.is_empty() { reply.notice(warning) } else { reply })
}
