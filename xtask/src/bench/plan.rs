//! How the time to check a plan grows with its tasks.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::paired;
use crate::host::{self, Scratch};

const SPEC: &str = "intent: Grow\nacceptanceCriteria:\n  freeform: [It grows]\n";
/// One task gives the cost of starting, which is taken off the others.
const SIZES: [usize; 3] = [1, 1_000, 10_000];

/// One chain through all tasks, with more edges that make its paths too many to walk one by one.
fn plan(hash: &str, tasks: usize, cyclic: bool) -> String {
    let task = |number: usize| {
        let later = [number + 1, number + 2, number + 50].into_iter().filter(|&it| it < tasks);
        let needs: Vec<_> = later.chain((cyclic && number + 1 == tasks).then_some(0)).collect();
        format!(
            "  - id: {number}\n    description: Move module {number} to the new interface.\n    \
             dependsOn: {needs:?}\n    doneCriteria:\n      - type: tests_pass\n        \
             pattern: module_{number}\n    estimatedTokens: 2000\n    checkpoint: false\n"
        )
    };
    format!("specHash: \"{hash}\"\ntasks:\n{}", (0..tasks).map(task).collect::<String>())
}

/// Sets a project up, and returns what checks it.
fn checker(binary: &Path, tasks: usize, cyclic: bool) -> Result<impl FnMut() -> Result<()>> {
    let scratch = Scratch::new(binary)?;
    fs::write(scratch.workspace.join("spec.yaml"), SPEC)?;
    let hash = host::stdout(&mut scratch.host(&["pipeline", "spec-hash", "spec.yaml"]))?;
    let hash = hash.trim();
    for (folder, contents) in [("specs", SPEC), ("plans", &plan(hash, tasks, cyclic))] {
        let folder = scratch.workspace.join(".harness").join(folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{hash}.yaml")), contents)?;
    }
    Ok(move || {
        let output = scratch.host(&["check", "--format", "json", ".harness/plans"]).output()?;
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let found = report["findings"].as_array().into_iter().flatten().map(|it| &it["rule"]);
        ensure!(report["files"] == 1, "unexpected report: {report}");
        ensure!(found.eq(cyclic.then_some("task-cycle").iter()), "unexpected report: {report}");
        Ok(())
    })
}

pub fn check(binary: &Path) -> Result<()> {
    for (name, cyclic) in [("a valid plan", false), ("a plan with a cycle", true)] {
        let [one, small, large] = SIZES.map(|tasks| checker(binary, tasks, cyclic));
        let [start, small, large] = paired(9, [&mut one?, &mut small?, &mut large?])?;
        let growth = large.saturating_sub(start).div_duration_f64(small.saturating_sub(start));
        let [_, few, many] = SIZES;
        println!(
            "{name}: 1 task {start:.0?}, {few} tasks {small:.0?}, {many} tasks {large:.0?}; \
             beyond the start, {} times the tasks take {growth:.1} times as long",
            many / few
        );
    }
    Ok(())
}
