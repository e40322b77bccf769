//! `pipeline permissions`: the entries that let an agent run a run's commands, and no others.

use harness_policy::{Reply, Result};
use serde_json::json;

use crate::project::Project;
use crate::tools::Tools;

const OWN: [&str; 6] = [
    "pipeline status",
    "pipeline spec-hash",
    "pipeline ask",
    "pipeline done",
    "pipeline verdict",
    "check",
];

pub fn reply(project: Project) -> Result<Reply> {
    let settings = project.settings;
    let tools = Tools::find(settings.preset());
    let gate = settings.gate_commands(&tools).into_iter();
    let tests = settings.test_commands(&tools).into_iter();
    let checks = gate.chain(tests.map(|it| format!("{}:*", it.trim_end_matches(" --"))));
    let own = OWN.iter().map(|words| format!("harness-host {words}:*"));
    let lines = own.chain(checks.flat_map(|it| [format!("harness-host exec -- {it}"), it]));
    let allow: Vec<_> = lines.map(|line| format!("Bash({line})")).collect();
    let data = json!({"permissions": {"allow": allow}});
    let notice = "Add these to .claude/settings.json. Never allow `harness-host:*` or \
                  `harness-host exec:*`: `exec` runs any command, past your deny rules.";
    Ok(Reply::new(format!("{data:#}"), &data)?.notice(notice))
}
