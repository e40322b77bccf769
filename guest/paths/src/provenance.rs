//! `.provenance.json`, the record of who began a run and when.

use harness_policy::{Result, files};
use policy_common::time;
use serde::Serialize;
use serde_json::Value;

use crate::json_file::{Fault, JsonFile};
use crate::path;
use crate::run::{Run, RunId};
use crate::task::Task;

pub const FILE: &str = ".provenance.json";

/// The format is shared with other tools, so version 1 is the one without a `version` field.
#[derive(Serialize)]
pub struct Provenance {
    pub mc_id: String,
    pub agent: String,
    pub model: String,
    pub timestamp: String,
    pub skill: String,
    pub client: String,
    pub run_id: String,
}

impl Provenance {
    /// A run's record, unless it has none yet.
    pub fn of(run: &Run) -> Result<Option<Self>> {
        let path = run.file(FILE);
        let bytes = match files::read(&path) {
            Err(error) if error.is_not_found() => return Ok(None),
            bytes => bytes?,
        };
        let record = open(&bytes).map_err(|fault| vec![fault]).and_then(|file| Self::read(&file));
        record.map(Some).map_err(|faults| {
            let causes: Vec<String> = faults.into_iter().map(|fault| fault.message).collect();
            format!("{path} is damaged or unreadable: {}", causes.join("; ")).into()
        })
    }

    pub fn read(file: &JsonFile) -> Result<Self, Vec<Fault>> {
        if let Some(version) = file.fields.get("version").and_then(Value::as_u64).filter(|v| *v > 1)
        {
            let message =
                format!("its format is version {version}, which needs a newer harness-host");
            return Err(vec![file.fault("version", message)]);
        }
        let mut faults = Vec::new();
        let mut field = |key| {
            let text = file.fields.get(key).and_then(Value::as_str);
            if text.is_none() {
                faults.push(file.wrong_field(key, "a string"));
            }
            text.unwrap_or_default().to_owned()
        };
        let record = Self {
            mc_id: field("mc_id"),
            agent: field("agent"),
            model: field("model"),
            timestamp: field("timestamp"),
            skill: field("skill"),
            client: field("client"),
            run_id: field("run_id"),
        };
        if faults.is_empty() { Ok(record) } else { Err(faults) }
    }

    pub fn began_unix_ms(&self) -> Option<u64> {
        time::from_rfc3339(&self.timestamp)
    }

    /// Each field that the folder contradicts, with a sentence that says how.
    pub fn disagreements(&self, run: &Run) -> Vec<(&'static str, String)> {
        let mut found = Vec::new();
        let mut compare = |key, agrees: bool, value: &str, expected: &str| {
            if !agrees {
                found
                    .push((key, format!("`{key}` is {value:?}, but the folder says {expected:?}")));
            }
        };
        let same_task = Task::parse(&self.mc_id).as_ref() == Some(&run.task);
        compare("mc_id", same_task, &self.mc_id, &run.task.to_string());
        compare("client", self.client == run.client, &self.client, &run.client);
        if run.id.is_some() {
            let name = path::name(&run.folder);
            compare("skill", self.skill == run.skill, &self.skill, &run.skill);
            compare("run_id", self.run_id == name, &self.run_id, name);
        } else {
            // Any skill may fill a task's own folder, and that folder's name holds no run id.
            let same_skill = Task::of_folder(&self.skill).is_none_or(|task| task == run.task);
            compare("skill", same_skill, &self.skill, &run.skill);
            let form = format!("YYYY-MM-DD-{}-<6 hex>", run.task.in_run_id());
            compare("run_id", RunId::names_task(&self.run_id, &run.task), &self.run_id, &form);
        }
        found
    }
}

pub fn open(bytes: &[u8]) -> Result<JsonFile<'_>, Fault> {
    JsonFile::parse(bytes)?.ok_or_else(|| Fault { message: "not a JSON object".into(), at: 0..0 })
}
