//! `gates create`.

use harness_policy::{Context, Reply, Result, files};
use policy_common::yaml::scalar;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::approvals::Approvals;
use crate::lifecycle::{Position, Progress, shortened};
use crate::projects::{self, Folder, after};
use crate::{Gates, session, todos};

const LONGEST_SLUG: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    /// Department/Name, as in Forge/Project_Cleanup.
    project: String,
    /// Where the user reviews: phases, G1 to G7, or `none`. Left out, the default gates.
    gates: Option<Vec<String>>,
    /// The tracker's task that may not be handed in while the project waits at a gate.
    task: Option<String>,
}

fn check_word(word: &str) -> Result<()> {
    let is_safe = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    if word.starts_with(char::is_alphanumeric) && word.chars().all(is_safe) {
        return Ok(());
    }
    let rule = "takes letters, digits, `_` and `-`, and starts with a letter or digit";
    Err(format!("`{}` cannot be part of Department/Name, which {rule}", shortened(word)).into())
}

fn qualified(cx: &Context, name: &str) -> Result<Folder> {
    let folder = |department: &str, short: &str| Folder {
        department: department.to_owned(),
        slug: format!("{department}_{short}"),
    };
    if let Some((department, short)) = name.split_once('/') {
        check_word(department)?;
        check_word(short)?;
        // `forge` is the department Forge, not a second one.
        let mut same = projects::top_folders(cx)?;
        same.retain(|it| it.to_lowercase() == department.to_lowercase());
        let existing = same.iter().find(|it| *it == department).or(same.first());
        return Ok(folder(existing.map_or(department, String::as_str), short));
    }
    check_word(name)?;
    let mut departments = projects::departments(cx)?;
    if departments.is_empty() {
        departments = projects::top_folders(cx)?;
        departments.retain(|name| name.starts_with(char::is_uppercase));
    }
    let prefixed = departments
        .iter()
        .filter_map(|it| Some(folder(it, after(name, it).filter(|short| !short.is_empty())?)));
    let mut choices: Vec<_> = prefixed.collect();
    if choices.is_empty() {
        choices = departments.iter().map(|department| folder(department, name)).collect();
    }
    match &choices[..] {
        [only] => Ok(only.clone()),
        [] => Err(format!("`{name}` needs a department, as in Forge/{name}").into()),
        several => {
            let ids: Vec<_> = several.iter().map(Folder::id).collect();
            Err(format!("`{name}` needs a department; choose one of {}", ids.join(", ")).into())
        }
    }
}

pub fn run(settings: &Gates, cx: &Context, new: &Create) -> Result<Reply> {
    let lifecycle = &settings.lifecycle;
    let folder = qualified(cx, new.project.trim())?;
    if folder.slug.len() > LONGEST_SLUG {
        return Err(format!("a project's name may be at most {LONGEST_SLUG} bytes long").into());
    }
    let slug = folder.slug.to_lowercase();
    let shares_slug = |other: &&Folder| {
        other.slug.to_lowercase() == slug || other.id().replace('/', "_").to_lowercase() == slug
    };
    let folders = projects::folders(cx)?;
    // The project's own folder may be there already, with notes in it.
    let is_taken = |other: &&Folder| **other != folder || other.open(settings).is_some();
    if let Some(other) = folders.iter().filter(shares_slug).find(is_taken) {
        let (id, taken) =
            (folder.id(), format!("{} already exists at {}", other.id(), other.path()));
        let clash = format!("{id} would share a slug with another project: {taken}");
        return Err(if id == other.id() { taken } else { clash }.into());
    }
    let gates =
        new.gates.as_ref().map_or(Ok(settings.default_gates()), |it| lifecycle.gates(it))?;
    let names = lifecycle.names(&gates);
    let value = lifecycle.value(Position { phase: 0, progress: Progress::Completed });
    let (id, path) = (folder.id(), folder.product("Phase"));
    let task = new.task.clone().map(|task| todos::required("task", task)).transpose()?;
    let head = format!(
        "project: {}\nowner: {}\n{}human_gates: [{}]\n",
        scalar(&id),
        scalar(&cx.user),
        task.map_or(String::new(), |task| format!("task: {}\n", scalar(&task))),
        names.iter().map(|name| scalar(name)).collect::<Vec<_>>().join(", "),
    );
    files::create(&path, format!("---\n{head}---\n\n# {id}\n\nPhase: {value}\n"))?;

    // A deleted project of this name may have left an approval behind.
    let mut approvals = Approvals::load(cx, &folder)?;
    if !approvals.decisions.is_empty() {
        approvals.spend_all_but("");
        approvals.save(cx, &folder)?;
    }
    if !cx.session.is_empty() {
        session::join(cx, &folder)?;
    }
    let text = format!("Created {id} at {path}\nHuman gates: {}", super::phases::listed(&names));
    let data = json!({"project": id, "slug": folder.slug, "phaseFile": path, "humanGates": names});
    Reply::new(text, &data)
}
