use harness_policy::{Context, Reply, Result, files};
use policy_common::time;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{arguments, with_notices};
use crate::places::Places;
use crate::provenance::{self, Provenance};
use crate::run::{BRIEF, EVIDENCE, FORGE, Run, RunId};
use crate::task::Task;
use crate::{path, search};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// The client's slug.
    client: String,
    /// The skill's name; `mc-N` for a task's build evidence, `forge` for its forged artifacts.
    skill: String,
    /// The task's number or key, as 4211 or ENG-123, or 0 for none.
    #[schemars(with = "String", extend("type" = ["string", "integer"]))]
    mc: Value,
    /// The agent's name, for the provenance record.
    agent: Option<String>,
    /// The model's name, for the provenance record.
    model: Option<String>,
    /// Start another run, even if this one exists.
    #[serde(default)]
    new: bool,
    /// What the run is asked to do, saved as brief.md unless there is one.
    #[schemars(extend("format" = "text-file"))]
    brief: Option<String>,
    /// Leave a link to the evidence at `/tmp/<mc>-evidence`, unless something is there.
    #[serde(default)]
    legacy_link: bool,
}

impl Resolve {
    /// A crash leaves any prefix of these changes, and the next call completes them. The record comes
    /// last, so that a folder without one is known never to have been handed out.
    pub fn run(&self, cx: &Context, places: &Places) -> Result<Reply> {
        arguments::check_slug("client", &self.client)?;
        arguments::check_slug("skill", &self.skill)?;
        // Models send the task as a number as often as they send it as text.
        let task =
            arguments::task(&self.mc.as_str().map_or_else(|| self.mc.to_string(), str::to_owned))?;
        let mut notices = Vec::new();

        let folder = self.folder(cx, &places.root, &task, &mut notices)?;
        let run = Run::at(&folder).ok_or("the run's folder has no run's name")?;
        let record = Provenance::of(&run).map_err(|error| {
            format!("{error}\nNothing was changed. Mend that file, or move it aside to have a new one written.")
        })?;

        if let Some(brief) = &self.brief {
            notices.extend(save_brief(&run, brief)?);
        }
        files::make_dir(&run.file(EVIDENCE))?;
        if self.legacy_link {
            notices.extend(leave_link(&places.legacy_link(&task), &run.file(EVIDENCE)));
        }
        let created = record.is_none();
        let record = match record {
            Some(record) => record,
            None => self.save_record(cx, &run)?,
        };
        let disagreements = record.disagreements(&run).into_iter();
        notices
            .extend(disagreements.map(|(_, how)| format!("{}: {how}", run.file(provenance::FILE))));

        let data = json!({"path": folder, "created": created, "provenance": record});
        Ok(with_notices(Reply::new(folder, &data)?, &notices))
    }

    fn folder(
        &self,
        cx: &Context,
        root: &str,
        task: &Task,
        notices: &mut Vec<String>,
    ) -> Result<String> {
        let client = format!("{root}/{}", self.client);
        let name = match Task::of_folder(&self.skill) {
            Some(named) if named != *task => {
                return Err(
                    format!("--skill {} and --mc {task} name different tasks", self.skill).into()
                );
            }
            Some(_) => EVIDENCE,
            None if task.is_key() && self.skill.eq_ignore_ascii_case(&task.folder()) => EVIDENCE,
            None if self.skill == FORGE => FORGE,
            None => {
                return self.dated_folder(cx, &format!("{client}/{}", self.skill), task, notices);
            }
        };
        let folder = format!("{client}/{}/{name}", task.folder());
        if self.new && files::stat(&format!("{folder}/{}", provenance::FILE)).is_ok() {
            let advice = "leave out --new, or give a skill's name for a run of its own";
            return Err(format!("a task has only one {folder}: {advice}").into());
        }
        Ok(folder)
    }

