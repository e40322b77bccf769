use harness_policy::{Reply, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{arguments, with_notices};
use crate::places::Places;
use crate::provenance::Provenance;
use crate::run::{OUTCOME, Run};
use crate::search::folders_in;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Runs {
    /// Only this client's runs.
    client: Option<String>,
    /// Only this skill's runs.
    skill: Option<String>,
    /// Only this task's runs.
    mc: Option<String>,
    /// Only runs that have no outcome.md.
    unfinished: bool,
}

#[derive(Serialize)]
struct Listed {
    path: String,
    client: String,
    skill: String,
    mc_id: String,
    finished: bool,
    provenance: Option<Provenance>,
    #[serde(skip)]
    date: String,
}

impl Runs {
    pub fn run(&self, places: &Places) -> Result<Reply> {
        let task = self.mc.as_deref().map(arguments::task).transpose()?;
        let mut notices = Vec::new();
        let mut runs = self.under(&places.root, &mut notices)?;
        runs.retain(|run| {
            self.skill.as_ref().is_none_or(|skill| *skill == run.skill)
                && task.as_ref().is_none_or(|task| *task == run.task)
        });
        let mut listed: Vec<Listed> =
            runs.into_iter().map(|run| describe(run, &mut notices)).collect();
        listed.retain(|run| !(self.unfinished && run.finished));
        listed.sort_by_cached_key(|run| {
            (run.date.clone(), run.provenance.as_ref().and_then(Provenance::began_unix_ms))
        });

        let mut lines: Vec<String> = listed.iter().map(Listed::line).collect();
        if lines.is_empty() {
            lines.push(format!("0 matching runs under {}", places.root));
        }
        Ok(with_notices(Reply::new(lines.join("\n"), &json!({"runs": listed}))?, &notices))
    }

    /// One folder that cannot be read does not hide the others.
    fn under(&self, root: &str, notices: &mut Vec<String>) -> Result<Vec<Run>> {
        let mut below = |folder: String| -> Vec<String> {
            let entries =
                folders_in(&folder).map_err(|error| notices.push(format!("passed over {error}")));
            entries
                .unwrap_or_default()
                .iter()
                .map(|entry| format!("{folder}/{}", entry.name))
                .collect()
        };
        let mut runs = Vec::new();
        for client in folders_in(root)? {
            if self.client.as_ref().is_none_or(|wanted| *wanted == client.name) {
                for group in below(format!("{root}/{}", client.name)) {
                    runs.extend(below(group).iter().filter_map(|folder| Run::at(folder)));
                }
            }
        }
        Ok(runs)
    }
}

fn describe(run: Run, notices: &mut Vec<String>) -> Listed {
    let provenance =
        Provenance::of(&run).map_err(|error| notices.push(error.to_string())).unwrap_or_default();
    let recorded = || provenance.as_ref()?.timestamp.split('T').next();
    let date =
        run.id.as_ref().map(|id| id.date.as_str()).or_else(recorded).unwrap_or_default().to_owned();
    let finished = run.lacks().is_ok_and(|lacking| !lacking.contains(&OUTCOME));
    let Run { folder: path, client, skill, task, .. } = run;
    Listed { path, client, skill, mc_id: task.to_string(), finished, provenance, date }
}

impl Listed {
    fn line(&self) -> String {
        let state = if self.finished { "done" } else { "unfinished" };
        format!("{:10}  {state:10}  {}", self.date, self.path)
    }
}
