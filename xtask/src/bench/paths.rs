//! `paths resolve` among many runs of one skill, beside starting an empty Node.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::paired;
use crate::host::{Scratch, stdout};

const RUNS: usize = 10_000;
const ROUNDS: usize = 21;

pub fn resolve(binary: &Path) -> Result<()> {
    let scratch = Scratch::new(binary)?;
    let skill = scratch.home.join("projects/acme/review");
    let run_id =
        |task: usize| format!("2026-{:02}-{:02}-{task}-a1b2c3", task % 12 + 1, task % 28 + 1);
    for task in 1..=RUNS {
        let run = skill.join(run_id(task));
        let record = json!({
            "mc_id": task.to_string(), "agent": "unknown", "model": "unknown",
            "timestamp": format!("{}T09:00:00Z", &run_id(task)[..10]),
            "skill": "review", "client": "acme", "run_id": run_id(task),
        });
        fs::create_dir_all(run.join("evidence"))?;
        fs::write(run.join(".provenance.json"), record.to_string())?;
    }

    let resolve = |task: usize| {
        let arguments = ["paths", "resolve", "--client", "acme", "--skill", "review", "--mc"];
        stdout(scratch.host(&arguments).arg(task.to_string()))
    };
    let mut find = || {
        let found = resolve(RUNS / 2)?;
        ensure!(
            Path::new(found.trim_end()) == skill.join(run_id(RUNS / 2)),
            "resolve gave {found}"
        );
        Ok(())
    };
    let mut last_task = RUNS;
    let mut make = || {
        last_task += 1;
        resolve(last_task).map(drop)
    };
    let mut start_node = || stdout(scratch.program("node").args(["-e", ""])).map(drop);
    let [found, made, node] = paired(ROUNDS, [&mut find, &mut make, &mut start_node])?;

    let version = stdout(scratch.program("node").arg("--version"))?;
    println!("an empty Node {}: {node:.1?}", version.trim());
    for (what, time) in [("finds a run", found), ("makes a run", made)] {
        let ratio = time.div_duration_f64(node);
        println!("resolve {what} among {RUNS}: {time:.1?}, {ratio:.2} of Node's time");
    }
    Ok(())
}
