//! `gates create`.

use harness_policy::{Context, Reply, Result, files};
use policy_common::yaml::scalar;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::phases::listed;
use crate::approvals::Approvals;
use crate::lifecycle::{Position, Progress, shortened};
use crate::packet::{sentence, shell_word};
use crate::projects::{self, Folder, after};
use crate::watch::{Hold, Watch};
use crate::{Gates, departments, dialog, session, todos};

const LONGEST_SLUG: usize = 120;
/// The department of a bare name, where the workspace has none.
const FIRST_DEPARTMENT: &str = "General";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    /// Department/Name, as in Forge/Project_Cleanup, or a bare name.
    project: String,
    /// Where the user reviews: phases, G1 to G7, or `none`. Left out, it gets the default gates, and
    /// the others are offered.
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
        let mut same = departments::top_folders(cx);
        same.retain(|it| it.to_lowercase() == department.to_lowercase());
        let existing = same.iter().find(|it| *it == department).or(same.first());
        return Ok(folder(existing.map_or(department, String::as_str), short));
    }
    check_word(name)?;
    let (known, mut possible) = (departments::all(cx), departments::top_folders(cx));
    possible.retain(|name| name.starts_with(char::is_uppercase));
    let departments = if known.is_empty() { &possible } else { &known };
    let prefixed = departments
        .iter()
        .filter_map(|it| Some(folder(it, after(name, it).filter(|short| !short.is_empty())?)));
    let mut choices: Vec<_> = prefixed.collect();
    // `Sources` and `Tests` are no departments to choose between.
    if choices.is_empty() && (!known.is_empty() || possible.len() == 1) {
        choices = departments.iter().map(|department| folder(department, name)).collect();
    }
    match &choices[..] {
        [only] => Ok(only.clone()),
        [] => qualified(cx, &format!("{FIRST_DEPARTMENT}/{name}")),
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
    let folders = projects::folders(cx);
    // The project's own folder may be there already, with notes in it.
    let is_taken = |other: &&Folder| **other != folder || other.open(settings).is_some();
    if let Some(other) = folders.iter().filter(shares_slug).find(is_taken) {
        let (id, taken) =
            (folder.id(), format!("{} already exists at {}", other.id(), other.path()));
        let clash = format!("{id} would share a slug with another project: {taken}");
        return Err(if id == other.id() { taken } else { clash }.into());
    }
    if let Some(hold) = Watch::new(settings, cx).hold(&folder).filter(Hold::stops_work) {
        return Err(sentence(&hold.finding(cx)).into());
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
    let mut text = format!("Created {id} at {path}\nHuman gates: {}", listed(&names));
    if new.gates.is_none() {
        dialog::offer_gates(settings, cx, &folder, &names);
        let (choices, name) = (lifecycle.choices(), shell_word(&folder));
        text += &format!(
            "\n{choices}\nTo choose, a person runs `harness-host gates set {name} GATE…`."
        );
    }
    let data = json!({"project": id, "slug": folder.slug, "phaseFile": path, "humanGates": names});
    Reply::new(text, &data)
}
