//! Scores the reader of outcomes on stdin, where a line is `{"output": "…", "failed": true}`.

use std::error::Error;

use harness_policy::Outcome;
use policy_common::outcome;

fn main() -> Result<(), Box<dyn Error>> {
    // Each is how many were taken for failures, and how many there are.
    let (mut failures, mut passes) = ((0, 0), (0, 0));
    for line in std::io::stdin().lines() {
        let case: serde_json::Value = serde_json::from_str(&line?)?;
        let judged = outcome::of_output(case["output"].as_str().ok_or("a line has no `output`")?);
        let failed = case["failed"].as_bool().ok_or("a line has no `failed`")?;
        let (taken, all) = if failed { &mut failures } else { &mut passes };
        *taken += u32::from(judged == Outcome::Failed);
        *all += 1;
    }
    println!("failures seen: {} of {}", failures.0, failures.1);
    println!("passes taken for failures: {} of {}", passes.0, passes.1);
    Ok(())
}