    fn dated_folder(
        &self,
        cx: &Context,
        skill: &str,
        task: &Task,
        notices: &mut Vec<String>,
    ) -> Result<String> {
        let newest = search::newest(skill, &search::folders_in(skill)?, task);
        if let Some(run) = newest.as_ref().filter(|run| !self.new || self.was_interrupted(run)) {
            return Ok(run.folder.clone());
        }
        let last = newest.and_then(|run| run.id);
        let id = next_id(cx, task, last.as_ref())?;
        if let Some(last) = last.filter(|last| last.date > id.date) {
            notices.push(format!(
                "{last} is dated after today, so without --new that run is still the one found"
            ));
        }
        Ok(format!("{skill}/{id}"))
    }

    /// Whether a run holds no more than this very call leaves behind when it is killed.
    fn was_interrupted(&self, run: &Run) -> bool {
        let ours = |entry: &files::Entry| match entry.name.as_str() {
            provenance::FILE => false,
            BRIEF => {
                files::read(&run.file(BRIEF)).ok().as_deref()
                    == self.brief.as_deref().map(str::as_bytes)
            }
            EVIDENCE => {
                files::list_dir(&run.file(EVIDENCE)).is_ok_and(|entries| entries.is_empty())
            }
            // The host writes through a hidden temporary file.
            name => name.starts_with('.'),
        };
        files::list_dir(&run.folder).is_ok_and(|entries| entries.iter().all(ours))
    }

    fn save_record(&self, cx: &Context, run: &Run) -> Result<Provenance> {
        let or_unknown = |name: &Option<String>| {
            name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or("unknown").to_owned()
        };
        let run_id = match run.id {
            Some(_) => path::name(&run.folder).to_owned(),
            None => next_id(cx, &run.task, None)?.to_string(),
        };
        let record = Provenance {
            mc_id: run.task.to_string(),
            agent: or_unknown(&self.agent),
            model: or_unknown(&self.model),
            timestamp: time::to_rfc3339(cx.unix_ms),
            skill: self.skill.clone(),
            client: self.client.clone(),
            run_id,
        };
        files::create(&run.file(provenance::FILE), serde_json::to_string_pretty(&record)? + "\n")?;
        Ok(record)
    }
}

/// A random id that sorts after the day's last, so that names alone tell which run is the newest.
fn next_id(cx: &Context, task: &Task, last: Option<&RunId>) -> Result<RunId> {
    /// Keeps the steps small enough for tens of thousands of runs of one task in a day.
    const STEPS: u32 = 4096;

    let date: String = time::to_rfc3339(cx.unix_ms).chars().take(RunId::DATE_LENGTH).collect();
    let random = (cx.seed >> 32) as u32 ^ cx.seed as u32;
    let serial = match last.filter(|last| last.date == date) {
        None => random % (RunId::LAST_SERIAL / 16 * 15),
        Some(last) if last.serial == RunId::LAST_SERIAL => {
            return Err(format!(
                "no run id of today sorts after {last}; use that run, or another skill name"
            )
            .into());
        }
        Some(last) => last.serial + 1 + random % ((RunId::LAST_SERIAL - last.serial) / STEPS + 1),
    };
    Ok(RunId { date, task: task.clone(), serial })
}

fn save_brief(run: &Run, brief: &str) -> Result<Option<String>> {
    let path = run.file(BRIEF);
    match files::read(&path) {
        // An empty brief.md would keep the real one out for good.
        _ if brief.trim().is_empty() => Ok(Some("the brief is empty, and was not saved".into())),
        Ok(saved) if saved == brief.as_bytes() => Ok(None),
        Ok(_) => {
            Ok(Some(format!("{path} is kept as it was, and the brief given now was not saved")))
        }
        Err(error) if error.is_not_found() => Ok(files::create(&path, brief).map(|()| None)?),
        Err(error) => Err(error.into()),
    }
}

/// The run is of use without its link, so an obstacle is only remarked on.
fn leave_link(link: &str, target: &str) -> Option<String> {
    match files::stat(link) {
        Ok(entry) if entry.link_target.as_deref() == Some(target) => None,
        Ok(_) => Some(format!("no link was made, as {link} already exists")),
        Err(_) => files::link(link, target).err().map(|error| format!("no link was made: {error}")),
    }
}
